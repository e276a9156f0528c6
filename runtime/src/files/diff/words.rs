//! The words in which a removed line and the line that replaces it differ.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// Longer lines are not compared, since the time grows faster than their length.
const LONGEST_LINE: usize = 4096;
/// The share of two lines that must be the same. Below it, marks would cover most of both and say nothing.
const LEAST_LIKENESS: f64 = 0.5;

pub(super) fn changed(old: &str, new: &str) -> Option<[Vec<Range<usize>>; 2]> {
    if old.len().max(new.len()) > LONGEST_LINE {
        return None;
    }
    let (old_words, new_words) = (words(old), words(new));
    let mut input = InternedInput::default();
    input.update_before(old_words.iter().copied());
    input.update_after(new_words.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let removed = marks(old, &old_words, |word| diff.is_removed(word));
    let added = marks(new, &new_words, |word| diff.is_added(word));

    let same = unmarked_weight(old, &removed) + unmarked_weight(new, &added);
    (same as f64 >= LEAST_LIKENESS * (weight(old) + weight(new)) as f64).then_some([removed, added])
}

/// Changed words with only blanks between them read as one change.
fn marks(line: &str, words: &[&str], is_changed: impl Fn(u32) -> bool) -> Vec<Range<usize>> {
    let (mut marks, mut start) = (Vec::<Range<usize>>::new(), 0);
    for (index, word) in (0..).zip(words) {
        let end = start + word.len();
        match marks.last_mut() {
            _ if !is_changed(index) => {}
            Some(last) if line[last.end..start].trim().is_empty() => last.end = end,
            _ => marks.push(start..end),
        }
        start = end;
    }
    marks
}

fn unmarked_weight(line: &str, marks: &[Range<usize>]) -> usize {
    weight(line) - marks.iter().map(|mark| weight(&line[mark.clone()])).sum::<usize>()
}

/// Blanks do not count, or indentation alone would make two lines alike.
fn weight(text: &str) -> usize {
    text.chars().filter(|character| !character.is_whitespace()).count()
}

/// Names, numbers and operators whole, and every other character by itself.
fn words(mut line: &str) -> Vec<&str> {
    let in_name = |character: char| character.is_alphanumeric() || character == '_';
    let in_operator = |character: char| "=<>!&|+-".contains(character);
    let mut words = Vec::new();
    while let Some(first) = line.chars().next() {
        let after =
            if in_name(first) { line.trim_start_matches(in_name) } else { line.trim_start_matches(in_operator) };
        let (word, rest) = line.split_at((line.len() - after.len()).max(first.len_utf8()));
        words.push(word);
        line = rest;
    }
    words
}
