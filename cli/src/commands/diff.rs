//! `xmd diff`.

use std::io::IsTerminal;

use serde_json::json;
use xmd_actors::questions::{Action, ActionKind};
use xmd_actors::{Diagnostic, Preview, Project, visible};

use crate::args::Diff;
use crate::base::{Ending, input, print, rendered, say};
use crate::terminal::{Look, patch};

pub async fn diff(options: Diff) -> Result<(), Ending> {
    let document = input::document(&options.document).await?;
    let (report, preview) = document.preview(&options.components.options().project(".")?, options.locked)?;
    let is_process = |action: &&Action| matches!(action.kind, ActionKind::Command | ActionKind::Prompt);
    let commands: Vec<_> = report.actions.iter().filter(is_process).collect();
    let diagnostics = [&report.diagnostics[..], &preview.conflicts].concat();

    if options.json {
        let Preview { changes, unknown, .. } = &preview;
        print(format!(
            "{}\n",
            json!({"changes": changes, "unknown": unknown, "commands": commands, "diagnostics": diagnostics})
        ))?;
    } else {
        print(match options.stat {
            true => patch::stat(&preview.changes, Look::of_stdout()),
            false => patch_for_stdout(&preview),
        })?;
        not_in_the_patch(&document.name, &preview, &commands).iter().for_each(|line| say(&visible(line)));
        if !diagnostics.is_empty() {
            say(&rendered(&diagnostics));
        }
    }
    if diagnostics.iter().any(Diagnostic::is_error) { Err(Ending::Status(1)) } else { Ok(()) }
}

fn patch_for_stdout(preview: &Preview) -> String {
    let text = Project::new(".").git_patch(&preview.changes);
    if std::io::stdout().is_terminal() { patch::for_terminal(&text, Look::of_stdout()) } else { text }
}

/// A line for each unknown change and each command, in the order of the document.
fn not_in_the_patch(name: &str, preview: &Preview, commands: &[&Action]) -> Vec<String> {
    let through =
        |component: &Option<String>| component.as_ref().map(|name| format!(" through <{name}>")).unwrap_or_default();
    let unknown = preview.unknown.iter().map(|change| {
        let subject = change.path.as_ref().map_or("a change".into(), |path| format!("a change to {path}"));
        (change.line, format!("not in the patch: {subject}{}: {}", through(&change.through), change.reason))
    });
    let commands = commands.iter().map(|action| {
        let verb = if action.kind == ActionKind::Prompt { "prompts an agent" } else { "runs" };
        (action.line, format!("{verb}{}: {}", through(&action.through), action.subject.trim().replace('\n', "\n    ")))
    });
    let mut lines: Vec<_> = unknown.chain(commands).collect();
    lines.sort_by_key(|(line, _)| *line);
    lines.into_iter().map(|(line, text)| format!("{name}:{line}: {text}")).collect()
}
