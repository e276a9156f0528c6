//! The subcommands.

mod batch;
mod diff;
mod inspect;
mod plan;
mod run;
mod test;

use xmd_actors::Project;

use crate::args::{Command, Plan};
use crate::ending::{Ending, print};
use crate::props::PropOption;

pub async fn dispatch(command: Command, prop_options: Vec<PropOption>) -> Result<(), Ending> {
    match command {
        Command::Workflow { .. } => {
            Err(Ending::usage("`xmd workflow` is not supported. `xmd run --history PATH` makes a run durable"))
        }
        Command::Plan(Plan { session: Some(_), .. }) => {
            Err(Ending::usage("--session is not supported. --history PATH continues a conversation"))
        }
        Command::Plan(Plan { more_words, .. }) if !more_words.is_empty() => {
            Err(Ending::usage("put the Prompt in quotes, as in: xmd plan \"add a changelog\""))
        }
        Command::Plan(Plan { batch: Some(file), jobs, common, .. }) => batch::plan_all(&file, jobs, &common).await,
        Command::Plan(options) => plan::plan(options).await,
        Command::Run(options) => run::run(options, prop_options).await,
        Command::Test(options) => test::test(options).await,
        Command::Check(options) => inspect::check(options).await,
        Command::Diff(options) => diff::diff(options).await,
        Command::Language => print(Project::LANGUAGE),
        Command::Syntax(options) => inspect::syntax(&options),
        Command::Agents { json } => inspect::agents(json),
        Command::Completions { shell } => inspect::completions(shell),
        Command::Man => inspect::man_page(),
    }
}
