//! Follows a run step by step, for its report and its checkpoint.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio::task::spawn_blocking;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Failure, digest, panicked};
use xmd_runtime::files::{FileChange, FileKind, FileVersion};
use xmd_runtime::protocol::{
    ChangeKind, ChangedFile, Event, RunFailure, RunReport, RunStep, StepKind, Write, WriteRequest,
};

use super::Events;
use super::blanking::{Sources, blanked};
use super::checkpoint::{Checkpoint, CheckpointStage};
use crate::adapters::disk::PrivateFiles;

/// How much of a failing command's output is reported.
const REPORTED_OUTPUT: usize = 8 << 10;
/// How much of what a run printed goes to the round that its `<Replan />` asks for.
const REPLANNED_OUTPUT: usize = 16 << 10;
/// The cut could take the start off a key and leave the gate the rest, so this much is scanned before it.
const SCANNED_OUTPUT: usize = 64 << 10;
/// A command can hold a value of any size.
const LONGEST_SUBJECT: usize = 4 << 10;
const LONGEST_TITLE: usize = 200;

pub struct RunLog {
    events: Events,
    /// What the document is called, and its text.
    name: String,
    source: Arc<String>,
    /// The Prompt that the source was written for.
    pub task: OnceLock<String>,
    /// Stops a checkpoint that is being taken.
    pub cancel: CancellationToken,
    /// Says, without the lock on `checkpoint`, that a checkpoint is yet to be taken.
    is_checkpoint_due: AtomicBool,
    checkpoint: Mutex<CheckpointStage>,
    so_far: Mutex<SoFar>,
}

#[derive(Default)]
struct SoFar {
    steps: Vec<RunStep>,
    /// Of the next step.
    line: usize,
    /// Of the last step.
    began: Option<Instant>,
    output: String,
    /// The end of all that the run has printed, on both streams.
    printed: String,
    sources: Sources,
    /// The files that are likely to be changed, until the checkpoint has been told of them.
    expected: Vec<String>,
    /// Each file that components changed, first and last.
    files: BTreeMap<String, [Content; 2]>,
}

#[derive(Clone, PartialEq)]
enum Content {
    Absent,
    Known(FileKind, String),
    /// The file was too large to be read, or its provider does not say.
    Unknown,
}

impl RunLog {
    pub fn new(
        events: Events,
        name: String,
        source: Arc<String>,
        task: Option<String>,
        checkpoint: Option<Checkpoint>,
    ) -> Self {
        let task = task.map_or_else(OnceLock::new, OnceLock::from);
        let is_checkpoint_due = checkpoint.as_ref().is_some_and(|it| !it.is_declined()).into();
        let checkpoint = Mutex::new(checkpoint.map_or(CheckpointStage::Without, CheckpointStage::NotYet));
        Self {
            events,
            name,
            source,
            task,
            cancel: CancellationToken::new(),
            is_checkpoint_due,
            checkpoint,
            so_far: Mutex::default(),
        }
    }

    /// Does `write`, which carries out `request` in `directory`, as a step that the checkpoint is ready for.
    pub async fn write<E: From<Failure>>(
        self: &Arc<Self>,
        directory: &Path,
        request: WriteRequest,
        write: impl AsyncFnOnce(WriteRequest) -> Result<(), E>,
    ) -> Result<(), E> {
        let changes = changes_of(&request);
        self.protect(directory, Some(changes.iter().map(|(path, _)| path.clone()).collect())).await?;
        let (kind, subject) = match &request.write {
            Write::Exactly(FileChange { moved_from: Some(source), path, .. }) => {
                (StepKind::Move, format!("{source} → {path}"))
            }
            Write::EmptyDirectory(to) => (StepKind::Move, format!("{} → {to}", request.path)),
            Write::Exactly(FileChange { after: None, .. }) | Write::Removal => {
                (StepKind::Delete, request.path.to_string())
            }
            Write::Exactly(_) | Write::Text(_) => (StepKind::Write, request.path.to_string()),
        };
        self.begin(kind, &subject).await;
        let written = write(request).await;
        self.blocking(|log, _| lock(&log.checkpoint).after_write()).await?;
        for (path, [before, after]) in changes.into_iter().filter(|_| written.is_ok()) {
            lock(&self.so_far).files.entry(path).or_insert([before, Content::Absent])[1] = after;
        }
        self.end_step(written.is_ok(), None).await;
        written
    }

    /// Returns once the checkpoint has what is at these `paths`, or with `None` is ready for a command.
    pub async fn protect(self: &Arc<Self>, directory: &Path, paths: Option<Vec<String>>) -> Result<(), Failure> {
        if self.is_checkpoint_due.swap(false, Ordering::Relaxed) {
            self.events.send(Event::Checkpointing).await;
        }
        let directory = directory.to_owned();
        self.blocking(move |log, notices| {
            let mut checkpoint = lock(&log.checkpoint);
            checkpoint.begin(&directory, || log.title(), notices)?;
            if paths.is_some() {
                let expected = std::mem::take(&mut lock(&log.so_far).expected);
                checkpoint.keep_ahead(&expected, &log.cancel);
            }
            checkpoint.prepare(paths.as_deref(), &log.cancel, notices)
        })
        .await?
    }

    /// What the log of runs calls this one.
    fn title(&self) -> String {
        let line = self.task.get().unwrap_or(&self.name).trim().lines().next().unwrap_or_default();
        blanked(line).trim_end().chars().take(LONGEST_TITLE).collect()
    }

    /// Says where the hidden files are, whose text a failure must not carry.
    pub fn locate(&self, files: PrivateFiles) {
        lock(&self.so_far).sources.locate(files);
    }

    pub fn note_read(&self, path: &str) {
        lock(&self.so_far).sources.note_path(path);
    }

    pub fn reach_line(&self, line: usize) {
        lock(&self.so_far).line = line;
    }

    pub fn expect_changes(&self, paths: Vec<String>) {
        lock(&self.so_far).expected = paths;
    }

    pub async fn begin(&self, kind: StepKind, subject: &str) {
        let subject = blanked(&subject[..subject.floor_char_boundary(SCANNED_OUTPUT)]);
        let mut step = RunStep::new(kind, &subject[..subject.floor_char_boundary(LONGEST_SUBJECT)]);
        {
            let mut so_far = lock(&self.so_far);
            (so_far.began, so_far.output) = (Some(Instant::now()), String::new());
            (step.id, step.line) = (so_far.steps.len() + 1, so_far.line);
            if matches!(kind, StepKind::Command | StepKind::Daemon) {
                so_far.sources.note_command(&step.subject);
            }
            so_far.steps.push(step.clone());
        }
        self.events.send(Event::Step(Box::new(step))).await;
    }

    /// The paths that components have changed.
    pub fn written(&self) -> Vec<String> {
        lock(&self.so_far).files.keys().cloned().collect()
    }

    pub fn note_output(&self, text: &str) {
        add_to_end(&mut lock(&self.so_far).output, text);
    }

    pub fn note_printed(&self, text: &str) {
        add_to_end(&mut lock(&self.so_far).printed, text);
    }

    /// Ends the last step. A run does one thing at a time.
    pub async fn end_step(&self, finished: bool, status: Option<i32>) {
        let step = lock(&self.so_far).end_step(finished, status);
        if let Some(step) = step {
            self.events.send(Event::StepEnded(Box::new(step))).await;
        }
    }

    /// Has a run that has failed taken back, as `undo_on_failure` does.
    pub fn undo_at_the_end(&self) {
        lock(&self.checkpoint).undo_on_failure();
    }

    /// Ends the checkpoint and gives the report. Everything that the run started has been torn down.
    pub async fn end(self: &Arc<Self>, failure: Option<Failure>, replans: bool) -> Result<RunReport, Failure> {
        self.end_step(false, None).await;
        self.blocking(move |log, notices| {
            let mut report = std::mem::take(&mut *lock(&log.so_far)).into_report(failure.as_ref(), replans);
            lock(&log.checkpoint).end(&mut report, log.task.get().cloned(), &log.source, notices);
            report
        })
        .await
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, &mut Vec<String>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let (log, mut notices) = (self.clone(), Vec::new());
        let done = spawn_blocking(move || (work(&log, &mut notices), notices)).await;
        let (result, notices) = done.map_err(|_| panicked("the checkpoint"))?;
        for notice in notices {
            self.events.send(Event::Notice(notice)).await;
        }
        Ok(result)
    }
}

impl SoFar {
    fn end_step(&mut self, finished: bool, status: Option<i32>) -> Option<RunStep> {
        let (began, step) = self.began.take().zip(self.steps.last_mut())?;
        (step.finished, step.status) = (finished, status);
        step.seconds = (step.kind == StepKind::Command).then(|| began.elapsed().as_millis() as f64 / 1000.0);
        Some(step.clone())
    }

    fn into_report(self, failure: Option<&Failure>, replans: bool) -> RunReport {
        let change = |(path, contents): (&String, &[Content; 2])| match contents {
            [before, after] if before == after => None,
            [Content::Absent, _] => Some(ChangedFile::new(path, ChangeKind::Created)),
            [_, Content::Absent] => Some(ChangedFile::new(path, ChangeKind::Deleted)),
            _ => Some(ChangedFile::new(path, ChangeKind::Modified)),
        };
        let mut report = RunReport::default();
        report.changes = self.files.iter().filter_map(change).collect();
        report.failure = failure.map(|failure| self.describe(failure));
        report.replan = replans.then(|| {
            let [printed] = self.sources.mask([&self.printed]);
            end_of(&printed, REPLANNED_OUTPUT).into()
        });
        report.steps = self.steps;
        report
    }

    fn describe(&self, failure: &Failure) -> RunFailure {
        let mut described = RunFailure::default();
        let errors = if let Failure::Document(problems) = failure { &problems[..] } else { &[] };
        let mut errors = errors.iter().filter(|problem| problem.is_error());
        let message = match errors.next() {
            Some(first) => {
                (described.file, described.line, described.column) =
                    (Some(first.file.clone()), Some(first.line), Some(first.column));
                let hint = first.hint.iter().map(|hint| format!(" ({hint})"));
                [first.message.clone()]
                    .into_iter()
                    .chain(hint)
                    .chain(errors.map(|other| format!("\n{other}")))
                    .collect()
            }
            None => failure.to_string(),
        };
        let has_failed = |step: &RunStep| step.kind == StepKind::Command && step.status != Some(0);
        let has_output = self.steps.last().is_some_and(has_failed) && !matches!(failure, Failure::Secret { .. });
        // xmd's own failures, such as a cancellation, quote no file.
        if !has_output && !matches!(failure, Failure::Document(_)) {
            described.message = blanked(&message);
            return described;
        }
        let message = &message[..message.floor_char_boundary(SCANNED_OUTPUT)];
        let [message, output] = self.sources.mask([message, if has_output { &self.output } else { "" }]);
        described.message = message;
        described.output = has_output.then(|| end_of(&output, REPORTED_OUTPUT).into());
        described
    }
}

/// Adds `text`, and keeps at least the last [`SCANNED_OUTPUT`] bytes.
fn add_to_end(kept: &mut String, text: &str) {
    kept.push_str(text);
    if kept.len() > 2 * SCANNED_OUTPUT {
        kept.drain(..kept.len() - end_of(kept, SCANNED_OUTPUT).len());
    }
}

fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Each path that a write touches, with what is there before and after.
fn changes_of(WriteRequest { path, write, .. }: &WriteRequest) -> Vec<(String, [Content; 2])> {
    let content = |version: &Option<FileVersion>| {
        version.as_ref().map_or(Content::Absent, |version| Content::Known(version.kind, digest([&*version.content])))
    };
    match write {
        Write::Exactly(FileChange { path, moved_from: Some(source), before, after, .. }) => vec![
            (source.clone(), [content(before), Content::Absent]),
            (path.clone(), [Content::Absent, content(after)]),
        ],
        Write::Exactly(change) => vec![(change.path.clone(), [content(&change.before), content(&change.after)])],
        Write::Text(text) => {
            vec![(path.as_str().into(), [Content::Unknown, Content::Known(FileKind::Regular, digest([&**text]))])]
        }
        // The checkpoint keeps directories, and the report lists only files.
        Write::EmptyDirectory(to) => {
            [path, to].map(|it| (it.as_str().trim_end_matches('/').into(), [Content::Absent, Content::Absent])).into()
        }
        Write::Removal => vec![(path.as_str().into(), [Content::Unknown, Content::Absent])],
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
