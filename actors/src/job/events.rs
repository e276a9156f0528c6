//! Carries events to the host's handle.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use xmd_runtime::protocol::Event;

/// How many pieces of output may wait unread. A command that prints more is slowed to its reader's pace.
const UNREAD_OUTPUT: usize = 16;

/// An event with the room that it takes, or `None` for the end. An empty channel keeps space for 32, hence the box.
type Message = Option<Box<(Event, Option<OwnedSemaphorePermit>)>>;

pub type Receiver = mpsc::UnboundedReceiver<Message>;

#[derive(Clone)]
pub struct Events {
    sender: mpsc::UnboundedSender<Message>,
    room: Arc<Semaphore>,
}

impl Events {
    pub fn channel() -> (Self, Receiver) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self { sender, room: Arc::new(Semaphore::new(UNREAD_OUTPUT)) }, receiver)
    }

    /// Only output ever waits, so a host that reads no progress holds no plan up.
    pub async fn send(&self, event: Event) {
        let is_output = matches!(event, Event::Output(_) | Event::Stderr(_));
        let permit = if is_output { self.room.clone().acquire_owned().await.ok() } else { None };
        let _the_handle_may_be_gone = self.sender.send(Some(Box::new((event, permit))));
    }

    /// Ends the stream, even if a child that is stuck still holds a sender.
    pub fn finish(&self) {
        let _the_handle_may_be_gone = self.sender.send(None);
    }
}
