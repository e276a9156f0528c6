//! Plan with a coding agent and run Executable Markdown, thousands of invocations at a time.
//!
//! A [`Host`] starts a [`Job`] and gives an [`Invocation`], which reports [`Event`]s, can be cancelled, and ends in a
//! [`Finished`] or a [`Failure`]. The host runs on threads of its own, so it works from any async runtime.
//!
//! ```
//! use std::sync::Arc;
//!
//! use xmd_actors::agents::Script;
//! use xmd_actors::questions::ApproveDrafts;
//! use xmd_actors::{Host, Job};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let host = Host::new()?;
//! let agent = Script::new([r#"<File path="Cargo.toml" as="manifest" />"#, "# Greet\n\nHello.\n"]);
//! let job = Job::plan(".", "Say hello").agent(Arc::new(agent)).questions(Arc::new(ApproveDrafts));
//! assert_eq!(host.start(job).outcome().await?.output, "# Greet\n\nHello.\n");
//! host.shutdown().await;
//! # Ok(())
//! # }
//! ```
//!
//! A host plugs in its own [`agents`], [`files`], [`questions`], history [`stores`] and [`Profile`].
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod adapters;
mod children;
mod host;
mod job;
mod ports;
mod supervisor;
mod sys;
pub mod workflow;

pub use adapters::sandbox::Sandbox;
pub use adapters::settings::SettingsError;
pub use async_trait::async_trait;
pub use host::{Host, HostBuilder};
pub use job::{Attachment, Canceller, CheckCommand, Finished, Invocation, Job, Project, Rehearsal};
pub use ports::{Terminal, TokenCap};
pub use workflow::Settings;
pub use xmd_runtime::base::{
    Diagnostic, ErrorCode, ErrorReport, Failure, HistoryError, Identity, NoPlan, Refusal, RefusalKind, Severity,
    visible,
};
pub use xmd_runtime::plan::revision_prompt;
pub use xmd_runtime::protocol::{
    Capability, Detail, Evaluation, Event, FileSize, FileStep, Limits, Observation, Phase, Preview, Profile, Report,
    Uncertainty, UnknownChange,
};

/// The agents and models that write Plans and answer `<Prompt>`.
pub mod agents {
    pub use crate::adapters::agents::{Options, Script, ScriptError, command, named};
    pub use crate::ports::{Agent, AgentError, Conversation, Permission, Permissions, Pulse, Reply, Role, Usage};
}

/// Where a run's files come from. The default is the working directory on disk; [`Files`](files::Files) shows another.
pub mod files {
    pub use tokio_util::sync::CancellationToken;
    pub use xmd_runtime::files::{
        AccessPolicy, Commit, Definition, Enclosing, Excerpt, FileChange, FileDiff, FileEntry, FileKind, FileOutline,
        FileVersion, GitCollector, GitQuery, GitResult, LineRange, LineSpan, Lookup, Match, MatchCollector,
        MatchContext, MatchCount, PathCollector, Patterns, Presence, Revision, Search, TextCollector, WorkspacePath,
    };

    pub use crate::adapters::disk::OtherDirectory;
    pub use crate::ports::{ComponentFiles, FileError, FileReader, Files, TempDir};
}

/// Where a run's questions go.
pub mod questions {
    pub use xmd_runtime::plan::CannotDrop;
    pub use xmd_runtime::protocol::{
        Action, ActionKind, Answer, CheckEnding, CheckResult, Decision, Foreseen, Part, Question, Review, Revision,
    };

    pub use crate::ports::{ApproveDrafts, Questions, Unanswered};
}

/// What is kept between commands: checkpoints to undo, failed runs to fix, and planning to continue.
pub mod state {
    pub use xmd_runtime::plan::Goal;

    pub use crate::adapters::state::{
        FailedRun, LoggedRun, RunStatus, Session, SessionPrompt, State, StateError, Undo, UndoTarget,
    };
    pub use crate::job::Checkpoint;
}

/// What a run did.
pub mod report {
    pub use xmd_runtime::protocol::{BranchCommit, ChangeKind, ChangedFile, RunFailure, RunReport, RunStep, StepKind};
}

/// Where journals and histories are kept.
///
/// A store only keeps bytes. Checksums, identities and torn lines are xmd's to deal with, so they hold for every store.
pub mod stores {
    pub use crate::adapters::stores::{FileStore, MemoryStore};
    pub use crate::ports::Store;
}

/// What the `xmd` command needs to draw and to read, and a host does not. It may change in any release.
#[doc(hidden)]
pub mod front_end {
    pub use xmd_runtime::base::{Decoder, decode, without_bom};
    pub use xmd_runtime::files::{DiffHunk, DiffLine};
    pub use xmd_runtime::plan::{Passage, commit_message, passages};
    pub use xmd_runtime::protocol::TestReport;
    pub use xmd_runtime::syntax::parse_duration;

    pub use crate::adapters::agents::statuses;
    pub use crate::job::Interface;
    pub use crate::sys::raise_descriptor_limit;
    pub use crate::workflow::doctor::Diagnosis;
    pub use crate::workflow::test_files::find_tests;
}
