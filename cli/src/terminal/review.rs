//! The review of a draft, from showing it to a decision.

use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, OnceLock, PoisonError};

use xmd_actors::questions::{Decision, Review};

use super::comments::{Comments, named_lines, place};
use super::editor::WorkingCopy;
use super::menu::{AfterApproval, Choice, Menu};
use super::pager::{self, Pager, Progress};
use super::prompts::Prompts;
use super::screen::{Palette, Screen, Showing, described};
use super::{Tty, background};
use crate::base::form::Dialogue;
use crate::base::words::counted;

/// What a review is for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Occasion {
    pub after_approval: AfterApproval,
    /// Named where Plans for several are reviewed in turn.
    pub directory: Option<String>,
}

/// What lasts from one review to the next.
#[derive(Default)]
pub struct Reviewer {
    is_light: OnceLock<bool>,
    /// How far the person had come with each draft that they changed, by its directory and its new text.
    edited: Mutex<HashMap<(Option<String>, String), Progress>>,
}

impl Reviewer {
    pub fn ask(&self, tty: &Tty, review: &Review, occasion: &Occasion) -> io::Result<Decision> {
        let edited = || self.edited.lock().unwrap_or_else(PoisonError::into_inner);
        let key = |draft: &str| (occasion.directory.clone(), draft.to_owned());
        let mut progress = edited().remove(&key(&review.draft)).unwrap_or_default();
        let screen =
            Screen::of(review).in_directory(occasion.directory.as_deref()).coloured(self.palette(tty, review)?);
        let screen = if progress.is_in_the_pager() { screen.without_revision() } else { screen };
        if progress.comments.count() > 0 {
            let pages = [false, true].map(|source| screen.page(tty.look(), Showing { source, ..Showing::default() }));
            let lines: Vec<_> = pages.iter().flat_map(|page| &page.blocks).flat_map(|block| block.lines()).collect();
            progress.comments.follow(lines.iter());
        }
        let decision = decide(tty, &screen, occasion.after_approval, &mut progress)?;
        if let Decision::Edit { draft } = &decision {
            edited().insert(key(draft), progress);
        }
        Ok(decision)
    }

    fn palette(&self, tty: &Tty, review: &Review) -> io::Result<Palette> {
        let may_show_diffs = review.actions.iter().any(|action| action.kind.changes_files());
        if self.is_light.get().is_none() && may_show_diffs && tty.look().colour {
            let _ = self.is_light.set(background::is_light(tty)?);
        }
        Ok(Palette::for_terminal(self.is_light.get() == Some(&true)))
    }
}

fn decide(tty: &Tty, screen: &Screen, after: AfterApproval, progress: &mut Progress) -> io::Result<Decision> {
    let (review, mut prompts, mut pager) = (screen.review, Prompts::new(tty), Pager::new(tty, screen));
    if let Some(draft) = show(tty, screen, &mut pager, after, progress)? {
        return Ok(Decision::Edit { draft });
    }
    let mut copy = WorkingCopy::new(&review.draft);
    loop {
        let comments = &mut progress.comments;
        match Menu::new(screen, after, comments.count(), tty.reads_keys()).ask(tty)? {
            Choice::Approve => return Ok(Decision::Approve),
            Choice::Stop => return Ok(Decision::Stop),
            Choice::Revise => {
                if let Some(feedback) = feedback(&mut prompts, comments)? {
                    return Ok(Decision::RequestChanges { feedback });
                }
            }
            Choice::View if tty.reads_keys() => match pager.show(progress)? {
                Some(draft) => return Ok(Decision::Edit { draft }),
                None => continue,
            },
            choice @ (Choice::View | Choice::Source) => {
                let showing = Showing { source: choice == Choice::Source, ..Showing::default() };
                pager::by_lines(tty, &screen.page(tty.look(), showing).with(comments))?;
            }
            Choice::Comment => comment_by_number(&mut prompts, &review.draft, comments)?,
            Choice::Drop => {
                if let Some(draft) = drop_by_number(&mut prompts, screen)? {
                    return Ok(Decision::Edit { draft });
                }
            }
            Choice::Edit => match tty.step_aside(|| copy.edit(tty))? {
                Ok(draft) => {
                    progress.forget_drops();
                    return Ok(Decision::Edit { draft });
                }
                Err(unedited) => prompts.complain(&unedited.to_string())?,
            },
        }
        tty.write("\n")?;
    }
}

/// Prints the review, or pages it if it is too tall. Gives the new draft if the person changes it in the pager.
fn show(
    tty: &Tty,
    screen: &Screen,
    pager: &mut Pager,
    after: AfterApproval,
    progress: &mut Progress,
) -> io::Result<Option<String>> {
    let (look, menu) = (tty.look(), Menu::new(screen, after, 0, tty.reads_keys()));
    let fits = screen.fits(look, tty.size().0.saturating_sub(menu.height(look)));
    if tty.reads_keys()
        && (!fits || progress.is_in_the_pager())
        && let Some(draft) = pager.show(progress)?
    {
        return Ok(Some(draft));
    }
    let page = || screen.page(tty.look(), Showing::default());
    tty.write("\n")?;
    let was_printed_whole = match fits {
        true => tty.write(&screen.printed(&page())).map(|()| true)?,
        false => !tty.reads_keys() && pager::by_lines(tty, &page())?,
    };
    if !was_printed_whole {
        tty.write(&screen.outline(tty.look()).text())?;
    }
    Ok(None)
}

/// The draft without the part that the person picks, if they pick one and it can be left out.
fn drop_by_number(prompts: &mut Prompts, screen: &Screen) -> io::Result<Option<String>> {
    let parts = screen.parts();
    let items: Vec<_> = parts.iter().map(described).chain(["nothing".into()]).collect();
    prompts.label("What should be dropped?", "", None)?;
    let Some(part) = parts.get(prompts.choose(&items, Some(parts.len()))?) else { return Ok(None) };
    match screen.review.without(part) {
        Ok(draft) => Ok(Some(draft)),
        Err(why) => prompts.complain(&format!("Nothing was dropped: {why}.")).map(|()| None),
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
