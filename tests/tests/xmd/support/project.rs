//! A scratch directory in which to run the built binary, with no terminal and a bare environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

/// A command that has not ended by then is taken to hang.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Project {
    root: PathBuf,
    _removed_on_drop: Option<TempDir>,
}

#[derive(Debug)]
pub struct Said {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Said {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn fails(self, status: i32, saying: &str) -> Self {
        assert!(
            self.status == Some(status) && self.stderr.contains(saying),
            "expected {status} and {saying:?}: {self:?}"
        );
        self
    }
}

impl From<Output> for Said {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let said = Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(!said.stderr.contains("panicked"), "{said:?}");
        said
    }
}

/// The directory of the binary: beside this test's own, unless `XMD_BINARY` names another.
fn binaries() -> PathBuf {
    let binary = std::env::var_os("XMD_BINARY").map(PathBuf::from);
    let binary = binary.unwrap_or_else(|| std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("xmd"));
    assert!(binary.is_file(), "{} is missing: run `cargo test --workspace`, which builds it", binary.display());
    binary.canonicalize().unwrap().parent().unwrap().to_owned()
}

impl Project {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        ["project", "home", "tmp"].iter().for_each(|name| fs::create_dir(root.path().join(name)).unwrap());
        Self { root: root.path().to_owned(), _removed_on_drop: Some(root) }
    }

    /// Has a new process of this test do `work`, with a project as its working directory and that project's home.
    /// Each call in one test needs a `label` of its own.
    pub fn inside(label: &str, work: impl FnOnce(&Self)) {
        Self::inside_with("", label, work);
    }

    /// The same, with these assignments to variables.
    pub fn inside_with(variables: &str, label: &str, work: impl FnOnce(&Self)) {
        match std::env::var("XMD_TEST_INSIDE") {
            Ok(wanted) if wanted == label => {
                let root = std::env::current_dir().unwrap().parent().unwrap().to_owned();
                work(&Self { root: root.clone(), _removed_on_drop: None });
                fs::write(root.join("done"), "").unwrap();
            }
            Ok(_) => {}
            Err(_) => {
                let (project, program, test) = (Self::new(), std::env::current_exe().unwrap(), std::thread::current());
                let words = shell_words::join([program.to_str().unwrap(), "--exact", test.name().unwrap()]);
                let said = project.shell(&format!("{variables} XMD_TEST_INSIDE={} {words}", shell_words::quote(label)));
                assert!(project.root.join("done").exists(), "{}", said.stdout);
            }
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join("project").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `script.jsonl`, for `--agent-script`.
    pub fn script(&self, replies: &[&str]) -> &Self {
        self.write(
            "script.jsonl",
            replies.iter().map(|reply| format!("{}\n", json!({"reply": reply}))).collect::<String>(),
        )
    }

    /// Runs a line of bash, with `xmd` on its PATH.
    pub fn shell(&self, line: &str) -> Said {
        self.shell_until(line, || None)
    }

    /// Runs one command, and sends it a signal once a file exists.
    pub fn signal_when(&self, line: &str, file: &str, signal: Signal) -> Said {
        self.shell_until(&format!("exec {line}"), || self.path(file).exists().then_some(signal))
    }

    /// A line of bash, ready to start.
    pub fn command(&self, line: &str) -> Command {
        let path = format!("{}:{}", binaries().display(), std::env::var("PATH").unwrap());
        // A session of its own keeps the command from the terminal of whoever runs the tests.
        let mut command = Command::new("perl");
        command
            .args(["-MPOSIX", "-e", "setsid; exec @ARGV", "bash", "-c", line])
            .current_dir(self.path(""))
            .env_clear();
        command.env("PATH", path).env("HOME", self.root.join("home")).env("TMPDIR", self.root.join("tmp"));
        command
    }

    fn shell_until(&self, line: &str, signal: impl Fn() -> Option<Signal>) -> Said {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new_in(&self.root).unwrap());
        let mut child = self
            .command(line)
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap();

        let (started, id, mut signalled) = (Instant::now(), Pid::from_child(&child), false);
        while child.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE {
            if let Some(signal) = signal().filter(|_| !signalled) {
                signalled = kill_process(id, signal).is_ok();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        let status = child.wait().unwrap();
        assert!(started.elapsed() < PATIENCE, "`{line}` hangs");
        Output { status, stdout: fs::read(stdout).unwrap(), stderr: fs::read(stderr).unwrap() }.into()
    }

    /// Whether the process whose id is in that file still runs.
    pub fn is_alive(&self, file: &str) -> bool {
        let state = Command::new("ps").args(["-o", "stat=", "-p", self.read(file).trim()]).output().unwrap().stdout;
        state.trim_ascii().first().is_some_and(|state| *state != b'Z')
    }

    /// What is left in the command's temporary directory.
    pub fn leftovers(&self) -> Vec<PathBuf> {
        fs::read_dir(self.root.join("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}
