//! The public API of xmd-actors at commit b0b4b7b. Written by `scripts/record-api`: do not edit.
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
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
    + std::fmt::Display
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
            _ => {}
        }
    }
    fn has_traits_0(
        value: xmd_actors::Event,
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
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
            xmd_actors::Failure::Secret { rule, place, .. } => {
                let _: *const String = &raw const rule;
                let _: *const String = &raw const place;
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
            _ => {}
        }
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
    + std::error::Error
    + std::fmt::Debug
    + std::fmt::Display {
        value
    }
}

mod finished {
    use xmd_actors::Finished as _;
    fn has_fields(value: xmd_actors::Finished) {
        let _: *const String = &raw const value.output;
        let _: *const Option<std::sync::Arc<xmd_actors::Evaluation>> = &raw const value.evaluation;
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
    fn retry_interrupted() {
        let _: fn(xmd_actors::Job, bool) -> xmd_actors::Job = xmd_actors::Job::retry_interrupted;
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
    fn new<A0: Into<std::path::PathBuf>>() {
        let _: fn(A0) -> xmd_actors::Project = xmd_actors::Project::new;
    }
    fn search_path<A1: IntoIterator<Item = impl Into<std::path::PathBuf>>>() {
        let _: fn(xmd_actors::Project, A1) -> xmd_actors::Project = xmd_actors::Project::search_path;
    }
    fn check<'this>() {
        let _: fn(&'this xmd_actors::Project, &str, &str) -> xmd_actors::Report = xmd_actors::Project::check;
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
    + serde::Serialize
    + serde::de::DeserializeOwned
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
    + serde::Serialize
    + serde::de::DeserializeOwned
    + std::fmt::Debug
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

mod files_cancellation_token {
    use xmd_actors::files::CancellationToken as _;
    fn is_the_same(value: xmd_actors::files::CancellationToken) -> tokio_util::sync::CancellationToken {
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
            _: xmd_actors::files::Terms,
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
            _: xmd_actors::files::Terms,
        ) -> std::pin::Pin<Box<dyn Future<Output = Result<(), xmd_actors::files::FileError>> + Send + 'async_trait>>
        where
            Self: 'async_trait,
            'life0: 'async_trait,
            'life1: 'async_trait,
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

mod files_match {
    use xmd_actors::files::Match as _;
    fn has_fields(value: xmd_actors::files::Match) {
        let _: *const String = &raw const value.path;
        let _: *const usize = &raw const value.line;
        let _: *const String = &raw const value.text;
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
        let _: fn(xmd_actors::files::Search, xmd_actors::files::Terms) -> xmd_actors::files::MatchCollector =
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
    ) -> impl Send + Unpin + std::fmt::Debug + std::panic::UnwindSafe {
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
        let _: fn(xmd_actors::files::Patterns, xmd_actors::files::Terms) -> xmd_actors::files::PathCollector =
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

mod files_terms {
    use xmd_actors::files::Terms as _;
    fn has_fields(value: xmd_actors::files::Terms) {
        let _: *const bool = &raw const value.generated;
    }
    fn bounded() {
        let _: fn(xmd_actors::files::Terms, usize) -> xmd_actors::files::Terms = xmd_actors::files::Terms::bounded;
    }
    fn has_traits_0(
        value: xmd_actors::files::Terms,
    ) -> impl Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe
    {
        value
    }
}

mod files_text_collector {
    use xmd_actors::files::TextCollector as _;
    fn new() {
        let _: fn(
            xmd_actors::files::WorkspacePath,
            Option<xmd_actors::files::LineRange>,
            xmd_actors::files::Terms,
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
            _ => {}
        }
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

mod questions_question {
    use xmd_actors::questions::Question as _;
    fn has_fields(value: xmd_actors::questions::Question) {
        let _: *const String = &raw const value.message;
        let _: *const serde_json::Value = &raw const value.schema;
        let _: *const Option<xmd_actors::questions::Review> = &raw const value.review;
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
    ) -> impl Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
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
        let _: *const bool = &raw const value.can_revise;
    }
    fn can_approve<'this>() {
        let _: fn(&'this xmd_actors::questions::Review) -> bool = xmd_actors::questions::Review::can_approve;
    }
    fn has_traits_0(
        value: xmd_actors::questions::Review,
    ) -> impl Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe
    {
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
