//! Finds the earlier names of hidden files, under which git's history still has their text.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

use super::output::Item;
use super::{Reading, Stop, commands};

impl Reading<'_> {
    /// Those of the `gone` paths that were renamed to a hidden one, at once or step by step, in the commit `since` or later.
    pub(super) async fn renamed_to_hidden(
        &self,
        gone: &BTreeSet<String>,
        since: &str,
    ) -> Result<HashSet<String>, Stop> {
        let mut renames = self.renames(commands::for_staged_renames(&self.git)).await?;
        let mut asked = gone.clone();
        let mut ahead = Vec::from_iter(gone.iter().cloned());
        while !ahead.is_empty() {
            renames.extend(self.renames(commands::for_renames(&self.git, since, &ahead)).await?);
            let later_names = renames.iter().filter(|[old, _]| asked.contains(old)).map(|[_, new]| new);
            ahead = later_names.filter(|new| !asked.contains(*new) && !self.files.exists(new)).cloned().collect();
            asked.extend(ahead.iter().cloned());
        }
        let mut hidden = HashSet::new();
        loop {
            let leads_to_hidden = |[old, new]: &mut [String; 2]| {
                asked.contains(old) && (hidden.contains(new) || self.files.is_hidden(new))
            };
            let found: Vec<_> = renames.extract_if(.., leads_to_hidden).collect();
            if found.is_empty() {
                return Ok(hidden);
            }
            hidden.extend(found.into_iter().map(|[old, _]| old));
        }
    }

    async fn renames(&self, command: Vec<String>) -> Result<Vec<[String; 2]>, Stop> {
        let mut renames = Vec::new();
        let keep = |item| {
            if let Item::File(file) = item {
                renames.push(file.paths().map(str::to_owned));
            }
            Ok(ControlFlow::Continue(()))
        };
        self.each_item(&self.git, &command, keep).await?;
        Ok(renames)
    }
}
