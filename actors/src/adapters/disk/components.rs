//! The files of components on disk. A search directory is the user's choice, and may lie outside the workspace.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::resolve::resolve;
use super::{Privacy, Workspace, handles};
use crate::ports::ComponentFiles;

pub(crate) struct DiskComponents {
    project: PathBuf,
    privacy: Privacy,
}

impl DiskComponents {
    pub fn new(project: PathBuf, privacy: Privacy) -> Self {
        Self { project, privacy }
    }
}

impl ComponentFiles for DiskComponents {
    fn is_directory(&self, path: &Path) -> bool {
        self.project.join(path).is_dir()
    }

    fn has_file(&self, directory: &Path, file: &str) -> bool {
        let directory = self.project.join(directory);
        directory.join(file).is_file() && is_spelled_so(&directory, file)
    }

    fn is_hidden(&self, directory: &Path, file: &str) -> bool {
        let (Ok(workspace), Ok(searched)) = (self.project.canonicalize(), self.project.join(directory).canonicalize())
        else {
            return true;
        };
        // A clone can bring a link named `components`, but only the user can name a directory that is plainly outside.
        let is_named_outside = directory.is_absolute() || directory.starts_with("..");
        let (root, path) = match searched.strip_prefix(&workspace) {
            _ if !is_named_outside => (workspace.clone(), directory.join(file)),
            Ok(inside) => (workspace.clone(), inside.join(file)),
            Err(_) => (searched.clone(), file.into()),
        };
        let mut privacy = self.privacy.clone().starting_at(&workspace);
        if root != workspace {
            privacy.readable.push(root.clone());
        }
        let workspace = Workspace::new(root, privacy);
        workspace.open(true).and_then(|root| resolve(&root, &path.to_string_lossy(), handles::inspect)).is_err()
    }

    fn list(&self, directory: &Path) -> Vec<String> {
        let entries = fs::read_dir(self.project.join(directory)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let path = self.project.join(path);
        if fs::metadata(&path)?.len() > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { fs::read(path) }
    }
}

/// Some file systems would answer `File.md` with `file.md`.
fn is_spelled_so(directory: &Path, file: &str) -> bool {
    let descend = |directory: PathBuf, part: &str| {
        fs::read_dir(&directory).ok()?.flatten().any(|entry| entry.file_name() == part).then(|| directory.join(part))
    };
    let has_one_spelling = !directory.join(file.to_ascii_uppercase()).exists();
    has_one_spelling || file.split('/').try_fold(directory.to_owned(), descend).is_some()
}
