//! Reading and changing files.

use crate::base::Refusal;
use crate::catalog::{Builtin, BuiltinId, Form, Kind, Operation, Prop, PropValues};
use crate::files::{LineRange, Patterns, Search, WorkspacePath};
use crate::protocol::{ActionKind, Capability, Read};
use crate::syntax::Element;

const PATH: Prop = Prop::required("path", Kind::Text);

pub static FILE: Builtin = Builtin {
    id: BuiltinId::File,
    name: "File",
    summary: "Self-closing, yields a file's text, or only the `lines` given as \"120-200\". With content, writes exactly that.",
    documentation: include_str!("../docs/file.md"),
    forms: &[
        Form::self_closing(&[PATH, Prop::optional("lines", Kind::Text), Prop::AS]).admitted_by(Capability::ReadFile),
        Form::paired(&[PATH]).admitted_by(Capability::WriteFile),
    ],
    operation: Some(read_or_write),
    action: |element| element.children.is_some().then_some((ActionKind::Write, "path")),
    ..Builtin::PLAIN
};

pub static DELETE: Builtin = Builtin {
    id: BuiltinId::FileDelete,
    name: "File.Delete",
    summary: "Removes a file, if it exists.",
    documentation: include_str!("../docs/file_delete.md"),
    forms: &[Form::self_closing(&[PATH]).admitted_by(Capability::DeleteFile)],
    operation: Some(|props, _| path(props).map(Operation::Delete)),
    action: |_| Some((ActionKind::Delete, "path")),
    ..Builtin::PLAIN
};

fn read_or_write(props: &dyn PropValues, element: &Element) -> Result<Operation, Refusal> {
    if element.children.is_some() {
        return path(props).map(Operation::Write);
    }
    Ok(Operation::Read(Read::File(path(props)?, props.text("lines").map(LineRange::parse).transpose()?)))
}

fn path(props: &dyn PropValues) -> Result<WorkspacePath, Refusal> {
    WorkspacePath::parse(props.text("path").unwrap_or_default())
}

const EXCLUDE: Prop = Prop::optional("exclude", Kind::Texts);
const GITIGNORE: Prop = Prop::optional("gitignore", Kind::Flag);

pub static GLOB: Builtin = Builtin {
    id: BuiltinId::Glob,
    name: "Glob",
    summary: "Binds the sorted paths of the files that match.",
    documentation: include_str!("../docs/glob.md"),
    forms: &[Form::self_closing(&[Prop::required("include", Kind::Texts), EXCLUDE, GITIGNORE, Prop::REQUIRED_AS])
        .admitted_by(Capability::Glob)],
    operation: Some(|props, _| Ok(Operation::Read(Read::Glob(patterns(props)?)))),
    ..Builtin::PLAIN
};

/// With no `include`, every file.
fn patterns(props: &dyn PropValues) -> Result<Patterns, Refusal> {
    let include = props.texts("include").unwrap_or_else(|| vec!["**".into()]);
    Patterns::parse(include, props.texts("exclude").unwrap_or_default(), props.flag("gitignore"))
}

const GREP_PROPS: &[Prop] = &[
    Prop::required("pattern", Kind::Text),
    Prop::optional("include", Kind::Texts),
    EXCLUDE,
    GITIGNORE,
    Prop::REQUIRED_AS,
];

pub static GREP: Builtin = Builtin {
    id: BuiltinId::Grep,
    name: "Grep",
    summary: "Binds the lines that match a regular expression, as `{path, line, text}`.",
    documentation: include_str!("../docs/grep.md"),
    forms: &[Form::self_closing(GREP_PROPS).admitted_by(Capability::Grep)],
    operation: Some(|props, _| {
        let search = Search::parse(props.text("pattern").unwrap_or_default(), patterns(props)?)?;
        Ok(Operation::Read(Read::Grep(search)))
    }),
    ..Builtin::PLAIN
};

pub static TEMP_DIR: Builtin = Builtin {
    id: BuiltinId::TempDir,
    name: "TempDir",
    summary: "Renders its content in a new empty directory, or yields the path of one.",
    documentation: include_str!("../docs/temp_dir.md"),
    forms: &[Form::paired(&[Prop::AS]), Form::self_closing(&[Prop::AS])],
    ..Builtin::PLAIN
};
