//! Explains a mismatch that cannot be seen, since reading the line again would show nothing.

use super::conflict::Conflict;
use crate::secrets::has_mask;

/// What a character that is easily taken for another is called, and the ASCII that it looks like.
fn look_alike(character: char) -> Option<(&'static str, &'static str)> {
    match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => Some(("a no-break space", " ")),
        '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => Some(("a special space", " ")),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' => Some(("an invisible character", "")),
        '‘' | '’' | '‚' | 'ʼ' => Some(("a curly quote", "'")),
        '“' | '”' | '„' => Some(("a curly quote", "\"")),
        '\u{2010}'..='\u{2015}' | '−' => Some(("a typographic dash", "-")),
        '…' => Some(("an ellipsis", "...")),
        _ => None,
    }
}

/// The text without its blanks, and with ASCII for what looks like it. Line feeds stay.
pub(super) fn simplified(text: &[u8]) -> Vec<u8> {
    let mut simple = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match look_alike(character) {
                Some((_, ascii)) => simple.extend(ascii.bytes()),
                None => simple.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        simple.extend(chunk.invalid());
    }
    simple.retain(|byte| *byte == b'\n' || !byte.is_ascii_whitespace());
    simple
}

/// How much of the lines that were found a text must be.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    WholeLines,
    AnyPart,
}

/// Adds to `cause` how `wanted` differs from the lines `found` at `line`, which hold it once both are [`simplified`].
pub(super) fn explain(cause: &str, wanted: &str, found: &[u8], line: usize, extent: Extent) -> Conflict {
    let found = String::from_utf8_lossy(found);
    let explained = |difference: &str, next_step: &str| Conflict::new(format!("{cause}. {difference}"), next_step);
    let without_blanks = |text: &str| text.split_ascii_whitespace().collect::<String>();
    if !without_blanks(&found).contains(&without_blanks(wanted))
        && let Some((character, name, is_in_file)) = odd_character(wanted, &found)
    {
        let code = u32::from(character);
        let (difference, next_step) = match is_in_file {
            true => ("the file has", format!("write `{character}` there, or leave that part out of the edit")),
            false => ("the edit has", "write the plain character there, as the file does".into()),
        };
        return explained(
            &format!("It nearly matches at line {line}, but {difference} {name} (U+{code:04X})"),
            &next_step,
        );
    }
    let trimmed = |text: &str| text.lines().map(str::trim_ascii_end).collect::<Vec<_>>().join("\n");
    let is_trailing = match extent {
        Extent::WholeLines => trimmed(&found) == trimmed(wanted),
        Extent::AnyPart => trimmed(&found).contains(&trimmed(wanted)),
    };
    if is_trailing {
        return explained(
            &format!("Only trailing blanks differ from the lines at line {line}"),
            "copy the spaces and tabs at the end of each line exactly, or leave that line out of the edit",
        );
    }
    explained(
        &format!("Only blanks differ from the lines at line {line}"),
        "copy the file's spaces and tabs exactly. In a hunk they follow the one space or `-` that starts a line",
    )
}

/// A look-alike that one side has more often than the other, its name, and whether that side is the file.
fn odd_character(wanted: &str, found: &str) -> Option<(char, &'static str, bool)> {
    let mut surplus = std::collections::BTreeMap::<char, isize>::new();
    for (text, weight) in [(found, 1), (wanted, -1)] {
        for character in text.chars().filter(|character| look_alike(*character).is_some()) {
            *surplus.entry(character).or_default() += weight;
        }
    }
    let (character, surplus) = surplus.into_iter().find(|(_, surplus)| *surplus != 0)?;
    Some((character, look_alike(character)?.0, surplus > 0))
}

/// For text that was copied faithfully from what an agent was shown, but is not what the file holds.
pub(super) fn masked(cause: &str, wanted: &str) -> Option<Conflict> {
    has_mask(wanted).then(|| Conflict::new(cause, "that value is masked: leave it out, and edit around it"))
}
