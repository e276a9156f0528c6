//! The choices of a review. None is selected at first, so no single key decides anything.

use std::io;

use console::Key;
use rustix::process::Signal;
use xmd_actors::questions::Review;

use super::Tty;
use super::look::{ACCENT, FAINT, Look, PLAIN, STRONG};
use super::prompts::{Dialogue, Prompts};

const CTRL_D: Key = Key::Char('\x04');
const CTRL_Z: Key = Key::Char('\x1a');

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Approve,
    Revise,
    Edit,
    Stop,
}

impl Choice {
    /// Its key, its name and what it does.
    fn words(self) -> (char, &'static str, &'static str) {
        match self {
            Self::Approve => ('a', "Approve", "accept this Plan as it stands"),
            Self::Revise => ('r', "Request changes", "tell the agent what to change"),
            Self::Edit => ('e', "Edit", "change it yourself, in your editor"),
            Self::Stop => ('s', "Stop", "end with no Plan"),
        }
    }
}

pub struct Menu {
    choices: Vec<Choice>,
    selected: Option<usize>,
    /// The letters so far. Unless they spell a choice, the person is typing something else, which must not choose.
    typed: String,
}

impl Menu {
    pub fn new(review: &Review) -> Self {
        let approve = review.can_approve().then_some(Choice::Approve);
        let revise = review.can_revise.then_some(Choice::Revise);
        let choices = approve.into_iter().chain(revise).chain([Choice::Edit, Choice::Stop]).collect();
        Self { choices, selected: None, typed: String::new() }
    }

    pub fn ask(mut self, tty: &Tty) -> io::Result<Choice> {
        tty.discard_input()?;
        if tty.reads_keys() { self.by_keys(tty) } else { self.by_lines(&mut Prompts::new(tty)) }
    }

    fn by_keys(&mut self, tty: &Tty) -> io::Result<Choice> {
        let (prompts, term) = (Prompts::new(tty), tty.term());
        loop {
            prompts.write(&self.render(prompts.look()))?;
            term.hide_cursor()?;
            let key = term.read_key_raw()?;
            term.clear_last_lines(self.choices.len() + 1)?;
            match key {
                Key::CtrlC => return tty.signal(Signal::INT).and(Err(io::ErrorKind::Interrupted.into())),
                CTRL_D => return Err(io::ErrorKind::UnexpectedEof.into()),
                CTRL_Z => tty.step_aside(|| term.show_cursor().and_then(|()| suspend(tty)))??,
                key => {
                    if let Some(choice) = self.press(&key) {
                        term.show_cursor()?;
                        prompts.write(&prompts.look().paint(&ACCENT, &format!("❯ {}", choice.words().1)))?;
                        return prompts.write("\n").map(|()| choice);
                    }
                }
            }
        }
    }

    fn by_lines(&self, prompts: &mut Prompts) -> io::Result<Choice> {
        loop {
            prompts.write(&self.render(prompts.look()).replace(" or ↑↓", ""))?;
            if let Some(index) = self.spelled(prompts.line()?.trim()) {
                return Ok(self.choices[index]);
            }
        }
    }

    fn press(&mut self, key: &Key) -> Option<Choice> {
        let count = self.choices.len();
        let mut typed = std::mem::take(&mut self.typed);
        self.selected = match key {
            Key::Enter if self.selected.is_some() => return self.selected.map(|index| self.choices[index]),
            Key::ArrowDown | Key::Tab => Some(self.selected.map_or(0, |index| (index + 1) % count)),
            Key::ArrowUp | Key::BackTab => Some((self.selected.unwrap_or(0) + count - 1) % count),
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
        self.choices.iter().position(|choice| !text.is_empty() && starts(choice.words().1))
    }

    /// One row for the keys and one for each choice. None may wrap, or it could not be cleared.
    fn render(&self, look: Look) -> String {
        let astray = self.selected.is_none() && !self.typed.is_empty();
        let keys = if astray { "↑↓ to move, then Enter" } else { "a letter or ↑↓, then Enter" };
        let title = format!("{}{}", look.paint(&ACCENT, "? "), look.paint(&STRONG, "Your decision"));
        let mut rows = vec![format!("{title}  {}", look.paint(&FAINT, keys))];
        for (index, choice) in self.choices.iter().enumerate() {
            let (key, name, effect) = choice.words();
            let (pointer, style) = if self.selected == Some(index) { ('❯', ACCENT.bold()) } else { (' ', PLAIN) };
            let key = look.paint(&ACCENT, &format!("{pointer} {key}"));
            rows.push(format!("{key}  {} {}", look.paint(&style, &format!("{name:16}")), look.paint(&FAINT, effect)));
        }
        rows.iter().map(|row| format!("{}\n", console::truncate_str(row, look.width.saturating_sub(1), "…"))).collect()
    }
}

/// Returns once the job is in the foreground again.
fn suspend(tty: &Tty) -> io::Result<()> {
    tty.signal(Signal::TSTP)?;
    // Another thread may take the signal, and this one must not change the modes before the process has stopped.
    std::thread::sleep(std::time::Duration::from_millis(100));
    tty.discard_input()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn menu() -> Menu {
        let mut review = Review::default();
        review.can_revise = true;
        Menu::new(&review)
    }

    fn typed(text: &str) -> Option<Choice> {
        let mut menu = menu();
        text.chars().find_map(|letter| {
            menu.press(&match letter {
                '\n' => Key::Enter,
                '↓' => Key::ArrowDown,
                '↑' => Key::ArrowUp,
                _ => Key::Char(letter),
            })
        })
    }

    #[test]
    fn a_letter_or_an_arrow_selects_and_enter_decides() {
        assert_eq!(typed("a\n"), Some(Choice::Approve));
        assert_eq!(typed("R\n"), Some(Choice::Revise));
        assert_eq!(typed("↓↓↓\n"), Some(Choice::Edit));
        assert_eq!(typed("approve\n"), Some(Choice::Approve));
        assert_eq!(typed("as\n"), Some(Choice::Stop));
        assert_eq!(typed("↑\n"), Some(Choice::Stop));
    }

    #[test]
    fn enter_alone_a_letter_alone_and_stray_typing_decide_nothing() {
        for text in ["\n\n", "a", "a \n", "ls -la\n", "git commit -a\n"] {
            assert_eq!(typed(text), None, "{text:?}");
        }
        assert_eq!(typed("oops\na\n"), Some(Choice::Approve));
    }

    #[test]
    fn the_last_draft_cannot_be_revised() {
        assert_eq!(Menu::new(&Review::default()).choices, [Choice::Approve, Choice::Edit, Choice::Stop]);
    }

    #[test]
    fn no_row_wraps_in_a_narrow_window() {
        let rendered = menu().render(Look { colour: true, width: 24 });
        assert_eq!(rendered.lines().filter(|row| console::measure_text_width(row) < 24).count(), 5);
    }
}
