//! Hands over an approved Plan. It cost minutes and money, so if it cannot go where it should, it is kept elsewhere.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;

use xmd_actors::visible;
use xmd_actors::workflow::PlanFile;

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

pub(super) fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses, before any work, a path at which a Plan and its lock cannot be made.
pub fn require_free_for_plan(path: &Path) -> Result<(), String> {
    require_free(path)?;
    PlanFile::new(path).require_free().map_err(|error| error.to_string())
}

pub async fn to_stdout(plan: &str, lock: Option<&str>, interrupts: &Interrupts) -> Result<(), Ending> {
    let is_terminal = io::stdout().is_terminal();
    let shown = if is_terminal { visible(plan) } else { plan.into() };
    match interrupts.during(write(tokio::io::stdout(), &shown)).await {
        Ok(()) if is_terminal && !plan.ends_with('\n') => say(""),
        Ok(()) => {}
        Err(Ending::Failed(why)) => return Err(Ending::Failed(format!("{why}. {}", rescue(plan, lock)))),
        Err(ending) => {
            complain(&format!("the output was not read to its end. {}", rescue(plan, lock)));
            return Err(if matches!(ending, Ending::ClosedPipe) { Ending::Status(1) } else { ending });
        }
    }
    Ok(())
}

/// Keeps the Plan wherever there is room, and says where.
pub fn rescue(plan: &str, lock: Option<&str>) -> String {
    match PlanFile::rescue(plan, lock) {
        Some(path) => format!("The Plan is saved in {}", path.display()),
        None => format!("It could not be saved anywhere, so here it is:\n\n{plan}"),
    }
}
