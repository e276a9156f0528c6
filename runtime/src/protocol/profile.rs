//! What generated text may do, as the host states it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// One form of one built-in that a [`Profile`] can admit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Capability {
    /// `<File />`.
    ReadFile,
    /// `<Glob />`.
    Glob,
    /// `<Grep />`, and `<File outline />`, which shows less than a Grep can.
    Grep,
    /// `<Syntax />`.
    Syntax,
    /// `<File>…</File>`.
    WriteFile,
    /// `<File.Delete />`.
    DeleteFile,
    /// `<Git.Diff />`, `<Git.Log />` and `<Git.Show />`.
    Git,
}

/// The named tables from which `<Evaluate allow>` picks. `<Plan>` picks `read`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Profile {
    tables: BTreeMap<String, Vec<Capability>>,
    /// What a history may have been recorded with instead.
    earlier: Vec<Arc<Profile>>,
}

impl Profile {
    /// A profile with no tables.
    pub fn empty() -> Self {
        Self { tables: BTreeMap::new(), earlier: Vec::new() }
    }

    /// File, Glob and Syntax in `read`, and writing and deleting in `write`. The command line has it with `--no-search`.
    pub fn standard() -> Self {
        Self::empty()
            .admit("read", [Capability::ReadFile, Capability::Glob, Capability::Syntax])
            .admit("write", [Capability::WriteFile, Capability::DeleteFile])
    }

    /// The standard profile with Grep and the reads of git in `read`, as the command line has it by default.
    pub fn searching() -> Self {
        Self::standard().admit("read", [Capability::Grep, Capability::Git])
    }

    /// Lets a history that was recorded with `earlier` go on with that profile. Otherwise it would be stale.
    #[must_use]
    pub fn or_as_recorded(mut self, earlier: Self) -> Self {
        self.earlier.push(earlier.into());
        self
    }

    /// This profile or an earlier one, whichever first resolves each of these selections as it was recorded.
    pub(crate) fn that_selected(self: &Arc<Self>, recorded: &[&Selection]) -> Option<Arc<Self>> {
        let fits =
            |profile: &&Arc<Self>| recorded.iter().all(|it| Selection::of(profile, &it.allow).as_ref() == Ok(it));
        std::iter::once(self).chain(&self.earlier).find(fits).cloned()
    }

    /// Adds entries to a table, creating it if need be.
    #[must_use]
    pub fn admit(mut self, table: &str, entries: impl IntoIterator<Item = Capability>) -> Self {
        self.tables.entry(table.to_owned()).or_default().extend(entries);
        self
    }
}

/// An `allow` list and the entries that it resolved to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub allow: Arc<[String]>,
    pub entries: Arc<[Capability]>,
}

impl Selection {
    /// Resolves an `allow` list, or says which table is missing.
    pub fn of(Profile { tables, .. }: &Profile, allow: &[String]) -> Result<Self, String> {
        let mut entries = BTreeSet::new();
        for name in allow {
            let names = || tables.keys().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
            let missing = || format!("`allow` names `{name}`, but the tables are: {}", names());
            entries.extend(tables.get(name).ok_or_else(missing)?);
        }
        Ok(Self { allow: allow.into(), entries: entries.into_iter().collect() })
    }

    pub fn changes_files(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry, Capability::WriteFile | Capability::DeleteFile))
    }
}
