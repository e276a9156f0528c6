//! The records of commands, temporary directories and HTTP.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recorded;
use super::{Places, Request};
use crate::base::digest;
use crate::history::output::Transcript;
use crate::protocol::{self, CommandMode, Response};

/// An `exec` block with its values in place.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Block {
    language: String,
    pub code: String,
    mode: CommandMode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

/// Older histories hold a block with its fence's indentation, and without the backslash before any brace. The document's
/// own text is held to its digest, so neither needs comparing here.
impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        let essence = |code: &str| -> String {
            let lines = code.split_inclusive('\n').map(|line| line.trim_start_matches([' ', '\t']));
            lines.flat_map(|line| line.split('{')).map(|part| part.trim_end_matches('\\')).collect::<Vec<_>>().join("{")
        };
        (&self.language, self.mode, &self.directory) == (&other.language, other.mode, &other.directory)
            && (self.code == other.code || essence(&self.code) == essence(&other.code))
    }
}

impl From<&protocol::Command> for Block {
    fn from(command: &protocol::Command) -> Self {
        Self {
            language: command.language.clone(),
            code: command.code.clone(),
            mode: command.mode,
            directory: recorded(&command.directory),
        }
    }
}

/// Comes before a command starts, so that a history knows of one that never ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandStarted(pub Block);

impl Request for CommandStarted {
    type Result = ();
    const PLACES: Places = Places { request: "a command", result: "a command's output" };

    fn weight(&self) -> usize {
        self.0.code.len()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Command(pub Block);

impl Request for Command {
    type Result = Transcript;
    const PLACES: Places = Places { request: "a command", result: "a command's output" };

    fn weight(&self) -> usize {
        self.0.code.len()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Daemon(pub Block);

impl Request for Daemon {
    type Result = ();
    const PLACES: Places = Places { request: "a command", result: "a command's output" };

    fn weight(&self) -> usize {
        self.0.code.len()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TempDir {}

impl Request for TempDir {
    type Result = Arc<str>;
    const PLACES: Places = Places { request: "a record", result: "a record" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Release {}

impl Request for Release {
    type Result = ();
    const PLACES: Places = Places { request: "a record", result: "a record" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fetch {
    url: String,
    method: Method,
    /// Headers are where a credential rightly goes, so only their digest is kept.
    headers: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Method {
    Get,
    Head,
}

impl From<&protocol::Fetch> for Fetch {
    fn from(fetch: &protocol::Fetch) -> Self {
        Self {
            url: fetch.url.clone(),
            method: if fetch.head_only { Method::Head } else { Method::Get },
            headers: digest(fetch.headers.iter().flat_map(|(name, value)| [name.as_str(), value])),
        }
    }
}

impl Request for Fetch {
    type Result = Response;
    const PLACES: Places = Places { request: "a URL", result: "a fetched response" };

    fn is_sent_out(&self) -> bool {
        true
    }

    fn weight(&self) -> usize {
        self.url.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_the_same_as_an_older_history_holds_it() {
        let block = |code: &str| Block {
            language: "sh".into(),
            code: code.into(),
            mode: CommandMode::Printed,
            directory: None,
        };
        assert_eq!(block("  cd a\n  find -exec rm {\\} +\n"), block("cd a\nfind -exec rm \\{\\} +\n"));
        assert_ne!(block("rm a b\n"), block("rm ab\n"));
    }
}
