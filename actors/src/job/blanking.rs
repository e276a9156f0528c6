//! Takes secrets out of a run's output, which is then stored and may become a Prompt.

use xmd_runtime::secrets::{KeyBlocks, scan};

const BLANKED: &str = "[a line that seemed to hold a secret]\n";

/// `text` without the lines that the gate would stop at. The gate knows a secret's line, but not its length.
pub fn blanked(text: &str) -> String {
    if is_clean(text) {
        return text.to_owned();
    }
    let mut keys = KeyBlocks::default();
    let blank = |line| if keys.is_key_material(str::as_bytes(line)) || !is_clean(line) { BLANKED } else { line };
    let text: String = text.split_inclusive('\n').map(blank).collect();
    if is_clean(&text) { text } else { "[text that seemed to hold a secret]\n".into() }
}

fn is_clean(text: &str) -> bool {
    matches!(scan(text, None), Ok(None))
}
