//! A pack holds many objects in one file, so that a tree costs one sync, and small files compress together.
//!
//! It is a row of zstd frames, an index, the number of objects, and [`MAGIC`]. It never changes once it has its name.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::super::durable::{self, Draft};
use super::super::{At, Result};
use super::id::Id;

const MAGIC: &[u8; 8] = b"xmdpack1";
const TRAILER_BYTES: u64 = 16;
const ENTRY_BYTES: usize = 52;
const LEVEL: i32 = 1;
/// Smaller objects share a frame, which ends once it holds this much. A larger one has a frame of its own.
pub const FRAME_BYTES: u64 = 256 << 10;

/// Where an object is in its pack.
#[derive(Debug, Clone, Copy)]
pub struct Location {
    /// The offset of its frame in the file.
    pub frame: u64,
    /// Its own offset in what the frame holds.
    pub start: u32,
    pub size: u64,
}

#[derive(Debug)]
pub struct Pack {
    pub path: PathBuf,
    pub index: Vec<(Id, Location)>,
}

impl Pack {
    /// `None` if the file is gone, or is not a whole pack.
    pub fn open(path: PathBuf) -> Result<Option<Self>> {
        match File::open(&path).and_then(|file| read_index(&file)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            index => Ok(index.at(&path)?.map(|index| Self { path, index })),
        }
    }
}

fn read_index(file: &File) -> io::Result<Option<Vec<(Id, Location)>>> {
    let Some(index_end) = file.metadata()?.len().checked_sub(TRAILER_BYTES) else { return Ok(None) };
    let mut trailer = [[0; 8]; 2];
    file.read_exact_at(trailer.as_flattened_mut(), index_end)?;
    let [count, magic] = trailer;
    let length = u64::from_le_bytes(count).saturating_mul(ENTRY_BYTES as u64);
    if magic != *MAGIC || length > index_end {
        return Ok(None);
    }
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, index_end - length)?;
    Ok(bytes.chunks(ENTRY_BYTES).map(read_entry).collect())
}

fn read_entry(bytes: &[u8]) -> Option<(Id, Location)> {
    let (id, rest) = bytes.split_first_chunk()?;
    let (frame, rest) = rest.split_first_chunk()?;
    let (start, rest) = rest.split_first_chunk()?;
    let size = u64::from_le_bytes(*rest.first_chunk()?);
    Some((Id(*id), Location { frame: u64::from_le_bytes(*frame), start: u32::from_le_bytes(*start), size }))
}

/// What the frame at that offset holds.
pub fn read_frame(pack: &Path, offset: u64) -> io::Result<impl Read + use<>> {
    let mut file = File::open(pack)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(zstd::Decoder::with_buffer(BufReader::new(file))?.single_frame())
}

/// A pack that is being written. It has no file until it needs one, and leaves none unless it is finished.
pub struct PackWriter {
    folder: PathBuf,
    draft: Option<Draft>,
    /// Where the next frame starts.
    length: u64,
    /// What the next frame holds so far.
    pending: Vec<u8>,
    index: Vec<(Id, Location)>,
}

impl PackWriter {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), draft: None, length: 0, pending: Vec::new(), index: Vec::new() }
    }

    /// Reads the `size` bytes that `source` should have, and stores them unless `is_new` turns their name down.
    pub fn add(&mut self, source: impl Read, size: u64, is_new: impl FnOnce(Id) -> bool) -> io::Result<Id> {
        // A file that keeps growing must still come to an end.
        let mut source = source.take(size);
        if size > FRAME_BYTES {
            return self.add_large(source, is_new);
        }
        let start = self.pending.len();
        self.pending.reserve(size as usize);
        let size = source.read_to_end(&mut self.pending)? as u64;
        let id = Id::of(&self.pending[start..]);
        if is_new(id) {
            self.index.push((id, Location { frame: self.length, start: start as u32, size }));
        } else {
            self.pending.truncate(start);
        }
        if self.pending.len() as u64 >= FRAME_BYTES {
            self.end_frame()?;
        }
        Ok(id)
    }

    /// Puts the pack on the disk, which comes before the write of any record that names its objects.
    pub fn finish(mut self) -> Result<Option<Pack>> {
        if self.index.is_empty() {
            return Ok(None);
        }
        let path = self.folder.join(format!("{:032x}.pack", fastrand::u128(..)));
        self.write_index().at(&self.folder)?;
        self.draft.map_or(Ok(()), |draft| draft.commit(&path)).at(&path)?;
        Ok(Some(Pack { path, index: self.index }))
    }

    fn add_large(&mut self, source: impl Read, is_new: impl FnOnce(Id) -> bool) -> io::Result<Id> {
        self.end_frame()?;
        let (frame, mut size) = (self.length, 0);
        let mut encoder = zstd::Encoder::new(self.file()?, LEVEL)?;
        let id = Id::of_stream(source, |piece| {
            size += piece.len() as u64;
            encoder.write_all(piece)
        })?;
        let file = encoder.finish()?;
        if is_new(id) {
            self.length = file.stream_position()?;
            self.index.push((id, Location { frame, start: 0, size }));
        } else {
            file.set_len(frame)?;
            file.seek(SeekFrom::Start(frame))?;
        }
        Ok(id)
    }

    fn end_frame(&mut self) -> io::Result<()> {
        // An empty object needs its frame too.
        if self.index.last().is_none_or(|(_, last)| last.frame != self.length) {
            return Ok(());
        }
        let frame = zstd::bulk::compress(&self.pending, LEVEL)?;
        self.file()?.write_all(&frame)?;
        self.length += frame.len() as u64;
        self.pending.clear();
        Ok(())
    }

    fn write_index(&mut self) -> io::Result<()> {
        self.end_frame()?;
        let mut bytes = Vec::with_capacity(self.index.len() * ENTRY_BYTES + TRAILER_BYTES as usize);
        for (id, Location { frame, start, size }) in &self.index {
            bytes.extend_from_slice(&id.0);
            bytes.extend_from_slice(&frame.to_le_bytes());
            bytes.extend_from_slice(&start.to_le_bytes());
            bytes.extend_from_slice(&size.to_le_bytes());
        }
        bytes.extend_from_slice(&(self.index.len() as u64).to_le_bytes());
        bytes.extend_from_slice(MAGIC);
        self.file()?.write_all(&bytes)
    }

    fn file(&mut self) -> io::Result<&mut File> {
        let draft = match self.draft.take() {
            Some(draft) => draft,
            None => durable::directory_builder().create(&self.folder).and_then(|()| Draft::in_folder(&self.folder))?,
        };
        Ok(&mut self.draft.insert(draft).file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_of_every_size_come_back_and_a_cut_pack_is_no_pack() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = PackWriter::in_folder(folder.path());
        let large = FRAME_BYTES as usize + 1;
        let contents = [0, large, 5, large - 1, 7, 3 * large].map(|size| vec![size as u8; size]);
        for content in &contents {
            writer.add(&content[..], content.len() as u64, |_| true).unwrap();
            writer.add(&content[..], content.len() as u64, |_| false).unwrap();
        }
        let pack = Pack::open(writer.finish().unwrap().unwrap().path).unwrap().unwrap();
        assert_eq!(pack.index.len(), contents.len());
        for ((id, at), content) in pack.index.iter().zip(&contents) {
            let mut frame = Vec::new();
            read_frame(&pack.path, at.frame).unwrap().read_to_end(&mut frame).unwrap();
            assert!(frame[at.start as usize..][..at.size as usize] == **content && *id == Id::of(content));
        }

        let file = File::options().write(true).open(&pack.path).unwrap();
        file.set_len(file.metadata().unwrap().len() - 1).unwrap();
        assert!(Pack::open(pack.path).unwrap().is_none());
    }
}
