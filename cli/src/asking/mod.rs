//! Where the command's questions go: `--yes`, `--answer`, `--answers`, or the person at the terminal.

mod announcements;
mod desk;
mod supplied;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, PoisonError};

use serde_json::{Value as Json, json};
use tokio::sync::{Mutex, mpsc, oneshot};
use xmd_actors::agents::{Permission, Permissions};
use xmd_actors::async_trait;
use xmd_actors::questions::{Answer, ApproveDrafts, Foreseen, Question, Questions, Review, Unanswered};

pub use self::announcements::Announcements;
use self::announcements::Announcer;
pub use self::desk::{Desk, Request};
pub use self::supplied::Supplied;

type Answered = Result<Answer, Unanswered>;

#[derive(Clone, Default)]
pub struct Asker {
    pub approves: bool,
    /// By the `as` of their `<Elicit>`.
    pub named: Arc<HashMap<String, Json>>,
    pub supplied: Option<Arc<Mutex<Supplied>>>,
    pub person: Option<mpsc::UnboundedSender<Request>>,
    pub announcer: Announcer,
    /// Says which plan of a batch is asking.
    pub label: Option<String>,
    pub noted: Arc<Noted>,
}

/// What the ending of a job needs to know about its questions.
#[derive(Default)]
pub struct Noted {
    /// The draft that was approved, to be saved if the job fails after all.
    approved: std::sync::Mutex<Option<String>>,
    /// Set if a question had nowhere to go, which is bad usage.
    pub had_nobody: OnceLock<()>,
}

impl Noted {
    pub fn take_approved(&self) -> Option<String> {
        self.approved.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Asker {
    /// Whether questions other than reviews go to the terminal.
    pub fn is_a_person(&self) -> bool {
        self.person.is_some() && self.supplied.is_none()
    }

    pub fn can_review(&self) -> bool {
        self.approves || self.supplied.is_some() || self.person.is_some()
    }

    async fn ask_person(&self, question: Question) -> Answered {
        let advice = format!("nobody can be asked: supply the answer, as JSON that fits {}", question.schema);
        let nobody = || Unanswered::new(&advice);
        let (reply, answer) = oneshot::channel();
        let request = Request { question, label: self.label.clone(), reply };
        self.person.as_ref().and_then(|person| person.send(request).ok()).ok_or_else(nobody)?;
        answer.await.unwrap_or_else(|_| Err(nobody()))
    }
}

#[async_trait]
impl Questions for Asker {
    async fn ask(&self, question: Question) -> Answered {
        let approvable = question.review.as_ref().is_some_and(Review::can_approve).then(|| question.clone());
        self.announcer.announce(&question).await;
        let answer = match (question.name.as_ref().and_then(|name| self.named.get(name)), &self.supplied) {
            _ if self.approves && question.review.is_some() => ApproveDrafts.ask(question).await?,
            (Some(named), _) => Answer::Value(named.clone()),
            (None, Some(supplied)) => supplied.lock().await.next().await.map(Answer::Value).map_err(Unanswered::new)?,
            (None, None) => {
                if self.person.is_none() {
                    self.noted.had_nobody.get_or_init(|| ());
                }
                self.ask_person(question).await?
            }
        };
        if let (Some(question), Answer::Value(value)) = (approvable, &answer)
            && value["decision"] == "Approve"
            && question.validate(value).is_ok()
        {
            *self.noted.approved.lock().unwrap_or_else(PoisonError::into_inner) = question.review.map(|it| it.draft);
        }
        Ok(answer)
    }

    fn can_answer(&self, question: Foreseen<'_>) -> bool {
        let is_answered = match question {
            Foreseen::Review => self.approves,
            Foreseen::Elicit(Some(name)) => self.named.contains_key(name),
            _ => false,
        };
        let can_answer = is_answered || self.supplied.is_some() || self.person.is_some();
        if !can_answer {
            self.noted.had_nobody.get_or_init(|| ());
        }
        can_answer
    }
}

/// What a `<Prompt>` agent may do.
pub enum Approval {
    All,
    Nothing,
    /// Reads are allowed, and the rest is the person's to decide. An answers file cannot foresee such questions.
    Reads(Asker),
}

#[async_trait]
impl Permissions for Approval {
    async fn allow(&self, request: Permission) -> bool {
        let Self::Reads(asker) = self else { return matches!(self, Self::All) };
        let schema = json!({"type": "boolean", "title": "Allow it?", "default": false});
        let question = Question::new(format!("The agent asks for permission: {}", request.title), schema);
        request.reads_only || matches!(asker.ask_person(question).await, Ok(Answer::Value(Json::Bool(true))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_allowed_approval_is_noted_for_rescue_and_no_other_answer() {
        let answers = [
            (json!({"decision": "Approve"}), true),
            (json!({"decision": "Approve", "feedback": "Fine."}), true),
            (json!({"decision": "Approve", "feedback": 1}), false),
            (json!({"decision": "Stop"}), false),
        ];
        for (answer, is_noted) in answers {
            let supplied = Supplied::File { name: "answers".into(), answers: [answer].into() };
            let supplied = Some(Arc::new(supplied.into()));
            let asker = Asker { supplied, ..Asker::default() };
            let mut question = Question::new("", json!({"properties": {"feedback": {"type": "string"}}}));
            question.review.get_or_insert_default().draft = "# Tides".into();
            asker.ask(question).await.unwrap();
            assert_eq!(asker.noted.take_approved(), is_noted.then(|| "# Tides".to_owned()));
        }
    }
}
