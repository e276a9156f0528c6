//! Follows private-key blocks line by line, for readers that never hold a whole text.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Found, PRIVATE_KEY, has_mask};

/// Tools wrap a key at 64 to 76 columns, and people who paste one into source code seldom go below half of that.
const FULL_LINE: usize = 32;

/// Room for comment marks or a call ahead of the Base64, or for the headers of a key that has lost its line ends.
const MAX_LEAD: usize = 100;

/// What PEM, PGP and SSH2 put between the marker and the body.
const HEADERS: [&str; 7] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:", "Charset:", "Hash:", "Subject:"];

static LABEL: LazyLock<Finder> = LazyLock::new(|| Finder::new("PRIVATE KEY"));
static PUTTY: LazyLock<Finder> = LazyLock::new(|| Finder::new("Private-Lines: "));

/// Fed every line of a text in order, tells which ones are key material.
#[derive(Debug, Default, Clone)]
pub struct KeyBlocks {
    state: State,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
enum State {
    #[default]
    Outside,
    /// After an opening marker, which is a mere mention unless Base64 follows.
    Announced,
    /// The first line looked too regular for a key, so the second decides.
    Doubtful,
    Body,
}

pub(super) fn find(text: &[u8]) -> Option<Found> {
    if !has_marker(text) {
        return None;
    }
    let (mut blocks, mut at) = (KeyBlocks::default(), 0);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if blocks.is_key_material(line) {
            return Some(Found { rule: PRIVATE_KEY, at });
        }
        at += line.len();
    }
    None
}

impl KeyBlocks {
    /// Whether `text` neither holds key material nor changes what is said of later lines.
    pub fn can_skip(&self, text: &[u8]) -> bool {
        self.state == State::Outside && !has_marker(text)
    }

    /// Takes the next line, or its first 4 KiB, and tells whether it is part of the body of a private key.
    pub fn is_key_material(&mut self, line: &[u8]) -> bool {
        if self.can_skip(line) {
            return false;
        }
        // In a string of JSON or source code, `\n` ends a line of the key.
        let line = String::from_utf8_lossy(line).replace(r"\r", "").replace(r"\/", "/");
        let mut material = false;
        for (index, mut rest) in line.split(r"\n").enumerate() {
            let mut starts_line = index == 0;
            while let Some((before, after)) = rest.split_once("PRIVATE KEY") {
                let (ahead, label) = before.rsplit_once("----").unwrap_or((before, ""));
                material |= self.follow(ahead);
                let label = label.trim_start();
                let opens = label.starts_with("BEGIN ") && label.len() <= "BEGIN SSH2 ENCRYPTED ".len();
                self.state = if opens { State::Announced } else { State::Outside };
                rest = after.strip_prefix(" BLOCK").unwrap_or(after);
                starts_line = false;
            }
            // The code after a string, such as `".to_owned() +`, says nothing about the key.
            let is_code = !starts_line && rest.trim_start_matches(['-', ' ']).starts_with(['"', '\'']);
            if PUTTY.find(rest.as_bytes()).is_some() {
                self.state = State::Announced;
            } else if !is_code || full_line(rest).is_some() {
                material |= self.follow(rest);
            }
        }
        material
    }

    /// Takes text that holds no marker. A line that was masked must not seem to end the key.
    fn follow(&mut self, text: &str) -> bool {
        if self.state == State::Outside || is_blank(text) || has_mask(text) {
            return false;
        }
        self.state = match (self.state, full_line(text)) {
            (State::Body, Some(_)) => State::Body,
            (State::Body, None) if is_short_line(text) => State::Body,
            (_, Some(run)) if is_random(run) => State::Body,
            (State::Announced, _) if HEADERS.iter().any(|header| text.contains(header)) => State::Announced,
            (State::Announced, Some(_)) => State::Doubtful,
            _ => State::Outside,
        };
        self.state == State::Body
    }
}

/// Nothing, or a string with nothing in it so far, such as `b"",` or `out.push("`.
fn is_blank(text: &str) -> bool {
    let mut parts = text.split(['"', '\'']);
    match (parts.next(), parts.next()) {
        (Some(code), Some(string)) if code.len() < FULL_LINE => string.trim_matches('-').is_empty(),
        _ => !text.contains(|c: char| c.is_ascii_alphanumeric() || c == '}'),
    }
}

fn has_marker(text: &[u8]) -> bool {
    LABEL.find(text).is_some() || PUTTY.find(text).is_some()
}

/// The last long run of Base64 that starts near the start of the text. An earlier one may be a header's.
fn full_line(text: &str) -> Option<&[u8]> {
    let (mut start, mut last) = (0, None);
    for run in text.trim_start().as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte)) {
        if start > MAX_LEAD {
            break;
        }
        if run.len() >= FULL_LINE {
            last = Some(run);
        }
        start += run.len() + 1;
    }
    last
}

/// Base64 of random bytes is two fifths capitals and two fifths small letters. Paths, hashes and `XXXX` are not.
fn is_random(run: &[u8]) -> bool {
    let count = |is: fn(&u8) -> bool| run.iter().filter(|byte| is(byte)).count();
    count(u8::is_ascii_uppercase) * 5 >= run.len() && count(u8::is_ascii_lowercase) * 16 >= run.len()
}

/// The last line of a body, bare or in quotes.
fn is_short_line(text: &str) -> bool {
    let content =
        text.split(['"', '\'']).nth(1).filter(|string| string.contains(char::is_alphanumeric)).unwrap_or(text);
    let content = content.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    text.matches(['"', '\'']).count() <= 2 && content.chars().all(|c| c.is_ascii_alphanumeric() || "+/".contains(c))
}
