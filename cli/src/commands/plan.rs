//! `xmd plan`: planning, delivery, and with `--run` the loop of running and fixing.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::Path;

use xmd_actors::state::{FailedRun, Session, SessionPrompt, State, StateError};
use xmd_actors::{Failure, Host, Job, NoPlan, Project, TokenCap, revision_prompt};

use super::execute::{Executed, Executing};
use super::fix::{self, Next};
use super::rehearse;
use crate::args::{AgentChoice, Common, Plan, Planning, Records};
use crate::ending::{Ending, complain, say};
use crate::follow::{Follower, Printing, Tally, write};
use crate::setup::{Setup, small_host};
use crate::terminal::{Tty, counted, is_attended};
use crate::{delivery, input, json};

pub async fn plan(options: Plan) -> Result<(), Ending> {
    let Plan { prompt, prompt_file, from, planning, .. } = &options;
    let source = prompt_file.as_deref().or(prompt.as_deref().map(Path::new).filter(|prompt| input::is_stdin(prompt)));
    let from_stdin = [source, from.as_deref(), planning.common.answers.as_deref()];
    if from_stdin.into_iter().flatten().filter(|path| input::is_stdin(path)).count() > 1 {
        return Err(Ending::usage(
            "only one of the Prompt, --from and --answers can come from standard input. Put the others in files",
        ));
    }
    if let Some(prompt) = prompt {
        require_prompt(prompt).map_err(Ending::usage)?;
        if prompt.ends_with(".md") && Path::new(prompt).is_file() {
            return Err(Ending::Usage(format!(
                "{prompt} is a file. Run it with `xmd run`, or take the Prompt from it with --prompt-file"
            )));
        }
    }
    let planner = Planner::new(planning).await?;
    let subject = planner.setup.interrupts.during(subject(&options, source)).await?;
    planner.plan(subject).await
}

async fn subject(Plan { prompt, from, planning, .. }: &Plan, source: Option<&Path>) -> Result<Subject, Ending> {
    let text = match (source, prompt) {
        (Some(path), _) => input::text(path).await?,
        (None, Some(text)) => text.clone(),
        (None, None) if from.is_some() => return Err(Ending::usage("say how the Plan should change, as the Prompt")),
        (None, None) => return kept_session(planning.session.as_deref()).map(Subject::Session),
    };
    require_prompt(&text).map_err(Ending::usage)?;
    let mut prompt = SessionPrompt::default();
    (prompt.text, prompt.task) = match from {
        Some(path) => (revision_prompt(&text, &input::text(path).await?), Some(text)),
        None => (text, None),
    };
    Ok(Subject::Prompt(prompt))
}

/// The session of that name, or the last one here.
fn kept_session(name: Option<&str>) -> Result<Session, Ending> {
    let state = State::of_user()?;
    match name {
        Some(name) => state.session(".", name)?.ok_or_else(|| {
            Ending::Usage(format!("there is no session {name} in this directory. Give a Prompt to begin it"))
        }),
        None => state.sessions(".")?.into_iter().next().ok_or_else(|| {
            Ending::failed(
                "nothing to resume in this directory. Planning is kept at a terminal, or with --session NAME",
            )
        }),
    }
}

/// What to plan for.
pub enum Subject {
    Prompt(SessionPrompt),
    Session(Session),
}

pub struct Planner<'a> {
    options: &'a Planning,
    setup: Setup,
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
    fn job(&self, project: &Project) -> Job {
        let job = Job::run(project.clone(), "plan.md", &self.plan).task(&self.task);
        State::of_user().into_iter().filter(|_| self.session.is_some()).fold(job, Job::approvals)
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
        let job = self.options.token_cap().into_iter().fold(job, Job::token_cap);
        let mut job = session.iter().fold(job, Job::session);
        if self.options.run {
            job = job.sandbox(self.setup.sandbox(&self.options.execution, Some(&self.options.rehearsing))?);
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
        let line = self.options.resuming(self.options.session.as_ref().filter(|name| **name == session.name));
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
            let ran = executing.run(approved.job(&self.project), &self.host, &mut self.setup).await;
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
        loop {
            if self.options.rehearsing.rehearse {
                rehearse::confirm(&mut self.setup).await.map_err(|ending| approved.left_after(ending))?;
            }
            let job = approved.job(&self.project);
            let Approved { plan, task, session, .. } = approved;
            let executing = executing(self.options, &no_records, checkpoint);
            let ran = executing.run(job, &self.host, &mut self.setup).await;
            let Executed { outcome, can_be_fixed, report, .. } =
                ran.inspect_err(|_| complain(&delivery::rescue(&plan)))?;
            let Err(ending) = outcome else { return Ok(()) };
            checkpoint = report.checkpoint.or(checkpoint).filter(|_| !report.undone);
            let is_saved = session.is_some() || self.options.output().is_some();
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

impl Planning {
    /// The command that goes on as this one did. Without its agent, the conversation could be sent to another.
    fn resuming(&self, session: Option<&String>) -> String {
        let AgentChoice { agent, model, base_url, agent_command, agent_script } = &self.common.agent;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let options = [
            ("--session", session.cloned()),
            ("--output", self.output().map(text)),
            ("--max-tokens", self.max_tokens.map(|limit| limit.to_string())),
            ("--agent", agent.clone()),
            ("--model", model.clone()),
            ("--base-url", base_url.clone()),
            ("--agent-command", agent_command.clone()),
            ("--agent-script", agent_script.as_deref().map(text)),
        ];
        let included = self.common.components.include.iter().map(|directory| ("--include", Some(text(directory))));
        let given = |(name, value): (&str, Option<String>)| Some(format!(" {name} {}", shell_words::quote(&value?)));
        let writable = self.execution.allow_write.iter().map(|directory| ("--allow-write", Some(text(directory))));
        let options: String = options.into_iter().chain(included).chain(writable).filter_map(given).collect();
        let switches = [
            (self.run, " --run"),
            (self.execution.sandbox, " --sandbox"),
            (self.execution.allow_net, " --allow-net"),
            (self.rehearsing.rehearse, " --rehearse"),
            (self.rehearsing.no_overlay, " --no-overlay"),
        ];
        let switches: String = switches.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)).collect();
        format!("xmd plan --resume{options}{switches}")
    }

    /// A fresh cap, for one plan.
    pub(super) fn token_cap(&self) -> Option<TokenCap> {
        self.max_tokens.map(|limit| TokenCap::new(limit.get()))
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }
}

/// The job would refuse too, but only after other mistakes had been reported, or other plans of a batch started.
pub(super) fn require_prompt(prompt: &str) -> Result<(), &'static str> {
    if prompt.trim().is_empty() { Err("the Prompt is blank: say what the Plan should do") } else { Ok(()) }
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
