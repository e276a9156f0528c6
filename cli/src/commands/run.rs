//! `xmd run`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use xmd_actors::front_end::Interface;
use xmd_actors::workflow::Document;

use super::execute::{Kind, Showing, execute, report_file};
use super::setup::Setup;
use crate::args::props::{self, PropOption};
use crate::args::{self, Run};
use crate::base::{Ending, complain, input, print, small_host};
use crate::terminal::{JsonReporter, Tty};

pub async fn run(
    mut flags: Run,
    mut prop_options: Vec<PropOption>,
    json: Option<&mut JsonReporter>,
) -> Result<(), Ending> {
    if flags.document.is_none() && flags.eval.is_none() {
        // In `xmd run --props-force doc.md` the word after a boolean is the document.
        let is_document = |word: &mut String| exists(&split_target(word.as_str().into()).0);
        flags.document =
            prop_options.iter_mut().find_map(|option| option.following.take_if(is_document)).map(Into::into);
    }
    if flags.help {
        return help(&flags).await;
    }
    let is_reported = json.is_some() || flags.recovery.report.is_some() || io::stderr().is_terminal();
    let mut setup = Setup::new(&flags.common, flags.options(), Tty::open(), json).await?;
    let mut document = setup.console.interrupts.during(read(&flags)).await?;
    if props::any_given(&prop_options, flags.props.as_deref()) {
        document.props = props::gather(&Interface::of(&document.text).props, &prop_options, flags.props.as_deref())?;
    }
    if flags.no_secret_detection {
        complain("warning: secret detection is off, so a journal or history may keep credentials");
    }
    let path = flags.document.clone().map(|written| split_target(written).0);
    let report_file = report_file(&flags.recovery, &flags.records, path.as_deref())?;

    let mut task = setup.task_here(&small_host()?).report(is_reported).keep_rounds(true);
    task.open(document);
    let showing = Showing { raw: flags.execution.raw, report_file: report_file.as_ref() };
    let executed = match flags.rehearsing.rehearse {
        true => execute(task.rehearse().await?, Kind::Rehearsal, showing, &mut setup.console).await,
        false => execute(task.run().await?, Kind::Run, showing, &mut setup.console).await,
    };
    if executed.replans && !flags.rehearsing.rehearse {
        complain(match task.is_kept() {
            true => "the run ended at its <Replan />. `xmd plan --continue` has an agent plan on from what it printed",
            false => "the run ended at its <Replan />. The state directory cannot keep it for `xmd plan --continue`",
        });
    }
    executed.outcome
}

async fn read(flags: &Run) -> Result<Document, Ending> {
    if let Some(text) = &flags.eval {
        return Ok(Document::new("<eval>", text));
    }
    let missing = || Ending::usage("name a document to run, or - for standard input, or give -e TEXT");
    let (path, target) = split_target(flags.document.clone().ok_or_else(missing)?);
    if input::is_stdin(&path) && flags.common.answers.as_deref().is_some_and(input::is_stdin) {
        return Err(Ending::usage(
            "the document and --answers cannot both come from standard input. Put one in a file",
        ));
    }
    let mut document = input::document(&path).await?;
    if input::is_stdin(&path) && document.text.trim().is_empty() {
        return Err(Ending::failed("standard input was empty, so there is nothing to run"));
    }
    document.target = target;
    Ok(document)
}

fn exists(path: &Path) -> bool {
    input::is_stdin(path) || path.exists()
}

/// A file whose own name holds a `#` is taken as it is.
fn split_target(written: OsString) -> (PathBuf, Option<String>) {
    match written.to_str().and_then(|written| written.rsplit_once('#')) {
        Some((path, target)) if !exists(Path::new(&written)) => (path.into(), Some(target.to_owned())),
        _ => (written.into(), None),
    }
}

async fn help(flags: &Run) -> Result<(), Ending> {
    let mut help =
        args::definition().find_subcommand_mut("run").map(|run| run.render_help().to_string()).unwrap_or_default();
    if flags.document.is_some() || flags.eval.is_some() {
        let document = read(flags).await?;
        help += &props::help(&document.name, &Interface::of(&document.text));
    }
    print(help)
}
