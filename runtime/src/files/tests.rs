use std::collections::BTreeSet;
use std::io::Read;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::base::Refusal;
use crate::base::RefusalKind::{self, Malformed, Overflow, ReadFailed, Unauthorized};

fn within(bound: Option<usize>) -> AccessPolicy {
    AccessPolicy { meter: Meter::new(bound), generated: false }
}

fn kind<T>(outcome: Result<T, Refusal>) -> Option<RefusalKind> {
    outcome.err().map(|refusal| refusal.kind)
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn collector(lines: Option<&str>, bound: Option<usize>) -> TextCollector {
    let lines = lines.map(|lines| LineRange::parse(lines).unwrap());
    TextCollector::new(WorkspacePath::parse("./f").unwrap(), lines, within(bound))
}

fn read(bytes: &[u8], chunk: usize, lines: Option<&str>, bound: Option<usize>) -> Result<Excerpt, Refusal> {
    let mut text = collector(lines, bound);
    for chunk in bytes.chunks(chunk) {
        if text.push(chunk)?.is_break() {
            break;
        }
    }
    text.finish()
}

fn patterns(include: &[impl ToString], exclude: &[impl ToString]) -> Result<Patterns, Refusal> {
    let include = include.iter().map(ToString::to_string).collect();
    Patterns::parse(include, exclude.iter().map(ToString::to_string).collect(), false)
}

fn only(pattern: &str) -> Result<Patterns, Refusal> {
    patterns(&[pattern], &[""; 0])
}

fn grep(pattern: &str, files: &[(&str, &[u8])], bound: Option<usize>) -> Result<Vec<Match>, Refusal> {
    let mut matches = MatchCollector::new(Search::parse(pattern, only("*.txt")?)?, within(bound));
    files.iter().try_for_each(|(path, content)| matches.search(path, *content, &CancellationToken::new()))?;
    matches.finish()
}

/// Six lines, of which the third and fourth are key material.
fn text_with_a_key() -> String {
    let (label, body) = ("RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEAx7Qm".repeat(3));
    format!("before\n-----BEGIN {label}\n{body}\n{body}\n-----END {label}\nafter\n")
}

#[test]
fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
    assert_eq!(decode("hé\r\n".into()).unwrap(), "hé\r\n");
    let marked = "\u{feff}h🚢";
    for bytes in [marked.into(), utf16(marked, u16::to_le_bytes), utf16(marked, u16::to_be_bytes)] {
        assert_eq!(decode(bytes).unwrap(), "h🚢");
    }
}

#[test]
fn what_is_not_text_is_refused_with_its_cause_and_place() {
    let cases: [(&[u8], _); 4] = [
        (b"h\0i\0\n\0", "a NUL byte at line 1, column 2"),
        (b"\xff\xfeh\0i", "half a UTF-16 character at line 1, column 2"),
        (b"\xff\xfe\0\0h\0\0\0", "a NUL byte at line 1, column 1"),
        (b"text\nmore\0", "a NUL byte at line 2, column 5"),
    ];
    for (bytes, finding) in cases {
        let fault = decode(bytes.to_vec()).unwrap_err();
        assert!(fault.to_string().starts_with(finding), "{fault}");
        let refusal = read(bytes, 64, None, None).unwrap_err();
        assert_eq!((refusal.kind, refusal.message), (ReadFailed, format!("`./f` cannot be read as text: {fault}")));
    }
    assert_eq!(kind(read(b"\x89PNG\r\n\x1a\n\0\0", 64, None, None)), Some(ReadFailed));
}

#[test]
fn a_stray_byte_is_replaced_in_a_read_and_refused_in_a_document() {
    let bytes = b"one\n\xc3\xa9 caf\xe9\ncut \xc3";
    for chunk in 1..=bytes.len() {
        assert_eq!(read(bytes, chunk, None, None).unwrap().text, "one\né caf\u{fffd}\ncut \u{fffd}");
    }
    assert!(
        decode(bytes.to_vec()).unwrap_err().to_string().starts_with("a byte that is not UTF-8 at line 2, column 6")
    );
}

#[test]
fn paths_and_ranges_are_judged_by_their_shape() {
    for (path, expected) in [("d/../x", None), ("..name", None), ("", Some(Malformed)), ("a\0", Some(Malformed))] {
        assert_eq!(kind(WorkspacePath::parse(path)), expected, "{path}");
    }
    for path in ["/a", "..", "./../a", "d/../../d/x", "d//../.."] {
        assert_eq!(kind(WorkspacePath::parse(path)), Some(Unauthorized), "{path}");
    }
    for lines in ["", "0", "3-2", "-4", "+1", "1-2-3", "1,2", " 1"] {
        assert!(LineRange::parse(lines).unwrap_err().message.contains("`lines`"), "{lines}");
    }
    assert_eq!(read(b"a\nb", 9, Some("2-99999999999999999999999"), None).unwrap().text, "b");
}

#[test]
fn requests_are_stored_as_written() {
    let search = Search::parse("a+", only("./*").unwrap()).unwrap();
    let request = (WorkspacePath::parse("./a").unwrap(), LineRange::parse("7-7").unwrap(), search);
    let files = json!({"include": ["./*"], "exclude": [], "gitignore": false});
    let stored = json!(["./a", "7-7", {"pattern": "a+", "files": files}]);
    assert_eq!(json!(request), stored);
}

#[test]
fn a_slice_knows_when_it_lies_inside_a_key() {
    for (lines, expected) in [("1", None), ("4", Some(4)), ("4-", Some(4)), ("6-", None), ("1-", Some(3))] {
        for chunk in 1..=text_with_a_key().len() {
            let origin = read(text_with_a_key().as_bytes(), chunk, Some(lines), None).unwrap().origin;
            assert_eq!(origin.key_material, expected, "{lines} in chunks of {chunk}");
        }
    }
}

#[test]
fn a_fault_after_the_slice_or_after_the_bound_is_never_reached() {
    assert_eq!(read(b"a\nb\n\xff\0", 64, Some("2"), None).unwrap().text, "b\n");
    assert_eq!(kind(read(b"abcdef\0", 64, None, Some(5))), Some(Overflow));
}

#[test]
fn a_long_line_before_the_slice_is_not_held() {
    let mut text = collector(Some("2"), Some(3));
    for _ in 0..64 {
        assert!(text.push(&[b'x'; 1 << 16]).unwrap().is_continue());
    }
    assert!(format!("{text:?}").len() < 100_000);
    assert!(text.push(b"\nb\nc").unwrap().is_break());
    assert_eq!(text.finish().unwrap().text, "b\n");
}

#[test]
fn a_provider_that_overlooks_a_refusal_cannot_finish_with_a_part() {
    let mut text = collector(None, None);
    assert!(text.push(b"a\0").is_err() && text.push(b"b").is_err());
    assert_eq!(kind(text.finish()), Some(ReadFailed));
    let mut paths = PathCollector::new(only("*").unwrap(), within(Some(4)));
    assert!(paths.push("a").is_ok() && paths.push("b").is_err());
    assert_eq!(kind(paths.finish()), Some(Overflow));
}

#[test]
fn bad_and_hostile_patterns_are_refused_by_kind() {
    for pattern in ["/a", "../*", "a/../b", "..", "{a,/b}", "{,a}/b", ".{.,a}/b", r"\.\./a"] {
        assert_eq!(kind(only(pattern)), Some(Unauthorized), "{pattern}");
    }
    let hostile = ["{a,b}".repeat(800), "{,}".repeat(1000), "{".repeat(2000) + &"}".repeat(2000), "a".repeat(5000)];
    for pattern in ["", "[x", "{a", "[z-a]", "a\\"].into_iter().chain(hostile.iter().map(String::as_str)) {
        assert_eq!(kind(only(pattern)), Some(Malformed), "{pattern}");
    }
    assert_eq!(kind(patterns(&[""; 0], &["a"])), Some(Malformed));
    assert_eq!(kind(patterns(&["a"], &["../a"])), Some(Unauthorized));
}

#[test]
fn patterns_follow_the_dialect() {
    let stars = "*a".repeat(100);
    let (many, few) = ("a".repeat(255), format!("{}{}", "b".repeat(156), "a".repeat(99)));
    for (pattern, matching, other) in [
        ("?.txt", "é.txt", "ab.txt"),
        ("[à-ü]", "é", "e"),
        ("[!é]", "🚢", "é"),
        ("[]a-]", "-", "b"),
        ("*", ".dot", "d/a"),
        ("./d//./a", "d/a", "D/a"),
        ("d/**", "d/e/f", "d"),
        ("a**b", "axb", "a/b"),
        ("**/a/**/b", "a/b", "b"),
        ("{a/b,c{,d}}", "cd", "a"),
        (r"\[id\]/\*", "[id]/*", "i/a"),
        ("..a/a..", "..a/a..", "a"),
        (&stars, &many, &few),
    ] {
        let mut paths = PathCollector::new(only(pattern).unwrap(), AccessPolicy::default());
        assert!(paths.wants_file(matching) && !paths.wants_file(other), "{pattern}");
    }
}

#[test]
fn directories_that_cannot_contribute_are_not_wanted() {
    let asked = patterns(&["src/**/*.rs", "docs/*", "top"], &["**/target/**", "src/flat/*", "src/named"]).unwrap();
    let mut paths = PathCollector::new(asked, AccessPolicy::default());
    for directory in ["", "src", "src/a/b", "src/flat", "docs"] {
        assert!(paths.wants_directory(directory), "{directory}");
    }
    for directory in ["lib", "top", "docs/deep", "src/a/target", "src/target/a", "src/named"] {
        assert!(!paths.wants_directory(directory), "{directory}");
    }
}

#[test]
fn matches_are_sorted_lines_of_the_selected_text_files() {
    let long_line = [b"hit\n".as_slice(), &vec![b'x'; 2 << 20]].concat();
    let late_nul = [b"hit\n".as_slice(), &b"x\n".repeat(100_000), b"\0"].concat();
    let files: [(&str, &[u8]); 7] = [
        ("z.txt", b"\xef\xbb\xbfhit\r\nmiss\r\nhit"),
        ("a.txt", &utf16("\u{feff}no\nhit\n", u16::to_le_bytes)),
        ("z.txt", b"hit"),
        ("other.md", b"hit"),
        ("binary.txt", b"hit\n\0"),
        ("late.txt", &late_nul),
        ("long.txt", &long_line),
    ];
    let hit = |path, line| json!({"path": path, "line": line, "text": "hit"});
    let found = json!(grep("^h.t$", &files, None).unwrap());
    assert_eq!(found, json!([hit("a.txt", 2), hit("long.txt", 1), hit("z.txt", 1), hit("z.txt", 3)]));
    let found = json!(grep("^h.t$", &files[..3], None).unwrap());
    assert!(grep("^h.t$", &files[..3], Some(found.to_string().len())).is_ok());
    assert_eq!(kind(grep("^h.t$", &files[..3], Some(found.to_string().len() - 10))), Some(Overflow));
}

#[test]
fn a_line_ending_is_no_part_of_the_line() {
    for pattern in ["^$", r"^\s*$", "^[^a]*$"] {
        let found = grep(pattern, &[("a.txt", b"a\r\n\r\na\n\na")], None).unwrap();
        assert_eq!(found.iter().map(|found| found.line).collect::<Vec<_>>(), [2, 4], "{pattern}");
    }
}

#[test]
fn a_match_inside_a_key_is_marked() {
    let found = grep("MIIE|after", &[("k.txt", text_with_a_key().as_bytes())], None).unwrap();
    let marks: Vec<_> = found.iter().map(|found| (found.line, found.key_material)).collect();
    assert_eq!(marks, [(3, true), (4, true), (6, false)]);
}

#[test]
fn an_endless_search_stops_at_the_bound_or_the_token() {
    let search = |pattern| MatchCollector::new(Search::parse(pattern, only("*").unwrap()).unwrap(), within(Some(999)));
    let cancel = CancellationToken::new();
    assert_eq!(kind(search("^").search("a", std::io::repeat(b'\n'), &cancel)), Some(Overflow));
    cancel.cancel();
    let mut matches = search("hit");
    matches.search("a", b"hit".chain(std::io::repeat(b'\n')), &cancel).unwrap();
    assert_eq!(matches.finish().unwrap(), []);
}

#[test]
fn generated_text_does_not_try_a_large_expression_on_a_long_line() {
    let content = format!("hit\n{}\n", "x".repeat(100_000));
    let found = |pattern, generated| {
        let search = Search::parse(pattern, only("*").unwrap()).unwrap();
        let mut matches = MatchCollector::new(search, AccessPolicy { generated, ..AccessPolicy::default() });
        matches.search("a", content.as_bytes(), &CancellationToken::new())?;
        matches.finish().map(|found| found.len())
    };
    assert_eq!([found("hit", true), found("hit|a[ab]{900}", false)], [Ok(1), Ok(1)]);
    assert_eq!(kind(found("hit|a[ab]{900}", true)), Some(Overflow));
    assert_eq!(kind(Search::parse("(?:(((a?)?)?)?){500}", only("*").unwrap())), Some(Malformed));
}

#[test]
fn bad_and_huge_expressions_are_malformed() {
    for pattern in ["", "(", r"a\nb", "(?=a)", "a)(b", "[ab]{0,2000}", "((a{999}){999}){999}", &"(".repeat(4000)] {
        let refusal = Search::parse(pattern, only("*").unwrap()).unwrap_err();
        assert!(refusal.kind == Malformed && !refusal.message.contains('\n'), "{refusal}");
    }
}

fn any_pattern() -> impl Strategy<Value = String> {
    let parts = ["a", "b", "ab", ".a", "*", "**", "?", "a*", "*b", "*a*", "?*b", "[a-b]", "[!a.]*", "{a,b/a}", "a{,b}"];
    vec(select(parts.to_vec()), 1..5).prop_map(|parts| parts.join("/"))
}

/// globset matches whole paths, and agrees with the dialect on ASCII but for letting `[!a]` match a slash.
fn oracle(patterns: &[String]) -> impl Fn(&str) -> bool + use<> {
    let compile = |pattern: &String| {
        let pattern = pattern.replace("[!", "[!/");
        globset::GlobBuilder::new(&pattern).literal_separator(true).empty_alternates(true).build().unwrap()
    };
    let matchers: Vec<_> = patterns.iter().map(|pattern| compile(pattern).compile_matcher()).collect();
    move |path| matchers.iter().any(|matcher| matcher.is_match(path))
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn a_pruned_walk_finds_what_trying_every_path_finds(
        include in vec(any_pattern(), 1..4),
        exclude in vec(any_pattern(), 0..3),
        tree in vec(vec(select(vec!["a", "b", "ab", "ba", "aab", ".a"]), 1..6), 0..60),
    ) {
        let directories = exclude.iter().filter(|pattern| !matches!(pattern.rsplit('/').next(), Some("*" | "**")));
        let subtrees: Vec<_> = directories.map(|pattern| format!("{pattern}/**")).collect();
        let (included, excluded) = (oracle(&include), oracle(&[exclude.clone(), subtrees].concat()));
        let all = tree.iter().map(|names| names.join("/"));
        let expected: BTreeSet<_> = all.filter(|path| included(path) && !excluded(path)).collect();

        let exact = within(Some(json!(expected).to_string().len()));
        let mut paths = PathCollector::new(patterns(&include, &exclude).unwrap(), exact);
        for names in &tree {
            if (1..names.len()).all(|depth| paths.wants_directory(&names[..depth].join("/"))) {
                paths.push(&names.join("/")).unwrap();
            }
        }
        prop_assert_eq!(paths.finish().unwrap(), Vec::from_iter(expected));
    }

    #[test]
    fn no_pattern_panics(pattern in r"[a.é/*?{},\[\]!\\-]{0,12}", path in "[a.é/]{0,8}") {
        if let Ok(asked) = only(&pattern) {
            let mut paths = PathCollector::new(asked, AccessPolicy::default());
            let wanted = paths.wants_file(&path);
            paths.wants_directory(&path);
            prop_assert_eq!(paths.wants_file(&path), wanted);
        }
    }

    #[test]
    fn a_slice_is_the_same_in_any_chunks_and_costs_its_exact_size(
        text in "[a\"\\x01é🚢\r\n]{0,40}", chunk in 1..9_usize, first in 1..5_usize, more in 0..4_usize, encoding in 0..3_usize,
    ) {
        let marked = format!("\u{feff}{text}");
        let bytes = &[text.clone().into(), marked.clone().into(), utf16(&marked, u16::to_be_bytes)][encoding];
        let expected: String = text.split_inclusive('\n').skip(first - 1).take(more + 1).collect();
        let (lines, size) = (format!("{first}-{}", first + more), json!(expected).to_string().len() - 2);
        prop_assert_eq!(read(bytes, chunk, Some(&lines), Some(size)).unwrap().text, expected);
        if size > 0 {
            prop_assert_eq!(kind(read(bytes, chunk, Some(&lines), Some(size - 1))), Some(Overflow));
        }
    }
}

#[test]
fn one_file_has_one_name_and_is_shown_as_written() {
    let path = |written| WorkspacePath::parse(written).unwrap();
    for written in ["d/a", "./d/a", "d//a", "d/e/../a", "x/../d/./a"] {
        assert_eq!((path(written).as_str(), path(written).to_string().as_str()), ("d/a", written));
        assert_eq!(path(written), path("d/a"));
    }
    assert_eq!([".", "d/..", "d/", "d/."].map(|written| path(written).as_str().to_owned()), ["./", "./", "d/", "d/"]);
}
