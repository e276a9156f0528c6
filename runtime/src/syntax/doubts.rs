//! Places that are probably not read as they were meant, so that a step would vanish or run by accident.
//!
//! Whether one is an error often depends on which components exist, which the check knows.

use super::containers::{CODE_INDENT, is_heading, is_in_prefix};
use super::fence::{Ending, Fence, Marks};
use super::lines::{line_start, lines};
use super::{Directive, Problem, Span};

#[derive(Debug)]
pub enum Doubt {
    /// It is an error whatever the components are.
    Mistake(Box<Problem>),
    /// The text that the mark at `at` keeps from running, or may seem to.
    Hides { cause: Hiding, at: Span, text: Span },
    /// The name in a closing tag that closes nothing, and in the latest bare tag that nothing closes.
    StrayCloser { name: Span, opener: Option<Span> },
    /// The name in a bare tag that nothing closes, alone on its line.
    LoneOpener(Span),
    /// Text that is shaped like a tag with a prop, but whose name no element can have.
    Lookalike { name: Span, prop: Span },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hiding {
    UnclosedFence,
    /// A fence that holds the opening line of another as long, and so ends at that one's closer.
    BorrowedCloser,
    /// A fence with lines left of its list item, which a Markdown viewer ends earlier.
    OutdentedFence,
    /// A fence that may hold the whole of a document.
    OuterFence,
    /// A comment that ends at a `-->` which was meant for something else.
    StrayComment,
    /// A backtick whose code span takes in a whole line that starts with a tag.
    StrayBacktick,
    /// A comment that never ends, which a Markdown viewer takes to hide all that follows.
    UnclosedComment,
}

impl Doubt {
    pub fn start(&self) -> usize {
        match self {
            Self::Mistake(problem) => problem.span.start,
            Self::Hides { at: span, .. }
            | Self::StrayCloser { name: span, .. }
            | Self::LoneOpener(span)
            | Self::Lookalike { name: span, .. } => span.start,
        }
    }

    fn mistake(code: &'static str, span: Span, message: &str, hint: &str) -> Self {
        Self::Mistake(Box::new(Problem::new(code, span, message).hint(hint)))
    }
}

/// For marks at `at` that start their line but open no fence.
pub(super) fn in_unopened_fence(marks: Marks<'_>, at: usize, indent: usize) -> Option<Doubt> {
    let (message, hint) = if indent >= CODE_INDENT {
        (
            "a fence that is indented this far is text, and would not run",
            "start it at the left margin, or in line with the text of its list item. To show it, put it in a longer fence",
        )
    } else {
        (
            "what stands before this fence starts no list item, so the fence is text and would not run",
            "put a blank line before the list, and a space after its marker",
        )
    };
    Directive::is_in(marks.info).then(|| Doubt::mistake("not-run", Span::new(at, at + 3), message, hint))
}

pub(super) fn in_executable_fence(fence: &Fence) -> Option<Doubt> {
    let hint = match fence.ending {
        Ending::Closer => return None,
        Ending::OutdentedCloser => {
            return Some(Doubt::Hides { cause: Hiding::OutdentedFence, at: fence.head, text: fence.head });
        }
        Ending::Container => "indent or quote every line like the first, and close it with a line of the same marks",
        Ending::Text => "if the document is complete, close it with a line of the same marks",
    };
    Some(Doubt::mistake("unclosed-fence", fence.head, "this fence is never closed, so its code may be cut short", hint))
}

/// `before` is the body as far as the fence, if this is its first.
pub(super) fn in_passive_fence(text: &str, fence: &Fence, before: Option<&str>) -> Option<Doubt> {
    if let Some(meant) = meant_directive(fence.info.of(text)) {
        let message = "this fence is plain text, and would not run";
        let hint = format!("write `{meant}` after the marks. If it is not meant to run, leave only the language there");
        return Some(Doubt::mistake("not-run", fence.info, message, &hint));
    }
    let cause = match fence.ending {
        _ if before.is_some_and(|before| may_hold_document(text, fence, before)) => Hiding::OuterFence,
        Ending::Container | Ending::Text => Hiding::UnclosedFence,
        Ending::OutdentedCloser => Hiding::OutdentedFence,
        Ending::Closer if holds_equal_opener(text, fence) => Hiding::BorrowedCloser,
        Ending::Closer => return None,
    };
    Some(Doubt::Hides { cause, at: fence.head, text: fence.content })
}

/// The info string that a near miss such as `bash Exec`, `bash,exec` or `exec bash` stands for.
fn meant_directive(info: &str) -> Option<String> {
    let unquoted = info.split(['"', '\'']).next().unwrap_or_default();
    let is_separator = |character: char| character.is_whitespace() || ",;:{}[]()".contains(character);
    let mut words = unquoted.split(is_separator).filter(|word| !word.is_empty());
    let first = words.next()?;
    let keyword = |word: &str| {
        let word = word.trim_matches(['-', '.']).to_ascii_lowercase();
        let is_near =
            |keyword: &&str| word.len() <= 5 && !word.contains('=') && strsim::osa_distance(&word, keyword) <= 1;
        ["exec", "eval"]
            .into_iter()
            .find(is_near)
            .or(word.starts_with("execut").then_some("exec").filter(|_| !word.contains('=')))
    };
    match first.rsplit_once(['-', '_', '.']) {
        _ if first.eq_ignore_ascii_case("exec") => Some(format!("{} exec", words.next().unwrap_or("bash"))),
        _ if first.eq_ignore_ascii_case("eval") => Some("js eval".into()),
        Some((language, word @ ("exec" | "eval"))) => Some(format!("{language} {word}")),
        _ if info.split_whitespace().any(switches_exec_on) => Some(format!("{first} exec")),
        _ => words.find_map(keyword).map(|keyword| format!("{first} {keyword}")),
    }
}

/// `eval=true` belongs to R Markdown and a quoted `exec="on"` to MkDocs, so those are left alone.
fn switches_exec_on(word: &str) -> bool {
    let value = word.strip_prefix("exec=").unwrap_or_default().trim_matches(['{', '}']);
    ["true", "yes", "on", "1"].iter().any(|on| value.eq_ignore_ascii_case(on))
}

/// A chat puts a fence around a whole answer, at most with a remark beside it.
fn may_hold_document(text: &str, fence: &Fence, before: &str) -> bool {
    let after = &text[fence.end..];
    let is_all = before.trim().is_empty() && after.trim().is_empty();
    let has_title = ["# ", "---"].into_iter().any(|start| fence.content.of(text).trim_start().starts_with(start));
    let has_heading = |text: &str| lines(text, 0).any(|line| is_heading(line.text));
    let is_markdown = matches!(fence.info.of(text).trim(), "" | "md" | "markdown" | "mdx" | "xmd");
    if is_markdown { is_all || (has_title && !has_heading(before)) } else { is_all && has_title }
}

fn holds_equal_opener(text: &str, fence: &Fence) -> bool {
    let opening = &text[line_start(text, fence.head.start)..fence.info.start];
    let content = fence.content.of(text);
    // A line of a diff's context starts with a space, and so stands further in.
    let margin = opening.len() - (fence.info.start - fence.head.start);
    let marks = &opening[margin..];
    content.contains(marks)
        && lines(content, 0).any(|line| {
            let rest = line.text.trim_start_matches([' ', '\t', '>']);
            line.text.len() - rest.len() <= margin && rest.starts_with(marks) && Marks::starting(rest).is_some()
        })
}

/// For the comment that opens at `at` and ends at `end`, if it does.
pub(super) fn in_comment(text: &str, at: usize, end: Option<usize>) -> Option<Doubt> {
    let hides = |cause, end| Doubt::Hides { cause, at: Span::new(at, at + 4), text: Span::new(at + 2, end) };
    let Some(end) = end else {
        let starts_line =
            text[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| "\r\n".contains(last));
        return starts_line.then(|| hides(Hiding::UnclosedComment, text.len()));
    };
    let inside = &text[at + 2..end];
    let opens_fence = |line: &str| Marks::starting(line.trim_start_matches(is_in_prefix)).is_some();
    let ends_in_fence = lines(inside, 0).filter(|line| opens_fence(line.text)).count() % 2 == 1;
    let ends_in_sentence =
        text[end..].trim_start_matches([' ', '\t']).starts_with(|next: char| !"\r\n<".contains(next))
            && inside.contains('\n');
    (inside.contains("<!--") || ends_in_fence || ends_in_sentence).then(|| hides(Hiding::StrayComment, end))
}

/// For a code span, with its backticks.
pub(super) fn in_code_span(text: &str, span: Span) -> Option<Doubt> {
    if span.of(text).starts_with("``") {
        return None;
    }
    let mut whole_lines = lines(&text[..span.end], span.start).skip(1).filter(|line| !line.ending.is_empty());
    let line = whole_lines.find(|line| line.text.trim_start_matches(is_in_prefix).starts_with('<'))?;
    let at = Span::new(span.start, span.start + 1);
    Some(Doubt::Hides { cause: Hiding::StrayBacktick, at, text: Span::new(line.start, span.end) })
}

/// For a `<` at `at` that starts no element.
pub(super) fn in_non_element(text: &str, at: usize) -> Option<Doubt> {
    let (name, prop) = name_and_prop(text, at)?;
    Some(Doubt::Lookalike { name, prop })
}

/// The name and the first prop of what is shaped like `<name prop=`, from its `<`.
pub fn name_and_prop(text: &str, at: usize) -> Option<(Span, Span)> {
    let word_after = |from: usize| {
        let start = text.len() - text[from..].trim_start().len();
        let length = text[start..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"._:-".contains(byte));
        Span::new(start, start + length.count())
    };
    let name = word_after(at + 1);
    let prop = word_after(name.end);
    (prop.start > name.end && prop.end > prop.start && text[prop.end..].starts_with('=')).then_some((name, prop))
}

/// Whether a line of the text would open an executable fence, if nothing hid it.
pub fn holds_executable_fence(text: &str) -> bool {
    let mut marks = lines(text, 0).filter_map(|line| Marks::starting(line.text.trim_start_matches(is_in_prefix)));
    marks.any(|marks| Directive::is_in(marks.info))
}
