//! The usual names of credentials. docs/secrets.md lists the same.
//!
//! Every entry of a walk is tested, so this only compares short strings. Case counts for nothing.

use std::sync::LazyLock;

const NAMES: &[&str] = &[
    ".bash_history",
    ".boto",
    ".claude.json",
    ".credentials.json",
    ".dev.vars",
    ".dockercfg",
    ".envrc",
    ".flaskenv",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".mysql_history",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".psql_history",
    ".pypirc",
    ".s3cfg",
    ".secrets",
    ".terraformrc",
    ".vault-token",
    ".vault_pass",
    ".zsh_history",
    "_netrc",
    "credentials",
    "credentials.json",
    "credentials.tfrc.json",
    "credentials.toml",
    "kubeconfig",
    "pgpass.conf",
    "secrets.toml",
    "service-account.json",
];

const ENDINGS: &[&str] = &[
    ".env",
    ".jks",
    ".kdbx",
    ".key",
    ".keystore",
    ".keytab",
    ".kubeconfig",
    ".ovpn",
    ".p12",
    ".p8",
    ".pem",
    ".pfx",
    ".ppk",
    ".tfstate",
    ".tfvars",
    ".tfvars.json",
];

const BEGINNINGS: &[&str] = &[".dev.vars.", ".env.", ".env-", ".env_", ".envrc."];
/// Unless they end in `.pub`.
const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
const TEMPLATES: &[&str] = &[".env.example", ".env.sample", ".env.template"];
/// Google's console names a download so, with the client's id before `.json`.
const OAUTH_CLIENT: &str = "client_secret";
/// People and tools add these to the name of a copy, as they do numbers.
const COPY_WORDS: &[&str] = &["backup", "bak", "copy", "old", "orig", "save", "swo", "swp", "tmp"];
/// What sets such a word apart, and what editors put around the name of a copy.
const COPY_MARKS: [char; 8] = ['.', '-', '_', ' ', '(', ')', '~', '#'];

const DIRECTORIES: &[&str] =
    &[".aws", ".azure", ".env", ".envs", ".gnupg", ".kube", ".password-store", ".secrets", ".ssh"];
/// Their own names are too common to go by.
const PATHS: &[&str] = &[".codex/auth.json", ".docker/config.json", ".gemini/oauth_creds.json", "gh/hosts.yml"];

pub(super) fn is_credential_file(path: &str, name: &str) -> bool {
    if is_ordinary(name) {
        return false;
    }
    let is_path = |known: &&str| without_ending(path, known).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    is_credential_name(name) || is_copy(name) || PATHS.iter().any(is_path)
}

/// Settles most names at a glance: they start like no credential, and their extension ends none and marks no copy.
fn is_ordinary(name: &str) -> bool {
    static LAST_WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let known = [NAMES, ENDINGS, PATHS, COPY_WORDS].concat();
        let mut words: Vec<_> = known.into_iter().filter_map(|name| name.rsplit('.').next()).collect();
        words.sort_unstable();
        words.dedup();
        words
    });
    let extension = &name[name.trim_end_matches(|last: char| last.is_ascii_lowercase()).len()..];
    !name.starts_with(['.', '#'])
        && !name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("id_"))
        && !extension.is_empty()
        && name[..name.len() - extension.len()].ends_with('.')
        && LAST_WORDS.binary_search(&extension).is_err()
}

/// Such as `#.env#`, `terraform.tfstate.1699999999.backup` or `credentials (1).json`.
fn is_copy(name: &str) -> bool {
    let original = without_copy_ending(name.trim_start_matches('#'));
    // Vim puts a dot before the name.
    let is_original = || is_credential_name(original) || original.strip_prefix('.').is_some_and(is_credential_name);
    let is_marked_before_extension = |(stem, extension): (&str, &str)| {
        let original = without_copy_ending(stem);
        original.len() < stem.len() && is_among(&format!("{original}.{extension}"), NAMES)
    };
    original.len() < name.len() && is_original() || original.rsplit_once('.').is_some_and(is_marked_before_extension)
}

fn without_copy_ending(mut name: &str) -> &str {
    let is_added = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit()) || is_among(word, COPY_WORDS);
    while let Some((rest, _)) = name.rsplit_once(COPY_MARKS).filter(|(_, word)| is_added(word)) {
        name = rest;
    }
    name
}

fn is_credential_name(name: &str) -> bool {
    let ends_with = |ending: &&str| without_ending(name, ending).is_some();
    let starts_with = |start: &&str| name.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    is_among(name, NAMES)
        || ENDINGS.iter().any(ends_with)
        || BEGINNINGS.iter().any(starts_with) && !is_among(name, TEMPLATES)
        || SSH_KEYS.iter().any(starts_with) && !ends_with(&".pub")
        || starts_with(&OAUTH_CLIENT) && ends_with(&".json")
}

pub(super) fn is_credential_directory(name: &str) -> bool {
    is_among(name, DIRECTORIES)
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn without_ending<'a>(text: &'a str, ending: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_their_neighbours_in_any_case() {
        let is_credential = |path: &str| is_credential_file(path, path.rsplit('/').next().unwrap());
        let hidden = ".env .ENV a/.Env.Local prod.env .env~ A.PEM tls.key.bak terraform.tfstate.backup id_rsa_work \
                      .docker/config.json a/.netrc";
        for path in hidden.split(' ') {
            assert!(is_credential(path), "{path}");
        }
        let shown = ".env.example .ENV.Sample .environment env.rs key.rs monkey id_rsa.pub config.json é \
                     my.docker/config.json credentials.rs";
        for path in shown.split(' ') {
            assert!(!is_credential(path), "{path}");
        }
    }

    #[test]
    fn a_copy_is_judged_by_the_name_of_its_original() {
        let copies = ".env copy|.env copy 2|#.env#|.netrc.~1~|terraform.tfstate.1699999999.backup|a.p12.2026-01-31|\
                      credentials (1).json|secrets - Copy.toml|credentials_old.json.bak|.secrets.toml.swp|\
                      client_secret_1.json";
        for name in copies.split('|') {
            assert!(is_credential_file(name, name), "{name}");
        }
        for name in ["main copy.rs", "#notes#", "credentials_1.rs", "client_secret.py", "key.1", "2026", "~", ".old"] {
            assert!(!is_credential_file(name, name), "{name}");
        }
    }

    #[test]
    fn no_name_in_the_tables_passes_for_ordinary() {
        let ended = ENDINGS.iter().map(|ending| format!("a{ending}"));
        let begun = [BEGINNINGS, SSH_KEYS].concat().into_iter().map(|start| format!("{start}.txt"));
        let copied = COPY_WORDS.iter().map(|word| format!("a.pem.{word}"));
        let whole = [NAMES, PATHS].concat().into_iter().map(|path| path.rsplit('/').next().unwrap().to_owned());
        for name in ended.chain(begun).chain(copied).chain(whole).chain([format!("{OAUTH_CLIENT}.json")]) {
            assert!(!is_ordinary(&name) && !is_ordinary(&name.to_uppercase()), "{name}");
        }
        assert!(is_ordinary("main.rs"));
    }

    #[test]
    fn the_manual_lists_every_name() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/secrets.md")).unwrap();
        for name in [NAMES, ENDINGS, BEGINNINGS, SSH_KEYS, TEMPLATES, COPY_WORDS, DIRECTORIES, PATHS].concat() {
            assert!(manual.replace(['*'], "").replace("/`", "`").contains(&format!("`{name}`")), "{name}");
        }
    }
}
