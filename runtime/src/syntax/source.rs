//! A named text, places in it, and problems at those places.

use std::borrow::Cow;
use std::ops::{Index, Range};
use std::sync::{Arc, OnceLock};

use super::lines::{Line, ends_line};
use crate::base::{Diagnostic, Severity, without_bom};

/// The largest document.
pub const MAX_DOCUMENT_BYTES: usize = 64 << 20;
/// Lines and columns are counted from the nearest landmark, so that many problems on one long line stay linear.
const LANDMARK_STRIDE: usize = 1024;
/// How much of a long line a diagnostic quotes on either side of its column.
const QUOTED_BYTES: usize = 160;

/// A range of bytes in a text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn of(self, text: &str) -> &str {
        &text[self.start..self.end]
    }
}

/// A [`Diagnostic`] that has yet to be placed in its file.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub code: &'static str,
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { code, span, message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn or_hint(self, hint: Option<String>) -> Self {
        Self { hint: hint.or(self.hint), ..self }
    }
}

/// A document's text under the name that messages give it.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    /// A document can be 64 MiB, so whoever else holds the text shares it.
    pub text: Arc<String>,
    landmarks: OnceLock<Vec<(usize, usize)>>,
    /// What the document was saved with, unless that is LF.
    other_line_ending: OnceLock<Option<&'static str>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: String) -> Self {
        Self::shared(name, text.into())
    }

    pub fn shared(name: impl Into<String>, mut text: Arc<String>) -> Self {
        let bom = text.len() - without_bom(&text).len();
        if bom > 0 {
            Arc::make_mut(&mut text).drain(..bom);
        }
        Self { name: name.into(), text, landmarks: OnceLock::new(), other_line_ending: OnceLock::new() }
    }

    /// A stretch of the text as it would be if the document had been saved with LF.
    pub fn with_lf<'a>(&self, stretch: &'a str) -> Cow<'a, str> {
        replace_ending(stretch, *self.other_line_ending.get_or_init(|| other_line_ending(&self.text)))
    }

    /// A whole document as it would be if it had been saved with LF.
    pub fn whole_with_lf(text: &str) -> Cow<'_, str> {
        replace_ending(text, other_line_ending(text))
    }

    /// The line and column of an offset, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let bytes = self.text.as_bytes();
        let landmarks = self.landmarks.get_or_init(|| {
            let mut landmarks = vec![(1, 1)];
            for end in (LANDMARK_STRIDE..=bytes.len()).step_by(LANDMARK_STRIDE) {
                landmarks.push(advance(landmarks[landmarks.len() - 1], bytes, end - LANDMARK_STRIDE..end));
            }
            landmarks
        });
        let nearest = offset / LANDMARK_STRIDE;
        advance(landmarks[nearest], bytes, nearest * LANDMARK_STRIDE..offset)
    }

    /// Places each problem on the whole of its line, counted from 1, and gives them in the order of the text.
    pub fn diagnostics_at_lines(&self, mut problems: Vec<(usize, Problem)>) -> Vec<Diagnostic> {
        problems.sort_by_key(|(line, _)| *line);
        let (mut number, mut line) = (1, Line::at(&self.text, 0));
        let place = |(wanted, problem): (usize, Problem)| {
            while number < wanted && !line.ending.is_empty() {
                number += 1;
                line = Line::at(&self.text, line.end());
            }
            self.diagnostic(Problem { span: line.span(), ..problem })
        };
        problems.into_iter().map(place).collect()
    }

    pub fn diagnostic(&self, problem: Problem) -> Diagnostic {
        let text = &self.text;
        let start = text.floor_char_boundary(problem.span.start);
        let (line, column) = self.position(start);

        let earliest = text.ceil_char_boundary(start.saturating_sub(QUOTED_BYTES));
        let mut source = match text[earliest..start].rsplit_once(['\n', '\r']) {
            Some((_, before)) => before.to_owned(),
            None if earliest > 0 => format!("…{}", &text[earliest..start]),
            None => text[..start].to_owned(),
        };
        let latest = text.floor_char_boundary(start + QUOTED_BYTES);
        let (rest, cut) = match text[start..latest].split_once(['\n', '\r']) {
            Some((rest, _)) => (rest, false),
            None => (&text[start..latest], latest < text.len()),
        };
        let marked = rest.floor_char_boundary(problem.span.end.saturating_sub(start));
        let highlight = (source.len(), source.len() + marked);
        source.push_str(rest);
        source.extend(cut.then_some('…'));

        let Problem { code, message, hint, .. } = problem;
        let file = self.name.clone();
        Diagnostic {
            severity: Severity::Error,
            code: code.into(),
            message,
            file,
            line,
            column,
            source,
            highlight,
            hint,
        }
    }
}

impl Index<Span> for Source {
    type Output = str;

    fn index(&self, span: Span) -> &str {
        span.of(&self.text)
    }
}

fn other_line_ending(text: &str) -> Option<&'static str> {
    match Line::at(text, 0).ending {
        "\r\n" => Some("\r\n"),
        "\r" if !text.contains('\n') => Some("\r"),
        _ => None,
    }
}

fn replace_ending<'a>(text: &'a str, ending: Option<&str>) -> Cow<'a, str> {
    ending.map_or(text.into(), |ending| text.replace(ending, "\n").into())
}

fn advance(from: (usize, usize), bytes: &[u8], stretch: Range<usize>) -> (usize, usize) {
    let breaks = memchr::memchr2_iter(b'\n', b'\r', &bytes[stretch.clone()]).map(|at| stretch.start + at);
    let ((line, column), rest) = breaks
        .filter(|at| ends_line(bytes, *at))
        .fold((from, stretch.start), |((line, _), _), at| ((line + 1, 1), at + 1));
    let starts_character = |byte: &&u8| !matches!(byte, 0x80..0xc0);
    (line, column + bytes[rest..stretch.end].iter().filter(starts_character).count())
}
