//! The subcommands.

mod batch;
mod diff;
mod doctor;
pub mod execute;
pub mod fix;
mod init;
mod inspect;
mod plan;
mod planner;
mod rehearse;
mod resume;
mod run;
mod sessions;
mod test;
pub mod undo;

use xmd_actors::Project;

pub use self::inspect::CheckedDocument;
use crate::args::{Command, Fix, Plan, Planning, Run};
use crate::ending::{Ending, print};
use crate::props::PropOption;
use crate::{json, serve};

pub async fn dispatch(command: Command, prop_options: Vec<PropOption>) -> Result<(), Ending> {
    if let Command::Plan(Plan { planning: Planning { json: true, .. }, .. })
    | Command::Fix(Fix { planning: Planning { json: true, .. }, .. })
    | Command::Run(Run { json: true, help: false, .. }) = command
    {
        json::switch_on();
    }
    match command {
        Command::Workflow { .. } => {
            Err(Ending::usage("`xmd workflow` is not supported. `xmd run --history PATH` makes a run durable"))
        }
        Command::Plan(Plan { more_words, .. }) if !more_words.is_empty() => {
            Err(Ending::usage("put the Prompt in quotes, as in: xmd plan \"add a changelog\""))
        }
        Command::Plan(Plan { batch: Some(file), jobs, max_batch_tokens, planning, .. }) => {
            batch::plan_all(&file, jobs, max_batch_tokens, &planning).await
        }
        Command::Plan(options) => plan::plan(options).await,
        Command::Fix(options) => fix::fix(options).await,
        Command::Undo(options) => undo::undo(options).await,
        Command::Sessions(options) => sessions::sessions(options).await,
        Command::Acp(options) => Box::pin(crate::acp::serve(options)).await,
        Command::Init => init::init(),
        Command::Run(options) => run::run(options, prop_options).await,
        Command::Test(options) => test::test(options).await,
        Command::Check(options) => inspect::check(options).await,
        Command::Diff(options) => diff::diff(options).await,
        Command::Language => print(Project::LANGUAGE),
        Command::Syntax(options) => inspect::syntax(&options),
        Command::Agents { json } => inspect::agents(json),
        Command::Doctor(options) => doctor::doctor(options).await,
        Command::Completions { shell } => inspect::completions(shell),
        Command::Serve(options) => serve::serve(options).await,
        Command::Schema => print(format!("{:#}\n", json::schema::whole())),
        Command::Man => inspect::man_page(),
    }
}
