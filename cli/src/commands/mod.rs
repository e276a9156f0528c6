//! The subcommands.

mod ask;
mod attachments;
mod batch;
mod batch_console;
mod batch_file;
mod batch_row;
mod batch_table;
mod batch_task;
mod choices;
mod diff;
mod doctor;
mod execute;
mod init;
mod inspect;
mod log;
mod plan;
mod planner;
mod review;
mod round;
mod run;
mod schema;
mod sessions;
mod setup;
mod task_loop;
mod test;
mod undo;

use xmd_actors::Project;
use xmd_actors::front_end::raise_descriptor_limit;
use xmd_actors::state::UndoTarget;

use self::batch::Batch;
use self::planner::Planner;
use self::round::Subject;
use crate::args::{Command, CommandLine, Fix, Plan, Undo};
use crate::base::{Ending, print};
use crate::terminal::JsonReporter;

pub async fn dispatch(command: Command, line: CommandLine, json: Option<&mut JsonReporter>) -> Result<(), Ending> {
    match command {
        Command::Workflow { .. } => {
            Err(Ending::usage("`xmd workflow` is not supported. `xmd run --history PATH` makes a run durable"))
        }
        Command::Plan(Plan { more_words, .. }) if !more_words.is_empty() => {
            Err(Ending::usage("put the Prompt in quotes, as in: xmd plan \"add a changelog\""))
        }
        Command::Plan(ref flags @ Plan { batch: Some(ref file), .. }) => {
            Box::pin(Batch::new(flags).await?.of_file(file, &line)).await
        }
        Command::Plan(flags) => plan::plan(&flags, &line, json).await,
        Command::Ask(flags) => ask::ask(&flags, &line, json).await,
        Command::Fix(Fix { note, planning }) => {
            Planner::new(&planning, &line, json).await?.plan(Subject::Failure { note }).await
        }
        Command::Undo(Undo { number, consent }) => {
            undo::take_back(number.map_or(UndoTarget::LastRun, UndoTarget::Run), consent).await
        }
        Command::Redo(consent) => undo::take_back(UndoTarget::LastUndo, consent).await,
        Command::Log { json } => log::log(json),
        Command::Sessions(flags) => sessions::sessions(flags).await,
        Command::Acp(flags) => Box::pin(crate::acp::serve(flags)).await,
        Command::Init => init::init(),
        Command::Run(flags) => run::run(flags, line.props, json).await,
        Command::Test(flags) => test::test(flags).await,
        Command::Check(flags) => inspect::check(flags).await,
        Command::Diff(flags) => diff::diff(flags).await,
        Command::Review(flags) => review::review(flags).await,
        Command::Language => print(Project::LANGUAGE),
        Command::Syntax(flags) => inspect::syntax(&flags),
        Command::Agents { json } => inspect::agents(json),
        Command::Doctor(flags) => doctor::doctor(flags).await,
        Command::Completions { shell } => inspect::completions(shell),
        Command::Serve(flags) => {
            raise_descriptor_limit();
            crate::serve::serve(flags).await
        }
        Command::Schema => print(format!("{:#}\n", schema::whole())),
        Command::Man => inspect::man_page(),
    }
}
