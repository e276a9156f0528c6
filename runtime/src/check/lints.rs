//! Warnings for what the language allows but an author seldom means. Each would otherwise go wrong silently.

use super::bindings::Bindings;
use crate::base::suggest;
use crate::catalog;
use crate::syntax::script::identifier_length;
use crate::syntax::{Attribute, Block, BrokenTag, Problem, Span, Written};

/// Warnings for a stretch of text. `is_written` says that it is bound for a file, where braces are probably code.
pub(super) fn in_text(text: &str, span: Span, is_written: bool, bindings: &Bindings) -> impl Iterator<Item = Problem> {
    let braces = memchr::memchr_iter(b'{', span.of(text).as_bytes()).map(move |at| span.start + at);
    let references = braces.filter_map(move |brace| {
        let (before, (root, path, after)) = (&text[span.start..brace], path_at(&text[brace..span.end]));
        let marked = Span::new(brace, brace + 1 + path.len());
        if before.ends_with('\\') || !bindings.has(root) {
            None
        } else if after.starts_with(['(', '[']) {
            let message = "text takes only `{name}` and `{name.member}`, so this is written out as it stands";
            Some(
                Problem::new("not-interpolated", marked, message).hint("compute it with `<Let>` first, or write `\\{`"),
            )
        } else if is_written && after.starts_with('}') && before.ends_with(['$', '{']) {
            let message =
                format!("`{{{path}}}` is replaced by its binding here, although it looks like the file's own code");
            Some(Problem::new("interpolated", marked, message).hint("write `\\{` to keep it, or rename the binding"))
        } else {
            None
        }
    });
    references.chain(indented_blocks(text, span))
}

/// A quoted prop is never interpolated.
pub(super) fn in_prop(attribute: &Attribute, bindings: &Bindings) -> Option<Problem> {
    let Written::Quoted(value) = &attribute.value else { return None };
    let value = value.as_str().filter(|_| matches!(attribute.name.as_str(), "path" | "url" | "message"))?;
    let mut paths = value.match_indices('{').map(|(brace, _)| path_at(&value[brace..]));
    let (_, path, _) = paths.find(|(root, _, after)| after.starts_with('}') && bindings.has(root))?;
    let problem = Problem::new(
        "not-interpolated",
        attribute.span,
        format!("a quoted prop is literal, so `{{{path}}}` stays as it is"),
    );
    Some(problem.hint(format!("write {}={{`…${{{path}}}…`}}", attribute.name)))
}

/// A fence with no closer takes the rest of the document for its code.
pub(super) fn in_block(block: &Block) -> Option<Problem> {
    let message = "this fence is never closed, so all that follows it runs as its code";
    let problem = || Problem::new("unclosed-fence", block.head, message);
    (block.content.end == block.span.end).then(|| problem().hint("close it with a line of the same marks"))
}

/// A broken tag with an unknown name is text, even if the name is one letter off.
pub(super) fn in_unknown_tag(text: &str, tag: &BrokenTag) -> Option<Problem> {
    let name = tag.name.of(text);
    let near = suggest::closest(name, catalog::ALL.iter().map(|builtin| builtin.name))?;
    let problem = Problem::new("not-run", tag.name, format!("this `<{name}>` is no element, so it is printed as text"));
    Some(problem.hint(format!("did you mean `<{near}>`?")))
}

/// The first name after a `{`, all of the dotted path, and what follows that.
fn path_at(from_brace: &str) -> (&str, &str, &str) {
    let inside = &from_brace[1..];
    let length =
        inside.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')).count();
    (&inside[..identifier_length(inside)], &inside[..length], &inside[length..])
}

fn indented_blocks(text: &str, span: Span) -> impl Iterator<Item = Problem> {
    memchr::memmem::find_iter(span.of(text).as_bytes(), "    ```").filter_map(move |at| {
        let start = span.start + at + 4;
        let info = text[start..span.end].trim_start_matches('`').split(['\n', '`']).next()?;
        let starts_line = text[..start].trim_end_matches(' ').ends_with('\n');
        let is_executable = info.split_whitespace().skip(1).any(|word| matches!(word, "exec" | "eval"));
        let problem = || {
            Problem::new(
                "not-run",
                Span::new(start, start + 3),
                "a fence that is indented this far is text, and does not run",
            )
        };
        (starts_line && is_executable).then(|| problem().hint("start it at the left margin"))
    })
}
