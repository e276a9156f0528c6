//! A file that xmd writes after a run. The links that the user made are followed, and none that the run makes.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::delivery::directory_of;

pub struct Destination {
    /// As the user wrote it.
    pub path: PathBuf,
    /// Where that led before anything ran. A device or a stream of this process has no such place.
    real: Option<PathBuf>,
    /// Whether the user had put a named pipe there.
    was_special: bool,
}

impl Destination {
    pub fn before_run(path: &Path) -> Self {
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it));
        let real = (!is_stream).then(|| followed(path));
        Self { path: path.to_owned(), real, was_special: path.metadata().is_ok_and(|found| !found.is_file()) }
    }

    /// Fails if the way to its directory leads elsewhere now.
    pub fn require_unmoved(&self) -> io::Result<()> {
        match &self.real {
            Some(real) if directory_of(&self.path).canonicalize()? != directory_of(real) => Err(moved()),
            _ => Ok(()),
        }
    }

    /// A link or a pipe that has come in its place is replaced.
    pub fn write(&self, text: &str) -> io::Result<()> {
        let Some(real) = &self.real else { return fs::write(&self.path, text) };
        if directory_of(real).canonicalize()? != directory_of(real) {
            return Err(moved());
        }
        if real.symlink_metadata().is_ok_and(|found| found.is_symlink() || !found.is_file() && !self.was_special) {
            fs::remove_file(real)?;
        }
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).custom_flags(libc::O_NOFOLLOW);
        options.open(real)?.write_all(text.as_bytes())
    }
}

/// With every link resolved, even a last one that leads to no file yet.
fn followed(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(directory_of(link).join(link.read_link().ok()?));
    let last = std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default();
    let directory = directory_of(&last).canonicalize().ok();
    directory.zip(last.file_name()).map_or_else(|| last.clone(), |(directory, name)| directory.join(name))
}

fn moved() -> io::Error {
    io::Error::other("a link has taken the place of its directory")
}
