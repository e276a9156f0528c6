//! One element's change to many files. Given a listing, it comes to ordinary changes, for the preview and the run alike.

use std::sync::Arc;

use super::selector::Selector;
use super::{
    AccessPolicy, Change, Conflict, Edit, Listed, PathCollector, Patterns, Replacement, Search, WorkspacePath,
    literal_pattern,
};
use crate::base::{Refusal, abridged};

/// Each is held in memory for the preview, and has a line in the lock.
const MAX_FILES: usize = 20_000;
/// Far more than so many paths take, so that a listing without end stops.
const MAX_LISTED_BYTES: usize = 16 << 20;
/// A Grep finds the files by this much of `old`, which keeps the pattern within its limits.
const MAX_SEARCHED_BYTES: usize = 200;
/// Changing a saved Plan would void its approval.
const SAVED_PLANS: [&str; 2] = ["**/*.plan.md", "**/*.plan.md.lock"];
/// How a lock, and a journal or a history, begin.
const OWN_FILE_STARTS: [&str; 2] = ["xmd-lock ", r#"{"type":"header","format":"#];

#[derive(Debug, Clone)]
pub enum WideChange {
    /// `tag` is the element as it is written.
    Edit {
        files: Patterns,
        replacement: Replacement,
        tag: Arc<str>,
    },
    MoveInto {
        files: Patterns,
        into: WorkspacePath,
    },
    /// What a `Change::Move` is if its path turns out to be a directory.
    MoveDirectory {
        path: WorkspacePath,
        to: WorkspacePath,
    },
}

impl WideChange {
    /// The files that an element's patterns choose: none that git ignores, and no saved Plan.
    pub(crate) fn files(include: Vec<String>, mut exclude: Vec<String>) -> Result<Patterns, Refusal> {
        exclude.extend(SAVED_PLANS.map(str::to_owned));
        Patterns::parse(include, exclude, true)
    }

    /// What its listing is drawn from. That of a directory also has what is at `to`.
    pub(crate) fn patterns(&self) -> Result<Patterns, Refusal> {
        match self {
            Self::Edit { files, .. } | Self::MoveInto { files, .. } => Ok(files.clone()),
            Self::MoveDirectory { path, to } => {
                let include = [path, to].map(|directory| literal_pattern(&prefix(directory)) + "**");
                Patterns::parse(include.into(), Vec::new(), false)
            }
        }
    }

    /// Makes the listing of a move.
    pub fn collector(&self) -> Result<PathCollector, Refusal> {
        let collector = PathCollector::new(self.patterns()?, AccessPolicy::default().bounded(MAX_LISTED_BYTES));
        Ok(if matches!(self, Self::MoveDirectory { .. }) { collector.with_links_and_directories() } else { collector })
    }

    /// For an edit, finds every file of which [`edits`](Self::edits) may be true.
    pub fn search(&self) -> Result<Option<Search>, Refusal> {
        let Self::Edit { files, replacement, .. } = self else { return Ok(None) };
        let line = replacement.old.split(['\n', '\r']).max_by_key(|line| line.len()).unwrap_or_default();
        let literal = regex_syntax::escape(&line[..line.floor_char_boundary(MAX_SEARCHED_BYTES)]);
        let mut search = Search::parse(if literal.is_empty() { "^" } else { &literal }, files.clone())?;
        search.listed = Listed::Files;
        Ok(Some(search))
    }

    /// Whether it edits that file, with this text. The document itself holds `old`, and so may its lock and its history.
    pub fn edits(&self, path: &str, text: &[u8]) -> bool {
        let Self::Edit { replacement, tag, .. } = self else { return false };
        let is_own_file = OWN_FILE_STARTS.iter().any(|start| text.starts_with(start.as_bytes()))
            || memchr::memmem::find(text, tag.as_bytes()).is_some();
        !is_own_file && replacement.in_file(path).occurs_in(text)
    }

    /// What every path that its patterns match starts with, one or the other.
    pub(crate) fn starts(&self) -> Vec<String> {
        match self {
            Self::Edit { .. } | Self::MoveInto { .. } => vec![String::new()],
            Self::MoveDirectory { path, to } => vec![prefix(path), prefix(to)],
        }
    }

    /// Those of `paths` that its patterns match.
    pub(crate) fn matching<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Vec<String> {
        let Ok(patterns) = self.patterns() else { return Vec::new() };
        let mut selector = Selector::new(&patterns);
        let takes_directories = matches!(self, Self::MoveDirectory { .. });
        paths.filter(|path| (takes_directories || !path.ends_with('/')) && selector.wants_file(path)).cloned().collect()
    }

    /// Whether `listing` shows that what is to be moved is no directory after all.
    pub(crate) fn is_of_one_file(&self, listing: &[String]) -> bool {
        let Self::MoveDirectory { path, .. } = self else { return false };
        let inside = prefix(path);
        inside.is_empty() || !listing.iter().any(|entry| entry.starts_with(&inside))
    }

    /// What it comes to for a sorted listing. Directories are moved last, when they are empty, and end in a slash.
    pub(crate) fn changes(&self, listing: &[String]) -> Result<Vec<Change>, Conflict> {
        let parse = |path: &str| {
            WorkspacePath::parse(path).map_err(|_| Conflict::new("a path is too long", "choose a shorter one"))
        };
        let moves = match self {
            _ if listing.len() > MAX_FILES => return Err(self.too_many()),
            Self::Edit { replacement, .. } => {
                let edit = |path: &String| Ok(Change::Edit(parse(path)?, Edit::Replace(replacement.in_file(path))));
                return listing.iter().map(edit).collect();
            }
            Self::MoveInto { files, into } => moves_into(files, &prefix(into), listing),
            Self::MoveDirectory { path, to } => moves_of_directory(&prefix(path), &prefix(to), listing)?,
        };
        moves.into_iter().map(|(path, to)| Ok(Change::Move { path: parse(path)?, to: parse(&to)? })).collect()
    }

    /// The start of a message that says why it cannot be made.
    pub(crate) fn cannot(&self) -> String {
        match self {
            Self::Edit { .. } => format!("`{}` cannot be edited", self.subject()),
            Self::MoveInto { into, .. } => format!("`{}` cannot be moved into `{into}`", self.subject()),
            Self::MoveDirectory { path, to } => format!("`{path}` cannot be moved to `{to}`"),
        }
    }

    /// Its patterns, or its directory.
    pub(crate) fn subject(&self) -> String {
        match self {
            Self::Edit { files, .. } | Self::MoveInto { files, .. } => abridged(&files.include.join(",")),
            Self::MoveDirectory { path, .. } => path.to_string(),
        }
    }

    /// Why it fails if it comes to no change. An empty directory can be moved.
    pub(crate) fn nothing_found(&self) -> Option<Conflict> {
        let cause = match self {
            Self::Edit { replacement, .. } => {
                let manner = if replacement.word { " as a whole word" } else { "" };
                format!("`{}` occurs{manner} in no file that matches", abridged(&replacement.old))
            }
            Self::MoveInto { .. } => "no file matches, or all are there already".into(),
            Self::MoveDirectory { .. } => return None,
        };
        let next_step = "check `include`, where only `**/` reaches into subdirectories. A file that is hidden, or \
                         that git ignores, needs an element with its `path`";
        Some(Conflict::new(cause, next_step))
    }

    pub(crate) fn too_many(&self) -> Conflict {
        Conflict::new(format!("that is more than {MAX_FILES} files"), "do it in parts, or with a command")
    }
}

/// What the paths in a directory start with. For the workspace that is nothing.
fn prefix(directory: &WorkspacePath) -> String {
    match directory.as_str().trim_end_matches('/') {
        "." => String::new(),
        path => format!("{path}/"),
    }
}

/// The directories that a pattern names before its first wildcard.
fn base(pattern: &str) -> String {
    let directories = pattern.split_inclusive('/').take_while(|part| part.ends_with('/'));
    let plain = directories.take_while(|part| !part.contains(['*', '?', '[', '{', '\\']));
    plain.filter(|part| !matches!(*part, "/" | "./")).collect()
}

/// Each file keeps its path from the base of the first pattern that matches it.
fn moves_into<'a>(files: &Patterns, into: &str, listing: &'a [String]) -> Vec<(&'a str, String)> {
    let selector = |pattern: &String| {
        Selector::new(&Patterns { include: vec![pattern.clone()], exclude: Vec::new(), gitignore: false })
    };
    let mut patterns: Vec<_> = files.include.iter().map(|pattern| (base(pattern), selector(pattern))).collect();
    let mut moves = Vec::new();
    for path in listing {
        let mut bases = patterns.iter_mut().filter(|(base, _)| path.starts_with(base));
        let Some(base) = bases.find_map(|(base, selector)| selector.wants_file(path).then_some(&**base)) else {
            continue;
        };
        // `**/*.js` also finds what is in `into` already, which stays where it is.
        let is_there = path.starts_with(into) && into.starts_with(base);
        if !is_there {
            moves.push((path.as_str(), format!("{into}{}", &path[base.len()..])));
        }
    }
    moves
}

fn moves_of_directory<'a>(from: &str, to: &str, listing: &'a [String]) -> Result<Vec<(&'a str, String)>, Conflict> {
    const BY_PATTERN: &str = "to add its files to a directory, use `<File.Move include={[\"…/**\"]} into=\"…\" />`";
    if to.starts_with(from) {
        return Err(Conflict::new("that lies inside it", BY_PATTERN));
    }
    if listing.iter().any(|entry| entry.starts_with(to) && !entry.ends_with('/')) || from.starts_with(to) {
        return Err(Conflict::new("that exists already", BY_PATTERN));
    }
    let inside = listing.iter().filter(|entry| entry.starts_with(from));
    if inside.clone().any(|entry| entry.split('/').any(|name| name == ".git")) {
        return Err(Conflict::new("it holds a repository or a submodule", "move it with `git mv` in a command"));
    }
    let (directories, files): (Vec<_>, Vec<_>) = inside.partition(|entry| entry.ends_with('/'));
    let in_order = files.into_iter().chain(directories.into_iter().rev());
    Ok(in_order.map(|entry| (entry.as_str(), format!("{to}{}", &entry[from.len()..]))).collect())
}
