//! The usual credential files and variables, which commands do not see. docs/sandbox.md lists the same.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::npmrc;
use crate::sys::Environment;

/// From the home directory.
const FILES: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".config/doctl",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/glab-cli",
    ".config/op",
    ".config/pnpm/auth.ini",
    ".config/rclone",
    ".config/sops",
    ".docker",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    ".Xauthority",
    ".zsh_history",
];

/// The logins of agents, which the agent of a `<Prompt>` needs.
const LOGINS: &[&str] = &[
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/github-copilot/apps.json",
    ".copilot/config.json",
    ".gemini/.env",
    ".gemini/oauth_creds.json",
    ".local/share/opencode/auth.json",
    "Library/Keychains",
];

/// Each variable moves a directory away from that place in the home directory.
const MOVED_BY: &[(&str, &str)] = &[
    ("CARGO_HOME", ".cargo"),
    ("CLAUDE_CONFIG_DIR", ".claude"),
    ("CLOUDSDK_CONFIG", ".config/gcloud"),
    ("CODEX_HOME", ".codex"),
    ("COPILOT_HOME", ".copilot"),
    ("DOCKER_CONFIG", ".docker"),
    ("GH_CONFIG_DIR", ".config/gh"),
    ("GNUPGHOME", ".gnupg"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
];

/// Each variable names credential files, wherever they are.
const NAMED_BY: &[&str] = &[
    "AWS_SHARED_CREDENTIALS_FILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "KUBECONFIG",
    "NETRC",
    "PGPASSFILE",
    "XAUTHORITY",
];

/// A variable is a credential if a word of its name ends in one of these, as in `GH_TOKEN` and `PGPASSWORD`.
const ENDINGS: &[&str] =
    &["APIKEY", "CREDENTIAL", "CREDENTIALS", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "SECRETS", "TOKEN"];
/// Or if a word is one of these.
const WORDS: &[&str] = &["AUTH", "DSN", "KEY", "PASS", "PAT"];

pub(super) fn files() -> Vec<PathBuf> {
    let named = NAMED_BY.iter().filter_map(env::var_os).flat_map(|value| env::split_paths(&value).collect::<Vec<_>>());
    existing(places_of(FILES).chain(named).chain(npmrc::of_user()))
}

pub(super) fn logins() -> Vec<PathBuf> {
    existing(places_of(LOGINS))
}

fn places_of(list: &[&str]) -> impl Iterator<Item = PathBuf> {
    list.iter().map(PathBuf::from).flat_map(|path| {
        let moved = MOVED_BY.iter().filter_map(|(variable, usual)| {
            let inner = path.strip_prefix(usual).ok()?;
            Some(PathBuf::from(env::var_os(variable)?).join(inner))
        });
        moved.chain(env::home_dir().map(|home| home.join(&path))).collect::<Vec<_>>()
    })
}

fn existing(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.filter(|path| path.is_absolute()).filter_map(|path| path.canonicalize().ok()).collect()
}

/// This process's variables, less those that commands do not get.
pub(super) fn environment(allows_net: bool) -> Environment {
    let mut kept = env::vars_os().filter(|(name, value)| is_kept(name, value, allows_net)).collect();
    renumber_git_settings(&mut kept);
    kept
}

/// Git refuses to run if a key or a value that it is told to count is missing. So where one half of a setting has been
/// removed, the other goes too, and so does a header, which is how CI systems pass their token.
fn renumber_git_settings(environment: &mut Environment) {
    let count = environment.get(OsStr::new("GIT_CONFIG_COUNT")).and_then(|count| count.to_str()?.parse::<usize>().ok());
    let Some(count) = count.map(|count| count.min(env::vars_os().count())) else { return };
    let names = |number| ["KEY", "VALUE"].map(|half| OsString::from(format!("GIT_CONFIG_{half}_{number}")));
    let mut kept = 0;
    for number in 0..count {
        if let [Some(key), Some(value)] = names(number).map(|name| environment.remove(&name))
            && !key.to_string_lossy().to_lowercase().ends_with(".extraheader")
        {
            environment.extend(names(kept).into_iter().zip([key, value]));
            kept += 1;
        }
    }
    environment.insert("GIT_CONFIG_COUNT".into(), kept.to_string().into());
}

/// The values of this process's variables that hold credentials.
pub(crate) fn secret_values() -> impl Iterator<Item = String> {
    let secret = env::vars_os().filter(|(name, value)| is_secret(&name.to_string_lossy().to_uppercase(), value));
    secret.map(|(_, value)| value.to_string_lossy().into_owned())
}

fn is_kept(name: &OsStr, value: &OsStr, allows_net: bool) -> bool {
    let name = name.to_string_lossy().to_uppercase();
    // With no network, a proxy would only keep commands from their own loopback. With one, it is the way out.
    if ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].contains(&&*name) {
        return allows_net;
    }
    !is_secret(&name, value)
}

/// The name is in capitals.
fn is_secret(name: &str, value: &OsStr) -> bool {
    is_secret_name(name) && !name.starts_with("GIT_CONFIG_KEY_") || has_url_with_password(&value.to_string_lossy())
}

/// The name is in capitals, with `_` between its words.
pub(super) fn is_secret_name(name: &str) -> bool {
    let is_telling = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    name.split('_').any(is_telling) || name == "MYSQL_PWD"
}

fn has_url_with_password(value: &str) -> bool {
    let authorities = value.split("://").skip(1).filter_map(|rest| rest.split(['/', ' ']).next());
    authorities.filter_map(|authority| authority.rsplit_once('@')).any(|(user, _)| user.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_judged_by_the_words_of_its_name_and_by_a_password_in_its_value() {
        let is_kept = |name: &str, value: &str| is_kept(name.as_ref(), value.as_ref(), false);
        for name in
            ["GH_TOKEN", "PGPASSWORD", "openai_api_key", "SSH_AUTH_SOCK", "npm_config__authToken", "https_proxy"]
        {
            assert!(!is_kept(name, "x"), "{name}");
        }
        for name in ["PATH", "PWD", "TOKENIZERS_PARALLELISM", "GIT_AUTHOR_NAME", "KEYMAP", "GIT_CONFIG_KEY_0"] {
            assert!(is_kept(name, "x"), "{name}");
        }
        assert!(!is_kept("DATABASE_URL", "postgres://tide:gauge@localhost/db"));
        assert!(is_kept("DATABASE_URL", "postgres://tide@localhost:5432/a:b@c"));
    }
}
