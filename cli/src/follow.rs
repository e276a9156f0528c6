//! Follows one invocation to its end: shows its events, asks its questions, and passes on an interrupt.

use std::io::IsTerminal;
use std::os::fd::AsFd;

use serde_json::json;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use xmd_actors::agents::Usage;
use xmd_actors::report::{RunReport, StepKind};
use xmd_actors::{Detail, Event, Failure, Finished, Invocation, Phase, Rehearsal, TestReport, visible};

use crate::ending::{Ending, rendered};
use crate::json;
use crate::setup::Setup;
use crate::terminal::steps::{self, Spacing};
use crate::terminal::styled_markdown::Styler;
use crate::terminal::{StatusLine, colour_wanted};
use crate::unix::write_without_waiting;

/// What an invocation has come to, event by event.
#[derive(Default)]
pub struct Tally {
    pub turns: u32,
    /// Those that a history replayed.
    pub earlier_turns: u32,
    pub requests: u32,
    pub usage: Option<Usage>,
    pub tests: Vec<TestReport>,
}

impl Tally {
    pub fn count(&mut self, event: &Event) {
        match event {
            Event::Phase(Phase::Request(count)) => self.requests = *count,
            Event::Test(report) => self.tests.push((**report).clone()),
            Event::Turn(usage) | Event::ReplayedTurn(usage) => {
                *(if matches!(event, Event::Turn(_)) { &mut self.turns } else { &mut self.earlier_turns }) += 1;
                if let Some(usage) = usage {
                    let total = self.usage.get_or_insert_default();
                    total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
                    total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
                }
            }
            _ => {}
        }
    }
}

/// How a document's text is printed.
pub enum Printing {
    Plain,
    Styled(Styler),
    OnStderr,
    Not,
}

impl Printing {
    pub fn unless_raw(raw: bool) -> Self {
        if !raw && std::io::stdout().is_terminal() && colour_wanted() {
            Self::Styled(Styler::default())
        } else {
            Self::Plain
        }
    }
}

pub struct Follower {
    pub tally: Tally,
    pub report: Option<RunReport>,
    pub rehearsal: Option<Rehearsal>,
    printing: Printing,
    /// Set if steps are named, to keep their lines apart from the output.
    spacing: Option<Spacing>,
    /// Whether the document's text goes through `spacing`.
    is_tidied: bool,
    status: StatusLine,
    has_named_agent: bool,
}

impl Follower {
    pub fn new(printing: Printing) -> Self {
        Self {
            tally: Tally::default(),
            report: None,
            rehearsal: None,
            printing,
            spacing: None,
            is_tidied: false,
            status: StatusLine::new(),
            has_named_agent: false,
        }
    }

    /// At a terminal, names each step, and unless `raw` drops the runs of blank lines.
    pub fn naming_steps(self, raw: bool) -> Self {
        let spacing = (std::io::stderr().is_terminal() && !json::is_on()).then(Spacing::new);
        Self { spacing, is_tidied: !raw && std::io::stdout().is_terminal(), ..self }
    }

    /// Returns only once the invocation has been torn down, whatever stops it.
    pub async fn follow(&mut self, mut invocation: Invocation, setup: &mut Setup) -> Result<Finished, Ending> {
        let (canceller, interrupts) = (invocation.canceller(), setup.interrupts.clone());
        let mut cut_short = None;
        loop {
            let shown = tokio::select! {
                biased;
                interrupt = interrupts.first(), if cut_short.is_none() => Err(Ending::Interrupted(interrupt)),
                event = invocation.next_event() => match event {
                    Some(event) if cut_short.is_some() && !is_part_of_ending(&event) => Ok(()),
                    Some(event) => interrupts.during(self.show(event, setup)).await,
                    None => break,
                },
                Some((question, _printing)) = setup.announcements.next(), if cut_short.is_none() => {
                    interrupts.during(json::question(question)).await
                }
                request = setup.desk.next(), if cut_short.is_none() => {
                    self.status.clear();
                    request.into_iter().for_each(|request| setup.desk.open(request));
                    Ok(())
                }
            };
            if let Err(ending) = shown {
                cut_short.get_or_insert(ending);
                canceller.cancel();
            }
        }
        self.status.clear();
        setup.desk.close();
        self.report = invocation.report().cloned();
        self.rehearsal = invocation.rehearsal().cloned();
        if self.report.as_ref().is_some_and(|report| report.failure.is_some() || !report.changes.is_empty()) {
            self.start_own_line().await;
        }
        if let Some(report) = self.report.clone().filter(|_| json::is_on())
            && let Err(ending) = interrupts.during(json::report(report, self.rehearsal.clone())).await
        {
            cut_short.get_or_insert(ending);
        }
        match (invocation.outcome().await.inspect(json::keep), cut_short) {
            (Err(failure @ Failure::Teardown { .. }), _) | (Err(failure), None) => Err(Ending::Job(failure)),
            // A Plan that was approved just before the interrupt must not be lost to it.
            (Ok(finished), ending) if ending.is_none() || !finished.output.is_empty() => Ok(finished),
            (_, ending) => Err(ending.unwrap_or(Ending::Job(Failure::Cancelled))),
        }
    }

    async fn show(&mut self, event: Event, setup: &Setup) -> Result<(), Ending> {
        self.tally.count(&event);
        if json::is_on() {
            return json::event(&event).await;
        }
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
            (Event::Notice(notice), _) => self.notice(&notice).await?,
            (Event::Output(text), Printing::Plain) => write(tokio::io::stdout(), &text).await?,
            (Event::Output(text), Printing::Styled(styler)) => write(tokio::io::stdout(), &styler.push(&text)).await?,
            (Event::Stderr(text), _) | (Event::Output(text), Printing::OnStderr) => {
                drop(write(tokio::io::stderr(), &text).await)
            }
            (Event::Warning(warning), _) => self.note(rendered(&[*warning]).trim_end()).await,
            (Event::Replaying, _) => {
                self.note("xmd: replaying the history: what it recorded is not done or asked again").await
            }
            (Event::Detail(detail), _) => self.note(&describe(&detail)).await,
            (Event::Phase(phase), _) if std::mem::replace(&mut self.has_named_agent, true) => {
                self.status.phase(&phase.to_string())
            }
            (Event::Phase(phase), _) => self.status.phase(&format!("{phase} with {}", visible(setup.agent_name()))),
            _ => {}
        }
        Ok(())
    }

    /// Follows what reaches the screen, and takes the runs of blank lines out of the document's text.
    fn spaced(&mut self, event: Event) -> Event {
        let Some(spacing) = &mut self.spacing else { return event };
        match &event {
            Event::Output(text) if self.is_tidied => return Event::Output(spacing.push(text)),
            Event::Output(text) if std::io::stdout().is_terminal() => spacing.note(text),
            Event::Stderr(text) => spacing.note(text),
            Event::Step(step) => spacing.is_verbatim = step.kind == StepKind::Command,
            Event::StepEnded(_) => spacing.is_verbatim = false,
            _ => {}
        }
        event
    }

    async fn start_own_line(&mut self) {
        if self.spacing.as_mut().is_some_and(Spacing::is_in_mid_line) {
            self.note("").await;
        }
    }

    async fn notice(&mut self, notice: &str) -> Result<(), Ending> {
        self.start_own_line().await;
        self.note(&format!("xmd: {}", visible(notice))).await;
        Ok(())
    }

    /// Long text can fill a pipe, and waiting for that must not keep an interrupt from being seen.
    async fn note(&self, text: &str) {
        match std::io::stderr().is_terminal() {
            true => self.status.print(text),
            false => drop(write(tokio::io::stderr(), &format!("{text}\n")).await),
        }
    }
}

/// Whether it is still shown once the job has been cut short.
fn is_part_of_ending(event: &Event) -> bool {
    matches!(event, Event::Notice(_) | Event::StepEnded(_))
}

pub async fn write(mut stream: impl AsyncWrite + AsFd + Unpin, text: &str) -> Result<(), Ending> {
    // The stream hands every write to a thread, which only one that has to wait needs.
    let rest = &text.as_bytes()[write_without_waiting(stream.as_fd(), text.as_bytes())..];
    if rest.is_empty() {
        return Ok(());
    }
    stream.write_all(rest).await.map_err(Ending::of_output)?;
    stream.flush().await.map_err(Ending::of_output)
}

/// What `--verbose` shows. Quoted text has a margin, so that none of it can pass for progress.
pub fn describe(detail: &Detail) -> String {
    let quoted = |text: &str| visible(text).lines().map(|line| format!("\n  | {line}")).collect::<String>();
    match detail {
        Detail::Request(request, Ok(result)) => {
            format!("Request:{}\nResult:{}", quoted(request), quoted(&json!(result).to_string()))
        }
        Detail::Request(request, Err(refusal)) => {
            format!("Request:{}\nRefusal:{}", quoted(request), quoted(&json!({"refusal": refusal}).to_string()))
        }
        Detail::Draft(draft) => format!("Draft:{}", quoted(draft)),
        Detail::Diagnostics(diagnostics) if diagnostics.is_empty() => "The check found no problems.".into(),
        Detail::Diagnostics(diagnostics) => rendered(diagnostics).trim_end().to_owned(),
        _ => String::new(),
    }
}
