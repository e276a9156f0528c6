//! Finds the words in which a removed line and the line that replaces it differ.

use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// How many added lines are tried as a removed line's replacement.
const LOOKAHEAD: usize = 8;
/// Longer lines are not marked, so that no single comparison runs far past the deadline.
const LONGEST_LINE: usize = 4096;
/// The share of two lines that must be the same. Below it, marks would cover most of both and say nothing.
const LEAST_LIKENESS: f64 = 0.5;

/// The bytes of a line that changed.
pub type Marks = Vec<Range<usize>>;

/// The marks of each removed line, then of each added one. Lines that are not reached by the deadline have none.
pub fn changed(removed: &[&str], added: &[&str], deadline: Instant) -> Vec<Marks> {
    let mut marks = vec![Marks::new(); removed.len() + added.len()];
    let mut unpaired = 0;
    for (old, line) in removed.iter().enumerate().take_while(|_| Instant::now() < deadline) {
        // Where the runs are equally long, the line opposite is the likeliest, however many before it had no match.
        let opposite = (removed.len() == added.len() && old >= unpaired).then_some(old);
        let mut candidates = opposite.into_iter().chain((unpaired..added.len()).take(LOOKAHEAD));
        if let Some((new, pair)) = candidates.find_map(|new| Some((new, compare(line, added[new], deadline)?))) {
            [marks[old], marks[removed.len() + new]] = pair;
            unpaired = new + 1;
        }
    }
    marks
}

/// `None` if the lines are too unlike.
fn compare(old: &str, new: &str, deadline: Instant) -> Option<[Marks; 2]> {
    if old.len().max(new.len()) > LONGEST_LINE {
        return None;
    }
    let (old_words, new_words) = (words(old), words(new));
    let (mut marks, mut ends, mut same) = ([Marks::new(), Marks::new()], [0, 0], 0);
    for operation in capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, Some(deadline)) {
        let sides = [(old, &old_words[operation.old_range()]), (new, &new_words[operation.new_range()])];
        for (side, (line, words)) in sides.into_iter().enumerate() {
            let range = ends[side]..ends[side] + words.iter().map(|word| word.len()).sum::<usize>();
            ends[side] = range.end;
            match marks[side].last_mut() {
                _ if operation.tag() == DiffTag::Equal => same += weight(&line[range]),
                _ if range.is_empty() => {}
                // Changed words with only blanks between them read as one change.
                Some(last) if line[last.end..range.start].trim().is_empty() => last.end = range.end,
                _ => marks[side].push(range),
            }
        }
    }
    (same as f64 >= LEAST_LIKENESS * (weight(old) + weight(new)) as f64).then_some(marks)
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn marked<'a>(removed: &[&'a str], added: &[&'a str], time: Duration) -> Vec<Vec<&'a str>> {
        let lines = removed.iter().chain(added).zip(changed(removed, added, Instant::now() + time));
        lines.map(|(line, marks)| marks.into_iter().map(|range| &line[range]).collect()).collect()
    }

    #[test]
    fn a_line_is_compared_with_the_one_that_is_like_it() {
        let added = ["// Tides count.", "    return sélf.level + high tide;"];
        let marks = marked(&["    return sélf.level + low water;"], &added, Duration::from_secs(3600));
        assert_eq!(marks, [vec!["low water"], vec![], vec!["high tide"]]);
    }

    #[test]
    fn an_operator_is_marked_whole() {
        let marks = marked(&["if (body === none)"], &["if (body == none)"], Duration::from_secs(3600));
        assert_eq!(marks, [["==="], ["=="]]);
    }

    #[test]
    fn nothing_is_marked_once_the_time_is_up() {
        assert_eq!(marked(&["let a = 1;"], &["let a = 2;"], Duration::ZERO), [[""; 0]; 2]);
    }
}
