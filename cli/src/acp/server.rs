//! The open sessions, and the way to each.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use agent_client_protocol::v1::schema::{
    CloseSessionResponse, InitializeRequest, ListSessionsRequest, ListSessionsResponse, LoadSessionRequest,
    LoadSessionResponse, NewSessionRequest, NewSessionResponse, PromptRequest, PromptResponse, ResumeSessionRequest,
    ResumeSessionResponse, SessionId, StopReason,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Client, Error, ErrorCode, JsonRpcResponse, Result};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use xmd_actors::workflow::Policy;

use super::editor::{Editor, Turn, error_of};
use super::features::Features;
use super::inquiry::Inquiries;
use super::loading::Opening;
use super::prompt::{self, Prompt};
use super::session::Session;
use super::work::Shared;
use super::{kept, plugins};
use crate::base::blocking;
use crate::wire::Output;

/// A prompt waits only behind ones that were cancelled and are still being torn down.
const WAITING_PROMPTS: usize = 8;

pub struct Server {
    shared: Arc<Shared>,
    output: Output,
    features: Mutex<Features>,
    sessions: Mutex<HashMap<SessionId, Handle>>,
    closing: CancellationToken,
    tasks: TaskTracker,
}

struct Handle {
    directory: PathBuf,
    turns: mpsc::Sender<Turn>,
    /// Of the last prompt. It also fires when that has been answered.
    cancel: Option<CancellationToken>,
    close: CancellationToken,
}

impl Handle {
    /// Returns once the session has been torn down.
    async fn close(self) {
        self.close.cancel();
        self.turns.closed().await;
    }
}

impl Server {
    pub fn new(shared: Shared, output: Output) -> Self {
        Self {
            shared: Arc::new(shared),
            output,
            features: Mutex::default(),
            sessions: Mutex::default(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    pub fn meet(&self, editor: &InitializeRequest) {
        *lock(&self.features) = editor.into();
    }

    pub fn create(
        &self,
        request: NewSessionRequest,
        responder: Responder<NewSessionResponse>,
        connection: ConnectionTo<Client>,
    ) -> Result<()> {
        let id = kept::new_id();
        let response = NewSessionResponse::new(id.clone());
        self.open(id, request.cwd, Opening::New, connection, (responder, response))
    }

    pub fn load(
        &self,
        request: LoadSessionRequest,
        responder: Responder<LoadSessionResponse>,
        connection: ConnectionTo<Client>,
    ) -> Result<()> {
        self.open(request.session_id, request.cwd, Opening::Load, connection, (responder, LoadSessionResponse::new()))
    }

    pub fn resume(
        &self,
        request: ResumeSessionRequest,
        responder: Responder<ResumeSessionResponse>,
        connection: ConnectionTo<Client>,
    ) -> Result<()> {
        let response = ResumeSessionResponse::new();
        self.open(request.session_id, request.cwd, Opening::Resume, connection, (responder, response))
    }

    /// Starts the session's task, which sends the response once the session is ready.
    fn open<R: JsonRpcResponse>(
        &self,
        id: SessionId,
        directory: PathBuf,
        opening: Opening,
        connection: ConnectionTo<Client>,
        (responder, response): (Responder<R>, R),
    ) -> Result<()> {
        require_directory(&directory)?;
        let (close, (turns, inbox)) = (self.closing.child_token(), mpsc::channel(WAITING_PROMPTS));
        let handle = Handle { directory: directory.clone(), turns, cancel: None, close: close.clone() };
        let earlier = {
            let mut sessions = lock(&self.sessions);
            sessions.retain(|_, handle| !handle.turns.is_closed());
            if sessions.get(&id).is_some_and(|open| open.directory != directory) {
                return Err(Error::new(ErrorCode::INVALID_PARAMS, format!("{id} is open in another directory")));
            }
            sessions.insert(id.clone(), handle)
        };

        let Shared { options, host, .. } = &*self.shared;
        let inquiries = Inquiries { directory: directory.clone(), options: options.clone(), host: host.clone() };
        let features = *lock(&self.features);
        let editor = Editor::new(id.clone(), connection, self.output.clone(), inbox, close, features, inquiries);
        let mut session = Session::new(self.shared.clone(), editor, directory);
        self.tasks.spawn(async move {
            let was_open = earlier.is_some();
            if let Some(earlier) = earlier {
                earlier.close().await;
            }
            let opened = match session.open(opening).await {
                Ok(is_known) if is_known || was_open => Ok(response),
                Ok(_) => Err(unknown(&id)),
                Err(ending) => Err(error_of(&ending)),
            };
            let is_open = opened.is_ok();
            if responder.respond_with_result(opened).is_ok() && is_open {
                session.serve().await;
            }
        });
        Ok(())
    }

    pub fn list(&self, request: ListSessionsRequest, responder: Responder<ListSessionsResponse>) -> Result<()> {
        request.cwd.as_deref().map_or(Ok(()), require_directory)?;
        self.tasks.spawn(async move {
            let listed = blocking(move || request.cwd.as_deref().map_or_else(kept::list_all, kept::list)).await;
            responder.respond_with_result(listed.map(ListSessionsResponse::new).map_err(|ending| error_of(&ending)))
        });
        Ok(())
    }

    pub fn close(&self, id: &SessionId, responder: Responder<CloseSessionResponse>) -> Result<()> {
        let handle = lock(&self.sessions).remove(id).ok_or_else(|| unknown(id))?;
        self.tasks.spawn(async move {
            handle.close().await;
            responder.respond(CloseSessionResponse::new())
        });
        Ok(())
    }

    pub async fn prompt(&self, request: PromptRequest, responder: Responder<PromptResponse>) -> Result<()> {
        let id = &request.session_id;
        // As it is installed, avante allows every request.
        let may_approve_unseen = plugins::is_from_avante(&request.prompt);
        let mut blocks = plugins::unwrap(request.prompt);
        if prompt::embeds_text(&blocks) {
            let directory = lock(&self.sessions).get(id).ok_or_else(|| unknown(id))?.directory.clone();
            let options = self.shared.options.clone();
            let screen = move || prompt::screen(blocks, &Policy::resolve(directory, options)?.project());
            blocks = blocking(screen).await.map_err(|ending| error_of(&ending))?;
        }
        let mut sessions = lock(&self.sessions);
        let handle = sessions.get_mut(id).filter(|handle| !handle.turns.is_closed()).ok_or_else(|| unknown(id))?;
        let words = prompt::words(&blocks);
        let prompt =
            Prompt::read(blocks, &handle.directory).map_err(|why| Error::new(ErrorCode::INVALID_PARAMS, why))?;
        // Left to wait, it could be taken for the answer to a question that its writer has not seen.
        let is_idle = handle.cancel.as_ref().is_none_or(CancellationToken::is_cancelled);
        let place = handle.turns.try_reserve().ok().filter(|_| is_idle).ok_or_else(|| {
            Error::new(
                ErrorCode::INVALID_REQUEST,
                "this session is still at its last prompt. Wait for it, or cancel it",
            )
        })?;
        let (cancel, (response, ended)) = (handle.close.child_token(), oneshot::channel());
        place.send(Turn { prompt, words, may_approve_unseen, response, cancel: cancel.clone() });
        handle.cancel = Some(cancel.clone());
        self.tasks.spawn(respond(responder, ended, cancel));
        Ok(())
    }

    pub fn cancel(&self, id: &SessionId) {
        lock(&self.sessions).get(id).iter().flat_map(|handle| &handle.cancel).for_each(CancellationToken::cancel);
    }

    /// Returns once every session has been torn down.
    pub async fn shut_down(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.shared.host.shutdown().await;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Answers a prompt once its turn has ended. Withdrawing the request cancels the turn.
async fn respond(
    responder: Responder<PromptResponse>,
    mut ended: oneshot::Receiver<Result<StopReason>>,
    cancel: CancellationToken,
) -> Result<()> {
    let withdrawal = responder.cancellation();
    let ended = tokio::select! {
        ended = &mut ended => ended,
        () = withdrawal.cancelled() => {
            cancel.cancel();
            ended.await
        }
    };
    let ended =
        ended.unwrap_or_else(|_| Err(Error::new(ErrorCode::INTERNAL_ERROR, "the session has ended. Start a new one")));
    responder.respond_with_result(ended.map(PromptResponse::new))
}

fn require_directory(path: &Path) -> Result<()> {
    match path.is_absolute() && path.is_dir() {
        true => Ok(()),
        false => Err(Error::new(
            ErrorCode::INVALID_PARAMS,
            format!("`cwd` must be the absolute path of a directory, and {path:?} is not"),
        )),
    }
}

fn unknown(id: &SessionId) -> Error {
    Error::new(ErrorCode::RESOURCE_NOT_FOUND, format!("there is no session {id} here. Start a new one"))
}
