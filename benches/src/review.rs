//! The review of a large change at a pseudo-terminal, beside `delta` on the same patch.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use pty_process::blocking::{self, Pty};

use crate::commands::printed_by;
use crate::report::{self, median, percentile, seconds};
use crate::{Result, ensure, fixtures};

const FILES: usize = 100;
const FUNCTIONS: usize = 50;
/// Each of these replaces five lines, so a file has 100 changed lines.
const CHANGED_FUNCTIONS: usize = 10;
const ROUNDS: usize = 11;
const WINDOW: (u16, u16) = (50, 120);

/// xmd draws this last.
const LAST_ROW: &str = "\x1b[50;1H";
/// Keys that move, and keys that lay the whole review out again.
const KEYS: [&str; 12] = ["j", " ", " ", "\t", "d", "G", "b", "g", "w", "w", "s", "s"];

pub fn review(xmd: &Path) -> Result {
    report::heading("review: 100 files and 10,000 changed lines in a window of 120 by 50, against `delta`");
    let delta = which::which("delta").map_err(|_| "`delta` is not installed. On conda-forge it is git-delta")?;
    let directory = fixtures::tree("review", write_project)?;
    let patch = printed_by(Command::new(xmd).args(["diff", "plan.md"]).current_dir(&directory))?;
    ensure(patch.matches("\n+    ").count() + patch.matches("\n-    ").count() == 10_000, "the patch lacks lines")?;
    fixtures::write(&directory.join("patch"), &patch)?;

    let (mut ours, mut first_window, mut whole, mut keys) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let mut terminal = Terminal::start(xmd, "review plan.md", &directory)?;
        ours.push(terminal.time_until(|shown| shown.contains(LAST_ROW))?);
        for key in KEYS.iter().cycle().take(3 * KEYS.len()) {
            keys.push(terminal.press(key)?);
        }
        drop(terminal);

        let mut terminal = Terminal::start(&delta, "--no-gitconfig --paging never <patch", &directory)?;
        first_window.push(terminal.time_until(|shown| shown.lines().count() >= usize::from(WINDOW.0))?);
        whole.push(terminal.time_until_the_end());
    }
    report::ratio("until the first window", median(ours.clone()), median(first_window), seconds, 2.0);
    report::ratio("against all of delta's output", median(ours), median(whole), seconds, 2.0);
    report::figure("a key, median", median(keys.clone()), seconds);
    report::at_most("a key, 99th percentile", percentile(keys, 99), seconds, 0.016);
    Ok(())
}

fn write_project(root: &Path) -> Result {
    let body = |number: usize, sign: &str, name: &str| -> String {
        let line =
            |line| format!("{sign}    let depth_{line} = {name}.at({number}, \"harbour {line}\")?; // In metres.\n");
        (0..5).map(line).collect()
    };
    let head = |number| format!("pub fn sounding_{number}(chart: &Chart, tides: &Tides) -> Result<f64> {{\n");
    let function = |number| head(number) + &body(number, "", "chart") + "    Ok(depth_0)\n}\n\n";
    let hunk = |number| format!("@@\n {}{}{}", head(number), body(number, "-", "chart"), body(number, "+", "tides"));
    let source: String = (0..FUNCTIONS).map(function).collect();
    let hunks: String = (0..FUNCTIONS).step_by(FUNCTIONS / CHANGED_FUNCTIONS).map(hunk).collect();
    let mut plan = "# Sound by the tides\n".to_owned();
    for file in 0..FILES {
        fixtures::write(&root.join(format!("src/{file}.rs")), &source)?;
        plan += &format!(
            "\nChange part {file}.\n\n<File.Edit path=\"src/{file}.rs\">\n```diff\n{hunks}```\n</File.Edit>\n"
        );
    }
    fixtures::write(&root.join("plan.md"), &plan)?;
    printed_by(Command::new("git").args(["init", "--quiet"]).current_dir(root)).map(drop)
}

/// A program in a dark window.
struct Terminal {
    child: Child,
    pty: Pty,
    started: Instant,
}

impl Terminal {
    fn start(program: &Path, arguments: &str, directory: &Path) -> Result<Self> {
        let (pty, pts) = blocking::open()?;
        pty.resize(pty_process::Size::new(WINDOW.0, WINDOW.1))?;
        let command = blocking::Command::new("/bin/sh")
            .args(["-c", &format!("exec \"$0\" {arguments}")])
            .arg(program)
            .current_dir(directory)
            .env_clear()
            .envs([("TERM", "xterm-256color"), ("COLORTERM", "truecolor"), ("PATH", "/usr/bin:/bin")])
            .env("HOME", fixtures::directory().join("review-home"));
        let started = Instant::now();
        Ok(Self { child: command.spawn(pts)?, pty, started })
    }

    /// The seconds from the start until what has arrived passes the test.
    fn time_until(&mut self, is_done: impl Fn(&str) -> bool) -> Result<f64> {
        let (mut shown, mut buffer) = (String::new(), [0; 1 << 16]);
        while !is_done(&shown) {
            let count = self.pty.read(&mut buffer)?;
            ensure(count > 0, "the program ended before it had filled the window")?;
            let text = String::from_utf8_lossy(&buffer[..count]);
            self.answer(&text)?;
            shown += &text;
        }
        Ok(self.started.elapsed().as_secs_f64())
    }

    /// Both programs ask for the terminal's colours, and wait for the answer.
    fn answer(&mut self, text: &str) -> Result {
        let answers =
            [("]10;?", "\x1b]10;rgb:ff/ff/ff\x07"), ("]11;?", "\x1b]11;rgb:00/00/00\x07"), ("\x1b[c", "\x1b[?62c")];
        let asked = answers.into_iter().filter(|(question, _)| text.contains(question));
        Ok(self.pty.write_all(asked.map(|(_, answer)| answer).collect::<String>().as_bytes())?)
    }

    fn time_until_the_end(mut self) -> f64 {
        // The last read fails on Linux.
        let _ = std::io::copy(&mut self.pty, &mut std::io::sink());
        self.started.elapsed().as_secs_f64()
    }

    /// The seconds until the window has been drawn again. A drawing that adds late colours must not count as that.
    fn press(&mut self, key: &str) -> Result<f64> {
        while self.has_output_within(Duration::from_millis(100)) {
            ensure(self.pty.read(&mut [0; 1 << 16])? > 0, "the review ended early")?;
        }
        self.started = Instant::now();
        self.pty.write_all(key.as_bytes())?;
        self.time_until(|shown| shown.contains(LAST_ROW))
    }

    fn has_output_within(&self, wait: Duration) -> bool {
        use rustix::event::{PollFd, PollFlags, poll};
        poll(&mut [PollFd::new(&self.pty, PollFlags::IN)], wait.try_into().ok().as_ref()) == Ok(1)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
