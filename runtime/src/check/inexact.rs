//! Finds text that would not come out as it was meant. That is an error where the text is put to more than printing.

use std::cell::LazyCell;

use super::bindings::Bindings;
use super::flow::Purpose;
use crate::base::abridged;
use crate::shell;
use crate::syntax::script::identifier_length;
use crate::syntax::template::{self, Piece, Reference};
use crate::syntax::{Attribute, Block, Declarations, GLOBALS, Problem, Span, Written};

pub(super) struct Inexact {
    pub problem: Problem,
    /// The least purpose for which it is an error.
    pub error_from: Purpose,
}

/// What references can refer to at a place.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub bindings: &'a Bindings,
    pub declared: &'a Declarations,
}

/// An opening brace with what stands around it.
struct Brace<'a> {
    at: usize,
    before: &'a str,
    /// The name that follows it, and that with its members.
    root: &'a str,
    path: &'a str,
    after: &'a str,
}

fn braces(text: &str) -> impl Iterator<Item = Brace<'_>> {
    memchr::memchr_iter(b'{', text.as_bytes()).map(|at| {
        let inside = &text[at + 1..];
        let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
        let (path, after) = inside.split_at(inside.bytes().take_while(is_in_path).count());
        Brace { at, before: &text[..at], root: &inside[..identifier_length(inside)], path, after }
    })
}

impl Brace<'_> {
    fn span(&self) -> Span {
        Span::new(self.at, self.at + 1 + self.path.len())
    }

    fn is_bound_reference(&self, known: Known<'_>) -> bool {
        self.after.starts_with('}') && known.bindings.has(self.root)
    }

    /// Whether it opens JavaScript over a binding, as in `{x.trim()}`, `{x + 1}` or `{JSON.stringify(x)}`.
    fn is_expression(&self, known: Known<'_>) -> bool {
        const OPERATORS: [&str; 10] = ["?", "+", "- ", "* ", "/ ", "||", "&&", "==", "!=", "> "];
        if known.bindings.has(self.root) {
            let next = self.after.trim_start_matches(' ');
            return self.after.starts_with(['(', '[']) || OPERATORS.iter().any(|operator| next.starts_with(operator));
        }
        let argument = self.after.strip_prefix('(').map(|arguments| &arguments[..identifier_length(arguments)]);
        argument.is_some_and(|argument| known.bindings.has(argument)) && GLOBALS.contains(&self.root)
    }

    fn unevaluated(&self) -> Problem {
        let message = "only `{name}` and `{name.member}` are replaced, so this would stay as it is written";
        Problem::new("not-interpolated", self.span(), message).hint(format!(
            "compute it first with `<Let as=\"result\" value={{{}…}} />` and write `{{result}}`, or write `\\{{` to keep it",
            abridged(self.path)
        ))
    }

    /// Whether the author had reason to put the backslash before it.
    fn needs_escape(&self, known: Known<'_>) -> bool {
        let is_known = self.root == "meta" || known.bindings.has(self.root) || self.is_expression(known);
        let is_reference = !self.root.is_empty() && self.after.starts_with('}');
        let is_shell_variable = self.before.ends_with("$\\") && !self.root.is_empty() && !self.after.starts_with(',');
        let is_outer_brace = self.path.is_empty() && (self.after.starts_with('{') || self.after.starts_with("\\{"));
        !self.after.starts_with("\\}") && (is_known || is_reference || is_shell_variable || is_outer_brace)
    }
}

/// In a stretch of a document's text. Spans are in that stretch.
pub(super) fn in_text(text: &str, known: Known<'_>) -> Vec<Inexact> {
    let in_file = |problem| Inexact { problem, error_from: Purpose::File };
    let of_braces = braces(text).filter_map(|brace| {
        if let Some(before) = brace.before.strip_suffix('\\') {
            let is_meant = before.ends_with('\\') || brace.needs_escape(known);
            return (!is_meant).then(|| in_file(dropped_backslash(brace.at)));
        }
        if brace.is_expression(known) && !brace.before.ends_with('$') {
            return Some(Inexact { problem: brace.unevaluated(), error_from: Purpose::Prompt });
        }
        let is_declared = brace.path.strip_prefix("meta.").is_some_and(|path| has_meta(path, known))
            || brace.path.strip_prefix("props.").is_some_and(|path| declares_prop(path, known));
        let is_replaced =
            if matches!(brace.root, "meta" | "props") { is_declared } else { brace.is_bound_reference(known) };
        is_replaced.then(|| replaced_code(&brace)).flatten().map(in_file)
    });
    let of_declarations = template::in_prose(text).filter_map(|piece| {
        let (root, path) = match piece {
            Piece::Meta(path) if !has_meta(path, known) => ("meta", path),
            Piece::Prop(path) if !declares_prop(path, known) => ("props", path),
            _ => return None,
        };
        let path_start = path.as_ptr().addr() - text.as_ptr().addr();
        let span = Span::new(path_start - root.len() - "{.".len(), path_start + path.len() + "}".len());
        Some(in_file(undeclared(span, span.of(text), root)))
    });
    of_braces.chain(of_declarations).collect()
}

fn has_meta(path: &str, known: Known<'_>) -> bool {
    template::has_exact_text(&known.declared.meta, path.split('.'))
}

fn declares_prop(path: &str, known: Known<'_>) -> bool {
    let Some(schema) = known.declared.props.as_ref().map(|schema| &schema.json) else { return false };
    let is_open = schema["additionalProperties"] != false || !schema["patternProperties"].is_null();
    is_open || schema["properties"].get(path.split('.').next().unwrap_or_default()).is_some()
}

fn undeclared(span: Span, written: &str, root: &str) -> Problem {
    let written = abridged(written);
    let remedy = if root == "props" { "declare it under `props`" } else { "give it a plain value" };
    Problem::new("undeclared", span, format!("the frontmatter gives `{written}` no text to stand for"))
        .hint(format!("write `\\{written}` to keep it as it is, or {remedy} in the frontmatter"))
}

fn dropped_backslash(brace: usize) -> Problem {
    Problem::new("dropped-backslash", Span::new(brace - 1, brace + 1), "this `\\{` would lose its backslash")
        .hint("write `\\\\{` to keep it, or `{` alone. In the fence of a `<File.Create>` all text is kept as it is")
}

/// For a reference that is also a shell's `${name}` or a template's `{{name}}`.
fn replaced_code(brace: &Brace<'_>) -> Option<Problem> {
    let path = abridged(brace.path);
    let (written, kept, computed) = if brace.before.ends_with('$') {
        (format!("${{{path}}}"), format!("$\\{{{path}}}"), format!("\"$\" + {path}"))
    } else if brace.before.ends_with('{') && !brace.before.ends_with("\\{") && brace.after.starts_with("}}") {
        (format!("{{{{{path}}}}}"), format!("{{\\{{{path}}}}}"), format!("\"{{\" + {path} + \"}}\""))
    } else {
        return None;
    };
    let message = format!("in `{written}`, `{{{path}}}` would be replaced by its value and the rest would stay");
    Some(Problem::new("interpolated", brace.span(), message).hint(format!(
        "write `{kept}` to keep it as it is, or `{{{path}}}` for the value. For both, bind `{computed}` with `<Let>`"
    )))
}

/// A quoted prop is never interpolated.
pub(super) fn in_prop(attribute: &Attribute, known: Known<'_>) -> Option<Problem> {
    let Written::Quoted(value) = &attribute.value else { return None };
    let is_meant_to_be_replaced = |brace: &Brace<'_>| match brace.path.split_once('.') {
        Some(("meta", path)) => has_meta(path, known),
        Some(("props", path)) => declares_prop(path, known),
        _ => brace.root != "props" && (brace.is_bound_reference(known) || brace.is_expression(known)),
    };
    let (name, path) = (&attribute.name, abridged(braces(value.as_str()?).find(is_meant_to_be_replaced)?.path));
    let for_value = match path.starts_with("meta.") {
        true => format!("bind `<Let as=\"text\">…{{{path}}}…</Let>` and write {name}={{text}}"),
        false => format!("write {name}={{`…${{{path}}}…`}}"),
    };
    let message = format!("a quoted prop is literal, so `{{{path}}}` would stay as it is");
    let hint = format!("{for_value} for the value, or {name}={{\"…{{{path}}}…\"}} to keep the braces");
    Some(Problem::new("not-interpolated", attribute.span, message).hint(hint))
}

/// In an `exec` block. Spans are in the document.
pub(super) fn in_command(block: &Block, language: &str, known: Known<'_>) -> Vec<Problem> {
    let code = block.code();
    let one_sided = template::one_sided_escapes(code);
    let unset = LazyCell::new(|| shell::unset_names(language, code));
    let problem_at = |brace: Brace<'_>| {
        if brace.before.ends_with('\\') {
            let is_dropped = one_sided.binary_search(&brace.at).is_ok();
            let is_meant = template::is_needed_escape(code, brace.at) || brace.needs_escape(known);
            let hint = "if the command needs it, as a regular expression does, put one before the closing brace too, as in \
                        `\\{2\\}`, and both are kept. If not, write `{` alone";
            return (is_dropped && !is_meant).then(|| dropped_backslash(brace.at).hint(hint));
        }
        let is_bound = brace.is_bound_reference(known);
        if brace.before.ends_with('$') {
            return (is_bound && unset.contains(brace.path)).then(|| unset_variable(&brace));
        }
        if let Some(problem) = is_bound.then(|| replaced_code(&brace)).flatten() {
            return Some(problem);
        }
        let key = &brace.after
            [..brace.after.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count()];
        let end = brace.span().end + key.len() + 1;
        let written = code.get(brace.at..end).filter(|written| written.ends_with('}')).unwrap_or_default();
        let (span, is_reference) = (Span::new(brace.at, end), || Reference::starting(written).is_some());
        let not_taken = |why: &str| {
            Problem::new("not-interpolated", span, format!("a command {why}, so `{written}` would stay as it is"))
                .hint(format!("bind it first with `<Let as=\"name\">{written}</Let>`, and write `{{name}}`"))
        };
        match written.trim_matches(['{', '}']).split_once('.') {
            Some(("meta", path)) if has_meta(path, known) && !known.bindings.has("meta") => {
                Some(not_taken("gets no meta"))
            }
            Some(("props", path)) if !declares_prop(path, known) => {
                is_reference().then(|| undeclared(span, written, "props"))
            }
            Some(("props", _)) => (!is_reference()).then(|| not_taken("takes only plain names")),
            _ => brace.is_expression(known).then(|| brace.unevaluated()),
        }
    };
    braces(code).filter_map(problem_at).map(|problem| Problem { span: block.place(problem.span), ..problem }).collect()
}

fn unset_variable(brace: &Brace<'_>) -> Problem {
    let name = abridged(brace.path);
    let message = format!("`${{{name}}}` is a shell variable that this script never sets, not the document's `{name}`");
    Problem::new("not-interpolated", brace.span(), message)
        .hint(format!("write `{{{name}}}` for the value, or `$\\{{{name}}}` for a variable of the environment"))
}

pub(super) fn replacement_pattern(pattern: &str, span: Span) -> Problem {
    let message = format!("in a replacement, {pattern} is a pattern and would not be inserted as it stands");
    Problem::new("replacement-pattern", span, message)
        .hint("to insert the text itself, pass a function, as in `replace(old, () => text)`")
}
