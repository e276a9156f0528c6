//! The limiter against models of a server, on a paused clock.

use std::cell::{Cell, RefCell};

use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::time::sleep;

use super::*;

const SECOND: Duration = Duration::from_secs(1);
const LATENCY: Duration = Duration::from_millis(10);

struct Server<F> {
    /// From the requests that it is serving, and the time.
    accepts: F,
    start: Instant,
    serving: Cell<usize>,
    refused: RefCell<Vec<Duration>>,
}

impl<F: Fn(usize, Duration) -> bool> Server<F> {
    fn new(accepts: F) -> Self {
        Self { accepts, start: Instant::now(), serving: 0.into(), refused: vec![].into() }
    }

    /// A request of about two seconds, sent until it is accepted. It gives the time at which it was.
    async fn call(&self, limiter: &Limiter) -> Result<Duration, Outage> {
        let mut ticket = limiter.ticket();
        loop {
            ticket.admission().await?;
            let now = self.start.elapsed();
            if (self.accepts)(self.serving.get(), now) {
                break;
            }
            self.refused.borrow_mut().push(now);
            sleep(LATENCY).await;
            if ticket.refused(SECOND) == Backoff::Caller {
                sleep(SECOND).await;
            }
        }
        let accepted = self.start.elapsed();
        self.serving.update(|serving| serving + 1);
        sleep(LATENCY).await;
        ticket.accepted();
        sleep(SECOND.mul_f64(1.5 + (ticket.number * 37 % 100) as f64 / 100.0) - LATENCY).await;
        self.serving.update(|serving| serving - 1);
        Ok(accepted)
    }

    /// When each of so many calls was accepted.
    async fn serve(&self, calls: usize) -> Vec<Duration> {
        let limiter = Limiter::new();
        join_all((0..calls).map(|_| self.call(&limiter).map(Result::unwrap))).await
    }

    fn refusals(&self) -> usize {
        self.refused.borrow().len()
    }
}

#[tokio::test(start_paused = true)]
async fn it_fills_the_places_that_a_server_has_with_few_refusals() {
    for places in [1, 5, 50, 100] {
        let server = Server::new(|serving, _| serving < places);
        server.serve(2000).await;
        let (took, least) = (server.start.elapsed(), 2 * SECOND * 2000 / places as u32);
        assert!(took <= least.mul_f64(1.1) && server.refusals() < 100, "{places}: {took:?}, {}", server.refusals());
    }
}

#[tokio::test(start_paused = true)]
async fn it_keeps_close_to_a_limit_on_the_rate() {
    for rate in [2, 10, 40] {
        // A bucket that holds a few seconds' worth, and starts full.
        let tokens = Cell::new((5.0 * rate as f64, Duration::ZERO));
        let server = Server::new(|_, now| {
            let (left, then) = tokens.get();
            let left = (left + (now - then).as_secs_f64() * rate as f64).min(5.0 * rate as f64);
            tokens.set((if left >= 1.0 { left - 1.0 } else { left }, now));
            left >= 1.0
        });
        server.serve(2000).await;
        let (took, least) = (server.start.elapsed(), SECOND * 2000 / rate);
        assert!(took <= least.mul_f64(1.1) && server.refusals() < 300, "{rate}: {took:?}, {}", server.refusals());
    }
}

#[tokio::test(start_paused = true)]
async fn nobody_is_overtaken_by_more_than_a_refusal_costs() {
    let accepted = Server::new(|serving, _| serving < 10).serve(500).await;
    for (earlier, later) in accepted.iter().zip(&accepted[FIRST_WINDOW..]) {
        assert!(earlier < later, "{accepted:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn all_pause_for_a_server_that_refuses_all_and_then_come_back() {
    let server = Server::new(|serving, now| serving < 50 && !(10..70).contains(&now.as_secs()));
    server.serve(2000).await;
    let late_in_the_outage = server.refused.borrow().iter().filter(|at| (20..70).contains(&at.as_secs())).count();
    assert!((45..=50).contains(&late_in_the_outage), "{late_in_the_outage}");
    assert!(server.start.elapsed() < 150 * SECOND, "{:?}", server.start.elapsed());
}

#[tokio::test(start_paused = true)]
async fn those_who_wait_give_up_after_a_long_outage() {
    let (server, limiter) = (Server::new(|_, _| false), Limiter::new());
    tokio::select! {
        biased;
        _ = join_all((0..100).map(|_| server.call(&limiter))) => panic!("one goes on trying"),
        last = server.call(&limiter) => assert_eq!(last, Err(Outage)),
    }
    assert!((LONGEST_OUTAGE..LONGEST_OUTAGE + 2 * SECOND).contains(&server.start.elapsed()));
}

#[tokio::test]
async fn a_ticket_that_is_dropped_frees_its_place_whether_it_waits_or_is_admitted() {
    let limiter = Limiter::new();
    let mut admitted: Vec<_> = (0..FIRST_WINDOW).map(|_| limiter.ticket()).collect();
    assert!(admitted.iter_mut().all(|ticket| ticket.admission().now_or_never().is_some()));
    let (mut impatient, mut patient) = (limiter.ticket(), limiter.ticket());
    assert!(impatient.admission().now_or_never().is_none());
    drop(impatient);
    let mut admission = std::pin::pin!(patient.admission());
    assert!((&mut admission).now_or_never().is_none());
    admitted.pop();
    assert_eq!(admission.now_or_never(), Some(Ok(())));
}

#[test]
fn a_server_has_one_limiter_while_it_is_in_use() {
    let limiters = Limiters::default();
    let [first, again, other] = ["a", "a", "b"].map(|server| limiters.of(server));
    assert!(Arc::ptr_eq(&first, &again) && !Arc::ptr_eq(&first, &other));
    drop((first, again, other));
    limiters.of("c");
    assert_eq!(lock(&limiters.0).len(), 1);
}
