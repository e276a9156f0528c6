//! Holds fences to pulldown-cmark's reading of CommonMark.

use std::cell::Cell;

use proptest::prelude::*;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::syntax::scanner::scan_with_doubts;
use crate::syntax::*;

/// The line of each executable fence, counted from 1, with what it holds.
type Fences = Vec<(usize, String)>;

fn by_commonmark(text: &str) -> Fences {
    let (mut fences, mut is_inside) = (Fences::new(), false);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match (event, fences.last_mut()) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) if Directive::is_in(&info) => {
                fences.push((1 + text[..range.start].matches('\n').count(), String::new()));
                is_inside = true;
            }
            (Event::End(TagEnd::CodeBlock), _) => is_inside = false,
            (Event::Text(part), Some((_, content))) if is_inside => content.push_str(&part),
            _ => {}
        }
    }
    fences
}

fn blocks(text: &str) -> Vec<Block> {
    let block = |node| if let Node::Block(block) = node { Some(*block) } else { None };
    scan(text, 0).unwrap().into_iter().filter_map(block).collect()
}

fn by_scanner(text: &str) -> Fences {
    let source = Source::new("", text.into());
    blocks(text).iter().map(|block| (source.position(block.head.start).0, block.code().replace("\r\n", "\n"))).collect()
}

/// Whether a fence that stands at most three spaces from the margin has a line that starts left of those spaces. The
/// scanner may then part from CommonMark, as the examples below show.
fn has_outdented_line(text: &str) -> bool {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    Parser::new(text).into_offset_iter().any(|(event, range)| {
        let start = lines::line_start(text, range.start);
        let margin = &text[start..range.start];
        let mut lines = text[start..].lines().skip(1).filter(|line| !line.is_empty());
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
            && (1..4).contains(&margin.len())
            && indent(margin) == margin.len()
            && lines.by_ref().take(text[range].lines().count()).any(|line| indent(line) < margin.len())
    })
}

/// Lines that mostly go on in the containers of the line before, since a fence seldom holds anything otherwise.
fn document() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let marks = vec![
        "> ", ">", " > ", "- ", "* ", "+   ", "-", "-\t", "1. ", "2. ", "10) ", "1.      ", " ", "  ", "   ", "    ", "\t",
    ];
    #[rustfmt::skip]
    let texts = vec![
        "```sh exec", "```sh exec", "````sh exec", "~~~sh exec", "```sh", "```", "```", "````", "~~~", "``` ", "", "", "",
        "text", "a `b", "# title", "---", "===", "* * *", "\tx", "  x",
    ];
    let line = (0..10usize, prop::collection::vec(prop::sample::select(marks), 0..3), prop::sample::select(texts));
    prop::collection::vec(line, 1..12).prop_map(|lines| {
        let (mut document, mut margin) = (String::new(), Vec::<String>::new());
        for (choice, marks, text) in lines {
            margin.truncate(if choice < 3 { choice } else { margin.len() });
            let marks = if choice < 5 { &marks[..] } else { &[] };
            document.extend([&margin.concat(), &marks.concat(), text, "\n"]);
            margin.extend(marks.iter().map(|mark| mark.replace(|mark| !matches!(mark, '>' | '\t'), " ")));
        }
        document
    })
}

#[test]
fn fences_are_where_commonmark_has_them_and_hold_the_same() {
    let filled = Cell::new(0);
    proptest!(crate::seeded(20_000), |(text in document())| {
        if !has_outdented_line(&text) {
            let expected = by_commonmark(&text);
            filled.set(filled.get() + expected.iter().filter(|(_, content)| !content.is_empty()).count());
            for ending in ["\n", "\r\n", "\r"] {
                prop_assert_eq!(&by_scanner(&text.replace('\n', ending)), &expected, "{:?}", ending);
            }
        }
    });
    assert!(filled.get() > 5000, "{filled:?}");
}

#[test]
fn a_script_that_is_written_from_the_margin_is_taken_as_it_stands() {
    for (text, code, doubts) in [
        ("  ```py exec\nif a:\n  b\n  ```\n", "if a:\n  b\n", 0),
        ("1. a\n   ```sh exec\n   cat <<E\nb\nE\n   ```\n", "   cat <<E\nb\nE\n", 1),
        ("- a\n  ```sh exec\n  b\n```\n", "  b\n", 1),
        ("- a\n  ```sh exec\n  b\n- c\n  ```sh\n  ```\n", "b\n", 1),
    ] {
        assert_eq!(blocks(text).iter().map(Block::code).collect::<Vec<_>>(), [code], "{text}");
        assert_eq!(scan_with_doubts(text, 0).unwrap().1.len(), doubts, "{text}");
    }
}

#[test]
fn lines_inside_tags_and_comments_are_no_markdown() {
    assert_eq!(by_scanner("<A\n> ```sh exec\n</A>"), []);
    assert_eq!(by_scanner("<!--\n- a\n-->\n    ```sh exec\n"), []);
    assert_eq!(by_scanner("<A b='\n\n' />\n2. ```sh exec\n   a\n"), [(4, "a\n".into())]);
}

#[test]
fn fences_that_would_each_reread_the_rest_are_refused() {
    let text: String = (3..1500).rev().map(|length| format!("- a\n  {}\n", "`".repeat(length))).collect();
    assert_eq!(scan(&text, 0).unwrap_err().code, "limit");
}

fn verbatim(text: &str) -> Result<Verbatim, Problem> {
    Verbatim::of(scan(text, 0).unwrap().iter().find_map(Node::element).unwrap(), text)
}

#[test]
fn verbatim_text_is_the_same_in_any_container() {
    let element = "<A>\n\n````diff\n {a} \\{\n\n> </A>\n```\n````\n\n</A>\n";
    for (first, later) in [("", ""), ("  ", "  "), ("- ", "  "), ("> ", "> "), ("> 10. ", ">     "), ("- > ", "  > ")] {
        for ending in ["\n", "\r\n", "\r"] {
            let text = first.to_owned() + &element.replace('\n', &format!("{ending}{later}"));
            let found = verbatim(&text).unwrap();
            assert_eq!(found.text, " {a} \\{\n\n> </A>\n```\n", "{text:?}");
            assert_eq!([0, 2].map(|line| found.line(line, &text).of(&text)), [" {a} \\{", "> </A>"], "{text:?}");
        }
    }
    assert_eq!(verbatim("<A>\n```\na\rb\n```\n</A>").unwrap().text, "a\rb\n");
}

#[test]
fn verbatim_text_has_nothing_beside_it() {
    for (text, complaint) in [
        ("> <A>\n>\n> </A>", "has none"),
        ("<A>>\n```\n```\n</A>", "beside"),
        ("> <A>\n> a\n> ```\n> ```\n> </A>", "beside"),
        ("> <A>\n> ```\n> a\nb\n</A>", "beside"),
        ("<A>\n```\n```\n```\n```\n</A>", "beside"),
        ("- <A>\n  ```\n  a\nb\n  ```\n  </A>", "left of its list item"),
        ("- <A>\n  ```sh exec\n  ```\n  </A>", "would run"),
    ] {
        assert!(verbatim(text).unwrap_err().message.contains(complaint), "{text}");
    }
}
