//! The throwaway views of a sandbox: how each is made, and how this process reads it afterwards.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, setxattr};
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Failure;

use super::compare::touched_in_overlay;
use super::copy::{Manifest, Size, copy_tree};
use super::scratch::Scratch;
use super::{blocking, entries, start};
use crate::adapters::git::IgnoredPaths;
use crate::sys::{Confinement, Layer, Overlay, Policy, View};

/// The sources of most projects, whose copy takes a few hundredths of a second.
const LARGEST_SOURCES: Size = Size { entries: 2000, bytes: 32 << 20 };

/// A directory whose changes are kept apart from it.
pub(super) struct OpenView {
    pub place: PathBuf,
    /// Where this process reaches what commands have there.
    pub location: PathBuf,
    kind: Kind,
}

enum Kind {
    Copy(Manifest),
    Overlay {
        upper: PathBuf,
        /// The directories at its top that are copies.
        copied: Vec<(PathBuf, Manifest)>,
        /// An overlay has no path out here, and lasts only while it is held open.
        _handle: File,
    },
}

impl OpenView {
    /// The overlay that the confinement has on `place`, if it has one.
    pub fn of_layer(confinement: &Confinement, place: &Path) -> Option<Self> {
        let layer = confinement.policy.layers.iter().find(|layer| layer.place == place)?;
        Self::of_overlay(confinement, place, layer.view.overlay()?, Vec::new())
    }

    fn of_overlay(
        confinement: &Confinement,
        place: &Path,
        overlay: &Overlay,
        copied: Vec<(PathBuf, Manifest)>,
    ) -> Option<Self> {
        let handle = File::open(confinement.reach(place)).ok()?;
        let location = format!("/proc/{}/fd/{}", std::process::id(), handle.as_raw_fd()).into();
        let kind = Kind::Overlay { upper: overlay.upper(), copied, _handle: handle };
        Some(Self { place: place.to_owned(), location, kind })
    }

    pub fn is_overlay(&self) -> bool {
        matches!(self.kind, Kind::Overlay { .. })
    }

    /// The paths that may have changed. This blocks.
    pub fn touched(&self) -> BTreeSet<PathBuf> {
        match &self.kind {
            Kind::Copy(manifest) => manifest.touched_in(&self.location),
            Kind::Overlay { upper, copied, .. } => {
                let names: Vec<_> = copied.iter().map(|(name, _)| name.as_path()).collect();
                let mut touched = touched_in_overlay(&self.place, &self.location, upper, &names);
                for (name, manifest) in copied {
                    touched.extend(manifest.touched_in(&upper.join(name)).into_iter().map(|path| name.join(path)));
                }
                touched
            }
        }
    }
}

/// Starts a confinement in which the project and the `git_directories` outside it are views. The `overlaid` get an
/// overlay where that works.
pub(super) async fn rehearse(
    policy: Policy,
    git_directories: Vec<PathBuf>,
    overlaid: Vec<PathBuf>,
    tries_overlay: bool,
    scratch: &Scratch,
    cancel: &CancellationToken,
) -> Result<(Confinement, OpenView), Failure> {
    if tries_overlay {
        let layered = with_overlays(policy.clone(), [&overlaid[..], &git_directories].concat(), scratch).await?;
        if let Some(started) = start_on_overlay(layered, &git_directories, scratch, cancel).await {
            return Ok(started);
        }
    }
    // Whether there can be a sandbox at all is known before the time is spent on a copy.
    let _nothing_ran_in_it = start(policy.clone()).await?.end().await;
    let mut policy = with_overlays(policy, overlaid, scratch).await?;
    for place in git_directories.into_iter().filter(|_| Confinement::CAN_MOUNT) {
        let (copy, _) = copy_of(&place, scratch, cancel).await?;
        policy.layers.push(Layer { place, view: View::Copy(copy) });
    }
    let (copy, manifest) = copy_of(&policy.project, scratch, cancel).await?;
    let view = OpenView { place: policy.project.clone(), location: copy.clone(), kind: Kind::Copy(manifest) };
    Ok((start(Policy { view: View::Copy(copy), ..policy }).await?, view))
}

/// The policy with a new overlay on each of the `places` for which one can be prepared.
pub(super) async fn with_overlays(
    mut policy: Policy,
    places: Vec<PathBuf>,
    scratch: &Scratch,
) -> Result<Policy, Failure> {
    let places: Vec<_> = places.into_iter().map(|place| (scratch.new_view(), place)).collect();
    blocking(move || {
        let layer = |(directory, place): (PathBuf, PathBuf)| {
            Some(Layer { view: View::Overlay(Overlay::prepare(directory, &place).ok()?), place })
        };
        policy.layers.extend(places.into_iter().filter_map(layer));
        Ok(policy)
    })
    .await
}

async fn copy_of(place: &Path, scratch: &Scratch, cancel: &CancellationToken) -> Result<(PathBuf, Manifest), Failure> {
    let (place, copy, cancel) = (place.to_owned(), scratch.new_view(), cancel.clone());
    blocking(move || copy_tree(&place, &copy, &cancel).map(|manifest| (copy, manifest))).await
}

/// An older kernel has no overlays for users, and not every file system can be a part of one.
async fn start_on_overlay(
    policy: Policy,
    git_directories: &[PathBuf],
    scratch: &Scratch,
    cancel: &CancellationToken,
) -> Option<(Confinement, OpenView)> {
    let (project, directory, cancel) = (policy.project.clone(), scratch.new_view(), cancel.clone());
    let prepare = move || -> io::Result<_> {
        let overlay = Overlay::prepare(directory, &project)?;
        let copied = copy_sources(&project, &overlay.upper(), &cancel)?;
        Ok((overlay, copied))
    };
    let (overlay, copied) = blocking(move || Ok(prepare())).await.ok()?.ok()?;
    let confinement = Confinement::start(Policy { view: View::Overlay(overlay.clone()), ..policy }).await.ok()?;
    let has_layer = |place: &PathBuf| confinement.policy.layers.iter().any(|layer| layer.place == *place);
    match OpenView::of_overlay(&confinement, &confinement.policy.project, &overlay, copied) {
        Some(view) if git_directories.iter().all(has_layer) => Some((confinement, view)),
        _ => confinement.end().await.ok().and(None),
    }
}

/// An overlay can rename only the directories that are wholly in its `upper` part. So those that git does not ignore
/// are copied there, unless that would take long.
fn copy_sources(project: &Path, upper: &Path, cancel: &CancellationToken) -> io::Result<Vec<(PathBuf, Manifest)>> {
    let rules = IgnoredPaths::new(project, project);
    let directories = entries(project).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut names: Vec<_> = directories.map(|entry| PathBuf::from(entry.file_name())).collect();
    names.retain(|name| !rules.ignores_directory(&name.to_string_lossy()));
    if !LARGEST_SOURCES.holds(names.iter().map(|name| project.join(name))) {
        return Ok(Vec::new());
    }
    let mut copied = Vec::new();
    for name in names {
        let (original, copy) = (project.join(&name), upper.join(&name));
        let manifest = copy_tree(&original, &copy, cancel).map_err(io::Error::other)?;
        // The mark keeps the original from showing through, and only a directory that can be written takes it.
        let mode = fs::metadata(&copy)?.permissions();
        fs::set_permissions(&copy, Permissions::from_mode(0o700))?;
        setxattr(&copy, "user.overlay.opaque", b"y", XattrFlags::empty())?;
        fs::set_permissions(&copy, mode)?;
        copied.push((name, manifest));
    }
    Ok(copied)
}
