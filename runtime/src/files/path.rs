//! A path whose shape keeps it inside the workspace.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::Serialize;

use super::quoted;
use crate::base::Refusal;

const MAX_BYTES: usize = 4096;

/// A relative, `/`-separated path whose `..` parts never leave the workspace. Links are for the provider to judge.
///
/// Two spellings of one path, such as `a` and `./d/../a`, are equal. It is displayed and serialised as it was written.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct WorkspacePath {
    written: String,
    /// Set only if it differs.
    #[serde(skip)]
    normal: Option<String>,
}

impl WorkspacePath {
    /// Checks the shape of a path, without looking at any file.
    pub fn parse(written: &str) -> Result<Self, Refusal> {
        const NEXT: &str = "Give a path inside the working directory and relative to it, such as `docs/notes.md`";
        let problem = |what: &str| format!("the path {} {what}. {NEXT}", quoted(written));
        if written.is_empty() {
            return Err(Refusal::malformed(format!("the path is empty. {NEXT}")));
        }
        if written.starts_with('/') {
            return Err(Refusal::unauthorized(problem("is absolute")));
        }
        let normal =
            normalise(written).ok_or_else(|| Refusal::unauthorized(problem("leaves the working directory")))?;
        if written.len() > MAX_BYTES {
            return Err(Refusal::malformed(problem(&format!("is longer than {MAX_BYTES} bytes"))));
        }
        if written.contains('\0') {
            return Err(Refusal::malformed(problem("has a NUL character")));
        }
        Ok(Self { normal: (normal != written).then_some(normal), written: written.to_owned() })
    }

    /// The path with no empty, `.` or `..` part. One that can only name a directory ends with a slash.
    pub fn as_str(&self) -> &str {
        self.normal.as_deref().unwrap_or(&self.written)
    }

    /// The path as it was written. A provider with links needs this, since `link/..` is the parent of the link's target.
    pub fn as_written(&self) -> &str {
        &self.written
    }
}

/// Gives `None` for a path that climbs out.
fn normalise(written: &str) -> Option<String> {
    let mut names = Vec::new();
    for part in written.split('/') {
        match part {
            "" | "." => {}
            ".." => names.truncate(names.len().checked_sub(1)?),
            name => names.push(name),
        }
    }
    if names.is_empty() {
        names.push(".");
    }
    if matches!(written.rsplit('/').next(), Some("" | "." | "..")) {
        names.push("");
    }
    Some(names.join("/"))
}

impl PartialEq for WorkspacePath {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for WorkspacePath {}

impl Hash for WorkspacePath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for WorkspacePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

/// The few candidates that are most like `missing`, the closest first. None is unlike it in both name and place.
pub fn nearest_paths(missing: &WorkspacePath, candidates: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 4;
    const LEAST_LIKENESS: f64 = 0.4;
    let name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_lowercase();
    let likeness = |path: &str| {
        (2.0 * strsim::sorensen_dice(&name(path), &name(missing.as_str()))
            + strsim::sorensen_dice(path, missing.as_str()))
            / 3.0
    };
    let mut scored: Vec<_> = candidates.into_iter().map(|path| (likeness(&path), path)).collect();
    scored.retain(|(likeness, _)| *likeness >= LEAST_LIKENESS);
    scored.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    scored.into_iter().take(SHOWN).map(|(_, path)| path).collect()
}
