//! Finds the operands that JavaScript may turn into text, where `undefined` would become that word.

use oxc_ast::ast::{
    AssignmentExpression, AssignmentOperator, BinaryExpression, BinaryOperator, CallExpression, Expression, Program,
    TaggedTemplateExpression, TemplateLiteral,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use crate::syntax::Span;

/// The function of `bridge.js` that takes note of such an operand and gives it back.
const WATCHER: &str = "$xmd";

/// The one for a part of what `replace` inserts, which must hold no `$` pattern.
const REPLACEMENT_WATCHER: &str = "$xmd.replacement";

#[derive(Debug, Clone)]
pub struct Operand {
    span: Span,
    watcher: &'static str,
}

/// `prefix` is the length of the wrapping before the code.
pub(super) fn of(program: &Program<'_>, prefix: usize) -> Vec<Operand> {
    let mut search = Search { prefix, found: Vec::new() };
    search.visit_program(program);
    search.found
}

/// The code with each of those operands passed through the watcher.
pub fn watched(code: &str, operands: &[Operand]) -> String {
    let marks_of =
        |Operand { span, watcher }: &Operand| [(span.start, format!(" {watcher}((")), (span.end, "))".into())];
    let mut marks: Vec<(usize, String)> = operands.iter().flat_map(marks_of).collect();
    marks.sort_by_key(|(at, _)| *at);
    let (mut whole, mut copied) = (String::new(), 0);
    for (at, mark) in marks {
        whole.extend([&code[copied..at], &mark]);
        copied = at;
    }
    whole + &code[copied..]
}

struct Search {
    prefix: usize,
    found: Vec<Operand>,
}

impl Search {
    fn note(&mut self, operand: &Expression<'_>) {
        self.note_for(WATCHER, operand);
    }

    /// The check reads the literal parts of a replacement, so this is for the others.
    fn note_replacement(&mut self, replacement: &Expression<'_>) {
        let mut parts = vec![replacement];
        while let Some(part) = parts.pop() {
            match part {
                Expression::TemplateLiteral(template) => parts.extend(template.expressions.iter()),
                Expression::BinaryExpression(binary) => parts.extend([&binary.left, &binary.right]),
                _ => self.note_for(REPLACEMENT_WATCHER, part),
            }
        }
    }

    fn note_for(&mut self, watcher: &'static str, operand: &Expression<'_>) {
        let is_defined = operand.is_literal()
            || operand.is_function()
            || matches!(operand, Expression::BinaryExpression(_) | Expression::TemplateLiteral(_));
        if !is_defined {
            let span = operand.span();
            let span = Span::new(span.start as usize - self.prefix, span.end as usize - self.prefix);
            self.found.push(Operand { span, watcher });
        }
    }
}

impl<'a> Visit<'a> for Search {
    fn visit_template_literal(&mut self, template: &TemplateLiteral<'a>) {
        template.expressions.iter().for_each(|operand| self.note(operand));
        walk::walk_template_literal(self, template);
    }

    /// A tag decides for itself what becomes of its values.
    fn visit_tagged_template_expression(&mut self, tagged: &TaggedTemplateExpression<'a>) {
        self.visit_expression(&tagged.tag);
        walk::walk_template_literal(self, &tagged.quasi);
    }

    fn visit_binary_expression(&mut self, binary: &BinaryExpression<'a>) {
        if binary.operator == BinaryOperator::Addition && !binary.right.is_number_literal() {
            self.note(&binary.left);
            self.note(&binary.right);
        }
        walk::walk_binary_expression(self, binary);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        if assignment.operator == AssignmentOperator::Addition {
            self.note(&assignment.right);
        }
        walk::walk_assignment_expression(self, assignment);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let name = match &call.callee {
            Expression::Identifier(function) => Some(function.name.as_str()),
            other => other.as_member_expression().and_then(|member| member.static_property_name()),
        };
        if let Some("String" | "output" | "encodeURIComponent" | "replace" | "replaceAll" | "concat") = name {
            call.arguments
                .iter()
                .filter_map(|argument| argument.as_expression())
                .for_each(|operand| self.note(operand));
        }
        if let (Some("replace" | "replaceAll"), [_, replacement]) = (name, &call.arguments[..])
            && let Some(replacement) = replacement.as_expression()
        {
            self.note_replacement(replacement);
        }
        walk::walk_call_expression(self, call);
    }
}
