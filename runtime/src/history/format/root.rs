//! The records that concern the run itself.

use serde::{Deserialize, Serialize};

use super::{Places, Request};
use crate::base::digest;
use crate::protocol::Variation;

/// JavaScript that read the clock, drew a random number or had a time limit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Script {
    code: String,
}

impl Script {
    pub fn of(code: &str) -> Self {
        Self { code: digest([code]) }
    }
}

impl Request for Script {
    type Result = Variation;
    const PLACES: Places = Places { request: "a record", result: "a record" };
}

/// Voids the records from its `seq` on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retry {}

impl Request for Retry {
    type Result = ();
    const PLACES: Places = Places { request: "a record", result: "a record" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Close {
    pub ending: RootEnding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RootEnding {
    Done,
    NoPlan,
}

impl Request for Close {
    type Result = ();
    const PLACES: Places = Places { request: "a record", result: "a record" };
}
