//! Overlays on Linux, and a way to mount them with any version of bubblewrap.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Words;

/// Its arguments are `mount`, the overlays' directories, `--`, and the command to go on with.
///
/// The relative names keep commas and colons in paths out of the options. Without `volatile`, unmounting would wait
/// until all that any program has written to the disk is synced.
const SCRIPT: &str = r#"mount=$1; shift
options=userxattr,volatile,lowerdir=lower,upperdir=upper,workdir=work
while [ "$1" != -- ]; do
  if cd "$1" && "$mount" -n -t overlay -o $options overlay merged; then any=yes; else /bin/rmdir "$1/merged" || exit; fi
  shift
done
shift; cd / && [ "$any" ] && exec "$@""#;

/// The private directory of one overlay.
#[derive(Debug, Clone, PartialEq)]
pub struct Overlay(PathBuf);

impl Overlay {
    /// Makes `directory` ready for an overlay on `place`. This blocks.
    pub fn prepare(directory: PathBuf, place: &Path) -> io::Result<Self> {
        let overlay = Self(directory);
        [&overlay.0, &overlay.upper(), &overlay.work(), &overlay.merged()].into_iter().try_for_each(fs::create_dir)?;
        symlink(place, overlay.0.join("lower"))?;
        // The top of the overlay has this one's mode.
        fs::set_permissions(overlay.upper(), fs::metadata(place)?.permissions())?;
        Ok(overlay)
    }

    /// Holds all that was changed.
    pub fn upper(&self) -> PathBuf {
        self.0.join("upper")
    }

    /// The kernel needs it for itself.
    pub(super) fn work(&self) -> PathBuf {
        self.0.join("work")
    }

    /// Where [`mounting`] mounts it. That removes the directory if it cannot.
    pub(super) fn merged(&self) -> PathBuf {
        self.0.join("merged")
    }
}

/// The arguments for a `bwrap` that mounts what it can of the `overlays`, and then runs the command that follows.
/// In a user namespace of its own, any user is root enough for that.
pub(super) fn mounting<'a>(mount: &Path, overlays: impl Iterator<Item = &'a Overlay>) -> Words {
    let mut words = Words::default();
    words.options("--unshare-user --uid 0 --gid 0 --cap-add ALL --die-with-parent --dev-bind / / -- /bin/sh");
    words.option("-c", [SCRIPT]);
    words.option("sh", [mount]);
    words.0.extend(overlays.map(|overlay| overlay.0.clone().into()));
    words.options("--");
    words
}
