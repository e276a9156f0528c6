//! A recorded command's output: cut into whole lines for the gate, and kept for its record.

use serde::{Deserialize, Serialize};

use super::gate::{self, Inspect};
use crate::base::{Failure, Refusal};
use crate::protocol::CommandOutput;
use crate::secrets::{KeyBlocks, PRIVATE_KEY};

/// How much of a command's output a record keeps.
const MAX_KEPT: usize = 16 << 20;
/// A line that never ends is let through in parts of about this size, to keep memory constant.
const MAX_LINE: usize = 1 << 20;
/// The gate sees this much of such a line twice, and none of it is let through the first time, so no cut splits a key.
const OVERLAP: usize = 8 << 10;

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
    /// What the gate has yet to clear.
    pub unseen: String,
    key_blocks: KeyBlocks,
}

impl Lines {
    /// How much of `unseen` the gate should read now, and how much of that may then be let through.
    pub fn ready(&self, has_ended: bool) -> (usize, usize) {
        let length = self.unseen.len();
        match self.unseen.rfind('\n') {
            _ if has_ended => (length, length),
            Some(newline) => (newline + 1, newline + 1),
            None if length > MAX_LINE => (length, self.unseen.floor_char_boundary(length - OVERLAP)),
            None => (0, 0),
        }
    }

    /// Follows key blocks from one batch of lines to the next, which the gate cannot, since it keeps no state.
    pub fn refuse_key_material(&mut self, length: usize) -> Result<(), Failure> {
        match self.unseen[..length].lines().any(|line| self.key_blocks.is_key_material(line.as_bytes())) {
            true => Err(gate::secret(PRIVATE_KEY, "a command's output".into())),
            false => Ok(()),
        }
    }

    pub fn take(&mut self, length: usize) -> String {
        self.unseen.drain(..length).collect()
    }
}
