//! The syntax of `.xmdignore`. It is that of `.gitignore`, but a line that git would misread hides what was meant too.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::error::DiskError;
use crate::adapters::git::patterns::{self, Base, Dialect, Rules};
use crate::adapters::git::{is_exhaustion, read_file};

pub(super) const LIST: &str = ".xmdignore";

/// The lists above the workspace. Unlike git, this does not stop at the top of a repository: hiding more is the safe mistake.
pub(super) fn inherited(workspace: &Path) -> Result<Rules, DiskError> {
    let in_parent = |why: &str| DiskError::BadHiddenList(format!("in a parent directory {why}"));
    let mut rules = Rules::composing_accents();
    for parent in workspace.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
        let list = parent.join(LIST);
        if list.symlink_metadata().is_ok() {
            let bytes = match read_file(&list) {
                Err(error) if is_exhaustion(&error) => return Err(error.into()),
                bytes => bytes.map_err(|_| in_parent("cannot be read"))?,
            };
            rules.push(Base::of_parent(parent, workspace), compiled(bytes).map_err(|why| in_parent(&why))?);
        }
    }
    Ok(rules)
}

/// The error says what is wrong with the list.
pub(super) fn compiled(bytes: Vec<u8>) -> Result<Arc<Gitignore>, String> {
    patterns::compiled(Dialect::Xmd, bytes, compile)
}

fn compile(bytes: &[u8]) -> Result<Gitignore, String> {
    let text = xmd_runtime::files::decode(bytes.to_vec());
    let text = text.map_err(|error| format!("is not text at line {}", error.line))?;
    let mut rules = GitignoreBuilder::new(".");
    // On a Mac's usual disk, `.ENV` opens `.env`.
    rules.allow_unclosed_class(false).case_insensitive(cfg!(target_os = "macos")).ok();
    let text = patterns::composed(&text);
    for (line, number) in text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')).zip(1..) {
        add_line(&mut rules, line).map_err(|problem| format!("has {problem} at line {number}"))?;
    }
    rules.build().map_err(|_| "has too many patterns".into())
}

fn add_line(rules: &mut GitignoreBuilder, line: &str) -> Result<(), &'static str> {
    const INVALID: &str = "an invalid pattern";
    let mut is_valid = patterns::add_rule(rules, line);
    // An exception is taken only as git would take it, so that a guess can never show a file.
    if line.trim().is_empty() || line.trim_start().starts_with(['#', '!']) {
        return if is_valid { Ok(()) } else { Err(INVALID) };
    }
    for meant in other_readings(line) {
        if meant.starts_with("~/") || meant.split('/').any(|name| name == "..") {
            return Err("a path that starts with `~` or has `..`, which can match nothing,");
        }
        if meant != line && !meant.starts_with('!') {
            is_valid |= patterns::add_rule(rules, &meant);
        }
        // Whoever writes `*.{pem,key}` means both.
        if (1..=16).contains(&meant.matches('{').count()) && !meant.starts_with('!') {
            rules.add_line(None, &meant).ok();
        }
    }
    if is_valid { Ok(()) } else { Err(INVALID) }
}

/// The line without its indent, comment and quotes, with and without its backslashes taken as slashes.
fn other_readings(line: &str) -> Vec<String> {
    let line = line.trim();
    let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
    let without_comment = comment.map_or(line, |(at, _)| line[..at].trim_end());
    let unquoted = ['"', '\''].into_iter().find_map(|quote| without_comment.strip_prefix(quote)?.strip_suffix(quote));
    let spellings = [line, without_comment].into_iter().chain(unquoted);
    let mut readings: Vec<_> = spellings.flat_map(|it| [plain_path(it), plain_path(&with_slashes(it))]).collect();
    readings.sort();
    readings.dedup();
    readings
}

/// A backslash before a character that needs one is left as the escape that it is.
fn with_slashes(pattern: &str) -> String {
    let mut parts = pattern.split('\\');
    let mut path = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        path.push(if part.starts_with(['[', ']', '{', '}', '?', '#', '!', ' ']) { '\\' } else { '/' });
        path.push_str(part);
    }
    path
}

/// Without `.` and doubled slashes. A leading `./` means the list's own directory, as a leading slash does.
fn plain_path(pattern: &str) -> String {
    let names: Vec<_> = pattern.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if names.is_empty() {
        return "/*".into();
    }
    let start = if pattern.starts_with('/') || pattern.starts_with("./") { "/" } else { "" };
    let end = if pattern.ends_with('/') { "/" } else { "" };
    format!("{start}{}{end}", names.join("/"))
}
