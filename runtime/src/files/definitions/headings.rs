//! Finds the sections of Markdown.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::{Definition, LineSpan, short_name};

/// A section runs up to the next heading that is not below its own.
pub(super) fn find(text: &str) -> Vec<Definition> {
    let last_line = text.lines().count();
    let mut found = Vec::<Definition>::new();
    let mut open = Vec::<(HeadingLevel, usize)>::new();
    let (mut line, mut counted_to) = (1, 0);
    for (event, bytes) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        let Event::Start(Tag::Heading { level, .. }) = event else { continue };
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_to..bytes.start]).count();
        counted_to = bytes.start;
        while let Some((_, index)) = open.pop_if(|(outer, _)| *outer >= level) {
            let section = &mut found[index].lines;
            section.last = section.first.max(line - 1);
        }
        open.push((level, found.len()));
        let name = short_name(title(&text[bytes]));
        let lines = LineSpan { first: line, last: last_line };
        found.push(Definition { name, kind: "heading".into(), lines, name_line: line });
    }
    found
}

/// The first line of a heading, less its marks.
fn title(heading: &str) -> &str {
    let title = heading.lines().next().unwrap_or_default().trim_start_matches('#').trim_end();
    title.trim_end_matches('#').strip_suffix(' ').unwrap_or(title)
}
