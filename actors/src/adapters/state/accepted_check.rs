//! The check commands of projects that the person has accepted, each for one directory.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Result, State, durable, key};

#[derive(Serialize, Deserialize)]
struct AcceptedCheck {
    command: String,
}

impl State {
    /// `directory` is canonical. A file that cannot be read accepts nothing.
    pub(crate) fn has_accepted_check(&self, directory: &Path, command: &str) -> bool {
        let accepted = durable::read_json::<AcceptedCheck>(&self.accepted_check_path(directory));
        accepted.is_ok_and(|accepted| accepted.is_some_and(|accepted| accepted.command == command))
    }

    /// It replaces the command that was accepted there before.
    pub(crate) fn accept_check(&self, directory: &Path, command: &str) -> Result<()> {
        self.create()?;
        durable::create_directory(&self.path.join("checks"))?;
        durable::write_json(&self.accepted_check_path(directory), &AcceptedCheck { command: command.into() })
    }

    fn accepted_check_path(&self, directory: &Path) -> PathBuf {
        self.path.join("checks").join(format!("{}.json", key(directory)))
    }
}
