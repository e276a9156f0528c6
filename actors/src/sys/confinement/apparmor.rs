//! Ubuntu lets a program use user namespaces only if an AppArmor profile says so, and 24.04 has none for bubblewrap.

use std::fs;

use super::{bubblewrap, find_program};

const RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

pub(super) const NEEDS: &str =
    "AppArmor restricts user namespaces here. `xmd doctor` prints a profile that allows them for bubblewrap";

pub(super) fn restricts() -> bool {
    fs::read(RESTRICTION).is_ok_and(|value| value.trim_ascii() == b"1")
}

/// What to do if AppArmor may be what stops bubblewrap. This blocks.
pub fn apparmor_remedy() -> Option<String> {
    let bwrap = restricts().then(|| find_program(bubblewrap::PROGRAM, &[]))??.canonicalize().ok()?;
    Some(format!(
        "Save this profile as /etc/apparmor.d/bwrap, and load it with `sudo apparmor_parser -r /etc/apparmor.d/bwrap`.\n\
         Any program can then make user namespaces through bubblewrap.\n\n\
         abi <abi/4.0>,\n\
         include <tunables/global>\n\
         profile bwrap \"{}\" flags=(unconfined) {{\n  userns,\n}}",
        bwrap.display()
    ))
}
