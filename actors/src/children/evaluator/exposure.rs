//! Holds a draft that changes `.gitignore` or `.xmdignore` to the rules as it would leave them.

use std::path::Path;

use xmd_runtime::base::Diagnostic;
use xmd_runtime::check::{ChangedRules, HiddenFiles};
use xmd_runtime::files::Lookups;
use xmd_runtime::protocol::{Directory, EffectResult, InspectRequest, ReadEffects};

use super::approval::Checked;
use super::root_world::RootWorld;

impl RootWorld<'_> {
    /// The files of the project that git takes further rules from.
    pub(super) async fn excludes_files(&self, directory: &Directory) -> EffectResult<Vec<String>> {
        if self.workspace.has_provider {
            return Ok(Vec::new());
        }
        let (workspace, directory) = (self.workspace.clone(), directory.clone());
        Ok(self.root.look_up(move || workspace.private_files(&directory).excludes_files()).await?)
    }

    /// The problems of a draft whose files have been `seen` with an agent's authority. It gives both back.
    pub(super) async fn exposures_under_new_rules(
        &self,
        checked: Box<Checked>,
        seen: Lookups,
        directory: &Directory,
        is_late: impl Fn() -> bool + Send + 'static,
    ) -> EffectResult<(Vec<Diagnostic>, Box<Checked>, Lookups)> {
        let request = InspectRequest::new(checked.outline.named_paths(), InspectRequest::MAX_BYTES);
        let lookups = self.inspect(InspectRequest { directory: directory.clone(), ..request }).await?;
        let (workspace, directory) = (self.workspace.clone(), directory.clone());
        let judge = move || {
            let files = workspace.private_files(&directory);
            let others = files.under(files.directory());
            let others = others.iter().filter_map(|file| files.path_inside(file)?.to_str().map(str::to_owned));
            // What there is no time to judge counts as exposed.
            let are_hidden = |rules: &ChangedRules, paths: &[&str]| match is_late() {
                true => vec![false; paths.len()],
                false => files.would_be_hidden(rules.clone(), paths.iter().map(Path::new)),
            };
            let moved = HiddenFiles::moved_by(&checked.program.document().source, &checked.outline, &seen);
            (moved.exposures_under_new_rules(others, &lookups, &are_hidden), checked, seen)
        };
        Ok(self.root.look_up(judge).await?)
    }
}
