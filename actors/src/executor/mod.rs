//! The Executor: writes, commands, temporary directories and HTTP. It owns all that they leave running or on disk.

mod command;
mod fetch;
mod pipe;
mod temporary;
mod terminal;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Context, Handler};
pub use terminal::Terminal;
use xmd_runtime::effect::{Change, Effect, Id, Outcome};
use xmd_runtime::failure::{Failure, Fault, failed_teardown};

use self::command::Commands;
use self::temporary::TemporaryDirectory;
use crate::child::{Cancel, Perform, Work, misdirected};
use crate::evaluator::Workspace;

pub struct Executor(Rc<State>);

struct State {
    work: Work,
    workspace: Arc<Workspace>,
    commands: Commands,
    directories: RefCell<HashMap<Id, TemporaryDirectory>>,
}

impl Executor {
    pub fn new(work: Work, workspace: Arc<Workspace>, terminal: Option<Arc<dyn Terminal>>) -> Self {
        Self(Rc::new(State {
            commands: Commands::new(work.clone(), terminal),
            work,
            workspace,
            directories: RefCell::default(),
        }))
    }
}

impl Actor for Executor {
    type Context = Context<Self>;
}

impl Handler<Perform> for Executor {
    type Result = ();

    fn handle(&mut self, Perform { effect, reply, span }: Perform, _: &mut Context<Self>) {
        let (_sender, state) = (span.entered(), self.0.clone());
        self.0.work.answer(reply, async move { state.perform(effect).await });
    }
}

impl Handler<Cancel> for Executor {
    type Result = ();

    fn handle(&mut self, cancel: Cancel, context: &mut Context<Self>) {
        let state = self.0.clone();
        // Every command is tracked work, so all have ended before their directories go.
        self.0.work.tear_down(cancel, self, context, async move {
            let mut outcome = state.commands.cleanup();
            for directory in state.directories.take().into_values() {
                outcome = outcome.and(directory.remove().await);
            }
            outcome
        });
    }
}

impl State {
    async fn perform(&self, effect: Effect) -> Result<Outcome, Fault> {
        match effect {
            Effect::Change { change: Change::Write(path, text), terms, directory } => {
                self.workspace.files(&directory).write(&path, text, terms).await?;
            }
            Effect::Change { change: Change::Delete(path), terms, directory } => {
                self.workspace.files(&directory).delete(&path, terms).await?;
            }
            Effect::Fetch(request) => {
                let response = self.work.token.run_until_cancelled(Box::pin(fetch::fetch(request))).await;
                return Ok(Outcome::Fetched(response.ok_or(Failure::Cancelled)??));
            }
            Effect::TempDir(id) => {
                let directory = TemporaryDirectory::create().await?;
                let path = directory.path().into();
                self.directories.borrow_mut().insert(id, directory);
                return Ok(Outcome::Text(path));
            }
            Effect::Start(command) => self.commands.start(&command, self.workspace.path(&command.directory))?,
            Effect::NextOutput(id) => return self.commands.next_output(id).await.map(Outcome::Output),
            Effect::Release(id) => {
                let directory = self.directories.borrow_mut().remove(&id);
                match directory {
                    Some(directory) => directory.remove().await.map_err(|why| failed_teardown(why, None))?,
                    None => self.commands.release(id).await?,
                }
            }
            _ => return Err(misdirected("Executor")),
        }
        Ok(Outcome::DONE)
    }
}
