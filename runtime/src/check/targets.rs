//! The files that a document's elements lead to, by their own paths, so that moves, links and branches are all covered.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::outline::{Item, Outline};
use crate::base::Diagnostic;
use crate::files::{AgentReads, Change, FileEntry, FileVersion, Lookup, Lookups, Presence, WorkspacePath};
use crate::syntax::{Problem, Source};

/// A file that some element may change.
pub(super) struct Target<'a> {
    /// The line of the first such element.
    pub line: usize,
    pub found: Found<'a>,
    /// The `path` of each of those elements, by which a preview lists it.
    pub listed_as: BTreeSet<&'a str>,
    /// The paths that lead to it through a link.
    pub routes: BTreeSet<&'a str>,
    /// The line of the first element that replaces or deletes what it holds now, wherever that has been moved by then.
    pub replaced_at: Option<usize>,
    /// The own paths of the files whose content is moved here.
    pub origins: BTreeSet<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) enum Found<'a> {
    Nothing,
    Version(&'a FileVersion),
    /// A file of this size.
    Unread(u64),
}

/// By own path.
pub(super) type Targets<'a> = BTreeMap<&'a str, Target<'a>>;

pub(super) fn targets<'a>(outline: &'a Outline, lookups: &'a Lookups) -> Targets<'a> {
    let mut finder = Finder { lookups, targets: Targets::new(), origins: HashMap::new() };
    for item in &outline.0 {
        match item {
            Item::Known(known) => finder.change(&known.change, known.line),
            // Its text is computed, so it may replace anything.
            Item::Unknown(unknown, paths) => {
                for path in paths {
                    let written = finder.add(path, Links::Follow, &paths[0], unknown.line);
                    finder.replace(written, unknown.line);
                }
            }
            Item::Wide(..) | Item::Directory(..) | Item::Process => {}
        }
    }
    finder.targets
}

#[derive(Clone, Copy, PartialEq)]
enum Links {
    Follow,
    Keep,
}

struct Finder<'a> {
    lookups: &'a Lookups,
    targets: Targets<'a>,
    /// For each path that a move has touched: whose content it holds by now, if anyone's.
    origins: HashMap<&'a str, Option<&'a str>>,
}

impl<'a> Finder<'a> {
    fn change(&mut self, change: &'a Change, line: usize) {
        let path = change.path();
        let links = if matches!(change, Change::Delete(_) | Change::Move { .. }) { Links::Keep } else { Links::Follow };
        let file = self.add(path, links, path, line);
        match change {
            Change::Write { .. } | Change::Delete(_) | Change::Create { replace: true, .. } => self.replace(file, line),
            Change::Edit(..) | Change::Create { .. } => {}
            Change::Move { to, .. } => {
                let destination = self.add(to, Links::Keep, path, line);
                let Some((source, destination)) = file.zip(destination) else { return };
                let origin = self.origins.insert(source, None).unwrap_or(Some(source));
                self.origins.insert(destination, origin);
                self.targets.entry(destination).and_modify(|target| target.origins.extend(origin));
            }
        }
    }

    /// Gives the file's own path, unless the provider would not say what is there.
    fn add(
        &mut self,
        path: &'a WorkspacePath,
        links: Links,
        listed_as: &'a WorkspacePath,
        line: usize,
    ) -> Option<&'a str> {
        let Lookup::Found(entry) = self.lookups.get(path.as_written())? else { return None };
        let (own_path, found) = match entry {
            FileEntry { link: Some((link, version)), .. } if links == Links::Keep => (link, Found::Version(version)),
            FileEntry { presence: Presence::Read(version), .. } => (&entry.path, Found::Version(version)),
            FileEntry { presence: Presence::Unread(size), .. } => (&entry.path, Found::Unread(*size)),
            FileEntry { presence: Presence::Missing | Presence::BelowFile, .. } => (&entry.path, Found::Nothing),
        };
        let target = self.targets.entry(own_path).or_insert_with(|| Target {
            line,
            found,
            listed_as: BTreeSet::new(),
            routes: BTreeSet::new(),
            replaced_at: None,
            origins: BTreeSet::new(),
        });
        target.listed_as.insert(listed_as.as_written());
        if entry.links_followed.iter().any(|link| link != own_path) {
            target.routes.insert(path.as_str());
        }
        Some(own_path)
    }

    fn replace(&mut self, file: Option<&'a str>, line: usize) {
        let origin = file.and_then(|file| self.origins.get(file).copied().unwrap_or(Some(file)));
        if let Some(target) = origin.and_then(|origin| self.targets.get_mut(origin)) {
            target.replaced_at.get_or_insert(line);
        }
    }
}

/// An error for each file that a draft replaces or deletes, and that has changed since its agent read it.
pub fn outdated_reads(draft: &Source, outline: &Outline, lookups: &Lookups, reads: &AgentReads) -> Vec<Diagnostic> {
    if reads.is_empty() {
        return Vec::new();
    }
    let mut outdated = Vec::new();
    for (path, target) in targets(outline, lookups) {
        let (Some(line), Found::Version(version)) = (target.replaced_at, target.found) else { continue };
        let mut names = std::iter::once(path).chain(target.routes);
        if !version.is_link() && names.any(|name| reads.is_outdated(name, &version.content)) {
            let message = format!("`{path}` has changed since it was read for this Plan, and that work would be lost");
            let hint = "read the file again and keep what is new in it, or change it with `<File.Edit>`";
            outdated.push((line, Problem::new("changed-since-read", Default::default(), message).hint(hint)));
        }
    }
    draft.diagnostics_at_lines(outdated)
}
