//! Files in gitignore syntax, and the stack of them that applies to a directory.

use std::io::Read;
use std::sync::Arc;

use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::io::Errno;

use super::error::DiskError;
use super::handles::{self, Regular};

const MAX_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 1024;

pub(super) fn read(opened: Regular) -> Result<Vec<u8>, DiskError> {
    if opened.size > MAX_BYTES {
        return Err(Errno::FBIG.into());
    }
    let mut bytes = Vec::with_capacity(opened.size as usize + 1);
    opened.file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Adds a rule as Git reads it, and tells whether it is valid. To Git a brace is a plain character.
pub(super) fn add_rule(rules: &mut GitignoreBuilder, line: &str) -> bool {
    let mut rule = String::with_capacity(line.len());
    let mut escaped = false;
    for character in line.chars() {
        if matches!(character, '{' | '}') && !escaped {
            rule.push('\\');
        }
        escaped = character == '\\' && !escaped;
        rule.push(character);
    }
    line.starts_with('#') || (line.len() <= MAX_LINE_BYTES && rules.add_line(None, &rule).is_ok())
}

/// The rules of Git in force in one directory, outermost first, each with the length of its directory's path.
#[derive(Debug, Clone, Default)]
pub(super) struct GitRules(Arc<Vec<(usize, Arc<Gitignore>)>>);

impl GitRules {
    /// Adds the ignore files of `directory`, whose path is `prefix`: empty, or ending in a slash.
    pub fn enter(&mut self, directory: &Dir, prefix: &str) -> Result<(), DiskError> {
        if prefix.is_empty() {
            self.add(directory, ".git/info/exclude", prefix)?;
        }
        self.add(directory, ".gitignore", prefix)
    }

    /// Like Git, passes over a file that cannot be read and a rule that is not valid.
    fn add(&mut self, directory: &Dir, file: &str, prefix: &str) -> Result<(), DiskError> {
        let bytes = match handles::open_file_below(directory, file).and_then(read) {
            Ok(bytes) => bytes,
            Err(error) if error.is_exhaustion() => return Err(error),
            Err(_) => return Ok(()),
        };
        let mut rules = GitignoreBuilder::new(".");
        for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
            add_rule(&mut rules, line);
        }
        if let Ok(rules) = rules.build() {
            Arc::make_mut(&mut self.0).push((prefix.len(), Arc::new(rules)));
        }
        Ok(())
    }

    /// Judges a path under the directory last entered. The innermost file that speaks of it decides.
    pub fn ignore(&self, path: &str, is_directory: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|(prefix, rules)| rules.matched(&path[*prefix..], is_directory));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
