//! The machine's live processes: from Linux's `/proc`, or else from `ps`, which tells less.

use std::ops::RangeInclusive;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Instant;
use std::{fs, process};

use super::system_tool::system_tool;

/// How the name of a variable starts that marks a process, and all that inherit its environment.
pub(super) const MARK_PREFIX: &str = "XMD_PROCESS_";
/// Up to this many ids are tried one by one, which is quicker than reading the whole table.
const FEW: i32 = 64;

/// This process, where there is a `/proc`.
static OWN: LazyLock<Option<Stat>> = LazyLock::new(|| Stat::of(process::id().try_into().ok()?));

#[derive(Clone)]
pub(super) struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    /// In another session than ours.
    pub is_detached: bool,
    /// Known to be waiting for something, rather than at work.
    pub is_idle: bool,
    pub marks: Vec<String>,
}

impl Process {
    /// The inode of the pipe that this descriptor is open on, if that is known.
    pub fn pipe_at(&self, descriptor: u8) -> Option<u64> {
        let file = fs::metadata(format!("/proc/{}/fd/{descriptor}", self.id)).ok()?;
        file.file_type().is_fifo().then(|| file.ino())
    }
}

pub(super) fn knows_sessions() -> bool {
    OWN.is_some()
}

/// In the clock ticks of `/proc`.
pub(super) fn own_start_time() -> Option<u64> {
    OWN.as_ref().map(|own| own.started)
}

/// A table no older than `asked`, with at least the processes that started since `first`. This blocks.
///
/// Zombies are left out: they stay until init reaps them, which in a container can take seconds, or for ever.
pub(super) fn since(first: i32, asked: Instant) -> Arc<[Process]> {
    // A thousand commands that stop together share a few readings.
    static LATEST: Mutex<Option<(Instant, Arc<[Process]>)>> = Mutex::new(None);
    if let Some(ids) = few_ids_since(first) {
        return ids.filter_map(from_proc).collect();
    }
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    latest.take_if(|(begun, _)| *begun <= asked);
    Arc::clone(&latest.get_or_insert_with(|| (Instant::now(), whole().into())).1)
}

/// Linux gives out ids in order, and names the last one at the end of `loadavg`.
fn few_ids_since(first: i32) -> Option<RangeInclusive<i32>> {
    let last = fs::read_to_string("/proc/loadavg").ok()?.split_whitespace().next_back()?.parse().ok()?;
    (first..first.saturating_add(FEW)).contains(&last).then_some(first..=last)
}

fn whole() -> Vec<Process> {
    let Some(entries) = OWN.as_ref().and_then(|_| fs::read_dir("/proc").ok()) else { return from_ps() };
    entries.filter_map(|entry| from_proc(entry.ok()?.file_name().to_str()?.parse().ok()?)).collect()
}

fn from_proc(id: i32) -> Option<Process> {
    let (own, stat) = (OWN.as_ref()?, Stat::of(id)?);
    // What is older than this process is not its descendant, and its environment is none of our business.
    if stat.is_thread || stat.started < own.started || matches!(stat.state, 'Z' | 'X') {
        return None;
    }
    let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
    let marks = environment.split(|byte| *byte == 0).filter(|variable| variable.starts_with(MARK_PREFIX.as_bytes()));
    Some(Process {
        id,
        parent: stat.parent,
        group: stat.group,
        is_detached: stat.session != own.session,
        is_idle: !matches!(stat.state, 'R' | 'D'),
        marks: marks.filter_map(|mark| Some(str::from_utf8(mark).ok()?.split_once('=')?.0.to_owned())).collect(),
    })
}

fn from_ps() -> Vec<Process> {
    let listed = system_tool("ps").args(["-A", "-o", "pid=", "-o", "state=", "-o", "ppid=", "-o", "pgid="]).output();
    let parse = |line: &str| {
        let [id, state, parent, group] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let (id, parent, group) = (id.parse().ok()?, parent.parse().ok()?, group.parse().ok()?);
        let process = Process { id, parent, group, is_detached: false, is_idle: false, marks: Vec::new() };
        (!state.starts_with('Z')).then_some(process)
    };
    String::from_utf8_lossy(&listed.map(|output| output.stdout).unwrap_or_default()).lines().filter_map(parse).collect()
}

struct Stat {
    state: char,
    parent: i32,
    group: i32,
    session: i32,
    started: u64,
    is_thread: bool,
}

impl Stat {
    fn of(id: i32) -> Option<Self> {
        let line = fs::read(format!("/proc/{id}/stat")).ok()?;
        let line = String::from_utf8_lossy(&line);
        let fields: Vec<_> = line.rsplit_once(") ")?.1.split(' ').collect();
        // By the numbers of proc_pid_stat(5), where the name in brackets is the second.
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Self {
            state: field(3)?.chars().next()?,
            parent: field(4)?.parse().ok()?,
            group: field(5)?.parse().ok()?,
            session: field(6)?.parse().ok()?,
            started: field(22)?.parse().ok()?,
            // A thread sends no signal when it exits.
            is_thread: field(38) == Some("-1"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sources_know_this_process_and_its_parent() {
        let (id, parent) = (process::id().cast_signed(), std::os::unix::process::parent_id().cast_signed());
        for table in [whole(), from_ps()] {
            assert!(table.iter().any(|process| (process.id, process.parent) == (id, parent)));
        }
    }
}
