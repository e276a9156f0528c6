//! Tells a stand-in for a secret from a secret. Each test is one that a random string all but never passes.

/// Anything shorter is a stand-in such as `pw` or `%s` far more often than a password.
pub const SHORTEST_PASSWORD: usize = 6;

/// Long enough not to arise by chance. Compared in lower case.
const MARKERS: [&str; 5] = ["example", "placeholder", "redacted", "changeme", "notareal"];

/// Parts of the example keys in the manuals of GitHub, Azure's storage emulator, Doppler and jwt.io.
const DOCUMENTED: [&str; 4] = ["16c7e42f292c6912", "eby8vdm02xnocqfl", "baqhcvzrhy5crhko", "zdwiioiixmjm0nty3odkw"];

/// A password made of these alone is a default or a stand-in.
const STOCK_WORDS: &str = "a access admin alice an and api app auth bar baz bob change client database db default demo \
    dev development dummy empty enter false fake foo goes guest here hidden hunter id in insecure insert is it jwt \
    key local long me minio mongo my mysql new no none not null of old open optional or pass passphrase passwd password \
    please postgres prod production proxy pw pwd qux qwerty rabbitmq random real redis replace required root sample \
    secret secure sesame set some string strong super tbd test testing the this to todo token top true undefined unsafe \
    user username value very with word yes";

pub fn is_stock_word(word: &str) -> bool {
    STOCK_WORDS.split(' ').any(|stock| stock == word)
}

pub fn is_placeholder_token(body: &[u8]) -> bool {
    is_made_up(&String::from_utf8_lossy(body)) || has_few_symbols(body) || is_phrase(body)
}

pub fn is_placeholder_password(password: &str) -> bool {
    let lower = password.to_ascii_lowercase();
    is_template(password)
        || is_made_up(password)
        || lower.split(['-', '_', ' ']).any(|word| matches!(word, "your" | "xxxx"))
        || lower.strip_prefix("your").is_some_and(is_stock)
        || lower.ends_with("...")
        || is_stock(&lower)
}

/// Whether a program made it rather than a person: it is long, and it keeps changing between kinds of character.
pub fn looks_generated(text: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let kinds: Vec<_> = text.as_bytes().iter().filter(|byte| byte.is_ascii_alphanumeric()).map(kind).collect();
    text.len() >= 12 && kinds.windows(2).filter(|pair| pair[0] != pair[1]).count() * 5 >= text.len()
}

fn is_made_up(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    MARKERS.iter().chain(&DOCUMENTED).any(|marker| lower.contains(marker))
        || ["xxxxxx", "XXXXXX"].iter().any(|blank| text.contains(blank))
        || is_counted_out(lower.as_bytes())
}

/// Mostly `0000`, `abcd` or `1234`.
fn is_counted_out(text: &[u8]) -> bool {
    let steps = text.windows(2).filter(|pair| matches!(pair[1].wrapping_sub(pair[0]), 0 | 1)).count();
    steps * 3 >= text.len() * 2
}

/// Such as `deadbeefdeadbeef`.
fn has_few_symbols(text: &[u8]) -> bool {
    text.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 0x7f)).count_ones() <= 5
}

/// Such as `put-your-key-here`, or a name in source code.
fn is_phrase(text: &[u8]) -> bool {
    let is_word = |word: &[u8]| {
        word.len() <= 14
            && [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit].iter().any(|is| word.iter().all(is))
    };
    let words = || text.split(|byte| matches!(byte, b'-' | b'_'));
    words().count() >= 3 && words().all(is_word)
}

/// To be filled in by a shell, a template, a formatter or the reader.
pub fn is_template(text: &str) -> bool {
    // A Makefile or a Compose file doubles the sign to pass it on.
    let text = text.strip_prefix('$').filter(|rest| rest.starts_with('$')).unwrap_or(text);
    let wrapped = |(open, close): (&str, &str)| text.starts_with(open) && text.ends_with(close);
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_variable = |name: &str| is_name(name) && (name.contains('_') || !looks_generated(name));
    let between = |mark: char| text.strip_prefix(mark)?.strip_suffix(mark);
    [("<", ">"), ("[", "]"), ("{", "}"), ("${", "}"), ("#{", "}"), ("$(", ")"), ("`", "`"), ("%(", ")s"), ("__", "__")]
        .into_iter()
        .any(wrapped)
        || text.strip_prefix('$').is_some_and(is_variable)
        || wrapped(("%env(", ")%"))
        || text.strip_prefix("$env:").is_some_and(is_variable)
        || between('%').is_some_and(is_variable)
        || ['@', '!'].into_iter().filter_map(between).any(|name| is_name(name) && name.contains('_'))
}

/// Stock words, run together or not, and at most a short number: `mysecretpassword`, `change-me-123`.
fn is_stock(lower: &str) -> bool {
    let words = lower.trim_end_matches('!').trim_end_matches(|c: char| c.is_ascii_digit());
    if words.len() > 64 || lower.len() - words.len() > 4 {
        return false;
    }
    let words = words.replace('0', "o").replace('3', "e").replace('@', "a");
    let mut reached = vec![false; words.len() + 1];
    reached[0] = true;
    for at in 0..words.len() {
        if reached[at] {
            for word in STOCK_WORDS.split(' ').chain(["-", "_", " ", "."]).filter(|word| words[at..].starts_with(word))
            {
                reached[at + word.len()] = true;
            }
        }
    }
    reached[words.len()]
}
