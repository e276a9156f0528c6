//! `xmd serve`: many jobs at once, over JSON-RPC 2.0 on standard input and output.

mod client;
mod jobs;
mod methods;
mod options;
mod rpc;
pub mod schema;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use xmd_actors::{Host, TokenCap};

use self::client::Client;
use self::jobs::{Jobs, Started};
use self::methods::{CancelParams, Request};
use self::rpc::{Id, Incoming, Received, RpcError};
use crate::args::Serve;
use crate::base::{Ending, Interrupts, start_host};
use crate::wire::{self, Output};

/// Past this many requests whose responses are not yet written, no more is read until some are.
const MAX_OPEN_REQUESTS: usize = 1 << 20;

struct Server {
    jobs: Arc<Jobs>,
    client: Client,
    /// The jobs that have yet to end.
    running: HashMap<Id, Running>,
    /// Each gives its job's id and response.
    working: JoinSet<(Id, String)>,
    /// The main loop never waits for the client to read, so that it always sees a cancellation or the end of input.
    responding: JoinSet<()>,
}

struct Running {
    cancel: CancellationToken,
    batch: Option<Batch>,
}

/// Collects the responses to a batch. They are sent once the last of its jobs has dropped this.
type Batch = mpsc::UnboundedSender<String>;

pub async fn serve(Serve { jobs, max_queued, max_total_tokens }: Serve) -> Result<(), Ending> {
    let interrupts = Interrupts::listen(None)?;
    let host = start_host(Host::builder().max_running(jobs.get()).max_queued(max_queued.unwrap_or(usize::MAX)))?;
    let mut lines = wire::read_lines()?;
    let output = Output::to_stdout()?;
    let client = Client::new(output.clone());
    let mut server = Server {
        jobs: Arc::new(Jobs::new(
            host.clone(),
            client.clone(),
            max_total_tokens.map(|limit| TokenCap::new(limit.get())),
        )),
        client,
        running: HashMap::new(),
        working: JoinSet::new(),
        responding: JoinSet::new(),
    };
    let ended = loop {
        tokio::select! {
            biased;
            ending = interrupts.first() => break Err(ending),
            _ = output.broken() => break Err(Ending::ClosedPipe),
            Some(Ok(ended)) = server.working.join_next() => server.end_job(ended),
            Some(_) = server.responding.join_next() => {}
            line = lines.recv(), if server.working.len() + server.responding.len() < MAX_OPEN_REQUESTS => match line {
                Some(line) => server.receive(rpc::parse(line)),
                None => break Ok(()),
            },
        }
    };
    server.running.values().for_each(|job| job.cancel.cancel());
    host.shutdown().await;
    output.close_after(server.finish()).await;
    ended
}

impl Server {
    fn receive(&mut self, received: Received) {
        match received {
            Received::One(message) => self.take(message, None),
            Received::Batch(messages) => {
                let batch = self.begin_batch();
                messages.into_iter().for_each(|message| self.take(message, Some(&batch)));
            }
        }
    }

    fn take(&mut self, message: Incoming, batch: Option<&Batch>) {
        let (id, error) = match message {
            Incoming::Request(id, Request::Cancel(CancelParams { job })) => match self.cancel(&job) {
                true => return self.respond(rpc::response(&id, Ok(())), batch),
                false => (Some(id), RpcError::invalid_params(format!("there is no job {job}. It may have ended"))),
            },
            Incoming::Request(id, Request::Job(job)) => match self.running.entry(id.clone()) {
                Entry::Vacant(vacant) => {
                    let cancel = CancellationToken::new();
                    vacant.insert(Running { cancel: cancel.clone(), batch: batch.cloned() });
                    self.working.spawn(self.jobs.clone().answer(Started { id, cancel }, job));
                    return;
                }
                // An error under that id would pass for the end of the job that has it.
                Entry::Occupied(_) => {
                    (None, RpcError::invalid_request(format!("the id {id} is in use. Choose another")))
                }
            },
            Incoming::Notification(Request::Cancel(CancelParams { job })) => {
                self.cancel(&job);
                return;
            }
            // A job with no id could be neither followed nor cancelled, so it is not started.
            Incoming::Notification(Request::Job(_)) | Incoming::Useless => return,
            Incoming::Response(id, answer) => return self.client.settle(&id, answer),
            Incoming::Invalid(id, error) => (id, error),
        };
        self.respond(rpc::error_response(id.as_ref(), error), batch);
    }

    fn begin_batch(&mut self) -> Batch {
        let (batch, mut collected) = mpsc::unbounded_channel();
        let client = self.client.clone();
        self.responding.spawn(async move {
            let mut responses = Vec::new();
            while let Some(response) = collected.recv().await {
                responses.push(response);
            }
            if !responses.is_empty() {
                client.send(rpc::batch_response(&responses)).await;
            }
        });
        batch
    }

    fn cancel(&self, job: &Id) -> bool {
        self.running.get(job).inspect(|job| job.cancel.cancel()).is_some()
    }

    /// The id is free again before the client can learn that the job has ended.
    fn end_job(&mut self, (id, response): (Id, String)) {
        let batch = self.running.remove(&id).and_then(|job| job.batch);
        self.respond(response, batch.as_ref());
    }

    fn respond(&mut self, response: String, batch: Option<&Batch>) {
        if let Some(batch) = batch {
            let _ = batch.send(response);
        } else {
            let client = self.client.clone();
            self.responding.spawn(async move { client.send(response).await });
        }
    }

    /// Waits for what cannot be cancelled, such as an undo that has begun.
    async fn finish(mut self) {
        while let Some(ended) = self.working.join_next().await {
            ended.into_iter().for_each(|ended| self.end_job(ended));
        }
        // A job that panicked would hold its batch open.
        self.running.clear();
        while self.responding.join_next().await.is_some() {}
    }
}
