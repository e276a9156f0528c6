//! Replaces passwords in what an agent reads: values that look generated, under a telling key or in a login.
//!
//! A vendor's token is left as it is, so that the gate still ends planning for it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memrchr;
use regex::bytes::Regex;

use super::assignment::{self, OpenEnd, Value, compile, gap, is_name_byte, may_follow_name};
use super::key_name::{KEYWORDS, KeyName};
use super::{login, tokens, url};

/// What an agent reads in place of a value that it may not see.
pub const MASK: &str = "[masked-by-xmd]";

/// A longer run of letters is data, and no name.
const LONGEST_NAME: usize = 80;

/// For a text in small letters. A pattern that ignores case has so many spellings that its search is eight times slower.
static STARTS: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{KEYWORDS}|://")));
static LOGIN_MARKS: LazyLock<Regex> = LazyLock::new(|| compile(login::MARKS));
/// In the block of a Terraform variable, the start of its default or the end of the block.
static DEFAULT_OR_END: LazyLock<Regex> = LazyLock::new(|| compile(r#"(?m)\b(default)[ \t]*=[ \t]*|^\}|variable ""#));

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
    /// The last line was in the block of a Terraform variable, whose default may follow.
    open_variable: Option<KeyName>,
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
        if text.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_named(text);
        let mut at = 0;
        while let Some(mark) = LOGIN_MARKS.find_at(text, at) {
            let password = login::password_at(text, mark.range());
            at = password.as_ref().map_or(0, |password| password.end).max(mark.end());
            found.extend(password);
        }
        found.retain(|password| !is_token(text, password));
        found.sort_unstable_by_key(|password| password.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        found
    }

    /// Those under a name, and those in a URL.
    fn find_named(&mut self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if let Some((key, end)) = self.open_key.take() {
            found.extend(assignment::value_on_own_line(text, 0, end).and_then(|value| value.password(text, key)));
        }
        let mut at = found.last().map_or(0, |password| password.end);
        if let Some(key) = self.open_variable.take() {
            found.extend(self.default_of_variable(text, 0, key));
        }
        let in_small_letters = text.to_ascii_lowercase();
        while let Some(start) = STARTS.find_at(&in_small_letters, at) {
            let candidate;
            if start.as_bytes() == b"://" {
                at = start.end();
                candidate = url::generated_password(&text[at..]).map(|range| at + range.start..at + range.end);
            } else {
                let name = name_around(text, start.start());
                at = name.end;
                let Some(key) = key_name(text, &name) else { continue };
                if text[..name.start].ends_with(b"variable \"") && gap(text, at).starts_with(b"\" {") {
                    found.extend(self.default_of_variable(text, at, key));
                    continue;
                }
                candidate = self.after_name(text, name, key);
            }
            if let Some(password) = candidate {
                at = password.end;
                found.push(password);
            }
        }
        found
    }

    fn after_name(&mut self, text: &[u8], name: Range<usize>, key: KeyName) -> Option<Range<usize>> {
        match assignment::open_end(text, name.end) {
            Some((end, next_line)) if next_line == text.len() => {
                self.open_key = Some((key, end));
                None
            }
            Some((end, next_line)) => assignment::value_on_own_line(text, next_line, end)?.password(text, key),
            None => {
                let fallback = || assignment::fallback_after(text, name.end)?.password(text, key);
                let value = assignment::value_after(text, name.clone());
                value.and_then(|value| value.password(text, key)).or_else(fallback)
            }
        }
    }

    fn default_of_variable(&mut self, text: &[u8], from: usize, key: KeyName) -> Option<Range<usize>> {
        let Some(found) = DEFAULT_OR_END.captures_at(text, from) else {
            self.open_variable = Some(key);
            return None;
        };
        found.get(1)?;
        Value::at(text, found.get_match().end())?.password(text, key)
    }
}

fn key_name(text: &[u8], name: &Range<usize>) -> Option<KeyName> {
    // The dashes of `PRIVATE KEY-----` open a block, whose lines the gate must see as they are.
    if name.len() > LONGEST_NAME || text[name.end - 1] == b'-' || !may_follow_name(*text.get(name.end)?) {
        return None;
    }
    KeyName::of(&text[name.clone()])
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
