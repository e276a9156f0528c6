//! Looks paths up with a provider.

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::RefusalKind;
use xmd_runtime::files::{
    AccessPolicy, FileEntry, FileKind, FileVersion, Lookup, Lookups, PathCollector, Patterns, Presence, TextCollector,
    WorkspacePath, literal_pattern,
};
use xmd_runtime::protocol::InspectRequest;

use crate::ports::{FileError, FileReader};

/// A provider may hold a thread for the length of a call, so a long list is cut into several.
const PATHS_PER_CALL: usize = 64;

pub async fn inspect(
    reader: &dyn FileReader,
    request: InspectRequest,
    cancel: &CancellationToken,
) -> Result<Lookups, FileError> {
    let InspectRequest { paths, mut max_bytes, is_essential, access, .. } = request;
    // A lookup is no part of any result.
    let access = access.unbounded();
    let mut lookups = Lookups::new();
    for paths in paths.chunks(PATHS_PER_CALL) {
        let found = reader.inspect(paths.to_vec(), max_bytes, access.clone(), cancel).await?;
        for (path, mut lookup) in paths.iter().zip(found) {
            if is_essential && matches!(lookup, Lookup::Unsupported) {
                lookup = by_reading(reader, path, &access, cancel).await?;
            }
            if let Lookup::Found(FileEntry { presence: Presence::Read(version), .. }) = &mut lookup {
                max_bytes = max_bytes.saturating_sub(version.content.len() as u64);
            }
            lookups.insert(path.to_string(), lookup);
        }
    }
    Ok(lookups)
}

/// A refusal does not say whether the file is missing or cannot be read, so a glob for its name decides.
async fn by_reading(
    reader: &dyn FileReader,
    path: &WorkspacePath,
    access: &AccessPolicy,
    cancel: &CancellationToken,
) -> Result<Lookup, FileError> {
    let found = |presence| Ok(Lookup::Found(FileEntry::new(path.as_str(), presence)));
    let refusal = match reader.read(TextCollector::new(path.clone(), None, access.clone()), cancel).await {
        Ok(excerpt) => return found(Presence::Read(FileVersion::new(FileKind::Regular, excerpt.text.into_bytes()))),
        Err(FileError::Refused(refusal)) => refusal,
        Err(other) => return Err(other),
    };
    let itself = Patterns::parse(vec![literal_pattern(path.as_str())], Vec::new(), false)?;
    if refusal.kind == RefusalKind::ReadFailed
        && reader.glob(PathCollector::new(itself, access.clone()), cancel).await?.is_empty()
    {
        return found(Presence::Missing);
    }
    Ok(Lookup::Refused(refusal))
}
