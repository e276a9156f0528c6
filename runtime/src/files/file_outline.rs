//! The result of `<File outline>`.

use tokio_util::sync::CancellationToken;

use super::text_collector::Origin;
use super::{Definition, Excerpt, LineRange, definitions, key_lines};
use crate::secrets::KeyBlocks;

/// The definitions in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileOutline {
    /// In the order in which they start.
    pub definitions: Vec<Definition>,
    pub(crate) origin: Origin,
}

impl FileOutline {
    /// The largest file that has one, as a JSON string.
    #[doc(hidden)]
    pub const MAX_BYTES: usize = definitions::MAX_BYTES;

    /// Of a whole file, or of those of its definitions that reach into `lines`. This blocks.
    #[doc(hidden)]
    pub fn of(Excerpt { text, mut origin }: Excerpt, lines: Option<&LineRange>, cancel: &CancellationToken) -> Self {
        let mut definitions = definitions::find(&origin.path, &text, cancel);
        if let Some(LineRange { numbers, .. }) = lines {
            definitions.retain(|found| found.lines.first <= *numbers.end() && found.lines.last >= *numbers.start());
        }
        let in_keys = key_lines(text.as_bytes(), &mut KeyBlocks::default());
        let mut name_lines = definitions.iter().map(|found| found.name_line);
        origin.key_material = name_lines.find(|line| in_keys.binary_search(line).is_ok());
        Self { definitions, origin }
    }

    pub(crate) fn from_nowhere(definitions: Vec<Definition>) -> Self {
        Self { definitions, origin: Origin::default() }
    }
}
