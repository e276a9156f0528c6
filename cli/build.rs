//! Links xmd so that glibc's loader has less to do at each start.

use std::env;
use std::process::Command;

/// The first glibc that can load packed relocations.
const PACKED_SINCE: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // With another target or linker, the binary may be meant for another glibc than this machine's.
    let is_native = env::var("HOST") == env::var("TARGET") && env::var_os("RUSTC_LINKER").is_none();
    let Some(version) = glibc_version().filter(|_| is_native && cfg!(target_env = "gnu")) else { return };
    // The unwinder of libgcc_s, which is then one library less to load.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    if version >= PACKED_SINCE {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_version() -> Option<(u32, u32)> {
    let printed = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = printed.trim().strip_prefix("glibc ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}
