//! Answers for a conversation between two jobs, so that its processes end with its task or with the host.

use tokio::sync::oneshot;
use tokio::time::timeout;
use xmd_runtime::base::{Failure, failed_teardown};

use super::Host;
use crate::children::TEARDOWN;
use crate::job::KeptConversation;

/// Dropping it closes the conversation, without waiting for that.
pub struct Keeper {
    pub conversation: KeptConversation,
    wanted: oneshot::Sender<()>,
    closed: oneshot::Receiver<Result<(), String>>,
}

impl Keeper {
    pub fn new(Host(host): &Host) -> Self {
        let conversation = KeptConversation::default();
        let (wanted, unwanted) = oneshot::channel();
        let (tell, closed) = oneshot::channel();
        // The host's threads stay until this is dropped, and the conversation's pipes need them.
        let alive = host.lifetime.invocations.token();
        let closing = host.lifetime.closing.clone();
        let kept = conversation.clone();
        host.arbiters[0].0.spawn(async move {
            closing.run_until_cancelled(unwanted).await;
            let _nobody_may_wait = tell.send(match timeout(TEARDOWN, kept.end()).await {
                Ok(ended) => ended.map_err(|error| error.to_string()),
                Err(_) => Err("the agent did not end in time".into()),
            });
            drop(alive);
        });
        Self { conversation, wanted, closed }
    }

    /// Closes the conversation, and waits until all that it started is gone.
    pub async fn close(self) -> Result<(), Failure> {
        drop(self.wanted);
        // A host that had already stopped has started no conversation since.
        self.closed.await.unwrap_or(Ok(())).map_err(|why| failed_teardown(why, None))
    }
}
