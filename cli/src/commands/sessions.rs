//! `xmd sessions`.

use std::time::SystemTime;

use serde_json::json;
use xmd_actors::state::{Session, State};

use crate::args::{Sessions, SessionsAction};
use crate::base::words::{ago, counted, one_line};
use crate::base::{Ending, Interrupts, complain, delivery, print};

const PROMPT_COLUMNS: usize = 60;

pub async fn sessions(Sessions { action, json }: Sessions) -> Result<(), Ending> {
    let state = State::of_user()?;
    match action {
        None => list(&state.sessions(".")?, json),
        Some(SessionsAction::Show { name }) => {
            let (plan, missing) = match name {
                Some(name) => (named(&state, &name)?.plan, format!("the session {name} has no approved Plan")),
                None => (
                    state.sessions(".")?.into_iter().find_map(|it| it.plan_to_run().map(str::to_owned)),
                    "no session here has an approved Plan".into(),
                ),
            };
            let plan = plan.ok_or_else(|| Ending::Failed(format!("{missing}. `xmd sessions` lists them")))?;
            delivery::to_stdout(&plan, None, &Interrupts::listen(None)?).await
        }
        Some(SessionsAction::Remove { names, all }) => {
            // A damaged session is listed, although it cannot be opened.
            let mut chosen = state.sessions(".")?;
            if let Some(name) = names.iter().find(|name| !chosen.iter().any(|session| session.belongs_to(name))) {
                return Err(missing(name));
            }
            chosen.retain(|session| all || names.iter().any(|name| session.belongs_to(name)));
            let count = chosen.len();
            chosen.into_iter().try_for_each(Session::remove)?;
            if all {
                state.remove_unnamed_task(".")?;
            }
            complain(&format!("{} removed", counted(count, "session")));
            Ok(())
        }
    }
}

fn named(state: &State, name: &str) -> Result<Session, Ending> {
    state.session(".", name)?.ok_or_else(|| missing(name))
}

fn missing(name: &str) -> Ending {
    Ending::Failed(format!("there is no session {name} in this directory. `xmd sessions` lists them"))
}

fn list(sessions: &[Session], as_json: bool) -> Result<(), Ending> {
    if as_json {
        let row = |session: &Session| {
            let used = session.used.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
            json!({"name": session.name, "status": status(session), "used": used, "prompt": session.prompt.text})
        };
        return print(format!("{}\n", json!(sessions.iter().map(row).collect::<Vec<_>>())));
    } else if sessions.is_empty() {
        complain("no sessions in this directory. Planning keeps one at a terminal, or with --session NAME");
    }
    let width = sessions.iter().map(|session| session.name.chars().count()).max().unwrap_or_default();
    let row = |session: &Session| {
        let prompt = one_line(session.prompt.label().lines().next().unwrap_or_default());
        let (prompt, age) =
            (console::truncate_str(&prompt, PROMPT_COLUMNS, "…"), ago(session.used.elapsed().unwrap_or_default()));
        format!("{:<width$}  {:<8}  {age:<14}  {prompt}\n", session.name, status(session))
    };
    print(sessions.iter().map(row).collect::<String>())
}

fn status(session: &Session) -> &'static str {
    match (&session.plan, session.is_closed) {
        _ if session.is_damaged => "damaged",
        _ if session.answer().is_some() => "answered",
        (Some(_), _) => "approved",
        (None, true) => "stopped",
        (None, false) => "open",
    }
}
