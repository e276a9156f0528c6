//! Finds a password in a URL, and tells it from the other things that stand between `:` and `@`.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::Found;
use super::placeholder::{SHORTEST_PASSWORD, is_placeholder_password, is_template, looks_generated};
use super::randomness::is_generated_password;

/// What services ask for in place of a password, when the user's name is the token.
const TOKEN_MARKERS: [&str; 5] = ["x-oauth-basic", "x-oauth-token", "x-token-auth", "x-access-token", "x-api-key"];
const SHORTEST_LONE_TOKEN: usize = 20;
/// They pin an image, as in `node:20@sha256:…`.
const DIGESTS: [&str; 4] = ["@sha256:", "@sha384:", "@sha512:", "@blake3:"];
/// What follows a host or a port where a URL has no path: a query, a fragment, a list, or the markup around it.
const AFTER_ADDRESS: [char; 10] = ['?', '#', ',', ';', '&', '|', ')', ']', '<', '>'];

pub fn find(text: &str) -> Option<Found> {
    // `@` is far rarer than `://`, and looking back stops at the one before.
    let at = memchr::memchr_iter(b'@', text.as_bytes()).find(|&at| {
        let start = text[..at].bytes().rposition(|byte| ends_authority(byte) || byte == b'@');
        start.is_some_and(|start| text[..=start].ends_with("://") && has_password(&text[start + 1..]))
    })?;
    Some(Found { rule: "url-password", at })
}

/// Where the password is in what follows a `://`, if it has one that looks generated.
pub fn generated_password(after_scheme: &[u8]) -> Option<Range<usize>> {
    let authority = after_scheme.split(|byte| ends_authority(*byte)).next()?;
    let authority = std::str::from_utf8(authority).ok()?;
    let authority =
        DIGESTS.iter().find_map(|digest| authority.split_once(digest)).map_or(authority, |(image, _)| image);
    let (login, _) = authority.rsplit_once('@')?;
    let is_generated = |text| is_generated_password(&percent_decode_str(text).decode_utf8_lossy(), true);
    match split_login(login) {
        Some((user, password)) if TOKEN_MARKERS.contains(&password) || password.is_empty() => {
            is_generated(user).then_some(0..user.len())
        }
        Some((user, password)) => {
            let is_password = is_generated(password) && !is_template(password) && !is_past_the_address(user, password);
            is_password.then_some(user.len() + 1..login.len())
        }
        // A token alone stands where the user's name would.
        None => (login.len() >= SHORTEST_LONE_TOKEN && is_generated(login)).then_some(0..login.len()),
    }
}

/// Where an authority starts that runs to the end of the text, and so may yet turn out to hold a password.
pub fn unfinished(text: &str) -> Option<usize> {
    let end = text.bytes().rposition(ends_authority)?;
    text[..=end].ends_with("://").then_some(end + 1)
}

fn ends_authority(byte: u8) -> bool {
    byte <= b' ' || matches!(byte, b'/' | b'"' | b'\'' | b'`' | b'\\')
}

fn has_password(after_scheme: &str) -> bool {
    let authority = &after_scheme[..after_scheme.bytes().position(ends_authority).unwrap_or(after_scheme.len())];
    let authority =
        DIGESTS.iter().find_map(|digest| authority.split_once(digest)).map_or(authority, |(image, _)| image);
    let Some((login, host)) = authority.rsplit_once('@') else { return false };
    let Some((user, written)) = split_login(login) else { return false };
    if TOKEN_MARKERS.contains(&written) {
        return looks_generated(user) && !is_placeholder_password(user);
    }
    // A manual's `user[:password]@host`, or a regular expression.
    let is_synopsis = user.contains(['[', '(', '?']);
    let password = percent_decode_str(written).decode_utf8_lossy();
    password.chars().count() >= SHORTEST_PASSWORD
        && password != user
        && !is_synopsis
        && !is_past_the_address(user, written)
        // Decoding would spoil a name such as `%DB_PASS%`.
        && !is_template(written)
        && !is_placeholder_password(&password)
        && (!(is_example_host(host) || user == "anonymous") || looks_generated(&password))
}

/// At the first colon that is not inside a variable such as `${USER:-app}`.
fn split_login(login: &str) -> Option<(&str, &str)> {
    let variable_end = login.strip_prefix("${").and_then(|_| login.find('}')).unwrap_or(0);
    let colon = variable_end + login[variable_end..].find(':')?;
    Some((&login[..colon], &login[colon + 1..]))
}

/// Whether the seeming login is a host, with or without a port, and then other text with an `@` in it.
///
/// People leave these characters unescaped in passwords too, so the character alone does not decide.
fn is_past_the_address(user: &str, password: &str) -> bool {
    let is_host = |host: &str| host.contains('.') && !host.contains('@') || host == "localhost";
    let is_port = |port: &str| port.len() >= 2 && port.parse::<u16>().is_ok() || is_template(port);
    let after_host = user.split_once(AFTER_ADDRESS).is_some_and(|(host, _)| is_host(host));
    let after_port = password.split_once(AFTER_ADDRESS).is_some_and(|(port, rest)| {
        is_port(port) && (rest.contains(['=', ':']) || is_host(user) && !looks_generated(rest))
    });
    after_host && !looks_generated(password) || after_port
}

fn is_example_host(host_and_more: &str) -> bool {
    let host = host_and_more.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c)).next().unwrap_or_default();
    host.len() == 1
        || matches!(host, "host" | "hostname" | "localhost" | "127.0.0.1")
        || host.rsplit('.').take(2).any(|it| it == "example")
}
