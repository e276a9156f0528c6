//! The secret gate: reads every string of a record, decoded, before it is published.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value as Json;

use crate::base::{Failure, json};
use crate::files::{Enclosing, Excerpt, FileChange, FileOutline, Match, Origin, WorkspacePath};
use crate::protocol::{Answer, Evaluation, Observation, Preview, Report, Response, Variation};
use crate::secrets::{self, Hit, PRIVATE_KEY};

/// The result of a step, as the gate reads it.
pub(super) trait Inspect: Serialize + Sized {
    /// Roughly its size in bytes.
    fn weight(&self) -> usize;

    fn inspect(&self, place: &str) -> Result<(), Failure> {
        serialised(self, place)
    }
}

impl Inspect for () {
    fn weight(&self) -> usize {
        0
    }
}

impl Inspect for Arc<str> {
    fn weight(&self) -> usize {
        self.len()
    }

    fn inspect(&self, place: &str) -> Result<(), Failure> {
        text(self, place)
    }
}

impl Inspect for Vec<String> {
    fn weight(&self) -> usize {
        self.iter().map(String::len).sum()
    }
}

impl Inspect for Arc<Observation> {
    fn weight(&self) -> usize {
        Observation::weight(self)
    }

    fn inspect(&self, _: &str) -> Result<(), Failure> {
        observation(self)
    }
}

impl Inspect for Arc<Evaluation> {
    fn weight(&self) -> usize {
        Evaluation::weight(self)
    }

    fn inspect(&self, place: &str) -> Result<(), Failure> {
        self.observations.iter().try_for_each(observation)?;
        // Two harmless reads, printed side by side, can spell a key.
        text(&self.output, place)
    }
}

impl Inspect for Report {
    fn weight(&self) -> usize {
        256 * (self.diagnostics.len() + self.actions.len())
    }
}

impl Inspect for Preview {
    fn weight(&self) -> usize {
        let conditional = self.unknown.iter().filter_map(|unknown| unknown.change.as_ref());
        256 * (self.unknown.len() + self.conflicts.len())
            + self.changes.iter().chain(conditional).map(FileChange::weight).sum::<usize>()
    }
}

impl Inspect for Answer {
    fn weight(&self) -> usize {
        match self {
            Self::Value(value) => json::weight(value),
            Self::Edited(text) => text.len(),
            Self::Dropped(part) => part.path.len(),
        }
    }
}

impl Inspect for Response {
    fn weight(&self) -> usize {
        self.body.len()
    }
}

impl Inspect for Variation {
    fn weight(&self) -> usize {
        16 * self.draws.len()
    }
}

fn observation(observation: &Observation) -> Result<(), Failure> {
    match observation {
        Observation::File(excerpt) => file(excerpt),
        Observation::Glob(paths) => paths.iter().try_for_each(|path| text(path, "the name of a file")),
        Observation::Sizes(files) => files.iter().try_for_each(|file| text(&file.path, "the name of a file")),
        Observation::MissingFile => Ok(()),
        Observation::Grep(matches) => matches.iter().try_for_each(matched_line),
        Observation::Counts(files) => files.iter().try_for_each(|file| text(&file.path, "the name of a file")),
        Observation::Enclosing(definitions) => definitions.iter().try_for_each(enclosing),
        Observation::Outline(outline) => names(outline),
        Observation::Git(result) => {
            result.suspect.as_deref().map_or(Ok(()), file)?;
            result.texts().try_for_each(|found| text(found, "git's history"))
        }
        Observation::Syntax(documentation) => text(documentation, "the documentation of a component"),
    }
}

fn file(Excerpt { text, origin }: &Excerpt) -> Result<(), Failure> {
    lines_of(origin, text, origin.first_line)?;
    no_key_material(&origin.path, origin.key_material)
}

fn names(FileOutline { definitions, origin }: &FileOutline) -> Result<(), Failure> {
    definitions.iter().try_for_each(|definition| lines_of(origin, &definition.name, definition.name_line))?;
    no_key_material(&origin.path, origin.key_material)
}

fn enclosing(found: &Enclosing) -> Result<(), Failure> {
    text(&found.path, "the name of a file")?;
    let origin = Origin { path: found.path.clone(), ..Origin::default() };
    lines_of(&origin, &found.text, found.lines.first)?;
    lines_of(&origin, found.name.as_deref().unwrap_or_default(), found.whole.unwrap_or(found.lines).first)?;
    no_key_material(&found.path, found.key_material)
}

fn lines_of(origin: &Origin, text: &str, first_line: usize) -> Result<(), Failure> {
    // A link gives a dotenv file a second name, and the rules for one apply under either.
    for name in std::iter::once(&origin.path).chain(&origin.resolved) {
        if let Some(hit) = scan(text, Some(name))? {
            return Err(secret_in_file(hit.rule, &origin.path, first_line + hit.line - 1));
        }
    }
    Ok(())
}

fn no_key_material(path: &str, line: Option<usize>) -> Result<(), Failure> {
    line.map_or(Ok(()), |line| Err(secret_in_file(PRIVATE_KEY, path, line)))
}

fn matched_line(found: &Match) -> Result<(), Failure> {
    text(&found.path, "the name of a file")?;
    let at = |rule, line| secret_in_file(rule, &found.path, line);
    for (line, text) in found.lines() {
        if let Some(hit) = scan(text, Some(&found.path))? {
            return Err(at(hit.rule, line));
        }
    }
    if found.key_material { Err(at(PRIVATE_KEY, found.line)) } else { Ok(()) }
}

pub(super) fn serialised(value: &impl Serialize, place: &str) -> Result<(), Failure> {
    data(&serde_json::to_value(value).map_err(gate_failure)?, place)
}

pub(super) fn data(value: &Json, place: &str) -> Result<(), Failure> {
    match value {
        Json::String(string) => text(string, place),
        Json::Array(items) => items.iter().try_for_each(|item| data(item, place)),
        Json::Object(members) => {
            members.iter().try_for_each(|(key, value)| text(key, place).and_then(|()| data(value, place)))
        }
        Json::Null | Json::Bool(_) | Json::Number(_) => Ok(()),
    }
}

pub(super) fn text(text: &str, place: &str) -> Result<(), Failure> {
    scan(text, None)?.map_or(Ok(()), |hit| Err(secret(hit.rule, place.to_owned())))
}

fn scan(text: &str, file_name: Option<&str>) -> Result<Option<Hit>, Failure> {
    secrets::scan(text, file_name).map_err(gate_failure)
}

pub(super) fn secret(rule: &str, place: String) -> Failure {
    Failure::Secret { rule: rule.to_owned(), place, file: None }
}

fn secret_in_file(rule: &str, path: &str, line: usize) -> Failure {
    let file = WorkspacePath::parse(path).ok().map(|path| path.as_str().to_owned());
    Failure::Secret { rule: rule.to_owned(), place: format!("line {line} of `{path}`"), file }
}

fn gate_failure(error: impl std::fmt::Display) -> Failure {
    Failure::Unexpected(format!("the secret gate failed: {error}"))
}
