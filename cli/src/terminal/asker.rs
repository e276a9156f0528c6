//! Puts a step's questions to `--answers`, or to the person at the terminal.

use std::future::pending;
use std::io;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use tokio::sync::Mutex;
use xmd_actors::Failure;
use xmd_actors::agents::Permission;
use xmd_actors::questions::{Answer, Decision, Question};
use xmd_actors::workflow::{CanAsk, Responder};

use super::prompts::Prompts;
use super::review::{Occasion, Reviewer};
use super::supplied::Supplied;
use super::tty::Tty;
use crate::base::form::Dialogue;
use crate::base::{Ending, Interrupts, blocking, form};

/// Has one question open at a time. The main loop drives it, so that output goes on meanwhile.
pub struct Asker {
    /// What the reviews from now on say of their purpose.
    pub occasion: Occasion,
    tty: Option<Tty>,
    reviewer: Arc<Reviewer>,
    supplied: Option<Rc<Mutex<Supplied>>>,
    open: Option<Pin<Box<dyn Future<Output = Answered>>>>,
}

/// What follows an answer.
#[derive(PartialEq)]
pub enum Answered {
    /// The reviewer has changed the draft, and sees it next.
    ReviewsAgain,
    Done,
}

impl Asker {
    pub async fn new(tty: Option<Tty>, answers: Option<&Path>) -> Result<Self, Ending> {
        let supplied = match answers {
            Some(path) => Some(Rc::new(Supplied::load(path).await?.into())),
            None => None,
        };
        Ok(Self { occasion: Occasion::default(), tty, reviewer: Arc::default(), supplied, open: None })
    }

    /// An answers file cannot foresee what an agent will ask leave for.
    pub fn can_ask(&self) -> CanAsk {
        let has_answers = self.tty.is_some() || self.supplied.is_some();
        CanAsk { reviews: has_answers, questions: has_answers, permissions: self.tty.is_some() }
    }

    /// Whether questions go to the terminal.
    pub fn is_a_person(&self) -> bool {
        self.tty.is_some() && self.supplied.is_none()
    }

    pub fn is_asking(&self) -> bool {
        self.open.is_some()
    }

    pub async fn open_question(&mut self, question: Question, mut responder: Responder<Answer>) {
        let person = self.person();
        let supplied = self.supplied.clone();
        let asking = async move {
            let answer = match supplied {
                Some(supplied) => tokio::select! {
                    answer = async { supplied.lock().await.next().await } => answer.map(Answer::Value),
                    () = responder.withdrawn() => return Answered::Done,
                },
                None => ask_person(person, question, responder.withdrawn()).await,
            };
            let decision = answer.as_ref().ok().and_then(Answer::decision);
            match answer {
                Ok(answer) => responder.answer(answer),
                Err(reason) => responder.refuse(reason),
            }
            match decision {
                Some(Decision::Drop { .. } | Decision::Edit { .. }) => Answered::ReviewsAgain,
                _ => Answered::Done,
            }
        };
        self.open(asking).await;
    }

    pub async fn open_permission(&mut self, request: Permission, mut responder: Responder<bool>) {
        let person = self.person();
        let schema = json!({"type": "boolean", "title": "Allow it?", "default": false});
        let question = Question::new(format!("The agent asks for permission: {}", request.title), schema);
        let asking = async move {
            let answer = ask_person(person, question, responder.withdrawn()).await;
            responder.answer(answer == Ok(Answer::Value(true.into())));
            Answered::Done
        };
        self.open(asking).await;
    }

    fn person(&self) -> Option<Person> {
        Some(Person { tty: self.tty.clone()?, reviewer: self.reviewer.clone(), occasion: self.occasion.clone() })
    }

    /// A question that has been withdrawn may still hold the terminal, and must let go of it first.
    async fn open(&mut self, asking: impl Future<Output = Answered> + 'static) {
        if self.is_asking() {
            self.answered().await;
        }
        self.open = Some(Box::pin(asking));
    }

    /// Waits until the open question has been dealt with, and for good if there is none. Cancel safe.
    pub async fn answered(&mut self) -> Answered {
        let answered = match &mut self.open {
            Some(asking) => asking.await,
            None => pending().await,
        };
        self.open = None;
        answered
    }

    /// Asks a question of the command's own, while no job is running.
    pub async fn ask(&mut self, question: Question, interrupts: &Interrupts) -> Result<Json, Ending> {
        let asking = async {
            if let Some(supplied) = &self.supplied {
                return supplied.lock().await.next().await.map_err(Ending::Failed);
            }
            match ask_person(self.person(), question, pending()).await {
                Ok(Answer::Value(value)) => Ok(value),
                _ => Err(Ending::failed("the question was not answered")),
            }
        };
        let answer = interrupts.during(asking).await;
        self.close();
        answer
    }

    /// Asks the person for the Prompt of a round. `None` if they have no more.
    pub async fn ask_for_prompt(
        &mut self,
        label: &'static str,
        interrupts: &Interrupts,
    ) -> Result<Option<String>, Ending> {
        let Some(tty) = self.tty.clone() else { return Ok(None) };
        tty.reopen();
        let asking = blocking(move || {
            let typed = tty.while_held(|| {
                let mut prompts = Prompts::new(&tty);
                tty.write("\n")?;
                prompts.label(label, "Enter alone ends", None)?;
                prompts.paragraph()
            });
            match typed {
                Ok(typed) => Ok(typed.filter(|typed| !typed.trim().is_empty())),
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(Failure::Cancelled.into()),
                Err(error) => Err(Ending::Failed(format!("the terminal failed: {error}"))),
            }
        });
        let prompt = interrupts.during(asking).await;
        self.close();
        prompt
    }

    /// Leaves the terminal as it was found.
    pub fn close(&mut self) {
        self.tty.iter().for_each(Tty::restore);
        self.open = None;
    }
}

/// What the thread that asks takes along.
struct Person {
    tty: Tty,
    reviewer: Arc<Reviewer>,
    occasion: Occasion,
}

async fn ask_person(
    person: Option<Person>,
    question: Question,
    withdrawn: impl Future<Output = ()>,
) -> Result<Answer, String> {
    let Person { tty, reviewer, occasion } = person.ok_or("there is no terminal to ask at")?;
    tty.reopen();
    let held = tty.clone();
    let mut asking = tokio::task::spawn_blocking(move || {
        held.while_held(|| match &question.review {
            Some(draft) => reviewer.ask(&held, draft, &occasion).map(Answer::from),
            None => form::ask(&mut Prompts::new(&held), &question).map(Answer::Value),
        })
    });
    let asked = tokio::select! {
        asked = &mut asking => asked,
        () = withdrawn => {
            tty.restore();
            asking.await
        }
    };
    asked.map_err(io::Error::from).flatten().map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::Interrupted => "the question was interrupted".to_owned(),
            io::ErrorKind::UnexpectedEof => "the terminal's input ended before the question was answered".into(),
            _ => format!("the terminal failed before the question was answered: {error}"),
        };
        format!("{cause}; run the command again, or supply the answers with --answers")
    })
}
