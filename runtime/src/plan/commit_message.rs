//! The message of the commit that a Plan's run makes: its title and its prose.

use pulldown_cmark::{Event, Parser, Tag};

use crate::syntax::{Document, Node, Source};

const UNTITLED: &str = "Run a Plan";
/// What a drop adds to a Plan. It is in the Plan's own text, so that it holds wherever the Plan is saved or run.
pub(super) const DROPPED: &str = "Some changes were dropped in review, so the text above may say more than is done.";

/// Elements and commands are left out, since the commit's diff shows what they did. So is prose that a drop has outdated.
pub fn commit_message(plan: &str) -> String {
    let Document { source, nodes, .. } = Document::parse(Source::new("", plan.to_owned()));
    let text_of = |node: &Node| if let Node::Text(span) = node { span.of(&source.text) } else { "" };
    let prose = nodes.iter().map(text_of).collect::<String>().replace(['\0', '\u{feff}'], "");
    let (title, body) = match Parser::new(&prose).into_offset_iter().next() {
        Some((Event::Start(Tag::Heading { .. }), heading)) => {
            (title_in(&prose[heading.clone()]), &prose[heading.end..])
        }
        _ => ("", prose.as_str()),
    };

    let body = body.find(DROPPED).map_or(body, |note| &body[note..]);

    let mut message = format!("{}\n", if title.is_empty() { UNTITLED } else { title });
    let mut starts_paragraph = true;
    for line in body.lines().map(str::trim_end) {
        if !line.is_empty() {
            message.extend([if starts_paragraph { "\n" } else { "" }, line, "\n"]);
        }
        starts_paragraph = line.is_empty();
    }
    message
}

fn title_in(heading: &str) -> &str {
    heading.lines().next().unwrap_or_default().trim().trim_start_matches('#').trim_start()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_has_the_title_and_the_prose_and_no_step() {
        for (plan, message) in [
            (
                "# Raise it\n\nWhy.\n\n<File path=\"a\">b</File>\n\n```sh exec\nls\n```\n\nMore.",
                "Raise it\n\nWhy.\n\nMore.\n",
            ),
            ("\u{feff}# Use `a` in C#\r\n\r\nOne\r\ntwo\r\n", "Use `a` in C#\n\nOne\ntwo\n"),
            ("---\ndescription: x\n---\nTide\n====\n", "Tide\n"),
            ("<File path=\"a\">b</File>\n", "Run a Plan\n"),
            (&format!("# Two\n\nAdds a and b.\n\n{DROPPED}\n\nMine.\n"), &format!("Two\n\n{DROPPED}\n\nMine.\n")),
        ] {
            assert_eq!(commit_message(plan), message, "{plan}");
        }
    }
}
