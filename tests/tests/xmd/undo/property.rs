//! Nothing is lost, over random trees and random sequences of runs, edits by the user, undos and redos.
//!
//! Every content that ever stood in the tree at the end of a step can be had back, unless the user's own edit was what
//! removed it. `XMD_SEEDS` is one seed, or a range such as `0..1000`.
//!
//! A locked run among those steps either makes the patch that was approved or changes nothing.
//!
//! A new sort of step is a method of [`Story`] and a row of [`STEPS`].

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use fastrand::Rng;
use xmd_actors::files::{FileChange, FileVersion};
use xmd_actors::state::{Checkpoint, State, StateError, UndoTarget};
use xmd_actors::{Host, Job};

use super::{Tree, command, tree};
use crate::support::Project;

type Step = fn(&mut Story<'_>);

/// Each sort of step, with how likely it is.
const STEPS: &[(usize, Step)] = &[
    (5, |story| story.run()),
    (3, |story| story.edit_by_hand()),
    (3, |story| story.approve()),
    (4, |story| story.run_locked()),
    (3, |story| story.take_back(UndoTarget::LastRun)),
    (2, |story| story.undo_any_run()),
    (2, |story| story.take_back(UndoTarget::LastUndo)),
    (1, |story| story.make_pruning_due()),
];

/// Few enough that steps meet. Some are hidden, some ignored, and some are both files and directories.
const PATHS: [&str; 9] = ["a", "b", "d", "d/a", "d/e", "d/e/a", ".env", "x.local", "d/y.local"];
const IGNORED: &str = "*.local";

struct Story<'a> {
    dice: Rng,
    project: Project,
    state: State,
    host: &'a Host,
    runtime: &'a tokio::runtime::Runtime,
    /// What must be had back.
    owed: BTreeSet<String>,
    texts_made: usize,
    /// The last run, if it failed.
    failed: Option<u64>,
    /// The changes that the saved Plan was approved with.
    approved: Option<Vec<FileChange>>,
    trace: Vec<String>,
}

fn contents(tree: &Tree) -> BTreeSet<String> {
    tree.values().map(|(_, content)| content.clone()).filter(|content| content.starts_with("text-")).collect()
}

/// The text of each file, by its path.
fn files(tree: &Tree) -> BTreeMap<String, String> {
    let files = tree.iter().filter(|(_, (_, content))| content.starts_with("text-"));
    files.map(|(path, (_, content))| (path.display().to_string(), content.clone())).collect()
}

/// The files after these changes, or `None` if one does not apply. Each file is a single line, so a change applies only
/// to the text that it was made from, unless it is a mere rename or has been made already.
fn patched(mut files: BTreeMap<String, String>, changes: &[FileChange]) -> Option<BTreeMap<String, String>> {
    let text = |version: &Option<FileVersion>| version.as_ref().map(|it| it.content.escape_ascii().to_string());
    for change in changes {
        let (before, after) = (text(&change.before), text(&change.after));
        let source = change.moved_from.as_ref().and_then(|source| files.remove(source));
        let replaced = files.remove(&change.path);
        let result = match &change.moved_from {
            Some(_) if source.is_none() && replaced == after => after,
            Some(_) if replaced.is_some() => return None,
            Some(_) if before == after => Some(source?),
            Some(_) => (source == before).then_some(after)?,
            None => (replaced == before || replaced == after).then_some(after)?,
        };
        files.extend(result.map(|text| (change.path.clone(), text)));
    }
    Some(files)
}

impl Story<'_> {
    fn path(&mut self) -> &'static str {
        PATHS[self.dice.usize(..PATHS.len())]
    }

    fn new_text(&mut self) -> String {
        self.texts_made += 1;
        format!("text-{}", self.texts_made)
    }

    fn contents(&self) -> BTreeSet<String> {
        contents(&tree(&self.project))
    }

    fn write_by_hand(&mut self) {
        let (path, text) = (self.path(), self.new_text());
        self.trace.push(format!("the user writes {text} to {path}"));
        let path = self.project.path(path);
        let _something_may_be_in_the_way =
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, text));
    }

    fn edit_by_hand(&mut self) {
        let before = self.contents();
        if self.dice.u8(..4) == 0 {
            let path = self.path();
            self.trace.push(format!("the user removes {path}"));
            let _it_may_not_be_there = fs::remove_file(self.project.path(path));
        } else {
            self.write_by_hand();
        }
        let after = self.contents();
        self.owed.retain(|content| !before.contains(content) || after.contains(content));
    }

    fn part_of_a_plan(&mut self) -> String {
        let (path, other, text) = (self.path(), self.path(), self.new_text());
        let parent = Path::new(path).parent().unwrap().display();
        match self.dice.u8(..9) {
            0 | 1 => format!("<File path=\"{path}\">{text}</File>\n"),
            2 => format!("<File.Delete path={{\"{path}\" + \"\"}} />\n"),
            3 => format!("<File.Move path={{\"{path}\" + \"\"}} to=\"{other}\" />\n"),
            4 | 5 => command(&format!("mkdir -p ./{parent} && printf {text} > {path} || true")),
            6 => command(&format!("rm -rf {path}")),
            7 => command(&format!("mv {path} {other} || true")),
            _ => command(&format!("rm -rf {path}; mkdir -p {path} || true")),
        }
    }

    fn run(&mut self) {
        let mut parts: Vec<_> = (0..self.dice.usize(1..4)).map(|_| self.part_of_a_plan()).collect();
        parts.extend((self.dice.u8(..4) == 0).then(|| command("exit 1")));
        let (plan, undoes_failure) = (parts.join("\n"), self.dice.u8(..5) == 0);
        let fixes = self.failed.take().filter(|_| self.dice.bool());
        let checkpoint = Checkpoint::required(self.state.clone()).continuing(fixes).undo_on_failure(undoes_failure);
        let report = self.runtime.block_on(async {
            let mut run = self.host.start(Job::run(self.project.path(""), "plan.md", &plan).checkpoint(checkpoint));
            while run.next_event().await.is_some() {}
            run.report().cloned().unwrap_or_default()
        });
        self.failed = report.checkpoint.filter(|_| report.failure.is_some() && !report.undone);
        self.trace.push(format!(
            "run {:?}, which fixes {fixes:?} and is undone: {}\n{plan}",
            report.checkpoint, report.undone
        ));
    }

    fn known_change(&mut self) -> String {
        let (path, other, text) = (self.path(), self.path(), self.new_text());
        match self.dice.u8(..5) {
            0 | 1 => format!("<File path=\"{path}\">{text}</File>\n"),
            2 => format!("<File.Delete path=\"{path}\" />\n"),
            3 => format!("<File.Move path=\"{path}\" to=\"{other}\" />\n"),
            _ => format!("<File.Edit path=\"{path}\" old=\"text\" new=\"{text}\" />\n"),
        }
    }

    /// Saves a Plan that has no conflict, with its lock.
    fn approve(&mut self) {
        for _ in 0..10 {
            let plan: String = (0..self.dice.usize(1..5)).map(|_| self.known_change()).collect();
            let (_, preview) = xmd_actors::Project::new(self.project.path("")).preview("plan.md", &plan).unwrap();
            if preview.conflicts.is_empty() {
                self.project.write("../plan.md", &plan).shell("xmd review ../plan.md --yes").ok();
                self.trace.push(format!("the user approves\n{plan}"));
                self.approved = Some(preview.changes);
                return;
            }
        }
    }

    fn run_locked(&mut self) {
        let Some(approved) = self.approved.clone() else { return self.approve() };
        let before = tree(&self.project);
        let said = self.project.shell("xmd run ../plan.md --locked");
        self.trace.push(format!("the locked run: {said:?}"));
        let after = tree(&self.project);
        if said.status != Some(0) {
            return assert_eq!(after, before, "{}", self.trace.join("\n"));
        }
        self.failed = None;
        assert_eq!(Some(files(&after)), patched(files(&before), &approved), "{}", self.trace.join("\n"));
    }

    fn undo_any_run(&mut self) {
        let runs = self.state.log(self.project.path("")).unwrap();
        if let Some(run) = self.dice.choice(runs) {
            self.take_back(UndoTarget::Run(run.number));
        }
    }

    /// One that is refused, or only listed, changes nothing.
    fn take_back(&mut self, target: UndoTarget) {
        let (force, before) = (self.dice.u8(..3) == 0, tree(&self.project));
        let outcome = self.apply(target, force);
        assert!(outcome || tree(&self.project) == before, "a refusal changed the files\n{}", self.trace.join("\n"));
    }

    fn apply(&mut self, target: UndoTarget, force: bool) -> bool {
        let undo = self.state.take_back(self.project.path(""), target).and_then(|undo| undo.forced(force));
        let outcome = undo.and_then(|undo| undo.require_changes().and_then(|()| undo.apply(force)));
        self.trace.push(format!("{target:?}, forced: {force}: {outcome:?}"));
        let is_fault = matches!(
            outcome,
            Err(StateError::Io { .. }
                | StateError::Damaged(_)
                | StateError::UndoUnfinished(_)
                | StateError::RedoUnfinished(_))
        );
        assert!(!is_fault, "{}", self.trace.join("\n"));
        outcome.is_ok()
    }

    fn make_pruning_due(&mut self) {
        let _there_may_have_been_no_run = fs::remove_file(self.state.path().join("pruned"));
    }

    /// Redoes every undo and then undoes every run, all with force, and gathers what passes through the tree.
    fn all_that_can_be_had_back(&mut self) -> BTreeSet<String> {
        let mut seen = self.contents();
        while self.apply(UndoTarget::LastUndo, true) {
            seen.extend(self.contents());
        }
        // The first undo of a run also takes back those that it fixes, or a redo. The second is of the run alone.
        let runs = self.state.log(self.project.path("")).unwrap();
        for run in runs.iter().chain(&runs) {
            self.apply(UndoTarget::Run(run.number), true);
            seen.extend(self.contents());
        }
        seen
    }
}

fn seeds() -> std::ops::Range<u64> {
    let Ok(given) = std::env::var("XMD_SEEDS") else { return 0..60 };
    let number = |text: &str| text.parse::<u64>().unwrap();
    given.split_once("..").map_or_else(|| number(&given)..number(&given) + 1, |(first, end)| number(first)..number(end))
}

#[test]
fn every_content_that_ever_stood_in_the_tree_can_be_had_back() {
    let (host, runtime) = (Host::new().unwrap(), tokio::runtime::Runtime::new().unwrap());
    let steps: Vec<Step> = STEPS.iter().flat_map(|(weight, step)| vec![*step; *weight]).collect();
    for seed in seeds() {
        let project = Project::new();
        let mut story = Story {
            dice: Rng::with_seed(seed),
            state: State::at(project.path("../home/.local/state/xmd")),
            project,
            host: &host,
            runtime: &runtime,
            owed: BTreeSet::new(),
            texts_made: 0,
            failed: None,
            approved: None,
            trace: Vec::new(),
        };
        if story.dice.bool() {
            story.project.write(".gitignore", IGNORED).shell("git init -q").ok();
        }
        (0..story.dice.usize(..8)).for_each(|_| story.write_by_hand());
        for _ in 0..16 {
            story.owed.extend(story.contents());
            steps[story.dice.usize(..steps.len())](&mut story);
        }
        story.owed.extend(story.contents());
        let seen = story.all_that_can_be_had_back();
        let lost: Vec<_> = story.owed.difference(&seen).collect();
        assert!(lost.is_empty(), "XMD_SEEDS={seed} lost {lost:?}\n{}", story.trace.join("\n"));
    }
    runtime.block_on(host.shutdown());
}
