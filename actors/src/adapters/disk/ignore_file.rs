//! Files in gitignore syntax, and the stack of them that applies in a directory.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::io::Errno;

use super::error::DiskError;
use super::handles::{self, Regular};

const MAX_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 1024;

pub(super) fn read(opened: Regular) -> Result<Vec<u8>, DiskError> {
    if opened.size > MAX_BYTES {
        return Err(Errno::FBIG.into());
    }
    let mut bytes = Vec::with_capacity(opened.size as usize + 1);
    opened.file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Adds a rule as Git reads it, and tells whether it is valid. To Git a brace is a plain character.
pub(super) fn add_rule(rules: &mut GitignoreBuilder, line: &str) -> bool {
    let mut rule = String::with_capacity(line.len());
    let mut escaped = false;
    for character in line.chars() {
        if matches!(character, '{' | '}') && !escaped {
            rule.push('\\');
        }
        escaped = character == '\\' && !escaped;
        rule.push(character);
    }
    line.starts_with('#') || (line.len() <= MAX_LINE_BYTES && rules.add_line(None, &rule).is_ok())
}

/// The ignore files in force in one directory, outermost first.
#[derive(Debug, Clone, Default)]
pub(super) struct Rules(Arc<Vec<(Base, Arc<Gitignore>)>>);

/// Where the paths of an ignore file start.
#[derive(Debug, Clone)]
pub(super) enum Base {
    /// In the workspace, or below it by a path of this length, its final slash included.
    Inside(usize),
    /// Above it. This is the way down, with a final slash.
    Above(Arc<str>),
}

impl Base {
    /// For a directory that is the workspace or one of its parents.
    pub fn of_parent(parent: &Path, workspace: &Path) -> Self {
        let way_down = workspace.strip_prefix(parent).into_iter().flatten().map(|name| format!("{}/", name.display()));
        match way_down.collect::<String>() {
            way_down if way_down.is_empty() => Self::Inside(0),
            way_down => Self::Above(way_down.into()),
        }
    }

    /// A path in the workspace as it is seen from here.
    pub fn path<'a>(&self, path: &'a str) -> Cow<'a, str> {
        match self {
            Self::Inside(prefix) => path[*prefix..].into(),
            Self::Above(way_down) => format!("{way_down}{path}").into(),
        }
    }
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push(&mut self, base: Base, file: Arc<Gitignore>) {
        Arc::make_mut(&mut self.0).push((base, file));
    }

    /// Judges this path alone, which is in that directory. The innermost file that speaks of it decides.
    pub fn ignore(&self, path: &str, is_directory: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|(base, rules)| rules.matched(&*base.path(path), is_directory));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// Whether these files, which all stand above the workspace, ignore it or a directory on the way to it.
    pub fn ignore_the_workspace(&self) -> bool {
        let ways_down = || {
            self.0
                .iter()
                .filter_map(|(base, rules)| if let Base::Above(way) = base { Some((way, rules)) } else { None })
        };
        let depth = ways_down().map(|(way, _)| way.matches('/').count()).max().unwrap_or(0);
        (0..depth).any(|levels_up| {
            let verdicts = ways_down().rev().filter_map(|(way, rules)| {
                let (end, _) = way.rmatch_indices('/').nth(levels_up)?;
                Some(rules.matched(&way[..end], true))
            });
            verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        })
    }
}

/// Opens a file outside the workspace by its path, without blocking on a FIFO.
pub(super) fn read_outside(path: &Path) -> Result<Vec<u8>, DiskError> {
    read(handles::open_anywhere(path)?)
}
