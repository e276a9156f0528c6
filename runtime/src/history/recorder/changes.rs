//! Makes a change: works out what it comes to, refuses one that would lose work, and never makes one twice.

use async_trait::async_trait;

use super::{Recorder, Recording};
use crate::base::Refusal;
use crate::files::{Change, Lookup, Lookups, Obstacle, TextSource, Tree, WideChange, WorkspacePath, total_bytes};
use crate::history::format::{self, ChangeStarted};
use crate::history::ledger::{Fingerprint, Ledger, Transition};
use crate::history::record::Recorded;
use crate::protocol::{ChangeEffects, ChangeRequest, Directory, EffectResult, InspectRequest, Write, WriteRequest};

/// A larger file that is only removed is not read for that.
const MAX_REMOVED_BYTES: u64 = 16 << 20;

#[async_trait(?Send)]
impl ChangeEffects for Recorder<'_> {
    async fn change(&self, request: ChangeRequest) -> EffectResult<()> {
        if let Change::Move { path, to } = &request.change {
            let as_directory = WideChange::MoveDirectory { path: path.clone(), to: to.clone() };
            if Box::pin(self.moved_directory(as_directory, &request.directory)).await? {
                return Ok(());
            }
        }
        self.change_file(request).await
    }
}

impl Recorder<'_> {
    pub(super) async fn change_file(&self, request: ChangeRequest) -> EffectResult<()> {
        let directory = &request.directory;
        match &request.change {
            Change::Write { path, text, .. } => {
                self.recorded(format::FileWrite::of(path, text, directory), request).await
            }
            Change::Delete(path) => self.recorded(format::FileDelete::of(path, directory), request).await,
            Change::Edit(path, edit) => self.recorded(format::FileEdit::of(path, edit, directory), request).await,
            Change::Move { path, to } => self.recorded(format::FileMove::of(path, to, directory), request).await,
            Change::Create { path, text, executable, replace } => {
                let file = format::FileWrite::of(path, text, directory);
                self.recorded(format::FileCreate { file, executable: *executable, replace: *replace }, request).await
            }
        }
    }

    async fn recorded(&self, record: impl Recorded<Result = ()>, request: ChangeRequest) -> EffectResult<()> {
        let mut started = None;
        while let Some(transitions) = self.replayed_if_next(&ChangeStarted {}).await? {
            started = transitions.ok();
        }
        if let Some(replayed) = self.replayed(&record).await? {
            replayed?;
            self.note_replayed(&request, started);
            return Ok(());
        }
        if let Some(transitions) = started
            && self.were_made(&transitions).await?
        {
            self.note_replayed(&request, Some(transitions));
            return self.perform(record, async { Ok(()) }).await;
        }
        self.perform(record, Box::pin(self.make(request))).await
    }

    /// Whether the last run made this change, and stopped before it could record that.
    async fn were_made(&self, transitions: &[Transition]) -> EffectResult<bool> {
        let paths =
            transitions.iter().map(|transition| WorkspacePath::parse(&transition.path)).collect::<Result<_, _>>()?;
        let request = InspectRequest { is_essential: true, ..InspectRequest::new(paths, InspectRequest::MAX_BYTES) };
        let (lookups, transitions) = (self.live.inspect(request).await?, transitions.to_vec());
        let states = self.workers.run(move || {
            let now = |transition: Transition| (Fingerprint::stored_at(lookups.get(&transition.path)), transition);
            transitions.into_iter().map(now).collect::<Vec<_>>()
        });
        let states = states.await?;
        if states.iter().any(|(now, transition)| now.as_ref() == Some(&transition.before)) {
            return Ok(false);
        }
        match states.iter().find(|(now, transition)| now.as_ref() != Some(&transition.after)) {
            Some((_, Transition { path, .. })) if !self.options.force => Err(Refusal::failed(format!(
                "the last run stopped while it was changing `{path}`, which has been changed again since. See that it \
                 holds this change, then force the run to go on without repeating it"
            ))
            .into()),
            _ => Ok(true),
        }
    }

    async fn make(&self, request: ChangeRequest) -> EffectResult<()> {
        let ChangeRequest { change, access, directory } = request.clone();
        let is_essential = !matches!(change, Change::Write { .. } | Change::Delete(_));
        let needs_content =
            !matches!(change, Change::Delete(_)) || self.ledger.borrow().has_read(change.path().as_str());
        let max_bytes = if needs_content { InspectRequest::MAX_BYTES } else { MAX_REMOVED_BYTES };
        let paths = change.paths().cloned().collect();
        let inspect =
            InspectRequest { paths, max_bytes, is_essential, access: access.clone(), directory: directory.clone() };
        let lookups = self.live.inspect(inspect).await?;

        if !self.daemons.borrow().is_empty() {
            self.ledger.borrow_mut().note_step();
        }
        let (path, place, in_workspace) = (change.path().clone(), directory.clone(), directory.is_none());
        let weight = total_bytes(&lookups) + change.weight();
        let work = move |ledger: &mut Ledger| {
            let write = work_out(change, &place, &lookups, ledger)?;
            let transitions = if let Write::Exactly(change) = &write { Some(Transition::of(change)) } else { None };
            Ok::<_, Refusal>((write, transitions))
        };
        let (write, transitions) = self.with_ledger(weight, work).await??;
        if let Some(transitions) =
            transitions.clone().filter(|_| in_workspace && self.options.recording == Recording::History)
        {
            self.commit(ChangeStarted {}, Ok(transitions)).await?;
        }
        self.live.write(WriteRequest { path, write, access, directory }).await?;
        self.note_made(&request, transitions);
        Ok(())
    }

    fn note_replayed(&self, request: &ChangeRequest, transitions: Option<Vec<Transition>>) {
        if let Some(Transition { path, .. }) = transitions.iter().flatten().last() {
            self.ledger.borrow_mut().originals.note_unseen_change(&request.directory, path, &request.change);
        }
        self.note_made(request, transitions);
    }

    fn note_made(&self, request: &ChangeRequest, transitions: Option<Vec<Transition>>) {
        if request.directory.is_some() {
            return;
        }
        let (mut ledger, path) = (self.ledger.borrow_mut(), request.change.path().as_str());
        if let Some([source, destination]) = transitions.as_deref() {
            ledger.note_move(&source.path, &destination.path);
        }
        let replaces = !matches!(request.change, Change::Edit(..) | Change::Move { .. });
        let mut note = |own_path: &str, before, after: Fingerprint| {
            for name in [own_path, path].into_iter().filter(|_| replaces) {
                ledger.last_reads.note_replaced(name, &after);
            }
            ledger.note_change(own_path, before, after);
        };
        match (transitions, &request.change) {
            (Some(transitions), _) => {
                transitions.into_iter().for_each(|Transition { path, before, after }| note(&path, Some(before), after))
            }
            (None, Change::Write { text, .. }) => note(path, None, Fingerprint::of_text(text)),
            (None, _) => note(path, None, Fingerprint::ABSENT),
        }
    }
}

fn work_out(
    mut change: Change,
    directory: &Directory,
    lookups: &Lookups,
    ledger: &mut Ledger,
) -> Result<Write, Refusal> {
    let path = change.path().clone();
    let lookup = lookups.get(path.as_written());
    let own_path = if let Some(Lookup::Found(entry)) = lookup { Some(entry.path.as_str()) } else { None };
    let mut names = own_path.into_iter().chain([path.as_str()]);
    if directory.is_none() && names.clone().any(|name| ledger.is_changed_by_others(name, lookup)) {
        let cause = "it has changed since this run read it, and that work would be lost";
        return Err(Refusal::failed(format!("{}: {cause}. Run the document again from its start", change.cannot())));
    }
    let is_whole_file = matches!(change, Change::Write { .. } | Change::Create { replace: true, .. });
    if directory.is_none() && is_whole_file && ledger.last_reads.is_outdated(names.clone(), lookup) {
        let cause = "it has changed since this run read it, and that change would be lost";
        let next_step = "Read it again after the step that changes it, or use `<File.Edit>`";
        return Err(Refusal::failed(format!("{}: {cause}. {next_step}", change.cannot())));
    }
    let encoding = names.find_map(|name| ledger.encoding(directory, name, lookup));
    if let (Change::Write { source: source @ TextSource::Computed, .. }, Some(encoding)) = (&mut change, encoding) {
        *source = TextSource::SameFile(encoding);
    }
    let mut tree = Tree::new(lookups);
    if let Some(path) = own_path {
        tree.set_past(path.to_owned(), ledger.originals.get(directory, path), ledger.written_as(directory, path));
    }
    match (tree.apply(&change), &change) {
        (Ok(made), _) => {
            ledger.originals.note_change(directory, &change, &made);
            if let Some(Lookup::Found(entry)) = lookup {
                ledger.note_spelling(directory, entry, &made);
            }
            Ok(Write::Exactly(made))
        }
        // These two need nothing of the old file, and the provider has its own words for what is wrong.
        (Err(Obstacle::Refused(_) | Obstacle::NotCompared), Change::Write { text, .. }) => {
            Ok(Write::Text(text.clone()))
        }
        (Err(Obstacle::Refused(_) | Obstacle::NotCompared), Change::Delete(_)) => Ok(Write::Removal),
        (Err(obstacle), _) => Err(refusal(&change, obstacle)),
    }
}

pub(super) fn refusal(change: &Change, obstacle: Obstacle) -> Refusal {
    Refusal::failed(match obstacle {
        Obstacle::Refused(message) => message,
        Obstacle::Conflict(conflict) | Obstacle::Contradiction(conflict) => {
            format!("{}: {}; {}", change.cannot(), conflict.cause, conflict.next_step)
        }
        Obstacle::NotCompared => format!("{}: it is larger than 256 MiB. Use a command for it", change.cannot()),
    })
}
