//! Finds the steps that would be taken for text, and so would vanish.

use std::collections::BTreeSet;

use super::resolver::Resolver;
use crate::base::suggest;
use crate::catalog::{self, Body, Builtin};
use crate::syntax::doubts::{self, Doubt, Hiding};
use crate::syntax::{BrokenTag, Document, Node, Problem, Span};

pub(super) enum Finding {
    Error(Problem),
    Warning(Problem),
}

/// What a doubt about a fence or a comment comes to.
pub(super) fn behind_marks(doubt: &Doubt, document: &Document, resolver: &Resolver<'_>) -> Option<Finding> {
    let (cause, at, hidden) = match doubt {
        Doubt::Mistake(problem) => return Some(Finding::Error((**problem).clone())),
        Doubt::Hides { cause, at, text } => (*cause, *at, &document.source[*text]),
        _ => return None,
    };
    let is_all_text = || document.nodes.iter().all(|node| matches!(node, Node::Text(_)));
    let (code, message, hint) = match cause {
        Hiding::OutdentedFence => {
            let message = "this fence has lines that stand left of its list item, so a Markdown viewer ends it earlier";
            let problem = Problem::new("outdented-fence", at, message).hint("indent each line as far as the fence");
            return holds_step(hidden).then_some(Finding::Warning(problem));
        }
        Hiding::OuterFence if !is_all_text() => return None,
        Hiding::OuterFence => (
            "not-run",
            "all the steps of this document stand inside this fence, so none would run",
            "remove this line, the line that closes the fence, and any text outside them",
        ),
        Hiding::UnclosedFence => (
            "unclosed-fence",
            "this fence is never closed, so the steps that follow it would be text",
            "close it with a line of the same marks. A fence that holds another needs more backticks than that one",
        ),
        Hiding::BorrowedCloser => (
            "unclosed-fence",
            "another fence opens before this one is closed, so the steps up to the end of that one would be text",
            "close this one first. If it is meant to hold the other, give it more backticks than that one has",
        ),
        Hiding::StrayComment => (
            "unclosed-comment",
            "this comment ends at a `-->` that seems to belong to something else, so the steps before that would be text",
            "end it with `-->` at the end of its last line, or put the `<!--` in backticks",
        ),
        Hiding::StrayBacktick => (
            "not-run",
            "this backtick pairs with one on a later line, so the step between them would be text",
            "close it on its own line, or remove it. To show a step, put it in a fence",
        ),
        Hiding::UnclosedComment => (
            "unclosed-comment",
            "this comment is never closed, so the steps that follow it would run although a Markdown viewer hides them",
            "end it with `-->`, or put the `<!--` in backticks",
        ),
    };
    let problem = Problem::new(code, at, message).hint(hint);
    if holds_step(hidden) {
        return Some(Finding::Error(problem));
    }
    if cause != Hiding::UnclosedFence {
        return None;
    }
    let names: BTreeSet<_> = hidden.lines().filter_map(leading_tag).collect();
    if names.iter().any(|name| resolver.may_act(name)) {
        return Some(Finding::Error(problem));
    }
    (!names.is_empty()).then_some(Finding::Warning(problem))
}

/// The name of the capitalised tag that starts a line.
fn leading_tag(line: &str) -> Option<&str> {
    let rest = line
        .trim_start()
        .strip_prefix('<')
        .filter(|rest| rest.starts_with(|first: char| first.is_ascii_uppercase()))?;
    rest.split(|next: char| !next.is_ascii_alphanumeric() && !matches!(next, '.' | '_')).next()
}

/// Whether the text holds an executable fence, or a built-in's tag that is more than a word in angle brackets.
fn holds_step(text: &str) -> bool {
    let is_step = |at: usize| {
        let rest = &text[at + 1..];
        let (name, after) =
            rest.split_at(rest.find(|next: char| !next.is_ascii_alphanumeric() && next != '.').unwrap_or(rest.len()));
        let Some(builtin) = catalog::find(name) else { return false };
        match doubts::name_and_prop(text, at) {
            Some((_, prop)) => takes_prop(builtin, prop.of(text)),
            None if after.starts_with('>') => !text[..at].ends_with(char::is_alphanumeric) && may_be_bare(builtin),
            None => after.starts_with([' ', '/']) && !text[..at].ends_with('`'),
        }
    };
    doubts::holds_executable_fence(text) || memchr::memchr_iter(b'<', text.as_bytes()).any(is_step)
}

fn takes_prop(builtin: &Builtin, prop: &str) -> bool {
    builtin.forms.iter().any(|form| form.prop(prop).is_some())
}

fn may_be_bare(builtin: &Builtin) -> bool {
    builtin.forms.iter().any(|form| form.paired && !form.props.iter().any(|prop| prop.required))
}

/// What a doubt about a tag comes to.
pub(super) fn in_tag(doubt: &Doubt, text: &str, resolver: &Resolver<'_>) -> Option<Problem> {
    match *doubt {
        Doubt::Lookalike { name, prop } => {
            let letters = |name: &str| name.replace(['.', '_', ':', '-'], "").to_ascii_lowercase();
            let candidates = catalog::ALL.iter().filter(|builtin| takes_prop(builtin, prop.of(text)));
            // Lowercase tags are HTML or XML, so only the same letters count.
            let meant =
                candidates.map(|builtin| builtin.name).find(|meant| letters(meant) == letters(name.of(text)))?;
            Some(misspelt(name, text, meant))
        }
        Doubt::LoneOpener(name) => catalog::find(name.of(text)).filter(|builtin| may_be_bare(builtin)).map(|builtin| {
            Problem::new("broken-tag", name, format!("`<{}>` is never closed, so it would be text", builtin.name))
                .hint(format!("end it with `</{}>`, or put it in backticks to mention it", builtin.name))
        }),
        Doubt::StrayCloser { name, opener } => {
            let (closed, opened) = (name.of(text), opener.map(|opener| opener.of(text)));
            let is_pair = opened.is_some_and(|opened| opened != closed && suggest::closest(closed, [opened]).is_some());
            match opener.filter(|_| is_pair) {
                Some(opener) if resolver.knows(opener.of(text)) => Some(misspelt(name, text, opener.of(text))),
                Some(opener) if resolver.knows(closed) => Some(misspelt(opener, text, closed)),
                _ => catalog::find(closed).map(|_| {
                    Problem::new(
                        "broken-tag",
                        name,
                        format!("`</{closed}>` closes nothing, so its content would be text"),
                    )
                    .hint(format!(
                        "open it with `<{closed} …>`, spelt exactly so, or put it in backticks to mention it"
                    ))
                }),
            }
        }
        Doubt::Mistake(_) | Doubt::Hides { .. } => None,
    }
}

/// A broken tag with an unknown name is text, unless both its name and its first prop point to a component.
pub(super) fn in_unknown_tag(tag: &BrokenTag, text: &str, resolver: &Resolver<'_>) -> Option<Problem> {
    let prop = doubts::name_and_prop(text, tag.start)?.1.of(text);
    let candidates = resolver.vocabulary().entries().filter(|entry| match entry.file {
        Some(_) => entry.props["properties"].get(prop).is_some() || prop == "as",
        None => catalog::find(&entry.name).is_some_and(|builtin| takes_prop(builtin, prop)),
    });
    let meant = suggest::closest(tag.name.of(text), candidates.map(|entry| entry.name.as_str()))?;
    Some(misspelt(tag.name, text, meant))
}

/// A broken tag of a known component.
pub(super) fn in_known_tag(tag: &BrokenTag, text: &str) -> Problem {
    let name = tag.name.of(text);
    let holds_fence = catalog::find(name).is_some_and(|builtin| matches!(builtin.body, Body::Verbatim));
    tag.problem(text).or_hint((holds_fence && tag.is_unclosed()).then(|| {
        format!(
            "end it with `</{name}>` after its fence. If its text holds a fence, open and close the outer one with more \
             backticks, such as ````"
        )
    }))
}

fn misspelt(name: Span, text: &str, meant: &str) -> Problem {
    Problem::new("not-run", name, format!("this `{}` makes no element, so the step would be text", name.of(text)))
        .hint(format!("did you mean `<{meant}>`? To mention a tag, put it in backticks"))
}
