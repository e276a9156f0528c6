//! Lists the files of a wide change, with a document's own authority.

use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Failure, RefusalKind, panicked};
use xmd_runtime::check::Outline;
use xmd_runtime::files::{AccessPolicy, Lookup, MatchCollector, Search, TextCollector, WideChange, WorkspacePath};
use xmd_runtime::protocol::{Directory, EffectResult, InspectRequest, ListEffects, ListRequest};

use super::{Project, Workspace};
use crate::adapters::disk::Lanes;
use crate::adapters::git::IgnoredPaths;
use crate::ports::{FileError, FileReader};

impl Workspace {
    /// `reader` is that of the request's directory.
    pub async fn list(
        &self,
        reader: &dyn FileReader,
        ListRequest { change, planned, directory }: ListRequest,
        cancel: &CancellationToken,
    ) -> Result<Vec<String>, FileError> {
        let mut paths = match (&change, change.search()?) {
            (_, Some(search)) => self.files_to_edit(reader, &change, search, cancel).await?,
            (WideChange::MoveDirectory { path, .. }, _)
                if planned.is_empty() && is_no_directory(reader, path, cancel).await? =>
            {
                Vec::new()
            }
            _ => reader.glob(change.collector()?, cancel).await?,
        };
        match change {
            WideChange::MoveDirectory { .. } => paths.extend(planned),
            _ => paths.extend(self.without_ignored(planned, &directory, cancel).await?),
        }
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    async fn files_to_edit(
        &self,
        reader: &dyn FileReader,
        change: &WideChange,
        search: Search,
        cancel: &CancellationToken,
    ) -> Result<Vec<String>, FileError> {
        let (change, mut paths) = (Arc::new(change.clone()), Vec::new());
        for candidate in reader.grep(MatchCollector::new(search, AccessPolicy::default()), cancel).await? {
            let access = AccessPolicy::default().bounded(InspectRequest::MAX_BYTES as usize);
            let text = TextCollector::new(WorkspacePath::parse(&candidate.path)?, None, access);
            let is_edited = match reader.read(text, cancel).await {
                Ok(excerpt) => {
                    let (change, path) = (change.clone(), candidate.path.clone());
                    self.long_call(cancel, move || change.edits(&path, excerpt.text.as_bytes())).await?
                }
                // One that is too large stays in the list, so that the edit is refused and does not miss it.
                Err(FileError::Refused(refusal)) => refusal.kind == RefusalKind::Overflow,
                Err(other) => return Err(other),
            };
            paths.extend(is_edited.then_some(candidate.path));
        }
        Ok(paths)
    }

    async fn without_ignored(
        &self,
        mut paths: Vec<String>,
        directory: &Directory,
        cancel: &CancellationToken,
    ) -> Result<Vec<String>, FileError> {
        if paths.is_empty() || !self.is_on_disk() {
            return Ok(paths);
        }
        let (project, view) = (self.path(directory).to_owned(), self.location(directory).to_owned());
        self.long_call(cancel, move || {
            let mut rules = IgnoredPaths::new(&project, &view);
            paths.retain(|path| rules.ignored_part(path).is_none());
            paths
        })
        .await
    }
}

/// Most moves are of a file, and need no walk.
async fn is_no_directory(
    reader: &dyn FileReader,
    path: &WorkspacePath,
    cancel: &CancellationToken,
) -> Result<bool, FileError> {
    let found = reader.inspect(vec![path.clone()], 0, AccessPolicy::default(), cancel).await?;
    Ok(matches!(found[..], [Lookup::Found(_)]))
}

/// Lists for a caller that has no invocation.
struct Direct(Workspace);

#[async_trait(?Send)]
impl ListEffects for Direct {
    async fn list(&self, request: ListRequest) -> EffectResult<Vec<String>> {
        Ok(self.0.list(&*self.0.files.reader(), request, &CancellationToken::new()).await?)
    }
}

/// This blocks. It takes a thread of its own, since the caller's may be that of an async runtime.
pub(super) fn expand_on_disk(outline: &mut Outline, project: &Project) -> Result<(), Failure> {
    if !outline.needs_listing() {
        return Ok(());
    }
    let expand = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        let runtime = runtime.map_err(|error| Failure::Provider(format!("the files cannot be listed: {error}")))?;
        let files = Direct(Workspace::find(project.clone(), None, Lanes::new(1))?);
        runtime.block_on(outline.expand(&files, &None))
    };
    std::thread::scope(|scope| scope.spawn(expand).join()).map_err(|_| panicked("the listing of files"))?
}
