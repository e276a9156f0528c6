//! Holds a run to the files that its Plan was approved with.

use std::path::Path;

use xmd_runtime::base::{Diagnostic, Failure};
use xmd_runtime::syntax::{Problem, Source, Span};

use super::Project;
use crate::adapters::state::{Approval, ReviewedFile};

/// Fails if the Plan would make a change that its reviewer never saw. This blocks.
pub fn require_as_approved(
    approval: &Approval,
    source: &Source,
    project: &Project,
    directory: &Path,
) -> Result<(), Failure> {
    let mut changed: Vec<_> = approval.changed_since(directory).collect();
    if changed.iter().any(|file| file.diff.is_some()) {
        let (_, preview) = project.preview(&source.name, &source.text)?;
        changed.retain(|file| file.diff.is_none() || file.has_other_diff_in(&preview));
    }
    if changed.is_empty() {
        return Ok(());
    }
    Err(Failure::Document(changed.into_iter().map(|file| conflict(file, source)).collect()))
}

fn conflict(ReviewedFile { path, line, diff, .. }: &ReviewedFile, source: &Source) -> Diagnostic {
    let start = source.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let span = Span::new(start, start + source.text[start..].lines().next().map_or(0, str::len));
    let harm = if diff.is_some() {
        "the edit would no longer make the diff that was reviewed"
    } else {
        "that work would be lost"
    };
    let message = format!("`{path}` has changed since the Plan was approved, and {harm}");
    source.diagnostic(
        Problem::new("changed-since-approval", span, message).hint("revise the Plan, or force the run to go on"),
    )
}
