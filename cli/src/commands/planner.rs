//! The terminal's way through a task: planning, delivery, and with `--run` the loop of running and planning again.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use xmd_actors::workflow::{KeepApproval, PlanFile, Task, TaskError};

use super::choices::{self, Next};
use super::execute::{Executed, Kind, Showing, execute, report_file};
use super::round::{Approved, Keeping, Rounds, Subject};
use super::setup::Setup;
use super::task_loop::{self, Failed, Steps};
use super::undo;
use crate::args::{CommandLine, Planning};
use crate::base::{Destination, Ending, advice, complain, delivery, say};
use crate::terminal::{AfterApproval, Console, JsonReporter, Tty};

pub struct Planner<'a> {
    flags: &'a Planning,
    pub rounds: Rounds<'a>,
    /// The file of `--output`, until the first Plan has been saved in it.
    output: Option<Destination>,
    /// Whether the Plan that runs is the one in that file.
    is_in_file: bool,
    report_file: Option<Destination>,
}

impl<'a> Planner<'a> {
    pub async fn new(
        flags: &'a Planning,
        line: &'a CommandLine,
        json: Option<&'a mut JsonReporter>,
    ) -> Result<Self, Ending> {
        if flags.branch.is_some() && !flags.run {
            return Err(Ending::usage(advice::BRANCH_NEEDS_RUN));
        }
        let mut setup = Setup::new(&flags.common, flags.options(), Tty::open(), json).await?;
        if flags.run {
            setup.policy = setup.policy.running_plans();
        }
        setup.require_reviewer()?;
        if let Some(path) = flags.output() {
            require_own_file(path, flags)?;
        }
        let report_file = report_file(&flags.recovery, &flags.records, None)?;
        let is_printed = !flags.run && flags.output().is_none();
        let approvals = if is_printed { KeepApproval::Always } else { KeepApproval::IfPossible };
        // A history is continued by giving its command again, which must then find the same Prompt.
        let is_wanted = !flags.no_session && flags.records.history.is_none();
        let configure = |task: Task| {
            let task = task.keep_approvals(approvals).attempts(flags.attempts);
            if flags.run { task.keep_conversation(true) } else { task }
        };
        let mut rounds = Rounds::new(setup, line, Keeping { session: flags.session.as_deref(), is_wanted }, configure)?;
        rounds.after_approval = match flags.output() {
            _ if flags.run => AfterApproval::Run,
            Some(_) => AfterApproval::Save,
            None => AfterApproval::Print,
        };
        Ok(Self { flags, rounds, output: flags.output().map(Destination::before_run), is_in_file: false, report_file })
    }

    /// Carries out one request, with the rounds that its Plans and their failures lead to.
    pub async fn plan(mut self, subject: Subject) -> Result<(), Ending> {
        let outcome = self.carry_out(subject).await;
        self.rounds.close(outcome).await
    }

    /// Whether a person can be asked for one Prompt after another.
    pub fn can_converse(&self) -> bool {
        self.flags.run && choices::has_person(&self.rounds.setup.console)
    }

    /// Asks for a Prompt and carries it out, until the person has no more. It ends as the last request did.
    pub async fn converse(mut self) -> Result<(), Ending> {
        self.rounds.task = self.rounds.task.take_answers(true);
        let mut outcome = Ok(());
        let mut subject = self.rounds.task.is_left_open().then_some(Subject::LeftOpen);
        let mut label = "What should be done?";
        while !outcome.as_ref().is_err_and(Ending::ends_command) {
            if let Some(subject) = subject.take() {
                outcome = self.carry_out(subject).await.map_err(Ending::reported);
                label = "What next?";
                continue;
            }
            let Console { asker, interrupts, .. } = self.console();
            match asker.ask_for_prompt(label, interrupts).await {
                Ok(Some(prompt)) => subject = Some(Subject::Prompt(prompt)),
                Ok(None) => break,
                Err(ending) => return self.rounds.close(Err(ending)).await,
            }
        }
        self.rounds.close(outcome).await
    }

    async fn carry_out(&mut self, subject: Subject) -> Result<(), Ending> {
        let Some(approved) = self.write_plan(subject).await? else { return Ok(()) };
        if !self.flags.run {
            return self.deliver(approved).await;
        }
        if approved.is_replayed {
            self.save(&approved).await?;
            return Err(Ending::Failed(format!(
                "this Plan was approved for an earlier command, and may have run already. To run it now: {}",
                approved.line_to_run().unwrap_or_else(|| "xmd plan … --run --yes".into())
            )));
        }
        let attempts = self.flags.attempts;
        task_loop::run_to_end(self, approved, attempts).await
    }

    async fn deliver(&mut self, approved: Approved) -> Result<(), Ending> {
        self.rounds.task.close().await.map_err(|failure| approved.left_after(failure.into()))?;
        match self.save(&approved).await? {
            Some(path) => {
                let path = path.to_string_lossy();
                complain(&format!("the Plan is saved. Run it with: xmd run {}", shell_words::quote(&path)));
                Ok(())
            }
            None if self.console().json.is_some() => Ok(()),
            None => self.print(&approved).await,
        }
    }

    /// Gives the file that it has saved the Plan in, if one is still wanted.
    async fn save(&mut self, approved: &Approved) -> Result<Option<PathBuf>, Ending> {
        let Some(output) = self.output.take() else { return Ok(None) };
        let unsaved = |why: String| Ending::Failed(format!("{why}. {}", approved.rescue()));
        output
            .require_unmoved()
            .map_err(|why| unsaved(format!("{} cannot be written: {why}", output.path.display())))?;
        self.rounds.task.save(&output.path).await.map_err(|error| unsaved(error.to_string()))?;
        Ok(Some(output.path))
    }

    fn console(&mut self) -> &mut Console<'a> {
        &mut self.rounds.setup.console
    }

    async fn print(&self, approved: &Approved) -> Result<(), Ending> {
        let is_watched = io::stderr().is_terminal();
        if is_watched {
            say("");
        }
        delivery::to_stdout(&approved.plan, approved.lock.as_deref(), &self.rounds.setup.console.interrupts).await?;
        if is_watched && io::stdout().is_terminal() {
            say(&match approved.line_to_run() {
                Some(line) => format!("\nxmd: nothing has run. To run this Plan: {line}"),
                None => "\nxmd: nothing has run. Add --run to run a Plan, or --output to save it".into(),
            });
        }
        Ok(())
    }
}

impl Steps for Planner<'_> {
    async fn write_plan(&mut self, subject: Subject) -> Result<Option<Approved>, Ending> {
        let is_output_free = self.output.as_ref().is_some_and(|output| !output.path.exists());
        match self.rounds.plan(subject, is_output_free).await {
            Err(ending @ Ending::Task(TaskError::TooManyRounds(_))) => {
                Err(ending.and_then_say(match self.rounds.task.is_kept() {
                    true => "--attempts N raises that limit, and `xmd plan --continue --run` goes on from here",
                    false => "--attempts N raises that limit",
                }))
            }
            planned => planned,
        }
    }

    async fn execute(&mut self, kind: Kind) -> Result<Executed, Ending> {
        let showing = Showing { raw: self.flags.execution.raw, report_file: self.report_file.as_ref() };
        let Rounds { task, setup, .. } = &mut self.rounds;
        let step = if kind == Kind::Run { task.run().await? } else { task.rehearse().await? };
        Ok(execute(step, kind, showing, &mut setup.console).await)
    }

    async fn before_run(&mut self, approved: &Approved) -> Result<(), Ending> {
        self.is_in_file = self.save(approved).await?.is_some();
        if approved.rehearses && !self.rounds.setup.approves() {
            choices::confirm_run(self.console()).await.map_err(|ending| approved.left_after(ending))?;
        }
        Ok(())
    }

    async fn after_failure(&mut self, approved: &Approved, failed: Failed) -> Result<(), Ending> {
        let Failed { kind, ending, can_be_fixed, has_checkpoint } = failed;
        let is_kept = self.is_in_file || approved.session.is_some();
        let left = |ending: Ending| match kind {
            Kind::Run if can_be_fixed && has_checkpoint => {
                ending.and_then_say("`xmd fix` plans again from this failure")
            }
            Kind::Run if is_kept => ending,
            _ => approved.left_after(ending),
        };
        if !can_be_fixed {
            return Err(left(ending));
        }
        let failure = if kind == Kind::Run { "The run failed." } else { "The rehearsal failed." };
        let can_undo = kind == Kind::Run && self.rounds.task.can_undo();
        match choices::what_next(self.console(), failure, can_undo).await.map_err(left)? {
            Next::Leave => Err(left(ending)),
            Next::Undo => undo::show_and_apply(self.rounds.task.undo().await?).and(Err(ending)),
            Next::Fix => Ok(()),
        }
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
