//! A draft as it is read in a review: its prose, with diffs and commands in the place of their elements.
//!
//! An element is left out only where what takes its place says all that it does.

use std::collections::{HashMap, HashSet};

use super::draft::Draft;
use crate::files::FileChange;
use crate::protocol::{ActionKind, FileStep, Part, Review};
use crate::syntax::{Document, Source, Span};

/// Sharing a file's hunks out takes a comparison for each step. Past this many bytes, they all stay with the first.
const MAX_COMPARED_BYTES: usize = 16 << 20;

/// A stretch of a review. Lines are counted from 1, by line feeds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Passage {
    /// Source that is shown as it is written, from this line on.
    Text { line: usize, text: String },
    /// The command with this index among the actions, whose fence opens with `info` at `line`.
    Command { action: usize, line: usize, info: String, code: String },
    /// The change with this index in the preview: the hunks that one step makes, or else all of them.
    Diff { change: usize, hunks: Option<Vec<usize>> },
    /// The change that is not known with this index in the preview.
    Conditional { unknown: usize },
}

/// A passage and the source that it replaces, which is none if the span is empty.
type Placed = (Span, Passage);

/// Every hunk of the preview is in exactly one of them.
pub fn passages(review: &Review) -> Vec<Passage> {
    let document = Document::parse(Source::new("draft", review.draft.clone()));
    let draft = Draft::of(review, &document);
    let mut placed = [diffs(review, &draft), conditionals(review, &draft), commands(review, &draft)].concat();
    placed.sort_by_key(|(span, _)| (span.end, span.start));

    let source = &document.source.text;
    let (mut passages, mut shown, mut line) = (Vec::new(), 0, 1);
    for (span, mut passage) in placed {
        let prose = &source[shown..span.start.max(shown)];
        passages.extend(text(prose, line));
        if let Passage::Command { line: opening, .. } = &mut passage {
            *opening = line + line_feeds(prose);
        }
        passages.push(passage);
        line += line_feeds(&source[shown..span.end]);
        shown = span.end;
    }
    passages.extend(text(&source[shown..], line));
    passages
}

fn line_feeds(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Without the blank lines around it.
fn text(source: &str, line: usize) -> Option<Passage> {
    let first = source.find(|character| !matches!(character, ' ' | '\t' | '\r' | '\n'))?;
    let start = source[..first].rfind('\n').map_or(0, |at| at + 1);
    let text = source[start..].trim_ascii_end().to_owned();
    Some(Passage::Text { line: line + line_feeds(&source[..start]), text })
}

fn diffs(review: &Review, draft: &Draft<'_>) -> Vec<Placed> {
    let (others, replaceable) = (other_nodes(review, draft), replaceable(review, draft));
    let (mut placed, mut budget) = (Vec::new(), MAX_COMPARED_BYTES);
    // An element that changes many files stays if it has to for one of them.
    let mut kept = HashSet::new();
    for (index, (change, steps)) in review.preview.changes.iter().zip(&draft.steps).enumerate() {
        let Some(last) = steps.last() else {
            placed.push((after_line(draft, 0), Passage::Diff { change: index, hunks: None }));
            continue;
        };
        let span_of = |step: &FileStep| draft.element_of(step).map_or(after_line(draft, step.line), |it| it.span);
        for (step, hunks) in steps.iter().zip(hunks_by_step(draft, change, steps, &mut budget)) {
            let span = span_of(step);
            // What stands before the last step could read or run a version of the file that no diff shows.
            let next_other = others.get(others.partition_point(|offset| *offset < span.end));
            let is_seen_in_between = next_other.is_some_and(|offset| *offset <= span_of(last).start);
            if is_seen_in_between || !replaceable.contains(&(step.line, step.column)) {
                kept.insert(span.start);
            }
            placed.push((span, Passage::Diff { change: index, hunks }));
        }
    }
    for (span, _) in placed.iter_mut().filter(|(span, _)| kept.contains(&span.start)) {
        span.start = span.end;
    }
    placed
}

/// The places of the elements whose every step is in a diff.
fn replaceable(review: &Review, draft: &Draft<'_>) -> HashSet<(usize, usize)> {
    let mut unshown: HashMap<_, isize> = HashMap::new();
    review.preview.steps.iter().for_each(|step| *unshown.entry((step.line, step.column)).or_default() += 1);
    draft.steps.iter().flatten().for_each(|step| *unshown.entry((step.line, step.column)).or_default() -= 1);
    let unknown: HashSet<_> = review.preview.unknown.iter().map(|change| change.line).collect();
    let is_replaceable = |((line, _), count): &((usize, usize), isize)| *count == 0 && !unknown.contains(line);
    unshown.into_iter().filter(is_replaceable).map(|(place, _)| place).collect()
}

/// Where the blocks, and the elements that are no known change, start and end, in order.
fn other_nodes(review: &Review, draft: &Draft<'_>) -> Vec<usize> {
    let steps = review.preview.steps.iter().filter_map(|step| draft.element_of(step));
    let changing: HashSet<_> = steps.map(|element| element.span.start).collect();
    let elements = draft.elements.values().map(|element| element.span).filter(|span| !changing.contains(&span.start));
    let spans = elements.chain(draft.blocks.iter().map(|block| block.span));
    let mut offsets: Vec<_> = spans.flat_map(|span| [span.start, span.end - 1]).collect();
    offsets.sort_unstable();
    offsets
}

/// The end of the first element on a line, or else of the draft.
fn after_line(draft: &Draft<'_>, line: usize) -> Span {
    let end = draft.elements_on(line).next().map_or(draft.document.source.text.len(), |element| element.span.end);
    Span::new(end, end)
}

/// A hunk goes to the first step that changes one of its lines.
fn hunks_by_step(
    draft: &Draft<'_>,
    change: &FileChange,
    steps: &[&FileStep],
    budget: &mut usize,
) -> Vec<Option<Vec<usize>>> {
    let mut shared_out = || {
        *budget = budget.checked_sub(change.weight().saturating_mul(steps.len()))?;
        let versions = draft.versions(change, steps)?;
        let mut left: Vec<_> = change.hunks(Part::CONTEXT_LINES)?.into_iter().enumerate().collect();
        let mut by_step = Vec::new();
        for version in &versions[1..] {
            let runs = FileChange::new("", change.before.clone(), Some(version.clone())).hunks(0)?;
            let made = left.extract_if(.., |(_, hunk)| {
                let next = runs.get(runs.partition_point(|run| run.before.end < hunk.before.start));
                next.is_some_and(|run| run.before.start <= hunk.before.end)
            });
            by_step.push(Some(made.map(|(index, _)| index).collect()));
        }
        left.is_empty().then_some(by_step)
    };
    let all_at_the_first = || (0..steps.len()).map(|index| (index > 0).then(Vec::new)).collect();
    if steps.len() == 1 { all_at_the_first() } else { shared_out().unwrap_or_else(all_at_the_first) }
}

fn conditionals(review: &Review, draft: &Draft<'_>) -> Vec<Placed> {
    let with_a_diff = review.preview.unknown.iter().enumerate().filter(|(_, unknown)| unknown.change.is_some());
    let place = |(index, unknown)| {
        let span = draft.element_of_unknown(unknown).map_or(after_line(draft, unknown.line), |element| element.span);
        (span, Passage::Conditional { unknown: index })
    };
    with_a_diff.map(place).collect()
}

fn commands(review: &Review, draft: &Draft<'_>) -> Vec<Placed> {
    let own =
        review.actions.iter().enumerate().filter(|(_, it)| it.kind == ActionKind::Command && it.through.is_none());
    let by_line: HashMap<_, _> = own.map(|(index, action)| (action.line, index)).collect();
    let source = &draft.document.source;
    let mut placed = Vec::new();
    for block in &draft.blocks {
        let Some(action) = by_line.get(&source.position(block.span.start).0).copied() else { continue };
        let info = source[block.head].trim_start_matches([' ', '`', '~']).trim_end().to_owned();
        let code = source.with_lf(block.code()).trim_ascii_end().to_owned();
        placed.push((block.span, Passage::Command { action, line: 0, info, code }));
    }
    placed
}
