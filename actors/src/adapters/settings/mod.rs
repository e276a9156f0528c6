//! `xmd.toml` and the user's `config.toml`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::OFlags;
use toml::de::{DeTable, DeValue};
use xmd_runtime::base::{ErrorCode, ErrorReport};
use xmd_runtime::files::decode;
use xmd_runtime::syntax::parse_duration;

use super::agents::{self, Options};
use super::git;
use super::places::base_directory;
use super::sandbox::Sandbox;

const MAX_BYTES: u64 = 256 << 10;
const STARTERS: [(&str, &str); 2] =
    [("xmd.toml", include_str!("starter.toml")), (".xmdignore", include_str!("starter.xmdignore"))];
/// A clone is not trusted, so these are all that its file may set.
const PROJECT_KEYS: [&str; 5] = ["search", "sandbox", "agent", "model", "notes"];
const USER_KEYS: [&str; 12] = [
    "allow-write",
    "allow-net",
    "agent-command",
    "base-url",
    "yes",
    "approve-all",
    "deny-all",
    "verbose",
    "checkpoint",
    "timeout",
    "timeout-exec",
    "timeout-fetch",
];

/// What the settings files say. Each field is the command line's option of the same name.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Whether information requests may use `<Grep>`.
    pub search: bool,
    /// Whether commands must be confined.
    pub sandbox: bool,
    /// The other directories in which confined commands may write.
    pub allow_write: Vec<PathBuf>,
    /// Whether confined commands have the network.
    pub allow_net: bool,
    /// A known agent or model API.
    pub agent: Option<String>,
    /// The command line of any other agent. Never set together with `agent`.
    pub agent_command: Option<String>,
    /// The model to ask the agent for.
    pub model: Option<String>,
    /// The address of the agent's model.
    pub base_url: Option<String>,
    /// Text for the first prompt, such as how the tests are run.
    pub notes: Option<String>,
    /// Whether the first draft that passes its check is approved.
    pub yes: bool,
    /// Whether a `<Prompt>` agent may do all that it asks to.
    pub approve_all: bool,
    /// Whether it may do none of that.
    pub deny_all: bool,
    /// Whether requests and drafts are shown.
    pub verbose: bool,
    /// Whether a run always takes a checkpoint, or never.
    pub checkpoint: Option<bool>,
    /// The limit for a whole command.
    pub timeout: Option<Duration>,
    /// The limit for each command in a document.
    pub timeout_exec: Option<Duration>,
    /// The limit for each `<Fetch>`.
    pub timeout_fetch: Option<Duration>,
    /// The files that were read, the user's first.
    pub files: Vec<PathBuf>,
}

/// A settings file that cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.iter().map(|line| format!(":{line}")).collect::<String>())]
#[non_exhaustive]
pub struct SettingsError {
    /// The file.
    pub path: PathBuf,
    /// Counted from 1, if the fault has a line.
    pub line: Option<usize>,
    /// What is wrong, and what to do.
    pub message: String,
}

impl From<&SettingsError> for ErrorReport {
    fn from(error: &SettingsError) -> Self {
        let mut report = Self::new(ErrorCode::Settings, error);
        (report.file, report.line) = (Some(error.path.display().to_string()), error.line);
        report
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    User,
    Project,
}

impl Settings {
    /// The nearest `xmd.toml` from `directory` up to its repository's root, over the user's own file. This blocks.
    pub fn load(directory: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let mut settings = Self::default();
        if let Some(base) = base_directory("XDG_CONFIG_HOME", ".config") {
            settings.read(&base.join("xmd/config.toml"), Author::User)?;
        }
        let directory = directory.as_ref().canonicalize().unwrap_or_else(|_| directory.as_ref().to_owned());
        let top = git::top(&directory).unwrap_or(&directory);
        for parent in directory.ancestors().take_while(|parent| parent.starts_with(top)) {
            if settings.read(&parent.join("xmd.toml"), Author::Project)? {
                break;
            }
        }
        Ok(settings)
    }

    /// Writes a starter `xmd.toml` and `.xmdignore`, and gives the names of those that did not exist yet. This blocks.
    pub fn init(directory: impl AsRef<Path>) -> Result<Vec<&'static str>, SettingsError> {
        let mut written = Vec::new();
        for (name, text) in STARTERS {
            let path = directory.as_ref().join(name);
            let fill = |mut file: File| file.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(&path)));
            match File::create_new(&path).and_then(fill) {
                Ok(()) => written.push(name),
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                Err(cause) => {
                    return Err(SettingsError { path, line: None, message: format!("it cannot be written: {cause}") });
                }
            }
        }
        Ok(written)
    }

    /// The sandbox that these settings describe, for a rehearsal or for a run that [`sandbox`](Self::sandbox) confines.
    pub fn sandbox_policy(&self) -> Sandbox {
        self.allow_write.iter().fold(Sandbox::new().allow_net(self.allow_net), Sandbox::allow_write)
    }

    /// Chooses a known agent. A model or an address that was set for another would be wrong for it, and is dropped.
    pub fn choose_agent(&mut self, name: &str) {
        if self.agent_command.take().is_some() || self.agent.as_ref().is_some_and(|earlier| earlier != name) {
            (self.model, self.base_url) = (None, None);
        }
        self.agent = Some(name.to_owned());
    }

    /// Whether the file exists.
    fn read(&mut self, path: &Path, author: Author) -> Result<bool, SettingsError> {
        let error = |line, message| SettingsError { path: path.to_owned(), line, message };
        let text = match text_of(path) {
            Ok(text) => text,
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(false);
            }
            Err(cause) => return Err(error(None, format!("it cannot be read: {cause}"))),
        };
        self.files.push(path.to_owned());
        let line_at = |offset| 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        self.take(&text, author).map(|()| true).map_err(|(offset, message)| error(Some(line_at(offset)), message))
    }

    fn take(&mut self, text: &str, author: Author) -> Result<(), (usize, String)> {
        let table = DeTable::parse(text)
            .map_err(|error| (error.span().unwrap_or_default().start, format!("invalid TOML: {}", error.message())))?;
        let mut entries: Vec<_> = table.get_ref().iter().collect();
        // The agent comes first, since choosing one drops the model of the last.
        entries.sort_by_key(|(key, _)| (!key.get_ref().starts_with("agent"), key.span().start));
        for (key, value) in entries {
            self.set(key.get_ref(), value.get_ref(), author).map_err(|message| (key.span().start, message))?;
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: &DeValue<'_>, author: Author) -> Result<(), String> {
        let flag = || value.as_bool().ok_or_else(|| format!("`{key}` must be true or false"));
        let text = || value.as_str().map(str::to_owned).ok_or_else(|| format!("`{key}` must be text, in quotes"));
        let duration = || parse_duration(&text()?).map_err(|why| format!("`{key}`: {why}"));
        let forbidden = |what: &str| {
            format!(
                "a project's file may not set {what}, since a clone is not trusted. Pass the option, or put it in your own xmd/config.toml"
            )
        };
        match key {
            _ if author == Author::Project && USER_KEYS.contains(&key) => return Err(forbidden(&format!("`{key}`"))),
            "sandbox" if author == Author::Project && !flag()? => return Err(forbidden("`sandbox = false`")),
            "agent" | "agent-command"
                if author == Author::User && (self.agent.is_some() || self.agent_command.is_some()) =>
            {
                return Err("`agent` and `agent-command` cannot both be set. Remove one".into());
            }
            "search" => self.search = flag()?,
            "sandbox" => self.sandbox = flag()?,
            "allow-write" => self.allow_write = directories(value)?,
            "allow-net" => self.allow_net = flag()?,
            "agent" => {
                agents::named(&text()?, &Options::default()).map_err(|error| error.to_string())?;
                self.choose_agent(&text()?);
            }
            "model" => self.model = Some(text().and_then(model_name)?),
            "notes" => self.notes = Some(text()?),
            "agent-command" => self.agent_command = Some(text()?),
            "base-url" => self.base_url = Some(text()?),
            "yes" => self.yes = flag()?,
            "approve-all" => self.approve_all = flag()?,
            "deny-all" => self.deny_all = flag()?,
            "verbose" => self.verbose = flag()?,
            "checkpoint" => self.checkpoint = Some(flag()?),
            "timeout" => self.timeout = Some(duration()?),
            "timeout-exec" => self.timeout_exec = Some(duration()?),
            "timeout-fetch" => self.timeout_fetch = Some(duration()?),
            _ => {
                let keys = PROJECT_KEYS.iter().chain(USER_KEYS.iter().filter(|_| author == Author::User));
                return Err(format!(
                    "`{key}` cannot be set here. The keys are {}",
                    keys.copied().collect::<Vec<_>>().join(", ")
                ));
            }
        }
        Ok(())
    }
}

/// The file serves every project, so a relative path would mean another directory in each.
fn directories(value: &DeValue<'_>) -> Result<Vec<PathBuf>, String> {
    let directory = |written: &str| match written.strip_prefix("~/") {
        Some(in_home) => Some(std::env::home_dir()?.join(in_home)),
        None => Some(PathBuf::from(written)).filter(|path| path.is_absolute()),
    };
    let all = value.as_array().and_then(|list| list.iter().map(|item| directory(item.get_ref().as_str()?)).collect());
    all.ok_or_else(|| "`allow-write` must be a list of paths that start with / or ~/, such as [\"~/.cache\"]".into())
}

/// The name reaches an agent's command line or settings, where it must not pass for an option or an address.
fn model_name(name: String) -> Result<String, String> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_./:@[]+".contains(character);
    match name.is_empty() || name.starts_with('-') || name.contains("://") || !name.chars().all(is_plain) {
        true => Err("`model` must be a model's name, such as \"provider/name-1.5\"".into()),
        false => Ok(name),
    }
}

fn text_of(path: &Path) -> io::Result<String> {
    // Opening a named pipe would otherwise block.
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let (file, mut bytes) = (File::options().read(true).custom_flags(flags).open(path)?, Vec::new());
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    } else if file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other("it is larger than 256 KiB"));
    }
    decode(bytes).map_err(|error| io::Error::other(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layered(user: &str, project: &str) -> Result<Settings, String> {
        let mut settings = Settings::default();
        let taken = settings.take(user, Author::User).and_then(|()| settings.take(project, Author::Project));
        taken.map(|()| settings).map_err(|(_, message)| message)
    }

    #[test]
    fn a_project_stands_over_the_user_key_by_key() {
        let settings = layered("search = true\nyes = true\ntimeout = '2m'", "search = false\nnotes = 'n'").unwrap();
        let (notes, timeout) = (Some("n".into()), Some(Duration::from_secs(120)));
        assert_eq!(settings, Settings { yes: true, notes, timeout, ..Settings::default() });
    }

    #[test]
    fn the_users_model_and_address_are_not_given_to_another_agent() {
        let user = "model = 'm'\nagent = 'openai'\nbase-url = 'http://localhost:1'";
        let chosen = |project| layered(user, project).map(|it| (it.model, it.base_url.is_some())).unwrap();
        assert_eq!(chosen("agent = 'openai'"), (Some("m".into()), true));
        assert_eq!(chosen("agent = 'claude'"), (None, false));
        assert_eq!(chosen("model = 'n'\nagent = 'claude'"), (Some("n".into()), false));
    }

    #[test]
    fn a_project_cannot_set_what_only_the_user_may() {
        for key in USER_KEYS {
            let refusal = layered("", &format!("{key} = true")).unwrap_err();
            assert!(refusal.contains("not trusted"), "{refusal}");
            let value =
                ["true", "'1s'", "['/a']"].into_iter().find(|value| layered(&format!("{key} = {value}"), "").is_ok());
            assert!(value.is_some(), "the user cannot set {key}");
        }
        for line in [
            "sandbox = false",
            "agent = 'sh -c x'",
            "model = '--yolo'",
            "model = 'http://x'",
            "[agent]",
            "serch = true",
        ] {
            assert!(layered("", line).is_err(), "{line}");
        }
    }
}
