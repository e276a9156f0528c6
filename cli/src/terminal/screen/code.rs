//! Styles one line of code: its tokens, the tint of its role in a diff, and its changed words.

use std::ops::Range;

use console::Style;
use xmd_actors::front_end::DiffLine;

use super::palette::Palette;
use super::syntax::{Code, Highlighter, Token};
use crate::terminal::look::Look;

#[derive(Default)]
pub struct Painter {
    pub palette: Palette,
    pub highlighter: Highlighter,
}

pub struct CodeLine<'a> {
    pub text: &'a str,
    pub role: DiffLine,
    pub marks: &'a [Range<usize>],
    /// The code that it is part of, and its index there. Without that it has no syntax colours.
    pub place: Option<(&'a Code, usize)>,
}

impl Painter {
    /// The line behind a margin, as [`Look::hang`] gives it. A changed line is tinted to the edge.
    pub fn hang(&self, look: Look, first: &str, rest: &str, line: &CodeLine<'_>) -> String {
        let styled = self.spans(look, line);
        let spans: Vec<_> = styled.iter().map(|(style, text)| (style, *text)).collect();
        let is_tinted = look.colour && line.role != DiffLine::Context;
        let tint = is_tinted.then(|| self.palette.style(line.role, Token::Plain, false));
        look.hang_filled(first, rest, &spans, tint.as_ref())
    }

    fn spans<'a>(&self, look: Look, line: &CodeLine<'a>) -> Vec<(Style, &'a str)> {
        let place = line.place.filter(|_| look.colour);
        let tokens = place.map(|(code, index)| self.highlighter.tokens(code, index)).unwrap_or_default();
        let marks = line.marks.iter().flat_map(|mark| [mark.start, mark.end]);
        let mut cuts: Vec<_> =
            tokens.iter().map(|(start, _)| *start).chain(marks).chain([0, line.text.len()]).collect();
        cuts.retain(|cut| line.text.is_char_boundary(*cut));
        cuts.sort_unstable();
        cuts.dedup();
        let span = |ends: &[usize]| {
            let token = tokens.iter().rfind(|(start, _)| *start <= ends[0]).map_or(Token::Plain, |(_, token)| *token);
            let is_marked = line.marks.iter().any(|mark| mark.contains(&ends[0]));
            (self.palette.style(line.role, token, is_marked), &line.text[ends[0]..ends[1]])
        };
        cuts.windows(2).map(span).collect()
    }
}
