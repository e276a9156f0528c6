//! Nodes tile the text, and the check that follows the scan places each problem inside the document.

#![no_main]

use xmd_runtime::catalog::NoComponents;
use xmd_runtime::check::check;
use xmd_runtime::syntax::target::Outline;
use xmd_runtime::syntax::{Node, Source, scan};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match scan(text, 0) {
        Ok(nodes) => {
            assert_eq!(tile(text, &nodes, 0), text.len());
            Outline::of(text, &nodes).targets();
        }
        Err(problem) => assert_eq!(problem.code, "limit"),
    }
    let with_lf = text.replace("\r\n", " \n").replace('\r', "\n");
    for diagnostic in check(Source::new("fuzz.md", text.into()), &NoComponents).diagnostics {
        let line = with_lf.split('\n').nth(diagnostic.line - 1).expect("the line exists");
        assert!(diagnostic.column <= line.chars().count() + 1);
        assert!(diagnostic.render(false).contains(&diagnostic.code));
    }
});

/// Asserts that each node starts where the one before it ended, and gives the end of the last.
fn tile(text: &str, nodes: &[Node], start: usize) -> usize {
    nodes.iter().fold(start, |at, node| {
        let span = node.span();
        assert_eq!(span.start, at);
        assert!(text.get(span.start..span.end).is_some());
        if let Some(element) = node.element() {
            assert!(element.tag.of(text).starts_with(&format!("<{}", element.name)));
            let closer: String =
                text[tile(text, element.nodes(), element.tag.end)..span.end].split_whitespace().collect();
            assert_eq!(closer, element.children.as_ref().map_or(String::new(), |_| format!("</{}>", element.name)));
        }
        span.end
    })
}
