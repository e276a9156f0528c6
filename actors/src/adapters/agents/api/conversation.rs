//! One conversation: its messages, and the API that its model has.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use xmd_runtime::plan::without_reasoning;

use super::events::Answer;
use super::setback::{Retry, Setback};
use super::{Api, Message, Settings, Turn, request};
use crate::adapters::agents::{WRITER_SYSTEM_PROMPT, cut_off, overflow};
use crate::ports::{AgentError, Conversation, Pulse, Reply, Role};
use crate::sys::limiter::{Limiter, Ticket};

/// It owns no task, so dropping a turn closes its connection and leaves nothing to clean up.
pub(super) struct Chat {
    settings: Arc<Settings>,
    /// In lower case.
    model: String,
    api: &'static Api,
    is_plan_writer: bool,
    messages: Vec<Message>,
    /// Held between turns, so that what it has learnt is kept.
    limiter: Option<Arc<Limiter>>,
    /// How many tokens the model read for its last reply.
    tokens_read: u64,
}

impl Chat {
    pub fn new(settings: Arc<Settings>, role: &Role) -> Self {
        let model = settings.model.as_deref().unwrap_or_default().to_ascii_lowercase();
        Self {
            api: (settings.vendor.first_api)(&model),
            settings,
            model,
            is_plan_writer: matches!(role, Role::PlanWriter { .. }),
            messages: Vec::new(),
            limiter: None,
            tokens_read: 0,
        }
    }

    fn body(&self) -> Bytes {
        let mut body = (self.api.body)(&Turn {
            model: &self.model,
            system: self.is_plan_writer.then_some(WRITER_SYSTEM_PROMPT),
            messages: &self.messages,
            max_reply_tokens: self.settings.max_reply_tokens.map(Into::into),
        });
        body["stream"] = self.api.is_streamed.into();
        if let Some(model) = &self.settings.model {
            body["model"] = model.as_str().into();
        }
        body.to_string().into()
    }

    /// Where the server says that the model does not have this API, another is tried, and kept for later turns.
    async fn ask(&mut self, ticket: &mut Ticket<'_>, pulse: &Pulse) -> Result<Answer, AgentError> {
        let mut not_found = None;
        loop {
            let Setback { error, retry, .. } =
                match request::send(&self.settings, self.api, || self.body(), ticket, pulse).await {
                    Ok(answer) => return Ok(answer),
                    Err(setback) => setback,
                };
            self.api = match (retry, self.api.if_not_found, self.api.unstreamed) {
                (Retry::ByAnotherApi, Some(other), _) if not_found.is_none() => {
                    not_found = Some(error);
                    other
                }
                // The first error is from the API that the model is likelier to have.
                (Retry::ByAnotherApi, ..) => return Err(not_found.unwrap_or(error)),
                (Retry::WithoutStreaming, _, Some(unstreamed)) => unstreamed,
                _ => return Err(error),
            };
        }
    }

    /// The vendors' own servers refuse what does not fit, and only others drop a part of it.
    fn require_all_read(&mut self, answer: &Answer) -> Result<(), AgentError> {
        let tokens = answer.usage.map_or(0, |usage| usage.input_tokens);
        if self.settings.base_url.is_none() || tokens == 0 {
            return Ok(());
        }
        let earlier = std::mem::replace(&mut self.tokens_read, tokens);
        let bytes = self.messages.iter().map(|message| message.content.len()).sum();
        // Some gateways leave the cached tokens out of their count.
        let earlier = earlier.saturating_sub(answer.cached_tokens);
        overflow::require_all_read(self.settings.vendor.name, bytes, tokens, earlier)
    }
}

#[async_trait]
impl Conversation for Chat {
    async fn turn(&mut self, prompt: String, pulse: &Pulse) -> Result<Reply, AgentError> {
        self.messages.push(Message { role: "user", content: prompt, phase: None });
        let limiter = match &self.limiter {
            Some(limiter) => limiter.clone(),
            None => self.limiter.insert(pulse.limiters.of(&self.settings.provider()?)).clone(),
        };
        let answer = self.ask(&mut limiter.ticket(), pulse).await?;
        self.require_all_read(&answer)?;
        // The Responses API of llama.cpp calls a reply complete that its limit has cut off.
        let written = answer.usage.map_or(0, |usage| usage.output_tokens);
        if self.settings.max_reply_tokens.is_some_and(|limit| written >= limit.get().into()) {
            return Err(cut_off(self.settings.vendor.name));
        }
        let text = without_reasoning(&answer.text, self.is_plan_writer);
        // The APIs refuse a conversation with a blank message in it.
        let content = if text.trim().is_empty() { "(no reply)" } else { text };
        self.messages.push(Message { role: "assistant", content: content.to_owned(), phase: answer.phase });
        Ok(Reply { text: text.to_owned(), usage: answer.usage })
    }
}
