//! What a walk leaves out, beside what its patterns do.

use std::path::Path;

use cap_std::fs::Dir;

use super::collector::Collector;
use crate::adapters::disk::Root;
use crate::adapters::disk::error::DiskError;
use crate::adapters::disk::visibility::{HiddenBy, Verdict, Visibility};
use crate::adapters::git::IgnoreRules;

/// The rules in force in one directory.
#[derive(Clone)]
pub(super) enum Filter {
    Nothing,
    /// For a document that asks for `gitignore`.
    Git(IgnoreRules),
    Agent(Visibility),
}

impl Filter {
    /// For the workspace, with its own rules.
    pub fn at_top(root: &Root, collector: &mut impl Collector) -> Result<Self, DiskError> {
        if let Some(visibility) = root.visibility_in(Path::new(""))? {
            visibility.git().load_index()?;
            // An empty result would say that there are no such files.
            return match visibility.of_directory("") {
                Verdict::Hidden(rule) => Err(DiskError::HiddenBy(rule)),
                Verdict::ShownIfNamed if !collector.names_packages("", true) => {
                    Err(DiskError::HiddenBy(HiddenBy::GitIgnore))
                }
                Verdict::Shown | Verdict::ShownIfNamed => Ok(Self::Agent(visibility)),
            };
        }
        if !collector.obeys_gitignore() {
            return Ok(Self::Nothing);
        }
        let mut filter = Self::Git(IgnoreRules::above(root.directory)?);
        filter.add_own_rules(root, &root.handle, "")?;
        Ok(filter)
    }

    pub fn add_own_rules(&mut self, root: &Root, directory: &Dir, prefix: &str) -> Result<(), DiskError> {
        match self {
            Self::Nothing => {}
            Self::Git(git) => {
                git.enter(directory, root.directory, prefix)?;
                git.load_index()?;
            }
            Self::Agent(visibility) => {
                root.add_own_rules(visibility, directory, prefix)?;
                visibility.git().load_index()?;
            }
        }
        Ok(())
    }

    pub fn keeps_file(&self, path: &str, collector: &mut impl Collector) -> bool {
        match self {
            Self::Nothing => true,
            Self::Git(git) => !is_git(path) && !git.ignores_file(path),
            Self::Agent(visibility) => is_taken(visibility.of_file(path), path, false, collector),
        }
    }

    /// What a subdirectory inherits, unless it is left out.
    pub fn in_subdirectory(&self, path: &str, collector: &mut impl Collector) -> Option<Self> {
        match self {
            Self::Nothing => Some(Self::Nothing),
            Self::Git(git) => {
                let inside = git.in_subdirectory(path);
                (!is_git(path) && !inside.ignores_all()).then_some(Self::Git(inside))
            }
            Self::Agent(visibility) => {
                let inside = visibility.in_subdirectory(path);
                is_taken(inside.of_directory(path), path, true, collector).then_some(Self::Agent(inside))
            }
        }
    }
}

fn is_git(path: &str) -> bool {
    path == ".git" || path.ends_with("/.git")
}

fn is_taken(verdict: Verdict, path: &str, is_directory: bool, collector: &mut impl Collector) -> bool {
    match verdict {
        Verdict::Shown => true,
        Verdict::ShownIfNamed => collector.names_packages(path, is_directory),
        Verdict::Hidden(_) => false,
    }
}
