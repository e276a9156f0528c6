//! An agent whose replies are written in advance, for demos, tests and load.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use tokio::time::sleep;
use xmd_runtime::base::without_bom;

use super::extend_reply;
use crate::ports::{Agent, AgentError, Conversation, Pulse, Reply, Role};

/// A long delay is served in steps, with a beat of the pulse after each.
const STEP: Duration = Duration::from_secs(60);

/// Scripted replies. Each conversation starts at the top, and running out is a failed turn.
#[derive(Debug, Clone, PartialEq)]
pub struct Script {
    turns: Arc<[Turn]>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Turn {
    reply: String,
    #[serde(default)]
    delay_ms: u64,
}

/// A line of a script that is not a reply.
#[derive(Debug, Clone, thiserror::Error)]
#[error(r#"line {line}: {problem}. Write each line as {{"reply":"…"}}, with an optional "delay_ms""#)]
#[non_exhaustive]
pub struct ScriptError {
    /// The line, counted from 1.
    pub line: usize,
    problem: String,
}

impl Script {
    /// A script that gives these replies without delay.
    pub fn new(replies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { turns: replies.into_iter().map(|reply| Turn { reply: reply.into(), delay_ms: 0 }).collect() }
    }

    /// Reads JSON Lines of `{"reply":"…"}`, each with an optional `delay_ms`. Blank lines are skipped.
    pub fn parse(json_lines: &str) -> Result<Self, ScriptError> {
        let lines = without_bom(json_lines).lines().zip(1..);
        let turns = lines
            .filter(|(text, _)| !text.trim().is_empty())
            .map(|(text, line)| Turn::parse(text).map_err(|problem| ScriptError { line, problem }));
        Ok(Self { turns: turns.collect::<Result<_, _>>()? })
    }
}

impl Turn {
    fn parse(line: &str) -> Result<Self, String> {
        // In two steps, so that serde neither takes an array for a turn nor adds a line number of its own.
        match serde_json::from_str(line) {
            Ok(object @ serde_json::Value::Object(_)) => Self::deserialize(object).map_err(|error| error.to_string()),
            Ok(_) => Err("this is not an object".to_owned()),
            Err(error) => Err(format!("invalid JSON at column {}", error.column())),
        }
    }
}

impl Agent for Script {
    fn name(&self) -> &str {
        "script"
    }

    fn converse(&self, _role: Role) -> Box<dyn Conversation> {
        Box::new(ScriptedConversation { turns: Arc::clone(&self.turns), given: 0 })
    }
}

struct ScriptedConversation {
    turns: Arc<[Turn]>,
    given: usize,
}

#[async_trait]
impl Conversation for ScriptedConversation {
    async fn turn(&mut self, prompt: String, pulse: &Pulse) -> Result<Reply, AgentError> {
        // Thousands of scripted plans would otherwise each hold their prompt through the delay.
        drop(prompt);
        let number = self.given + 1;
        let turn = self.turns.get(self.given).ok_or_else(|| {
            AgentError::Failed(format!("the script has no reply for turn {number}. Add a line to it"))
        })?;
        self.given = number;
        let mut left = Duration::from_millis(turn.delay_ms);
        while !left.is_zero() {
            sleep(left.min(STEP)).await;
            left = left.saturating_sub(STEP);
            pulse.beat();
        }
        let mut text = String::new();
        extend_reply(&mut text, &turn.reply)?;
        Ok(Reply::new(text))
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::{Instant, timeout};

    use super::*;

    #[tokio::test]
    async fn each_conversation_starts_at_the_top_and_running_out_fails() {
        let script = Script::parse("\u{feff}{\"reply\":\"a\"}\r\n\r\n  \n{\"reply\":\"b\"}").unwrap();
        let pulse = Pulse::default();
        for _ in 0..2 {
            let mut conversation = script.converse(Role::plan_writer("."));
            assert_eq!(conversation.turn("".into(), &pulse).await.unwrap().text, "a");
            assert_eq!(conversation.turn("".into(), &pulse).await.unwrap().text, "b");
            assert!(conversation.turn("".into(), &pulse).await.unwrap_err().to_string().contains("turn 3"));
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        for bad in [r#"{"reply":"a","delay":1}"#, r#"{"reply":"a","delay_ms":-1}"#, r#"["a"]"#, "{}", "{"] {
            assert_eq!(Script::parse(&format!("{{\"reply\":\"a\"}}\n\n{bad}\n")).unwrap_err().line, 3, "{bad}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_delay_is_not_silence() {
        let mut conversation =
            Script::parse(r#"{"reply":"a","delay_ms":3600500}"#).unwrap().converse(Role::plan_writer("."));
        let (pulse, began) = (Pulse::default(), Instant::now());
        let silence = async { while timeout(Duration::from_secs(600), pulse.next_beat()).await.is_ok() {} };
        tokio::select! {
            reply = conversation.turn("".into(), &pulse) => assert_eq!(reply.unwrap().text, "a"),
            () = silence => panic!("the pulse stopped"),
        }
        assert_eq!(began.elapsed(), Duration::from_millis(3_600_500));
    }
}
