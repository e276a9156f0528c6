//! A recorded command's output: cut into batches for the gate, and kept for its record.

use serde::{Deserialize, Serialize};

use super::gate::{self, Inspect};
use crate::base::{Failure, Refusal};
use crate::protocol::CommandOutput;
use crate::secrets::{KeyBlocks, PRIVATE_KEY, settled};

/// How much of a command's output a record keeps.
const MAX_KEPT: usize = 16 << 20;
/// A line that is held back and never ends is let through in parts of about this size, to keep memory constant.
const MAX_LINE: usize = 1 << 20;
/// The gate sees this much of such a line twice, and none of it is let through the first time, so no cut splits a key.
const OVERLAP: usize = 8 << 10;
/// The gate reads again this much of what was shown of a line, which may hold the prefix of what follows.
const CONTEXT: usize = 1 << 10;

/// The result of a `command` record.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Transcript {
    pub stdout: String,
    pub stderr: String,
    pub replayable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    /// Why it has no status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
}

impl Inspect for Transcript {
    fn weight(&self) -> usize {
        self.stdout.len() + self.stderr.len()
    }
}

impl Transcript {
    /// The next thing that the command did.
    pub fn next(&mut self) -> Result<CommandOutput, Refusal> {
        match self {
            Self { stdout, .. } if !stdout.is_empty() => Ok(CommandOutput::Stdout(std::mem::take(stdout))),
            Self { stderr, .. } if !stderr.is_empty() => Ok(CommandOutput::Stderr(std::mem::take(stderr))),
            Self { refusal: Some(refusal), .. } => Err(refusal.clone()),
            Self { status, .. } => Ok(CommandOutput::Exit(status.unwrap_or_default())),
        }
    }

    pub fn keep(&mut self, stdout: &str, stderr: &str) {
        self.replayable &= self.stdout.len() + self.stderr.len() + stdout.len() + stderr.len() <= MAX_KEPT;
        if self.replayable {
            self.stdout.push_str(stdout);
            self.stderr.push_str(stderr);
        } else {
            (self.stdout, self.stderr) = Default::default();
        }
    }
}

/// One stream of a running command.
#[derive(Default)]
pub(super) struct Lines {
    /// What the gate has yet to clear, after the end of what it has cleared of the same line.
    text: String,
    /// How much of `text` has been let through.
    shown: usize,
    key_blocks: KeyBlocks,
}

/// What the gate should read now, and how much of that may then be let through.
pub(super) struct Batch<'a> {
    pub text: &'a str,
    pub cleared: usize,
}

impl Lines {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Whole lines, and as much of the open one as cannot become a secret, since it may be a prompt.
    pub fn next_batch(&mut self, has_ended: bool) -> Result<Option<Batch<'_>>, Failure> {
        let length = self.text.len();
        let (read, cleared) = match self.text.rfind('\n') {
            _ if has_ended => (length, length),
            None if length > MAX_LINE => (length, self.text.floor_char_boundary(length - OVERLAP)),
            newline => {
                let whole = newline.map_or(0, |newline| newline + 1);
                self.refuse_key_material(whole)?;
                let open = &self.text[whole..];
                let end = whole + if self.key_blocks.can_skip(open.as_bytes()) { settled(open) } else { 0 };
                return Ok((end > self.shown).then(|| Batch { text: &self.text[..end], cleared: end }));
            }
        };
        self.refuse_key_material(read)?;
        Ok((cleared > self.shown).then(|| Batch { text: &self.text[..read], cleared }))
    }

    /// Follows key blocks from one batch of lines to the next, which the gate cannot, since it keeps no state.
    fn refuse_key_material(&mut self, length: usize) -> Result<(), Failure> {
        match self.text[..length].lines().any(|line| self.key_blocks.is_key_material(line.as_bytes())) {
            true => Err(gate::secret(PRIVATE_KEY, "a command's output".into())),
            false => Ok(()),
        }
    }

    /// Lets through what is new of a batch that the gate has cleared.
    pub fn take(&mut self, cleared: usize) -> String {
        let new = self.text[self.shown..cleared].to_owned();
        let line_start = self.text[..cleared].rfind('\n').map_or(0, |newline| newline + 1);
        let forgotten = line_start.max(self.text.floor_char_boundary(cleared.saturating_sub(CONTEXT)));
        self.text.drain(..forgotten);
        self.shown = cleared - forgotten;
        new
    }

    /// For a run whose gate is off.
    pub fn take_all(&mut self) -> String {
        self.take(self.text.len())
    }
}
