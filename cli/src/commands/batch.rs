//! `xmd plan --batch` and `--each`: many tasks in one process, with a row for each as it ends.
//!
//! A batch file that is only planned keeps nothing, so that it can have 100,000 lines. Any other batch keeps each task.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::Path;
use std::rc::Rc;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::sync::{Mutex, mpsc};
use xmd_actors::front_end::raise_descriptor_limit;
use xmd_actors::workflow::{KeepApproval, Options, PlanFile, Planned, Task};
use xmd_actors::{Failure, Host, TokenCap};

use super::batch_console::BatchConsole;
use super::batch_file::{self, Line};
use super::batch_row::{Row, Status};
use super::batch_table::table;
use super::batch_task::{KeptTasks, cores};
use super::setup::Setup;
use crate::args::{CommandLine, Plan};
use crate::base::{Ending, advice, delivery, input, print, say, start_host};
use crate::terminal::{AfterApproval, Look, Tty};

/// Each plan may start an agent process of several hundred megabytes, and model APIs limit their rates.
const DEFAULT_JOBS: usize = 4;
/// So many steps at once fit in the 256 descriptors of macOS. Under a raised limit each process is started through a shell that
/// lowers it again, and a task on a branch starts a dozen.
const STEPS_WITHIN_USUAL_LIMIT: usize = 8;

pub struct Batch<'a> {
    flags: &'a Plan,
    pub setup: Setup<'a>,
    jobs: usize,
    shared_cap: Option<TokenCap>,
}

impl<'a> Batch<'a> {
    pub async fn new(flags: &'a Plan) -> Result<Self, Ending> {
        // The directories of `--include` are looked for in each task's directory, and need not be here.
        let here = Options { include: None, ..flags.planning.options() };
        let setup = Setup::new(&flags.planning.common, here, Tty::open(), None).await?;
        setup.require_reviewer()?;
        let jobs = flags.jobs.map_or(DEFAULT_JOBS, NonZeroUsize::get);
        Ok(Self { flags, setup, jobs, shared_cap: flags.max_batch_tokens.map(|limit| TokenCap::new(limit.get())) })
    }

    pub async fn of_file(self, file: &Path, command: &CommandLine) -> Result<(), Ending> {
        let planning = &self.flags.planning;
        if planning.run && planning.no_session {
            return Err(Ending::usage("a batch that runs keeps each task, to go on with it. Leave --no-session out"));
        }
        if !planning.run && planning.branch.is_some() {
            return Err(Ending::usage(advice::BRANCH_NEEDS_RUN));
        }
        let text = self.setup.console.interrupts.during(input::text(file)).await?;
        let lines = batch_file::parse(&input::name(file), &text, planning.run, planning.branch.as_deref())?;
        drop(text);
        if planning.run { self.carry_out(lines, command).await } else { self.only_plan(lines).await }
    }

    pub async fn of_directories(self, prompt: &str, command: &CommandLine) -> Result<(), Ending> {
        let lines = batch_file::for_each(&self.flags.each, prompt);
        self.carry_out(lines, command).await
    }

    async fn only_plan(self, lines: Vec<Line>) -> Result<(), Ending> {
        let Self { flags, setup, jobs, shared_cap } = self;
        raise_descriptor_limit();
        let host = start_host(Host::builder().max_running(jobs))?;
        // A fault in the settings of the last directory shows before any plan starts.
        let mut policies = HashMap::new();
        for line in &lines {
            if let Entry::Vacant(new) = policies.entry(line.cwd.clone()) {
                new.insert(setup.policy_in(line.directory(), flags.planning.options(), shared_cap.clone())?);
            }
        }
        let (can_ask, is_unattended) = (setup.console.asker.can_ask(), setup.approves());
        let console = BatchConsole::new(host.clone(), setup.console, lines.len());
        let plan = |mut line: Line| {
            let keeping = keeping(&line, is_unattended);
            let policy = policies[&line.cwd].clone().records(line.journal.take(), line.history.take());
            let task = Task::new(&host, policy).can_ask(can_ask).keep_approvals(keeping);
            plan(&console, Box::new((task, line)))
        };
        let mut worst = Status::Done;
        follow_all(&console, lines.into_iter().map(plan).collect(), false, |row| worst = worst.max(row.status)).await;
        ending(console.close(), worst)
    }

    async fn carry_out(self, lines: Vec<Line>, command: &CommandLine) -> Result<(), Ending> {
        let Self { flags: Plan { planning, .. }, setup, jobs, shared_cap } = self;
        if jobs + cores() > STEPS_WITHIN_USUAL_LIMIT {
            raise_descriptor_limit();
        }
        let host = start_host(Host::builder())?;
        // What is wrong with one directory is its own row.
        let task = |line: &Line| {
            input::require_project(line.directory())?;
            let options = Options { branch: line.branch.clone().or(planning.branch.clone()), ..planning.options() };
            let policy = setup.policy_in(line.directory(), options, shared_cap.clone())?;
            let policy = if planning.run { policy.running_plans() } else { policy };
            let approves_unseen = policy.options().yes == Some(true);
            Ok((setup.task(&host, policy).attempts(planning.attempts), approves_unseen))
        };
        let tasks: Vec<_> = lines.iter().map(task).collect();
        let console = BatchConsole::new(host, setup.console, lines.len());
        let kept = KeptTasks::new(&console, jobs, planning.run, planning.attempts, command.has_changed_directory());

        // Tasks in one checkout go one after another.
        let mut places = HashMap::<_, Rc<Mutex<()>>>::new();
        let carry_out = lines.iter().zip(tasks).map(|(line, task)| {
            let place = places.entry((line.directory().canonicalize().ok(), line.branch.as_ref())).or_default().clone();
            let kept = &kept;
            async move {
                let _alone = place.lock().await;
                kept.carry_out(task, line).await
            }
        });
        let mut rows = Vec::new();
        follow_all(&console, carry_out.collect(), true, |row| rows.push(row)).await;
        let cut_short = console.close();

        let order: HashMap<_, _> = lines.iter().enumerate().map(|(place, line)| (line.id.to_string(), place)).collect();
        rows.sort_by_cached_key(|row| order.get(&row.id.to_string()));
        if io::stdout().is_terminal() {
            print(format!("\n{}", table(&rows, Look::of_stdout())))?;
        } else if io::stderr().is_terminal() {
            say(&format!("\n{}", table(&rows, Look::of_stderr()).trim_end()));
        }
        ending(cut_short, rows.iter().map(|row| row.status).max().unwrap_or(Status::Done))
    }
}

/// Returns once every task has ended and its row has been printed.
async fn follow_all(
    console: &BatchConsole<'_>,
    mut tasks: FuturesUnordered<impl Future<Output = Row>>,
    is_for_table: bool,
    take: impl FnMut(Row),
) {
    let (ended, rows) = mpsc::unbounded_channel();
    let work = async move {
        while let Some(row) = tasks.next().await {
            console.count(&row);
            let _ = ended.send(row);
        }
    };
    tokio::select! {
        biased;
        () = console.pass_on_interrupt() => {}
        _ = async { tokio::join!(work, console.print(rows, is_for_table, take)) } => {}
    }
}

fn ending(cut_short: Option<Ending>, worst: Status) -> Result<(), Ending> {
    match (cut_short, worst) {
        (Some(ending), _) => Err(ending),
        (None, Status::Done | Status::Approved) => Ok(()),
        (None, Status::Stopped) => Err(Ending::Status(3)),
        (None, Status::Failed) => Err(Ending::Status(1)),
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

/// An async function keeps room for its arguments twice, so they come in a box.
async fn plan(console: &BatchConsole<'_>, mut given: Box<(Task, Line)>) -> Row {
    let (task, line) = &mut *given;
    let mut row = Row::new(line.id.clone());
    let mut step = match Box::pin(task.plan(&line.prompt)).await {
        Ok(step) => step,
        Err(error) => {
            row.end_with(&error.into());
            return row;
        }
    };
    let after_approval = if line.output.is_some() { AfterApproval::Save } else { AfterApproval::Print };
    console.follow(&mut step, line, after_approval, &mut row).await;
    let Planned { outcome, approved, lock, cost, .. } = Box::pin(step.outcome()).await;
    row.add_cost(cost);
    match outcome {
        Ok(plan) => {
            if let Some(Err(unwritten)) = line.output.as_ref().map(|path| deliver(&plan, lock.as_deref(), path, line)) {
                row.end_with(&Ending::Failed(unwritten));
            }
            row.plan = Some(plan);
            row.lock = lock;
        }
        Err(failure) => {
            let unsaved = approved.filter(|_| matches!(failure, Failure::Store(_)));
            row.end_with(&failure.into());
            if let (Some(error), Some(draft)) = (&mut row.error, unsaved) {
                *error += &format!(". {}", delivery::rescue(&draft, lock.as_deref()));
            }
        }
    }
    row
}

/// A plan that has a history may have delivered the same text in an earlier batch.
fn deliver(plan: &str, lock: Option<&str>, path: &Path, line: &Line) -> Result<(), String> {
    let is_there = path.is_file() && std::fs::read(path).is_ok_and(|there| there == plan.as_bytes());
    if is_there {
        Ok(())
    } else {
        let file = PlanFile::new(path).approved_in(line.directory());
        file.create(plan, lock).map_err(|error| format!("{error}. {}", delivery::rescue(plan, lock)))
    }
}
