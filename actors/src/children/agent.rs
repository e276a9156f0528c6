//! The Agent actor: one conversation, its time limits, and its ending.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, Context, Handler};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{EffectError, Failure, NoPlan, Refusal, RefusalKind, failed_teardown};
use xmd_runtime::plan::without_reasoning;
use xmd_runtime::protocol::{EffectResult, Event, Speaker, Turn, Usage};

use super::permissions::WithoutHidden;
use super::{Cancel, Reason, TurnMessage, Work};
use crate::job::{Events, KeptConversation, OpenConversation, Providers, Workspace};
use crate::ports::{AgentError, Conversation, Pulse, Reply, Role, TokenCap, limit_reply};
use crate::sys::Pacer;
use crate::sys::limiter::Limiters;

const SILENCE: Duration = Duration::from_secs(600);
/// For an agent that does not report its usage.
const BYTES_A_TOKEN: usize = 4;

type Replied = (Arc<str>, Option<Usage>);

pub struct AgentActor {
    work: Work,
    state: Rc<State>,
}

struct State {
    providers: Providers,
    workspace: Arc<Workspace>,
    events: Events,
    pacer: Pacer,
    limiters: Arc<Limiters>,
    /// Of all prompts and replies so far.
    bytes_said: Cell<usize>,
    /// Whether it is a Plan writer's, and its last turn was completed. Only then can another round go on with it.
    can_go_on: Cell<bool>,
    /// Begun by the first turn, so that a replay that needs none never touches the agent.
    conversation: Mutex<Option<Box<dyn Conversation>>>,
}

impl AgentActor {
    pub fn new(
        work: Work,
        providers: Providers,
        workspace: Arc<Workspace>,
        events: Events,
        pacer: Pacer,
        limiters: Arc<Limiters>,
    ) -> Self {
        let (bytes_said, can_go_on, conversation) = Default::default();
        let state = State { providers, workspace, events, pacer, limiters, bytes_said, can_go_on, conversation };
        Self { work, state: Rc::new(state) }
    }
}

impl Actor for AgentActor {
    type Context = Context<Self>;
}

impl Handler<TurnMessage> for AgentActor {
    type Result = ();

    fn handle(&mut self, TurnMessage(turn, mut reply): TurnMessage, _: &mut Context<Self>) {
        let (state, cancel) = (self.state.clone(), self.work.token.clone());
        reply.span = tracing::info_span!(parent: &reply.span, "turn");
        self.work.answer(reply, async move { state.turn(turn, &cancel).await });
    }
}

impl Handler<Cancel> for AgentActor {
    type Result = ();

    fn handle(&mut self, cancel: Cancel, context: &mut Context<Self>) {
        let state = self.state.clone();
        let has_ended_well = matches!(cancel.reason, Reason::Done);
        self.work.tear_down(cancel, self, context, async move { state.end(has_ended_well).await });
    }
}

impl State {
    /// Closes the conversation, or leaves it to the task for its next round.
    async fn end(&self, has_ended_well: bool) -> Result<(), String> {
        let Some(conversation) = self.conversation.lock().await.take() else { return Ok(()) };
        let open = OpenConversation { conversation, bytes_said: self.bytes_said.get() };
        let unwanted = match &self.providers.kept_conversation {
            Some(kept) if has_ended_well && self.can_go_on.get() => kept.put(open),
            _ => Some(open),
        };
        let Some(mut open) = unwanted else { return Ok(()) };
        open.conversation.close().await.map_err(|error| error.to_string())
    }

    async fn turn(&self, turn: Turn, cancel: &CancellationToken) -> EffectResult<Replied> {
        let Turn { speaker, prompt, follow_up, .. } = turn;
        require_tokens(self.caps(&speaker))?;
        let mut conversation = self.conversation.lock().await;
        if let Some(follow_up) = follow_up
            && let Some(open) = self.providers.kept_conversation.as_ref().and_then(KeptConversation::take)
        {
            self.bytes_said.set(open.bytes_said);
            let earlier = conversation.insert(open.conversation).as_mut();
            if let Some(replied) = Box::pin(self.go_on(earlier, &speaker, follow_up, cancel)).await? {
                return Ok(replied);
            }
            *conversation = None;
            self.bytes_said.set(0);
        }
        let conversation = match &mut *conversation {
            Some(conversation) => conversation,
            none => none.insert(self.converse(&speaker).map_err(Failure::Agent)?),
        };
        self.exchange(conversation.as_mut(), &speaker, prompt, cancel).await
    }

    /// Begins a round in the conversation of the last one. That may have been ended meanwhile, or have grown too long
    /// for the model, so it is closed if it gives no reply. The round's own first prompt serves a new one.
    async fn go_on(
        &self,
        earlier: &mut dyn Conversation,
        speaker: &Speaker,
        follow_up: String,
        cancel: &CancellationToken,
    ) -> EffectResult<Option<Replied>> {
        let error = match self.exchange(earlier, speaker, follow_up, cancel).await {
            Err(EffectError::Terminal(Failure::Agent(error)))
                if !matches!(error, AgentError::UsedTool | AgentError::Silent) =>
            {
                error
            }
            other => return other.map(Some),
        };
        let notice =
            format!("the conversation cannot go on, so a new one is told the earlier rounds. The cause: {error}");
        self.events.send(Event::Notice(notice)).await;
        earlier.close().await.map_err(|why| failed_teardown(why.to_string(), Some(error.into())))?;
        Ok(None)
    }

    fn caps(&self, speaker: &Speaker) -> &[TokenCap] {
        if matches!(speaker, Speaker::PlanWriter) { &self.providers.token_caps } else { &[] }
    }

    async fn exchange(
        &self,
        conversation: &mut dyn Conversation,
        speaker: &Speaker,
        prompt: String,
        cancel: &CancellationToken,
    ) -> EffectResult<Replied> {
        let caps = self.caps(speaker);
        self.can_go_on.set(false);
        let limit = if let Speaker::Worker { timeout, .. } = speaker { *timeout } else { None };
        self.bytes_said.update(|bytes| bytes + prompt.len());
        let pulse = Pulse::new(self.limiters.clone(), caps.to_vec());
        let reply = tokio::select! {
            biased;
            () = cancel.cancelled() => return Err(Failure::Cancelled.into()),
            reply = conversation.turn(prompt, &pulse) => reply,
            () = silence(&pulse) => return Err(Failure::Agent(AgentError::Silent).into()),
            () = sleep(limit.unwrap_or_default()), if limit.is_some() => {
                let message = format!("the agent did not reply within {:?}", limit.unwrap_or_default());
                return Err(Refusal::new(RefusalKind::Timeout, message).into());
            }
        };
        if matches!(reply, Err(AgentError::Unavailable(_))) {
            require_tokens(caps)?;
        }
        let reply = reply.map_err(Failure::Agent)?;
        let cost = self.cost_of(&reply);
        caps.iter().for_each(|cap| cap.spend(cost));
        limit_reply(reply.text.len()).map_err(Failure::Agent)?;
        self.can_go_on.set(matches!(speaker, Speaker::PlanWriter));
        cancel.run_until_cancelled(self.pacer.pass()).await;
        self.events.send(Event::Turn(reply.usage)).await;
        let text = without_reasoning(&reply.text, matches!(speaker, Speaker::PlanWriter));
        Ok((text.into(), reply.usage))
    }

    /// A model reads the whole conversation for each reply.
    fn cost_of(&self, reply: &Reply) -> Usage {
        let read = self.bytes_said.get();
        self.bytes_said.set(read + reply.text.len());
        let tokens = |bytes: usize| bytes.div_ceil(BYTES_A_TOKEN) as u64;
        reply.usage.unwrap_or(Usage::new(tokens(read), tokens(reply.text.len())))
    }

    fn converse(&self, speaker: &Speaker) -> Result<Box<dyn Conversation>, AgentError> {
        let missing = |what: &str| AgentError::Unavailable(format!("the host gave this job no {what}"));
        let default = || self.providers.agent.clone().ok_or_else(|| missing("agent"));
        let Speaker::Worker { agent, directory, .. } = speaker else {
            return Ok(default()?.converse(Role::plan_writer(&self.workspace.project.directory)));
        };
        let agent = match agent {
            Some(name) => {
                self.providers.named_agents.as_ref().ok_or_else(|| missing(&format!("agent named `{name}`")))?(name)?
            }
            None => default()?,
        };
        let files = Arc::new(self.workspace.private_files(directory));
        let permissions = Arc::new(WithoutHidden { permissions: self.providers.permissions.clone(), files });
        let confined = self.workspace.confined(directory, true).map_err(|why| AgentError::Unavailable(why.into()))?;
        Ok(agent.converse(Role::Worker {
            directory: self.workspace.location(directory).to_owned(),
            permissions,
            confined,
        }))
    }
}

fn require_tokens(caps: &[TokenCap]) -> Result<(), Failure> {
    TokenCap::reached_among(caps).map_or(Ok(()), |limit| Err(NoPlan::TokenCap(limit).into()))
}

async fn silence(pulse: &Pulse) {
    while timeout(SILENCE, pulse.next_beat()).await.is_ok() {}
}
