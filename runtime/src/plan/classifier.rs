//! Tells a draft from an information candidate. It executes nothing, validates nothing and alters nothing.

use std::borrow::Cow;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use crate::base::without_bom;
use crate::syntax::frontmatter;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Draft,
    Candidate,
}

pub fn classify(reply: &str) -> Class {
    let reply = without_bom(reply);
    let body = &reply[frontmatter::envelope(reply).map_or(0, |envelope| envelope.body_start)..];
    // The parser takes a lone CR for a line end in some places and not in others.
    let body =
        if body.contains('\r') { Cow::Owned(body.replace("\r\n", "\n").replace('\r', "\n")) } else { body.into() };
    // Most replies are requests, and need no parsing to show it.
    let could_be_heading =
        body.trim_start().starts_with('#') || body.lines().any(|line| line.trim_start().starts_with('='));
    if could_be_heading && starts_with_title(&body) { Class::Draft } else { Class::Candidate }
}

fn starts_with_title(body: &str) -> bool {
    let mut events = Parser::new(body).into_offset_iter();
    let Some((Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }), heading)) = events.next() else {
        return false;
    };
    // A link definition is a block too, but gives no event.
    let is_first = body[..heading.start].trim().is_empty();
    let mut inside =
        events.map(|(event, _)| event).take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    is_first && inside.any(|event| matches!(event, Event::Text(text) | Event::Code(text) if !text.trim().is_empty()))
}
