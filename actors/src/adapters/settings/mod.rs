//! Finds, reads and starts `xmd.toml` and the user's `config.toml`. All of it blocks.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use xmd_runtime::base::{ErrorCode, ErrorReport};
use xmd_runtime::files::decode;

use super::places::base_directory;
use super::{briefing, git};

const MAX_BYTES: u64 = 256 << 10;
/// The line of `starter.toml` that gives way to the project's own test command.
const EXAMPLE_CHECK: &str = r#"# check = "make test""#;

/// A settings file that cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.iter().map(|line| format!(":{line}")).collect::<String>())]
#[non_exhaustive]
pub struct SettingsError {
    /// The file.
    pub path: PathBuf,
    /// Counted from 1, if the fault has a line.
    pub line: Option<usize>,
    /// What is wrong, and what to do.
    pub message: String,
}

impl From<&SettingsError> for ErrorReport {
    fn from(error: &SettingsError) -> Self {
        let mut report = Self::new(ErrorCode::Settings, error);
        report.file = Some(error.path.display().to_string());
        report.line = error.line;
        report
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    User,
    Project,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub author: Author,
    pub text: String,
}

impl SettingsFile {
    pub fn error_at(&self, offset: usize, message: String) -> SettingsError {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        SettingsError { path: self.path.clone(), line: Some(line), message }
    }
}

/// The user's own file, and then each `xmd.toml` from `directory` up to the top of its repository.
pub fn read_all(directory: &Path) -> Result<Vec<SettingsFile>, SettingsError> {
    let directory = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
    let top = git::top(&directory).unwrap_or(&directory);
    let of_user = base_directory("XDG_CONFIG_HOME", ".config").map(|base| (base.join("xmd/config.toml"), Author::User));
    let parents = directory.ancestors().take_while(|parent| parent.starts_with(top));
    let of_project = parents.map(|parent| (parent.join("xmd.toml"), Author::Project));

    let mut files = Vec::new();
    for (path, author) in of_user.into_iter().chain(of_project) {
        match text_of(&path) {
            Ok(text) => files.push(SettingsFile { path, author, text }),
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
            Err(cause) => {
                return Err(SettingsError { path, line: None, message: format!("it cannot be read: {cause}") });
            }
        }
    }
    Ok(files)
}

/// Gives the names of those that did not exist yet.
pub fn write_starters(directory: &Path) -> Result<Vec<&'static str>, SettingsError> {
    let mut written = Vec::new();
    let mut settings = include_str!("starter.toml").to_owned();
    if let Some(command) = briefing::test_command(directory, |path| text_of(path).ok()) {
        settings = settings.replace(EXAMPLE_CHECK, &format!("check = \"{command}\""));
    }
    for (name, text) in [("xmd.toml", settings.as_str()), (".xmdignore", include_str!("starter.xmdignore"))] {
        let path = directory.join(name);
        let fill = |mut file: File| file.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(&path)));
        match File::create_new(&path).and_then(fill) {
            Ok(()) => written.push(name),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => {
                return Err(SettingsError { path, line: None, message: format!("it cannot be written: {cause}") });
            }
        }
    }
    Ok(written)
}

fn text_of(path: &Path) -> io::Result<String> {
    // Opening a named pipe would otherwise block.
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    let mut bytes = Vec::new();
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    } else if file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other("it is larger than 256 KiB"));
    }
    decode(bytes).map_err(|error| io::Error::other(error.to_string()))
}
