//! The record of a read of git's history.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Places, Request, recorded};
use crate::files::{GitQuery, LineRange, Revision, WorkspacePath};
use crate::protocol::{Directory, Observation};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GitRead {
    #[serde(flatten)]
    props: Props,
    path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "read", rename_all = "snake_case")]
enum Props {
    Diff { from: Option<String>, to: Option<String>, stat: bool },
    Log { limit: usize, search: Option<String>, patch: bool },
    Show { rev: String, lines: Option<String> },
}

impl GitRead {
    pub fn of(query: &GitQuery, directory: &Directory) -> Self {
        let named = |revision: &Option<Revision>| revision.as_ref().map(Revision::to_string);
        let props = match query {
            GitQuery::Diff { from, to, stat, .. } => Props::Diff { from: named(from), to: named(to), stat: *stat },
            GitQuery::Log { limit, search, patch, .. } => {
                Props::Log { limit: *limit, search: search.clone(), patch: *patch }
            }
            GitQuery::Commit(revision) => Props::Show { rev: revision.to_string(), lines: None },
            GitQuery::File { revision, lines, .. } => {
                Props::Show { rev: revision.to_string(), lines: lines.as_ref().map(LineRange::to_string) }
            }
        };
        Self { props, path: query.path().map(WorkspacePath::to_string), directory: recorded(directory) }
    }
}

impl Request for GitRead {
    type Result = Arc<Observation>;
    const PLACES: Places = Places { request: "a prop", result: "a read" };
}
