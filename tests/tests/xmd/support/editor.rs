//! An editor that sends whatever it is told to, and reads only when it is asked to.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};

use crate::support::{PATIENCE, Project};

pub struct Client {
    child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    /// What has been read, and not yet looked for.
    unclaimed: Vec<Json>,
    last_id: u64,
}

impl Client {
    /// Starts `xmd acp` with those options.
    pub fn start(project: &Project, options: &str) -> Self {
        let mut command = project.command(&format!("exec xmd acp {options}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::sync_channel(0));
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        let mut client = Self { input: child.stdin.take(), child, lines, unclaimed: Vec::new(), last_id: 0 };
        assert_eq!(client.call("initialize", json!({"protocolVersion": 1}))["result"]["protocolVersion"], 1);
        client
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Sends a request, and gives its id.
    pub fn request(&mut self, method: &str, params: Json) -> u64 {
        self.last_id += 1;
        self.send_line(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn notify(&mut self, method: &str, params: Json) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn call(&mut self, method: &str, params: Json) -> Json {
        let id = self.request(method, params);
        self.response(id)
    }

    pub fn session(&mut self, directory: &Path) -> Json {
        self.call("session/new", json!({"cwd": directory, "mcpServers": []}))["result"]["sessionId"].take()
    }

    pub fn prompt(&mut self, session: &Json, text: &str) -> u64 {
        self.request("session/prompt", json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]}))
    }

    /// The next request that the session makes.
    pub fn question(&mut self, session: &Json) -> Json {
        self.wait_for(|message| message.get("id").is_some() && message["params"]["sessionId"] == *session)
    }

    pub fn answer(&mut self, question: &Json, result: Json) {
        self.send_line(json!({"jsonrpc": "2.0", "id": question["id"], "result": result}).to_string());
    }

    pub fn choose(&mut self, question: &Json, option: &str) {
        self.answer(question, json!({"outcome": {"outcome": "selected", "optionId": option}}));
    }

    /// Sends a prompt and approves its draft. Gives the prompt's id.
    pub fn run(&mut self, session: &Json) -> u64 {
        let (prompt, review) = (self.prompt(session, "Note the tides"), self.question(session));
        self.choose(&review, "allow");
        prompt
    }

    pub fn response(&mut self, id: impl Into<Json>) -> Json {
        let id = id.into();
        self.wait_for(|message| message.get("id") == Some(&id) && message.get("method").is_none())
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Json) -> bool) -> Json {
        if let Some(index) = self.unclaimed.iter().position(&is_wanted) {
            return self.unclaimed.remove(index);
        }
        loop {
            match self.read().expect("xmd has ended") {
                message if is_wanted(&message) => return message,
                message => self.unclaimed.push(message),
            }
        }
    }

    /// The text of the agent's messages that have been read.
    pub fn said(&self) -> String {
        self.updates().filter_map(|update| update["content"]["text"].as_str()).collect()
    }

    /// The updates that have been read.
    pub fn updates(&self) -> impl Iterator<Item = &Json> {
        self.unclaimed.iter().map(|message| &message["params"]["update"])
    }

    /// Every line must be protocol.
    fn read(&mut self) -> Option<Json> {
        let line = match self.lines.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => panic!("xmd hangs, after {:?}", self.unclaimed.last()),
            line => line.ok()?,
        };
        let message: Json = serde_json::from_str(&line).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        Some(message)
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Both ends learn of it only by a line that is written, so lines are asked for until xmd has gone.
    pub fn close_output(&mut self) {
        self.lines = mpsc::channel().1;
        eventually(|| self.input.as_mut().unwrap().write_all(b"?\n").is_err());
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for xmd to end, without reading.
    pub fn status(&mut self) -> Option<i32> {
        eventually(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    /// Ends the input, reads the rest, and requires a clean exit.
    pub fn finish(mut self) {
        self.close_input();
        while self.read().is_some() {}
        assert_eq!(self.status(), Some(0));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _it_has_usually_ended = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[track_caller]
pub fn eventually(mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
