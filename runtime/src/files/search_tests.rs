//! Holds the shortcuts of a Grep to the result of looking at every line of every file in order.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::base::encoded_len;
use crate::secrets::KeyBlocks;

const PATTERNS: &[&str] =
    &["a", "^a", "a$", "^$", r"\Ab", r"b\z", r"\ba\b", r"a\s*b", r"a\s", "[^b]b", r"\w+ab\w*", "x*", "MIIE|é$"];

fn any_line() -> impl Strategy<Value = String> {
    let marker = |word| format!("-----{word} RSA {}-----", "PRIVATE KEY");
    let of_a_key = vec![marker("BEGIN"), "MIIEowIBAAKCAQEAx7Qm".repeat(3), marker("END")];
    let text = prop_oneof![2 => "[abé ]{0,4}", 1 => select(of_a_key)];
    (text, prop_oneof![12 => Just("\n"), 1 => Just("\r\n")]).prop_map(|(text, ending)| text + ending)
}

fn search(pattern: &str, context: Option<usize>, limit: Option<usize>) -> Search {
    let files = Patterns::parse(vec!["*".into()], vec![], false).unwrap();
    Search { context, limit, ..Search::parse(pattern, files).unwrap() }
}

fn line_by_line(path: &str, text: &str, pattern: &str, context: Option<usize>) -> Vec<Match> {
    let (regex, mut keys) = (regex::Regex::new(pattern).unwrap(), KeyBlocks::default());
    let lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let in_key: Vec<_> = lines.iter().map(|line| keys.is_key_material(line.as_bytes())).collect();
    let found = |index: usize| {
        let first = index.saturating_sub(context.unwrap_or(0));
        let end = lines.len().min(index + 1 + context.unwrap_or(0));
        let (before, after) = (lines[first..index].to_vec(), lines[index + 1..end].to_vec());
        Match {
            path: path.into(),
            line: index + 1,
            text: lines[index].clone(),
            context: context.map(|_| Box::new(MatchContext { before, after })),
            summary: None,
            key_material: in_key[first..end].contains(&true),
        }
    };
    (0..lines.len()).filter(|index| regex.is_match(&lines[*index])).map(found).collect()
}

proptest! {
    #![proptest_config(crate::seeded(192))]

    #[test]
    fn a_file_gives_the_same_matches_wherever_its_chunks_end(
        pattern in select(PATTERNS),
        context in option::of(0..3_usize),
        lead in prop_oneof![Just(0), 65_300..65_540_usize],
        lines in vec(any_line(), 0..24),
        last in "[ab]{0,2}",
        mark in select(&["", "\u{feff}"][..]),
    ) {
        let text = format!("{}\n{}{last}", "-".repeat(lead), lines.concat());
        let mut matches = MatchCollector::new(search(pattern, context, None), AccessPolicy::default());
        matches.search("f", format!("{mark}{text}").as_bytes(), &CancellationToken::new()).unwrap();
        prop_assert_eq!(matches.finish().unwrap(), line_by_line("f", &text, pattern, context));
    }

    #[test]
    fn forks_keep_the_first_matches_and_the_bound_in_any_order(
        visits in vec((0..12_usize, 0..3_usize), 0..30),
        context in option::of(0..2_usize),
        limit in option::of(1..12_usize),
        bound in 0..1500_usize,
    ) {
        let text = |file: usize| "a\nb\n".repeat(file % 4);
        let files: std::collections::BTreeSet<_> = visits.iter().map(|(file, _)| *file).collect();
        let all = files.into_iter().flat_map(|file| line_by_line(&format!("{file:02}"), &text(file), "a", context));
        let expected: Vec<_> = all.take(limit.unwrap_or(usize::MAX)).collect();
        let fits = expected.iter().map(encoded_len).sum::<usize>() <= bound;

        let mut matches = MatchCollector::new(search("a", context, limit), AccessPolicy::default().bounded(bound));
        let mut forks = [(); 3].map(|()| matches.fork());
        let walked = visits.into_iter().try_for_each(|(file, thread)| {
            forks[thread].search(&format!("{file:02}"), text(file).as_bytes(), &CancellationToken::new())?;
            matches.join(&mut forks[thread])
        });
        prop_assert_eq!(walked.and_then(|()| matches.finish()).ok(), fits.then_some(expected));
    }
}
