//! `.xmdignore`: the files that generated text cannot reach.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::error::DiskError;
use super::resolve::resolve;
use super::{Root, handles, ignore_file};

const LIST: &str = ".xmdignore";

/// What one call may not touch. The default, for authored text, is nothing.
#[derive(Debug, Default)]
pub(super) struct Hidden {
    rules: Option<Arc<Gitignore>>,
    /// The list's own file and the links that lead to it, whether or not it exists.
    list: Vec<PathBuf>,
}

impl Hidden {
    pub fn is_empty(&self) -> bool {
        self.rules.is_none()
    }

    /// Judges this path alone. Callers ask about each parent on their way down, as Git does.
    pub fn names(&self, path: &Path, is_directory: bool) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.matched(path, is_directory).is_ignore())
    }

    /// Refuses a change that would alter the list, also by making a directory in its place or on a case-blind disk.
    pub fn guard(&self, changed: &Path) -> Result<(), DiskError> {
        let is_list = |path: &Path| self.list.iter().any(|part| part.as_os_str().eq_ignore_ascii_case(path));
        if changed.ancestors().any(is_list) { Err(DiskError::Protected) } else { Ok(()) }
    }
}

/// The list is read on every call, so an edit counts at once, but compiled only when its bytes have changed.
#[derive(Debug, Default)]
pub(super) struct HiddenCache(Mutex<Option<(Vec<u8>, Arc<Gitignore>)>>);

impl HiddenCache {
    /// Fails closed: only a list that plainly is not there hides nothing.
    pub fn load(&self, root: &Root) -> Result<Hidden, DiskError> {
        let unreadable =
            || DiskError::BadHiddenList("is not a readable file of at most 1 MiB inside the workspace".into());
        let explain = |error: DiskError| if error.is_exhaustion() { error } else { unreadable() };
        let resolved = resolve(root, LIST, handles::open_file).map_err(explain)?;
        let rules = match resolved.found {
            Some(file) => Some(self.compiled(ignore_file::read(file).map_err(explain)?)?),
            None if resolved.links.is_empty() => None,
            None => return Err(unreadable()),
        };
        let mut list = resolved.links;
        list.push(resolved.path);
        Ok(Hidden { rules, list })
    }

    fn compiled(&self, bytes: Vec<u8>) -> Result<Arc<Gitignore>, DiskError> {
        let mut cached = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, rules)) = cached.as_ref().filter(|(source, _)| *source == bytes) {
            return Ok(rules.clone());
        }
        let rules = Arc::new(compile(bytes.clone()).map_err(DiskError::BadHiddenList)?);
        *cached = Some((bytes, rules.clone()));
        Ok(rules)
    }
}

fn compile(bytes: Vec<u8>) -> Result<Gitignore, String> {
    let text = xmd_runtime::files::decode(bytes).map_err(|error| format!("is not text at line {}", error.line))?;
    let mut rules = GitignoreBuilder::new(".");
    // On a Mac's usual disk, `.ENV` opens `.env`.
    rules.allow_unclosed_class(false).case_insensitive(cfg!(target_os = "macos")).ok();
    for (index, line) in text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')).enumerate() {
        if !ignore_file::add_rule(&mut rules, line) {
            return Err(format!("has an invalid pattern at line {}", index + 1));
        }
        // Whoever writes `*.{pem,key}` means both, though Git would not read it so. Hiding more is the safe mistake.
        if (1..=16).contains(&line.matches('{').count()) && !line.starts_with('!') {
            rules.add_line(None, line).ok();
        }
    }
    rules.build().map_err(|_| "has too many patterns".into())
}
