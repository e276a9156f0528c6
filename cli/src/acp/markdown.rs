//! Keeps text from documents, models and commands as text in the Markdown that an editor renders.

use pulldown_cmark::{Event, Options, Parser, Tag};
use xmd_actors::visible;

use crate::base::words::one_line;

const LISTED: usize = 200;

/// A fence that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.strip_suffix('\n').unwrap_or(text))
}

/// A fence for a person to read, with whatever is invisible spelled out.
pub fn block(language: &str, text: &str) -> String {
    fenced(language, &visible(text))
}

/// What a program wrote for a terminal, without its colours.
pub fn output(text: &str) -> String {
    block("text", &console::strip_ansi_codes(text).replace("\r\n", "\n"))
}

/// A code span.
pub fn code(text: &str) -> String {
    let (text, ticks) = (one_line(text), "`".repeat(longest_backticks(text) + 1));
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// Prose in which nothing becomes a tag, a link, an image or code.
pub fn text(text: &str) -> String {
    let mut escaped = String::new();
    for character in visible(text).chars() {
        if "\\`*_[]<>&~#".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// An agent's own Markdown. An editor fetches an image unasked, and its address could carry the project's text away,
/// so an answer with an image or with HTML is shown as its source.
pub fn answer(markdown: &str) -> String {
    let shown = visible(&markdown.replace("\r\n", "\n")).into_owned();
    let loads = |event| matches!(event, Event::Start(Tag::Image { .. }) | Event::Html(_) | Event::InlineHtml(_));
    let may_load = [Options::empty(), Options::all()].iter().any(|it| Parser::new_ext(&shown, *it).any(loads));
    if may_load { fenced("markdown", &shown) } else { shown }
}

/// A part of a draft, behind a margin so that it cannot pass for xmd's own words. An element or an expression in it
/// must be read exactly, so it is then shown as its source.
pub fn quote(source: &str) -> String {
    let source = source.replace("\r\n", "\n");
    let shown = if source.contains(['<', '{']) { block("markdown", &source) } else { answer(&source) };
    shown.lines().map(|line| format!("> {line}\n")).collect()
}

/// Items that are already Markdown, each on one line.
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = (items.len() > LISTED).then(|| format!("and {} more", items.len() - LISTED));
    items.take(LISTED).chain(more).map(|item| format!("- {item}\n")).collect()
}

/// The start of `text`, for a title.
pub fn first_line(text: &str) -> String {
    let mut lines = text.trim().lines();
    let first = one_line(lines.next().unwrap_or_default()) + if lines.next().is_some() { " …" } else { "" };
    console::truncate_str(&first, 120, "…").into_owned()
}

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_rendered_unless_it_could_load_something() {
        assert_eq!(answer("See `![a](b)` in **c**."), "See `![a](b)` in **c**.");
        for loading in ["![a](b)", "![a]\n\n[a]: b", "<img src=b>", "| `a | ![b](c)` |\n|-|-|"] {
            assert_eq!(answer(loading), fenced("markdown", loading));
        }
    }

    #[test]
    fn quoted_text_cannot_leave_its_quotes() {
        assert_eq!(block("md", "a\n````\n\u{202e}b\n"), "`````md\na\n````\n\\u{202e}b\n`````\n");
        assert_eq!(quote("a\r\n\r\n**b**"), "> a\n> \n> **b**\n");
        assert_eq!(quote("<If>"), "> ```markdown\n> <If>\n> ```\n");
        assert_eq!(code("a`\n# b"), "`` a`\\n# b ``");
        assert_eq!(text("![x](y) <b>"), "!\\[x\\](y) \\<b\\>");
        assert_eq!(output("\x1b[31mred\x1b[0m\r\n"), "```text\nred\n```\n");
    }
}
