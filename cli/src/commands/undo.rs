//! `xmd undo`.

use serde_json::json;
use xmd_actors::questions::Question;
use xmd_actors::report::{ChangeKind, ChangedFile};
use xmd_actors::state::{State, Undo};

use crate::args;
use crate::asking::Desk;
use crate::ending::{Ending, complain, say};
use crate::interrupt::Interrupts;
use crate::terminal::{Tty, counted, one_line};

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
        if Desk::at(Some(tty)).0.ask(question, &interrupts).await? != true {
            return Err(Ending::failed("nothing was undone"));
        }
    }
    apply(undo, force)
}

pub fn show(undo: &Undo) -> Result<(), Ending> {
    describe(undo).lines().for_each(say);
    require_changes(undo)
}

/// Lists what the undo will do, and what it cannot.
pub fn describe(undo: &Undo) -> String {
    let line = |file: &ChangedFile| {
        let verb = match file.change {
            ChangeKind::Created => "bring back",
            ChangeKind::Deleted => "remove",
            _ => "restore",
        };
        format!("\n  {verb:<11}{}", one_line(&file.path))
    };
    let mut text = String::new();
    if !undo.is_empty() {
        text += &format!("To undo {}:{}\n", undo.subject(), undo.changes().iter().map(line).collect::<String>());
    }
    let limits: String = undo.limits().iter().map(|limit| format!("\n  {}", one_line(limit))).collect();
    if !limits.is_empty() {
        text += &format!("This cannot be taken back:{limits}\n");
    }
    text
}

pub fn require_changes(undo: &Undo) -> Result<(), Ending> {
    match undo.is_empty() {
        true => Err(Ending::nothing_to_undo(&format!("{} left no change that can be taken back", undo.subject()))),
        false => Ok(()),
    }
}

pub fn apply(undo: Undo, force: bool) -> Result<(), Ending> {
    let count = undo.changes().len();
    undo.apply(force)?;
    complain(&format!("{} undone. Another `xmd undo` takes that back", counted(count, "change")));
    Ok(())
}
