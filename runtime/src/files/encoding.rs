//! Takes a file's byte order mark and encoding off for an edit, and puts them back on.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE};

pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8, or any other encoding that has no mark. The bytes are kept as they are.
    Unmarked,
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The encoding, and the content as UTF-8 with no mark. `None` is for binary data.
    pub fn take_off(bytes: &[u8]) -> Option<(Self, Cow<'_, [u8]>)> {
        let utf16 = |decoder: &'static encoding_rs::Encoding, rest| {
            Some(decoder.decode_without_bom_handling_and_without_replacement(rest)?.into_owned().into_bytes().into())
        };
        let (encoding, content): (_, Cow<'_, [u8]>) = match bytes {
            [0xef, 0xbb, 0xbf, rest @ ..] => (Self::Utf8, rest.into()),
            [0xff, 0xfe, rest @ ..] => (Self::Utf16Le, utf16(UTF_16LE, rest)?),
            [0xfe, 0xff, rest @ ..] => (Self::Utf16Be, utf16(UTF_16BE, rest)?),
            _ => (Self::Unmarked, bytes.into()),
        };
        memchr::memchr(0, &content).is_none().then_some((encoding, content))
    }

    /// A mark that the content brings along is not written twice.
    pub fn put_on(self, content: Vec<u8>) -> Vec<u8> {
        let unmarked = content.strip_prefix(BOM).unwrap_or(&content);
        let utf16 = |bytes_of: fn(u16) -> [u8; 2]| {
            std::iter::once(0xfeff).chain(String::from_utf8_lossy(unmarked).encode_utf16()).flat_map(bytes_of).collect()
        };
        match self {
            Self::Unmarked => content,
            Self::Utf8 => [BOM, unmarked].concat(),
            Self::Utf16Le => utf16(u16::to_le_bytes),
            Self::Utf16Be => utf16(u16::to_be_bytes),
        }
    }
}
