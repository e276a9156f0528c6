//! A tool call that is under way, and a command's output in it.

use std::time::Duration;

use agent_client_protocol::v1::schema::{
    Meta, SessionUpdate, Terminal, ToolCall, ToolCallContent, ToolCallId, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::editor::Editor;
use super::markdown;

/// An update replaces all of a call's content, so only the end of long output is sent, and not for every piece.
const SHOWN_OUTPUT: usize = 64 << 10;
const REFRESH: Duration = Duration::from_millis(200);

pub struct Call {
    id: ToolCallId,
    /// If there is any, it replaces the call's content when that ends.
    pub content: Vec<ToolCallContent>,
    output: Output,
}

enum Output {
    /// It is no command.
    None,
    /// Zed shows a command's output only in a terminal, which is fed through `_meta`. Other editors have followed.
    Terminal,
    Text(Tail),
}

#[derive(Default)]
struct Tail {
    text: String,
    left_out: usize,
    /// When the part that the editor has not seen is to be sent.
    due: Option<Instant>,
}

impl Call {
    pub async fn begin(mut call: ToolCall, editor: &Editor) -> Self {
        let id = call.tool_call_id.clone();
        let output = match call.kind {
            ToolKind::Execute if editor.features.terminals => {
                call.content.push(ToolCallContent::Terminal(Terminal::new(id.to_string())));
                call.meta = Some(meta("terminal_info", json!({"terminal_id": id})));
                Output::Terminal
            }
            ToolKind::Execute => Output::Text(Tail::default()),
            _ => Output::None,
        };
        editor.update(SessionUpdate::ToolCall(call.status(ToolCallStatus::InProgress))).await;
        Self { id, content: Vec::new(), output }
    }

    pub fn is_command(&self) -> bool {
        !matches!(self.output, Output::None)
    }

    pub async fn print(&mut self, text: &str, editor: &Editor) {
        if let Output::Text(tail) = &mut self.output {
            tail.push(text);
            if *tail.due.get_or_insert_with(|| Instant::now() + REFRESH) <= Instant::now() {
                self.refresh(editor).await;
            }
        } else {
            let output = meta("terminal_output", json!({"terminal_id": self.id, "data": text}));
            self.update(ToolCallUpdateFields::new(), Some(output), editor).await;
        }
    }

    /// When to [`refresh`](Self::refresh) it.
    pub fn due(&self) -> Option<Instant> {
        if let Output::Text(tail) = &self.output { tail.due } else { None }
    }

    pub async fn refresh(&mut self, editor: &Editor) {
        if let Output::Text(tail) = &mut self.output {
            tail.due = None;
            let fields = ToolCallUpdateFields::new().content(tail.shown());
            self.update(fields, None, editor).await;
        }
    }

    /// `status` is a command's exit status.
    pub async fn end(mut self, has_succeeded: bool, status: Option<i32>, editor: &Editor) {
        let mut exit = None;
        match &self.output {
            Output::None => {}
            Output::Terminal => {
                exit = Some(meta("terminal_exit", json!({"terminal_id": self.id, "exit_code": status})))
            }
            Output::Text(tail) => {
                self.content.extend(tail.shown());
                self.content
                    .extend(status.filter(|_| !has_succeeded).map(|status| format!("Exit status {status}.").into()));
            }
        }
        let fields = ToolCallUpdateFields::new()
            .status(if has_succeeded { ToolCallStatus::Completed } else { ToolCallStatus::Failed })
            .content(Some(self.content.clone()).filter(|content| !content.is_empty()));
        self.update(fields, exit, editor).await;
    }

    async fn update(&self, fields: ToolCallUpdateFields, meta: Option<Meta>, editor: &Editor) {
        editor.update(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(self.id.clone(), fields).meta(meta))).await;
    }
}

fn meta(key: &str, value: Json) -> Meta {
    Meta::from_iter([(key.to_owned(), value)])
}

impl Tail {
    fn push(&mut self, text: &str) {
        self.text += text;
        let cut = self.text.ceil_char_boundary(self.text.len().saturating_sub(SHOWN_OUTPUT));
        self.text.drain(..cut);
        self.left_out += cut;
    }

    fn shown(&self) -> Vec<ToolCallContent> {
        let left_out = (self.left_out > 0).then(|| format!("The first {} bytes are left out.", self.left_out));
        let text = (!self.text.is_empty()).then(|| markdown::output(&self.text));
        left_out.into_iter().chain(text).map(Into::into).collect()
    }
}
