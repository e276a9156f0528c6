//! A draft as a person reads it: first what it comes to, and then its prose with each change and command in its place.

use std::collections::HashSet;
use std::path::Path;

use agent_client_protocol::v1::schema::ToolCallContent;
use xmd_actors::UnknownChange;
use xmd_actors::files::FileChange;
use xmd_actors::front_end::{Passage, passages};
use xmd_actors::questions::{Action, ActionKind, CheckResult, Review, Revision};

use super::diffs::{self, Diffs};
use super::markdown::{self, code};
use crate::base::rendered;
use crate::base::words::{counted, verb};

const CHECK_OUTPUT_LINES: usize = 20;

pub struct Draft<'a> {
    review: &'a Review,
    /// The heading that it starts with, which is then none of the passages.
    title: Option<String>,
    passages: Vec<Passage>,
}

impl<'a> Draft<'a> {
    pub fn of(review: &'a Review) -> Self {
        let mut passages = passages(review);
        passages.dedup_by(|next, last| changed_file(next).is_some() && changed_file(next) == changed_file(last));
        Self { review, title: passages.first_mut().and_then(take_title), passages }
    }

    /// The title, the files, the check command's result and the problems.
    pub fn overview(&self) -> String {
        let Review { number, preview, revision, check, diagnostics, .. } = self.review;
        let title = self.title.as_ref().map(|title| format!(": {}", markdown::text(title))).unwrap_or_default();
        let mut blocks = vec![format!("**Draft {number}{title}**")];
        if !preview.changes.is_empty() {
            blocks.push(markdown::list(preview.changes.iter().map(file_with_counts)));
        }
        blocks.extend(revision.as_ref().map(since_last_review));
        blocks.extend(check.as_ref().map(check_result));
        if !diagnostics.is_empty() {
            blocks.push(markdown::output(&rendered(diagnostics)));
        }
        blocks.iter().map(|block| block.trim_end()).collect::<Vec<_>>().join("\n\n")
    }

    /// The prose, every diff, every command in full, and what is not known.
    pub fn content(&self, directory: &Path) -> Vec<ToolCallContent> {
        let Review { preview, actions, .. } = self.review;
        let (mut diffs, mut content) = (Diffs::new(directory), Vec::new());
        let (mut shown_changes, mut shown_actions) = (HashSet::new(), HashSet::new());
        for passage in &self.passages {
            match passage {
                Passage::Text { text, .. } if text.is_empty() => {}
                Passage::Text { text, .. } => content.push(markdown::quote(text).into()),
                Passage::Command { action, info, .. } => {
                    shown_actions.insert(*action);
                    content.push(described(&actions[*action], Some(info)).into());
                }
                // The protocol's diff is of a whole file, so it stands at the first step that changes the file.
                Passage::Diff { change, .. } if shown_changes.insert(*change) => {
                    content.extend(diffs.of([&preview.changes[*change]]));
                }
                Passage::Diff { change, .. } => {
                    content.push(
                        format!("{} changes here too, as its diff shows.", code(&preview.changes[*change].path)).into(),
                    );
                }
                Passage::Conditional { unknown } => {
                    content.push(not_known(&preview.unknown[*unknown]).into());
                    content.extend(diffs.of(&preview.unknown[*unknown].change));
                }
            }
        }
        let without_a_diff = preview.unknown.iter().filter(|unknown| unknown.change.is_none());
        content.extend(without_a_diff.map(|unknown| not_known(unknown).into()));
        for (index, action) in actions.iter().enumerate() {
            if !action.kind.changes_files() && !shown_actions.contains(&index) {
                content.push(described(action, None).into());
            }
        }
        if actions.is_empty() {
            content.push("It changes no file, runs no command, fetches no URL and asks no one.".into());
        }
        content
    }
}

fn changed_file(passage: &Passage) -> Option<usize> {
    if let Passage::Diff { change, .. } = passage { Some(*change) } else { None }
}

fn take_title(first: &mut Passage) -> Option<String> {
    let Passage::Text { text, .. } = first else { return None };
    let (heading, rest) = text.split_once('\n').unwrap_or((text, ""));
    let title = heading.strip_prefix("# ")?.trim().to_owned();
    *text = rest.trim_start_matches(['\r', '\n']).to_owned();
    Some(title)
}

fn file_with_counts(change: &FileChange) -> String {
    let counts = change.line_counts().map(|(added, removed)| format!(" (+{added} -{removed})"));
    diffs::heading(change, None) + &counts.unwrap_or_default()
}

fn since_last_review(Revision { changes, added, removed, .. }: &Revision) -> String {
    let files = counted(changes.len(), "file");
    match (changes.is_empty(), added.len() + removed.len()) {
        (true, 0) => "It has the same files and commands as the last draft.".into(),
        (_, 0) => format!("It differs from the last draft in {files}."),
        (true, _) => "It differs from the last draft in its commands or other actions.".into(),
        (false, _) => format!("It differs from the last draft in {files}, and in its commands or other actions."),
    }
}

fn check_result(check: &CheckResult) -> String {
    let verdict = if check.passed() { check.to_string() } else { format!("**{check}**") };
    let mut text = format!("The check {} {verdict}.", code(&check.command));
    if check.steps_left_out > 0 {
        text += &format!(" It left out {} of the Plan.", counted(check.steps_left_out, "step"));
    }
    match check.end_of_output(CHECK_OUTPUT_LINES) {
        "" => text,
        output => format!("{text} Its output ends:\n\n{}", markdown::output(output)),
    }
}

fn not_known(UnknownChange { line, through, path, reason, .. }: &UnknownChange) -> String {
    let file = path.as_deref().map_or("files".into(), code);
    format!("{} may change {file}, which is not known until it runs: {reason}.", place(*line, through.as_deref()))
}

/// Never cut short: this is the only place where the command of a component can be read. `info` opens a command's fence.
fn described(action: &Action, info: Option<&str>) -> String {
    let computed = action.computed.then(|| "computed when it runs".to_owned());
    let notes = info.map(code).into_iter().chain(computed).chain(action.notes.iter().map(|note| markdown::text(note)));
    let notes: String = notes.map(|note| format!(" ({note})")).collect();
    let subject = markdown::block(if action.kind == ActionKind::Command { "sh" } else { "text" }, &action.subject);
    format!("{} will {}{notes}:\n\n{subject}", place(action.line, action.through.as_deref()), verb(action.kind))
}

fn place(line: usize, through: Option<&str>) -> String {
    match through {
        Some(component) => format!("Line {line}, through {},", code(&format!("<{component}>"))),
        None => format!("Line {line}"),
    }
}
