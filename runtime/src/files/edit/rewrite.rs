//! Replaces the whole text of a file, in that file's encoding and with its line endings.

use super::conflict::Conflict;
use crate::files::encoding::{Encoding, LineEndings};

/// `read_as` is the file's encoding if `text` was computed after the file had been read.
pub fn rewrite(before: Option<&[u8]>, text: &str, read_as: Option<Encoding>) -> Result<Vec<u8>, Conflict> {
    let Some(before) = before else { return Ok(read_as.unwrap_or(Encoding::Unmarked).put_on(text.into())) };
    let Some((encoding, old)) = Encoding::take_off(before) else {
        return Err(Conflict::new("it holds binary data, or text in an encoding that xmd cannot write", DELETE_FIRST));
    };
    if !text.is_ascii() && str::from_utf8(&old).is_err() {
        let cause = "it is not UTF-8, and the new text has other characters than ASCII";
        return Err(Conflict::new(cause, format!("change single lines with `<File.Edit>`, or {DELETE_FIRST}")));
    }
    let endings = LineEndings::of(&old);
    let brings_own_endings = endings.are_mixed && text.contains('\r');
    // Whoever reads a file and changes nothing but its line endings means to convert them.
    let is_conversion = read_as.is_some() && without_cr(text.as_bytes()).eq(without_cr(&old));
    let is_exact = endings.commonest == "\n" || brings_own_endings || is_conversion;
    let text = if is_exact { text.to_owned() } else { text.replace("\r\n", "\n").replace('\n', endings.commonest) };
    Ok(encoding.put_on(text.into_bytes()))
}

const DELETE_FIRST: &str = "put a `<File.Delete>` first to write it anew as UTF-8";

fn without_cr(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| **byte != b'\r')
}
