//! Finds the runs of lines that differ between two files, in time that grows with their size and no faster.
//!
//! The diff library is quadratic where lines repeat, so long files are compared a window at a time.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

const FIRST_WINDOW: usize = 4096;
/// An insertion or removal that is longer still may be shown with more lines than it changed.
const LARGEST_WINDOW: usize = 32_768;
/// After this many equal lines the files are taken to be in step.
const IN_STEP: usize = 8;

/// The lines of the old file that go, and those of the new file that take their place.
pub(super) type Replaced = (Range<usize>, Range<usize>);

pub(super) fn differences(before: &[&[u8]], after: &[&[u8]]) -> Vec<Replaced> {
    let (mut all, mut old, mut new, mut size) = (Vec::new(), 0, 0, FIRST_WINDOW);
    while old < before.len() || new < after.len() {
        let (old_end, new_end) = (before.len().min(old + size), after.len().min(new + size));
        let mut found = compare(&before[old..old_end], &after[new..new_end]);
        let whole = (old_end - old, new_end - new);
        let is_last = old_end == before.len() && new_end == after.len();
        // What follows the last place in step may differ only because the window cut it short.
        let (old_done, new_done) = match last_in_step(&found, whole) {
            _ if is_last => whole,
            Some(place) => place,
            None if size < LARGEST_WINDOW => {
                size *= 2;
                continue;
            }
            None => whole,
        };
        found.retain(|(removed, added)| removed.end <= old_done && added.end <= new_done);
        let shifted = |lines: Range<usize>, by| lines.start + by..lines.end + by;
        all.extend(found.into_iter().map(|(removed, added)| (shifted(removed, old), shifted(added, new))));
        (old, new, size) = (old + old_done, new + new_done, FIRST_WINDOW);
    }
    all
}

fn compare(before: &[&[u8]], after: &[&[u8]]) -> Vec<Replaced> {
    let input = interned(before, after);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let widen = |lines: Range<u32>| lines.start as usize..lines.end as usize;
    diff.hunks().map(|hunk| (widen(hunk.before), widen(hunk.after))).collect()
}

/// Gives equal lines the same token. Most new lines follow on from the last one in the old file, which spares their hash.
fn interned<'a>(before: &[&'a [u8]], after: &[&'a [u8]]) -> InternedInput<&'a [u8]> {
    let mut input = InternedInput::default();
    input.reserve(before.len() as u32, after.len() as u32);
    input.update_before(before.iter().copied());
    let mut line_of_token = vec![0; input.interner.num_tokens() as usize];
    for (line, token) in input.before.iter().enumerate() {
        line_of_token[token.0 as usize] = line;
    }
    let mut expected = 0;
    for line in after {
        if before.get(expected) == Some(line) {
            input.after.push(input.before[expected]);
            expected += 1;
        } else {
            let token = input.interner.intern(line);
            input.after.push(token);
            expected = line_of_token.get(token.0 as usize).map_or(expected, |line| line + 1);
        }
    }
    input
}

/// Where the last long run of equal lines ends, in a window of that many old and new lines.
fn last_in_step(found: &[Replaced], window: (usize, usize)) -> Option<(usize, usize)> {
    let mut end = window;
    for (removed, added) in found.iter().rev() {
        if end.0 - removed.end >= IN_STEP {
            return Some(end);
        }
        end = (removed.start, added.start);
    }
    (end.0 >= IN_STEP).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(before: &[String], after: &[String]) -> Vec<Replaced> {
        let [old, new] = [before, after].map(|lines| lines.iter().map(String::as_bytes).collect::<Vec<_>>());
        differences(&old, &new)
    }

    #[test]
    fn changes_beyond_a_window_are_found_exactly() {
        let before: Vec<_> = (0..20_000).map(|number| format!("line {number}\n")).collect();
        let mut after = before.clone();
        after.drain(12_000..18_000);
        after.splice(5000..5000, (0..9000).map(|number| format!("new {number}\n")));
        after[4095] = "changed\n".into();
        let expected = [(4095..4096, 4095..4096), (5000..5000, 5000..14_000), (12_000..18_000, 21_000..21_000)];
        assert_eq!(between(&before, &after), expected);
    }

    #[test]
    fn the_differences_of_long_repetitive_files_lead_from_one_to_the_other() {
        for (seed, kinds) in [(1, 1), (2, 3), (3, 500)] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let before: Vec<_> = (0..9000).map(|_| format!("{}\n", rng.u32(..kinds))).collect();
            let mut after = before.clone();
            for _ in 0..40 {
                let start = rng.usize(..after.len() - 50);
                after.splice(start..start + rng.usize(..50), vec![format!("{}\n", rng.u32(..9)); rng.usize(..50)]);
            }
            let mut rebuilt = before.clone();
            for (removed, added) in between(&before, &after).into_iter().rev() {
                rebuilt.splice(removed, after[added].iter().cloned());
            }
            assert!(rebuilt == after, "seed {seed}");
        }
    }
}
