//! A whole tree at one time. It is stored as its differences from an earlier listing, so it costs what has changed.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::super::name::Name;
use super::super::{At, Result, StateError, durable};
use super::id::Id;
use super::node::{Change, Changes, Node, Tree, is_same};
use super::objects::Objects;

#[derive(Debug, Default)]
pub struct Snapshot {
    /// When the scan began.
    pub time: i64,
    pub tree: Tree,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Stored {
    time: i64,
    /// The object that holds the earlier listing.
    pub listing: Option<Id>,
    /// Whether that listing is in the postcard format, which reads several times faster than JSON.
    #[serde(default)]
    postcard: bool,
    differences: Vec<(Name, Option<Node>)>,
}

impl Stored {
    /// The snapshot in that file, in both forms. `None` if there is no such file.
    pub fn read(path: &Path, objects: &Objects) -> Result<Option<(Self, Snapshot)>> {
        let Some(stored) = durable::read_json::<Self>(path)? else { return Ok(None) };
        let mut tree = Tree::new();
        if let Some(id) = stored.listing {
            let bytes = objects.read(id)?;
            let listed: Option<Vec<(Name, Node)>> =
                if stored.postcard { postcard::from_bytes(&bytes).ok() } else { serde_json::from_slice(&bytes).ok() };
            tree = listed.ok_or_else(|| StateError::Damaged(path.to_owned()))?.into_iter().collect();
        }
        for (name, node) in stored.differences.iter().cloned() {
            match node {
                Some(node) => tree.insert(name, node),
                None => tree.remove(&name),
            };
        }
        let time = stored.time;
        Ok(Some((stored, Snapshot { time, tree })))
    }

    /// The stored form of `next`, given that this is the stored form of `last`.
    pub fn advanced(&self, last: &Snapshot, next: &Snapshot, objects: &mut Objects) -> Result<Self> {
        let mut names: BTreeSet<_> = self.differences.iter().map(|(name, _)| name).collect();
        names.extend(differing(&last.tree, &next.tree));
        if names.len() <= 100 + next.tree.len() / 100 {
            let differences = names.into_iter().map(|name| (name.clone(), next.tree.get(name).cloned())).collect();
            return Ok(Self { time: next.time, differences, ..*self });
        }
        let listing = postcard::to_stdvec(&next.tree).map_err(io::Error::other).at(&objects.shared)?;
        let listing = Some(objects.add_bytes(&listing)?);
        Ok(Self { time: next.time, listing, postcard: true, differences: Vec::new() })
    }
}

impl Snapshot {
    /// Whether it knows what was at this path, be it nothing.
    pub fn covers(&self, name: &Name) -> bool {
        self.tree.get(name).is_none_or(Node::can_be_restored)
            && !name.parents().any(|parent| self.tree.get(parent) == Some(&Node::Skipped))
    }

    pub fn changes_to(&self, later: &Self) -> Changes {
        let change = |name: &Name| {
            let (before, after) = (self.tree.get(name), later.tree.get(name));
            (!is_same(before, after)).then(|| (name.clone(), Change::new(before.cloned(), after.cloned())))
        };
        differing(&self.tree, &later.tree).into_iter().filter_map(change).collect()
    }
}

/// The names at which two trees are not equal, in one pass over both.
fn differing<'a>(one: &'a Tree, other: &'a Tree) -> Vec<&'a Name> {
    let (mut names, mut others) = (Vec::new(), other.iter().peekable());
    for (name, node) in one {
        while let Some((only_there, _)) = others.next_if(|(other, _)| *other < name) {
            names.push(only_there);
        }
        if others.next_if(|(other, _)| *other == name).is_none_or(|(_, other)| other != node) {
            names.push(name);
        }
    }
    names.extend(others.map(|(name, _)| name));
    names
}
