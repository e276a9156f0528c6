//! Keeps the checkout out of a Plan writer's directory, environment and sight.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::adapters::git;
use crate::sys::{Environment, Hiding};

/// Variables that describe the project or the command that started xmd. A final `*` stands for any ending.
const ABOUT_THE_PROJECT: &[&str] = &[
    "_",
    "OLDPWD",
    "INIT_CWD",
    "PROJECT_CWD",
    "npm_package_*",
    "npm_lifecycle_*",
    "npm_config_local_prefix",
    "CARGO_MANIFEST_*",
    "CARGO_PKG_*",
    "DIRENV_*",
    "GIT_DIR",
    "GIT_WORK_TREE",
];

/// Variables that lead an agent to its login, settings and certificates, wherever those are.
const NEEDED: &[&str] = &[
    "XDG_*",
    "SSL_CERT_*",
    "NODE_EXTRA_CA_CERTS",
    "AWS_*",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "OPENCODE_CONFIG*",
];

/// Where agents keep their logins and settings, from the home directory. A repository of dotfiles may hold them.
const AGENTS_OWN: &[&str] = &[
    ".aws",
    ".claude",
    ".claude.json",
    ".codex",
    ".config/gcloud",
    ".config/opencode",
    ".copilot",
    ".gemini",
    ".local/share/opencode",
    ".npm",
    ".npmrc",
];

/// No program runs without these, so a directory that holds one is not hidden.
const SYSTEM: &[&str] = &["/etc", "/run", "/usr/bin", "/usr/lib"];

/// The job's project and the one that the process was started in, under each of their names.
pub(super) struct Checkout(Vec<PathBuf>);

impl Checkout {
    /// Each is the repository around its directory, or else that directory. This blocks.
    pub fn around(project: &Path) -> Self {
        let home = env::home_dir().unwrap_or_else(|| "/".into());
        // The home directory and those above it are in every path that an agent needs.
        let is_project = |directory: &&Path| directory.is_absolute() && !home.starts_with(directory);
        let starts = [
            project.canonicalize().ok(),
            std::path::absolute(project).ok(),
            env::current_dir().ok(),
            env::var_os("PWD").map(PathBuf::from),
        ];
        let roots = starts.iter().flatten().filter_map(|start| {
            let candidates = git::top(start).into_iter().chain([start.as_path()]);
            candidates.filter(is_project).map(Path::to_owned).next()
        });
        Self(roots.collect())
    }

    /// The directory for temporary files, unless that is inside. This blocks.
    pub fn temporary_directory(&self) -> PathBuf {
        let candidates = [env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
        let mut existing = candidates.iter().filter_map(|directory| fs::canonicalize(directory).ok());
        existing.find(|directory| !self.is_named_in(directory.as_os_str())).unwrap_or_else(env::temp_dir)
    }

    /// Removes the variables that name the checkout. `PATH` loses only such entries, and not the one with `node`.
    pub fn hide_from(&self, environment: &mut Environment, node: Option<&Path>) {
        let path = environment.remove(OsStr::new("PATH"));
        environment.retain(|name, value| {
            !is_among(name, ABOUT_THE_PROJECT) && (is_among(name, NEEDED) || !self.is_named_in(value))
        });
        let Some(path) = path else { return };
        let is_kept = |entry: &PathBuf| {
            entry.is_absolute() && (!self.is_named_in(entry.as_os_str()) || node.and_then(Path::parent) == Some(entry))
        };
        environment.extend(env::join_paths(env::split_paths(&path).filter(is_kept)).map(|path| ("PATH".into(), path)));
    }

    /// Makes a word that names a file by way of the checkout name it directly, since that way will be hidden. This blocks.
    pub fn straighten(&self, word: &mut String) {
        let file = Path::new(word);
        if file.is_absolute()
            && self.is_named_in(file.as_os_str())
            && file.is_file()
            && let Some(direct) = with_real_parent(file).and_then(|path| path.into_os_string().into_string().ok())
        {
            *word = direct;
        }
    }

    /// Hides the checkout, but for what the agent itself is made of: its `scratch` directory, the files that its
    /// `command` names with the installations that they belong to, and its login and settings. This blocks.
    pub fn hiding(&self, command: &[PathBuf], environment: &Environment, scratch: &Path) -> Hiding {
        let real = |path: &PathBuf| path.canonicalize().ok();
        let is_system = |root: &PathBuf| SYSTEM.iter().any(|directory| Path::new(directory).starts_with(root));
        let mut directories: Vec<_> = self.0.iter().filter_map(real).filter(|root| !is_system(root)).collect();
        directories.sort();
        directories.dedup_by(|inner, outer| inner.starts_with(outer));

        let files = command.iter().filter(|word| word.is_absolute() && word.is_file());
        // A program is started by the name of its link, and finds its parts from its real path.
        let programs = files.flat_map(|file| [with_real_parent(file), real(file)]).flatten().map(installation_of);
        let homes = env::home_dir().into_iter().flat_map(|home| AGENTS_OWN.iter().map(move |path| home.join(path)));
        let named = environment.iter().filter(|(name, _)| is_among(name, NEEDED)).map(|(_, value)| value.into());
        let own = homes.flat_map(with_links_inside).chain(named).filter(|path| path.is_absolute());
        let mut kept: Vec<_> = programs.chain(own.filter_map(|path| real(&path))).chain([scratch.to_owned()]).collect();
        kept.retain(|path| directories.iter().any(|directory| path.starts_with(directory)));
        kept.sort();
        kept.dedup_by(|inner, outer| inner.starts_with(outer));
        Hiding { directories, kept }
    }

    fn is_named_in(&self, value: &OsStr) -> bool {
        let value = value.to_string_lossy();
        let in_a_name = |character: char| character.is_alphanumeric() || "-_.".contains(character);
        self.0.iter().any(|root| {
            value
                .match_indices(&*root.to_string_lossy())
                .any(|(at, root)| !value[..at].ends_with(in_a_name) && !value[at + root.len()..].starts_with(in_a_name))
        })
    }
}

fn with_real_parent(file: &Path) -> Option<PathBuf> {
    Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?))
}

/// The `node_modules`, virtual environment or copy of Node that a file belongs to, or else the file.
fn installation_of(file: PathBuf) -> PathBuf {
    let is_installation = |directory: &&Path| {
        directory.ends_with("node_modules")
            || ["pyvenv.cfg", "include/node"].iter().any(|mark| directory.join(mark).exists())
    };
    file.ancestors().filter(is_installation).last().map(Path::to_owned).unwrap_or(file)
}

fn with_links_inside(directory: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(&directory).into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    links.map(|link| link.path()).chain([directory]).collect()
}

fn is_among(name: &OsStr, patterns: &[&str]) -> bool {
    let name = name.to_string_lossy();
    patterns.iter().any(|pattern| pattern.strip_suffix('*').map_or(name == *pattern, |start| name.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hosts_project_is_hidden_although_the_process_runs_elsewhere() {
        let repository = tempfile::tempdir().unwrap();
        let root = repository.path().canonicalize().unwrap();
        [".git", "part"].iter().for_each(|name| fs::create_dir(root.join(name)).unwrap());
        fs::write(root.join(".git/HEAD"), "").unwrap();
        let elsewhere = tempfile::tempdir().unwrap();
        let link = elsewhere.path().join("current");
        std::os::unix::fs::symlink(root.join("part"), &link).unwrap();
        let mut environment =
            Environment::from([("A".into(), root.join("a").into()), ("B".into(), link.join("b").into())]);
        Checkout::around(&link).hide_from(&mut environment, None);
        assert_eq!(environment, Environment::new());
    }

    #[test]
    fn only_what_an_agent_needs_may_name_the_checkout() {
        let environment = |pairs: &[(&str, &str)]| -> Environment {
            pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
        };
        let kept = [("CODEX_HOME", "/app/.codex"), ("A", "/apple"), ("B", "/srv/app"), ("npm_config_cache", "/c")];
        let gone = [("OLDPWD", "/x"), ("npm_package_name", "x"), ("VIRTUAL_ENV", "/app/.venv"), ("C", "--root=/app")];
        let mut given = environment(&[&kept[..], &gone, &[("PATH", "/app/bin:.:/app/node/bin:/usr/bin")]].concat());
        Checkout(vec!["/app".into()]).hide_from(&mut given, Some(Path::new("/app/node/bin/node")));
        assert_eq!(given, environment(&[&kept[..], &[("PATH", "/app/node/bin:/usr/bin")]].concat()));
    }
}
