//! Under `--json`, has the main loop print each question before it is answered, in its place among the events.

use tokio::sync::{mpsc, oneshot};
use xmd_actors::questions::Question;

use crate::json;

/// A question, and a sender that is dropped once it has been printed.
type Announcement = (Question, oneshot::Sender<()>);

pub struct Announcements(mpsc::UnboundedReceiver<Announcement>);

#[derive(Clone, Default)]
pub struct Announcer(Option<mpsc::UnboundedSender<Announcement>>);

impl Announcements {
    pub fn channel() -> (Self, Announcer) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(receiver), Announcer(json::is_on().then_some(sender)))
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> Option<Announcement> {
        self.0.recv().await
    }
}

impl Announcer {
    pub async fn announce(&self, question: &Question) {
        let Some(main_loop) = &self.0 else { return };
        let (printing, printed) = oneshot::channel();
        let _the_command_may_be_ending = main_loop.send((question.clone(), printing));
        let _it_is_only_ever_dropped = printed.await;
    }
}
