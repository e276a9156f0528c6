//! The files that a Glob or a Grep asks for.

use serde::Serialize;

use super::WorkspacePath;
use super::glob::{Glob, Size};
use crate::base::Refusal;

// Every file name is tried against every alternative, so these bound the work for one name.
const MAX_ALTERNATIVES: usize = 4096;
const MAX_TOKENS: usize = 128 * 1024;

/// Include and exclude patterns of a checked shape.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Patterns {
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) gitignore: bool,
}

impl Patterns {
    /// Checks the shape of the patterns, in time linear in their length.
    pub fn parse(include: Vec<String>, exclude: Vec<String>, gitignore: bool) -> Result<Self, Refusal> {
        if include.is_empty() {
            return Err(Refusal::malformed("`include` is empty. Give a pattern, as in include={[\"**/*.md\"]}"));
        }
        let mut size = Size::default();
        for pattern in include.iter().chain(&exclude) {
            size = size.plus(Glob::parse(pattern)?.size());
            if size.alternatives > MAX_ALTERNATIVES || size.tokens > MAX_TOKENS {
                return Err(Refusal::malformed(format!(
                    "with their braces multiplied out, the patterns pass the limit of {MAX_ALTERNATIVES} patterns or \
                     {MAX_TOKENS} characters. Use `*` in place of long lists"
                )));
            }
        }
        Ok(Self { include, exclude, gitignore })
    }

    /// Whether one of the patterns to include starts with this text.
    pub fn start_with(&self, start: &str) -> bool {
        self.include.iter().any(|pattern| pattern.trim_start_matches("./").starts_with(start))
    }

    /// The file at `path`, or the files in that directory that these patterns match from there.
    pub(crate) fn within(self, path: &WorkspacePath) -> Result<Self, Refusal> {
        let place = literal_pattern(path.as_str().trim_end_matches('/'));
        let inside = |pattern: &String| format!("{place}/{pattern}");
        let mut include: Vec<_> = self.include.iter().map(inside).collect();
        include.extend((!path.as_str().ends_with('/')).then(|| place.clone()));
        let exclude = self.exclude.iter().flat_map(|pattern| [pattern.clone(), inside(pattern)]).collect();
        Self::parse(include, exclude, self.gitignore)
    }
}

/// A pattern that matches only this text.
pub fn literal_pattern(text: &str) -> String {
    text.chars()
        .flat_map(|character| "\\*?[]{},!".contains(character).then_some('\\').into_iter().chain([character]))
        .collect()
}
