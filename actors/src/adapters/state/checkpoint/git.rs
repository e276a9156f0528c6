//! Asks git what it ignores. That one command writes nothing, reads no file's content and so runs no filter or hook.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::sync::CancellationToken;

use super::super::{Result, StateError};
use crate::sys::{Environment, Launch, launch};

/// A named pipe in the place of an ignore file would hold git for ever.
const PATIENCE: Duration = Duration::from_secs(60);

/// A repository's own settings could name a program as its file monitor or as a remote's helper, or another tree.
const ARGUMENTS: &str = "-c core.fsmonitor=false -c protocol.allow=never --work-tree=. \
                         ls-files -z --others --ignored --exclude-standard --directory";

/// The files and whole directories that the repository at `root` ignores, from there. This blocks.
pub fn ignored(root: &Path, cancel: &CancellationToken) -> Result<Vec<PathBuf>> {
    let ask = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(cancel.run_until_cancelled(list(root))).transpose()
    };
    // The caller's thread may belong to a runtime, inside which no other can run.
    let answer = std::thread::scope(|scope| std::thread::Builder::new().spawn_scoped(scope, ask).map(|it| it.join()));
    match answer.and_then(|joined| joined.unwrap_or_else(|_| Err(io::Error::other("its thread panicked")))) {
        Ok(Some(listed)) => Ok(paths(&listed)),
        Ok(None) => Err(StateError::Cancelled),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(StateError::Git("it is not on PATH".into())),
        Err(error) => Err(StateError::Git(error.to_string())),
    }
}

async fn list(root: &Path) -> io::Result<Vec<u8>> {
    let mut git = launch(Launch {
        program: "git",
        arguments: &ARGUMENTS.split(' ').map(str::to_owned).collect::<Vec<_>>(),
        directory: root,
        environment: Some(&environment(root)),
        variables: &[],
        wrapper: None,
        stdin: Stdio::null(),
        stdout: Stdio::piped(),
    })?;
    let (stdout, stderr) = (all_of(git.leader.stdout.take()), all_of(git.leader.stderr.take()));
    let ended = tokio::time::timeout(PATIENCE, async { tokio::try_join!(stdout, stderr, git.leader.wait()) }).await;
    git.end().await?;
    match ended.map_err(|_| io::Error::other("it gave no answer for a minute"))?? {
        (listed, _, status) if status.success() => Ok(listed),
        (_, said, _) => Err(io::Error::other(String::from_utf8_lossy(&said).trim().to_owned())),
    }
}

/// Inside one of git's hooks, variables point at another repository or index.
fn environment(root: &Path) -> Environment {
    let is_kept = |name: &[u8]| !name.starts_with(b"GIT_") || name.starts_with(b"GIT_CONFIG");
    let mut environment: Environment = std::env::vars_os().filter(|(name, _)| is_kept(name.as_bytes())).collect();
    environment.insert("GIT_CEILING_DIRECTORIES".into(), root.parent().unwrap_or(root).into());
    environment.insert("GIT_NO_LAZY_FETCH".into(), "1".into());
    environment
}

async fn all_of(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

/// Git also lists a directory that merely holds nothing but ignored files, and then lists those after it.
fn paths(listed: &[u8]) -> Vec<PathBuf> {
    let entries: Vec<_> = listed.split(|byte| *byte == 0).collect();
    let is_ignored_itself = |pair: &&[&[u8]]| !(pair[0].ends_with(b"/") && pair[1].starts_with(pair[0]));
    let path = |pair: &[&[u8]]| OsStr::from_bytes(pair[0].strip_suffix(b"/").unwrap_or(pair[0])).into();
    entries.windows(2).filter(is_ignored_itself).map(path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_is_not_ignored_for_holding_only_ignored_files() {
        let listed = paths(b"a.log\0a.log.d/\0logs/\0logs/deep/\0logs/deep/b.log\0target/\0");
        assert_eq!(listed, ["a.log", "a.log.d", "logs/deep/b.log", "target"].map(PathBuf::from));
    }
}
