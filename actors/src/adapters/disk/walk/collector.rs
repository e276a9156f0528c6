//! What a walk needs of either collector.

use std::io::Read;

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Refusal;
use xmd_runtime::files::{Fork, Match, MatchCollector, PathCollector};

/// Both take the same file twice without harm, so a job can be done again.
pub trait Collector: Fork + Send + 'static {
    type Output: Send + 'static;
    /// If not, it takes a file by its name.
    const READS_FILES: bool;

    fn is_generated(&self) -> bool;
    fn obeys_gitignore(&self) -> bool;
    /// Whether taking one small file may outlast a slice.
    fn is_slow(&self) -> bool {
        false
    }
    fn patterns_start_with(&self, start: &str) -> bool;
    fn wants_links_and_directories(&self) -> bool {
        false
    }
    fn wants(&mut self, path: &str, is_directory: bool) -> bool;
    fn names_packages(&mut self, path: &str, is_directory: bool) -> bool;
    fn take(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> Result<(), Refusal>;
    fn finish(self) -> Result<Self::Output, Refusal>;
}

impl Collector for PathCollector {
    type Output = Vec<String>;
    const READS_FILES: bool = false;

    fn wants_links_and_directories(&self) -> bool {
        self.wants_links_and_directories()
    }

    fn is_generated(&self) -> bool {
        self.is_generated()
    }

    fn obeys_gitignore(&self) -> bool {
        self.obeys_gitignore()
    }

    fn patterns_start_with(&self, start: &str) -> bool {
        self.patterns().start_with(start)
    }

    fn wants(&mut self, path: &str, is_directory: bool) -> bool {
        if is_directory { self.wants_directory(path) } else { self.wants_file(path) }
    }

    fn names_packages(&mut self, path: &str, is_directory: bool) -> bool {
        self.names_packages(path, is_directory)
    }

    fn take(&mut self, path: &str, _: impl Read, _: &CancellationToken) -> Result<(), Refusal> {
        self.push(path)
    }

    fn finish(self) -> Result<Self::Output, Refusal> {
        self.finish()
    }
}

impl Collector for MatchCollector {
    type Output = Vec<Match>;
    const READS_FILES: bool = true;

    fn is_slow(&self) -> bool {
        self.parses()
    }

    fn is_generated(&self) -> bool {
        self.is_generated()
    }

    fn obeys_gitignore(&self) -> bool {
        self.obeys_gitignore()
    }

    fn patterns_start_with(&self, start: &str) -> bool {
        self.patterns().start_with(start)
    }

    fn wants(&mut self, path: &str, is_directory: bool) -> bool {
        if is_directory { self.wants_directory(path) } else { self.wants_file(path) }
    }

    fn names_packages(&mut self, path: &str, is_directory: bool) -> bool {
        self.names_packages(path, is_directory)
    }

    fn take(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> Result<(), Refusal> {
        self.search(path, content, cancel)
    }

    fn finish(self) -> Result<Self::Output, Refusal> {
        self.finish()
    }
}
