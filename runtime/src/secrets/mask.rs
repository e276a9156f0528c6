//! Replaces passwords in what an agent reads: values that look generated, under a telling key or in a URL.
//!
//! A vendor's token is left as it is, so that the gate still ends planning for it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memrchr;
use regex::bytes::Regex;

use super::assignment::{self, OpenEnd, Value, is_name_byte, may_follow_name};
use super::key_name::{KEYWORDS, KeyName};
use super::randomness::is_generated_password;
use super::{tokens, url};

/// What an agent reads in place of a value that it may not see.
pub const MASK: &str = "[masked-by-xmd]";

/// A longer run of letters is data, and no name.
const LONGEST_NAME: usize = 80;

static STARTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("(?i-u){KEYWORDS}|://")).expect("it is valid"));

/// Whether `text` holds the mask. Written to a file, it would replace the real value.
pub fn has_mask(text: &str) -> bool {
    text.contains(MASK)
}

/// A whole text with its passwords masked. It keeps its lines.
pub fn masked(text: &str) -> Cow<'_, str> {
    Masker::default().mask_text(text)
}

/// Masks a text that comes in parts, each of whole lines.
#[derive(Debug, Default)]
pub struct Masker {
    /// The last line ended in a key, whose value may be on the next.
    open_key: Option<(KeyName, OpenEnd)>,
}

impl Masker {
    pub fn mask_text<'a>(&mut self, lines: &'a str) -> Cow<'a, str> {
        match self.mask(lines.as_bytes()) {
            Cow::Borrowed(_) => lines.into(),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    pub fn mask<'a>(&mut self, lines: &'a [u8]) -> Cow<'a, [u8]> {
        let passwords = self.find(lines);
        if passwords.is_empty() {
            return lines.into();
        }
        let mut masked = Vec::with_capacity(lines.len());
        let mut copied = 0;
        for password in passwords {
            masked.extend_from_slice(&lines[copied..password.start]);
            masked.extend_from_slice(MASK.as_bytes());
            copied = password.end;
        }
        masked.extend_from_slice(&lines[copied..]);
        masked.into()
    }

    /// In order, and apart from one another.
    fn find(&mut self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if text.is_empty() {
            return found;
        }
        if let Some((key, end)) = self.open_key.take() {
            found.extend(assignment::value_on_own_line(text, 0, end).and_then(|value| password(text, key, &value)));
        }
        let mut at = found.last().map_or(0, |password| password.end);
        while let Some(start) = STARTS.find_at(text, at) {
            let candidate;
            if start.as_bytes() == b"://" {
                at = start.end();
                candidate = url::generated_password(&text[at..]).map(|range| at + range.start..at + range.end);
            } else {
                let name = name_around(text, start.start());
                at = name.end;
                candidate = self.after_name(text, name);
            }
            if let Some(password) = candidate {
                at = password.end;
                found.push(password);
            }
        }
        found.retain(|password| !is_token(text, password));
        found
    }

    fn after_name(&mut self, text: &[u8], name: Range<usize>) -> Option<Range<usize>> {
        // The dashes of `PRIVATE KEY-----` open a block, whose lines the gate must see as they are.
        if name.len() > LONGEST_NAME || text[name.end - 1] == b'-' || !may_follow_name(*text.get(name.end)?) {
            return None;
        }
        let key = KeyName::of(&text[name.clone()])?;
        let value = match assignment::open_end(text, name.end) {
            Some((end, next_line)) if next_line == text.len() => {
                self.open_key = Some((key, end));
                return None;
            }
            Some((end, next_line)) => assignment::value_on_own_line(text, next_line, end)?,
            None => assignment::value_after(text, name)?,
        };
        password(text, key, &value)
    }
}

fn password(text: &[u8], key: KeyName, value: &Value) -> Option<Range<usize>> {
    let beginning = String::from_utf8_lossy(value.beginning(text));
    (key.admits(&beginning) && is_generated_password(&beginning, value.is_quoted())).then(|| value.range(text))
}

fn name_around(text: &[u8], at: usize) -> Range<usize> {
    let before = text[..at].iter().rev().take(LONGEST_NAME).take_while(|byte| is_name_byte(**byte)).count();
    let after = text[at..].iter().take_while(|byte| is_name_byte(**byte)).count();
    at - before..at + after
}

/// Some of the gate's rules go by the key too, as `AccountKey=` does.
fn is_token(text: &[u8], password: &Range<usize>) -> bool {
    let lead = password.start.saturating_sub(tokens::PREFIX_REACH);
    let start = memrchr(b'\n', &text[lead..password.start]).map_or(lead, |newline| lead + newline + 1);
    !matches!(tokens::find(&text[start..password.end]), Ok(None))
}
