//! The calls that a client makes: opening a session, and prompting it.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    ClientCapabilities, ClientSessionCapabilities, Error, ErrorCode, Implementation, InitializeRequest,
    InitializeResponse, NewSessionRequest, NewSessionResponse, NoticeCapabilities, PromptRequest, PromptResponse,
    RawValue, SessionId, SessionModeState, SetSessionModeRequest, StopReason,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::time::Instant;

use super::child::Child;
use super::connection::{Broken, Connection, Message};
use super::launch::AgentProcess;
use super::listener::Listener;
use super::recipe::Recipe;
use crate::adapters::agents::{cut_off, declined, quote};
use crate::ports::{AgentError, Pulse, Reply, Role, Usage};

/// Modes in which agents ask before they act, for one whose recipe names none.
const ASKING_MODES: [&str; 2] = ["default", "read-only"];
/// Where more text is likely after the end of a turn, how long the reply must stand still to count as whole.
const QUIET: Duration = Duration::from_millis(750);

pub(super) struct Session {
    id: SessionId,
    client: Client,
    last_usage: Usage,
}

struct Client {
    recipe: Arc<Recipe>,
    connection: Connection,
    listener: Listener,
    /// Whether the agent is known to end a turn before its text, from its recipe or from an earlier turn.
    text_lags: bool,
}

/// A message of the protocol with fields that its stable schema lacks.
#[derive(Serialize, Deserialize)]
struct Extended<Standard> {
    #[serde(flatten)]
    standard: Standard,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Session {
    pub async fn open(process: &mut AgentProcess, pulse: &Pulse) -> Result<Self, AgentError> {
        let (directory, setup) = process.start().await?;
        let (recipe, role) = (Arc::clone(&process.recipe), process.role.clone());
        let (child, is_writer) = (process.child()?, matches!(role, Role::PlanWriter { .. }));
        let connection = match Connection::to(child) {
            Ok(connection) => connection,
            Err(broken) => return Err(explain(broken, &recipe.name, child).await),
        };
        let listener = Listener::new(Arc::clone(&recipe), role);
        let mut client =
            Client { recipe: Arc::clone(&recipe), connection, listener, text_lags: recipe.quirks.text_lags };

        let xmd = Implementation::new("xmd", env!("CARGO_PKG_VERSION"));
        // To a client that takes no notices, an agent sends them as text of the reply.
        let notices =
            ClientCapabilities::new().session(ClientSessionCapabilities::new().notices(NoticeCapabilities::new()));
        let greeting = InitializeRequest::new(ProtocolVersion::V1).client_info(xmd).client_capabilities(notices);
        let agent: InitializeResponse = client.call("initialize", greeting, child, pulse).await?;
        if agent.protocol_version != ProtocolVersion::V1 {
            let name = &recipe.name;
            return Err(AgentError::Unavailable(format!(
                "{name} does not speak version 1 of ACP. Choose another agent"
            )));
        }
        if is_writer {
            recipe.check_version(agent.agent_info.as_ref().map(|info| info.version.as_str()))?;
        }

        let request = Extended { standard: NewSessionRequest::new(directory), more: setup.session };
        let session: NewSessionResponse = client.call("session/new", request, child, pulse).await?;
        if let Some(mode) = setup.mode.or_else(|| session.modes.filter(|_| !is_writer).and_then(asking_mode)) {
            let request = SetSessionModeRequest::new(session.session_id.clone(), mode);
            client.call::<Value>("session/set_mode", request, child, pulse).await?;
        }
        Ok(Self { id: session.session_id, client, last_usage: Usage::default() })
    }

    pub async fn prompt(&mut self, prompt: &str, child: &mut Child, pulse: &Pulse) -> Result<Reply, AgentError> {
        let client = &mut self.client;
        // What was said between turns is no part of this reply.
        while let Some(message) = client.connection.receive_waiting().await {
            client.listener.hear(message, &mut client.connection, pulse).await?;
        }
        client.text_lags |= client.listener.reply_length() > 0;
        client.listener.begin_turn(&self.id);
        let request = PromptRequest::new(self.id.clone(), vec![prompt.into()]);
        let response: Extended<PromptResponse> = client.call("session/prompt", request, child, pulse).await?;
        let name = &client.recipe.name;
        match response.standard.stop_reason {
            StopReason::EndTurn => {}
            // Some agents take a denial as the end of the turn, and some of those call it cancelled.
            StopReason::Cancelled if client.listener.has_denied() => {}
            StopReason::MaxTokens | StopReason::MaxTurnRequests => return Err(cut_off(name)),
            StopReason::Refusal => return Err(declined(name)),
            _ => return Err(AgentError::Failed(format!("{name} gave up before its reply was complete. Try again"))),
        }
        client.hear_late_text(pulse).await?;
        let mut usage = usage(&response);
        if let Some(now) = usage.as_mut().filter(|_| client.recipe.quirks.usage_is_running_total) {
            let before = mem::replace(&mut self.last_usage, *now);
            now.input_tokens = now.input_tokens.saturating_sub(before.input_tokens);
            now.output_tokens = now.output_tokens.saturating_sub(before.output_tokens);
        }
        Ok(Reply { text: client.listener.end_turn()?, usage })
    }
}

impl Client {
    async fn call<Answer: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
        child: &mut Child,
        pulse: &Pulse,
    ) -> Result<Answer, AgentError> {
        let name = &self.recipe.name;
        let unsendable = |error| AgentError::Failed(format!("`{method}` cannot be sent to {name}: {error}"));
        let id = self.connection.request(method, params).map_err(unsendable)?;
        let response = loop {
            let message = match self.connection.receive(child).await {
                Ok(message) => message,
                Err(broken) => return Err(explain(broken, name, child).await),
            };
            pulse.beat();
            if message.method.is_none() && message.id.as_ref() == Some(&id) {
                break message;
            }
            self.listener.hear(message, &mut self.connection, pulse).await?;
        };
        match response {
            Message { error: Some(error), .. } => Err(self.refusal(&error)),
            Message { result, .. } => {
                serde_json::from_str(result.as_deref().map_or("null", RawValue::get)).map_err(|_| {
                    AgentError::Failed(format!(
                        "{name} answered `{method}` in a form that ACP does not have. Update it"
                    ))
                })
            }
        }
    }

    /// Some agents end a turn while the last of its text is still on its way. No other is waited for.
    async fn hear_late_text(&mut self, pulse: &Pulse) -> Result<(), AgentError> {
        self.listener.expect_late_text();
        let mut changed = Instant::now();
        loop {
            let length = self.listener.reply_length();
            let message = if self.text_lags || length == 0 {
                self.connection.receive_before(changed + QUIET).await
            } else {
                self.connection.receive_waiting().await
            };
            let Some(message) = message else { return Ok(()) };
            self.listener.hear(message, &mut self.connection, pulse).await?;
            if self.listener.reply_length() > length {
                changed = Instant::now();
                self.text_lags = true;
            }
        }
    }

    fn refusal(&self, error: &RawValue) -> AgentError {
        let Recipe { name, login, .. } = &*self.recipe;
        let said = match serde_json::from_str(error.get()) {
            Ok(Error { code: ErrorCode::AuthRequired, message, .. }) => {
                return AgentError::NotLoggedIn(format!(
                    "{name} is not logged in: {}. {login}",
                    quote::opening(&message)
                ));
            }
            Ok(Error { message, data: Some(data), .. }) => format!("{message} {data}"),
            Ok(Error { message, .. }) => message,
            Err(_) => error.get().to_owned(),
        };
        self.listener.failure(&said)
    }
}

async fn explain(broken: Broken, name: &str, child: &mut Child) -> AgentError {
    match broken {
        Broken::Gone => {
            let how = child.describe_exit().await;
            let gap = if how.ends_with('\n') { "" } else { ". " };
            AgentError::Failed(format!("{name} stopped {how}{gap}Check that it runs by itself and speaks ACP"))
        }
        Broken::LineTooLong => {
            AgentError::CutOff(format!("{name} sent a message that is too long. Ask for less at a time"))
        }
        Broken::NotReading => AgentError::Failed(format!("{name} does not read what it is sent. Choose another agent")),
    }
}

fn asking_mode(modes: SessionModeState) -> Option<String> {
    let is_offered = |wanted: &&str| modes.available_modes.iter().any(|mode| *mode.id.0 == **wanted);
    ASKING_MODES.into_iter().find(is_offered).map(str::to_owned)
}

fn usage(response: &Extended<PromptResponse>) -> Option<Usage> {
    let usage = response.more.get("usage")?;
    let (total, output) = (usage["totalTokens"].as_u64()?, usage["outputTokens"].as_u64()?);
    // Agents differ on whether `inputTokens` includes the cached ones, but not on the total.
    (total > 0).then(|| Usage::new(total.saturating_sub(output), output))
}
