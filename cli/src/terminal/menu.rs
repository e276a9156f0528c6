//! The choices of a review. None is selected at first, so no single key decides anything.

use std::io;

use super::Tty;
use super::frame::{Focus, Frame};
use super::keys::Key;
use super::look::{ACCENT, FAINT, Look, PLAIN, STRONG, WARY};
use super::prompts::Prompts;
use super::screen::Screen;
use crate::base::form::Dialogue;
use crate::base::words::counted;

const TOO_SMALL: &str = "Enlarge the window to approve.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Approve,
    Revise,
    Comment,
    Drop,
    View,
    Source,
    Edit,
    Stop,
}

/// What becomes of a Plan that is approved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum AfterApproval {
    Print,
    Save,
    Run,
    Rehearse,
    /// A saved Plan gets its lock.
    Lock,
    /// The document whose `<Plan>` wrote it goes on.
    #[default]
    Return,
}

impl AfterApproval {
    fn words(self) -> &'static str {
        match self {
            Self::Print => "print this Plan, and run nothing",
            Self::Save => "save this Plan, and run nothing",
            Self::Run => "run this Plan now",
            Self::Rehearse => "rehearse this Plan on a throwaway copy",
            Self::Lock => "write this Plan's lock, and run nothing",
            Self::Return => "give this Plan to the running document",
        }
    }
}

impl Choice {
    fn name(self) -> &'static str {
        match self {
            Self::Approve => "Approve",
            Self::Revise => "Request changes",
            Self::Comment => "Comment",
            Self::Drop => "Drop",
            Self::View => "View",
            Self::Source => "Plan's source",
            Self::Edit => "Edit",
            Self::Stop => "Stop",
        }
    }

    fn key(self) -> String {
        self.name()[..1].to_lowercase()
    }
}

/// The summary is drawn with the choices, so that it is on the screen whenever one is made.
pub struct Menu<'a> {
    screen: &'a Screen<'a>,
    after_approval: AfterApproval,
    comments: usize,
    reads_keys: bool,
    choices: Vec<Choice>,
    selected: Option<usize>,
    /// The letters so far. Unless they spell a choice, the person is typing something else, which must not choose.
    typed: String,
}

impl<'a> Menu<'a> {
    pub fn new(screen: &'a Screen<'a>, after_approval: AfterApproval, comments: usize, reads_keys: bool) -> Self {
        let offers = [
            (Choice::Approve, screen.review.can_approve()),
            (Choice::Revise, screen.review.can_revise),
            // Where keys are read, the pager does these three.
            (Choice::Comment, screen.review.can_revise && !reads_keys),
            (Choice::Drop, !screen.review.preview.changes.is_empty() && !reads_keys),
            (Choice::Source, !reads_keys),
            (Choice::View, true),
            (Choice::Edit, true),
            (Choice::Stop, true),
        ];
        let choices = offers.into_iter().filter_map(|(choice, is_offered)| is_offered.then_some(choice)).collect();
        Self { screen, after_approval, comments, reads_keys, choices, selected: None, typed: String::new() }
    }

    /// The rows that it takes where there is room.
    pub fn height(&self, look: Look) -> usize {
        self.render(look, usize::MAX).len() + usize::from(!self.reads_keys)
    }

    pub fn ask(mut self, tty: &Tty) -> io::Result<Choice> {
        tty.discard_input()?;
        if self.reads_keys { self.by_keys(tty) } else { self.by_lines(tty) }
    }

    fn by_keys(&mut self, tty: &Tty) -> io::Result<Choice> {
        let mut frame = Frame::new(tty);
        loop {
            let (look, height) = (tty.look(), tty.size().0);
            frame.draw(&self.render(look, height), Focus::default())?;
            let choice = match frame.key()? {
                Key::Ctrl('d') => return frame.erase().and(Err(io::ErrorKind::UnexpectedEof.into())),
                Key::Redraw => None,
                key => self.press(&key).filter(|choice| self.allows(*choice, look, height)),
            };
            let Some(choice) = choice else { continue };
            frame.erase()?;
            // After the pager, the choices come back in the same place.
            if choice != Choice::View {
                let chosen = look.paint(&ACCENT, &format!("❯ {}", choice.name()));
                tty.write(&format!("{}\n{chosen}\n", self.screen.summary(look).join("\n")))?;
            }
            return Ok(choice);
        }
    }

    fn by_lines(&self, tty: &Tty) -> io::Result<Choice> {
        loop {
            // One row is for the answer.
            let (look, height) = (tty.look(), tty.size().0 - 1);
            tty.write(&self.render(look, height).iter().map(|row| look.cut(row) + "\n").collect::<String>())?;
            let choice = self.spelled(Prompts::new(tty).line()?.trim()).map(|index| self.choices[index]);
            if let Some(choice) = choice.filter(|choice| self.allows(*choice, look, height)) {
                return Ok(choice);
            }
        }
    }

    /// Nothing is approved in a window that cannot show the summary.
    fn allows(&self, choice: Choice, look: Look, height: usize) -> bool {
        choice != Choice::Approve || self.screen.summary(look).len() < height
    }

    fn press(&mut self, key: &Key) -> Option<Choice> {
        let count = self.choices.len();
        let mut typed = std::mem::take(&mut self.typed);
        self.selected = match key {
            Key::Enter if self.selected.is_some() => return self.selected.map(|index| self.choices[index]),
            Key::Down | Key::Tab => Some(self.selected.map_or(0, |index| (index + 1) % count)),
            Key::Up | Key::BackTab => Some((self.selected.unwrap_or(0) + count - 1) % count),
            // These close the pager, and one too many must not spoil the next letter.
            Key::Char(' ' | 'q') if typed.is_empty() => None,
            Key::Char(letter) => {
                let changes_mind = typed.len() == 1 && self.selected.is_some();
                typed.push(*letter);
                if changes_mind && self.spelled(&typed).is_none() && self.spelled(&typed[1..]).is_some() {
                    typed.remove(0);
                }
                self.typed = typed;
                self.spelled(&self.typed)
            }
            _ => None,
        };
        None
    }

    /// The choice whose name starts with `text`.
    fn spelled(&self, text: &str) -> Option<usize> {
        let starts = |name: &str| name.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
        self.choices.iter().position(|choice| !text.is_empty() && starts(choice.name()))
    }

    /// The summary, then a row for each choice, or one row for them all if there is no room.
    fn render(&self, look: Look, height: usize) -> Vec<String> {
        if !self.allows(Choice::Approve, look, height) {
            return look.hang("", "", &WARY, TOO_SMALL).lines().map(String::from).collect();
        }
        let mut rows = self.screen.summary(look);
        if rows.len() + 2 + self.choices.len() > height {
            rows.push(self.in_one_row(look));
            return rows;
        }
        let keys = match self.selected.is_none() && !self.typed.is_empty() {
            _ if !self.reads_keys => "a letter, then Enter",
            true => "↑↓ to move, then Enter",
            false => "a letter or ↑↓, then Enter",
        };
        let title = format!("{}{}", look.paint(&ACCENT, "? "), look.paint(&STRONG, "Your decision"));
        rows.extend([String::new(), format!("{title}  {}", look.paint(&FAINT, keys))]);
        for (index, choice) in self.choices.iter().enumerate() {
            let (pointer, style) = if self.selected == Some(index) { ('❯', ACCENT.bold()) } else { (' ', PLAIN) };
            let key = look.paint(&ACCENT, &format!("{pointer} {}", choice.key()));
            let name = look.paint(&style, &format!("{:16}", choice.name()));
            rows.push(format!("{key}  {name} {}", look.paint(&FAINT, &self.effect(*choice))));
        }
        rows
    }

    fn in_one_row(&self, look: Look) -> String {
        let keys: Vec<_> = self.choices.iter().map(|choice| choice.key()).collect();
        let names: Vec<_> = self.choices.iter().map(|choice| choice.name()).collect();
        let row = match self.selected {
            Some(index) => format!("❯ {}", names[index]),
            None if names.join(", ").len() + 2 <= look.width => format!("? {}", names.join(", ")),
            None => format!("? {}", keys.join("/")),
        };
        look.paint(&ACCENT, &row)
    }

    fn effect(&self, choice: Choice) -> String {
        let comments = counted(self.comments, "comment");
        let (review, approval) = (self.screen.review, self.after_approval.words());
        match choice {
            Choice::Approve if self.comments > 0 => format!("{approval}; your {comments} will not be sent"),
            Choice::Approve if review.unhides_files() => format!("{approval}; it unhides files"),
            Choice::Approve if review.failed_check_command() => format!("{approval}; its check failed"),
            Choice::Approve => approval.into(),
            Choice::Revise if self.comments > 0 => format!("send your {comments} to the agent"),
            Choice::Revise => "tell the agent what to change".into(),
            Choice::Comment => "on lines of the Plan's source".into(),
            Choice::Drop => "leave out a file or a hunk".into(),
            Choice::Source => "page through its exact text".into(),
            Choice::View if !self.reads_keys => "page through it".into(),
            Choice::View if review.can_revise => "comment on lines, drop a hunk, or see the source".into(),
            Choice::View => "drop a hunk, or see the source".into(),
            Choice::Edit => "change it yourself, in your editor".into(),
            Choice::Stop => "end with no Plan".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use xmd_actors::questions::Review;

    use super::*;
    use crate::terminal::keys;

    fn typed(text: &str) -> Option<Choice> {
        let mut review = Review::default();
        review.can_revise = true;
        let screen = Screen::of(&review);
        let mut menu = Menu::new(&screen, AfterApproval::Print, 0, true);
        keys::typed(text.replace('↓', "\x1b[B").replace('↑', "\x1b[A")).iter().find_map(|key| menu.press(key))
    }

    #[test]
    fn a_letter_or_an_arrow_selects_and_enter_decides() {
        assert_eq!(typed("a\n"), Some(Choice::Approve));
        assert_eq!(typed("R\n"), Some(Choice::Revise));
        assert_eq!(typed("↓↓↓↓\n"), Some(Choice::Edit));
        assert_eq!(typed("approve\n"), Some(Choice::Approve));
        assert_eq!(typed("as\n"), Some(Choice::Stop));
        assert_eq!(typed("↑\n"), Some(Choice::Stop));
    }

    #[test]
    fn enter_alone_a_letter_alone_and_stray_typing_decide_nothing() {
        for text in ["\n\n", "a", "a \n", "ls -la\n", "git commit -a\n", "\x1b[200~a\n\x1b[201~\n"] {
            assert_eq!(typed(text), None, "{text:?}");
        }
        assert_eq!(typed("oops\na\n"), Some(Choice::Approve));
    }

    #[test]
    fn the_last_draft_cannot_be_revised() {
        let review = Review::default();
        let choices = Menu::new(&Screen::of(&review), AfterApproval::Print, 0, false).choices;
        assert_eq!(choices, [Choice::Approve, Choice::Source, Choice::View, Choice::Edit, Choice::Stop]);
    }

    #[test]
    fn in_every_window_the_whole_summary_shows_or_approval_is_refused() {
        let review = Review::default();
        let screen = Screen::of(&review);
        let menu = Menu::new(&screen, AfterApproval::Print, 0, true);
        for (width, height) in (2..50).flat_map(|width| (0..12).map(move |height| (width, height))) {
            let look = Look { colour: false, width };
            let rows = menu.render(look, height);
            let is_shown = rows.len() <= height && rows.starts_with(&screen.summary(look));
            assert_eq!(menu.allows(Choice::Approve, look, height), is_shown, "{width}x{height}");
            assert!(menu.allows(Choice::Stop, look, height));
        }
    }
}
