//! Matches patterns one path segment at a time, which also tells when a directory can hold no match.

use super::Patterns;
use super::glob::{Glob, Token};

/// Judges `/`-separated paths. It is quickest when the paths of one directory come together.
#[derive(Debug, Clone)]
pub(super) struct Selector {
    include: Automaton,
    exclude: Automaton,
    /// The directory in which both automata stand, with its final slash.
    directory: String,
}

impl Selector {
    pub fn new(patterns: &Patterns) -> Self {
        let (include, exclude) = (
            Automaton::new(alternatives(&patterns.include)),
            Automaton::new(alternatives(&patterns.exclude).flat_map(with_subtree)),
        );
        Self { include, exclude, directory: String::new() }
    }

    pub fn wants_directory(&mut self, path: &str) -> bool {
        if path.is_empty() {
            return true;
        }
        let name = self.stand_beside(path);
        !self.include.after(name).is_empty() && !self.exclude.matches_everything(&self.exclude.after(name))
    }

    pub fn wants_file(&mut self, path: &str) -> bool {
        let name = self.stand_beside(path);
        self.include.accepts(name) && !self.exclude.accepts(name)
    }

    /// Moves to the directory that holds `path`, and gives the name that it has there.
    fn stand_beside<'a>(&mut self, path: &'a str) -> &'a str {
        let (directory, name) = path.split_at(memchr::memrchr(b'/', path.as_bytes()).map_or(0, |slash| slash + 1));
        if directory != self.directory {
            let way_down = directory.strip_prefix(&self.directory);
            for automaton in [&mut self.include, &mut self.exclude] {
                if way_down.is_none() {
                    automaton.here.clone_from(&automaton.start);
                }
                for part in way_down.unwrap_or(directory).split_terminator('/') {
                    automaton.here = automaton.after(part);
                }
            }
            directory.clone_into(&mut self.directory);
        }
        name
    }
}

fn alternatives(patterns: &[String]) -> impl Iterator<Item = Vec<Token>> {
    // `Patterns` holds only what parses.
    patterns.iter().flat_map(|pattern| Glob::parse(pattern)).flat_map(|glob| glob.alternatives())
}

/// To exclude a directory is to exclude all that is in it. A last segment of stars alone says how deep to go by itself.
fn with_subtree(tokens: Vec<Token>) -> impl Iterator<Item = Vec<Token>> {
    let name = tokens.rsplit(|token| *token == Token::Char('/')).next().unwrap_or_default();
    let may_name_directory = name.is_empty() || name.iter().any(|token| *token != Token::Star);
    let subtree = may_name_directory.then(|| [&tokens[..], &[Token::Char('/'), Token::Star, Token::Star]].concat());
    std::iter::once(tokens).chain(subtree)
}

/// The segments of all patterns, end to end. A state is a sorted list of the segments that may match next.
#[derive(Debug, Clone, Default)]
struct Automaton {
    segments: Vec<Segment>,
    start: Vec<usize>,
    here: Vec<usize>,
}

/// Every pattern ends in a `File`, and no `AnyDepth` follows another.
#[derive(Debug, Clone)]
enum Segment {
    AnyDepth,
    Directory(Name),
    File(Name),
}

impl Automaton {
    fn new(alternatives: impl Iterator<Item = Vec<Token>>) -> Self {
        let mut automaton = Self::default();
        for tokens in alternatives {
            automaton.add(&tokens);
        }
        automaton.here.clone_from(&automaton.start);
        automaton
    }

    fn add(&mut self, tokens: &[Token]) {
        let first = self.segments.len();
        let mut parts = tokens.split(|token| *token == Token::Char('/')).peekable();
        while let Some(part) = parts.next() {
            let any_depth = part == [Token::Star, Token::Star];
            if any_depth && !matches!(self.segments.last(), Some(Segment::AnyDepth)) {
                self.segments.push(Segment::AnyDepth);
            }
            if parts.peek().is_none() {
                self.segments.push(Segment::File(Name::new(part)));
            } else if !any_depth && !matches!(part, [] | [Token::Char('.')]) {
                self.segments.push(Segment::Directory(Name::new(part)));
            }
        }
        Self::arrive(&self.segments, first, &mut self.start);
    }

    /// Arrivals come in ascending order, so a repeat is never above the last entry.
    fn arrive(segments: &[Segment], at: usize, state: &mut Vec<usize>) {
        let may_skip = matches!(segments[at], Segment::AnyDepth);
        for index in at..=at + usize::from(may_skip) {
            if state.last() < Some(&index) {
                state.push(index);
            }
        }
    }

    /// The state inside the subdirectory `name`.
    fn after(&self, name: &str) -> Vec<usize> {
        let mut state = Vec::new();
        for &at in &self.here {
            match &self.segments[at] {
                Segment::AnyDepth => Self::arrive(&self.segments, at, &mut state),
                Segment::Directory(wanted) if wanted.matches(name) => Self::arrive(&self.segments, at + 1, &mut state),
                Segment::Directory(_) | Segment::File(_) => {}
            }
        }
        state
    }

    fn accepts(&self, name: &str) -> bool {
        self.here.iter().any(|&at| matches!(&self.segments[at], Segment::File(wanted) if wanted.matches(name)))
    }

    fn matches_everything(&self, state: &[usize]) -> bool {
        state.iter().any(|&at| match &self.segments[at..] {
            [Segment::AnyDepth, Segment::File(name), ..] => name.0 == [Token::Star],
            _ => false,
        })
    }
}

/// The pattern of one segment.
#[derive(Debug, Clone)]
struct Name(Vec<Token>);

impl Name {
    fn new(tokens: &[Token]) -> Self {
        let mut tokens = tokens.to_vec();
        tokens.dedup_by(|next, last| *next == Token::Star && *last == Token::Star);
        Self(tokens)
    }

    /// Works from the end, where names differ most. Only the latest star is ever widened, so nothing is exponential.
    fn matches(&self, name: &str) -> bool {
        let (mut tokens, mut rest) = (&self.0[..], name.chars());
        let mut latest_star = None;
        loop {
            match tokens {
                [Token::Star] => return true,
                [before @ .., Token::Star] => {
                    tokens = before;
                    latest_star = Some((before, rest.clone()));
                }
                [before @ .., token] if rest.next_back().is_some_and(|last| admits(token, last)) => tokens = before,
                [] if rest.as_str().is_empty() => return true,
                _ => {
                    let Some((before, unmatched)) = &mut latest_star else { return false };
                    if unmatched.next_back().is_none() {
                        return false;
                    }
                    (tokens, rest) = (*before, unmatched.clone());
                }
            }
        }
    }
}

fn admits(token: &Token, found: char) -> bool {
    match token {
        Token::Char(wanted) => *wanted == found,
        Token::AnyChar | Token::Star => true,
        Token::Class { negated, ranges } => ranges.iter().any(|range| range.contains(&found)) != *negated,
    }
}
