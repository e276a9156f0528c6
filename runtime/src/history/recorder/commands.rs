//! Records commands. Each is announced before it starts, so that a history knows of one that never ended.

use std::future::ready;

use super::Recorder;
use crate::base::{EffectError, Failure, HistoryError};
use crate::history::Entry;
use crate::history::format::Request;
use crate::history::format::{self, Block};
use crate::history::output::{Batch, Lines, Transcript};
use crate::history::replay::Held;
use crate::protocol::{Command, CommandMode, CommandOutput, EffectResult, Id};

/// The command whose output the run is reading.
#[derive(Default)]
pub(super) struct Followed {
    /// What has cleared the gate and is yet to be passed on, and at last how the command ended.
    cleared: Transcript,
    /// Gone once the command has ended and been recorded.
    running: Option<Running>,
}

struct Running {
    request: format::Command,
    stdout: Lines,
    stderr: Lines,
    kept: Transcript,
}

impl Recorder<'_> {
    pub(super) async fn start_recorded(&self, command: Box<Command>) -> EffectResult<()> {
        let block = Block::from(&*command);
        self.step(format::CommandStarted(block.clone()), ready(Ok(()))).await?;
        if command.mode == CommandMode::Daemon {
            return self.start_daemon(format::Daemon(block), command).await;
        }
        let request = format::Command(block);
        let followed = match self.replayed(&request).await?.transpose()? {
            Some(transcript) if transcript.replayable => {
                self.note_step().await?;
                Followed { cleared: transcript, running: None }
            }
            Some(_) => return Err(Failure::from(HistoryError::NotReplayable).into()),
            None => {
                if let Err(refusal) = EffectError::split(self.live.start(command).await)? {
                    self.commit(request, Err(refusal.clone())).await?;
                    return Err(refusal.into());
                }
                let kept = Transcript { replayable: true, ..Transcript::default() };
                let running = Running { request, stdout: Lines::default(), stderr: Lines::default(), kept };
                Followed { running: Some(running), ..Followed::default() }
            }
        };
        self.command.set(Some(Box::new(followed)));
        Ok(())
    }

    async fn start_daemon(&self, request: format::Daemon, daemon: Box<Command>) -> EffectResult<()> {
        let Some(replayed) = self.replayed(&request).await? else {
            return self.perform(request, self.live.start(daemon)).await;
        };
        Ok(replayed.map(|()| self.replay.borrow_mut().hold(daemon.id, Held::Daemon(daemon)))?)
    }

    pub(super) async fn next_cleared_output(&self, id: Id) -> EffectResult<CommandOutput> {
        let mut followed = self.command.take().unwrap_or_default();
        while followed.cleared.stdout.is_empty()
            && followed.cleared.stderr.is_empty()
            && let Some(running) = followed.running.take()
        {
            followed.running = self.read_on(id, running, &mut followed.cleared).await?;
        }
        let next = followed.cleared.next();
        self.command.set(Some(followed));
        Ok(next?)
    }

    /// Reads once from the command. When that shows it to have ended, records it and gives nothing back.
    async fn read_on(
        &self,
        id: Id,
        mut running: Running,
        cleared: &mut Transcript,
    ) -> Result<Option<Running>, Failure> {
        match EffectError::split(self.live.next_output(id).await)? {
            Ok(CommandOutput::Stdout(text)) => running.stdout.push(&text),
            Ok(CommandOutput::Stderr(text)) => running.stderr.push(&text),
            Ok(CommandOutput::Exit(status)) => cleared.status = Some(status),
            Err(refusal) => cleared.refusal = Some(refusal),
        }
        let has_ended = cleared.status.is_some() || cleared.refusal.is_some();
        cleared.stdout = self.clear(&mut running.stdout, has_ended).await?;
        cleared.stderr = self.clear(&mut running.stderr, has_ended).await?;
        running.kept.keep(&cleared.stdout, &cleared.stderr);
        if !has_ended {
            return Ok(Some(running));
        }
        let result = Transcript { status: cleared.status, refusal: cleared.refusal.clone(), ..running.kept };
        self.commit(running.request, Ok(result)).await?;
        self.note_step().await.map(|()| None)
    }

    async fn clear(&self, lines: &mut Lines, has_ended: bool) -> Result<String, Failure> {
        if !self.is_gated() {
            return Ok(lines.take_all());
        }
        let Some(Batch { text, cleared }) = lines.next_batch(has_ended)? else { return Ok(String::new()) };
        self.journal.commit(Entry::unrecorded(text.into(), format::Command::PLACES.result)).await?;
        Ok(lines.take(cleared))
    }
}
