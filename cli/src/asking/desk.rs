//! The person at the terminal.

use std::io;

use serde_json::Value as Json;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use xmd_actors::Terminal;
use xmd_actors::questions::{Answer, Question, Unanswered};

use super::Answered;
use crate::ending::Ending;
use crate::interrupt::Interrupts;
use crate::terminal::Tty;

pub struct Request {
    pub question: Question,
    pub label: Option<String>,
    pub reply: oneshot::Sender<Answered>,
}

/// Puts questions to the person one at a time. The main loop drives it, so that they keep their place among the output.
pub struct Desk {
    tty: Option<Tty>,
    waiting: mpsc::UnboundedReceiver<Request>,
    open: Option<(JoinHandle<Answered>, oneshot::Sender<Answered>)>,
}

impl Desk {
    /// The desk, and the way to it if there is a terminal.
    pub fn at(tty: Option<Tty>) -> (Self, Option<mpsc::UnboundedSender<Request>>) {
        let (sender, waiting) = mpsc::unbounded_channel();
        let sender = tty.is_some().then_some(sender);
        (Self { tty, waiting, open: None }, sender)
    }

    pub fn is_asking(&self) -> bool {
        self.open.is_some()
    }

    /// The next question to [`open`](Self::open), or `None` when the open one has been dealt with. Cancel safe.
    pub async fn next(&mut self) -> Option<Request> {
        let Some((asking, reply)) = &mut self.open else {
            return match self.waiting.recv().await {
                Some(request) => Some(request).filter(|request| !request.reply.is_closed()),
                None => std::future::pending().await,
            };
        };
        let answer = tokio::select! {
            answer = &mut *asking => answer,
            () = reply.closed() => {
                self.tty.iter().for_each(Tty::restore);
                asking.await
            }
        };
        let (_, reply) = self.open.take()?;
        let _the_job_may_be_gone = reply.send(answer.unwrap_or_else(|error| Err(Unanswered::new(error.to_string()))));
        None
    }

    pub fn open(&mut self, Request { question, reply, .. }: Request) {
        self.tty.iter().for_each(Tty::reopen);
        self.open = self.tty.clone().map(|tty| (tokio::task::spawn_blocking(move || tty.ask(&question)), reply));
    }

    /// Asks a question of the command's own, while no job is running.
    pub async fn ask(&mut self, question: Question, interrupts: &Interrupts) -> Result<Json, Ending> {
        let (reply, answer) = oneshot::channel();
        self.open(Request { question, label: None, reply });
        let answer = interrupts.during(async { Ok(tokio::join!(self.next(), answer).1) }).await;
        self.close();
        match answer? {
            Ok(Ok(Answer::Value(value))) => Ok(value),
            _ => Err(Ending::failed("the question was not answered")),
        }
    }

    /// Leaves the terminal as it was found.
    pub fn close(&self) {
        self.tty.iter().for_each(Tty::restore);
    }
}

impl Terminal for Tty {
    fn lend(&self, process_group: i32) -> io::Result<()> {
        Tty::lend(self, process_group)
    }

    fn take_back(&self) {
        Tty::take_back(self);
    }
}
