//! A child in a process group of its own, so that all it started can be ended with it.

use std::process::ExitStatus;
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::process::Child;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long killed members get to disappear. Nothing more can be done about them.
const REAPING: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// A running child and its group. Dropping it kills the group, for the endings that cannot wait.
pub struct ProcessGroup {
    pub leader: Child,
    id: Pid,
    ended: bool,
}

impl ProcessGroup {
    pub(super) fn led_by(leader: Child) -> io::Result<Self> {
        let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { id: id.ok_or_else(|| io::Error::other("the child has no process id"))?, leader, ended: false })
    }

    pub fn id(&self) -> Pid {
        self.id
    }

    /// Ends every member, politely at first, and gives the leader's status. It may be called again.
    pub async fn end(&mut self) -> io::Result<ExitStatus> {
        if !self.ended {
            self.signal(Signal::TERM);
            // A stopped member would not act on SIGTERM.
            self.signal(Signal::CONT);
            if timeout(GRACE, self.emptied()).await.is_err() {
                self.signal(Signal::KILL);
                self.leader.wait().await?;
                let _as_good_as_gone = timeout(REAPING, self.emptied()).await;
            }
            self.ended = true;
        }
        self.leader.wait().await
    }

    pub fn signal(&self, signal: Signal) {
        // Once the group is empty its id may be given to a stranger.
        if !self.ended {
            let _already_gone = kill_process_group(self.id, signal);
        }
    }

    async fn emptied(&mut self) {
        let _reported_by_end = self.leader.wait().await;
        let (id, mut pause) = (self.id, Duration::from_millis(2));
        while test_kill_process_group(id).is_ok() {
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            if spawn_blocking(move || holds_only_zombies(id)).await.unwrap_or(false) {
                return;
            }
        }
    }
}

/// Orphans stay in their group as zombies until init reaps them, which in a container can take seconds, or for ever.
/// Without Linux's `/proc` this cannot be told.
fn holds_only_zombies(group: Pid) -> bool {
    let Ok(processes) = fs::read_dir("/proc") else { return false };
    let processes = processes.flatten().filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit());
    let group = group.as_raw_pid().to_string();
    // After the name in brackets come the state, the parent and the group.
    let is_live_member = |stat: String| {
        let mut fields = stat.rsplit_once(") ").map_or("", |(_, fields)| fields).split(' ');
        fields.next() != Some("Z") && fields.nth(1) == Some(&group)
    };
    !processes.filter_map(|entry| fs::read_to_string(entry.path().join("stat")).ok()).any(is_live_member)
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
