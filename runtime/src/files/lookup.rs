//! What a provider finds at a path that is about to be changed.

use std::collections::HashMap;
use std::sync::Arc;

use super::FileVersion;
use crate::base::Refusal;

/// The answer for one path.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Lookup {
    /// The path leads to a regular file, or to where one could be.
    Found(FileEntry),
    /// It leads to a directory, to a hidden file, out of the workspace, or to something else that may not be touched.
    Refused(Refusal),
    /// The provider does not say.
    Unsupported,
}

/// The file to which a path leads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FileEntry {
    /// The file's own path in the workspace, with every link followed. Where case is folded, it is spelled as it is
    /// stored, and all the spellings of one missing file in one call get the same.
    pub path: String,
    /// That path with its last name as it was asked for, where case is folded and that differs. A provider that sets
    /// this must be able to move a file from one spelling to another.
    pub other_spelling: Option<String>,
    /// The workspace's own directory, by which the names in a pasted diff that start above it are judged.
    pub workspace: Option<Arc<str>>,
    /// Whether it is there, and what it holds.
    pub presence: Presence,
    /// Whether it has no write bit.
    pub read_only: bool,
    /// If the last name of the path that was asked for is a link: that link's own path, and the link.
    pub link: Option<(String, FileVersion)>,
    /// The own path of every link on the way.
    pub links_followed: Vec<String>,
    /// For a file that has other names: its device and inode.
    pub hard_link: Option<(u64, u64)>,
    /// A number that is sure to be another once the file has changed, if the provider has one.
    pub stamp: Option<u64>,
}

impl FileEntry {
    /// A writable file that is reached through no link.
    pub fn new(path: impl Into<String>, presence: Presence) -> Self {
        Self {
            path: path.into(),
            other_spelling: None,
            workspace: None,
            presence,
            read_only: false,
            link: None,
            links_followed: Vec::new(),
            hard_link: None,
            stamp: None,
        }
    }

    /// Its size in bytes, if it exists.
    pub fn size(&self) -> Option<u64> {
        match &self.presence {
            Presence::Missing | Presence::BelowFile => None,
            Presence::Unread(size) => Some(*size),
            Presence::Read(version) => Some(version.content.len() as u64),
        }
    }
}

/// Whether a file is there.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Presence {
    /// It is not, and could be created.
    Missing,
    /// It is not, because one of its parents is a file.
    BelowFile,
    /// It has this many bytes, which is more than were asked for.
    Unread(u64),
    /// It holds this.
    Read(FileVersion),
}

/// What was found at each path, by the path as it is written.
pub type Lookups = HashMap<String, Lookup>;

/// The bytes of content that were read.
pub fn total_bytes(lookups: &Lookups) -> usize {
    let read = |lookup: &Lookup| match lookup {
        Lookup::Found(FileEntry { presence: Presence::Read(version), .. }) => version.content.len(),
        _ => 0,
    };
    lookups.values().map(read).sum()
}
