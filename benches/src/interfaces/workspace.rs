//! The project that a scenario is played in, and a home directory for xmd's state.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::scenario::{BRANCH, Proof, Scenario};
use crate::commands::printed_by;
use crate::{Result, ensure, fixtures};

const COMMIT: &str = "git init -q && git config user.name Bench && git config user.email bench@example.invalid &&
    git config gc.auto 0 && git add . && git commit -q --allow-empty -m Begin && git repack -adq";

pub struct Workspace {
    pub xmd: PathBuf,
    root: PathBuf,
}

impl Workspace {
    pub fn new(xmd: &Path) -> Result<Self> {
        Ok(Self { xmd: xmd.canonicalize()?, root: fixtures::directory().join("interfaces") })
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("work/project")
    }

    fn home(&self) -> PathBuf {
        self.root.join("work/home")
    }

    /// It starts in the project, and sees none of the user's settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.project()).env_clear();
        command.env("PATH", env::var_os("PATH").unwrap_or_default()).env("HOME", self.home());
        command
    }

    /// Writes a file outside the project.
    pub fn write_aside(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.root.join("work").join(name);
        fixtures::write(&path, text)?;
        Ok(path)
    }

    pub fn set_up(&self, scenario: &Scenario) -> Result {
        let _may_be_missing = fs::remove_dir_all(&self.root);
        fs::create_dir_all(self.project())?;
        fs::create_dir_all(self.home())?;
        let write = |(path, text): &(String, String)| fixtures::write(&self.project().join(path), text);
        scenario.files.iter().try_for_each(write)?;
        self.shell(COMMIT)?;
        scenario.uncommitted.iter().try_for_each(write)
    }

    /// Keeps a copy of the project and the state, from which each measurement starts.
    pub fn keep(&self) -> Result {
        printed_by(Command::new("cp").args(["-a", "work", "kept"]).current_dir(&self.root)).map(drop)
    }

    pub fn restore(&self) -> Result {
        fs::remove_dir_all(self.root.join("work"))?;
        printed_by(Command::new("cp").args(["-a", "kept", "work"]).current_dir(&self.root))?;
        // Else xmd would pay for the copy: git would read each file again, and the first sync would write them all.
        self.shell("git update-index -q --refresh; sync --file-system .").map(drop)
    }

    pub fn require(&self, proofs: &[Proof], shown: &str) -> Result {
        proofs.iter().try_for_each(|proof| match proof {
            Proof::File(path, text) => {
                let found = fs::read_to_string(self.project().join(path));
                ensure(found.is_ok_and(|found| found == *text), &format!("{path} is not as it should be"))
            }
            Proof::Absent(path) => ensure(!self.project().join(path).exists(), &format!("{path} is still there")),
            Proof::Committed(path, text) => {
                ensure(self.shell(&format!("git show {BRANCH}:{path}"))? == *text, &format!("{path} is not committed"))
            }
            Proof::Shown(text) => ensure(shown.contains(text), &format!("{text:?} was not shown")),
            Proof::Recorded(text) => {
                let found = self.command("grep").args(["-rqF", text]).arg(self.home()).status()?;
                ensure(found.success(), &format!("the agent was not told {text:?}"))
            }
        })
    }

    fn shell(&self, line: &str) -> Result<String> {
        printed_by(self.command("sh").args(["-c", line]))
    }
}
