//! Finds the words in which a removed line and the line that replaces it differ.

use std::ops::Range;

use xmd_actors::front_end::DiffHunk;

/// How many added lines are tried as a removed line's replacement.
const LOOKAHEAD: usize = 16;

/// Past this many bytes of lines that were tried, no more words are marked, so that a key is answered at once.
const MAX_COMPARED_BYTES: usize = 48 << 10;

/// The bytes of a line that changed.
pub type Marks = Vec<Range<usize>>;

/// The marks of each removed line, then of each added one.
pub fn changed(removed: &[&str], added: &[&str]) -> Vec<Marks> {
    let mut marks = vec![Marks::new(); removed.len() + added.len()];
    let (mut unpaired, mut compared) = (0, 0);
    for (old, line) in removed.iter().enumerate() {
        // Where the runs are equally long, the line opposite is the likeliest, however many before it had no match.
        let opposite = (removed.len() == added.len() && old >= unpaired).then_some(old);
        let mut candidates = opposite.into_iter().chain((unpaired..added.len()).take(LOOKAHEAD)).take_while(|new| {
            compared += line.len() + added[*new].len();
            compared <= MAX_COMPARED_BYTES
        });
        if let Some((new, pair)) = candidates.find_map(|new| Some((new, DiffHunk::changed_words(line, added[new])?))) {
            [marks[old], marks[removed.len() + new]] = pair;
            unpaired = new + 1;
        }
    }
    marks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(removed: &[&'a str], added: &[&'a str]) -> Vec<Vec<&'a str>> {
        let lines = removed.iter().chain(added).zip(changed(removed, added));
        lines.map(|(line, marks)| marks.into_iter().map(|range| &line[range]).collect()).collect()
    }

    #[test]
    fn a_line_is_compared_with_the_one_that_is_like_it() {
        let added = ["// Tides count.", "    return sélf.level + high tide;"];
        let marks = marked(&["    return sélf.level + low water;"], &added);
        assert_eq!(marks, [vec!["low water"], vec![], vec!["high tide"]]);
    }

    #[test]
    fn an_operator_is_marked_whole() {
        let marks = marked(&["if (body === none)"], &["if (body == none)"]);
        assert_eq!(marks, [["==="], ["=="]]);
    }

    #[test]
    fn nothing_is_marked_past_the_limit() {
        let [old, new] = ["1", "2"].map(|value| format!("{} = {value};", "a".repeat(2000)));
        let marks = marked(&[&*old; 32], &[&*new; 32]);
        assert_eq!((marks[0].len(), marks[31].len()), (1, 0));
    }
}
