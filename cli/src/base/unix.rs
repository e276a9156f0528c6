//! The system calls for which rustix has no safe form, or none on every system.
#![allow(unsafe_code, reason = "signal masks, signal dispositions and `select` have no safe wrapper")]

use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::time::Duration;
use std::{io, ptr};

use rustix::event::{FdSetElement, Timespec, fd_set_insert, fd_set_num_elements, select};
use rustix::io::Errno;

/// Changes the terminal from a background process, which SIGTTOU would stop unless it is blocked.
pub fn from_the_background(change: impl FnOnce()) {
    let (mut blocked, mut before) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
    // SAFETY: both sets are valid to write to, and `blocked` is filled in before it is read.
    let is_blocked = unsafe {
        libc::sigemptyset(blocked.as_mut_ptr());
        libc::sigaddset(blocked.as_mut_ptr(), libc::SIGTTOU);
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr()) == 0
    };
    change();
    if is_blocked {
        // SAFETY: the call above filled in `before`.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    }
}

/// Whether `nohup` started us, which a handler would undo.
pub fn ignores_hangup() -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action the call only writes the current one, and all zeroes are a valid action too.
    unsafe {
        libc::sigaction(libc::SIGHUP, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Whether input comes within `wait`. It uses `select`, because macOS cannot `poll` a terminal.
pub fn is_readable_within(device: &File, wait: Duration) -> io::Result<bool> {
    let (descriptor, wait) = (device.as_raw_fd(), Timespec::try_from(wait).map_err(io::Error::other)?);
    let mut readable = vec![FdSetElement::default(); fd_set_num_elements(1, descriptor + 1)];
    fd_set_insert(&mut readable, descriptor);
    // SAFETY: the one descriptor in the set stays open while `device` is borrowed.
    match unsafe { select(descriptor + 1, Some(&mut readable), None, None, Some(&wait)) } {
        Err(Errno::INTR) => Ok(false),
        ready => Ok(ready? > 0),
    }
}
