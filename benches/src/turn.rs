//! What xmd adds to a turn through an Agent Client Protocol agent.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;
use xmd_actors::agents::{self, Pulse, Role};

use crate::report::{self, median, seconds};
use crate::{Result, ensure, fixtures};

const AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/turn.py");
const TURNS: usize = 201;

pub async fn turn() -> Result {
    report::heading("turn: a turn through an ACP agent that answers at once, against the same lines over a bare pipe");
    let prompt = fixtures::prose(4000);
    let (through_xmd, bare) = (through_xmd(&prompt).await?, over_a_pipe(&prompt)?);
    report::ratio("median turn", through_xmd, bare, seconds, None);
    report::at_most("what xmd adds", (through_xmd - bare).max(0.0), seconds, 0.005);
    Ok(())
}

/// The first turn also starts the agent, which the median leaves out.
async fn through_xmd(prompt: &str) -> Result<f64> {
    let agent = agents::command(&format!("python3 '{AGENT}'"))?;
    let mut conversation = agent.converse(Role::plan_writer(fixtures::project()?));
    let mut times = Vec::new();
    for _ in 0..TURNS {
        let start = Instant::now();
        let reply = conversation.turn(prompt.into(), &Pulse::default()).await?;
        times.push(start.elapsed().as_secs_f64());
        ensure(reply.text == prompt, "a reply was not whole")?;
    }
    conversation.close().await?;
    Ok(median(times))
}

fn over_a_pipe(prompt: &str) -> Result<f64> {
    let mut agent = Command::new("python3").arg(AGENT).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = agent.stdin.take().ok_or("the agent has no input")?;
    let mut output = BufReader::new(agent.stdout.take().ok_or("the agent has no output")?).lines();
    let request = json!({"id": 1, "method": "session/prompt", "params": {"prompt": [{"text": prompt}]}});
    let request = format!("{request}\n");
    let mut times = Vec::new();
    for _ in 0..TURNS {
        let start = Instant::now();
        input.write_all(request.as_bytes())?;
        let response = output.nth(1).transpose()?;
        times.push(start.elapsed().as_secs_f64());
        ensure(response.is_some_and(|line| line.contains("end_turn")), "the agent did not end its turn")?;
    }
    drop(input);
    agent.wait()?;
    Ok(median(times))
}
