//! Opens a draft in the person's own editor.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use rustix::process::{Pid, Signal, kill_process};
use xmd_actors::visible;

use super::Tty;

const POLL: Duration = Duration::from_millis(20);
const GRACE: Duration = Duration::from_secs(2);

/// Why an edit gave no new text.
#[derive(Debug, thiserror::Error)]
pub enum Unedited {
    #[error("Nothing was changed. An editor that opens its own window must wait, as in EDITOR=\"code --wait\".")]
    Unchanged,
    #[error("Could not write a copy of the draft: {0}. Set TMPDIR to a directory that you can write to.")]
    NoCopy(io::Error),
    #[error("Could not start the editor `{0}`: {1}. Set VISUAL or EDITOR to one that is installed.")]
    NotStarted(String, io::Error),
    #[error("The editor failed ({0}), so the draft stays as it was.")]
    Failed(ExitStatus),
    #[error("Could not read the edited text: {0}. Save it as UTF-8.")]
    Unreadable(io::Error),
    #[error("{0} Your text is kept in {path}, and Edit opens it again.", path = .1.display())]
    Kept(Box<Unedited>, PathBuf),
}

/// A private copy of the draft. It stays on disk only while it holds changes that were not taken.
pub struct WorkingCopy<'a> {
    draft: &'a str,
    kept: Option<PathBuf>,
}

impl<'a> WorkingCopy<'a> {
    pub fn new(draft: &'a str) -> Self {
        Self { draft, kept: None }
    }

    pub fn edit(&mut self, tty: &Tty) -> Result<String, Unedited> {
        let outcome = self.edit_with(|path| run_editor(tty, path));
        if let (true, Some(path)) = (tty.is_abandoned(), &self.kept) {
            let _ = writeln!(tty.device(), "Your edit is kept in {}", visible(&path.to_string_lossy()));
        }
        outcome
    }

    fn edit_with(&mut self, editor: impl FnOnce(&Path) -> Result<(), Unedited>) -> Result<String, Unedited> {
        let path = self.kept.take().map_or_else(|| self.create(), Ok).map_err(Unedited::NoCopy)?;
        let outcome = editor(&path).and_then(|()| fs::read_to_string(&path).map_err(Unedited::Unreadable));
        match outcome {
            Err(cause) if fs::read(&path).is_ok_and(|bytes| bytes != self.draft.as_bytes()) => {
                self.kept = Some(path.clone());
                Err(Unedited::Kept(Box::new(cause), path))
            }
            outcome => {
                let _ = path.parent().map(fs::remove_dir_all);
                // vi ends the last line whenever it saves.
                let same = |text: &str| text == self.draft || text.strip_suffix('\n') == Some(self.draft);
                outcome.and_then(|text| if same(&text) { Err(Unedited::Unchanged) } else { Ok(text) })
            }
        }
    }

    /// A directory of its own also keeps the editor's swap and backup files private.
    fn create(&self) -> io::Result<PathBuf> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let directory = tempfile::Builder::new().prefix("xmd-").permissions(private).tempdir()?;
        fs::write(directory.path().join("plan.md"), self.draft)?;
        Ok(directory.keep().join("plan.md"))
    }
}

fn run_editor(tty: &Tty, path: &Path) -> Result<(), Unedited> {
    let named =
        ["VISUAL", "EDITOR"].into_iter().filter_map(|name| env::var(name).ok()).find(|it| !it.trim().is_empty());
    let editor = named.unwrap_or_else(|| "vi".into());
    let run = || {
        let words = shell_words::split(&editor).map_err(io::Error::other)?;
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        command.args(arguments).arg(path).stdin(tty.stdio()?).stdout(tty.stdio()?).stderr(tty.stdio()?);
        wait(tty, command.spawn()?)
    };
    match run() {
        Ok(status) if status.success() && !tty.is_abandoned() => Ok(()),
        Ok(status) => Err(Unedited::Failed(status)),
        Err(error) => Err(Unedited::NotStarted(editor, error)),
    }
}

/// Waits for the editor, and ends it if the question is abandoned: gently at first, so that it can tidy the screen.
fn wait(tty: &Tty, mut editor: Child) -> io::Result<ExitStatus> {
    let mut told_to_end: Option<Instant> = None;
    loop {
        if let Some(status) = editor.try_wait()? {
            return Ok(status);
        }
        match told_to_end {
            Some(since) if since.elapsed() > GRACE => return editor.kill().and_then(|()| editor.wait()),
            None if tty.is_abandoned() => {
                let _ = kill_process(Pid::from_child(&editor), Signal::TERM);
                told_to_end = Some(Instant::now());
            }
            _ => thread::sleep(POLL),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn saving(bytes: &[u8]) -> impl FnOnce(&Path) -> Result<(), Unedited> {
        move |path| fs::write(path, bytes).map_err(Unedited::NoCopy)
    }

    #[test]
    fn the_copy_is_private_and_is_removed_once_its_text_is_taken() {
        let mut directory = PathBuf::new();
        let edited = WorkingCopy::new("# Old").edit_with(|path| {
            directory = path.parent().unwrap().into();
            assert_eq!(fs::metadata(&directory).unwrap().permissions().mode() & 0o777, 0o700);
            assert_eq!(fs::read_to_string(path).unwrap(), "# Old");
            saving(b"# New")(path)
        });
        assert_eq!(edited.unwrap(), "# New");
        assert!(!directory.exists());
    }

    #[test]
    fn a_final_line_feed_from_the_editor_is_no_change() {
        assert!(matches!(WorkingCopy::new("# Old").edit_with(saving(b"# Old\n")), Err(Unedited::Unchanged)));
    }

    #[test]
    fn text_that_is_not_utf8_is_kept_and_opened_again() {
        let mut copy = WorkingCopy::new("# Old");
        assert!(matches!(copy.edit_with(saving(b"# Caf\xe9")), Err(Unedited::Kept(..))));
        let edited = copy.edit_with(|path| {
            assert_eq!(fs::read(path).unwrap(), b"# Caf\xe9");
            saving("# Café".as_bytes())(path)
        });
        assert_eq!(edited.unwrap(), "# Café");
    }
}
