//! The public API of xmd-actors at commit 55f1cf8. Written by `scripts/record-api`: do not edit.
//!
//! The compiler makes the check. An error in this file means that a host of that release would no longer build.

#![allow(deprecated, unused, clippy::all)]

mod canceller {
    use xmd_actors::Canceller as _;
    fn cancel<'this>() {
        let _: fn(&'this xmd_actors::Canceller) -> () = xmd_actors::Canceller::cancel;
    }
    fn has_traits_0(
        value: xmd_actors::Canceller,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod capability {
    use xmd_actors::Capability as _;
    fn has_variants(value: xmd_actors::Capability) {
        match value {
            xmd_actors::Capability::ReadFile => {}
            xmd_actors::Capability::Glob => {}
            xmd_actors::Capability::Grep => {}
            xmd_actors::Capability::Syntax => {}
            xmd_actors::Capability::WriteFile => {}
            xmd_actors::Capability::DeleteFile => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Capability,
    ) -> impl Clone
    + Copy
    + Eq
    + Ord
    + PartialEq
    + PartialOrd
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod component {
    use xmd_actors::Component as _;
    fn has_fields(value: xmd_actors::Component) {
        let _: *const String = &raw const value.name;
        let _: *const Option<String> = &raw const value.file;
        let _: *const Vec<String> = &raw const value.forms;
        let _: *const String = &raw const value.summary;
        let _: *const String = &raw const value.documentation;
    }
    fn has_traits_0(
        value: xmd_actors::Component,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod detail {
    use xmd_actors::Detail as _;
    fn has_variants(value: xmd_actors::Detail) {
        match value {
            xmd_actors::Detail::Request(a0, a1) => {
                let _: *const std::sync::Arc<str> = &raw const a0;
                let _: *const Result<std::sync::Arc<xmd_actors::Evaluation>, xmd_actors::Refusal> = &raw const a1;
            }
            xmd_actors::Detail::Draft(a0) => {
                let _: *const std::sync::Arc<str> = &raw const a0;
            }
            xmd_actors::Detail::Diagnostics(a0) => {
                let _: *const Vec<xmd_actors::Diagnostic> = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Detail,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod diagnostic {
    use xmd_actors::Diagnostic as _;
    fn has_fields(value: xmd_actors::Diagnostic) {
        let _: *const xmd_actors::Severity = &raw const value.severity;
        let _: *const String = &raw const value.code;
        let _: *const String = &raw const value.message;
        let _: *const String = &raw const value.file;
        let _: *const usize = &raw const value.line;
        let _: *const usize = &raw const value.column;
        let _: *const String = &raw const value.source;
        let _: *const (usize, usize) = &raw const value.highlight;
        let _: *const Option<String> = &raw const value.hint;
    }
    fn is_error<'this>() {
        let _: fn(&'this xmd_actors::Diagnostic) -> bool = xmd_actors::Diagnostic::is_error;
    }
    fn render<'this>() {
        let _: fn(&'this xmd_actors::Diagnostic, bool) -> String = xmd_actors::Diagnostic::render;
    }
    fn has_traits_0(
        value: xmd_actors::Diagnostic,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod error_code {
    use xmd_actors::ErrorCode as _;
    fn has_variants(value: xmd_actors::ErrorCode) {
        match value {
            xmd_actors::ErrorCode::Document => {}
            xmd_actors::ErrorCode::Usage => {}
            xmd_actors::ErrorCode::Settings => {}
            xmd_actors::ErrorCode::Stopped => {}
            xmd_actors::ErrorCode::DraftProblems => {}
            xmd_actors::ErrorCode::TooManyRequests => {}
            xmd_actors::ErrorCode::TokenCap => {}
            xmd_actors::ErrorCode::RefusedMalformed => {}
            xmd_actors::ErrorCode::RefusedUnauthorized => {}
            xmd_actors::ErrorCode::RefusedReadFailed => {}
            xmd_actors::ErrorCode::RefusedTimeout => {}
            xmd_actors::ErrorCode::RefusedOverflow => {}
            xmd_actors::ErrorCode::RefusedFailed => {}
            xmd_actors::ErrorCode::MissingProfile => {}
            xmd_actors::ErrorCode::AgentUnavailable => {}
            xmd_actors::ErrorCode::AgentNotLoggedIn => {}
            xmd_actors::ErrorCode::AgentCutOff => {}
            xmd_actors::ErrorCode::AgentUsedTool => {}
            xmd_actors::ErrorCode::AgentSilent => {}
            xmd_actors::ErrorCode::AgentFailed => {}
            xmd_actors::ErrorCode::Unanswered => {}
            xmd_actors::ErrorCode::Provider => {}
            xmd_actors::ErrorCode::HistoryStale => {}
            xmd_actors::ErrorCode::HistoryCorrupt => {}
            xmd_actors::ErrorCode::HistoryInterrupted => {}
            xmd_actors::ErrorCode::HistoryLostWrites => {}
            xmd_actors::ErrorCode::HistoryUnusable => {}
            xmd_actors::ErrorCode::Store => {}
            xmd_actors::ErrorCode::Checkpoint => {}
            xmd_actors::ErrorCode::Sandbox => {}
            xmd_actors::ErrorCode::Secret => {}
            xmd_actors::ErrorCode::Cancelled => {}
            xmd_actors::ErrorCode::QueueFull => {}
            xmd_actors::ErrorCode::TimedOut => {}
            xmd_actors::ErrorCode::Teardown => {}
            xmd_actors::ErrorCode::NothingToUndo => {}
            xmd_actors::ErrorCode::LaterWork => {}
            xmd_actors::ErrorCode::UndoUnfinished => {}
            xmd_actors::ErrorCode::Busy => {}
            xmd_actors::ErrorCode::State => {}
            xmd_actors::ErrorCode::Failed => {}
            xmd_actors::ErrorCode::Unexpected => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::ErrorCode,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod error_report {
    use xmd_actors::ErrorReport as _;
    fn has_fields(value: xmd_actors::ErrorReport) {
        let _: *const xmd_actors::ErrorCode = &raw const value.code;
        let _: *const String = &raw const value.message;
        let _: *const Option<String> = &raw const value.file;
        let _: *const Option<usize> = &raw const value.line;
        let _: *const Vec<xmd_actors::Diagnostic> = &raw const value.diagnostics;
    }
    fn new<A1: std::string::ToString>() {
        let _: fn(xmd_actors::ErrorCode, A1) -> xmd_actors::ErrorReport = xmd_actors::ErrorReport::new;
    }
    fn has_traits_0(
        value: xmd_actors::ErrorReport,
    ) -> impl Clone
    + Eq
    + From<&'static xmd_actors::Failure>
    + From<&'static xmd_actors::SettingsError>
    + From<&'static xmd_actors::state::StateError>
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod evaluation {
    use xmd_actors::Evaluation as _;
    fn has_fields(value: xmd_actors::Evaluation) {
        let _: *const Vec<xmd_actors::Observation> = &raw const value.observations;
        let _: *const String = &raw const value.output;
    }
    fn has_traits_0(
        value: xmd_actors::Evaluation,
    ) -> impl Clone
    + Default
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod event {
    use xmd_actors::Event as _;
    fn has_variants(value: xmd_actors::Event) {
        match value {
            xmd_actors::Event::Output(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Event::Stderr(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Event::Warning(a0) => {
                let _: *const Box<xmd_actors::Diagnostic> = &raw const a0;
            }
            xmd_actors::Event::Replaying => {}
            xmd_actors::Event::Phase(a0) => {
                let _: *const xmd_actors::Phase = &raw const a0;
            }
            xmd_actors::Event::Detail(a0) => {
                let _: *const xmd_actors::Detail = &raw const a0;
            }
            xmd_actors::Event::Turn(a0) => {
                let _: *const Option<xmd_actors::agents::Usage> = &raw const a0;
            }
            xmd_actors::Event::Test(a0) => {
                let _: *const Box<xmd_actors::TestReport> = &raw const a0;
            }
            xmd_actors::Event::ReplayedTurn(a0) => {
                let _: *const Option<xmd_actors::agents::Usage> = &raw const a0;
            }
            xmd_actors::Event::Checkpointing => {}
            xmd_actors::Event::Step(a0) => {
                let _: *const Box<xmd_actors::report::RunStep> = &raw const a0;
            }
            xmd_actors::Event::StepEnded(a0) => {
                let _: *const Box<xmd_actors::report::RunStep> = &raw const a0;
            }
            xmd_actors::Event::Notice(a0) => {
                let _: *const String = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Event,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod failure {
    use xmd_actors::Failure as _;
    fn has_variants(value: xmd_actors::Failure) {
        match value {
            xmd_actors::Failure::Document(a0) => {
                let _: *const Vec<xmd_actors::Diagnostic> = &raw const a0;
            }
            xmd_actors::Failure::Usage(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Failure::NoPlan(a0) => {
                let _: *const xmd_actors::NoPlan = &raw const a0;
            }
            xmd_actors::Failure::Refused(a0) => {
                let _: *const xmd_actors::Refusal = &raw const a0;
            }
            xmd_actors::Failure::MissingProfile => {}
            xmd_actors::Failure::Agent(a0) => {
                let _: *const xmd_actors::agents::AgentError = &raw const a0;
            }
            xmd_actors::Failure::Unanswered(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Failure::Provider(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Failure::History(a0) => {
                let _: *const xmd_actors::HistoryError = &raw const a0;
            }
            xmd_actors::Failure::Store(a0) => {
                let _: *const std::sync::Arc<std::io::Error> = &raw const a0;
            }
            xmd_actors::Failure::Checkpoint(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Failure::Sandbox(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Failure::Secret { rule, place, file, .. } => {
                let _: *const String = &raw const rule;
                let _: *const String = &raw const place;
                let _: *const Option<String> = &raw const file;
            }
            xmd_actors::Failure::Cancelled => {}
            xmd_actors::Failure::TimedOut => {}
            xmd_actors::Failure::Teardown { reason, after, .. } => {
                let _: *const String = &raw const reason;
                let _: *const Option<Box<xmd_actors::Failure>> = &raw const after;
            }
            xmd_actors::Failure::Unexpected(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Failure::QueueFull => {}
            _ => {}
        }
    }
    fn code<'this>() {
        let _: fn(&'this xmd_actors::Failure) -> xmd_actors::ErrorCode = xmd_actors::Failure::code;
    }
    fn has_traits_0(
        value: xmd_actors::Failure,
    ) -> impl Clone
    + From<xmd_actors::HistoryError>
    + From<xmd_actors::NoPlan>
    + From<xmd_actors::agents::AgentError>
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display {
        value
    }
}

mod file_size {
    use xmd_actors::FileSize as _;
    fn has_fields(value: xmd_actors::FileSize) {
        let _: *const String = &raw const value.path;
        let _: *const u64 = &raw const value.bytes;
    }
    fn new() {
        let _: fn(String, u64) -> xmd_actors::FileSize = xmd_actors::FileSize::new;
    }
    fn has_traits_0(
        value: xmd_actors::FileSize,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod finished {
    use xmd_actors::Finished as _;
    fn has_fields(value: xmd_actors::Finished) {
        let _: *const String = &raw const value.output;
        let _: *const Option<std::sync::Arc<xmd_actors::Evaluation>> = &raw const value.evaluation;
        let _: *const Option<serde_json::Value> = &raw const value.value;
    }
    fn has_traits_0(
        value: xmd_actors::Finished,
    ) -> impl Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe
    {
        value
    }
}

mod history_error {
    use xmd_actors::HistoryError as _;
    fn has_variants(value: xmd_actors::HistoryError) {
        match value {
            xmd_actors::HistoryError::Stale(a0) => {
                let _: *const xmd_actors::Identity = &raw const a0;
            }
            xmd_actors::HistoryError::Corrupt(a0) => {
                let _: *const usize = &raw const a0;
            }
            xmd_actors::HistoryError::Journal => {}
            xmd_actors::HistoryError::NewerFormat(a0) => {
                let _: *const u64 = &raw const a0;
            }
            xmd_actors::HistoryError::Interrupted(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::HistoryError::TempDirGone => {}
            xmd_actors::HistoryError::LostWrites(a0) => {
                let _: *const Vec<String> = &raw const a0;
            }
            xmd_actors::HistoryError::NotReplayable => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::HistoryError,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod host {
    use xmd_actors::Host as _;
    fn new() {
        let _: fn() -> std::io::Result<xmd_actors::Host> = xmd_actors::Host::new;
    }
    fn builder() {
        let _: fn() -> xmd_actors::HostBuilder = xmd_actors::Host::builder;
    }
    fn start<'this>() {
        let _: fn(&'this xmd_actors::Host, xmd_actors::Job) -> xmd_actors::Invocation = xmd_actors::Host::start;
    }
    fn cancel_all<'this>() {
        let _: fn(&'this xmd_actors::Host) -> () = xmd_actors::Host::cancel_all;
    }
    fn call_shutdown<'this>(a0: &'this xmd_actors::Host) -> impl Future<Output = ()> + Send {
        xmd_actors::Host::shutdown(a0)
    }
    fn has_traits_0(value: xmd_actors::Host) -> impl Clone + Send + Sync + Unpin {
        value
    }
}

mod host_builder {
    use xmd_actors::HostBuilder as _;
    fn arbiters() {
        let _: fn(xmd_actors::HostBuilder, usize) -> xmd_actors::HostBuilder = xmd_actors::HostBuilder::arbiters;
    }
    fn max_running() {
        let _: fn(xmd_actors::HostBuilder, usize) -> xmd_actors::HostBuilder = xmd_actors::HostBuilder::max_running;
    }
    fn max_queued() {
        let _: fn(xmd_actors::HostBuilder, usize) -> xmd_actors::HostBuilder = xmd_actors::HostBuilder::max_queued;
    }
    fn runtime<A1: Fn() -> std::io::Result<tokio::runtime::Runtime> + Send + Sync + 'static>() {
        let _: fn(xmd_actors::HostBuilder, A1) -> xmd_actors::HostBuilder = xmd_actors::HostBuilder::runtime;
    }
    fn slow_work<A1: Fn(Box<dyn FnOnce() + Send>) + Send + Sync + 'static>() {
        let _: fn(xmd_actors::HostBuilder, A1) -> xmd_actors::HostBuilder = xmd_actors::HostBuilder::slow_work;
    }
    fn build() {
        let _: fn(xmd_actors::HostBuilder) -> std::io::Result<xmd_actors::Host> = xmd_actors::HostBuilder::build;
    }
    fn has_traits_0(value: xmd_actors::HostBuilder) -> impl Send + Sync + Unpin {
        value
    }
}

mod identity {
    use xmd_actors::Identity as _;
    fn has_variants(value: xmd_actors::Identity) {
        match value {
            xmd_actors::Identity::Source => {}
            xmd_actors::Identity::SelectedAuthority => {}
            xmd_actors::Identity::LexicalReference => {}
            xmd_actors::Identity::FilesystemScope => {}
            xmd_actors::Identity::CaptureFormat => {}
            xmd_actors::Identity::Bounds => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Identity,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod interface {
    use xmd_actors::Interface as _;
    fn has_fields(value: xmd_actors::Interface) {
        let _: *const Option<String> = &raw const value.description;
        let _: *const serde_json::Value = &raw const value.props;
        let _: *const Vec<String> = &raw const value.targets;
    }
    fn of() {
        let _: fn(&str) -> xmd_actors::Interface = xmd_actors::Interface::of;
    }
    fn has_traits_0(
        value: xmd_actors::Interface,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod invocation {
    use xmd_actors::Invocation as _;
    fn call_next_event<'this>(
        a0: &'this mut xmd_actors::Invocation,
    ) -> impl Future<Output = Option<xmd_actors::Event>> + Send {
        xmd_actors::Invocation::next_event(a0)
    }
    fn report<'this>() {
        let _: fn(&'this xmd_actors::Invocation) -> Option<&'this xmd_actors::report::RunReport> =
            xmd_actors::Invocation::report;
    }
    fn rehearsal<'this>() {
        let _: fn(&'this xmd_actors::Invocation) -> Option<&'this xmd_actors::Rehearsal> =
            xmd_actors::Invocation::rehearsal;
    }
    fn canceller<'this>() {
        let _: fn(&'this xmd_actors::Invocation) -> xmd_actors::Canceller = xmd_actors::Invocation::canceller;
    }
    fn call_outcome(
        a0: xmd_actors::Invocation,
    ) -> impl Future<Output = Result<xmd_actors::Finished, xmd_actors::Failure>> + Send {
        xmd_actors::Invocation::outcome(a0)
    }
    fn has_traits_0(value: xmd_actors::Invocation) -> impl Send + Sync + Unpin {
        value
    }
}

mod job {
    use xmd_actors::Job as _;
    fn plan<A0: Into<xmd_actors::Project>, A1: Into<String>>() {
        let _: fn(A0, A1) -> xmd_actors::Job = xmd_actors::Job::plan;
    }
    fn run<A0: Into<xmd_actors::Project>, A1: Into<String>, A2: Into<String>>() {
        let _: fn(A0, A1, A2) -> xmd_actors::Job = xmd_actors::Job::run;
    }
    fn test<A0: Into<xmd_actors::Project>, A1: Into<String>, A2: Into<String>>() {
        let _: fn(A0, A1, A2) -> xmd_actors::Job = xmd_actors::Job::test;
    }
    fn evaluate<A0: Into<xmd_actors::Project>>() {
        let _: fn(A0, &str, &[&str], xmd_actors::Limits) -> xmd_actors::Job = xmd_actors::Job::evaluate;
    }
    fn agent() {
        let _: fn(xmd_actors::Job, std::sync::Arc<dyn xmd_actors::agents::Agent>) -> xmd_actors::Job =
            xmd_actors::Job::agent;
    }
    fn named_agents<
        A1: Fn(&str) -> Result<std::sync::Arc<dyn xmd_actors::agents::Agent>, xmd_actors::agents::AgentError>
            + Send
            + Sync
            + 'static,
    >() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::named_agents;
    }
    fn permissions() {
        let _: fn(xmd_actors::Job, std::sync::Arc<dyn xmd_actors::agents::Permissions>) -> xmd_actors::Job =
            xmd_actors::Job::permissions;
    }
    fn questions() {
        let _: fn(xmd_actors::Job, std::sync::Arc<dyn xmd_actors::questions::Questions>) -> xmd_actors::Job =
            xmd_actors::Job::questions;
    }
    fn files() {
        let _: fn(xmd_actors::Job, std::sync::Arc<dyn xmd_actors::files::Files>) -> xmd_actors::Job =
            xmd_actors::Job::files;
    }
    fn profile<A1: Into<Option<xmd_actors::Profile>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::profile;
    }
    fn journal() {
        let _: fn(xmd_actors::Job, std::sync::Arc<dyn xmd_actors::stores::Store>) -> xmd_actors::Job =
            xmd_actors::Job::journal;
    }
    fn history() {
        let _: fn(xmd_actors::Job, std::sync::Arc<dyn xmd_actors::stores::Store>) -> xmd_actors::Job =
            xmd_actors::Job::history;
    }
    fn session() {
        let _: fn(xmd_actors::Job, &xmd_actors::state::Session) -> xmd_actors::Job = xmd_actors::Job::session;
    }
    fn approvals<A1: Into<Option<xmd_actors::state::State>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::approvals;
    }
    fn report() {
        let _: fn(xmd_actors::Job, bool) -> xmd_actors::Job = xmd_actors::Job::report;
    }
    fn checkpoint<A1: Into<Option<xmd_actors::state::Checkpoint>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::checkpoint;
    }
    fn sandbox<A1: Into<Option<xmd_actors::Sandbox>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::sandbox;
    }
    fn rehearse() {
        let _: fn(xmd_actors::Job, bool) -> xmd_actors::Job = xmd_actors::Job::rehearse;
    }
    fn task<A1: Into<String>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::task;
    }
    fn notes<A1: Into<String>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::notes;
    }
    fn retry_interrupted() {
        let _: fn(xmd_actors::Job, bool) -> xmd_actors::Job = xmd_actors::Job::retry_interrupted;
    }
    fn force() {
        let _: fn(xmd_actors::Job, bool) -> xmd_actors::Job = xmd_actors::Job::force;
    }
    fn secret_detection() {
        let _: fn(xmd_actors::Job, bool) -> xmd_actors::Job = xmd_actors::Job::secret_detection;
    }
    fn verbose() {
        let _: fn(xmd_actors::Job, bool) -> xmd_actors::Job = xmd_actors::Job::verbose;
    }
    fn timeout<A1: Into<Option<std::time::Duration>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::timeout;
    }
    fn token_cap<A1: Into<Option<xmd_actors::TokenCap>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::token_cap;
    }
    fn exec_timeout<A1: Into<Option<std::time::Duration>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::exec_timeout;
    }
    fn fetch_timeout<A1: Into<Option<std::time::Duration>>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::fetch_timeout;
    }
    fn props() {
        let _: fn(xmd_actors::Job, serde_json::Map<String, serde_json::Value>) -> xmd_actors::Job =
            xmd_actors::Job::props;
    }
    fn target<A1: Into<String>>() {
        let _: fn(xmd_actors::Job, A1) -> xmd_actors::Job = xmd_actors::Job::target;
    }
    fn terminal() {
        let _: fn(xmd_actors::Job, std::sync::Arc<dyn xmd_actors::Terminal>) -> xmd_actors::Job =
            xmd_actors::Job::terminal;
    }
    fn has_traits_0(value: xmd_actors::Job) -> impl Send + Sync + Unpin {
        value
    }
}

mod limits {
    use xmd_actors::Limits as _;
    fn constant_none() {
        let value = xmd_actors::Limits::NONE;
        let _: *const xmd_actors::Limits = &raw const value;
    }
    const fn call_deadline(a0: xmd_actors::Limits, a1: std::time::Duration) -> xmd_actors::Limits {
        xmd_actors::Limits::deadline(a0, a1)
    }
    fn deadline() {
        let _: fn(xmd_actors::Limits, std::time::Duration) -> xmd_actors::Limits = xmd_actors::Limits::deadline;
    }
    const fn call_bounded_result(a0: xmd_actors::Limits, a1: usize) -> xmd_actors::Limits {
        xmd_actors::Limits::bounded_result(a0, a1)
    }
    fn bounded_result() {
        let _: fn(xmd_actors::Limits, usize) -> xmd_actors::Limits = xmd_actors::Limits::bounded_result;
    }
    fn has_traits_0(
        value: xmd_actors::Limits,
    ) -> impl Clone
    + Copy
    + Default
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod no_plan {
    use xmd_actors::NoPlan as _;
    fn has_variants(value: xmd_actors::NoPlan) {
        match value {
            xmd_actors::NoPlan::Stopped => {}
            xmd_actors::NoPlan::Problems(a0) => {
                let _: *const Vec<xmd_actors::Diagnostic> = &raw const a0;
            }
            xmd_actors::NoPlan::TooManyRequests => {}
            xmd_actors::NoPlan::Explained(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::NoPlan::TokenCap(a0) => {
                let _: *const u64 = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::NoPlan,
    ) -> impl Clone
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod observation {
    use xmd_actors::Observation as _;
    fn has_variants(value: xmd_actors::Observation) {
        match value {
            xmd_actors::Observation::File(a0) => {
                let _: *const xmd_actors::files::Excerpt = &raw const a0;
            }
            xmd_actors::Observation::Glob(a0) => {
                let _: *const Vec<String> = &raw const a0;
            }
            xmd_actors::Observation::Grep(a0) => {
                let _: *const Vec<xmd_actors::files::Match> = &raw const a0;
            }
            xmd_actors::Observation::Syntax(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::Observation::MissingFile => {}
            xmd_actors::Observation::Sizes(a0) => {
                let _: *const Vec<xmd_actors::FileSize> = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Observation,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod phase {
    use xmd_actors::Phase as _;
    fn has_variants(value: xmd_actors::Phase) {
        match value {
            xmd_actors::Phase::Drafting(a0) => {
                let _: *const u32 = &raw const a0;
            }
            xmd_actors::Phase::Request(a0) => {
                let _: *const u32 = &raw const a0;
            }
            xmd_actors::Phase::Checking(a0) => {
                let _: *const u32 = &raw const a0;
            }
            xmd_actors::Phase::Repairing(a0) => {
                let _: *const u32 = &raw const a0;
            }
            xmd_actors::Phase::Reviewing(a0) => {
                let _: *const u32 = &raw const a0;
            }
            xmd_actors::Phase::Explaining => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Phase,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod preview {
    use xmd_actors::Preview as _;
    fn has_fields(value: xmd_actors::Preview) {
        let _: *const Vec<xmd_actors::files::FileChange> = &raw const value.changes;
        let _: *const Vec<xmd_actors::UnknownChange> = &raw const value.unknown;
        let _: *const Vec<xmd_actors::Diagnostic> = &raw const value.conflicts;
    }
    fn has_traits_0(
        value: xmd_actors::Preview,
    ) -> impl Clone
    + Default
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod profile {
    use xmd_actors::Profile as _;
    fn empty() {
        let _: fn() -> xmd_actors::Profile = xmd_actors::Profile::empty;
    }
    fn standard() {
        let _: fn() -> xmd_actors::Profile = xmd_actors::Profile::standard;
    }
    fn admit<A2: IntoIterator<Item = xmd_actors::Capability>>() {
        let _: fn(xmd_actors::Profile, &str, A2) -> xmd_actors::Profile = xmd_actors::Profile::admit;
    }
    fn has_traits_0(
        value: xmd_actors::Profile,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod project {
    use xmd_actors::Project as _;
    fn constant_search_path() {
        let value = xmd_actors::Project::SEARCH_PATH;
        let _: *const &[&str] = &raw const value;
    }
    fn constant_language() {
        let value = xmd_actors::Project::LANGUAGE;
        let _: *const &str = &raw const value;
    }
    fn new<A0: Into<std::path::PathBuf>>() {
        let _: fn(A0) -> xmd_actors::Project = xmd_actors::Project::new;
    }
    fn search_path<A1: IntoIterator<Item = impl Into<std::path::PathBuf>>>() {
        let _: fn(xmd_actors::Project, A1) -> xmd_actors::Project = xmd_actors::Project::search_path;
    }
    fn check<'this>() {
        let _: fn(&'this xmd_actors::Project, &str, &str) -> xmd_actors::Report = xmd_actors::Project::check;
    }
    fn preview<'this>() {
        let _: fn(
            &'this xmd_actors::Project,
            &str,
            &str,
        ) -> Result<(xmd_actors::Report, xmd_actors::Preview), xmd_actors::Failure> = xmd_actors::Project::preview;
    }
    fn components<'this>() {
        let _: fn(&'this xmd_actors::Project, &[String]) -> Result<Vec<xmd_actors::Component>, xmd_actors::Refusal> =
            xmd_actors::Project::components;
    }
    fn syntax<'this>() {
        let _: fn(&'this xmd_actors::Project, &[String]) -> Result<String, xmd_actors::Refusal> =
            xmd_actors::Project::syntax;
    }
    fn has_traits_0(
        value: xmd_actors::Project,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
    fn has_traits_1<P: Into<std::path::PathBuf>>(value: xmd_actors::Project) -> impl From<P> {
        value
    }
}

mod refusal {
    use xmd_actors::Refusal as _;
    fn has_fields(value: xmd_actors::Refusal) {
        let _: *const xmd_actors::RefusalKind = &raw const value.kind;
        let _: *const String = &raw const value.message;
    }
    fn new<A1: Into<String>>() {
        let _: fn(xmd_actors::RefusalKind, A1) -> xmd_actors::Refusal = xmd_actors::Refusal::new;
    }
    fn malformed<A0: Into<String>>() {
        let _: fn(A0) -> xmd_actors::Refusal = xmd_actors::Refusal::malformed;
    }
    fn unauthorized<A0: Into<String>>() {
        let _: fn(A0) -> xmd_actors::Refusal = xmd_actors::Refusal::unauthorized;
    }
    fn read_failed<A0: Into<String>>() {
        let _: fn(A0) -> xmd_actors::Refusal = xmd_actors::Refusal::read_failed;
    }
    fn failed<A0: Into<String>>() {
        let _: fn(A0) -> xmd_actors::Refusal = xmd_actors::Refusal::failed;
    }
    fn has_traits_0(
        value: xmd_actors::Refusal,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod refusal_kind {
    use xmd_actors::RefusalKind as _;
    fn has_variants(value: xmd_actors::RefusalKind) {
        match value {
            xmd_actors::RefusalKind::Malformed => {}
            xmd_actors::RefusalKind::Unauthorized => {}
            xmd_actors::RefusalKind::ReadFailed => {}
            xmd_actors::RefusalKind::Timeout => {}
            xmd_actors::RefusalKind::Overflow => {}
            xmd_actors::RefusalKind::Failed => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::RefusalKind,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod rehearsal {
    use xmd_actors::Rehearsal as _;
    fn has_fields(value: xmd_actors::Rehearsal) {
        let _: *const Vec<xmd_actors::files::FileChange> = &raw const value.changes;
        let _: *const Vec<xmd_actors::report::ChangedFile> = &raw const value.not_compared;
        let _: *const Vec<String> = &raw const value.ignored;
        let _: *const bool = &raw const value.used_overlay;
    }
    fn fix_prompt<'this>() {
        let _: fn(&'this xmd_actors::Rehearsal, Option<&str>) -> Option<String> = xmd_actors::Rehearsal::fix_prompt;
    }
    fn has_traits_0(
        value: xmd_actors::Rehearsal,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod report {
    use xmd_actors::Report as _;
    fn has_fields(value: xmd_actors::Report) {
        let _: *const Vec<xmd_actors::Diagnostic> = &raw const value.diagnostics;
        let _: *const Vec<xmd_actors::questions::Action> = &raw const value.actions;
    }
    fn passed<'this>() {
        let _: fn(&'this xmd_actors::Report) -> bool = xmd_actors::Report::passed;
    }
    fn has_traits_0(
        value: xmd_actors::Report,
    ) -> impl Clone
    + Default
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod sandbox {
    use xmd_actors::Sandbox as _;
    fn new() {
        let _: fn() -> xmd_actors::Sandbox = xmd_actors::Sandbox::new;
    }
    fn allow_write<A1: Into<std::path::PathBuf>>() {
        let _: fn(xmd_actors::Sandbox, A1) -> xmd_actors::Sandbox = xmd_actors::Sandbox::allow_write;
    }
    fn allow_net() {
        let _: fn(xmd_actors::Sandbox, bool) -> xmd_actors::Sandbox = xmd_actors::Sandbox::allow_net;
    }
    fn overlay() {
        let _: fn(xmd_actors::Sandbox, bool) -> xmd_actors::Sandbox = xmd_actors::Sandbox::overlay;
    }
    fn has_traits_0(
        value: xmd_actors::Sandbox,
    ) -> impl Clone
    + Default
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod settings {
    use xmd_actors::Settings as _;
    fn has_fields(value: xmd_actors::Settings) {
        let _: *const bool = &raw const value.search;
        let _: *const bool = &raw const value.sandbox;
        let _: *const Vec<std::path::PathBuf> = &raw const value.allow_write;
        let _: *const bool = &raw const value.allow_net;
        let _: *const Option<String> = &raw const value.agent;
        let _: *const Option<String> = &raw const value.agent_command;
        let _: *const Option<String> = &raw const value.model;
        let _: *const Option<String> = &raw const value.base_url;
        let _: *const Option<String> = &raw const value.notes;
        let _: *const bool = &raw const value.yes;
        let _: *const bool = &raw const value.approve_all;
        let _: *const bool = &raw const value.deny_all;
        let _: *const bool = &raw const value.verbose;
        let _: *const Option<bool> = &raw const value.checkpoint;
        let _: *const Option<std::time::Duration> = &raw const value.timeout;
        let _: *const Option<std::time::Duration> = &raw const value.timeout_exec;
        let _: *const Option<std::time::Duration> = &raw const value.timeout_fetch;
        let _: *const Vec<std::path::PathBuf> = &raw const value.files;
    }
    fn load<A0: AsRef<std::path::Path>>() {
        let _: fn(A0) -> Result<xmd_actors::Settings, xmd_actors::SettingsError> = xmd_actors::Settings::load;
    }
    fn init<A0: AsRef<std::path::Path>>() {
        let _: fn(A0) -> Result<Vec<&'static str>, xmd_actors::SettingsError> = xmd_actors::Settings::init;
    }
    fn sandbox_policy<'this>() {
        let _: fn(&'this xmd_actors::Settings) -> xmd_actors::Sandbox = xmd_actors::Settings::sandbox_policy;
    }
    fn choose_agent<'this>() {
        let _: fn(&'this mut xmd_actors::Settings, &str) -> () = xmd_actors::Settings::choose_agent;
    }
    fn has_traits_0(
        value: xmd_actors::Settings,
    ) -> impl Clone
    + Default
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod settings_error {
    use xmd_actors::SettingsError as _;
    fn has_fields(value: xmd_actors::SettingsError) {
        let _: *const std::path::PathBuf = &raw const value.path;
        let _: *const Option<usize> = &raw const value.line;
        let _: *const String = &raw const value.message;
    }
    fn has_traits_0(
        value: xmd_actors::SettingsError,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod severity {
    use xmd_actors::Severity as _;
    fn has_variants(value: xmd_actors::Severity) {
        match value {
            xmd_actors::Severity::Error => {}
            xmd_actors::Severity::Warning => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Severity,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod terminal {
    use xmd_actors::Terminal as _;
    struct Required;
    impl xmd_actors::Terminal for Required {
        fn lend(self: &Self, _: i32) -> std::io::Result<()> {
            loop {}
        }
        fn take_back(self: &Self) {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::Terminal) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::Terminal) {}
}

mod test_report {
    use xmd_actors::TestReport as _;
    fn has_fields(value: xmd_actors::TestReport) {
        let _: *const String = &raw const value.name;
        let _: *const Option<xmd_actors::Diagnostic> = &raw const value.failure;
    }
    fn has_traits_0(
        value: xmd_actors::TestReport,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod token_cap {
    use xmd_actors::TokenCap as _;
    fn new() {
        let _: fn(u64) -> xmd_actors::TokenCap = xmd_actors::TokenCap::new;
    }
    fn used<'this>() {
        let _: fn(&'this xmd_actors::TokenCap) -> u64 = xmd_actors::TokenCap::used;
    }
    fn has_traits_0(
        value: xmd_actors::TokenCap,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod uncertainty {
    use xmd_actors::Uncertainty as _;
    fn has_variants(value: xmd_actors::Uncertainty) {
        match value {
            xmd_actors::Uncertainty::ComputedPath => {}
            xmd_actors::Uncertainty::ComputedText => {}
            xmd_actors::Uncertainty::Conditional => {}
            xmd_actors::Uncertainty::Repeated => {}
            xmd_actors::Uncertainty::Generated => {}
            xmd_actors::Uncertainty::AfterUnknown => {}
            xmd_actors::Uncertainty::NotCompared => {}
            xmd_actors::Uncertainty::Conflict => {}
            xmd_actors::Uncertainty::TooManySteps => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Uncertainty,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod unknown_change {
    use xmd_actors::UnknownChange as _;
    fn has_fields(value: xmd_actors::UnknownChange) {
        let _: *const usize = &raw const value.line;
        let _: *const Option<String> = &raw const value.through;
        let _: *const Option<String> = &raw const value.path;
        let _: *const xmd_actors::Uncertainty = &raw const value.reason;
        let _: *const Option<xmd_actors::files::FileChange> = &raw const value.change;
    }
    fn has_traits_0(
        value: xmd_actors::UnknownChange,
    ) -> impl Clone
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod agents_agent {
    use xmd_actors::agents::Agent as _;
    struct Required;
    impl xmd_actors::agents::Agent for Required {
        fn name(self: &Self) -> &str {
            loop {}
        }
        fn converse(self: &Self, _: xmd_actors::agents::Role) -> Box<dyn xmd_actors::agents::Conversation> {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::agents::Agent) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::agents::Agent) {}
}

mod agents_agent_error {
    use xmd_actors::agents::AgentError as _;
    fn has_variants(value: xmd_actors::agents::AgentError) {
        match value {
            xmd_actors::agents::AgentError::Unavailable(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::agents::AgentError::NotLoggedIn(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::agents::AgentError::CutOff(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::agents::AgentError::UsedTool => {}
            xmd_actors::agents::AgentError::Silent => {}
            xmd_actors::agents::AgentError::Failed(a0) => {
                let _: *const String = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::agents::AgentError,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod agents_conversation {
    use xmd_actors::agents::Conversation as _;
    struct Required;
    impl xmd_actors::agents::Conversation for Required {
        fn turn<'life0, 'life1, 'life2, 'async_trait>(
            self: &'life0 mut Self,
            _: &'life1 str,
            _: &'life2 xmd_actors::agents::Pulse,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<xmd_actors::agents::Reply, xmd_actors::agents::AgentError>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
            'life2: 'async_trait,
        {
            loop {}
        }
    }
    struct Every;
    impl xmd_actors::agents::Conversation for Every {
        fn turn<'life0, 'life1, 'life2, 'async_trait>(
            self: &'life0 mut Self,
            _: &'life1 str,
            _: &'life2 xmd_actors::agents::Pulse,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<xmd_actors::agents::Reply, xmd_actors::agents::AgentError>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
            'life2: 'async_trait,
        {
            loop {}
        }
        fn turn_owned<'life0, 'life1, 'async_trait>(
            self: &'life0 mut Self,
            _: String,
            _: &'life1 xmd_actors::agents::Pulse,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<xmd_actors::agents::Reply, xmd_actors::agents::AgentError>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn close<'life0, 'async_trait>(
            self: &'life0 mut Self,
        ) -> std::pin::Pin<Box<dyn Future<Output = Result<(), xmd_actors::agents::AgentError>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::agents::Conversation) -> impl Send {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::agents::Conversation) {}
}

mod agents_options {
    use xmd_actors::agents::Options as _;
    fn has_fields(value: xmd_actors::agents::Options) {
        let _: *const Option<String> = &raw const value.model;
        let _: *const Option<String> = &raw const value.base_url;
    }
    fn has_traits_0(
        value: xmd_actors::agents::Options,
    ) -> impl Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe
    {
        value
    }
}

mod agents_permission {
    use xmd_actors::agents::Permission as _;
    fn has_fields(value: xmd_actors::agents::Permission) {
        let _: *const String = &raw const value.title;
        let _: *const bool = &raw const value.reads_only;
    }
    fn new<A0: Into<String>>() {
        let _: fn(A0, bool) -> xmd_actors::agents::Permission = xmd_actors::agents::Permission::new;
    }
    fn has_traits_0(
        value: xmd_actors::agents::Permission,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod agents_permissions {
    use xmd_actors::agents::Permissions as _;
    struct Required;
    impl xmd_actors::agents::Permissions for Required {
        fn allow<'life0, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::agents::Permission,
        ) -> std::pin::Pin<Box<dyn Future<Output = bool> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::agents::Permissions) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::agents::Permissions) {}
}

mod agents_pulse {
    use xmd_actors::agents::Pulse as _;
    fn beat<'this>() {
        let _: fn(&'this xmd_actors::agents::Pulse) -> () = xmd_actors::agents::Pulse::beat;
    }
    fn has_traits_0(
        value: xmd_actors::agents::Pulse,
    ) -> impl Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod agents_reply {
    use xmd_actors::agents::Reply as _;
    fn has_fields(value: xmd_actors::agents::Reply) {
        let _: *const String = &raw const value.text;
        let _: *const Option<xmd_actors::agents::Usage> = &raw const value.usage;
    }
    fn new<A0: Into<String>>() {
        let _: fn(A0) -> xmd_actors::agents::Reply = xmd_actors::agents::Reply::new;
    }
    fn has_traits_0(
        value: xmd_actors::agents::Reply,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod agents_role {
    use xmd_actors::agents::Role as _;
    fn has_variants(value: xmd_actors::agents::Role) {
        match value {
            xmd_actors::agents::Role::PlanWriter { checkout, .. } => {
                let _: *const std::path::PathBuf = &raw const checkout;
            }
            xmd_actors::agents::Role::Worker { directory, permissions, .. } => {
                let _: *const std::path::PathBuf = &raw const directory;
                let _: *const std::sync::Arc<dyn xmd_actors::agents::Permissions> = &raw const permissions;
            }
            _ => {}
        }
    }
    fn plan_writer<A0: Into<std::path::PathBuf>>() {
        let _: fn(A0) -> xmd_actors::agents::Role = xmd_actors::agents::Role::plan_writer;
    }
    fn worker<A0: Into<std::path::PathBuf>>() {
        let _: fn(A0, std::sync::Arc<dyn xmd_actors::agents::Permissions>) -> xmd_actors::agents::Role =
            xmd_actors::agents::Role::worker;
    }
    fn has_traits_0(value: xmd_actors::agents::Role) -> impl Clone + Send + Sync + Unpin {
        value
    }
}

mod agents_script {
    use xmd_actors::agents::Script as _;
    fn new<A0: IntoIterator<Item = impl Into<String>>>() {
        let _: fn(A0) -> xmd_actors::agents::Script = xmd_actors::agents::Script::new;
    }
    fn parse() {
        let _: fn(&str) -> Result<xmd_actors::agents::Script, xmd_actors::agents::ScriptError> =
            xmd_actors::agents::Script::parse;
    }
    fn has_traits_0(
        value: xmd_actors::agents::Script,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe
    + xmd_actors::agents::Agent {
        value
    }
}

mod agents_script_error {
    use xmd_actors::agents::ScriptError as _;
    fn has_fields(value: xmd_actors::agents::ScriptError) {
        let _: *const usize = &raw const value.line;
    }
    fn has_traits_0(
        value: xmd_actors::agents::ScriptError,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod agents_state {
    use xmd_actors::agents::State as _;
    fn has_variants(value: xmd_actors::agents::State) {
        match value {
            xmd_actors::agents::State::Installed => {}
            xmd_actors::agents::State::NotInstalled => {}
            xmd_actors::agents::State::Configured => {}
            xmd_actors::agents::State::NoKey => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::agents::State,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod agents_status {
    use xmd_actors::agents::Status as _;
    fn has_fields(value: xmd_actors::agents::Status) {
        let _: *const String = &raw const value.name;
        let _: *const xmd_actors::agents::State = &raw const value.state;
        let _: *const String = &raw const value.next_step;
    }
    fn has_traits_0(
        value: xmd_actors::agents::Status,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod agents_usage {
    use xmd_actors::agents::Usage as _;
    fn has_fields(value: xmd_actors::agents::Usage) {
        let _: *const u64 = &raw const value.input_tokens;
        let _: *const u64 = &raw const value.output_tokens;
    }
    fn new() {
        let _: fn(u64, u64) -> xmd_actors::agents::Usage = xmd_actors::agents::Usage::new;
    }
    fn has_traits_0(
        value: xmd_actors::agents::Usage,
    ) -> impl Clone
    + Copy
    + Default
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod agents_command {
    use xmd_actors::agents::command as _;
    fn command() {
        let _: fn(&str) -> Result<std::sync::Arc<dyn xmd_actors::agents::Agent>, xmd_actors::agents::AgentError> =
            xmd_actors::agents::command;
    }
}

mod agents_first_installed {
    use xmd_actors::agents::first_installed as _;
    fn first_installed() {
        let _: fn(&xmd_actors::agents::Options) -> std::sync::Arc<dyn xmd_actors::agents::Agent> =
            xmd_actors::agents::first_installed;
    }
}

mod agents_named {
    use xmd_actors::agents::named as _;
    fn named() {
        let _: fn(
            &str,
            &xmd_actors::agents::Options,
        ) -> Result<std::sync::Arc<dyn xmd_actors::agents::Agent>, xmd_actors::agents::AgentError> =
            xmd_actors::agents::named;
    }
}

mod agents_statuses {
    use xmd_actors::agents::statuses as _;
    fn statuses() {
        let _: fn() -> Vec<xmd_actors::agents::Status> = xmd_actors::agents::statuses;
    }
}

mod async_trait {
    use xmd_actors::async_trait as _;
}

mod files_access_policy {
    use xmd_actors::files::AccessPolicy as _;
    fn has_fields(value: xmd_actors::files::AccessPolicy) {
        let _: *const bool = &raw const value.generated;
    }
    fn bounded() {
        let _: fn(xmd_actors::files::AccessPolicy, usize) -> xmd_actors::files::AccessPolicy =
            xmd_actors::files::AccessPolicy::bounded;
    }
    fn unbounded() {
        let _: fn(xmd_actors::files::AccessPolicy) -> xmd_actors::files::AccessPolicy =
            xmd_actors::files::AccessPolicy::unbounded;
    }
    fn has_traits_0(
        value: xmd_actors::files::AccessPolicy,
    ) -> impl Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe
    {
        value
    }
}

mod files_cancellation_token {
    use xmd_actors::files::CancellationToken as _;
    fn is_the_same(value: xmd_actors::files::CancellationToken) -> tokio_util::sync::CancellationToken {
        value
    }
}

mod files_component_files {
    use xmd_actors::files::ComponentFiles as _;
    struct Required;
    impl xmd_actors::files::ComponentFiles for Required {
        fn is_directory(self: &Self, _: &std::path::Path) -> bool {
            loop {}
        }
        fn has_file(self: &Self, _: &std::path::Path, _: &str) -> bool {
            loop {}
        }
        fn is_hidden(self: &Self, _: &std::path::Path, _: &str) -> bool {
            loop {}
        }
        fn list(self: &Self, _: &std::path::Path) -> Vec<String> {
            loop {}
        }
        fn read(self: &Self, _: &std::path::Path, _: u64) -> std::io::Result<Vec<u8>> {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::files::ComponentFiles) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::files::ComponentFiles) {}
}

mod files_diff_hunk {
    use xmd_actors::files::DiffHunk as _;
    fn has_fields(value: xmd_actors::files::DiffHunk) {
        let _: *const std::ops::Range<usize> = &raw const value.before;
        let _: *const std::ops::Range<usize> = &raw const value.after;
        let _: *const Vec<(xmd_actors::files::DiffLine, String)> = &raw const value.lines;
    }
    fn has_traits_0(
        value: xmd_actors::files::DiffHunk,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_diff_line {
    use xmd_actors::files::DiffLine as _;
    fn has_variants(value: xmd_actors::files::DiffLine) {
        match value {
            xmd_actors::files::DiffLine::Context => {}
            xmd_actors::files::DiffLine::Removed => {}
            xmd_actors::files::DiffLine::Added => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::files::DiffLine,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_excerpt {
    use xmd_actors::files::Excerpt as _;
    fn has_fields(value: xmd_actors::files::Excerpt) {
        let _: *const String = &raw const value.text;
    }
    fn has_traits_0(
        value: xmd_actors::files::Excerpt,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_file_change {
    use xmd_actors::files::FileChange as _;
    fn has_fields(value: xmd_actors::files::FileChange) {
        let _: *const String = &raw const value.path;
        let _: *const Option<String> = &raw const value.moved_from;
        let _: *const Option<xmd_actors::files::FileVersion> = &raw const value.before;
        let _: *const Option<xmd_actors::files::FileVersion> = &raw const value.after;
    }
    fn new<A0: Into<String>>() {
        let _: fn(
            A0,
            Option<xmd_actors::files::FileVersion>,
            Option<xmd_actors::files::FileVersion>,
        ) -> xmd_actors::files::FileChange = xmd_actors::files::FileChange::new;
    }
    fn hunks<'this>() {
        let _: fn(&'this xmd_actors::files::FileChange, usize) -> Option<Vec<xmd_actors::files::DiffHunk>> =
            xmd_actors::files::FileChange::hunks;
    }
    fn line_counts<'this>() {
        let _: fn(&'this xmd_actors::files::FileChange) -> Option<(usize, usize)> =
            xmd_actors::files::FileChange::line_counts;
    }
    fn git_patch<'this>() {
        let _: fn(&'this xmd_actors::files::FileChange, &str) -> String = xmd_actors::files::FileChange::git_patch;
    }
    fn has_traits_0(
        value: xmd_actors::files::FileChange,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_file_entry {
    use xmd_actors::files::FileEntry as _;
    fn has_fields(value: xmd_actors::files::FileEntry) {
        let _: *const String = &raw const value.path;
        let _: *const xmd_actors::files::Presence = &raw const value.presence;
        let _: *const bool = &raw const value.read_only;
        let _: *const Option<(String, xmd_actors::files::FileVersion)> = &raw const value.link;
        let _: *const Vec<String> = &raw const value.links_followed;
        let _: *const Option<(u64, u64)> = &raw const value.hard_link;
        let _: *const Option<u64> = &raw const value.stamp;
    }
    fn new<A0: Into<String>>() {
        let _: fn(A0, xmd_actors::files::Presence) -> xmd_actors::files::FileEntry = xmd_actors::files::FileEntry::new;
    }
    fn size<'this>() {
        let _: fn(&'this xmd_actors::files::FileEntry) -> Option<u64> = xmd_actors::files::FileEntry::size;
    }
    fn has_traits_0(
        value: xmd_actors::files::FileEntry,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod files_file_error {
    use xmd_actors::files::FileError as _;
    fn has_variants(value: xmd_actors::files::FileError) {
        match value {
            xmd_actors::files::FileError::Refused(a0) => {
                let _: *const xmd_actors::Refusal = &raw const a0;
            }
            xmd_actors::files::FileError::Cancelled => {}
            xmd_actors::files::FileError::Broken(a0) => {
                let _: *const String = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::files::FileError,
    ) -> impl Clone
    + Eq
    + From<xmd_actors::Refusal>
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_file_kind {
    use xmd_actors::files::FileKind as _;
    fn has_variants(value: xmd_actors::files::FileKind) {
        match value {
            xmd_actors::files::FileKind::Regular => {}
            xmd_actors::files::FileKind::Executable => {}
            xmd_actors::files::FileKind::Link => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::files::FileKind,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_file_reader {
    use xmd_actors::files::FileReader as _;
    struct Required;
    impl xmd_actors::files::FileReader for Required {
        fn read<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::files::TextCollector,
            _: &'life1 tokio_util::sync::CancellationToken,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<xmd_actors::files::Excerpt, xmd_actors::files::FileError>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn glob<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::files::PathCollector,
            _: &'life1 tokio_util::sync::CancellationToken,
        ) -> std::pin::Pin<
            Box<dyn Future<Output = Result<Vec<String>, xmd_actors::files::FileError>> + Send + 'async_trait>,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
    }
    struct Every;
    impl xmd_actors::files::FileReader for Every {
        fn read<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::files::TextCollector,
            _: &'life1 tokio_util::sync::CancellationToken,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<xmd_actors::files::Excerpt, xmd_actors::files::FileError>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn glob<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::files::PathCollector,
            _: &'life1 tokio_util::sync::CancellationToken,
        ) -> std::pin::Pin<
            Box<dyn Future<Output = Result<Vec<String>, xmd_actors::files::FileError>> + Send + 'async_trait>,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn grep<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::files::MatchCollector,
            _: &'life1 tokio_util::sync::CancellationToken,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<Vec<xmd_actors::files::Match>, xmd_actors::files::FileError>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn inspect<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: Vec<xmd_actors::files::WorkspacePath>,
            _: u64,
            _: xmd_actors::files::AccessPolicy,
            _: &'life1 tokio_util::sync::CancellationToken,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<Vec<xmd_actors::files::Lookup>, xmd_actors::files::FileError>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn close<'life0, 'async_trait>(
            self: &'life0 Self,
        ) -> std::pin::Pin<Box<dyn Future<Output = Result<(), xmd_actors::files::FileError>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::files::FileReader) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::files::FileReader) {}
}

mod files_file_version {
    use xmd_actors::files::FileVersion as _;
    fn has_fields(value: xmd_actors::files::FileVersion) {
        let _: *const xmd_actors::files::FileKind = &raw const value.kind;
        let _: *const std::sync::Arc<[u8]> = &raw const value.content;
    }
    fn new<A1: Into<std::sync::Arc<[u8]>>>() {
        let _: fn(xmd_actors::files::FileKind, A1) -> xmd_actors::files::FileVersion =
            xmd_actors::files::FileVersion::new;
    }
    fn has_traits_0(
        value: xmd_actors::files::FileVersion,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_files {
    use xmd_actors::files::Files as _;
    struct Required;
    impl xmd_actors::files::Files for Required {
        fn scope(self: &Self) -> String {
            loop {}
        }
        fn reader(self: &Self) -> Box<dyn xmd_actors::files::FileReader> {
            loop {}
        }
    }
    struct Every;
    impl xmd_actors::files::Files for Every {
        fn scope(self: &Self) -> String {
            loop {}
        }
        fn reader(self: &Self) -> Box<dyn xmd_actors::files::FileReader> {
            loop {}
        }
        fn write<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: &'life1 xmd_actors::files::WorkspacePath,
            _: String,
            _: xmd_actors::files::AccessPolicy,
        ) -> std::pin::Pin<Box<dyn Future<Output = Result<(), xmd_actors::files::FileError>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn delete<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: &'life1 xmd_actors::files::WorkspacePath,
            _: xmd_actors::files::AccessPolicy,
        ) -> std::pin::Pin<Box<dyn Future<Output = Result<(), xmd_actors::files::FileError>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn apply<'life0, 'life1, 'async_trait>(
            self: &'life0 Self,
            _: &'life1 xmd_actors::files::WorkspacePath,
            _: xmd_actors::files::FileChange,
            _: xmd_actors::files::AccessPolicy,
        ) -> std::pin::Pin<Box<dyn Future<Output = Result<(), xmd_actors::files::FileError>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
        {
            loop {}
        }
        fn components(self: &Self) -> Option<std::sync::Arc<dyn xmd_actors::files::ComponentFiles>> {
            loop {}
        }
        fn temp_dir<'life0, 'async_trait>(
            self: &'life0 Self,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Option<Result<Box<dyn xmd_actors::files::TempDir>, xmd_actors::files::FileError>>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::files::Files) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::files::Files) {}
}

mod files_line_range {
    use xmd_actors::files::LineRange as _;
    fn parse() {
        let _: fn(&str) -> Result<xmd_actors::files::LineRange, xmd_actors::Refusal> =
            xmd_actors::files::LineRange::parse;
    }
    fn has_traits_0(
        value: xmd_actors::files::LineRange,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_lookup {
    use xmd_actors::files::Lookup as _;
    fn has_variants(value: xmd_actors::files::Lookup) {
        match value {
            xmd_actors::files::Lookup::Found(a0) => {
                let _: *const xmd_actors::files::FileEntry = &raw const a0;
            }
            xmd_actors::files::Lookup::Refused(a0) => {
                let _: *const xmd_actors::Refusal = &raw const a0;
            }
            xmd_actors::files::Lookup::Unsupported => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::files::Lookup,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod files_match {
    use xmd_actors::files::Match as _;
    fn has_fields(value: xmd_actors::files::Match) {
        let _: *const String = &raw const value.path;
        let _: *const usize = &raw const value.line;
        let _: *const String = &raw const value.text;
        let _: *const Option<Box<xmd_actors::files::MatchContext>> = &raw const value.context;
    }
    fn has_traits_0(
        value: xmd_actors::files::Match,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_match_collector {
    use xmd_actors::files::MatchCollector as _;
    fn new() {
        let _: fn(xmd_actors::files::Search, xmd_actors::files::AccessPolicy) -> xmd_actors::files::MatchCollector =
            xmd_actors::files::MatchCollector::new;
    }
    fn is_generated<'this>() {
        let _: fn(&'this xmd_actors::files::MatchCollector) -> bool = xmd_actors::files::MatchCollector::is_generated;
    }
    fn obeys_gitignore<'this>() {
        let _: fn(&'this xmd_actors::files::MatchCollector) -> bool =
            xmd_actors::files::MatchCollector::obeys_gitignore;
    }
    fn wants_directory<'this>() {
        let _: fn(&'this mut xmd_actors::files::MatchCollector, &str) -> bool =
            xmd_actors::files::MatchCollector::wants_directory;
    }
    fn wants_file<'this>() {
        let _: fn(&'this mut xmd_actors::files::MatchCollector, &str) -> bool =
            xmd_actors::files::MatchCollector::wants_file;
    }
    fn search<'this, A2: std::io::Read>() {
        let _: fn(
            &'this mut xmd_actors::files::MatchCollector,
            &str,
            A2,
            &tokio_util::sync::CancellationToken,
        ) -> Result<(), xmd_actors::Refusal> = xmd_actors::files::MatchCollector::search;
    }
    fn finish() {
        let _: fn(xmd_actors::files::MatchCollector) -> Result<Vec<xmd_actors::files::Match>, xmd_actors::Refusal> =
            xmd_actors::files::MatchCollector::finish;
    }
    fn has_traits_0(
        value: xmd_actors::files::MatchCollector,
    ) -> impl Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod files_match_context {
    use xmd_actors::files::MatchContext as _;
    fn has_fields(value: xmd_actors::files::MatchContext) {
        let _: *const Vec<String> = &raw const value.before;
        let _: *const Vec<String> = &raw const value.after;
    }
    fn has_traits_0(
        value: xmd_actors::files::MatchContext,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_not_text {
    use xmd_actors::files::NotText as _;
    fn has_fields(value: xmd_actors::files::NotText) {
        let _: *const usize = &raw const value.line;
        let _: *const usize = &raw const value.column;
    }
    fn has_traits_0(
        value: xmd_actors::files::NotText,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_path_collector {
    use xmd_actors::files::PathCollector as _;
    fn new() {
        let _: fn(xmd_actors::files::Patterns, xmd_actors::files::AccessPolicy) -> xmd_actors::files::PathCollector =
            xmd_actors::files::PathCollector::new;
    }
    fn is_generated<'this>() {
        let _: fn(&'this xmd_actors::files::PathCollector) -> bool = xmd_actors::files::PathCollector::is_generated;
    }
    fn obeys_gitignore<'this>() {
        let _: fn(&'this xmd_actors::files::PathCollector) -> bool = xmd_actors::files::PathCollector::obeys_gitignore;
    }
    fn wants_directory<'this>() {
        let _: fn(&'this mut xmd_actors::files::PathCollector, &str) -> bool =
            xmd_actors::files::PathCollector::wants_directory;
    }
    fn wants_file<'this>() {
        let _: fn(&'this mut xmd_actors::files::PathCollector, &str) -> bool =
            xmd_actors::files::PathCollector::wants_file;
    }
    fn push<'this>() {
        let _: fn(&'this mut xmd_actors::files::PathCollector, &str) -> Result<(), xmd_actors::Refusal> =
            xmd_actors::files::PathCollector::push;
    }
    fn finish() {
        let _: fn(xmd_actors::files::PathCollector) -> Result<Vec<String>, xmd_actors::Refusal> =
            xmd_actors::files::PathCollector::finish;
    }
    fn has_traits_0(
        value: xmd_actors::files::PathCollector,
    ) -> impl Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod files_patterns {
    use xmd_actors::files::Patterns as _;
    fn parse() {
        let _: fn(Vec<String>, Vec<String>, bool) -> Result<xmd_actors::files::Patterns, xmd_actors::Refusal> =
            xmd_actors::files::Patterns::parse;
    }
    fn has_traits_0(
        value: xmd_actors::files::Patterns,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_presence {
    use xmd_actors::files::Presence as _;
    fn has_variants(value: xmd_actors::files::Presence) {
        match value {
            xmd_actors::files::Presence::Missing => {}
            xmd_actors::files::Presence::BelowFile => {}
            xmd_actors::files::Presence::Unread(a0) => {
                let _: *const u64 = &raw const a0;
            }
            xmd_actors::files::Presence::Read(a0) => {
                let _: *const xmd_actors::files::FileVersion = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::files::Presence,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod files_search {
    use xmd_actors::files::Search as _;
    fn parse() {
        let _: fn(&str, xmd_actors::files::Patterns) -> Result<xmd_actors::files::Search, xmd_actors::Refusal> =
            xmd_actors::files::Search::parse;
    }
    fn has_traits_0(
        value: xmd_actors::files::Search,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_temp_dir {
    use xmd_actors::files::TempDir as _;
    struct Required;
    impl xmd_actors::files::TempDir for Required {
        fn path(self: &Self) -> &str {
            loop {}
        }
        fn files(self: &Self) -> std::sync::Arc<dyn xmd_actors::files::Files> {
            loop {}
        }
        fn remove<'life0, 'async_trait>(
            self: &'life0 Self,
        ) -> std::pin::Pin<Box<dyn Future<Output = Result<(), xmd_actors::files::FileError>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::files::TempDir) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::files::TempDir) {}
}

mod files_terms {
    use xmd_actors::files::Terms as _;
    fn is_the_same(value: xmd_actors::files::Terms) {
        let _: *const xmd_actors::files::AccessPolicy = &raw const value;
    }
}

mod files_text_collector {
    use xmd_actors::files::TextCollector as _;
    fn new() {
        let _: fn(
            xmd_actors::files::WorkspacePath,
            Option<xmd_actors::files::LineRange>,
            xmd_actors::files::AccessPolicy,
        ) -> xmd_actors::files::TextCollector = xmd_actors::files::TextCollector::new;
    }
    fn path<'this>() {
        let _: fn(&'this xmd_actors::files::TextCollector) -> &'this xmd_actors::files::WorkspacePath =
            xmd_actors::files::TextCollector::path;
    }
    fn is_generated<'this>() {
        let _: fn(&'this xmd_actors::files::TextCollector) -> bool = xmd_actors::files::TextCollector::is_generated;
    }
    fn resolved_to<'this>() {
        let _: fn(&'this mut xmd_actors::files::TextCollector, String) -> () =
            xmd_actors::files::TextCollector::resolved_to;
    }
    fn push<'this>() {
        let _: fn(
            &'this mut xmd_actors::files::TextCollector,
            &[u8],
        ) -> Result<std::ops::ControlFlow<()>, xmd_actors::Refusal> = xmd_actors::files::TextCollector::push;
    }
    fn finish() {
        let _: fn(xmd_actors::files::TextCollector) -> Result<xmd_actors::files::Excerpt, xmd_actors::Refusal> =
            xmd_actors::files::TextCollector::finish;
    }
    fn has_traits_0(
        value: xmd_actors::files::TextCollector,
    ) -> impl Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod files_workspace_path {
    use xmd_actors::files::WorkspacePath as _;
    fn parse() {
        let _: fn(&str) -> Result<xmd_actors::files::WorkspacePath, xmd_actors::Refusal> =
            xmd_actors::files::WorkspacePath::parse;
    }
    fn as_str<'this>() {
        let _: fn(&'this xmd_actors::files::WorkspacePath) -> &'this str = xmd_actors::files::WorkspacePath::as_str;
    }
    fn as_written<'this>() {
        let _: fn(&'this xmd_actors::files::WorkspacePath) -> &'this str = xmd_actors::files::WorkspacePath::as_written;
    }
    fn has_traits_0(
        value: xmd_actors::files::WorkspacePath,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + std::fmt::Debug
    + std::fmt::Display
    + std::hash::Hash
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod files_decode {
    use xmd_actors::files::decode as _;
    fn decode() {
        let _: fn(Vec<u8>) -> Result<String, xmd_actors::files::NotText> = xmd_actors::files::decode;
    }
}

mod parse_duration {
    use xmd_actors::parse_duration as _;
    fn parse_duration() {
        let _: fn(&str) -> Result<std::time::Duration, String> = xmd_actors::parse_duration;
    }
}

mod questions_action {
    use xmd_actors::questions::Action as _;
    fn has_fields(value: xmd_actors::questions::Action) {
        let _: *const xmd_actors::questions::ActionKind = &raw const value.kind;
        let _: *const String = &raw const value.subject;
        let _: *const bool = &raw const value.computed;
        let _: *const usize = &raw const value.line;
        let _: *const Option<String> = &raw const value.through;
        let _: *const Vec<String> = &raw const value.notes;
    }
    fn new<A1: Into<String>>() {
        let _: fn(xmd_actors::questions::ActionKind, A1, usize) -> xmd_actors::questions::Action =
            xmd_actors::questions::Action::new;
    }
    fn has_traits_0(
        value: xmd_actors::questions::Action,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod questions_action_kind {
    use xmd_actors::questions::ActionKind as _;
    fn has_variants(value: xmd_actors::questions::ActionKind) {
        match value {
            xmd_actors::questions::ActionKind::Write => {}
            xmd_actors::questions::ActionKind::Delete => {}
            xmd_actors::questions::ActionKind::Command => {}
            xmd_actors::questions::ActionKind::Fetch => {}
            xmd_actors::questions::ActionKind::Question => {}
            xmd_actors::questions::ActionKind::Prompt => {}
            xmd_actors::questions::ActionKind::GeneratedWrite => {}
            xmd_actors::questions::ActionKind::Edit => {}
            xmd_actors::questions::ActionKind::Move => {}
            _ => {}
        }
    }
    fn changes_files() {
        let _: fn(xmd_actors::questions::ActionKind) -> bool = xmd_actors::questions::ActionKind::changes_files;
    }
    fn has_traits_0(
        value: xmd_actors::questions::ActionKind,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod questions_answer {
    use xmd_actors::questions::Answer as _;
    fn has_variants(value: xmd_actors::questions::Answer) {
        match value {
            xmd_actors::questions::Answer::Value(a0) => {
                let _: *const serde_json::Value = &raw const a0;
            }
            xmd_actors::questions::Answer::Edited(a0) => {
                let _: *const String = &raw const a0;
            }
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::questions::Answer,
    ) -> impl Clone
    + From<xmd_actors::questions::Decision>
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod questions_approve_drafts {
    use xmd_actors::questions::ApproveDrafts as _;
    fn has_fields(value: xmd_actors::questions::ApproveDrafts) {
        let _ = xmd_actors::questions::ApproveDrafts;
    }
    fn has_traits_0(
        value: xmd_actors::questions::ApproveDrafts,
    ) -> impl Clone
    + Copy
    + Default
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe
    + xmd_actors::questions::Questions {
        value
    }
}

mod questions_decision {
    use xmd_actors::questions::Decision as _;
    fn has_variants(value: xmd_actors::questions::Decision) {
        match value {
            xmd_actors::questions::Decision::Approve => {}
            xmd_actors::questions::Decision::RequestChanges { feedback } => {
                let _: *const String = &raw const feedback;
            }
            xmd_actors::questions::Decision::Edit { draft } => {
                let _: *const String = &raw const draft;
            }
            xmd_actors::questions::Decision::Stop => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::questions::Decision,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod questions_foreseen {
    use xmd_actors::questions::Foreseen as _;
    fn has_variants<'a>(value: xmd_actors::questions::Foreseen<'a>) {
        match value {
            xmd_actors::questions::Foreseen::Elicit(a0) => {
                let _: *const Option<&'a str> = &raw const a0;
            }
            xmd_actors::questions::Foreseen::Review => {}
            _ => {}
        }
    }
    fn has_traits_0<'a>(
        value: xmd_actors::questions::Foreseen<'a>,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod questions_question {
    use xmd_actors::questions::Question as _;
    fn has_fields(value: xmd_actors::questions::Question) {
        let _: *const String = &raw const value.message;
        let _: *const serde_json::Value = &raw const value.schema;
        let _: *const Option<xmd_actors::questions::Review> = &raw const value.review;
        let _: *const Option<String> = &raw const value.name;
    }
    fn new<A0: Into<String>>() {
        let _: fn(A0, serde_json::Value) -> xmd_actors::questions::Question = xmd_actors::questions::Question::new;
    }
    fn validate<'this>() {
        let _: fn(&'this xmd_actors::questions::Question, &serde_json::Value) -> Result<(), String> =
            xmd_actors::questions::Question::validate;
    }
    fn has_traits_0(
        value: xmd_actors::questions::Question,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod questions_questions {
    use xmd_actors::questions::Questions as _;
    struct Required;
    impl xmd_actors::questions::Questions for Required {
        fn ask<'life0, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::questions::Question,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<xmd_actors::questions::Answer, xmd_actors::questions::Unanswered>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    struct Every;
    impl xmd_actors::questions::Questions for Every {
        fn ask<'life0, 'async_trait>(
            self: &'life0 Self,
            _: xmd_actors::questions::Question,
        ) -> std::pin::Pin<
            Box<
                dyn Future<Output = Result<xmd_actors::questions::Answer, xmd_actors::questions::Unanswered>>
                    + Send
                    + 'async_trait,
            >,
        >
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
        fn can_answer(self: &Self, _: xmd_actors::questions::Foreseen<'_>) -> bool {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::questions::Questions) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::questions::Questions) {}
}

mod questions_review {
    use xmd_actors::questions::Review as _;
    fn has_fields(value: xmd_actors::questions::Review) {
        let _: *const String = &raw const value.draft;
        let _: *const u32 = &raw const value.number;
        let _: *const Option<String> = &raw const value.previous;
        let _: *const Vec<xmd_actors::Diagnostic> = &raw const value.diagnostics;
        let _: *const Vec<xmd_actors::questions::Action> = &raw const value.actions;
        let _: *const xmd_actors::Preview = &raw const value.preview;
        let _: *const bool = &raw const value.can_revise;
    }
    fn can_approve<'this>() {
        let _: fn(&'this xmd_actors::questions::Review) -> bool = xmd_actors::questions::Review::can_approve;
    }
    fn has_traits_0(
        value: xmd_actors::questions::Review,
    ) -> impl Clone
    + Default
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod questions_unanswered {
    use xmd_actors::questions::Unanswered as _;
    fn new<A0: Into<String>>() {
        let _: fn(A0) -> xmd_actors::questions::Unanswered = xmd_actors::questions::Unanswered::new;
    }
    fn has_traits_0(
        value: xmd_actors::questions::Unanswered,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod report_change_kind {
    use xmd_actors::report::ChangeKind as _;
    fn has_variants(value: xmd_actors::report::ChangeKind) {
        match value {
            xmd_actors::report::ChangeKind::Created => {}
            xmd_actors::report::ChangeKind::Modified => {}
            xmd_actors::report::ChangeKind::Deleted => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::report::ChangeKind,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod report_changed_file {
    use xmd_actors::report::ChangedFile as _;
    fn has_fields(value: xmd_actors::report::ChangedFile) {
        let _: *const String = &raw const value.path;
        let _: *const xmd_actors::report::ChangeKind = &raw const value.change;
    }
    fn new<A0: Into<String>>() {
        let _: fn(A0, xmd_actors::report::ChangeKind) -> xmd_actors::report::ChangedFile =
            xmd_actors::report::ChangedFile::new;
    }
    fn has_traits_0(
        value: xmd_actors::report::ChangedFile,
    ) -> impl Clone
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod report_run_failure {
    use xmd_actors::report::RunFailure as _;
    fn has_fields(value: xmd_actors::report::RunFailure) {
        let _: *const String = &raw const value.message;
        let _: *const Option<String> = &raw const value.file;
        let _: *const Option<usize> = &raw const value.line;
        let _: *const Option<usize> = &raw const value.column;
        let _: *const Option<String> = &raw const value.output;
    }
    fn has_traits_0(
        value: xmd_actors::report::RunFailure,
    ) -> impl Clone
    + Default
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod report_run_report {
    use xmd_actors::report::RunReport as _;
    fn has_fields(value: xmd_actors::report::RunReport) {
        let _: *const Vec<xmd_actors::report::RunStep> = &raw const value.steps;
        let _: *const Vec<xmd_actors::report::ChangedFile> = &raw const value.changes;
        let _: *const Option<xmd_actors::report::RunFailure> = &raw const value.failure;
        let _: *const Option<u64> = &raw const value.checkpoint;
        let _: *const bool = &raw const value.undone;
        let _: *const Vec<String> = &raw const value.not_undone;
    }
    fn has_traits_0(
        value: xmd_actors::report::RunReport,
    ) -> impl Clone
    + Default
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod report_run_step {
    use xmd_actors::report::RunStep as _;
    fn has_fields(value: xmd_actors::report::RunStep) {
        let _: *const usize = &raw const value.id;
        let _: *const usize = &raw const value.line;
        let _: *const xmd_actors::report::StepKind = &raw const value.kind;
        let _: *const String = &raw const value.subject;
        let _: *const Option<i32> = &raw const value.status;
        let _: *const Option<f64> = &raw const value.seconds;
        let _: *const bool = &raw const value.finished;
    }
    fn new<A1: Into<String>>() {
        let _: fn(xmd_actors::report::StepKind, A1) -> xmd_actors::report::RunStep = xmd_actors::report::RunStep::new;
    }
    fn has_traits_0(
        value: xmd_actors::report::RunStep,
    ) -> impl Clone
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod report_step_kind {
    use xmd_actors::report::StepKind as _;
    fn has_variants(value: xmd_actors::report::StepKind) {
        match value {
            xmd_actors::report::StepKind::Write => {}
            xmd_actors::report::StepKind::Move => {}
            xmd_actors::report::StepKind::Delete => {}
            xmd_actors::report::StepKind::Command => {}
            xmd_actors::report::StepKind::Daemon => {}
            xmd_actors::report::StepKind::Fetch => {}
            xmd_actors::report::StepKind::Prompt => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::report::StepKind,
    ) -> impl Clone
    + Copy
    + Eq
    + PartialEq
    + Send
    + Sync
    + Unpin
    + schemars::JsonSchema
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::fmt::Display
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod revision_prompt {
    use xmd_actors::revision_prompt as _;
    fn revision_prompt() {
        let _: fn(&str, &str) -> String = xmd_actors::revision_prompt;
    }
}

mod state_checkpoint {
    use xmd_actors::state::Checkpoint as _;
    fn required() {
        let _: fn(xmd_actors::state::State) -> xmd_actors::state::Checkpoint = xmd_actors::state::Checkpoint::required;
    }
    fn if_possible() {
        let _: fn(xmd_actors::state::State) -> xmd_actors::state::Checkpoint =
            xmd_actors::state::Checkpoint::if_possible;
    }
    fn undo_on_failure() {
        let _: fn(xmd_actors::state::Checkpoint, bool) -> xmd_actors::state::Checkpoint =
            xmd_actors::state::Checkpoint::undo_on_failure;
    }
    fn continuing<A1: Into<Option<u64>>>() {
        let _: fn(xmd_actors::state::Checkpoint, A1) -> xmd_actors::state::Checkpoint =
            xmd_actors::state::Checkpoint::continuing;
    }
    fn leaving_out<A1: Into<std::path::PathBuf>>() {
        let _: fn(xmd_actors::state::Checkpoint, A1) -> xmd_actors::state::Checkpoint =
            xmd_actors::state::Checkpoint::leaving_out;
    }
    fn has_traits_0(
        value: xmd_actors::state::Checkpoint,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod state_failed_run {
    use xmd_actors::state::FailedRun as _;
    fn has_fields(value: xmd_actors::state::FailedRun) {
        let _: *const Option<String> = &raw const value.task;
        let _: *const String = &raw const value.plan;
        let _: *const xmd_actors::report::RunReport = &raw const value.report;
        let _: *const bool = &raw const value.has_later_runs;
    }
    fn new<A1: Into<String>>() {
        let _: fn(Option<String>, A1, xmd_actors::report::RunReport) -> xmd_actors::state::FailedRun =
            xmd_actors::state::FailedRun::new;
    }
    fn prompt<'this>() {
        let _: fn(&'this xmd_actors::state::FailedRun, Option<&str>) -> String = xmd_actors::state::FailedRun::prompt;
    }
    fn has_traits_0(
        value: xmd_actors::state::FailedRun,
    ) -> impl Clone
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod state_session {
    use xmd_actors::state::Session as _;
    fn has_fields(value: xmd_actors::state::Session) {
        let _: *const String = &raw const value.name;
        let _: *const xmd_actors::state::SessionPrompt = &raw const value.prompt;
        let _: *const std::time::SystemTime = &raw const value.used;
        let _: *const Option<String> = &raw const value.plan;
        let _: *const bool = &raw const value.is_closed;
        let _: *const bool = &raw const value.is_rehearsed;
    }
    fn remove() {
        let _: fn(xmd_actors::state::Session) -> Result<(), xmd_actors::state::StateError> =
            xmd_actors::state::Session::remove;
    }
    fn mark_rehearsed<'this>() {
        let _: fn(&'this xmd_actors::state::Session) -> Result<(), xmd_actors::state::StateError> =
            xmd_actors::state::Session::mark_rehearsed;
    }
    fn has_traits_0(
        value: xmd_actors::state::Session,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod state_session_prompt {
    use xmd_actors::state::SessionPrompt as _;
    fn has_fields(value: xmd_actors::state::SessionPrompt) {
        let _: *const String = &raw const value.text;
        let _: *const Option<String> = &raw const value.task;
        let _: *const bool = &raw const value.searches;
    }
    fn has_traits_0(
        value: xmd_actors::state::SessionPrompt,
    ) -> impl Clone
    + Default
    + PartialEq
    + Send
    + Sync
    + Unpin
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe {
        value
    }
}

mod state_state {
    use xmd_actors::state::State as _;
    fn undo<'this, A1: AsRef<std::path::Path>>() {
        let _: fn(
            &'this xmd_actors::state::State,
            A1,
        ) -> Result<xmd_actors::state::Undo, xmd_actors::state::StateError> = xmd_actors::state::State::undo;
    }
    fn last_failed_run<'this, A1: AsRef<std::path::Path>>() {
        let _: fn(
            &'this xmd_actors::state::State,
            A1,
        ) -> Result<Option<xmd_actors::state::FailedRun>, xmd_actors::state::StateError> =
            xmd_actors::state::State::last_failed_run;
    }
    fn create_session<'this, A1: AsRef<std::path::Path>>() {
        let _: fn(
            &'this xmd_actors::state::State,
            A1,
            Option<&str>,
            xmd_actors::state::SessionPrompt,
        ) -> Result<xmd_actors::state::Session, xmd_actors::state::StateError> =
            xmd_actors::state::State::create_session;
    }
    fn session<'this, A1: AsRef<std::path::Path>>() {
        let _: fn(
            &'this xmd_actors::state::State,
            A1,
            &str,
        ) -> Result<Option<xmd_actors::state::Session>, xmd_actors::state::StateError> =
            xmd_actors::state::State::session;
    }
    fn sessions<'this, A1: AsRef<std::path::Path>>() {
        let _: fn(
            &'this xmd_actors::state::State,
            A1,
        ) -> Result<Vec<xmd_actors::state::Session>, xmd_actors::state::StateError> =
            xmd_actors::state::State::sessions;
    }
    fn of_user() {
        let _: fn() -> Result<xmd_actors::state::State, xmd_actors::state::StateError> =
            xmd_actors::state::State::of_user;
    }
    fn at<A0: Into<std::path::PathBuf>>() {
        let _: fn(A0) -> xmd_actors::state::State = xmd_actors::state::State::at;
    }
    fn path<'this>() {
        let _: fn(&'this xmd_actors::state::State) -> &'this std::path::Path = xmd_actors::state::State::path;
    }
    fn check<'this>() {
        let _: fn(&'this xmd_actors::state::State) -> Result<(), xmd_actors::state::StateError> =
            xmd_actors::state::State::check;
    }
    fn has_traits_0(
        value: xmd_actors::state::State,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod state_state_error {
    use xmd_actors::state::StateError as _;
    fn has_variants(value: xmd_actors::state::StateError) {
        match value {
            xmd_actors::state::StateError::NoHome => {}
            xmd_actors::state::StateError::Io { path, cause, .. } => {
                let _: *const std::path::PathBuf = &raw const path;
                let _: *const std::sync::Arc<std::io::Error> = &raw const cause;
            }
            xmd_actors::state::StateError::OtherFormat { path, format, .. } => {
                let _: *const std::path::PathBuf = &raw const path;
                let _: *const u64 = &raw const format;
            }
            xmd_actors::state::StateError::Damaged(a0) => {
                let _: *const std::path::PathBuf = &raw const a0;
            }
            xmd_actors::state::StateError::Git(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::state::StateError::Busy(a0) => {
                let _: *const std::path::PathBuf = &raw const a0;
            }
            xmd_actors::state::StateError::Cancelled => {}
            xmd_actors::state::StateError::NoCheckpoint => {}
            xmd_actors::state::StateError::LaterWork(a0) => {
                let _: *const Vec<String> = &raw const a0;
            }
            xmd_actors::state::StateError::NoEndState => {}
            xmd_actors::state::StateError::UndoUnfinished(a0) => {
                let _: *const Option<Box<xmd_actors::state::StateError>> = &raw const a0;
            }
            xmd_actors::state::StateError::BadName(a0) => {
                let _: *const String = &raw const a0;
            }
            xmd_actors::state::StateError::Secret => {}
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::state::StateError,
    ) -> impl Clone + Send + Sync + Unpin + std::error::Error + std::fmt::Debug + std::fmt::Display {
        value
    }
}

mod state_undo {
    use xmd_actors::state::Undo as _;
    fn checkpoint<'this>() {
        let _: fn(&'this xmd_actors::state::Undo) -> u64 = xmd_actors::state::Undo::checkpoint;
    }
    fn subject<'this>() {
        let _: fn(&'this xmd_actors::state::Undo) -> String = xmd_actors::state::Undo::subject;
    }
    fn is_redo<'this>() {
        let _: fn(&'this xmd_actors::state::Undo) -> bool = xmd_actors::state::Undo::is_redo;
    }
    fn changes<'this>() {
        let _: fn(&'this xmd_actors::state::Undo) -> Vec<xmd_actors::report::ChangedFile> =
            xmd_actors::state::Undo::changes;
    }
    fn is_empty<'this>() {
        let _: fn(&'this xmd_actors::state::Undo) -> bool = xmd_actors::state::Undo::is_empty;
    }
    fn limits<'this>() {
        let _: fn(&'this xmd_actors::state::Undo) -> Vec<String> = xmd_actors::state::Undo::limits;
    }
    fn check<'this>() {
        let _: fn(&'this xmd_actors::state::Undo) -> Result<(), xmd_actors::state::StateError> =
            xmd_actors::state::Undo::check;
    }
    fn apply() {
        let _: fn(xmd_actors::state::Undo, bool) -> Result<(), xmd_actors::state::StateError> =
            xmd_actors::state::Undo::apply;
    }
    fn has_traits_0(
        value: xmd_actors::state::Undo,
    ) -> impl Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
        value
    }
}

mod stores_file_store {
    use xmd_actors::stores::FileStore as _;
    fn history<A0: Into<std::path::PathBuf>>() {
        let _: fn(A0) -> xmd_actors::stores::FileStore = xmd_actors::stores::FileStore::history;
    }
    fn journal<A0: Into<std::path::PathBuf>>() {
        let _: fn(A0) -> xmd_actors::stores::FileStore = xmd_actors::stores::FileStore::journal;
    }
    fn has_traits_0(
        value: xmd_actors::stores::FileStore,
    ) -> impl Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe
    + xmd_actors::stores::Store {
        value
    }
}

mod stores_memory_store {
    use xmd_actors::stores::MemoryStore as _;
    fn holding<A0: Into<Vec<u8>>>() {
        let _: fn(A0) -> xmd_actors::stores::MemoryStore = xmd_actors::stores::MemoryStore::holding;
    }
    fn contents<'this>() {
        let _: fn(&'this xmd_actors::stores::MemoryStore) -> Vec<u8> = xmd_actors::stores::MemoryStore::contents;
    }
    fn has_traits_0(
        value: xmd_actors::stores::MemoryStore,
    ) -> impl Default
    + Send
    + Sync
    + Unpin
    + std::fmt::Debug
    + std::panic::RefUnwindSafe
    + std::panic::UnwindSafe
    + xmd_actors::stores::Store {
        value
    }
}

mod stores_store {
    use xmd_actors::stores::Store as _;
    struct Required;
    impl xmd_actors::stores::Store for Required {
        fn open<'life0, 'async_trait>(
            self: &'life0 Self,
        ) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<Vec<u8>>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
        fn truncate<'life0, 'async_trait>(
            self: &'life0 Self,
            _: usize,
        ) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<()>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
        fn append<'life0, 'async_trait>(
            self: &'life0 Self,
            _: String,
        ) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<()>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    struct Every;
    impl xmd_actors::stores::Store for Every {
        fn open<'life0, 'async_trait>(
            self: &'life0 Self,
        ) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<Vec<u8>>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
        fn truncate<'life0, 'async_trait>(
            self: &'life0 Self,
            _: usize,
        ) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<()>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
        fn append<'life0, 'async_trait>(
            self: &'life0 Self,
            _: String,
        ) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<()>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
        fn close<'life0, 'async_trait>(
            self: &'life0 Self,
        ) -> std::pin::Pin<Box<dyn Future<Output = std::io::Result<()>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
        {
            loop {}
        }
    }
    fn has_supertraits(value: impl xmd_actors::stores::Store) -> impl Send + Sync {
        value
    }
    fn is_dyn_compatible(_: &dyn xmd_actors::stores::Store) {}
}

mod visible {
    use xmd_actors::visible as _;
    fn visible() {
        let _: fn(&str) -> std::borrow::Cow<'_, str> = xmd_actors::visible;
    }
}
