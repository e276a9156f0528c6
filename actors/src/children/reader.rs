//! The Reader: File, Glob and Grep. It can change nothing.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Context, Handler};
use tokio_util::sync::CancellationToken;
use xmd_runtime::files::{AccessPolicy, MatchCollector, PathCollector, TextCollector};
use xmd_runtime::protocol::{Observation, Read, ReadRequest};

use super::{Cancel, ReadMessage, Work};
use crate::job::Workspace;
use crate::ports::{FileError, FileReader};

pub struct Reader {
    work: Work,
    workspace: Arc<Workspace>,
    /// Made by the first read, where a panic in the provider fails that read and not the Supervisor.
    provider: Rc<OnceCell<Box<dyn FileReader>>>,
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

    fn handle(&mut self, ReadMessage(request, reply): ReadMessage, _: &mut Context<Self>) {
        let (workspace, provider, cancel) = (self.workspace.clone(), self.provider.clone(), self.work.token.clone());
        self.work.answer(reply, async move {
            let ReadRequest { read, access, directory } = request;
            let observation = match directory {
                None => observe(&**provider.get_or_init(|| workspace.files.reader()), read, access, &cancel).await,
                temporary => observe(&*workspace.files_in(&temporary)?.reader(), read, access, &cancel).await,
            };
            Ok(Arc::new(observation?))
        });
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

async fn observe(
    reader: &dyn FileReader,
    read: Read,
    access: AccessPolicy,
    cancel: &CancellationToken,
) -> Result<Observation, FileError> {
    match read {
        Read::File(path, lines) => {
            reader.read(TextCollector::new(path, lines, access), cancel).await.map(Observation::File)
        }
        Read::Glob(patterns) => reader.glob(PathCollector::new(patterns, access), cancel).await.map(Observation::Glob),
        Read::Grep(search) => reader.grep(MatchCollector::new(search, access), cancel).await.map(Observation::Grep),
    }
}
