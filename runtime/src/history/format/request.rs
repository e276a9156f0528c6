//! What every kind of record has in common.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Bounds;
use crate::history::gate::Inspect;
use crate::protocol::Selection;

/// What one kind of record holds of its effect. A replay goes on only while these are equal.
pub(in crate::history) trait Request:
    Debug + Clone + PartialEq + Serialize + DeserializeOwned
{
    type Result: Debug + Clone + Serialize + DeserializeOwned + Inspect;
    const PLACES: Places;
    const IS_CHILD_COROUTINE: bool = false;

    /// Whether a secret in it would be out before its record reached the gate.
    fn is_sent_out(&self) -> bool {
        false
    }

    /// Roughly its size in bytes, if that can be large.
    fn weight(&self) -> usize {
        0
    }

    fn authority(&self) -> Option<&Selection> {
        None
    }

    fn bounds(&self) -> Option<Bounds> {
        None
    }
}

/// What the gate's message calls the two parts of a record.
pub(in crate::history) struct Places {
    pub request: &'static str,
    pub result: &'static str,
}
