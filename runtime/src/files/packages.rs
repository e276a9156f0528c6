//! Tells whether a request names the directories of installed packages, which it reaches in no other way.

use super::Patterns;
use super::selector::Selector;

/// They hold public code, so git's ignoring them does not hide them from an agent.
pub const PACKAGE_DIRECTORIES: [&str; 2] = ["node_modules", "site-packages"];

/// Selects by those of a request's patterns that name such a directory.
#[derive(Debug, Clone)]
pub(super) struct NamedPackages(Option<Box<Selector>>);

impl NamedPackages {
    pub fn new(patterns: &Patterns) -> Self {
        let names_one = |pattern: &&String| PACKAGE_DIRECTORIES.iter().any(|name| pattern.contains(name));
        let include: Vec<_> = patterns.include.iter().filter(names_one).cloned().collect();
        Self((!include.is_empty()).then(|| Box::new(Selector::new(&Patterns { include, ..patterns.clone() }))))
    }

    pub fn wants(&mut self, path: &str, is_directory: bool) -> bool {
        let Some(selector) = &mut self.0 else { return false };
        if is_directory { selector.wants_directory(path) } else { selector.wants_file(path) }
    }
}
