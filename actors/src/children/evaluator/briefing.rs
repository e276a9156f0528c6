//! Makes the briefing for one Prompt, from a survey that other Plans may share.

use std::sync::Arc;

use xmd_runtime::files::{Lookup, WorkspacePath};
use xmd_runtime::protocol::{Directory, EffectResult, InspectRequest};

use super::root_world::RootWorld;
use crate::children::{ControlMessage, ask};

impl RootWorld<'_> {
    pub(super) async fn make_briefing(&self, prompt: Arc<str>, directory: &Directory) -> EffectResult<Arc<str>> {
        let control = &self.root.recipients.control;
        let make = async || ask(control, |reply| ControlMessage::Survey(directory.clone(), reply)).await;
        let survey = match self.briefing_ticket.take() {
            Some(ticket) => ticket.survey(&self.workspace.project.privacy, make).await?,
            None => make().await?,
        };
        let searched = survey.clone();
        let mut matches = self.root.workers.sized(survey.weight(), move || searched.matching(&prompt)).await?;

        let unmeasured = matches.iter().filter(|(_, size)| size.is_none());
        let mut request = InspectRequest::new(unmeasured.flat_map(|(path, _)| WorkspacePath::parse(path)).collect(), 0);
        if !request.paths.is_empty() {
            request.access.generated = true;
            request.directory = directory.clone();
            let lookups = ask(control, |reply| ControlMessage::Compare(request, reply)).await?;
            for (path, size) in &mut matches {
                if let Some(Lookup::Found(entry)) = lookups.get(path) {
                    *size = entry.size();
                }
            }
        }
        Ok(survey.briefing(&matches).into())
    }
}
