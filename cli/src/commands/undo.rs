//! `xmd undo` and `xmd redo`.

use serde_json::json;
use xmd_actors::questions::Question;
use xmd_actors::state::{State, Undo, UndoTarget};

use crate::args::Consent;
use crate::base::words::{self, UndoVerbs};
use crate::base::{Ending, Interrupts, complain, say};
use crate::terminal::{Asker, Tty};

pub async fn take_back(target: UndoTarget, Consent { yes, force, dry_run }: Consent) -> Result<(), Ending> {
    let undo = State::of_user()?.take_back(".", target)?.forced(force)?;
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
        let verbs = UndoVerbs::of(&undo);
        let tty = Tty::open().ok_or_else(|| Ending::usage("there is no terminal to ask at. Pass --yes to do this"))?;
        let question = Question::new(
            format!("`xmd {}` takes this back.", verbs.opposite),
            json!({"type": "boolean", "title": format!("{} this?", verbs.title), "default": false}),
        );
        if Asker::new(Some(tty), None).await?.ask(question, &interrupts).await? != true {
            return Err(Ending::failed(format!("nothing was {}", verbs.done)));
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
    let outcome = words::after_undo(&undo, "xmd ");
    undo.apply(force)?;
    complain(&outcome);
    Ok(())
}
