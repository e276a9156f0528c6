//! Keeps the own tools of a `<Prompt>` agent from hidden files, whoever decides its other requests.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::task::spawn_blocking;

use crate::adapters::disk::{Exposure, PrivateFiles};
use crate::ports::{Permission, Permissions};

pub(super) struct WithoutHidden {
    /// The host's. Without them, only reads are allowed.
    pub permissions: Option<Arc<dyn Permissions>>,
    pub files: Arc<PrivateFiles>,
}

#[async_trait]
impl Permissions for WithoutHidden {
    async fn allow(&self, mut request: Permission) -> bool {
        if request.reads_only {
            let (files, asked) = (self.files.clone(), request.clone());
            match spawn_blocking(move || exposure(&files, &asked)).await {
                Ok(Exposure::None) => {}
                // The tool may or may not pass over them, so this is no longer a request that is safe to allow unseen.
                Ok(Exposure::HoldsHidden) => {
                    request.reads_only = false;
                    request.title += " (the directory holds hidden files)";
                }
                Ok(Exposure::Hidden) | Err(_) => return false,
            }
        }
        match &self.permissions {
            Some(permissions) => permissions.allow(request).await,
            None => request.reads_only,
        }
    }
}

fn exposure(files: &PrivateFiles, request: &Permission) -> Exposure {
    let of_paths = || request.paths.iter().filter_map(|path| files.exposure(path)).max();
    let words = request.title.split(|character: char| character.is_whitespace() || "\"'`(),".contains(character));
    let of_title = || words.filter(|word| !word.is_empty()).filter_map(|word| files.exposure(word.as_ref())).max();
    // A tool that names no file may look anywhere.
    let of_project = || files.exposure(files.directory());
    of_paths().or_else(of_title).or_else(of_project).unwrap_or(Exposure::None)
}
