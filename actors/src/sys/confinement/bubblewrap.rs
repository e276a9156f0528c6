//! Confinement on Linux.
//!
//! The commands of a run must share their loopback, their processes and their view, as they would with no sandbox. So one
//! `bwrap` makes the namespaces and holds them, and each process joins them with `nsenter`. A second `bwrap` then takes
//! away the capabilities that joining gave, in a user namespace of its own, from which no mount can be undone.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::task::spawn_blocking;

use super::{Entry, Hiding, Policy, Unavailable, View, Words, await_greeting, failed, find_program, start_shell};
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

impl Namespaces {
    pub async fn create(policy: &Policy) -> Result<Self, Unavailable> {
        let writable = [&policy.writable[..], std::slice::from_ref(&policy.project)].concat();
        let find = move || [PROGRAM, "nsenter"].map(|name| find_program(name, &writable));
        let [bwrap, nsenter] = spawn_blocking(find).await.unwrap_or_default();
        let bwrap = bwrap.ok_or(NOT_INSTALLED)?;
        let nsenter = nsenter.ok_or(Unavailable::NotInstalled { program: "nsenter", package: "util-linux" })?;

        let wrapper =
            Wrapper { program: bwrap.clone(), arguments: holder_options(policy).0, variables: Vec::new(), layers: 1 };
        let mut holder = start_shell(&wrapper, INIT)?;
        await_greeting(&wrapper, &mut holder).await?;
        let init = holder.child_of_leader().await.ok_or_else(|| failed(&wrapper, "it ended at once".into()))?;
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
        policy.logins.iter().filter(|_| !entry.is_agent).for_each(|file| hide_file(&mut words, policy, file));
        words.option("--chdir", [&entry.directory]);
        words.options("--");
        let variables = vec![("TMPDIR".into(), policy.replaced.first().unwrap_or(&policy.temporary).into())];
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

/// A later mount covers an earlier one.
fn holder_options(policy: &Policy) -> Words {
    let (mut words, project) = (Words::default(), &policy.project);
    words.options(
        "--unshare-user --unshare-pid --as-pid-1 --unshare-ipc --cap-drop ALL --die-with-parent --ro-bind / /",
    );
    if !policy.allows_net {
        words.options("--unshare-net");
    }
    policy.replaced.iter().for_each(|directory| words.option("--bind", [&policy.temporary, directory]));
    policy.emptied.iter().for_each(|directory| words.option("--tmpfs", [directory]));
    policy.visible.iter().for_each(|path| words.option("--ro-bind-try", [path; 2]));

    let (inside, outside): (Vec<_>, Vec<_>) = policy.pinned.iter().partition(|path| path.starts_with(project));
    policy.writable.iter().chain(outside).for_each(|directory| words.option("--bind", [directory; 2]));
    match &policy.view {
        View::Project => [project].into_iter().chain(inside).for_each(|it| words.option("--bind", [it; 2])),
        // Nothing is pinned in a view, since that would mount a part of the real project.
        View::Copy(copy) => words.option("--bind", [copy, project]),
        View::Overlay { upper, work } => {
            words.option("--overlay-src", [project]);
            words.option("--overlay", [upper, work, project]);
        }
    }
    words.option("--bind", [&policy.workplaces; 2]);
    policy.read_only.iter().for_each(|path| words.option("--ro-bind", [path; 2]));
    policy.hidden_files.iter().for_each(|file| hide_file(&mut words, policy, file));
    for directory in &policy.hidden_directories {
        words.option("--tmpfs", [directory]);
        words.option("--remount-ro", [directory]);
    }
    // Root needs no capability to write the kernel's settings.
    words.options("--dev-bind /dev /dev --proc /proc --ro-bind /proc/sys /proc/sys --chdir / --");
    words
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
    words.option("--ro-bind", [policy.empty_file.as_path(), file]);
}
