//! Warnings for what the language allows but an author seldom means. Each would otherwise go wrong silently.

pub(super) mod code;

use super::bindings::Bindings;
use crate::base::suggest;
use crate::catalog;
use crate::syntax::script::identifier_length;
use crate::syntax::{Attribute, BrokenTag, Problem, Span, Written};

/// Warnings for a stretch of text. `is_written` says that it is bound for a file, where braces are probably code.
pub(super) fn in_text(text: &str, span: Span, is_written: bool, bindings: &Bindings) -> impl Iterator<Item = Problem> {
    let braces = memchr::memchr_iter(b'{', span.of(text).as_bytes()).map(move |at| span.start + at);
    braces.filter_map(move |brace| {
        let (before, (root, path, after)) = (&text[span.start..brace], path_at(&text[brace..span.end]));
        let marked = Span::new(brace, brace + 1 + path.len());
        if let Some(before) = before.strip_suffix('\\') {
            let is_meant = before.ends_with('\\') || could_be_reference(root, after, bindings);
            let message = "`\\{` is written to the file as `{`, without its backslash";
            let problem = || Problem::new("dropped-backslash", Span::new(brace - 1, brace + 1), message);
            (is_written && !is_meant).then(|| problem().hint("write `\\\\{` to keep it, or `{` alone"))
        } else if !bindings.has(root) {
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
    })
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

/// A broken tag with an unknown name is text, even if the name is one letter off.
pub(super) fn in_unknown_tag(text: &str, tag: &BrokenTag) -> Option<Problem> {
    let name = tag.name.of(text);
    let near = suggest::closest(name, catalog::ALL.iter().map(|builtin| builtin.name))?;
    let problem = Problem::new("not-run", tag.name, format!("this `<{name}>` is no element, so it is printed as text"));
    Some(problem.hint(format!("did you mean `<{near}>`?")))
}

/// Whether the author had reason to escape the brace before this name.
fn could_be_reference(root: &str, after: &str, bindings: &Bindings) -> bool {
    let is_known = root == "meta" || bindings.has(root);
    !after.starts_with("\\}") && (is_known || (!root.is_empty() && after.starts_with('}')))
}

/// The first name after a `{`, all of the dotted path, and what follows that.
fn path_at(from_brace: &str) -> (&str, &str, &str) {
    let inside = &from_brace[1..];
    let length =
        inside.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')).count();
    (&inside[..identifier_length(inside)], &inside[..length], &inside[length..])
}
