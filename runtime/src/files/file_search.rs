//! Finds the matches of a Grep in one file. Lines are looked at one by one only where something depends on them.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;
use std::ops::ControlFlow;

use memchr::{memchr, memchr_iter, memrchr_iter};
use tokio_util::sync::CancellationToken;

use super::line_reader::Chunk;
use super::match_collector::Size;
use super::{LINE_HEAD, Match, MatchContext, Search};
use crate::base::encoded_len;
use crate::secrets::KeyBlocks;

/// An error discards the file, and running out of room only stops the search.
pub(super) struct FileSearch<'a> {
    search: &'a Search,
    path: &'a str,
    cancel: &'a CancellationToken,
    room: Size,
    lines_seen: usize,
    keys: KeyBlocks,
    /// Whether the chunk at hand can hold key material. Few can, and one look is cheaper than one for each line.
    is_near_key: bool,
    /// The lines above the next one, each with whether it is key material.
    recent: VecDeque<(String, bool)>,
    pub found: Vec<Match>,
    /// Of `found`, as JSON.
    pub bytes: usize,
}

impl<'a> FileSearch<'a> {
    pub fn new(search: &'a Search, path: &'a str, cancel: &'a CancellationToken, room: Size) -> Self {
        let (keys, recent) = Default::default();
        Self {
            search,
            path,
            cancel,
            room,
            lines_seen: 0,
            keys,
            is_near_key: false,
            recent,
            found: Vec::new(),
            bytes: 0,
        }
    }

    pub fn take(&mut self, Chunk { mut lines, is_last }: Chunk<'_>) -> io::Result<ControlFlow<()>> {
        let matcher = &self.search.matcher;
        let can_scan = matcher.can_scan(lines);
        let mut unjudged = Some(lines);
        while !lines.is_empty() && !self.is_done() {
            self.check_cancel()?;
            let (misses, rest) = lines.split_at(if can_scan { matcher.first_candidate(lines) } else { 0 });
            if rest.is_empty() && is_last && !self.awaits_context() {
                break;
            }
            if let Some(whole) = unjudged.take() {
                self.is_near_key = !self.keys.can_skip(whole);
            }
            if !misses.is_empty() {
                self.take_misses(misses);
            }
            let line;
            (line, lines) = split_first_line(rest);
            if !line.is_empty() {
                self.take_line(line, matcher.matches(without_ending(line)));
            }
        }
        Ok(if self.is_done() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn check_cancel(&self) -> io::Result<()> {
        if self.cancel.is_cancelled() { Err(io::Error::other("cancelled")) } else { Ok(()) }
    }

    /// Takes lines that do not match. They matter as context, and where they may belong to a key block.
    fn take_misses(&mut self, mut lines: &[u8]) {
        while self.awaits_context() && !lines.is_empty() {
            let line;
            (line, lines) = split_first_line(lines);
            self.take_line(line, false);
        }
        let end_of_skipped = memrchr_iter(b'\n', lines).nth(self.context()).map_or(0, |newline| newline + 1);
        let (skipped, last_lines) = lines.split_at(end_of_skipped);
        if !self.is_near_key || self.keys.can_skip(skipped) {
            self.lines_seen += memchr_iter(b'\n', skipped).count();
            lines = last_lines;
        }
        lines.split_inclusive(|byte| *byte == b'\n').for_each(|line| self.take_line(line, false));
    }

    fn take_line(&mut self, line: &[u8], is_match: bool) {
        self.lines_seen += 1;
        let (line, number, context) = (without_ending(line), self.lines_seen, self.context());
        let key_material = self.is_near_key && self.keys.is_key_material(&line[..line.len().min(LINE_HEAD)]);
        if context == 0 && !is_match {
            return;
        }
        // Checking is several times faster than the lossy conversion of text that needs none.
        let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
        for earlier in self.found.iter_mut().rev().take_while(|earlier| earlier.line + context >= number) {
            let Some(MatchContext { after, .. }) = earlier.context.as_deref_mut() else { continue };
            self.bytes += usize::from(!after.is_empty()) + encoded_len(&text);
            after.push(text.to_string());
            earlier.key_material |= key_material;
        }
        if is_match && !self.is_full() {
            self.keep(text.to_string(), key_material);
        }
        if context > 0 {
            self.recent.push_back((text.into_owned(), key_material));
            self.recent.drain(..self.recent.len().saturating_sub(context));
        }
    }

    fn keep(&mut self, text: String, key_material: bool) {
        let before = self.recent.iter().map(|(text, _)| text.clone());
        let found = Match {
            path: self.path.to_owned(),
            line: self.lines_seen,
            text,
            context: self
                .search
                .context
                .map(|_| Box::new(MatchContext { before: before.collect(), after: Vec::new() })),
            summary: None,
            key_material: key_material || self.recent.iter().any(|(_, key_material)| *key_material),
        };
        self.bytes += found.encoded_len();
        self.found.push(found);
    }

    fn context(&self) -> usize {
        self.search.context.unwrap_or(0)
    }

    fn awaits_context(&self) -> bool {
        self.found.last().is_some_and(|last| last.line + self.context() > self.lines_seen)
    }

    fn is_full(&self) -> bool {
        self.found.len() == self.room.matches || self.bytes > self.room.bytes
    }

    /// Even a match that overflows gets its whole context, since it is counted to the byte.
    fn is_done(&self) -> bool {
        self.is_full() && !self.awaits_context()
    }
}

fn split_first_line(lines: &[u8]) -> (&[u8], &[u8]) {
    lines.split_at(memchr(b'\n', lines).map_or(lines.len(), |newline| newline + 1))
}

fn without_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}
