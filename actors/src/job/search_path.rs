//! Finds the file that answers to a component's name, whichever provider holds it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xmd_runtime::catalog::{self, ComponentFile, Library};
use xmd_runtime::files::decode;
use xmd_runtime::syntax::MAX_DOCUMENT_BYTES;

use crate::ports::ComponentFiles;

/// A name has no more parts than this in any real project, and a link can make a tree endless.
const MAX_LISTED_DEPTH: usize = 8;

pub struct SearchPath {
    files: Arc<dyn ComponentFiles>,
    /// Only those that exist. Most projects have no `components`, and every name would be looked for there.
    searched: Vec<PathBuf>,
}

impl SearchPath {
    pub fn new(files: Arc<dyn ComponentFiles>, directories: &[PathBuf]) -> Self {
        let exists = |searched: &&PathBuf| is_project_root(searched) || files.is_directory(searched);
        Self { searched: directories.iter().filter(exists).cloned().collect(), files }
    }

    /// The first search directory with one of the name's files in it, and that file's path from there.
    fn locate(&self, name: &str, extension: &str) -> Option<(&Path, String)> {
        name.split('.').all(is_name_part).then_some(())?;
        let stem = name.replace('.', "/");
        // A project's `Prompt.md` or `File.md` is most likely no component.
        let is_built_in = catalog::is_built_in(name);
        self.searched.iter().filter(|searched| !(is_built_in && is_project_root(searched))).find_map(|searched| {
            let mut files = [format!("{stem}.{extension}"), format!("{stem}/index.{extension}")].into_iter();
            Some((searched.as_path(), files.find(|file| self.files.has_file(searched, file))?))
        })
    }

    fn read(&self, path: &Path) -> Result<String, String> {
        let bytes = self.files.read(path, MAX_DOCUMENT_BYTES as u64).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => "the component is larger than 64 MiB".into(),
            _ => format!("the component cannot be read: {error}"),
        })?;
        decode(bytes).map_err(|error| format!("the component is not text: {error}"))
    }

    fn list_below(&self, directory: &Path, prefix: &str, depth: usize, names: &mut Vec<String>) {
        for file in self.files.list(directory) {
            let stem = file.strip_suffix(".md");
            let name = match stem.unwrap_or(&file) {
                "index" if stem.is_some() && !prefix.is_empty() => prefix.trim_end_matches('.').to_owned(),
                part if is_name_part(part) => format!("{prefix}{part}"),
                _ => continue,
            };
            match stem {
                _ if !name.starts_with(|first: char| first.is_ascii_uppercase()) => {}
                Some(_) => names.push(name),
                None if depth > 0 => self.list_below(&directory.join(&file), &format!("{name}."), depth - 1, names),
                None => {}
            }
        }
    }
}

impl Library for SearchPath {
    fn find(&self, name: &str) -> Option<ComponentFile> {
        let (searched, file) = self.locate(name, "md")?;
        let among_ordinary_files = is_project_root(searched);
        let path = if among_ordinary_files { file.into() } else { searched.join(file) };
        Some(ComponentFile { text: self.read(&path), path: path.display().to_string(), among_ordinary_files })
    }

    fn list(&self) -> Vec<String> {
        let mut names = Vec::new();
        for searched in &self.searched {
            let depth = if is_project_root(searched) { 0 } else { MAX_LISTED_DEPTH };
            self.list_below(searched, "", depth, &mut names);
        }
        names
    }

    fn is_hidden(&self, name: &str) -> bool {
        self.locate(name, "md").is_none_or(|(searched, file)| self.files.is_hidden(searched, &file))
    }

    fn has_typescript(&self, name: &str) -> bool {
        self.locate(name, "ts").is_some_and(|(searched, file)| !self.files.is_hidden(searched, &file))
    }
}

fn is_project_root(searched: &Path) -> bool {
    searched == Path::new(".")
}

fn is_name_part(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
