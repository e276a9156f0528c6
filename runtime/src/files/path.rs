//! A path whose shape keeps it inside the workspace.

use std::fmt;

use serde::Serialize;

use super::quoted;
use crate::refusal::Refusal;

const MAX_BYTES: usize = 4096;

/// A relative, `/`-separated path whose `..` parts never leave the workspace. Links are for the provider to judge.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct WorkspacePath(String);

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
        let depth = written.split('/').try_fold(0_usize, |depth, part| match part {
            "" | "." => Some(depth),
            ".." => depth.checked_sub(1),
            _ => Some(depth + 1),
        });
        if depth.is_none() {
            return Err(Refusal::unauthorized(problem("leaves the working directory")));
        }
        if written.len() > MAX_BYTES {
            return Err(Refusal::malformed(problem(&format!("is longer than {MAX_BYTES} bytes"))));
        }
        if written.contains('\0') {
            return Err(Refusal::malformed(problem("has a NUL character")));
        }
        Ok(Self(written.to_owned()))
    }

    /// The path as written, with any `.` and `..` parts.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for WorkspacePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
