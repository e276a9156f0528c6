//! The one line that says how much a Plan does.

use console::Style;
use xmd_actors::questions::{ActionKind, Review};

use super::files::{File, Kind};
use crate::base::words::counted;
use crate::terminal::look::{BAD, FAINT, GOOD, Look, PLAIN, STRONG, WARY};

/// Only counts and xmd's own words, in parts that are kept whole where the line must break.
pub struct Summary(Vec<Vec<(Style, String)>>);

impl Summary {
    pub fn of(review: &Review, files: &[File]) -> Self {
        let mut parts = Vec::new();
        if !files.is_empty() {
            parts.push(changes(files));
        } else if !review.actions.iter().any(|action| action.kind.changes_files()) {
            parts.push(vec![(PLAIN, "no file edits".into())]);
        }
        let actions = |kind| review.actions.iter().filter(|action| action.kind == kind).count();
        let errors = review.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        if actions(ActionKind::Command) == 0 && errors == 0 {
            parts.push(vec![(PLAIN, "no commands".into())]);
        }
        let counts = [
            (actions(ActionKind::Command), "command", "", STRONG),
            (actions(ActionKind::Fetch), "URL", "", STRONG),
            (actions(ActionKind::Prompt), "agent prompt", "", STRONG),
            (actions(ActionKind::Question), "question", "", PLAIN),
            (review.preview.unknown.len(), "change", " not known", WARY.bold()),
            (errors, "error", "", BAD.bold()),
            (review.diagnostics.len() - errors, "warning", "", WARY),
        ];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        parts.extend(counts.map(|(count, noun, rest, style)| vec![(style, counted(count, noun) + rest)]));
        if let Some(check) = &review.check {
            let (style, words) = if check.passed() { (GOOD, "check passed") } else { (BAD.bold(), "check failed") };
            parts.push(vec![(style, words.into())]);
        }
        Self(parts)
    }

    pub fn rows(&self, look: Look) -> Vec<String> {
        let mut lines = vec![vec![(&STRONG, "Summary:")]];
        let width = |spans: &[(&Style, &str)]| spans.iter().map(|(_, text)| text.chars().count()).sum::<usize>();
        for (index, part) in self.0.iter().enumerate() {
            let part: Vec<_> = part.iter().map(|(style, text)| (style, text.as_str())).collect();
            let separator = if index == 0 { " " } else { " · " };
            match lines.last_mut() {
                Some(line) if index == 0 || width(line) + 3 + width(&part) <= look.width => {
                    line.push((&FAINT, separator));
                    line.extend(part);
                }
                _ => lines.push(part),
            }
        }
        let text: String = lines.iter().map(|line| look.hang_spans("", "", line)).collect();
        text.lines().map(String::from).collect()
    }
}

/// "3 files (1 new) +12 -4". Edits are the usual case, so only the other kinds are named.
fn changes(files: &[File]) -> Vec<(Style, String)> {
    let mut spans = vec![(STRONG, counted(files.len(), "file"))];
    let kinds = [Kind::New, Kind::Overwritten, Kind::Moved, Kind::Deleted];
    let counts = kinds.map(|kind| (files.iter().filter(|file| file.kind == kind).count(), kind.words().0));
    let named: Vec<_> = counts.iter().filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}")).collect();
    if !named.is_empty() {
        spans.push((PLAIN, format!(" ({})", named.join(", "))));
    }
    let (added, removed) = files.iter().map(File::counts).fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    spans.extend([(GOOD, format!(" +{added}")), (BAD, format!(" -{removed}"))]);
    spans
}
