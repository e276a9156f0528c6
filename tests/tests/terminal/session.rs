//! A shell command at a pseudo-terminal, and a person who reads and types there.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use pty_process::blocking::{Command, Pty};
use regex::Regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// Outlives the command, as a person's shell does. Setting the modes works only in the foreground.
const SHELL: &str = r#"
trap : INT
xmd() { "$XMD" "$@"; }
modes=$(stty -g)
eval "$1"
status=$?
[ "$modes" = "$(stty -g)" ] && stty "$modes" && echo "terminal restored" >&2
echo "shell is back" >&2
exit $status
"#;

/// A working directory, with `tmp/` as its temporary directory.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        fs::create_dir(project.path("tmp")).unwrap();
        project
    }

    /// With an `agent.jsonl` of these replies.
    pub fn replying(replies: &[&str]) -> Self {
        let lines: String = replies.iter().map(|reply| format!("{}\n", serde_json::json!({"reply": reply}))).collect();
        Self::new().with("agent.jsonl", &lines)
    }

    pub fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a command line with stdout as a pipe, and with stdin and stderr at the terminal.
    pub fn start(&self, command: &str) -> Session {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(40, 100)).unwrap();
        let mut shell = Command::new("sh")
            .args(["-c", SHELL, "sh", command])
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .envs([("XMD", binary()), ("HOME", self.path("")), ("TMPDIR", self.path("tmp"))])
            .env("TERM", "xterm")
            .stdout(Stdio::piped())
            .spawn(pts)
            .unwrap();
        let (mut pipe, (sender, stdout)) = (shell.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || sender.send(std::io::read_to_string(&mut pipe).unwrap()));
        Session { shell, pty: Some(pty), stdout, received: Vec::new(), read_up_to: 0 }
    }
}

fn binary() -> PathBuf {
    let built = || env::current_exe().unwrap().ancestors().nth(2).unwrap().join("xmd");
    let binary = env::var_os("XMD_BINARY").map_or_else(built, PathBuf::from);
    binary.canonicalize().unwrap_or_else(|_| panic!("{} is missing: run `cargo build` first", binary.display()))
}

pub struct Session {
    shell: Child,
    pty: Option<Pty>,
    stdout: mpsc::Receiver<String>,
    received: Vec<u8>,
    read_up_to: usize,
}

pub struct Ending {
    pub status: i32,
    pub stdout: String,
    /// All that the terminal received, escape sequences included.
    pub raw: String,
}

impl Session {
    /// Waits for `text` to appear after what was last seen, and returns what came up to its end.
    #[track_caller]
    pub fn see(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        // The blanks that carry a changed line's tint to the edge of the window go too.
        let escapes = Regex::new(r" +\x1b\[0m\r|\x1b\[[0-9;?]*[A-Za-z]|\x1b\].*?\x07|\r").unwrap();
        loop {
            let screen = escapes.replace_all(&String::from_utf8_lossy(&self.received), "").into_owned();
            if let Some(at) = screen[self.read_up_to..].find(text) {
                let seen = &screen[self.read_up_to..][..at + text.len()];
                self.read_up_to += seen.len();
                return seen.to_owned();
            }
            assert!(self.receive() && Instant::now() < deadline, "{text:?} never appeared:\n{screen}");
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.pty.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn answer(&mut self, prompt: &str, keys: &str) -> String {
        let seen = self.see(prompt);
        self.press(keys);
        seen
    }

    /// Waits for a review's choices, and returns the screen down to the last of them.
    #[track_caller]
    pub fn decide(&mut self, keys: &str) -> String {
        self.answer("end with no Plan", keys)
    }

    /// Waits for the pager of a review that is taller than the window.
    #[track_caller]
    pub fn page(&mut self, keys: &str) -> String {
        self.answer("q decide", keys)
    }

    pub fn resize(&mut self, rows: u16, columns: u16) {
        self.pty.as_ref().unwrap().resize(pty_process::Size::new(rows, columns)).unwrap();
    }

    /// Waits for the end, which must leave the terminal as it was found.
    #[track_caller]
    pub fn end(mut self) -> Ending {
        let rest = self.see("shell is back");
        assert!(rest.contains("terminal restored"), "the terminal was left changed:\n{rest}");
        let raw = String::from_utf8_lossy(&self.received).into_owned();
        assert!(raw.rfind("\x1b[?25l") <= raw.rfind("\x1b[?25h"), "the cursor was left hidden");
        let stdout = self.stdout.recv_timeout(PATIENCE).expect("a process still holds stdout");
        // On macOS a process cannot exit until its output has been read.
        while self.shell.try_wait().unwrap().is_none() && self.receive() {}
        Ending { status: self.shell.wait().unwrap().code().unwrap(), stdout, raw }
    }

    /// Closes the window, and returns stdout once every process has let go of it.
    pub fn hang_up(mut self) -> String {
        self.pty = None;
        self.stdout.recv_timeout(PATIENCE).expect("xmd outlived its terminal")
    }

    /// False once the terminal has closed.
    fn receive(&mut self) -> bool {
        let (mut pty, mut buffer) = (self.pty.as_ref().unwrap(), [0; 4096]);
        let wait = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
        if poll(&mut [PollFd::new(pty, PollFlags::IN)], Some(&wait)) != Ok(1) {
            return true;
        }
        let count = pty.read(&mut buffer).unwrap_or(0);
        self.received.extend(&buffer[..count]);
        count > 0
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.pty = None;
        if thread::panicking() {
            let _ = kill_process_group(Pid::from_child(&self.shell), Signal::KILL);
        }
        let _ = self.shell.wait();
    }
}
