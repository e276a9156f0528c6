//! Hands over an approved Plan. It cost minutes and money, so if it cannot go where it should, it is kept elsewhere.

use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use xmd_actors::visible;

use super::ending::Ending;
use super::interrupt::Interrupts;
use super::output::write;
use super::stderr::{complain, say};

/// Refuses, before any work, a path at which a new file cannot be made.
pub fn require_free(path: &Path) -> Result<(), String> {
    match fs::symlink_metadata(path) {
        Ok(_) => Err(format!("{} already exists. Remove it, or choose another path", path.display())),
        Err(_) => require_directory(path),
    }
}

/// Refuses a path that could name no file, new or old.
pub fn require_directory(path: &Path) -> Result<(), String> {
    let directory = directory_of(path);
    if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        Err(format!("{} names a directory. Add a file name", path.display()))
    } else if !directory.is_dir() {
        Err(format!("{} is not a directory. Create it, or choose another path", directory.display()))
    } else {
        Ok(())
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn to_file(plan: &str, path: &Path) -> Result<(), String> {
    create_whole(plan, path).map_err(|error| format!("{} cannot be written: {error}. {}", path.display(), rescue(plan)))
}

/// Half a Plan would run as if it were whole, so the file gets its name only once it is complete.
fn create_whole(plan: &str, path: &Path) -> io::Result<()> {
    let fill = |mut file: &File| file.write_all(plan.as_bytes()).and_then(|()| file.sync_all());
    let as_umask_allows = Permissions::from_mode(0o666);
    let unnamed =
        tempfile::Builder::new().prefix(".xmd-").permissions(as_umask_allows).tempfile_in(directory_of(path))?;
    fill(unnamed.as_file())?;
    match unnamed.persist_noclobber(path).map_err(io::Error::from) {
        // Some file systems have neither hard links nor a rename that refuses to replace.
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            fill(&File::create_new(path)?).inspect_err(|_| drop(fs::remove_file(path)))
        }
        named => named.map(drop),
    }
}

pub async fn to_stdout(plan: &str, interrupts: &Interrupts) -> Result<(), Ending> {
    let is_terminal = io::stdout().is_terminal();
    let shown = if is_terminal { visible(plan) } else { plan.into() };
    match interrupts.during(write(tokio::io::stdout(), &shown)).await {
        Ok(()) if is_terminal && !plan.ends_with('\n') => say(""),
        Ok(()) => {}
        Err(Ending::Failed(why)) => return Err(Ending::Failed(format!("{why}. {}", rescue(plan)))),
        Err(ending) => {
            complain(&format!("the output was not read to its end. {}", rescue(plan)));
            return Err(if matches!(ending, Ending::ClosedPipe) { Ending::Status(1) } else { ending });
        }
    }
    Ok(())
}

/// Keeps the Plan wherever there is room, and says where.
pub fn rescue(plan: &str) -> String {
    let save = |directory: PathBuf| -> io::Result<PathBuf> {
        let mut file = tempfile::Builder::new().prefix("xmd-plan-").suffix(".md").tempfile_in(directory)?;
        file.write_all(plan.as_bytes())?;
        Ok(file.keep()?.1)
    };
    let places = [Some(std::env::temp_dir()), std::env::home_dir(), Some(".".into())];
    match places.into_iter().flatten().find_map(|directory| save(directory).ok()) {
        Some(path) => format!("The Plan is saved in {}", path.display()),
        None => format!("It could not be saved anywhere, so here it is:\n\n{plan}"),
    }
}
