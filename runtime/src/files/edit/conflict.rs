//! Why a change cannot be made.

/// How many line numbers a message lists.
pub(super) const MAX_LISTED: usize = 5;

/// Why a change cannot be made. It quotes the change, and never the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    pub cause: String,
    pub next_step: String,
    /// The line of the fence that it is about, counted from 0.
    pub fence_line: Option<usize>,
}

impl Conflict {
    pub(crate) fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { cause: cause.into(), next_step: next_step.into(), fence_line: None }
    }

    pub(super) fn at(self, fence_line: usize) -> Self {
        Self { fence_line: Some(fence_line), ..self }
    }

    pub(super) fn not_utf8() -> Self {
        Self::new(
            "it is not UTF-8, and the change has other characters than ASCII",
            "use hunks that leave out the lines with other characters, or convert the file first, as with `iconv`",
        )
    }
}

/// The first few of some line numbers, as a message lists them.
pub(super) fn listed(lines: &[usize]) -> String {
    let shown: Vec<_> = lines.iter().take(MAX_LISTED).map(usize::to_string).collect();
    shown.join(", ") + if lines.len() > MAX_LISTED { " and more" } else { "" }
}
