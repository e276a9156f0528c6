//! The review of a draft, from showing it to a decision.

use std::io;

use xmd_actors::questions::{Decision, Review};

use super::Tty;
use super::comments::{Comments, named_lines, place};
use super::editor::WorkingCopy;
use super::menu::{Choice, Menu};
use super::pager::{self, Pager};
use super::prompts::Prompts;
use super::screen::Screen;
use crate::base::form::Dialogue;
use crate::base::words::counted;

pub fn ask(tty: &Tty, review: &Review) -> io::Result<Decision> {
    let (screen, mut prompts) = (Screen::of(review), Prompts::new(tty));
    let (mut pager, mut comments) = (Pager::new(tty, &screen), Comments::default());
    let (look, menu) = (tty.look(), Menu::new(&screen, 0, tty.reads_keys()));
    let is_paged = !screen.fits(look, tty.size().0.saturating_sub(menu.height(look)));
    tty.write("\n")?;
    let was_printed_whole = match (is_paged, tty.reads_keys()) {
        (false, _) => tty.write(&screen.page(look).text()).map(|()| true)?,
        (true, false) => pager::by_lines(tty, &screen.page(look))?,
        (true, true) => pager.show(&mut comments).map(|()| false)?,
    };
    if !was_printed_whole {
        tty.write(&screen.outline(tty.look()).text())?;
    }
    let mut copy = WorkingCopy::new(&review.draft);
    loop {
        match Menu::new(&screen, comments.count(), tty.reads_keys()).ask(tty)? {
            Choice::Approve => return Ok(Decision::Approve),
            Choice::Stop => return Ok(Decision::Stop),
            Choice::Revise => {
                if let Some(feedback) = feedback(&mut prompts, &comments)? {
                    return Ok(Decision::RequestChanges { feedback });
                }
            }
            Choice::View if tty.reads_keys() => {
                pager.show(&mut comments)?;
                continue;
            }
            Choice::View => _ = pager::by_lines(tty, &screen.page(tty.look()).with(&comments))?,
            Choice::Comment => comment_by_number(&mut prompts, &review.draft, &mut comments)?,
            Choice::Edit => match tty.step_aside(|| copy.edit(tty))? {
                Ok(draft) => return Ok(Decision::Edit { draft }),
                Err(unedited) => prompts.complain(&unedited.to_string())?,
            },
        }
        tty.write("\n")?;
    }
}

/// `None` if the person goes back to the choices.
fn feedback(prompts: &mut Prompts, comments: &Comments) -> io::Result<Option<String>> {
    let hint = match comments.count() {
        0 => "leave it blank to go back".into(),
        count => format!("leave it blank to send only your {}", counted(count, "comment")),
    };
    prompts.label("What should change?", &hint, None)?;
    Ok(prompts.paragraph()?.map(|general| comments.feedback(&general)).filter(|feedback| !feedback.is_empty()))
}

fn comment_by_number(prompts: &mut Prompts, draft: &str, comments: &mut Comments) -> io::Result<()> {
    prompts.label("Which lines of the Plan?", "such as 12 or 12-15", None)?;
    let Some(lines) = named_lines(draft, &prompts.line()?) else {
        return prompts.complain(&format!("Type a line or a range between 1 and {}.", draft.lines().count()));
    };
    prompts.label(&format!("Comment on {}", place(&lines)), "leave it blank for none", None)?;
    comments.set(lines, &prompts.paragraph()?.unwrap_or_default());
    Ok(())
}
