//! Warnings for fences that would make a step vanish, or run other code than was meant.

use super::containers::{CODE_INDENT, is_in_prefix};
use super::fence::{Ending, Fence, Marks};
use super::lines::lines;
use super::{Directive, Problem, Span};

/// For marks at `at` that start their line but open no fence.
pub(super) fn not_opened(marks: Marks<'_>, at: usize, indent: usize) -> Option<Problem> {
    let (message, hint) = if indent >= CODE_INDENT {
        (
            "a fence that is indented this far is text, and does not run",
            "start it at the left margin, or in line with the text of its list item",
        )
    } else {
        (
            "what stands before this fence starts no list item, so the fence is text and does not run",
            "put a blank line before the list, and a space after its marker",
        )
    };
    Directive::is_in(marks.info).then(|| Problem::new("not-run", Span::new(at, at + 3), message).hint(hint))
}

pub(super) fn badly_ended(text: &str, fence: &Fence, is_executable: bool) -> Option<Problem> {
    let unclosed = |message: &str, hint: &str| Some(Problem::new("unclosed-fence", fence.head, message).hint(hint));
    const CLOSE_IT: &str = "close it with a line of the same marks";
    match fence.ending {
        Ending::OutdentedCloser if is_executable || holds_step(text, fence) => {
            let message = "this fence has lines that stand left of its list item, so a Markdown viewer ends it earlier";
            Some(Problem::new("outdented-fence", fence.head, message).hint("indent each line as far as the fence"))
        }
        Ending::Container if is_executable => unclosed(
            "this fence is never closed, so its code ends with its list item or quote",
            "indent or quote every line like the first, and close it with a line of the same marks",
        ),
        Ending::Text if is_executable => {
            unclosed("this fence is never closed, so all that follows it runs as its code", CLOSE_IT)
        }
        Ending::Container | Ending::Text if holds_step(text, fence) => {
            unclosed("this fence is never closed, so the steps that follow it are text and do not run", CLOSE_IT)
        }
        _ => None,
    }
}

/// Whether a line in the fence starts like an element or an executable block.
fn holds_step(text: &str, fence: &Fence) -> bool {
    lines(fence.content.of(text), 0).map(|line| line.text.trim_start_matches(is_in_prefix)).any(|line| {
        matches!(line.as_bytes(), [b'<', b'A'..=b'Z', ..])
            || Marks::starting(line).is_some_and(|marks| Directive::is_in(marks.info))
    })
}
