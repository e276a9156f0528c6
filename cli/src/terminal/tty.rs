//! The controlling terminal: who holds it, and in which modes.

use std::fs::File;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use console::Term;
use rustix::process::{Pid, Signal, getpgrp, kill_process_group};
use rustix::termios::{
    self, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios, tcgetpgrp, tcsetpgrp,
};
use xmd_actors::questions::{Answer, Question, Unanswered};

use super::look::cursor_moves;
use super::prompts::Prompts;
use super::{form, review};
use crate::unix::from_the_background;

/// How long a question waits after Ctrl-C, so that the command ends for the signal and not for a missing answer.
const SIGNAL_HEAD_START: Duration = Duration::from_millis(500);

/// The controlling terminal, which is there even while stdin, stdout and stderr are pipes.
#[derive(Clone)]
pub struct Tty(Arc<Shared>);

struct Shared {
    device: File,
    term: Term,
    holder: Mutex<Holder>,
    /// Set once nobody waits for the open question any more.
    abandoned: AtomicBool,
    /// Held while an editor runs.
    editing: Mutex<()>,
}

/// Who is using the terminal, with the modes to put back afterwards.
enum Holder {
    Nobody,
    Question(Termios),
    Command(Termios),
}

impl Tty {
    /// `None` if the process has no terminal. Opening it changes nothing.
    pub fn open() -> Option<Self> {
        let device = File::options().read(true).write(true).open("/dev/tty").ok()?;
        let term = Term::read_write_pair(device.try_clone().ok()?, device.try_clone().ok()?);
        let holder = Mutex::new(Holder::Nobody);
        Some(Self(Arc::new(Shared { device, term, holder, abandoned: false.into(), editing: Mutex::default() })))
    }

    /// Asks one question, and blocks until it is answered. Ctrl-C reaches the process as SIGINT.
    pub fn ask(&self, question: &Question) -> Result<Answer, Unanswered> {
        self.take_back();
        let answer = self.hold().and_then(|before| {
            let answer = match &question.review {
                Some(draft) => review::ask(self, draft),
                None => form::ask(&mut Prompts::new(self), question).map(Answer::Value),
            };
            // A prompt that outlived `restore` has since put back the modes that it found, which were the question's.
            if self.is_abandoned() && tcgetpgrp(&self.0.device) == Ok(getpgrp()) {
                termios::tcsetattr(&self.0.device, OptionalActions::Now, &before)?;
            }
            answer
        });
        self.release(answer.is_err());
        answer.map_err(|error| {
            let cause = match error.kind() {
                io::ErrorKind::Interrupted => {
                    if !self.is_abandoned() {
                        thread::sleep(SIGNAL_HEAD_START);
                    }
                    "the question was interrupted".to_owned()
                }
                io::ErrorKind::UnexpectedEof => "the terminal's input ended before the question was answered".into(),
                _ => format!("the terminal failed before the question was answered: {error}"),
            };
            Unanswered::new(format!("{cause}; run the command again, or supply the answers with --answers"))
        })
    }

    /// Undoes whatever is under way: ends an open editor and puts the modes and the cursor back.
    /// Until [`Self::reopen`], no question starts, so one that was on its way cannot undo this.
    pub fn restore(&self) {
        self.0.abandoned.store(true, Ordering::SeqCst);
        drop(lock(&self.0.editing));
        self.take_back();
        self.release(true);
    }

    /// Takes questions again after [`Self::restore`].
    pub fn reopen(&self) {
        self.0.abandoned.store(false, Ordering::SeqCst);
    }

    /// Makes a command's process group the foreground one. Waking a stopped group is left to the caller.
    pub fn lend(&self, process_group: i32) -> io::Result<()> {
        let mut holder = lock(&self.0.holder);
        if matches!(*holder, Holder::Question(_)) {
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, "a question is open at the terminal"));
        }
        if tcgetpgrp(&self.0.device)? != getpgrp() {
            return Err(io::Error::other("xmd is not in the foreground of its terminal"));
        }
        let modes = termios::tcgetattr(&self.0.device)?;
        tcsetpgrp(&self.0.device, Pid::from_raw(process_group).ok_or(io::ErrorKind::InvalidInput)?)?;
        *holder = Holder::Command(modes);
        Ok(())
    }

    /// Ends a loan, if there is one, and undoes the modes that the command set, such as a password prompt's.
    pub fn take_back(&self) {
        let mut holder = lock(&self.0.holder);
        if let Holder::Command(modes) = &*holder {
            from_the_background(|| {
                let _ = tcsetpgrp(&self.0.device, getpgrp());
                let _ = termios::tcsetattr(&self.0.device, OptionalActions::Now, modes);
            });
            *holder = Holder::Nobody;
        }
    }

    pub(super) fn term(&self) -> &Term {
        &self.0.term
    }

    pub(super) fn device(&self) -> &File {
        &self.0.device
    }

    pub(super) fn stdio(&self) -> io::Result<Stdio> {
        self.0.device.try_clone().map(Stdio::from)
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.0.abandoned.load(Ordering::SeqCst)
    }

    /// Whether prompts can read single keys and redraw themselves. If not, they read whole lines.
    pub(super) fn reads_keys(&self) -> bool {
        cursor_moves() && self.0.term.size().1 >= 20
    }

    /// Drops what was typed before now, which cannot be meant for what has only just appeared.
    pub(super) fn discard_input(&self) -> io::Result<()> {
        Ok(termios::tcflush(&self.0.device, QueueSelector::IFlush)?)
    }

    /// Runs `work` with the terminal as it was before the question. [`Self::restore`] waits for it.
    pub(super) fn step_aside<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let _editing = lock(&self.0.editing);
        let modes = termios::tcgetattr(&self.0.device)?;
        match &*lock(&self.0.holder) {
            Holder::Question(before) => termios::tcsetattr(&self.0.device, OptionalActions::Now, before)?,
            _ => return Err(io::ErrorKind::Interrupted.into()),
        }
        let outcome = work();
        if self.is_abandoned() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        termios::tcsetattr(&self.0.device, OptionalActions::Now, &modes)?;
        Ok(outcome)
    }

    /// Does for a key read in raw mode what the terminal would have done: signals the whole pipeline.
    pub(super) fn signal(&self, signal: Signal) -> io::Result<()> {
        Ok(kill_process_group(getpgrp(), signal)?)
    }

    /// Takes the terminal for a question, and gives the modes that it had.
    fn hold(&self) -> io::Result<Termios> {
        // A background job stops here until it is brought forward, so the modes read next are not its shell's.
        self.discard_input()?;
        let mut holder = lock(&self.0.holder);
        if self.is_abandoned() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let before = termios::tcgetattr(&self.0.device)?;
        *holder = Holder::Question(before.clone());
        if self.reads_keys() {
            let mut modes = before.clone();
            // The prompts go raw for one key at a time. Between two keys, pasted text would be echoed twice.
            modes.local_modes.remove(LocalModes::ECHO | LocalModes::ICANON);
            modes.special_codes[SpecialCodeIndex::VMIN] = 1;
            modes.special_codes[SpecialCodeIndex::VTIME] = 0;
            termios::tcsetattr(&self.0.device, OptionalActions::Now, &modes)?;
        }
        Ok(before)
    }

    /// Failures are ignored, since they mean that the terminal is gone.
    fn release(&self, in_mid_prompt: bool) {
        let mut holder = lock(&self.0.holder);
        let Holder::Question(modes) = &*holder else { return };
        // In the background, the modes are the shell's.
        if tcgetpgrp(&self.0.device) == Ok(getpgrp()) {
            let _ = termios::tcsetattr(&self.0.device, OptionalActions::Now, modes);
            if cursor_moves() {
                let _ = self.0.term.show_cursor();
            }
            if in_mid_prompt {
                // Half an answer must not become a command for the shell.
                let _ = self.discard_input();
                let _ = self.0.term.write_line("");
            }
        }
        *holder = Holder::Nobody;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
