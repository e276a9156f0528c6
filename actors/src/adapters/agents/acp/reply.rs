//! Puts a reply together from the messages of one turn.

use crate::adapters::agents::extend_reply;
use crate::ports::AgentError;

#[derive(Default)]
pub(super) struct ReplyText {
    text: String,
    /// Where the latest message starts.
    latest: usize,
    /// Where the one before it starts, blank ones aside.
    previous: usize,
    /// Whether the next text starts a message.
    is_between_messages: bool,
}

impl ReplyText {
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn end_message(&mut self) {
        self.is_between_messages = true;
    }

    /// Forgets the message in progress, which the agent is about to send again.
    pub fn restart_message(&mut self) {
        if !self.is_between_messages {
            self.text.truncate(self.latest);
        }
    }

    pub fn push(&mut self, text: &str) -> Result<(), AgentError> {
        if std::mem::take(&mut self.is_between_messages) {
            if !self.latest_is_blank() {
                self.previous = self.latest;
            }
            if !self.text.is_empty() && !self.text.ends_with('\n') {
                extend_reply(&mut self.text, "\n\n")?;
            }
            self.latest = self.text.len();
        }
        extend_reply(&mut self.text, text)
    }

    /// Every message, each starting on a new line.
    pub fn whole(self) -> String {
        self.text
    }

    /// The answer without the commentary that came before it.
    pub fn last_message(mut self) -> String {
        self.text.split_off(if self.latest_is_blank() { self.previous } else { self.latest })
    }

    fn latest_is_blank(&self) -> bool {
        self.text[self.latest..].trim().is_empty()
    }
}
