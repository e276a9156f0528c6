//! Cleans up after this process if it is killed: a shell that is told what exists, and acts when its input ends.
//!
//! One serves all invocations, and it runs only while there is something to clean up.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::Pid;

use super::process_table::own_start_time;
use super::system_tool::system_tool;

const SCRIPT: &str = include_str!("watchdog.sh");

struct Watchdog {
    shell: Option<Child>,
    /// For each watch, the assignments that tell the shell of it.
    slots: Vec<Vec<u8>>,
    free: Vec<usize>,
}

/// Something to clean up, until this is dropped.
pub struct Watch {
    slot: usize,
}

impl Watch {
    /// Watches nothing, but keeps the shell from being started anew for each of a series of commands.
    pub fn empty() -> Self {
        let mut watchdog = watchdog();
        let slot = watchdog.free.pop().unwrap_or_else(|| {
            watchdog.slots.push(Vec::new());
            watchdog.slots.len() - 1
        });
        Self { slot }
    }

    /// A directory to remove. The path must be absolute.
    pub fn directory(path: &Path) -> Self {
        let watch = Self::empty();
        watch.set("directory", path.as_os_str().as_bytes());
        watch
    }

    /// The processes that carry this mark.
    pub(super) fn marked(mark: &str) -> Self {
        let watch = Self::empty();
        watch.set("mark", mark.as_bytes());
        watch
    }

    pub(super) fn add_group(&self, id: Pid) {
        self.set("group", id.as_raw_pid().to_string().as_bytes());
    }

    fn set(&self, name: &str, value: &[u8]) {
        let quoted = value.split(|byte| *byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
        // The braces make a line that was cut short a syntax error, and not a shorter path.
        let line = [format!("{{ use {0}; {name}_{0}='", self.slot).as_bytes(), &quoted, b"'; }\n"].concat();
        let mut watchdog = watchdog();
        watchdog.slots[self.slot].extend(&line);
        watchdog.tell(&line);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watchdog = watchdog();
        watchdog.slots[self.slot].clear();
        watchdog.free.push(self.slot);
        if watchdog.free.len() == watchdog.slots.len() {
            watchdog.stop();
        } else {
            watchdog.tell(format!("forget {}\n", self.slot).as_bytes());
        }
    }
}

/// Starts the shell, unless it runs or is not needed. On a system without one, only this safeguard is lost.
pub fn start() {
    let mut watchdog = watchdog();
    if watchdog.shell.is_none() && watchdog.free.len() < watchdog.slots.len() {
        watchdog.shell = spawn().ok();
        let owner = format!("owner_started={}\n", own_start_time().map(|time| time.to_string()).unwrap_or_default());
        let known = [SCRIPT.as_bytes(), owner.as_bytes(), &watchdog.slots.concat()].concat();
        watchdog.tell(&known);
    }
}

/// Its own group keeps it from a signal to ours, and it holds open no pipe or directory of ours.
fn spawn() -> io::Result<Child> {
    let mut shell = system_tool("/bin/sh");
    shell.current_dir("/").process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

fn watchdog() -> MutexGuard<'static, Watchdog> {
    static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog { shell: None, slots: Vec::new(), free: Vec::new() });
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watchdog {
    /// A shell that someone has killed is replaced at the next [`start`].
    fn tell(&mut self, code: &[u8]) {
        let input = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut());
        if input.is_some_and(|input| input.write_all(code).is_err()) {
            self.stop();
        }
    }

    fn stop(&mut self) {
        if let Some(mut shell) = self.shell.take() {
            let _already_gone = shell.kill().and_then(|()| shell.wait());
        }
    }
}
