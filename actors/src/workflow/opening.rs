//! Works out what a round starts from: its Prompt, its session, and what the agent must be told of earlier rounds.

use xmd_runtime::files::SharedReads;
use xmd_runtime::plan::{Cause, Goal, Recap, Round};

use super::changed_files;
use super::error::TaskError;
use super::policy::Policy;
use super::rounds::Rounds;
use super::sessions::{self, KeepSession};
use crate::adapters::state::{Session, SessionPrompt, State};

/// How many changed files a notice names.
const NAMED_FILES: usize = 5;
const QUOTED_CHARACTERS: usize = 60;

/// A round that is about to begin. Nothing of the task changes until its job has started.
pub(super) struct Opening {
    pub policy: Policy,
    /// Those of the task, which include this one once it has been opened.
    pub rounds: Rounds,
    pub wanted_session: KeepSession,
    /// What the agent has read, if its conversation is open.
    pub reads: Option<SharedReads>,
}

/// A round that can begin.
pub(super) struct Opened {
    pub rounds: Rounds,
    /// Its index among them.
    pub at: usize,
    /// It needs no earlier conversation, so that a session can be resumed from it.
    pub prompt: SessionPrompt,
    /// What an open conversation is told in its place.
    pub follow_up: Option<String>,
    pub session: Option<Session>,
    /// The files that are no longer as the task's runs left them.
    pub changed: Vec<String>,
    pub notices: Vec<String>,
}

impl Opening {
    /// The first round of a new task. This blocks if a session is wanted.
    pub fn first(self, round: Round) -> Result<Opened, TaskError> {
        let task = (round.task != round.words).then(|| round.task.clone());
        let prompt = SessionPrompt { text: round.words.clone(), task, ..self.prompt_of(&round) };
        let mut rounds = self.rounds.of_new_task();
        let at = rounds.add(round);
        self.with_session(Opened::new(rounds, at, prompt))
    }

    /// Kept planning, in the task that it is a round of. This blocks.
    pub fn resume(self, session: Session) -> Result<Opened, TaskError> {
        let mut rounds = self.rounds.of_new_task();
        rounds.are_kept = true;
        let name = session.prompt.continues.as_ref().unwrap_or(&session.name);
        // The session has all that its own round needs, so a record that cannot be read is replaced.
        rounds.record = session.state().task(self.policy.directory(), name).ok().flatten().unwrap_or_default();
        rounds.record.name = Some(name.clone());
        let known = rounds.record.rounds.iter().rposition(|round| round.session.as_ref() == Some(&session.name));
        let at = known.unwrap_or_else(|| rounds.add(session.round()));
        rounds.record.restrictions = session.restrict(self.policy.restrictions())?;
        let changed = changed_files::since(self.policy.directory(), &rounds.record.rounds[..at], None);
        let opened = Opened::new(rounds, at, session.prompt.clone());
        Ok(Opened { session: Some(session), changed, ..opened })
    }

    /// A later round of the task. This blocks.
    pub fn next(mut self, cause: Cause, words: String, goal: Goal) -> Result<Opened, TaskError> {
        let basis = if cause == Cause::Fix { Some(self.round_to_fix()?) } else { self.rounds.last_with_plan() };
        if let Some(session) = self.session_that_began(cause, &words)? {
            return self.resume(session);
        }
        let directory = self.policy.directory();
        self.rounds.follow_log(directory)?;
        let earlier = &self.rounds.record.rounds;
        let next = next_round(earlier, basis, cause, words, goal);

        let files = self.policy.working_directory();
        let changed = changed_files::since(files, earlier, None);
        let unknown = self.reads.as_ref().map(|reads| changed_files::since(files, earlier, Some(&reads.lock())));
        let recap = |changed| Recap { earlier, basis, next: &next, changed };
        let follow_up = unknown.as_deref().map(|unknown| recap(unknown).follow_up());
        let prompt = SessionPrompt {
            text: recap(&changed).prompt(),
            task: Some(next.task.clone()),
            continues: self.rounds.record.name.clone(),
            is_follow_up: cause == Cause::Asked,
            ..self.prompt_of(&next)
        };
        // Someone who has just typed a follow-up under the last round needs no reminder of it.
        let start = (cause != Cause::Asked || self.rounds.are_taken_up).then(|| notice_of_start(earlier, basis, cause));
        let notices = [start, notice_of_changes(unknown.as_ref().unwrap_or(&changed))];

        let mut rounds = self.rounds.clone();
        rounds.are_taken_up = false;
        // A rehearsal is asked for with one request, and holds for the rounds that finish that request.
        if cause == Cause::Asked {
            rounds.record.restrictions.rehearse = false;
            rounds.record.restrictions.no_overlay = false;
        }
        if let Some(name) = &rounds.record.name {
            self.wanted_session = self.wanted_session.for_round_of(name, directory)?;
        }
        let at = rounds.add(next);
        let notices = notices.into_iter().flatten().collect();
        self.with_session(Opened { follow_up, changed, notices, ..Opened::new(rounds, at, prompt) })
    }

    /// The task's own failure, or else the last failed run in the directory.
    fn round_to_fix(&mut self) -> Result<usize, TaskError> {
        if let Some(own) = self.rounds.failed() {
            return Ok(own);
        }
        let directory = self.policy.directory();
        let failed = State::of_user()?.last_failed_run(directory)?.ok_or(TaskError::NothingToFix)?;
        Ok(self.rounds.find_failed(directory, &failed))
    }

    /// The session that is asked for by name, if this very round was begun in it and its Plan has not run.
    fn session_that_began(&self, cause: Cause, words: &str) -> Result<Option<Session>, TaskError> {
        let (KeepSession::Named(name), Some(last)) = (&self.wanted_session, self.rounds.record.rounds.last()) else {
            return Ok(None);
        };
        let is_same = last.session.as_ref() == Some(name) && last.cause == cause && last.words == words;
        if is_same && last.runs.is_empty() {
            Ok(State::of_user()?.session(self.policy.directory(), name)?)
        } else {
            Ok(None)
        }
    }

    fn prompt_of(&self, round: &Round) -> SessionPrompt {
        SessionPrompt { searches: self.policy.searches(), fixes: round.fixes, goal: round.goal, ..Default::default() }
    }

    /// Opens or begins its session, if one is wanted, which then has its restrictions.
    fn with_session(self, mut opened: Opened) -> Result<Opened, TaskError> {
        let Opened { rounds, at, prompt, notices, .. } = &mut opened;
        let record = &mut rounds.record;
        record.restrictions = self.policy.restrictions().and(record.restrictions.clone());
        let Some(session) = sessions::open(&self.wanted_session, self.policy.directory(), prompt, notices)? else {
            return Ok(opened);
        };
        record.restrictions = session.restrict(record.restrictions.clone())?;
        if session.has_begun() {
            return self.resume(session);
        }
        record.name.get_or_insert_with(|| session.name.clone());
        record.rounds[*at].session = Some(session.name.clone());
        rounds.are_kept = true;
        // Planning that is killed is still the last task here, and must find its earlier rounds when it is resumed.
        rounds.store(self.policy.directory());
        prompt.clone_from(&session.prompt);
        Ok(Opened { session: Some(session), ..opened })
    }
}

impl Opened {
    fn new(rounds: Rounds, at: usize, prompt: SessionPrompt) -> Self {
        Self { rounds, at, prompt, follow_up: None, session: None, changed: Vec::new(), notices: Vec::new() }
    }
}

fn next_round(earlier: &[Round], basis: Option<usize>, cause: Cause, words: String, goal: Goal) -> Round {
    let served = match cause {
        Cause::Asked => None,
        Cause::Again => earlier.last(),
        Cause::Fix | Cause::Replan => basis.map(|at| &earlier[at]),
    };
    let Some(served) = served else { return Round::asked(words, goal) };
    let failed = served.runs.last().filter(|run| cause == Cause::Fix && !run.is_undone);
    Round {
        cause,
        words,
        task: served.task.clone(),
        goal: if cause == Cause::Again { served.goal } else { goal },
        fixes: failed.and_then(|run| run.checkpoint).or(served.fixes.filter(|_| cause != Cause::Replan)),
        ..Round::default()
    }
}

/// It must be plain which task or failure this is, since others may have come between.
fn notice_of_start(earlier: &[Round], basis: Option<usize>, cause: Cause) -> String {
    match basis.and_then(|at| earlier[at].runs.last()).filter(|_| cause == Cause::Fix) {
        Some(run) if run.is_rehearsal => "planning again from the rehearsal that failed".into(),
        Some(run) => {
            let place = run.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
            let mut own = earlier.iter().flat_map(|round| &round.runs).filter(|other| !other.is_undone);
            let is_old = run.has_later_runs || run.checkpoint.is_some() && own.any(|it| it.checkpoint > run.checkpoint);
            let age = if is_old { ", which was not the last run here" } else { "" };
            format!("planning again from the run that failed{place}{age}")
        }
        None => {
            let line = earlier.first().and_then(|first| first.task.trim().lines().next()).unwrap_or_default();
            let start: String = line.chars().take(QUOTED_CHARACTERS).collect();
            let cut = if start.len() < line.len() { "…" } else { "" };
            format!("round {} of \"{start}{cut}\"", earlier.len() + 1)
        }
    }
}

fn notice_of_changes(changed: &[String]) -> Option<String> {
    let mut names: Vec<_> = changed.iter().take(NAMED_FILES).cloned().collect();
    names.extend((changed.len() > NAMED_FILES).then(|| format!("and {} more", changed.len() - NAMED_FILES)));
    let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
    Some(format!("changed since an earlier round, so the agent is told to read again: {names}"))
}
