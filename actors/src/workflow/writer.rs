//! The Plan writer of a task, whose conversation may stay open from round to round.

use xmd_runtime::base::Failure;
use xmd_runtime::files::SharedReads;
use xmd_runtime::plan::{Goal, RoundSettings};

use super::policy::Policy;
use crate::host::{Host, Keeper};
use crate::job::KeptConversation;

/// Past this many bytes of prompts and replies, the next round begins a new conversation. That is about 64,000 tokens,
/// which leaves a model with 200,000 room for the largest reads of one more round.
const MAX_CONVERSATION_BYTES: usize = 256 << 10;

pub(super) struct Writer {
    host: Host,
    pub is_kept: bool,
    /// In a box, since most tasks have none.
    open: Option<Box<Open>>,
}

struct Open {
    keeper: Keeper,
    reads: SharedReads,
    /// That of its first round, which decided the agent and the rules that it was told.
    policy: Policy,
}

impl Writer {
    pub fn new(host: &Host) -> Self {
        Self { host: host.clone(), is_kept: false, open: None }
    }

    /// What the agent has read, if its conversation can take another round.
    pub fn reads(&self) -> Option<SharedReads> {
        let open = self.open.as_ref()?;
        (open.keeper.conversation.bytes_said()? <= MAX_CONVERSATION_BYTES).then(|| open.reads.clone())
    }

    /// What the job of a round needs. The open conversation goes on if there is a `follow_up` for it, and `policy` is
    /// the same to it. Otherwise it is closed.
    pub async fn begin_round(
        &mut self,
        policy: &Policy,
        goal: Goal,
        follow_up: Option<String>,
    ) -> Result<(RoundSettings, Option<KeptConversation>), Failure> {
        let follow_up =
            follow_up.filter(|_| self.open.as_ref().is_some_and(|open| policy.has_same_writer(&open.policy)));
        if follow_up.is_none() {
            self.close().await?;
            let open = || Open { keeper: Keeper::new(&self.host), reads: Default::default(), policy: policy.clone() };
            self.open = self.is_kept.then(open).map(Box::new);
        }
        let reads = self.open.as_ref().map(|open| open.reads.clone()).unwrap_or_default();
        Ok((RoundSettings { goal, reads, follow_up }, self.open.as_ref().map(|open| open.keeper.conversation.clone())))
    }

    pub async fn close(&mut self) -> Result<(), Failure> {
        match self.open.take() {
            Some(open) => open.keeper.close().await,
            None => Ok(()),
        }
    }
}
