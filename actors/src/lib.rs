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

mod agent;
pub mod agents;
mod child;
mod disk;
mod evaluator;
mod events;
mod executor;
pub mod files;
mod host;
mod http;
mod invocation;
mod job;
mod journal;
mod process;
mod project;
pub mod questions;
mod queue;
mod reader;
pub mod stores;
mod supervisor;
mod turnstile;

pub use async_trait::async_trait;
pub use executor::Terminal;
pub use host::{Host, HostBuilder};
pub use invocation::{Canceller, Finished, Invocation};
pub use job::Job;
pub use project::{Interface, Project};
pub use xmd_runtime::check::Report;
pub use xmd_runtime::diagnostic::{Diagnostic, Severity};
pub use xmd_runtime::event::{Detail, Event, Phase, TestReport};
pub use xmd_runtime::failure::{Failure, HistoryError, Identity, NoPlan};
pub use xmd_runtime::generated::{Capability, Evaluation, Limits, Observation, Profile};
pub use xmd_runtime::refusal::{Refusal, RefusalKind};
pub use xmd_runtime::syntax::parse_duration;
pub use xmd_runtime::visible::visible;
pub use xmd_runtime::vocabulary::Component;
