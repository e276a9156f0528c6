//! What the first prompt says of the project, so that the agent's first request is not a guess.

use std::sync::Arc;

use crate::protocol::CheckResult;

#[derive(Default)]
pub struct Briefing {
    /// Its files, its rules, its repository and its commands. It may be empty.
    pub project: Arc<str>,
    /// How the check command went on the project as it is.
    pub check: Option<CheckResult>,
}
