//! Confinement on macOS: a Seatbelt profile for `sandbox-exec`. In a profile, the last rule that matches wins.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{Entry, Hiding, Policy, View, Words};
use crate::sys::Wrapper;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
pub(super) const NEEDS: &str = "The sandbox cannot be started from inside another one";

/// The services that would act for a process outside its sandbox are closed, and so is the user's terminal. The kernel
/// grants the extension for the pseudo-terminals that the sandbox opens itself.
const ALWAYS: &str = r#"(version 1)
(allow default)
(deny appleevent-send lsopen job-creation)
(deny signal)
(allow signal (target same-sandbox))
(deny network*)
(deny file-write*)
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(deny file-read* file-ioctl (literal "/dev/tty") (regex #"^/dev/ttys"))
(allow file-write* (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl (require-all (extension "com.apple.sandbox.pty") (regex #"^/dev/ttys")))
"#;
/// No private directory can stand in for these, and `mktemp` uses the last whatever `TMPDIR` says. What other runs
/// of xmd keep there stays closed.
const TEMPORARY: &str = r#"(allow file-write* (regex #"^/private/(tmp|var/tmp|var/folders/[^/]+/[^/]+/T)/."))
(deny file-write* (regex #"^/private/(tmp|var/tmp|var/folders/[^/]+/[^/]+/T)/xmd-"))
"#;
const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;
const NETWORK: &str = r#"(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/C/mds(/|$)"))
"#;
const NO_KEYCHAIN: &str = "(deny mach-lookup (global-name \"com.apple.securityd.xpc\"))\n";
/// Certificates are checked through it, so it stays open with the network. The keychains' files are hidden even then.
const NO_SECURITY_SERVER: &str = "(deny mach-lookup (global-name \"com.apple.SecurityServer\"))\n";
/// Java would reach 127.0.0.1 as `::ffff:127.0.0.1`, which no rule for the loopback can name.
const JAVA_OPTIONS: (&str, &str) = ("JAVA_TOOL_OPTIONS", "-Djava.net.preferIPv4Stack=true");

/// Paths are given as parameters, so that no name can be read as a rule.
#[derive(Default)]
struct Profile {
    rules: String,
    paths: Vec<PathBuf>,
}

impl Profile {
    fn of(policy: &Policy, entry: &Entry) -> Self {
        let mut profile = Self {
            rules: [ALWAYS, TEMPORARY, if policy.allows_net { NETWORK } else { LOOPBACK }].concat(),
            paths: vec![],
        };
        let in_view = |paths: &[PathBuf]| paths.iter().map(|path| policy.in_copy(path)).collect::<Vec<_>>();
        let project = std::slice::from_ref(&policy.project);
        let own = [std::slice::from_ref(&policy.temporary), &entry.workplaces].concat();

        profile.add("deny file-write*", "subpath", &policy.visible);
        profile.add("allow file-write*", "subpath", &policy.writable);
        // One of those may hold the real project, for which a copy stands in.
        profile.add("deny file-write*", "subpath", project);
        if policy.view != View::Real {
            // An editable install names the real project, whose unchanged files would then be tested, and pass.
            profile.add("deny file-read*", "subpath", project);
        }
        profile.add("allow file-write*", "subpath", &[&in_view(project), &own[..]].concat());
        profile.add("allow network*", "subpath", &own);
        let logins = if entry.is_agent { &[][..] } else { &policy.logins };
        let hidden = [&policy.hidden_directories, &policy.hidden_files, logins].concat();
        // Rules go by path, so what they guard must not be moved to another with a directory above it.
        let guarded = [project, &policy.visible, &hidden].concat();
        let mut pinned: Vec<_> = guarded.iter().flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned).collect();
        pinned.extend([&in_view(project), &in_view(&policy.pinned), &entry.workplaces[..]].concat());
        pinned.sort();
        pinned.dedup();
        profile.add("deny file-write-unlink", "literal", &pinned);
        profile.add("deny file-write*", "subpath", &[in_view(&policy.read_only), in_view(&policy.reserved)].concat());
        profile.add("deny file-read* file-write*", "subpath", &in_view(&hidden));
        if !entry.is_agent {
            profile.rules += NO_KEYCHAIN;
        }
        if !entry.is_agent && !policy.allows_net {
            profile.rules += NO_SECURITY_SERVER;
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
    let mut variables = vec![("TMPDIR".into(), policy.temporary.clone().into())];
    if !policy.allows_net {
        let (name, option) = JAVA_OPTIONS;
        let options: Vec<OsString> = [option.into()].into_iter().chain(env::var_os(name)).collect();
        variables.push((name.into(), options.join(OsStr::new(" "))));
    }
    Profile::of(policy, entry).wrapper(variables)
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
    use regex::Regex;

    use super::*;

    fn policy() -> Policy {
        Policy {
            project: "/u/app".into(),
            writable: vec!["/u".into()],
            pinned: vec!["/u/app/.git".into()],
            read_only: vec!["/u/app/.git/hooks".into()],
            reserved: vec!["/u/app/xmd.toml".into()],
            hidden_directories: vec!["/u/.ssh".into()],
            logins: vec!["/u/.codex/auth.json".into(), "/u/Library/Keychains".into()],
            visible: vec!["/private/tmp/a/repository".into()],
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
            let pattern = filter.strip_prefix("regex #\"").and_then(|rest| rest.strip_suffix("\")"));
            let is_named = filter.is_empty()
                || filter.contains(&format!("\"{path}\""))
                || pattern.is_some_and(|pattern| Regex::new(pattern).unwrap().is_match(path));
            let matches = filter.split_once(" (param \"").map_or(is_named, |(kind, name)| {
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
        assert_eq!(["/s/copy/a", "/u/app/a"].map(|it| allows(&command, "file-read-data", it)), [true, false]);
    }

    #[test]
    fn the_systems_temporary_directories_can_be_written_but_for_other_runs_and_the_projects_surroundings() {
        let command = wrapper(&policy(), &entry(false));
        for directory in ["/private/tmp", "/private/var/tmp", "/private/var/folders/zz/abc/T"] {
            let writes = |name| allows(&command, "file-write-data", &format!("{directory}/{name}"));
            assert_eq!(["tmp.a1b2/c", "xmd-sandbox-a1b2/view-0/a"].map(writes), [true, false], "{directory}");
        }
        assert!(!allows(&command, "file-write-data", "/private/var/folders/zz/abc/C/clang"));
        assert!(!allows(&command, "file-write-data", "/private/tmp/a/repository/.git/hooks/a"));
        assert!(!allows(&command, "file-write-unlink", "/private/tmp/a"));
    }

    #[test]
    fn an_agent_reads_the_keychain_and_a_command_with_the_network_only_checks_certificates() {
        let can = |allows_net, is_agent| {
            let wrapper = wrapper(&Policy { allows_net, ..policy() }, &entry(is_agent));
            let reads = allows(&wrapper, "file-read-data", "/u/Library/Keychains/login.keychain-db");
            (reads, allows(&wrapper, "mach-lookup", "com.apple.SecurityServer"))
        };
        assert_eq!(
            [can(false, false), can(true, false), can(true, true)],
            [(false, false), (false, true), (true, true)]
        );
        assert!(!allows(&wrapper(&policy(), &entry(false)), "file-write-unlink", "/u/Library"));
    }

    #[test]
    fn a_command_opens_pseudo_terminals_of_its_own_and_java_keeps_to_the_plain_loopback() {
        let command = wrapper(&policy(), &entry(false));
        assert_eq!(["/dev/ptmx", "/dev/ttys001"].map(|it| allows(&command, "file-write-data", it)), [true, false]);
        let rules = command.arguments[1].to_str().unwrap();
        assert!(rules.find("(deny file-read* file-ioctl").unwrap() < rules.find("com.apple.sandbox.pty").unwrap());
        let java = command.variables.iter().find(|(name, _)| name == "JAVA_TOOL_OPTIONS").unwrap();
        assert!(java.1.to_str().unwrap().starts_with("-Djava.net.preferIPv4Stack=true"));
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
        assert!(!profile.rules.contains("/u/") && profile.paths.contains(&project.into()));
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
