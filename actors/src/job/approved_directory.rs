//! Holds a run to the working directory that its lock was approved for. All of it blocks.

use std::path::{Component, Path, PathBuf};

use xmd_runtime::check::ApprovedDirectory;

use crate::adapters::git;

/// The path of this canonical directory from the top of its repository, if it is in one.
pub fn from_top(directory: &Path) -> Option<String> {
    let below = directory.strip_prefix(git::top(directory)?).ok()?.to_str()?;
    Some(if below.is_empty() { "." } else { below }.to_owned())
}

/// Where the Plan has to run, if that is not `directory`. The Plan is saved in `saved_in`. Both are canonical.
///
/// The path from the Plan goes wrong when the Plan is moved. So it counts only without a repository to go by, and
/// only if the state directory does not know that the Plan `was_approved_here`.
pub fn other_than(
    directory: &Path,
    approved: &ApprovedDirectory,
    saved_in: Option<&Path>,
    was_approved_here: bool,
) -> Option<PathBuf> {
    let (base, path) = match git::top(directory).zip(approved.from_top.as_ref()) {
        Some(in_repository) => in_repository,
        None if was_approved_here => return None,
        None => saved_in.zip(approved.from_plan.as_ref())?,
    };
    let mut expected = base.to_owned();
    for step in Path::new(path).components() {
        match step {
            Component::ParentDir => _ = expected.pop(),
            Component::CurDir => {}
            name => expected.push(name),
        }
    }
    (expected != directory).then_some(expected)
}
