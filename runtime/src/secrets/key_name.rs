//! Tells whether the name of a setting says that its value is a secret.

/// Every such name holds one of these, in some case.
pub const KEYWORDS: &str = "pass|pw|secret|token|key|auth|credential|salt";

/// A word that ends in one of these names a secret, as in `PGPASSWORD` and `requirepass`.
const ENDINGS: [&str; 12] = [
    "accesskey",
    "apikey",
    "masterauth",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "pwd",
    "requirepass",
    "secret",
    "secretkey",
    "token",
];
const WORDS: [&str; 10] =
    ["auth", "authorization", "credential", "credentials", "pass", "passcode", "passwords", "pw", "salt", "secrets"];
/// Before `key`, these make it a secret. After any other word it may as well be a cache's or a table's.
const KINDS_OF_KEY: [&str; 17] = [
    "access",
    "account",
    "admin",
    "api",
    "app",
    "application",
    "client",
    "deploy",
    "encryption",
    "hmac",
    "jwt",
    "license",
    "master",
    "private",
    "service",
    "session",
    "signing",
];
/// With one of these anywhere, it is no secret.
const OPEN_WORDS: [&str; 6] = ["cache", "idempotency", "page", "pub", "public", "publishable"];
/// A name that ends in one of these says where a secret is, which one is meant, or what it is like.
const POINTERS: [&str; 22] = [
    "address",
    "algorithm",
    "arn",
    "chars",
    "dir",
    "domain",
    "endpoint",
    "file",
    "fingerprint",
    "format",
    "hash",
    "host",
    "id",
    "method",
    "name",
    "path",
    "pattern",
    "re",
    "regex",
    "type",
    "uri",
    "url",
];

/// How sure a name is to hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyName {
    Secret,
    /// Its last word is `key`, which checksums, ids and test vectors have too.
    AnyKey,
}

impl KeyName {
    pub fn of(name: &[u8]) -> Option<Self> {
        let words = words(name);
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let last = *words.last()?;
        if POINTERS.contains(&last) || words.iter().any(|word| OPEN_WORDS.contains(word)) {
            return None;
        }
        let is_secret = |word: &&str| WORDS.contains(word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
        let is_secret_key = |pair: &[&str]| pair[1] == "key" && KINDS_OF_KEY.contains(&pair[0]);
        if words.iter().any(is_secret) || words.windows(2).any(is_secret_key) {
            return Some(Self::Secret);
        }
        (last == "key").then_some(Self::AnyKey)
    }

    /// Whether a value of this form is a secret under such a name, if it looks generated.
    pub fn admits(self, value: &str) -> bool {
        let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
        let is_hexadecimal = value.bytes().all(|byte| byte.is_ascii_hexdigit() || b"-x".contains(&byte));
        match self {
            Self::Secret => true,
            Self::AnyKey => value.len() >= 16 && !is_hexadecimal && has(u8::is_ascii_digit),
        }
    }
}

/// The words of `dbPassword2`, `DB_PASSWORD` or `APIKey`, in lower case and without digits.
fn words(name: &[u8]) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|byte| !byte.is_ascii_alphabetic()).filter(|run| !run.is_empty()) {
        let mut word = String::new();
        for (index, letter) in run.iter().enumerate() {
            let follows_small = index > 0 && run[index - 1].is_ascii_lowercase();
            let precedes_small = index > 0 && run.get(index + 1).is_some_and(u8::is_ascii_lowercase);
            if letter.is_ascii_uppercase() && (follows_small || precedes_small) {
                words.push(std::mem::take(&mut word));
            }
            word.push(char::from(letter.to_ascii_lowercase()));
        }
        words.push(word);
    }
    words
}
