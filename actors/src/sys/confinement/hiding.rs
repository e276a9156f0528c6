//! Hides directories from a process, and confines it in no other way.

use std::path::PathBuf;

use tokio::task::spawn_blocking;

use super::{IS_MACOS, Unavailable, bubblewrap, seatbelt, try_out};
use crate::sys::Wrapper;

#[derive(Debug, Clone, Default)]
pub struct Hiding {
    /// By their real paths.
    pub directories: Vec<PathBuf>,
    /// What stays as it is inside them.
    pub kept: Vec<PathBuf>,
}

impl Hiding {
    /// Succeeds only once a process has run under the wrapper.
    pub async fn wrapper(self) -> Result<Wrapper, Unavailable> {
        let wrapper = match IS_MACOS {
            true => seatbelt::hiding(&self),
            false => {
                spawn_blocking(move || bubblewrap::hiding(&self)).await.unwrap_or(Err(bubblewrap::NOT_INSTALLED))?
            }
        };
        try_out(&wrapper).await.map(|()| wrapper)
    }
}
