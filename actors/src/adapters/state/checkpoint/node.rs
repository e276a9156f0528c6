//! What is at a path, and a change from one such thing to another.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};
use xmd_runtime::protocol::{ChangeKind, ChangedFile};

use super::super::name::Name;
use super::id::Id;

pub type Tree = BTreeMap<Name, Node>;
pub type Changes = BTreeMap<Name, Change>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    File {
        stat: Stat,
        /// `None` if it is too large to keep, or cannot be read.
        content: Option<Id>,
    },
    Link(Name),
    Directory {
        mode: u32,
        /// Its user and group.
        #[serde(default)]
        owner: Option<(u32, u32)>,
    },
    /// Something that is not looked into: what git ignores, `.git` itself, a socket, a closed directory.
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stat {
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub size: u64,
    pub inode: u64,
    pub mtime: i64,
    pub ctime: i64,
}

impl Stat {
    pub fn of(metadata: &Metadata) -> Self {
        let nanoseconds = |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Self {
            mode: metadata.mode() & 0o7777,
            uid: metadata.uid(),
            gid: metadata.gid(),
            size: metadata.size(),
            inode: metadata.ino(),
            mtime: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            ctime: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Whether any write after `time` must show in these numbers. Two writes in one tick of the disk's clock do not.
    pub fn was_settled_at(&self, time: i64) -> bool {
        let counts_whole_seconds = self.ctime % 1_000_000_000 == 0;
        self.ctime.saturating_add(if counts_whole_seconds { 2_000_000_000 } else { 50_000_000 }) < time
    }
}

impl Node {
    pub fn content(&self) -> Option<Id> {
        if let Self::File { content, .. } = self { *content } else { None }
    }

    pub fn can_be_restored(&self) -> bool {
        !matches!(self, Self::Skipped | Self::File { content: None, .. })
    }
}

pub fn is_directory(node: Option<&Node>) -> bool {
    matches!(node, Some(Node::Directory { .. }))
}

/// Whether they are the same to a user. Times and inodes count only where the bytes are not known.
pub fn is_same(one: Option<&Node>, other: Option<&Node>) -> bool {
    match (one, other) {
        (Some(Node::File { stat: a, content: Some(one) }), Some(Node::File { stat: b, content: Some(other) })) => {
            a.mode == b.mode && one == other
        }
        (Some(Node::File { stat: a, .. }), Some(Node::File { stat: b, .. })) => {
            (a.mode, a.size, a.inode, a.mtime) == (b.mode, b.size, b.inode, b.mtime)
        }
        (Some(Node::Directory { mode: one, .. }), Some(Node::Directory { mode: other, .. })) => one == other,
        _ => one == other,
    }
}

/// The stored form of a change to one path. `None` is nothing there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    pub before: Option<Node>,
    pub after: Option<Node>,
    /// Set if someone else's work may lie between the two.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    /// Set if components alone made it, and no command.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edit: bool,
}

impl Change {
    pub fn new(before: Option<Node>, after: Option<Node>) -> Self {
        Self { before, after, shared: false, edit: false }
    }

    pub fn reversed(self) -> Self {
        Self { before: self.after, after: self.before, ..self }
    }

    pub fn is_nothing(&self) -> bool {
        is_same(self.before.as_ref(), self.after.as_ref())
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.before.iter().chain(&self.after)
    }
}

/// What users are told of these changes. A directory that comes or goes with its files needs no line of its own.
pub fn listed(changes: &Changes, directory: &Name) -> Vec<ChangedFile> {
    listed_if(changes, directory, |_| true)
}

pub fn listed_if(changes: &Changes, directory: &Name, is_wanted: impl Fn(&Name) -> bool) -> Vec<ChangedFile> {
    let parents: std::collections::HashSet<_> = changes.keys().flat_map(Name::parents).collect();
    let line = |(name, change): (&Name, &Change)| {
        let kind = match change {
            _ if change.nodes().any(|node| *node == Node::Skipped) => return None,
            Change { before: None, .. } => ChangeKind::Created,
            Change { after: None, .. } => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        match change.nodes().all(|node| is_directory(Some(node))) {
            true if kind != ChangeKind::Modified && parents.contains(name.path().as_os_str()) => None,
            true => Some(ChangedFile::new(name.shown_from(directory) + "/", kind)),
            false => Some(ChangedFile::new(name.shown_from(directory), kind)),
        }
    };
    changes.iter().filter(|(name, _)| is_wanted(name)).filter_map(line).collect()
}

/// Changes as a list of pairs, since the keys of a JSON object must be text.
pub mod as_pairs {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Change, Changes, Name};

    pub fn serialize<S: Serializer>(changes: &Changes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(changes)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Changes, D::Error> {
        Ok(Vec::<(Name, Change)>::deserialize(deserializer)?.into_iter().collect())
    }
}
