//! Finds secrets that have no shape of their own by their place: under a telling name in a dotenv file.

use super::Found;
use super::placeholder::{SHORTEST_PASSWORD, is_placeholder_password, looks_generated};

/// A variable whose name ends in one of these holds a secret. Underscores are ignored.
const SECRET_ENDINGS: &str = "PASSWORD PASSWD PASSPHRASE SECRET TOKEN APIKEY ACCESSKEY SECRETKEY PRIVATEKEY SIGNINGKEY \
    ENCRYPTIONKEY MASTERKEY";

/// With one of these words anywhere in its name, it does if its value looks generated.
const SECRET_WORDS: [&str; 8] = ["PASSWORD", "PASS", "SECRET", "TOKEN", "KEY", "SALT", "AUTH", "CREDENTIALS"];

/// A name that ends in one of these says where a secret is, or which one is meant.
const POINTER_WORDS: [&str; 12] =
    ["ARN", "DIR", "DOMAIN", "ENDPOINT", "FILE", "HASH", "HOST", "ID", "NAME", "PATH", "URI", "URL"];

pub fn find(text: &str, path: &str) -> Option<Found> {
    let file_name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let is_dotenv = [".env", ".envrc", ".flaskenv", ".dev.vars"].iter().any(|ending| file_name.ends_with(ending))
        || [".env.", ".env-", ".env_", ".envrc."].iter().any(|middle| file_name.contains(middle));
    let is_source = [".js", ".mjs", ".cjs", ".ts", ".py", ".rs", ".md"].iter().any(|it| file_name.ends_with(it));
    if !is_dotenv || is_source {
        return None;
    }
    let is_template =
        file_name.split(['.', '-', '_']).any(|it| matches!(it, "example" | "sample" | "template" | "dist"));
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        if assignment(line).is_some_and(|(name, value)| is_secret_setting(name, value, is_template)) {
            return Some(Found { rule: "dotenv-secret", at });
        }
        at += line.len();
    }
    None
}

/// A line that is commented out counts too: the password in it may still work.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = crate::base::without_bom(line).trim_start_matches(['#', ' ', '\t']).split_once('=')?;
    let name = name.strip_prefix("export ").unwrap_or(name).trim();
    let value = value.trim();
    let value = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].rsplit_once(quote).map_or(&value[1..], |(inside, _)| inside),
        '#' if value.starts_with("# ") => return None,
        _ => value.split(" #").next()?.trim_end(),
    };
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)).then_some((name, value))
}

fn is_secret_setting(name: &str, value: &str, in_template: bool) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split(['_', '.', '-']).collect();
    let (joined, last) = (words.concat(), words.last().copied().unwrap_or_default());
    if value.len() < SHORTEST_PASSWORD
        || POINTER_WORDS.contains(&last)
        || words.iter().any(|word| matches!(*word, "PUBLIC" | "PUBLISHABLE"))
        || ["op://", "http://", "https://", "./", "../", "~/", "/run/", "/etc/", "encrypted:"]
            .iter()
            .any(|pointer| value.starts_with(pointer))
    {
        return false;
    }
    let certain =
        SECRET_ENDINGS.split(' ').any(|ending| joined.ends_with(ending)) || last == "PASS" || name.ends_with("_PWD");
    let likely = certain || words.iter().any(|word| SECRET_WORDS.contains(word));
    ((certain && !in_template) || (likely && looks_generated(value))) && !is_placeholder_password(value)
}
