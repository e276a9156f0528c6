//! The caches of package managers and compilers, which commands can use although they cannot change them. All of it
//! blocks, and docs/sandbox.md lists the same.

use std::env;
use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::copy::{Size, copy_tree};
use super::npmrc;
use crate::adapters::git;
use crate::adapters::places::base_directory;
use crate::sys::{Confinement, Environment};

/// Every run would wait for the copy of a larger one.
const LARGEST_COPY: Size = Size { entries: 20_000, bytes: 512 << 20 };
const IS_MACOS: bool = cfg!(target_os = "macos");

/// Without these, a tool that has no network tries again for minutes, or passes over what it has in its cache.
const OFFLINE: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("PIP_RETRIES", "0"),
    ("UV_OFFLINE", "1"),
    ("YARN_ENABLE_NETWORK", "0"),
    ("npm_config_fetch_retries", "0"),
    ("npm_config_prefer_offline", "true"),
    ("pnpm_config_fetch_retries", "0"),
    ("pnpm_config_prefer_offline", "true"),
];
/// A cache and a view are each a file system of their own, which hard links cannot leave and at which git would stop.
const ACROSS_MOUNTS: &[(&str, &str)] = &[("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"), ("UV_LINK_MODE", "copy")];

#[derive(Default)]
pub(super) struct Cache {
    /// By its real path. It need not exist.
    pub place: PathBuf,
    /// They tell the tool of another place.
    variables: &'static [&'static str],
    /// Whether the project has one of the files that show that it uses the tool.
    is_used: bool,
    /// Whether the tool can do with reading it.
    reading_suffices: bool,
    /// Whether the tool would choose another place, unless it is told to keep this one.
    must_be_named: bool,
}

impl Cache {
    /// Where the user's variables and settings put them. A project's own settings are obeyed by its tools alone.
    pub fn all(project: &Path) -> Vec<Self> {
        let Some(home) = env::home_dir() else { return Vec::new() };
        let top = git::top(project).unwrap_or(project);
        let around = || project.ancestors().take_while(|directory| directory.starts_with(top));
        let has = |names: &[&str]| around().any(|directory| names.iter().any(|name| directory.join(name).exists()));
        let base = |variable, usual| base_directory(variable, usual).unwrap_or_default();
        let native = |variable, usual, on_macos| if IS_MACOS { home.join(on_macos) } else { base(variable, usual) };
        let of_npm = |key, file: Option<PathBuf>| npmrc::path_setting(&file?, key);
        let of_go =
            |key| of_npm(key, Some(native("XDG_CONFIG_HOME", ".config", "Library/Application Support").join("go/env")));

        let shared = base("XDG_CACHE_HOME", ".cache");
        let system = native("XDG_CACHE_HOME", ".cache", "Library/Caches");
        let cargo = base("CARGO_HOME", ".cargo");
        let go_path = named(&["GOPATH"]).or_else(|| of_go("GOPATH")).and_then(|list| env::split_paths(&list).next());
        let go_packages = go_path.unwrap_or_else(|| home.join("go")).join("pkg");
        let pnpm =
            named(&["PNPM_HOME"]).unwrap_or_else(|| native("XDG_DATA_HOME", ".local/share", "Library").join("pnpm"));
        let pnpm_settings = native("XDG_CONFIG_HOME", ".config", "Library/Preferences").join("pnpm/rc");
        let pnpm_store = of_npm("store-dir", npmrc::of_user()).or_else(|| of_npm("store-dir", Some(pnpm_settings)));

        let python = ["pyproject.toml", "setup.py", "requirements.txt"];
        let gradle = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
        let mut all = vec![
            Self { reading_suffices: true, ..Self::at(&["XDG_CACHE_HOME"], shared.clone(), false) },
            Self::at(&["PIP_CACHE_DIR"], system.join("pip"), has(&python)),
            Self::at(&["UV_CACHE_DIR"], shared.join("uv"), has(&python)),
            Self::at(&["GOCACHE"], of_go("GOCACHE").unwrap_or_else(|| system.join("go-build")), has(&["go.mod"])),
            Self {
                reading_suffices: true,
                ..Self::at(&["GOMODCACHE"], of_go("GOMODCACHE").unwrap_or_else(|| go_packages.join("mod")), false)
            },
            Self::at(&[], go_packages, false),
            Self::at(&[], cargo.join("registry"), false),
            Self::at(&[], cargo.join("git"), false),
            // Java takes the home directory from the system's list of users, whatever `HOME` says.
            Self { must_be_named: true, ..Self::at(&["GRADLE_USER_HOME"], home.join(".gradle"), has(&gradle)) },
        ];
        all.extend(named(&["CARGO_TARGET_DIR"]).map(|it| Self::at(&["CARGO_TARGET_DIR"], it, has(&["Cargo.toml"]))));
        let project_sets = |key| around().any(|directory| npmrc::setting(&directory.join(".npmrc"), key).is_some());
        if !project_sets("cache") {
            let usual = of_npm("cache", npmrc::of_user()).unwrap_or_else(|| home.join(".npm"));
            all.push(Self::at(&["npm_config_cache", "NPM_CONFIG_CACHE"], usual, has(&["package.json"])));
        }
        // npm would warn of these variables, so they are only for pnpm's projects.
        if has(&["pnpm-lock.yaml", "pnpm-workspace.yaml"]) && !project_sets("store-dir") {
            let usual = pnpm_store.unwrap_or_else(|| pnpm.join("store"));
            let store = Self::at(&["npm_config_store_dir", "pnpm_config_store_dir"], usual, true);
            all.push(Self { must_be_named: true, ..store });
        }
        // A variable may name any directory, and writes to the home directory must not be lost in silence.
        let home = real_path(&home);
        all.retain(|cache| cache.place.is_absolute() && !home.starts_with(&cache.place));
        all
    }

    fn at(variables: &'static [&'static str], usual: PathBuf, is_used: bool) -> Self {
        let place = real_path(&named(variables).unwrap_or(usual));
        Self { place, variables, is_used, ..Self::default() }
    }

    /// The place that its tool must be told of. Where no layer could be put on it, that is a private directory, with
    /// a copy if that is worth its time.
    fn other_place(&self, confinement: &Confinement, cancel: &CancellationToken) -> Option<PathBuf> {
        let policy = &confinement.policy;
        let layers = policy.layers.iter().map(|layer| &layer.place);
        let can_write = layers.chain(&policy.writable).chain([&policy.project]).any(|it| self.place.starts_with(it));
        if can_write || self.reading_suffices && self.place.is_dir() {
            return self.must_be_named.then(|| self.place.clone());
        }
        let name = format!(".{}", self.variables.first()?.to_lowercase());
        if self.is_used && self.place.is_dir() && LARGEST_COPY.holds([self.place.clone()]) {
            let _a_cache_may_lack_anything = copy_tree(&self.place, &policy.temporary.join(&name), cancel);
        }
        Some(confinement.temporary_inside().join(name))
    }
}

/// Adds the variables with which tools work in this confinement. The user's own stay, but for the places of caches.
pub(super) fn add_variables(
    environment: &mut Environment,
    caches: &[Cache],
    confinement: &Confinement,
    cancel: &CancellationToken,
) {
    let offline = if confinement.policy.allows_net { &[] } else { OFFLINE };
    for (name, value) in offline.iter().chain(ACROSS_MOUNTS) {
        if !environment.keys().any(|set| set.eq_ignore_ascii_case(name)) {
            environment.insert(name.into(), value.into());
        }
    }
    for cache in caches {
        if let Some(place) = cache.other_place(confinement, cancel) {
            environment.extend(cache.variables.iter().map(|name| (name.into(), place.clone().into())));
        }
    }
}

fn named(variables: &[&str]) -> Option<PathBuf> {
    variables.iter().filter_map(env::var_os).find(|value| !value.is_empty()).map(PathBuf::from)
}

/// With the links resolved in as much of it as exists. A relative path stays as it is.
fn real_path(path: &Path) -> PathBuf {
    let resolved =
        |start: &Path| Some(start.canonicalize().ok()?.iter().chain(path.strip_prefix(start).ok()?).collect());
    path.ancestors().filter(|start| start.is_absolute()).find_map(resolved).unwrap_or_else(|| path.to_owned())
}
