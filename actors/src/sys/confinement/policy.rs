//! What confined processes may see and change, whichever system enforces it.

use std::path::{Path, PathBuf};

use super::Overlay;

/// Every path is absolute, and has no link in it unless it is among the `visible`.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub project: PathBuf,
    pub view: View,
    /// The other directories that may be written. None is inside another, or inside the project.
    pub writable: Vec<PathBuf>,
    /// Other directories whose changes are thrown away. An overlay that cannot be mounted leaves its place read-only.
    pub layers: Vec<Layer>,
    /// Directories that may be written, but not moved.
    pub pinned: Vec<PathBuf>,
    /// What may be neither written nor moved, although the directory around it may.
    pub read_only: Vec<PathBuf>,
    /// What may not be made. Only Seatbelt can enforce this.
    pub reserved: Vec<PathBuf>,
    pub hidden_directories: Vec<PathBuf>,
    pub hidden_files: Vec<PathBuf>,
    /// Hidden files, each with the file that is seen in its place. Seatbelt only hides them.
    pub stand_ins: Vec<(PathBuf, PathBuf)>,
    /// What is hidden from commands, but not from an agent.
    pub logins: Vec<PathBuf>,
    /// The system's directories for temporary files, for which `temporary` stands in.
    pub replaced: Vec<PathBuf>,
    /// The directories of the system's services, which appear empty.
    pub emptied: Vec<PathBuf>,
    /// What stays in view inside the `replaced` and the `emptied`.
    pub visible: Vec<PathBuf>,
    pub temporary: PathBuf,
    /// Holds the directories that are made during the run. A process may write only those that it is given.
    pub workplaces: PathBuf,
    /// What stands in for each hidden file.
    pub empty_file: PathBuf,
    pub allows_net: bool,
}

/// What stands in a directory's place.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum View {
    #[default]
    Real,
    Copy(PathBuf),
    Overlay(Overlay),
}

/// A directory, and what stands in its place.
#[derive(Debug, Clone)]
pub struct Layer {
    pub place: PathBuf,
    pub view: View,
}

impl View {
    pub fn overlay(&self) -> Option<&Overlay> {
        if let Self::Overlay(overlay) = self { Some(overlay) } else { None }
    }
}

/// One process that is to be confined.
#[derive(Debug, Clone)]
pub struct Entry {
    pub directory: PathBuf,
    /// Those of the policy's workplaces that it may write.
    pub workplaces: Vec<PathBuf>,
    pub is_agent: bool,
}

impl Policy {
    /// The project's first, if it has one.
    pub fn overlays(&self) -> impl Iterator<Item = &Overlay> {
        self.view.overlay().into_iter().chain(self.layers.iter().filter_map(|layer| layer.view.overlay()))
    }

    /// Where `path` is kept, if it is in a project for which a copy stands in.
    pub fn in_copy(&self, path: &Path) -> PathBuf {
        match (&self.view, path.strip_prefix(&self.project)) {
            (View::Copy(copy), Ok(inner)) => copy.iter().chain(inner).collect(),
            _ => path.to_owned(),
        }
    }
}

/// Directories to hide from a process that is confined in no other way.
#[derive(Debug, Clone, Default)]
pub struct Hiding {
    /// By their real paths.
    pub directories: Vec<PathBuf>,
    /// What stays as it is inside them.
    pub kept: Vec<PathBuf>,
}
