//! A person at a terminal, who answers as soon as each window has been drawn.

use xmd_actors::questions::Decision;

use super::command_line::Commands;
use crate::Result;
use crate::interfaces::scenario::{Objection, Step};
use crate::window::{LAST_ROW, Window};

const PAGER: &str = "\x1b[?1049h";
const MENU: &str = "Your decision";
const AFTER_REHEARSAL: &str = "Run it on the project?";

pub fn take_steps(commands: Commands) -> Result<String> {
    let mut shown = String::new();
    for (step, command) in commands {
        let mut window = Window::open(&command)?;
        if let Step::Plan(round) = step {
            review_each_draft(&mut window, &round.objections)?;
        }
        shown += &window.finish()?;
    }
    Ok(shown)
}

fn review_each_draft(window: &mut Window, objections: &[Objection]) -> Result {
    let mut objections = objections.iter();
    while let Some(place) = window.wait_for_any(&[PAGER, MENU, AFTER_REHEARSAL])? {
        if place == AFTER_REHEARSAL {
            window.press("y\r")?;
            window.wait_for("\n")?;
            return Ok(());
        }
        let is_in_pager = place == PAGER;
        if is_in_pager {
            window.wait_for(LAST_ROW)?;
        }
        match objections.next() {
            Some(Objection { decision: Decision::RequestChanges { feedback }, .. }) => {
                choose(window, is_in_pager, "Request changes")?;
                window.wait_for("What should change?")?;
                window.press(&format!("{feedback}\r"))?;
            }
            Some(Objection { landmark, .. }) => drop_hunk(window, is_in_pager, landmark)?,
            None => choose(window, is_in_pager, "Approve")?,
        }
    }
    Ok(())
}

fn choose(window: &mut Window, is_in_pager: bool, choice: &str) -> Result {
    if is_in_pager {
        window.press("q")?;
        window.wait_for(MENU)?;
    }
    window.press(&format!("{}\r", &choice[..1]))?;
    window.wait_for(&format!("❯ {choice}"))
}

fn drop_hunk(window: &mut Window, is_in_pager: bool, landmark: &str) -> Result {
    if !is_in_pager {
        window.press("v\r")?;
        window.wait_for(PAGER)?;
    }
    window.press(&format!("/{landmark}\rx"))
}
