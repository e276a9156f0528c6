//! What the first prompt says of the project, so that the agent's first request is not a guess.

use crate::protocol::CheckResult;

#[derive(Default)]
pub struct Briefing {
    /// How the check command went on the project as it is.
    pub check: Option<CheckResult>,
}
