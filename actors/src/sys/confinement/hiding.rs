//! Hides directories from a process, and confines it in no other way.

use tokio::task::spawn_blocking;

use super::{Hiding, IS_MACOS, Unavailable, bubblewrap, seatbelt, try_out};
use crate::sys::Wrapper;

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
