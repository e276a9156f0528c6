//! npm's settings, which hold both the addresses of registries and the tokens for them. All of it blocks.

use std::env;
use std::path::{Path, PathBuf};

use super::credentials::is_secret_name;
use crate::adapters::git::read_file;

/// The variables that name the user's file.
pub(super) const VARIABLES: [&str; 2] = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"];

/// The real path of the user's file, if there is one.
pub(super) fn of_user() -> Option<PathBuf> {
    let named = VARIABLES.iter().find_map(env::var_os).map(PathBuf::from);
    named.or_else(|| Some(env::home_dir()?.join(".npmrc")))?.canonicalize().ok()
}

/// The value of `key` in a file of `key=value` lines.
pub(super) fn setting(file: &Path, key: &str) -> Option<String> {
    let text = text_of(file);
    entries(&text).filter(|(name, _)| *name == key).last().map(|(_, value)| value.trim_matches(['"', '\'']).to_owned())
}

/// The same as a path, with the home directory filled in.
pub(super) fn path_setting(file: &Path, key: &str) -> Option<PathBuf> {
    let value = setting(file, key)?;
    match ["~/", "${HOME}/"].iter().find_map(|home| value.strip_prefix(home)) {
        Some(in_home) => Some(env::home_dir()?.join(in_home)),
        None => Some(value.into()),
    }
}

pub(super) fn without_credentials(file: &Path) -> String {
    public_part(&text_of(file))
}

/// Comments go too, since old tokens are often kept in them.
fn public_part(text: &str) -> String {
    // A key that starts with a registry's address is a part of the login for it.
    let is_public = |key: &str| !key.starts_with("//") && !is_secret_name(&key.to_uppercase().replace(['-', ':'], "_"));
    let public = entries(text).filter(|(key, _)| is_public(key) && !["username", "email", "otp"].contains(key));
    public.map(|(key, value)| format!("{key}={}\n", without_login(value))).collect()
}

/// A token may also stand alone before the `@` of an address.
fn without_login(value: &str) -> String {
    match value.split_once("://") {
        Some((scheme, rest)) => {
            let authority = rest.split('/').next().unwrap_or_default();
            format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
        }
        None => value.to_owned(),
    }
}

fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with([';', '#']));
    let entries = lines.filter_map(|line| line.split_once('='));
    entries.map(|(key, value)| (key.trim().trim_matches(['"', '\'']), without_comment(value).trim()))
}

fn without_comment(value: &str) -> &str {
    let end = [" ;", " #", "\t;", "\t#"].iter().filter_map(|start| value.find(start)).min();
    &value[..end.unwrap_or(value.len())]
}

fn text_of(file: &Path) -> String {
    let bytes = read_file(file).unwrap_or_default();
    xmd_runtime::files::decode(bytes.clone()).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registries_stay_and_every_form_of_login_goes() {
        let text = "registry = https://me:password@npm.test/a@b/\r\n@tide:registry=https://made-up@tide.test ; made-up\r\n\
                    //npm.test/:_authToken=made-up\n\"//npm.test/:username\"=made-up\n_auth=made-up\n_password=made-up\n\
                    ; _authToken=made-up\n@tide:_authToken=made-up\nkey=made-up\nmade-up\nsave-exact=true";
        let kept = "registry=https://npm.test/a@b/\n@tide:registry=https://tide.test\nsave-exact=true\n";
        assert_eq!(public_part(text), kept);
    }
}
