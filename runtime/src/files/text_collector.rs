//! Gathers the result of a File read.

use std::borrow::Cow;
use std::ops::{ControlFlow, RangeInclusive};
use std::{fmt, mem};

use super::{AccessPolicy, LINE_HEAD, LineRange, WorkspacePath};
use crate::base::{Decoder, NotText, Refusal, escaped_len};
use crate::secrets::{KeyBlocks, Masker};

/// However much a provider pushes at once, this much is decoded before the meter is asked.
const STEP_BYTES: usize = 64 * 1024;

/// An agent is told the length of a file that it reads in part, unless counting would take more bytes than this.
const MAX_COUNTED_BYTES: usize = 16 << 20;

/// The text that a read yields. A provider gets one from its [`TextCollector`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// The lines asked for, with their endings.
    pub text: String,
    pub(crate) origin: Origin,
}

impl Excerpt {
    pub(crate) fn from_nowhere(text: String) -> Self {
        Self { text, origin: Origin::default() }
    }
}

/// What the secret gate and the next prompt need to know about an [`Excerpt`] beyond its text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// The path as written.
    pub path: String,
    /// The file's own path in the workspace, if a link was followed to it.
    pub resolved: Option<String>,
    /// The number in the file of the excerpt's first line, counted from 1.
    pub first_line: usize,
    /// The number in the file of the first yielded line that lies inside a private-key block.
    pub key_material: Option<usize>,
    /// That of the whole file, if it was counted.
    pub length: Option<Length>,
}

/// How much a text takes of a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Length {
    pub lines: usize,
    /// Between the quotes of a JSON string.
    pub bytes: usize,
}

impl Length {
    pub fn of(text: &str) -> Self {
        Self { lines: text.lines().count(), bytes: escaped_len(text) }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        let Self { lines, bytes } = *self;
        write!(formatter, "{lines} line{}, {bytes} byte{}", plural(lines), plural(bytes))
    }
}

/// Takes a file's bytes from its start, in chunks of any size, and holds only the text that was asked for.
#[derive(Debug)]
pub struct TextCollector {
    path: WorkspacePath,
    wanted: RangeInclusive<usize>,
    access: AccessPolicy,
    decoder: Decoder,
    decoded: String,
    /// Set if an agent reads.
    masking: Option<Masking>,
    line: Line,
    keys: KeyBlocks,
    excerpt: Excerpt,
    bytes_seen: usize,
    /// Of the text so far, as JSON, while lines are counted.
    encoded_bytes: usize,
    /// Whether to go on past the wanted lines, for the length of the file.
    counts_lines: bool,
    /// Kept, so that a provider that overlooks a refusal cannot finish with a part.
    refusal: Option<Refusal>,
}

/// The line being read.
#[derive(Debug)]
struct Line {
    number: usize,
    characters: usize,
    head: Vec<u8>,
}

#[derive(Debug, Default)]
struct Masking {
    masker: Masker,
    /// The start of a line, which waits for its end so that a password is seen whole.
    held: String,
}

impl Masking {
    /// Replaces `text` with the lines that are complete, masked. A line of more than `longest` bytes is passed on as it is.
    fn apply(&mut self, text: &mut String, is_last: bool, longest: usize) {
        let complete = if is_last { Some(text.len()) } else { text.rfind('\n').map(|newline| newline + 1) };
        let Some(complete) = complete else {
            self.held.push_str(text);
            text.clear();
            if self.held.len() > longest {
                mem::swap(text, &mut self.held);
            }
            return;
        };
        let unfinished = text.split_off(complete);
        text.insert_str(0, &mem::replace(&mut self.held, unfinished));
        if let Cow::Owned(masked) = self.masker.mask_text(text) {
            *text = masked;
        }
    }
}

impl TextCollector {
    /// A collector for those lines of the file, or for all of it.
    pub fn new(path: WorkspacePath, lines: Option<LineRange>, access: AccessPolicy) -> Self {
        let wanted = lines.map_or(1..=usize::MAX, |lines| lines.numbers);
        let origin = Origin { path: path.to_string(), first_line: *wanted.start(), ..Origin::default() };
        Self {
            path,
            wanted,
            bytes_seen: 0,
            encoded_bytes: 0,
            counts_lines: access.generated,
            masking: access.generated.then(Masking::default),
            access,
            decoder: Decoder::new(),
            decoded: String::new(),
            line: Line { number: 1, characters: 0, head: Vec::new() },
            keys: KeyBlocks::default(),
            excerpt: Excerpt { text: String::new(), origin },
            refusal: None,
        }
    }

    /// The file to read.
    pub fn path(&self) -> &WorkspacePath {
        &self.path
    }

    /// Whether generated text asks, in which case the provider refuses a hidden file.
    pub fn is_generated(&self) -> bool {
        self.access.generated
    }

    /// Notes that the path led through a link to `target`, a path in the workspace.
    pub fn resolved_to(&mut self, target: String) {
        self.excerpt.origin.resolved = Some(target);
    }

    /// Takes the next bytes. `Break` means that no more are needed. Refuses what is not text or passes the bound.
    pub fn push(&mut self, bytes: &[u8]) -> Result<ControlFlow<()>, Refusal> {
        bytes.chunks(STEP_BYTES).try_for_each(|step| self.advance(step, false))?;
        Ok(if self.has_enough() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Ends the read, at the end of the file or after a `Break`.
    pub fn finish(mut self) -> Result<Excerpt, Refusal> {
        self.advance(&[], true)?;
        if self.line.characters > 0 {
            self.end_line();
        }
        let length = Length { lines: self.line.number - 1, bytes: self.encoded_bytes };
        self.excerpt.origin.length = self.counts_lines.then_some(length);
        Ok(self.excerpt)
    }

    fn has_enough(&self) -> bool {
        self.is_past_wanted() && !self.counts_lines
    }

    fn is_past_wanted(&self) -> bool {
        self.line.number > *self.wanted.end()
    }

    fn advance(&mut self, bytes: &[u8], last: bool) -> Result<(), Refusal> {
        self.bytes_seen += bytes.len();
        self.counts_lines &= self.bytes_seen <= MAX_COUNTED_BYTES;
        if self.refusal.is_none() && !self.has_enough() {
            self.refusal = self.decode(bytes, last).err();
        }
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// The text before a fault is taken first, so that the outcome does not depend on where the chunks end.
    fn decode(&mut self, bytes: &[u8], last: bool) -> Result<(), Refusal> {
        let mut decoded = mem::take(&mut self.decoded);
        decoded.clear();
        let fault = self.decoder.feed(bytes, last, &mut decoded).err();
        // A line that is longer is either not wanted or overflows, so it is never shown.
        let longest = match self.wanted.contains(&self.line.number) {
            true => self.access.meter.room().map_or(usize::MAX, |room| room + STEP_BYTES),
            false => STEP_BYTES,
        };
        let needs_mask = !self.is_past_wanted();
        match &mut self.masking {
            Some(masking) if needs_mask => masking.apply(&mut decoded, last || fault.is_some(), longest),
            Some(masking) => decoded.insert_str(0, &mem::take(&mut masking.held)),
            None => {}
        }
        if self.counts_lines {
            self.encoded_bytes += escaped_len(&decoded);
        }
        let mut rest = &decoded[self.take_plain_lines(&decoded)?..];
        while let Some(piece) = rest.split_inclusive('\n').next().filter(|_| !self.is_past_wanted()) {
            self.take(piece)?;
            rest = &rest[piece.len()..];
        }
        if self.is_past_wanted() {
            // What follows the wanted lines need not be text, but then it has no count.
            self.count_lines(rest);
            self.counts_lines &= fault.is_none();
            return Ok(());
        }
        self.decoded = decoded;
        let Some(cause) = fault else { return Ok(()) };
        let fault = NotText { line: self.line.number, column: self.line.characters + 1, cause };
        Err(Refusal::read_failed(format!("`{}` cannot be read as text: {fault}", self.path)))
    }

    /// Takes whole lines all at once in the usual case: all are wanted, and no key is near. Gives their length.
    fn take_plain_lines(&mut self, text: &str) -> Result<usize, Refusal> {
        let wants_the_rest = self.wanted.contains(&self.line.number) && self.wanted.contains(&usize::MAX);
        if !wants_the_rest || !self.line.head.is_empty() || !self.keys.can_skip(text.as_bytes()) {
            return Ok(0);
        }
        let lines = &text[..text.rfind('\n').map_or(0, |newline| newline + 1)];
        self.access.meter.charge_text(lines)?;
        self.excerpt.text.reserve(text.len());
        self.excerpt.text.push_str(lines);
        self.line.number += memchr::memchr_iter(b'\n', lines.as_bytes()).count();
        Ok(lines.len())
    }

    fn count_lines(&mut self, text: &str) {
        self.line.number += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        if !text.is_empty() {
            self.line.characters = usize::from(!text.ends_with('\n'));
        }
    }

    /// Takes a line or a part of one.
    fn take(&mut self, piece: &str) -> Result<(), Refusal> {
        if self.wanted.contains(&self.line.number) {
            self.access.meter.charge_text(piece)?;
            self.excerpt.text.push_str(piece);
        }
        let room = LINE_HEAD - self.line.head.len();
        self.line.head.extend_from_slice(&piece.as_bytes()[..piece.len().min(room)]);
        if piece.ends_with('\n') {
            self.end_line();
        } else {
            self.line.characters += piece.chars().count();
        }
        Ok(())
    }

    fn end_line(&mut self) {
        if self.keys.is_key_material(self.line.head.trim_ascii_end()) && self.wanted.contains(&self.line.number) {
            self.excerpt.origin.key_material.get_or_insert(self.line.number);
        }
        self.line.number += 1;
        self.line.characters = 0;
        self.line.head.clear();
    }
}
