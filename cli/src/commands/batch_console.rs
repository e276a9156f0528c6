//! What the tasks of a batch share: the terminal, at which they take turns, and the signal to stop.

use std::cell::Cell;
use std::io::{self, IsTerminal};

use serde_json::json;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;
use xmd_actors::workflow::{Step, Update};
use xmd_actors::{Event, Failure, Host, Phase, visible};

use super::batch_file::Line;
use super::batch_row::{Row, Status};
use crate::base::{Ending, Interrupts, words, write};
use crate::terminal::{AfterApproval, Answered, BatchBar, Console, Occasion};

/// A write crosses to another thread and back, so rows that are ready together share one.
const ROWS_A_WRITE: usize = 64;

pub struct BatchConsole<'a> {
    host: Host,
    /// Whoever asks a question has it until that is answered. The others queue.
    console: Mutex<Console<'a>>,
    interrupts: Interrupts,
    is_a_person: bool,
    bar: BatchBar,
    pub stopping: CancellationToken,
    cut_short: Cell<Option<Ending>>,
}

/// One task's turn at the terminal. The bar is back when it ends.
pub struct Turn<'b, 'a> {
    pub console: MutexGuard<'b, Console<'a>>,
    bar: &'b BatchBar,
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        self.bar.show();
    }
}

impl<'a> BatchConsole<'a> {
    pub fn new(host: Host, console: Console<'a>, tasks: usize) -> Self {
        Self {
            host,
            interrupts: console.interrupts.clone(),
            is_a_person: console.asker.is_a_person(),
            console: Mutex::new(console),
            bar: BatchBar::new(tasks),
            stopping: CancellationToken::new(),
            cut_short: Cell::default(),
        }
    }

    /// Stops every task at the first interrupt, and never returns.
    pub async fn pass_on_interrupt(&self) {
        self.stop(self.interrupts.first().await);
        std::future::pending().await
    }

    fn stop(&self, ending: Ending) {
        self.cut_short.set(self.cut_short.take().or(Some(ending)));
        self.stopping.cancel();
        self.host.cancel_all();
    }

    /// Leaves the terminal as it was found, and gives what stopped the batch, if anything did.
    pub fn close(self) -> Option<Ending> {
        self.bar.clear();
        self.console.into_inner().asker.close();
        self.cut_short.into_inner()
    }

    /// Waits, unless the batch is stopped first.
    pub async fn wait_for<T>(&self, work: impl Future<Output = T>) -> Result<T, Ending> {
        self.stopping.run_until_cancelled(work).await.ok_or(Failure::Cancelled.into())
    }

    /// Waits for the terminal, and says there whose turn it is.
    pub async fn turn(&self, line: &Line) -> Result<Turn<'_, 'a>, Ending> {
        let console = self.wait_for(self.console.lock()).await?;
        if self.is_a_person {
            self.bar.clear();
            self.bar.print(&visible(&line.label()));
        }
        Ok(Turn { console, bar: &self.bar })
    }

    /// Takes a step's updates until it has been torn down.
    pub async fn follow<T>(&self, step: &mut Step<'_, T>, line: &Line, after_approval: AfterApproval, row: &mut Row) {
        if self.stopping.is_cancelled() {
            step.cancel();
        }
        let mut kept_turn = None;
        while let Some(update) = step.next().await {
            note(&update, row);
            match update {
                Update::Question(..) | Update::Permission(..) => {
                    kept_turn = Box::pin(self.ask(update, kept_turn.take(), line, after_approval)).await;
                }
                Update::Event(Event::Phase(Phase::Drafting(_) | Phase::Repairing(_))) => kept_turn = None,
                _ => {}
            }
        }
    }

    /// Gives the turn back if the reviewer has changed the draft. Another task's review would be taken for the result.
    async fn ask<'b>(
        &'b self,
        update: Update,
        kept_turn: Option<Turn<'b, 'a>>,
        line: &Line,
        after_approval: AfterApproval,
    ) -> Option<Turn<'b, 'a>> {
        let mut turn = match kept_turn {
            Some(turn) => turn,
            None => self.turn(line).await.ok()?,
        };
        let asker = &mut turn.console.asker;
        asker.occasion = Occasion { after_approval, directory: line.cwd.as_ref().map(|cwd| cwd.display().to_string()) };
        match update {
            Update::Question(question, responder) => asker.open_question(*question, responder).await,
            Update::Permission(request, responder) => asker.open_permission(request, responder).await,
            _ => return None,
        }
        (asker.answered().await == Answered::ReviewsAgain).then_some(turn)
    }

    /// Prints each row as it comes, and hands it on. With `is_for_table`, a terminal is spared the JSON.
    pub async fn print(&self, mut ended: UnboundedReceiver<Row>, is_for_table: bool, mut take: impl FnMut(Row)) {
        let shares_screen = io::stdout().is_terminal();
        let mut rows = Vec::new();
        while ended.recv_many(&mut rows, ROWS_A_WRITE).await > 0 {
            // Details stand next to their row.
            for together in rows.chunk_by(|_, next| next.details.is_empty()) {
                let details = &together[0].details;
                let is_on_screen = !details.is_empty() || shares_screen && !is_for_table;
                // Nothing may be written over an open review.
                let turn = if is_on_screen && self.is_a_person { Some(self.console.lock().await) } else { None };
                details.iter().for_each(|detail| self.bar.print(detail));
                let lines = || together.iter().map(|row| format!("{}\n", json!(row))).collect::<String>();
                if shares_screen && !is_for_table {
                    self.bar.print(visible(&lines()).trim_end());
                }
                drop(turn);
                if !shares_screen
                    && let Err(ending) = self.interrupts.during(write(tokio::io::stdout(), &lines())).await
                {
                    together.iter().for_each(Row::rescue);
                    self.stop(ending);
                }
            }
            rows.drain(..).for_each(&mut take);
        }
    }

    pub fn count(&self, row: &Row) {
        self.bar.advance(row.status <= Status::Approved);
    }
}

fn note(update: &Update, row: &mut Row) {
    let whose = |text: String| format!("Plan {}: {text}", visible(&row.id.to_string()));
    match update {
        Update::Event(Event::Detail(detail)) => row.details.push(whose(words::detail(detail))),
        Update::Answered(question) => row.details.extend(words::unseen_warnings(question).map(whose)),
        _ => {}
    }
    match (update, &mut row.task) {
        (Update::Event(Event::Notice(notice)), Some(task)) if !task.notes.contains(notice) => {
            task.notes.push(notice.clone())
        }
        (Update::Question(question, _) | Update::Answered(question), Some(task)) => {
            question.review.iter().for_each(|review| task.note_review(review))
        }
        _ => {}
    }
}
