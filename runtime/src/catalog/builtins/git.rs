//! Reading git's history.

use crate::base::Refusal;
use crate::catalog::{Builtin, BuiltinId, Form, Kind, Operation, Prop, PropValues};
use crate::files::{GitQuery, LineRange, Revision, WorkspacePath};
use crate::protocol::{Capability, Read};

const PATH: Prop = Prop::optional("path", Kind::Text);
const DEFAULT_COMMITS: usize = 10;
/// It is passed to git as an argument.
const MAX_SEARCH_BYTES: usize = 4096;

pub static DIFF: Builtin = Builtin {
    id: BuiltinId::GitDiff,
    name: "Git.Diff",
    summary: "Yields the patch of all uncommitted work, or between two commits. From \"ID\" to \"ID^\" reverts ID, in hunks for `<File.Edit>`.",
    documentation: include_str!("../docs/git_diff.md"),
    forms: &[Form::self_closing(&[
        Prop::optional("from", Kind::Text),
        Prop::optional("to", Kind::Text),
        PATH,
        Prop::optional("stat", Kind::Flag),
        Prop::AS,
    ])
    .admitted_by(Capability::Git)],
    operation: Some(|props, _, _| {
        let (from, to) = (revision(props, "from")?, revision(props, "to")?);
        Ok(read(GitQuery::Diff { from, to, path: path(props)?, stat: props.flag("stat") }))
    }),
    ..Builtin::PLAIN
};

pub static LOG: Builtin = Builtin {
    id: BuiltinId::GitLog,
    name: "Git.Log",
    summary: "Binds the last commits, 10 by default, as `{id, date, subject, body, paths}`. `search` is git's `-S`.",
    documentation: include_str!("../docs/git_log.md"),
    forms: &[Form::self_closing(&[
        PATH,
        Prop::optional("limit", Kind::Count),
        Prop::optional("search", Kind::Text),
        Prop::optional("patch", Kind::Flag),
        Prop::REQUIRED_AS,
    ])
    .admitted_by(Capability::Git)],
    operation: Some(|props, _, _| {
        let limit = props.count("limit").unwrap_or(DEFAULT_COMMITS);
        Ok(read(GitQuery::Log { path: path(props)?, limit, search: search(props)?, patch: props.flag("patch") }))
    }),
    ..Builtin::PLAIN
};

pub static SHOW: Builtin = Builtin {
    id: BuiltinId::GitShow,
    name: "Git.Show",
    summary: "Yields a commit's patch, or with `path` a file as it was there.",
    documentation: include_str!("../docs/git_show.md"),
    forms: &[Form::self_closing(&[
        Prop::required("rev", Kind::Text),
        PATH,
        Prop::optional("lines", Kind::Text),
        Prop::AS,
    ])
    .admitted_by(Capability::Git)],
    operation: Some(|props, _, _| {
        let revision = Revision::parse(props.text("rev").unwrap_or_default())?;
        match (path(props)?, props.text("lines").map(LineRange::parse).transpose()?) {
            (Some(path), lines) => Ok(read(GitQuery::File { revision, path, lines })),
            (None, None) => Ok(read(GitQuery::Commit(revision))),
            (None, Some(_)) => Err(Refusal::malformed("`lines` are those of one file. Name it with `path`")),
        }
    }),
    ..Builtin::PLAIN
};

fn read(query: GitQuery) -> Operation {
    Operation::Read(Read::Git(Box::new(query)))
}

fn revision(props: &dyn PropValues, name: &str) -> Result<Option<Revision>, Refusal> {
    props.text(name).map(Revision::parse).transpose()
}

/// The working directory itself is the same as no path.
fn path(props: &dyn PropValues) -> Result<Option<WorkspacePath>, Refusal> {
    Ok(props.text("path").map(WorkspacePath::parse).transpose()?.filter(|path| path.as_str() != "./"))
}

fn search(props: &dyn PropValues) -> Result<Option<String>, Refusal> {
    match props.text("search") {
        Some(text) if text.is_empty() || text.len() > MAX_SEARCH_BYTES || text.contains('\0') => {
            Err(Refusal::malformed(format!(
                "`search` must have 1 to {MAX_SEARCH_BYTES} bytes and no NUL. Give a name, or a part of a line"
            )))
        }
        text => Ok(text.map(str::to_owned)),
    }
}
