//! The table that ends a batch, for a person.

use console::measure_text_width;
use xmd_actors::ErrorCode;
use xmd_actors::questions::CheckEnding;

use super::batch_row::{Lines, Row, Status, TaskRow};
use crate::base::words::{counted, one_line};
use crate::terminal::Look;

const HEADINGS: [&str; 6] = ["Directory", "Outcome", "Changes", "Check", "Tokens", "Next"];
const OUTPUT_LINES: usize = 10;
/// How many directories are named above a remark that they share.
const NAMED: usize = 3;

/// The table, then the errors and notes, and then how to go on.
pub fn table(rows: &[Row], look: Look) -> String {
    let tasks: Vec<_> = rows.iter().filter_map(|row| Some((row, row.task.as_deref()?))).collect();
    let mut cells = vec![HEADINGS.map(str::to_owned)];
    cells.extend(tasks.iter().map(|(row, task)| cells_of(row, task)));
    let mut text = aligned(&cells);

    for (remark, names) in remarks(&tasks) {
        let more = names.len().checked_sub(NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        text += &format!("\n{}{}:\n", names[..names.len().min(NAMED)].join(", "), more.unwrap_or_default());
        text += &look.hang("  ", "  ", &console::Style::new(), remark.trim_end());
    }
    // A task on a branch also begins anew once that is deleted, which needs no saying.
    let earlier =
        tasks.iter().filter(|(row, task)| task.earlier && row.status == Status::Done && task.commit.is_none());
    if let Some(name) = earlier.filter_map(|(_, task)| task.session.as_ref()).next() {
        text +=
            &format!("\nTo do again what was done earlier, first run `xmd sessions remove {name}` in its directory.\n");
    }
    match rows.iter().filter(|row| row.status > Status::Approved).count() {
        0 => text,
        left => format!("{text}\n{left} of {} not done. Give the same command again to do only those.\n", rows.len()),
    }
}

/// The directory, with the `id` of a line that has its own.
fn name(row: &Row, task: &TaskRow) -> String {
    match row.id.as_str() {
        Some(id) if id == task.directory => one_line(id),
        _ => one_line(&format!("{} ({})", task.directory, row.id)),
    }
}

fn cells_of(row: &Row, task: &TaskRow) -> [String; 6] {
    let outcome = match row.status {
        Status::Done if task.commit.is_some() => "committed",
        Status::Done if row.is_unchanged() => "unchanged",
        Status::Done => "done",
        Status::Approved => "approved",
        Status::Stopped => "stopped",
        Status::Failed if row.code == Some(ErrorCode::Cancelled) => "interrupted",
        Status::Failed => "failed",
    };
    let lines = task.lines.map(|Lines { added, removed }| format!(" +{added} -{removed}")).unwrap_or_default();
    let check = task.check.map(|ending| if ending == CheckEnding::Passed { "passed" } else { "failed" });
    [
        name(row, task),
        format!("{outcome}{}", if task.earlier { " earlier" } else { "" }),
        task.files.filter(|files| *files > 0).map_or("-".into(), |files| counted(files, "file") + &lines),
        check.unwrap_or("-").into(),
        task.usage.map_or("-".into(), |usage| usage.input_tokens.saturating_add(usage.output_tokens).to_string()),
        task.next.as_deref().map(one_line).unwrap_or_default(),
    ]
}

/// No cell is cut, since a command must be whole to be copied.
fn aligned(rows: &[[String; 6]]) -> String {
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or_default();
    let widths: [usize; 6] = std::array::from_fn(width);
    let line = |row: &[String; 6]| {
        let padded = |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width + 2 - measure_text_width(cell));
        row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Each error and note once, with the directories that it is about.
fn remarks(tasks: &[(&Row, &TaskRow)]) -> Vec<(String, Vec<String>)> {
    let mut remarks: Vec<(String, Vec<String>)> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for (row, task) in tasks {
        let output: Vec<_> = task.output.iter().flat_map(|output| output.trim_end().lines()).collect();
        let quoted = output[output.len().saturating_sub(OUTPUT_LINES)..].iter().map(|line| format!("\n| {line}"));
        let error = row.error.as_ref().filter(|_| row.code != Some(ErrorCode::Cancelled));
        let error = error.map(|error| error.trim_end().to_owned() + &quoted.collect::<String>());
        for remark in error.into_iter().chain(task.notes.iter().cloned()) {
            let place = *places.entry(remark.clone()).or_insert(remarks.len());
            if place == remarks.len() {
                remarks.push((remark, Vec::new()));
            }
            remarks[place].1.push(name(row, task));
        }
    }
    remarks
}
