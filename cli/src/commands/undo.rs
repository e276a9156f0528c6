//! `xmd undo`.

use serde_json::json;
use xmd_actors::questions::Question;
use xmd_actors::state::{State, Undo};

use crate::args;
use crate::base::words::{self, counted};
use crate::base::{Ending, Interrupts, complain, say};
use crate::terminal::{Asker, Tty};

pub async fn undo(args::Undo { yes, force, dry_run }: args::Undo) -> Result<(), Ending> {
    let undo = State::of_user()?.undo(".")?;
    show(&undo)?;
    if dry_run {
        undo.check().unwrap_or_else(|objection| complain(&format!("without --force, {objection}")));
        return Ok(());
    } else if !force {
        undo.check()?;
    }
    // From here on a signal waits until the files are back.
    let interrupts = Interrupts::listen(None)?;
    if !yes {
        let tty =
            Tty::open().ok_or_else(|| Ending::usage("there is no terminal to ask at. Pass --yes to undo this"))?;
        let question = Question::new(
            "A second `xmd undo` takes this one back.",
            json!({"type": "boolean", "title": "Undo this?", "default": false}),
        );
        if Asker::new(Some(tty), None).await?.ask(question, &interrupts).await? != true {
            return Err(Ending::failed("nothing was undone"));
        }
    }
    apply(undo, force)
}

pub fn show_and_apply(undo: Undo) -> Result<(), Ending> {
    show(&undo)?;
    apply(undo, false)
}

fn show(undo: &Undo) -> Result<(), Ending> {
    words::undo(undo).lines().for_each(say);
    Ok(undo.require_changes()?)
}

fn apply(undo: Undo, force: bool) -> Result<(), Ending> {
    let count = undo.changes().len();
    undo.apply(force)?;
    complain(&format!("{} undone. Another `xmd undo` takes that back", counted(count, "change")));
    Ok(())
}
