//! The Host: an actix System on threads of its own, behind a handle that any runtime can use.

mod keeper;

use std::io;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use actix::Actor;
use actix_rt::{Arbiter, ArbiterHandle, System};
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use xmd_runtime::base::{Failure, Spawner};

pub(crate) use self::keeper::Keeper;
use crate::adapters::disk::Lanes;
use crate::job::{Canceller, Events, HostResources, Invocation, Job};
use crate::supervisor::{InvocationPermit, Supervisor};
use crate::sys::{Pacer, Queue, blocking_pool};

/// Threads for file calls, and for finding and checking components.
const DISK_THREADS: usize = 8;
/// Endless scripts each hold a thread. There must be more than there can be of those, or they would starve file calls.
const BLOCKING_THREADS: usize = 1 << 15;
/// tokio wakes its idle threads in turn, so under steady load none would be idle for long, and the pool never shrink.
const IDLE_THREAD_LIFE: Duration = Duration::from_millis(25);

type RuntimeFactory = Arc<dyn Fn() -> io::Result<Runtime> + Send + Sync>;

/// Runs jobs. Clones share the same threads, which end once every clone is gone and every job has ended.
#[derive(Clone)]
pub struct Host(Arc<Inner>);

/// Sets up a [`Host`].
#[must_use]
pub struct HostBuilder {
    /// Counting the cores reads several files, so it is left until nobody has named a number.
    arbiters: Option<usize>,
    max_running: usize,
    max_queued: usize,
    runtime: RuntimeFactory,
    slow_work: Spawner,
}

struct Inner {
    arbiters: Vec<(ArbiterHandle, Pacer)>,
    started: AtomicUsize,
    slots: Arc<Semaphore>,
    /// For running and queued jobs together.
    room: Arc<Semaphore>,
    /// The parent of every invocation since the last `cancel_all`.
    current: Mutex<CancellationToken>,
    lifetime: Lifetime,
    resources: Arc<HostResources>,
}

#[derive(Clone, Default)]
struct Lifetime {
    invocations: TaskTracker,
    closing: CancellationToken,
    stopped: CancellationToken,
}

impl HostBuilder {
    /// How many threads run invocations. The default is one for each core.
    pub fn arbiters(self, count: usize) -> Self {
        Self { arbiters: Some(count.max(1)), ..self }
    }

    /// How many invocations run at once. The others wait, first come first served. The default is 10,000.
    pub fn max_running(self, count: usize) -> Self {
        Self { max_running: count.clamp(1, Semaphore::MAX_PERMITS), ..self }
    }

    /// How many invocations may wait. One more ends at once as [`Failure::QueueFull`]. By default there is no bound.
    pub fn max_queued(self, count: usize) -> Self {
        Self { max_queued: count, ..self }
    }

    /// Builds each arbiter's current-thread runtime, with its timers and I/O enabled. A paused clock needs one arbiter.
    pub fn runtime(self, factory: impl Fn() -> io::Result<Runtime> + Send + Sync + 'static) -> Self {
        Self { runtime: Arc::new(factory), ..self }
    }

    /// Where JavaScript, checks and large scans go. The default is tokio's blocking pool.
    pub fn slow_work(self, place: impl Fn(Box<dyn FnOnce() + Send>) + Send + Sync + 'static) -> Self {
        Self { slow_work: Arc::new(place), ..self }
    }

    /// Starts the threads, which takes about a millisecond.
    pub fn build(self) -> io::Result<Host> {
        let resources = Arc::new(HostResources {
            lanes: Lanes::new(DISK_THREADS),
            lookups: Queue::new(DISK_THREADS, self.slow_work.clone()),
            limiters: Arc::default(),
            surveys: Default::default(),
            slow_work: self.slow_work,
            may_be_stuck: AtomicBool::new(false),
        });
        let (lifetime, (ready, arbiters)) = (Lifetime::default(), std::sync::mpsc::channel());
        let serve = {
            let (lifetime, resources) = (lifetime.clone(), resources.clone());
            move || match start_system(self.arbiters.unwrap_or_else(cores), self.runtime) {
                Ok((system, others)) => {
                    let own = System::current().arbiter().clone();
                    let handles = std::iter::once(own).chain(others.iter().map(Arbiter::handle));
                    let with_pacer = |handle| (handle, Pacer::new(resources.lookups.clone()));
                    let _ = ready.send(Ok(handles.map(with_pacer).collect()));
                    serve(system, others, &lifetime, &resources);
                }
                Err(error) => drop(ready.send(Err(error))),
            }
        };
        std::thread::Builder::new().name("xmd-host".into()).spawn(serve)?;
        let room = self.max_running.saturating_add(self.max_queued).min(Semaphore::MAX_PERMITS);
        Ok(Host(Arc::new(Inner {
            arbiters: arbiters.recv().map_err(io::Error::other)??,
            started: AtomicUsize::new(0),
            slots: Arc::new(Semaphore::new(self.max_running)),
            room: Arc::new(Semaphore::new(room)),
            current: Mutex::default(),
            lifetime,
            resources,
        })))
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

fn start_system(arbiters: usize, runtime: RuntimeFactory) -> io::Result<(actix_rt::SystemRunner, Vec<Arbiter>)> {
    let first = runtime()?;
    let system = System::with_tokio_rt(|| first);
    let another = |runtime: RuntimeFactory| Arbiter::try_with_tokio_rt(move || runtime());
    Ok((system, std::iter::repeat_n(runtime, arbiters - 1).map(another).collect::<io::Result<_>>()?))
}

fn serve(system: actix_rt::SystemRunner, others: Vec<Arbiter>, lifetime: &Lifetime, resources: &HostResources) {
    let _however_this_ends = lifetime.stopped.drop_guard_ref();
    system.block_on(async {
        lifetime.closing.cancelled().await;
        lifetime.invocations.close();
        lifetime.invocations.wait().await;
    });
    // Dropping a runtime waits for its blocking threads.
    if resources.may_be_stuck.load(Ordering::Relaxed) {
        lifetime.stopped.cancel();
    }
    for arbiter in others {
        arbiter.stop();
        let _a_panic_was_already_reported = arbiter.join();
    }
    drop(system);
}

impl Host {
    /// A host with the default settings.
    pub fn new() -> io::Result<Self> {
        Self::builder().build()
    }

    /// The default settings, to be changed.
    pub fn builder() -> HostBuilder {
        HostBuilder {
            arbiters: None,
            max_running: 10_000,
            max_queued: usize::MAX,
            runtime: Arc::new(|| {
                tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .max_blocking_threads(BLOCKING_THREADS)
                    .thread_keep_alive(IDLE_THREAD_LIFE)
                    .build()
            }),
            slow_work: blocking_pool(),
        }
    }

    /// Queues a job and returns at once. After [`shutdown`](Self::shutdown) it ends as cancelled.
    pub fn start(&self, job: Job) -> Invocation {
        let host = &self.0;
        let cancel = host.current.lock().unwrap_or_else(PoisonError::into_inner).child_token();
        let ((events, event_receiver), (publish, outcome)) = (Events::channel(), oneshot::channel());
        let (canceller, report) = (Canceller(cancel.clone()), job.wanted.published.clone());
        let invocation = Invocation { events: event_receiver, outcome, canceller, report };
        let alive = host.lifetime.invocations.token();
        if host.lifetime.closing.is_cancelled() {
            let _ = publish.send(Err(Failure::Cancelled));
            return invocation;
        }
        let Ok(room) = host.room.clone().try_acquire_owned() else {
            let _ = publish.send(Err(Failure::QueueFull));
            return invocation;
        };

        let number = host.started.fetch_add(1, Ordering::Relaxed);
        let (arbiter, pacer) = host.arbiters[number % host.arbiters.len()].clone();
        let (slots, shared, span) =
            (host.slots.clone(), host.resources.clone(), tracing::info_span!("invocation", number));
        // Each future that passes the job on would otherwise keep room for it.
        let mut job = Box::new(job);
        job.share_briefing(&shared.surveys);
        // Every job joins the queue from the same thread, which keeps it in the order of these calls.
        host.arbiters[0].0.spawn(async move {
            let Some(Ok(slot)) = cancel.run_until_cancelled(slots.acquire_owned()).await else {
                drop(room);
                return drop(publish.send(Err(Failure::Cancelled)));
            };
            let permit = InvocationPermit { publish, slot, room, alive };
            arbiter.spawn(async move {
                cancel.run_until_cancelled(pacer.pass()).await;
                let _invocation = span.entered();
                Supervisor::create(|context| Supervisor::begin(job, shared, pacer, events, cancel, permit, context));
            });
        });
        invocation
    }

    /// Cancels every job that has been started so far, running or queued. Later ones are not affected.
    pub fn cancel_all(&self) {
        std::mem::take(&mut *self.0.current.lock().unwrap_or_else(PoisonError::into_inner)).cancel();
    }

    /// Cancels every job, waits until each has been torn down, and ends the threads.
    pub async fn shutdown(&self) {
        self.0.lifetime.closing.cancel();
        self.cancel_all();
        self.0.lifetime.stopped.cancelled().await;
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.lifetime.closing.cancel();
    }
}
