//! A kill, and a full disk, at every write of a checkpoint and of an undo. `faults.c` brings them in from outside.

use super::{command, repository, tree};
use crate::support::{Project, Said};

const WORK: &str = "echo changed > b.txt; rm -r old; chmod 600 c.txt; ln -sf c.txt link; mkdir -p new/empty";

struct Faults {
    library: tempfile::TempDir,
    kind: &'static str,
}

impl Faults {
    fn of(kind: &'static str) -> Self {
        let (library, source) =
            (tempfile::tempdir().unwrap(), crate::support::repository().join("tests/tests/xmd/undo/faults.c"));
        let mut compiler = std::process::Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-o"]).arg(library.path().join("faults.so")).arg(source).arg("-ldl");
        assert!(compiler.status().unwrap().success());
        Self { library, kind }
    }

    /// How the command ended, or `None` if it makes fewer writes than that.
    fn at(&self, write: u32, project: &Project, command: &str) -> Option<Said> {
        let (library, mark) = (self.library.path().join("faults.so"), project.path("../mark"));
        let said = project.shell(&format!(
            "FAULT={} FAULT_AT={write} FAULT_ROOT=$(cd ..; pwd -P) FAULT_MARK={mark:?} LD_PRELOAD={library:?} {command}; exit",
            self.kind
        ));
        mark.exists().then_some(said)
    }
}

fn project() -> Project {
    let project =
        repository("echo a > a.txt; echo b > b.txt; echo c > c.txt; mkdir old; echo o > old/o; ln -s a.txt link");
    project
        .write("b.txt", "uncommitted\n")
        .write("../plan.md", format!("<File path=\"a.txt\">high</File>\n\n{}", command(WORK)));
    project
}

/// Does what the messages say, and nothing that they do not.
fn undo_as_told(project: &Project) -> Said {
    match project.shell("xmd undo --yes") {
        said if said.status == Some(1) && said.stderr.contains("`xmd undo --force`") => {
            project.shell("xmd undo --yes --force")
        }
        said => said,
    }
}

fn a_run_can_be_undone_or_changed_nothing(faults: &Faults) {
    for write in 1.. {
        let project = project();
        let before = tree(&project);
        let Some(run) = faults.at(write, &project, "xmd run ../plan.md --checkpoint") else {
            return assert!(write > 30, "only {write} writes were seen");
        };
        assert!(run.status != Some(0) || project.read("b.txt") == "changed\n", "write {write}: {run:?}");
        let undo = undo_as_told(&project);
        assert!(undo.status == Some(0) || undo.stderr.contains("nothing to undo"), "write {write}: {undo:?}");
        assert_eq!(tree(&project), before, "write {write}: {run:?} {undo:?}");

        project.shell("xmd run ../plan.md --checkpoint && xmd undo --yes").ok();
        assert_eq!(tree(&project), before, "the store was spoilt by write {write}");
    }
}

fn an_undo_can_be_finished_and_taken_back(faults: &Faults) {
    for write in 1.. {
        let project = project();
        let before = tree(&project);
        project.shell("xmd run ../plan.md --checkpoint").ok();
        let after = tree(&project);
        let Some(undo) = faults.at(write, &project, "xmd undo --yes") else {
            return assert!(write > 20, "only {write} writes were seen");
        };
        if ![&before, &after].contains(&&tree(&project)) {
            assert!(undo.status != Some(1) || undo.stderr.contains("run `xmd undo` again"), "write {write}: {undo:?}");
            project.shell("xmd run ../plan.md --checkpoint").fails(1, "run `xmd undo` again");
        }
        if undo.status != Some(0) && !project.shell("xmd undo --dry-run").stderr.contains("the last undo") {
            project.shell("xmd undo --yes").ok();
        }
        assert_eq!(tree(&project), before, "write {write}: {undo:?}");
        project.shell("xmd undo --yes").ok();
        assert_eq!(tree(&project), after, "write {write}");
    }
}

#[test]
fn a_kill_at_any_write_of_a_checkpoint_loses_nothing() {
    a_run_can_be_undone_or_changed_nothing(&Faults::of("kill"));
}

#[test]
fn a_full_disk_at_any_write_of_a_checkpoint_loses_nothing() {
    a_run_can_be_undone_or_changed_nothing(&Faults::of("full"));
}

#[test]
fn a_kill_at_any_write_of_an_undo_loses_nothing() {
    an_undo_can_be_finished_and_taken_back(&Faults::of("kill"));
}

#[test]
fn a_full_disk_at_any_write_of_an_undo_loses_nothing() {
    an_undo_can_be_finished_and_taken_back(&Faults::of("full"));
}
