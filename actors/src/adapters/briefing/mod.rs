//! The briefing: what the first prompt says of the project, so that the agent's first request is not a guess.
//!
//! Everything is read with an agent's authority. A part that cannot be read in time, or that holds a secret, is left out.

mod commands;
mod map;
mod matches;
mod repository;
mod sharing;
mod source;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::fenced;
use xmd_runtime::plan::REQUEST_DEADLINE;
use xmd_runtime::secrets::scan;

pub use self::commands::test_command;
use self::map::Map;
use self::matches::Names;
pub use self::sharing::{Surveys, Ticket};
use self::source::Source;
use super::disk::PrivateFiles;
use crate::ports::{FileError, FileReader};

const MAP_BYTES: usize = 4608;
const MATCHES_BYTES: usize = 1536;
const RULES_BYTES: usize = 6 << 10;
/// Of the files that tell agents how to work in a project, the first that exists.
const RULES_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// The slow parts stop before the deadline, so that the others are not lost with them.
const SLOW_PARTS: Duration = REQUEST_DEADLINE.saturating_sub(Duration::from_secs(2));

/// What a briefing says whatever the Prompt is, so that several Plans can share it.
#[derive(Default)]
pub struct Survey {
    names: Names,
    /// Of the files that the map names.
    sizes: HashMap<String, u64>,
    text: String,
}

impl Survey {
    /// `on_disk` is `None` for a host's own files, which have neither a repository nor programs.
    pub async fn of(
        reader: &dyn FileReader,
        on_disk: Option<PrivateFiles>,
        cancel: &CancellationToken,
    ) -> Result<Self, FileError> {
        let source = Source { reader, cancel };
        let late = cancel.child_token();
        let directory = on_disk.as_ref().map(|files| files.directory().to_owned());
        let others = on_disk.iter().flat_map(PrivateFiles::other_directories);
        let others: String = others.map(|name| quoted(&format!("{name}/")) + "\n").collect();
        let parts = async {
            tokio::join!(
                map(source, &late),
                from_top_files(source, directory.as_deref()),
                repository::describe(on_disk, &late)
            )
        };
        let timer = async {
            tokio::time::sleep(SLOW_PARTS).await;
            late.cancel();
            std::future::pending().await
        };
        let (map, from_top_files, repository) = tokio::select! {
            parts = parts => parts,
            never = timer => never,
        };
        let mut survey = map?;
        survey.text +=
            &part("Other directories that a request may read by these paths, and no Plan can change", &others);
        survey.text += &part("Git", &repository);
        survey.text += &from_top_files?;
        Ok(survey)
    }

    /// Roughly the bytes that [`matching`](Self::matching) looks through.
    pub fn weight(&self) -> usize {
        self.names.weight()
    }

    /// The files whose names match words of the Prompt, the best first, with their sizes where those are known.
    pub fn matching(&self, prompt: &str) -> Vec<(String, Option<u64>)> {
        self.names.matching(prompt).map(|path| (path.to_owned(), self.sizes.get(path).copied())).collect()
    }

    /// The briefing for a Prompt with these matches.
    pub fn briefing(&self, matches: &[(String, Option<u64>)]) -> String {
        let lines: String = matches.iter().map(|(path, size)| map::entry(path, *size) + "\n").collect();
        part("Files whose names match the task", whole_lines(&lines, MATCHES_BYTES)) + &self.text
    }
}

async fn map(source: Source<'_>, late: &CancellationToken) -> Result<Survey, FileError> {
    let (paths, title) = match (Source { cancel: late, ..source }).list("**").await? {
        Some(paths) => (paths, "The files and their sizes in bytes, a line for each directory"),
        None => (source.list("{*,*/*}").await?.unwrap_or_default(), "The top two levels of a very large tree"),
    };
    let lay_out = move || (Map::of(&paths, MAP_BYTES), Names::new(paths));
    let (map, names) =
        tokio::task::spawn_blocking(lay_out).await.map_err(|error| FileError::Broken(error.to_string()))?;
    let sizes = source.sizes(map.files()).await?;
    let text = part(title, whole_lines(&map.render(&sizes), MAP_BYTES));
    Ok(Survey { names, sizes, text })
}

/// The parts that come from the files in the working directory itself.
async fn from_top_files(source: Source<'_>, directory: Option<&Path>) -> Result<String, FileError> {
    let names = source.list("*").await?.unwrap_or_default();
    let mut text =
        part("The commands that the project declares", &commands::describe(source, &names, directory).await?);
    for name in RULES_FILES {
        // It is often a link to the other, and a listing has no links.
        let Some(rules) = source.read(name).await? else { continue };
        let start = whole_lines(&rules, RULES_BYTES);
        let title = match start.len() < rules.len() {
            true => format!("{name}, up to line {}", start.lines().count()),
            false => name.to_owned(),
        };
        text += &part(&title, start);
        break;
    }
    Ok(text)
}

/// Nothing for a text that is empty or holds a secret.
fn part(title: &str, text: &str) -> String {
    let is_shown = !text.trim().is_empty() && matches!(scan(text, None), Ok(None));
    if is_shown { format!("{title}:\n\n{}\n", fenced(text)) } else { String::new() }
}

/// As many lines as fit in `bytes`.
fn whole_lines(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    start.rfind('\n').map_or("", |line_break| &start[..=line_break])
}

/// A name as it is, or as a JSON string if it could be taken for several, or for more than one line.
fn quoted(name: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "._-+@/[]=#%~".contains(character);
    if name.chars().all(is_plain) { name.to_owned() } else { json!(name).to_string() }
}
