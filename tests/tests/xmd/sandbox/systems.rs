//! Stand-ins for what macOS, Ubuntu and other kinds of repository do differently.

use serde_json::json;

use super::*;

#[test]
#[cfg(target_os = "linux")]
fn the_doctor_prints_a_profile_where_apparmor_restricts_namespaces() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("../one", "1\n")]);
    let bwrap = project.shell("command -v bwrap").ok();
    let restriction =
        "--tmpfs /proc/sys/kernel --ro-bind ../one /proc/sys/kernel/apparmor_restrict_unprivileged_userns";
    let on_ubuntu = format!("{} --unshare-user --dev-bind / / {restriction} xmd", bwrap.trim());
    with_broken_bubblewrap(&project, &format!("{on_ubuntu} -e Hi --sandbox")).fails(1, "`xmd doctor` prints a profile");
    assert_has(
        &with_broken_bubblewrap(&project, &format!("{on_ubuntu} doctor")).ok(),
        "/broken/bwrap\" flags=(unconfined)",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_has_no_full_sync_takes_plans_histories_and_undo() {
    let refusals = "#include <errno.h>\nint fsync(int f) { errno = ENOTSUP; return -1; }\nint fdatasync(int f) { return fsync(f); }\n";
    let project = repository_with(&[("tide", "low\n"), ("../share.c", refusals)]);
    project.script(&[&format!("# Tides\n\n{}", block("echo high > tide"))]);
    let line = "cc -shared -fPIC -o ../share.so ../share.c && export LD_PRELOAD=$PWD/../share.so && \
                xmd plan Tides --yes -o ../plan.md --agent-script script.jsonl && \
                xmd run ../plan.md --history ../history && cat tide && xmd undo --yes > /dev/null && cat tide";
    assert!(project.shell(line).ok().ends_with("high\nlow\n"));
}

#[test]
fn a_server_runs_many_documents_under_a_low_limit_on_files_which_its_commands_keep() {
    const RUNS: usize = 40;
    let project = repository_with(&[]);
    let wait =
        format!("ulimit -S -n > ../outside/$$; until test $(ls ../outside | wc -l) -gt {RUNS}; do sleep 0.3; done");
    let params =
        json!({"cwd": project.path(""), "document": block(&wait), "options": {"checkpoint": false, "timeout": 90}});
    let request = |id| format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": "run", "params": params}));
    project.write("../requests", String::from_iter((0..RUNS).map(request)));
    let said = project.shell(&format!("ulimit -S -n 64; {}", serve("../requests", RUNS))).ok();
    assert!(!said.contains("\"error\":"), "{said}");
    assert_eq!(project.shell("cat ../outside/[0-9]*").ok(), "64\n".repeat(RUNS));
}

#[test]
fn git_applies_a_binary_patch_in_a_repository_of_either_hash() {
    for format in ["sha1", "sha256"] {
        let project = Project::new();
        project.write("old", [0, 1, 2]).write("latin", b"caf\xe9 low\n");
        project.write(
            "../plan.md",
            "<File.Delete path=\"old\" />\n<File.Edit path=\"latin\" old=\"low\" new=\"high\" />\n",
        );
        let line = format!("git init -q --object-format={format} && xmd diff ../plan.md | git apply && test ! -e old");
        project.shell(&format!("{line} && grep -aq high latin")).ok();
    }
}
