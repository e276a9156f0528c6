//! What changes and undo do to a directory, stated a second time so that the product is not its own oracle.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

/// Few, so that changes often meet on one file.
const PATHS: [&str; 6] = ["a", "b", "c", "d/e", "d/f", "d/g/h"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    Directory,
    File { text: String, is_executable: bool },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree(pub BTreeMap<String, Entry>);

impl Tree {
    pub fn file(&self, path: &str) -> Option<(&str, bool)> {
        match self.0.get(path)? {
            Entry::File { text, is_executable } => Some((text, *is_executable)),
            Entry::Directory => None,
        }
    }

    /// A file that is replaced stays executable.
    pub fn write(&mut self, path: &str, text: String, is_executable: bool) {
        let is_executable = is_executable || self.file(path).is_some_and(|(_, was_executable)| was_executable);
        self.0.extend(path.match_indices('/').map(|(slash, _)| (path[..slash].to_owned(), Entry::Directory)));
        self.0.insert(path.into(), Entry::File { text, is_executable });
    }

    /// The files that are not the same in `other`.
    pub fn differences(&self, other: &Self) -> BTreeSet<String> {
        PATHS.into_iter().filter(|path| self.file(path) != other.file(path)).map(String::from).collect()
    }
}

pub fn any_path(dice: &mut Rng) -> &'static str {
    PATHS[dice.usize(..PATHS.len())]
}

/// No two are alike, so an edit matches in one place, and one that is made twice shows.
pub fn new_line(dice: &mut Rng) -> String {
    format!("line {:016x}.", dice.u64(..))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flaw {
    /// Its last edit does not apply, so it must change nothing.
    Conflict,
    /// It fails once its changes are made.
    LateError,
}

pub struct Plan {
    pub text: String,
    /// The directory at the start, and after each change.
    pub stages: Vec<Tree>,
    pub flaw: Option<Flaw>,
}

impl Plan {
    pub fn for_tree(start: &Tree, dice: &mut Rng) -> Self {
        let (mut text, mut stages) = (String::new(), vec![start.clone()]);
        for _ in 0..dice.u8(1..=4) {
            let mut tree = stages[stages.len() - 1].clone();
            text += &(change(&mut tree, dice) + "\n\n");
            stages.push(tree);
        }
        let (flaw, last) = match dice.u8(..10) {
            0 => (Some(Flaw::Conflict), format!(r#"<File.Edit path="{}" old="nowhere" new="" />"#, any_path(dice))),
            1..3 => (Some(Flaw::LateError), r#"<File path="missing" />"#.into()),
            _ => (None, String::new()),
        };
        Self { text: text + &last, stages, flaw }
    }
}

/// Makes some change to `tree`, and gives the element that does the same.
fn change(tree: &mut Tree, dice: &mut Rng) -> String {
    let (path, to, line) = (any_path(dice), any_path(dice), new_line(dice));
    let found = tree.file(path).map(|(text, is_executable)| (text.to_owned(), is_executable));
    let first_line = |text: &str| text.lines().next().unwrap().to_owned();
    match (found, dice.u8(..7)) {
        (Some((text, _)), 0) if text.ends_with('\n') => {
            let kept = first_line(&text);
            tree.write(path, text.replace(&kept, &format!("{kept}\n{line}")), false);
            format!("<File.Edit path=\"{path}\">\n\n```diff\n {kept}\n+{line}\n```\n\n</File.Edit>")
        }
        (Some((text, _)), 0..3) => {
            let old = first_line(&text);
            tree.write(path, text.replace(&old, &format!("{old} {line}")), false);
            format!(r#"<File.Edit path="{path}" old="{old}" new="{old} {line}" />"#)
        }
        (Some((text, is_executable)), 3) if tree.file(to).is_none() => {
            tree.0.remove(path);
            tree.write(to, text, is_executable);
            format!(r#"<File.Move path="{path}" to="{to}" />"#)
        }
        (Some(_), 3..5) => {
            tree.0.remove(path);
            format!(r#"<File.Delete path="{path}" />"#)
        }
        (_, 5) => {
            tree.write(path, line.clone(), false);
            format!(r#"<File path="{path}">{line}</File>"#)
        }
        (found, _) => {
            let is_executable = dice.u8(..4) == 0;
            tree.write(path, format!("{line}\n"), is_executable);
            let flags = [found.map_or("", |_| " replace"), if is_executable { " executable" } else { "" }].concat();
            format!("<File.Create path=\"{path}\"{flags}>\n\n```\n{line}\n```\n\n</File.Create>")
        }
    }
}

/// The last run or undo, which the next undo takes back.
#[derive(Debug, Clone, Default)]
pub struct Undoable {
    /// Each path that it touched, before and after.
    changes: BTreeMap<String, [Option<Entry>; 2]>,
    /// The files that somebody else changed between a failed run and its fix.
    shared: BTreeSet<String>,
    pub was_killed: bool,
}

impl Undoable {
    /// The work that led through these trees. Of a killed run it is not known which changes it took back itself.
    pub fn through(stages: &[Tree], was_killed: bool) -> Self {
        let ends = [&stages[0], &stages[stages.len() - 1]];
        let touched = stages.iter().flat_map(|tree| tree.0.keys());
        let touched = touched.filter(|path| stages.iter().any(|tree| tree.0.get(*path) != ends[0].0.get(*path)));
        let changes = touched.map(|path| (path.clone(), ends.map(|tree| tree.0.get(path).cloned())));
        let changes = changes.filter(|(_, [before, after])| was_killed || before != after).collect();
        Self { changes, shared: BTreeSet::new(), was_killed }
    }

    /// Joins a failed run to the run that fixes it.
    pub fn followed_by(mut self, fix: Self) -> Self {
        for (path, [before, after]) in fix.changes {
            let [_, left] = self.changes.entry(path.clone()).or_insert([before.clone(), before.clone()]);
            self.shared.extend((*left != before).then_some(path));
            *left = after;
        }
        Self { was_killed: fix.was_killed, ..self }
    }

    /// The files whose undoing would lose somebody's work.
    pub fn later_work(&self, now: &Tree) -> Vec<String> {
        let is_at_stake = |(path, [before, after]): &(&String, &[Option<Entry>; 2])| {
            let found = now.0.get(*path);
            before != after && found != before.as_ref() && (found != after.as_ref() || self.shared.contains(*path))
        };
        self.changes.iter().filter(is_at_stake).map(|(path, _)| path.clone()).collect()
    }

    /// A new directory that holds other files stays.
    pub fn undone(&self, now: &Tree) -> Tree {
        let mut tree = now.clone();
        for (path, [before, after]) in self.changes.iter().rev() {
            match before {
                _ if before == after && !self.was_killed => {}
                Some(entry) => drop(tree.0.insert(path.clone(), entry.clone())),
                None if tree.0.keys().any(|other| other.starts_with(&format!("{path}/"))) => {}
                None => drop(tree.0.remove(path)),
            }
        }
        tree
    }
}
