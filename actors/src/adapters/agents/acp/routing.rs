//! Keeps an agent's requests going where the user sent them.

use std::ffi::OsStr;
use std::path::Path;

use reqwest::Url;
use serde::Deserialize;

use super::user_file::UserFile;
use crate::ports::AgentError;
use crate::sys::{Environment, http};

/// Where an agent saves how the user signed in, if some ways make it ignore a base URL.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignIn {
    files: Vec<UserFile>,
    key: String,
    /// The values of the key under which a base URL holds.
    take_base_url: Vec<String>,
    advice: String,
}

impl SignIn {
    /// This blocks.
    pub fn require_base_url_to_hold(&self, agent: &str, directory: &Path) -> Result<(), AgentError> {
        let key = format!("\"{}\"", self.key);
        // The files are searched and not parsed, since they may hold comments.
        let is_hosted = |text: &str| {
            let mut values = text.split(&key).skip(1).filter_map(|rest| rest.split('"').nth(1));
            values.any(|value| !value.is_empty() && !self.take_base_url.iter().any(|known| known == value))
        };
        match self.files.iter().filter_map(|file| file.read(directory)).find(|(_, text)| is_hosted(text)) {
            None => Ok(()),
            Some((path, _)) => Err(AgentError::Unavailable(format!(
                "{agent} would ignore the base URL and use its hosted model, because of the sign-in that {key} names \
                 in {}. {}",
                path.display(),
                self.advice
            ))),
        }
    }
}

/// Adds this machine to the hosts that an agent reaches without a proxy, if there is one.
pub(super) fn bypass_proxy_locally(environment: &mut Environment, base_url: Option<&str>) {
    let is_proxy =
        |name: &OsStr| ["http_proxy", "https_proxy", "all_proxy"].iter().any(|it| name.eq_ignore_ascii_case(it));
    if !environment.keys().any(|name| is_proxy(name)) {
        return;
    }
    let base_url = base_url.and_then(|url| Url::parse(url).ok()).filter(http::is_local);
    let local = ["localhost", "127.0.0.1", "::1"].into_iter().chain(base_url.as_ref().and_then(Url::host_str));
    // Programs differ on which spelling they read first, so both get the same list.
    let names = ["NO_PROXY", "no_proxy"];
    let listed = names.iter().filter_map(|name| environment.get(OsStr::new(name))?.to_str());
    let mut hosts: Vec<&str> = Vec::new();
    for host in listed.flat_map(|list| list.split(',')).map(str::trim).chain(local) {
        if !host.is_empty() && !hosts.contains(&host) {
            hosts.push(host);
        }
    }
    // A star means every host only when it stands alone.
    let list = if hosts.contains(&"*") { "*".to_owned() } else { hosts.join(",") };
    environment.extend(names.map(|name| (name.into(), list.as_str().into())));
}
