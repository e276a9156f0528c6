//! Lets a collector take the files of another directory, under the name that requests know it by.

use std::io::Read;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Refusal;
use xmd_runtime::files::Fork;

use super::collector::Collector;

pub(super) struct Prefixed<C> {
    /// It ends in a slash.
    pub prefix: Arc<str>,
    pub inner: C,
}

impl<C> Prefixed<C> {
    fn whole(&self, path: &str) -> String {
        format!("{}{path}", self.prefix).trim_end_matches('/').to_owned()
    }
}

impl<C: Collector> Fork for Prefixed<C> {
    fn fork(&self) -> Self {
        Self { prefix: self.prefix.clone(), inner: self.inner.fork() }
    }

    fn join(&mut self, fork: &mut Self) -> Result<(), Refusal> {
        self.inner.join(&mut fork.inner)
    }
}

impl<C: Collector> Collector for Prefixed<C> {
    /// Not yet finished, since more directories may follow.
    type Output = C;
    const READS_FILES: bool = C::READS_FILES;

    fn is_generated(&self) -> bool {
        self.inner.is_generated()
    }

    fn obeys_gitignore(&self) -> bool {
        self.inner.obeys_gitignore()
    }

    fn is_slow(&self) -> bool {
        self.inner.is_slow()
    }

    fn patterns_start_with(&self, start: &str) -> bool {
        self.inner.patterns_start_with(start)
    }

    fn wants(&mut self, path: &str, is_directory: bool) -> bool {
        self.inner.wants(&self.whole(path), is_directory)
    }

    fn names_packages(&mut self, path: &str, is_directory: bool) -> bool {
        self.inner.names_packages(&self.whole(path), is_directory)
    }

    fn take(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> Result<(), Refusal> {
        self.inner.take(&self.whole(path), content, cancel)
    }

    fn finish(self) -> Result<C, Refusal> {
        Ok(self.inner)
    }
}
