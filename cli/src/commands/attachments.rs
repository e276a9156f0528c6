//! `--attach`.

use std::io;
use std::path::PathBuf;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use xmd_actors::Project;

use crate::base::{Ending, blocking, complain, input};

/// What these files add to a Prompt.
pub async fn read(paths: &[PathBuf], project: Project) -> Result<String, Ending> {
    let mut all = String::new();
    for path in paths {
        let (name, path, project) = (input::name(path), path.clone(), project.clone());
        let text = blocking(move || input::lossy_text(&path)).await?;
        if text.trim().is_empty() {
            complain(&format!("{name} is empty. If a command writes to standard error, add 2>&1 to it"));
        }
        let (attachment, name) = blocking(move || Ok((project.attachment(&name, &text), name))).await?;
        if attachment.is_cut {
            complain(&format!("{name} is larger than 128 KiB, so the agent gets only its start and its end"));
        }
        all += &attachment.text;
    }
    Ok(all)
}

/// Whoever pipes text to xmd expects the agent to see it.
pub fn warn_of_unread_pipe() {
    let stdin = io::stdin();
    if !fstat(&stdin).is_ok_and(|status| FileType::from_raw_mode(status.st_mode) == FileType::Fifo) {
        return;
    }
    let mut pipe = [PollFd::new(&stdin, PollFlags::IN)];
    let is_closed_and_empty =
        poll(&mut pipe, Some(&Timespec::default())).is_ok() && pipe[0].revents() == PollFlags::HUP;
    if !is_closed_and_empty {
        complain("standard input is a pipe, and the agent will not see it. Add --attach - to send it with the Prompt");
    }
}
