//! Format 1: every kind of record, with what it holds of its request and the type of its result.
//!
//! A request holds only what the user's source decides. Packaged wording, time limits and the choice of agent stay out,
//! so that changing them leaves a history usable. Fields are written in the order in which they are declared.

mod changes;
mod files;
mod git;
mod planning;
mod processes;
mod request;
mod root;

pub(super) use self::changes::{
    ChangeStarted, FileCreate, FileDelete, FileEdit, FileList, FileMove, FileWrite, FilesSeen,
};
pub(super) use self::files::{FileOutline, FileRead, Glob, Grep, Syntax};
pub(super) use self::git::GitRead;
pub(super) use self::planning::{
    AgentTurn, Answer, Bounds, Briefing, Check, CheckCommand, Evaluation, Generated, PlanInformation, PlanStarted,
    Preview, Tokens, Usage,
};
pub(super) use self::processes::{Block, Command, CommandStarted, Daemon, Fetch, Release, TempDir};
use self::request::Places;
pub(super) use self::request::Request;
pub(super) use self::root::{Close, Retry, RootEnding, Script};
use crate::protocol::Directory;

/// The `<TempDir>` in which a step happened. The workspace itself is not written down.
fn recorded(directory: &Directory) -> Option<String> {
    directory.as_ref().map(|directory| directory.to_string_lossy().into_owned())
}
