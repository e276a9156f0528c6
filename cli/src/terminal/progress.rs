//! Progress on stderr: live at a terminal, plain lines anywhere else.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use console::Term;
use rustix::process::getpgrp;
use rustix::termios::tcgetpgrp;

use super::look::{ACCENT, FAINT, Look};
use crate::base::words::one_line;
use crate::base::{colour_on_stderr, cursor_moves};

const TICK: Duration = Duration::from_millis(100);
const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const BAR_WIDTH: usize = 24;

/// The phase that a command is in.
pub struct StatusLine(LastLine);

impl StatusLine {
    pub fn new() -> Self {
        Self(LastLine::new())
    }

    /// Names the work that starts now, and times it.
    pub fn phase(&self, text: &str) {
        let (text, started) = (one_line(text), Instant::now());
        if self.0.live {
            self.0.show(move |look| spinner(&text, started.elapsed(), look));
        } else {
            self.print(&text);
        }
    }

    /// Prints `text` as it is, and a line feed, above the status.
    pub fn print(&self, text: &str) {
        self.0.print(text);
    }

    /// Removes the status until the next phase.
    pub fn clear(&self) {
        self.0.clear();
    }
}

fn spinner(text: &str, elapsed: Duration, look: Look) -> String {
    let frame = FRAMES[(elapsed.as_millis() / TICK.as_millis()) as usize % FRAMES.len()];
    let time = match elapsed.as_secs() {
        0 => String::new(),
        seconds @ 1..60 => format!(" · {seconds}s"),
        seconds => format!(" · {}m {:02}s", seconds / 60, seconds % 60),
    };
    format!("{} {text}{}", look.paint(&ACCENT, frame), look.paint(&FAINT, &time))
}

/// How far a batch of Plans has come. It shows from the start, and only at a terminal.
pub struct BatchBar {
    line: LastLine,
    total: usize,
    done: Arc<AtomicUsize>,
    approved: Arc<AtomicUsize>,
}

impl BatchBar {
    pub fn new(total: usize) -> Self {
        let bar = Self { line: LastLine::new(), total, done: Arc::default(), approved: Arc::default() };
        bar.show();
        bar
    }

    /// Counts one Plan that has ended.
    pub fn advance(&self, approved: bool) {
        self.done.fetch_add(1, Ordering::Relaxed);
        self.approved.fetch_add(approved.into(), Ordering::Relaxed);
    }

    /// Prints `text` as it is, and a line feed, above the bar.
    pub fn print(&self, text: &str) {
        self.line.print(text);
    }

    /// Removes the bar until [`Self::show`]. The count goes on.
    pub fn clear(&self) {
        self.line.clear();
    }

    pub fn show(&self) {
        let (total, done, approved) = (self.total, self.done.clone(), self.approved.clone());
        self.line.show(move |look| bar(done.load(Ordering::Relaxed), approved.load(Ordering::Relaxed), total, look));
    }
}

fn bar(done: usize, approved: usize, total: usize, look: Look) -> String {
    let filled = (done * BAR_WIDTH).checked_div(total).unwrap_or(0).min(BAR_WIDTH);
    let (filled, empty) = (look.paint(&ACCENT, &"━".repeat(filled)), "─".repeat(BAR_WIDTH - filled));
    format!("{filled}{} {done} of {total} done, {approved} approved", look.paint(&FAINT, &empty))
}

type Render = Box<dyn Fn(Look) -> String + Send>;

/// The last row of stderr, redrawn on every tick.
///
/// Progress crates pad this row to the window's edge, so that an echoed key or `^C` wraps and strands a copy of it.
struct LastLine {
    live: bool,
    shown: Arc<Mutex<Option<Render>>>,
}

impl LastLine {
    fn new() -> Self {
        Self { live: io::stderr().is_terminal() && cursor_moves(), shown: Arc::default() }
    }

    fn show(&self, render: impl Fn(Look) -> String + Send + 'static) {
        if !self.live {
            return;
        }
        draw(lock(&self.shown).insert(Box::new(render)));
        // The one thread that ticks holds the only weak reference, and ends when this is dropped.
        if Arc::weak_count(&self.shown) == 0 {
            let shown = Arc::downgrade(&self.shown);
            let _still_drawn_at_each_phase = thread::Builder::new().spawn(move || {
                while shown.upgrade().map(|shown| lock(&shown).iter().for_each(draw)).is_some() {
                    thread::sleep(TICK);
                }
            });
        }
    }

    fn print(&self, text: &str) {
        let shown = lock(&self.shown);
        shown.iter().for_each(|_| overwrite(""));
        write(&format!("{text}\n"));
        shown.iter().for_each(draw);
    }

    fn clear(&self) {
        if lock(&self.shown).take().is_some() {
            overwrite("");
        }
    }
}

impl Drop for LastLine {
    fn drop(&mut self) {
        self.clear();
    }
}

fn draw(render: &Render) {
    let look = Look { colour: colour_on_stderr(), width: Term::stderr().size().1.into() };
    // Three columns stay free, so that a `^C` fits.
    overwrite(&console::truncate_str(&render(look), look.width.saturating_sub(3), "…"));
}

fn overwrite(row: &str) {
    // While xmd is a background job, the last row is the shell's.
    if tcgetpgrp(io::stderr()).ok().is_none_or(|foreground| foreground == getpgrp()) {
        write(&format!("\r{row}\x1b[K"));
    }
}

/// Progress that nobody can read is no reason to stop the work.
fn write(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

fn lock(shown: &Mutex<Option<Render>>) -> MutexGuard<'_, Option<Render>> {
    shown.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOOK: Look = Look { colour: false, width: 80 };

    #[test]
    fn the_time_appears_after_a_second_and_then_counts_minutes() {
        let after = |milliseconds| spinner("Writing", Duration::from_millis(milliseconds), LOOK);
        assert_eq!([after(100), after(9000), after(65_000)], ["⠙ Writing", "⠋ Writing · 9s", "⠋ Writing · 1m 05s"]);
    }

    #[test]
    fn the_bar_fills_in_step_with_the_count() {
        assert_eq!(bar(1, 0, 4, LOOK), "━━━━━━────────────────── 1 of 4 done, 0 approved");
        assert!(bar(0, 0, 0, LOOK).ends_with("─ 0 of 0 done, 0 approved"));
    }
}
