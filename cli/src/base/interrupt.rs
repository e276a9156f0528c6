//! What stops the whole command from outside: a signal, or `--timeout`.

use std::time::Duration;

use futures_util::future::select_all;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::ending::{Ending, Interrupt};
use super::unix::ignores_hangup;

/// After an interrupt, output that is being read still gets this long to be written.
const LAST_CHANCE: Duration = Duration::from_millis(200);

/// Keeps the first interrupt. Later ones change nothing, since teardown is bounded and must not be cut short.
#[derive(Clone)]
pub struct Interrupts(watch::Receiver<Option<Interrupt>>);

impl Interrupts {
    pub fn listen(timeout: Option<Duration>) -> Result<Self, Ending> {
        // Makes a write past `ulimit -f` an error, where it would kill the process. The handler outlasts its stream.
        let _ = signal(SignalKind::from_raw(libc::SIGXFSZ));
        let kinds = [
            SignalKind::interrupt(),
            SignalKind::terminate(),
            SignalKind::quit(),
            SignalKind::user_defined1(),
            SignalKind::user_defined2(),
            SignalKind::alarm(),
        ]
        .into_iter();
        let kinds = kinds.chain((!ignores_hangup()).then(SignalKind::hangup));
        let signals: Result<Vec<_>, _> = kinds.map(|kind| signal(kind).map(|signal| (kind, signal))).collect();
        let signals = signals.map_err(|error| Ending::failed(format!("signals cannot be handled: {error}")))?;
        let arrivals =
            signals.into_iter().map(|(kind, mut signal)| Box::pin(async move { (signal.recv().await, kind).1 }));
        let (any_signal, (tell, first)) = (select_all(arrivals), watch::channel(None));
        tokio::spawn(async move {
            tell.send_replace(Some(tokio::select! {
                (kind, ..) = any_signal => Interrupt::Signal(kind.as_raw_value()),
                () = tokio::time::sleep(timeout.unwrap_or_default()), if timeout.is_some() => Interrupt::Deadline(timeout.unwrap_or_default()),
            }));
        });
        Ok(Self(first))
    }

    pub async fn first(&self) -> Ending {
        let first = self.0.clone().wait_for(Option::is_some).await.ok().and_then(|first| *first);
        match first {
            Some(interrupt) => Ending::Interrupted(interrupt),
            None => std::future::pending().await,
        }
    }

    /// Does work that may wait on a pipe for good.
    pub async fn during<T>(&self, work: impl Future<Output = Result<T, Ending>>) -> Result<T, Ending> {
        let given_up = async {
            let ending = self.first().await;
            tokio::time::sleep(LAST_CHANCE).await;
            ending
        };
        tokio::select! {
            biased;
            done = work => done,
            ending = given_up => Err(ending),
        }
    }
}
