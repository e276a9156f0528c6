//! Answers one read from a provider.

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Refusal, RefusalKind};
use xmd_runtime::files::{
    AccessPolicy, FileOutline, GitCollector, LineRange, Lookup, MatchCollector, PathCollector, TextCollector,
    WorkspacePath,
};
use xmd_runtime::protocol::{FileSize, InspectRequest, Observation, Read};

use super::inspect::inspect;
use super::nearest;
use crate::job::Workspace;
use crate::ports::{FileError, FileReader};

pub(super) async fn observe(
    reader: &dyn FileReader,
    workspace: &Workspace,
    read: Read,
    access: AccessPolicy,
    cancel: &CancellationToken,
) -> Result<Observation, FileError> {
    match read {
        Read::File { path, lines, optional } => file(reader, path, lines, optional, access, cancel).await,
        Read::Outline { path, lines, optional } => {
            let whole = file(reader, path.clone(), None, optional, access.bounded(FileOutline::MAX_BYTES), cancel);
            match Box::pin(whole).await {
                // `lines` and `<Grep>` could not find the lines that an outline would name.
                Ok(Observation::File(excerpt)) if has_only_lone_crs(&excerpt.text) => {
                    let message = format!(
                        "`{path}` has no outline, since its lines end in a CR alone, and only an LF ends a line. Read \
                         it whole"
                    );
                    Err(Refusal::read_failed(message).into())
                }
                Ok(Observation::File(excerpt)) => {
                    let token = cancel.clone();
                    let outline = workspace.long_call(cancel, move || FileOutline::of(excerpt, lines.as_ref(), &token));
                    Box::pin(outline).await.map(Observation::Outline)
                }
                Err(FileError::Refused(refusal)) if refusal.kind == RefusalKind::Overflow => {
                    let mebibytes = FileOutline::MAX_BYTES >> 20;
                    let message = format!(
                        "`{path}` has no outline, since it takes more than {mebibytes} MiB. Use `<Grep>` or `lines`"
                    );
                    Err(Refusal::read_failed(message).into())
                }
                other => other,
            }
        }
        Read::Glob { patterns, sizes } => {
            let paths = reader.glob(PathCollector::new(patterns, access.clone()), cancel).await?;
            if sizes { Box::pin(with_sizes(reader, paths, access, cancel)).await } else { Ok(Observation::Glob(paths)) }
        }
        Read::Git(query) => reader.git(GitCollector::new(*query, access), cancel).await.map(Observation::Git),
        Read::Grep(search) => {
            let matches = reader.grep(MatchCollector::new(search.clone(), access), cancel).await?;
            Ok(Observation::of_search(&search, matches))
        }
    }
}

fn has_only_lone_crs(text: &str) -> bool {
    let text = text.trim_end();
    !text.contains('\n') && text.contains('\r')
}

async fn file(
    reader: &dyn FileReader,
    path: WorkspacePath,
    lines: Option<LineRange>,
    optional: bool,
    access: AccessPolicy,
    cancel: &CancellationToken,
) -> Result<Observation, FileError> {
    match reader.read(TextCollector::new(path.clone(), lines, access.clone()), cancel).await {
        Err(FileError::Refused(refusal))
            if refusal.kind == RefusalKind::ReadFailed && (optional || access.generated) =>
        {
            Box::pin(after_failed_read(reader, path, optional, refusal, access, cancel)).await
        }
        read => read.map(Observation::File),
    }
}

/// A file that is missing is no fault if it is optional, and otherwise an agent is told which ones it may have meant.
async fn after_failed_read(
    reader: &dyn FileReader,
    path: WorkspacePath,
    optional: bool,
    refusal: Refusal,
    access: AccessPolicy,
    cancel: &CancellationToken,
) -> Result<Observation, FileError> {
    let request =
        InspectRequest { is_essential: optional, access: access.clone(), ..InspectRequest::new(vec![path.clone()], 0) };
    let found = inspect(reader, request, cancel).await?;
    if !matches!(found.get(path.as_written()), Some(Lookup::Found(entry)) if entry.size().is_none()) {
        return Err(refusal.into());
    }
    if optional {
        return Ok(Observation::MissingFile);
    }
    let nearest = nearest::paths(reader, &path, access, cancel).await?;
    let nearest =
        if nearest.is_empty() { String::new() } else { format!(". The nearest are `{}`", nearest.join("`, `")) };
    Err(Refusal::read_failed(format!("{}{nearest}. With `optional`, a missing file is null", refusal.message)).into())
}

async fn with_sizes(
    reader: &dyn FileReader,
    paths: Vec<String>,
    access: AccessPolicy,
    cancel: &CancellationToken,
) -> Result<Observation, FileError> {
    let parsed = paths.iter().map(|path| WorkspacePath::parse(path)).collect::<Result<_, _>>()?;
    let found =
        inspect(reader, InspectRequest { is_essential: true, access, ..InspectRequest::new(parsed, 0) }, cancel)
            .await?;
    // A file may have gone since it was listed.
    let sized = |path: String| match found.get(&path)? {
        Lookup::Found(entry) => Some(FileSize::new(path, entry.size()?)),
        _ => None,
    };
    Ok(Observation::Sizes(paths.into_iter().filter_map(sized).collect()))
}
