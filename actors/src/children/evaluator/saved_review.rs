//! The review of a saved Plan. No agent takes part, so the preview has every file, as `xmd diff` does.

use std::sync::Arc;

use xmd_runtime::base::{EffectError, Failure, NoPlan};
use xmd_runtime::check::{Outline, Program, preview};
use xmd_runtime::plan::review_question;
use xmd_runtime::protocol::{AskEffects, Decision, Review};
use xmd_runtime::syntax::{Document, Source};

use super::approval::{Checked, Compared};
use super::root_world::RootWorld;

impl RootWorld<'_> {
    /// Gives the approved text, which is `text` unless the reviewer has edited it.
    pub(super) async fn review_saved(&self, name: &str, mut text: String) -> Result<String, Failure> {
        let mut last = None;
        loop {
            let mut review = self.review_of(name, text.as_str().into()).await?;
            review.follow(last.as_ref());
            last = Some(review.clone());
            let problems = (!review.can_approve()).then(|| review.diagnostics.clone());
            let answer = self.ask(Box::new(review_question(review)), None).await.map_err(|error| match error {
                EffectError::Refused(refusal) => Failure::Unanswered(refusal.message),
                EffectError::Terminal(failure) => failure,
            })?;
            match answer.decision() {
                Some(Decision::Approve) => return Ok(text),
                Some(Decision::Edit { draft }) => text = draft,
                _ => return Err(problems.map_or(NoPlan::Stopped, NoPlan::Problems).into()),
            }
        }
    }

    async fn review_of(&self, name: &str, draft: Arc<str>) -> Result<Review, Failure> {
        let source = Source::new(name, draft.to_string());
        let (workspace, profile) = (self.workspace.clone(), self.profile.clone());
        let check = move || {
            let program = Program::check(Document::parse(source), &workspace.library());
            let report = program.report(profile.as_deref());
            let outline = if report.passed() {
                Outline::of(&program, profile.as_deref(), None, None)
            } else {
                Outline::default()
            };
            (program, report, outline)
        };
        let (program, report, mut outline) = self.root.look_up(check).await?;
        let lookups = self.approver().look_up_all(&mut outline).await?;
        let compare = move || (preview(&outline, &lookups), outline, lookups);
        let (preview, outline, lookups) = self.root.workers.run(compare).await?;

        let mut review = Review::default();
        review.draft = draft.to_string();
        review.number = 1;
        review.diagnostics = [&report.diagnostics[..], &preview.conflicts].concat();
        review.actions = report.actions;
        review.preview = preview;
        let compared = Some(Compared { lookups, may_be_hidden: true });
        self.last_checked.set(Some(Box::new(Checked { draft, program, outline, compared })));
        Ok(review)
    }
}
