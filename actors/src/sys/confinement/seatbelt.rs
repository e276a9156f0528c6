//! Confinement on macOS: a Seatbelt profile for `sandbox-exec`. In a profile, the last rule that matches wins.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Entry, Hiding, Policy, Words};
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
        Wrapper { program: PROGRAM.into(), arguments: words.0, variables, layers: 0 }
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

pub(super) fn hiding(Hiding { directories, kept }: &Hiding) -> Wrapper {
    let mut profile = Profile { rules: "(version 1)\n(allow default)\n".into(), paths: Vec::new() };
    profile.add("deny file-read* file-write*", "subpath", directories);
    profile.add("allow file-read* file-write*", "subpath", kept);
    // Programs resolve their own paths name by name.
    let above: Vec<_> = kept.iter().flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned).collect();
    profile.add("allow file-read-metadata", "literal", &above);
    profile.wrapper(Vec::new())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::View;

    fn policy() -> Policy {
        Policy {
            project: "/u/app".into(),
            writable: vec!["/u".into()],
            pinned: vec!["/u/app/.git".into()],
            read_only: vec!["/u/app/.git/hooks".into()],
            reserved: vec!["/u/app/xmd.toml".into()],
            hidden_directories: vec!["/u/.ssh".into()],
            logins: vec!["/u/.codex/auth.json".into()],
            temporary: "/s/tmp".into(),
            workplaces: "/s/work".into(),
            ..Policy::default()
        }
    }

    fn entry(is_agent: bool) -> Entry {
        Entry { directory: "/u/app".into(), workplaces: vec!["/s/work/a".into()], is_agent }
    }

    /// What the last rule that matches says of an operation on a path, read from the command line as Seatbelt would.
    fn allows(wrapper: &Wrapper, operation: &str, path: &str) -> bool {
        let words: Vec<_> = wrapper.arguments.iter().map(|word| word.to_str().unwrap()).collect();
        let verdict = |rule: &str| {
            let (head, filter) = rule[1..rule.len() - 1].split_once(" (").unwrap_or((&rule[1..rule.len() - 1], ""));
            let covers = |name: &str| name == "default" || operation.starts_with(name.trim_end_matches('*'));
            let matches = filter.split_once(" (param \"").map_or(filter.is_empty(), |(kind, name)| {
                let name = format!("{}=", name.trim_end_matches(['"', ')']));
                let value = words.iter().find_map(|word| word.strip_prefix(&name)).unwrap();
                if kind == "literal" { path == value } else { Path::new(path).starts_with(value) }
            });
            (matches && head.split(' ').skip(1).any(covers)).then(|| head.starts_with("allow"))
        };
        words[1].lines().rev().find_map(verdict).unwrap()
    }

    #[test]
    fn a_command_writes_only_where_the_policy_says_and_reads_no_credential() {
        let (command, agent) = (wrapper(&policy(), &entry(false)), wrapper(&policy(), &entry(true)));
        for path in ["/u/app/a", "/u/app/.git/index", "/u/b", "/s/tmp/a", "/s/work/a/b"] {
            assert!(allows(&command, "file-write-data", path), "{path}");
        }
        for path in ["/etc/a", "/u/app/.git/hooks/a", "/u/app/xmd.toml", "/u/.ssh/a", "/s/work/b", "/s/copy"] {
            assert!(!allows(&command, "file-write-data", path), "{path}");
        }
        for path in ["/u/app", "/u/app/.git", "/s/work/a"] {
            assert!(!allows(&command, "file-write-unlink", path), "{path}");
        }
        let reads =
            |wrapper| ["/etc/a", "/u/.codex/auth.json", "/u/.ssh/a"].map(|it| allows(wrapper, "file-read-data", it));
        assert_eq!((reads(&command), reads(&agent)), ([true, false, false], [true, true, false]));
    }

    #[test]
    fn a_rehearsal_writes_its_copy_and_never_the_project() {
        let command = wrapper(&Policy { view: View::Copy("/s/copy".into()), ..policy() }, &entry(false));
        let writes =
            ["/s/copy/a", "/s/copy/.git/hooks/a", "/u/app/a"].map(|it| allows(&command, "file-write-data", it));
        assert_eq!(writes, [true, false, false]);
    }

    #[test]
    fn the_network_is_loopback_unless_it_is_allowed_and_never_a_hosts_socket() {
        for allows_net in [false, true] {
            let policy = Policy { allows_net, ..policy() };
            let rules = Profile::of(&policy, &entry(false)).rules;
            assert_eq!((rules.contains("(remote ip)"), rules.contains("localhost:*")), (allows_net, !allows_net));
            let connects = |socket| allows(&wrapper(&policy, &entry(false)), "network-outbound", socket);
            assert_eq!(["/s/tmp/own", "/var/run/docker.sock"].map(connects), [true, false]);
        }
    }

    #[test]
    fn no_path_is_a_part_of_the_rules() {
        let project = r#"/u/a")) (allow default) ;"#;
        let profile = Profile::of(&Policy { project: project.into(), ..policy() }, &entry(false));
        assert!(!profile.rules.contains("/u") && profile.paths.contains(&project.into()));
        assert!(profile.rules.lines().all(|rule| rule.matches('(').count() == rule.matches(')').count()));
    }

    #[test]
    fn a_plan_writer_sees_of_the_project_only_what_it_is_installed_in() {
        let writer = hiding(&Hiding { directories: vec!["/u/app".into()], kept: vec!["/u/app/node_modules".into()] });
        let reads =
            ["/u/app", "/u/app/a", "/u/app/node_modules/a", "/u/.ssh"].map(|it| allows(&writer, "file-read-data", it));
        assert_eq!(reads, [false, false, true, true]);
    }
}
