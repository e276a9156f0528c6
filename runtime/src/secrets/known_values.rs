//! Masks, in a run's output, the lines and values that are known to be private: they have no shape to go by.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use memchr::memmem;

use super::MASK;
use super::key_name::KeyName;
use super::placeholder::is_stock_word;

/// A shorter line or value is in all sorts of text by chance.
const SHORTEST: usize = 4;
/// One that is shorter counts only as a whole word.
const SHORTEST_INSIDE_WORD: usize = 8;
/// The text's positions are sorted by so many of the bytes that follow them.
const SORTED_BYTES: usize = 32;
/// A longer line is looked for in pieces, which bounds the work for each.
const LONGEST_PIECE: usize = 256;
/// A setting of so few small letters is a word that any output has, unless its name says that it is a secret.
const LONGEST_PLAIN_VALUE: usize = 6;
/// Settings have these in any case.
const COMMON_VALUES: &str = "true false null none error warn warning info debug trace verbose enabled disabled \
                             localhost 127.0.0.1 0.0.0.0 staging testing utf-8 utf8";
/// What error messages put where they cut a quotation short.
const CUT: &str = "…";

/// A text, and the parts of it that have been found in private files and variables.
pub struct KnownValues<'a> {
    text: &'a str,
    /// Every position in the text. A file may be large and the text is not, so it is the text that is indexed.
    sorted: Vec<usize>,
    is_private: Vec<bool>,
    /// The stretches that were last found, before they are marked as private.
    found: HashSet<Range<usize>>,
}

impl<'a> KnownValues<'a> {
    pub fn in_text(text: &'a str) -> Self {
        let mut sorted: Vec<_> = (0..text.len()).collect();
        sorted.sort_unstable_by_key(|&at| head(&text.as_bytes()[at..], SORTED_BYTES));
        Self { text, sorted, is_private: vec![false; text.len()], found: HashSet::new() }
    }

    /// Masks every line and value of a file that holds secrets.
    pub fn add_file(&mut self, content: &str) {
        for line in content.lines().map(str::trim) {
            self.add_line(line);
            let Some((name, value)) = line.split_once(['=', ':']) else { continue };
            let value = unquoted(value.split(" #").next().unwrap_or(value));
            let is_plain = value.len() <= LONGEST_PLAIN_VALUE && is_plain_word(value);
            if !is_plain || KeyName::of(name.as_bytes()).is_some() {
                self.add(value);
            }
        }
        self.mark_found();
    }

    /// The same for files that may be products of the build, whose plain words any output has too.
    ///
    /// A build copies the sources and lists their paths. So whatever is also in the `public` text stays, or a
    /// traceback would lose its files and its lines.
    pub fn add_ignored_files(&mut self, contents: &[String], public: impl FnOnce() -> String) {
        contents.iter().flat_map(|content| content.lines()).for_each(|line| self.add_line(line.trim()));
        if self.found.is_empty() {
            return;
        }
        let (public, text) = (public(), self.text.as_bytes());
        let mut is_public = HashMap::new();
        self.found.retain(|range| {
            let stretch = &text[range.clone()];
            !*is_public.entry(stretch).or_insert_with(|| memmem::find(public.as_bytes(), stretch).is_some())
        });
        self.mark_found();
    }

    /// Masks one value, unless it is a stock word such as `test`.
    pub fn add_value(&mut self, value: &str) {
        self.add(unquoted(value));
        self.mark_found();
    }

    /// The text with a mask for each stretch that is private.
    pub fn masked(mut self) -> String {
        self.cover_cut_quotations();
        let mut masked = String::with_capacity(self.text.len());
        let mut was_private = false;
        for (at, character) in self.text.char_indices() {
            let is_private = self.is_private[at];
            match (is_private, was_private) {
                (false, _) => masked.push(character),
                (true, false) => masked.push_str(MASK),
                (true, true) => {}
            }
            was_private = is_private;
        }
        masked
    }

    fn mark_found(&mut self) {
        self.found.drain().for_each(|range| self.is_private[range].fill(true));
    }

    /// The line, and those of its fields that are neither a key nor a plain word.
    fn add_line(&mut self, line: &str) {
        if !is_plain_word(line) || line.len() >= SHORTEST_INSIDE_WORD {
            self.add(line);
        }
        let is_separator = |character| ",;|\t\"'=:@<>".contains(character);
        let mut rest = line;
        while !rest.is_empty() {
            let (field, after) = rest.split_at(rest.find(is_separator).unwrap_or(rest.len()));
            let next = after.trim_start_matches(['"', '\'']);
            let is_key = next.starts_with(": ") || next.starts_with('=') && !next.trim_start_matches('=').is_empty();
            if !is_key && !is_plain_word(field.trim()) && field.len() < line.len() {
                self.add(unquoted(field));
            }
            rest = after.trim_start_matches(is_separator);
        }
        let has_digits_and_letters = |word: &&str| {
            word.len() >= SHORTEST_INSIDE_WORD
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
                && !word.bytes().all(|byte| byte.is_ascii_alphabetic())
        };
        line.split(' ').filter(has_digits_and_letters).for_each(|word| self.add(word));
    }

    fn add(&mut self, private: &str) {
        if private.len() < SHORTEST || !private.contains(char::is_alphanumeric) || is_common(private) {
            return;
        }
        let bytes = private.as_bytes();
        for start in (0..bytes.len()).step_by(LONGEST_PIECE) {
            // The last piece overlaps the one before, so that it is not short.
            let start = start.min(bytes.len().saturating_sub(LONGEST_PIECE));
            self.add_piece(head(&bytes[start..], LONGEST_PIECE));
        }
    }

    fn add_piece(&mut self, piece: &[u8]) {
        let text = self.text.as_bytes();
        let wanted = head(piece, SORTED_BYTES);
        let first = self.sorted.partition_point(|&at| head(&text[at..], wanted.len()) < wanted);
        for &at in self.sorted[first..].iter().take_while(|&&at| text[at..].starts_with(wanted)) {
            let end = at + text[at..].iter().zip(piece).take_while(|(one, other)| one == other).count();
            let is_in_word = |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(u8::is_ascii_alphanumeric);
            // In a quotation, a line starts after `\n`.
            let starts_word = !is_in_word(at.checked_sub(1)) || text[..at].ends_with(br"\n");
            let stands_apart = piece.len() >= SHORTEST_INSIDE_WORD || starts_word && !is_in_word(Some(end));
            let is_cut_short = text[end..].starts_with(CUT.as_bytes()) || matches!(text.get(end), None | Some(b'\n'));
            if stands_apart && (end - at == piece.len() || is_cut_short) {
                self.found.insert(at..end);
            }
        }
    }

    /// A quotation of a private file may end in the first few bytes of a line, which are too few to be found.
    fn cover_cut_quotations(&mut self) {
        for (cut, _) in self.text.match_indices(CUT) {
            let near = cut.saturating_sub(SORTED_BYTES + br"\r\n".len());
            if let Some(last) = self.is_private[near..cut].iter().rposition(|is_private| *is_private) {
                self.is_private[near + last..cut].fill(true);
            }
        }
    }
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\'', ',', ';'])
}

fn is_plain_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn is_common(value: &str) -> bool {
    COMMON_VALUES.split(' ').any(|common| value.eq_ignore_ascii_case(common))
        || is_plain_word(value) && is_stock_word(value)
}

fn head(bytes: &[u8], length: usize) -> &[u8] {
    &bytes[..bytes.len().min(length)]
}
