//! `xmd plan --batch`: many plans in one process, with a line of JSON for each as it ends.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::IsTerminal;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::stream::{FuturesUnordered, StreamExt};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use xmd_actors::state::State;
use xmd_actors::{Event, Failure, Host, Invocation, Job, TokenCap, visible};

use super::plan::require_prompt;
use super::planner::set_up_to_review;
use crate::args::{Planning, Records};
use crate::asking::Asker;
use crate::ending::{Ending, complain};
use crate::follow::{Tally, describe, write};
use crate::setup::{Setup, start_host};
use crate::terminal::BatchBar;
use crate::{delivery, input};

/// Each plan may start an agent process of several hundred megabytes, and model APIs limit their rates.
const DEFAULT_JOBS: usize = 4;
/// A write crosses to another thread and back, so rows that are ready together share one.
const ROWS_A_WRITE: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    prompt: String,
    #[serde(default)]
    id: Json,
    cwd: Option<PathBuf>,
    output: Option<PathBuf>,
    journal: Option<PathBuf>,
    history: Option<PathBuf>,
}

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
    requests: u32,
    error: Option<String>,
    #[serde(skip)]
    details: Vec<String>,
}

pub async fn plan_all(
    file: &Path,
    jobs: Option<NonZeroUsize>,
    max_tokens: Option<NonZeroU64>,
    planning: &Planning,
) -> Result<(), Ending> {
    let (common, shared_cap) = (&planning.common, max_tokens.map(|limit| TokenCap::new(limit.get())));
    let mut setup = set_up_to_review(common).await?;
    let lines = validate(&input::name(file), &setup.interrupts.during(input::text(file)).await?)?;
    let host = start_host(Host::builder().max_running(jobs.map_or(DEFAULT_JOBS, NonZeroUsize::get)))?;
    // Under `--yes` nobody sees a diff that a later run could be held to.
    let approvals = State::of_user().ok().filter(|_| !setup.asker.approves);
    let mut places = HashMap::new();
    let prepare = |line: Line| {
        let (project, settings) = match places.entry(line.cwd.clone().unwrap_or_else(|| ".".into())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let place = (common.components.project_in(new.key())?, common.settings(new.key())?);
                new.insert(place)
            }
        };
        let place = line.cwd.map(|cwd| format!(" in {}", cwd.display())).unwrap_or_default();
        let label = format!("Plan {}{place}: {}", line.id, line.prompt.lines().next().unwrap_or_default());
        let records = Records { journal: line.journal, history: line.history, ..Records::default() };
        let job = setup.equip_elsewhere(Job::plan(project.clone(), line.prompt), &records, settings)?;
        let job = job.token_cap(planning.budget.token_cap()).token_cap(shared_cap.clone()).approvals(approvals.clone());
        let asker = Asker { label: Some(label), ..setup.asker.clone() };
        Ok((job.questions(Arc::new(asker)), line.id, line.output))
    };
    // A fault in the settings of the last directory must show before the first plan starts.
    let jobs = lines.into_iter().map(prepare).collect::<Result<Vec<_>, Ending>>()?;
    let plans = jobs.into_iter().map(|(job, id, output)| finish(host.start(job), id, output)).collect();
    match report(plans, &host, &mut setup).await? {
        Status::Approved => Ok(()),
        Status::Stopped => Err(Ending::Status(3)),
        Status::Failed => Err(Ending::Status(1)),
    }
}

fn validate(name: &str, text: &str) -> Result<Vec<Line>, Ending> {
    let lines: Vec<(usize, Line)> = input::json_lines(name, text).map_err(Ending::Usage)?;
    if lines.is_empty() {
        return Err(Ending::Usage(format!(
            "{name} holds no plans. Write one line for each, such as {{\"prompt\":\"…\"}}"
        )));
    }
    let (mut ids, mut paths) = (HashSet::new(), HashSet::new());
    let check = |(number, mut line): (usize, Line)| {
        let fault = |message: &str| Err(Ending::Usage(format!("{name}:{number}: {message}")));
        line.id = if line.id.is_null() { number.into() } else { line.id };
        if let Some(cwd) = &line.cwd {
            if !cwd.is_dir() {
                return fault(&format!("`cwd` is {}, and there is no such directory", cwd.display()));
            }
            [&mut line.output, &mut line.journal, &mut line.history]
                .into_iter()
                .flatten()
                .for_each(|path| *path = cwd.join(&path));
        }
        let is_taken = |path: &&PathBuf| !paths.insert(std::path::absolute(path).unwrap_or_default());
        let taken = [&line.output, &line.journal, &line.history].into_iter().flatten().find(is_taken);
        if let Err(why) = require_prompt(&line.prompt) {
            return fault(why);
        } else if !line.id.is_string() && !line.id.is_number() {
            return fault("`id` must be a string or a number");
        } else if !ids.insert(line.id.to_string()) {
            return fault(&format!("the id {} is used twice. Give each plan its own", line.id));
        } else if let Some(path) = taken {
            return fault(&format!("{} is used twice. Give each file its own path", path.display()));
        }
        // A plan that has a history may have delivered its output in an earlier batch.
        let require_output = if line.history.is_some() { delivery::require_directory } else { delivery::require_free };
        let usable = (line.output.as_deref().map_or(Ok(()), require_output))
            .and(line.journal.as_deref().map_or(Ok(()), delivery::require_free))
            .and(line.history.as_deref().map_or(Ok(()), delivery::require_directory));
        usable.map(|()| line).map_err(|why| Ending::Failed(format!("{name}:{number}: {why}")))
    };
    lines.into_iter().map(check).collect()
}

async fn finish(mut invocation: Invocation, id: Json, output: Option<PathBuf>) -> Row {
    let (mut tally, mut details) = (Tally::default(), Vec::new());
    while let Some(event) = invocation.next_event().await {
        tally.count(&event);
        if let Event::Detail(detail) = event {
            details.push(format!("Plan {}: {}", visible(&id.to_string()), describe(&detail)));
        }
    }
    let deliver = |plan: &str, path: PathBuf| {
        let is_there = path.is_file() && std::fs::read(&path).is_ok_and(|there| there == plan.as_bytes());
        if is_there { Ok(()) } else { delivery::to_file(plan, &path) }
    };
    let (status, plan, error) = match invocation.outcome().await {
        Ok(finished) => match output.and_then(|path| deliver(&finished.output, path).err()) {
            None => (Status::Approved, Some(finished.output), None),
            unwritten => (Status::Failed, Some(finished.output), unwritten),
        },
        Err(failure @ Failure::NoPlan(_)) => (Status::Stopped, None, Some(failure.to_string())),
        Err(failure) => (Status::Failed, None, Some(failure.to_string())),
    };
    Row { id, status, plan, requests: tally.requests, error, details }
}

/// Prints each row as it comes, opens each review in turn, and gives the worst status.
async fn report(
    plans: FuturesUnordered<impl Future<Output = Row>>,
    host: &Host,
    setup: &mut Setup,
) -> Result<Status, Ending> {
    let (bar, interrupts, shares_screen) =
        (BatchBar::new(plans.len()), setup.interrupts.clone(), std::io::stdout().is_terminal());
    let (mut worst, mut unprinted, mut cut_short) = (Status::Approved, Vec::new(), None);
    let mut plans = plans.ready_chunks(ROWS_A_WRITE);
    while !plans.get_ref().is_empty() {
        tokio::select! {
            biased;
            interrupt = interrupts.first(), if cut_short.is_none() => cut_short = Some(Ending::Interrupted(interrupt)),
            request = setup.desk.next(), if cut_short.is_none() => match request {
                Some(request) => {
                    bar.clear();
                    request.label.iter().for_each(|label| bar.print(&visible(label)));
                    setup.desk.open(request);
                }
                None => bar.show(),
            },
            Some(rows) = plans.next() => for row in rows {
                bar.advance(row.status == Status::Approved);
                worst = worst.max(row.status);
                unprinted.push(row);
            }
        }
        // Nothing may be written over an open review.
        if plans.get_ref().is_empty() || !(setup.desk.is_asking() && (shares_screen || setup.verbose)) {
            // Details stand next to their row.
            let together = if shares_screen || setup.verbose { 1 } else { ROWS_A_WRITE };
            for rows in std::mem::take(&mut unprinted).chunks(together) {
                rows.iter().flat_map(|row| &row.details).for_each(|detail| bar.print(detail));
                let lines: String = rows.iter().map(|row| format!("{}\n", json!(row))).collect();
                if shares_screen {
                    bar.print(visible(&lines).trim_end());
                } else if let Err(ending) = interrupts.during(write(tokio::io::stdout(), &lines)).await {
                    for (id, plan) in rows.iter().filter_map(|row| Some((&row.id, row.plan.as_ref()?))) {
                        complain(&format!("plan {id} was not printed. {}", delivery::rescue(plan)));
                    }
                    cut_short.get_or_insert(ending);
                }
            }
        }
        if cut_short.is_some() {
            host.cancel_all();
        }
    }
    bar.clear();
    setup.desk.close();
    cut_short.map_or(Ok(worst), Err)
}
