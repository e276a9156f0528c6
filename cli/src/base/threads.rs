//! Starts the host's threads, and keeps work that may block off the main one.

use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use xmd_actors::{Failure, Host, HostBuilder};

use super::ending::Ending;

pub fn start_host(builder: HostBuilder) -> Result<Host, Ending> {
    builder.build().map_err(no_threads)
}

/// A host for one job at a time.
pub fn small_host() -> Result<Host, Ending> {
    start_host(Host::builder().arbiters(1))
}

pub fn start_thread(work: impl FnOnce() + Send + 'static) -> Result<(), Ending> {
    thread::Builder::new().spawn(work).map(drop).map_err(no_threads)
}

fn no_threads(error: io::Error) -> Ending {
    Ending::Failed(format!("xmd could not start its threads: {error}"))
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Ending> + Send + 'static,
) -> Result<T, Ending> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Failure::Unexpected(error.to_string()))?
}

/// Does work that may block for good, and waits that long for it.
pub fn within<T: Send + 'static>(patience: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (done, wait) = mpsc::channel();
    start_thread(move || drop(done.send(work()))).ok()?;
    wait.recv_timeout(patience).ok()
}
