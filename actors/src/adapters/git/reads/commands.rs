//! The arguments that git is given for each read. They overrule every setting that would change what it prints.

use xmd_runtime::files::{GitQuery, Revision};

use super::output::COMMIT_FORMAT;
use crate::adapters::git::program::{Git, LOG, words};

/// A larger file counts as binary.
pub const MAX_COMPARED_BYTES: u64 = 16 << 20;

/// A submodule is compared by its commit alone, since git would start again inside it, with that repository's settings.
const DIFF: &str = "--no-ext-diff --no-textconv --no-color --submodule=short --ignore-submodules=dirty -M -O/dev/null";
const PATCH: &str = "--patch --src-prefix=a/ --dst-prefix=b/";
const WHOLE_FILES: &str = "--unified=100000000";

/// For any query but a file's. `commits` is how many of those a log is to print.
pub(super) fn for_changes(git: &Git, query: &GitQuery, commits: usize) -> Vec<String> {
    let command = match query {
        GitQuery::Diff { from, to, stat, .. } => {
            // Unlike `git diff`, these never write the index.
            let command = if to.is_some() { "diff-tree -r" } else { "diff-index" };
            let context = if *stat { "--unified=0" } else { WHOLE_FILES };
            let mut command = words(&format!("{command} {DIFF} {PATCH} {context}"));
            command.push(commit(from.as_ref().unwrap_or(&Revision::head())));
            command.extend(to.as_ref().map(commit));
            command
        }
        GitQuery::Log { search, patch, .. } => {
            let has_text = *patch || search.is_some();
            let files = if has_text { format!("{PATCH} {WHOLE_FILES}") } else { "--name-status".into() };
            let mut command = words(&format!("{LOG} {COMMIT_FORMAT} {DIFF} --root {files} --max-count={commits} HEAD"));
            command.extend(search.iter().map(|text| format!("-S{text}")));
            command
        }
        GitQuery::Commit(revision) => {
            let one = "--root --no-walk -m --first-parent";
            let mut command = words(&format!("{LOG} {COMMIT_FORMAT} {DIFF} {PATCH} {WHOLE_FILES} {one}"));
            command.push(commit(revision));
            command
        }
        _ => Vec::new(),
    };
    [settings(), command, relative(git), git.limited_to(query.path().map(|path| path.as_str()))].concat()
}

pub(super) fn for_file(git: &Git, revision: &Revision, path: &str) -> Vec<String> {
    vec!["cat-file".into(), "blob".into(), format!("{}:{}{path}", commit(revision), git.prefix)]
}

pub(super) fn for_untracked_files(git: &Git, path: Option<&str>) -> Vec<String> {
    [words("ls-files -z --others --exclude-standard"), git.limited_to(path)].concat()
}

/// Lists the renames in those commits, from `since` to `HEAD`, that touch one of these paths.
pub(super) fn for_renames(git: &Git, since: &str, paths: &[String]) -> Vec<String> {
    /// More might not fit on a command line. Without them git only takes longer.
    const MAX_PATHS: usize = 200;
    let mut command = words(&format!("{LOG} --format= {DIFF} --name-status --diff-filter=R --full-diff HEAD"));
    command.extend(["--not".into(), format!("{since}^@")]);
    let mut limits = git.limited_to(None);
    if paths.len() <= MAX_PATHS {
        limits.truncate(1);
        limits.extend(paths.iter().map(|path| format!("{}{path}", git.prefix)));
    }
    [settings(), command, relative(git), limits].concat()
}

pub(super) fn for_staged_renames(git: &Git) -> Vec<String> {
    let command = words(&format!("diff-index --cached {DIFF} --name-status --diff-filter=R HEAD"));
    [settings(), command, relative(git), git.limited_to(None)].concat()
}

/// The ending keeps the id of a blob or a tree from being accepted, whose path nobody could judge.
pub(super) fn commit(revision: &Revision) -> String {
    format!("{revision}^{{commit}}")
}

/// Git's default for `-m` could otherwise be to merge again, with the repository's merge drivers.
fn settings() -> Vec<String> {
    words(&format!(
        "-c core.quotePath=true -c diff.suppressBlankEmpty=false -c log.diffMerges=separate \
         -c core.bigFileThreshold={MAX_COMPARED_BYTES}"
    ))
}

fn relative(git: &Git) -> Vec<String> {
    Vec::from_iter((!git.prefix.is_empty()).then(|| format!("--relative={}", git.prefix)))
}
