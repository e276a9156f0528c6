//! Runs one of git's plumbing commands, with none of the repository's own programs.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::sys::{Environment, Launch, launch};

/// A named pipe in the place of one of its files would hold git for ever.
const PATIENCE: Duration = Duration::from_secs(60);

/// A repository's settings could name a program as a hook, a file monitor or a remote's helper, or another tree.
const GUARDS: &str = "-c core.hooksPath=/dev/null -c core.fsmonitor=false -c protocol.allow=never --work-tree=.";

/// What git prints when it is given these arguments at the top of a working tree.
pub(super) fn run(top: &Path, arguments: &[&str]) -> io::Result<Vec<u8>> {
    run_with_index(top, arguments, None)
}

/// The same, with git reading an open file, which may have lost its name, in the place of its index.
pub(super) fn run_with_index(top: &Path, arguments: &[&str], index: Option<File>) -> io::Result<Vec<u8>> {
    let run =
        || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(output(top, arguments, index));
    // The caller's thread may belong to a runtime, inside which no other can run.
    let joined = std::thread::scope(|scope| std::thread::Builder::new().spawn_scoped(scope, run).map(|it| it.join()))?;
    match joined.unwrap_or_else(|_| Err(io::Error::other("its thread panicked"))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(io::Error::other("it is not on PATH")),
        printed => printed,
    }
}

async fn output(top: &Path, arguments: &[&str], index: Option<File>) -> io::Result<Vec<u8>> {
    let mut environment = environment(top);
    if index.is_some() {
        environment.insert("GIT_INDEX_FILE".into(), "/dev/stdin".into());
    }
    let mut git = launch(Launch {
        program: "git",
        arguments: &GUARDS.split(' ').chain(arguments.iter().copied()).map(str::to_owned).collect::<Vec<_>>(),
        directory: top,
        environment: Some(&environment),
        variables: &[],
        wrapper: None,
        stdin: index.map_or_else(Stdio::null, Stdio::from),
        stdout: Stdio::piped(),
    })?;
    let (stdout, stderr) = (all_of(git.leader.stdout.take()), all_of(git.leader.stderr.take()));
    let ended = tokio::time::timeout(PATIENCE, async { tokio::try_join!(stdout, stderr, git.leader.wait()) }).await;
    git.end().await?;
    match ended.map_err(|_| io::Error::other("it gave no answer for a minute"))?? {
        (printed, _, status) if status.success() => Ok(printed),
        (_, said, _) => Err(io::Error::other(String::from_utf8_lossy(&said).trim().to_owned())),
    }
}

/// Inside one of git's hooks, variables point at another repository or index.
fn environment(top: &Path) -> Environment {
    let is_kept = |name: &[u8]| !name.starts_with(b"GIT_") || name.starts_with(b"GIT_CONFIG");
    let mut environment: Environment = std::env::vars_os().filter(|(name, _)| is_kept(name.as_bytes())).collect();
    environment.insert("GIT_CEILING_DIRECTORIES".into(), top.parent().unwrap_or(top).into());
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
