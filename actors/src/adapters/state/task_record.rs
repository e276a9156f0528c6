//! The rounds of a task, kept so that a later command can go on with it.

use std::fs;
use std::ops::Not;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xmd_runtime::plan::{Goal, Reply, Round};
use xmd_runtime::protocol::BranchCommit;

use super::restrictions::Restrictions;
use super::session::{Session, require_name};
use super::{Result, State, canonical, durable, entries, session_folder};

/// In the folder of the session that the task is named after, so that the two are removed and pruned together.
const ROUNDS: &str = "rounds.json";
/// Whoever writes the rounds has a lock on this file.
const ROUNDS_LOCK: &str = "rounds.lock";
/// All of them are written after each step, and a Prompt has room for fewer.
const MAX_ROUNDS: usize = 100;
/// The folder for the last task that had no session. No session can have this name.
const UNNAMED: &str = ".unnamed";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TaskRecord {
    /// That of its first session.
    #[serde(skip)]
    pub name: Option<String>,
    /// Oldest first.
    pub rounds: Vec<Round>,
    /// What held for its last round.
    #[serde(default, rename = "options")]
    pub restrictions: Restrictions,
    /// Whether it is found by its Prompt, and so must know of every run that has begun.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_tracked: bool,
    /// Whether its last Plan was approved by the option `yes`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_unread: bool,
    /// The digest of the check command that its last Plan was approved under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<Box<BranchRecord>>,
}

/// What a task has done on its branch.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BranchRecord {
    /// Oldest first. Each is recorded just before the branch is moved to it.
    pub commits: Vec<BranchCommit>,
    /// The digest of the Plan whose run made the last of them, until another round begins.
    pub last_plan: Option<String>,
    pub pending: Option<PendingCommit>,
}

/// The work of runs that ended at a `<Replan />`, as a commit that no branch has.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PendingCommit {
    pub commit: BranchCommit,
    pub message: String,
    pub parent: String,
    /// Where the branch was, if it existed.
    pub tip: Option<String>,
}

impl TaskRecord {
    /// It is in a box, and there only when needed, since a batch may hold many thousands of tasks with no branch.
    pub fn branch(&self) -> &BranchRecord {
        static NONE: BranchRecord = BranchRecord { commits: Vec::new(), last_plan: None, pending: None };
        self.branch.as_deref().unwrap_or(&NONE)
    }

    pub fn branch_mut(&mut self) -> &mut BranchRecord {
        self.branch.get_or_insert_default()
    }

    /// The first round stays, since all the others follow from it.
    pub fn add(&mut self, round: Round) {
        if self.rounds.len() >= MAX_ROUNDS {
            self.rounds.remove(1);
        }
        // Most tasks have one round, and a batch has many thousands of tasks.
        self.rounds.reserve_exact(1);
        self.rounds.push(round);
    }

    /// Earlier releases gave rounds no ids. Every process that reads such rounds must give them the same ones.
    fn with_ids(mut self) -> Self {
        (1..).zip(&mut self.rounds).filter(|(_, round)| round.id == 0).for_each(|(id, round)| round.id = id);
        self
    }

    /// This record with what another process has added to the `stored` one. `None` if that is of another task.
    fn joined_with(&self, stored: Self) -> Option<Self> {
        if self.rounds.first()?.id != stored.rounds.first()?.id {
            return None;
        }
        let progress = |round: &Round| (round.reply.is_some(), round.runs.len(), round.feedback.len());
        let mut joined = Self { rounds: stored.rounds, ..self.clone() };
        if joined.rounds.iter().any(|round| self.rounds.iter().all(|own| own.id != round.id)) {
            joined.restrictions = joined.restrictions.and(stored.restrictions);
        }
        for own in &self.rounds {
            match joined.rounds.iter_mut().find(|round| round.id == own.id) {
                Some(round) if progress(round) > progress(own) => {}
                Some(round) => round.clone_from(own),
                None => joined.add(own.clone()),
            }
        }
        Some(joined)
    }
}

impl BranchRecord {
    /// The pending commit, unless it is for another branch, or the branch has moved since.
    pub fn pending_on(&self, branch: &str, tip: Option<&str>) -> Option<&PendingCommit> {
        self.pending.as_ref().filter(|pending| pending.commit.branch == branch && pending.tip.as_deref() == tip)
    }
}

impl State {
    /// The task that the session `name` is a round of.
    pub(crate) fn task(&self, directory: &Path, name: &str) -> Result<Option<TaskRecord>> {
        let first = self.session(directory, name)?.and_then(|session| session.prompt.continues);
        let name = first.as_deref().unwrap_or(name);
        require_name(name)?;
        if let Some(record) = read(&self.sessions_folder(&canonical(directory)?).join(name))? {
            return Ok(Some(record));
        }
        // Earlier releases kept only sessions, and so does a host that starts its own jobs.
        let sessions: Vec<_> = self.rounds(directory, name)?.into_iter().filter(|it| !it.is_damaged).collect();
        let Some(last) = sessions.last() else { return Ok(None) };
        let rounds = sessions.iter().map(Session::round).collect();
        let restrictions = last.restrictions()?;
        Ok(Some(TaskRecord { name: Some(name.to_owned()), rounds, restrictions, ..TaskRecord::default() }.with_ids()))
    }

    /// The task in `directory` whose rounds were kept last.
    pub(crate) fn last_task(&self, directory: &Path) -> Result<Option<TaskRecord>> {
        self.exists()?;
        let folders = entries(&self.sessions_folder(&canonical(directory)?))?.into_iter();
        let dated =
            folders.filter_map(|folder| Some((fs::metadata(folder.join(ROUNDS)).ok()?.modified().ok()?, folder)));
        dated.max().map_or(Ok(None), |(_, folder)| read(&folder))
    }

    /// Two commands may continue one task at once, and the rounds of both are kept.
    pub(crate) fn keep_task(&self, directory: &Path, record: &TaskRecord) -> Result<()> {
        let folder = self.sessions_folder(&canonical(directory)?).join(record.name.as_deref().unwrap_or(UNNAMED));
        self.create()?;
        durable::create_directory(&folder)?;
        let _lock = durable::Lock::create(&folder.join(ROUNDS_LOCK))?;
        // A record that cannot be read is replaced.
        let joined = read(&folder).ok().flatten().and_then(|stored| record.joined_with(stored));
        durable::write_json(&folder.join(ROUNDS), joined.as_ref().unwrap_or(record))
    }

    /// Removes the rounds of the last task in `directory` that had no session, if there are any.
    pub fn remove_unnamed_task(&self, directory: impl AsRef<Path>) -> Result<()> {
        let folder = self.sessions_folder(&canonical(directory.as_ref())?).join(UNNAMED);
        if folder.exists() { session_folder::remove(&folder) } else { Ok(()) }
    }
}

fn read(folder: &Path) -> Result<Option<TaskRecord>> {
    let name = folder.file_name().filter(|name| *name != UNNAMED).map(|name| name.to_string_lossy().into_owned());
    Ok(durable::read_json(&folder.join(ROUNDS))?.map(|record| TaskRecord { name, ..record }.with_ids()))
}

impl Session {
    /// All that the session itself says of its round.
    pub(crate) fn round(&self) -> Round {
        Round {
            session: Some(self.name.clone()),
            fixes: self.prompt.fixes,
            reply: self.plan.clone().map(|plan| reply(plan, self.prompt.goal)),
            ..Round::asked(self.prompt.task().to_owned(), self.prompt.goal)
        }
    }
}

fn reply(draft: String, goal: Goal) -> Reply {
    goal.answer_in(&draft).map(|answer| Reply::Answer(answer.into())).unwrap_or_else(|| Reply::Plan(draft.into()))
}
