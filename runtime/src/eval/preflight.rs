//! Stops a run whose changes cannot be made or are not the approved ones, before it has done anything.

use super::{RenderContext, Stop};
use crate::base::{Diagnostic, Failure};
use crate::check::{Outline, Position, preview};
use crate::files::{FileEntry, Lookup, Lookups, Presence};
use crate::protocol::InspectRequest;
use crate::syntax::Node;

impl RenderContext<'_> {
    /// Whether the run is about to do its first work. Under a history that is where the records end.
    pub(super) fn is_preflight_due(self) -> bool {
        self.run.awaits_preflight.get() && !self.run.is_replaying()
    }

    /// Previews all that is left, from `next` on.
    pub(super) async fn preflight(self, next: &Node) -> Result<(), Stop> {
        let run = self.run;
        run.awaits_preflight.set(false);
        let world = run.world().await;
        world.require_approved_change(world.changed_files()).await?;

        let callers = std::iter::successors(self.invocation, |invocation| invocation.caller.invocation);
        let from: Position =
            std::iter::once(next.span().start).chain(callers.map(|invocation| invocation.element.span.start)).collect();

        let (program, profile, props) = (run.program.clone(), run.settings.profile.clone(), run.props.clone());
        let outline = move || Outline::of(&program, profile.as_deref(), Some(&props), Some(from)).for_preflight();
        let mut outline = run.workers.run(outline).await?;
        if !outline.changes_files() {
            return Ok(());
        }
        Box::pin(outline.expand(world, &None)).await?;
        let lookups = world.inspect(InspectRequest::new(outline.named_paths(), InspectRequest::MAX_BYTES)).await?;
        world.expect_changes(existing_files(&lookups));
        let mut conflicts = run.workers.run(move || preview(&outline, &lookups).conflicts).await?;
        conflicts.retain(Diagnostic::is_error);
        if conflicts.is_empty() { Ok(()) } else { Err(Failure::Document(conflicts).into()) }
    }
}

/// Only those that were read, which bounds their size.
fn existing_files(lookups: &Lookups) -> Vec<String> {
    let path = |lookup: &Lookup| match lookup {
        Lookup::Found(FileEntry { path, presence: Presence::Read(_), .. }) => Some(path.clone()),
        _ => None,
    };
    lookups.values().filter_map(path).collect()
}
