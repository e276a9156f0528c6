//! What a host is promised: a fair cap, cancellation, teardown, and no harm from one invocation to another.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};
use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role, Script};
use xmd_actors::files::{CancellationToken, Excerpt, FileError, FileReader, Files, PathCollector, TextCollector};
use xmd_actors::questions::ApproveDrafts;
use xmd_actors::stores::{MemoryStore, Store};
use xmd_actors::{Failure, Host, Invocation, Job, Limits, RefusalKind, async_trait};

use crate::stage::{no_project, on_paused_clock, panic_quietly};

const SECOND: Duration = Duration::from_secs(1);

/// Notes when each of its agents begins and has been closed, in whole seconds.
#[derive(Clone)]
struct Diary {
    start: Instant,
    entries: Arc<Mutex<Vec<String>>>,
}

impl Diary {
    fn new() -> Self {
        Self { start: Instant::now(), entries: Arc::default() }
    }

    /// A plan whose one turn takes `seconds`, and whose agent then takes one more to close.
    fn plan(&self, name: &'static str, seconds: u32) -> Job {
        plan(Writer { diary: self.clone(), name, seconds })
    }

    fn note(&self, name: &str, what: &str) {
        self.entries.lock().unwrap().push(format!("{} {name} {what}", self.start.elapsed().as_secs()));
    }

    fn entries(&self) -> Vec<String> {
        self.entries.lock().unwrap().clone()
    }
}

#[derive(Clone)]
struct Writer {
    diary: Diary,
    name: &'static str,
    seconds: u32,
}

impl Agent for Writer {
    fn name(&self) -> &str {
        self.name
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl Conversation for Writer {
    async fn turn(&mut self, _: String, _: &Pulse) -> Result<Reply, AgentError> {
        self.diary.note(self.name, "begins");
        sleep(SECOND * self.seconds).await;
        if self.name == "panicking" {
            panic_quietly();
        }
        Ok(Reply::new(format!("# {}\n", self.name)))
    }

    async fn close(&mut self) -> Result<(), AgentError> {
        sleep(SECOND).await;
        self.diary.note(self.name, "is closed");
        Ok(())
    }
}

pub fn plan(agent: impl Agent + 'static) -> Job {
    Job::plan(no_project(), "Say hello").agent(Arc::new(agent)).questions(Arc::new(ApproveDrafts))
}

async fn outcomes(invocations: impl IntoIterator<Item = Invocation>) -> Vec<String> {
    let outcomes = join_all(invocations.into_iter().map(Invocation::outcome)).await;
    let describe = |outcome: Result<xmd_actors::Finished, _>| match outcome {
        Ok(finished) => finished.output,
        Err(Failure::Cancelled) => "cancelled".into(),
        Err(Failure::Unexpected(_)) => "unexpected".into(),
        Err(Failure::QueueFull) => "queue full".into(),
        Err(other) => panic!("{other}"),
    };
    outcomes.into_iter().map(describe).collect()
}

#[test]
fn jobs_past_the_cap_start_in_order_as_others_finish_their_teardown() {
    on_paused_clock(Host::builder().max_running(2), |host| async move {
        let diary = Diary::new();
        let jobs = [("a", 9), ("b", 2), ("c", 1), ("d", 1)].map(|(name, seconds)| diary.plan(name, seconds));
        let mut invocations = Vec::from(jobs.map(|job| host.start(job)));
        sleep(SECOND * 3).await;
        // This one arrives at the very moment that a place comes free.
        invocations.push(host.start(diary.plan("e", 1)));
        assert_eq!(outcomes(invocations).await, ["# a\n", "# b\n", "# c\n", "# d\n", "# e\n"]);
        let mut begun: Vec<_> = diary.entries().into_iter().filter(|entry| entry.ends_with("begins")).collect();
        // Two that have their places at once may reach their agents in either order.
        begun[..2].sort();
        assert_eq!(begun, ["0 a begins", "0 b begins", "3 c begins", "5 d begins", "7 e begins"]);
    });
}

#[test]
fn a_full_queue_turns_a_job_away_and_has_room_again_once_one_has_ended() {
    on_paused_clock(Host::builder().max_running(1).max_queued(1), |host| async move {
        let diary = Diary::new();
        let start = |name| host.start(diary.plan(name, 1));
        let [a, b, c] = ["a", "b", "c"].map(start);
        b.canceller().cancel();
        assert_eq!(outcomes([b, c]).await, ["cancelled", "queue full"]);
        let [d, e] = ["d", "e"].map(start);
        assert_eq!(outcomes([a]).await, ["# a\n"]);
        let [f, g] = ["f", "g"].map(start);
        assert_eq!(outcomes([d, e, f, g]).await, ["# d\n", "queue full", "# f\n", "queue full"]);
    });
}

#[test]
fn time_in_the_queue_does_not_count_against_a_timeout() {
    on_paused_clock(Host::builder().max_running(1), |host| async move {
        let diary = Diary::new();
        let jobs = [diary.plan("a", 60), diary.plan("b", 1).timeout(SECOND * 5)];
        assert_eq!(outcomes(jobs.map(|job| host.start(job))).await, ["# a\n", "# b\n"]);
    });
}

#[test]
fn cancelling_one_tears_it_down_first_and_leaves_the_others() {
    on_paused_clock(Host::builder(), |host| async move {
        let diary = Diary::new();
        let [a, b] = ["a", "b"].map(|name| host.start(diary.plan(name, 5)));
        sleep(SECOND).await;
        a.canceller().cancel();
        assert_eq!(outcomes([a]).await, ["cancelled"]);
        let mut entries = diary.entries();
        entries[..2].sort();
        assert_eq!(entries, ["0 a begins", "0 b begins", "2 a is closed"]);
        assert_eq!(outcomes([b]).await, ["# b\n"]);
    });
}

#[test]
fn a_job_cancelled_in_the_queue_ends_at_once_and_gives_up_its_place() {
    on_paused_clock(Host::builder().max_running(1), |host| async move {
        let diary = Diary::new();
        let [a, b, c] = ["a", "b", "c"].map(|name| host.start(diary.plan(name, 5)));
        sleep(SECOND).await;
        b.canceller().cancel();
        assert_eq!(outcomes([b]).await, ["cancelled"]);
        assert_eq!(diary.start.elapsed(), SECOND);
        assert_eq!(outcomes([a, c]).await, ["# a\n", "# c\n"]);
        assert_eq!(diary.entries(), ["0 a begins", "6 a is closed", "6 c begins", "12 c is closed"]);
    });
}

#[test]
fn cancelling_all_reaches_running_and_queued_jobs_but_no_later_one() {
    on_paused_clock(Host::builder().max_running(1), |host| async move {
        let diary = Diary::new();
        let [a, b] = ["a", "b"].map(|name| host.start(diary.plan(name, 5)));
        sleep(SECOND).await;
        host.cancel_all();
        let c = host.start(diary.plan("c", 1));
        assert_eq!(outcomes([a, b, c]).await, ["cancelled", "cancelled", "# c\n"]);
        assert_eq!(diary.entries(), ["0 a begins", "2 a is closed", "2 c begins", "4 c is closed"]);
    });
}

#[test]
fn dropping_a_handle_cancels_and_still_tears_down() {
    on_paused_clock(Host::builder().max_running(1), |host| async move {
        let diary = Diary::new();
        let [a, b] = ["a", "b"].map(|name| host.start(diary.plan(name, 5)));
        sleep(SECOND).await;
        drop(a);
        assert_eq!(outcomes([b]).await, ["# b\n"]);
        assert_eq!(diary.entries(), ["0 a begins", "2 a is closed", "2 b begins", "8 b is closed"]);
    });
}

#[test]
fn a_panic_ends_its_own_invocation_and_no_other() {
    on_paused_clock(Host::builder().max_running(2), |host| async move {
        let diary = Diary::new();
        let jobs = [diary.plan("beside", 5), diary.plan("panicking", 1), diary.plan("queued", 1)];
        assert_eq!(outcomes(jobs.map(|job| host.start(job))).await, ["# beside\n", "unexpected", "# queued\n"]);
        assert!(diary.entries().contains(&"2 panicking is closed".into()));
    });
}

struct PanicsOnClose;

#[async_trait]
impl Store for PanicsOnClose {
    async fn open(&self) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    async fn truncate(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    async fn append(&self, _: String) -> io::Result<()> {
        Ok(())
    }

    async fn close(&self) -> io::Result<()> {
        panic_quietly()
    }
}

#[test]
fn a_store_that_panics_as_it_closes_does_not_keep_the_other_open() {
    on_paused_clock(Host::builder(), |host| async move {
        let journal = Arc::new(MemoryStore::default());
        let job = plan(Script::new(["# Hello\n"])).history(Arc::new(PanicsOnClose)).journal(journal.clone());
        assert!(matches!(host.start(job).outcome().await, Err(Failure::Teardown { .. })));
        journal.open().await.expect("the journal is still held");
    });
}

/// Its reads last until they are cancelled, and its readers close only when they are allowed to.
#[derive(Clone)]
struct Stalled {
    reading: Arc<Semaphore>,
    closing: Arc<Semaphore>,
    may_close: Arc<Semaphore>,
}

impl Stalled {
    fn new(may_close: usize) -> Self {
        let [reading, closing, may_close] = [0, 0, may_close].map(|permits| Arc::new(Semaphore::new(permits)));
        Self { reading, closing, may_close }
    }

    fn job(&self, limits: Limits) -> Job {
        Job::evaluate(no_project(), r#"<File path="a.md" />"#, &["read"], limits).files(Arc::new(self.clone()))
    }
}

impl Files for Stalled {
    fn scope(&self) -> String {
        "stalled".into()
    }

    fn reader(&self) -> Box<dyn FileReader> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl FileReader for Stalled {
    async fn read(&self, _: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
        self.reading.add_permits(1);
        cancel.cancelled().await;
        Err(FileError::Cancelled)
    }

    async fn glob(&self, paths: PathCollector, _: &CancellationToken) -> Result<Vec<String>, FileError> {
        Ok(paths.finish()?)
    }

    async fn close(&self) -> Result<(), FileError> {
        self.closing.add_permits(1);
        self.may_close.acquire().await.unwrap().forget();
        Ok(())
    }
}

#[test]
fn the_tighter_of_two_deadlines_refuses_an_evaluation() {
    on_paused_clock(Host::builder(), |host| async move {
        let (start, limits) = (Instant::now(), Limits::NONE.deadline(SECOND * 3).deadline(SECOND * 60));
        let outcome = host.start(Stalled::new(1).job(limits)).outcome().await;
        assert!(matches!(outcome, Err(Failure::Refused(refusal)) if refusal.kind == RefusalKind::Timeout));
        assert_eq!(start.elapsed(), SECOND * 3);
    });
}

#[tokio::test]
async fn shutdown_waits_for_every_teardown_and_later_jobs_are_cancelled() {
    let (host, files) = (Host::builder().arbiters(2).build().unwrap(), Stalled::new(0));
    let invocations = [(); 2].map(|()| host.start(files.job(Limits::NONE)));
    files.reading.acquire_many(2).await.unwrap().forget();

    let mut shutdown = std::pin::pin!(host.shutdown());
    tokio::select! {
        biased;
        () = &mut shutdown => panic!("shutdown did not wait"),
        _ = files.closing.acquire_many(2) => files.may_close.add_permits(2),
    }
    shutdown.await;
    assert_eq!(files.may_close.available_permits(), 0);
    assert_eq!(outcomes(invocations).await, ["cancelled", "cancelled"]);
    assert_eq!(outcomes([host.start(files.job(Limits::NONE))]).await, ["cancelled"]);
}

#[tokio::test]
async fn a_job_outlives_the_last_handle_to_its_host() {
    let invocation = Host::new().unwrap().start(plan(Script::new(["# Alone\n"])));
    assert_eq!(outcomes([invocation]).await, ["# Alone\n"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn tasks_of_a_multi_thread_runtime_share_one_host_and_each_gets_its_own_plan() {
    let host = Host::builder().arbiters(3).max_running(8).build().unwrap();
    let tasks = (0..40).map(|number| {
        let (host, draft) = (host.clone(), format!("# Plan {number}\n"));
        tokio::spawn(async move {
            let agent = Script::new([r#"<Syntax names={["File"]} />"#, &draft]);
            assert_eq!(host.start(plan(agent)).outcome().await.unwrap().output, draft);
        })
    });
    join_all(tasks).await.into_iter().for_each(Result::unwrap);
    host.shutdown().await;
}
