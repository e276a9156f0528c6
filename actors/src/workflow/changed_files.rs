//! Finds the files that are no longer as the agent knows them from earlier rounds. This blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use xmd_runtime::files::{AgentReads, FileEntry, Lookup, Presence, WorkspacePath};
use xmd_runtime::plan::Round;
use xmd_runtime::protocol::{ChangedFile, InspectRequest};

use crate::adapters::disk::{PrivateFiles, inspect_directory};
use crate::adapters::state::digest_of_file;
use crate::job::Project;

/// A command can change thousands of files, and the agent is told of only a hundred.
const MAX_FOLLOWED: usize = 1000;

/// The digest of each of these files as it is now. Hidden ones, such as a build's products, the agent cannot read again.
pub(super) fn digests(project: &Project, changes: &[ChangedFile]) -> BTreeMap<String, Option<String>> {
    let Project { directory, privacy, .. } = project;
    let paths: Vec<_> = changes.iter().map(|file| &file.path).filter(|path| !path.ends_with('/')).collect();
    let are_hidden = PrivateFiles::new(directory, privacy.clone()).are_hidden(paths.iter().map(Path::new));
    let visible = paths.into_iter().zip(are_hidden).filter(|(_, is_hidden)| !is_hidden).take(MAX_FOLLOWED);
    visible.map(|(path, _)| (path.clone(), digest_of_file(&directory.join(path)))).collect()
}

/// The files that are not as the task's runs left them. With the `reads` of an open conversation, a file that the agent
/// has read counts only if it is not as it was read either.
pub(super) fn since(directory: &Path, rounds: &[Round], reads: Option<&AgentReads>) -> Vec<String> {
    let standing = rounds.iter().flat_map(|round| &round.runs).filter(|run| !run.is_undone);
    let left: BTreeMap<_, _> = standing.flat_map(|run| &run.left).map(|(path, digest)| (&**path, digest)).collect();
    let is_as_left = |path: &str| left.get(path).is_some_and(|left| **left == digest_of_file(&directory.join(path)));
    let is_as_read = |path: &str| reads.is_some_and(|reads| is_as_read(directory, path, reads));
    let known: BTreeSet<_> = left.keys().copied().chain(reads.into_iter().flat_map(AgentReads::paths)).collect();
    known.into_iter().filter(|path| !is_as_left(path) && !is_as_read(path)).map(str::to_owned).collect()
}

fn is_as_read(directory: &Path, path: &str, reads: &AgentReads) -> bool {
    let Some(parsed) = WorkspacePath::parse(path).ok().filter(|_| reads.has(path)) else { return false };
    let found = inspect_directory(directory, &[parsed], InspectRequest::MAX_BYTES);
    match found.as_deref() {
        Ok([Lookup::Found(FileEntry { presence: Presence::Read(version), .. })]) => {
            !reads.is_outdated(path, &version.content)
        }
        Ok([Lookup::Found(FileEntry { presence: Presence::Missing | Presence::BelowFile, .. })]) => {
            !reads.has_text_of(path)
        }
        _ => false,
    }
}
