//! The terminal's way through a task: planning, delivery, and with `--run` the loop of running and fixing.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::Path;

use xmd_actors::state::Session;
use xmd_actors::workflow::{KeepApproval, KeepSession, PlanFile, Planned, Task};

use super::choices::{self, Next};
use super::execute::{Executed, Kind, Showing, execute, require_report_file};
use super::setup::Setup;
use super::undo;
use crate::args::{CommandLine, Planning};
use crate::base::{Ending, complain, delivery, say, small_host, words, write};
use crate::terminal::{JsonReporter, Printing, Reporter, Tty, is_attended};

/// What to plan for.
pub enum Subject {
    Prompt(String),
    Revision { request: String, plan: String },
    Session(Session),
    Failure { note: Option<String> },
}

pub struct Planner<'a> {
    flags: &'a Planning,
    line: &'a CommandLine,
    pub setup: Setup<'a>,
    task: Task,
    /// The name of `--session`, until the first planning has used it.
    session_name: Option<String>,
}

struct Approved {
    plan: String,
    lock: Option<String>,
    session: Option<Session>,
    is_replayed: bool,
    rehearses: bool,
    is_confined: bool,
}

impl Approved {
    /// The command that runs it from its session. A Plan that is piped to `xmd run` would leave its sandbox behind.
    fn line_to_run(&self) -> Option<String> {
        let name = &self.session.as_ref()?.name;
        Some(match self.is_confined {
            true => format!("xmd plan --session {name} --run --yes"),
            false => format!("xmd sessions show {name} | xmd run -"),
        })
    }

    /// Says where the Plan is kept, for an ending that comes before its real run.
    fn left_after(&self, ending: Ending) -> Ending {
        ending.and_then_say(match &self.session {
            Some(session) => format!("the Plan is kept. Print it with: xmd sessions show {}", session.name),
            None => self.rescue(),
        })
    }

    fn rescue(&self) -> String {
        delivery::rescue(&self.plan, self.lock.as_deref())
    }
}

impl<'a> Planner<'a> {
    pub async fn new(
        flags: &'a Planning,
        line: &'a CommandLine,
        json: Option<&'a mut JsonReporter>,
    ) -> Result<Self, Ending> {
        let setup = Setup::new(&flags.common, flags.options(), Tty::open(), json).await?;
        setup.require_reviewer()?;
        if let Some(path) = flags.output() {
            require_own_file(path, flags)?;
        }
        require_report_file(&flags.recovery, &flags.records, None)?;
        let is_printed = !flags.run && flags.output().is_none();
        let keeping = if is_printed { KeepApproval::Always } else { KeepApproval::IfPossible };
        let task = setup.task_here(&small_host()?).keep_approvals(keeping);
        Ok(Self { flags, line, setup, task, session_name: flags.session.clone() })
    }

    pub async fn plan(mut self, subject: Subject) -> Result<(), Ending> {
        let mut approved = self.write_plan(subject).await?;
        if self.flags.run && !approved.is_replayed {
            approved = self.rehearse(approved).await?;
        }
        if let Some(path) = self.flags.output() {
            self.task.save(path).await.map_err(|error| Ending::Failed(format!("{error}. {}", approved.rescue())))?;
        }
        match self.flags.output() {
            _ if self.flags.run && approved.is_replayed => Err(Ending::Failed(format!(
                "this Plan was approved for an earlier command, and may have run already. To run it now: {}",
                approved.line_to_run().unwrap_or_else(|| "xmd plan … --run --yes".into())
            ))),
            _ if self.flags.run => self.run_and_fix(approved).await,
            Some(path) => {
                let path = path.to_string_lossy();
                complain(&format!("the Plan is saved. Run it with: xmd run {}", shell_words::quote(&path)));
                Ok(())
            }
            None if self.setup.console.json.is_some() => Ok(()),
            None => self.print(&approved).await,
        }
    }

    async fn write_plan(&mut self, subject: Subject) -> Result<Approved, Ending> {
        let name = self.session_name.take();
        let keeps_by_default = is_attended() && !self.flags.no_session && self.flags.records.history.is_none();
        self.task.keep_session(match name.clone() {
            Some(name) => KeepSession::Named(name),
            None if keeps_by_default => KeepSession::IfPossible(None),
            None => KeepSession::No,
        });
        let step = match subject {
            Subject::Prompt(prompt) => self.task.plan(prompt).await?,
            Subject::Revision { request, plan } => self.task.revise(&request, &plan).await?,
            Subject::Session(session) => self.task.resume(session).await?,
            Subject::Failure { note } => self.task.fix(note.as_deref()).await?,
        };
        let mut reporter = Reporter::new(Printing::Not).naming_agent(self.setup.policy.agent_name()?);
        let console = &mut self.setup.console;
        let (planned, cut_short) = console.follow(step, &mut reporter).await;
        if planned.cost.turns > 0 || planned.cost.earlier_turns > 0 && planned.session.is_some() {
            let _ = console.interrupts.during(write(tokio::io::stderr(), &words::cost(planned.cost))).await;
        }

        let can_resume = planned.can_resume();
        let failure = match planned.outcome {
            // A Plan that was approved just before an interrupt must not be lost to it.
            Ok(plan) => {
                console.json.iter_mut().for_each(|json| json.approved(&plan, planned.lock.as_deref()));
                let Planned { lock, session, is_replayed, rehearses, is_confined, .. } = planned;
                return Ok(Approved { plan, lock, session, is_replayed, rehearses, is_confined });
            }
            Err(failure) => failure,
        };
        if let Some(draft) = planned.approved {
            complain(&format!(
                "planning failed after the approval. {}",
                delivery::rescue(&draft, planned.lock.as_deref())
            ));
        }
        let ending = Ending::of_step(failure, cut_short);
        if !can_resume {
            return Err(ending);
        }
        let line = self.line.to_resume(name.as_deref(), self.flags.output().is_some_and(|path| !path.exists()));
        Err(ending.and_then_say(format!("the planning so far is kept. Continue it with: {line}")))
    }

    /// Gives the first Plan that passes its rehearsal, if Plans are rehearsed. Each one that fails is replaced whole.
    async fn rehearse(&mut self, mut approved: Approved) -> Result<Approved, Ending> {
        let mut attempts = self.flags.attempts.map_or(1, NonZeroUsize::get);
        while approved.rehearses {
            let executed =
                self.execute(Kind::RehearsalBeforeRun).await.map_err(|ending| approved.left_after(ending))?;
            let Err(ending) = executed.outcome else { break };
            attempts = attempts.saturating_sub(1);
            let wants_fix = match executed.can_be_fixed {
                true if attempts == 0 => {
                    let next = choices::what_next(&mut self.setup.console, "The rehearsal failed.", false).await;
                    next.map_err(|ending| approved.left_after(ending))? == Next::Fix
                }
                can_be_fixed => can_be_fixed,
            };
            if !wants_fix {
                return Err(approved.left_after(ending));
            }
            approved = self.write_plan(Subject::Failure { note: None }).await?;
        }
        Ok(approved)
    }

    async fn run_and_fix(&mut self, mut approved: Approved) -> Result<(), Ending> {
        // Only the first Plan is in that file.
        let mut is_in_file = self.flags.output().is_some();
        loop {
            if approved.rehearses && !self.setup.approves() {
                choices::confirm_run(&mut self.setup.console).await.map_err(|ending| approved.left_after(ending))?;
            }
            let Executed { outcome, can_be_fixed, has_checkpoint } =
                self.execute(Kind::Run).await.map_err(|ending| approved.left_after(ending))?;
            let Err(ending) = outcome else { return Ok(()) };
            let left = |ending: Ending| {
                if can_be_fixed && has_checkpoint {
                    ending.and_then_say("`xmd fix` plans again from this failure")
                } else if is_in_file || approved.session.is_some() {
                    ending
                } else {
                    ending.and_then_say(approved.rescue())
                }
            };
            if !can_be_fixed {
                return Err(left(ending));
            }
            let can_undo = self.task.can_undo();
            match choices::what_next(&mut self.setup.console, "The run failed.", can_undo).await.map_err(left)? {
                Next::Leave => return Err(left(ending)),
                Next::Undo => return undo::show_and_apply(self.task.undo().await?).and(Err(ending)),
                Next::Fix => {
                    let fixed = self.write_plan(Subject::Failure { note: None }).await?;
                    approved = self.rehearse(fixed).await?;
                    is_in_file = false;
                }
            }
        }
    }

    async fn execute(&mut self, kind: Kind) -> Result<Executed, Ending> {
        let showing = Showing { raw: self.flags.execution.raw, report_file: self.flags.recovery.report.as_deref() };
        let step = if kind == Kind::Run { self.task.run().await? } else { self.task.rehearse().await? };
        Ok(execute(step, kind, showing, &mut self.setup.console).await)
    }

    async fn print(&self, approved: &Approved) -> Result<(), Ending> {
        let is_watched = io::stderr().is_terminal();
        if is_watched {
            say("");
        }
        delivery::to_stdout(&approved.plan, approved.lock.as_deref(), &self.setup.console.interrupts).await?;
        if is_watched && io::stdout().is_terminal() {
            say(&match approved.line_to_run() {
                Some(line) => format!("\nxmd: nothing has run. To run this Plan: {line}"),
                None => "\nxmd: nothing has run. Add --run to run a Plan, or --output to save it".into(),
            });
        }
        Ok(())
    }
}

fn require_own_file(output: &Path, flags: &Planning) -> Result<(), Ending> {
    let own = [output.to_owned(), PlanFile::new(output).lock_path()].map(|path| std::path::absolute(path).ok());
    let others = [&flags.records.journal, &flags.records.history, &flags.recovery.report].into_iter().flatten();
    let mut others = others.filter_map(|other| std::path::absolute(other).ok());
    if let Some(path) = others.find(|other| own.iter().flatten().any(|own| own == other)) {
        return Err(Ending::Usage(format!(
            "{} cannot hold both the Plan and its records. Give each a path",
            path.display()
        )));
    }
    delivery::require_free_for_plan(output).map_err(Ending::Failed)
}
