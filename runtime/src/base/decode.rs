//! The one place where bytes become text: UTF-8, or UTF-16 with a byte order mark.

use encoding_rs::{DecoderResult, Encoding, UTF_8};

/// The byte order mark.
pub(crate) const BOM: &str = "\u{feff}";

/// For text that did not come through a [`Decoder`], which drops the mark itself.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// Bytes that are not text in an encoding that xmd reads.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} at line {line}, column {column}. {}", .cause.finding(), .cause.fix())]
#[non_exhaustive]
pub struct NotText {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    pub(crate) cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    NotUtf8,
    BrokenUtf16,
    Nul,
}

impl Cause {
    fn finding(self) -> &'static str {
        match self {
            Self::NotUtf8 => "a byte that is not UTF-8",
            Self::BrokenUtf16 => "half a UTF-16 character",
            Self::Nul => "a NUL byte",
        }
    }

    fn fix(self) -> &'static str {
        match self {
            Self::NotUtf8 => "It may be in a legacy code page such as Windows-1252: save it as UTF-8",
            Self::BrokenUtf16 => "It may have been cut short: save it again, as UTF-8",
            Self::Nul => "It is binary data, UTF-32, or UTF-16 without a byte order mark: give a text file in UTF-8",
        }
    }
}

/// Decodes a whole text exactly: UTF-8, less its byte order mark, or UTF-16 with one.
pub fn decode(bytes: Vec<u8>) -> Result<String, NotText> {
    decode_slice(&bytes)
}

pub(crate) fn decode_slice(bytes: &[u8]) -> Result<String, NotText> {
    let (mut decoder, mut text) = (Decoder::new(), String::new());
    let replaced = decoder.push(bytes, true, &mut text);
    let Some((at, cause)) = decoder.first_fault(&text, replaced) else { return Ok(text) };
    let last_line = text[..at].rsplit('\n').next().unwrap_or_default();
    Err(NotText { line: text[..at].matches('\n').count() + 1, column: last_line.chars().count() + 1, cause })
}

/// Decodes a text in chunks that may end anywhere.
#[derive(Debug)]
pub struct Decoder(encoding_rs::Decoder);

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

impl Decoder {
    /// For UTF-8, or whatever a byte order mark announces. The mark is dropped.
    pub fn new() -> Self {
        Self(UTF_8.new_decoder())
    }

    /// The same for a text whose sender has named its character set. An unknown name means UTF-8.
    pub fn for_charset(name: &str) -> Self {
        Self(Encoding::for_label(name.as_bytes()).unwrap_or(UTF_8).new_decoder())
    }

    /// For UTF-8 in which a byte order mark is a character like any other, as in a command's output.
    pub fn keeping_bom() -> Self {
        Self(UTF_8.new_decoder_without_bom_handling())
    }

    /// A whole text, with U+FFFD for what cannot be decoded.
    pub fn lossy(mut self, bytes: &[u8]) -> String {
        let mut text = String::new();
        self.push(bytes, true, &mut text);
        text
    }

    /// Appends the text of `bytes`, with U+FFFD for what cannot be decoded. Gives the offset in `text` of the first
    /// such replacement. Not to be called again after `last`.
    pub fn push(&mut self, mut bytes: &[u8], last: bool, text: &mut String) -> Option<usize> {
        // The library touches every page of spare capacity on each call, so it is lent a buffer of bounded size.
        let mut buffer = String::with_capacity(bytes.len().min(16 << 10) + 16);
        let mut first_replaced = None;
        text.reserve(bytes.len());
        loop {
            buffer.clear();
            let (result, read) = self.0.decode_to_string_without_replacement(bytes, &mut buffer, last);
            bytes = &bytes[read..];
            text.push_str(&buffer);
            match result {
                DecoderResult::InputEmpty => return first_replaced,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => {
                    first_replaced.get_or_insert(text.len());
                    text.push(char::REPLACEMENT_CHARACTER);
                }
            }
        }
    }

    /// Appends the text of a file's next bytes, up to the first sign that it is no text. A stray byte among UTF-8 is
    /// no such sign, and becomes U+FFFD.
    pub(crate) fn feed(&mut self, bytes: &[u8], last: bool, text: &mut String) -> Result<(), Cause> {
        let start = text.len();
        let replaced = self.push(bytes, last, text).filter(|_| self.0.encoding() != UTF_8);
        let Some((at, cause)) = self.first_fault(&text[start..], replaced.map(|at| at - start)) else { return Ok(()) };
        text.truncate(start + at);
        Err(cause)
    }

    fn first_fault(&self, text: &str, replaced: Option<usize>) -> Option<(usize, Cause)> {
        let malformed = if self.0.encoding() == UTF_8 { Cause::NotUtf8 } else { Cause::BrokenUtf16 };
        let nul = memchr::memchr(0, text.as_bytes()).map(|at| (at, Cause::Nul));
        nul.into_iter().chain(replaced.map(|at| (at, malformed))).min_by_key(|(at, _)| *at)
    }
}
