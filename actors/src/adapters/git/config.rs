//! Git's settings, as `gix-config` reads them.

use std::env;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gix_config::File;
use gix_config::file::{Metadata, includes, init};
use gix_config::path::interpolate;
use xmd_runtime::files::ObjectFormat;

use super::file::read_file;
use super::repository::Repository;

/// The settings that are in force in a repository.
#[derive(Default)]
pub(super) struct Config(File);

impl Config {
    /// Fails if a file that is there cannot be understood, as git then does.
    pub fn of(repository: &Repository) -> io::Result<Self> {
        let mut all = File::default();
        for path in files_of(repository) {
            if let Some(file) = parse(&path)? {
                all.append(file).map_err(invalid)?;
            }
        }
        if let Some(file) = from_variables() {
            all.append(file).map_err(invalid)?;
        }
        if ["include", "includeIf"].iter().all(|section| all.sections_by_name(section).is_none()) {
            return Ok(Self(all));
        }
        let home = env::home_dir();
        let branch = repository.branch();
        let conditions = includes::conditional::Context {
            git_dir: Some(&repository.git_directory),
            branch_name: branch.as_deref().and_then(|name| name.try_into().ok()),
        };
        let paths = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let includes = includes::Options::follow(paths, conditions);
        all.resolve_includes(init::Options { includes, lossy: true, ..Default::default() }).map_err(invalid)?;
        Ok(Self(all))
    }

    pub fn uses_sha256(&self) -> bool {
        self.0.string("extensions.objectFormat").is_some_and(|format| format == "sha256")
    }

    pub fn signs_commits(&self) -> bool {
        matches!(self.0.boolean("commit.gpgSign"), Ok(Some(true)))
    }

    /// Git also looks elsewhere, so it may have an identity even if this is false.
    pub fn has_identity(&self) -> bool {
        ["user.name", "user.email"].iter().all(|key| self.0.string(key).is_some_and(|value| !value.is_empty()))
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.0.boolean("core.sparseCheckout"), Ok(Some(true)))
    }

    pub fn ignores_case(&self) -> bool {
        matches!(self.0.boolean("core.ignoreCase"), Ok(Some(true)))
    }

    /// The file of the ignore rules that the user has for every repository.
    pub fn user_excludes(&self, top: &Path) -> Option<PathBuf> {
        match self.0.path("core.excludesFile") {
            Some(path) => expand(path, top),
            None => in_user_directory("ignore"),
        }
    }
}

impl Repository {
    pub fn object_format(&self) -> ObjectFormat {
        let own = parse(&self.common_directory.join("config")).ok().flatten();
        if own.is_some_and(|own| Config(own).uses_sha256()) { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 }
    }
}

/// The system's, then the user's, then the repository's. They need not exist.
pub(super) fn files_of(repository: &Repository) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if env::var_os("GIT_CONFIG_NOSYSTEM").is_none() {
        files.push(env::var_os("GIT_CONFIG_SYSTEM").map_or_else(|| "/etc/gitconfig".into(), PathBuf::from));
    }
    match env::var_os("GIT_CONFIG_GLOBAL") {
        Some(file) => files.push(file.into()),
        None => {
            files.extend(in_user_directory("config"));
            files.extend(env::home_dir().map(|home| home.join(".gitconfig")));
        }
    }
    files.push(repository.common_directory.join("config"));
    files.push(repository.git_directory.join("config.worktree"));
    files
}

/// One file without those that it includes. Like git, it passes over one that is missing or forbidden.
pub(super) fn parse(path: &Path) -> io::Result<Option<File>> {
    let bytes = match read_file(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            return match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied => Ok(None),
                // Such as `/dev/null`, by which a script turns the user's settings off.
                ErrorKind::InvalidInput => Ok(None),
                _ => Err(error),
            };
        }
    };
    let options = init::Options { lossy: true, ..Default::default() };
    File::from_bytes_no_includes(&bytes, Metadata::api().at(path), options).map(Some).map_err(invalid)
}

/// What `GIT_CONFIG_COUNT` and its keys and values set.
pub(super) fn from_variables() -> Option<File> {
    File::from_env(init::Options::default()).ok()?
}

/// A setting's path with its `~` filled in. A relative one starts from `base`.
pub(super) fn expand(path: gix_config::Path, base: &Path) -> Option<PathBuf> {
    let home = env::home_dir();
    let path = path.interpolate(interpolate::Context { home_dir: home.as_deref(), ..Default::default() });
    Some(base.join(path.ok()?))
}

fn in_user_directory(name: &str) -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CONFIG_HOME").filter(|directory| !directory.is_empty()).map(PathBuf::from);
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".config")))?.join("git").join(name))
}

fn invalid(error: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, error.to_string())
}
