//! The Reader: File, Glob, Grep and the reads of git. It can change nothing.

mod inspect;
mod nearest;
mod observe;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Context, Handler};
use xmd_runtime::protocol::{Directory, ReadRequest};

pub(super) use self::inspect::inspect;
use crate::adapters::briefing::Survey;
use crate::children::{Cancel, ReadMessage, Work};
use crate::job::Workspace;
use crate::ports::{FileError, FileReader};

pub struct Reader {
    work: Work,
    workspace: Arc<Workspace>,
    /// Made by the first read, where a panic in the provider fails that read and not the Supervisor.
    provider: Rc<OnceCell<Rc<dyn FileReader>>>,
}

impl Reader {
    pub fn new(work: Work, workspace: Arc<Workspace>) -> Self {
        Self { work, workspace, provider: Rc::default() }
    }
}

impl Actor for Reader {
    type Context = Context<Self>;
}

impl Handler<ReadMessage> for Reader {
    type Result = ();

    fn handle(&mut self, message: ReadMessage, _: &mut Context<Self>) {
        let (workspace, provider, cancel) = (self.workspace.clone(), self.provider.clone(), self.work.token.clone());
        let same_workspace = workspace.clone();
        let reader = move |directory: &Directory| match directory {
            None => Ok::<_, FileError>(provider.get_or_init(|| workspace.files.reader().into()).clone()),
            temporary => Ok(workspace.files_in(temporary)?.reader().into()),
        };
        match message {
            ReadMessage::Read(ReadRequest { read, access, directory }, reply) => self.work.answer(reply, async move {
                Ok(Arc::new(observe::observe(&*reader(&directory)?, &same_workspace, read, access, &cancel).await?))
            }),
            ReadMessage::Survey(directory, reply) => {
                let on_disk = self.workspace.is_on_disk().then(|| self.workspace.private_files(&directory));
                self.work.answer(reply, async move {
                    Ok(Arc::new(Box::pin(Survey::of(&*reader(&directory)?, on_disk, &cancel)).await?))
                })
            }
            ReadMessage::List(request, reply) => self.work.answer(reply, async move {
                Ok(Box::pin(same_workspace.list(&*reader(&request.directory)?, request, &cancel)).await?)
            }),
            ReadMessage::Inspect(request, reply) => self
                .work
                .answer(reply, async move { Ok(inspect(&*reader(&request.directory)?, request, &cancel).await?) }),
        }
    }
}

impl Handler<Cancel> for Reader {
    type Result = ();

    fn handle(&mut self, cancel: Cancel, context: &mut Context<Self>) {
        let provider = self.provider.clone();
        self.work.tear_down(cancel, self, context, async move {
            let Some(provider) = provider.get() else { return Ok(()) };
            provider.close().await.map_err(|error| error.to_string())
        });
    }
}
