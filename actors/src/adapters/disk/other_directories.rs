//! The directories outside the workspace that the user lets requests read. Each appears as `@read/NAME`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use xmd_runtime::files::WorkspacePath;

use super::Workspace;
use super::visibility::{Privacy, Verdict, real_path};

/// A request cannot give a path that is absolute or climbs out, so these directories get one that looks inside.
pub(super) const PARENT: &str = "@read";

/// A directory outside the project that requests may read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct OtherDirectory {
    /// The path by which a request names it, such as `@read/serde`.
    pub name: String,
    /// Where it is, with no link in the way.
    pub path: PathBuf,
}

impl Privacy {
    /// Those of the readable paths that are directories outside this canonical one, in their order. This blocks.
    pub fn other_directories(&self, workspace: &Path) -> Vec<OtherDirectory> {
        let mut others = Vec::<OtherDirectory>::new();
        for given in &self.readable {
            let path = real_path(&workspace.join(given));
            if path.starts_with(workspace) || !path.is_dir() || others.iter().any(|other| other.path == path) {
                continue;
            }
            let plain =
                plain_name(given.file_name().or(path.file_name()).unwrap_or_default().to_string_lossy().as_ref());
            let mut name = format!("{PARENT}/{plain}");
            for number in 2.. {
                if others.iter().all(|other| other.name != name) {
                    break;
                }
                name = format!("{PARENT}/{plain}-{number}");
            }
            others.push(OtherDirectory { name, path });
        }
        others
    }
}

/// One that needs no escape in a pattern or a prompt.
fn plain_name(name: &str) -> String {
    let name = name.replace(|character: char| !character.is_alphanumeric() && !"._-".contains(character), "_");
    if name.is_empty() { "root".into() } else { name }
}

/// Such a directory, ready to be read.
#[derive(Debug, Clone)]
pub(super) struct Other {
    /// Its name, with a final slash.
    pub prefix: Arc<str>,
    pub workspace: Arc<Workspace>,
}

impl Other {
    /// This blocks, unless nothing is readable.
    pub fn all(workspace: &Path, privacy: &Privacy) -> Vec<Self> {
        let open = |other: OtherDirectory| Self {
            prefix: format!("{}/", other.name).into(),
            workspace: Arc::new(under_its_own_rules(other.path, privacy.clone().starting_at(workspace))),
        };
        privacy.other_directories(workspace).into_iter().map(open).collect()
    }
}

/// Naming a directory lifts git's rules in it. Here the user only means to let requests in, so that is done only for a
/// directory in which they could otherwise see nothing.
fn under_its_own_rules(directory: PathBuf, naming_it: Privacy) -> Workspace {
    let mut privacy = naming_it.clone();
    privacy.readable.retain(|path| !directory.starts_with(real_path(path)));
    let workspace = Workspace::new(directory.clone(), privacy);
    let top = workspace.open(true).and_then(|root| root.visibility_in(Path::new("")));
    match top.ok().flatten().map(|top| top.of_directory("")) {
        Some(Verdict::Hidden(_) | Verdict::ShownIfNamed) => Workspace::new(directory, naming_it),
        Some(Verdict::Shown) | None => workspace,
    }
}

impl Workspace {
    /// The other directory in which generated text means this path, and the rest of the path.
    pub(super) fn other_with<'a>(&self, path: &'a WorkspacePath, generated: bool) -> Option<(&Workspace, &'a str)> {
        let inside = |other: &Other| match path.as_str().strip_prefix(other.prefix.trim_end_matches('/'))? {
            "" | "/" => Some("."),
            rest => rest.strip_prefix('/'),
        };
        self.others.iter().filter(|_| generated).find_map(|other| Some((&*other.workspace, inside(other)?)))
    }
}
