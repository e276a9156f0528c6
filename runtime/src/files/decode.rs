//! Turns bytes into text, whole or as they arrive, and says why when they are not text.

use encoding_rs::{DecoderResult, UTF_8};

/// Bytes that are not text in an encoding that xmd reads.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} at line {line}, column {column}. {}", .cause.finding(), .cause.fix())]
#[non_exhaustive]
pub struct NotText {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    pub(super) cause: Cause,
}

/// The likeliest reason why bytes are not text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    LegacyCodePage,
    Utf16WithoutBom,
    BrokenUtf16,
    Utf32,
    Binary,
}

impl Cause {
    fn finding(self) -> &'static str {
        match self {
            Self::LegacyCodePage => "a byte that is not UTF-8",
            Self::Utf16WithoutBom => "UTF-16 without a byte order mark",
            Self::BrokenUtf16 => "half a UTF-16 character",
            Self::Utf32 => "UTF-32",
            Self::Binary => "binary data",
        }
    }

    fn fix(self) -> &'static str {
        match self {
            Self::LegacyCodePage => "It may be in a legacy code page such as Windows-1252: save it as UTF-8",
            Self::Utf16WithoutBom | Self::Utf32 => "Save it as UTF-8",
            Self::BrokenUtf16 => "It may have been cut short: save it again, as UTF-8",
            Self::Binary => "Text has no NUL bytes: choose a text file",
        }
    }
}

/// Decodes a whole text: UTF-8, less its byte order mark, or UTF-16 with one. Plain UTF-8 is not copied.
pub fn decode(bytes: Vec<u8>) -> Result<String, NotText> {
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') && !text.contains('\0') => return Ok(text),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let mut text = String::new();
    match Decoder::new().feed(&bytes, true, &mut text) {
        Ok(()) => Ok(text),
        Err(cause) => {
            let last_line = text.rsplit('\n').next().unwrap_or_default();
            Err(NotText { line: text.matches('\n').count() + 1, column: last_line.chars().count() + 1, cause })
        }
    }
}

/// Decodes a text in chunks that may end anywhere.
#[derive(Debug)]
pub(super) struct Decoder {
    inner: encoding_rs::Decoder,
    /// The first bytes, from which the cause of a fault is guessed.
    head: Vec<u8>,
}

impl Decoder {
    const HEAD: usize = 64;

    pub fn new() -> Self {
        Self { inner: UTF_8.new_decoder(), head: Vec::new() }
    }

    /// Appends the text of `bytes` to `text`, up to the first fault. Not to be called again after `last` or a fault.
    pub fn feed(&mut self, mut bytes: &[u8], last: bool, text: &mut String) -> Result<(), Cause> {
        self.head.extend(bytes.iter().take(Self::HEAD - self.head.len()));
        let start = text.len();
        let malformed = loop {
            text.reserve(bytes.len() + 16);
            let (result, read) = self.inner.decode_to_string_without_replacement(bytes, text, last);
            bytes = &bytes[read..];
            match result {
                DecoderResult::OutputFull => {}
                DecoderResult::InputEmpty => break false,
                DecoderResult::Malformed(..) => break true,
            }
        };
        let nul = memchr::memchr(0, &text.as_bytes()[start..]);
        if let Some(at) = nul {
            text.truncate(start + at);
        }
        if malformed || nul.is_some() { Err(self.cause(nul.is_some())) } else { Ok(()) }
    }

    fn cause(&self, nul: bool) -> Cause {
        if self.head.starts_with(b"\xff\xfe\0\0") || self.head.starts_with(b"\0\0\xfe\xff") {
            return Cause::Utf32;
        }
        if self.inner.encoding() != UTF_8 {
            return if nul { Cause::Binary } else { Cause::BrokenUtf16 };
        }
        // In UTF-16, Latin text has a NUL in every other byte, and always on the same side.
        let nuls = |side| self.head.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
        let (fewer, more) = (nuls(0).min(nuls(1)), nuls(0).max(nuls(1)));
        if fewer == 0 && more >= 2 && more * 4 > self.head.len() {
            Cause::Utf16WithoutBom
        } else if nul || more > 0 {
            Cause::Binary
        } else {
            Cause::LegacyCodePage
        }
    }
}
