//! How a draft's effect differs from that of the draft which was reviewed before it.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Review};
use crate::files::{FileChange, FileVersion};

/// What a reviewer who has seen the last draft has yet to see.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Revision {
    /// Each file that comes out differently: `before` is what the last draft made of it, and `after` what this one does.
    pub changes: Vec<FileChange>,
    /// The actions that the last draft did not have, leaving out those that a diff settles.
    pub added: Vec<Action>,
    /// Likewise those that only the last draft had.
    pub removed: Vec<Action>,
}

impl Revision {
    /// `None` if either draft has errors, since its preview is then incomplete.
    pub(super) fn between(earlier: &Review, later: &Review) -> Option<Self> {
        (earlier.can_approve() && later.can_approve()).then(|| Self {
            changes: changes(earlier, later),
            added: only_in(later, earlier),
            removed: only_in(earlier, later),
        })
    }
}

/// A path before a draft's run and after it.
type Outcome<'a> = (&'a str, [Option<&'a FileVersion>; 2]);

fn outcomes(review: &Review) -> Vec<Outcome<'_>> {
    let mut outcomes = Vec::new();
    for FileChange { path, moved_from, before, after } in &review.preview.changes {
        match moved_from {
            Some(source) => outcomes.extend([(&**source, [before.as_ref(), None]), (path, [None, after.as_ref()])]),
            None => outcomes.push((path, [before.as_ref(), after.as_ref()])),
        }
    }
    outcomes
}

fn changes(earlier: &Review, later: &Review) -> Vec<FileChange> {
    let (earlier, later) = (outcomes(earlier), outcomes(later));
    let mut only_earlier: HashMap<_, _> = earlier.iter().copied().collect();
    let mut changes = Vec::new();
    for (path, [now, after]) in later {
        let before = only_earlier.remove(path).map_or(now, |[_, after]| after);
        changes.push(FileChange::new(path, before.cloned(), after.cloned()));
    }
    for (path, [now, after]) in earlier.into_iter().filter(|(path, _)| only_earlier.contains_key(path)) {
        changes.push(FileChange::new(path, after.cloned(), now.cloned()));
    }
    changes.retain(|change| change.before != change.after);
    changes
}

fn only_in(review: &Review, other: &Review) -> Vec<Action> {
    let mut unmatched: HashMap<_, usize> = HashMap::new();
    for action in without_a_diff(other) {
        *unmatched.entry((action.kind, &action.subject)).or_default() += 1;
    }
    let mut only = Vec::new();
    for action in without_a_diff(review) {
        match unmatched.get_mut(&(action.kind, &action.subject)) {
            Some(count @ 1..) => *count -= 1,
            _ => only.push(action.clone()),
        }
    }
    only
}

fn without_a_diff(review: &Review) -> impl Iterator<Item = &Action> {
    let unknown: HashSet<_> = review.preview.unknown.iter().map(|change| change.line).collect();
    review.actions.iter().filter(move |action| !action.kind.changes_files() || unknown.contains(&action.line))
}
