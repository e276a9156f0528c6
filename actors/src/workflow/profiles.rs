//! What requests may read, by what the user has said about searching.
//!
//! A history goes on with the authority that it was recorded with, unless that goes against what the user says now.

use std::sync::{Arc, LazyLock};

use xmd_runtime::protocol::{Capability, Profile};

pub(super) static DEFAULT: LazyLock<Arc<Profile>> =
    LazyLock::new(|| with_search().or_as_recorded(Profile::standard()).into());

pub(super) static WITH_SEARCH: LazyLock<Arc<Profile>> = LazyLock::new(|| with_search().into());

pub(super) static WITHOUT_SEARCH: LazyLock<Arc<Profile>> = LazyLock::new(|| Profile::standard().into());

/// In some stored histories, searching meant `<Grep>` alone.
fn with_search() -> Profile {
    Profile::searching().or_as_recorded(Profile::standard().admit("read", [Capability::Grep]))
}
