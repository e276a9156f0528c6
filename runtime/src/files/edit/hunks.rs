//! Reads the hunks of a unified diff.

use std::ops::Range;

use super::conflict::Conflict;
use super::header::{Header, second_file};
use crate::files::FileKind;

/// How a line starts in the formats of other tools, and how to write the same as a hunk.
const OTHER_FORMATS: &[(&[&str], &str)] = &[
    (
        &["*** Begin Patch", "*** Update File:", "*** Add File:", "*** Delete File:", "*** End "],
        "remove every line that starts with `***`, and give each file an element of its own: `<File.Edit>` with the \
         `@@` hunks, `<File.Create>` with the plain text, or `<File.Delete>`",
    ),
    (
        &["<<<<<<< SEARCH", "------- SEARCH", "<<<<<<< ORIGINAL"],
        "write each block as a hunk: a line `@@`, then each line to search for after a `-`, then each line of its \
         replacement after a `+`",
    ),
];

/// The hunks for one file, which add or remove a line or change its mode.
#[derive(Debug)]
pub struct Patch {
    text: String,
    header: Header,
    pub(super) hunks: Vec<Hunk>,
}

#[derive(Debug, Default)]
pub(super) struct Hunk {
    /// The line of the fence at which it starts, counted from 0.
    pub fence_line: usize,
    /// The header's line number in the original file.
    pub header_line: Option<usize>,
    /// The texts after `@@`, such as a function's first line, as they stand in the patch's text.
    scopes: Vec<Range<usize>>,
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
    /// The name in what follows `---` or `+++` in the header of a diff.
    pub fn name_in_header(written: &str) -> String {
        super::header::name(written)
    }

    pub fn parse(text: String) -> Result<Self, Conflict> {
        let header = Header::parse(&text)?;
        let (mut hunks, mut hunk, mut offset) = (Vec::new(), Hunk::default(), 0);
        for (number, whole) in text.split_inclusive('\n').enumerate() {
            let line = whole.strip_suffix('\n').unwrap_or(whole);
            let line = line.strip_suffix('\r').unwrap_or(line);
            if line.starts_with("@@") {
                // Headers that follow one another, as for a class and its method, belong to one hunk.
                if !hunk.lines.is_empty() {
                    hunks.push(std::mem::take(&mut hunk));
                }
                hunk.take_header(line, offset, number);
            } else if number >= header.lines {
                hunk.take(line, offset, number)
                    .map_err(|conflict| other_format(&text).unwrap_or(conflict.at(number)))?;
            }
            offset += whole.len();
        }
        hunks.extend((!hunk.lines.is_empty()).then_some(hunk));
        let changes_a_line = hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| line.role != Role::Context);
        if !changes_a_line && header.new_kind.is_none() {
            return Err(Conflict::new(
                "the hunks change nothing",
                "start each line to remove with `-`, and each to add with `+`",
            ));
        }
        Ok(Self { text, header, hunks })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the file becomes, if the header changes its mode.
    pub fn new_kind(&self) -> Option<FileKind> {
        self.header.new_kind
    }

    /// Refuses a header that names another file than the one with these `paths` in the workspace at `directory`.
    pub fn check_names(&self, paths: &[&str], directory: Option<&str>) -> Result<(), Conflict> {
        self.header.check_names(paths, directory)
    }

    /// Whether it names a file or a line, which must be held against the files as they are when a run starts.
    pub fn refers_to_the_original(&self) -> bool {
        self.header.names_a_file() || self.hunks.iter().any(|hunk| hunk.header_line.is_some())
    }

    /// For each hunk, the lines that it removes and those that it adds, each with its line in the fence.
    pub fn replacements(&self) -> impl Iterator<Item = [Vec<(usize, &str)>; 2]> {
        self.hunks.iter().map(|hunk| {
            [Role::Removed, Role::Added].map(|role| {
                let lines = hunk.lines.iter().filter(|line| line.role == role);
                lines.map(|line| (line.fence_line, self.content(line))).collect()
            })
        })
    }

    pub(super) fn scopes<'a>(&'a self, hunk: &'a Hunk) -> impl Iterator<Item = &'a str> {
        hunk.scopes.iter().map(|scope| &self.text[scope.clone()])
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

    /// Takes `@@`, `@@ scope` or `@@ -12,3 +14,4 @@ scope`.
    fn take_header(&mut self, line: &str, offset: usize, fence_line: usize) {
        let is_padding = |character: char| character == '@' || character.is_ascii_whitespace();
        let mut rest = line.trim_start_matches('@').trim_ascii_start();
        if let Some(number) = rest.strip_prefix('-').and_then(leading_number) {
            self.header_line = Some(number);
            rest = rest.trim_start_matches(|character: char| character.is_ascii_digit() || "-+, ".contains(character));
        }
        // What stands between the two pairs of marks is a scope only if nothing follows them.
        rest = match rest.strip_prefix("@@").or_else(|| Some(rest.split_once(" @@ ")?.1)) {
            Some(after) if !after.trim_ascii().is_empty() => after.trim_ascii_start(),
            _ => rest,
        };
        let (start, scope) = (offset + line.len() - rest.len(), rest.trim_end_matches(is_padding));
        // A bare `...` only says that the numbers were left out.
        self.scopes.extend(scope.contains(char::is_alphanumeric).then(|| start..start + scope.len()));
        self.fence_line = fence_line;
    }

    fn take(&mut self, line: &str, offset: usize, fence_line: usize) -> Result<(), Conflict> {
        let role = match line.as_bytes().first() {
            None | Some(b' ') => Role::Context,
            Some(b'-') => Role::Removed,
            Some(b'+') => Role::Added,
            Some(b'\\') if line.starts_with("\\ ") => return self.end_bare(),
            Some(_) if line.starts_with("diff ") => return Err(second_file()),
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

fn leading_number(text: &str) -> Option<usize> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

fn other_format(text: &str) -> Option<Conflict> {
    text.lines().enumerate().find_map(|(number, line)| {
        let (_, next_step) = OTHER_FORMATS.iter().find(|(starts, _)| starts.iter().any(|it| line.starts_with(it)))?;
        Some(Conflict::new("this is another tool's format, and not a unified diff", *next_step).at(number))
    })
}
