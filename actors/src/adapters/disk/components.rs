//! The files of components on disk. A search directory is the user's choice, and may lie outside the workspace.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::ports::ComponentFiles;

pub(crate) struct DiskComponents(pub PathBuf);

impl ComponentFiles for DiskComponents {
    fn is_directory(&self, path: &Path) -> bool {
        self.0.join(path).is_dir()
    }

    fn has_file(&self, directory: &Path, file: &str) -> bool {
        let directory = self.0.join(directory);
        directory.join(file).is_file() && is_spelled_so(&directory, file)
    }

    fn list(&self, directory: &Path) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(directory)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let path = self.0.join(path);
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
