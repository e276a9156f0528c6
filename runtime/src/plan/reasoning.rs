//! Takes off the reasoning that some models and agents leave at the start of a reply.

use super::classifier::{Class, classify};

const THINK: (&str, &str) = ("<think>", "</think>");
/// A `<Prompt>` may have asked for one of these, so they are reasoning only before a Plan or a request.
const OTHER_TAGS: [(&str, &str); 4] = [
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
];

pub fn without_reasoning(reply: &str, is_plan_writer: bool) -> &str {
    let others = if is_plan_writer { &OTHER_TAGS[..] } else { &[] };
    let mut answer = None;
    while let Some(rest) = [THINK].iter().chain(others).find_map(|tags| after_block(answer.unwrap_or(reply), *tags)) {
        answer = Some(rest);
    }
    answer.or_else(|| after_lone_closer(reply)).unwrap_or(reply)
}

fn after_block<'a>(text: &'a str, (opener, closer): (&str, &str)) -> Option<&'a str> {
    Some(text.trim_start().strip_prefix(opener)?.split_once(closer)?.1.trim_start())
}

/// A server's template may hold the opening tag, so that the model writes only the closing one. A reply that is about
/// that tag has it in a draft, a fence, a quotation or the middle of a sentence, and stays whole.
fn after_lone_closer(reply: &str) -> Option<&str> {
    let (before, after) = reply.split_once(THINK.1)?;
    let is_fence = |line: &&str| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
    let is_in_fence = before.lines().filter(is_fence).count() % 2 == 1;
    let is_quoted = before.ends_with(['`', '"', '\'']);
    let is_at_a_break = before.is_empty() || before.ends_with('\n') || after.starts_with(['\r', '\n', '#', '<']);
    let is_content = is_in_fence || is_quoted || before.contains(THINK.0) || classify(before) == Class::Draft;
    (is_at_a_break && !is_content).then(|| after.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_goes_with_or_without_its_opening_tag() {
        for reasoning in [
            "<think>\n# Hm\n</think>\n\n",
            "One file will do.\r\n</think>\r\n\r\n",
            "Like so:\n```\na\n```\nYes.</think>",
            "</think>\n",
            " <thinking>a</thinking>\n<think>b</think>",
            "[THINK]a[/THINK]",
        ] {
            assert_eq!(without_reasoning(&format!("{reasoning}# Plan\n"), true), "# Plan\n", "{reasoning}");
        }
    }

    #[test]
    fn a_reply_that_is_about_the_tag_stays_whole() {
        for reply in [
            "# Strip tags\n\n<File path=\"a\">\n</think>\n</File>\n",
            "<Grep pattern=\"</think>\" include={[\"*.py\"]} as=\"found\" />",
            "The template is:\n\n```\n</think>\n```\n",
            "It ends at </think> and no sooner.",
            "For example:\n<think>\na\n</think>\nb",
            "<think>never closed",
        ] {
            assert_eq!(without_reasoning(reply, true), reply);
        }
        assert_eq!(without_reasoning("<reasoning>a</reasoning> b", false), "<reasoning>a</reasoning> b");
    }
}
