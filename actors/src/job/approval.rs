//! Holds a run to the files that its Plan was approved with.

use std::path::Path;

use xmd_runtime::base::Failure;
use xmd_runtime::syntax::{Problem, Source, Span};

use crate::adapters::state::{Approval, ReplacedFile};

/// Fails if the Plan would replace or delete work that its reviewer never saw. This blocks.
pub fn require_as_approved(approval: &Approval, source: &Source, directory: &Path) -> Result<(), Failure> {
    let conflict = |ReplacedFile { path, line, .. }: &ReplacedFile| {
        let start = source.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let span = Span::new(start, start + source.text[start..].lines().next().map_or(0, str::len));
        let message = format!("`{path}` has changed since the Plan was approved, and that work would be lost");
        source.diagnostic(
            Problem::new("changed-since-approval", span, message).hint("revise the Plan, or force the run to go on"),
        )
    };
    let conflicts: Vec<_> = approval.changed_since(directory).map(conflict).collect();
    if conflicts.is_empty() { Ok(()) } else { Err(Failure::Document(conflicts)) }
}
