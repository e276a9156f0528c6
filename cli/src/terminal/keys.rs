//! Turns the terminal's bytes into keys.
//!
//! The line editors on offer block in a read that a deadline or a signal cannot end, or draw on stdout.

use std::io::{self, Read};
use std::time::Duration;

use super::Tty;
use crate::base::unix::is_readable_within;

/// How soon a resize, or a question that is abandoned, is noticed.
pub const POLL: Duration = Duration::from_millis(100);
/// The bytes of one key come closer together than this, so an Escape with nothing behind it is the key itself.
const SEQUENCE_GAP: Duration = Duration::from_millis(50);
/// A paste that never says it has ended must not swallow every later key.
const PASTE_GAP: Duration = Duration::from_secs(2);
/// Nobody types this soon after Enter, so whatever comes was pasted with it.
const TYPING_GAP: Duration = Duration::from_millis(20);
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// With a lower-case letter.
    Ctrl(char),
    Alt(char),
    Enter,
    AltEnter,
    Escape,
    Tab,
    BackTab,
    Backspace,
    AltBackspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    WordLeft,
    WordRight,
    Home,
    End,
    PageUp,
    PageDown,
    /// Text that the terminal marked as pasted, with `\n` between its lines. It never counts as keys.
    Paste(String),
    /// The window was resized, or the job is back in the foreground.
    Redraw,
    /// The terminal's answer to a question about its colours.
    Report(String),
    /// Its answer to the question of what it is.
    Attributes,
    Unknown,
}

pub struct Keyboard<'a> {
    tty: &'a Tty,
    size: (usize, usize),
    after_return: bool,
}

impl<'a> Keyboard<'a> {
    pub fn new(tty: &'a Tty) -> Self {
        Self { tty, size: tty.size(), after_return: false }
    }

    /// Waits for a key. Unlike a read, this ends if the question is abandoned.
    pub fn next(&mut self) -> io::Result<Key> {
        loop {
            if let Some(key) = self.next_within(POLL)? {
                return Ok(key);
            }
        }
    }

    pub fn next_within(&mut self, wait: Duration) -> io::Result<Option<Key>> {
        // A resize comes first, so that no key answers a screen that was never drawn.
        if std::mem::replace(&mut self.size, self.tty.size()) != self.size {
            return Ok(Some(Key::Redraw));
        }
        let Some(first) = self.byte(wait)? else { return Ok(None) };
        let ends_crlf = std::mem::replace(&mut self.after_return, first == b'\r') && first == b'\n';
        (!ends_crlf).then(|| decode(first, &mut |wait| self.byte(wait))).transpose()
    }

    /// Whether the last key came in a paste that the terminal did not mark.
    pub fn is_in_mid_paste(&self) -> io::Result<bool> {
        self.has_more_within(TYPING_GAP)
    }

    pub fn has_more_within(&self, wait: Duration) -> io::Result<bool> {
        is_readable_within(self.tty.device(), wait)
    }

    /// One at a time, so that what is typed for the next question is left for it.
    fn byte(&self, wait: Duration) -> io::Result<Option<u8>> {
        let is_ready = self.has_more_within(wait)?;
        if self.tty.is_abandoned() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let mut byte = [0];
        is_ready.then(|| self.tty.device().read_exact(&mut byte).map(|()| byte[0])).transpose()
    }
}

/// Gives the next byte, if it comes within that time.
type More<'a> = dyn FnMut(Duration) -> io::Result<Option<u8>> + 'a;

fn decode(first: u8, more: &mut More) -> io::Result<Key> {
    Ok(match first {
        b'\r' | b'\n' => Key::Enter,
        b'\t' => Key::Tab,
        0x08 | 0x7f => Key::Backspace,
        0x1b => match more(SEQUENCE_GAP)? {
            None | Some(0x1b) => Key::Escape,
            Some(b'[' | b'O') => sequence(more)?,
            Some(b']') => Key::Report(report(more)?),
            Some(b'\r' | b'\n') => Key::AltEnter,
            Some(0x08 | 0x7f) => Key::AltBackspace,
            Some(letter) => Key::Alt(letter.into()),
        },
        0x01..=0x1a => Key::Ctrl((b'a' + first - 1).into()),
        _ => {
            let mut bytes = vec![first];
            for _ in 1..first.leading_ones().min(4) {
                bytes.extend(more(SEQUENCE_GAP)?);
            }
            let character = str::from_utf8(&bytes).ok().and_then(|text| text.chars().next());
            character.filter(|character| !character.is_control()).map_or(Key::Unknown, Key::Char)
        }
    })
}

/// Reads a sequence to its end even if it is unknown, or its last letter would pass for a key.
fn sequence(more: &mut More) -> io::Result<Key> {
    let mut parameters = String::new();
    let last = loop {
        match more(SEQUENCE_GAP)? {
            Some(byte @ 0x20..=0x3f) => parameters.push(byte.into()),
            Some(byte) => break byte,
            None => return Ok(Key::Unknown),
        }
    };
    let with_ctrl_or_alt = matches!(parameters.as_str(), "1;3" | "1;5" | "1;9");
    Ok(match (parameters.as_str(), last) {
        (_, b'A') => Key::Up,
        (_, b'B') => Key::Down,
        (_, b'C') if with_ctrl_or_alt => Key::WordRight,
        (_, b'D') if with_ctrl_or_alt => Key::WordLeft,
        (_, b'C') => Key::Right,
        (_, b'D') => Key::Left,
        (_, b'H') | ("1" | "7", b'~') => Key::Home,
        (_, b'F') | ("4" | "8", b'~') => Key::End,
        (_, b'c') => Key::Attributes,
        (_, b'Z') => Key::BackTab,
        ("3", b'~') => Key::Delete,
        ("5", b'~') => Key::PageUp,
        ("6", b'~') => Key::PageDown,
        ("200", b'~') => Key::Paste(pasted(more)?),
        _ => Key::Unknown,
    })
}

/// It may come late, and its letters must not pass for keys then.
fn report(more: &mut More) -> io::Result<String> {
    let mut report = String::new();
    loop {
        match more(SEQUENCE_GAP)? {
            None | Some(0x07) => return Ok(report),
            Some(0x1b) => return more(SEQUENCE_GAP).map(|_backslash| report),
            Some(byte) => report.push(byte.into()),
        }
    }
}

fn pasted(more: &mut More) -> io::Result<String> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(PASTE_END)
        && let Some(byte) = more(PASTE_GAP)?
    {
        bytes.push(byte);
    }
    let text = String::from_utf8_lossy(bytes.strip_suffix(PASTE_END).unwrap_or(&bytes));
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The keys that a terminal means by these bytes.
#[cfg(test)]
pub fn typed(bytes: impl AsRef<[u8]>) -> Vec<Key> {
    let mut bytes = bytes.as_ref().iter().copied();
    std::iter::from_fn(|| Some(decode(bytes.next()?, &mut |_| Ok(bytes.next())).unwrap())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_terminals_spelling_of_a_key_is_understood() {
        assert_eq!(typed("\x1b[H\x1bOH\x1b[1~\x1b[7~"), vec![Key::Home; 4]);
        let expected = [Key::WordLeft, Key::Alt('f'), Key::Ctrl('w'), Key::Char('日'), Key::Delete, Key::Escape];
        assert_eq!(typed("\x1b[1;5D\x1bf\x17日\x1b[3~\x1b"), expected);
    }

    #[test]
    fn no_part_of_an_unknown_sequence_or_a_paste_becomes_a_key() {
        assert_eq!(typed(b"\x1b[?1;2a\xc2\x9b\x80\xe6"), vec![Key::Unknown; 4]);
        assert_eq!(typed("\x1b[200~a\r\nb\r\x1b[201~\r"), [Key::Paste("a\nb\n".into()), Key::Enter]);
        assert_eq!(typed("\x1b]11;rgb:a\x1b\\\x1b[?62c"), [Key::Report("11;rgb:a".into()), Key::Attributes]);
        assert_eq!(typed("\x1b[200~a\r"), [Key::Paste("a\n".into())]);
    }
}
