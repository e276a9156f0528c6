//! Reads a bash script far enough to know the quoting around each value, and writes the reference that fits there.
//!
//! What is open is kept on stacks, so the depth of a script never reaches the call stack.

mod expansions;
mod operators;

use std::ops::Range;

use super::command_list::{CommandList, Expects};
use super::layout::Layout;
use super::variables::Variables;
use super::word::{Source, Word, is_name_byte, is_number};
use super::{HOLE, Hazard, Value};

const UNCLOSED: Hazard = Hazard::Unclear("a quote, bracket or substitution that is never closed");

/// Something that is open.
#[derive(Clone, Copy, PartialEq)]
enum Frame {
    /// The script, or what stands between backticks.
    Script,
    /// `$(…)`, `<(…)` or `>(…)`.
    Substitution,
    /// The body of a here-document that expands.
    Body,
    DoubleQuotes,
    /// Parentheses inside a pattern or a regular expression.
    Group,
    /// After the name in `${…}`. It is `quoted` inside double quotes or a here-document.
    Operator {
        quoted: bool,
    },
    /// After the operator in `${…}`.
    Operand {
        quoted: bool,
    },
    Arithmetic {
        closer: &'static str,
    },
}

/// Backticks or a here-document. Bash finds the end of those first and reads the inside afterwards.
struct Region {
    end: usize,
    resume: usize,
    frames_outside: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Bare,
    /// Or any other place where an expansion is not split.
    Double,
    Single,
    /// `$'…'`
    Escaped,
}

struct Lexer<'a> {
    whole: &'a [u8],
    /// `whole`, as far as the end of the innermost region.
    source: &'a [u8],
    at: usize,
    values: &'a [Value<'a>],
    next_value: usize,
    frames: Vec<Frame>,
    regions: Vec<Region>,
    list: CommandList,
    outer_lists: Vec<CommandList>,
    word: Word,
    outer_words: Vec<Word>,
    variables: Variables,
    layout: Layout,
    /// Ends the here-documents whose delimiters lose their quotes.
    fresh_delimiter: Option<String>,
    edits: Vec<(Range<usize>, String)>,
}

/// Replaces each [`HOLE`] of `source` with a reference to the next of `values`.
pub fn fill_holes(source: &str, values: &[Value]) -> Result<String, Hazard> {
    let mut lexer = read(source, values)?;
    lexer.variables.check(values)?;

    lexer.edits.sort_by_key(|(range, _)| range.start);
    let (mut script, mut copied) = (String::new(), 0);
    for (range, replacement) in lexer.edits {
        script.push_str(&source[copied..range.start]);
        script.push_str(&replacement);
        copied = range.end;
    }
    Ok(script + &source[copied..])
}

/// The layout of a script that has no [`HOLE`], if it can be read with certainty.
pub fn layout(source: &str) -> Option<Layout> {
    let Lexer { mut layout, variables, .. } = read(source, &[]).ok()?;
    variables.remove_those_set(&mut layout.unset_names);
    Some(layout).filter(|layout| !layout.is_unsure)
}

fn read<'a>(source: &'a str, values: &'a [Value<'a>]) -> Result<Lexer<'a>, Hazard> {
    let mut lexer = Lexer {
        whole: source.as_bytes(),
        source: source.as_bytes(),
        at: 0,
        values,
        next_value: 0,
        frames: vec![Frame::Script],
        regions: vec![Region { end: source.len(), resume: source.len(), frames_outside: 0 }],
        list: CommandList::default(),
        outer_lists: Vec::new(),
        word: Word::default(),
        outer_words: Vec::new(),
        variables: Variables::default(),
        layout: Layout::default(),
        fresh_delimiter: None,
        edits: Vec::new(),
    };
    while let Some(&frame) = lexer.frames.last() {
        match lexer.peek(0) {
            Some(byte) => lexer.step(frame, byte)?,
            None => lexer.leave_region(frame)?,
        }
    }
    Ok(lexer)
}

impl Lexer<'_> {
    fn step(&mut self, frame: Frame, byte: u8) -> Result<(), Hazard> {
        match (frame, byte) {
            (Frame::Script | Frame::Substitution, _) => return self.command_byte(frame, byte),
            (Frame::Operator { quoted }, _) => return self.parameter_operator(quoted, byte),
            (Frame::Arithmetic { closer }, _) => return self.arithmetic_byte(closer, byte),
            (Frame::DoubleQuotes, b'"') | (Frame::Group, b')') | (Frame::Operand { .. }, b'}') => {
                self.frames.pop();
                self.at += 1;
            }
            (Frame::DoubleQuotes | Frame::Body, _) => return self.expanding_byte(byte, Quoting::Double),
            (Frame::Group, b'(') => self.open(Frame::Group, 1),
            (Frame::Operand { quoted: true }, b'\'') => return self.ambiguous_quotes(),
            (Frame::Group | Frame::Operand { .. }, _) => return self.word_byte(byte),
        }
        Ok(())
    }

    /// A byte of a word, where quotes open.
    fn word_byte(&mut self, byte: u8) -> Result<(), Hazard> {
        if self.eat("'") {
            self.single_quotes(Quoting::Single)
        } else if !self.in_quotes() && self.eat("$'") {
            self.single_quotes(Quoting::Escaped)
        } else if self.eat("\"") || self.eat("$\"") {
            self.word.quoted = true;
            self.frames.push(Frame::DoubleQuotes);
            Ok(())
        } else {
            self.expanding_byte(byte, Quoting::Bare)
        }
    }

    /// A byte in a place where `$`, backticks and backslashes work.
    fn expanding_byte(&mut self, byte: u8, quoting: Quoting) -> Result<(), Hazard> {
        match (byte, self.peek(1)) {
            (HOLE, _) => self.value(quoting),
            (b'$', _) => return self.dollar(),
            (b'`', _) => return self.backticks(),
            (b'\\', Some(b'\n')) => self.at += 2,
            // It must not escape the start of the reference. In quotes it is text, and outside it has nothing to do.
            (b'\\', Some(HOLE)) => self.replace_byte(if self.in_quotes() { r"\\" } else { "" }),
            (b'\\', Some(escaped)) => {
                self.word.quoted = true;
                self.at += 1;
                self.literal(escaped);
            }
            _ => self.literal(byte),
        }
        Ok(())
    }

    fn single_quotes(&mut self, quoting: Quoting) -> Result<(), Hazard> {
        self.word.quoted = true;
        while !self.eat("'") {
            match (self.peek(0).ok_or(UNCLOSED)?, self.peek(1)) {
                (HOLE, _) => self.value(quoting),
                (b'\\', Some(HOLE)) if quoting == Quoting::Escaped => self.replace_byte(r"\\"),
                (b'\\', Some(_)) if quoting == Quoting::Escaped => self.at += 2,
                (byte, _) => self.literal(byte),
            }
        }
        Ok(())
    }

    /// Single quotes in `"${x:-…}"` or arithmetic quote or not, by operator and version. Plain text reads alike.
    fn ambiguous_quotes(&mut self) -> Result<(), Hazard> {
        self.at += 1;
        while !self.eat("'") {
            match self.peek(0).ok_or(UNCLOSED)? {
                HOLE | b'$' | b'`' | b'"' | b'}' => {
                    return Err(Hazard::Unclear("single quotes inside arithmetic or inside a quoted `${…}`"));
                }
                byte => self.literal(byte),
            }
        }
        Ok(())
    }

    fn value(&mut self, quoting: Quoting) {
        let Value { text, variable, .. } = &self.values[self.next_value];
        let number = is_number(text);
        if !number {
            self.word.add_source(Source::Value(self.next_value));
            self.word.own_text = Some(self.next_value);
            self.word.any_text = Some(self.next_value);
        }
        self.word.text.push_str(text);
        self.word.quoted = true;
        self.fill_hole(&match quoting {
            // Bash expands `{1..9}` before variables.
            Quoting::Bare if number && self.in_sequence() => (*text).to_owned(),
            Quoting::Bare => format!("\"${{{variable}}}\""),
            Quoting::Double => format!("${{{variable}}}"),
            Quoting::Single => format!("'\"${{{variable}}}\"'"),
            Quoting::Escaped => format!("'\"${{{variable}}}\"$'"),
        });
    }

    fn in_sequence(&self) -> bool {
        let (before, after) = (&self.source[..self.at], &self.source[self.at + 1..]);
        before.ends_with(b"..") || (before.ends_with(b"{") && after.starts_with(b".."))
    }

    fn in_quotes(&self) -> bool {
        matches!(self.frames.last(), Some(Frame::DoubleQuotes | Frame::Body | Frame::Operand { quoted: true }))
    }

    /// Opens a frame whose opening is `width` bytes long.
    fn open(&mut self, frame: Frame, width: usize) {
        if matches!(frame, Frame::Script | Frame::Substitution) {
            self.word.splits |= !self.in_quotes();
            self.word.text.push_str("$?");
            self.outer_lists.push(std::mem::take(&mut self.list));
            self.list.position.list_start = self.at + width;
        }
        if matches!(frame, Frame::Script | Frame::Substitution | Frame::Body | Frame::Arithmetic { .. }) {
            self.outer_words.push(std::mem::take(&mut self.word));
        }
        self.frames.push(frame);
        self.at += width;
    }

    /// Closes a frame that has words of its own, and gives the last of them.
    fn close(&mut self) -> Word {
        self.frames.pop();
        std::mem::replace(&mut self.word, self.outer_words.pop().unwrap_or_default())
    }

    fn close_commands(&mut self) -> Result<(), Hazard> {
        self.end_word()?;
        if self.frames.len() > 1 && !self.list.here_documents.is_empty() {
            return Err(Hazard::Unclear("a here-document whose body lies outside its substitution"));
        }
        self.list.position.end_command(b"", self.at, &mut self.layout);
        let start = self.list.position.list_start;
        self.list = self.outer_lists.pop().unwrap_or_default();
        self.close();
        if self.drops_status_of_list_from(start) && !self.layout.looks_at_state_from(start) {
            self.layout.substitutions.push(start..self.at);
        }
        Ok(())
    }

    /// Whether the list that has just closed is a command substitution that no assignment takes the status of.
    fn drops_status_of_list_from(&self, start: usize) -> bool {
        let (before, inside) = self.whole.split_at(start);
        // `$(<file)` reads the file only if nothing else stands in it.
        let runs_commands =
            (before.ends_with(b"$(") || before.ends_with(b"`")) && !inside.trim_ascii_start().starts_with(b"<");
        let is_assigned = self.list.expects == Expects::Command
            && self.word.assignment().is_some()
            && self.frames.last() != Some(&Frame::Body);
        runs_commands && !is_assigned && self.list.array.is_none()
    }

    fn enter_region(&mut self, frame: Frame, inside: Range<usize>, resume: usize) -> Result<(), Hazard> {
        // Each level is searched for its end, so a bound on the levels keeps the time linear.
        if self.regions.len() > 16 {
            return Err(Hazard::Unclear("here-documents nested more than 16 deep"));
        }
        self.regions.push(Region { end: inside.end, resume, frames_outside: self.frames.len() });
        (self.at, self.source) = (inside.start, &self.whole[..inside.end]);
        self.open(frame, 0);
        Ok(())
    }

    fn leave_region(&mut self, frame: Frame) -> Result<(), Hazard> {
        let region = self.regions.pop().filter(|region| region.frames_outside + 1 == self.frames.len());
        self.at = region.ok_or(UNCLOSED)?.resume;
        self.source = &self.whole[..self.regions.last().map_or(0, |outer| outer.end)];
        if frame == Frame::Body {
            let body = self.close();
            self.pass_outward(&body);
            return Ok(());
        }
        self.close_commands()
    }

    /// A command may print its values, which makes them part of the word that its substitution stands in.
    fn pass_outward(&mut self, word: &Word) {
        if let Some(outer) = self.outer_words.last_mut() {
            outer.any_text = outer.any_text.or(word.any_text);
            word.sources.iter().for_each(|(_, source)| outer.add_source(source.clone()));
        }
    }

    /// At a `[` that bash may later take for the start of a subscript.
    fn note_subscript(&mut self) {
        let follows_name =
            self.source[..self.at].last().is_some_and(|&byte| is_name_byte(byte) || matches!(byte, b'}' | HOLE));
        let mut inside = self.source[self.at + 1..].iter();
        let end = inside.find(|&&byte| !is_name_byte(byte) && !b"-^:+*@".contains(&byte));
        self.variables.builds_subscript |= follows_name && end != Some(&b']');
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.source.get(self.at + ahead).copied()
    }

    fn sees(&self, text: &str) -> bool {
        self.source[self.at..].starts_with(text.as_bytes())
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += if seen { text.len() } else { 0 };
        seen
    }

    /// Only ASCII has a meaning to the shell, so other bytes need not be decoded.
    fn literal(&mut self, byte: u8) {
        if byte == b'[' {
            self.note_subscript();
        }
        self.word.text.push(char::from(byte));
        self.at += 1;
    }

    fn fill_hole(&mut self, replacement: &str) {
        self.next_value += 1;
        self.replace_byte(replacement);
    }

    fn replace_byte(&mut self, replacement: &str) {
        self.edits.push((self.at..self.at + 1, replacement.to_owned()));
        self.at += 1;
    }
}
