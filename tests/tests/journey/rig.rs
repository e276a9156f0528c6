//! One xmd command at a pseudo-terminal, with a scripted agent, and all that it leaves to compare.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{env, thread};

use pty_process::blocking::{Command, Pty};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

/// Only a broken install takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A folder outside the checkout, with the working directory in it.
pub struct Rig<'a> {
    binary: &'a Path,
    root: &'a Path,
}

impl<'a> Rig<'a> {
    /// Empties `root`. A history names its working directory, so only records from one place can be equal.
    pub fn new(binary: &'a Path, root: &'a Path) -> Self {
        fs::remove_dir_all(root).unwrap();
        fs::create_dir_all(root.join("workspace")).unwrap();
        fs::write(root.join("agent.py"), include_str!("agent.py")).unwrap();
        Self { binary, root }
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.root.join("workspace").join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.root.join("workspace").join(name)).ok()
    }

    /// Starts xmd as `script` does, a shell command that ends by becoming `"$@"`, with an agent of these replies.
    pub fn start(&self, script: &str, arguments: &[&str], replies: &[&str]) -> Running {
        let [agent, turns, log] = ["agent.py", "replies.json", "agent.jsonl"].map(|name| self.root.join(name));
        fs::write(&turns, json!(replies).to_string()).unwrap();
        fs::write(&log, "").unwrap();
        let paths = [&agent, &turns, &log].map(|path| path.to_str().unwrap());
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(40, 100)).unwrap();
        let process = Command::new("sh")
            .args(["-c", script, "sh"])
            .arg(self.binary)
            .args(arguments)
            .args(["--agent-command", &format!("python3 {}", shell_words::join(paths))])
            .current_dir(self.root.join("workspace"))
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME"))
            .env("TERM", "dumb")
            .stdout(File::create(self.root.join("stdout")).unwrap())
            .spawn(pts)
            .unwrap();
        let pty = Arc::new(pty);
        Running { process, arrivals: listen(pty.clone()), pty, screen: Vec::new(), root: self.root.to_owned() }
    }
}

fn listen(pty: Arc<Pty>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, arrivals) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = (&*pty).read(&mut buffer) {
            let _ = sender.send(buffer[..count].to_vec());
        }
    });
    arrivals
}

pub struct Running {
    process: Child,
    pty: Arc<Pty>,
    arrivals: mpsc::Receiver<Vec<u8>>,
    screen: Vec<u8>,
    root: PathBuf,
}

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub agents_started: usize,
    pub prompts: Vec<String>,
    /// The lines of `../history` by then.
    pub records: Vec<Value>,
}

impl Running {
    #[track_caller]
    pub fn once_shown(mut self, text: &str) -> Self {
        self.wait_for(text, |this| String::from_utf8_lossy(&this.screen).contains(text));
        self
    }

    #[track_caller]
    pub fn once_prompted(mut self, times: usize) -> Self {
        self.wait_for("a prompt", |this| this.logged("prompt").len() >= times);
        self
    }

    pub fn press(self, keys: &str) -> Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    /// To the process that was started alone, where a key reaches the terminal's whole foreground group.
    pub fn signal(self, signal: Signal) -> Self {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
        self
    }

    /// Waits for the end, which no agent may outlive.
    #[track_caller]
    pub fn end(mut self) -> Outcome {
        self.wait_for("the end", |this| this.process.try_wait().unwrap().is_some());
        let agents = self.logged("pid");
        for pid in &agents {
            assert!(
                rustix::process::test_kill_process(Pid::from_raw(pid.to_string().parse().unwrap()).unwrap()).is_err(),
                "the agent outlived xmd"
            );
        }
        Outcome {
            status: self.process.wait().unwrap(),
            stdout: fs::read_to_string(self.root.join("stdout")).unwrap(),
            agents_started: agents.len(),
            prompts: self.logged("prompt").iter().map(|prompt| prompt.as_str().unwrap().to_owned()).collect(),
            records: self.json_lines("history"),
        }
    }

    #[track_caller]
    fn wait_for(&mut self, what: &str, is_there: impl Fn(&mut Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_there(self) {
            assert!(Instant::now() < deadline, "{what} never came:\n{}", String::from_utf8_lossy(&self.screen));
            thread::sleep(Duration::from_millis(10));
            self.screen.extend(self.arrivals.try_iter().flatten());
        }
    }

    fn logged(&self, key: &str) -> Vec<Value> {
        self.json_lines("agent.jsonl").iter().filter_map(|event| event.get(key).cloned()).collect()
    }

    /// Leaves out a last line that is still being written.
    fn json_lines(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.root.join(name)).unwrap_or_default();
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
