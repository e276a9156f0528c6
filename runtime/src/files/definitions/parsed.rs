//! Finds definitions with tree-sitter.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::grammar::{CALLBACK, Grammar, Named, VARIABLE, is_preamble};
use super::{Definition, LineSpan, prefix, short_name};

/// A syntax tree takes some fifty times the memory of its text.
const MAX_PARSED_BYTES: usize = 2 << 20;
/// Sound code of that size takes well under this. Recovering from errors can take time that is quadratic.
const MAX_TIME: Duration = Duration::from_secs(3);

/// `None` if the text is too large, too slow to parse, or mostly not of this language. Given the lines that are
/// `wanted`, it may leave out the definitions that hold none of them.
pub(super) fn find(
    grammar: Grammar,
    text: &str,
    wanted: Option<&[usize]>,
    cancel: &CancellationToken,
) -> Option<Vec<Definition>> {
    if text.len() > MAX_PARSED_BYTES {
        return None;
    }
    let start = wanted.and_then(|lines| prefix::through_line(grammar, text, *lines.last()?));
    let tree = match start.map(|start| parse(grammar, start, cancel)) {
        Some(Some(tree)) if !tree.root_node().has_error() => tree,
        Some(None) => return None,
        _ => parse(grammar, text, cancel)?,
    };
    // Whether a text with errors is of this language is judged from all of it.
    let wanted = wanted.filter(|_| !tree.root_node().has_error());
    // Recovering from an error loses Python's blocks, which its indentation still shows.
    if grammar == Grammar::Python && tree.root_node().has_error() {
        return None;
    }
    let mut finder = Finder { grammar, text, wanted, found: Vec::new(), open: Vec::new(), preamble: None };
    let mut cursor = tree.walk();
    let (mut broken_until, mut broken_bytes) = (0, 0);
    loop {
        let node = cursor.node();
        if node.is_error() && node.start_byte() >= broken_until {
            broken_until = node.end_byte();
            broken_bytes += node.byte_range().len();
        }
        let is_leaf = finder.visit(node);
        if !is_leaf && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                let is_lost = broken_bytes > text.len() / 2 && finder.found.len() < 2;
                return (!is_lost).then_some(finder.found);
            }
        }
    }
}

fn parse(grammar: Grammar, text: &str, cancel: &CancellationToken) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&grammar.language()).ok()?;
    let started = Instant::now();
    let mut watch = |_: &ParseState| match cancel.is_cancelled() || started.elapsed() > MAX_TIME {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let mut read = |offset, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut watch)))
}

struct Finder<'a> {
    grammar: Grammar,
    text: &'a str,
    wanted: Option<&'a [usize]>,
    found: Vec<Definition>,
    /// The definitions around the node at hand, the innermost last.
    open: Vec<Open>,
    /// The latest run of comments and attributes that have their lines to themselves.
    preamble: Option<LineSpan>,
}

struct Open {
    end_byte: usize,
    kind: &'static str,
    /// What the definitions inside it are named after.
    prefix: Option<String>,
}

impl Finder<'_> {
    /// Takes the nodes in the order of the text. Tells whether what is inside this one can be passed over.
    fn visit(&mut self, node: Node<'_>) -> bool {
        if !node.is_named() {
            return true;
        }
        while self.open.pop_if(|open| open.end_byte <= node.start_byte()).is_some() {}
        if is_preamble(node.kind()) {
            self.note_preamble(node);
            return true;
        }
        if self.can_pass_over(node) {
            return true;
        }
        if let Some(named) = self.grammar.definition(node, self.text) {
            self.add(node, &named);
        }
        false
    }

    fn can_pass_over(&self, node: Node<'_>) -> bool {
        let Some(wanted) = self.wanted else { return false };
        let lines = self.with_preamble(lines_of(node));
        wanted.get(wanted.partition_point(|line| *line < lines.first)).is_none_or(|line| *line > lines.last)
    }

    fn note_preamble(&mut self, node: Node<'_>) {
        let mut before = self.text.as_bytes()[..node.start_byte()].iter().rev();
        if before.find(|byte| !matches!(byte, b' ' | b'\t')).is_some_and(|byte| *byte != b'\n') {
            return;
        }
        let lines = self.with_preamble(lines_of(node));
        self.preamble = Some(lines);
    }

    fn with_preamble(&self, lines: LineSpan) -> LineSpan {
        let above = self.preamble.filter(|above| above.last + 1 >= lines.first);
        LineSpan { first: above.map_or(lines.first, |above| above.first.min(lines.first)), ..lines }
    }

    fn add(&mut self, node: Node<'_>, named: &Named<'_>) {
        let outer = self.open.last();
        if named.kind == VARIABLE && outer.is_some_and(|outer| outer.kind != "module") {
            return;
        }
        let text_of = |bytes| short_name(self.text.get(bytes).unwrap_or_default());
        let own_name = text_of(named.name.start_byte()..named.name_end);
        if own_name.is_empty() {
            return;
        }
        let owner = named.owner.map(|owner| text_of(owner.byte_range()));
        let name = match owner.as_ref().or(outer.and_then(|outer| outer.prefix.as_ref())) {
            Some(function) if named.kind == CALLBACK => format!("{function} {own_name}"),
            Some(prefix) => format!("{prefix}.{own_name}"),
            None => own_name.clone(),
        };
        let is_method = named.kind == "function"
            && outer.is_some_and(|outer| matches!(outer.kind, "class" | "impl" | "trait" | "interface"));
        let kind = if is_method { "method" } else { named.kind };
        let lines = self.with_preamble(lines_of(node));
        let name_line = named.name.start_position().row + 1;
        self.found.push(Definition { name, kind: kind.into(), lines, name_line });

        // The methods of `Display for Port` are named after `Port`.
        let prefix = own_name.rsplit(" for ").next().filter(|_| kind != CALLBACK).map(str::to_owned);
        self.open.push(Open { end_byte: node.end_byte(), kind, prefix });
    }
}

/// Some nodes take in the line break that ends them.
fn lines_of(node: Node<'_>) -> LineSpan {
    let (first, end) = (node.start_position().row + 1, node.end_position());
    LineSpan { first, last: (end.row + usize::from(end.column > 0)).max(first) }
}
