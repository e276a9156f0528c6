//! Finds where a parse can stop, when only the definitions up to some line are wanted. Parsing takes most of the time.

use super::grammar::Grammar;

/// The text up to the first place past line `last` that looks like the gap between two definitions at the top level.
///
/// That is a guess. If the place is inside a string, a comment or a block, the prefix leaves that open, and its parse has an
/// error.
pub(super) fn through_line(grammar: Grammar, text: &str, last: usize) -> Option<&str> {
    let (mut offset, mut above, mut follows_blank) = (0, "", false);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let is_blank = line.trim_ascii().is_empty();
        if number > last && follows_blank && is_gap(grammar, above, line) {
            return Some(&text[..offset]);
        }
        (offset, follows_blank) = (offset + line.len(), is_blank);
        if !is_blank {
            above = line.trim_ascii_end();
        }
    }
    None
}

/// For the lines on either side of blank ones.
fn is_gap(grammar: Grammar, above: &str, below: &str) -> bool {
    match grammar {
        Grammar::Python => ["def ", "async def ", "class ", "@"].iter().any(|start| below.starts_with(start)),
        // Macros give most files of C errors, and those would be parsed twice.
        Grammar::C => false,
        _ => {
            let starts_anew = below.starts_with(|first: char| first.is_ascii_alphabetic() || "#/@".contains(first));
            matches!(above, "}" | "};" | "});") && starts_anew
        }
    }
}
