//! Confinement on macOS: a Seatbelt profile for `sandbox-exec`. In a profile, the last rule that matches wins.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Entry, Policy, Words};
use crate::sys::Wrapper;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
pub(super) const NEEDS: &str = "The sandbox cannot be started from inside another one";

/// The services that would act for a process outside its sandbox are closed, and so is the terminal.
const ALWAYS: &str = r#"(version 1)
(allow default)
(deny appleevent-send lsopen job-creation)
(deny signal)
(allow signal (target same-sandbox))
(deny network*)
(deny file-write*)
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(deny file-read* file-ioctl (literal "/dev/tty") (regex #"^/dev/ttys"))
"#;
const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;
const NETWORK: &str = r#"(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
"#;
const NO_KEYCHAIN: &str = r#"(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
"#;

/// Paths are given as parameters, so that no name can be read as a rule.
#[derive(Default)]
struct Profile {
    rules: String,
    paths: Vec<PathBuf>,
}

impl Profile {
    fn of(policy: &Policy, entry: &Entry) -> Self {
        let mut profile =
            Self { rules: [ALWAYS, if policy.allows_net { NETWORK } else { LOOPBACK }].concat(), paths: vec![] };
        let in_view = |paths: &[PathBuf]| paths.iter().map(|path| policy.in_copy(path)).collect::<Vec<_>>();
        let project = std::slice::from_ref(&policy.project);
        let own = [std::slice::from_ref(&policy.temporary), &entry.workplaces].concat();

        profile.add("allow file-write*", "subpath", &policy.writable);
        // One of those may hold the real project, for which a copy stands in.
        profile.add("deny file-write*", "subpath", project);
        profile.add("allow file-write*", "subpath", &[&in_view(project), &own[..]].concat());
        profile.add("allow network*", "subpath", &own);
        let pinned = [&in_view(project), &in_view(&policy.pinned), &entry.workplaces[..]].concat();
        profile.add("deny file-write-unlink", "literal", &pinned);
        profile.add("deny file-write*", "subpath", &[in_view(&policy.read_only), in_view(&policy.reserved)].concat());
        let logins = if entry.is_agent { &[][..] } else { &policy.logins };
        let hidden = [&policy.hidden_directories, &policy.hidden_files, logins].concat();
        profile.add("deny file-read* file-write*", "subpath", &hidden);
        if !entry.is_agent {
            profile.rules += NO_KEYCHAIN;
        }
        profile
    }

    /// A rule with no filter would apply to every path, so none is made for no paths.
    fn add(&mut self, rule: &str, filter: &str, paths: &[PathBuf]) {
        for path in paths {
            self.rules += &format!("({rule} ({filter} (param \"PATH_{}\")))\n", self.paths.len());
            self.paths.push(path.clone());
        }
    }

    fn wrapper(self, variables: Vec<(OsString, OsString)>) -> Wrapper {
        let mut words = Words::default();
        words.option("-p", [&self.rules]);
        for (number, path) in self.paths.iter().enumerate() {
            words.option("-D", [&parameter(number, path)]);
        }
        words.options("--");
        Wrapper { program: PROGRAM.into(), arguments: words.0, variables }
    }
}

fn parameter(number: usize, path: &Path) -> OsString {
    let mut parameter = OsString::from(format!("PATH_{number}="));
    parameter.push(path);
    parameter
}

pub(super) fn wrapper(policy: &Policy, entry: &Entry) -> Wrapper {
    Profile::of(policy, entry).wrapper(vec![("TMPDIR".into(), policy.temporary.clone().into())])
}
