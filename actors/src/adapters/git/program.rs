//! Runs git so that no setting of a repository can make it start another program.

use std::env;
use std::io;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Child;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::file::read_file;
use super::repository::{self, Repository};
use crate::sys::{Environment, Launch, launch_brief, watchdog};

/// Settings could name a program as a pager, a hook or a file monitor, or name another working tree. An older git takes
/// `false` for the name of a file monitor, so that value is empty.
const GUARDS: &str = "--no-pager --literal-pathspecs --work-tree=. -c core.hooksPath=/dev/null -c core.fsmonitor=";

const VARIABLES: [(&str, &str); 3] = [
    // A partial clone would fetch what it lacks. An older git knows only the second, which allows no protocol.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    // `status` would write the index.
    ("GIT_OPTIONAL_LOCKS", "0"),
];

/// What every `git log` needs, so that it checks no signature and prints the same whatever the settings.
pub(super) const LOG: &str = "log --no-show-signature --no-notes --no-color --encoding=UTF-8 --no-follow";

/// A git that runs for longer may be stuck, and must not stay if xmd is killed.
const BRIEF: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 64 * 1024;
const MAX_COMPLAINT_BYTES: u64 = 2048;
const MAX_FILTER_NAMES_BYTES: usize = 16 * 1024;

/// Thousands of plans may ask at once, and each process takes three descriptors.
static PROCESSES: Semaphore = Semaphore::const_new(32);

/// Why git gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git is not on PATH")]
    NotInstalled,
    #[error("the directory is in no git repository")]
    NoRepository,
    /// What git printed may name hidden files or quote settings, so it is not for an agent.
    #[error("{complaint}")]
    Failed { status: Option<i32>, complaint: String },
    #[error("the names of the filters in git's config are too odd or too many to turn them off")]
    Filters,
    #[error("git was stopped")]
    Cancelled,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Git, for one directory of a working tree. Commands run at the top of that tree.
#[derive(Clone)]
pub(super) struct Git {
    program: String,
    top: PathBuf,
    /// The way from the top to the directory: empty, or ending in a slash.
    pub prefix: String,
    environment: Environment,
}

impl Git {
    /// For a canonical directory.
    pub fn around(directory: &Path) -> Result<Self, GitError> {
        let top = repository::top(directory).ok_or(GitError::NoRepository)?;
        let way_down = directory.strip_prefix(top).into_iter().flatten();
        let prefix = way_down.map(|name| format!("{}/", name.display())).collect();
        Ok(Self { prefix, ..Self::at(top)? })
    }

    /// For the top of a working tree.
    pub fn at(top: &Path) -> Result<Self, GitError> {
        let program = find_program().ok_or(GitError::NotInstalled)?;
        let environment = environment(top);
        Ok(Self { program, top: top.to_owned(), prefix: String::new(), environment })
    }

    /// Gives git an empty index. No file has the empty name, and a missing index is no error.
    pub fn without_index(mut self) -> Self {
        self.environment.insert("GIT_INDEX_FILE".into(), "".into());
        self
    }

    /// Makes git take its index from its standard input.
    pub fn with_index_as_input(mut self) -> Self {
        self.environment.insert("GIT_INDEX_FILE".into(), "/dev/stdin".into());
        self
    }

    /// The ids of the commits whose parents a shallow clone lacks. This blocks.
    pub fn shallow_ends(&self) -> Vec<String> {
        let list = Repository::at(&self.top).and_then(|it| read_file(&it.common_directory.join("shallow")).ok());
        String::from_utf8_lossy(&list.unwrap_or_default()).lines().map(str::to_owned).collect()
    }

    /// The arguments that end a command which is about the directory alone, or about one path in it.
    pub fn limited_to(&self, path: Option<&str>) -> Vec<String> {
        let pathspec = format!("{}{}", self.prefix, path.unwrap_or_default());
        ["--".to_owned()].into_iter().chain(Some(pathspec).filter(|it| !it.is_empty())).collect()
    }

    /// The arguments that start a command which reads the working tree, since git passes its files through filters.
    ///
    /// No option turns them all off. Git is asked for their names, as only it knows for sure which settings it reads.
    pub async fn without_filters(&self, cancel: &CancellationToken) -> Result<Vec<String>, GitError> {
        let list = words(r"config -z --name-only --get-regexp ^filter\..*\.(clean|smudge|process|required)$");
        let keys = match self.output(&list, MAX_FILTER_NAMES_BYTES, cancel).await {
            Err(GitError::Failed { status: Some(1), .. }) => return Ok(Vec::new()),
            keys => keys?,
        };
        // `-c` would take a `=` in a name for the start of the value.
        let is_usable = |keys: &String| keys.len() <= MAX_FILTER_NAMES_BYTES && !keys.contains('=');
        let keys = String::from_utf8(keys).ok().filter(is_usable).ok_or(GitError::Filters)?;
        Ok(keys.split_terminator('\0').flat_map(|key| ["-c".to_owned(), format!("{key}=")]).collect())
    }

    /// What git prints. It is stopped once that is more than `max_bytes`, so a longer result is not whole.
    pub async fn output(
        &self,
        arguments: &[String],
        max_bytes: usize,
        cancel: &CancellationToken,
    ) -> Result<Vec<u8>, GitError> {
        let mut printed = Vec::new();
        let keep = |chunk: &[u8]| {
            printed.extend_from_slice(chunk);
            if printed.len() > max_bytes { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.stream(arguments, Stdio::null(), cancel, keep).await?;
        Ok(printed)
    }

    /// Hands over what git prints until that ends or `take` has had enough. The process is gone when this returns.
    pub async fn stream(
        &self,
        arguments: &[String],
        stdin: Stdio,
        cancel: &CancellationToken,
        take: impl FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<(), GitError> {
        let _turn = cancel.run_until_cancelled(PROCESSES.acquire()).await.ok_or(GitError::Cancelled)?;
        let mut git = launch_brief(Launch {
            program: &self.program,
            arguments: &[&words(GUARDS), arguments].concat(),
            directory: &self.top,
            environment: Some(&self.environment),
            variables: &[],
            wrapper: None,
            stdin,
            stdout: Stdio::piped(),
        })?;
        let watch_if_slow = async {
            tokio::time::sleep(BRIEF).await;
            watchdog::start();
            std::future::pending().await
        };
        let outcome = tokio::select! {
            outcome = cancel.run_until_cancelled(follow(&mut git.leader, take)) => outcome,
            never = watch_if_slow => never,
        };
        git.end_group().await?;
        outcome.unwrap_or(Err(GitError::Cancelled))
    }
}

/// Fixed arguments, written with spaces between them.
pub(super) fn words(arguments: &str) -> Vec<String> {
    arguments.split(' ').map(str::to_owned).collect()
}

async fn follow(git: &mut Child, mut take: impl FnMut(&[u8]) -> ControlFlow<()>) -> Result<(), GitError> {
    let (Some(mut stdout), Some(stderr)) = (git.stdout.take(), git.stderr.take()) else {
        return Err(io::Error::other("git has no pipes").into());
    };
    // It is read meanwhile, or git could wait for ever for room in that pipe.
    let complaint = tokio::spawn(start_of(stderr));
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    while stdout.read_buf(&mut chunk).await? > 0 {
        if take(&chunk).is_break() {
            return Ok(());
        }
        chunk.clear();
    }
    match git.wait().await? {
        status if status.success() => Ok(()),
        status => {
            let complaint = complaint.await.ok().filter(|complaint| !complaint.is_empty());
            Err(GitError::Failed { status: status.code(), complaint: complaint.unwrap_or_else(|| status.to_string()) })
        }
    }
}

async fn start_of(mut pipe: impl AsyncRead + Unpin) -> String {
    let mut start = Vec::new();
    (&mut pipe).take(MAX_COMPLAINT_BYTES).read_to_end(&mut start).await.ok();
    tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await.ok();
    String::from_utf8_lossy(&start).trim().to_owned()
}

/// A relative entry of `PATH` could lead to a `git` that the repository holds.
fn find_program() -> Option<String> {
    let path = env::join_paths(env::split_paths(&env::var_os("PATH")?).filter(|entry| entry.is_absolute())).ok()?;
    which::which_in("git", Some(path), "/").ok()?.into_os_string().into_string().ok()
}

/// Inside one of git's hooks, variables point at another repository or index.
fn environment(top: &Path) -> Environment {
    let is_kept = |name: &[u8]| {
        let kept = ["GIT_CONFIG_", "GIT_AUTHOR_", "GIT_COMMITTER_"];
        !name.starts_with(b"GIT_") || kept.iter().any(|start| name.starts_with(start.as_bytes()))
    };
    let mut environment: Environment = env::vars_os().filter(|(name, _)| is_kept(name.as_bytes())).collect();
    environment.insert("GIT_CEILING_DIRECTORIES".into(), top.parent().unwrap_or(top).into());
    environment.extend(VARIABLES.map(|(name, value)| (name.into(), value.into())));
    environment
}
