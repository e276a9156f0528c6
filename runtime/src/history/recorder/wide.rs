//! Makes a wide change: records its files, and then makes an ordinary change to each. So a history that stopped
//! halfway goes on with the files that are left.

use async_trait::async_trait;

use super::Recorder;
use super::changes::refusal;
use crate::base::Refusal;
use crate::files::{AccessPolicy, Change, Conflict, Lookups, Obstacle, Tree, WideChange};
use crate::history::format::{FileList, FileMove};
use crate::protocol::{
    ChangeRequest, Directory, EffectResult, InspectRequest, ListEffects, ListRequest, WideChangeEffects, Write,
    WriteRequest,
};

/// For a preview, so it has no record.
#[async_trait(?Send)]
impl ListEffects for Recorder<'_> {
    async fn list(&self, request: ListRequest) -> EffectResult<Vec<String>> {
        self.live.list(request).await
    }
}

#[async_trait(?Send)]
impl WideChangeEffects for Recorder<'_> {
    async fn change_all(&self, change: WideChange, directory: Directory) -> EffectResult<()> {
        self.change_each(&change, &directory, self.listing(&change, &directory)).await
    }
}

impl Recorder<'_> {
    /// Does nothing unless its path is a directory. The move of a file has no list in a history.
    pub(super) async fn moved_directory(&self, change: WideChange, directory: &Directory) -> EffectResult<bool> {
        let listed = if self.replay.borrow().is_over() { Some(self.listing(&change, directory).await) } else { None };
        let is_directory = match &listed {
            Some(Ok(listing)) => !change.is_of_one_file(listing),
            Some(Err(_)) => true,
            None => self.replay.borrow().is_next::<FileList>(),
        };
        if is_directory {
            self.change_each(&change, directory, async { listed.unwrap_or(Ok(Vec::new())) }).await?;
        }
        Ok(is_directory)
    }

    async fn listing(&self, change: &WideChange, directory: &Directory) -> EffectResult<Vec<String>> {
        self.live.list(ListRequest { change: change.clone(), planned: Vec::new(), directory: directory.clone() }).await
    }

    async fn change_each(
        &self,
        wide: &WideChange,
        directory: &Directory,
        listing: impl Future<Output = EffectResult<Vec<String>>>,
    ) -> EffectResult<()> {
        let vouched_for = async {
            let listing = listing.await?;
            self.require_possible(changes(wide, &listing)?, directory).await?;
            Ok(listing)
        };
        let listing = self.step(FileList::of(wide, directory), Box::pin(vouched_for)).await?;
        for change in changes(wide, &listing)? {
            let (access, directory) = (AccessPolicy::default(), directory.clone());
            match change {
                Change::Move { path, to } if change.is_of_empty_directory() => {
                    let record = FileMove::of(&path, &to, &directory);
                    let request = WriteRequest { path, write: Write::EmptyDirectory(to), access, directory };
                    self.step(record, self.live.write(request)).await?;
                }
                change => self.change_file(ChangeRequest { change, access, directory }).await?,
            }
        }
        Ok(())
    }

    /// Works all the changes out before the first is made, so that one file in the way leaves none half done.
    async fn require_possible(&self, mut changes: Vec<Change>, directory: &Directory) -> EffectResult<()> {
        changes.retain(|change| !change.is_of_empty_directory());
        let paths = changes.iter().flat_map(Change::paths).cloned().collect();
        let request =
            InspectRequest { directory: directory.clone(), ..InspectRequest::new(paths, InspectRequest::MAX_BYTES) };
        let lookups = self.live.inspect(request).await?;
        Ok(self.workers.run(move || try_out(&changes, &lookups)).await??)
    }
}

fn changes(wide: &WideChange, listing: &[String]) -> Result<Vec<Change>, Refusal> {
    let refusal =
        |conflict: Conflict| Refusal::failed(format!("{}: {}; {}", wide.cannot(), conflict.cause, conflict.next_step));
    let changes = wide.changes(listing).map_err(refusal)?;
    wide.nothing_found().filter(|_| changes.is_empty()).map_or(Ok(changes), |conflict| Err(refusal(conflict)))
}

fn try_out(changes: &[Change], lookups: &Lookups) -> Result<(), Refusal> {
    let mut tree = Tree::new(lookups);
    for change in changes {
        match tree.apply(change) {
            // The files before it have used up what one look reads. By itself it can be read.
            Err(Obstacle::NotCompared) if tree.size(change.path()) as u64 <= InspectRequest::MAX_BYTES => {}
            Err(obstacle) => return Err(refusal(change, obstacle)),
            Ok(_) => {}
        }
    }
    Ok(())
}
