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

/// `prefix` is the length of the wrapping before the code.
pub(super) fn of(program: &Program<'_>, prefix: usize) -> Vec<Span> {
    let mut search = Search { prefix, found: Vec::new() };
    search.visit_program(program);
    search.found
}

/// The code with each of those operands passed through the watcher.
pub fn watched(code: &str, operands: &[Span]) -> String {
    let opening = format!(" {WATCHER}((");
    let mut marks: Vec<_> = operands.iter().flat_map(|span| [(span.start, &*opening), (span.end, "))")]).collect();
    marks.sort_by_key(|(at, _)| *at);
    let (mut whole, mut copied) = (String::new(), 0);
    for (at, mark) in marks {
        whole.extend([&code[copied..at], mark]);
        copied = at;
    }
    whole + &code[copied..]
}

struct Search {
    prefix: usize,
    found: Vec<Span>,
}

impl Search {
    fn note(&mut self, operand: &Expression<'_>) {
        let is_defined = operand.is_literal()
            || operand.is_function()
            || matches!(operand, Expression::BinaryExpression(_) | Expression::TemplateLiteral(_));
        if !is_defined {
            let span = operand.span();
            self.found.push(Span::new(span.start as usize - self.prefix, span.end as usize - self.prefix));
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
        walk::walk_call_expression(self, call);
    }
}
