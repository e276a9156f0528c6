//! Replay, staleness and corruption.

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use xmd_actors::{Capability, Failure, HistoryError, Identity, Job, Limits, NoPlan, Profile};

use crate::support::*;

/// Rewrites the records of a history and gives them good checksums, as `docs/history.md` specifies those. That is how a
/// history from another release would differ.
fn rewritten(history: &[u8], change: impl Fn(&mut Json)) -> Vec<u8> {
    let (mut sum, mut text) = (String::new(), String::new());
    for line in std::str::from_utf8(history).unwrap().lines() {
        let mut record: Json = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().shift_remove("sum");
        change(&mut record);
        let object = record.to_string();
        let members = object.strip_suffix('}').unwrap();
        let framed = [&sum, members].map(|part| [&(part.len() as u64).to_le_bytes(), part.as_bytes()].concat());
        sum = Sha256::digest(framed.concat())[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        text += &format!("{members},\"sum\":\"{sum}\"}}\n");
    }
    text.into()
}

fn with_identity(history: &[u8], change: impl Fn(&mut Json)) -> Vec<u8> {
    rewritten(history, |record| record.get_mut("identity").into_iter().for_each(&change))
}

#[track_caller]
fn assert_refused(played: &Played, stored: &[u8], error: HistoryError) {
    assert!(matches!(played.failure(), Failure::History(found) if *found == error), "{error:?}: {:?}", played.outcome);
    assert_eq!(played.log, [""; 0], "something live was touched");
    assert!(played.history == stored, "the history was changed");
}

#[test]
fn pi08_a_completed_root_replays_with_no_agent_reader_or_question() {
    let request = r#"<Glob include={["*"]} /><File path="a.md" /><Syntax names={["If"]} />"#;
    on_both_surfaces(|scene| {
        let first =
            scene(&[request, "<Nowhere />", BROKEN, PLAN, PLAN]).decisions(&["Request changes", "Approve"]).play();
        let again = scene(&[]).file("a.md", "changed").history(first.history.clone()).play();
        assert_eq!((again.output().as_str(), &again.log[..], again.history), (PLAN, &[][..], first.history));
    });
}

#[test]
fn pi08_a_root_closes_on_stop_and_on_a_spent_budget_and_on_nothing_else() {
    on_both_surfaces(|scene| {
        for (first, ending) in
            [(scene(&[PLAN]).decisions(&["Stop"]), NoPlan::Stopped), (scene(&[READ; 9]), NoPlan::TooManyRequests)]
        {
            let again = scene(&[PLAN]).history(first.play().history).play();
            assert!(matches!(again.failure(), Failure::NoPlan(found) if *found == ending) && again.log.is_empty());
        }
        for first in [
            scene(&[READ]),
            scene(&[READ, PLAN]).decisions(&[]),
            scene(&[READ, r#"<File path="a.md">x</File>"#, "silence"]),
        ] {
            let again = scene(&[PLAN]).history(first.play().history).play();
            assert_eq!((again.output().as_str(), again.count("read ")), (PLAN, 0));
        }
    });
}

#[test]
fn pi08_each_identity_is_checked_against_a_result_a_refusal_and_a_completed_root() {
    let components = Project::new();
    components.write("Added.md", "new vocabulary");
    on_both_surfaces(|scene| {
        for replies in [&[READ][..], &["<Nowhere />"], &[READ, "<Nowhere />", PLAN], &[PLAN]] {
            let stored = scene(replies).play().history;
            let (again, searching) = (|| scene(&[PLAN]), Profile::standard().admit("read", [Capability::Grep]));
            let changes = [
                (Identity::Source, again().prompt("Another"), stored.clone()),
                (Identity::SelectedAuthority, again().with(|job| job.profile(searching)), stored.clone()),
                (Identity::LexicalReference, again().components(components.path("")), stored.clone()),
                (
                    Identity::LexicalReference,
                    again(),
                    with_identity(&stored, |identity| identity["builtins"][0] = json!("Gone")),
                ),
                (Identity::FilesystemScope, again().scope("memory:elsewhere"), stored.clone()),
                (Identity::CaptureFormat, again(), with_identity(&stored, |identity| identity["capture"] = json!(0))),
                (Identity::Bounds, again(), with_identity(&stored, |identity| identity["bounds"]["bytes"] = json!(1))),
            ];
            for (identity, scene, mut stored) in changes {
                stored.extend(b"{\"torn");
                assert_refused(&scene.history(stored.clone()).play(), &stored, HistoryError::Stale(identity));
            }
            assert_eq!(again().history(stored).play().output(), PLAN);
        }
    });
}

#[test]
fn pi08_a_hosts_own_evaluation_is_stale_under_other_bounds_text_or_selection() {
    let evaluate = |text: &'static str, allow: &'static [&str], bytes| {
        Scene::of(move |project| Job::evaluate(project, text, allow, Limits::NONE.bounded_result(bytes)))
    };
    for text in [READ, "<Nowhere />"] {
        let stored = evaluate(text, &["read"], 99).play().history;
        let changes = [
            (Identity::Bounds, evaluate(text, &["read"], 100)),
            (Identity::Source, evaluate("other", &["read"], 99)),
            (Identity::SelectedAuthority, evaluate(text, &["read", "write"], 99)),
        ];
        for (identity, scene) in changes {
            assert_refused(&scene.history(stored.clone()).play(), &stored, HistoryError::Stale(identity));
        }
        assert!(evaluate(text, &["read"], 99).history(stored).play().log.is_empty());
    }
}

#[test]
fn a_components_body_is_source_and_its_props_are_vocabulary() {
    let project = Project::new();
    project.write("Used.md", "one").write("Idle.md", "---\nprops: { a: {} }\ndescription: One\n---\n");
    let play = |stored: &[u8]| Scene::document("<Used />").components(project.path("")).history(stored).play();
    let stored = play(&[]).history;
    project.write("Idle.md", "---\nprops: { a: {} }\ndescription: Two\n---\nreworded");
    assert_eq!(play(&stored).output(), "one");
    project.write("Idle.md", "---\nprops: { b: {} }\n---\n");
    assert_refused(&play(&stored), &stored, HistoryError::Stale(Identity::LexicalReference));
    project.write("Used.md", "two");
    assert_refused(&play(&stored), &stored, HistoryError::Stale(Identity::Source));
}

#[test]
fn new_wording_a_new_built_in_and_an_unselected_table_leave_a_history_fresh() {
    on_both_surfaces(|scene| {
        let first =
            scene(&[r#"<Syntax names={["If"]} />"#, BROKEN]).with(|job| job.profile(Profile::standard())).play();
        let stored = String::from_utf8(first.history.clone()).unwrap();
        for prompt in &first.prompts {
            let opening = prompt.lines().next().unwrap();
            assert!(!stored.contains(&opening[..30]), "a history holds the wording of a prompt");
        }
        let from_an_older_release = rewritten(&first.history, |record| match record["type"].as_str().unwrap() {
            "header" => record["identity"]["builtins"].as_array_mut().unwrap().retain(|name| name != "Grep"),
            "syntax" => record["result"]["value"] = json!("older summaries"),
            "plan_information" => record["result"]["output"] = json!("older documentation"),
            "check" => record["result"]["diagnostics"][0]["message"] = json!("an older message"),
            _ => {}
        });
        let profile = Profile::standard().admit("write", [Capability::Grep]);
        let again = scene(&[PLAN]).history(from_an_older_release).with(|job| job.profile(profile)).play();
        assert_eq!(again.output(), PLAN);
        assert_has(&again.prompts[0], "older documentation");
    });
}

#[test]
fn any_altered_missing_or_moved_record_is_corrupt() {
    let play = |stored: &[u8]| Scene::on(Surface::Plan, &[READ, PLAN]).history(stored).play();
    let stored = String::from_utf8(play(&[]).history).unwrap();
    let lines: Vec<&str> = stored.split_inclusive('\n').collect();
    for at in 0..lines.len() {
        let altered = lines[at].replacen("\"type\"", "\"x\":1,\"type\"", 1);
        let mut damaged = vec![[&lines[..at], &[&altered], &lines[at + 1..]].concat()];
        if at + 1 < lines.len() {
            damaged.push([&lines[..at], &lines[at + 1..]].concat());
            damaged.push([&lines[..at], &[lines[at + 1], lines[at]], &lines[at + 2..]].concat());
        }
        for damaged in damaged.iter().map(|lines| lines.concat()) {
            assert_refused(&play(damaged.as_bytes()), damaged.as_bytes(), HistoryError::Corrupt(at + 1));
        }
    }
}

#[test]
fn what_is_not_a_history_of_this_format_is_refused_by_name_and_left_alone() {
    let others = [
        ("{\"type\":\"header\",\"format\":2,\"kind\":\"history\"}\n", HistoryError::NewerFormat(2)),
        ("{\"type\":\"header\",\"format\":1,\"kind\":\"journal\"}\n", HistoryError::Journal),
        ("my notes, with no final newline", HistoryError::Corrupt(1)),
    ];
    for (stored, error) in others {
        assert_refused(&Scene::on(Surface::Plan, &[PLAN]).history(stored).play(), stored.as_bytes(), error);
    }
}

#[test]
fn the_stored_history_of_format_1_replays_whole() {
    let read =
        |name: &str| std::fs::read_to_string(repository().join("fixtures/histories/format-1").join(name)).unwrap();
    let stored = read("history.jsonl");
    let played = Scene::document(&read("document.md")).scope("/srv/harbour").history(stored.clone()).play();
    assert_eq!((played.output(), &played.log[..]), (read("output.txt"), &[][..]));
    let specification = std::fs::read_to_string(repository().join("docs/history.md")).unwrap();
    for record in stored.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()) {
        assert_has(&specification, &format!("`{}`", record["type"].as_str().unwrap()));
    }
}

#[test]
fn a_stored_history_or_session_goes_on_with_the_authority_that_it_was_recorded_with() {
    let stale = None;
    for (recorded, flag, admitted) in [
        ("without-grep", "", Some(json!(["read_file", "glob", "syntax"]))),
        ("without-grep", "--no-search", Some(json!(["read_file", "glob", "syntax"]))),
        ("without-grep", "--search", stale.clone()),
        ("with-grep", "", Some(json!(["read_file", "glob", "grep", "syntax"]))),
        ("with-grep", "--search", Some(json!(["read_file", "glob", "grep", "syntax"]))),
        ("with-grep", "--no-search", stale.clone()),
    ] {
        let project = Project::new();
        let plan = format!("xmd plan Tides --yes --agent-script script.jsonl {flag}");
        // A session that has only just begun shows where one is kept, and what this directory's scope is.
        let folder = project
            .script(&[])
            .shell(&format!("{plan} --session one; echo -n ~/.local/state/xmd/sessions/*/one"))
            .stdout;
        let (session, in_session) = (format!("{folder}/session.json"), format!("{folder}/history.jsonl"));
        let header: Json = serde_json::from_str(project.read(&in_session).lines().next().unwrap()).unwrap();
        let sample = repository().join(format!("fixtures/histories/format-1/planning-{recorded}.jsonl"));
        let stored =
            with_identity(&std::fs::read(sample).unwrap(), |it| it["scope"] = header["identity"]["scope"].clone());
        let searches = recorded == "with-grep";
        let prompt = json!({"text": "Tides", "task": null, "searches": searches});
        project.write(
            &session,
            json!({"directory": project.path("").canonicalize().unwrap(), "prompt": prompt}).to_string(),
        );
        project.write(&in_session, &stored).write("../history", &stored).script(&["<Git.Log />", PLAN]);

        let said = project.shell(&format!("{plan} --history ../history"));
        let Some(admitted) = admitted else {
            said.fails(1, "--search and --no-search");
            continue;
        };
        assert_eq!([said.ok(), project.shell(&format!("{plan} --session one")).ok()], [PLAN, PLAN]);
        for history in ["../history", &in_session].map(|name| project.read(name)) {
            let last_request: Json =
                serde_json::from_str(history.lines().rfind(|it| it.contains("plan_information")).unwrap()).unwrap();
            assert_eq!(last_request["request"]["authority"]["entries"], admitted);
            assert_eq!(last_request["refusal"]["kind"], "unauthorized");
        }
    }
}

#[test]
fn every_record_of_format_1_is_written_again_byte_for_byte() {
    let read =
        |name: &str| std::fs::read_to_string(repository().join("fixtures/histories/format-1").join(name)).unwrap();
    let (stored, journal) = (read("history.jsonl"), std::sync::Arc::new(xmd_actors::stores::MemoryStore::default()));
    let store = journal.clone();
    let scene = Scene::document(&read("document.md")).scope("/srv/harbour").history(stored.clone());
    scene.with(|job| job.journal(store)).play().outcome.unwrap();

    let records = |stream: &str| {
        let mut standing = Vec::new();
        for line in stream.lines().skip(1) {
            let record: Json = serde_json::from_str(line).unwrap();
            standing.truncate(record["seq"].as_u64().unwrap() as usize);
            standing.extend((record["type"] != "retry").then(|| line.rsplit_once(",\"sum\":").unwrap().0.to_owned()));
        }
        standing
    };
    assert!(records(&stored).len() > 40);
    assert_eq!(records(&String::from_utf8(journal.contents()).unwrap()), records(&stored));
}

#[test]
fn a_draft_is_not_reviewed_on_the_strength_of_what_a_component_used_to_do() {
    let project = Project::new();
    let play = |stored: &[u8]| {
        Scene::on(Surface::Plan, &["# Go\n<Do />"]).components(project.path("")).decisions(&[]).history(stored).play()
    };
    project.write("Do.md", "harmless");
    let stored = play(&[]).history;
    project.write("Do.md", "<File.Delete path=\"precious\" />");
    assert_refused(&play(&stored), &stored, HistoryError::Stale(Identity::Source));
}

#[test]
fn an_answer_is_either_replayed_or_refused_however_deep_it_is() {
    let (project, run) = (Project::new(), "xmd run ask.md --answers answers --history history");
    project.write("ask.md", "<Elicit schema={{}} as=\"nested\">Which?</Elicit>Done.");
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    project.write("answers", nested(126)).shell(run).fails(1, "nested more than 125 deep");
    assert_eq!(project.write("answers", nested(125)).shell(run).ok(), "Done.");
    assert_eq!(project.write("answers", "").shell(run).ok(), "Done.");
}
