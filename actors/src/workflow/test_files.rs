//! Finds the documents that hold tests.

use std::path::{Path, PathBuf};

use serde_json::{Map, json};
use xmd_runtime::base::Failure;

use crate::host::Host;
use crate::job::{Job, Project};

/// Test files are found as a document would find them, so that patterns mean the same everywhere.
const FIND: &str = "---\nprops: { include: {} }\nreturns: { type: array }\n---\n\
                    <Glob include={props.include} as=\"found\" /><Return value={found} />";

/// The files under `directory` that match one of the patterns, by their paths from there.
pub async fn find_tests(host: &Host, directory: &Path, patterns: &[String]) -> Result<Vec<PathBuf>, Failure> {
    let project = Project::new(directory).search_path(Vec::<PathBuf>::new());
    let job = Job::run(project, "pattern", FIND).props(Map::from_iter([("include".into(), json!(patterns))]));
    let found = host.start(job).outcome().await?.value.unwrap_or_default();
    Ok(found.as_array().into_iter().flatten().filter_map(|path| path.as_str().map(PathBuf::from)).collect())
}
