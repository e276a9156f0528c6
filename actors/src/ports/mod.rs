//! The traits that a host plugs in.

mod agent;
mod files;
mod questions;
mod store;
mod terminal;
mod token_cap;

pub use agent::{Agent, AgentError, Conversation, Permission, Permissions, Pulse, Reply, Role, Usage};
pub(crate) use agent::{MAX_REPLY_BYTES, limit_reply};
pub use files::{ComponentFiles, FileError, FileReader, Files, TempDir};
pub use questions::{ApproveDrafts, Questions, Unanswered};
pub use store::Store;
pub use terminal::Terminal;
pub use token_cap::TokenCap;
