//! The Plan writer's conversation between two rounds, when no job has it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::ports::{AgentError, Conversation};

/// A conversation whose last turn was completed.
pub struct OpenConversation {
    pub conversation: Box<dyn Conversation>,
    /// Of all its prompts and replies.
    pub bytes_said: usize,
}

/// A place for one conversation. Clones share it.
#[derive(Clone, Default)]
pub struct KeptConversation(Arc<Mutex<Place>>);

#[derive(Default)]
struct Place {
    open: Option<OpenConversation>,
    /// Set once nobody is left to close what would be put here.
    has_ended: bool,
}

impl KeptConversation {
    /// The size of the conversation that is here, if one is.
    pub fn bytes_said(&self) -> Option<usize> {
        self.place().open.as_ref().map(|open| open.bytes_said)
    }

    /// Whoever takes the conversation must close it or put it back.
    pub fn take(&self) -> Option<OpenConversation> {
        self.place().open.take()
    }

    /// Gives the conversation back, to be closed, if the place has ended.
    pub fn put(&self, open: OpenConversation) -> Option<OpenConversation> {
        let mut place = self.place();
        if place.has_ended { Some(open) } else { place.open.replace(open) }
    }

    /// Closes the conversation that is here, and takes no other.
    pub async fn end(&self) -> Result<(), AgentError> {
        self.place().has_ended = true;
        match self.take() {
            Some(mut open) => open.conversation.close().await,
            None => Ok(()),
        }
    }

    fn place(&self) -> MutexGuard<'_, Place> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
