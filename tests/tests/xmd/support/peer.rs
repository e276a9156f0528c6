//! The client's end of `xmd serve`. It reads only when asked to, and holds all that it reads to the schema.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};

use crate::support::{PATIENCE, Project, Schema};

pub struct Peer {
    server: Child,
    pub input: Option<ChildStdin>,
    pub output: Option<BufReader<ChildStdout>>,
}

impl Peer {
    pub fn of(project: &Project) -> Self {
        Self::started_by("exec xmd serve", project)
    }

    pub fn started_by(line: &str, project: &Project) -> Self {
        let mut server = project.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { input: server.stdin.take(), output: server.stdout.take().map(BufReader::new), server }
    }

    pub fn send_raw(&mut self, line: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    #[track_caller]
    pub fn request(&mut self, id: impl Into<Json>, method: &str, params: Json) {
        let line = json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params}).to_string();
        Schema::printed().parse(&line);
        self.send_raw(line);
    }

    pub fn answer(&mut self, request: &Json, result: Json) {
        self.send_raw(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string());
    }

    /// The next message, or `None` at the end.
    #[track_caller]
    pub fn read(&mut self) -> Option<Json> {
        self.read_line().map(|line| Schema::printed().parse(&line))
    }

    /// The next line, which must answer a batch.
    #[track_caller]
    pub fn read_batch(&mut self) -> Vec<Json> {
        let responses: Vec<Json> = serde_json::from_str(&self.read_line().unwrap()).unwrap();
        responses.iter().map(|response| Schema::printed().parse(&response.to_string())).collect()
    }

    #[track_caller]
    fn read_line(&mut self) -> Option<String> {
        let (output, mut line) = (self.output.as_mut().unwrap(), String::new());
        if output.buffer().is_empty() {
            let mut readable = [PollFd::new(output.get_ref(), PollFlags::IN)];
            assert_eq!(poll(&mut readable, Some(&Timespec::try_from(PATIENCE).unwrap())), Ok(1), "the server hangs");
        }
        (output.read_line(&mut line).unwrap() > 0).then_some(line)
    }

    /// The next message that is no event.
    #[track_caller]
    pub fn next(&mut self) -> Json {
        std::iter::from_fn(|| self.read()).find(|message| message["method"] != "event").expect("the server has ended")
    }

    /// Makes a request, and gives the next message that is no event.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Json) -> Json {
        self.request("call", method, params);
        self.next()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.server), signal).unwrap();
    }

    pub fn status(&mut self) -> Option<i32> {
        until(|| self.server.try_wait().unwrap().is_some());
        self.server.wait().unwrap().code()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        (self.input, self.output) = (None, None);
        self.status();
    }
}

#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
