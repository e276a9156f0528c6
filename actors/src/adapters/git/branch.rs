//! The commands that check a commit out in a worktree, and commit what a run has left there.
//!
//! None runs a hook: it could change what was reviewed, or run outside the sandbox what a confined command has written.
//! The filters of git's config do run, since a file of Git LFS or git-crypt would be wrong without them.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use xmd_runtime::files::name_as_text;
use xmd_runtime::protocol::{ChangeKind, ChangedFile};

use super::config::Config;
use super::program::{Git, GitError, words};
use super::repository::Repository;
use super::summary::whole_records;

/// Enough to check out the largest repositories.
const PATIENCE: Duration = Duration::from_secs(600);
/// A signing program that asks at the terminal would wait for ever, since it runs in the background.
const PATIENCE_FOR_SIGNATURE: Duration = Duration::from_secs(60);

/// To look inside a submodule, git would start again there, with that repository's filters.
const STATUS: &str = "status --porcelain -z --no-renames --ignore-submodules=dirty";

/// Settings that were made for the disk of the checkout, or for speed, would have git overlook a change in a worktree.
const EXACTLY: &str = "-c core.ignoreStat=false -c core.checkStat=default -c core.trustctime=true \
                       -c core.fileMode=true -c core.untrackedCache=false";

/// A checkout or a worktree, by its top.
pub struct WorkingTree(Git);

pub struct Branch {
    /// Without `refs/heads/`.
    pub name: String,
    pub tip: String,
    pub is_checked_out: bool,
}

/// What git's config says of a task's worktree and commit.
pub struct BranchSettings {
    pub is_sparse: bool,
    pub signs_commits: bool,
    /// If not, [ask git](WorkingTree::has_identity).
    pub has_identity: bool,
}

/// A path that is not as `HEAD` has it, with the two letters that `git status` gives it.
pub struct StatusEntry {
    pub letters: [u8; 2],
    pub path: PathBuf,
}

/// How one tree differs from another.
#[derive(Default)]
pub struct TreeDiff {
    /// From the top.
    pub files: Vec<ChangedFile>,
    pub added: usize,
    pub removed: usize,
}

impl WorkingTree {
    /// This blocks.
    pub fn at(top: &Path) -> Result<Self, GitError> {
        Git::at(top).map(Self)
    }

    /// The branch of this name, or those below it.
    pub async fn branches(&self, name: &str) -> Result<Vec<Branch>, GitError> {
        let pattern = format!("refs/heads/{name}");
        let list = "for-each-ref --format=%(objectname):%(refname:lstrip=2):%(if)%(worktreepath)%(then)out%(end)";
        let branch = |line: &str| {
            let [tip, name, place] = line.split(':').collect::<Vec<_>>()[..] else { return None };
            Some(Branch { name: name.into(), tip: tip.into(), is_checked_out: !place.is_empty() })
        };
        Ok(self.text(list, &[&pattern]).await?.lines().filter_map(branch).collect())
    }

    /// Whether `commit` is `tip` or comes before it. One that is gone does not.
    pub async fn leads_to(&self, commit: &str, tip: &str) -> Result<bool, GitError> {
        Ok(commit == tip || succeeds(self.text("merge-base --is-ancestor --end-of-options", &[commit, tip]).await)?)
    }

    /// Whether git has a name and an address to commit under.
    pub async fn has_identity(&self) -> Result<bool, GitError> {
        succeeds(self.text("var GIT_COMMITTER_IDENT", &[]).await)
    }

    /// Ignored paths are among them. A directory that git does not track stands for all that is in it.
    pub async fn brief_status(&self) -> Result<Vec<StatusEntry>, GitError> {
        self.status(&format!("{STATUS} --untracked-files=normal --ignored=matching")).await
    }

    /// The files of a worktree that are not as its index has them, less those that git ignores.
    pub async fn unstaged(&self) -> Result<Vec<StatusEntry>, GitError> {
        let mut entries = self.status(&format!("{EXACTLY} {STATUS} --untracked-files=all")).await?;
        entries.retain(|entry| entry.letters[1] != b' ');
        Ok(entries)
    }

    pub async fn add_worktree(&self, path: &str, commit: &str) -> Result<(), GitError> {
        self.text(&format!("{EXACTLY} worktree add --quiet --detach --"), &[path, commit]).await.map(drop)
    }

    pub async fn stage(&self, entries: &[StatusEntry]) -> Result<(), GitError> {
        // Removals go first, since a file may have taken the place of a directory.
        let (gone, there): (Vec<_>, _) = entries.iter().partition(|entry| entry.letters[1] == b'D');
        for (entries, how) in [(gone, "--force-remove"), (there, "--add --replace")] {
            let paths = entries.iter().map(|entry| entry.path.as_path());
            self.for_paths(&format!("{EXACTLY} update-index {how} -z --stdin"), paths).await?;
        }
        Ok(())
    }

    /// Stages these files and directories as `commit` has them.
    pub async fn stage_as_in(&self, commit: &str, paths: &[PathBuf]) -> Result<(), GitError> {
        let reset = format!("{EXACTLY} reset --quiet --pathspec-from-file=- --pathspec-file-nul {commit}");
        self.for_paths(&reset, paths.iter().map(PathBuf::as_path)).await
    }

    /// Gives the id of a tree with what is staged.
    pub async fn write_tree(&self) -> Result<String, GitError> {
        self.text("write-tree", &[]).await
    }

    pub async fn diff(&self, from: &str, to: &str) -> Result<TreeDiff, GitError> {
        let printed = self.bytes("diff-tree -r -z --raw --numstat --no-renames --end-of-options", &[from, to]).await?;
        let mut records = whole_records(&printed);
        let mut diff = TreeDiff::default();
        while let Some(record) = records.next() {
            if let [b':', .., letter] = record {
                let change = match letter {
                    b'A' => ChangeKind::Created,
                    b'D' => ChangeKind::Deleted,
                    _ => ChangeKind::Modified,
                };
                diff.files.extend(records.next().map(|path| ChangedFile::new(name_as_text(path), change)));
            } else {
                // A binary file has dashes for its counts.
                let record = String::from_utf8_lossy(record);
                let mut counts = record.split('\t').map(|count| count.parse::<usize>().unwrap_or_default());
                diff.added += counts.next().unwrap_or_default();
                diff.removed += counts.next().unwrap_or_default();
            }
        }
        Ok(diff)
    }

    /// Makes a commit that no branch has yet, and gives its id.
    pub async fn commit(&self, tree: &str, parent: &str, message: &str, signs: bool) -> Result<String, GitError> {
        let mut arguments = ["commit-tree", "-p", parent, tree].map(str::to_owned).to_vec();
        arguments.extend(signs.then(|| "-S".to_owned()));
        let printed = self.run(arguments, input(message.as_bytes())?, PATIENCE_FOR_SIGNATURE).await?;
        Ok(String::from_utf8_lossy(printed.trim_ascii()).into_owned())
    }

    /// Fails unless the branch is still at `old`, or with `None` does not exist.
    pub async fn move_branch(&self, name: &str, old: Option<&str>, new: &str) -> Result<(), GitError> {
        let reference = format!("refs/heads/{name}");
        self.text("update-ref -m xmd --", &[&reference, new, old.unwrap_or_default()]).await.map(drop)
    }

    async fn status(&self, command: &str) -> Result<Vec<StatusEntry>, GitError> {
        let entry = |record: &[u8]| match record {
            [staged, unstaged, b' ', path @ ..] => {
                Some(StatusEntry { letters: [*staged, *unstaged], path: OsStr::from_bytes(path).into() })
            }
            _ => None,
        };
        Ok(whole_records(&self.bytes(command, &[]).await?).filter_map(entry).collect())
    }

    /// Runs a command that reads paths from its input, unless there are none.
    async fn for_paths(&self, command: &str, paths: impl Iterator<Item = &Path>) -> Result<(), GitError> {
        let list: Vec<u8> = paths.flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0])).collect();
        if !list.is_empty() {
            self.run(words(command), input(&list)?, PATIENCE).await?;
        }
        Ok(())
    }

    async fn text(&self, command: &str, values: &[&str]) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(self.bytes(command, values).await?.trim_ascii()).into_owned())
    }

    async fn bytes(&self, command: &str, values: &[&str]) -> Result<Vec<u8>, GitError> {
        let mut arguments = words(command);
        arguments.extend(values.iter().copied().map(str::to_owned));
        self.run(arguments, Stdio::null(), PATIENCE).await
    }

    async fn run(&self, arguments: Vec<String>, stdin: Stdio, patience: Duration) -> Result<Vec<u8>, GitError> {
        let mut printed = Vec::new();
        let keep = |chunk: &[u8]| {
            printed.extend_from_slice(chunk);
            ControlFlow::Continue(())
        };
        let too_late = || io::Error::other(format!("`git {}` did not end within {patience:?}", arguments.join(" ")));
        let never = CancellationToken::new();
        tokio::time::timeout(patience, self.0.stream(&arguments, stdin, &never, keep))
            .await
            .map_err(|_| too_late())??;
        Ok(printed)
    }
}

impl Repository {
    /// This blocks.
    pub fn branch_settings(&self) -> BranchSettings {
        let config = Config::of(self).unwrap_or_default();
        BranchSettings {
            is_sparse: config.is_sparse(),
            signs_commits: config.signs_commits(),
            has_identity: config.has_identity(),
        }
    }
}

/// The rules of `git check-ref-format --branch`.
pub fn is_branch_name(name: &str) -> bool {
    let is_plain = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    let is_special = |character: char| character.is_ascii_control() || " ~^:?*[\\".contains(character);
    name.split('/').all(is_plain)
        && !name.contains(is_special)
        && !["..", "@{"].iter().any(|pair| name.contains(pair))
        && !name.starts_with('-')
        && !name.ends_with('.')
        && !["@", "HEAD"].contains(&name)
}

fn succeeds(ended: Result<String, GitError>) -> Result<bool, GitError> {
    match ended {
        Err(GitError::Failed { status: Some(_), .. }) => Ok(false),
        other => other.map(|_| true),
    }
}

/// Unlike a pipe, a file needs nobody to feed it while git runs.
fn input(bytes: &[u8]) -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file.into())
}
