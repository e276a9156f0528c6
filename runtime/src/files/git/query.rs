//! What a read of git's history asks for.

use std::fmt;

use crate::base::Refusal;
use crate::files::{LineRange, WorkspacePath, quoted};

const MAX_REVISION_BYTES: usize = 256;

/// One read of git's history. Each `path` is a file or a directory, to which the read keeps.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum GitQuery {
    /// `<Git.Diff>`.
    Diff {
        /// The old side. `None` is `HEAD`, and without `to` it also asks for the untracked files.
        from: Option<Revision>,
        /// The new side. `None` is the files as they are now.
        to: Option<Revision>,
        /// What to keep to.
        path: Option<WorkspacePath>,
        /// Only the counts of lines are wanted.
        stat: bool,
    },
    /// `<Git.Log>`: the commits that lead to `HEAD`, the newest first.
    Log {
        /// What to keep to.
        path: Option<WorkspacePath>,
        /// The most commits to give.
        limit: usize,
        /// Keeps the files in which a commit changed how often this text occurs.
        search: Option<String>,
        /// Each commit's patch is wanted.
        patch: bool,
    },
    /// `<Git.Show>` with no path: a commit against its first parent.
    Commit(Revision),
    /// `<Git.Show>` with a path: a file as it was in a commit.
    File {
        /// The commit.
        revision: Revision,
        /// The file.
        path: WorkspacePath,
        /// The part of it that is wanted.
        lines: Option<LineRange>,
    },
}

impl GitQuery {
    /// The file or directory that it names.
    pub fn path(&self) -> Option<&WorkspacePath> {
        match self {
            Self::Diff { path, .. } | Self::Log { path, .. } => path.as_ref(),
            Self::Commit(_) => None,
            Self::File { path, .. } => Some(path),
        }
    }

    pub(crate) fn how_to_ask_for_less(&self) -> &'static str {
        match self {
            Self::Log { patch: true, .. } => "Lower `limit`, leave `patch` out, or keep to one `path`",
            Self::Log { .. } => "Lower `limit`, or keep to one `path`",
            Self::Diff { from: None, to: None, stat: false, .. } => {
                "List the files with `stat`, and keep to one `path`. With `from=\"HEAD\"`, untracked files are left out"
            }
            Self::Diff { stat: true, .. } => "Keep to one `path`",
            Self::Diff { .. } => "List the files with `stat`, and keep to one `path`",
            Self::Commit(_) => "Use `<Git.Diff from=\"ID^\" to=\"ID\" />`, with `stat` or with one `path`",
            Self::File { .. } => "Read a part with `lines`",
        }
    }
}

/// The name of one commit, in a shape that git cannot take for an option, a range or a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revision(String);

impl Revision {
    /// Checks the shape, without looking at any repository.
    pub fn parse(written: &str) -> Result<Self, Refusal> {
        const NAME_ONE: &str = "Give a commit's id, a branch, a tag, or a name such as `HEAD~2`";
        let (problem, next_step) = if written.contains(':') {
            ("has a colon", "Give the commit alone, and the file as `path`")
        } else if written.contains("..") {
            ("is a range", "Give its two ends as `from` and `to` of `<Git.Diff>`")
        } else if written.starts_with('-') {
            ("is an option", NAME_ONE)
        } else if is_well_formed(written) {
            return Ok(Self(written.to_owned()));
        } else {
            ("names no commit", NAME_ONE)
        };
        Err(Refusal::malformed(format!("the revision {} {problem}. {next_step}", quoted(written))))
    }

    /// The commit that is checked out.
    pub fn head() -> Self {
        Self("HEAD".into())
    }

    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Git passes over a colon inside braces, so an open one would let a path that follows choose where the name ends.
fn is_well_formed(written: &str) -> bool {
    let braces: String = written.matches(['{', '}']).collect();
    (1..=MAX_REVISION_BYTES).contains(&written.len())
        && !written.starts_with('^')
        && !written.contains(char::is_control)
        && braces.as_bytes().chunks(2).all(|pair| pair == b"{}")
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
