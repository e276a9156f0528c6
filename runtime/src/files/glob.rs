//! The syntax of one glob pattern.
//!
//! globset decides what is well formed. It matches bytes and whole paths, while xmd counts characters and must judge
//! a directory before opening it, so the pattern is also read into tokens here, for `selector` to match.

use std::ops::RangeInclusive;
use std::str::Chars;
use std::sync::Arc;

use super::quoted;
use crate::base::Refusal;

const MAX_BYTES: usize = 4096;
const MAX_NESTING: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Char(char),
    AnyChar,
    Star,
    Class { negated: bool, ranges: Arc<[RangeInclusive<char>]> },
}

#[derive(Debug)]
enum Node {
    Token(Token),
    Braces(Vec<Vec<Node>>),
}

/// A well-formed pattern that stays inside the workspace, with its braces still closed.
#[derive(Debug)]
pub(super) struct Glob(Vec<Node>);

/// What a pattern would come to with its braces multiplied out.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Size {
    pub alternatives: usize,
    pub tokens: usize,
}

impl Glob {
    /// Takes time linear in the pattern, whatever its braces would multiply to.
    pub fn parse(written: &str) -> Result<Self, Refusal> {
        let malformed = |problem: &str| {
            Refusal::malformed(format!(
                "the pattern {} is not valid: {problem}. Write one such as `src/**/*.{{js,ts}}`, with a backslash \
                 before any special character that is meant literally",
                quoted(written)
            ))
        };
        if written.is_empty() {
            return Err(malformed("it is empty"));
        }
        if written.len() > MAX_BYTES {
            return Err(malformed(&format!("it is longer than {MAX_BYTES} bytes")));
        }
        // The nesting is bounded first, because globset recurses into braces.
        let Some((nodes, _)) = sequence(&mut written.chars(), 0) else {
            return Err(malformed(&format!("its braces are nested more than {MAX_NESTING} deep")));
        };
        if let Err(error) = globset::GlobBuilder::new(written).backslash_escape(true).build() {
            return Err(malformed(&error.kind().to_string()));
        }
        if reach(&nodes, START) & (OUTSIDE | TWO_DOTS) != 0 {
            return Err(Refusal::unauthorized(format!(
                "the pattern {} is absolute or has a `..` part. Give one relative to the working directory, such as \
                 `docs/**/*.md`",
                quoted(written)
            )));
        }
        Ok(Self(nodes))
    }

    pub fn size(&self) -> Size {
        size(&self.0)
    }

    /// The patterns without braces that this one stands for. Check the [`size`](Self::size) first.
    pub fn alternatives(&self) -> Vec<Vec<Token>> {
        expand(&self.0)
    }
}

impl Size {
    pub fn plus(self, other: Self) -> Self {
        Self {
            alternatives: self.alternatives.saturating_add(other.alternatives),
            tokens: self.tokens.saturating_add(other.tokens),
        }
    }

    fn times(self, other: Self) -> Self {
        let repeated = |part: Self, by: Self| part.tokens.saturating_mul(by.alternatives);
        Self {
            alternatives: self.alternatives.saturating_mul(other.alternatives),
            tokens: repeated(self, other).saturating_add(repeated(other, self)),
        }
    }
}

/// Reads to the end of a branch, and tells whether another follows. `None` if braces are nested too deep.
fn sequence(chars: &mut Chars, depth: usize) -> Option<(Vec<Node>, bool)> {
    let mut nodes = Vec::new();
    while let Some(next) = chars.next() {
        nodes.push(match next {
            ',' | '}' if depth > 0 => return Some((nodes, next == ',')),
            '{' if depth == MAX_NESTING => return None,
            '{' => Node::Braces(branches(chars, depth + 1)?),
            '[' => Node::Token(class(chars)),
            '*' => Node::Token(Token::Star),
            '?' => Node::Token(Token::AnyChar),
            '\\' => Node::Token(Token::Char(chars.next().unwrap_or('\\'))),
            _ => Node::Token(Token::Char(next)),
        });
    }
    Some((nodes, false))
}

fn branches(chars: &mut Chars, depth: usize) -> Option<Vec<Vec<Node>>> {
    let mut branches = Vec::new();
    loop {
        let (branch, another) = sequence(chars, depth)?;
        branches.push(branch);
        if !another {
            return Some(branches);
        }
    }
}

/// As in globset, a `]` that comes first is a member, and so is a `-` that comes first or last.
fn class(chars: &mut Chars) -> Token {
    let negated = chars.as_str().starts_with(['!', '^']);
    if negated {
        chars.next();
    }
    let mut ranges = Vec::new();
    while let Some(low) = chars.next().filter(|&next| next != ']' || ranges.is_empty()) {
        let is_range = chars.as_str().starts_with('-') && !chars.as_str().starts_with("-]");
        let high = if is_range { chars.nth(1).unwrap_or(low) } else { low };
        ranges.push(low..=high);
    }
    Token::Class { negated, ranges: ranges.into() }
}

// Where the text so far may stand, as bits, since each branch of a brace may stand somewhere else.
const START: u8 = 1;
const AFTER_SLASH: u8 = 2;
const ONE_DOT: u8 = 4;
const TWO_DOTS: u8 = 8;
const IN_NAME: u8 = 16;
const OUTSIDE: u8 = 32;

/// Finds a leading `/` or a `..` part in any alternative, without listing the alternatives.
fn reach(nodes: &[Node], from: u8) -> u8 {
    nodes.iter().fold(from, |at, node| {
        let step = |from: u8, to: u8| if at & from == 0 { 0 } else { to };
        let next = match node {
            Node::Braces(branches) => branches.iter().fold(0, |all, branch| all | reach(branch, at)),
            Node::Token(Token::Char('/')) => AFTER_SLASH | step(START | TWO_DOTS, OUTSIDE),
            Node::Token(Token::Char('.')) => {
                step(START | AFTER_SLASH, ONE_DOT) | step(ONE_DOT, TWO_DOTS) | step(TWO_DOTS | IN_NAME, IN_NAME)
            }
            Node::Token(_) => IN_NAME,
        };
        next | (at & OUTSIDE)
    })
}

fn size(nodes: &[Node]) -> Size {
    nodes.iter().fold(Size { alternatives: 1, tokens: 0 }, |so_far, node| {
        so_far.times(match node {
            Node::Token(Token::Class { ranges, .. }) => Size { alternatives: 1, tokens: ranges.len() },
            Node::Token(_) => Size { alternatives: 1, tokens: 1 },
            Node::Braces(branches) => branches.iter().map(|branch| size(branch)).fold(Size::default(), Size::plus),
        })
    })
}

fn expand(nodes: &[Node]) -> Vec<Vec<Token>> {
    let mut heads = vec![Vec::new()];
    for node in nodes {
        match node {
            Node::Token(token) => heads.iter_mut().for_each(|head| head.push(token.clone())),
            Node::Braces(branches) => {
                match &branches.iter().flat_map(|branch| expand(branch)).collect::<Vec<_>>()[..] {
                    // Copying every head for a lone branch would make `{a}{a}{a}…` quadratic.
                    [tail] => heads.iter_mut().for_each(|head| head.extend_from_slice(tail)),
                    tails => {
                        heads =
                            heads.iter().flat_map(|head| tails.iter().map(|tail| [&head[..], tail].concat())).collect();
                    }
                }
            }
        }
    }
    heads
}
