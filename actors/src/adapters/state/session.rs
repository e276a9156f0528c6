//! Planning that is kept: its Prompt, its history, and the Plan that it came to.

use std::ops::Not;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use xmd_runtime::plan::Goal;
use xmd_runtime::secrets;

use super::durable::{self, Lock};
use super::name::Name;
use super::restrictions::Restrictions;
use super::session_folder::{self, HISTORY};
use super::{At, Result, State, StateError, canonical, entries, key};

const OPTIONS: &str = "options.json";

/// What a session plans for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SessionPrompt {
    /// The Prompt.
    pub text: String,
    /// What the user first asked for, where the Prompt is about an earlier Plan for that.
    pub task: Option<String>,
    /// Whether requests may use `<Grep>` and read git. A history goes on only with the authority that it began with.
    pub searches: bool,
    /// The checkpoint of the failed run that its Plan is to fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixes: Option<u64>,
    /// Whether a draft may be an answer. A history goes on only with the goal that it began with.
    #[serde(default)]
    pub goal: Goal,
    /// For a later round of a task: the session that the task is named after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continues: Option<String>,
    /// Whether `task` is something new that the person asked for in this round.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_follow_up: bool,
}

impl SessionPrompt {
    /// What the person asked for, and not a Prompt that was made from it.
    pub fn task(&self) -> &str {
        self.task.as_ref().unwrap_or(&self.text)
    }

    /// What a list of sessions calls it.
    pub fn label(&self) -> String {
        let again = if self.task.is_some() && !self.is_follow_up { "(again) " } else { "" };
        format!("{again}{}", self.task().trim())
    }
}

/// One kept conversation with a Plan writer. [`Job::session`](crate::Job::session) starts or continues it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Session {
    /// The name that it was given, or else a number.
    pub name: String,
    /// What it plans for.
    pub prompt: SessionPrompt,
    /// When it was last worked on.
    pub used: SystemTime,
    /// The Plan, once one has been approved.
    pub plan: Option<String>,
    /// Whether it has ended, with a Plan or with none. It then only replays.
    pub is_closed: bool,
    /// Whether its files cannot be read. It is then good only for being removed.
    pub is_damaged: bool,
    state: State,
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    directory: Name,
    prompt: SessionPrompt,
}

#[derive(Serialize, Deserialize)]
struct Closed {
    plan: Option<String>,
}

impl State {
    /// Begins a session for `directory`. One with no name gets a number.
    pub fn create_session(
        &self,
        directory: impl AsRef<Path>,
        name: Option<&str>,
        prompt: SessionPrompt,
    ) -> Result<Session> {
        if [Some(&prompt.text), prompt.task.as_ref()]
            .iter()
            .flatten()
            .any(|text| !matches!(secrets::scan(text, None), Ok(None)))
        {
            return Err(StateError::Secret);
        }
        let directory = canonical(directory.as_ref())?;
        let sessions = self.sessions_folder(&directory);
        name.map_or(Ok(()), require_name)?;
        self.create()?;
        self.prune_if_due();
        durable::create_directory(&sessions)?;
        let folder = name.map_or_else(|| numbered_folder(&sessions), |name| Ok(sessions.join(name)))?;
        durable::create_directory(&folder)?;
        let lock = Lock::try_take(&folder.join(HISTORY))?.filter(|_| !folder.join("session.json").exists());
        let _lock = lock.ok_or_else(|| StateError::Busy(folder.clone()))?;
        durable::write_json(&folder.join("session.json"), &Stored { directory: Name::new(&directory), prompt })?;
        self.read_session(&folder)?.ok_or(StateError::Damaged(folder))
    }

    /// The session of that name for `directory`.
    pub fn session(&self, directory: impl AsRef<Path>, name: &str) -> Result<Option<Session>> {
        require_name(name)?;
        self.exists()?;
        self.read_session(&self.sessions_folder(&canonical(directory.as_ref())?).join(name))
    }

    /// The sessions for `directory`, the one last worked on first. Damaged ones are among them.
    pub fn sessions(&self, directory: impl AsRef<Path>) -> Result<Vec<Session>> {
        let mut sessions = self.sessions_where(directory.as_ref(), |_| true)?;
        sessions.sort_by_key(|session| std::cmp::Reverse((session.used, session.name.parse::<u64>().ok())));
        Ok(sessions)
    }

    /// The directories that have sessions. Some may no longer exist.
    pub fn session_directories(&self) -> Result<Vec<PathBuf>> {
        self.exists()?;
        let stored = |folder: &PathBuf| durable::read_json::<Stored>(&folder.join("session.json")).ok().flatten();
        let directory = |sessions: &PathBuf| entries(sessions).ok()?.iter().find_map(stored);
        let found = entries(&self.path.join("sessions"))?;
        Ok(found.iter().filter_map(directory).map(|stored| stored.directory.path().to_owned()).collect())
    }

    /// The sessions that hold the rounds of the task `name`, oldest first: `NAME`, then `NAME.2`, `NAME.3` and so on.
    pub fn rounds(&self, directory: impl AsRef<Path>, name: &str) -> Result<Vec<Session>> {
        let mut sessions = self.sessions_where(directory.as_ref(), |session| round_in(session, name).is_some())?;
        sessions.sort_by_key(|session| session.round_of(name));
        Ok(sessions)
    }

    /// The name for the session of that task's next round.
    pub fn name_of_next_round(&self, directory: impl AsRef<Path>, name: &str) -> Result<String> {
        let last = self.rounds(directory, name)?.last().and_then(|last| last.round_of(name));
        Ok(last.map_or_else(|| name.to_owned(), |last| format!("{name}.{}", u64::from(last) + 1)))
    }

    pub(super) fn sessions_folder(&self, directory: &Path) -> PathBuf {
        self.path.join("sessions").join(key(directory))
    }

    /// Reads only those whose name `is_wanted`, since a batch may have thousands in one directory.
    fn sessions_where(&self, directory: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Session>> {
        self.exists()?;
        let mut folders = entries(&self.sessions_folder(&canonical(directory)?))?;
        folders.retain(|folder| is_wanted(&folder.file_name().unwrap_or_default().to_string_lossy()));
        let read = |folder: &PathBuf| self.read_session(folder).unwrap_or_else(|_| Some(self.damaged_session(folder)));
        Ok(folders.iter().filter_map(read).collect())
    }

    fn read_session(&self, folder: &Path) -> Result<Option<Session>> {
        let Some(Stored { prompt, .. }) = durable::read_json(&folder.join("session.json"))? else {
            return Ok(None);
        };
        let closed: Option<Closed> = durable::read_json(&folder.join("closed.json"))?;
        Ok(Some(Session {
            prompt,
            is_closed: closed.is_some(),
            is_damaged: false,
            plan: closed.and_then(|closed| closed.plan),
            ..self.damaged_session(folder)
        }))
    }

    /// What is known of a session without reading it.
    fn damaged_session(&self, folder: &Path) -> Session {
        Session {
            name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            prompt: SessionPrompt::default(),
            used: fs::metadata(folder.join(HISTORY)).and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH),
            is_closed: true,
            is_damaged: true,
            plan: None,
            state: self.clone(),
            folder: folder.to_owned(),
        }
    }
}

impl Session {
    /// Its place among the [rounds](State::rounds) of the task `name`, counted from 1, if its name gives it one.
    pub fn round_of(&self, name: &str) -> Option<u32> {
        round_in(&self.name, name)
    }

    /// Whether it is the session `name`, or a later round of the task that began with that.
    pub fn belongs_to(&self, name: &str) -> bool {
        self.name == name || self.prompt.continues.as_deref() == Some(name)
    }

    /// Its approved Plan, unless it ended in an answer.
    pub fn plan_to_run(&self) -> Option<&str> {
        self.plan.as_deref().filter(|_| self.answer().is_none())
    }

    /// The answer that it ended in, without its title.
    pub fn answer(&self) -> Option<&str> {
        self.prompt.goal.answer_in(self.plan.as_ref()?)
    }

    /// Removes it with its history and its Plan, unless it is in use.
    pub fn remove(self) -> Result<()> {
        session_folder::remove(&self.folder)
    }

    /// An empty file named `rehearsed` stands for that one restriction.
    pub(crate) fn restrictions(&self) -> Result<Restrictions> {
        if let Some(stored) = durable::read_json(&self.folder.join(OPTIONS))? {
            return Ok(stored);
        }
        let mut restrictions = Restrictions::default();
        restrictions.rehearse = self.folder.join("rehearsed").exists();
        Ok(restrictions)
    }

    /// Adds to its restrictions, and gives them all.
    pub(crate) fn restrict(&self, more: Restrictions) -> Result<Restrictions> {
        let earlier = self.restrictions()?;
        let all = more.and(earlier.clone());
        if all != earlier {
            durable::write_json(&self.folder.join(OPTIONS), &all)?;
        }
        Ok(all)
    }

    /// Whether any of its planning has been recorded.
    pub(crate) fn has_begun(&self) -> bool {
        fs::metadata(self.history_path()).is_ok_and(|history| history.len() > 0)
    }

    pub(crate) fn history_path(&self) -> PathBuf {
        self.folder.join(HISTORY)
    }

    pub(crate) fn state(&self) -> &State {
        &self.state
    }

    pub(crate) fn close(&self, plan: Option<String>) -> Result<()> {
        if self.is_closed { Ok(()) } else { durable::write_json(&self.folder.join("closed.json"), &Closed { plan }) }
    }
}

fn round_in(session: &str, task: &str) -> Option<u32> {
    match session.strip_prefix(task)? {
        "" => Some(1),
        suffix => suffix.strip_prefix('.')?.parse().ok().filter(|number| *number > 1),
    }
}

pub(super) fn require_name(name: &str) -> Result<()> {
    let is_plain = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    match name.starts_with(char::is_alphanumeric) && name.len() <= 64 && name.chars().all(is_plain) {
        true => Ok(()),
        false => Err(StateError::BadName(name.to_owned())),
    }
}

/// Creating the folder claims its number, so that two commands at once get one each.
fn numbered_folder(sessions: &Path) -> Result<PathBuf> {
    // A number stays taken while a later round of its task is left, such as `3.2`.
    let numbers = entries(sessions)?.into_iter().filter_map(|folder| folder.file_stem()?.to_str()?.parse::<u32>().ok());
    let mut number = u64::from(numbers.max().unwrap_or_default());
    loop {
        number += 1;
        let folder = sessions.join(number.to_string());
        match fs::DirBuilder::new().mode(0o700).create(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created.at(&folder).map(|()| folder),
        }
    }
}
