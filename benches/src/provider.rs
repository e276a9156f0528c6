//! Many plans through the real HTTP client, against a loopback provider that serves only so many turns at once.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use xmd_actors::agents::{self, Options};
use xmd_actors::questions::ApproveDrafts;
use xmd_actors::{Host, Job};

use crate::fixtures::{self, DRAFT, SMALL_REQUEST};
use crate::plans::approved;
use crate::report::{self, count, seconds};
use crate::usage::Stopwatch;
use crate::{Result, ensure};

const PLANS: usize = 2000;
/// A request, and then the Plan.
const TURNS: usize = 2 * PLANS;
const PLACES: usize = 50;
const TURN: Duration = Duration::from_millis(500);

struct Provider {
    places: Semaphore,
    served: AtomicUsize,
    refused: AtomicUsize,
}

pub async fn provider() -> Result {
    report::heading("provider: 2,000 plans of two turns, 50 turns of 500 ms at once, against the least possible time");
    let (host, project, listener) = (Host::new()?, fixtures::project()?, TcpListener::bind("127.0.0.1:0").await?);
    let mut options = Options::default();
    options.base_url = Some(format!("http://{}", listener.local_addr()?));
    let provider = Arc::new(Provider { places: Semaphore::new(PLACES), served: 0.into(), refused: 0.into() });
    let server = tokio::spawn(provider.clone().serve(listener));

    let (stopwatch, mut invocations, mut failed) = (Stopwatch::own()?, Vec::new(), 0);
    for _ in 0..PLANS {
        let job = Job::plan(&project, "List the crates in CRATES.md").agent(agents::named("openai", &options)?);
        invocations.push(host.start(job.questions(Arc::new(ApproveDrafts))));
    }
    for invocation in invocations {
        failed += usize::from(approved(vec![invocation]).await.is_err());
    }
    let time = stopwatch.read()?;
    server.abort();
    host.shutdown().await;

    let [served, refused] = [&provider.served, &provider.refused].map(|it| it.load(Ordering::Relaxed) as f64);
    report::ratio("wall time", time.wall, TURN.as_secs_f64() * (TURNS / PLACES) as f64, seconds, 1.15);
    report::ratio("requests refused, of all", refused, served + refused, count, 0.05);
    report::at_most("plans that failed", failed as f64, count, 0.0);
    ensure(failed == 0 && served == TURNS as f64, "a plan failed, or a turn was served twice")
}

impl Provider {
    async fn serve(self: Arc<Self>, listener: TcpListener) {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(self.clone().answer(BufReader::new(stream)));
        }
    }

    async fn answer(self: Arc<Self>, mut stream: BufReader<TcpStream>) -> io::Result<()> {
        let mut head = String::new();
        while stream.read_line(&mut head).await? > "\r\n".len() {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or_default()];
        stream.read_exact(&mut body).await?;
        let Ok(place) = self.places.try_acquire() else {
            self.refused.fetch_add(1, Ordering::Relaxed);
            return stream.write_all(b"HTTP/1.1 429 Too Many Requests\r\nretry-after: 1\r\n\r\n").await;
        };
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n").await?;
        tokio::time::sleep(TURN).await;
        drop(place);
        self.served.fetch_add(1, Ordering::Relaxed);

        let request: Json = serde_json::from_slice(&body)?;
        let has_asked = request["messages"].as_array().into_iter().flatten().any(|it| it["role"] == "assistant");
        let reply = if has_asked { DRAFT } else { SMALL_REQUEST };
        let event = json!({"choices": [{"delta": {"content": reply}, "finish_reason": "stop"}]});
        stream.write_all(format!("data: {event}\n\ndata: [DONE]\n\n").as_bytes()).await
    }
}
