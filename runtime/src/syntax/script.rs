//! Parses authored JavaScript for its syntax errors and its names. Nothing is run.

mod global_changes;
mod lexical;
mod operands;
mod replacement;

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    CallExpression, Expression, IdentifierReference, ImportExpression, LabeledStatement, ModuleDeclaration,
    PrivateIdentifier, UnaryExpression, UnaryOperator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{ReferenceId, ScopeFlags, ScopeId, SemanticBuilder};
use oxc_span::SourceType;

pub use self::operands::watched;
use super::{Problem, Span, brackets};

/// The parser may recurse at every token, and a stack overflow would end the whole process.
const STACK_PER_TOKEN: usize = if cfg!(debug_assertions) { 16 << 10 } else { 4 << 10 };
const LARGE_STACK: usize = 64 << 20;
const MAX_TOKENS: usize = 250_000;
const MAX_TOKENS_TIMES_DEPTH: usize = 4_000_000;
/// Each name is looked for in every scope around it.
const MAX_SCOPE_DEPTH: usize = 256;

/// The names that a piece of JavaScript shares with the document, each list sorted.
#[derive(Debug, Default)]
pub struct Names {
    /// Used but not declared.
    pub free: Vec<String>,
    /// The free names that it does not test with `typeof`, each with the offset of its first use.
    pub required: Vec<(String, usize)>,
    /// Declared at the top level.
    pub declared: Vec<String>,
    /// The free names that it assigns to.
    pub assigned: Vec<String>,
    pub may_change_globals: bool,
    /// Each `$` pattern that a `replace` call probably means as text, with its offset.
    pub replacement_patterns: Vec<(&'static str, usize)>,
    /// The operands that may be turned into text.
    pub text_operands: Vec<operands::Operand>,
    /// For a block with very many declarations, code that means the same and compiles faster.
    pub faster_code: Option<String>,
}

/// The length of the ASCII identifier that `text` starts with.
pub fn identifier_length(text: &str) -> usize {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')).count()
}

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && identifier_length(text) == text.len()
}

pub fn is_binding_name(name: &str) -> bool {
    is_identifier(name)
        && !oxc_syntax::keyword::is_reserved_keyword(name)
        && !matches!(name, "arguments" | "eval" | "undefined")
}

/// Splits `a.b.c` into `a` and its members, if that is all of the code.
pub fn plain_reference(code: &str) -> Option<(&str, impl Iterator<Item = &str> + Clone)> {
    let mut parts = code.trim().split('.');
    let root = parts.next().filter(|root| is_binding_name(root))?;
    parts.clone().all(is_identifier).then_some((root, parts))
}

pub(super) fn analyse_expression(text: &str, span: Span) -> Result<Names, Problem> {
    let code = span.of(text);
    if let Some((root, _)) = plain_reference(code) {
        return Ok(Names {
            free: vec![root.to_owned()],
            required: vec![(root.to_owned(), code.len() - code.trim_start().len())],
            ..Names::default()
        });
    }
    analyse(&format!("({code}\n)"), 1, span)
}

pub(super) fn analyse_block(code: &str) -> Result<Names, Problem> {
    analyse(code, 0, Span::new(0, code.len())).map_err(|problem| match code.contains("yield") {
        true => problem.hint("Effection (`yield*`) is not supported: an `eval` block is plain JavaScript"),
        false => problem,
    })
}

/// `code` is the text at `span` behind `prefix` bytes of wrapping.
fn analyse(code: &str, prefix: usize, span: Span) -> Result<Names, Problem> {
    let tokens = code.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    if tokens > MAX_TOKENS {
        let message = format!("this JavaScript has more than {MAX_TOKENS} symbols and spaces");
        return Err(Problem::new("limit", span, message).hint("split it, or read its data from a file"));
    }
    if brackets::tokens_times_depth(code) > MAX_TOKENS_TIMES_DEPTH.min(code.len() * brackets::MAX_BRACKET_DEPTH) {
        return Err(too_deep(span));
    }
    let stack = (64 + tokens) * STACK_PER_TOKEN;
    // stacker panics if it cannot have the stack.
    if stack > LARGE_STACK && std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(stack).is_err() {
        let message = "this JavaScript is too long to check in the memory that is left";
        return Err(Problem::new("limit", span, message).hint("split it, or read its data from a file"));
    }
    stacker::maybe_grow(stack, stack, || names(code, prefix)).map_err(|mut problem| {
        let start = (span.start + problem.span.start.saturating_sub(prefix)).min(span.end);
        problem.span = Span::new(start, (start + problem.span.end - problem.span.start).min(span.end));
        problem
    })
}

fn too_deep(span: Span) -> Problem {
    Problem::new("limit", span, "this JavaScript nests too deep for its length").hint("build the value in steps")
}

fn names(code: &str, prefix: usize) -> Result<Names, Problem> {
    let allocator = Allocator::default();
    let options =
        ParseOptions { allow_return_outside_function: true, parse_regular_expression: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, code, SourceType::mjs()).with_options(options).parse();
    let mut scopes = ScopeDepth::default();
    scopes.visit_program(&parsed.program);
    if scopes.deepest > MAX_SCOPE_DEPTH {
        return Err(too_deep(Span::default()));
    }
    let built = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program);
    if let Some(error) = parsed.diagnostics.iter().chain(built.diagnostics.iter()).next() {
        let label = error.labels.first().map(|label| (label.offset() as usize, label.len() as usize));
        let (start, length) = label.unwrap_or_default();
        let message = format!("invalid JavaScript: {}", error.message);
        return Err(Problem::new("javascript", Span::new(start, start + length), message));
    }

    let mut survey = Survey::default();
    survey.visit_program(&parsed.program);
    if survey.uses_modules {
        return Err(Problem::new("unsupported", Span::default(), "`import` and `export` are not supported")
            .hint("JavaScript here has no modules and no host access; use a `node exec` block for those"));
    }
    let scoping = built.semantic.scoping();
    let mut names = Names {
        may_change_globals: global_changes::may_change_globals(&parsed.program),
        replacement_patterns: survey.replacement_patterns.iter().map(|(pattern, at)| (*pattern, at - prefix)).collect(),
        text_operands: operands::of(&parsed.program, prefix),
        faster_code: lexical::with_var(&parsed.program, scoping, &survey)?,
        ..Names::default()
    };
    for (name, references) in scoping.root_unresolved_references() {
        names.free.push(name.to_string());
        if !survey.tested.contains(name.as_str()) {
            let first_use = references.iter().filter_map(|id| survey.offsets.get(id)).min();
            names.required.push((name.to_string(), first_use.map_or(0, |offset| offset - prefix)));
        }
        let is_assigned = references.iter().any(|id| scoping.get_reference(*id).is_write());
        names.assigned.extend(is_assigned.then(|| name.to_string()));
    }
    names.declared.extend(scoping.get_bindings(scoping.root_scope_id()).keys().map(ToString::to_string));
    names.required.sort_unstable();
    for list in [&mut names.free, &mut names.declared, &mut names.assigned] {
        list.sort_unstable();
    }
    Ok(names)
}

#[derive(Default)]
struct ScopeDepth {
    now: usize,
    deepest: usize,
}

impl<'a> Visit<'a> for ScopeDepth {
    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.now += 1;
        self.deepest = self.deepest.max(self.now);
    }

    fn leave_scope(&mut self) {
        self.now -= 1;
    }

    fn visit_labeled_statement(&mut self, labeled: &LabeledStatement<'a>) {
        self.enter_scope(ScopeFlags::empty(), &Cell::default());
        walk::walk_labeled_statement(self, labeled);
        self.leave_scope();
    }
}

#[derive(Default)]
struct Survey {
    offsets: HashMap<ReferenceId, usize>,
    tested: HashSet<String>,
    uses_modules: bool,
    private_names: usize,
    replacement_patterns: Vec<(&'static str, usize)>,
}

impl<'a> Visit<'a> for Survey {
    fn visit_identifier_reference(&mut self, reference: &IdentifierReference<'a>) {
        self.offsets.extend(reference.reference_id.get().map(|id| (id, reference.span.start as usize)));
    }

    fn visit_unary_expression(&mut self, unary: &UnaryExpression<'a>) {
        if let (UnaryOperator::Typeof, Expression::Identifier(operand)) =
            (unary.operator, unary.argument.without_parentheses())
        {
            self.tested.insert(operand.name.to_string());
        }
        walk::walk_unary_expression(self, unary);
    }

    fn visit_private_identifier(&mut self, _: &PrivateIdentifier<'a>) {
        self.private_names += 1;
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.replacement_patterns.extend(replacement::pattern_in(call));
        walk::walk_call_expression(self, call);
    }

    fn visit_module_declaration(&mut self, _: &ModuleDeclaration<'a>) {
        self.uses_modules = true;
    }

    fn visit_import_expression(&mut self, _: &ImportExpression<'a>) {
        self.uses_modules = true;
    }
}
