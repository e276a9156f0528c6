//! Follows the brackets of JavaScript without recursion, and so without the parser.

/// How deep brackets may nest in an expression.
pub const MAX_BRACKET_DEPTH: usize = 128;
/// Stands among the expected closers for the `}` that resumes a template string.
const SUBSTITUTION: u8 = b'`';

/// Why the brace of an expression does not close.
pub(super) enum Unclosed {
    NoEnd,
    TooDeep,
}

/// Each token of `code`, counted once for every bracket around it. The parser may read it that often, since it tries
/// what follows a `(` as parameters first.
pub(super) fn tokens_times_depth(code: &str) -> usize {
    let total = |regex_follows_bracket| {
        let (mut walk, mut total) = (Walk::new(code, 0, regex_follows_bracket), 0usize);
        while let Some(byte) = walk.bytes.get(walk.at) {
            total = total.saturating_add(if byte.is_ascii_whitespace() { 0 } else { walk.closers.len() });
            walk.step();
        }
        total
    };
    total(false).max(total(true))
}

/// The offset of the quote that ends a string. A backslash takes the next character with it.
pub(super) fn closing_quote(bytes: &[u8], mut at: usize, quote: u8) -> Option<usize> {
    loop {
        at += memchr::memchr2(quote, b'\\', bytes.get(at..)?)?;
        if bytes[at] == quote {
            return Some(at);
        }
        at += 2;
    }
}

pub(super) struct Walk<'a> {
    bytes: &'a [u8],
    at: usize,
    closers: Vec<u8>,
    last: Last,
    regex_follows_bracket: bool,
    pub guessed: bool,
}

/// The last token, as far as it decides between a division and a regular expression.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Operator,
    Operand,
    Bracket,
}

impl<'a> Walk<'a> {
    pub fn new(text: &'a str, at: usize, regex_follows_bracket: bool) -> Self {
        let bytes = text.as_bytes();
        Self { bytes, at, closers: Vec::new(), last: Last::Operator, regex_follows_bracket, guessed: false }
    }

    pub fn run(&mut self) -> (usize, Result<(), Unclosed>) {
        while self.bytes.get(self.at) != Some(&b'}') || !self.closers.is_empty() {
            if self.step().is_none() {
                return (self.at.min(self.bytes.len()), Err(Unclosed::NoEnd));
            }
            if self.closers.len() > MAX_BRACKET_DEPTH {
                return (self.at, Err(Unclosed::TooDeep));
            }
        }
        (self.at, Ok(()))
    }

    fn next(&mut self) -> Option<u8> {
        self.at += 1;
        self.bytes.get(self.at - 1).copied()
    }

    fn eat(&mut self, expected: u8) -> bool {
        let found = self.bytes.get(self.at) == Some(&expected);
        self.at += usize::from(found);
        found
    }

    fn step(&mut self) -> Option<()> {
        let byte = self.next()?;
        self.last = match byte {
            b'(' => self.open(b')'),
            b'[' => self.open(b']'),
            b'{' => self.open(b'}'),
            b')' | b']' | b'}' => match self.closers.pop()? {
                SUBSTITUTION if byte == b'}' => self.template()?,
                expected if expected != byte => return None,
                b']' => Last::Operand,
                _ => Last::Bracket,
            },
            b'"' | b'\'' => self.string(byte)?,
            b'`' => self.template()?,
            b'/' => self.slash()?,
            b'+' | b'-' if self.eat(byte) => self.last,
            _ if byte.is_ascii_whitespace() => self.last,
            _ if is_in_word(byte) => self.word(),
            _ => Last::Operator,
        };
        Some(())
    }

    fn open(&mut self, closer: u8) -> Last {
        self.closers.push(closer);
        Last::Operator
    }

    fn word(&mut self) -> Last {
        let start = self.at - 1;
        self.at += self.bytes[self.at..].iter().take_while(|byte| is_in_word(**byte)).count();
        let is_member = self.bytes[..start].ends_with(b".");
        match &self.bytes[start..self.at] {
            b"return" | b"typeof" | b"case" | b"in" | b"of" | b"void" | b"else" | b"throw" if !is_member => {
                Last::Operator
            }
            _ => Last::Operand,
        }
    }

    fn string(&mut self, quote: u8) -> Option<Last> {
        loop {
            match self.next()? {
                b'\\' => self.at += 1 + usize::from(self.bytes[self.at..].starts_with(b"\r\n")),
                b'\n' => return None,
                byte if byte == quote => return Some(Last::Operand),
                _ => {}
            }
        }
    }

    fn template(&mut self) -> Option<Last> {
        loop {
            match self.next()? {
                b'\\' => self.at += 1,
                b'`' => return Some(Last::Operand),
                b'$' if self.eat(b'{') => return Some(self.open(SUBSTITUTION)),
                _ => {}
            }
        }
    }

    fn slash(&mut self) -> Option<Last> {
        if self.eat(b'/') {
            while !matches!(self.bytes[self.at..], [b'\n' | b'\r', ..] | [0xe2, 0x80, 0xa8 | 0xa9, ..]) {
                self.next()?;
            }
            return Some(self.last);
        }
        if self.eat(b'*') {
            while !(self.next()? == b'*' && self.eat(b'/')) {}
            return Some(self.last);
        }
        self.guessed |= self.last == Last::Bracket;
        if self.last == Last::Operand || (self.last == Last::Bracket && !self.regex_follows_bracket) {
            return Some(Last::Operator);
        }
        let mut in_class = false;
        loop {
            match self.next()? {
                b'\\' => self.at += 1,
                b'\n' => return None,
                bracket @ (b'[' | b']') => in_class = bracket == b'[',
                b'/' if !in_class => return Some(Last::Operand),
                _ => {}
            }
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
