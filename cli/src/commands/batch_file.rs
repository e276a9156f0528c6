//! The tasks of a batch: the directories of `--each`, or the file of `--batch`, which is checked whole before any starts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value as Json;
use xmd_actors::workflow::PlanFile;

use super::plan::require_prompt;
use crate::base::{Ending, delivery, input};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub prompt: String,
    #[serde(default)]
    pub id: Json,
    pub cwd: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub journal: Option<PathBuf>,
    pub history: Option<PathBuf>,
    pub branch: Option<String>,
}

impl Line {
    pub fn directory(&self) -> &Path {
        self.cwd.as_deref().unwrap_or(Path::new("."))
    }

    /// Says whose review or question follows.
    pub fn label(&self) -> String {
        let prompt = self.prompt.lines().next().unwrap_or_default();
        match &self.cwd {
            Some(cwd) if self.id.as_str() == cwd.to_str() => format!("In {}: {prompt}", cwd.display()),
            Some(cwd) => format!("Plan {} in {}: {prompt}", self.id, cwd.display()),
            None => format!("Plan {}: {prompt}", self.id),
        }
    }
}

/// A directory that is named twice has one task.
pub fn for_each(directories: &[PathBuf], prompt: &str) -> Vec<Line> {
    let mut seen = HashSet::new();
    let is_new = |directory: &&PathBuf| seen.insert(directory.canonicalize().unwrap_or_else(|_| directory.into()));
    let line = |directory: &PathBuf| Line {
        prompt: prompt.into(),
        id: directory.display().to_string().into(),
        cwd: Some(directory.clone()),
        ..Line::default()
    };
    directories.iter().filter(is_new).map(line).collect()
}

/// In a batch that `runs`, a directory that is missing is one failed task among the others. `branch` is for the lines that
/// name none.
pub fn parse(name: &str, text: &str, runs: bool, branch: Option<&str>) -> Result<Vec<Line>, Ending> {
    let lines: Vec<(usize, Line)> = input::json_lines(name, text).map_err(Ending::Usage)?;
    if lines.is_empty() {
        return Err(Ending::Usage(format!(
            "{name} holds no plans. Write one line for each, such as {{\"prompt\":\"…\"}}"
        )));
    }
    let (mut ids, mut paths, mut branches) = (HashSet::new(), HashSet::new(), HashMap::new());
    let check = |(number, mut line): (usize, Line)| {
        let fault = |message: &str| Err(Ending::Usage(format!("{name}:{number}: {message}")));
        line.id = if line.id.is_null() { number.into() } else { line.id };
        if runs && [&line.output, &line.journal, &line.history].iter().any(|path| path.is_some()) {
            return fault("under --run each task is kept as a session. Leave `output`, `journal` and `history` out");
        } else if !runs && line.branch.is_some() {
            return fault("`branch` is where a run commits. Add --run, or leave it out");
        }
        if let Some(branch) = line.branch.as_deref().or(branch)
            && let Ok(directory) = line.directory().canonicalize()
            && let Some(other) = branches.insert((directory, branch.to_owned()), number)
        {
            let advice = "Give each its own `branch`, or join their Prompts";
            return fault(&format!(
                "line {other} has the same directory and branch, and a branch is one task's. {advice}"
            ));
        }
        if let Some(cwd) = line.cwd.as_ref().filter(|_| !runs) {
            if !cwd.is_dir() {
                return fault(&format!("`cwd` is {}, and there is no such directory", cwd.display()));
            }
            let cwd = std::path::absolute(cwd).map_err(Ending::failed)?;
            [&mut line.output, &mut line.journal, &mut line.history]
                .into_iter()
                .flatten()
                .for_each(|path| *path = cwd.join(&path));
        }
        let is_taken = |path: &&PathBuf| !paths.insert(std::path::absolute(path).unwrap_or_default());
        let lock = line.output.as_ref().map(|output| PlanFile::new(output).lock_path());
        let taken = [&line.output, &lock, &line.journal, &line.history].into_iter().flatten().find(is_taken);
        if let Err(why) = require_prompt(&line.prompt) {
            return fault(why);
        } else if !line.id.is_string() && !line.id.is_number() {
            return fault("`id` must be a string or a number");
        } else if !ids.insert(line.id.to_string()) {
            return fault(&format!("the id {} is used twice. Give each plan its own", line.id));
        } else if let Some(path) = taken {
            return fault(&format!("{} is used twice. Give each file its own path", path.display()));
        }
        // A plan that has a history may have delivered its output in an earlier batch.
        let require_output =
            if line.history.is_some() { delivery::require_directory } else { delivery::require_free_for_plan };
        let usable = (line.output.as_deref().map_or(Ok(()), require_output))
            .and(line.journal.as_deref().map_or(Ok(()), delivery::require_free))
            .and(line.history.as_deref().map_or(Ok(()), delivery::require_directory));
        usable.map(|()| line).map_err(|why| Ending::Failed(format!("{name}:{number}: {why}")))
    };
    lines.into_iter().map(check).collect()
}
