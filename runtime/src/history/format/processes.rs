//! The records of commands, temporary directories and HTTP.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recorded;
use crate::base::digest;
use crate::history::output::Transcript;
use crate::history::record::{Places, Request};
use crate::protocol::{self, CommandMode, Response};

/// An `exec` block with its values in place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    language: String,
    pub code: String,
    mode: CommandMode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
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
