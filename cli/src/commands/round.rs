//! A task at the terminal, and one round of it: from a subject to an approved Plan or to an answer.

use std::io::{self, IsTerminal};

use xmd_actors::state::Session;
use xmd_actors::workflow::{KeepSession, Planned, Task};

use super::choices;
use super::setup::Setup;
use crate::args::CommandLine;
use crate::base::{Ending, complain, delivery, small_host, words, write};
use crate::terminal::{AfterApproval, Look, Printing, Reporter, is_attended, message};

/// What to plan for.
pub enum Subject {
    Prompt(String),
    Question(String),
    Revision {
        request: String,
        plan: String,
    },
    Session(Box<Session>),
    Failure {
        note: Option<String>,
    },
    /// A `<Replan />`, or whatever else the last round left unfinished.
    LeftOpen,
}

/// What the flags say of keeping the task.
#[derive(Clone, Copy)]
pub struct Keeping<'a> {
    pub session: Option<&'a str>,
    pub is_wanted: bool,
}

pub struct Rounds<'a> {
    pub setup: Setup<'a>,
    pub task: Task,
    pub after_approval: AfterApproval,
    line: &'a CommandLine,
    keeping: Keeping<'a>,
    /// Whether the name of `--session` has been used. Later rounds are named after the task.
    is_named: bool,
}

pub struct Approved {
    pub plan: String,
    pub lock: Option<String>,
    /// The name of the session that keeps it.
    pub session: Option<String>,
    pub is_replayed: bool,
    pub rehearses: bool,
    /// Whether it must run in a sandbox or on a branch.
    pub is_restricted: bool,
}

impl<'a> Rounds<'a> {
    pub fn new(
        setup: Setup<'a>,
        line: &'a CommandLine,
        keeping: Keeping<'a>,
        configure: impl FnOnce(Task) -> Task,
    ) -> Result<Self, Ending> {
        // A person may want another round after a ninth request, whatever the command.
        let task = setup.task_here(&small_host()?).keep_conversation(choices::has_person(&setup.console));
        let task = configure(task.keep_rounds(keeping.is_wanted));
        Ok(Self { task, after_approval: AfterApproval::Print, setup, line, keeping, is_named: false })
    }

    /// For `--continue`.
    pub async fn take_up(&mut self) -> Result<(), Ending> {
        self.is_named = true;
        Ok(self.task.take_up(self.keeping.session).await?)
    }

    /// Ends the agent, and gives how the command ends. A process that is left over wins over `outcome`.
    pub async fn close(&mut self, outcome: Result<(), Ending>) -> Result<(), Ending> {
        let Err(failure) = self.task.close().await else { return outcome };
        outcome.err().iter().for_each(|ending| _ = ending.report());
        Err(failure.into())
    }

    /// Gives the approved Plan, or `None` once it has printed an answer. `is_output_free` says whether the line that
    /// resumes the planning may repeat `--output`.
    pub async fn plan(&mut self, subject: Subject, is_output_free: bool) -> Result<Option<Approved>, Ending> {
        let (mut planned, mut cut_short) = self.follow(subject).await?;
        while planned.ran_out_of_requests()
            && self.task.is_left_open()
            && choices::wants_another_round(&mut self.setup.console).await?
        {
            (planned, cut_short) = self.follow(Subject::LeftOpen).await?;
        }
        if let Some(answer) = &planned.answer {
            planned.commit.iter().for_each(|commit| complain(&words::committed(commit)));
            return self.print_answer(answer).await.map(|()| None);
        }

        let can_resume = planned.can_resume();
        let way_on = way_on(&planned).filter(|_| self.task.is_kept());
        let failure = match planned.outcome {
            // A Plan that was approved just before an interrupt must not be lost to it.
            Ok(plan) => {
                self.setup.console.json.iter_mut().for_each(|json| json.approved(&plan, planned.lock.as_deref()));
                let Planned { lock, session, is_replayed, rehearses, is_confined, branch, .. } = planned;
                let session = session.map(|session| session.name);
                let is_restricted = is_confined || branch.is_some();
                return Ok(Some(Approved { plan, lock, session, is_replayed, rehearses, is_restricted }));
            }
            Err(failure) => failure,
        };
        if let Some(draft) = planned.approved {
            complain(&format!(
                "planning failed after the approval. {}",
                delivery::rescue(&draft, planned.lock.as_deref())
            ));
        }
        let mut ending = Ending::of_step(failure, cut_short);
        if can_resume {
            let name = planned.session.filter(|_| self.keeping.session.is_some()).map(|session| session.name);
            let line = self.line.to_resume(name.as_deref(), is_output_free);
            ending = ending.and_then_say(format!("the planning so far is kept. Continue it with: {line}"));
        }
        Err(way_on.into_iter().fold(ending, Ending::and_then_say))
    }

    async fn follow(&mut self, subject: Subject) -> Result<(Planned, Option<Ending>), Ending> {
        self.task.keep_session(match self.keeping {
            Keeping { session: Some(name), .. } if !self.is_named => KeepSession::Named(name.into()),
            Keeping { session: Some(_), .. } => KeepSession::IfPossible(None),
            Keeping { is_wanted: true, .. } if is_attended() => KeepSession::IfPossible(None),
            Keeping { .. } => KeepSession::No,
        });
        self.is_named = true;
        let step = match subject {
            Subject::Prompt(prompt) => self.task.follow_up(prompt).await?,
            Subject::Question(question) => self.task.ask(question).await?,
            Subject::Revision { request, plan } => self.task.revise(&request, &plan).await?,
            Subject::Session(session) => self.task.resume(*session).await?,
            Subject::Failure { note } => self.task.fix(note.as_deref()).await?,
            Subject::LeftOpen => self.task.go_on().await?,
        };
        let mut reporter = Reporter::new(Printing::Not).naming_agent(self.setup.policy.agent_name()?);
        let console = &mut self.setup.console;
        console.asker.occasion.after_approval = match self.after_approval {
            AfterApproval::Run if step.rehearses() => AfterApproval::Rehearse,
            other => other,
        };
        let (planned, cut_short) = console.follow(step, &mut reporter).await;
        // The run may have a `<Plan>` of its own.
        console.asker.occasion.after_approval = AfterApproval::Return;
        if planned.cost.turns > 0 || planned.cost.earlier_turns > 0 && planned.session.is_some() {
            let _ = console.interrupts.during(write(tokio::io::stderr(), &words::cost(planned.cost))).await;
        }
        Ok((planned, cut_short))
    }

    async fn print_answer(&mut self, answer: &str) -> Result<(), Ending> {
        let console = &mut self.setup.console;
        if let Some(json) = &mut console.json {
            json.answered(answer);
            return Ok(());
        }
        let text = match io::stdout().is_terminal() {
            // Behind its margin, the agent's text cannot pass for xmd's own.
            true => message(answer, Look::of_stdout()),
            false => format!("{answer}\n"),
        };
        console.interrupts.during(write(tokio::io::stdout(), &text)).await
    }
}

/// What to say of a round that ended with no Plan, if another round may do better.
fn way_on(planned: &Planned) -> Option<&'static str> {
    if planned.was_too_long() {
        Some(
            "`xmd plan --continue` starts another round, with your feedback and without what was read. If the earlier \
             rounds alone are too long, begin a new task without --continue",
        )
    } else {
        planned.ran_out_of_requests().then_some("`xmd plan --continue` starts another round")
    }
}

impl Approved {
    /// The command that runs it from its session. A Plan that is piped to `xmd run` would leave its sandbox and its branch
    /// behind.
    pub fn line_to_run(&self) -> Option<String> {
        let name = self.session.as_ref()?;
        Some(match self.is_restricted {
            true => format!("xmd plan --session {name} --run --yes"),
            false => format!("xmd sessions show {name} | xmd run -"),
        })
    }

    /// Says where the Plan is kept, for an ending that comes before its real run.
    pub fn left_after(&self, ending: Ending) -> Ending {
        ending.and_then_say(match &self.session {
            Some(name) => format!("the Plan is kept. Print it with: xmd sessions show {name}"),
            None => self.rescue(),
        })
    }

    pub fn rescue(&self) -> String {
        delivery::rescue(&self.plan, self.lock.as_deref())
    }
}
