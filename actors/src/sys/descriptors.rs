//! The limit on open files: raised for this process, and as it was for its children.

use std::path::Path;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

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

/// If the limit was raised, a shell and its arguments that run the command after them with the original one.
pub(super) fn restoring() -> Option<(&'static str, [String; 5])> {
    let script = format!("ulimit -S -n {}; exec -- \"$@\"", ORIGINAL.get()?);
    Some((SHELL, ["--norc", "-p", "-c", &script, "xmd"].map(str::to_owned)))
}
