//! Finds the files that an agent may have meant by a path that does not exist.

use std::pin::pin;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use xmd_runtime::files::{AccessPolicy, PathCollector, Patterns, WorkspacePath, literal_pattern, nearest_paths};

use crate::ports::{FileError, FileReader};

/// In a huge tree the hint is left out, so that it cannot turn the refusal into a timeout.
const MAX_TIME: Duration = Duration::from_secs(1);
const MAX_LISTED_BYTES: usize = 256 << 10;

/// The candidates are the files in the same directory, and those of the same name anywhere, whatever their extension.
pub(super) async fn paths(
    reader: &dyn FileReader,
    missing: &WorkspacePath,
    access: AccessPolicy,
    cancel: &CancellationToken,
) -> Result<Vec<String>, FileError> {
    let (directory, name) = missing.as_str().split_at(missing.as_str().rfind('/').map_or(0, |slash| slash + 1));
    let stem =
        literal_pattern(name.rsplit_once('.').map_or(name, |(stem, _)| if stem.is_empty() { name } else { stem }));
    let include = vec![
        format!("{}*", literal_pattern(directory)),
        format!("**/{stem}"),
        format!("**/{stem}.*"),
        format!("**/{stem}/*"),
    ];
    let Ok(patterns) = Patterns::parse(include, Vec::new(), true) else { return Ok(Vec::new()) };

    let give_up = cancel.child_token();
    let mut glob = pin!(reader.glob(PathCollector::new(patterns, access.bounded(MAX_LISTED_BYTES)), &give_up));
    let listed = match tokio::time::timeout(MAX_TIME, &mut glob).await {
        Ok(listed) => listed,
        Err(_) => {
            give_up.cancel();
            glob.await
        }
    };
    match listed {
        Ok(candidates) => Ok(nearest_paths(missing, candidates)),
        Err(FileError::Cancelled | FileError::Refused(_)) if !cancel.is_cancelled() => Ok(Vec::new()),
        Err(other) => Err(other),
    }
}
