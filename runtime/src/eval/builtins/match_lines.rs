//! `<Each>` over the matches of a Grep, where its content only prints their members.
//!
//! That is how a search is shown, and there may be a million matches. Rendering the content for each, with a scope and a
//! JSON object, would take longer than the search.

use std::fmt::Write;

use crate::eval::{Call, Stop};
use crate::files::Match;
use crate::syntax::Node;
use crate::syntax::template::{self, Piece};

/// After so many matches, deadlines and other invocations get their turn.
const MATCHES_AT_ONCE: usize = 64;

/// The content of the element, read once.
pub struct Template<'a>(Vec<Part<'a>>);

enum Part<'a> {
    Text(&'a str),
    Path,
    Line,
    MatchedText,
}

impl<'a> Template<'a> {
    /// `None` unless the content is only prose, whose references are all to those members of `item`.
    pub fn of(call: &Call<'a>, item: &str) -> Option<Self> {
        let ([Node::Text(span)], context) = (call.element.nodes(), call.context) else { return None };
        if context.must_be_exact(span.start) || context.raise_deferred(*span).is_err() {
            return None;
        }
        let part = |piece| match piece {
            Piece::Text(text) => Some(Part::Text(text)),
            Piece::Binding(reference) if reference.root() == item => {
                match reference.members().collect::<Vec<_>>()[..] {
                    ["path"] => Some(Part::Path),
                    ["line"] => Some(Part::Line),
                    ["text"] => Some(Part::MatchedText),
                    _ => None,
                }
            }
            Piece::Binding(_) | Piece::Meta(_) | Piece::Prop(_) => None,
        };
        template::in_prose(&context.source()[*span]).map(part).collect::<Option<_>>().map(Self)
    }

    pub async fn render(&self, matches: &[Match], call: &Call<'_>) -> Result<(), Stop> {
        let mut rendered = String::new();
        for some in matches.chunks(MATCHES_AT_ONCE) {
            tokio::task::consume_budget().await;
            rendered.clear();
            for found in some {
                self.write(found, &mut rendered);
            }
            call.context.emit(&rendered).await?;
        }
        Ok(())
    }

    fn write(&self, found: &Match, rendered: &mut String) {
        for part in &self.0 {
            match part {
                Part::Text(text) => rendered.push_str(text),
                Part::Path => rendered.push_str(&found.path),
                Part::Line => _ = write!(rendered, "{}", found.line),
                Part::MatchedText => rendered.push_str(&found.text),
            }
        }
    }
}
