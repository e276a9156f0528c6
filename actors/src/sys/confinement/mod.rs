//! The operating system's confinement of processes: bubblewrap on Linux, Seatbelt on macOS.

mod apparmor;
mod bubblewrap;
mod hiding;
mod overlay;
mod policy;
mod seatbelt;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use self::bubblewrap::Namespaces;
use super::{Environment, Launch, ProcessGroup, Wrapper, launch};

pub use self::apparmor::apparmor_remedy;
pub use self::overlay::Overlay;
pub use self::policy::{Entry, Hiding, Layer, Policy, View};

/// Setting up takes milliseconds, unless a mount of the machine does not answer.
const PATIENCE: Duration = Duration::from_secs(30);
const QUOTED_BYTES: u64 = 2000;
const IS_MACOS: bool = cfg!(target_os = "macos");

/// A policy in force, for any number of processes.
pub struct Confinement {
    pub policy: Policy,
    system: System,
}

/// The place of one process in a confinement.
#[derive(Clone)]
pub struct Confined {
    pub(crate) confinement: Arc<Confinement>,
    pub(crate) entry: Entry,
}

enum System {
    Bubblewrap(Box<Namespaces>),
    Seatbelt,
}

/// Why processes cannot be confined.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("`{program}` is not on PATH. Install the package {package}")]
    NotInstalled { program: &'static str, package: &'static str },
    #[error("`{program}` failed: {said}\n{}", needs())]
    Failed { program: String, said: String },
}

impl Confinement {
    /// Whether the system can put one file or directory in the place of another.
    pub const CAN_MOUNT: bool = !IS_MACOS;

    /// Succeeds only once a process has run under the policy, so that no failure to confine is taken for a command's own.
    pub async fn start(mut policy: Policy) -> Result<Self, Unavailable> {
        let system = match IS_MACOS {
            true => System::Seatbelt,
            false => System::Bubblewrap(Box::new(Namespaces::create(&mut policy).await?)),
        };
        let entry = Entry { directory: policy.project.clone(), workplaces: Vec::new(), is_agent: false };
        let confinement = Self { policy, system };
        let tried = match confinement.wrapper(&entry) {
            Ok(wrapper) => try_out(&wrapper).await,
            Err(error) => Err(Unavailable::Failed { program: bubblewrap::PROGRAM.into(), said: error.to_string() }),
        };
        if tried.is_err() {
            let _the_first_error_says_more = confinement.end().await;
        }
        tried.map(|()| confinement)
    }

    pub fn wrapper(&self, entry: &Entry) -> io::Result<Wrapper> {
        match &self.system {
            System::Bubblewrap(namespaces) => namespaces.wrapper(&self.policy, entry),
            System::Seatbelt => Ok(seatbelt::wrapper(&self.policy, entry)),
        }
    }

    /// The path by which a confined process knows `directory`. Seatbelt cannot put a copy in the project's place.
    pub fn path_inside(&self, directory: &Path) -> PathBuf {
        match self.system {
            System::Bubblewrap(_) => directory.to_owned(),
            System::Seatbelt => self.policy.in_copy(directory),
        }
    }

    /// The path by which a confined process knows the policy's temporary directory.
    pub fn temporary_inside(&self) -> &Path {
        match self.system {
            System::Bubblewrap(_) => bubblewrap::temporary_inside(&self.policy),
            System::Seatbelt => &self.policy.temporary,
        }
    }

    /// The path by which this process reaches what confined ones have at `place`, until [`end`](Self::end).
    pub fn reach(&self, place: &Path) -> PathBuf {
        match &self.system {
            System::Bubblewrap(namespaces) => namespaces.reach(place),
            System::Seatbelt => self.policy.in_copy(place),
        }
    }

    /// Ends whatever still runs inside, where the system can tell.
    pub async fn end(&self) -> io::Result<()> {
        match &self.system {
            System::Bubblewrap(namespaces) => namespaces.end().await,
            System::Seatbelt => Ok(()),
        }
    }
}

impl Confined {
    pub(crate) fn wrapper(&self) -> io::Result<Wrapper> {
        self.confinement.wrapper(&self.entry)
    }
}

fn needs() -> &'static str {
    if IS_MACOS {
        seatbelt::NEEDS
    } else if apparmor::restricts() {
        apparmor::NEEDS
    } else {
        bubblewrap::NEEDS
    }
}

/// Finds a program where no confined process can have put it. This blocks.
fn find_program(name: &str, untrusted: &[PathBuf]) -> Option<PathBuf> {
    let is_trusted = |path: &Path| !untrusted.iter().any(|directory| path.starts_with(directory));
    // Whoever works in `/` may change anything there, but the system's programs are all that is left to use.
    let is_system =
        |path: &Path| ["/usr/bin", "/bin"].iter().any(|directory| path.parent() == Some(directory.as_ref()));
    let directories = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let directories = directories.into_iter().chain(["/usr/bin".into()]).filter(|directory| directory.is_absolute());
    let mut found = directories.filter_map(|directory| directory.canonicalize().ok()).map(|it| it.join(name));
    found.find(|program| (is_trusted(program) || is_system(program)) && which::which(program).is_ok())
}

/// Starts a shell with no variables under `wrapper`.
fn start_shell(wrapper: &Wrapper, script: &str) -> Result<ProcessGroup, Unavailable> {
    let started = launch(Launch {
        program: "/bin/sh",
        arguments: &["-c".into(), script.into()],
        directory: Path::new("/"),
        environment: Some(&Environment::new()),
        variables: &[],
        wrapper: Some(wrapper),
        stdin: Stdio::piped(),
        stdout: Stdio::piped(),
    });
    started.map_err(|error| failed(wrapper, error.to_string()))
}

/// Waits for the empty line by which the shell shows that it runs, or else ends it.
async fn await_greeting(wrapper: &Wrapper, shell: &mut ProcessGroup) -> Result<(), Unavailable> {
    if let Some(stdout) = &mut shell.leader.stdout
        && matches!(timeout(PATIENCE, stdout.read_u8()).await, Ok(Ok(b'\n')))
    {
        return Ok(());
    }
    let mut said = Vec::new();
    if let Some(stderr) = shell.leader.stderr.take() {
        let _what_came_will_do =
            timeout(Duration::from_secs(1), stderr.take(QUOTED_BYTES).read_to_end(&mut said)).await;
    }
    let status = shell.end().await.map_or_else(|error| error.to_string(), |status| status.to_string());
    let said = String::from_utf8_lossy(&said);
    Err(failed(wrapper, if said.trim().is_empty() { status } else { said.trim().to_owned() }))
}

async fn try_out(wrapper: &Wrapper) -> Result<(), Unavailable> {
    let mut shell = start_shell(wrapper, "echo")?;
    await_greeting(wrapper, &mut shell).await?;
    let _it_has_shown_that_it_runs = timeout(PATIENCE, shell.leader.wait()).await;
    shell.end().await.map(drop).map_err(|error| failed(wrapper, error.to_string()))
}

fn failed(wrapper: &Wrapper, said: String) -> Unavailable {
    Unavailable::Failed { program: wrapper.program.display().to_string(), said }
}

/// A command line as it is put together.
#[derive(Default)]
struct Words(Vec<OsString>);

impl Words {
    fn options(&mut self, options: &str) {
        self.0.extend(options.split(' ').map(OsString::from));
    }

    fn option<const N: usize>(&mut self, name: &str, values: [&(impl AsRef<OsStr> + ?Sized); N]) {
        self.0.push(name.into());
        self.0.extend(values.map(|value| value.as_ref().to_owned()));
    }
}
