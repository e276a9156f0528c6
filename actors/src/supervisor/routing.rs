//! Passes each group of effects on to the child that serves it, and answers the rest.

use std::sync::Arc;

use actix::{Addr, Context, Handler};
use xmd_runtime::base::EffectError;

use super::Supervisor;
use crate::children::{ControlMessage, ProcessMessage, ReadMessage, Reason, Recipients, TurnMessage, WriteMessage};
use crate::job::Workspace;

pub(super) fn recipients(supervisor: &Addr<Supervisor>) -> Recipients {
    Recipients {
        read: supervisor.clone().recipient(),
        write: supervisor.clone().recipient(),
        process: supervisor.clone().recipient(),
        turn: supervisor.clone().recipient(),
        control: supervisor.clone().recipient(),
    }
}

impl Supervisor {
    /// `None` once the ending has begun. No child may be started then: nobody would tear it down.
    fn open_workspace(&self) -> Option<Arc<Workspace>> {
        self.workspace.clone().filter(|_| !self.teardowns.is_ending())
    }
}

impl Handler<ReadMessage> for Supervisor {
    type Result = ();

    fn handle(&mut self, message: ReadMessage, _: &mut Context<Self>) {
        let _invocation = self.span.clone().entered();
        match self.open_workspace() {
            Some(workspace) => self.reader(workspace).do_send(message),
            None => message.cancel(),
        }
    }
}

impl Handler<WriteMessage> for Supervisor {
    type Result = ();

    fn handle(&mut self, message: WriteMessage, _: &mut Context<Self>) {
        let _invocation = self.span.clone().entered();
        match self.open_workspace() {
            Some(workspace) => self.executor(workspace).do_send(message),
            None => message.1.cancel(),
        }
    }
}

impl Handler<ProcessMessage> for Supervisor {
    type Result = ();

    fn handle(&mut self, message: ProcessMessage, _: &mut Context<Self>) {
        let _invocation = self.span.clone().entered();
        match self.open_workspace() {
            Some(workspace) => self.executor(workspace).do_send(message),
            None => message.cancel(),
        }
    }
}

impl Handler<TurnMessage> for Supervisor {
    type Result = ();

    fn handle(&mut self, message: TurnMessage, _: &mut Context<Self>) {
        let _invocation = self.span.clone().entered();
        match self.open_workspace() {
            Some(workspace) => self.agent(message.0.conversation, workspace).do_send(message),
            None => message.1.cancel(),
        }
    }
}

impl Handler<ControlMessage> for Supervisor {
    type Result = ();

    fn handle(&mut self, message: ControlMessage, _: &mut Context<Self>) {
        let _invocation = self.span.clone().entered();
        match (message, self.open_workspace()) {
            (ControlMessage::Located(workspace), _) => self.workspace = Some(workspace),
            (ControlMessage::Spend(plan, budget, reply), _) => {
                reply.send(Ok(self.ledgers.entry(plan).or_default().spend(budget)))
            }
            (ControlMessage::EndPlan(plan, reply), _) => {
                self.ledgers.remove(&plan);
                reply.send(Ok(()));
            }
            (ControlMessage::Scope(scope, reply), Some(workspace)) => self.open_scope(scope, workspace, reply),
            (ControlMessage::Scope(_, reply), None) => reply.cancel(),
            (ControlMessage::Compare(request, reply), Some(workspace)) => {
                let _compare = tracing::info_span!("compare").entered();
                self.read_apart(|reply| ReadMessage::Inspect(request, reply), workspace, reply);
            }
            (ControlMessage::Compare(_, reply), None) => reply.cancel(),
            (ControlMessage::Survey(directory, reply), Some(workspace)) => {
                let _briefing = tracing::info_span!("briefing").entered();
                self.read_apart(|reply| ReadMessage::Survey(directory, reply), workspace, reply);
            }
            (ControlMessage::Survey(_, reply), None) => reply.cancel(),
            (ControlMessage::EndConversation(conversation, reply), Some(_)) => {
                self.agents.remove(&conversation);
                let agent = self.children.extract_if(.., |(of, _)| *of == Some(conversation)).map(|(_, child)| child);
                let answer = |outcome: Result<(), EffectError>| reply.send(outcome.map_err(EffectError::into_failure));
                self.teardowns.after(async { (Reason::Done, Ok(())) }, agent.collect(), answer);
            }
            (ControlMessage::EndConversation(_, reply), None) => reply.cancel(),
        }
    }
}
