//! Follows a step at the command line: shows its updates, asks its questions, and passes on an interrupt.

use serde_json::Value as Json;
use xmd_actors::questions::Question;
use xmd_actors::workflow::{Step, Update};

use super::asker::Asker;
use super::json::JsonReporter;
use super::reporter::Reporter;
use crate::base::{Ending, Interrupts};

/// What the steps of one command share.
pub struct Console<'a> {
    pub interrupts: Interrupts,
    pub asker: Asker,
    /// Under `--json` it takes the place of the reporter for people.
    pub json: Option<&'a mut JsonReporter>,
}

impl Console<'_> {
    /// Returns only once the step has been torn down. Beside its outcome is what cut it short, if anything did.
    pub async fn follow<T>(&mut self, mut step: Step<'_, T>, reporter: &mut Reporter) -> (T, Option<Ending>) {
        let interrupts = self.interrupts.clone();
        let mut cut_short = None;
        loop {
            let taken = tokio::select! {
                biased;
                ending = interrupts.first(), if cut_short.is_none() => Err(ending),
                _ = self.asker.answered() => Ok(()),
                update = step.next() => match update {
                    Some(update) => interrupts.during(self.take(update, reporter)).await,
                    None => break,
                },
            };
            if let Err(ending) = taken {
                cut_short.get_or_insert(ending);
                step.cancel();
            }
        }
        reporter.clear_status();
        self.asker.close();
        (step.outcome().await, cut_short)
    }

    /// Asks a question of the command's own, while no step is under way.
    pub async fn ask(&mut self, question: Question) -> Result<Json, Ending> {
        if let Some(json) = &self.json {
            self.interrupts.during(json.question(&question)).await?;
        }
        self.asker.ask(question, &self.interrupts).await
    }

    async fn take(&mut self, update: Update, reporter: &mut Reporter) -> Result<(), Ending> {
        match (update, &self.json) {
            (Update::Event(event), Some(json)) => json.event(&event).await?,
            (Update::Event(event), None) => reporter.show(event).await?,
            (Update::Answered(question), Some(json)) => json.question(&question).await?,
            (Update::Answered(question), None) => reporter.show_unseen_warnings(&question).await,
            (Update::Question(question, responder), json) => {
                if let Some(json) = json {
                    json.question(&question).await?;
                }
                reporter.clear_status();
                self.asker.open_question(*question, responder).await;
            }
            (Update::Permission(request, responder), _) => {
                reporter.clear_status();
                self.asker.open_permission(request, responder).await;
            }
            _ => {}
        }
        Ok(())
    }
}
