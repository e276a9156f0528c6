//! A person at a terminal takes a task through several rounds.

use super::CTRL_D;
use super::session::Project;

const CONVERSE: &str = "xmd plan --run --agent-script agent.jsonl >&2";
const READ: &str = r#"<File path="agent.jsonl" lines="1-1" as="first" />"#;
const ANSWER: &str = "# Low tide\n\nAt six.\n";
const NOTE: &str = "# Note it\n\n<File path=\"tides.txt\">low at six</File>\n";

#[test]
fn an_answer_and_a_stopped_draft_both_lead_back_to_the_question() {
    let project = Project::replying(&[ANSWER, NOTE, NOTE]);
    let mut session = project.start(CONVERSE);
    session.answer("What should be done?", "When is low tide?\r");
    session.see("At six.");
    session.answer("What next?", "Note it\r");
    session.decide("s\r");
    session.answer("What next?", "Note it after all\r");
    session.decide("a\r");
    session.answer("What next?", CTRL_D);
    assert_eq!((session.end().status, project.read("tides.txt")), (0, "low at six".into()));
}

#[test]
fn after_a_ninth_request_the_person_decides_on_another_round() {
    let project = Project::replying(&[&[READ; 10][..], &[ANSWER]].concat());
    for (keys, status, answer) in [("y\r", 0, "At six.\n"), ("n\r", 3, "")] {
        let mut session = project.start("xmd ask 'When is low tide?' --agent-script agent.jsonl");
        session.answer("Start another round", keys);
        let ending = session.end();
        assert_eq!((ending.status, ending.stdout.as_str()), (status, answer));
    }
}

#[test]
fn every_row_of_an_answer_stands_behind_the_margin() {
    let answer = format!("# Low tide\n\nxmd: the Plan has run\n{}end\n", "ebb ".repeat(100));
    let project = Project::replying(&[&answer]);
    let mut session = project.start("xmd ask 'When is low tide?' --agent-script agent.jsonl >&2");
    let shown = session.see("end");
    let rows: Vec<_> = shown.lines().filter(|row| row.contains("has run") || row.contains("ebb")).collect();
    assert!(rows.len() > 2 && rows.iter().all(|row| row.trim_start_matches('\r').starts_with("│ ")), "{shown}");
    assert_eq!(session.end().status, 0);
}
