//! One task of a batch that is kept: it goes on from where an earlier command left it, and may run.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;

use tokio::sync::Semaphore;
use xmd_actors::front_end::commit_message;
use xmd_actors::report::RunReport;
use xmd_actors::workflow::{Planned, Progress, Ran, Stage, Task};
use xmd_actors::{ErrorCode, Failure};

use super::batch_console::BatchConsole;
use super::batch_file::Line;
use super::batch_row::{Row, Status, TaskRow};
use super::choices;
use super::execute::{Executed, Kind};
use super::round::{Approved, Subject};
use super::task_loop::{self, Failed, Steps};
use crate::base::{Ending, advice};
use crate::terminal::{AfterApproval, rehearsal};

/// How many tasks may wait for their run. Each holds a worktree and two descriptors. A person may review that far ahead.
const MAX_WAITING: usize = 32;

/// What the kept tasks of a batch share.
pub struct KeptTasks<'b, 'a> {
    console: &'b BatchConsole<'a>,
    runs_plans: bool,
    attempts: Option<NonZeroUsize>,
    /// Whether the commands of a row need whole paths, since this one has changed its directory.
    needs_whole_paths: bool,
    under_way: Semaphore,
    planning: Semaphore,
    running: Semaphore,
}

struct KeptTask<'t, 'b, 'a> {
    all: &'t KeptTasks<'b, 'a>,
    task: Task,
    line: &'t Line,
    approves_unseen: bool,
    row: Row,
    /// The session that keeps the Plan of its row.
    plan_session: Option<String>,
    /// The last rehearsal, until the person has seen it.
    rehearsed: Option<Ran>,
    /// What its runs have changed and not undone.
    changed: BTreeSet<String>,
    runs: usize,
}

impl<'b, 'a> KeptTasks<'b, 'a> {
    pub fn new(
        console: &'b BatchConsole<'a>,
        jobs: usize,
        runs_plans: bool,
        attempts: Option<NonZeroUsize>,
        needs_whole_paths: bool,
    ) -> Self {
        let cores = cores();
        let permits = |count: usize| Semaphore::new(count.min(Semaphore::MAX_PERMITS));
        Self {
            console,
            runs_plans,
            attempts,
            needs_whole_paths,
            under_way: permits(jobs.saturating_add(cores + MAX_WAITING)),
            planning: permits(jobs),
            running: permits(cores),
        }
    }

    /// Beside the task is whether its Plans are approved unseen.
    pub async fn carry_out(&self, task: Result<(Task, bool), Ending>, line: &Line) -> Row {
        let mut row = Row::new(line.id.clone());
        row.task = Some(Box::new(TaskRow { directory: line.directory().display().to_string(), ..TaskRow::default() }));
        let admitted = async { Ok((task?, self.console.wait_for(self.under_way.acquire()).await?)) };
        match admitted.await {
            Ok(((task, approves_unseen), _under_way)) => {
                let (plan_session, rehearsed, changed, runs) = Default::default();
                let task =
                    KeptTask { all: self, task, line, approves_unseen, row, plan_session, rehearsed, changed, runs };
                Box::pin(task.carry_out()).await
            }
            Err(ending) => {
                row.end_with(&ending);
                row
            }
        }
    }
}

impl KeptTask<'_, '_, '_> {
    async fn carry_out(mut self) -> Row {
        self.row.status = if self.all.runs_plans { Status::Done } else { Status::Approved };
        let outcome = self.do_what_is_left().await;
        // A process that is left over wins over the outcome.
        if let Err(ending) = self.task.close().await.map_err(Ending::from).and(outcome) {
            self.row.end_with(&ending);
            self.details().notes.extend(advice_on(&ending).map(str::to_owned));
        }
        let has_result = self.row.status <= Status::Approved;
        if self.details().commit.is_none() && (self.runs > 0 || !has_result) {
            // The review knew the lines of one Plan, and nothing of what its commands would change.
            let (files, is_as_reviewed) = (self.changed.len(), self.runs == 1 && has_result);
            let details = self.details();
            details.lines = details.lines.filter(|_| is_as_reviewed && details.files == Some(files));
            details.files = Some(files).filter(|files| *files > 0 || has_result);
        }
        if self.row.is_unchanged() {
            let reason = self.row.plan.as_deref().map(why_unchanged);
            self.details().notes.extend(reason);
        }
        self.details().next = self.next_command();
        self.row
    }

    async fn do_what_is_left(&mut self) -> Result<(), Ending> {
        let Progress { stage, session, plan, plan_session, rehearses, commit, .. } = {
            let _planning = self.all.console.wait_for(self.all.planning.acquire()).await?;
            self.task.progress(&self.line.prompt).await?
        };
        self.details().session = Some(session);
        self.row.plan.clone_from(&plan);
        self.plan_session = plan_session;
        let approved = match stage {
            Stage::ToPlan => self.write_plan(Subject::Prompt(self.line.prompt.clone())).await?,
            Stage::ToRun => {
                self.details().earlier = !self.all.runs_plans;
                Some(self.kept(plan.unwrap_or_default(), rehearses))
            }
            Stage::Done => {
                self.details().earlier = true;
                commit.into_iter().for_each(|commit| self.details().note_commit(commit));
                None
            }
        };
        let Some(approved) = approved else {
            self.row.status = Status::Done;
            return Ok(());
        };
        if self.all.runs_plans {
            let attempts = self.all.attempts;
            task_loop::run_to_end(self, approved, attempts).await?;
        }
        Ok(())
    }

    fn kept(&self, plan: String, rehearses: bool) -> Approved {
        let session = self.plan_session.clone();
        Approved { plan, lock: self.row.lock.clone(), session, is_replayed: false, rehearses, is_restricted: true }
    }

    fn details(&mut self) -> &mut TaskRow {
        self.row.task.get_or_insert_default()
    }

    fn note_run(&mut self, report: &RunReport) {
        self.runs += 1;
        if !report.undone {
            self.changed
                .extend(report.changes.iter().map(|file| file.path.clone()).filter(|path| !path.ends_with('/')));
        }
        self.details().notes.extend(advice::not_committed(report));
        report.commit.clone().into_iter().for_each(|commit| self.details().note_commit(commit));
    }

    fn next_command(&self) -> Option<String> {
        let TaskRow { session, commit, .. } = self.row.task.as_deref()?;
        let directory = self.line.directory();
        let whole = std::path::absolute(directory).ok().filter(|_| self.all.needs_whole_paths);
        let in_directory = |program, words: &[&str]| {
            let directory = whole.as_deref().unwrap_or(directory);
            let start = [program, "-C", &directory.to_string_lossy()].map(str::to_owned);
            let start = start.iter().take(if directory == Path::new(".") { 1 } else { 3 }).map(String::as_str);
            Some(shell_words::join(start.chain(words.iter().copied())))
        };
        match (commit, self.row.code) {
            (Some(commit), _) => in_directory("git", &["show", &commit.branch]),
            _ if self.task.can_undo() && !self.changed.is_empty() => in_directory("xmd", &["undo"]),
            (_, Some(ErrorCode::HistoryStale | ErrorCode::HistoryCorrupt | ErrorCode::HistoryUnusable)) => {
                in_directory("xmd", &["sessions", "remove", session.as_ref()?])
            }
            _ if self.row.status != Status::Done || self.row.is_unchanged() => {
                in_directory("xmd", &["sessions", "show", self.plan_session.as_ref()?])
            }
            _ => None,
        }
    }
}

impl Steps for KeptTask<'_, '_, '_> {
    async fn write_plan(&mut self, subject: Subject) -> Result<Option<Approved>, Ending> {
        let KeptTasks { console, planning, runs_plans, .. } = self.all;
        let _planning = console.wait_for(planning.acquire()).await?;
        let mut step = match subject {
            Subject::Failure { .. } => self.task.fix(None).await?,
            _ => self.task.plan_rest(&self.line.prompt).await?,
        };
        let after_approval = match runs_plans {
            true if step.rehearses() => AfterApproval::Rehearse,
            true => AfterApproval::Run,
            false => AfterApproval::Save,
        };
        console.follow(&mut step, self.line, after_approval, &mut self.row).await;
        let Planned { outcome, answer, approved, lock, rehearses, commit, session, cost, .. } = step.outcome().await;
        self.row.add_cost(cost);
        commit.into_iter().for_each(|commit| self.details().note_commit(commit));
        if answer.is_some() {
            return Ok(None);
        }
        if let Some(plan) = outcome.as_ref().ok().cloned().or(approved) {
            self.row.plan = Some(plan);
            self.row.lock = lock;
            self.plan_session = session.map(|session| session.name);
        }
        Ok(Some(self.kept(outcome?, rehearses)))
    }

    async fn execute(&mut self, kind: Kind) -> Result<Executed, Ending> {
        let KeptTasks { console, running, .. } = self.all;
        let _running = console.wait_for(running.acquire()).await?;
        let mut step = if kind == Kind::Run { self.task.run().await? } else { self.task.rehearse().await? };
        console.follow(&mut step, self.line, AfterApproval::Return, &mut self.row).await;
        let ran = step.outcome().await;
        if let Some(report) = &ran.report {
            self.details().note_output(report);
            if kind == Kind::Run {
                self.note_run(report);
            }
        }
        let executed = Executed::of(&ran);
        self.rehearsed = Some(ran).filter(|_| kind != Kind::Run);
        Ok(executed)
    }

    async fn before_run(&mut self, _: &Approved) -> Result<(), Ending> {
        let Some(ran) = self.rehearsed.take().filter(|_| !self.approves_unseen) else { return Ok(()) };
        let mut turn = self.all.console.turn(self.line).await?;
        if let (Some(changed), Some(report)) = (&ran.rehearsal, &ran.report) {
            turn.console.interrupts.during(rehearsal::show(changed, report, true)).await?;
        }
        choices::confirm_run(&mut turn.console).await
    }

    /// One failure must not hold up the reviews of the others. Giving the command again fixes it.
    async fn after_failure(&mut self, _: &Approved, failed: Failed) -> Result<(), Ending> {
        Err(failed.ending)
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// An agent that could not do the task says so in a Plan with no steps.
fn why_unchanged(plan: &str) -> String {
    let prose = commit_message(plan);
    let start: Vec<_> = prose.split("\n\n").take(2).map(|paragraph| paragraph.trim().replace('\n', " ")).collect();
    format!("the Plan changed nothing. It says: {}", start.join(": "))
}

fn advice_on(ending: &Ending) -> Option<&str> {
    match ending {
        Ending::Advised(cause, advice) if matches!(**cause, Ending::Job(Failure::Document(_))) => Some(advice),
        Ending::Advised(cause, _) => advice_on(cause),
        Ending::Job(Failure::Document(_)) => None,
        Ending::Job(failure) => advice::after_failure(failure),
        Ending::NobodyToAsk(_) => Some(advice::ANSWERING),
        _ => None,
    }
}
