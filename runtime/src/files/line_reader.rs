//! Reads a file for a Grep, many whole lines at a time.

use std::io::{self, ErrorKind, Read};
use std::ops::ControlFlow;

use memchr::{memchr, memrchr};

use super::encoding::Encoding;
use crate::base::Decoder;

const CHUNK_BYTES: usize = 64 << 10;

/// Keeps its buffer from one file to the next.
#[derive(Debug)]
pub(super) struct LineReader {
    buffer: Vec<u8>,
    max_line_bytes: usize,
}

/// Whole lines, with their endings.
pub(super) struct Chunk<'a> {
    pub lines: &'a [u8],
    pub is_last: bool,
}

impl LineReader {
    pub fn new(max_line_bytes: usize) -> Self {
        Self { buffer: Vec::new(), max_line_bytes }
    }

    /// Shows `visit` the text as UTF-8, less its byte order mark. A NUL or a line that is too long is an error.
    pub fn read(
        &mut self,
        mut content: impl Read,
        visit: impl FnMut(Chunk<'_>) -> io::Result<ControlFlow<()>>,
    ) -> io::Result<()> {
        self.buffer.resize(CHUNK_BYTES.min(self.max_line_bytes), 0);
        let filled = fill(&mut content, &mut self.buffer)?;
        if Encoding::of(&self.buffer[..filled]) == Encoding::Unmarked {
            return self.read_on(content, filled, visit);
        }
        let marked = io::Cursor::new(self.buffer[..filled].to_vec()).chain(content);
        let mut decoded = Decoded { content: marked, decoder: Some(Decoder::new()), text: io::Cursor::default() };
        let filled = fill(&mut decoded, &mut self.buffer)?;
        self.read_on(decoded, filled, visit)
    }

    fn read_on(
        &mut self,
        mut content: impl Read,
        mut filled: usize,
        mut visit: impl FnMut(Chunk<'_>) -> io::Result<ControlFlow<()>>,
    ) -> io::Result<()> {
        loop {
            let (text, is_last) = (&self.buffer[..filled], filled < self.buffer.len());
            if memchr(0, text).is_some() {
                return Err(ErrorKind::InvalidData.into());
            }
            let end = if is_last { filled } else { memrchr(b'\n', text).map_or(0, |newline| newline + 1) };
            if visit(Chunk { lines: &text[..end], is_last })?.is_break() || is_last {
                return Ok(());
            }
            match end {
                0 if filled == self.max_line_bytes => return Err(ErrorKind::OutOfMemory.into()),
                0 => self.buffer.resize(self.max_line_bytes.min(2 * filled), 0),
                _ => self.buffer.copy_within(end..filled, 0),
            }
            filled -= end;
            filled += fill(&mut content, &mut self.buffer[filled..])?;
        }
    }
}

/// The text of a file, as UTF-8.
struct Decoded<R> {
    content: R,
    /// `None` once the content has ended.
    decoder: Option<Decoder>,
    text: io::Cursor<String>,
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.text.read(buffer)?;
            let Some(decoder) = self.decoder.as_mut().filter(|_| length == 0 && !buffer.is_empty()) else {
                return Ok(length);
            };
            let (read, mut text) = (self.content.read(buffer)?, String::new());
            decoder.push(&buffer[..read], read == 0, &mut text);
            self.text = io::Cursor::new(text);
            if read == 0 {
                self.decoder = None;
            }
        }
    }
}

/// Falls short only at the end of the content.
fn fill(content: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match content.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
