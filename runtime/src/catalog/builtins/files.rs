//! Reading and changing files.

use crate::base::Refusal;
use crate::catalog::{Body, Builtin, BuiltinId, Form, Kind, Operation, Prop, PropValues};
use crate::files::{Change, Edit, LineRange, Listed, Patch, Patterns, Replacement, Search, WideChange, WorkspacePath};
use crate::protocol::{Capability, Read};
use crate::syntax::{Element, Problem, Verbatim};

const PATH: Prop = Prop::required("path", Kind::Text);
const INCLUDE: Prop = Prop::required("include", Kind::Texts);
const EXCLUDE: Prop = Prop::optional("exclude", Kind::Texts);
const LINES: Prop = Prop::optional("lines", Kind::Text);
const OPTIONAL: Prop = Prop::optional("optional", Kind::Flag);

pub static FILE: Builtin = Builtin {
    id: BuiltinId::File,
    name: "File",
    summary: "Yields a file's text, or the `lines` \"120-200\"; `optional` binds null if it is missing. `outline` binds `{name, kind, lines}` for each definition or heading. With content, writes that computed text.",
    documentation: include_str!("../docs/file.md"),
    forms: &[
        Form::self_closing(&[PATH, LINES, OPTIONAL, Prop::AS]).admitted_by(Capability::ReadFile),
        Form::self_closing(&[PATH, Prop::required("outline", Kind::Flag), LINES, OPTIONAL, Prop::REQUIRED_AS])
            .marked_by("outline")
            .admitted_by(Capability::Grep),
        Form::paired(&[PATH]).admitted_by(Capability::WriteFile),
    ],
    operation: Some(read_or_write),
    ..Builtin::PLAIN
};

pub static DELETE: Builtin = Builtin {
    id: BuiltinId::FileDelete,
    name: "File.Delete",
    summary: "Removes a file, if it exists.",
    documentation: include_str!("../docs/file_delete.md"),
    forms: &[Form::self_closing(&[PATH]).admitted_by(Capability::DeleteFile)],
    operation: Some(|props, _, _| Ok(Operation::Change(Change::Delete(path(props)?)))),
    ..Builtin::RESERVED
};

const OLD: Prop = Prop::required("old", Kind::Text);
const NEW: Prop = Prop::required("new", Kind::Text);
const WORD: Prop = Prop::optional("word", Kind::Flag);

pub static EDIT: Builtin = Builtin {
    id: BuiltinId::FileEdit,
    name: "File.Edit",
    summary: "Applies the diff hunks in its fence, or replaces the text `old`, which must occur once unless `all`. With `include` it does so in every matching file that git does not ignore, which suits a rename. `word` matches whole identifiers only.",
    documentation: include_str!("../docs/file_edit.md"),
    forms: &[
        Form::paired(&[PATH]),
        Form::self_closing(&[PATH, OLD, NEW, Prop::optional("all", Kind::Flag), WORD]),
        Form::self_closing(&[INCLUDE, EXCLUDE, OLD, NEW, Prop::required("all", Kind::Flag), WORD]).marked_by("include"),
    ],
    body: Body::Verbatim,
    rules: |element, text| element.children.as_ref().and_then(|_| patch(element, text).err()),
    operation: Some(edit),
    ..Builtin::RESERVED
};

pub static CREATE: Builtin = Builtin {
    id: BuiltinId::FileCreate,
    name: "File.Create",
    summary: "Writes the lines of its fence to a new file.",
    documentation: include_str!("../docs/file_create.md"),
    forms: &[Form::paired(&[PATH, Prop::optional("executable", Kind::Flag), Prop::optional("replace", Kind::Flag)])],
    body: Body::Verbatim,
    rules: |element, text| element.children.as_ref().and_then(|_| Verbatim::of(element, text).err()),
    operation: Some(create),
    ..Builtin::RESERVED
};

pub static MOVE: Builtin = Builtin {
    id: BuiltinId::FileMove,
    name: "File.Move",
    summary: "Renames a file or a directory. With `include`, moves the matching files `into` a directory, where each keeps its path from the pattern's first wildcard on.",
    documentation: include_str!("../docs/file_move.md"),
    forms: &[
        Form::self_closing(&[PATH, Prop::required("to", Kind::Text)]),
        Form::self_closing(&[INCLUDE, EXCLUDE, Prop::required("into", Kind::Text)]).marked_by("include"),
    ],
    operation: Some(|props, _, _| {
        let destination = |prop| WorkspacePath::parse(props.text(prop).unwrap_or_default());
        Ok(match files_to_change(props)? {
            Some(files) => Operation::Wide(WideChange::MoveInto { files, into: destination("into")? }),
            None => Operation::Change(Change::Move { to: destination("to")?, path: path(props)? }),
        })
    }),
    ..Builtin::RESERVED
};

fn files_to_change(props: &dyn PropValues) -> Result<Option<Patterns>, Refusal> {
    let with_exclude = |include| WideChange::files(include, props.texts("exclude").unwrap_or_default());
    props.texts("include").map(with_exclude).transpose()
}

fn patch(element: &Element, text: &str) -> Result<Patch, Problem> {
    let fence = Verbatim::of(element, text)?;
    Patch::parse(fence.text.clone()).map_err(|malformed| {
        let span = malformed.fence_line.map_or(element.tag, |line| fence.line(line, text));
        Problem::new("malformed-hunk", span, malformed.cause).hint(malformed.next_step)
    })
}

fn edit(props: &dyn PropValues, element: &Element, text: &str) -> Result<Operation, Refusal> {
    // A quoted prop has the document's line endings, and one that was saved with CRLF or CR means what it meant before.
    let prop = |name| match element.quoted(name).filter(|_| !element.has_spread()) {
        Some(quoted) if quoted.contains('\r') && !text.contains('\n') => Some(quoted.replace('\r', "\n")),
        Some(quoted) => Some(quoted.replace("\r\n", "\n")),
        None => props.text(name).map(str::to_owned),
    };
    let Some(old) = prop("old") else {
        let patch = patch(element, text).map_err(|problem| Refusal::malformed(problem.message))?;
        return Ok(Operation::Change(Change::Edit(path(props)?, Edit::Hunks(patch.into()))));
    };
    let mut replacement = Replacement::new(&old, &prop("new").unwrap_or_default(), props.flag("all"))?;
    replacement.word = props.flag("word");
    match files_to_change(props)? {
        None => {
            let path = path(props)?;
            let edit = Edit::Replace(replacement.in_file(path.as_str()));
            Ok(Operation::Change(Change::Edit(path, edit)))
        }
        Some(_) if !replacement.all => {
            Err(Refusal::malformed("with `include` every occurrence is replaced, so set `all`"))
        }
        Some(files) => Ok(Operation::Wide(WideChange::Edit { files, replacement, tag: element.tag.of(text).into() })),
    }
}

fn create(props: &dyn PropValues, element: &Element, text: &str) -> Result<Operation, Refusal> {
    let text = Verbatim::of(element, text).map_err(|problem| Refusal::malformed(problem.message))?.text.into();
    let (executable, replace) = (props.flag("executable"), props.flag("replace"));
    Ok(Operation::Change(Change::Create { path: path(props)?, text, executable, replace }))
}

fn read_or_write(props: &dyn PropValues, element: &Element, _: &str) -> Result<Operation, Refusal> {
    if element.children.is_some() {
        return path(props).map(Operation::Write);
    }
    let (path, lines) = (path(props)?, props.text("lines").map(LineRange::parse).transpose()?);
    let optional = props.flag("optional");
    match props.json("outline") {
        None => Ok(Operation::Read(Read::File { path, lines, optional })),
        Some(_) if props.flag("outline") => Ok(Operation::Read(Read::Outline { path, lines, optional })),
        // Reading the text is another form, which a profile admits apart.
        Some(_) => Err(Refusal::malformed("`outline` is false. To read the text, leave it out")),
    }
}

fn path(props: &dyn PropValues) -> Result<WorkspacePath, Refusal> {
    WorkspacePath::parse(props.text("path").unwrap_or_default())
}

const GITIGNORE: Prop = Prop::optional("gitignore", Kind::Flag);

pub static GLOB: Builtin = Builtin {
    id: BuiltinId::Glob,
    name: "Glob",
    summary: "Binds the sorted paths of the files that match, or with `sizes` `{path, bytes}`.",
    documentation: include_str!("../docs/glob.md"),
    forms: &[Form::self_closing(&[
        INCLUDE,
        EXCLUDE,
        GITIGNORE,
        Prop::optional("sizes", Kind::Flag),
        Prop::REQUIRED_AS,
    ])
    .admitted_by(Capability::Glob)],
    operation: Some(|props, _, _| {
        Ok(Operation::Read(Read::Glob { patterns: patterns(props)?, sizes: props.flag("sizes") }))
    }),
    ..Builtin::PLAIN
};

/// With no `include`, every file.
fn patterns(props: &dyn PropValues) -> Result<Patterns, Refusal> {
    let include = props.texts("include").unwrap_or_else(|| vec!["**".into()]);
    Patterns::parse(include, props.texts("exclude").unwrap_or_default(), props.flag("gitignore"))
}

/// Each match holds its context by itself, so this multiplies the memory of a search.
const MAX_CONTEXT_LINES: usize = 200;

const GREP_PROPS: &[Prop] = &[
    Prop::required("pattern", Kind::Text),
    Prop::optional("path", Kind::Text),
    Prop::optional("include", Kind::Texts),
    EXCLUDE,
    GITIGNORE,
    Prop::optional("files", Kind::Flag),
    Prop::optional("enclosing", Kind::Flag),
    Prop::optional("context", Kind::Whole),
    Prop::optional("limit", Kind::Count),
    Prop::REQUIRED_AS,
];

pub static GREP: Builtin = Builtin {
    id: BuiltinId::Grep,
    name: "Grep",
    summary: "Binds the lines that match a ripgrep pattern, as `{path, line, text}`. `files` gives `{path, count}` instead, and `enclosing` `{path, name, lines, text}` for each definition that matches.",
    documentation: include_str!("../docs/grep.md"),
    forms: &[Form::self_closing(GREP_PROPS).admitted_by(Capability::Grep)],
    operation: Some(|props, _, _| search(props).map(|search| Operation::Read(Read::Grep(search)))),
    ..Builtin::PLAIN
};

fn search(props: &dyn PropValues) -> Result<Search, Refusal> {
    let files = match props.text("path") {
        Some(_) => patterns(props)?.within(&path(props)?)?,
        None => patterns(props)?,
    };
    let mut search = Search::parse(props.text("pattern").unwrap_or_default(), files)?;
    (search.context, search.limit) = (props.count("context"), props.count("limit"));
    if search.context.is_some_and(|lines| lines > MAX_CONTEXT_LINES) {
        return Err(Refusal::malformed(format!(
            "`context` may be at most {MAX_CONTEXT_LINES}. Read more with `<File lines>`"
        )));
    }
    search.listed = match (props.flag("files"), props.flag("enclosing")) {
        (false, false) => Listed::Lines,
        (true, false) => Listed::Files,
        (false, true) => Listed::Definitions,
        (true, true) => return Err(Refusal::malformed("`files` and `enclosing` give different lists. Set only one")),
    };
    Ok(search)
}

pub static TEMP_DIR: Builtin = Builtin {
    id: BuiltinId::TempDir,
    name: "TempDir",
    summary: "Renders its content in a new empty directory, or yields one.",
    documentation: include_str!("../docs/temp_dir.md"),
    forms: &[Form::paired(&[Prop::AS]), Form::self_closing(&[Prop::AS])],
    ..Builtin::PLAIN
};
