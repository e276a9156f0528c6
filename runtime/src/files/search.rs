//! What a Grep asks for.

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use memchr::{memchr, memrchr};
use regex_syntax::hir::{Hir, HirKind};
use serde::Serialize;

use super::{Patterns, quoted};
use crate::base::Refusal;

const MAX_BYTES: usize = 4096;
const MAX_COMPILED_BYTES: usize = 2 << 20;
/// At worst each byte of a line is tried at every position of the expression, and that cannot be interrupted.
const MAX_POSITIONS: usize = 1000;
/// Positions times bytes that one line may take where a deadline has to hold: a few seconds at worst.
const MAX_STEPS_PER_LINE: usize = 64 << 20;

/// A regular expression, and the files in whose lines to look for it.
#[derive(Debug, Clone, Serialize)]
pub struct Search {
    pub(crate) pattern: String,
    pub(crate) files: Patterns,
    /// How many lines before and after a match come with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) context: Option<usize>,
    /// How many matches are kept, the first in order of path and line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) limit: Option<usize>,
    #[serde(skip)]
    pub(crate) listed: Listed,
    #[serde(skip)]
    pub(super) matcher: LineMatcher,
    /// The longest line whose search is sure to end soon.
    #[serde(skip)]
    pub(super) quick_line_bytes: usize,
}

/// What the result of a Grep is a list of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    Lines,
    Files,
    Definitions,
}

impl Search {
    /// Compiles `pattern`, in the syntax of the `regex` crate, within a size limit.
    pub fn parse(pattern: &str, files: Patterns) -> Result<Self, Refusal> {
        let malformed = |problem: &str| {
            Refusal::malformed(format!(
                "the pattern {} is not valid: {problem}. Write a short regular expression for one line, with a \
                 backslash before any special character that is meant literally",
                quoted(pattern)
            ))
        };
        if pattern.is_empty() {
            return Err(malformed("it is empty"));
        }
        if pattern.len() > MAX_BYTES {
            return Err(malformed(&format!("it is longer than {MAX_BYTES} bytes")));
        }
        let regex = RegexMatcherBuilder::new()
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .size_limit(MAX_COMPILED_BYTES)
            .dfa_size_limit(MAX_COMPILED_BYTES)
            .build(pattern)
            .map_err(|error| {
                // The lines before the last only draw the pattern again.
                let report = error.to_string();
                malformed(report.lines().last().unwrap_or_default().trim_start_matches("error: "))
            })?;
        let parsed = regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern);
        let parsed = parsed.map_err(|_| malformed("its brackets do not pair up"))?;
        let positions = positions(&parsed);
        if positions > MAX_POSITIONS {
            return Err(malformed(&format!("with its repeats written out it passes {MAX_POSITIONS} characters")));
        }
        let quick_line_bytes = MAX_STEPS_PER_LINE / positions;
        Ok(Self {
            pattern: pattern.to_owned(),
            files,
            context: None,
            limit: None,
            listed: Listed::Lines,
            matcher: LineMatcher { regex, has_anchors: parsed.properties().look_set().contains_anchor() },
            quick_line_bytes,
        })
    }
}

/// The parser bounds the depth of this recursion.
fn positions(expression: &Hir) -> usize {
    match expression.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeat) => {
            // In `((a?)?)?` each repeat is a step of its own.
            let branch = usize::from(!repeat.sub.kind().subs().is_empty());
            positions(&repeat.sub)
                .saturating_add(branch)
                .saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize)
        }
        other => other.subs().iter().map(positions).fold(0, usize::saturating_add).max(1),
    }
}

/// Matches lines, less the CR of a CRLF. The engine's own CRLF mode lets `^$` match after a plain LF.
#[derive(Debug, Clone)]
pub(super) struct LineMatcher {
    regex: RegexMatcher,
    has_anchors: bool,
}

impl LineMatcher {
    pub fn matches(&self, line: &[u8]) -> bool {
        self.regex.is_match(line.strip_suffix(b"\r").unwrap_or(line)).unwrap_or(false)
    }

    /// The offset of each of these lines that matches.
    pub fn matching_lines<'a>(&'a self, lines: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let can_scan = self.can_scan(lines);
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let start = next + if can_scan { self.first_candidate(&lines[next..]) } else { 0 };
                if start == lines.len() {
                    return None;
                }
                let end = memchr(b'\n', &lines[start..]).map_or(lines.len(), |newline| start + newline);
                next = lines.len().min(end + 1);
                if self.matches(&lines[start..end]) {
                    return Some(start);
                }
            }
        })
    }

    /// Whether [`first_candidate`](Self::first_candidate) misses nothing in these lines. Among several, `\A` and `\z` hold
    /// only for the first and the last, and `$` does not hold before a CR.
    pub fn can_scan(&self, lines: &[u8]) -> bool {
        let has_text_anchors = self.regex.line_terminator().is_none();
        !has_text_anchors && (!self.has_anchors || memchr(b'\r', lines).is_none())
    }

    /// The start of the first line that may match, or the end of them all.
    pub fn first_candidate(&self, lines: &[u8]) -> usize {
        match self.regex.find_candidate_line(lines) {
            Ok(Some(LineMatchKind::Candidate(at) | LineMatchKind::Confirmed(at))) => {
                memrchr(b'\n', &lines[..at]).map_or(0, |newline| newline + 1)
            }
            _ => lines.len(),
        }
    }
}
