//! What a round is to end in: a Plan for its review, or an answer that does nothing and so needs none.

use pulldown_cmark::Parser;
use serde::{Deserialize, Serialize};

use super::{Briefing, prompts};
use crate::base::{Diagnostic, without_bom};
use crate::files::SharedReads;
use crate::syntax::{Document, Node, Problem, Source, frontmatter};

/// An agent needs no more to see what it must leave out.
const MAX_PROBLEMS: usize = 10;

/// What a round may end in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Goal {
    /// Every draft is reviewed.
    #[default]
    Plan,
    /// A draft that is only prose is the answer, and any other is reviewed.
    PlanOrAnswer,
    /// A draft that is only prose is the answer, and any other goes back for repair.
    Answer,
}

/// What a round of a task has that a `<Plan>` by itself does not.
#[derive(Debug, Clone, Default)]
pub struct RoundSettings {
    pub goal: Goal,
    /// What the agent knows of the files from earlier rounds. The round adds its own reads.
    pub reads: SharedReads,
    /// What the conversation of those rounds is told in place of the first prompt, if it is still open.
    pub follow_up: Option<String>,
}

impl RoundSettings {
    /// The conversation has the rest of the briefing, but the check command may go otherwise by now.
    pub(crate) fn follow_up(&self, briefing: &Briefing) -> Option<String> {
        let check = briefing.check.as_ref().map(|check| format!("\n{}", prompts::check_command(check)));
        Some([self.follow_up.as_ref()?, self.goal.instruction(), &check.unwrap_or_default()].concat())
    }
}

impl Goal {
    /// The text of `draft` without its title, if this goal takes that draft as an answer.
    pub fn answer_in(self, draft: &str) -> Option<&str> {
        (self != Self::Plan && problems_of_answer(draft).is_empty()).then(|| without_title(draft))
    }

    /// What ends the first prompt of the round.
    pub(super) fn instruction(self) -> &'static str {
        match self {
            Self::Plan => "",
            Self::PlanOrAnswer => include_str!("prompts/plan_or_answer.md"),
            Self::Answer => include_str!("prompts/answer.md"),
        }
    }
}

/// An answer is shown and never run, so even an element that only reads would be left undone.
pub(super) fn problems_of_answer(draft: &str) -> Vec<Diagnostic> {
    let Document { source, nodes, problems, .. } = Document::parse(Source::new("answer.md", draft.to_owned()));
    let steps = nodes.iter().filter(|node| !matches!(node, Node::Text(_))).map(|step| {
        Problem::new("not-an-answer", step.span(), "an answer is only read, so this would never run")
            .hint("write only prose. To show a tag or a command, put it in backticks or in a plain fence")
    });
    steps.chain(problems).take(MAX_PROBLEMS).map(|problem| source.diagnostic(problem)).collect()
}

/// A draft that has nothing but its title keeps that.
fn without_title(draft: &str) -> &str {
    let draft = without_bom(draft);
    let body = &draft[frontmatter::envelope(draft).map_or(0, |envelope| envelope.body_start)..];
    let title_end = Parser::new(body).into_offset_iter().next().map_or(0, |(_, title)| title.end);
    match body[title_end..].trim_start_matches(['\r', '\n']).trim_end() {
        "" => body.trim().trim_start_matches(['#', ' ']),
        text => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_the_prose_under_the_title() {
        for (draft, answer) in [
            ("# Tide\n\nAt six.\n\n# More\n", Some("At six.\n\n# More")),
            ("\u{feff}# Tide\r\n\r\nAt six.\r\n", Some("At six.")),
            ("---\ndescription: x\n---\nTide\n====\n\n    indented\n", Some("    indented")),
            ("# Yes, at six\n", Some("Yes, at six")),
            ("# Tide\n\nUse `<File />`:\n```sh\nls\n```", Some("Use `<File />`:\n```sh\nls\n```")),
            ("# Tide\n\n<File path=\"a\" />", None),
            ("# Tide\n\n```sh exec\nls\n```", None),
            ("# Tide\n\n<Replan />", None),
        ] {
            assert_eq!(Goal::PlanOrAnswer.answer_in(draft), answer, "{draft}");
            assert_eq!(Goal::Plan.answer_in(draft), None);
        }
    }
}
