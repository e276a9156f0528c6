//! The rest of the repository, for a project that is a subdirectory or a linked worktree. All of it blocks.

use std::env;
use std::path::{Path, PathBuf};

use xmd_runtime::base::Failure;

use super::compare::Differences;
use super::view::OpenView;
use crate::adapters::git::{self, Repository};

const NAMED: usize = 5;

/// Git's own directories, where they are outside the project. Commands need them to add and commit.
pub(super) fn git_directory(project: &Path) -> Option<PathBuf> {
    Repository::around(project)?.own_directory().filter(|directory| !directory.starts_with(project))
}

/// The top of the repository, if it is above the project. Tools keep what they build there, as in `target` and `.venv`.
pub(super) fn top(project: &Path) -> Option<PathBuf> {
    let home = env::home_dir().and_then(|home| home.canonicalize().ok());
    let holds_home = |top: &Path| home.as_ref().is_some_and(|home| home.starts_with(top));
    git::top(project).filter(|top| *top != project && !holds_home(top)).map(Path::to_owned)
}

/// What commands changed in the `view` of the top, all of which is thrown away. That is a failure, unless git ignores
/// it. Then it is only worth a notice.
pub(super) fn judge(view: &OpenView, project: &Path) -> Result<Option<String>, Failure> {
    let mut touched = view.touched();
    // Python writes these wherever it can, and does as well without them.
    touched.retain(|path| !path.iter().any(|name| name == "__pycache__"));
    let Differences { changes, not_compared, ignored } = Differences::among(touched, &[], &view.place, &view.location);
    let changed = changes.into_iter().map(|it| it.path).chain(not_compared.into_iter().map(|it| it.path));
    let changed: Vec<_> = changed.collect();

    let way_up = "../".repeat(project.iter().count() - view.place.iter().count());
    let list = |paths: &[String]| {
        let named: Vec<_> = paths.iter().take(NAMED).map(|path| format!("{way_up}{path}")).collect();
        let more = if paths.len() > NAMED { format!(" and {} more", paths.len() - NAMED) } else { String::new() };
        named.join(", ") + &more
    };
    if !changed.is_empty() {
        return Err(Failure::Sandbox(format!(
            "commands changed {}, outside the working directory, and the sandbox has thrown that away. Run from the \
             top of the repository, or allow writes there",
            list(&changed)
        )));
    }
    Ok((!ignored.is_empty()).then(|| format!("the sandbox has thrown away what commands wrote in {}", list(&ignored))))
}
