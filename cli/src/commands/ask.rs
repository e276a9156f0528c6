//! `xmd ask`.

use std::path::Path;

use super::attachments;
use super::round::{Keeping, Rounds, Subject};
use super::setup::Setup;
use crate::args::{Ask, CommandLine};
use crate::base::{Ending, input};
use crate::terminal::{JsonReporter, Tty};

pub async fn ask(flags: &Ask, line: &CommandLine, json: Option<&mut JsonReporter>) -> Result<(), Ending> {
    let named = flags.attach.iter().map(|path| path.as_path()).chain([Path::new(&flags.question)]);
    match named.filter(|path| input::is_stdin(path)).count() {
        0 if !flags.json => attachments::warn_of_unread_pipe(),
        0 | 1 => {}
        _ => return Err(Ending::usage("the question and --attach cannot both come from standard input")),
    }
    let setup = Setup::new(&flags.common, flags.options(), Tty::open(), json).await?;
    let question = setup.console.interrupts.during(read_question(flags, &setup)).await?;
    let keeping = Keeping { session: flags.session.as_deref(), is_wanted: !flags.no_session };
    let mut rounds = Rounds::new(setup, line, keeping, |task| task)?;
    if flags.continues {
        rounds.take_up().await?;
    }
    let answered = rounds.plan(Subject::Question(question), false).await.map(drop);
    rounds.close(answered).await
}

async fn read_question(flags: &Ask, setup: &Setup<'_>) -> Result<String, Ending> {
    let source = Path::new(&flags.question);
    let question = if input::is_stdin(source) { input::text(source).await? } else { flags.question.clone() };
    if question.trim().is_empty() {
        return Err(Ending::usage("the question is blank: say what you want to know"));
    }
    Ok(question + &attachments::read(&flags.attach, setup.policy.project()).await?)
}
