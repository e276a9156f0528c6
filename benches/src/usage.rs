//! What this process and its children use. Memory, threads and descriptors come from Linux's `/proc`.

use std::fs;
use std::time::Instant;

use crate::Result;

/// Seconds.
#[derive(Clone, Copy)]
pub struct Time {
    pub wall: f64,
    pub cpu: f64,
}

/// Times everything that this process does, or everything that the children it waits for do.
pub struct Stopwatch {
    who: libc::c_int,
    wall: Instant,
    cpu: f64,
}

impl Stopwatch {
    pub fn own() -> Result<Self> {
        Self::start(libc::RUSAGE_SELF)
    }

    pub fn of_children() -> Result<Self> {
        Self::start(libc::RUSAGE_CHILDREN)
    }

    fn start(who: libc::c_int) -> Result<Self> {
        Ok(Self { who, cpu: cpu(who)?, wall: Instant::now() })
    }

    pub fn read(&self) -> Result<Time> {
        Ok(Time { wall: self.wall.elapsed().as_secs_f64(), cpu: cpu(self.who)? - self.cpu })
    }
}

/// The seconds that this process has used so far.
pub fn own_cpu() -> Result<f64> {
    cpu(libc::RUSAGE_SELF)
}

fn cpu(who: libc::c_int) -> Result<f64> {
    let usage = getrusage(who)?;
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(seconds(usage.ru_utime) + seconds(usage.ru_stime))
}

#[allow(unsafe_code, reason = "rustix has no getrusage")]
fn getrusage(who: libc::c_int) -> std::io::Result<libc::rusage> {
    let mut usage = std::mem::MaybeUninit::zeroed();
    // SAFETY: the pointer is valid to write to, and all zeroes are a valid `rusage`.
    let (status, usage) = unsafe { (libc::getrusage(who, usage.as_mut_ptr()), usage.assume_init()) };
    if status == 0 { Ok(usage) } else { Err(std::io::Error::last_os_error()) }
}

pub fn resident_bytes() -> Result<f64> {
    Ok(status("VmRSS:")? * 1024.0)
}

pub fn peak_bytes() -> Result<f64> {
    Ok(status("VmHWM:")? * 1024.0)
}

pub fn threads() -> Result<f64> {
    status("Threads:")
}

pub fn descriptors() -> Result<f64> {
    // The listing holds one of its own.
    Ok(fs::read_dir("/proc/self/fd")?.count() as f64 - 1.0)
}

fn status(field: &str) -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status").map_err(|error| format!("this row needs Linux: {error}"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
    Ok(value.ok_or_else(|| format!("/proc/self/status has no {field}"))?.parse()?)
}
