//! A file in which an agent keeps the user's settings.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use xmd_runtime::base::without_bom;

use crate::sys::Environment;

/// Its possible paths. One may start with `$VARIABLE`, and counts only if that is set. The first that counts is it.
#[derive(Deserialize)]
pub(super) struct UserFile(Vec<String>);

impl UserFile {
    /// For an agent that runs in `directory`.
    pub fn path(&self, directory: &Path) -> Option<PathBuf> {
        let expand = |path: &String| {
            let Some(path) = path.strip_prefix('$') else { return Some(PathBuf::from(path)) };
            let mut parts = path.split('/');
            let mut path = PathBuf::from(env::var_os(parts.next()?).filter(|value| !value.is_empty())?);
            path.extend(parts);
            Some(path)
        };
        self.0.iter().find_map(expand).map(|path| directory.join(path))
    }

    /// Its path and its text. This blocks, but never on a pipe or a device.
    pub fn read(&self, directory: &Path) -> Option<(PathBuf, String)> {
        let path = self.path(directory).filter(|path| path.is_file())?;
        let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
        Some((path, text))
    }

    /// Takes it as a dotenv file, and adds the variables that are not set already. This blocks.
    pub fn add_variables(&self, directory: &Path, environment: &mut Environment) {
        let Some((_, text)) = self.read(directory) else { return };
        let variables = dotenvy::from_read_iter(without_bom(&text).as_bytes()).flatten();
        // Collected first, so that the last line with a name wins.
        for (name, value) in variables.map(|(name, value)| (name.into(), value.into())).collect::<Environment>() {
            environment.entry(name).or_insert(value);
        }
    }
}
