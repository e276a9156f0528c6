//! The record of an approved change, and the one rule that holds a run to it.

mod lock;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

pub use self::lock::LockError;
use super::targets::{Found, Target, targets};
use super::{Outline, Program, preview};
use crate::base::{Diagnostic, digest, without_bom};
use crate::files::{FileChange, Lookups};
use crate::protocol::Preview;
use crate::syntax::{Problem, Source, Span};

/// A document, with what was found at the paths that it may change.
#[derive(Clone, Copy)]
pub struct Inspection<'a> {
    pub program: &'a Program,
    pub outline: &'a Outline,
    pub lookups: &'a Lookups,
    /// Gives a digest of the file at an own path, for one that was too large to be looked up whole.
    pub digest_unread: &'a dyn Fn(&str) -> Option<String>,
}

/// What was approved: the Plan's text, and each file as the review found it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    plan: String,
    /// Where its paths start.
    pub directory: ApprovedDirectory,
    /// Ties a lock to the record that has the digests of its hidden files. Nothing else in a lock tells two
    /// approvals apart between which only such a file has changed.
    id: Option<String>,
    /// The digest of each of the project's components that the Plan uses.
    components: BTreeMap<String, String>,
    /// By own path.
    files: BTreeMap<String, ApprovedFile>,
}

/// The working directory of an approval, by paths that hold in another copy of the project.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ApprovedDirectory {
    /// From the top of its repository, if it is in one.
    pub from_top: Option<String>,
    /// From the directory of the Plan, once that is saved.
    pub from_plan: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct ApprovedFile {
    content: Content,
    /// The digest of its patch, if it has one that is known.
    patch: Option<String>,
    is_hidden: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Content {
    Absent,
    Digest(String),
    /// No file matches this.
    Unknown,
}

impl Approval {
    /// The record for a review that shows `shown`, which is the preview of these very lookups.
    pub fn of(inspection: Inspection<'_>, shown: &Preview) -> Self {
        let patches = Patches::of(shown);
        let file = |(path, target): (&str, Target<'_>)| {
            let content = inspection.content(path, &target);
            (path.to_owned(), ApprovedFile { content, patch: patches.get(path, &target).digest(), is_hidden: false })
        };
        let files = targets(inspection.outline, inspection.lookups).into_iter().map(file).collect();
        let program = inspection.program;
        Self { components: components(program), files, ..Self::empty(text_digest(&program.document().source)) }
    }

    fn empty(plan: String) -> Self {
        Self {
            plan,
            directory: ApprovedDirectory::default(),
            id: None,
            components: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    /// The record for a review whose preview was made earlier, or from fewer files than these lookups hold.
    pub fn of_other_preview(inspection: Inspection<'_>, shown: &Preview) -> Self {
        let current = preview(inspection.outline, inspection.lookups);
        let mut approval = Self::of(inspection, &current);
        let shown = Patches::of(shown);
        for (path, target) in targets(inspection.outline, inspection.lookups) {
            let (Some(file), patch) = (approval.files.get_mut(path), shown.get(path, &target)) else { continue };
            if patch != Patch::Unknown && patch.clone().digest() != file.patch {
                file.content = Content::Unknown;
                file.patch = patch.digest();
            }
        }
        approval
    }

    /// Stands for a record that has been lost. It allows no change to any file.
    pub fn of_no_files(plan: &str) -> Self {
        Self::empty(Self::digest_of_plan(plan))
    }

    /// What [`plan`](Self::plan) is for a Plan with this text. Git may convert its line endings, and `$(xmd plan …)`
    /// drops the last ones. It is still the same Plan.
    pub fn digest_of_plan(text: &str) -> String {
        digest([Source::whole_with_lf(without_bom(text)).trim_end()])
    }

    /// The digest of the Plan's text.
    pub fn plan(&self) -> &str {
        &self.plan
    }

    /// The own path of each file.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Marks these files as hidden, and those that they are moved to, whose patches may quote them.
    pub fn hide(&mut self, inspection: Inspection<'_>, hidden: &HashSet<String>) {
        for (path, target) in targets(inspection.outline, inspection.lookups) {
            let is_hidden = std::iter::once(path).chain(target.origins).any(|path| hidden.contains(path));
            self.files.entry(path.to_owned()).and_modify(|file| file.is_hidden = is_hidden);
        }
    }

    /// What may be committed. From a digest, a short password could be found by trying.
    #[must_use]
    pub fn without_hidden_digests(&self) -> Self {
        let mut public = self.clone();
        for file in public.files.values_mut().filter(|file| file.is_hidden) {
            file.patch = None;
            if file.content != Content::Absent {
                file.content = Content::Unknown;
            }
        }
        public
    }

    /// Gives it an id, if its lock leaves anything out: that of the `earlier` record which it replaces if the two
    /// have the same files, and otherwise one made of `random`.
    pub fn identify(&mut self, earlier: Option<&Self>, random: u64) {
        if self.without_hidden_digests() != *self {
            let same = earlier.filter(|earlier| earlier.files == self.files).and_then(|earlier| earlier.id.clone());
            self.id = Some(same.unwrap_or_else(|| digest([&random.to_le_bytes()])));
        }
    }

    /// Whether `lock` was made of this very record.
    pub fn is_source_of(&self, lock: &Self) -> bool {
        Self { directory: lock.directory.clone(), ..self.without_hidden_digests() } == *lock
    }

    /// An error for the Plan's text, and for each of its components, that is not the approved one.
    pub fn other_texts(&self, program: &Program) -> Vec<Diagnostic> {
        let source = &program.document().source;
        let mut changed = Vec::from_iter((text_digest(source) != self.plan).then(|| "the Plan's text".to_owned()));
        changed.extend(self.other_components(program).map(|name| format!("the component `<{name}>`")));
        let error = |what: String| {
            let problem =
                Problem::new("other-text", Span::default(), format!("{what} is not the one that was approved"));
            source.diagnostic(problem.hint("put it back as it was, or review the Plan again"))
        };
        changed.into_iter().map(error).collect()
    }

    fn other_components(&self, program: &Program) -> impl Iterator<Item = String> {
        let is_other = |(name, digest): &(String, String)| self.components.get(name) != Some(digest);
        components(program).into_iter().filter(is_other).map(|(name, _)| name)
    }

    /// The rule: a file may be changed if its content is as it was, or if its patch is still the same. This gives an
    /// error for each other one. `own_changes` are the files that an earlier part of the same run has changed.
    ///
    /// Once a component has changed, the same content no longer means the same patch, so that is compared as well.
    pub fn other_changes(&self, inspection: Inspection<'_>, own_changes: &HashSet<String>) -> Vec<Diagnostic> {
        let current = LazyCell::new(|| preview(inspection.outline, inspection.lookups));
        let patches = LazyCell::new(|| Patches::of(&current));
        let other_component = self.other_components(inspection.program).next();
        let mut errors = Vec::new();
        for (path, target) in targets(inspection.outline, inspection.lookups) {
            let approved = self.files.get(path);
            // A directory that the run has moved is gone, so its element now reads as the move of a missing file.
            let is_moved_directory =
                || own_changes.iter().any(|own| own.strip_prefix(path).is_some_and(|rest| rest.starts_with('/')));
            if own_changes.contains(path) || (approved.is_none() && is_moved_directory()) {
                continue;
            }
            if let Some(file) = approved.filter(|file| file.content == inspection.content(path, &target)) {
                if let Some(name) = &other_component
                    && file.rules_out(patches.get(path, &target))
                {
                    let message = format!(
                        "the component `<{name}>` has changed since the Plan was approved, and `{path}` would no longer get the diff that was reviewed"
                    );
                    errors.push((target.line, not_approved(message)));
                }
                continue;
            }
            let is_allowed = match patches.get(path, &target) {
                Patch::Empty => true,
                Patch::Digest(digest) => approved.is_some_and(|approved| approved.patch == Some(digest)),
                Patch::Unknown => false,
            };
            if !is_allowed {
                errors.push((target.line, refusal(path, &target, approved)));
            }
        }
        inspection.program.document().source.diagnostics_at_lines(errors)
    }
}

impl ApprovedFile {
    /// Whether this is known to be another patch than the approved one.
    fn rules_out(&self, patch: Patch) -> bool {
        let is_left_out = self.is_hidden && self.patch.is_none();
        !is_left_out && patch != Patch::Empty && patch.digest() != self.patch
    }
}

fn refusal(path: &str, target: &Target<'_>, approved: Option<&ApprovedFile>) -> Problem {
    match approved {
        None => not_approved(format!("`{path}` is not among the files that the Plan was approved to change")),
        Some(ApprovedFile { is_hidden: true, content: Content::Unknown, .. }) => not_approved(format!(
            "`{path}` is hidden, so the lock does not say what it held, and this directory has no record of this approval"
        )),
        Some(_) => changed_since_approval(path, target.replaced_at.is_some()),
    }
}

/// The error for a file that has changed, and that the Plan replaces or else edits.
pub fn changed_since_approval(path: &str, is_replaced: bool) -> Problem {
    let harm = if is_replaced {
        "that work would be lost"
    } else {
        "the edit would no longer make the diff that was reviewed"
    };
    not_approved(format!("`{path}` has changed since the Plan was approved, and {harm}"))
}

fn not_approved(message: String) -> Problem {
    Problem::new("changed-since-approval", Span::default(), message)
        .hint("review or revise the Plan, or force the run to go on")
}

impl Inspection<'_> {
    fn content(&self, path: &str, target: &Target<'_>) -> Content {
        let own = match target.found {
            Found::Nothing if target.routes.is_empty() => return Content::Absent,
            Found::Nothing => "absent".to_owned(),
            Found::Version(version) => version.digest(),
            Found::Unread(size) => digest(["unread", &(self.digest_unread)(path).unwrap_or_else(|| size.to_string())]),
        };
        // If two links trade their targets, both files are as they were, and each would get the other's change.
        match target.routes.is_empty() {
            true => Content::Digest(own),
            false => Content::Digest(digest(std::iter::once(own.as_str()).chain(target.routes.iter().copied()))),
        }
    }
}

fn text_digest(source: &Source) -> String {
    Approval::digest_of_plan(&source.text)
}

fn components(program: &Program) -> BTreeMap<String, String> {
    program.components.iter().map(|(name, unit)| (name.clone(), text_digest(&unit.document.source))).collect()
}

/// What a preview says of one file.
#[derive(Clone, PartialEq)]
enum Patch {
    Empty,
    Digest(String),
    Unknown,
}

impl Patch {
    fn digest(self) -> Option<String> {
        if let Self::Digest(digest) = self { Some(digest) } else { None }
    }
}

/// A preview, by file.
struct Patches<'a> {
    /// The certain change to each own path, and then those that may be made.
    changes: HashMap<&'a str, Vec<&'a FileChange>>,
    /// The `path` of each element for which there is no change to show.
    unknown: HashSet<&'a str>,
}

impl<'a> Patches<'a> {
    fn of(preview: &'a Preview) -> Self {
        let mut changes: HashMap<_, Vec<_>> = HashMap::new();
        let possible = preview.unknown.iter().filter_map(|unknown| unknown.change.as_ref());
        for change in preview.changes.iter().chain(possible) {
            for path in std::iter::once(&change.path).chain(&change.moved_from) {
                changes.entry(path.as_str()).or_default().push(change);
            }
        }
        let not_shown = preview.unknown.iter().filter(|unknown| unknown.change.is_none());
        Self { changes, unknown: not_shown.filter_map(|unknown| unknown.path.as_deref()).collect() }
    }

    fn get(&self, path: &str, target: &Target<'_>) -> Patch {
        if target.listed_as.iter().any(|listed| self.unknown.contains(listed)) {
            return Patch::Unknown;
        }
        let Some(changes) = self.changes.get(path) else { return Patch::Empty };
        let digests: Vec<_> = changes.iter().map(|change| change.digest()).collect();
        Patch::Digest(digest(&digests))
    }
}
