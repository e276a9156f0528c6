//! Reads the hunks of a unified diff.

use std::ops::Range;

use super::Conflict;

/// How git's lines before the first hunk begin. The two that name the file are judged apart.
const HEADERS: &[&str] = &[
    "diff ",
    "index ",
    "old mode ",
    "new mode ",
    "new file mode ",
    "deleted file mode ",
    "similarity index ",
    "dissimilarity index ",
    "rename from ",
    "rename to ",
];

/// The hunks for one file, with at least one line added or removed.
#[derive(Debug)]
pub struct Patch {
    text: String,
    pub(super) hunks: Vec<Hunk>,
}

#[derive(Debug, Default)]
pub(super) struct Hunk {
    /// The line of the fence at which it starts, counted from 0.
    pub fence_line: usize,
    /// The header's line number in the original file.
    pub header_line: Option<usize>,
    pub lines: Vec<Line>,
    /// `\ No newline at end of file`, for each side.
    pub old_ends_bare: bool,
    pub new_ends_bare: bool,
}

#[derive(Debug)]
pub(super) struct Line {
    pub role: Role,
    pub fence_line: usize,
    /// In the patch's text, without the mark and the ending.
    content: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Context,
    Removed,
    Added,
}

impl Patch {
    pub fn parse(text: String) -> Result<Self, Conflict> {
        let (mut hunks, mut offset) = (vec![Hunk::default()], 0);
        let headers = header_lines(&text);
        for (number, whole) in text.split_inclusive('\n').enumerate() {
            let line = whole.strip_suffix('\n').unwrap_or(whole);
            let line = line.strip_suffix('\r').unwrap_or(line);
            if line.starts_with("@@") {
                hunks.push(Hunk { fence_line: number, header_line: header_line(line), ..Hunk::default() });
            } else if let Some(hunk) = hunks.last_mut().filter(|_| number >= headers) {
                hunk.take(line, offset, number).map_err(|conflict| conflict.at(number))?;
            }
            offset += whole.len();
        }
        hunks.retain(|hunk| !hunk.lines.is_empty());
        if hunks.iter().flat_map(|hunk| &hunk.lines).all(|line| line.role == Role::Context) {
            return Err(Conflict::new(
                "the hunks change nothing",
                "start each line to remove with `-`, and each to add with `+`",
            ));
        }
        Ok(Self { text, hunks })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn content(&self, line: &Line) -> &str {
        &self.text[line.content.clone()]
    }
}

impl Hunk {
    /// The lines that must be in the file.
    pub fn old_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.role != Role::Added)
    }

    pub fn ends_the_file(&self) -> bool {
        self.old_ends_bare || self.new_ends_bare
    }

    fn take(&mut self, line: &str, offset: usize, fence_line: usize) -> Result<(), Conflict> {
        let role = match line.as_bytes().first() {
            None | Some(b' ') => Role::Context,
            Some(b'-') => Role::Removed,
            Some(b'+') => Role::Added,
            Some(b'\\') if line.starts_with("\\ ") => return self.end_bare(),
            Some(_) if line.starts_with("diff ") => {
                return Err(Conflict::new("a second file starts here", "give each file a `<File.Edit>` of its own"));
            }
            Some(_) => {
                let next_step = "put a space before a line that stays, even if it is indented already";
                return Err(Conflict::new("each line of a hunk starts with a space, `-` or `+`", next_step));
            }
        };
        if (self.old_ends_bare && role != Role::Added) || (self.new_ends_bare && role != Role::Removed) {
            return Err(Conflict::new(
                "this line comes after the end of the file",
                "move `\\ No newline at end of file` below the last line",
            ));
        }
        self.lines.push(Line { role, fence_line, content: offset + line.len().min(1)..offset + line.len() });
        Ok(())
    }

    fn end_bare(&mut self) -> Result<(), Conflict> {
        let stray = || Conflict::new("this note follows no line", "put it below the line that has no newline");
        let role = self.lines.last().ok_or_else(stray)?.role;
        self.old_ends_bare |= role != Role::Added;
        self.new_ends_bare |= role != Role::Removed;
        Ok(())
    }
}

/// How many lines at the start are git's and not a hunk's.
fn header_lines(text: &str) -> usize {
    let known = text.lines().take_while(|line| HEADERS.iter().any(|start| line.starts_with(start))).count();
    let mut rest = text.lines().skip(known);
    let (old, new, next) =
        (rest.next().unwrap_or_default(), rest.next().unwrap_or_default(), rest.next().unwrap_or_default());
    // A first hunk with no `@@` may well remove `-- a` and add `++ b`.
    let is_certain = known > 0 || next.starts_with("@@") || (old.starts_with("--- a/") && new.starts_with("+++ b/"));
    if old.starts_with("--- ") && new.starts_with("+++ ") && is_certain { known + 2 } else { known }
}

/// The 12 of `@@ -12,3 +14,4 @@`.
fn header_line(header: &str) -> Option<usize> {
    let range = header.strip_prefix("@@")?.trim_start().strip_prefix('-')?;
    range.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
