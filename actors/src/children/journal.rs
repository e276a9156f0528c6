//! The Journal: the only writer. It takes each record through the secret gate, appends it, and acknowledges.

use std::io;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Addr, Context, Handler, Message};
use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::sync::Mutex;
use xmd_runtime::base::{Failure, SMALL_INPUT, Spawner, Workers};
use xmd_runtime::history::{self, Chain, Entry, Identities, Loaded, Publish, Replay, StreamKind};
use xmd_runtime::protocol::Profile;

use super::{Cancel, Child, Reply, Work};
use crate::job::Stores;
use crate::ports::Store;

const WHO: &str = "the Journal or its store";

pub struct Journal {
    work: Work,
    workers: Workers,
    stores: Stores,
    /// The lock keeps appends in the order of their messages.
    streams: Rc<Mutex<Vec<Stream>>>,
}

/// An open store.
struct Stream {
    kind: StreamKind,
    store: Arc<dyn Store>,
    chain: Chain,
    /// After a failed append its end is unknown, so nothing more may be added.
    broken: bool,
}

struct Open {
    identities: Identities,
    profile: Option<Arc<Profile>>,
    reply: Reply<Replay, Failure>,
}

struct Commit {
    entry: Entry,
    reply: Reply<(), Failure>,
}

impl Message for Open {
    type Result = ();
}

impl Message for Commit {
    type Result = ();
}

/// The way to a Journal. Its messages are sent at once, and handled even if nobody waits for the answer.
#[derive(Clone)]
pub struct JournalHandle(Addr<Journal>);

impl JournalHandle {
    pub async fn open(&self, identities: Identities, profile: Option<Arc<Profile>>) -> Result<Replay, Failure> {
        let (reply, answer) = Reply::channel(WHO);
        self.0.do_send(Open { identities, profile, reply });
        answer.await
    }

    pub fn submit(&self, entry: Entry) -> impl Future<Output = Result<(), Failure>> + use<> {
        let (reply, answer) = Reply::channel(WHO);
        self.0.do_send(Commit { entry, reply });
        answer
    }
}

#[async_trait(?Send)]
impl history::Journal for JournalHandle {
    async fn commit(&self, entry: Entry) -> Result<(), Failure> {
        // With nothing to write there is no order to keep, and a small scan costs less than the message.
        if entry.publish == Publish::Nowhere && entry.weight() < SMALL_INPUT {
            return entry.clear().map(drop);
        }
        self.submit(entry).await
    }
}

/// All that is left of the Journal's work for a job with no store.
pub struct GateOnly<'a>(pub &'a Workers);

#[async_trait(?Send)]
impl history::Journal for GateOnly<'_> {
    async fn commit(&self, entry: Entry) -> Result<(), Failure> {
        self.0.sized(entry.weight(), move || entry.clear().map(drop)).await?
    }
}

impl Journal {
    /// Starts one if there is a store to write to.
    pub fn start_for(stores: &Stores, slow_work: &Spawner) -> Option<(Child, JournalHandle)> {
        stores.history.as_ref().or(stores.journal.as_ref())?;
        let (child, address) = Child::start("Journal", |work| {
            let workers = Workers::new(slow_work.clone(), work.tracker.clone());
            Self { work, workers, stores: stores.clone(), streams: Rc::default() }
        });
        Some((child, JournalHandle(address)))
    }
}

impl Actor for Journal {
    type Context = Context<Self>;
}

impl Handler<Open> for Journal {
    type Result = ();

    fn handle(&mut self, Open { identities, profile, reply }: Open, _: &mut Context<Self>) {
        let (stores, streams, workers) = (self.stores.clone(), self.streams.clone(), self.workers.clone());
        self.work.answer(reply, async move {
            let mut streams = streams.lock().await;
            let (mut loaded, mut stored_bytes) = (Loaded::default(), 0);
            if let Some(store) = stores.history {
                let stored = Stream::open(StreamKind::History, store, &mut streams).await?;
                stored_bytes = stored.len();
                let identities = identities.clone();
                let load = move || history::load(&stored, &identities, profile.as_ref(), stores.retries_commands);
                loaded = workers.sized(stored_bytes, load).await??;
            }
            if let Some(store) = stores.journal
                && !Stream::open(StreamKind::Journal, store, &mut streams).await?.is_empty()
            {
                let why = "it already holds records. Give each run an empty one";
                return Err(failure(StreamKind::Journal, "opened", &io::Error::new(io::ErrorKind::AlreadyExists, why)));
            }
            // Only now, with nothing left to refuse, is anything changed.
            for stream in streams.iter_mut() {
                let is_history = stream.kind == StreamKind::History;
                if is_history && loaded.committed < stored_bytes {
                    stream
                        .store
                        .truncate(loaded.committed)
                        .await
                        .map_err(|error| failure(stream.kind, "repaired", &error))?;
                }
                match is_history && loaded.committed > 0 {
                    true => stream.chain = loaded.chain.clone(),
                    false => stream.append(identities.header(stream.kind).into(), &workers).await?,
                }
            }
            Ok(loaded.replay)
        });
    }
}

impl Handler<Commit> for Journal {
    type Result = ();

    fn handle(&mut self, Commit { entry, reply }: Commit, _: &mut Context<Self>) {
        let (publish, weight) = (entry.publish, entry.weight());
        if publish == Publish::ToJournal && self.stores.journal.is_none() {
            return reply.send(Ok(()));
        }
        let (streams, workers) = (self.streams.clone(), self.workers.clone());
        self.work.spawn(async move {
            let commit = async {
                let mut streams = streams.lock().await;
                let Some(object) = workers.sized(weight, move || entry.clear()).await?? else { return Ok(()) };
                let object = Arc::<str>::from(object);
                for stream in
                    streams.iter_mut().filter(|it| publish == Publish::Everywhere || it.kind == StreamKind::Journal)
                {
                    stream.append(object.clone(), &workers).await?;
                }
                Ok(())
            };
            reply.send(commit.await);
        });
    }
}

impl Handler<Cancel> for Journal {
    type Result = ();

    fn handle(&mut self, cancel: Cancel, context: &mut Context<Self>) {
        let streams = self.streams.clone();
        self.work.tear_down(cancel, self, context, async move {
            // Side by side, so that a store that stalls or panics cannot keep the other open.
            let streams = std::mem::take(&mut *streams.lock().await);
            join_all(streams.into_iter().map(Stream::close)).await.into_iter().collect()
        });
    }
}

impl Stream {
    /// Opens a store, lists it for closing, and gives what it holds.
    async fn open(kind: StreamKind, store: Arc<dyn Store>, streams: &mut Vec<Self>) -> Result<Vec<u8>, Failure> {
        let stored = store.open().await.map_err(|error| failure(kind, "opened", &error))?;
        streams.push(Self { kind, store, chain: Chain::default(), broken: false });
        Ok(stored)
    }

    async fn append(&mut self, object: Arc<str>, workers: &Workers) -> Result<(), Failure> {
        if std::mem::replace(&mut self.broken, true) {
            return Err(failure(self.kind, "written", &io::Error::other("an earlier write failed")));
        }
        let mut chain = std::mem::take(&mut self.chain);
        let line;
        (line, self.chain) = workers.sized(object.len(), move || (chain.seal(&object), chain)).await?;
        self.store.append(line).await.map_err(|error| failure(self.kind, "written", &error))?;
        self.broken = false;
        Ok(())
    }

    async fn close(self) -> Result<(), String> {
        match AssertUnwindSafe(async { self.store.close().await }).catch_unwind().await {
            Ok(closed) => closed.map_err(|error| error.to_string()),
            Err(_) => Err("a store panicked".into()),
        }
    }
}

fn failure(kind: StreamKind, verb: &str, error: &io::Error) -> Failure {
    let noun = if kind == StreamKind::Journal { "journal" } else { "history" };
    Failure::Store(Arc::new(io::Error::new(error.kind(), format!("the {noun} cannot be {verb}: {error}"))))
}
