//! Finds the lines that hunk headers name, such as `def save():` in `@@ def save():`.

use foldhash::HashMap;

/// How well a line fits a scope, the best first. Git cuts a long scope short, even inside a word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    WholeLine,
    WholeWords,
    Start,
}

/// For each scope that starts a line, indentation aside, the index of the first line that fits it best.
///
/// All are found in one pass, since a long diff of a long file has thousands.
pub(super) fn find<'a>(mut scopes: Vec<&'a [u8]>, lines: &[&[u8]]) -> HashMap<&'a [u8], usize> {
    scopes.sort_unstable();
    scopes.dedup();
    let mut best = HashMap::<_, (Fit, usize)>::default();
    for (index, line) in lines.iter().enumerate().take_while(|_| !scopes.is_empty()) {
        let line = line.trim_ascii();
        for scope in starts_of(line, &scopes) {
            let found = (fit(scope, line), index);
            best.entry(scope).and_modify(|best| *best = found.min(*best)).or_insert(found);
        }
    }
    best.into_iter().map(|(scope, (_, index))| (scope, index)).collect()
}

/// Those of the sorted scopes with which the line starts.
fn starts_of<'a>(line: &[u8], mut scopes: &[&'a [u8]]) -> impl Iterator<Item = &'a [u8]> {
    let narrow = move |(depth, byte)| {
        scopes = &scopes[scopes.partition_point(|scope| scope.get(depth) < Some(byte))..];
        scopes = &scopes[..scopes.partition_point(|scope| scope.get(depth) == Some(byte))];
        let shortest = *scopes.first()?;
        Some((shortest.len() == depth + 1).then_some(shortest))
    };
    line.iter().enumerate().map_while(narrow).flatten()
}

fn fit(scope: &[u8], line: &[u8]) -> Fit {
    match line.get(scope.len()) {
        None => Fit::WholeLine,
        Some(next) if next.is_ascii_alphanumeric() || *next == b'_' => Fit::Start,
        Some(_) => Fit::WholeWords,
    }
}
