//! Names content by its SHA-256.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, str};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

/// Large content is read in pieces of this size.
const PIECE: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(pub [u8; 32]);

impl Id {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Reads `source` to its end, and shows each piece to `visit`.
    pub fn of_stream(mut source: impl Read, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        let mut piece = Vec::with_capacity(16 << 10);
        while (&mut source).take(PIECE).read_to_end(&mut piece)? > 0 {
            hasher.update(&piece);
            visit(&piece)?;
            piece.clear();
        }
        Ok(Self(hasher.finalize().into()))
    }

    pub fn parse(digits: &str) -> Option<Self> {
        let byte = |pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
        let bytes: Option<Vec<u8>> = digits.as_bytes().chunks(2).map(byte).collect();
        bytes?.try_into().ok().map(Self)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Deserialize::deserialize(deserializer).map(Self);
        }
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("not a SHA-256"))
    }
}

pub fn hash(bytes: &[u8]) -> String {
    Id::of(bytes).to_string()
}

pub fn hash_of_file(path: &Path) -> io::Result<String> {
    // Opening a named pipe would block.
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    Ok(Id::of_stream(File::open(path)?, |_| Ok(()))?.to_string())
}
