//! The product, written once: plan, review, rehearse, run, go on and undo. A front end shows it and passes on answers.
//!
//! What a user asks for is [`Options`]. A [`Policy`] resolves them with the [`Settings`] of a directory, and is the
//! only thing that equips a job. A [`Task`] takes one [`Step`] after another under that policy.

mod agents;
mod answers;
mod branch;
mod changed_files;
pub(crate) mod doctor;
mod document;
mod error;
mod opening;
mod options;
mod outcome;
mod planning;
mod policy;
mod profiles;
mod progress;
mod relay;
mod rounds;
mod running;
mod sessions;
mod settings;
mod step;
mod task;
pub(crate) mod test_files;
mod writer;

pub use self::document::Document;
pub use self::error::{OptionError, TaskError};
pub use self::options::Options;
pub use self::outcome::{Cost, Planned, Ran};
pub use self::policy::Policy;
pub use self::progress::{Progress, Stage};
pub use self::relay::{CanAsk, Responder, Update};
pub use self::sessions::KeepSession;
pub use self::settings::Settings;
pub use self::step::Step;
pub use self::task::Task;
pub use crate::adapters::stores::{PlanFile, PlanFileError};
pub use crate::adapters::worktree::BranchError;
pub use crate::job::KeepApproval;
