//! The plans of one host, against a loopback provider that serves only a few turns at once.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use xmd_actors::agents::{self, Options};
use xmd_actors::questions::ApproveDrafts;
use xmd_actors::{Failure, Host, Job, NoPlan, Project, TokenCap};

use crate::support::PLAN;

const PLACES: usize = 4;
const PLANS: usize = 200;
const TOKENS_A_TURN: u64 = 10;

#[derive(Default)]
struct Provider {
    url: String,
    serving: AtomicUsize,
    refused: AtomicUsize,
}

impl Provider {
    fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let provider = Arc::new(Self { url: format!("http://{}", listener.local_addr().unwrap()), ..Self::default() });
        let shared = provider.clone();
        std::thread::spawn(move || {
            for (stream, provider) in listener.incoming().flatten().zip(std::iter::repeat(shared)) {
                std::thread::spawn(move || provider.answer(stream));
            }
        });
        provider
    }

    fn answer(&self, stream: TcpStream) -> std::io::Result<()> {
        let (mut request, mut head) = (BufReader::new(&stream), String::new());
        while request.read_line(&mut head)? > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap_or("0");
        request.read_exact(&mut vec![0; length.parse().unwrap()])?;
        if self.serving.try_update(SeqCst, SeqCst, |serving| (serving < PLACES).then_some(serving + 1)).is_err() {
            self.refused.fetch_add(1, SeqCst);
            return (&stream).write_all(b"HTTP/1.1 429 Busy\r\nretry-after-ms: 30\r\n\r\n");
        }
        std::thread::sleep(Duration::from_millis(30));
        self.serving.fetch_sub(1, SeqCst);
        let usage = json!({"prompt_tokens": TOKENS_A_TURN - 1, "completion_tokens": 1});
        let event = json!({"choices": [{"delta": {"content": PLAN}, "finish_reason": "stop"}], "usage": usage});
        (&stream).write_all(format!("HTTP/1.1 200 OK\r\n\r\ndata: {event}\n\ndata: [DONE]\n\n").as_bytes())
    }

    /// A plan with an agent of its own.
    fn plan(&self) -> Job {
        let mut options = Options::default();
        options.base_url = Some(self.url.clone());
        let job = Job::plan(Project::new(".").search_path(Vec::<&str>::new()), "Say hello");
        job.agent(agents::named("openai", &options).unwrap()).questions(Arc::new(ApproveDrafts))
    }
}

#[tokio::test]
async fn agents_that_are_made_apart_share_a_limiter_and_no_plan_fails() {
    let (provider, host) = (Provider::start(), Host::new().unwrap());
    for outcome in join_all((0..PLANS).map(|_| host.start(provider.plan()).outcome())).await {
        assert_eq!(outcome.unwrap().output, PLAN);
    }
    // Each by itself, nearly all would be refused, and again and again.
    assert!(provider.refused.load(SeqCst) < PLANS / 2, "{:?}", provider.refused);
}

#[tokio::test]
async fn a_turn_that_waits_in_the_limiter_does_not_begin_past_a_cap() {
    let (provider, host, cap) = (Provider::start(), Host::new().unwrap(), TokenCap::new(20 * TOKENS_A_TURN));
    let outcomes = join_all((0..PLANS).map(|_| host.start(provider.plan().token_cap(cap.clone())).outcome())).await;
    let stopped = outcomes.iter().filter(|outcome| matches!(outcome, Err(Failure::NoPlan(NoPlan::TokenCap(200)))));
    let approved = outcomes.iter().flatten().count();
    assert_eq!((stopped.count(), cap.used()), (PLANS - approved, approved as u64 * TOKENS_A_TURN));
    assert!((20..PLANS / 4).contains(&approved), "{approved}");
}

#[tokio::test]
async fn plans_that_wait_in_the_limiter_can_be_cancelled_and_leave_it_to_the_next() {
    let (provider, host) = (Provider::start(), Host::new().unwrap());
    let mut invocations: Vec<_> = (0..PLANS).map(|_| host.start(provider.plan())).collect();
    invocations.remove(0).outcome().await.unwrap();
    host.cancel_all();
    let next = host.start(provider.plan());
    let outcomes = join_all(invocations.into_iter().map(|invocation| invocation.outcome())).await;
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Ok(_) | Err(Failure::Cancelled))), "{outcomes:?}");
    assert!(outcomes.iter().any(Result::is_err));
    assert_eq!(next.outcome().await.unwrap().output, PLAN);
}
