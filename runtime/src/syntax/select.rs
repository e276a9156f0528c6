//! The `select` prop of `<Let>`: one node of a Markdown text, by its mdast type.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TextMergeStream};

#[rustfmt::skip]
const TYPES: &[&str] = &[
    "blockquote", "break", "code", "delete", "emphasis", "heading", "html", "image", "inlineCode", "link", "list",
    "listItem", "paragraph", "strong", "table", "tableCell", "tableRow", "text", "thematicBreak",
];

pub struct Selector {
    kind: String,
    /// With no value, the attribute only has to exist.
    attributes: Vec<(String, Option<String>)>,
    first_child: bool,
}

impl Selector {
    pub fn parse(written: &str) -> Result<Self, String> {
        let invalid = || {
            let types = TYPES.join(", ");
            format!(
                "`select` is a node type, then any [attribute=value] and :first-child, as in code[lang=json]. The types are {types}"
            )
        };
        let (rest, first_child) =
            written.trim().strip_suffix(":first-child").map_or((written.trim(), false), |rest| (rest, true));
        let mut parts = rest.split('[');
        let kind = parts.next().filter(|kind| TYPES.contains(kind)).ok_or_else(invalid)?.to_owned();
        let attribute = |part: &str| {
            let inside = part.strip_suffix(']')?;
            let (name, value) = inside.split_once('=').map_or((inside, None), |(name, value)| (name, Some(value)));
            Some((name.trim().to_owned(), value.map(|value| value.trim().trim_matches(['"', '\'']).to_owned())))
        };
        Ok(Self { kind, attributes: parts.map(attribute).collect::<Option<_>>().ok_or_else(invalid)?, first_child })
    }

    /// The plain text of the first node that matches.
    pub fn first_in(&self, markdown: &str) -> Option<String> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
        let mut events = TextMergeStream::new(Parser::new_ext(markdown, options));
        let (mut is_first_child, mut opens_item) = (true, false);
        while let Some(event) = events.next() {
            // A tight list has no paragraph events, but mdast gives its items paragraphs.
            let starts_hidden_paragraph = opens_item && self.kind == "paragraph" && is_inline(&event);
            if starts_hidden_paragraph && self.attributes.is_empty() {
                return Some(std::iter::once(event).chain(events).take_while(is_inline).map(plain_text).collect());
            }
            if self.matches(&event) && (is_first_child || !self.first_child) {
                return Some(text_of_node(event, events));
            }
            (is_first_child, opens_item) = (matches!(event, Event::Start(_)), event == Event::Start(Tag::Item));
        }
        None
    }

    fn matches(&self, event: &Event<'_>) -> bool {
        let has = |(name, wanted): &(String, Option<String>)| {
            attribute(event, name).is_some_and(|actual| wanted.as_ref().is_none_or(|wanted| *wanted == actual))
        };
        kind(event) == self.kind && self.attributes.iter().all(has)
    }
}

fn kind(event: &Event<'_>) -> &'static str {
    match event {
        Event::Start(Tag::BlockQuote(_)) => "blockquote",
        Event::Start(Tag::CodeBlock(_)) => "code",
        Event::Start(Tag::Strikethrough) => "delete",
        Event::Start(Tag::Emphasis) => "emphasis",
        Event::Start(Tag::Heading { .. }) => "heading",
        Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => "html",
        Event::Start(Tag::Image { .. }) => "image",
        Event::Start(Tag::Link { .. }) => "link",
        Event::Start(Tag::List(_)) => "list",
        Event::Start(Tag::Item) => "listItem",
        Event::Start(Tag::Paragraph) => "paragraph",
        Event::Start(Tag::Strong) => "strong",
        Event::Start(Tag::Table(_)) => "table",
        Event::Start(Tag::TableCell) => "tableCell",
        Event::Start(Tag::TableHead | Tag::TableRow) => "tableRow",
        Event::Code(_) => "inlineCode",
        Event::HardBreak => "break",
        Event::Rule => "thematicBreak",
        Event::Text(_) => "text",
        _ => "",
    }
}

fn attribute(event: &Event<'_>, name: &str) -> Option<String> {
    let Event::Start(tag) = event else { return None };
    let value = match (tag, name) {
        (Tag::CodeBlock(CodeBlockKind::Fenced(info)), "lang") => info.split_whitespace().next()?.to_owned(),
        (Tag::CodeBlock(CodeBlockKind::Fenced(info)), "meta") => info.split_once(' ')?.1.trim().to_owned(),
        (Tag::Heading { level, .. }, "depth") => (*level as usize).to_string(),
        (Tag::List(start), "ordered") => start.is_some().to_string(),
        (Tag::List(start), "start") => start.as_ref()?.to_string(),
        (Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }, "url") => dest_url.to_string(),
        (Tag::Link { title, .. } | Tag::Image { title, .. }, "title") => title.to_string(),
        _ => return None,
    };
    Some(value).filter(|value| !value.is_empty())
}

fn is_inline(event: &Event<'_>) -> bool {
    use pulldown_cmark::TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    let end = match event {
        Event::Start(tag) => tag.to_end(),
        Event::End(end) => *end,
        other => return !matches!(other, Event::Rule),
    };
    matches!(end, Emphasis | Image | Link | Strikethrough | Strong)
}

fn text_of_node<'a>(first: Event<'a>, rest: impl Iterator<Item = Event<'a>>) -> String {
    let Event::Start(tag) = &first else { return plain_text(first) };
    let mut depth = 1;
    let inside = rest.take_while(|event| {
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        depth > 0
    });
    let text: String = inside.map(plain_text).collect();
    let is_literal = matches!(tag, Tag::CodeBlock(_) | Tag::HtmlBlock);
    text.strip_suffix('\n').filter(|_| is_literal).map(str::to_owned).unwrap_or(text)
}

fn plain_text(event: Event<'_>) -> String {
    match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => text.into_string(),
        Event::SoftBreak | Event::HardBreak => "\n".into(),
        _ => String::new(),
    }
}
