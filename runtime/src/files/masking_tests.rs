//! What an agent's reads and searches give of a file with passwords in it.

use tokio_util::sync::CancellationToken;

use super::{AccessPolicy, LineRange, MatchCollector, Patterns, Search, TextCollector, WorkspacePath};
use crate::base::RefusalKind;
use crate::secrets::{MASK, masked};

const PASSWORD: &str = "q8Zt3vLm0Xw7Rk4N";

fn file() -> String {
    format!("one\npassword: {PASSWORD}{PASSWORD}\n- name: API_TOKEN\n  value: {PASSWORD}\nlast")
}

fn agent() -> AccessPolicy {
    AccessPolicy { generated: true, ..AccessPolicy::default() }
}

fn read(lines: Option<&str>, access: AccessPolicy, chunk: usize) -> Result<String, RefusalKind> {
    let lines = lines.map(|lines| LineRange::parse(lines).unwrap());
    let mut collector = TextCollector::new(WorkspacePath::parse("a").unwrap(), lines, access);
    for bytes in file().as_bytes().chunks(chunk) {
        let _ = collector.push(bytes).map_err(|refusal| refusal.kind)?;
    }
    let excerpt = collector.finish().map_err(|refusal| refusal.kind)?;
    assert!(excerpt.origin.length.is_none_or(|length| length.lines == 5));
    Ok(excerpt.text)
}

#[test]
fn a_read_is_masked_however_it_is_cut_and_is_charged_for_what_it_gives() {
    let expected = masked(&file()).into_owned();
    let bytes = serde_json::to_string(&expected).unwrap().len() - 2;
    assert_eq!(expected.matches(MASK).count(), 2);
    for chunk in [1, 7, 30, 1000] {
        assert_eq!(read(None, agent().bounded(bytes), chunk), Ok(expected.clone()));
        assert_eq!(read(None, agent().bounded(bytes - 1), chunk), Err(RefusalKind::Overflow));
        assert_eq!(read(Some("4"), agent(), chunk), Ok(format!("  value: {MASK}\n")));
        assert_eq!(read(None, AccessPolicy::default(), chunk), Ok(file()));
    }
}

#[test]
fn a_search_can_neither_show_nor_guess_a_masked_value() {
    let found = |pattern: &str, access| {
        let files = Patterns::parse(vec!["**".into()], Vec::new(), false).unwrap();
        let mut search = Search::parse(pattern, files).unwrap();
        search.context = Some(3);
        let mut collector = MatchCollector::new(search, access);
        collector.search("a", file().as_bytes(), &CancellationToken::new()).unwrap();
        serde_json::to_string(&collector.finish().unwrap()).unwrap()
    };
    assert_eq!(found(": q", agent()), "[]");
    assert_eq!(found("name", agent()).matches(MASK).count(), 2);
    assert!(found(": q", AccessPolicy::default()).contains(PASSWORD));
}
