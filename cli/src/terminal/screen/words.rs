//! Finds the words in which a removed line and the line that replaces it differ.

use std::ops::Range;
use std::time::Instant;

use xmd_actors::front_end::DiffHunk;

/// How many added lines are tried as a removed line's replacement.
const LOOKAHEAD: usize = 8;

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
        if let Some((new, pair)) = candidates.find_map(|new| Some((new, DiffHunk::changed_words(line, added[new])?))) {
            [marks[old], marks[removed.len() + new]] = pair;
            unpaired = new + 1;
        }
    }
    marks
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
