//! The lines that git or `diff` puts before the first hunk. Each is obeyed or refused.

use super::conflict::Conflict;
use crate::base::abridged;
use crate::files::{FileKind, name_as_text};

/// What `diff -u x.orig x` and editors add to the name of the older copy.
const BACKUP_ENDINGS: &[&str] = &[".orig", ".old", ".bak", "~"];

#[derive(Debug, Default)]
pub(super) struct Header {
    /// How many lines of the fence it takes.
    pub lines: usize,
    /// What the file becomes, if its mode changes.
    pub new_kind: Option<FileKind>,
    /// From `diff --git`, and from `---` and `+++`.
    names: Vec<Names>,
}

#[derive(Debug)]
struct Names {
    old: String,
    new: String,
    fence_line: usize,
}

impl Header {
    pub fn parse(text: &str) -> Result<Self, Conflict> {
        let blank = text.lines().take_while(|line| line.is_empty()).count();
        let mut header = Self::default();
        for (number, line) in text.lines().enumerate().skip(blank) {
            if !header.take(line, number, text).map_err(|conflict| conflict.at(number))? {
                break;
            }
            header.lines = number + 1;
        }
        let start = header.lines.max(blank);
        let mut rest = text.lines().skip(start);
        let old = rest.next().and_then(|line| line.strip_prefix("--- "));
        let new = rest.next().and_then(|line| line.strip_prefix("+++ "));
        let Some((old, new)) = old.map(name).zip(new.map(name)) else { return Ok(header) };
        // A first hunk with no `@@` may well remove `-- a` and add `++ b`.
        let is_git_name = |name: &str, side| name.starts_with(side) || name == "/dev/null";
        let is_header = header.lines > 0
            || rest.next().is_some_and(|line| line.starts_with("@@"))
            || (is_git_name(&old, "a/") && is_git_name(&new, "b/"));
        match (old.as_str(), new.as_str()) {
            _ if !is_header => Ok(header),
            ("/dev/null", _) => Err(creation().at(start)),
            (_, "/dev/null") => Err(deletion().at(start + 1)),
            _ => {
                header.names.push(Names { old, new, fence_line: start });
                Ok(Self { lines: start + 2, ..header })
            }
        }
    }

    /// Whether the line is one of those before `---`.
    fn take(&mut self, line: &str, fence_line: usize, text: &str) -> Result<bool, Conflict> {
        let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        if starts(&["diff "]) && self.lines > 0 {
            return Err(second_file());
        } else if let Some(names) = line.strip_prefix("diff --git ") {
            self.names.extend(split_names(names).map(|(old, new)| Names {
                old: name(old),
                new: name(new),
                fence_line,
            }));
        } else if let Some(mode) = line.strip_prefix("new mode ") {
            self.new_kind = Some(kind(mode)?);
        } else if let Some(index) = line.strip_prefix("index ") {
            index.split_whitespace().nth(1).map(kind).transpose()?;
        } else if starts(&["new file mode "]) {
            return Err(creation());
        } else if starts(&["deleted file mode "]) {
            return Err(deletion());
        } else if starts(&["rename from ", "rename to "]) {
            return Err(renaming(text));
        } else if starts(&["copy from ", "copy to "]) {
            let next_step = "write the copy with `<File.Create>`, which takes its whole text";
            return Err(Conflict::new("this diff copies a file, which an edit cannot do", next_step));
        } else if starts(&["Binary files ", "GIT binary patch"]) {
            return Err(Conflict::new("this diff is of a binary file", "change that file with a command"));
        } else {
            return Ok(starts(&["diff ", "old mode ", "similarity index ", "dissimilarity index "]));
        }
        Ok(true)
    }

    pub fn names_a_file(&self) -> bool {
        !self.names.is_empty()
    }

    /// Refuses the diff of another file than the one with these `paths` in the workspace at `directory`.
    pub fn check_names(&self, paths: &[&str], directory: Option<&str>) -> Result<(), Conflict> {
        let fit = |names: &Names| paths.iter().any(|path| names.are_of(path, directory.unwrap_or_default()));
        let Some(names) = self.names.iter().find(|names| !fit(names)) else { return Ok(()) };
        let (old, new) = (abridged(&names.old), abridged(&names.new));
        let cause = format!("the diff's header names another file, with `{old}` and `{new}`");
        let next_step = "set `path` to the file that is meant, from the working directory, and start the fence at `@@`";
        Err(Conflict::new(cause, next_step).at(names.fence_line))
    }
}

impl Names {
    /// Each name is the label of a tree, such as `a`, then the way from the repository's top to the workspace, then the
    /// path. The labels are what the two names do not share.
    fn are_of(&self, path: &str, directory: &str) -> bool {
        let without_backup_ending = BACKUP_ENDINGS.iter().filter_map(|ending| self.old.strip_suffix(ending));
        let old = std::iter::once(self.old.as_str()).chain(without_backup_ending).find_map(|old| parents(old, path));
        let Some((old, new)) = old.zip(parents(&self.new, path)) else { return false };
        let is_one_label = old == new && matches!(old[..], ["a" | "b"]);
        let shared = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        is_one_label || parts(directory).ends_with(&new[new.len() - shared..])
    }
}

/// The directories that `name` has before `path`, if it ends with that.
fn parents<'a>(name: &'a str, path: &'a str) -> Option<Vec<&'a str>> {
    parts(name).strip_suffix(&parts(path)[..]).map(<[_]>::to_vec)
}

fn parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !matches!(*part, "" | ".")).collect()
}

/// Git does not quote a name for its spaces, but the two names of a file that stays in place have equally many.
fn split_names(names: &str) -> Option<(&str, &str)> {
    let (middle, _) = names.match_indices(' ').nth(names.matches(' ').count() / 2)?;
    Some((&names[..middle], &names[middle + 1..]))
}

/// A name without the time that may follow it, and without C's quotes.
pub(super) fn name(written: &str) -> String {
    let written = written.split('\t').next().unwrap_or_default().trim();
    let Some(quoted) = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return written.into() };
    let (mut name, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, after) = match rest {
            [] => break,
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), after)
            }
            // These letters stand for the bytes from 7 on.
            [b'\\', letter, after @ ..] => {
                (b"abtnvfr".iter().position(|known| known == letter).map_or(*letter, |at| 7 + at as u8), after)
            }
            [byte, after @ ..] => (*byte, after),
        };
        name.push(byte);
        rest = after;
    }
    name.split(|byte| *byte == b'/').map(name_as_text).collect::<Vec<_>>().join("/")
}

fn kind(mode: &str) -> Result<FileKind, Conflict> {
    match mode.trim() {
        "100644" => Ok(FileKind::Regular),
        "100755" => Ok(FileKind::Executable),
        _ => Err(Conflict::new(
            "an edit knows only the modes 100644 and 100755",
            "remove this line, and use a command for a link, a submodule or another mode",
        )),
    }
}

pub(super) fn second_file() -> Conflict {
    Conflict::new("a second file starts here", "give each file a `<File.Edit>` of its own")
}

fn creation() -> Conflict {
    Conflict::new(
        "this diff creates a file, which an edit cannot do",
        "use `<File.Create>` with the file's lines, without the header and the `+` marks. Set `replace` if it exists",
    )
}

fn deletion() -> Conflict {
    Conflict::new("this diff deletes a file, which an edit cannot do", "write `<File.Delete path=\"…\" />` instead")
}

fn renaming(text: &str) -> Conflict {
    let named = |start| text.lines().find_map(|line| line.strip_prefix(start)).map_or("…".into(), name);
    let (from, to) = (abridged(&named("rename from ")), abridged(&named("rename to ")));
    Conflict::new(
        "this diff renames a file, which an edit cannot do",
        format!(
            "write `<File.Move path=\"{from}\" to=\"{to}\" />`. Put any hunks after that, in \
             `<File.Edit path=\"{to}\">`, and start its fence at `@@`"
        ),
    )
}
