//! The limit on open files: raised for this process, and as it was for its children.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::process::Command;

/// The first that the system grants. macOS may refuse more than the second, whatever the hard limit says.
const WANTED: [u64; 2] = [65_536, 10_240];
/// It puts the limit back, since doing that between `fork` and `exec` has no safe form. Other shells would drop
/// variables with unusual names.
const SHELL: &str = "/bin/bash";

static ORIGINAL: OnceLock<u64> = OnceLock::new();

/// Lets this process open more files, for a host of many runs at once: the usual limit on macOS is 256. Commands and
/// agents keep the old limit, because programs that use `select` fail above it.
pub fn raise_descriptor_limit() {
    let Rlimit { current: Some(original), maximum } = getrlimit(Resource::Nofile) else { return };
    let mut higher = WANTED.into_iter().map(|it| it.min(maximum.unwrap_or(it))).filter(|it| *it > original);
    let is_granted = |limit| setrlimit(Resource::Nofile, Rlimit { current: Some(limit), maximum }).is_ok();
    if Path::new(SHELL).exists() && higher.any(is_granted) {
        ORIGINAL.get_or_init(|| original);
    }
}

/// A command for `program` with the original limit. `exists` is asked only if that takes a shell, which would report a
/// missing program as a status like any other.
pub(super) fn command(program: &OsStr, exists: impl FnOnce() -> bool) -> Command {
    let Some(limit) = ORIGINAL.get().filter(|_| exists()) else { return Command::new(program) };
    let mut command = Command::new(SHELL);
    command.args(["--norc", "-p", "-c", &format!("ulimit -S -n {limit}; exec -- \"$@\""), "xmd"]).arg(program);
    command
}
