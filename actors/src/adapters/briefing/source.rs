//! Reads for the briefing. Whatever is refused or cut short is simply not there.

use std::collections::HashMap;

use tokio_util::sync::CancellationToken;
use xmd_runtime::files::{AccessPolicy, LineRange, Lookup, PathCollector, Patterns, TextCollector, WorkspacePath};

use crate::ports::{FileError, FileReader};

/// Enough for the names of about 300,000 files.
const LISTING_BYTES: usize = 16 << 20;
const FILE_BYTES: usize = 1 << 20;
const FILE_LINES: &str = "1-3000";
/// Git ignores these, but outside a repository nothing says so.
const INSTALLED: &str =
    "**/{node_modules,site-packages,__pycache__,.venv,.tox,.mypy_cache,.pytest_cache,.ruff_cache}/**";

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub reader: &'a dyn FileReader,
    pub cancel: &'a CancellationToken,
}

impl Source<'_> {
    pub async fn list(self, pattern: &str) -> Result<Option<Vec<String>>, FileError> {
        let patterns = Patterns::parse(vec![pattern.into()], vec![INSTALLED.into()], true)?;
        if_ready(self.reader.glob(PathCollector::new(patterns, of_agent().bounded(LISTING_BYTES)), self.cancel).await)
    }

    /// The start of a file.
    pub async fn read(self, path: &str) -> Result<Option<String>, FileError> {
        let lines = LineRange::parse(FILE_LINES)?;
        let text = TextCollector::new(WorkspacePath::parse(path)?, Some(lines), of_agent().bounded(FILE_BYTES));
        Ok(if_ready(self.reader.read(text, self.cancel).await)?.map(|excerpt| excerpt.text))
    }

    pub async fn sizes(self, paths: impl Iterator<Item = String>) -> Result<HashMap<String, u64>, FileError> {
        let paths: Vec<_> = paths.filter_map(|path| WorkspacePath::parse(&path).ok()).collect();
        let found = if_ready(self.reader.inspect(paths.clone(), 0, of_agent(), self.cancel).await)?;
        let size = |(path, lookup): (WorkspacePath, Lookup)| match lookup {
            Lookup::Found(entry) => Some((path.to_string(), entry.size()?)),
            _ => None,
        };
        Ok(paths.into_iter().zip(found.unwrap_or_default()).filter_map(size).collect())
    }
}

fn of_agent() -> AccessPolicy {
    let mut access = AccessPolicy::default();
    access.generated = true;
    access
}

fn if_ready<T>(outcome: Result<T, FileError>) -> Result<Option<T>, FileError> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(FileError::Refused(_) | FileError::Cancelled) => Ok(None),
        Err(broken) => Err(broken),
    }
}
