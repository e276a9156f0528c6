//! The Prompt of a later round: what the earlier ones did, and what is wanted now.

use std::fmt::Write;

use super::round::last_lines;
use super::{Cause, PastRun, Reply, Round, RunEnding};
use crate::base::fenced;

/// Past this, older rounds are told in less detail. The rounds that the new one starts from are always whole.
const MAX_BYTES: usize = 64 << 10;
/// How much of a request is quoted for a round that is only summed up.
const SUMMED_UP_WORDS: usize = 2 << 10;

/// What a round that is about to begin must be told.
pub struct Recap<'a> {
    pub earlier: &'a [Round],
    /// The index of the one whose Plan and runs the new round starts from, if any has a Plan.
    pub basis: Option<usize>,
    pub next: &'a Round,
    /// The files that are no longer as the agent knows them.
    pub changed: &'a [String],
}

/// How much is told of a round, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Nothing,
    /// The start of its request, and how each run ended.
    Summary,
    /// Also its whole request and its Plan.
    Plan,
    /// Also what each run did and printed.
    Results,
}

impl Recap<'_> {
    /// For a new conversation, which has seen nothing.
    pub fn prompt(&self) -> String {
        let mut told: Vec<_> = self.earlier.iter().map(|round| tell(round, Detail::Results, true)).collect();
        let mut bytes: usize = told.iter().map(String::len).sum();
        for detail in [Detail::Plan, Detail::Summary, Detail::Nothing] {
            // The first round has the request that all the others follow from.
            for (index, text) in told.iter_mut().enumerate().skip(usize::from(detail == Detail::Nothing)) {
                if bytes > MAX_BYTES && !self.is_whole(index) {
                    let shorter = tell(&self.earlier[index], detail, true);
                    bytes = bytes + shorter.len() - text.len();
                    *text = shorter;
                }
            }
        }
        self.around(include_str!("prompts/round_start.md"), &told)
    }

    /// For the conversation of the earlier rounds, which has the rules and its own drafts already.
    pub fn follow_up(&self) -> String {
        let tell_again = |(index, round): (usize, &Round)| {
            let has_news = index + 1 == self.earlier.len() || round.runs.iter().any(|run| !run.is_told);
            let is_needed = has_news || self.basis == Some(index) && self.next.cause == Cause::Fix;
            let detail = match round.runs.is_empty() {
                _ if is_needed => Detail::Results,
                false => Detail::Summary,
                true => Detail::Nothing,
            };
            tell(round, detail, false)
        };
        let told: Vec<_> = self.earlier.iter().enumerate().map(tell_again).collect();
        self.around(include_str!("prompts/round_start_again.md"), &told)
    }

    fn is_whole(&self, index: usize) -> bool {
        self.basis == Some(index) || index + 1 == self.earlier.len()
    }

    fn around(&self, start: &str, told: &[String]) -> String {
        let mut prompt = start.to_owned();
        for (text, number) in told.iter().zip(1..).filter(|(text, _)| !text.is_empty()) {
            let _ = write!(prompt, "\n### Round {number}\n{text}");
        }
        prompt.push_str("\n### Now\n");
        add_quote(&mut prompt, include_str!("prompts/round_changed.md"), &last_lines(self.changed, String::clone));
        let wanted = match self.next.cause {
            Cause::Asked => {
                return format!("{prompt}\n{}\n{}\n", include_str!("prompts/round_asked.md"), self.next.words);
            }
            Cause::Fix => include_str!("prompts/round_fix.md"),
            Cause::Replan => include_str!("prompts/round_replan.md"),
            Cause::Again => include_str!("prompts/round_again.md"),
        };
        let _ = write!(prompt, "\n{wanted}");
        add_quote(&mut prompt, "The person adds:", &self.next.words);
        prompt
    }
}

/// `is_new` says that the conversation has not seen the round.
fn tell(round: &Round, detail: Detail, is_new: bool) -> String {
    let mut text = String::new();
    if detail == Detail::Nothing {
        return text;
    }
    let is_whole = is_new && detail >= Detail::Plan;
    let words = if is_whole { &round.words } else { &round.words[..round.words.floor_char_boundary(SUMMED_UP_WORDS)] };
    match round.cause {
        Cause::Asked => {}
        Cause::Fix => text.push_str("\nIt was to fix a run that had failed.\n"),
        Cause::Replan => text.push_str("\nIt went on from a `<Replan />`.\n"),
        Cause::Again => text.push_str("\nIt went on with the round before it.\n"),
    }
    let is_cut = words.len() < round.words.len();
    add_quote(&mut text, if is_cut { "The start of what the person asked:" } else { "The person asked:" }, words);
    // A round that ended early may not have passed its last feedback on.
    let needs_feedback = is_whole || round.reply.is_none() && detail == Detail::Results;
    for feedback in round.feedback.iter().filter(|_| needs_feedback) {
        add_quote(&mut text, "At a review, they asked for changes:", feedback);
    }
    if let Some(draft) = round.last_draft.as_ref().filter(|_| is_whole && round.reply.is_none()) {
        add_quote(&mut text, "The draft that they last asked to change:", draft);
    }
    match &round.reply {
        Some(Reply::Plan(plan)) if round.is_edited && detail >= Detail::Plan => {
            add_quote(&mut text, "They edited a draft. Do not bring back what they took out. The approved Plan:", plan);
        }
        Some(Reply::Plan(plan)) if is_whole => add_quote(&mut text, "The approved Plan:", plan),
        Some(Reply::Plan(_)) => text.push_str("\nA Plan was approved.\n"),
        Some(Reply::Answer(answer)) if is_whole => add_quote(&mut text, "The answer:", answer),
        Some(Reply::Answer(_)) => text.push_str("\nIt was answered.\n"),
        None => text.push_str("\nNo Plan was approved.\n"),
    }
    if round.plan().is_some() && round.runs.is_empty() {
        text.push_str("\nNo run of it is known, so do not count on its changes.\n");
    }
    for run in &round.runs {
        tell_run(&mut text, run, detail);
    }
    text
}

fn tell_run(text: &mut String, run: &PastRun, detail: Detail) {
    let ending = match run.ending {
        RunEnding::Succeeded => "succeeded",
        RunEnding::Replan => "ended at its `<Replan />`",
        RunEnding::Failed => "failed",
        RunEnding::Stopped => "was stopped",
    };
    let _ = writeln!(text, "\nA run of it {ending}. {}", state_of_files(run));
    if detail == Detail::Results {
        add_quote(text, "What it did:", &run.steps);
        add_quote(text, "What it changed:", &run.changes);
        let place = run.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        add_quote(text, "The failure:", &(place + &run.failure));
        let printed = match run.ending {
            RunEnding::Replan => "The end of what it printed:",
            _ => "The end of the command's output:",
        };
        add_quote(text, printed, &run.output);
    }
}

fn state_of_files(run: &PastRun) -> String {
    let own = match run {
        PastRun { is_rehearsal: true, .. } => {
            "That was a rehearsal on a throwaway view of the files. None of its changes was kept, so a Plan that \
             replaces it must do the whole task."
        }
        PastRun { is_undone: true, has_processes: true, .. } => {
            "Its changes have been undone. But an undo leaves what commands did in ignored directories or outside \
             the project, so read a file before you edit it."
        }
        PastRun { is_undone: true, .. } => "Its changes have been undone.",
        PastRun { has_later_runs: true, .. } => "It has not been undone.",
        _ => "Its changes are still in place, so do not make them again.",
    };
    match run.has_later_runs {
        true => format!("{own} Other runs have changed the files since, so read them before you edit them."),
        false => own.to_owned(),
    }
}

/// The Prompt for a Plan that is `plan` with what `request` asks for.
pub fn revision_prompt(request: &str, plan: &str) -> String {
    format!(
        "{request}\n\nStart from the saved Plan below, and change it as that asks. Reply with the complete new Plan, \
         which must apply to the files as they are now.\n\n{}",
        fenced(plan)
    )
}

fn add_quote(text: &mut String, introduction: &str, quoted: &str) {
    if !quoted.trim().is_empty() {
        let _ = write!(text, "\n{}\n\n{}", introduction.trim_end(), fenced(quoted));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Goal;

    /// Its Plan and its output each have about `bytes` bytes.
    fn round(number: usize, bytes: usize) -> Round {
        let text = |name: &str| format!("{name}-{number}. {}", "x".repeat(bytes));
        Round {
            reply: Some(Reply::Plan(text("plan").into())),
            runs: vec![PastRun { ending: RunEnding::Replan, output: text("output"), ..PastRun::default() }],
            ..Round::asked(format!("words-{number}."), Goal::Plan)
        }
    }

    fn prompt_after(count: usize, bytes: usize) -> String {
        let earlier: Vec<_> = (1..=count).map(|number| round(number, bytes)).collect();
        Recap { earlier: &earlier, basis: Some(count - 1), next: &round(0, 0), changed: &[] }.prompt()
    }

    #[test]
    fn older_results_go_first_then_older_plans_then_older_rounds() {
        let has = |prompt: &str, parts: [&str; 4]| parts.map(|part| prompt.contains(part));
        let prompt = prompt_after(4, 10_000);
        assert_eq!(has(&prompt, ["output-1.", "output-2.", "output-3.", "plan-1."]), [false, false, true, true]);
        let prompt = prompt_after(8, 10_000);
        assert_eq!(has(&prompt, ["output-7.", "plan-1.", "plan-7.", "words-2."]), [false, false, true, true]);
        let prompt = prompt_after(1000, 1000);
        assert_eq!(has(&prompt, ["words-1.", "words-2.", "words-999.", "output-1000."]), [true, false, true, true]);
        assert!(prompt.len() < MAX_BYTES * 5 / 4, "{}", prompt.len());
    }

    #[test]
    fn the_last_round_is_whole_at_any_size() {
        assert!(prompt_after(2, 100_000).contains("output-2."));
    }

    #[test]
    fn quoted_text_cannot_close_its_fence() {
        assert_eq!(fenced("a\n````\nb"), "`````\na\n````\nb\n`````\n");
    }
}
