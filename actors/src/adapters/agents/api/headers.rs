//! The headers of a request: the API's own, the key, and those that the user adds.

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

use super::Settings;
use crate::ports::AgentError;

/// A shorter value is a setting such as `true`, and hiding it would garble the server's message.
const SHORTEST_KEY: usize = 8;

/// A later header replaces an earlier one of the same name, as in the vendors' own clients.
pub(super) fn all(settings: &Settings) -> Result<HeaderMap, AgentError> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    for &(name, value) in settings.vendor.headers {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if let Some(key) = &settings.key {
        set(&mut headers, key.header, &format!("{}{}", key.scheme, key.secret)).ok_or_else(|| {
            AgentError::NotLoggedIn(format!("{} holds a character that no key has. Set it again", key.variable))
        })?;
    }
    for (number, line) in (1..).zip(settings.extra_headers.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        line.split_once(':').and_then(|(name, value)| set(&mut headers, name.trim(), value.trim())).ok_or_else(
            || {
                let variable = settings.vendor.headers_variable;
                AgentError::Unavailable(format!(
                    "line {number} of {variable} is not a header. Write it as `Name: value`"
                ))
            },
        )?;
    }
    Ok(headers)
}

pub(super) fn possible_keys(extra_headers: &str) -> impl Iterator<Item = &str> {
    let values = extra_headers.lines().filter_map(|line| Some(line.split_once(':')?.1));
    values.flat_map(str::split_whitespace).filter(|word| word.len() >= SHORTEST_KEY)
}

fn set(headers: &mut HeaderMap, name: &str, value: &str) -> Option<()> {
    let mut value = HeaderValue::try_from(value).ok()?;
    value.set_sensitive(true);
    headers.try_insert(HeaderName::try_from(name).ok()?, value).ok().map(drop)
}
