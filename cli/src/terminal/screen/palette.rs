//! The colours of code.
//!
//! A changed line has both of its colours set, so it can be read even if the terminal's background was guessed wrong.

use std::env;

use console::Style;
use xmd_actors::front_end::DiffLine;

use super::syntax::Token;
use crate::terminal::look::PLAIN;

#[derive(Debug, Clone, Copy, Default)]
pub struct Palette {
    is_light: bool,
    has_true_colour: bool,
}

impl Palette {
    pub fn for_terminal(is_light: bool) -> Self {
        Self { is_light, has_true_colour: env::var("COLORTERM").is_ok_and(|it| it == "truecolor" || it == "24bit") }
    }

    /// `is_marked` is for the words that changed within a line.
    pub fn style(self, role: DiffLine, token: Token, is_marked: bool) -> Style {
        // Among the 256 colours: for a dark tint, for a light one, and for no tint on either background.
        let [on_dark, on_light, untinted] = match token {
            Token::Plain if role == DiffLine::Context => return PLAIN,
            Token::Plain => [255, 234, 0],
            Token::Comment => [249, 241, 244],
            Token::Keyword => [211, 126, 169],
            Token::String => [222, 94, 136],
            Token::Constant => [183, 55, 98],
            Token::Function => [117, 25, 32],
            Token::Type => [86, 23, 30],
        };
        let (indexed, [red, green, blue]) = match (role, self.is_light, is_marked) {
            (DiffLine::Context, ..) => return PLAIN.color256(untinted),
            (DiffLine::Added, false, false) => (22, [16, 50, 28]),
            (DiffLine::Added, false, true) => (28, [26, 100, 48]),
            (DiffLine::Added, true, false) => (194, [220, 250, 226]),
            (DiffLine::Added, true, true) => (157, [160, 232, 176]),
            (DiffLine::Removed, false, false) => (52, [66, 22, 26]),
            (DiffLine::Removed, false, true) => (124, [140, 36, 42]),
            (DiffLine::Removed, true, false) => (224, [255, 230, 228]),
            (DiffLine::Removed, true, true) => (217, [255, 184, 182]),
        };
        let text = PLAIN.color256(if self.is_light { on_light } else { on_dark });
        if self.has_true_colour { text.on_true_color(red, green, blue) } else { text.on_color256(indexed) }
    }
}
