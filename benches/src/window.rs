//! A program at a pseudo-terminal.

use std::io::{Read, Write};
use std::process::{Child, Command};
use std::time::Duration;

use memchr::memmem;
use pty_process::blocking::{self, Pty};
use rustix::event::{PollFd, PollFlags, poll};

use crate::{Result, ensure};

pub const ROWS: u16 = 50;
const COLUMNS: u16 = 120;
/// xmd's pager draws this last.
pub const LAST_ROW: &str = "\x1b[50;1H";

/// A program that asks for the terminal's colours waits for the answer.
const COLOURS: [(&str, &str); 3] =
    [("]10;?", "\x1b]10;rgb:ff/ff/ff\x07"), ("]11;?", "\x1b]11;rgb:00/00/00\x07"), ("\x1b[c", "\x1b[?62c")];
const PATIENCE: Duration = Duration::from_secs(120);

/// A dark window of 120 by 50.
pub struct Window {
    child: Child,
    pty: Pty,
    shown: Vec<u8>,
    /// Where the next wait begins to look.
    seen: usize,
}

impl Window {
    /// The program's environment is only what `command` sets.
    pub fn open(command: &Command) -> Result<Self> {
        let (pty, pts) = blocking::open()?;
        pty.resize(pty_process::Size::new(ROWS, COLUMNS))?;
        let child = blocking::Command::new(command.get_program())
            .args(command.get_args())
            .current_dir(command.get_current_dir().unwrap_or(".".as_ref()))
            .env_clear()
            .envs([("TERM", "xterm-256color"), ("COLORTERM", "truecolor")])
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .spawn(pts)?;
        Ok(Self { child, pty, shown: Vec::new(), seen: 0 })
    }

    pub fn press(&mut self, keys: &str) -> Result {
        Ok(self.pty.write_all(keys.as_bytes())?)
    }

    pub fn wait_for(&mut self, text: &str) -> Result {
        match self.wait_for_any(&[text])? {
            Some(_) => Ok(()),
            None => Err(format!("the program ended without showing {text:?}: {}", self.last_shown()).into()),
        }
    }

    /// The text that is shown next, or `None` once the program has ended.
    pub fn wait_for_any<'a>(&mut self, texts: &[&'a str]) -> Result<Option<&'a str>> {
        let longest = texts.iter().map(|text| text.len()).max().unwrap_or(0);
        loop {
            let unseen = &self.shown[self.seen..];
            let found = texts.iter().filter_map(|text| Some((memmem::find(unseen, text.as_bytes())?, *text)));
            if let Some((start, text)) = found.min() {
                self.seen += start + text.len();
                return Ok(Some(text));
            }
            // The rest of a text may come with the next read.
            self.seen += unseen.len().saturating_sub(longest);
            if !self.read()? {
                return Ok(None);
            }
        }
    }

    /// Passes over all that is shown until nothing has come for that long.
    pub fn wait_for_quiet(&mut self, quiet: Duration) -> Result {
        while self.has_output_within(quiet) {
            ensure(self.read()?, "the program ended early")?;
        }
        self.seen = self.shown.len();
        Ok(())
    }

    /// Waits until the program has ended well, and gives all that it showed.
    pub fn finish(mut self) -> Result<String> {
        while self.read()? {}
        let status = self.child.wait()?;
        ensure(status.success(), &format!("the program ended with {status}: {}", self.last_shown()))?;
        Ok(String::from_utf8_lossy(&self.shown).into_owned())
    }

    /// False once the program has ended.
    fn read(&mut self) -> Result<bool> {
        if !self.has_output_within(PATIENCE) {
            return Err(format!("the program hangs: {}", self.last_shown()).into());
        }
        let mut buffer = [0; 1 << 13];
        // The last read fails on Linux.
        let count = self.pty.read(&mut buffer).unwrap_or(0);
        let piece = &buffer[..count];
        let asked = COLOURS.iter().filter(|(question, _)| memmem::find(piece, question.as_bytes()).is_some());
        self.press(&asked.map(|(_, answer)| *answer).collect::<String>())?;
        self.shown.extend(piece);
        Ok(count > 0)
    }

    fn has_output_within(&self, wait: Duration) -> bool {
        poll(&mut [PollFd::new(&self.pty, PollFlags::IN)], wait.try_into().ok().as_ref()) == Ok(1)
    }

    fn last_shown(&self) -> String {
        let end = &self.shown[self.shown.len().saturating_sub(2000)..];
        format!("{:?}", String::from_utf8_lossy(end))
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
