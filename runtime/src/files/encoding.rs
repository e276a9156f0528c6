//! How a file stores its text: its encoding and its line endings. A change keeps both.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE};
use memchr::memmem;

use super::FileVersion;
use crate::base::{BOM, decode_slice};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8, or any other encoding that has no mark. The bytes are kept as they are.
    Unmarked,
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// What the byte order mark at the start of a file announces.
    pub fn of(bytes: &[u8]) -> Self {
        match encoding_rs::Encoding::for_bom(bytes) {
            None => Self::Unmarked,
            Some((marked, _)) if marked == UTF_16LE => Self::Utf16Le,
            Some((marked, _)) if marked == UTF_16BE => Self::Utf16Be,
            Some(_) => Self::Utf8,
        }
    }

    /// The encoding, and the content with no mark and UTF-16 decoded. `None` is for binary data.
    pub fn take_off(bytes: &[u8]) -> Option<(Self, Cow<'_, [u8]>)> {
        let encoding = Self::of(bytes);
        let content: Cow<'_, [u8]> = match encoding {
            Self::Unmarked | Self::Utf8 => without_bom(bytes).into(),
            Self::Utf16Le | Self::Utf16Be => decode_slice(bytes).ok()?.into_bytes().into(),
        };
        memchr::memchr(0, &content).is_none().then_some((encoding, content))
    }

    /// A mark that the content brings along is not written twice.
    pub fn put_on(self, content: Vec<u8>) -> Vec<u8> {
        let marked = || [BOM.as_bytes(), without_bom(&content)].concat();
        let utf16 = |bytes_of: fn(u16) -> [u8; 2]| {
            String::from_utf8_lossy(&marked()).encode_utf16().flat_map(bytes_of).collect()
        };
        match self {
            Self::Unmarked => content,
            Self::Utf8 => marked(),
            Self::Utf16Le => utf16(u16::to_le_bytes),
            Self::Utf16Be => utf16(u16::to_be_bytes),
        }
    }
}

impl FileVersion {
    /// Its encoding in words, as far as a byte order mark tells it.
    pub fn encoding_name(&self) -> &'static str {
        match Encoding::of(&self.content) {
            Encoding::Unmarked => "text with no byte order mark",
            Encoding::Utf8 => "UTF-8 with a byte order mark",
            Encoding::Utf16Le => "UTF-16LE",
            Encoding::Utf16Be => "UTF-16BE",
        }
    }
}

/// An edit keeps bytes that are not UTF-8, so it cannot work on decoded text.
pub(super) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes)
}

/// How the lines of a text end.
#[derive(Debug, Clone, Copy)]
pub(super) struct LineEndings {
    /// LF for a text with no line break.
    pub commonest: &'static str,
    /// Whether it has both LF and CRLF.
    pub are_mixed: bool,
}

impl LineEndings {
    pub fn of(text: &[u8]) -> Self {
        let (all, with_cr) = (memchr::memchr_iter(b'\n', text).count(), memmem::find_iter(text, "\r\n").count());
        let commonest = match all {
            0 if text.contains(&b'\r') => "\r",
            _ if 2 * with_cr > all => "\r\n",
            _ => "\n",
        };
        Self { commonest, are_mixed: 0 < with_cr && with_cr < all }
    }
}
