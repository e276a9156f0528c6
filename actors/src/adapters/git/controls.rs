//! Where git may look for settings, and for programs to run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gix_config::File;

use super::config;
use super::repository::Repository;

/// What could make git run a program in a repository.
///
/// Every `includeIf` counts whether or not its condition holds now, because switching the branch can make it hold.
#[derive(Default)]
pub struct Controls {
    /// Every directory that a `core.hooksPath` names, and the one with the scripts that Husky's hooks run.
    pub hooks: Vec<PathBuf>,
    /// The files of settings and those that they include, whether or not they exist.
    pub settings: Vec<PathBuf>,
}

impl Controls {
    pub fn of(repository: &Repository) -> Self {
        let top = &repository.top;
        let mut controls = Self { hooks: Vec::new(), settings: config::files_of(repository) };
        if let Some(variables) = config::from_variables() {
            controls.add(&variables, top, top);
        }
        // Files may include one another, by ever longer spellings of their paths.
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(path) = controls.settings.get(next).cloned() {
            next += 1;
            let Some(directory) = path.parent().and_then(|parent| parent.canonicalize().ok()) else { continue };
            if seen.insert(directory.join(path.file_name().unwrap_or_default()))
                && let Ok(Some(file)) = config::parse(&path)
            {
                controls.add(&file, &directory, top);
            }
        }
        // Husky's hooks are in `.husky/_`, and each runs the script of its name in `.husky`.
        let of_husky = controls.hooks.iter().filter(|hooks| hooks.ends_with("_")).filter_map(|hooks| hooks.parent());
        let scripts: Vec<_> = of_husky.filter(|scripts| scripts != top).map(Path::to_owned).collect();
        controls.hooks.extend(scripts);
        // In a fresh clone nothing names them yet, and `npm install` will.
        controls.hooks.extend(Some(top.join(".husky")).filter(|husky| husky.is_dir()));
        controls
    }

    fn add(&mut self, file: &File, directory: &Path, top: &Path) {
        let values = |section, key| {
            let sections = file.sections_by_name(section).into_iter().flatten();
            sections.flat_map(move |section| section.values(key)).map(gix_config::Path::from)
        };
        self.hooks.extend(values("core", "hooksPath").filter_map(|path| config::expand(path, top)));
        let included = values("include", "path").chain(values("includeIf", "path"));
        self.settings.extend(included.filter_map(|path| config::expand(path, directory)));
    }
}
