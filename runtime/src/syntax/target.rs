//! Targets: running one section of a document, as in `DOC#Release/Publish`.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::lines::{ends_line, line_start};
use super::{Node, Span};

const ENCODED: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'/').add(b'*');
/// A heading is part of every target below it, so only this many of its bytes count.
const MAX_HEADING: usize = 512;

/// The sections of a document, by the headings that stand outside every element.
pub struct Outline {
    sections: Vec<Section>,
    /// Whether the first section is the title, which is no level of a target.
    titled: bool,
    body: Span,
}

struct Section {
    heading: String,
    rank: usize,
    start: usize,
    parent: Option<usize>,
}

impl Outline {
    pub fn of(text: &str, nodes: &[Node]) -> Self {
        let body = Span::new(nodes.first().map_or(text.len(), |first| first.span().start), text.len());
        let mut sections = Vec::<Section>::new();
        let (mut depth, mut in_heading) = (0, false);
        for (event, range) in Parser::new(&prose_only(text, nodes)).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    let rank = level as usize;
                    let earlier = std::iter::successors(sections.len().checked_sub(1), |at| sections[*at].parent);
                    let parent = earlier.into_iter().find(|at| sections[*at].rank < rank);
                    let start = line_start(text, body.start + range.start);
                    sections.push(Section { heading: String::new(), rank, start, parent });
                    (depth, in_heading) = (1, true);
                }
                Event::Start(_) => depth += 1,
                Event::End(end) => (depth, in_heading) = (depth - 1, in_heading && !matches!(end, TagEnd::Heading(_))),
                Event::Text(words) | Event::Code(words) if in_heading => {
                    if let Some(Section { heading, .. }) = sections.last_mut() {
                        heading.push_str(&words[..words.floor_char_boundary(MAX_HEADING - heading.len())]);
                    }
                }
                _ => {}
            }
        }
        let titled = sections.iter().filter(|section| section.parent.is_none()).count() == 1;
        Self { sections, titled, body }
    }

    /// Every target, spelled as it is selected.
    pub fn targets(&self) -> Vec<String> {
        self.selectable().map(|index| self.spelled(index)).collect()
    }

    /// The nodes that `target` runs, or why it selects no single section.
    pub fn select(&self, nodes: Vec<Node>, target: &str) -> Result<Vec<Node>, String> {
        let pattern: Vec<&str> = target.split('/').collect();
        let matching: Vec<usize> = self.selectable().filter(|index| matches(&pattern, &self.levels(*index))).collect();
        let list =
            |indices: Vec<usize>| indices.iter().take(20).map(|at| self.spelled(*at)).collect::<Vec<_>>().join(", ");
        let chosen = match matching[..] {
            [chosen] => chosen,
            [] if self.selectable().next().is_none() => return Err("the document has no sections to select".into()),
            [] => {
                return Err(format!(
                    "no section matches `{target}`. The targets are: {}",
                    list(self.selectable().collect())
                ));
            }
            _ => return Err(format!("`{target}` matches more than one section: {}", list(matching))),
        };

        let start_of = |index: usize| self.sections.get(index).map_or(self.body.end, |section| section.start);
        let subsections =
            self.sections[chosen + 1..].iter().take_while(|later| later.rank > self.sections[chosen].rank);
        let mut kept = vec![Span::new(start_of(chosen), start_of(chosen + 1 + subsections.count()))];
        kept.extend(
            self.ancestry(chosen).skip(1).map(|ancestor| Span::new(start_of(ancestor), start_of(ancestor + 1))),
        );
        kept.push(Span::new(self.body.start, start_of(0)));
        kept.reverse();
        Ok(nodes.into_iter().flat_map(|node| clip(node, &kept)).collect())
    }

    fn selectable(&self) -> std::ops::Range<usize> {
        usize::from(self.titled)..self.sections.len()
    }

    /// A section, then its ancestors.
    fn ancestry(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |at| self.sections[*at].parent)
    }

    fn levels(&self, index: usize) -> Vec<&str> {
        let levels = self.ancestry(index).filter(|at| self.selectable().contains(at));
        let mut levels: Vec<&str> = levels.map(|at| self.sections[at].heading.trim()).collect();
        levels.reverse();
        levels
    }

    fn spelled(&self, index: usize) -> String {
        let levels = self.levels(index).into_iter().map(|level| utf8_percent_encode(level, ENCODED).to_string());
        levels.collect::<Vec<_>>().join("/")
    }
}

/// The body with all but its top-level text blanked out, offsets unchanged.
fn prose_only(text: &str, nodes: &[Node]) -> String {
    let mut prose = String::new();
    for node in nodes {
        let (span, is_text) = (node.span(), matches!(node, Node::Text(_)));
        for (at, character) in span.of(text).char_indices() {
            match character {
                // The parser takes a lone CR for a line end in some places and not in others.
                _ if ends_line(text.as_bytes(), span.start + at) => prose.push('\n'),
                _ if is_text => prose.push(character),
                _ => prose.extend(std::iter::repeat_n(' ', character.len_utf8())),
            }
        }
    }
    prose
}

fn clip(node: Node, kept: &[Span]) -> Vec<Node> {
    let span = node.span();
    if matches!(node, Node::Text(_)) {
        let parts = kept.iter().map(|kept| Span::new(kept.start.max(span.start), kept.end.min(span.end)));
        return parts.filter(|part| part.start < part.end).map(Node::Text).collect();
    }
    kept.iter().any(|kept| (kept.start..kept.end).contains(&span.start)).then_some(node).into_iter().collect()
}

fn matches(pattern: &[&str], levels: &[&str]) -> bool {
    match pattern {
        [] => levels.is_empty(),
        ["**", rest @ ..] => {
            let rest = &rest[rest.iter().take_while(|level| **level == "**").count()..];
            (0..=levels.len()).any(|skipped| matches(rest, &levels[skipped..]))
        }
        [first, rest @ ..] => {
            levels.first().is_some_and(|level| level_matches(first, level) && matches(rest, &levels[1..]))
        }
    }
}

fn level_matches(pattern: &str, heading: &str) -> bool {
    let parts: Vec<_> = pattern.split('*').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    crate::base::wildcard::matches(&parts, heading)
}
