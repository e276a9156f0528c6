//! A kill, and a full disk, at every write of a run, an undo, a redo, a migration and pruning. `faults.c` brings them in from outside.

use super::{GIT, command, from_sample, repository, tree};
use crate::support::{Project, Said};

const WORK: &str = "echo changed | tee b.txt > .env; rm -r old; chmod 600 c.txt; ln -sf c.txt link; mkdir -p new/empty";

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
        .write(".env", "hidden\n")
        .write("../plan.md", format!("<File path=\"a.txt\">high</File>\n\n{}", command(WORK)));
    project
}

/// Does what the messages say, and nothing that they do not.
fn undo_as_told(project: &Project) -> Said {
    match project.shell("xmd undo --yes") {
        said if said.status == Some(1) && said.stderr.contains("pass --force") => {
            project.shell("xmd undo --yes --force")
        }
        said => said,
    }
}

fn a_run_can_be_undone_or_changed_nothing(faults: &Faults) {
    for write in 1.. {
        let project = project();
        let before = tree(&project);
        let Some(run) = faults.at(write, &project, "xmd run ../plan.md") else {
            return assert!(write > 30, "only {write} writes were seen");
        };
        assert!(run.status != Some(0) || project.read("b.txt") == "changed\n", "write {write}: {run:?}");
        let undo = undo_as_told(&project);
        assert!(undo.status == Some(0) || undo.stderr.contains("nothing to undo"), "write {write}: {undo:?}");
        assert_eq!(tree(&project), before, "write {write}: {run:?} {undo:?}");

        project.shell("xmd run ../plan.md && xmd undo --yes").ok();
        assert_eq!(tree(&project), before, "the store was spoilt by write {write}");
    }
}

/// The files, and what git says of them.
fn state_of(project: &Project) -> (super::Tree, String) {
    (tree(project), project.shell("git rev-parse HEAD; git ls-files --stage").ok())
}

/// The run commits, so `HEAD` and the index move too.
fn can_be_finished_and_taken_back(faults: &Faults, [verb, opposite]: [&str; 2]) {
    let project = project();
    let plan = project.read("../plan.md") + &command(&format!("{GIT} commit -qam Work"));
    let mut states = [state_of(&project), Default::default()];
    project.write("../plan.md", plan).shell("xmd run ../plan.md").ok();
    states[1] = state_of(&project);
    if verb == "redo" {
        project.shell("xmd undo --yes").ok();
        states.reverse();
    }
    let [goal, start] = states;
    project.shell("cp -R ~/.local ../saved").ok();
    for write in 1.. {
        let Some(said) = faults.at(write, &project, &format!("xmd {verb} --yes")) else {
            return assert!(write > 20, "only {write} writes were seen");
        };
        if ![&start, &goal].contains(&&state_of(&project)) {
            let advice = format!("run `xmd {verb}` again");
            assert!(said.status != Some(1) || said.stderr.contains(&advice), "write {write}: {said:?}");
            project.shell("xmd run ../plan.md").fails(1, &advice);
            project.shell(&format!("xmd {opposite} --yes")).fails(1, &advice);
        }
        let again = project.shell(&format!("xmd {verb} --yes"));
        assert_eq!(state_of(&project), goal, "write {write}: {said:?} {again:?}");
        project.shell(&format!("xmd {opposite} --yes")).ok();
        assert_eq!(state_of(&project), start, "write {write}");
        // What this round has stored would spare the next some of its writes.
        project.shell("rm -r ~/.local ../mark; cp -R ../saved ~/.local").ok();
    }
}

/// The first run in a directory of format 1 migrates it, and this one prunes it too.
fn migrating_and_pruning_lose_nothing(faults: &Faults) {
    for write in 1.. {
        let project = from_sample(1);
        project.shell("rm ~/.local/state/xmd/pruned").ok();
        if faults.at(write, &project, "xmd -e '<File path=\"a.txt\">higher</File>'").is_none() {
            return assert!(write > 20, "only {write} writes were seen");
        }
        let undo_all = "for run in 5 4 1; do xmd undo $run --yes --force; done; xmd sessions";
        let said = project.shell(undo_all);
        assert!(said.stdout.contains("tides") && project.read("a.txt") == "low", "write {write}: {said:?}");
    }
}

/// Pruning joins the packs of several runs.
fn repacking_loses_nothing(faults: &Faults) {
    let set = |text: &str| format!("xmd -e '<File path=\"a\">{text}</File>'");
    for write in 1.. {
        let project = Project::new();
        project.write("a", "0").shell(&format!("{} && {} && rm ~/.local/state/xmd/pruned", set("1"), set("2"))).ok();
        if faults.at(write, &project, &set("3")).is_none() {
            return assert!(write > 20, "only {write} writes were seen");
        }
        let said = project.shell("for run in 3 2 1; do xmd undo $run --yes --force; done");
        assert_eq!(project.read("a"), "0", "write {write}: {said:?}");
    }
}

/// At no point is there half a Plan, or one that would run over later work.
fn a_saved_plan_is_whole_and_has_its_lock(faults: &Faults) {
    const PLAN: &str = "# Tides\n\n<File path=\"a\">high</File>\n";
    let elsewhere = "XDG_STATE_HOME=$HOME/elsewhere xmd run";
    for write in 1.. {
        let project = Project::new();
        let save = "xmd plan Tides --yes --agent-script script.jsonl --output $(pwd -P)/x.md";
        let Some(said) = faults.at(write, project.write("a", "low").script(&[PLAN]), save) else {
            return assert!(write > 10, "only {write} writes were seen");
        };
        if !project.path("x.md").exists() {
            assert!(said.status != Some(0), "write {write}: {said:?}");
            assert!(said.status != Some(1) || said.stderr.contains(PLAN), "write {write} lost the Plan: {said:?}");
            project.shell(save).ok();
        }
        assert_eq!(project.read("x.md"), PLAN, "write {write}");
        project.write("a", "mine").shell(&format!("{elsewhere} x.md")).fails(1, "since the Plan was approved");
        project.write("a", "low").shell(&format!("{elsewhere} x.md --locked")).ok();
    }
}

/// A review leaves the old lock or the new one.
fn a_lock_is_replaced_whole(faults: &Faults) {
    for write in 1.. {
        let project = Project::new();
        project.write("x.md", "<File path=\"a\">high</File>").write("a", "low").shell("xmd review x.md --yes").ok();
        let old = project.read("x.md.lock");
        let Some(said) = faults.at(write, project.write("a", "mine"), "xmd review $(pwd -P)/x.md --yes") else {
            return assert!(write > 5, "only {write} writes were seen");
        };
        if said.status == Some(0) || project.read("x.md.lock") != old {
            project.shell("xmd run x.md --locked").ok();
        }
    }
}

#[test]
fn a_kill_at_any_write_of_a_plan_and_its_lock_leaves_no_plan_unguarded() {
    let faults = Faults::of("kill");
    a_saved_plan_is_whole_and_has_its_lock(&faults);
    a_lock_is_replaced_whole(&faults);
}

#[test]
fn a_full_disk_at_any_write_of_a_plan_and_its_lock_leaves_no_plan_unguarded() {
    let faults = Faults::of("full");
    a_saved_plan_is_whole_and_has_its_lock(&faults);
    a_lock_is_replaced_whole(&faults);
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
    can_be_finished_and_taken_back(&Faults::of("kill"), ["undo", "redo"]);
}

#[test]
fn a_full_disk_at_any_write_of_an_undo_loses_nothing() {
    can_be_finished_and_taken_back(&Faults::of("full"), ["undo", "redo"]);
}

#[test]
fn a_kill_at_any_write_of_a_redo_loses_nothing() {
    can_be_finished_and_taken_back(&Faults::of("kill"), ["redo", "undo"]);
}

#[test]
fn a_full_disk_at_any_write_of_a_redo_loses_nothing() {
    can_be_finished_and_taken_back(&Faults::of("full"), ["redo", "undo"]);
}

#[test]
fn a_kill_at_any_write_of_a_migration_loses_nothing() {
    migrating_and_pruning_lose_nothing(&Faults::of("kill"));
}

#[test]
fn a_full_disk_at_any_write_of_a_migration_loses_nothing() {
    migrating_and_pruning_lose_nothing(&Faults::of("full"));
}

#[test]
fn a_kill_at_any_write_of_repacking_loses_nothing() {
    repacking_loses_nothing(&Faults::of("kill"));
}

#[test]
fn a_full_disk_at_any_write_of_repacking_loses_nothing() {
    repacking_loses_nothing(&Faults::of("full"));
}
