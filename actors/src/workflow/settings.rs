//! What `xmd.toml` and the user's `config.toml` say, and which of them wins.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use toml::Spanned;

use super::options::{Options, SetIn};
use crate::adapters::agents;
use crate::adapters::sandbox::Sandbox;
use crate::adapters::settings::{self, Author, SettingsError, SettingsFile};

/// The [`Options`] that the settings files of a directory give.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// What they say together.
    pub options: Options,
    /// The files that were read: the user's, and then the project's from the nearest.
    pub files: Vec<PathBuf>,
    /// Whether `check` comes from a project's file.
    pub(super) is_check_of_project: bool,
}

impl Deref for Settings {
    type Target = Options;

    fn deref(&self) -> &Options {
        &self.options
    }
}

impl Settings {
    /// Reads the user's own file, and every `xmd.toml` from `directory` up to its repository's top. This blocks.
    pub fn load(directory: impl AsRef<Path>) -> Result<Self, SettingsError> {
        Self::of(settings::read_all(directory.as_ref())?)
    }

    /// Writes a starter `xmd.toml` and `.xmdignore`, and gives the names of those that did not exist yet. This blocks.
    pub fn init(directory: impl AsRef<Path>) -> Result<Vec<&'static str>, SettingsError> {
        settings::write_starters(directory.as_ref())
    }

    /// The sandbox that these settings describe, whether or not they ask for one.
    pub fn sandbox_policy(&self) -> Sandbox {
        sandbox_of(&self.options)
    }

    fn of(files: Vec<SettingsFile>) -> Result<Self, SettingsError> {
        let mut user = Options::default();
        let mut project = Options::default();
        for file in &files {
            match file.author {
                Author::User => user = parse(file)?,
                Author::Project => project = project.or(parse(file)?),
            }
        }
        // Which model gets the user's files and money, and whether it may search them, is not for a clone to decide.
        let own_choices = Options {
            agent: user.agent.take(),
            agent_command: user.agent_command.take(),
            model: user.model.take(),
            base_url: user.base_url.take(),
            max_reply_tokens: user.max_reply_tokens.take(),
            briefing: user.briefing.filter(|briefs| !briefs),
            check: user.check.take(),
            search: user.search.filter(|searches| !searches),
            ..Options::default()
        };
        let is_check_of_project = project.check.is_some() && own_choices.check.is_none();
        let options = own_choices.or(project).or(user);
        Ok(Self { options, files: files.into_iter().map(|file| file.path).collect(), is_check_of_project })
    }
}

pub(super) fn sandbox_of(options: &Options) -> Sandbox {
    let sandbox = Sandbox::new().allow_net(options.allow_net == Some(true)).overlay(options.no_overlay != Some(true));
    options.allow_write.iter().flatten().fold(sandbox, Sandbox::allow_write)
}

fn parse(file: &SettingsFile) -> Result<Options, SettingsError> {
    let table: BTreeMap<Spanned<String>, Json> = toml::from_str(&file.text).map_err(|error| {
        file.error_at(error.span().unwrap_or_default().start, format!("invalid TOML: {}", error.message()))
    })?;
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);

    let mut options = Options::default();
    for (key, value) in entries {
        let error = |message| file.error_at(key.span().start, message);
        let entry = parse_entry(key.get_ref(), value, file.author).map_err(error)?;
        if entry.agent.is_some() && options.agent_command.is_some()
            || entry.agent_command.is_some() && options.agent.is_some()
        {
            return Err(error("`agent` and `agent-command` cannot both be set. Remove one".into()));
        }
        options = options.or(entry);
    }
    Ok(options)
}

/// The options with that one key set.
fn parse_entry(key: &str, value: Json, author: Author) -> Result<Options, String> {
    let untrusted = |what: &str| {
        format!(
            "a project's file may not set `{what}`, since a clone is not trusted. Pass the option, or put it in your \
             own xmd/config.toml"
        )
    };
    if !keys(author).any(|allowed| allowed == key) {
        return Err(match keys(Author::User).any(|allowed| allowed == key) {
            true => untrusted(key),
            false => {
                format!("`{key}` cannot be set here. The keys are {}", keys(author).collect::<Vec<_>>().join(", "))
            }
        });
    }
    let mut entry =
        Options::deserialize(json!({key.replace('-', "_"): value})).map_err(|error| format!("`{key}`: {error}"))?;

    if author == Author::Project && entry.sandbox == Some(false) {
        return Err(untrusted("sandbox = false"));
    }
    // On the command line a bare number is milliseconds, and in a program's request it is seconds.
    if value.is_number() && entry.max_reply_tokens.is_none() {
        return Err(format!("`{key}` needs a unit and quotes, as in \"90s\""));
    }
    if let Some(name) = &entry.agent {
        agents::named(name, &agents::Options::default()).map_err(|error| error.to_string())?;
    }
    if entry.model.as_deref().is_some_and(|name| !is_model_name(name)) {
        return Err("`model` must be a model's name, such as \"provider/name-1.5\"".into());
    }
    for path in entry.allow_write.iter_mut().chain(&mut entry.read).flatten() {
        if let (Ok(in_home), Some(home)) = (path.strip_prefix("~"), std::env::home_dir()) {
            *path = home.join(in_home);
        }
    }
    // The file serves every project, so a relative path would open another directory in each.
    if entry.allow_write.iter().flatten().any(|path| path.is_relative()) {
        return Err("`allow-write` must be a list of paths that start with / or ~/, such as [\"~/.cache\"]".into());
    }
    Ok(entry)
}

/// The keys that this author's file may have.
pub(super) fn keys(author: Author) -> impl Iterator<Item = String> {
    let is_allowed = move |set_in| set_in == SetIn::AnyFile || set_in == SetIn::UserFile && author == Author::User;
    Options::NAMES.iter().filter(move |(_, set_in)| is_allowed(*set_in)).map(|(name, _)| name.replace('_', "-"))
}

/// The name reaches an agent's command line or settings, where it must not pass for an option or an address.
fn is_model_name(name: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_./:@[]+".contains(character);
    !name.is_empty() && !name.starts_with('-') && !name.contains("://") && name.chars().all(is_plain)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The project's files are given from the nearest.
    fn layered(user: &str, project: &[&str]) -> Result<Options, String> {
        let file = |author, text: &str| SettingsFile { path: "xmd.toml".into(), author, text: text.into() };
        let project = project.iter().map(|text| file(Author::Project, text));
        let files = [file(Author::User, user)].into_iter().chain(project).collect();
        Settings::of(files).map(|settings| settings.options).map_err(|error| error.message)
    }

    #[test]
    fn the_nearest_file_wins_key_by_key() {
        let project = ["search = false\nnotes = 'near'", "sandbox = true\nnotes = 'far'"];
        let expected = Options {
            search: Some(false),
            sandbox: Some(true),
            yes: Some(true),
            notes: Some("near".into()),
            timeout: Some(Duration::from_secs(120)),
            ..Options::default()
        };
        assert_eq!(layered("search = true\nyes = true\ntimeout = '2m'", &project), Ok(expected));
    }

    #[test]
    fn the_users_agent_model_and_refusal_to_search_win() {
        let chosen = |user, project| layered(user, &[project]).map(|it| (it.agent, it.model)).unwrap();
        let pair = |agent: &str, model: Option<&str>| (Some(agent.to_owned()), model.map(str::to_owned));
        assert_eq!(chosen("model = 'm'\nagent = 'openai'", "agent = 'claude'\nmodel = 'n'"), pair("openai", Some("m")));
        assert_eq!(chosen("agent = 'openai'", "model = 'n'\nagent = 'claude'"), pair("openai", None));
        assert_eq!(chosen("agent = 'claude'", "model = 'n'\nagent = 'claude'"), pair("claude", Some("n")));
        assert_eq!(chosen("agent-command = 'mine'", "agent = 'claude'\nmodel = 'n'"), (None, None));
        assert_eq!(chosen("", "agent = 'claude'\nmodel = 'n'"), pair("claude", Some("n")));
        assert_eq!(layered("search = false", &["search = true"]).unwrap().search, Some(false));
    }

    #[test]
    fn a_project_cannot_set_what_only_the_user_may() {
        assert_eq!(
            keys(Author::Project).collect::<Vec<_>>(),
            ["agent", "model", "notes", "search", "briefing", "check", "sandbox"]
        );
        for key in keys(Author::User).filter(|key| !keys(Author::Project).any(|allowed| allowed == *key)) {
            let refusal = layered("", &[&format!("{key} = true")]).unwrap_err();
            assert!(refusal.contains("not trusted"), "{refusal}");
            let is_taken = |value: &&str| layered(&format!("{key} = {value}"), &[]).is_ok();
            assert!(["true", "1", "'1s'", "['/a']"].iter().any(is_taken), "the user cannot set {key}");
        }
        let refused = [
            "sandbox = false",
            "agent = 'sh -c x'",
            "model = '--yolo'",
            "model = 'http://x'",
            "[agent]",
            "serch = true",
        ];
        for line in refused {
            assert!(layered("", &[line]).is_err(), "{line}");
        }
        for line in ["timeout = 90", "allow-write = ['here']", "agent = 'claude'\nagent-command = 'x'", "force = true"]
        {
            assert!(layered(line, &[]).is_err(), "{line}");
        }
    }
}
