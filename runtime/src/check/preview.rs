//! The preview: each file before and after, from a document's outline and the files. It runs nothing.

use std::collections::{HashMap, HashSet};

use super::outline::{Item, KnownChange, Listing, Outline};
use crate::base::{Diagnostic, RefusalKind, Severity};
use crate::files::{
    Change, Conflict, Encoding, FileChange, FileEntry, Lookup, Lookups, Obstacle, Presence, Tree, WideChange,
    WorkspacePath,
};
use crate::protocol::{FileStep, Preview, Uncertainty, UnknownChange};
use crate::secrets;
use crate::syntax::Problem;

/// Each edit goes through its whole file. Past this many bytes in all, the rest is not compared.
const MAX_WORK_BYTES: usize = 2 << 30;
/// Saying why a hunk does not match goes through the file about this many times.
const MISS_COST: usize = 16;
/// What conditional changes may hold in all, since each keeps its file twice.
const MAX_CONDITIONAL_BYTES: usize = 32 << 20;

pub fn preview(outline: &Outline, lookups: &Lookups) -> Preview {
    preview_until(outline, lookups, || false)
}

/// Once `is_late` says so, what is left is not compared.
pub fn preview_until(outline: &Outline, lookups: &Lookups, is_late: impl Fn() -> bool) -> Preview {
    let mut state = State {
        certain: Tree::new(lookups),
        if_all_runs: Tree::new(lookups),
        net: NetChanges::default(),
        preview: Preview::default(),
        any_may_differ: false,
        may_differ: HashSet::new(),
        unknown: HashSet::new(),
        linked: lookups.values().filter_map(path_if_hard_linked).collect(),
        work: 0,
        conditional_bytes: 0,
        has_found_a_file: false,
    };
    for item in &outline.0 {
        match item {
            Item::Process => state.any_may_differ = true,
            Item::Unknown(change, paths) => {
                state.any_may_differ |= paths.is_empty();
                state.lose_track_of(paths.iter());
                state.preview.unknown.push(change.clone());
            }
            Item::Directory(..) => {}
            Item::Wide(wide, listing) => state.end_wide(wide, listing),
            Item::Known(known) if !state.takes_part(known) => {}
            Item::Known(known) if state.work > MAX_WORK_BYTES || is_late() => {
                state.give_up(known, Uncertainty::NotCompared)
            }
            Item::Known(known) => state.change(known),
        }
    }
    Preview { changes: state.net.finish(), ..state.preview }
}

/// Leaves out what no request could read, since a conflict would tell the agent something of it.
pub fn without_secrets(mut lookups: Lookups) -> Lookups {
    lookups.retain(|written, lookup| match lookup {
        Lookup::Refused(refusal) => refusal.kind != RefusalKind::Unauthorized,
        Lookup::Found(FileEntry { presence: Presence::Read(version), path, .. }) => {
            let content =
                Encoding::take_off(&version.content).map_or((*version.content).into(), |(_, content)| content);
            let text = String::from_utf8_lossy(&content);
            [written, &*path].into_iter().all(|name| matches!(secrets::scan(&text, Some(name)), Ok(None)))
        }
        Lookup::Found(_) | Lookup::Unsupported => true,
    });
    lookups
}

fn path_if_hard_linked(lookup: &Lookup) -> Option<String> {
    let Lookup::Found(entry) = lookup else { return None };
    entry.hard_link.map(|_| entry.path.clone())
}

impl KnownChange {
    fn step(&self, change: &FileChange) -> FileStep {
        FileStep {
            line: self.line,
            column: self.document.source.position(self.tag.start).1,
            through: self.through.clone(),
            path: change.path.clone(),
            moved_from: change.moved_from.clone(),
        }
    }

    fn problem(&self, conflict: Conflict) -> Problem {
        let in_fence = self.fence.as_ref().zip(conflict.fence_line);
        let span = in_fence.map_or(self.tag, |(fence, line)| fence.line(line, &self.document.source.text));
        Problem::new("conflict", span, format!("{}: {}", self.change.cannot(), conflict.cause)).hint(conflict.next_step)
    }
}

struct State<'a> {
    /// With the changes that are sure to be made.
    certain: Tree<'a>,
    /// With the conditional ones too, so that one of those can build on another.
    if_all_runs: Tree<'a>,
    net: NetChanges,
    preview: Preview,
    /// Set once a step may have changed any file.
    any_may_differ: bool,
    /// The files that a conditional change may have changed.
    may_differ: HashSet<String>,
    /// The files whose content is no longer known.
    unknown: HashSet<String>,
    /// The files that still share their text with other hard links.
    linked: HashSet<String>,
    work: usize,
    conditional_bytes: usize,
    /// Whether the wide change at hand comes to a file that was looked up.
    has_found_a_file: bool,
}

impl State<'_> {
    fn lose_track_of<'p>(&mut self, paths: impl Iterator<Item = &'p WorkspacePath>) {
        self.unknown.extend(paths.map(|path| self.certain.name(path)));
    }

    /// Whether a change is to be worked out. One of a wide edit's is not if earlier steps leave its file without `old`.
    fn takes_part(&mut self, known: &KnownChange) -> bool {
        let Some(wide) = &known.part_of else { return true };
        let (path, is_edit) = (known.change.path(), matches!(**wide, WideChange::Edit { .. }));
        if !self.certain.has_lookup(path) {
            // A hidden file is here only because it holds `old`. It must bear on no conflict, which an agent would be told of.
            if is_edit {
                self.list(known, Uncertainty::NotCompared, None);
            }
            return !is_edit;
        }
        let takes_part = !is_edit
            || self.unknown.contains(&self.certain.name(path))
            || [&self.certain, &self.if_all_runs]
                .iter()
                .any(|tree| tree.may_hold(path, |text| wide.edits(path.as_str(), text)));
        self.has_found_a_file |= takes_part;
        takes_part
    }

    fn end_wide(&mut self, wide: &KnownChange<WideChange>, listing: &Listing) {
        let has_found_a_file = std::mem::take(&mut self.has_found_a_file);
        let (conflict, reason) = match listing {
            Listing::Conflict(conflict) => (Some(conflict.clone()), Uncertainty::Conflict),
            Listing::Due | Listing::Failed => (None, Uncertainty::NotCompared),
            Listing::Doubtful => (None, Uncertainty::OtherIgnoreRules),
            Listing::Done => match wide.change.nothing_found().filter(|_| !has_found_a_file) {
                Some(conflict) => (Some(conflict), Uncertainty::Conflict),
                None => return,
            },
        };
        if let Some(Conflict { cause, next_step, .. }) = conflict {
            let is_certain = !self.any_may_differ && wide.uncertainty.is_none();
            let severity = if is_certain { Severity::Error } else { Severity::Warning };
            let problem =
                Problem::new("conflict", wide.tag, format!("{}: {cause}", wide.change.cannot())).hint(next_step);
            self.preview.conflicts.push(Diagnostic { severity, ..wide.document.source.diagnostic(problem) });
        }
        let (path, through) = (Some(wide.change.subject()), wide.through.clone());
        self.preview.unknown.push(UnknownChange { line: wide.line, through, path, reason, change: None });
        // What follows may build on files that are not known, and then fails no more than this does.
        self.any_may_differ |= !matches!(listing, Listing::Done | Listing::Doubtful);
    }

    fn change(&mut self, known: &KnownChange) {
        let names: Vec<_> = known.change.paths().map(|path| self.certain.name(path)).collect();
        if names.iter().any(|name| self.unknown.contains(name)) {
            return self.give_up(known, Uncertainty::AfterUnknown);
        }
        let may_differ = names.iter().any(|name| self.may_differ.contains(name));
        let mut parents = names.iter().flat_map(|name| name.match_indices('/').map(|(end, _)| &name[..end]));
        let parent_may_differ = parents.any(|parent| self.may_differ.contains(parent) || self.unknown.contains(parent));
        let outcome = match known.uncertainty {
            Some(uncertainty) => self.conditional(known, uncertainty).map(|()| self.may_differ.extend(names)),
            None => self.certain(known, may_differ),
        };
        let is_incurable = matches!(outcome, Err(Obstacle::Contradiction(_)));
        let problem = match outcome {
            Ok(()) => return self.note_hard_links(known),
            Err(Obstacle::NotCompared) => return self.give_up(known, Uncertainty::NotCompared),
            Err(Obstacle::Refused(message)) => Problem::new("conflict", known.tag, message),
            Err(Obstacle::Conflict(conflict) | Obstacle::Contradiction(conflict)) => known.problem(conflict),
        };
        self.work += MISS_COST * self.certain.size(known.change.path());
        let is_certain = !self.any_may_differ && !may_differ && !parent_may_differ && known.uncertainty.is_none();
        let severity = if is_certain || is_incurable { Severity::Error } else { Severity::Warning };
        self.preview.conflicts.push(Diagnostic { severity, ..known.document.source.diagnostic(problem) });
        match known.uncertainty {
            // It may not run, so what follows is still compared.
            Some(_) => self.list(known, Uncertainty::Conflict, None),
            None => self.give_up(known, Uncertainty::Conflict),
        }
    }

    fn note_hard_links(&mut self, known: &KnownChange) {
        let path = known.change.path();
        match &known.change {
            Change::Move { to, .. } if self.linked.remove(&self.certain.name(path)) => {
                self.linked.insert(self.certain.name(to));
            }
            Change::Delete(_) => drop(self.linked.remove(&self.certain.name(path))),
            _ if self.linked.remove(&self.certain.name(path)) => {
                let message = format!("`{path}` has other hard links, which keep the old text");
                let diagnostic = known.document.source.diagnostic(Problem::new(Preview::HARD_LINK, known.tag, message));
                self.preview.conflicts.push(Diagnostic { severity: Severity::Warning, ..diagnostic });
            }
            _ => {}
        }
    }

    fn certain(&mut self, known: &KnownChange, may_differ: bool) -> Result<(), Obstacle> {
        if may_differ {
            // What it comes to depends on a branch, so it is shown only as what may happen.
            let (without, with) = (self.certain.apply(&known.change), self.if_all_runs.apply(&known.change));
            let change = with.or(without)?;
            self.list(known, Uncertainty::AfterUnknown, Some(change));
            return Ok(());
        }
        let change = self.certain.apply(&known.change)?;
        self.if_all_runs.follow(&self.certain, &known.change);
        self.work += change.weight();
        self.preview.steps.push(known.step(&change));
        self.net.add(change);
        Ok(())
    }

    fn conditional(&mut self, known: &KnownChange, uncertainty: Uncertainty) -> Result<(), Obstacle> {
        // The other branch of an `<If>` starts from the file without this one's changes.
        let change = self.if_all_runs.apply(&known.change).or_else(|obstacle| {
            known.change.paths().for_each(|path| self.if_all_runs.reset(&self.certain, path));
            self.if_all_runs.apply(&known.change).map_err(|_| obstacle)
        })?;
        self.list(known, uncertainty, Some(change));
        Ok(())
    }

    fn give_up(&mut self, known: &KnownChange, reason: Uncertainty) {
        self.lose_track_of(known.change.paths());
        self.list(known, reason, None);
    }

    fn list(&mut self, known: &KnownChange, reason: Uncertainty, change: Option<FileChange>) {
        let weight = change.as_ref().map_or(0, FileChange::weight);
        (self.work, self.conditional_bytes) = (self.work + weight, self.conditional_bytes + weight);
        let change = change.filter(|_| self.conditional_bytes <= MAX_CONDITIONAL_BYTES);
        let (path, through) = (Some(known.change.path().to_string()), known.through.clone());
        self.preview.unknown.push(UnknownChange { line: known.line, through, path, reason, change });
    }
}

/// Sums changes up, to one for each file.
#[derive(Default)]
struct NetChanges {
    changes: Vec<FileChange>,
    by_path: HashMap<String, usize>,
    /// For the path of a file that was moved, the path that it started at.
    origins: HashMap<String, String>,
}

impl NetChanges {
    fn add(&mut self, FileChange { path, moved_from, before, after }: FileChange) {
        let Some(source) = moved_from else {
            if after.is_none() {
                self.origins.remove(&path);
            }
            return self.set(FileChange::new(path, before, after));
        };
        let origin = self.origins.remove(&source).unwrap_or_else(|| source.clone());
        self.origins.insert(path.clone(), origin);
        self.set(FileChange::new(source, before, None));
        self.set(FileChange::new(path, None, after));
    }

    fn set(&mut self, change: FileChange) {
        match self.by_path.get(&change.path) {
            Some(index) => self.changes[*index].after = change.after,
            None => {
                self.by_path.insert(change.path.clone(), self.changes.len());
                self.changes.push(change);
            }
        }
    }

    /// A file that goes and one that comes are joined into a move where the one became the other.
    fn finish(mut self) -> Vec<FileChange> {
        for index in 0..self.changes.len() {
            let Some(origin) = self.origins.remove(&self.changes[index].path) else { continue };
            let source = self.by_path[&origin];
            let is_gone = self.changes[source].before.is_some() && self.changes[source].after.is_none();
            if is_gone && self.changes[index].before.is_none() {
                (self.changes[index].before, self.changes[index].moved_from) =
                    (self.changes[source].before.take(), Some(origin));
            }
        }
        self.changes.retain(|change| change.before != change.after || change.moved_from.is_some());
        self.changes
    }
}
