//! The controlling terminal: who holds it, and in which modes.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use rustix::process::{Pid, Signal, getpgrp, kill_process_group};
use rustix::termios::{
    self, InputModes, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios, tcgetpgrp, tcsetpgrp,
};
use xmd_actors::Terminal;

use super::look::Look;
use crate::base::unix::from_the_background;
use crate::base::{colour_wanted, cursor_moves};

pub(super) const HIDE_CURSOR: &str = "\x1b[?25l";
pub(super) const SHOW_CURSOR: &str = "\x1b[?25h";
const MARK_PASTES: &str = "\x1b[?2004h";
const UNMARK_PASTES: &str = "\x1b[?2004l";
const ENTER_FULL_SCREEN: &str = "\x1b[?1049h";
const LEAVE_FULL_SCREEN: &str = "\x1b[?1049l";

/// Rows and columns, for a terminal that does not know its own.
const USUAL_SIZE: (usize, usize) = (24, 80);
/// A question that starts in a smaller window reads whole lines.
const LEAST_SIZE_TO_REDRAW: (usize, usize) = (6, 20);

/// The controlling terminal, which is there even while stdin, stdout and stderr are pipes.
#[derive(Clone)]
pub struct Tty(Arc<Shared>);

struct Shared {
    device: File,
    holder: Mutex<Holder>,
    /// Set once nobody waits for the open question any more.
    abandoned: AtomicBool,
    /// Settled when a question starts, along with the modes.
    reads_keys: AtomicBool,
    /// Changed only while `holder` is locked.
    is_full_screen: AtomicBool,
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
        Some(Self(Arc::new(Shared {
            device,
            holder: Mutex::new(Holder::Nobody),
            abandoned: false.into(),
            reads_keys: false.into(),
            is_full_screen: false.into(),
            editing: Mutex::default(),
        })))
    }

    /// Holds the terminal while `ask` puts one question. Ctrl-C reaches the process as SIGINT.
    pub(super) fn while_held<T>(&self, ask: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.take_back();
        let answer = self.hold().and_then(|()| ask());
        self.release(answer.is_err());
        answer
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

    /// Rows and columns. Measured each time, since the window may have been resized.
    pub(super) fn size(&self) -> (usize, usize) {
        let size = termios::tcgetwinsize(&self.0.device).ok().filter(|size| size.ws_row > 0 && size.ws_col > 0);
        size.map_or(USUAL_SIZE, |size| (size.ws_row.into(), size.ws_col.into()))
    }

    pub(super) fn look(&self) -> Look {
        Look { colour: colour_wanted(), width: self.size().1 }
    }

    /// Writes for the open question. Nothing lands after [`Self::restore`] has tidied up.
    pub(super) fn write(&self, rendered: &str) -> io::Result<()> {
        let _holder = self.unless_abandoned()?;
        self.device().write_all(rendered.as_bytes())
    }

    /// Switches to the terminal's second screen, which leaves the first as it is, or back.
    pub(super) fn use_full_screen(&self, wanted: bool) -> io::Result<()> {
        let _holder = self.unless_abandoned()?;
        self.0.is_full_screen.store(wanted, Ordering::SeqCst);
        self.device().write_all(if wanted { ENTER_FULL_SCREEN } else { LEAVE_FULL_SCREEN }.as_bytes())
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
        self.0.reads_keys.load(Ordering::SeqCst)
    }

    /// Drops what was typed before now, which cannot be meant for what has only just appeared.
    pub(super) fn discard_input(&self) -> io::Result<()> {
        Ok(termios::tcflush(&self.0.device, QueueSelector::IFlush)?)
    }

    /// Runs `work` with the terminal as it was before the question. [`Self::restore`] waits for it.
    pub(super) fn step_aside<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let _editing = lock(&self.0.editing);
        let modes = termios::tcgetattr(&self.0.device)?;
        let was_full_screen = self.0.is_full_screen.load(Ordering::SeqCst);
        match &*self.unless_abandoned()? {
            Holder::Question(before) => self.put_back(before)?,
            _ => return Err(io::ErrorKind::Interrupted.into()),
        }
        let outcome = work();
        self.unless_abandoned().and_then(|_holder| self.set_up(&modes))?;
        if was_full_screen {
            self.use_full_screen(true)?;
        }
        Ok(outcome)
    }

    /// Does for Ctrl-Z what the terminal would have done, and returns once the job is in the foreground again.
    pub(super) fn suspend(&self) -> io::Result<()> {
        self.step_aside(|| {
            kill_process_group(getpgrp(), Signal::TSTP)?;
            // Another thread may take the signal, and this one must not change the modes before the process has stopped.
            thread::sleep(Duration::from_millis(100));
            self.discard_input()
        })?
    }

    fn unless_abandoned(&self) -> io::Result<MutexGuard<'_, Holder>> {
        let holder = lock(&self.0.holder);
        if self.is_abandoned() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(holder) }
    }

    /// Takes the terminal for a question.
    fn hold(&self) -> io::Result<()> {
        // A background job stops here until it is brought forward, so the modes read next are not its shell's.
        self.discard_input()?;
        let mut holder = self.unless_abandoned()?;
        let mut modes = termios::tcgetattr(&self.0.device)?;
        *holder = Holder::Question(modes.clone());
        let ((rows, columns), least) = (self.size(), LEAST_SIZE_TO_REDRAW);
        self.0.reads_keys.store(cursor_moves() && rows >= least.0 && columns >= least.1, Ordering::SeqCst);
        if self.reads_keys() {
            modes.local_modes.remove(LocalModes::ECHO | LocalModes::ICANON | LocalModes::IEXTEN);
            modes.input_modes.remove(InputModes::ICRNL | InputModes::IXON);
            modes.special_codes[SpecialCodeIndex::VMIN] = 1;
            modes.special_codes[SpecialCodeIndex::VTIME] = 0;
            // Ctrl-C stays a signal. Ctrl-Z becomes a key, so that the terminal is put back before the job stops.
            modes.special_codes[SpecialCodeIndex::VSUSP] = libc::_POSIX_VDISABLE;
        }
        self.set_up(&modes)
    }

    fn set_up(&self, modes: &Termios) -> io::Result<()> {
        termios::tcsetattr(&self.0.device, OptionalActions::Now, modes)?;
        if self.reads_keys() { self.device().write_all(MARK_PASTES.as_bytes()) } else { Ok(()) }
    }

    fn put_back(&self, modes: &Termios) -> io::Result<()> {
        termios::tcsetattr(&self.0.device, OptionalActions::Now, modes)?;
        let screen = if self.0.is_full_screen.swap(false, Ordering::SeqCst) { LEAVE_FULL_SCREEN } else { "" };
        if self.reads_keys() { write!(self.device(), "{screen}{UNMARK_PASTES}{SHOW_CURSOR}") } else { Ok(()) }
    }

    /// Failures are ignored, since they mean that the terminal is gone.
    fn release(&self, in_mid_prompt: bool) {
        let mut holder = lock(&self.0.holder);
        let Holder::Question(modes) = &*holder else { return };
        // In the background, the modes are the shell's.
        if tcgetpgrp(&self.0.device) == Ok(getpgrp()) {
            let _ = self.put_back(modes);
            if in_mid_prompt {
                // Half an answer must not become a command for the shell.
                let _ = self.discard_input();
                // The cursor may stand above rows of the prompt, which later output would run into.
                let _ = write!(self.device(), "\n{}", if self.reads_keys() { "\x1b[J" } else { "" });
            }
        }
        *holder = Holder::Nobody;
    }
}

impl Terminal for Tty {
    /// Makes a command's process group the foreground one. Waking a stopped group is left to the caller.
    fn lend(&self, process_group: i32) -> io::Result<()> {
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
    fn take_back(&self) {
        let mut holder = lock(&self.0.holder);
        if let Holder::Command(modes) = &*holder {
            from_the_background(|| {
                let _ = tcsetpgrp(&self.0.device, getpgrp());
                let _ = termios::tcsetattr(&self.0.device, OptionalActions::Now, modes);
            });
            *holder = Holder::Nobody;
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
