//! A value never shapes the script that it goes into, and among plain words and quotes it arrives whole.
//!
//! The input is a script, with `%` for the value. No script is run: a fuzzer's could do anything.

#![no_main]

use xmd_runtime::shell::{Piece, command, with_values};

const HOLE: char = '%';
const VARIABLE: &str = "XMD_VALUE_1";
const REFERENCE: &str = "${XMD_VALUE_1}";
const HOSTILE: &str = "a[$(touch ran)] '\"`\\\n*";

libfuzzer_sys::fuzz_target!(|source: &str| {
    if !source.contains(HOLE) || source.contains("XMD_") {
        return;
    }
    if let Some(filled) = script(source, HOSTILE) {
        // A value may decide whether a block is refused, but not what its script is. Names are left out: the
        // lexer takes `%=(` for an array if the value is a name, where bash finds a syntax error.
        for other in ["two words", "-1 ; }"].into_iter().filter_map(|value| script(source, value)) {
            assert_eq!(other, filled, "the script depends on the value");
        }
        assert!(!filled.contains([HOLE, '\0']));
        // Only a value in a comment is left out.
        let (references, holes) = (filled.matches(REFERENCE).count(), source.matches(HOLE).count());
        assert!(references == holes || (references < holes && source.contains('#')), "a value is lost or repeated");
    }

    let plain = source.chars().filter(|character| matches!(*character, 'a'..='z' | ' ' | '\'' | '"' | '\\' | HOLE));
    let plain = format!("echo {}", plain.collect::<String>());
    if let Some(expected) = words(&plain) {
        let filled = script(&plain, HOSTILE).expect("an argument can take any value");
        assert_eq!(words(&filled), Some(expected), "{filled}");
    }
});

/// The script for bash, unless the block is refused. The value must travel beside it.
fn script(source: &str, value: &str) -> Option<String> {
    let hole = Piece::Value { reference: "{v}".into(), text: value.into() };
    let pieces: Vec<_> = source.split(HOLE).flat_map(|code| [hole.clone(), Piece::Code(code.into())]).skip(1).collect();
    // What makes it stop at a failure is added to any script without a panic.
    command("bash", &pieces, false).ok()?;
    let mut command = with_values("bash", &pieces, false).ok()?;
    assert_eq!(command.environment, [(VARIABLE.to_owned(), value.to_owned())]);
    command.arguments.pop()
}

/// Splits words and removes quotes as bash does, or gives `None` if a quote or an escape is left open.
///
/// The reference becomes [`HOLE`] only in double quotes: anywhere else bash would split it, or not expand it.
fn words(mut rest: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    while let Some(next) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix(REFERENCE).filter(|_| quote == Some('"')) {
            word.get_or_insert_default().push(HOLE);
            rest = after;
            continue;
        }
        rest = &rest[1..];
        if (next, quote) == (' ', None) {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (next, quote) {
            ('\'' | '"', None) => quote = Some(next),
            _ if quote == Some(next) => quote = None,
            ('\\', None | Some('"')) if quote.is_none() || rest.starts_with(['\\', '"', '$']) => {
                word.push(rest.chars().next()?);
                rest = &rest[1..];
            }
            _ => word.push(next),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}
