//! Runs one of git's plumbing commands for a caller that blocks.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::program::{Git, GitError};

/// A named pipe in the place of one of its files would hold git for ever.
const PATIENCE: Duration = Duration::from_secs(60);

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
    joined.map_err(|_| io::Error::other("its thread panicked"))?.map_err(|error| match error {
        GitError::NotInstalled => io::Error::other("it is not on PATH"),
        GitError::Cancelled => io::Error::other("it gave no answer for a minute"),
        other => io::Error::other(other),
    })
}

async fn output(top: &Path, arguments: &[&str], index: Option<File>) -> Result<Vec<u8>, GitError> {
    let git = if index.is_some() { Git::at(top)?.with_index_as_input() } else { Git::at(top)? };
    let too_late = CancellationToken::new();
    let alarm = too_late.clone();
    tokio::spawn(async move {
        tokio::time::sleep(PATIENCE).await;
        alarm.cancel();
    });
    let mut printed = Vec::new();
    let keep = |chunk: &[u8]| {
        printed.extend_from_slice(chunk);
        ControlFlow::Continue(())
    };
    let arguments: Vec<_> = arguments.iter().copied().map(str::to_owned).collect();
    git.stream(&arguments, index.map_or_else(Stdio::null, Stdio::from), &too_late, keep).await?;
    Ok(printed)
}
