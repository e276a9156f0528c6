//! Shows a step's events to a person.

use std::io::{self, IsTerminal};

use xmd_actors::front_end::TestReport;
use xmd_actors::questions::Question;
use xmd_actors::report::StepKind;
use xmd_actors::{Event, visible};

use super::progress::StatusLine;
use super::steps;
use super::styled_markdown::Styler;
use crate::base::{Ending, Spacing, colour_wanted, rendered, words, write};

/// How a document's text is printed.
pub enum Printing {
    Plain,
    Styled(Styler),
    OnStderr,
    Not,
}

impl Printing {
    pub fn unless_raw(raw: bool) -> Self {
        if !raw && io::stdout().is_terminal() && colour_wanted() {
            Self::Styled(Styler::default())
        } else {
            Self::Plain
        }
    }
}

pub struct Reporter {
    /// The `<Test>`s that have ended.
    pub tests: Vec<TestReport>,
    printing: Printing,
    /// Set if steps are named, to keep their lines apart from the output.
    spacing: Option<Spacing>,
    /// Whether the document's text goes through `spacing`.
    is_tidied: bool,
    status: StatusLine,
    /// Until the first phase has named it.
    agent: Option<String>,
}

impl Reporter {
    pub fn new(printing: Printing) -> Self {
        Self { tests: Vec::new(), printing, spacing: None, is_tidied: false, status: StatusLine::new(), agent: None }
    }

    pub fn naming_agent(self, name: &str) -> Self {
        Self { agent: Some(visible(name).into_owned()), ..self }
    }

    /// At a terminal, names each step, and unless `raw` drops the runs of blank lines.
    pub fn name_steps(&mut self, raw: bool) {
        self.spacing = io::stderr().is_terminal().then(Spacing::new);
        self.is_tidied = !raw && io::stdout().is_terminal();
    }

    pub fn clear_status(&self) {
        self.status.clear();
    }

    pub async fn show_unseen_warnings(&self, question: &Question) {
        if let Some(warnings) = words::unseen_warnings(question) {
            self.note(&warnings).await;
        }
    }

    pub async fn show(&mut self, event: Event) -> Result<(), Ending> {
        match (self.spaced(event), &mut self.printing) {
            (Event::Checkpointing, _) if self.spacing.is_some() => {
                self.start_own_line().await;
                self.status.phase("Taking a checkpoint")
            }
            (Event::Step(step), _) if self.spacing.is_some() => {
                self.status.clear();
                self.start_own_line().await;
                self.note(&steps::line(&step)).await
            }
            (Event::Notice(notice), _) => {
                self.start_own_line().await;
                self.note(&format!("xmd: {}", visible(&notice))).await
            }
            (Event::Output(text), Printing::Plain) => write(tokio::io::stdout(), &text).await?,
            (Event::Output(text), Printing::Styled(styler)) => write(tokio::io::stdout(), &styler.push(&text)).await?,
            (Event::Stderr(text), _) | (Event::Output(text), Printing::OnStderr) => {
                drop(write(tokio::io::stderr(), &text).await)
            }
            (Event::Warning(warning), _) => self.note(rendered(&[*warning]).trim_end()).await,
            (Event::Replaying, _) => {
                self.note("xmd: replaying the history: what it recorded is not done or asked again").await
            }
            (Event::Detail(detail), _) => self.note(&words::detail(&detail)).await,
            (Event::Phase(phase), _) => match self.agent.take() {
                Some(agent) => self.status.phase(&format!("{phase} with {agent}")),
                None => self.status.phase(&phase.to_string()),
            },
            (Event::Test(test), _) => self.tests.push(*test),
            _ => {}
        }
        Ok(())
    }

    /// Follows what reaches the screen, and takes the runs of blank lines out of the document's text.
    fn spaced(&mut self, event: Event) -> Event {
        let Some(spacing) = &mut self.spacing else { return event };
        match &event {
            Event::Output(text) if self.is_tidied => return Event::Output(spacing.push(text)),
            Event::Output(text) if io::stdout().is_terminal() => spacing.note(text),
            Event::Stderr(text) => spacing.note(text),
            Event::Step(step) => spacing.is_verbatim = step.kind == StepKind::Command,
            Event::StepEnded(_) => spacing.is_verbatim = false,
            _ => {}
        }
        event
    }

    pub async fn start_own_line(&mut self) {
        if self.spacing.as_mut().is_some_and(Spacing::is_in_mid_line) {
            self.note("").await;
        }
    }

    /// Long text can fill a pipe, and waiting for that must not keep an interrupt from being seen.
    async fn note(&self, text: &str) {
        match io::stderr().is_terminal() {
            true => self.status.print(text),
            false => drop(write(tokio::io::stderr(), &format!("{text}\n")).await),
        }
    }
}
