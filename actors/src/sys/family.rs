//! Tells which processes came from one launch, whatever group or session they have moved to.

use std::collections::HashSet;
use std::time::Instant;

use super::process_table::{self, MARK_PREFIX, Process};

/// The name of a variable that no other launch has. Under a nested xmd a process carries one from each.
pub(super) fn new_mark() -> String {
    format!("{MARK_PREFIX}{:X}_{:016X}", std::process::id(), fastrand::u64(..))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    All,
    /// Leaves out what has started a session of its own, as a server does that is meant to stay.
    Attached,
}

#[derive(Clone)]
pub(super) struct Family {
    leader: i32,
    mark: String,
    /// As last seen. One with a cleared environment could not be found again once its parent has gone.
    pub members: Vec<Process>,
}

impl Family {
    pub fn new(leader: i32, mark: String) -> Self {
        Self { leader, mark, members: Vec::new() }
    }

    /// The members are the leader's group, those with the mark, and the descendants of either. This blocks.
    pub fn refreshed(self, reach: Reach, asked: Instant) -> Self {
        let table = process_table::since(self.leader, asked);
        let mut ids: HashSet<_> = self.members.iter().map(|member| member.id).collect();
        let mut others: Vec<_> = table.iter().filter(|process| reach == Reach::All || !process.is_detached).collect();
        let mut members = Vec::new();
        loop {
            let known = members.len();
            let belongs = |process: &mut &Process| {
                process.group == self.leader
                    || process.marks.contains(&self.mark)
                    || ids.contains(&process.id)
                    || ids.contains(&process.parent)
            };
            members.extend(others.extract_if(.., belongs).cloned());
            if members.len() == known {
                return Self { members, ..self };
            }
            ids.extend(members[known..].iter().map(|member| member.id));
        }
    }

    pub fn child_of(&self, parent: i32) -> Option<i32> {
        self.members.iter().find(|member| member.parent == parent).map(|member| member.id)
    }

    /// The members that a signal to the leader's group does not reach.
    pub fn outside_group(&self) -> impl Iterator<Item = i32> {
        self.members.iter().filter(|member| member.group != self.leader).map(|member| member.id)
    }

    /// Whether a member reads a pipe that no member writes to any more, as `tee` does after `exec > >(tee log)`.
    pub fn is_draining(&self) -> bool {
        let written: HashSet<_> =
            self.members.iter().flat_map(|member| [member.pipe_at(1), member.pipe_at(2)]).flatten().collect();
        self.members.iter().filter_map(|member| member.pipe_at(0)).any(|input| !written.contains(&input))
    }
}
