//! Replaces passwords in what an agent reads.

/// What an agent reads in place of a value that it may not see.
pub const MASK: &str = "[masked-by-xmd]";

/// Whether `text` holds the mask. Written to a file, it would replace the real value.
pub fn has_mask(text: &str) -> bool {
    text.contains(MASK)
}
