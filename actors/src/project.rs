//! A working directory and the places where its components are found.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use xmd_runtime::document::Document;
use xmd_runtime::files::decode;
use xmd_runtime::library::{ComponentFile, Library};
use xmd_runtime::syntax::target::Outline;
use xmd_runtime::syntax::{MAX_DOCUMENT_BYTES, Source};
use xmd_runtime::vocabulary::Vocabulary;

use crate::{Component, Refusal, Report};

/// A name has no more parts than this in any real project, and a link can make a tree endless.
const MAX_LISTED_DEPTH: usize = 8;

/// Where a job works. Its methods read the disk, and so block.
#[derive(Debug, Clone)]
pub struct Project {
    pub(crate) directory: PathBuf,
    search_path: Vec<PathBuf>,
}

/// What a document offers to whoever runs it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Interface {
    /// The `description` in its frontmatter.
    pub description: Option<String>,
    /// The JSON Schema of its root props, or null if it takes none.
    pub props: Json,
    /// Its sections, each as a target is written.
    pub targets: Vec<String>,
}

impl Interface {
    /// Reads it from a document's text. Whatever is wrong with the document is left to the check.
    pub fn of(text: &str) -> Self {
        let Document { source, nodes, declarations, .. } = Document::parse(Source::new("", text.to_owned()));
        let props = declarations.props.map(|schema| schema.json).unwrap_or_default();
        Self { description: declarations.description, props, targets: Outline::of(&source.text, &nodes).targets() }
    }
}

impl<P: Into<PathBuf>> From<P> for Project {
    fn from(directory: P) -> Self {
        Self::new(directory)
    }
}

impl Project {
    /// Where components are looked for by default: in `components`, then in the directory itself.
    pub const SEARCH_PATH: &[&str] = &["components", "."];

    /// A project with the default [`SEARCH_PATH`](Self::SEARCH_PATH).
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into(), search_path: Self::SEARCH_PATH.iter().map(PathBuf::from).collect() }
    }

    /// Replaces the directories in which components are looked for. Relative ones start from the project's.
    #[must_use]
    pub fn search_path(self, directories: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { search_path: directories.into_iter().map(Into::into).collect(), ..self }
    }

    /// The structural check, which executes nothing. `name` is what diagnostics call the document.
    pub fn check(&self, name: &str, text: &str) -> Report {
        xmd_runtime::check::check(Source::new(name, text.to_owned()), &self.library())
    }

    /// The components that are named, or with no names all of them.
    pub fn components(&self, names: &[String]) -> Result<Vec<Component>, Refusal> {
        let vocabulary = Vocabulary::load(&self.library());
        let entries = if names.is_empty() { vocabulary.entries().collect() } else { vocabulary.named(names)? };
        Ok(entries.into_iter().cloned().collect())
    }

    /// What `<Syntax>` yields: the documentation of the components that are named, or with no names a line for each.
    pub fn syntax(&self, names: &[String]) -> Result<String, Refusal> {
        Vocabulary::load(&self.library()).describe(Some(names).filter(|names| !names.is_empty()), None)
    }

    pub(crate) fn library(&self) -> impl Library {
        let exists = |searched: &&Path| is_project_root(searched) || self.directory.join(searched).is_dir();
        SearchPath {
            root: &self.directory,
            searched: self.search_path.iter().map(PathBuf::as_path).filter(exists).collect(),
        }
    }
}

struct SearchPath<'a> {
    root: &'a Path,
    /// Only those that exist. Most projects have no `components`, and every name would be looked for there.
    searched: Vec<&'a Path>,
}

impl SearchPath<'_> {
    /// The first search directory with one of the name's files in it, and that file's path from there.
    fn locate(&self, name: &str, extension: &str) -> Option<(&Path, String)> {
        name.split('.').all(is_name_part).then_some(())?;
        let stem = name.replace('.', "/");
        self.searched.iter().find_map(|searched| {
            let directory = self.root.join(searched);
            let mut files = [format!("{stem}.{extension}"), format!("{stem}/index.{extension}")].into_iter();
            let file = files.find(|file| directory.join(file).is_file() && is_spelled_so(&directory, file))?;
            Some((*searched, file))
        })
    }
}

impl Library for SearchPath<'_> {
    fn find(&self, name: &str) -> Option<ComponentFile> {
        let (searched, file) = self.locate(name, "md")?;
        let among_ordinary_files = is_project_root(searched);
        let path = if among_ordinary_files { file.into() } else { searched.join(file) };
        Some(ComponentFile {
            text: read(&self.root.join(&path)),
            path: path.display().to_string(),
            among_ordinary_files,
        })
    }

    fn list(&self) -> Vec<String> {
        let mut names = Vec::new();
        for searched in &self.searched {
            let depth = if is_project_root(searched) { 0 } else { MAX_LISTED_DEPTH };
            list(&self.root.join(searched), "", depth, &mut names);
        }
        names
    }

    fn has_typescript(&self, name: &str) -> bool {
        self.locate(name, "ts").is_some()
    }
}

fn is_project_root(searched: &Path) -> bool {
    searched == Path::new(".")
}

fn is_name_part(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Some file systems would answer `File.md` with `file.md`.
fn is_spelled_so(directory: &Path, file: &str) -> bool {
    let descend = |directory: PathBuf, part: &str| {
        fs::read_dir(&directory).ok()?.flatten().any(|entry| entry.file_name() == part).then(|| directory.join(part))
    };
    let has_one_spelling = !directory.join(file.to_ascii_uppercase()).exists();
    has_one_spelling || file.split('/').try_fold(directory.to_owned(), descend).is_some()
}

fn read(path: &Path) -> Result<String, String> {
    let unreadable = |error| format!("the component cannot be read: {error}");
    if fs::metadata(path).map_err(unreadable)?.len() > MAX_DOCUMENT_BYTES as u64 {
        return Err("the component is larger than 64 MiB".into());
    }
    decode(fs::read(path).map_err(unreadable)?).map_err(|error| format!("the component is not text: {error}"))
}

fn list(directory: &Path, prefix: &str, depth: usize, names: &mut Vec<String>) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let Ok(file) = entry.file_name().into_string() else { continue };
        let stem = file.strip_suffix(".md");
        let name = match stem.unwrap_or(&file) {
            "index" if stem.is_some() && !prefix.is_empty() => prefix.trim_end_matches('.').to_owned(),
            part if is_name_part(part) => format!("{prefix}{part}"),
            _ => continue,
        };
        match stem {
            _ if !name.starts_with(|first: char| first.is_ascii_uppercase()) => {}
            Some(_) => names.push(name),
            None if depth > 0 => list(&entry.path(), &format!("{name}."), depth - 1, names),
            None => {}
        }
    }
}
