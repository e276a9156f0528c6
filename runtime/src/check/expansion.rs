//! Puts the changes to single files in front of each wide change of an outline. The preview and the approval then treat
//! them like any others.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::outline::{Item, KnownChange, Listing, Outline};
use crate::base::{EffectError, Failure, RefusalKind};
use crate::files::{Change, WideChange, WorkspacePath};
use crate::protocol::{Directory, ListEffects, ListRequest};

impl Outline {
    /// Whether [`expand`](Self::expand) has anything to list. Any move may be of a directory.
    pub fn needs_listing(&self) -> bool {
        self.0.iter().any(|item| match item {
            Item::Wide(_, listing) => matches!(listing, Listing::Due),
            Item::Known(known) => as_directory_move(known).is_some(),
            Item::Unknown(..) | Item::Directory(..) | Item::Process => false,
        })
    }

    /// Lists the files of each wide change, as they will be after the steps before it.
    pub async fn expand(&mut self, files: &dyn ListEffects, directory: &Directory) -> Result<(), Failure> {
        if !self.needs_listing() {
            return Ok(());
        }
        let mut expansion = Expansion { files, directory, items: Vec::new(), planned: BTreeMap::new() };
        for item in std::mem::take(&mut self.0) {
            match item {
                Item::Wide(wide, Listing::Due) => expansion.add_wide(wide, None).await?,
                Item::Known(known) => match as_directory_move(&known) {
                    Some(wide) => expansion.add_wide(known.with(wide, None), Some(known)).await?,
                    None => expansion.add(known),
                },
                Item::Unknown(_, ref paths) => {
                    paths.iter().for_each(|path| expansion.plan(path, true));
                    expansion.items.push(item);
                }
                other => expansion.items.push(other),
            }
        }
        self.0 = expansion.items;
        Ok(())
    }
}

fn as_directory_move(known: &KnownChange) -> Option<WideChange> {
    let (Change::Move { path, to }, None) = (&known.change, &known.part_of) else { return None };
    Some(WideChange::MoveDirectory { path: path.clone(), to: to.clone() })
}

struct Expansion<'a> {
    files: &'a dyn ListEffects,
    directory: &'a Directory,
    items: Vec<Item>,
    /// Each path that the steps so far change, with whether anything may be there after them.
    planned: BTreeMap<String, bool>,
}

impl Expansion<'_> {
    fn add(&mut self, known: Box<KnownChange>) {
        let may_not_run = known.uncertainty.is_some();
        match &known.change {
            Change::Delete(_) if may_not_run => {}
            Change::Delete(path) => self.plan(path, false),
            Change::Move { path, to } => {
                self.plan(path, may_not_run);
                self.plan(to, true);
            }
            other => self.plan(other.path(), true),
        }
        match &known.change {
            Change::Move { path, to } if known.part_of.is_some() && known.change.is_of_empty_directory() => {
                self.items.extend((!may_not_run).then(|| Item::Directory(path.clone(), to.clone())));
            }
            _ => self.items.push(Item::Known(known)),
        }
    }

    fn plan(&mut self, path: &WorkspacePath, is_there: bool) {
        self.planned.insert(path.as_str().to_owned(), is_there);
    }

    /// `of_one_file` is the move as it stands if its path is no directory.
    async fn add_wide(
        &mut self,
        wide: Box<KnownChange<WideChange>>,
        of_one_file: Option<Box<KnownChange>>,
    ) -> Result<(), Failure> {
        let planned = self.planned_for(&wide.change);
        let request = ListRequest { change: wide.change.clone(), planned, directory: self.directory.clone() };
        let mut paths = match EffectError::split(self.files.list(request).await)? {
            Ok(paths) => paths,
            // Its message may name a hidden file.
            Err(refusal) => {
                let is_too_long =
                    refusal.kind == RefusalKind::Overflow && !matches!(wide.change, WideChange::Edit { .. });
                let listing = if is_too_long { Listing::Conflict(wide.change.too_many()) } else { Listing::Failed };
                self.items.push(Item::Wide(wide, listing));
                return Ok(());
            }
        };
        paths.retain(|path| self.planned.get(path) != Some(&false));
        if let Some(known) = of_one_file.filter(|_| wide.change.is_of_one_file(&paths)) {
            self.add(known);
            return Ok(());
        }
        let changes_rules = !matches!(wide.change, WideChange::MoveDirectory { .. })
            && self.planned.keys().any(|path| path.rsplit('/').next() == Some(".gitignore"));
        let listing = match wide.change.changes(&paths) {
            Ok(changes) => {
                let whole = Arc::new(wide.change.clone());
                changes.into_iter().for_each(|change| self.add(wide.with(change, Some(whole.clone()))));
                if changes_rules { Listing::Doubtful } else { Listing::Done }
            }
            Err(conflict) => Listing::Conflict(conflict),
        };
        self.items.push(Item::Wide(wide, listing));
        Ok(())
    }

    /// The paths that earlier steps write and that this change may come to.
    fn planned_for(&self, change: &WideChange) -> Vec<String> {
        let starts = change.starts();
        let below =
            |start| self.planned.range::<String, _>(start..).take_while(move |(path, _)| path.starts_with(start));
        change.matching(starts.iter().flat_map(below).filter(|(_, is_there)| **is_there).map(|(path, _)| path))
    }
}
