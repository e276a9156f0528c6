//! What an agent sends unasked: the pieces of its reply, its tool calls and its requests.

use std::collections::HashMap;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol_schema::v1::{
    ContentBlock, ContentChunk, Error, MessageId, PermissionOptionKind, RawValue, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, Response, SelectedPermissionOutcome, SessionId, ToolCallId,
    ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;

use super::connection::{Connection, Message};
use super::recipe::Recipe;
use super::reply::ReplyText;
use crate::adapters::agents::{overflow, quote};
use crate::ports::{AgentError, Permission, Pulse, Role};

/// A person who is deciding is not a silent agent.
const BEAT_WHILE_ASKING: Duration = Duration::from_secs(60);
const MAX_OPEN_CALLS: usize = 256;

pub(super) struct Listener {
    recipe: Arc<Recipe>,
    role: Role,
    session: Option<SessionId>,
    heard: Heard,
}

/// What one turn has brought so far.
#[derive(Default)]
struct Heard {
    reply: ReplyText,
    message_id: Option<MessageId>,
    /// The agent has said that the turn is over.
    has_ended: bool,
    /// The agent's latest words of its own, which explain a failure.
    aside: String,
    failed: bool,
    /// The latest chunk, if it reads like the agent's report of an error.
    closing_error: Option<String>,
    denied: bool,
    /// A permission request need not repeat what was announced about its call.
    open_calls: HashMap<ToolCallId, Call>,
}

/// What is known of a tool call.
#[derive(Default, Clone)]
struct Call {
    title: Option<String>,
    kind: Option<ToolKind>,
    paths: Vec<PathBuf>,
}

impl Call {
    fn update(&mut self, fields: &ToolCallUpdateFields) {
        self.title = fields.title.clone().or(self.title.take());
        self.kind = fields.kind.or(self.kind);
        self.paths.extend(fields.locations.iter().flatten().map(|location| location.path.clone()));
        // Not every agent gives locations, and each has its own names for a tool's arguments.
        let arguments = fields.raw_input.iter().filter_map(Value::as_object).flatten();
        let is_path = |name: &str| ["path", "file", "dir"].iter().any(|word| name.to_lowercase().contains(word));
        for (_, value) in arguments.filter(|(name, _)| is_path(name)) {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            self.paths.extend(values.iter().filter_map(Value::as_str).map(PathBuf::from));
        }
        self.paths.sort();
        self.paths.dedup();
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notification<'a> {
    session_id: Option<SessionId>,
    #[serde(borrow)]
    update: &'a RawValue,
}

/// Read before the rest, so that a flaw elsewhere in an update can hide neither text nor a tool call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Heading {
    session_update: String,
    status: Option<ToolCallStatus>,
}

impl Listener {
    pub fn new(recipe: Arc<Recipe>, role: Role) -> Self {
        Self { recipe, role, session: None, heard: Heard::default() }
    }

    pub fn begin_turn(&mut self, session: &SessionId) {
        self.session = Some(session.clone());
        self.heard = Heard::default();
    }

    pub fn expect_late_text(&mut self) {
        self.heard.has_ended = true;
    }

    pub fn reply_length(&self) -> usize {
        self.heard.reply.len()
    }

    pub fn end_turn(&mut self) -> Result<String, AgentError> {
        let heard = mem::take(&mut self.heard);
        match heard.closing_error.or(heard.failed.then_some(heard.aside)) {
            Some(said) => Err(self.failure(&said)),
            None if matches!(self.role, Role::PlanWriter { .. }) => Ok(heard.reply.last_message()),
            None => Ok(heard.reply.whole()),
        }
    }

    /// Whether a worker was denied something in this turn.
    pub fn has_denied(&self) -> bool {
        self.heard.denied
    }

    pub fn failure(&self, said: &str) -> AgentError {
        let (name, said) = (&self.recipe.name, quote::opening(said));
        if overflow::is_named_in(&said) {
            return overflow::error(&format!("{name} failed: {said}"));
        }
        AgentError::Failed(format!("{name} failed: {said}. Check that it works by itself, and try again"))
    }

    pub async fn hear(
        &mut self,
        message: Message,
        connection: &mut Connection,
        pulse: &Pulse,
    ) -> Result<(), AgentError> {
        let params = message.params.as_deref().map_or("null", RawValue::get);
        let response = match (message.method.as_deref(), message.id) {
            (Some("session/update"), None) => return self.update(params),
            (None, _) | (_, None) => return Ok(()),
            (Some("session/request_permission"), Some(id)) => match serde_json::from_str(params) {
                Ok(request) => Response::Result { id, result: self.decide(request, pulse).await },
                Err(_) => Response::Error { id, error: Error::invalid_params() },
            },
            (Some(_), Some(id)) => Response::Error { id, error: Error::method_not_found() },
        };
        connection.respond(response).map_err(|error| self.failure(&error.to_string()))
    }

    fn update(&mut self, params: &str) -> Result<(), AgentError> {
        let Ok(Notification { session_id, update }) = serde_json::from_str(params) else { return Ok(()) };
        let Ok(Heading { session_update: kind, status }) = serde_json::from_str(update.get()) else { return Ok(()) };
        match (kind.as_str(), &self.role) {
            ("tool_call" | "tool_call_update", Role::PlanWriter { .. })
                if status == Some(ToolCallStatus::Completed) =>
            {
                return Err(AgentError::UsedTool);
            }
            ("tool_call" | "tool_call_update", Role::Worker { .. }) => self.note_tool_call(update.get()),
            // A subagent has a session of its own.
            _ if session_id.is_some() && session_id != self.session => {}
            ("agent_message_chunk", _) => {
                let chunk = serde_json::from_str(update.get());
                self.note_text(chunk.map_err(|_| self.failure("a part of its reply cannot be read"))?)?;
            }
            _ => {
                if let Some((pointer, sign)) = &self.recipe.quirks.failure {
                    let update: Value = serde_json::from_str(update.get()).unwrap_or_default();
                    self.heard.failed |= update.pointer(pointer) == Some(sign);
                }
            }
        }
        Ok(())
    }

    fn note_text(&mut self, chunk: ContentChunk) -> Result<(), AgentError> {
        let ContentBlock::Text(content) = chunk.content else { return Ok(()) };
        let (quirks, heard) = (&self.recipe.quirks, &mut self.heard);
        let starts_with = |prefixes: &[String]| prefixes.iter().any(|prefix| content.text.starts_with(prefix));
        // A model's chunk can start with any word, so a prefix counts only where the agent's own lines come.
        let is_status = heard.reply.is_empty() && starts_with(&quirks.status_prefixes);
        let needs_id = quirks.model_text_has_id || heard.has_ended && heard.message_id.is_some();
        if is_status || needs_id && chunk.message_id.is_none() {
            heard.aside = content.text;
            return Ok(());
        }
        heard.closing_error = starts_with(&quirks.error_prefixes).then(|| content.text.clone());
        // Gemini says so when the model's stream broke and it has asked again.
        if chunk.meta.is_some_and(|meta| meta.get("reset") == Some(&Value::Bool(true))) {
            heard.reply.restart_message();
        }
        if let Some(id) = chunk.message_id {
            let is_new = heard.message_id.replace(id.clone()).is_some_and(|before| before != id);
            if is_new && !quirks.reply_spans_messages {
                heard.reply.end_message();
            }
        }
        heard.reply.push(&content.text)
    }

    fn note_tool_call(&mut self, update: &str) {
        self.heard.reply.end_message();
        let Ok(ToolCallUpdate { tool_call_id, fields, .. }) = serde_json::from_str(update) else { return };
        let calls = &mut self.heard.open_calls;
        let mut call = calls.remove(&tool_call_id).unwrap_or_default();
        call.update(&fields);
        let is_over = matches!(fields.status, Some(ToolCallStatus::Completed | ToolCallStatus::Failed));
        if !is_over && calls.len() < MAX_OPEN_CALLS {
            calls.insert(tool_call_id, call);
        }
    }

    async fn decide(&mut self, request: RequestPermissionRequest, pulse: &Pulse) -> RequestPermissionResponse {
        use PermissionOptionKind::{AllowOnce, RejectAlways, RejectOnce};

        // A lasting permission is never given: the agent would stop asking, and might save it in its settings.
        let wanted: &[_] =
            if self.allows(request.tool_call, pulse).await { &[AllowOnce] } else { &[RejectOnce, RejectAlways] };
        let option = wanted.iter().find_map(|kind| request.options.iter().find(|option| option.kind == *kind));
        RequestPermissionResponse::new(option.map_or(RequestPermissionOutcome::Cancelled, |option| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
        }))
    }

    async fn allows(&mut self, call: ToolCallUpdate, pulse: &Pulse) -> bool {
        let Role::Worker { permissions, .. } = &self.role else { return false };
        let mut known = self.heard.open_calls.get(&call.tool_call_id).cloned().unwrap_or_default();
        known.update(&call.fields);
        let mut title = known.title.unwrap_or_else(|| "A tool call with no description".to_owned());
        // The title may be the model's own account of a command.
        if let Some(command) = call.fields.raw_input.as_ref().and_then(|input| input["command"].as_str())
            && !title.contains(command)
        {
            title = format!("{title}: {command}");
        }
        let reads_only = matches!(known.kind, Some(ToolKind::Read | ToolKind::Search));
        let mut decision = permissions.allow(Permission { title, reads_only, paths: known.paths });
        loop {
            match timeout(BEAT_WHILE_ASKING, &mut decision).await {
                Ok(is_allowed) => {
                    self.heard.denied |= !is_allowed;
                    return is_allowed;
                }
                Err(_) => pulse.beat(),
            }
        }
    }
}
