//! Shows what a rehearsal changed.

use std::io::{self, IsTerminal};

use xmd_actors::report::RunReport;
use xmd_actors::{Project, Rehearsal};

use super::look::Look;
use super::patch;
use crate::base::words::one_line;
use crate::base::{Ending, blocking, complain, write};

/// The ignored paths that are named. A test run can leave a cache in every directory.
const NAMED: usize = 8;

pub async fn show(rehearsal: &Rehearsal, report: &RunReport, is_on_stderr: bool) -> Result<(), Ending> {
    let look = match is_on_stderr {
        true => io::stderr().is_terminal().then(Look::of_stderr),
        false => io::stdout().is_terminal().then(Look::of_stdout),
    };
    // A large diff takes seconds, in which the main thread must still see an interrupt.
    let compared = rehearsal.clone();
    let (diff, summary) = blocking(move || Ok((diff(&compared, look), summary(&compared)))).await?;
    if is_on_stderr {
        write(tokio::io::stderr(), &diff).await?;
    } else {
        write(tokio::io::stdout(), &diff).await?;
    }
    write(tokio::io::stderr(), &summary).await?;
    // Another program's error reaches xmd only as text, so this can be no more than advice.
    let output = report.failure.as_ref().and_then(|failure| failure.output.as_deref()).unwrap_or_default();
    if rehearsal.used_overlay && output.to_lowercase().contains("cross-device link") {
        complain("a directory cannot be renamed in an overlay. Pass --no-overlay to rehearse on a copy");
    }
    complain(&format!(
        "the rehearsal {}, and the project is untouched",
        if report.failure.is_none() { "passed" } else { "failed" }
    ));
    Ok(())
}

/// At a terminal, which has a `look`, binary files are left to the summary.
fn diff(rehearsal: &Rehearsal, look: Option<Look>) -> String {
    let changes = rehearsal.changes.iter().filter(|change| look.is_none() || change.line_counts().is_some());
    let text = Project::new(".").git_patch(changes);
    match look {
        _ if text.is_empty() => text,
        Some(look) => format!("\n{}\n", patch::for_terminal(&text, look)),
        None => format!("\n{text}"),
    }
}

fn summary(Rehearsal { changes, not_compared, ignored, .. }: &Rehearsal) -> String {
    let mut text = patch::stat(changes, Look::of_stderr());
    for file in not_compared {
        text += &format!("Also {}, but too large or unreadable to compare: {}\n", file.change, one_line(&file.path));
    }
    if !ignored.is_empty() {
        let named: Vec<_> = ignored.iter().take(NAMED).map(|path| one_line(path)).collect();
        let more = ignored.len().checked_sub(NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        text += &format!("Also changed, where git does not look: {}{}\n", named.join(", "), more.unwrap_or_default());
    }
    text
}
