//! An undo or a redo: what it will do, whether it may, and doing it.

use std::io::ErrorKind;

use tokio_util::sync::CancellationToken;
use xmd_runtime::protocol::ChangedFile;

use super::super::durable::Lock;
use super::super::name::Name;
use super::super::{Result, StateError, now};
use super::head::{HeadMove, HeadStep};
use super::history::History;
use super::node::{self, Node, is_same};
use super::objects::Objects;
use super::pack::PackWriter;
use super::place::Place;
use super::record::{Commands, End, Start, UndoStart, Work};
use super::subject::{Chooser, Subject, UndoTarget};
use super::undo_steps::Steps;
use super::{look, restore};

const NAMED_DIRECTORIES: usize = 50;

/// An undo or a redo that is ready to be shown and applied. No other can be had for the project while it exists.
#[derive(Debug)]
pub struct Undo {
    place: Place,
    objects: Objects,
    subject: Subject,
    steps: Steps,
    head: HeadStep,
    _lock: Lock,
}

impl Undo {
    pub(crate) fn of(place: Place, target: UndoTarget) -> Result<Self> {
        let lock = place.store.lock(&place.root)?;
        // The history comes first, so that every pack which it names is read.
        let history = History::read(&place.store)?;
        let mut objects = place.objects()?;
        let subject = Chooser { history: &history, place: &place, objects: &mut objects }.choose(target)?;
        let undo = Self { place, objects, subject, steps: Steps::default(), head: HeadStep::Nothing, _lock: lock };
        let mut undo = undo.looking_again(false)?;
        // A fix may have taken away just what its failed run made, and naming the fix is then the only way to that.
        if let UndoTarget::Run(number) = target
            && undo.is_empty()
            && undo.subject.runs.len() > 1
        {
            undo.subject =
                Chooser { history: &history, place: &undo.place, objects: &mut undo.objects }.run_alone(number)?;
            return undo.looking_again(false);
        }
        Ok(undo)
    }

    /// This undo as it would go if `force` were given to [`apply`](Self::apply), for a list that shows that.
    pub fn forced(self, force: bool) -> Result<Self> {
        if force { self.looking_again(true) } else { Ok(self) }
    }

    /// The number of the latest run that it undoes or redoes, as the log and the run's report have it.
    pub fn checkpoint(&self) -> u64 {
        self.subject.runs.last().copied().unwrap_or_default()
    }

    /// What is undone or redone, in words, such as "run 3".
    pub fn subject(&self) -> String {
        let numbers: Vec<_> = self.subject.runs.iter().map(u64::to_string).collect();
        let runs = match &numbers[..] {
            [] => "a run".into(),
            [only] => format!("run {only}"),
            [first @ .., last] => format!("runs {} and {last}", first.join(", ")),
        };
        if self.subject.unfinished.is_some() { format!("the rest of {runs}") } else { runs }
    }

    /// Whether it takes back an undo, and so makes a run's changes again.
    pub fn is_redo(&self) -> bool {
        self.subject.redoes.is_some()
    }

    /// What it will do to each path.
    pub fn changes(&self) -> Vec<ChangedFile> {
        node::listed(&self.steps.changes, &self.place.directory)
    }

    /// Those of the [`changes`](Self::changes) that take back what changed while commands ran, whoever changed it.
    pub fn changes_during_commands(&self) -> Vec<ChangedFile> {
        let done = &self.subject.done;
        let is_wanted =
            |name: &Name| done.commands != Commands::None && done.changes.get(name).is_none_or(|it| !it.edit);
        node::listed_if(&self.steps.changes, &self.place.directory, is_wanted)
    }

    /// Where it will move git's `HEAD`, in words, if the run moved that.
    pub fn head(&self) -> Option<String> {
        if let HeadStep::MoveTo(position) = &self.head { Some(position.head.to_string()) } else { None }
    }

    /// Whether it will put back what was staged in git's index, without moving `HEAD`.
    pub fn restores_index(&self) -> bool {
        matches!(self.head, HeadStep::Stage(_))
    }

    /// Whether there is nothing to apply. A redo always has its run to put back in the log.
    pub fn is_empty(&self) -> bool {
        let is_owed = self.is_redo() || self.subject.unfinished.is_some();
        self.steps.changes.is_empty() && matches!(self.head, HeadStep::Nothing | HeadStep::LeaveIndex(_)) && !is_owed
    }

    /// Fails if there is nothing to apply.
    pub fn require_changes(&self) -> Result<()> {
        if !self.is_empty() {
            return Ok(());
        } else if self.subject.is_undone {
            return Err(StateError::AlreadyUndone(self.checkpoint()));
        }
        let why = "left no change that can be taken back".into();
        Err(StateError::CannotUndo { run: self.checkpoint(), why, earlier: self.subject.earlier })
    }

    /// What it cannot take back, in words.
    pub fn limits(&self) -> Vec<String> {
        let done = &self.subject.done;
        let left = self.steps.left.iter().map(|(name, why)| format!("{}: {why}", self.place.shown(name)));
        let mut limits: Vec<_> = left.collect();
        limits.extend(match self.head {
            HeadStep::WouldLose(why) => Some(format!("any move of HEAD, and what is staged, because {why}")),
            HeadStep::LeaveIndex(why) => Some(format!("the change to what is staged, because {why}")),
            _ => done.refs.index.then(|| "any change to what is staged".into()),
        });
        limits.extend(done.refs.local.then(|| "any commits to other branches, tags and stashes".into()));
        limits.extend(done.refs.remote.then(|| "any pushes".into()));
        let mut skipped: Vec<_> = done.skipped.iter().map(|name| self.place.shown(name) + "/").collect();
        if skipped.len() > NAMED_DIRECTORIES {
            skipped.splice(NAMED_DIRECTORIES.., [format!("{} more", done.skipped.len() - NAMED_DIRECTORIES)]);
        }
        limits.extend(match done.commands {
            Commands::None => None,
            Commands::NotCovered => {
                Some("whatever commands and agents did, which the checkpoint does not cover".into())
            }
            Commands::Covered if skipped.is_empty() => Some("whatever commands did outside the project".into()),
            Commands::Covered => {
                Some(format!("whatever commands did outside the project, or in {}", skipped.join(", ")))
            }
        });
        limits
    }

    /// The error that [`apply`](Self::apply) would give unless forced.
    pub fn check(&self) -> Result<()> {
        self.check_steps().map_err(|error| error.worded_for(self.is_redo()))
    }

    fn check_steps(&self) -> Result<()> {
        let shown = |names: &[Name]| names.iter().map(|name| self.place.shown(name)).collect();
        if self.subject.is_undone {
            Err(StateError::AlreadyUndone(self.checkpoint()))
        } else if self.subject.was_killed {
            Err(StateError::NoEndState)
        } else if !self.steps.later_work.is_empty() {
            Err(StateError::LaterWork(shown(&self.steps.later_work)))
        } else if !self.steps.only_copies.is_empty() {
            Err(StateError::OnlyCopy(shown(&self.steps.only_copies)))
        } else if let HeadStep::WouldLose(why) = self.head {
            Err(StateError::HeadMoved(why.into()))
        } else {
            Ok(())
        }
    }

    /// Puts the files back. What it replaces is kept first, so that it can itself be taken back, forced or not.
    pub fn apply(self, force: bool) -> Result<()> {
        // The files may have changed while a person was reading the list.
        let mut undo = self.looking_again(force)?;
        if !force {
            undo.check()?;
        }
        if undo.is_empty() {
            return Ok(());
        }
        undo.verify_objects()?;
        undo.place.state.create()?;
        undo.keep_replaced_files().map_err(|error| error.worded_for(undo.is_redo()))?;
        undo.share_objects()?;
        let start = undo.start()?;
        let mut head =
            start.head.clone().filter(|_| !matches!(undo.head, HeadStep::WouldLose(_) | HeadStep::LeaveIndex(_)));

        let Self { place, objects, subject, steps, .. } = &undo;
        let record = match &subject.unfinished {
            Some((record, _)) => record.clone(),
            None => place.store.new_record()?,
        };
        let _running = place.begin(&record)?;
        record.write_start(&Start {
            directory: place.directory.clone(),
            time: now(),
            work: Work::Undo(start.clone()),
        })?;
        restore::apply(&place.root, objects, &steps.changes)
            .and_then(|()| head.as_mut().map_or(Ok(()), |head| head.apply(&place.root, objects)))
            .and_then(|()| record.write_end(&End { head, ..End::default() }))
            .map_err(|cause| start.unfinished(Some(cause)))?;
        place.store.unmark_running(&record);
        // A killed run still has its copies of hidden files. Those that were needed are in the shared packs by now.
        subject.runs.iter().for_each(|run| place.store.record(*run).remove_packs());
        Ok(())
    }

    fn looking_again(mut self, is_forced: bool) -> Result<Self> {
        let (subject, root) = (&self.subject, &self.place.root);
        self.steps = Steps::back_from(subject, root, is_forced).map_err(|error| error.worded_for(self.is_redo()))?;
        self.head = HeadStep::back_from(subject.done.head.as_deref(), root, subject.unfinished.is_some())?;
        Ok(self)
    }

    fn verify_objects(&self) -> Result<()> {
        let files = self.steps.changes.values().filter_map(|change| change.after.as_ref()?.content());
        let index = self.head.target().and_then(|position| position.index);
        files.chain(index).try_for_each(|id| self.objects.verify(id))
    }

    /// A run that was killed still has packs of its own, in which no later undo or redo would look.
    fn share_objects(&mut self) -> Result<()> {
        let named = self.steps.changes.values().flat_map(|change| change.nodes()).filter_map(Node::content).collect();
        let shared = self.objects.shared.clone();
        self.objects.rescue(&named, |pack| !pack.starts_with(&shared))
    }

    fn keep_replaced_files(&mut self) -> Result<()> {
        match self.pack_replaced_files() {
            Err(StateError::Io { cause, .. })
                if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
            {
                self.link_replaced_files()
            }
            packed => packed,
        }
    }

    fn pack_replaced_files(&mut self) -> Result<()> {
        let mut pack = PackWriter::in_folder(&self.objects.shared);
        let never = CancellationToken::new();
        // A damaged copy must not stand for the file that is about to go.
        let is_new = |id| !self.objects.has(id) || self.objects.verify(id).is_err();
        for (name, change) in &mut self.steps.changes {
            let Some(Node::File { stat, content }) = &mut change.before else { continue };
            if content.is_some_and(|id| !is_new(id)) {
                continue;
            }
            let kept = look::read(&self.place.root.join(name.path()), stat.size, Some((&mut pack, &is_new)), &never)?;
            if kept.is_none() || content.is_some() && *content != kept {
                return Err(StateError::LaterWork(vec![self.place.shown(name)]));
            }
            *content = kept;
        }
        self.objects.add(pack.finish()?);
        Ok(())
    }

    /// A run may have filled the disk. A file that is about to lose its name can take one in the store instead.
    fn link_replaced_files(&mut self) -> Result<()> {
        for (name, change) in &mut self.steps.changes {
            if !matches!(change.before, Some(Node::File { .. })) {
                continue;
            }
            let found = look::hashed(&self.place.root, name)?;
            let id = found.as_ref().and_then(Node::content).filter(|_| is_same(found.as_ref(), change.before.as_ref()));
            let id = id.ok_or_else(|| StateError::LaterWork(vec![self.place.shown(name)]))?;
            self.objects.link(id, &self.place.root.join(name.path()))?;
            change.before = found;
        }
        Ok(())
    }

    /// For an interrupted undo, that is what it set out to do, and any later work that finishing it now replaces.
    fn start(&mut self) -> Result<UndoStart> {
        if let Some((_, start)) = &self.subject.unfinished {
            let mut whole = start.clone();
            for (name, step) in &self.steps.changes {
                if !whole.changes.contains_key(name) || self.steps.later_work.contains(name) {
                    whole.changes.insert(name.clone(), step.clone());
                }
            }
            return Ok(whole);
        }
        let head = self.head.target().map(|to| HeadMove::prepare(to, &self.place.root, &mut self.objects));
        let head = head.transpose()?.map(Box::new);
        let Subject { runs, redoes, .. } = &self.subject;
        Ok(UndoStart { changes: self.steps.changes.clone(), runs: runs.clone(), redoes: *redoes, head })
    }
}
