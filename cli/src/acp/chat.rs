//! An `<Elicit>` for an editor that shows no forms: the terminal's form, with a prompt for each line.

use std::{io, mem};

use serde_json::Value as Json;
use tokio::sync::{mpsc, oneshot};
use xmd_actors::questions::Question;
use xmd_actors::visible;

use super::editor::{Editor, unanswered};
use super::markdown;
use crate::base::Ending;
use crate::base::form::{self, Dialogue};

/// Stands for a blank line, which no editor sends.
const BLANK: &str = "-";

pub async fn ask(editor: &mut Editor, question: &Question) -> Result<Json, Ending> {
    let (question, (asking, mut asked)) = (question.clone(), mpsc::channel(1));
    let filled = tokio::task::spawn_blocking(move || form::ask(&mut Chat { unsaid: String::new(), asking }, &question));
    while let Some((text, reply)) = asked.recv().await {
        let _ = reply.send(editor.answer_to(&text).await?);
    }
    let answer = filled.await.map_err(io::Error::from).flatten();
    answer.map_err(|error| unanswered(format!("the question could not be asked: {error}")))
}

struct Chat {
    unsaid: String,
    asking: mpsc::Sender<(String, oneshot::Sender<String>)>,
}

impl Chat {
    fn list(&mut self, items: &[String], advice: &str) {
        self.unsaid.extend(items.iter().map(|item| format!("- {}\n", markdown::code(item))));
        self.unsaid += &format!("\n{advice}\n\n");
    }
}

impl Dialogue for Chat {
    fn introduce(&mut self, message: &str) -> io::Result<()> {
        let advice =
            format!("Answer in your next prompt. `{BLANK}` takes the default, or leaves out what is optional.");
        self.unsaid += &format!("{}\n\n{advice}\n\n", visible(message.trim()));
        Ok(())
    }

    fn label(&mut self, name: &str, hint: &str, description: Option<&str>) -> io::Result<()> {
        let hint = if hint.is_empty() { String::new() } else { format!(" ({})", markdown::text(hint)) };
        let description = description.map(|text| format!(": {}", markdown::text(text))).unwrap_or_default();
        self.unsaid += &format!("**{}**{hint}{description}\n\n", markdown::text(name));
        Ok(())
    }

    fn complain(&mut self, problem: &str) -> io::Result<()> {
        self.unsaid += &format!("{}\n\n", markdown::text(problem));
        Ok(())
    }

    fn line(&mut self) -> io::Result<String> {
        let (reply, line) = oneshot::channel();
        self.asking.blocking_send((mem::take(&mut self.unsaid), reply)).map_err(io::Error::other)?;
        let line = line.blocking_recv().map_err(io::Error::other)?;
        Ok(if line == BLANK { String::new() } else { line })
    }

    fn choose(&mut self, items: &[String], default: Option<usize>) -> io::Result<usize> {
        loop {
            let usual = default.map(|index| format!(" The default is {}.", markdown::code(&items[index])));
            self.list(items, &format!("Write one of these.{}", usual.unwrap_or_default()));
            let line = self.line()?;
            if let Some(chosen) = position(items, &line).or(default.filter(|_| line.is_empty())) {
                return Ok(chosen);
            }
        }
    }

    fn choose_many(&mut self, items: &[String], checked: &[bool]) -> io::Result<Vec<usize>> {
        loop {
            self.list(items, "Write any of these, with commas or line breaks between them.");
            let line = self.line()?;
            if line.is_empty() {
                return Ok((0..items.len()).filter(|index| checked[*index]).collect());
            }
            let split_at = |separator| line.split(separator).map(|name| position(items, name)).collect::<Option<_>>();
            if let Some(chosen) = split_at('\n').or_else(|| split_at(',')) {
                return Ok(chosen);
            }
        }
    }
}

fn position(items: &[String], name: &str) -> Option<usize> {
    let name = name.trim();
    let exact = items.iter().position(|item| item == name);
    exact.or_else(|| items.iter().position(|item| item.eq_ignore_ascii_case(name)))
}
