//! `xmd plan --batch`: many plans in one process, with a line of JSON for each as it ends.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::IsTerminal;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::{Value as Json, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use xmd_actors::questions::{Answer, Question};
use xmd_actors::workflow::{KeepApproval, Options, PlanFile, Responder, Task, Update};
use xmd_actors::{Event, Failure, Host, TokenCap, visible};

use super::batch_file::{self, Line};
use super::setup::Setup;
use crate::args::Planning;
use crate::base::{Ending, complain, delivery, input, start_host, words, write};
use crate::terminal::{AfterApproval, BatchBar, Console, Occasion, Tty};

/// Each plan may start an agent process of several hundred megabytes, and model APIs limit their rates.
const DEFAULT_JOBS: usize = 4;
/// A write crosses to another thread and back, so rows that are ready together share one.
const ROWS_A_WRITE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Approved,
    Stopped,
    Failed,
}

#[derive(serde::Serialize)]
struct Row {
    id: Json,
    status: Status,
    plan: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lock: Option<String>,
    requests: u32,
    error: Option<String>,
    #[serde(skip)]
    details: Vec<String>,
}

/// A review that waits for its turn, with the words that say whose it is.
struct Waiting {
    label: String,
    occasion: Occasion,
    question: Box<Question>,
    responder: Responder<Answer>,
}

/// What the plans of a batch share.
struct Batch {
    host: Host,
    reviews: mpsc::UnboundedSender<Waiting>,
    stopping: CancellationToken,
}

pub async fn plan_all(
    file: &Path,
    jobs: Option<NonZeroUsize>,
    max_tokens: Option<NonZeroU64>,
    flags: &Planning,
) -> Result<(), Ending> {
    // The directories of `--include` are looked for in each line's `cwd`, and need not be here.
    let here = Options { include: None, ..flags.options() };
    let mut setup = Setup::new(&flags.common, here, Tty::open(), None).await?;
    setup.require_reviewer()?;
    let lines = batch_file::parse(&input::name(file), &setup.console.interrupts.during(input::text(file)).await?)?;
    let host = start_host(Host::builder().max_running(jobs.map_or(DEFAULT_JOBS, NonZeroUsize::get)))?;
    let (reviews, waiting) = mpsc::unbounded_channel();
    let batch = Batch { host, reviews, stopping: CancellationToken::new() };
    let shared_cap = max_tokens.map(|limit| TokenCap::new(limit.get()));

    // No plan starts until they are polled, so a fault in the settings of the last directory shows before that.
    let plans = FuturesUnordered::new();
    let mut policies = HashMap::new();
    for mut line in lines {
        let policy = match policies.entry(line.cwd.clone().unwrap_or_else(|| PathBuf::from("."))) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let policy = setup.policy_in(new.key(), flags.options(), shared_cap.clone())?;
                new.insert(policy)
            }
        };
        let keeping = keeping(&line, setup.approves());
        let policy = policy.clone().records(line.journal.take(), line.history.take());
        let task = setup.task(&batch.host, policy).keep_approvals(keeping);
        plans.push(batch.plan(task, line));
    }
    let is_verbose = setup.policy.options().verbose == Some(true);
    match batch.report(plans, waiting, is_verbose, &mut setup.console).await? {
        Status::Approved => Ok(()),
        Status::Stopped => Err(Ending::Status(3)),
        Status::Failed => Err(Ending::Status(1)),
    }
}

/// A file for each of many thousands of plans would cost more than the planning, so there the row's lock has to do.
fn keeping(line: &Line, is_unattended: bool) -> KeepApproval {
    match line {
        Line { output: Some(_), .. } => KeepApproval::IfPossible,
        Line { history: None, .. } if is_unattended => KeepApproval::No,
        _ => KeepApproval::Always,
    }
}

impl Batch {
    async fn plan(&self, mut task: Task, line: Line) -> Row {
        let mut details = Vec::new();
        let mut step = match Box::pin(task.plan(&line.prompt)).await {
            Ok(step) => step,
            Err(error) => {
                let error = Some(error.to_string());
                return Row {
                    id: line.id,
                    status: Status::Failed,
                    plan: None,
                    lock: None,
                    requests: 0,
                    error,
                    details,
                };
            }
        };
        if self.stopping.is_cancelled() {
            step.cancel();
        }
        let whose = |text: String| format!("Plan {}: {text}", visible(&line.id.to_string()));
        while let Some(update) = step.next().await {
            match update {
                Update::Event(Event::Detail(detail)) => details.push(whose(words::detail(&detail))),
                Update::Answered(question) => details.extend(words::unseen_warnings(&question).map(whose)),
                Update::Question(question, responder) => {
                    let place = line.cwd.as_ref().map(|cwd| format!(" in {}", cwd.display())).unwrap_or_default();
                    let label = format!("Plan {}{place}: {}", line.id, line.prompt.lines().next().unwrap_or_default());
                    let occasion = Occasion {
                        after_approval: if line.output.is_some() { AfterApproval::Save } else { AfterApproval::Print },
                        directory: line.cwd.as_ref().map(|cwd| cwd.display().to_string()),
                    };
                    let _ = self.reviews.send(Waiting { label, occasion, question, responder });
                }
                _ => {}
            }
        }
        let planned = Box::pin(step.outcome()).await;
        let directory = line.cwd.as_deref().unwrap_or(Path::new("."));
        let (status, error) = match &planned.outcome {
            Ok(plan) => match line.output.map(|path| deliver(plan, planned.lock.as_deref(), &path, directory)) {
                Some(Err(unwritten)) => (Status::Failed, Some(unwritten)),
                _ => (Status::Approved, None),
            },
            Err(failure @ Failure::NoPlan(_)) => (Status::Stopped, Some(failure.to_string())),
            Err(failure) => match &planned.approved {
                Some(draft) if matches!(failure, Failure::Store(_)) => {
                    (Status::Failed, Some(format!("{failure}. {}", delivery::rescue(draft, planned.lock.as_deref()))))
                }
                _ => (Status::Failed, Some(failure.to_string())),
            },
        };
        let plan = planned.outcome.ok();
        let lock = planned.lock.filter(|_| plan.is_some());
        Row { id: line.id, status, plan, lock, requests: planned.cost.requests, error, details }
    }

    /// Prints each row as it comes, opens each review in turn, and gives the worst status.
    async fn report(
        &self,
        plans: FuturesUnordered<impl Future<Output = Row>>,
        mut waiting: mpsc::UnboundedReceiver<Waiting>,
        is_verbose: bool,
        Console { interrupts, asker, .. }: &mut Console<'_>,
    ) -> Result<Status, Ending> {
        let bar = BatchBar::new(plans.len());
        let shares_screen = std::io::stdout().is_terminal();
        let mut worst = Status::Approved;
        let mut unprinted = Vec::new();
        let mut cut_short = None;
        let mut plans = plans.ready_chunks(ROWS_A_WRITE);
        while !plans.get_ref().is_empty() {
            let is_free = !asker.is_asking() && cut_short.is_none();
            tokio::select! {
                biased;
                ending = interrupts.first(), if cut_short.is_none() => cut_short = Some(ending),
                () = asker.answered() => bar.show(),
                Some(Waiting { label, occasion, question, responder }) = waiting.recv(), if is_free => {
                    if asker.is_a_person() {
                        bar.clear();
                        bar.print(&visible(&label));
                    }
                    asker.occasion = occasion;
                    asker.open_question(*question, responder).await;
                }
                Some(rows) = plans.next() => for row in rows {
                    bar.advance(row.status == Status::Approved);
                    worst = worst.max(row.status);
                    unprinted.push(row);
                }
            }
            let is_review_open = asker.is_asking() && asker.is_a_person() && !plans.get_ref().is_empty();
            // Nothing may be written over an open review, so some or all of what is ready waits for its end.
            let ready = match is_review_open {
                true if shares_screen => 0,
                true => unprinted.iter().take_while(|row| row.details.is_empty()).count(),
                false => unprinted.len(),
            };
            // Details stand next to their row.
            let together = if shares_screen || is_verbose { 1 } else { ROWS_A_WRITE };
            for rows in unprinted.drain(..ready).as_slice().chunks(together) {
                rows.iter().flat_map(|row| &row.details).for_each(|detail| bar.print(detail));
                let lines: String = rows.iter().map(|row| format!("{}\n", json!(row))).collect();
                if shares_screen {
                    bar.print(visible(&lines).trim_end());
                } else if let Err(ending) = interrupts.during(write(tokio::io::stdout(), &lines)).await {
                    rows.iter().for_each(Row::rescue);
                    cut_short.get_or_insert(ending);
                }
            }
            if cut_short.is_some() {
                self.stopping.cancel();
                self.host.cancel_all();
            }
        }
        bar.clear();
        asker.close();
        cut_short.map_or(Ok(worst), Err)
    }
}

impl Row {
    fn rescue(&self) {
        if let Some(plan) = &self.plan {
            complain(&format!("plan {} was not printed. {}", self.id, delivery::rescue(plan, self.lock.as_deref())));
        }
    }
}

/// A plan that has a history may have delivered the same text in an earlier batch.
fn deliver(plan: &str, lock: Option<&str>, path: &Path, directory: &Path) -> Result<(), String> {
    let is_there = path.is_file() && std::fs::read(path).is_ok_and(|there| there == plan.as_bytes());
    if is_there {
        Ok(())
    } else {
        let file = PlanFile::new(path).approved_in(directory);
        file.create(plan, lock).map_err(|error| format!("{error}. {}", delivery::rescue(plan, lock)))
    }
}
