//! How one file differs between two commits, as git prints it.

use std::ops::Range;

use memchr::memmem;

use crate::base::without_bom;
use crate::files::align::Replaced;
use crate::files::git_patch::{self, Side};
use crate::files::{FileKind, Patch};

/// How one file differs between two commits, or between a commit and the disk.
#[derive(Debug, Clone, Default)]
pub struct FileDiff {
    /// The old one first, as in all these pairs.
    pub(super) paths: [String; 2],
    /// `None` where the file does not exist. Both are empty if the mode stays.
    modes: [Option<String>; 2],
    pub(super) is_binary: bool,
    pub(super) texts: [String; 2],
    /// By the lines of `texts`.
    pub(super) changes: Vec<Replaced>,
}

impl FileDiff {
    /// Reads one file's part of a patch, from its `diff --git a/… b/…` on. `None` if it is something else.
    ///
    /// Its one hunk must hold the whole file, since a line alone does not show that it belongs to a password or a key.
    pub fn parse(part: &[u8]) -> Option<Self> {
        let (header, hunks) = part.split_at(memmem::find(part, b"\n@@ ").map_or(part.len(), |newline| newline + 1));
        let mut diff = Self::from_header(&String::from_utf8_lossy(header))?;
        diff.take_lines(&String::from_utf8_lossy(hunks));
        Some(diff)
    }

    /// A file of which only the names are known. They are the same unless it was renamed.
    pub fn named(old_path: String, new_path: String) -> Self {
        Self { paths: [old_path, new_path], modes: [Some(String::new()), Some(String::new())], ..Self::default() }
    }

    /// A new file. `content` is `None` for one that is too large to show.
    pub fn added(path: String, kind: FileKind, content: Option<&[u8]>) -> Self {
        let text = content.filter(|bytes| !bytes.contains(&0)).map(String::from_utf8_lossy);
        let lines = text.as_deref().map_or(0, |text| text.split_inclusive('\n').count());
        Self {
            paths: [path.clone(), path],
            modes: [None, Some(git_patch::mode(kind).into())],
            is_binary: text.is_none(),
            texts: [String::new(), text.unwrap_or_default().into_owned()],
            changes: Vec::from_iter((lines > 0).then_some((0..0, 0..lines))),
        }
    }

    /// Its old path and its new one, in the workspace.
    pub fn paths(&self) -> [&str; 2] {
        self.paths.each_ref().map(String::as_str)
    }

    /// A name as git writes it: plain, or in C's quotes.
    pub fn unquoted(name: &str) -> String {
        if name.starts_with('"') { Patch::name_in_header(name) } else { name.to_owned() }
    }

    fn from_header(header: &str) -> Option<Self> {
        let field = |label: &str| header.lines().find_map(|line| line.strip_prefix(label));
        let names = header.lines().next()?.strip_prefix("diff --git ")?;
        let mut diff = match field("rename from ").zip(field("rename to ")) {
            Some((old, new)) => Self::named(Self::unquoted(old), Self::unquoted(new)),
            None => {
                // The two names differ only in `a/` and `b/`, so the space between them is in the middle.
                let path = Self::unquoted(names.get(..names.len() / 2)?).strip_prefix("a/")?.to_owned();
                Self::named(path.clone(), path)
            }
        };
        let modes =
            [field("old mode ").or(field("deleted file mode ")), field("new mode ").or(field("new file mode "))];
        if modes != [None, None] {
            diff.modes = modes.map(|mode| mode.map(str::to_owned));
        }
        diff.is_binary = field("Binary files ").is_some();
        Some(diff)
    }

    fn take_lines(&mut self, hunks: &str) {
        let mut counts = [0, 0];
        let mut sides: Range<usize> = 0..0;
        self.texts.iter_mut().for_each(|text| text.reserve(hunks.len()));
        for line in hunks.split_inclusive('\n') {
            if line.starts_with('\\') {
                // `\ No newline at end of file` is about the line before it.
                self.texts[sides.clone()].iter_mut().for_each(|text| _ = text.pop());
                continue;
            }
            sides = match line.as_bytes()[0] {
                b' ' => 0..2,
                b'-' => 0..1,
                b'+' => 1..2,
                _ => continue,
            };
            let [old, new] = counts;
            for side in sides.clone() {
                self.texts[side].push_str(&line[1..]);
                counts[side] += 1;
            }
            match self.changes.last_mut() {
                _ if sides.len() == 2 => {}
                Some((removed, added)) if (removed.end, added.end) == (old, new) => [removed.end, added.end] = counts,
                _ => self.changes.push((old..counts[0], new..counts[1])),
            }
        }
    }

    /// Both texts as `<File>` would read them.
    pub(super) fn texts(&self) -> [&str; 2] {
        self.texts.each_ref().map(|text| without_bom(text))
    }

    /// What stands before the hunks.
    pub(super) fn header(&self) -> String {
        let sides = [0, 1].map(|side| Side { path: &self.paths[side], mode: self.modes[side].as_deref() });
        let mut header = git_patch::header(sides);
        if self.is_binary {
            header.push_str("Binary files differ\n");
        } else if !self.changes.is_empty() {
            header.push_str(&git_patch::labels(sides));
        }
        header
    }

    /// Its line of a `stat`, such as `src/a.py +3 -1`.
    pub(super) fn counts(&self) -> String {
        let [old, new] = self.paths().map(git_patch::quoted);
        let name = if old == new { new } else { format!("{old} => {new}") };
        let note = match self.modes {
            [None, _] => " (new)",
            [_, None] => " (deleted)",
            _ => "",
        };
        if self.is_binary {
            return format!("{name} binary{note}\n");
        }
        let removed: usize = self.changes.iter().map(|(removed, _)| removed.len()).sum();
        let added: usize = self.changes.iter().map(|(_, added)| added.len()).sum();
        format!("{name} +{added} -{removed}{note}\n")
    }
}
