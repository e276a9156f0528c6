mod fences;
mod frontmatter;

use proptest::prelude::*;
use serde_json::json;

use super::*;

/// The tree in brief: `Name(children)` or `Name/` for an element, `[block]`, `!` for a broken tag, and text as it is.
fn shape(text: &str) -> String {
    fn brief(nodes: &[Node], text: &str) -> String {
        let one = |node: &Node| match node {
            Node::Text(span) => span.of(text).to_owned(),
            Node::Element(element) if element.children.is_none() => format!("{}/", element.name),
            Node::Element(element) => format!("{}({})", element.name, brief(element.nodes(), text)),
            Node::Block(block) => format!("[{}]", block.code()),
            Node::Broken(_) => "!".to_owned(),
        };
        nodes.iter().map(one).collect()
    }
    brief(&scan(text, 0).unwrap(), text)
}

#[test]
fn elements_and_blocks_are_found() {
    for (text, expected) in [
        ("a<A>b<B.C_1 />c</A >d", "aA(bB.C_1/c)d"),
        ("<A><A>x</A></A>", "A(A(x))"),
        ("<A\r\n  b = 'x>'\r\n/>", "A/"),
        ("<div>\\<A /></div>\n    <B />", "<div>\\A/</div>\n    B/"),
        ("<File path=\"a\">Arc<File></File>", "File(Arc<File>)"),
        ("<A>Vec<T></A>", "A(Vec<T>)"),
        ("` <A />\n\n`", "` A/\n\n`"),
        ("<!-- <A />", "<!-- A/"),
        ("a\n   ~~~sh exec\r\n x\r\n~~~~ \r\nb", "a\n[x\r\n]b"),
        ("````sh exec\n```\n<A />", "[```\n<A />]"),
        ("<A b=c />", "!<A b=c />"),
        ("<A b=\"c\">", "!<A b=\"c\">"),
        ("<A b={[}] />", "!<A b={[}] />"),
    ] {
        assert_eq!(shape(text), expected);
    }
}

#[test]
fn what_hides_a_tag_or_is_none_stays_text() {
    for text in [
        "Vec<String> a <Plan of action </A> <a /> < A />",
        "``a ` <A />\nb``",
        "<!--\n<A />\n```sh exec\nx\n```\n-->",
        "```exec\n<A />\n```",
        "~~~\n```\n<A />",
        "    ```sh exec",
    ] {
        assert_eq!(shape(text), text);
    }
}

#[test]
fn an_expression_ends_at_its_own_brace() {
    for code in [
        "{a: '}'}.a",
        "`}${`}`}` + b",
        "/[}/]/.test(a)",
        "(a) / 2 + '/}'",
        "() => { if (a) /}/.test(b) }",
        "a /* } */",
        "a // }\n",
        "a // }\r",
        "a // }\u{2028}",
    ] {
        let text = format!("<A b={{{code}}} />}}");
        let nodes = scan(&text, 0).unwrap();
        let written = nodes[0].element().map(|element| &element.attributes[0].value);
        assert!(matches!(written, Some(Written::Expression(found)) if found.code.of(&text) == code), "{code}");
    }
}

#[test]
fn attributes_have_their_values_and_the_last_of_a_name_wins() {
    let nodes = scan(r#"<A d="first" a b="x\"&amp;" c={[1, {d: null}]} d='last' />"#, 0).unwrap();
    let attributes = nodes[0].element().unwrap().attributes.iter();
    let values: Vec<_> = attributes.map(|attribute| (&attribute.name, attribute.value.literal())).collect();
    assert_eq!(json!(values), json!([["a", true], ["b", "x\\\"&amp;"], ["c", [1, {"d": null}]], ["d", "last"]]));
}

#[test]
fn each_limit_holds_exactly() {
    let elements = |depth| "<A>".repeat(depth) + &"</A>".repeat(depth);
    assert!(scan(&elements(256), 0).is_ok());
    assert_eq!(scan(&elements(257), 0).unwrap_err().code, "limit");

    let brackets = |depth| format!("<A b={{{}{}}} />", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(shape(&brackets(128)), "A/");
    let text = brackets(129);
    assert!(matches!(&scan(&text, 0).unwrap()[0], Node::Broken(tag) if tag.problem(&text).code == "limit"));
}

#[test]
fn tags_that_would_each_reread_the_rest_are_refused() {
    for flood in ["<A b={/* ", "<A b={()/[} "] {
        assert_eq!(scan(&(flood.repeat(2000) + "}"), 0).unwrap_err().code, "limit", "{flood}");
    }
}

#[test]
fn javascript_that_would_take_quadratic_time_to_check_is_refused() {
    let refusal = |code: String| script::analyse_block(&code).err().map(|problem| problem.code);
    for (opening, closing) in [("(a=", ")"), ("{var a;", "}"), ("a=>", ""), ("a:", ""), ("for(let a;;)", "")] {
        assert_eq!(refusal(opening.repeat(300) + "1" + &closing.repeat(300)), Some("limit"), "{opening}");
    }
    for long in ["!".repeat(50_000) + "a", "a+".repeat(50_000) + "a", "f((a) => [a / 2]);".repeat(5000)] {
        assert_eq!(refusal(long), None);
    }
    assert_eq!(refusal(format!("/{}/", "(".repeat(20_000))), Some("javascript"));
}

#[test]
fn generated_text_is_cut_without_the_javascript_parser() {
    let text = "<A b={() => { if (a) /]/.test(b) }} />";
    assert!(matches!(scan(text, 0).unwrap()[0], Node::Element(_)));
    assert!(matches!(scan_generated(text).unwrap()[0], Node::Broken(_)));
}

#[test]
fn a_long_heading_does_not_lengthen_every_target_below_it() {
    let text = format!("# Title\n## {}\n### Part\n", "x".repeat(9000));
    assert_eq!(target::Outline::of(&text, &scan(&text, 0).unwrap()).targets()[1], "x".repeat(512) + "/Part");
}

/// Asserts that each node starts where the one before it ended, and gives the end of the last.
fn tile(text: &str, nodes: &[Node], start: usize) -> usize {
    nodes.iter().fold(start, |at, node| {
        assert_eq!(node.span().start, at);
        if let Some(element) = node.element() {
            let closer = element.children.as_ref().map_or(String::new(), |_| format!("</{}>", element.name));
            let rest = &text[tile(text, element.nodes(), element.tag.end)..element.span.end];
            assert_eq!(rest.split_whitespace().collect::<String>(), closer);
        }
        node.span().end
    })
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "<A>", "</A>", "<B c='d'>", "</B>", "<A />", "<A", " b=", " b={", "{...", "/>", ">", "{", "}", "(", ")", "[", "]",
    "\"", "'", "`", "``", "\n```", "\n~~~", "sh exec\n", "js eval\n", "<!--", "-->", "/", "/*", "${", "\\", "\n",
    "\r\n", " ", "# ", "a", "é", "🚢", "\u{a0}",
];

pub(crate) fn fragments() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(FRAGMENTS), 0..40).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn text_with_no_elements_comes_back_byte_for_byte(text in "([-a-z<>/{}`~!=\"'\\\\ \r\né🚢]|Vec<T>|<!--|\n```){1,60}") {
        let nodes = scan(&text, 0).unwrap();
        prop_assert!(matches!(nodes[..], [Node::Text(span)] if span.of(&text) == text));
    }

    #[test]
    fn nodes_tile_any_text(text in fragments()) {
        for nodes in [scan(&text, 0).unwrap(), scan_generated(&text).unwrap()] {
            prop_assert_eq!(tile(&text, &nodes, 0), text.len());
        }
    }
}
