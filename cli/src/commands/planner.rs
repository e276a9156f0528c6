//! Planning, delivery, and with `--run` the loop of running and fixing.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::Path;

use xmd_actors::state::{FailedRun, Session, SessionPrompt, State, StateError};
use xmd_actors::{Failure, Host, Job, NoPlan, Project};

use super::execute::{Executed, Executing};
use super::fix::{self, Next};
use super::{rehearse, resume};
use crate::args::{Common, Planning, Records};
use crate::ending::{Ending, complain, say};
use crate::follow::{Follower, Printing, Tally, write};
use crate::setup::{Setup, small_host};
use crate::terminal::{Tty, counted, is_attended};
use crate::{delivery, input, json};

/// What to plan for.
pub enum Subject {
    Prompt(SessionPrompt),
    Session(Session),
}

pub struct Planner<'a> {
    options: &'a Planning,
    pub setup: Setup,
    project: Project,
    host: Host,
}

struct Approved {
    plan: String,
    task: String,
    session: Option<Session>,
    /// Whether the approval was given to this command, and not replayed.
    is_new: bool,
}

impl Approved {
    fn job(&self, project: &Project, saved_as: Option<&Path>) -> Job {
        let name = saved_as.map_or(input::UNSAVED_PLAN.into(), input::name);
        Job::run(project.clone(), name, &self.plan).task(&self.task).approvals(State::of_user().ok())
    }

    /// Says where the Plan is kept, for an ending that comes before its real run.
    fn left_after(&self, ending: Ending) -> Ending {
        ending.and_then_say(match &self.session {
            Some(session) => format!("the Plan is kept. Print it with: xmd sessions show {}", session.name),
            None => delivery::rescue(&self.plan),
        })
    }
}

impl<'a> Planner<'a> {
    pub async fn new(options: &'a Planning) -> Result<Self, Ending> {
        let Planning { common, records, .. } = options;
        let setup = set_up_to_review(common).await?;
        let absolute = |path: Option<&Path>| path.and_then(|path| std::path::absolute(path).ok());
        let others =
            [&records.journal, &records.history, &options.recovery.report].map(|path| absolute(path.as_deref()));
        if let Some(path) = absolute(options.output()).filter(|path| others.iter().flatten().any(|other| other == path))
        {
            return Err(Ending::Usage(format!(
                "{} cannot hold both the Plan and its records. Give each a path",
                path.display()
            )));
        }
        options.output().map_or(Ok(()), delivery::require_free).map_err(Ending::Failed)?;
        if options.run {
            executing(options, records, None).validate(&setup, None)?;
        }
        Ok(Self { options, setup, project: common.components.project()?, host: small_host()? })
    }

    pub async fn plan(mut self, subject: Subject) -> Result<(), Ending> {
        let options = self.options;
        let approved = self.author(subject, options.session.as_deref(), &options.records).await?;
        let approved = if approved.is_new { self.rehearse(approved).await? } else { approved };
        if let Some(path) = options.output() {
            delivery::to_file(&approved.plan, path).map_err(Ending::Failed)?;
        }
        match options.output() {
            _ if options.run && !approved.is_new => Err(Ending::Failed(format!(
                "this Plan was approved for an earlier command, and may have run already. To run it now: {} | xmd run -",
                approved.session.map_or("xmd plan …".into(), |session| format!("xmd sessions show {}", session.name))
            ))),
            _ if options.run => self.run_and_fix(approved).await,
            Some(path) => {
                let path = path.to_string_lossy();
                complain(&format!("the Plan is saved. Run it with: xmd run {}", shell_words::quote(&path)));
                Ok(())
            }
            None if json::is_on() => Ok(()),
            None => self.print(&approved).await,
        }
    }

    /// One ordinary invocation of `<Plan>`, to the end of its teardown.
    async fn author(&mut self, subject: Subject, name: Option<&str>, records: &Records) -> Result<Approved, Ending> {
        let (prompt, session) = match subject {
            Subject::Session(session) => (session.prompt.clone(), Some(session)),
            Subject::Prompt(mut prompt) => {
                prompt.searches = self.setup.settings.search;
                let session = self.keep(&prompt, name, records)?;
                (session.as_ref().map_or(prompt, |session| session.prompt.clone()), session)
            }
        };
        let job = self.setup.equip(Job::plan(self.project.clone(), &prompt.text), records);
        // A session goes on with the authority that it had. A flag that says otherwise makes its history stale.
        let Common { search, no_search, .. } = self.options.common;
        let job = job.profile(Setup::profile(search || (prompt.searches && !no_search)));
        let mut job = job.token_cap(self.options.budget.token_cap());
        if let Some(session) = &session {
            job = job.session(session);
        }
        if self.options.run {
            let sandbox = self.setup.sandbox(&self.options.execution, Some(&self.options.rehearsing))?;
            job = job.sandbox(sandbox).approvals(State::of_user().ok());
        }
        let mut follower = Follower::new(Printing::Not);
        let outcome = follower.follow(self.host.start(job), &mut self.setup).await;
        if follower.tally.turns > 0 || follower.tally.earlier_turns > 0 && session.is_some() {
            let cost = cost(&follower.tally);
            let _nobody_may_be_reading = self.setup.interrupts.during(write(tokio::io::stderr(), &cost)).await;
        }
        let approved = self.setup.asker.noted.take_approved();
        let is_new = approved.is_some() || self.setup.asker.approves;
        let finished = outcome.map_err(|ending| {
            if let Some(draft) = approved {
                complain(&format!("planning failed after the approval. {}", delivery::rescue(&draft)));
            }
            self.with_way_to_resume(ending, session.as_ref())
        })?;
        Ok(Approved { plan: finished.output, task: prompt.task.unwrap_or(prompt.text), session, is_new })
    }

    fn keep(&self, prompt: &SessionPrompt, name: Option<&str>, records: &Records) -> Result<Option<Session>, Ending> {
        if let Some(name) = name
            && let Some(session) = State::of_user()?.session(".", name)?
        {
            return match session.prompt.text == prompt.text {
                true => Ok(Some(session)),
                false => Err(Ending::Failed(format!(
                    "the session {name} is for another Prompt. Continue it with `xmd plan --session {name}`, or choose another name"
                ))),
            };
        }
        let is_default = is_attended() && !self.options.no_session && records.history.is_none();
        if name.is_none() && !is_default {
            return Ok(None);
        }
        match State::of_user().and_then(|state| state.create_session(".", name, prompt.clone())) {
            Ok(session) => Ok(Some(session)),
            // The gate is about to say more.
            Err(StateError::Secret) => Ok(None),
            Err(error) if name.is_some() => Err(error.into()),
            Err(error) => {
                complain(&format!("this planning is not kept, and cannot be resumed: {error}"));
                Ok(None)
            }
        }
    }

    fn with_way_to_resume(&self, ending: Ending, session: Option<&Session>) -> Ending {
        let can_go_on = matches!(
            ending,
            Ending::Interrupted(_)
                | Ending::Job(Failure::Agent(_) | Failure::Unanswered(_) | Failure::Secret { .. } | Failure::Cancelled)
                | Ending::Job(Failure::NoPlan(NoPlan::TokenCap(_)))
        );
        let Some(session) = session.filter(|_| can_go_on) else { return ending };
        let line =
            resume::command_line(self.options, self.options.session.as_ref().filter(|name| **name == session.name));
        ending.and_then_say(format!("the planning so far is kept. Continue it with: {line}"))
    }

    /// Under `--rehearse`, gives the first Plan that passes. Each one that fails is replaced whole.
    async fn rehearse(&mut self, mut approved: Approved) -> Result<Approved, Ending> {
        if !self.options.rehearsing.rehearse {
            return Ok(approved);
        }
        let (records, mut attempts) = (self.later_records(), self.options.attempts.map_or(1, NonZeroUsize::get));
        loop {
            let executing = Executing { rehearses: true, ..executing(self.options, &records, None) };
            let ran = executing.run(approved.job(&self.project, None), &self.host, &mut self.setup).await;
            let Executed { outcome, rehearsal, .. } = ran.map_err(|ending| approved.left_after(ending))?;
            let Err(ending) = outcome else { return Ok(approved) };
            attempts = attempts.saturating_sub(1);
            let fix = rehearsal.and_then(|rehearsal| rehearsal.fix_prompt(None));
            let Some(text) = fix else { return Err(approved.left_after(ending)) };
            if attempts == 0 && !rehearse::wants_fix(&mut self.setup).await.map_err(|it| approved.left_after(it))? {
                return Err(approved.left_after(ending));
            }
            let mut prompt = SessionPrompt::default();
            (prompt.text, prompt.task) = (text, Some(approved.task));
            approved = self.author(Subject::Prompt(prompt), None, &records).await?;
        }
    }

    /// A journal or history is planning's, and has served its one invocation.
    fn later_records(&self) -> Records {
        Records { force: self.options.records.force, ..Records::default() }
    }

    async fn run_and_fix(&mut self, mut approved: Approved) -> Result<(), Ending> {
        let (no_records, mut checkpoint) = (self.later_records(), None);
        // Only the first Plan is in that file.
        let mut saved_as = self.options.output();
        loop {
            if self.options.rehearsing.rehearse {
                rehearse::confirm(&mut self.setup).await.map_err(|ending| approved.left_after(ending))?;
            }
            let is_saved = approved.session.is_some() || saved_as.is_some();
            let job = approved.job(&self.project, saved_as.take());
            let Approved { plan, task, .. } = approved;
            let executing = executing(self.options, &no_records, checkpoint);
            let ran = executing.run(job, &self.host, &mut self.setup).await;
            let Executed { outcome, can_be_fixed, report, .. } =
                ran.inspect_err(|_| complain(&delivery::rescue(&plan)))?;
            let Err(ending) = outcome else { return Ok(()) };
            checkpoint = report.checkpoint.or(checkpoint).filter(|_| !report.undone);
            let left = |ending: Ending| match (report.checkpoint, is_saved) {
                (Some(_), _) if can_be_fixed => ending.and_then_say("`xmd fix` plans again from this failure"),
                (_, false) => ending.and_then_say(delivery::rescue(&plan)),
                (_, true) => ending,
            };
            if !(can_be_fixed && is_attended() && self.setup.asker.is_a_person()) {
                return Err(left(ending));
            }
            match fix::ask_what_next(&mut self.setup, "The run failed.", checkpoint.is_some()).await.map_err(left)? {
                Next::Leave => return Err(left(ending)),
                Next::Undo => return fix::undo_run(checkpoint).and(Err(ending)),
                Next::Fix => {
                    let prompt = fix::prompt(&FailedRun::new(Some(task), &plan, report.clone()), None);
                    approved = self.author(Subject::Prompt(prompt), None, &no_records).await?;
                    approved = self.rehearse(approved).await?;
                }
            }
        }
    }

    async fn print(&self, approved: &Approved) -> Result<(), Ending> {
        let is_watched = io::stderr().is_terminal();
        if is_watched {
            say("");
        }
        delivery::to_stdout(&approved.plan, &self.setup.interrupts).await?;
        if is_watched && io::stdout().is_terminal() {
            say(&match &approved.session {
                Some(session) => {
                    format!("\nxmd: nothing has run. To run this Plan: xmd sessions show {} | xmd run -", session.name)
                }
                None => "\nxmd: nothing has run. Add --run to run a Plan, or --output to save it".into(),
            });
        }
        Ok(())
    }
}

fn executing<'a>(options: &'a Planning, records: &'a Records, continues: Option<u64>) -> Executing<'a> {
    let Planning { execution, recovery, rehearsing, .. } = options;
    Executing { execution, recovery, records, rehearsing, rehearses: false, is_fresh_plan: true, continues }
}

/// Refuses before the first turn if no draft could ever be approved.
pub(super) async fn set_up_to_review(common: &Common) -> Result<Setup, Ending> {
    let setup = Setup::new(common, Tty::open()).await?;
    let advice = "there is no terminal to review the Plan at. Pass --yes to approve it unseen, or --answers FILE";
    if setup.asker.can_review() { Ok(setup) } else { Err(Ending::usage(advice)) }
}

fn cost(tally: &Tally) -> String {
    let turns = counted((tally.turns + tally.earlier_turns) as usize, "turn");
    let earlier = (tally.earlier_turns > 0).then(|| format!(" ({} before this command)", tally.earlier_turns));
    let requests = counted(tally.requests as usize, "information request");
    let tokens = tally.usage.map(|usage| format!(", {} tokens in and {} out", usage.input_tokens, usage.output_tokens));
    format!("Used {turns}{}, {requests}{}\n", earlier.unwrap_or_default(), tokens.unwrap_or_default())
}
