//! Keeps text that the run has altered out of files, paths and commands.
//!
//! JavaScript can take a text anywhere, so it is not followed. What was put in place of the real thing is remembered
//! instead, and looked for in what is about to leave.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{RenderContext, Stop};
use crate::base::json;

const REPLACEMENT: &str = "\u{fffd}";
const WORDS: [&str; 3] = ["undefined", "null", "[object Object]"];
/// No shorter run of digits is ever rounded.
const LONG_DIGITS: usize = 15;

/// Each substitute, with the file and line that first made it.
#[derive(Default)]
pub struct Substitutes(RefCell<HashMap<String, String>>);

impl RenderContext<'_> {
    /// Whether the text, prop or block at this offset may end in a file, a path or a command.
    pub fn must_be_exact(self, offset: usize) -> bool {
        self.unit.exact.contains(&offset)
    }

    /// Notes what JavaScript at that offset has made: one of the [`WORDS`], or a number from some digits.
    pub(super) fn note_made(self, made: &str, offset: usize) {
        if WORDS.contains(&made) { self.note_substitute(made, offset) } else { self.note_integers(made, offset) }
    }

    /// Notes the integers that are rounded when this text is read as JSON or JavaScript.
    pub fn note_integers(self, text: &str, offset: usize) {
        for rounded in long_digits(text).filter_map(json::rounded_integer) {
            long_digits(&rounded).for_each(|digits| self.note_substitute(digits, offset));
        }
    }

    /// Notes the bytes that were not UTF-8 in a text from outside.
    pub fn note_decoded(self, text: &str, offset: usize) {
        if text.contains(REPLACEMENT) {
            self.note_substitute(REPLACEMENT, offset);
        }
    }

    fn note_substitute(self, substitute: &str, offset: usize) {
        let place = || format!("{}:{}", self.source().name, self.source().position(offset).0);
        self.run.substitutes.0.borrow_mut().entry(substitute.to_owned()).or_insert_with(place);
    }

    /// `what` names the text in the error.
    pub fn refuse_altered(self, what: &str, text: &str) -> Result<(), Stop> {
        self.refuse_substitutes(what, text, [REPLACEMENT].into_iter().chain(WORDS))
    }

    /// In a path, U+FFFD is how `<Glob>` spells a name that is not UTF-8.
    pub fn refuse_altered_path(self, what: &str, path: &str) -> Result<(), Stop> {
        self.refuse_substitutes(what, path, WORDS.into_iter())
    }

    fn refuse_substitutes<'t>(
        self,
        what: &str,
        text: &'t str,
        words: impl Iterator<Item = &'t str>,
    ) -> Result<(), Stop> {
        let made = self.run.substitutes.0.borrow();
        if made.is_empty() {
            return Ok(());
        }
        let mut present = words.filter(|word| text.contains(word)).chain(long_digits(text));
        let Some((substitute, place)) = present.find_map(|found| made.get_key_value(found)) else { return Ok(()) };
        let advice = match substitute.as_str() {
            "undefined" => "for a value that does not exist. Correct its name, or give a default with `?? \"\"`",
            "null" => "for a value that is null, such as a missing optional file. Give a default with `?? \"\"`",
            "[object Object]" => "for an object. Use one of its members, or `JSON.stringify(value, null, 2)`",
            REPLACEMENT => {
                "for bytes that are not UTF-8. Let a command work on those bytes, or convert them with `iconv`"
            }
            _ => {
                "for an integer with more digits than JavaScript keeps. Put that in quotes, or edit its text with `<File.Edit>`"
            }
        };
        Err(Stop::raise("inexact", format!("{what} holds `{substitute}`, which {place} made {advice}")))
    }
}

fn long_digits(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_digit()).filter(|digits| digits.len() >= LONG_DIGITS)
}

pub(super) fn list_in_command(written: &str) -> Stop {
    let path = crate::base::abridged(written.trim_matches(['{', '}']));
    let message = format!(
        "`{{{path}}}` is a list, which a command would get as one word with commas in it. Put the block in \
         `<Each in={{{path}}} let=\"item\">` and write `{{item}}`, or make one text of it with \
         `<Let as=\"text\" value={{{path}.join(\",\")}} />`"
    );
    Stop::raise("inexact", message)
}

/// For a reference that stands for nothing, or for what has no text.
pub(super) fn no_exact_text(written: &str) -> Stop {
    let written = crate::base::abridged(written);
    let message = format!(
        "`{written}` is undefined, null or an object here, so it has no text for a file, a path or a command. Give it a \
         `default`, bind it with `?? \"\"` in a `<Let>` or test it with `<If>`, write null or an object with `<Json value={written} />`, or write `\\{written}` to keep \
         it as it is"
    );
    Stop::raise("inexact", message)
}
