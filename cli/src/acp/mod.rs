//! `xmd acp`: xmd as an Agent Client Protocol agent, so that a person plans, reviews, runs and undoes in an editor.
//!
//! Each session is a task that carries out one prompt after another. The handlers here only pass messages on to it.

mod activity;
mod buffers;
mod call;
mod chat;
mod diffs;
mod draft;
mod editor;
mod entries;
mod features;
mod follow;
mod form;
mod inquiry;
mod kept;
mod loading;
mod login;
mod markdown;
mod planning;
mod plugins;
mod prompt;
mod review;
mod running;
mod server;
mod session;
mod transport;
mod undo;
mod work;

use std::sync::Arc;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, AuthenticateRequest, CancelNotification, CloseSessionRequest, Implementation, InitializeRequest,
    InitializeResponse, ListSessionsRequest, LoadSessionRequest, NewSessionRequest, PromptCapabilities, PromptRequest,
    ResumeSessionRequest, SessionCapabilities, SessionCloseCapabilities, SessionListCapabilities,
    SessionResumeCapabilities,
};
use agent_client_protocol::{Agent, on_receive_notification, on_receive_request};
use xmd_actors::Host;

use self::server::Server;
use self::work::Shared;
use crate::args::Acp;
use crate::base::{Ending, Interrupts, input, start_host};
use crate::wire::Output;

/// Serves until the input ends, the output breaks or a signal comes, and then tears every session down.
pub async fn serve(flags: Acp) -> Result<(), Ending> {
    validate(&flags)?;
    let interrupts = Interrupts::listen(None)?;
    let script = flags.common.agent.agent_script.clone();
    let shared = Shared { options: flags.options(), script, host: start_host(Host::builder())? };
    let output = Output::to_stdout()?;
    let server = Arc::new(Server::new(shared, output.clone()));
    let served = Agent
        .v1()
        .on_receive_request(
            async |request: InitializeRequest, responder, _| {
                server.meet(&request);
                responder.respond(introduction())
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: AuthenticateRequest, responder, _| responder.respond_with_result(login::accept(&request)),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: NewSessionRequest, responder, connection| server.create(request, responder, connection),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: LoadSessionRequest, responder, connection| server.load(request, responder, connection),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: ResumeSessionRequest, responder, connection| server.resume(request, responder, connection),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: ListSessionsRequest, responder, _| server.list(request, responder),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: CloseSessionRequest, responder, _| server.close(&request.session_id, responder),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: PromptRequest, responder, _| server.prompt(request, responder).await,
            on_receive_request!(),
        )
        .on_receive_notification(
            async |notification: CancelNotification, _| {
                server.cancel(&notification.session_id);
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_with(transport::over_stdio(&output)?, async |connection| {
            let ended = tokio::select! {
                () = connection.incoming_closed() => Ok(()),
                error = output.broken() => Err(Ending::of_output(error)),
                ending = interrupts.first() => Err(ending),
            };
            server.shut_down().await;
            Ok(ended)
        })
        .await;
    // A connection that failed has dropped the work above.
    server.shut_down().await;
    output.close_after(async {}).await;
    served.map_err(|error| Ending::Failed(format!("the connection to the editor failed: {error}")))?
}

fn validate(Acp { common, recovery, .. }: &Acp) -> Result<(), Ending> {
    if common.yes || common.answers.is_some() || !common.answer.is_empty() || recovery.report.is_some() {
        Err(Ending::usage(
            "the editor answers each question and shows each run. Leave out --yes, --answer, --answers and --report",
        ))
    } else if common.agent.agent_script.as_deref().is_some_and(input::is_stdin) {
        Err(Ending::usage("standard input carries the protocol. Put the --agent-script in a file"))
    } else {
        Ok(())
    }
}

fn introduction() -> InitializeResponse {
    let sessions = SessionCapabilities::new()
        .list(SessionListCapabilities::new())
        .resume(SessionResumeCapabilities::new())
        .close(SessionCloseCapabilities::new());
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().embedded_context(true))
        .session_capabilities(sessions);
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_info(Implementation::new("xmd", env!("CARGO_PKG_VERSION")))
        .agent_capabilities(capabilities)
        .auth_methods(vec![login::method()])
}
