//! Gathers the result of a Glob.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::packages::NamedPackages;
use super::selector::Selector;
use super::{AccessPolicy, Fork, Patterns};
use crate::base::{Meter, Refusal};

/// Steers a provider's walk and keeps the paths that match.
///
/// Paths are relative to the workspace and `/`-separated, with no `.` or `..` parts. They may come in any order.
#[derive(Debug)]
pub struct PathCollector {
    selector: Selector,
    packages: NamedPackages,
    patterns: Arc<Patterns>,
    lists_everything: bool,
    access: AccessPolicy,
    paths: BTreeSet<String>,
    /// That of `access`, charged for `paths`.
    meter: Meter,
}

impl PathCollector {
    /// A collector with nothing in it yet.
    pub fn new(patterns: Patterns, access: AccessPolicy) -> Self {
        let selector = Selector::new(&patterns);
        let packages = NamedPackages::new(&patterns);
        Self {
            selector,
            packages,
            patterns: patterns.into(),
            lists_everything: false,
            meter: access.meter,
            access,
            paths: BTreeSet::new(),
        }
    }

    pub(super) fn with_links_and_directories(self) -> Self {
        Self { lists_everything: true, ..self }
    }

    /// Whether the provider is to push links too, and each directory that it opens, with a slash at its end.
    /// That is for moving a directory. A provider that has neither may ignore it.
    pub fn wants_links_and_directories(&self) -> bool {
        self.lists_everything
    }

    /// Whether generated text asks, in which case the provider leaves hidden files out.
    pub fn is_generated(&self) -> bool {
        self.access.generated
    }

    /// The files that are asked for.
    pub fn patterns(&self) -> &Patterns {
        &self.patterns
    }

    /// Whether the provider is to leave out `.git` and what Git ignores.
    pub fn obeys_gitignore(&self) -> bool {
        self.patterns.gitignore
    }

    /// Whether a pattern that names `node_modules` or `site-packages` wants this path. Generated text lists what git
    /// ignores in those only then.
    pub fn names_packages(&mut self, path: &str, is_directory: bool) -> bool {
        self.packages.wants(path, is_directory)
    }

    /// Whether anything under this directory could match. If not, it need not be opened.
    pub fn wants_directory(&mut self, path: &str) -> bool {
        self.selector.wants_directory(path)
    }

    /// Whether [`push`](Self::push) would keep this file.
    pub fn wants_file(&mut self, path: &str) -> bool {
        self.selector.wants_file(path)
    }

    /// Offers a regular file, which is kept if it matches and is new. On an overflow the walk should stop.
    pub fn push(&mut self, path: &str) -> Result<(), Refusal> {
        if self.wants_file(path) { self.keep(path.to_owned()) } else { Ok(()) }
    }

    /// The matches, sorted by code point, or the overflow if there was one.
    pub fn finish(mut self) -> Result<Vec<String>, Refusal> {
        self.meter.charge(0)?;
        Ok(self.paths.into_iter().collect())
    }

    fn keep(&mut self, path: String) -> Result<(), Refusal> {
        if !self.paths.contains(&path) {
            let comma = usize::from(!self.paths.is_empty());
            self.meter.charge(comma + r#""""#.len())?;
            self.meter.charge_text(&path)?;
            self.paths.insert(path);
        }
        Ok(())
    }
}

#[doc(hidden)]
impl Fork for PathCollector {
    fn fork(&self) -> Self {
        let (selector, access) = (self.selector.clone(), self.access.clone());
        let packages = self.packages.clone();
        Self {
            selector,
            packages,
            patterns: self.patterns.clone(),
            lists_everything: self.lists_everything,
            meter: access.meter,
            access,
            paths: BTreeSet::new(),
        }
    }

    fn join(&mut self, fork: &mut Self) -> Result<(), Refusal> {
        fork.meter = fork.access.meter;
        std::mem::take(&mut fork.paths).into_iter().try_for_each(|path| self.keep(path))
    }
}
