//! A pattern matches what globset says of each segment, and the walk's short cuts change no answer.
//!
//! The input is lines: two patterns, and then paths.

#![no_main]

use globset::GlobBuilder;
use xmd_runtime::files::{AccessPolicy, PathCollector, Patterns};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.split('\n');
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return };
    let Some(mut walk) = collector(&[first], &[second]) else { return };

    for path in lines.filter(|path| path.split('/').all(|name| !matches!(name, "" | "." | ".."))).take(8) {
        let matches = |pattern: &str| collector(&[pattern], &[]).map(|mut fresh| fresh.wants_file(path));
        let (by_first, by_second) = (matches(first).unwrap(), matches(second).unwrap());

        let is_wanted = walk.wants_file(path);
        assert_eq!(is_wanted, by_first && !by_second, "exclusion, or an earlier path, changed the answer");
        let mut directories = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        assert!(!is_wanted || directories.all(|directory| walk.wants_directory(directory)), "a match was pruned");

        if let Some(expected) = by_globset(first, path) {
            assert_eq!(by_first, expected, "globset disagrees");
        }
        if !first.contains(['{', ',', '}'])
            && !second.contains(['{', ',', '}'])
            && let Some(by_either) = matches(&format!("{{{first},{second}}}"))
        {
            assert_eq!(by_either, by_first || by_second, "braces are not the union of their branches");
        }
        let escaped: String = path.chars().flat_map(|character| ['\\', character]).collect();
        assert_ne!(matches(&escaped), Some(false), "an escaped path does not match itself");
    }
});

fn collector(include: &[&str], exclude: &[&str]) -> Option<PathCollector> {
    let owned = |patterns: &[&str]| patterns.iter().map(|pattern| (*pattern).to_owned()).collect();
    Some(PathCollector::new(Patterns::parse(owned(include), owned(exclude), false).ok()?, AccessPolicy::default()))
}

/// `None` where the two differ by design: globset counts bytes, lets a class match `/`, and keeps `.` and empty segments.
fn by_globset(pattern: &str, path: &str) -> Option<bool> {
    if !pattern.is_ascii() || !path.is_ascii() || pattern.contains('{') {
        return None;
    }
    let names: Vec<_> = path.split('/').collect();
    // Whether the segments so far can match that many names.
    let mut reached: Vec<_> = (0..=names.len()).map(|count| count == 0).collect();
    let mut segments = pattern.split('/').peekable();
    while let Some(segment) = segments.next() {
        if matches!(segment, "" | "." | r"\.") {
            return None;
        }
        if segment == "**" {
            (1..reached.len()).for_each(|count| reached[count] |= reached[count - 1]);
            // At the end it has to take the file's own name too.
            if segments.peek().is_some() {
                continue;
            }
        }
        let glob = GlobBuilder::new(segment).backslash_escape(true).build().ok()?.compile_matcher();
        let further = names.iter().zip(&reached).map(|(name, reached)| *reached && glob.is_match(name));
        reached = [false].into_iter().chain(further).collect();
    }
    reached.pop()
}
