//! Runs that change a real directory, with checkpoints, a person's own edits and undo in between.

mod disk;
mod model;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use fastrand::Rng;
use xmd_actors::files::{FileKind, FileVersion};
use xmd_actors::report::{ChangedFile, RunReport};
use xmd_actors::state::{Checkpoint, StateError, UndoTarget};
use xmd_actors::stores::MemoryStore;
use xmd_actors::{Failure, Host, Job, Project};

use self::disk::{Blow, Disk, Interrupter};
use self::model::{Flaw, Plan, Tree, Undoable, any_path, new_line};
use crate::rules::Violation;
use crate::trace::Step;
use crate::world::Log;

macro_rules! require {
    ($rule:literal, $holds:expr, $($otherwise:tt)+) => {
        if !$holds {
            return Err(Violation { rule: $rule, what: format!($($otherwise)+) });
        }
    };
}

type Verdict<T = ()> = Result<T, Violation>;

pub struct Changes {
    dice: Rng,
    host: Host,
    log: Arc<Log>,
    disk: Arc<Disk>,
    /// What the directory must hold.
    tree: Tree,
    /// The last run or undo.
    undoable: Option<Undoable>,
    last_run: u64,
    is_undone: bool,
    /// The number of the last checkpoint, if a fix can join its run.
    failed: Option<u64>,
}

/// One invocation of a Plan.
struct Ran {
    outcome: Result<(), Failure>,
    report: RunReport,
    blow: Option<Blow>,
}

impl Changes {
    pub fn new(dice: Rng, host: Host, log: Arc<Log>) -> Self {
        Self {
            dice,
            host,
            log,
            disk: Arc::new(Disk::new()),
            tree: Tree::default(),
            undoable: None,
            last_run: 0,
            is_undone: false,
            failed: None,
        }
    }

    pub async fn see_through(mut self) -> Verdict {
        (0..self.dice.u8(..6)).for_each(|_| self.edit_by_hand());
        self.run_a_plan().await?;
        for _ in 0..self.dice.u8(1..=6) {
            match self.dice.u8(..7) {
                0..2 => self.run_a_plan().await?,
                2..4 => self.edit_by_hand(),
                _ => self.undo()?,
            }
        }
        Ok(())
    }

    fn edit_by_hand(&mut self) {
        let path = any_path(&mut self.dice);
        let removes = self.tree.file(path).is_some() && self.dice.u8(..3) == 0;
        let text = (!removes).then(|| new_line(&mut self.dice) + "\n");
        self.trace("an edit by hand", format!("{path}: {text:?}"));
        self.disk.set(path, text.as_deref());
        match text {
            Some(text) => self.tree.write(path, text, false),
            None => drop(self.tree.0.remove(path)),
        }
    }

    /// With a history, a run that is interrupted and not undone is continued.
    async fn run_a_plan(&mut self) -> Verdict {
        let plan = Plan::for_tree(&self.tree, &mut self.dice);
        plan.text.split_inclusive(">\n\n").for_each(|part| self.trace("a part of a Plan", part.into()));
        self.preview(&plan)?;
        let (history, mut made) = (self.dice.bool().then(Arc::default), 0);
        loop {
            let (undoes_failure, joins) = (self.dice.u8(..5) == 0, self.failed.filter(|_| self.dice.u8(..4) > 0));
            let ran = self.run(&plan, history.clone(), undoes_failure, joins).await;
            let stages = self.stages_of(&ran, &plan, made)?;
            self.account_for(&ran, stages, undoes_failure, joins.is_some())?;
            made += stages.len() - 1;
            if history.is_none() || ran.blow.is_none() || ran.report.undone {
                return Ok(());
            }
            self.trace("a continued run", format!("after {made} changes"));
        }
    }

    fn preview(&self, plan: &Plan) -> Verdict {
        let (_, preview) = self.project().preview("plan.md", &plan.text).unwrap();
        let has_conflict = plan.flaw == Some(Flaw::Conflict);
        require!("preview", preview.conflicts.is_empty() != has_conflict, "its conflicts are {:?}", preview.conflicts);
        let mut shown = self.tree.clone();
        for change in &preview.changes {
            shown.0.remove(change.moved_from.as_ref().unwrap_or(&change.path));
        }
        for change in &preview.changes {
            if let Some(FileVersion { kind, content, .. }) = &change.after {
                shown.write(&change.path, String::from_utf8_lossy(content).into(), *kind == FileKind::Executable);
            }
        }
        let wrong = shown.differences(&plan.stages[plan.stages.len() - 1]);
        require!("preview", has_conflict || wrong.is_empty(), "it is wrong about {wrong:?}");
        require!("preview", self.disk.tree() == self.tree, "it changed the files");
        Ok(())
    }

    async fn run(&mut self, plan: &Plan, history: Option<Arc<MemoryStore>>, undoes: bool, joins: Option<u64>) -> Ran {
        // A process that is killed undoes nothing.
        let blows = [Blow::Error, Blow::Panic, Blow::Cancel, if undoes { Blow::Cancel } else { Blow::Kill }];
        let store = Arc::new(Interrupter {
            disk: self.disk.clone(),
            bytes: history.clone().unwrap_or_default(),
            fuse: self.dice.bool().then(|| self.dice.usize(..2 * plan.stages.len())).into(),
            blow: blows[self.dice.usize(..blows.len())],
            keeps_the_line: self.dice.bool(),
            canceller: OnceLock::new(),
            struck: OnceLock::new(),
        });
        let checkpoint = Checkpoint::required(self.disk.state()).undo_on_failure(undoes).continuing(joins);
        let job = Job::run(self.project(), "plan.md", &plan.text).checkpoint(checkpoint);
        let job = if history.is_some() { job.history(store.clone()) } else { job.journal(store.clone()) };
        let mut invocation = self.host.start(job);
        store.canceller.set(invocation.canceller()).unwrap();
        while invocation.next_event().await.is_some() {}

        let (report, blow) = (invocation.report().unwrap().clone(), store.struck.get().copied());
        let outcome = invocation.outcome().await.map(drop);
        if blow == Some(Blow::Kill) {
            self.disk.roll_state_back();
        }
        let kind = blow.map_or("a run".into(), |blow| format!("a run that met {blow:?}"));
        let said = outcome.as_ref().map_err(Failure::to_string);
        self.trace(&kind, format!("{} steps, undoes: {undoes}, joins: {joins:?}, {said:?}", report.steps.len()));
        Ran { outcome, report, blow }
    }

    /// The trees that a run went through, after its history had `made` so many changes.
    fn stages_of<'a>(&self, Ran { outcome, report, blow }: &Ran, plan: &'a Plan, made: usize) -> Verdict<&'a [Tree]> {
        let (reached, all) = (made + report.steps.len(), plan.stages.len() - 1);
        let due = if plan.flaw == Some(Flaw::Conflict) { 0 } else { all };
        require!("changes", reached <= due, "{reached} changes were made, of {due}");
        let is_explained = match (outcome, blow) {
            (Err(Failure::Store(_)), Some(Blow::Error)) | (Err(Failure::Unexpected(_)), Some(Blow::Panic)) => true,
            (Err(Failure::Cancelled), Some(Blow::Cancel | Blow::Kill)) => true,
            (Err(Failure::Document(_)), None) => plan.flaw.is_some() && reached == due,
            // A cancellation during the last record comes too late.
            (Ok(()), None | Some(Blow::Cancel | Blow::Kill)) => plan.flaw.is_none() && reached == due,
            _ => false,
        };
        require!("changes", is_explained, "it ended as {outcome:?} after {reached} changes of {due}");
        Ok(&plan.stages[made..=reached])
    }

    fn account_for(&mut self, ran: &Ran, stages: &[Tree], undoes_failure: bool, joins: bool) -> Verdict {
        let (Ran { outcome, report, blow }, has_steps) = (ran, stages.len() > 1);
        self.tree = stages[stages.len() - 1].clone();
        require!("checkpoint", report.checkpoint.is_some() == has_steps, "its number is {:?}", report.checkpoint);
        require!("checkpoint", files_in(&report.changes) == self.tree.differences(&stages[0]), "{report:?}");
        if has_steps {
            let run = Undoable::through(stages, *blow == Some(Blow::Kill));
            self.failed = report.checkpoint.filter(|_| outcome.is_err() && !run.was_killed);
            (self.last_run, self.is_undone) = (report.checkpoint.unwrap_or_default(), false);
            let earlier = self.undoable.take().filter(|_| joins);
            self.undoable = Some(earlier.unwrap_or_default().followed_by(run));
        }
        let is_due = has_steps && undoes_failure && outcome.is_err();
        let undoable = self.undoable.clone().filter(|it| is_due && it.later_work(&self.tree).is_empty());
        require!("undo", report.undone == undoable.is_some(), "undone on failure: {}", report.undone);
        if let Some(undoable) = undoable {
            self.trace("an undo on failure", String::new());
            self.take_back(&undoable);
        }
        let found = self.disk.tree();
        require!("changes", found == self.tree, "the run left {found:?}, not {:?}", self.tree);
        Ok(())
    }

    fn undo(&mut self) -> Verdict {
        let target = if self.is_undone { UndoTarget::LastUndo } else { UndoTarget::Run(self.last_run) };
        let (force, undo) = (self.dice.u8(..3) == 0, self.disk.state().take_back(self.disk.work(), target));
        let (undo, undoable) = match (undo, self.undoable.clone()) {
            (Ok(undo), Some(undoable)) => (undo, undoable),
            (Err(StateError::NoCheckpoint), None) => return Ok(()),
            (undo, undoable) => return Err(Violation { rule: "undo", what: format!("{undo:?} for {undoable:?}") }),
        };
        let (listed, later_work) = (undo.changes(), undoable.later_work(&self.tree));
        let to_change = self.tree.differences(&undoable.undone(&self.tree));
        require!("undo", files_in(&listed) == to_change, "it listed {listed:?}, not {to_change:?}");
        if self.is_undone && to_change.is_empty() {
            return Ok(());
        }
        let (applied, is_safe) = (undo.apply(force), later_work.is_empty() && !undoable.was_killed);
        let applied = applied.map_err(|error| if let StateError::RedoRefused(why) = error { *why } else { error });
        let kind = match &applied {
            Ok(()) if is_safe => "an undo",
            Ok(()) if force => "a forced undo",
            Err(StateError::NoEndState) if !force && undoable.was_killed => "an undo refused after a kill",
            Err(StateError::LaterWork(named)) if !force && *named == later_work => "an undo refused for later work",
            _ => {
                return Err(Violation {
                    rule: "undo",
                    what: format!("{applied:?}, with later work in {later_work:?}"),
                });
            }
        };
        self.trace(kind, format!("{to_change:?}"));
        if applied.is_ok() {
            self.take_back(&undoable);
        }
        let found = self.disk.tree();
        require!("undo", found == self.tree, "it left {found:?}, not {:?}", self.tree);
        Ok(())
    }

    /// An undo can be redone, and a redo undone, unless it had nothing to do.
    fn take_back(&mut self, undoable: &Undoable) {
        let undone = undoable.undone(&self.tree);
        let before = std::mem::replace(&mut self.tree, undone);
        if before != self.tree {
            self.undoable = Some(Undoable::through(&[before, self.tree.clone()], false));
            self.is_undone = !self.is_undone;
        }
        self.failed = None;
    }

    fn project(&self) -> Project {
        Project::new(self.disk.work()).search_path(Vec::<&str>::new())
    }

    fn trace(&self, kind: &str, what: String) {
        self.log.add(None, Step::OnDisk(kind.into(), what));
    }
}

fn files_in(listed: &[ChangedFile]) -> BTreeSet<String> {
    listed.iter().map(|change| change.path.clone()).filter(|path| !path.ends_with('/')).collect()
}
