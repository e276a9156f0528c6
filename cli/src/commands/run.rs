//! `xmd run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use xmd_actors::{Interface, Job};

use super::execute::Executing;
use crate::args::{self, Run};
use crate::ending::{Ending, complain, print};
use crate::input;
use crate::props::{self, PropOption};
use crate::setup::{Setup, small_host};
use crate::terminal::Tty;

struct Document {
    name: String,
    text: String,
    target: Option<String>,
}

pub async fn run(mut options: Run, mut prop_options: Vec<PropOption>) -> Result<(), Ending> {
    if options.document.is_none() && options.eval.is_none() {
        // In `xmd run --props-force doc.md` the word after a boolean is the document.
        let is_document = |word: &mut String| exists(&split_target(word.as_str().into()).0);
        options.document =
            prop_options.iter_mut().find_map(|option| option.following.take_if(is_document)).map(Into::into);
    }
    if options.help {
        return help(&options).await;
    }
    let mut setup = Setup::new(&options.common, Tty::open()).await?;
    let Document { name, text, target } = setup.interrupts.during(read(&options)).await?;
    let props = match props::any_given(&prop_options, options.props.as_deref()) {
        true => props::gather(&Interface::of(&text).props, &prop_options, options.props.as_deref())?,
        false => Default::default(),
    };
    if options.no_secret_detection {
        complain("warning: secret detection is off, so a journal or history may keep credentials");
    }
    let job = Job::run(options.common.components.project()?, name, text)
        .props(props)
        .secret_detection(!options.no_secret_detection);
    let Run { execution, recovery, records, rehearsing, .. } = &options;
    let executing = Executing {
        execution,
        recovery,
        records,
        rehearsing,
        rehearses: rehearsing.rehearse,
        is_fresh_plan: false,
        continues: None,
    };
    executing.validate(&setup, options.document.clone().map(|written| split_target(written).0).as_deref())?;
    executing.run(target.into_iter().fold(job, Job::target), &small_host()?, &mut setup).await?.outcome
}

async fn read(options: &Run) -> Result<Document, Ending> {
    if let Some(text) = &options.eval {
        return Ok(Document { name: "<eval>".into(), text: text.clone(), target: None });
    }
    let missing = || Ending::usage("name a document to run, or - for standard input, or give -e TEXT");
    let (path, target) = split_target(options.document.clone().ok_or_else(missing)?);
    if input::is_stdin(&path) && options.common.answers.as_deref().is_some_and(input::is_stdin) {
        return Err(Ending::usage(
            "the document and --answers cannot both come from standard input. Put one in a file",
        ));
    }
    let text = input::text(&path).await?;
    if input::is_stdin(&path) && text.trim().is_empty() {
        return Err(Ending::failed("standard input was empty, so there is nothing to run"));
    }
    Ok(Document { name: input::name(&path), text, target })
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

async fn help(options: &Run) -> Result<(), Ending> {
    let mut help =
        args::definition().find_subcommand_mut("run").map(|run| run.render_help().to_string()).unwrap_or_default();
    if options.document.is_some() || options.eval.is_some() {
        let document = read(options).await?;
        help += &props::help(&document.name, &Interface::of(&document.text));
    }
    print(help)
}
