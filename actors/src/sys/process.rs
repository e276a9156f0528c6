//! A child in a process group of its own, and the ending of all that it started.

use std::io;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
use tokio::process::Child;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::family::{Family, Reach};
use super::process_table::knows_sessions;
use super::watchdog::Watch;

/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long killed members get to disappear. Nothing more can be done about them.
const REAPING: Duration = Duration::from_millis(500);
/// How long a member that outlasts the leader may take over the rest of its input.
const DRAINING: Duration = Duration::from_secs(5);
/// How long one may take to show that it has input. It may have only just been forked.
const STARTING: Duration = Duration::from_millis(500);
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// A running child and its descendants. Dropping it kills them, for the endings that cannot wait.
pub struct ProcessGroup {
    pub leader: Child,
    id: Pid,
    family: Family,
    reach: Reach,
    /// How many processes, from the leader down, only wrap the program.
    wrappers: usize,
    /// Gone once all have ended, after which the group's id may be given to a stranger.
    watch: Option<Watch>,
}

impl ProcessGroup {
    pub(super) fn led_by(leader: Child, mark: String, watch: Watch, wrappers: usize) -> io::Result<Self> {
        let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let id = id.ok_or_else(|| io::Error::other("the child has no process id"))?;
        watch.add_group(id);
        Ok(Self {
            leader,
            id,
            family: Family::new(id.as_raw_pid(), mark),
            reach: Reach::All,
            wrappers,
            watch: Some(watch),
        })
    }

    pub fn id(&self) -> Pid {
        self.id
    }

    pub(super) fn is_leader_running(&mut self) -> bool {
        matches!(self.leader.try_wait(), Ok(None))
    }

    /// The id of the program inside its wrappers.
    pub(super) async fn wrapped_program(&mut self) -> Option<i32> {
        self.find_members(Reach::All).await;
        (0..self.wrappers).try_fold(self.id.as_raw_pid(), |parent, _| self.family.child_of(parent))
    }

    /// After the leader's exit, lets filters such as `tee` finish, and spares what has detached itself.
    ///
    /// Time does not count against a filter while `is_held_up` says that its output is waiting for a reader.
    pub async fn settle(&mut self, is_held_up: impl Fn() -> bool) {
        let (mut waited, mut pause) = (Duration::ZERO, FIRST_PAUSE);
        while self.has_members(Reach::Attached).await {
            let is_draining = self.family.is_draining();
            let is_busy = self.family.members.iter().any(|member| !member.is_idle);
            if !(is_draining && waited < DRAINING || is_busy && waited < STARTING) {
                self.reach = Reach::Attached;
                return;
            }
            sleep(pause).await;
            if !(is_draining && is_held_up()) {
                waited += pause;
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        self.close();
    }

    /// Ends every member, politely at first, and gives the leader's status. It may be called again.
    pub async fn end(&mut self) -> io::Result<ExitStatus> {
        if self.watch.is_some() {
            // Parents still lead to their children only until the signal.
            self.find_members(self.reach).await;
            self.signal_inside_wrappers(Signal::TERM);
            // A stopped member would not act on SIGTERM.
            self.signal(Signal::CONT);
            if timeout(GRACE, self.emptied(None)).await.is_err() {
                self.signal_inside_wrappers(Signal::KILL);
                let _as_good_as_gone = timeout(REAPING, self.emptied(Some(Signal::KILL))).await;
            }
            self.close();
        }
        self.leader.wait().await
    }

    /// Like [`end`](Self::end), for a program that never leaves its group. If that is empty, no process is looked for.
    pub async fn end_group(&mut self) -> io::Result<ExitStatus> {
        if !self.is_leader_running() && test_kill_process_group(self.id).is_err() {
            self.watch = None;
        }
        self.end().await
    }

    /// The signal is for members that the table does not show, as it hides another user's on some systems.
    fn close(&mut self) {
        let _already_gone = kill_process_group(self.id, Signal::KILL);
        self.watch = None;
    }

    fn signal(&self, signal: Signal) {
        let _already_gone = kill_process_group(self.id, signal);
        for member in self.family.outside_group().filter_map(Pid::from_raw) {
            let _already_gone = kill_process(member, signal);
        }
    }

    /// A wrapper ends when its program does, and reaps it. If it went first, that could stay as a zombie for ever.
    fn signal_inside_wrappers(&self, signal: Signal) {
        let chain = std::iter::successors(Some(self.id.as_raw_pid()), |parent| self.family.child_of(*parent));
        let mut wrappers: Vec<_> = chain.take(self.wrappers + 1).collect();
        if self.wrappers == 0 || wrappers.len() <= self.wrappers {
            return self.signal(signal);
        }
        wrappers.pop();
        let others = self.family.members.iter().map(|member| member.id).filter(|id| !wrappers.contains(id));
        for member in others.filter_map(Pid::from_raw) {
            let _already_gone = kill_process(member, signal);
        }
    }

    /// `repeated` reaches the members that were started since the last signal.
    async fn emptied(&mut self, repeated: Option<Signal>) {
        let _reported_by_end = self.leader.wait().await;
        let mut pause = FIRST_PAUSE;
        while self.has_members(self.reach).await {
            repeated.into_iter().for_each(|signal| self.signal(signal));
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn has_members(&mut self, reach: Reach) -> bool {
        let id = self.id;
        let group_exists = || test_kill_process_group(id).is_ok();
        // Running `ps` after every command would be slow, and would find nothing outside the group.
        if reach == Reach::Attached && !knows_sessions() && !group_exists() {
            return false;
        }
        // A reading misses the child of a member that forks and exits meanwhile. Two empty ones mean zombies.
        self.find_members(reach).await || group_exists() && self.find_members(reach).await
    }

    async fn find_members(&mut self, reach: Reach) -> bool {
        let (family, asked) = (self.family.clone(), Instant::now());
        if let Ok(family) = spawn_blocking(move || family.refreshed(reach, asked)).await {
            self.family = family;
        }
        !self.family.members.is_empty()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if self.watch.is_some() {
            self.family = self.family.clone().refreshed(self.reach, Instant::now());
            self.signal(Signal::KILL);
        }
    }
}
