//! A path as it is stored. File names need not be UTF-8.

use std::borrow::Borrow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Ordered by its bytes, so a directory comes before all that is in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(OsString);

#[derive(Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Ok(Self(OsString::from_vec(<&[u8]>::deserialize(deserializer)?.to_vec())));
        }
        Ok(Self(match Spelling::deserialize(deserializer)? {
            Spelling::Text(text) => text.into(),
            Spelling::Bytes(bytes) => OsString::from_vec(bytes),
        }))
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            _ if !serializer.is_human_readable() => serializer.serialize_bytes(self.0.as_encoded_bytes()),
            Some(text) => serializer.serialize_str(text),
            None => serializer.collect_seq(self.0.as_encoded_bytes()),
        }
    }
}

impl Borrow<OsStr> for Name {
    fn borrow(&self) -> &OsStr {
        &self.0
    }
}

impl Name {
    pub fn new(path: impl Into<OsString>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.0)
    }

    pub fn join(&self, below: impl AsRef<Path>) -> Self {
        Self::new(self.path().join(below))
    }

    /// The directories that it is in, innermost first.
    pub fn parents(&self) -> impl Iterator<Item = &OsStr> {
        self.path().ancestors().skip(1).map(Path::as_os_str).filter(|parent| !parent.is_empty())
    }

    /// The way to it from `directory`, which starts at the same root.
    pub fn shown_from(&self, directory: &Self) -> String {
        let mut ways = directory.path().ancestors().enumerate();
        let way = ways.find_map(|(up, shared)| Some((up, self.path().strip_prefix(shared).ok()?)));
        let (up, down) = way.unwrap_or((0, self.path()));
        match format!("{}{}", "../".repeat(up), down.display()).trim_end_matches('/') {
            "" => ".".into(),
            shown => shown.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_not_text_keeps_its_bytes() {
        let names = [Name::new("a/é"), Name::new(OsString::from_vec(vec![b'a', 0xff]))];
        let stored = serde_json::to_string(&names).unwrap();
        assert_eq!(stored, r#"["a/é",[97,255]]"#);
        assert_eq!(serde_json::from_str::<[Name; 2]>(&stored).unwrap(), names);
    }

    #[test]
    fn a_path_is_shown_from_the_working_directory() {
        let shown = |path: &str, directory: &str| Name::new(path).shown_from(&Name::new(directory));
        assert_eq!([shown("a/b", ""), shown("a/b", "a"), shown("c", "a/b")], ["a/b", "b", "../../c"]);
        assert_eq!([shown("a", "a"), shown("a", "a/b")], [".", ".."]);
    }
}
