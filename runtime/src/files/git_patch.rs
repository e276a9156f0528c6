//! Writes a change as a patch that `git apply` takes.

use std::fmt::{self, Display, Write};
use std::io::Write as _;
use std::ops::Range;

use sha2::{Digest, Sha256};

use super::diff::{Comparison, DiffLine, Hunk};
use super::{FileChange, FileKind, FileVersion, name_bytes};

pub(super) const CONTEXT_LINES: usize = 3;
const BYTES_PER_BINARY_LINE: usize = 52;

/// The hash by which a repository names its objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
}

impl FileChange {
    /// The change in git's format. Git counts paths from the top of the repository, so `directory` is the way from there
    /// to the workspace: empty, or ending in a slash. A file that is not UTF-8 gets a binary patch.
    pub fn git_patch(&self, directory: &str) -> String {
        self.git_patch_for(ObjectFormat::Sha1, directory)
    }

    /// The same for a repository of either format, which matters only to a binary patch.
    pub fn git_patch_for(&self, format: ObjectFormat, directory: &str) -> String {
        let (new_path, old_path) = (&self.path, self.moved_from.as_ref().unwrap_or(&self.path));
        let (old_path, new_path) = (format!("{directory}{old_path}"), format!("{directory}{new_path}"));
        let (before, after) = (self.before.as_ref(), self.after.as_ref());
        let is_link = |version: &FileVersion| version.kind == FileKind::Link;
        // To git, a link that becomes a file is two changes.
        if before.zip(after).is_some_and(|(before, after)| is_link(before) != is_link(after)) {
            return patch(format, &old_path, &old_path, before, None)
                + &patch(format, &new_path, &new_path, None, after);
        }
        patch(format, &old_path, &new_path, before, after)
    }
}

/// The old or the new side of a file's patch.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub path: &'a str,
    /// `None` if the file does not exist.
    pub mode: Option<&'a str>,
}

fn patch(
    format: ObjectFormat,
    old_path: &str,
    new_path: &str,
    before: Option<&FileVersion>,
    after: Option<&FileVersion>,
) -> String {
    let side = |path, version: Option<&FileVersion>| Side { path, mode: version.map(|version| mode(version.kind)) };
    let sides = [side(old_path, before), side(new_path, after)];
    let mut patch = header(sides);
    let (old, new) = (content(before), content(after));
    if old == new {
        return patch;
    }
    if [old, new].iter().any(|bytes| memchr::memchr(0, bytes).is_some() || std::str::from_utf8(bytes).is_err()) {
        let _ = writeln!(patch, "index {}..{}\nGIT binary patch", blob_id(format, before), blob_id(format, after));
        return patch + &binary(new) + &binary(old);
    }
    patch + &labels(sides) + &unified(Comparison::of(old, new).hunks(CONTEXT_LINES))
}

/// The line `diff --git`, and those about the file's mode and name.
pub(super) fn header([old, new]: [Side; 2]) -> String {
    let mut header =
        format!("diff --git {} {}\n", quoted(&format!("a/{}", old.path)), quoted(&format!("b/{}", new.path)));
    let _ = match (old.mode, new.mode) {
        (None, Some(mode)) => writeln!(header, "new file mode {mode}"),
        (Some(mode), None) => writeln!(header, "deleted file mode {mode}"),
        (Some(old), Some(new)) if old != new => writeln!(header, "old mode {old}\nnew mode {new}"),
        _ => Ok(()),
    };
    if old.path != new.path {
        let _ = writeln!(header, "rename from {}\nrename to {}", quoted(old.path), quoted(new.path));
    }
    header
}

/// The lines `---` and `+++`.
pub(super) fn labels([old, new]: [Side; 2]) -> String {
    let label = |tree: &str, side: Side| match quoted(&format!("{tree}/{}", side.path)) {
        _ if side.mode.is_none() => "/dev/null".to_owned(),
        name if name.contains(' ') => name + "\t",
        name => name,
    };
    format!("--- {}\n+++ {}\n", label("a", old), label("b", new))
}

/// Hunks between two texts in UTF-8.
pub(super) fn unified<'a>(hunks: impl IntoIterator<Item = Hunk<'a>>) -> String {
    let mut text = Vec::new();
    for hunk in hunks {
        let _ = writeln!(text, "@@ -{} +{} @@", range(hunk.before), range(hunk.after));
        for (role, line) in hunk.lines {
            text.push(match role {
                DiffLine::Context => b' ',
                DiffLine::Removed => b'-',
                DiffLine::Added => b'+',
            });
            text.extend(line);
            if !line.ends_with(b"\n") {
                text.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    String::from_utf8(text).expect("whole lines of UTF-8 are UTF-8")
}

fn content(version: Option<&FileVersion>) -> &[u8] {
    version.map_or(&[], |version| &version.content)
}

pub(super) fn mode(kind: FileKind) -> &'static str {
    match kind {
        FileKind::Regular => "100644",
        FileKind::Executable => "100755",
        FileKind::Link => "120000",
    }
}

fn range(lines: Range<usize>) -> impl Display {
    fmt::from_fn(move |text| match lines.len() {
        0 => write!(text, "{},0", lines.start),
        1 => write!(text, "{}", lines.start + 1),
        count => write!(text, "{},{count}", lines.start + 1),
    })
}

/// A name in C's quotes, if it could otherwise be misread.
pub(super) fn quoted(name: &str) -> String {
    let is_special = |byte: &u8| byte.is_ascii_control() || matches!(byte, b'"' | b'\\');
    let parts: Vec<_> = name.split('/').map(|part| name_bytes(part).unwrap_or_else(|| part.into())).collect();
    let bytes = parts.join(&b'/');
    if bytes == name.as_bytes() && !bytes.iter().any(is_special) {
        return name.to_owned();
    }
    let escape = |byte: &u8| {
        if is_special(byte) || !byte.is_ascii() { format!("\\{byte:03o}") } else { char::from(*byte).into() }
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// Git applies a binary patch only to the very file that it names.
fn blob_id(format: ObjectFormat, version: Option<&FileVersion>) -> String {
    let header = format!("blob {}\0", content(version).len());
    let id: String = match format {
        ObjectFormat::Sha1 => {
            let mut hash = sha1_smol::Sha1::from(header);
            hash.update(content(version));
            hash.digest().to_string()
        }
        ObjectFormat::Sha256 => {
            let hash = Sha256::new_with_prefix(header).chain_update(content(version));
            hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
        }
    };
    if version.is_some() { id } else { "0".repeat(id.len()) }
}

/// Deflated, in lines of base 85 that each start with a letter for their length.
fn binary(content: &[u8]) -> String {
    let mut text = format!("literal {}\n", content.len());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(content, 6).chunks(BYTES_PER_BINARY_LINE) {
        let mut padded = line.to_vec();
        padded.resize(line.len().next_multiple_of(4), 0);
        text.extend(('A'..='Z').chain('a'..='z').nth(line.len() - 1));
        text.extend([&base85::encode(&padded), "\n"]);
    }
    text + "\n"
}
