//! Changes to files as the content of a tool call.

use std::path::Path;

use agent_client_protocol::v1::schema::{ContentBlock, Diff, ToolCallContent};
use xmd_actors::files::{FileChange, FileKind, FileVersion};
use xmd_actors::front_end::{DiffLine, decode};

use super::markdown::{self, code};

/// A diff holds both texts whole, and editors drop the connection at a message of some tens of MiB.
const TEXT_BYTES: usize = 4 << 20;
const CONTEXT_LINES: usize = 3;

/// The diffs of one call.
pub struct Diffs<'a> {
    directory: &'a Path,
    bytes_left: usize,
}

impl<'a> Diffs<'a> {
    pub fn new(directory: &'a Path) -> Self {
        Self { directory, bytes_left: TEXT_BYTES }
    }

    pub fn of<'c>(&mut self, changes: impl IntoIterator<Item = &'c FileChange>) -> Vec<ToolCallContent> {
        changes.into_iter().flat_map(|change| self.of_one(change)).collect()
    }

    /// The file's name comes first, since Zed shows none, with whatever two texts cannot show.
    fn of_one(&mut self, change: &FileChange) -> Vec<ToolCallContent> {
        let FileChange { path, before, after, .. } = change;
        let mut note = None;
        let [old_size, new_size] = [before, after].map(|version| version.as_ref().map_or(0, |it| it.content.len()));
        let diff = match [before, after].map(|version| version.as_ref().map(text)) {
            [Some(None), _] | [_, Some(None)] => {
                note = Some(format!("is not text, and goes from {old_size} to {new_size} bytes"));
                None
            }
            _ if old_size + new_size > self.bytes_left => {
                note = Some(format!("is too long to show here, and goes from {old_size} to {new_size} bytes"));
                None
            }
            [old, new] => {
                self.bytes_left -= old_size + new_size;
                Some(Diff::new(self.directory.join(path), new.flatten().unwrap_or_default()).old_text(old.flatten()))
            }
        };
        [heading(change, note).into()].into_iter().chain(diff.map(Into::into)).collect()
    }
}

/// The file's name, with what happens to it beside a change of its text.
pub fn heading(change: &FileChange, note: Option<String>) -> String {
    let moved = change.moved_from.iter().map(|source| format!("is moved here from {}", code(source)));
    let notes: Vec<_> = moved.chain(change_of_kind(change).map(String::from)).chain(note).collect();
    format!("{} {}", code(&change.path), notes.join(", and ")).trim_end().to_owned()
}

/// A call's content for a message, with each diff as a patch.
pub fn as_markdown(content: &[ToolCallContent]) -> String {
    let part = |part: &ToolCallContent| match part {
        ToolCallContent::Diff(diff) => patch(diff),
        ToolCallContent::Content(content) => match &content.content {
            ContentBlock::Text(text) => Some(text.text.trim_end().to_owned()),
            _ => None,
        },
        _ => None,
    };
    content.iter().filter_map(part).collect::<Vec<_>>().join("\n\n")
}

fn patch(diff: &Diff) -> Option<String> {
    let version = |text: &String| FileVersion::new(FileKind::Regular, text.as_bytes());
    let change = FileChange::new("", diff.old_text.as_ref().map(version), Some(version(&diff.new_text)));
    let mut patch = String::new();
    for hunk in change.hunks(CONTEXT_LINES)? {
        let [before, after] = [hunk.before, hunk.after]
            .map(|lines| format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len()));
        patch += &format!("@@ -{before} +{after} @@\n");
        for (role, line) in hunk.lines {
            let mark = match role {
                DiffLine::Context => ' ',
                DiffLine::Removed => '-',
                DiffLine::Added => '+',
            };
            patch += &match line.strip_suffix("\r\n").or_else(|| line.strip_suffix('\n')) {
                Some(line) => format!("{mark}{line}\n"),
                None => format!("{mark}{line}\n\\ No newline at end of file\n"),
            };
        }
    }
    (!patch.is_empty()).then(|| markdown::block("diff", &patch).trim_end().to_owned())
}

fn change_of_kind(FileChange { before, after, .. }: &FileChange) -> Option<&'static str> {
    Some(match [before, after].map(|version| version.as_ref().map(|version| version.kind)) {
        [Some(FileKind::Link), None] => "is a link that is deleted",
        [_, None] => "is deleted",
        [_, Some(FileKind::Link)] => "is a link",
        [before, after] if before == after => return None,
        [None, Some(FileKind::Executable)] => "is new and executable",
        [None, _] => "is new",
        [_, Some(FileKind::Executable)] => "becomes executable",
        _ => "becomes a plain file that is not executable",
    })
}

fn text(version: &FileVersion) -> Option<String> {
    let text = String::from_utf8(version.content.to_vec()).or_else(|error| decode(error.into_bytes()));
    text.ok().filter(|text| !text.contains('\0'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_patch_in_a_message_cannot_leave_its_fence() {
        let version = |text: &str| Some(FileVersion::new(FileKind::Regular, text.as_bytes()));
        let change = FileChange::new("a.md", version("```\r\nlow\r\n"), version("```\r\nhigh"));
        let expected = "`a.md`\n\n````diff\n@@ -1,2 +1,2 @@\n ```\n-low\n+high\n\\ No newline at end of file\n````";
        assert_eq!(as_markdown(&Diffs::new(Path::new("/")).of([&change])), expected);
    }

    #[test]
    fn a_file_past_the_bound_is_named_and_a_small_one_after_it_is_still_shown() {
        let new = |path, size| FileChange::new(path, None, Some(FileVersion::new(FileKind::Regular, vec![b'a'; size])));
        let changes = [new("a", TEXT_BYTES - 1), new("b", 2), new("c", 1)];
        let content = json!(Diffs::new(Path::new("/")).of(&changes));
        assert_eq!(
            content[2]["content"]["text"],
            "`b` is new, and is too long to show here, and goes from 0 to 2 bytes"
        );
        assert_eq!([&content[1]["path"], &content[4]["path"]], ["/a", "/c"]);
    }
}
