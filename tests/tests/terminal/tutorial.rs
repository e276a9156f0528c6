//! A person follows the tutorial at a terminal, and sees each line that it shows.
#![cfg(target_os = "linux")]

use xmd_tests::has_sandbox;

use super::session::Project;

const PAGE: &str = include_str!("../../../docs/tutorial.md");
const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/tutorial");

#[test]
fn the_tutorial_goes_as_it_is_written_and_ends_with_the_project_as_it_began() {
    if !has_sandbox() {
        return;
    }
    let (project, fixture) = (Project::new(), shell_words::quote(FIXTURE));
    project.start(&format!("cp -r {fixture} xmd-tutorial")).end();
    let transcripts = PAGE.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
    let mut approvals = 0;
    for exchange in transcripts.flat_map(|transcript| transcript.split("\n$ ").skip(1)) {
        let mut lines = exchange.lines();
        let mut session = project.start(&format!("cd xmd-tutorial/timesheet; {} >&2", lines.next().unwrap()));
        for line in lines {
            match line {
                "❯ Approve" => {
                    session.decide("a\r");
                    approvals += 1;
                }
                "? Undo this?" => _ = session.answer(line, "y\r"),
                _ => _ = session.see(line),
            }
        }
        session.end();
    }
    assert_eq!(approvals, 2);
    assert_eq!(project.start(&format!("diff -r {fixture} xmd-tutorial >&2")).end().status, 0);
}
