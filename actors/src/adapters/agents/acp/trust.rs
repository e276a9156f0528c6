//! Keeps an agent from obeying the settings of a project that the user has not trusted.
//!
//! Such settings start hooks and MCP servers with no permission request. At a terminal an agent asks about them
//! first, but under ACP some do not.

use std::env;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::setup::Setup;
use super::user_file::UserFile;
use crate::adapters::git;

pub(super) const TRUST_VARIABLE: &str = "XMD_TRUST_PROJECT";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProjectSettings {
    /// What the agent loads, from its directory or one above.
    paths: Vec<String>,
    trust: Option<TrustRecord>,
    /// Makes the agent ignore them. One that cannot is not started.
    pub ignore: Option<Setup>,
}

/// The JSON or TOML file in which the agent notes that the user has said yes.
#[derive(Deserialize)]
struct TrustRecord {
    file: UserFile,
    #[serde(flatten)]
    entry: Entry,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Entry {
    /// `projects.DIRECTORY.FIELD` has this value.
    Project { field: String, value: Value },
    /// The directory is in the list with this name.
    Listed(String),
}

impl ProjectSettings {
    /// One of the files that the agent would load in `directory`, unless they are trusted. This blocks.
    pub fn untrusted(&self, directory: &Path) -> Option<PathBuf> {
        if env::var_os(TRUST_VARIABLE).is_some_and(|value| value == "1") {
            return None;
        }
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (directory, home) = (real(directory), real(&env::home_dir().unwrap_or_default()));
        // The settings in the home directory are the user's own, as are those beside the record.
        let levels: Vec<_> = directory.ancestors().filter(|level| **level != home).collect();
        let record = self.trust.as_ref().and_then(|trust| trust.file.path(&directory)).map(|path| real(&path));
        let is_own = |path: &Path| record.as_ref().is_some_and(|record| record.parent() == path.parent());
        let mut paths = levels.iter().flat_map(|level| self.paths.iter().map(|path| level.join(path)));
        let found = paths.find(|path| path.exists() && !is_own(path))?;
        // Trust in a directory does not pass to a repository that was cloned into it.
        let root = levels.iter().position(|level| git::is_top(level));
        let levels = root.map_or(&levels[..], |root| &levels[..=root]);
        (!self.trust.as_ref().is_some_and(|trust| trust.covers_any(levels, &directory))).then_some(found)
    }
}

impl TrustRecord {
    fn covers_any(&self, levels: &[&Path], directory: &Path) -> bool {
        let Some((_, text)) = self.file.read(directory) else { return false };
        let json: String = text.lines().filter(|line| !line.starts_with("//")).collect();
        let record: Value = serde_json::from_str(&json).or_else(|_| toml::from_str(&text)).unwrap_or_default();
        levels.iter().filter_map(|level| level.to_str()).any(|level| match &self.entry {
            Entry::Project { field, value } => record["projects"][level][field] == *value,
            Entry::Listed(list) => record[list].as_array().is_some_and(|listed| listed.contains(&level.into())),
        })
    }
}
