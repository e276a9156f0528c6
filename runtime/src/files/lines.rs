//! The `lines` prop of `<File>`.

use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;

use super::quoted;
use crate::base::Refusal;

/// Lines counted from 1: `120-200`, `120-` or `7`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct LineRange {
    written: String,
    #[serde(skip)]
    pub(crate) numbers: RangeInclusive<usize>,
}

impl LineRange {
    /// No line at all, for a read that only measures its file.
    pub(crate) fn none() -> Self {
        Self { written: String::new(), numbers: RangeInclusive::new(1, 0) }
    }

    /// Reads a range in one of its three forms.
    pub fn parse(written: &str) -> Result<Self, Refusal> {
        let bounds = match written.split_once('-') {
            None => number(written).map(|only| (only, only)),
            Some((first, "")) => number(first).zip(Some(usize::MAX)),
            Some((first, last)) => number(first).zip(number(last)),
        };
        let problem = match bounds {
            None if written.contains(',') => "is not one range, and each needs an element of its own",
            None => "is not a range",
            Some((0, _)) => "starts at 0, but the first line is 1",
            Some((first, last)) if first > last => "ends before it starts",
            Some((first, last)) => return Ok(Self { written: written.to_owned(), numbers: first..=last }),
        };
        Err(Refusal::malformed(format!(
            "the `lines` value {} {problem}. Write lines=\"120-200\", lines=\"120-\" or lines=\"7\"",
            quoted(written)
        )))
    }
}

/// A number too large to hold is past the end of any file, which is no error.
fn number(digits: &str) -> Option<usize> {
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(usize::MAX))
}

impl fmt::Display for LineRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}
