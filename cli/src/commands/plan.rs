//! `xmd plan`: finds what to plan for.

use std::path::Path;

use xmd_actors::Project;
use xmd_actors::state::{Session, State};

use super::attachments;
use super::batch::Batch;
use super::planner::Planner;
use super::round::Subject;
use crate::args::{CommandLine, Plan};
use crate::base::{Ending, input};
use crate::terminal::JsonReporter;

pub async fn plan(flags: &Plan, line: &CommandLine, json: Option<&mut JsonReporter>) -> Result<(), Ending> {
    let Plan { prompt, prompt_file, from, attach, planning, .. } = flags;
    let source = prompt_file.as_deref().or(prompt.as_deref().map(Path::new).filter(|prompt| input::is_stdin(prompt)));
    let from_stdin = [source, from.as_deref(), planning.common.answers.as_deref()];
    let from_stdin = from_stdin.into_iter().flatten().chain(attach.iter().map(|path| path.as_path()));
    let readers_of_stdin = from_stdin.filter(|path| input::is_stdin(path) || *path == Path::new("/dev/stdin")).count();
    if readers_of_stdin > 1 {
        return Err(Ending::usage(
            "only one of the Prompt, --from, --attach and --answers can come from standard input. Put the others in files",
        ));
    }
    if let Some(prompt) = prompt {
        require_prompt(prompt).map_err(Ending::usage)?;
        if prompt.ends_with(".md") && Path::new(prompt).is_file() {
            return Err(Ending::Usage(format!(
                "{prompt} is a file. Run it with `xmd run`, or take the Prompt from it with --prompt-file"
            )));
        }
    }
    if !flags.each.is_empty() {
        let batch = Batch::new(flags).await?;
        let setup = &batch.setup;
        return match setup.console.interrupts.during(subject(flags, source, setup.policy.project())).await? {
            Some(Subject::Prompt(prompt)) => Box::pin(batch.of_directories(&prompt, line)).await,
            _ => Err(Ending::usage(
                "--each needs a Prompt, and takes every word after it. Write: xmd plan \"…\" --each DIR…",
            )),
        };
    }
    if flags.jobs.is_some() || flags.max_batch_tokens.is_some() {
        return Err(Ending::usage("--jobs and --max-batch-tokens are for many plans. Add --each or --batch"));
    }
    let mut planner = Planner::new(planning, line, json).await?;
    if readers_of_stdin == 0 && !planning.json {
        attachments::warn_of_unread_pipe();
    }
    let setup = &planner.rounds.setup;
    let subject = setup.console.interrupts.during(subject(flags, source, setup.policy.project())).await?;
    if flags.continues {
        planner.rounds.take_up().await?;
    }
    match subject {
        Some(subject) => planner.plan(subject).await,
        None if planner.can_converse() => planner.converse().await,
        None if flags.continues => planner.plan(Subject::LeftOpen).await,
        None => {
            Err(Ending::usage("there is no terminal to ask for a Prompt at. Give one, as in: xmd plan \"…\" --run"))
        }
    }
}

/// `None` if the flags give no Prompt, and name no planning to resume.
async fn subject(
    Plan { prompt, from, attach, continues, resume, planning, .. }: &Plan,
    source: Option<&Path>,
    project: Project,
) -> Result<Option<Subject>, Ending> {
    let text = match (source, prompt) {
        (Some(path), _) => input::text(path).await?,
        (None, Some(text)) => text.clone(),
        (None, None) if from.is_some() => return Err(Ending::usage("say how the Plan should change, as the Prompt")),
        (None, None) if !attach.is_empty() => return Err(Ending::usage("--attach adds to a Prompt. Give one")),
        (None, None) if *continues || !resume && planning.session.is_none() => return Ok(None),
        (None, None) => return Ok(Some(Subject::Session(kept_session(planning.session.as_deref())?.into()))),
    };
    require_prompt(&text).map_err(Ending::usage)?;
    let text = text + &attachments::read(attach, project).await?;
    Ok(Some(match from {
        Some(path) => Subject::Revision { request: text, plan: input::text(path).await? },
        None => Subject::Prompt(text),
    }))
}

/// The session of that name, or the last one here.
fn kept_session(name: Option<&str>) -> Result<Session, Ending> {
    let state = State::of_user()?;
    match name {
        Some(name) => state.session(".", name)?.ok_or_else(|| {
            Ending::Usage(format!("there is no session {name} in this directory. Give a Prompt to begin it"))
        }),
        None => state.sessions(".")?.into_iter().next().ok_or_else(|| {
            Ending::failed(
                "nothing to resume in this directory. Planning is kept at a terminal, or with --session NAME",
            )
        }),
    }
}

/// The job would refuse too, but only after other mistakes had been reported, or other plans of a batch started.
pub(super) fn require_prompt(prompt: &str) -> Result<(), &'static str> {
    if prompt.trim().is_empty() { Err("the Prompt is blank: say what the Plan should do") } else { Ok(()) }
}
