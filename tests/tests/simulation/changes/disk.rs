//! A real working directory with its state directory, and a store that interrupts a run in it.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tempfile::TempDir;
use xmd_actors::state::State;
use xmd_actors::stores::{MemoryStore, Store};
use xmd_actors::{Canceller, async_trait};

use super::model::{Entry, Tree};
use crate::stage::panic_quietly;

pub struct Disk(TempDir);

impl Disk {
    /// In memory where that can be had, since a checkpoint waits for the disk several times.
    pub fn new() -> Self {
        let disk = Self(TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap());
        fs::create_dir(disk.work()).unwrap();
        disk
    }

    pub fn work(&self) -> PathBuf {
        self.0.path().join("work")
    }

    pub fn state(&self) -> State {
        State::at(self.0.path().join("state"))
    }

    /// Writes or removes a file, as a person would.
    pub fn set(&self, path: &str, text: Option<&str>) {
        let path = self.work().join(path);
        match text {
            Some(text) => fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap(),
            None => fs::remove_file(path).unwrap(),
        }
    }

    pub fn tree(&self) -> Tree {
        let work = self.work();
        let entry = |path: PathBuf| {
            let is_executable = path.metadata().unwrap().permissions().mode() & 0o100 != 0;
            let entry = match path.is_dir() {
                true => Entry::Directory,
                false => Entry::File { text: fs::read_to_string(&path).unwrap(), is_executable },
            };
            (path.strip_prefix(&work).unwrap().to_str().unwrap().to_owned(), entry)
        };
        Tree(all_below(&work).into_iter().map(entry).collect())
    }

    fn copy_state(&self) {
        let [state, copy] = ["state", "copy"].map(|name| self.0.path().join(name));
        fs::create_dir(&copy).unwrap();
        for path in all_below(&state) {
            let to = copy.join(path.strip_prefix(&state).unwrap());
            if path.is_dir() { fs::create_dir(to) } else { fs::copy(path, to).map(drop) }.unwrap();
        }
    }

    /// Forgets all that a run stored after its [`Blow::Kill`].
    pub fn roll_state_back(&self) {
        let [state, copy] = ["state", "copy"].map(|name| self.0.path().join(name));
        let _there_may_be_none_yet = fs::remove_dir_all(&state);
        fs::rename(copy, state).unwrap();
    }
}

/// Each directory comes before what it holds.
fn all_below(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| [vec![path.clone()], all_below(&path)].concat()).collect()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Blow {
    Error,
    Panic,
    Cancel,
    /// A cancellation, after which the state directory is put back as it was at that moment.
    Kill,
}

/// A run waits for each of its records, so a blow that is struck in an append falls at the same step every time.
pub struct Interrupter {
    pub disk: Arc<Disk>,
    pub bytes: Arc<MemoryStore>,
    /// The appends that are left before the blow.
    pub fuse: Mutex<Option<usize>>,
    pub blow: Blow,
    pub keeps_the_line: bool,
    pub canceller: OnceLock<Canceller>,
    pub struck: OnceLock<Blow>,
}

#[async_trait]
impl Store for Interrupter {
    async fn open(&self) -> io::Result<Vec<u8>> {
        Ok(self.bytes.contents())
    }

    async fn truncate(&self, length: usize) -> io::Result<()> {
        self.bytes.truncate(length).await
    }

    async fn append(&self, line: String) -> io::Result<()> {
        let left = self.fuse.lock().unwrap().take();
        *self.fuse.lock().unwrap() = left.and_then(|left| left.checked_sub(1));
        if left != Some(0) {
            return self.bytes.append(line).await;
        }
        let kept = if self.keeps_the_line { line.len() } else { line.floor_char_boundary(line.len() / 2) };
        self.bytes.append(line[..kept].into()).await?;
        match self.struck.get_or_init(|| self.blow) {
            Blow::Error => return Err(io::Error::other("an injected failure")),
            Blow::Panic => panic_quietly(),
            Blow::Cancel => self.bytes.append(line[kept..].into()).await?,
            Blow::Kill => self.disk.copy_state(),
        }
        self.canceller.get().unwrap().cancel();
        // The clock moves only once the cancellation has got everywhere.
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok(())
    }
}
