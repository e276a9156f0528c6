//! An editor with Zed's abilities: it draws permission requests, has terminals, and gives the text of its buffers.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value as Json, json};
use xmd_actors::questions::{Decision, Part};

use super::command_line::{flags, script};
use crate::interfaces::scenario::{Round, Scenario, Step};
use crate::interfaces::workspace::Workspace;
use crate::{Result, ensure};

/// One conversation lasts the whole thread, so one script has the replies of every step.
pub fn command(workspace: &Workspace, scenario: &Scenario) -> Result<Command> {
    let script = script(workspace, 0, scenario.steps.iter().flat_map(Step::replies))?;
    let mut xmd = workspace.command(&workspace.xmd);
    xmd.arg("acp").args(flags(&scenario.options)).arg("--agent-script").arg(script);
    Ok(xmd)
}

pub fn take_steps(mut command: Command, scenario: &Scenario) -> Result<String> {
    let mut xmd = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) = xmd.stdin.take().zip(xmd.stdout.take()).ok_or("xmd has no pipes")?;
    let mut editor =
        Editor { input, output: BufReader::new(output).lines(), session: Json::Null, shown: String::new() };
    let abilities = json!({"fs": {"readTextFile": true}, "_meta": {"terminal_output": true}});
    let name = json!({"name": "zed", "version": "1"});
    editor.call(
        "initialize",
        json!({"protocolVersion": 1, "clientCapabilities": abilities, "clientInfo": name}),
        "",
    )?;
    let place = json!({"cwd": command.get_current_dir(), "mcpServers": []});
    editor.session = editor.call("session/new", place.clone(), "")?["sessionId"].take();
    for step in &scenario.steps {
        match step {
            Step::Plan(round) | Step::Ask(round) => editor.plan(round)?,
            Step::Undo => editor.prompt("/undo", "allow")?,
            Step::Redo => editor.prompt("/redo", "allow")?,
            Step::Log => editor.prompt("/log", "")?,
            Step::Sessions => editor.list_sessions(&place["cwd"])?,
            Step::Run { .. } => return Err("an editor runs only Plans".into()),
        }
    }
    drop(editor.input);
    ensure(xmd.wait()?.success(), "xmd failed")?;
    Ok(editor.shown)
}

struct Editor {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    session: Json,
    shown: String,
}

impl Editor {
    /// An objection is the prompt that follows a rejection.
    fn plan(&mut self, round: &Round) -> Result {
        let mut prompt = round.prompt.clone();
        for objection in &round.objections {
            self.prompt(&prompt, "reject")?;
            prompt = match &objection.decision {
                Decision::RequestChanges { feedback } => feedback.clone(),
                Decision::Drop { part: Part { path, line: Some(line), .. } } => format!("/drop {path} {line}"),
                other => return Err(format!("{other:?} is no objection").into()),
            };
        }
        self.prompt(&prompt, "allow")
    }

    fn prompt(&mut self, text: &str, choice: &str) -> Result {
        let params = json!({"sessionId": self.session, "prompt": [{"type": "text", "text": text}]});
        self.call("session/prompt", params, choice).map(drop)
    }

    fn list_sessions(&mut self, directory: &Json) -> Result {
        let mut cursor = Json::Null;
        loop {
            let mut page = self.call("session/list", json!({"cwd": directory, "cursor": cursor}), "")?;
            self.shown += &page.to_string();
            cursor = page["nextCursor"].take();
            if cursor.is_null() {
                return Ok(());
            }
        }
    }

    /// Until the result comes, each permission request gets the option `choice`.
    fn call(&mut self, method: &str, params: Json, choice: &str) -> Result<Json> {
        self.send(json!({"id": 1, "method": method, "params": params}))?;
        loop {
            let line = self.output.next().ok_or("xmd ended early")??;
            let mut message: Json = serde_json::from_str(&line)?;
            let result = match message["method"].as_str() {
                Some("session/request_permission") => json!({"outcome": {"outcome": "selected", "optionId": choice}}),
                Some("fs/read_text_file") => {
                    let path = message["params"]["path"].as_str().unwrap_or_default();
                    json!({"content": fs::read_to_string(path).unwrap_or_default()})
                }
                Some(_) => {
                    self.shown += &line;
                    continue;
                }
                None if message.get("error").is_some() => return Err(line.into()),
                None => return Ok(message["result"].take()),
            };
            self.send(json!({"id": message["id"], "result": result}))?;
        }
    }

    fn send(&mut self, mut message: Json) -> Result {
        message["jsonrpc"] = "2.0".into();
        Ok(self.input.write_all(format!("{message}\n").as_bytes())?)
    }
}
