//! What `<Git.Diff>`, `<Git.Log>` and `<Git.Show>` ask for and yield, whichever provider answers them.

mod collector;
mod file_diff;
mod query;
mod result;

pub use collector::GitCollector;
pub use file_diff::FileDiff;
pub use query::{GitQuery, Revision};
pub(crate) use result::GitValue;
pub use result::{Commit, GitResult};
