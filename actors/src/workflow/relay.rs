//! Takes a job's questions. It answers those that the options settle, and passes the rest to the front end.

use std::future::pending;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};
use xmd_runtime::protocol::{Action, ActionKind, Answer, Decision, Event, Foreseen, Question};

use super::policy::Policy;
use crate::ports::{ApproveDrafts, Permission, Permissions, Questions, Unanswered};

/// What a step has to show or to ask, in the order in which it happened.
#[non_exhaustive]
pub enum Update {
    /// Something happened.
    Event(Event),
    /// A review or an `<Elicit>` waits for its answer.
    Question(Box<Question>, Responder<Answer>),
    /// The options answer this question, with `yes` or `answer`.
    Answered(Box<Question>),
    /// The agent of a `<Prompt>` waits for leave to do something other than read.
    Permission(Permission, Responder<bool>),
}

/// The way to answer one question. Dropping it cancels the step, so that a document cannot go on without the answer.
pub struct Responder<T>(oneshot::Sender<Result<T, Unanswered>>);

impl<T> Responder<T> {
    /// Gives the answer.
    pub fn answer(self, answer: impl Into<T>) {
        let _ = self.0.send(Ok(answer.into()));
    }

    /// Says why there is none. A question then fails, and a permission is denied.
    pub fn refuse(self, reason: impl Into<String>) {
        let _ = self.0.send(Err(Unanswered::new(reason)));
    }

    /// Waits until the step no longer wants the answer.
    pub async fn withdrawn(&mut self) {
        self.0.closed().await;
    }
}

/// What a front end can ask of its user. A run that is sure to need more is refused before its first step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CanAsk {
    /// The decision on a draft.
    pub reviews: bool,
    /// The answer to an `<Elicit>`.
    pub questions: bool,
    /// Leave for the agent of a `<Prompt>`.
    pub permissions: bool,
}

impl CanAsk {
    /// All three, which is the default.
    pub const EVERYTHING: Self = Self { reviews: true, questions: true, permissions: true };
    /// None of them.
    pub const NOTHING: Self = Self { reviews: false, questions: false, permissions: false };
}

pub(super) enum Relayed {
    /// The job waits until the sender is dropped, so that what it does next comes after the update.
    Update(Update, Option<oneshot::Sender<()>>),
    /// The front end has dropped a [`Responder`].
    Abandoned,
}

pub(super) struct Relay {
    policy: Policy,
    can_ask: CanAsk,
    step: mpsc::UnboundedSender<Box<Relayed>>,
    /// The first draft that was approved, to be saved if the job fails after all.
    pub approved: OnceLock<String>,
    /// The reviewer's other decisions, in order, each with the draft that it was about.
    decisions: Mutex<Vec<(Decision, String)>>,
    /// Set if a question had nowhere to go.
    pub lacked_answer: AtomicBool,
}

impl Relay {
    pub fn new(policy: Policy, can_ask: CanAsk) -> (Arc<Self>, mpsc::UnboundedReceiver<Box<Relayed>>) {
        let (step, relayed) = mpsc::unbounded_channel();
        let (approved, decisions, lacked_answer) = Default::default();
        (Arc::new(Self { policy, can_ask, step, approved, decisions, lacked_answer }), relayed)
    }

    pub fn take_decisions(&self) -> Vec<(Decision, String)> {
        std::mem::take(&mut self.decisions.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn approves(&self) -> bool {
        self.policy.options.yes == Some(true)
    }

    fn named_answer(&self, name: Option<&str>) -> Option<&serde_json::Value> {
        self.policy.options.answer.as_ref()?.get(name?)
    }

    fn send(&self, relayed: Relayed) {
        let _ = self.step.send(Box::new(relayed));
    }

    async fn announce(&self, question: &Question) {
        let (showing, shown) = oneshot::channel();
        self.send(Relayed::Update(Update::Answered(Box::new(question.clone())), Some(showing)));
        let _ = shown.await;
    }

    async fn pass_on<T>(&self, update: impl FnOnce(Responder<T>) -> Update) -> Result<T, Unanswered> {
        let (responder, response) = oneshot::channel();
        self.send(Relayed::Update(update(Responder(responder)), None));
        if let Ok(answer) = response.await {
            return answer;
        }
        self.send(Relayed::Abandoned);
        pending().await
    }

    /// Says of each command in a review that it cannot be undone, where that is so.
    async fn note_limits_of_undo(&self, question: &mut Question) {
        let Some(review) = &mut question.review else { return };
        let is_command = |action: &Action| matches!(action.kind, ActionKind::Command | ActionKind::Prompt);
        if review.actions.iter().any(is_command) {
            let policy = self.policy.clone();
            let note = tokio::task::spawn_blocking(move || policy.note_on_commands()).await.ok().flatten();
            review.actions.iter_mut().filter(|it| is_command(it)).for_each(|action| action.notes.extend(note.clone()));
        }
    }

    async fn answer(&self, question: &Question) -> Result<Answer, Unanswered> {
        let is_review = question.review.is_some();
        if is_review && self.approves() {
            self.announce(question).await;
            ApproveDrafts.ask(question.clone()).await
        } else if let Some(answer) = self.named_answer(question.name.as_deref()) {
            self.announce(question).await;
            Ok(Answer::Value(answer.clone()))
        } else if self.can_answer(if is_review { Foreseen::Review } else { Foreseen::Elicit(None) }) {
            self.pass_on(|responder| Update::Question(Box::new(question.clone()), responder)).await
        } else {
            Err(nobody_to_ask(question))
        }
    }
}

pub(super) fn nobody_to_ask(question: &Question) -> Unanswered {
    Unanswered::new(format!("nobody can be asked: supply the answer, as JSON that fits {}", question.schema))
}

#[async_trait]
impl Questions for Relay {
    async fn ask(&self, mut question: Question) -> Result<Answer, Unanswered> {
        self.note_limits_of_undo(&mut question).await;
        let answer = self.answer(&question).await?;
        if let (Some(review), Answer::Value(value)) = (&question.review, &answer)
            && answer.decision() == Some(Decision::Approve)
            && question.validate(value).is_ok()
        {
            self.approved.get_or_init(|| review.draft.clone());
        } else if let Some((review, decision)) = question.review.zip(answer.decision()) {
            self.decisions.lock().unwrap_or_else(PoisonError::into_inner).push((decision, review.draft));
        }
        Ok(answer)
    }

    fn can_answer(&self, question: Foreseen<'_>) -> bool {
        let can_answer = match question {
            Foreseen::Review => self.can_ask.reviews || self.approves(),
            Foreseen::Elicit(name) => self.can_ask.questions || self.named_answer(name).is_some(),
            _ => false,
        };
        self.lacked_answer.fetch_or(!can_answer, Ordering::Relaxed);
        can_answer
    }
}

#[async_trait]
impl Permissions for Relay {
    async fn allow(&self, request: Permission) -> bool {
        if self.policy.options.deny_all == Some(true) {
            return false;
        }
        if self.policy.options.approve_all == Some(true) || request.reads_only {
            return true;
        }
        self.can_ask.permissions
            && self.pass_on(|responder| Update::Permission(request, responder)).await.unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn every_allowed_approval_is_noted_and_no_other_answer() {
        let answers = [
            (json!({"decision": "Approve"}), true),
            (json!({"decision": "Approve", "feedback": "Fine."}), true),
            (json!({"decision": "Approve", "feedback": 1}), false),
            (json!({"decision": "Stop"}), false),
        ];
        for (answer, is_noted) in answers {
            let policy = Policy::resolve("/", Default::default()).unwrap();
            let (relay, mut relayed) = Relay::new(policy, CanAsk::EVERYTHING);
            let mut question = Question::new("", json!({"properties": {"feedback": {"type": "string"}}}));
            question.review.get_or_insert_default().draft = "# Tides".into();
            let front_end = async {
                let Relayed::Update(Update::Question(_, responder), _) = *relayed.recv().await.unwrap() else {
                    panic!()
                };
                responder.answer(Answer::Value(answer));
            };
            tokio::join!(relay.ask(question), front_end).0.unwrap();
            assert_eq!(relay.approved.get().map(String::as_str), is_noted.then_some("# Tides"));
        }
    }
}
