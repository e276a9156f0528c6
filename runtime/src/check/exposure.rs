//! Finds the steps of a draft after which a hidden file would no longer be hidden: moves, and changes to the rules.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::outline::{Item, KnownChange, Listing, Outline};
use crate::base::{Diagnostic, RefusalKind, Severity};
use crate::files::{Change, FileChange, Lookup, Lookups, Obstacle, Tree, WorkspacePath};
use crate::protocol::Preview;
use crate::syntax::{Problem, Source};

const RULES_FILES: [&str; 2] = [".gitignore", ".xmdignore"];
/// Stands for rules whose text is not known. It is the worst that they could be.
const SHOW_EVERYTHING: &[u8] = b"!*";

/// The text that steps have given each `.gitignore` and `.xmdignore`, by its path. One that is gone is empty.
pub type ChangedRules = BTreeMap<String, Arc<[u8]>>;

/// Whether each of the paths would be hidden under those rules.
type Judge<'a> = &'a dyn Fn(&ChangedRules, &[&str]) -> Vec<bool>;

impl Outline {
    /// Whether a step changes, moves or deletes a `.gitignore` or a `.xmdignore`.
    pub fn changes_rules(&self) -> bool {
        self.named_paths().iter().any(|path| is_of_rules(path.as_str()))
    }

    /// A warning for each step that touches one of the `excludes`, which are the other files that hold git's ignore rules.
    /// An agent can seldom read those, so it does not know what it replaces.
    pub fn changes_to_excludes(&self, draft: &Source, excludes: &[String]) -> Vec<Diagnostic> {
        let is_excludes = |path: &WorkspacePath| excludes.iter().any(|file| file == path.as_str());
        let lines = self.0.iter().filter_map(|item| match item {
            Item::Known(known) => known.change.paths().any(is_excludes).then_some(known.line),
            Item::Unknown(unknown, paths) => paths.iter().any(is_excludes).then_some(unknown.line),
            Item::Wide(..) | Item::Directory(..) | Item::Process => None,
        });
        diagnostics(draft, lines.map(|line| Cause { line, kind: Kind::ChangeOfExcludes }).collect())
    }
}

/// The hidden files that a draft could bring into sight.
pub struct HiddenFiles<'a> {
    draft: &'a Source,
    outline: &'a Outline,
    paths: BTreeSet<String>,
}

impl<'a> HiddenFiles<'a> {
    /// Those that it moves. `seen` was looked up with an agent's authority.
    pub fn moved_by(draft: &'a Source, outline: &'a Outline, seen: &Lookups) -> Self {
        let moved = outline.0.iter().filter_map(|item| match item {
            Item::Known(known) if matches!(known.change, Change::Move { .. }) => Some(known.change.path()),
            _ => None,
        });
        let paths = moved.filter(|path| is_refused(seen, path.as_written())).map(|path| path.as_str().to_owned());
        Self { draft, outline, paths: paths.collect() }
    }

    /// For a draft that leaves the rules as they are, by which `seen` has judged every path that it names.
    pub fn exposures(self, seen: &Lookups) -> Vec<Diagnostic> {
        let named = self.outline.named_paths();
        let refused = named.iter().filter(|path| is_refused(seen, path.as_written()));
        let refused: BTreeSet<_> = refused.map(WorkspacePath::as_str).collect();
        self.find(&Lookups::new(), &|_, paths| paths.iter().map(|path| refused.contains(path)).collect())
    }

    /// For a draft that changes them, and so may expose the `others` too, where they are. `lookups` were made with a
    /// document's own authority.
    pub fn exposures_under_new_rules(
        mut self,
        others: impl Iterator<Item = String>,
        lookups: &Lookups,
        are_hidden: Judge<'_>,
    ) -> Vec<Diagnostic> {
        let tree = Tree::new(lookups);
        let named = self.outline.named_paths();
        let moved = named.iter().filter(|path| self.paths.contains(path.as_str()));
        self.paths = moved.map(|path| tree.name(path)).chain(others).collect();
        self.find(lookups, are_hidden)
    }

    /// No problem names a hidden file.
    fn find(&self, lookups: &Lookups, are_hidden: Judge<'_>) -> Vec<Diagnostic> {
        if self.paths.is_empty() {
            return Vec::new();
        }
        let causes_if = |all_runs| {
            let places = self.paths.iter().map(|path| (path.clone(), None)).collect();
            let (rules, last_change_of_rules, unjudged) = Default::default();
            let run = Run { tree: Tree::new(lookups), all_runs, places, rules, last_change_of_rules, unjudged };
            run.first_causes(self.outline, are_hidden)
        };
        let causes = [true, false].into_iter().map(causes_if).find(|causes| !causes.is_empty()).unwrap_or_default();
        diagnostics(self.draft, causes)
    }
}

fn diagnostics(draft: &Source, causes: BTreeSet<Cause>) -> Vec<Diagnostic> {
    let of_cause = |cause: Cause| {
        let found = draft.diagnostics_at_lines(vec![(cause.line, cause.kind.problem())]);
        found.into_iter().map(move |diagnostic| Diagnostic { severity: cause.kind.severity(), ..diagnostic })
    };
    causes.into_iter().flat_map(of_cause).collect()
}

/// The element that brings a file into sight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cause {
    line: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    MoveOfMany,
    MoveOfOne,
    ChangeOfRules,
    ChangeOfExcludes,
}

impl Kind {
    fn problem(self) -> Problem {
        const KEEP_HIDDEN: &str = "before this step, make `.gitignore` or `.xmdignore` hide them there too. \
                                   Keep their old rule until after it";
        const IF_MEANT: &str = "unless that is meant, keep the rule that hides them. Only a person can approve this";
        let (message, hint) = match self {
            Self::MoveOfMany => ("this moves hidden files to where they would no longer be hidden", KEEP_HIDDEN),
            Self::MoveOfOne => (
                "this moves a hidden file to where it would no longer be hidden",
                "unless that is meant, choose a path that is hidden too. Only a person can approve this",
            ),
            Self::ChangeOfRules => ("after this, files that are hidden now may no longer be hidden", IF_MEANT),
            Self::ChangeOfExcludes => (
                "git's ignore rules are in this file, so files that are hidden now may no longer be hidden",
                "unless that is meant, put new rules in `.gitignore`. Only a person can approve this",
            ),
        };
        Problem::new(Preview::UNHIDES, Default::default(), message).hint(hint)
    }

    /// The author of a move of many files cannot have seen the hidden ones among them. The others may be meant.
    fn severity(self) -> Severity {
        if self == Self::MoveOfMany { Severity::Error } else { Severity::Warning }
    }
}

/// Follows the hidden files and the rules through the steps.
struct Run<'a> {
    tree: Tree<'a>,
    /// Whether the changes to rules that may not run are taken to run.
    all_runs: bool,
    /// Where the hidden files may be by now, each with the move that took it there.
    places: BTreeMap<String, Option<Cause>>,
    rules: ChangedRules,
    last_change_of_rules: Option<Cause>,
    unjudged: Unjudged,
}

/// What has changed since the places were last judged.
#[derive(Default)]
struct Unjudged {
    has_new_rules: bool,
    new_places: Vec<String>,
}

impl Run<'_> {
    /// A run may fail at any step, and the next round's agent then sees the files as they are at that point. Even a change
    /// that applies can be refused by the sandbox or the disk.
    fn first_causes(mut self, outline: &Outline, are_hidden: Judge<'_>) -> BTreeSet<Cause> {
        let mut last_number = 0;
        for item in &outline.0 {
            let outcome = if let Item::Known(known) = item { self.apply(known) } else { None };
            let may_have_failed = match item {
                Item::Known(known) => {
                    let begins_a_step = known.number != std::mem::replace(&mut last_number, known.number);
                    begins_a_step || outcome.as_ref().is_some_and(fails)
                }
                Item::Wide(_, Listing::Done | Listing::Doubtful) | Item::Directory(..) => false,
                Item::Wide(..) | Item::Unknown(..) | Item::Process => true,
            };
            if may_have_failed
                && let causes = self.causes(are_hidden)
                && !causes.is_empty()
            {
                return causes;
            }
            match item {
                Item::Known(known) => {
                    self.follow_files(known);
                    outcome.into_iter().for_each(|outcome| self.follow_rules(known, outcome));
                }
                Item::Unknown(unknown, paths) => {
                    paths.iter().for_each(|path| self.set_rules(path, SHOW_EVERYTHING.into(), unknown.line));
                }
                Item::Wide(..) | Item::Directory(..) | Item::Process => {}
            }
        }
        self.causes(are_hidden)
    }

    fn causes(&mut self, are_hidden: Judge<'_>) -> BTreeSet<Cause> {
        let Unjudged { has_new_rules, new_places } = std::mem::take(&mut self.unjudged);
        let paths: Vec<_> = match has_new_rules {
            true => self.places.keys().map(String::as_str).collect(),
            false => new_places.iter().map(String::as_str).filter(|path| self.places.contains_key(*path)).collect(),
        };
        if paths.is_empty() {
            return BTreeSet::new();
        }
        let exposed = paths.iter().zip(are_hidden(&self.rules, &paths)).filter(|(_, is_hidden)| !is_hidden);
        exposed.filter_map(|(path, _)| self.places[*path].or(self.last_change_of_rules)).collect()
    }

    /// `None` for a change that is taken not to run.
    fn apply(&mut self, known: &KnownChange) -> Option<Result<FileChange, Obstacle>> {
        (known.uncertainty.is_none() || self.all_runs).then(|| self.tree.apply(&known.change))
    }

    fn follow_rules(&mut self, known: &KnownChange, outcome: Result<FileChange, Obstacle>) {
        let text: Arc<[u8]> = match outcome {
            Ok(change) => match change.after {
                Some(after) if after.is_link() => SHOW_EVERYTHING.into(),
                after => after.map(|after| after.content).unwrap_or_default(),
            },
            // The run would stop here.
            Err(Obstacle::Conflict(_) | Obstacle::Contradiction(_)) => return,
            Err(Obstacle::Refused(_) | Obstacle::NotCompared) => SHOW_EVERYTHING.into(),
        };
        match &known.change {
            Change::Move { path, to } => {
                self.set_rules(path, Arc::default(), known.line);
                self.set_rules(to, text, known.line);
            }
            other => self.set_rules(other.path(), text, known.line),
        }
    }

    fn follow_files(&mut self, known: &KnownChange) {
        let path = self.tree.name(known.change.path());
        let is_hidden = match known.uncertainty {
            None if !matches!(known.change, Change::Edit(..)) => self.places.remove(&path).is_some(),
            _ => self.places.contains_key(&path),
        };
        let Change::Move { to, .. } = &known.change else { return };
        if is_hidden {
            let kind = if known.part_of.is_some() { Kind::MoveOfMany } else { Kind::MoveOfOne };
            self.places.insert(self.tree.name(to), Some(Cause { line: known.line, kind }));
            self.unjudged.new_places.push(self.tree.name(to));
        } else if known.uncertainty.is_none() {
            self.places.remove(&self.tree.name(to));
        }
    }

    /// Does nothing for a file that holds no rules. A link may have the name of one, or lead to one.
    fn set_rules(&mut self, path: &WorkspacePath, text: Arc<[u8]>, line: usize) {
        for name in [path.as_str().to_owned(), self.tree.name(path)].into_iter().filter(|name| is_of_rules(name)) {
            self.rules.insert(name, text.clone());
            self.last_change_of_rules = Some(Cause { line, kind: Kind::ChangeOfRules });
            self.unjudged.has_new_rules = true;
        }
    }
}

fn fails(outcome: &Result<FileChange, Obstacle>) -> bool {
    !matches!(outcome, Ok(_) | Err(Obstacle::NotCompared))
}

fn is_of_rules(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| RULES_FILES.contains(&name))
}

fn is_refused(seen: &Lookups, written: &str) -> bool {
    matches!(seen.get(written), Some(Lookup::Refused(refusal)) if refusal.kind == RefusalKind::Unauthorized)
}
