//! The Executor: writes, commands, temporary directories and HTTP. It owns all that they leave running or on disk.

mod check;
mod check_view;
mod command;
mod fetch;
mod pipe;
mod terminal;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Context, Handler};
use xmd_runtime::base::{Failure, failed_teardown};
use xmd_runtime::protocol::{Command, EffectResult, Fetch, Id, Response, Write, WriteRequest};

use self::command::Commands;
use super::{ProcessMessage, WriteMessage};
use crate::children::{Cancel, Work};
use crate::job::Workspace;
use crate::ports::{TempDir, Terminal};

pub struct Executor(Rc<State>);

struct State {
    work: Work,
    workspace: Arc<Workspace>,
    commands: Commands,
    directories: RefCell<HashMap<Id, Box<dyn TempDir>>>,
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

impl Handler<WriteMessage> for Executor {
    type Result = ();

    fn handle(&mut self, WriteMessage(request, reply): WriteMessage, _: &mut Context<Self>) {
        let state = self.0.clone();
        self.0.work.answer(reply, async move { state.write(request).await });
    }
}

impl Handler<ProcessMessage> for Executor {
    type Result = ();

    fn handle(&mut self, message: ProcessMessage, _: &mut Context<Self>) {
        let (work, state) = (&self.0.work, self.0.clone());
        match message {
            ProcessMessage::Start(command, reply) => work.answer(reply, async move { state.start(&command) }),
            ProcessMessage::NextOutput(id, reply) => {
                work.answer(reply, async move { state.commands.next_output(id).await })
            }
            ProcessMessage::TempDir(id, reply) => work.answer(reply, async move { state.temp_dir(id).await }),
            ProcessMessage::Release(id, reply) => work.answer(reply, async move { state.release(id).await }),
            ProcessMessage::Check(order, reply) => {
                work.answer(reply, async move { Box::pin(state.run_check(*order)).await })
            }
            ProcessMessage::Fetch(request, reply) => work.answer(reply, async move { state.fetch(request).await }),
        }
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
                outcome = outcome.and(state.workspace.remove_temp_dir(directory).await);
            }
            outcome
        });
    }
}

impl State {
    async fn write(&self, request: WriteRequest) -> EffectResult<()> {
        match self.workspace.log.as_ref().filter(|_| request.directory.is_none()) {
            Some(log) => {
                log.write(self.workspace.path(&None), request, async |request| self.apply(request).await).await
            }
            None => self.apply(request).await,
        }
    }

    async fn apply(&self, WriteRequest { path, write, access, directory }: WriteRequest) -> EffectResult<()> {
        let files = self.workspace.files_in(&directory)?;
        Ok(match write {
            Write::Exactly(change) => files.apply(&path, change, access).await,
            Write::Text(text) => files.write(&path, text.to_string(), access).await,
            Write::EmptyDirectory(to) => files.move_empty_directory(&path, &to).await,
            Write::Removal => files.delete(&path, access).await,
        }?)
    }

    fn start(&self, command: &Command) -> EffectResult<()> {
        Ok(self.commands.start(command, &self.workspace)?)
    }

    async fn temp_dir(&self, id: Id) -> EffectResult<Arc<str>> {
        let directory = self.workspace.make_temp_dir().await?;
        let path = directory.path().into();
        self.directories.borrow_mut().insert(id, directory);
        Ok(path)
    }

    async fn release(&self, id: Id) -> EffectResult<()> {
        let directory = self.directories.borrow_mut().remove(&id);
        match directory {
            Some(directory) => {
                self.workspace.remove_temp_dir(directory).await.map_err(|why| failed_teardown(why, None).into())
            }
            None => self.commands.release(id).await,
        }
    }

    async fn fetch(&self, request: Fetch) -> EffectResult<Response> {
        let response = self.work.token.run_until_cancelled(Box::pin(fetch::fetch(request))).await;
        Ok(response.ok_or(Failure::Cancelled)??)
    }
}
