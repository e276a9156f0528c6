//! Confinement on Linux.
//!
//! The commands of a run must share their loopback, their processes and their view, as they would with no sandbox. So one
//! `bwrap` makes the namespaces and holds them, and each process joins them with `nsenter`. A second `bwrap` then takes
//! away the capabilities that joining gave, in a user namespace of its own, from which no mount can be undone.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{getgid, getuid};
use tokio::task::spawn_blocking;

use super::overlay;
use super::{
    Entry, Hiding, Layer, Policy, Unavailable, View, Words, await_greeting, failed, find_program, start_shell,
};
use crate::sys::{ProcessGroup, Wrapper};

pub(super) const PROGRAM: &str = "bwrap";
pub(super) const NEEDS: &str = "The sandbox needs a bubblewrap that may create user namespaces, which containers and \
                                AppArmor can forbid";
pub(super) const NOT_INSTALLED: Unavailable = Unavailable::NotInstalled { program: PROGRAM, package: "bubblewrap" };
/// The first process of the namespaces. While a shell waits for its child, it also reaps the orphans that come to it.
const INIT: &str = "echo; (read -r never); exit";

pub(super) struct Namespaces {
    bwrap: PathBuf,
    nsenter: PathBuf,
    /// When it dies, as it does with xmd, the kernel kills every process inside.
    holder: Mutex<Option<ProcessGroup>>,
    /// The first process inside, by its id out here.
    init: i32,
}

/// Who mounts the overlays.
#[derive(Clone, Copy, PartialEq)]
enum Mounter {
    /// `mount`, before the namespaces are made. Each overlay may fail by itself.
    Mount,
    /// Bubblewrap can from version 0.11, also where AppArmor gives its children no capabilities.
    Bubblewrap,
}

impl Namespaces {
    /// Takes the layers that cannot be mounted out of the `policy`.
    pub async fn create(policy: &mut Policy) -> Result<Self, Unavailable> {
        let writable = [&policy.writable[..], std::slice::from_ref(&policy.project)].concat();
        let find = move || [PROGRAM, "nsenter", "mount"].map(|name| find_program(name, &writable));
        let [bwrap, nsenter, mount] = spawn_blocking(find).await.unwrap_or_default();
        let bwrap = bwrap.ok_or(NOT_INSTALLED)?;
        let nsenter = nsenter.ok_or(Unavailable::NotInstalled { program: "nsenter", package: "util-linux" })?;

        let (holder, init) = hold_with_overlays(policy, &bwrap, mount.as_deref()).await?;
        Ok(Self { bwrap, nsenter, holder: Mutex::new(Some(holder)), init })
    }

    pub fn wrapper(&self, policy: &Policy, entry: &Entry) -> io::Result<Wrapper> {
        // After that, `init` may be a stranger's id.
        if !self.holder().as_mut().is_some_and(|holder| holder.is_leader_running()) {
            return Err(io::Error::other("the sandbox is gone, because its first process was killed"));
        }
        let mut words = Words::default();
        words.option("--target", [&self.init.to_string()]);
        words.options("--preserve-credentials --user --mount --pid --ipc");
        if !policy.allows_net {
            words.options("--net");
        }
        words.option("--", [&self.bwrap]);
        words.options("--unshare-user --cap-drop ALL --dev-bind / / --dev /dev");
        // With the terminal, a process could type into the user's shell.
        words.option("--ro-bind", ["/dev/null", "/dev/tty"]);
        words.option("--ro-bind", [&policy.workplaces; 2]);
        entry.workplaces.iter().for_each(|directory| words.option("--bind", [directory; 2]));
        for login in policy.logins.iter().filter(|_| !entry.is_agent) {
            if login.is_dir() { hide_directory(&mut words, login) } else { hide_file(&mut words, policy, login) }
        }
        words.option("--chdir", [&entry.directory]);
        words.options("--");
        let variables = vec![("TMPDIR".into(), temporary_inside(policy).into())];
        Ok(Wrapper { program: self.nsenter.clone(), arguments: words.0, variables, layers: 2 })
    }

    /// The way from out here to what has this path inside.
    pub fn reach(&self, path: &Path) -> PathBuf {
        Path::new(&format!("/proc/{}/root", self.init)).join(path.strip_prefix("/").unwrap_or(path))
    }

    pub async fn end(&self) -> io::Result<()> {
        let Some(mut holder) = self.holder().take() else { return Ok(()) };
        // With no more input it ends by itself, even if its child came too late to be signalled.
        drop(holder.leader.stdin.take());
        holder.end().await.map(drop)
    }

    fn holder(&self) -> MutexGuard<'_, Option<ProcessGroup>> {
        self.holder.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn temporary_inside(policy: &Policy) -> &Path {
    policy.replaced.first().unwrap_or(&policy.temporary)
}

/// Starts the holder in the first way that works.
async fn hold_with_overlays(
    policy: &mut Policy,
    bwrap: &Path,
    mount: Option<&Path>,
) -> Result<(ProcessGroup, i32), Unavailable> {
    if let Some(mount) = mount.filter(|_| policy.overlays().next().is_some()) {
        let mut words = overlay::mounting(mount, policy.overlays());
        words.0.push(bwrap.into());
        words.option("--uid", [&getuid().as_raw().to_string()]);
        words.option("--gid", [&getgid().as_raw().to_string()]);
        words.0.extend(holder_options(policy, Mounter::Mount).0);
        if let Ok(held) = hold(bwrap, words, 2).await {
            policy.layers.retain(|layer| layer.view.overlay().is_none_or(|overlay| overlay.merged().exists()));
            return Ok(held);
        }
    }
    let held = hold(bwrap, holder_options(policy, Mounter::Bubblewrap), 1).await;
    if held.is_ok() || policy.view.overlay().is_some() || policy.overlays().next().is_none() {
        return held;
    }
    policy.layers.retain(|layer| layer.view.overlay().is_none());
    hold(bwrap, holder_options(policy, Mounter::Bubblewrap), 1).await
}

async fn hold(bwrap: &Path, words: Words, layers: usize) -> Result<(ProcessGroup, i32), Unavailable> {
    let wrapper = Wrapper { program: bwrap.to_owned(), arguments: words.0, variables: Vec::new(), layers };
    let mut holder = start_shell(&wrapper, INIT)?;
    await_greeting(&wrapper, &mut holder).await?;
    let init = holder.wrapped_program().await.ok_or_else(|| failed(&wrapper, "it ended at once".into()))?;
    Ok((holder, init))
}

/// A later mount covers an earlier one.
fn holder_options(policy: &Policy, mounter: Mounter) -> Words {
    let mut words = Words::default();
    words.options(
        "--unshare-user --unshare-pid --as-pid-1 --unshare-ipc --cap-drop ALL --die-with-parent --ro-bind / /",
    );
    if !policy.allows_net {
        words.options("--unshare-net");
    }
    policy.replaced.iter().for_each(|directory| words.option("--bind", [&policy.temporary, directory]));
    policy.emptied.iter().for_each(|directory| words.option("--tmpfs", [directory]));
    policy.visible.iter().for_each(|path| words.option("--ro-bind-try", [path; 2]));
    pin(&mut words, policy);

    let project = Layer { place: policy.project.clone(), view: policy.view.clone() };
    let writable = policy.writable.iter().map(|place| Layer { place: place.clone(), view: View::Real });
    let mut open: Vec<_> = policy.layers.iter().cloned().chain(writable).chain([project]).collect();
    open.sort_by(|one, other| one.place.cmp(&other.place));
    for Layer { place, view } in &open {
        match (view, mounter) {
            (View::Real, _) => words.option("--bind", [place; 2]),
            (View::Copy(copy), _) => words.option("--bind", [copy, place]),
            // Without its overlay the project cannot be rehearsed, and any other place stays read-only.
            (View::Overlay(it), Mounter::Mount) if *place == policy.project => {
                words.option("--bind", [&it.merged(), place])
            }
            (View::Overlay(it), Mounter::Mount) => words.option("--bind-try", [&it.merged(), place]),
            (View::Overlay(it), Mounter::Bubblewrap) => {
                words.option("--overlay-src", [place]);
                words.option("--overlay", [&it.upper(), &it.work(), place]);
            }
        }
    }
    words.option("--bind", [&policy.workplaces; 2]);
    policy.read_only.iter().for_each(|path| words.option("--ro-bind", [path; 2]));
    policy.hidden_files.iter().for_each(|file| hide_file(&mut words, policy, file));
    policy.hidden_directories.iter().for_each(|directory| hide_directory(&mut words, directory));
    // Root needs no capability to write the kernel's settings.
    words.options("--dev-bind /dev /dev --proc /proc --ro-bind /proc/sys /proc/sys --chdir / --");
    words
}

/// A directory with a mount on it cannot be moved, even if that mount is covered later. And once it is covered, it
/// does not keep a file from being renamed into the directory.
fn pin(words: &mut Words, policy: &Policy) {
    // A view has directories of its own.
    let is_real = |path: &&PathBuf| policy.view == View::Real || !path.starts_with(&policy.project);
    let pinned: Vec<_> = policy.pinned.iter().filter(is_real).collect();
    let open = policy.writable.iter().chain([&policy.project]);
    let around = open.filter(|directory| pinned.iter().any(|path| path.starts_with(directory)));
    around.chain(pinned.iter().copied()).for_each(|directory| words.option("--ro-bind", [directory; 2]));
}

/// The user namespace also closes the way round, through the `/proc` of a process outside. This blocks.
pub(super) fn hiding(Hiding { directories, kept }: &Hiding) -> Result<Wrapper, Unavailable> {
    let mut words = Words::default();
    words.options("--unshare-user --cap-drop ALL --dev-bind / /");
    directories.iter().for_each(|directory| words.option("--tmpfs", [directory]));
    kept.iter().for_each(|path| words.option("--bind-try", [path; 2]));
    // What was written there would be lost in silence.
    directories.iter().filter(|it| !kept.contains(it)).for_each(|directory| words.option("--remount-ro", [directory]));
    words.options("--");
    let program = find_program(PROGRAM, directories).ok_or(NOT_INSTALLED)?;
    Ok(Wrapper { program, arguments: words.0, variables: Vec::new(), layers: 1 })
}

/// Not with `/dev/null`: a tool that sets the mode of its settings would set that of the machine's device.
fn hide_file(words: &mut Words, policy: &Policy, file: &Path) {
    let stand_in = policy.stand_ins.iter().find(|(hidden, _)| hidden == file).map(|(_, stand_in)| stand_in);
    words.option("--ro-bind", [stand_in.unwrap_or(&policy.empty_file).as_path(), file]);
}

fn hide_directory(words: &mut Words, directory: &Path) {
    words.option("--tmpfs", [directory]);
    words.option("--remount-ro", [directory]);
}
