//! Tells a generated password from the names, paths, versions and expressions that stand in the same places.

use super::placeholder::is_placeholder_password;

const SHORTEST: usize = 8;
/// Hexadecimal digits that are fewer are a number or a colour.
const SHORTEST_HEXADECIMAL: usize = 16;
const SHORT_WORDS: [&str; 14] = ["as", "at", "by", "db", "id", "if", "in", "is", "my", "no", "of", "on", "or", "to"];

pub fn is_generated_password(value: &str, is_quoted: bool) -> bool {
    let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic());
    // The quote before it closed a string that ends in a name.
    let is_code_after_string = value.starts_with([',', ';', ')']);
    value.len() >= SHORTEST
        && is_plain
        && !is_code_after_string
        && !value.contains("://")
        && !["${", "{{", "#{", "\\x", "\\u"].iter().any(|mark| value.contains(mark))
        && (is_quoted || !is_expression(value))
        && is_random(value)
        && !is_placeholder_password(value)
}

/// Such as `b64(x)`, `k1[0]`, `Vec<u8>` or `x509::Key`, unless what comes before the mark is random itself.
fn is_expression(value: &str) -> bool {
    let is_in_path = |character: char| character.is_ascii_alphanumeric() || "_.$&*!@-".contains(character);
    let (path, rest) = value.split_at(value.find(|character| !is_in_path(character)).unwrap_or(value.len()));
    let has_mark = rest.starts_with(['(', '[', '<', '{', '>']) || rest.starts_with("::");
    has_mark && !(path.len() >= SHORTEST && is_random(path))
}

/// Whether it keeps changing between kinds of character, and little of it can be read as words.
fn is_random(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let letters = value.bytes().filter(u8::is_ascii_alphabetic).count();
    if value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') && value.len() >= SHORTEST_HEXADECIMAL {
        return digits > 0 && letters > 0;
    }
    let pieces = pieces(value);
    // Names and paths are joined with other marks than these.
    let is_joiner = |character: char| !character.is_ascii_alphanumeric() && !"!#$%&*+=?@^~".contains(character);
    let parts = value.split(is_joiner).filter(|part| !part.is_empty()).count();
    let changes = pieces.len().saturating_sub(parts);
    let in_words: usize = pieces.iter().filter(|piece| is_word(piece)).map(|piece| piece.len()).sum();
    let length = digits + letters;
    let is_number = letters * 4 < length || value.starts_with("0x") && length < SHORTEST_HEXADECIMAL;
    // Without digits, a name in camel case changes kind as often as a password does.
    let most_in_words = if digits == 0 { length * 3 / 5 } else { length * 7 / 10 };
    !is_number && changes >= 3 && changes * 6 >= length && in_words <= most_in_words
}

/// The runs of digits, of capitals, and of small letters with the capital before them.
fn pieces(value: &str) -> Vec<&str> {
    let bytes = value.as_bytes();
    let run = |from: usize, kind: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|byte| kind(byte)).count();
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let Some(first) = bytes.get(start) {
        let end = match first {
            b'0'..=b'9' => run(start, u8::is_ascii_digit),
            b'a'..=b'z' => run(start, u8::is_ascii_lowercase),
            b'A'..=b'Z' => match run(start, u8::is_ascii_uppercase) {
                end if !bytes.get(end).is_some_and(u8::is_ascii_lowercase) => end,
                end if end == start + 1 => run(end, u8::is_ascii_lowercase),
                end => end - 1,
            },
            _ => {
                start += 1;
                continue;
            }
        };
        pieces.push(&value[start..end]);
        start = end;
    }
    pieces
}

/// Letters that can be pronounced.
fn is_word(piece: &str) -> bool {
    let is_vowel = |letter: char| "aeiouy".contains(letter.to_ascii_lowercase());
    let is_pronounced = piece.len() >= 3 && piece.contains(is_vowel) && piece.split(is_vowel).all(|run| run.len() <= 3);
    is_pronounced || SHORT_WORDS.iter().any(|word| piece.eq_ignore_ascii_case(word))
}
