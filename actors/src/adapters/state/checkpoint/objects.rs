//! Finds stored content by its name, in whichever pack it is.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::super::durable::{self, Lock};
use super::super::{At, Result, StateError, entries};
use super::id::Id;
use super::pack::{self, FRAME_BYTES, Location, Pack, PackWriter};

#[derive(Debug)]
pub struct Objects {
    /// The packs that the worktrees of a repository share.
    pub shared: PathBuf,
    /// Objects that are files of their own, with their raw bytes.
    loose: PathBuf,
    packs: Vec<PathBuf>,
    /// Each object with its place in `packs`.
    index: HashMap<Id, (usize, Location)>,
    /// Files are read in the order in which they were stored, so the next is usually in the same frame.
    last_frame: Mutex<Option<Frame>>,
    pub added_bytes: u64,
    /// Shared by all who use the packs, and had alone by one who removes any.
    _lock: Lock,
}

#[derive(Debug)]
struct Frame {
    /// Its pack's place in `packs`, and its offset in that pack.
    place: (usize, u64),
    bytes: Vec<u8>,
}

pub fn lock_path(shared: &Path) -> PathBuf {
    shared.join("lock")
}

pub fn packs_in(folder: &Path) -> Result<Vec<Pack>> {
    let paths = entries(folder)?.into_iter().filter(|path| path.extension().is_some_and(|it| it == "pack"));
    paths.filter_map(|path| Pack::open(path).transpose()).collect()
}

impl Objects {
    pub fn open(shared: PathBuf, loose: PathBuf) -> Result<Self> {
        durable::create_directory(&shared)?;
        let lock = Lock::share(&lock_path(&shared))?;
        Self::under_lock(shared, loose, lock)
    }

    pub fn under_lock(shared: PathBuf, loose: PathBuf, lock: Lock) -> Result<Self> {
        let mut objects = Self {
            shared: shared.clone(),
            loose,
            packs: Vec::new(),
            index: HashMap::new(),
            last_frame: Mutex::default(),
            added_bytes: 0,
            _lock: lock,
        };
        objects.include(&shared)?;
        Ok(objects)
    }

    /// Also looks in the packs of this folder.
    pub fn include(&mut self, folder: &Path) -> Result<()> {
        packs_in(folder).map(|packs| packs.into_iter().for_each(|pack| self.list(pack)))
    }

    /// Takes in a pack that has just been written.
    pub fn add(&mut self, pack: Option<Pack>) {
        let Some(pack) = pack else { return };
        self.added_bytes += pack.index.iter().map(|(_, location)| location.size).sum::<u64>();
        self.list(pack);
    }

    fn list(&mut self, Pack { path, index }: Pack) {
        let number = self.packs.len();
        self.packs.push(path);
        self.index.extend(index.into_iter().map(|(id, location)| (id, (number, location))));
    }

    pub fn pack_count(&self) -> usize {
        self.packs.len()
    }

    pub fn has(&self, id: Id) -> bool {
        self.index.contains_key(&id)
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> Result<Id> {
        let mut writer = PackWriter::in_folder(&self.shared);
        let id = writer.add(bytes, bytes.len() as u64, |id| !self.has(id)).at(&self.shared)?;
        self.add(writer.finish()?);
        Ok(id)
    }

    /// Gives the file a second name as this object, which takes no room.
    pub fn link(&self, id: Id, file: &Path) -> Result<()> {
        durable::create_directory(&self.loose)?;
        if self.verify(id).is_ok() {
            return Ok(());
        }
        let _usually_absent = fs::remove_file(self.path_of(id));
        fs::hard_link(file, self.path_of(id)).at(&self.loose)
    }

    /// Copies to a new shared pack those of these objects that are in a pack which is about to be removed.
    pub fn rescue(&mut self, wanted: &HashSet<Id>, will_go: impl Fn(&Path) -> bool) -> Result<()> {
        let going: Vec<bool> = self.packs.iter().map(|path| will_go(path)).collect();
        let found = wanted.iter().filter_map(|id| self.index.get_key_value(id));
        let mut found: Vec<_> = found.filter(|(_, (pack, _))| going[*pack]).collect();
        found.sort_unstable_by_key(|(_, (pack, at))| (*pack, at.frame, at.start));
        let mut writer = PackWriter::in_folder(&self.shared);
        for (id, (pack, at)) in found {
            if writer.add(self.reader(*id)?, at.size, |_| true).at(&self.shared)? != *id {
                return Err(StateError::Damaged(self.packs[*pack].clone()));
            }
        }
        self.add(writer.finish()?);
        Ok(())
    }

    pub fn reader(&self, id: Id) -> Result<Box<dyn Read>> {
        let reader = || -> io::Result<Box<dyn Read>> {
            Ok(match self.index.get(&id) {
                None => Box::new(File::open(self.path_of(id))?),
                Some((pack, at)) if at.size > FRAME_BYTES => Box::new(pack::read_frame(&self.packs[*pack], at.frame)?),
                Some((pack, at)) => Box::new(Cursor::new(self.read_small(*pack, *at)?)),
            })
        };
        reader().map_err(|error| self.unreadable(id, error))
    }

    /// The whole of an object, verified.
    pub fn read(&self, id: Id) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader(id)?.read_to_end(&mut bytes).map_err(|error| self.unreadable(id, error))?;
        if Id::of(&bytes) == id { Ok(bytes) } else { Err(StateError::Damaged(self.path_of(id))) }
    }

    /// Fails unless the object still has the bytes that it is named after.
    pub fn verify(&self, id: Id) -> Result<()> {
        let found = Id::of_stream(self.reader(id)?, |_| Ok(())).map_err(|error| self.unreadable(id, error))?;
        if found == id { Ok(()) } else { Err(StateError::Damaged(self.path_of(id))) }
    }

    fn read_small(&self, pack: usize, at: Location) -> io::Result<Vec<u8>> {
        let mut last = self.last_frame.lock().unwrap_or_else(PoisonError::into_inner);
        let frame = match last.take() {
            Some(Frame { place, bytes }) if place == (pack, at.frame) => bytes,
            _ => {
                let mut frame = Vec::new();
                pack::read_frame(&self.packs[pack], at.frame)?.take(2 * FRAME_BYTES).read_to_end(&mut frame)?;
                frame
            }
        };
        let bytes = frame.get(at.start as usize..).and_then(|rest| rest.get(..at.size as usize)).map(<[u8]>::to_vec);
        *last = Some(Frame { place: (pack, at.frame), bytes: frame });
        bytes.ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn path_of(&self, id: Id) -> PathBuf {
        self.index.get(&id).map_or_else(|| self.loose.join(id.to_string()), |(pack, _)| self.packs[*pack].clone())
    }

    /// An error that is not the system's comes from bytes that do not decompress.
    fn unreadable(&self, id: Id, error: io::Error) -> StateError {
        match error.raw_os_error() {
            Some(_) => StateError::Io { path: self.path_of(id), cause: error.into() },
            None => StateError::Damaged(self.path_of(id)),
        }
    }
}
