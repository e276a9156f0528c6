//! The Plan loop as a state machine: what happened goes in, and the next step comes out.

use std::collections::HashSet;
use std::sync::Arc;

use super::review;
use super::{Briefing, Class, Goal, RoundSettings, goal, legend, prompts};
use crate::base::{Diagnostic, NoPlan, Refusal};
use crate::files::{AgentReads, FileChange, SharedReads};
use crate::protocol::{
    ActionKind, Answer, Budget, CheckResult, Decision, Evaluation, Phase, Preview, Question, Report, Review, Selection,
};

/// How much of the check command's output a message quotes.
const QUOTED_LINES: usize = 20;

/// Work to do, and the phase to announce before it.
#[derive(Debug)]
pub struct Step {
    pub phase: Option<Phase>,
    pub work: Work,
}

#[derive(Debug)]
pub enum Work {
    Spend(Budget),
    Turn(String),
    Evaluate(Arc<str>),
    /// A draft, with the reads that it may be based on.
    Check(Arc<str>, AgentReads),
    /// Has the check command run on the known changes of this draft, which has that number.
    Test(u32, Arc<str>),
    Review(Box<Question>),
    /// A last turn, whose reply is not classified.
    Explain(String),
    End(Result<Arc<str>, NoPlan>),
}

/// How the last [`Work`] went.
#[derive(Debug)]
pub enum Input {
    Spent(Budget, Option<u32>),
    Replied(Class, Arc<str>),
    Informed(Arc<str>, Result<Arc<Evaluation>, Refusal>),
    Checked {
        report: Report,
        /// Empty unless the draft passed.
        preview: Preview,
        /// Whether the history that is being replayed goes on with the review. Releases differ in what they warn of.
        was_reviewed: bool,
    },
    Tested {
        /// `None` if there is no check command.
        result: Option<CheckResult>,
        was_reviewed: bool,
    },
    Answered(Answer),
    Explained(Arc<str>),
}

#[derive(Default)]
pub struct Authorship {
    /// The counts that the Supervisor last gave, for prompts and phases. It alone decides what may be spent.
    requests: u32,
    drafts: u32,
    repairs: u32,
    /// The prompt that waits for a draft to be granted.
    next_prompt: String,
    /// The candidate that waits for a request to be granted.
    candidate: Arc<str>,
    reads: SharedReads,
    goal: Goal,
    draft: Arc<str>,
    /// With the conflicts of the preview among its diagnostics.
    report: Report,
    preview: Preview,
    tested: Option<CheckResult>,
    /// The last changes that went back to the agent for failing the check command, and how they failed.
    rejected: Option<Box<(Vec<FileChange>, CheckResult)>>,
    /// The codes of the warnings that have gone to the agent. Each kind goes once for each draft.
    warned: HashSet<String>,
    /// Whether `draft` is the reviewer's own text, which the agent has not seen and is not asked to repair.
    edited: bool,
    last_reviewed: Option<Box<Review>>,
}

impl Authorship {
    pub fn begin(prompt: &str, vocabulary: &str, briefing: &Briefing, selection: &Selection) -> (Self, Step) {
        let next_prompt = prompts::first(prompt, vocabulary, briefing, selection);
        (Self { next_prompt, ..Self::default() }, quietly(Work::Spend(Budget::Drafts)))
    }

    /// Makes it a round of a task, before its first step is taken.
    pub fn join_round(&mut self, round: &RoundSettings) {
        self.reads = round.reads.clone();
        self.goal = round.goal;
        self.next_prompt.push_str(round.goal.instruction());
    }

    pub fn advance(&mut self, input: Input) -> Step {
        match input {
            Input::Spent(Budget::Drafts, Some(count)) => {
                (self.drafts, self.repairs) = (count, 0);
                self.warned.clear();
                self.rejected = None;
                let prompt = std::mem::take(&mut self.next_prompt);
                self.turn(prompt)
            }
            Input::Replied(Class::Candidate, candidate) => {
                self.candidate = candidate;
                quietly(Work::Spend(Budget::Requests))
            }
            Input::Spent(Budget::Requests, Some(count)) => {
                self.requests = count;
                announce(Phase::Request(count), Work::Evaluate(std::mem::take(&mut self.candidate)))
            }
            Input::Informed(request, outcome) => {
                if let Ok(evaluation) = &outcome {
                    legend::note_reads(&request, evaluation, &mut self.reads.lock());
                }
                self.turn(prompts::information(&request, &outcome, self.requests_left()))
            }
            Input::Replied(Class::Draft, draft) => self.check(draft, false),
            Input::Checked { mut report, preview, was_reviewed } => {
                report.diagnostics.extend_from_slice(&preview.conflicts);
                if self.goal == Goal::Answer {
                    report.diagnostics = goal::problems_of_answer(&self.draft);
                }
                (self.report, self.preview) = (report, preview);
                self.tested = self.known_failure().cloned();
                if self.report.passed() && self.tested.is_none() && !self.only_looks() {
                    return quietly(Work::Test(self.drafts, self.draft.clone()));
                }
                self.repair_or_review(was_reviewed)
            }
            Input::Tested { result, was_reviewed } => {
                self.tested = result;
                self.repair_or_review(was_reviewed)
            }
            Input::Spent(Budget::Repairs, Some(count)) => {
                self.repairs = count;
                let problems: Vec<_> = self.problems().cloned().collect();
                let warnings = problems.iter().filter(|problem| !problem.is_error());
                self.warned.extend(warnings.map(|warning| warning.code.clone()));
                let failure = self.new_failure().cloned();
                let prompt = prompts::repair(&problems, failure.as_ref(), self.requests_left());
                if let Some(failure) = failure {
                    self.rejected = Some(Box::new((self.preview.changes.clone(), failure)));
                }
                self.turn(prompt)
            }
            Input::Spent(Budget::Repairs, None) if self.goal == Goal::Answer => {
                no_plan(NoPlan::Problems(std::mem::take(&mut self.report.diagnostics)))
            }
            Input::Spent(Budget::Repairs, None) if self.can_revise() || self.report.passed() => self.review(),
            Input::Spent(Budget::Repairs, None) => {
                announce(Phase::Explaining, Work::Explain(prompts::explain(&self.report.diagnostics)))
            }
            Input::Answered(answer) => self.decide(answer.decision().unwrap_or(Decision::Stop)),
            Input::Explained(reply) => no_plan(NoPlan::Explained(reply.to_string())),
            Input::Spent(Budget::Requests, None) => no_plan(NoPlan::TooManyRequests),
            Input::Spent(Budget::Drafts, None) => no_plan(NoPlan::Stopped),
        }
    }

    fn repair_or_review(&mut self, was_reviewed: bool) -> Step {
        if self.needs_repair(was_reviewed) { quietly(Work::Spend(Budget::Repairs)) } else { self.review() }
    }

    fn needs_repair(&self, was_reviewed: bool) -> bool {
        let has_new_warnings = !was_reviewed && self.problems().any(|problem| !self.warned.contains(&problem.code));
        !self.edited && (!self.report.passed() || has_new_warnings || self.new_failure().is_some())
    }

    /// Whether the draft is an answer, or changes nothing and asks for another round. Tests that fail say nothing of it.
    fn only_looks(&self) -> bool {
        let kinds = || self.report.actions.iter().map(|action| action.kind);
        let replans = kinds().any(|kind| kind == ActionKind::Replan);
        self.report.actions.is_empty() || replans && !kinds().any(ActionKind::changes_files)
    }

    /// How the draft's changes failed the check command, if the agent has been told so and has sent them again.
    fn known_failure(&self) -> Option<&CheckResult> {
        let (changes, failure) = self.rejected.as_deref()?;
        (self.report.passed() && !self.edited && *changes == self.preview.changes).then_some(failure)
    }

    /// A failure of the check command that the agent has yet to hear of.
    fn new_failure(&self) -> Option<&CheckResult> {
        self.tested.as_ref().filter(|result| !result.passed() && self.known_failure().is_none())
    }

    /// The draft's steps that change no file, and that the check command's view therefore lacks.
    fn untested_steps(&self) -> usize {
        let kinds = self.report.actions.iter().map(|action| action.kind);
        kinds.filter(|kind| matches!(kind, ActionKind::Command | ActionKind::Fetch | ActionKind::Prompt)).count()
    }

    /// The diagnostics that the agent can do something about.
    fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        self.report.diagnostics.iter().filter(|diagnostic| diagnostic.code != Preview::HARD_LINK)
    }

    fn turn(&self, prompt: String) -> Step {
        let phase = if self.repairs == 0 { Phase::Drafting(self.drafts) } else { Phase::Repairing(self.repairs) };
        announce(phase, Work::Turn(prompt))
    }

    fn check(&mut self, draft: Arc<str>, edited: bool) -> Step {
        (self.draft, self.edited) = (draft.clone(), edited);
        // The reviewer cannot read again for the agent, and sees in the diff what their own text would replace.
        let reads = if edited { AgentReads::default() } else { self.reads.lock().clone() };
        announce(Phase::Checking(self.drafts), Work::Check(draft, reads))
    }

    fn review(&mut self) -> Step {
        // An answer does nothing, so there is nothing to approve.
        if !self.edited && self.report.passed() && self.goal.answer_in(&self.draft).is_some() {
            return quietly(Work::End(Ok(self.draft.clone())));
        }
        let mut check = self.tested.clone();
        if let Some(check) = &mut check {
            check.steps_left_out += self.untested_steps();
        }
        let mut review = Review {
            draft: self.draft.to_string(),
            number: self.drafts,
            diagnostics: self.report.diagnostics.clone(),
            actions: self.report.actions.clone(),
            preview: std::mem::take(&mut self.preview),
            can_revise: self.can_revise(),
            check,
            ..Review::default()
        };
        review.follow(self.last_reviewed.take().as_deref());
        self.last_reviewed = Some(Box::new(review.clone()));
        announce(Phase::Reviewing(self.drafts), Work::Review(Box::new(review::question(review))))
    }

    fn decide(&mut self, decision: Decision) -> Step {
        match decision {
            Decision::Approve if self.report.passed() => quietly(Work::End(Ok(self.draft.clone()))),
            Decision::Edit { draft } => self.check(draft.into(), true),
            // Whoever asks has turned a drop into an edit. One that was left as it is changes nothing.
            Decision::Drop { .. } => self.check(self.draft.clone(), self.edited),
            Decision::RequestChanges { feedback } => {
                let edit = self.edited.then_some(&*self.draft);
                self.next_prompt = prompts::revision(&feedback, edit, &self.report.diagnostics, self.requests_left());
                quietly(Work::Spend(Budget::Drafts))
            }
            Decision::Stop if self.report.passed() && !self.unhides_files() => no_plan(match self.tested.take() {
                Some(result) if !result.passed() => NoPlan::CheckFailed {
                    outcome: result.to_string(),
                    output: result.end_of_output(QUOTED_LINES).to_owned(),
                },
                _ => NoPlan::Stopped,
            }),
            Decision::Approve | Decision::Stop => {
                no_plan(NoPlan::Problems(std::mem::take(&mut self.report.diagnostics)))
            }
        }
    }

    fn unhides_files(&self) -> bool {
        self.last_reviewed.as_ref().is_some_and(|review| review.unhides_files())
    }

    fn can_revise(&self) -> bool {
        self.drafts < Budget::Drafts.limit()
    }

    fn requests_left(&self) -> u32 {
        Budget::Requests.limit().saturating_sub(self.requests)
    }
}

fn announce(phase: Phase, work: Work) -> Step {
    Step { phase: Some(phase), work }
}

fn quietly(work: Work) -> Step {
    Step { phase: None, work }
}

fn no_plan(reason: NoPlan) -> Step {
    quietly(Work::End(Err(reason)))
}
