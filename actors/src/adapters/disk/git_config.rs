//! The few of git's settings that decide what it ignores and what it runs.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use super::ignore_file;

/// Files may include one another.
const MAX_FILES: usize = 16;

/// Each value by its section and key, in lower case. Conditional includes are not followed.
#[derive(Default)]
pub(super) struct GitConfig {
    values: HashMap<String, String>,
    /// Those that were looked for, whether or not they exist.
    files: Vec<PathBuf>,
}

impl GitConfig {
    /// The system's settings, then the user's, then those of the repository.
    pub fn of_repository(common_directory: &Path) -> Self {
        let system = env::var_os("GIT_CONFIG_NOSYSTEM").is_none().then(|| "/etc/gitconfig".into());
        let user = match env::var_os("GIT_CONFIG_GLOBAL") {
            Some(file) => [Some(file.into()), None],
            None => [in_user_directory("config"), env::home_dir().map(|home| home.join(".gitconfig"))],
        };
        let mut config = Self::default();
        [system]
            .into_iter()
            .chain(user)
            .flatten()
            .chain([common_directory.join("config")])
            .for_each(|file| config.read(&file));
        config
    }

    pub fn uses_sha256(&self) -> bool {
        self.values.get("extensions.objectformat").is_some_and(|format| format == "sha256")
    }

    pub fn ignores_case(&self) -> bool {
        self.values
            .get("core.ignorecase")
            .is_some_and(|value| ["true", "yes", "on", "1"].contains(&&*value.to_lowercase()))
    }

    pub fn user_excludes(&self, top: &Path) -> Option<PathBuf> {
        self.values.get("core.excludesfile").map_or_else(|| in_user_directory("ignore"), |path| expand(path, top))
    }

    pub fn hooks(&self, top: &Path) -> Option<PathBuf> {
        expand(self.values.get("core.hookspath")?, top)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter()
    }

    fn read(&mut self, file: &Path) {
        self.files.push(file.to_owned());
        let Some(bytes) = ignore_file::read_outside(file).ok().filter(|_| self.files.len() <= MAX_FILES) else {
            return;
        };
        let mut section = String::new();
        for mut line in encoding_rs::UTF_8.decode(&bytes).0.lines().map(str::trim) {
            if let Some((name, rest)) = line.strip_prefix('[').and_then(|header| header.split_once(']')) {
                (section, line) = (name.trim().to_lowercase(), rest);
            }
            let (key, value) =
                line.split_once('=').map_or((line, "true".into()), |(key, value)| (key, unquoted(value)));
            match format!("{section}.{}", key.trim().to_lowercase()) {
                key if key == "include.path" => {
                    expand(&value, file.parent().unwrap_or(file)).iter().for_each(|file| self.read(file))
                }
                key => drop(self.values.insert(key, value)),
            }
        }
    }
}

/// A value without its quotes, its escapes and a comment after it.
fn unquoted(written: &str) -> String {
    let (mut value, mut in_quotes, mut characters) = (String::new(), false, written.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => in_quotes = !in_quotes,
            '\\' => value.extend(characters.next()),
            '#' | ';' if !in_quotes => break,
            _ => value.push(character),
        }
    }
    value.trim().to_owned()
}

fn expand(path: &str, base: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~/") {
        Some(in_home) => Some(env::home_dir()?.join(in_home)),
        None => Some(base.join(path)),
    }
}

fn in_user_directory(name: &str) -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CONFIG_HOME").filter(|directory| !directory.is_empty()).map(PathBuf::from);
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".config")))?.join("git").join(name))
}
