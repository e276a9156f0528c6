//! What is shown and recorded, in what order, and the gate in front of it all.

use std::sync::Arc;

use xmd_actors::stores::MemoryStore;
use xmd_actors::{Detail, Event, Failure};

use crate::support::*;

fn outline(played: &Played) -> Vec<String> {
    let name = |event: &Event| match event {
        Event::Phase(phase) => Some(phase.to_string()),
        Event::Detail(Detail::Request(_, outcome)) => Some(if outcome.is_ok() { "result" } else { "refusal" }.into()),
        Event::Detail(Detail::Draft(_)) => Some("draft".into()),
        Event::Detail(Detail::Diagnostics(found)) => Some(format!("{} diagnostics", found.len())),
        _ => None,
    };
    played.events.iter().filter_map(name).collect()
}

#[track_caller]
fn assert_stopped_by_the_gate(played: &Played, secret: &str, place: &str) {
    assert!(matches!(played.failure(), Failure::Secret { .. }), "{:?}", played.outcome);
    assert_has(&played.failure().to_string(), place);
    let everything = format!(
        "{:?}{:?}{:?}{}",
        played.outcome,
        played.events,
        played.prompts,
        String::from_utf8_lossy(&played.history)
    );
    assert!(!everything.contains(secret), "the secret got out");
}

#[test]
fn pi12_progress_has_phases_and_counts_and_verbose_adds_content_in_order() {
    let verbose = [
        "Writing draft 1 of 10",
        "Information request 1 of 8",
        "result",
        "Writing draft 1 of 10",
        "Information request 2 of 8",
        "refusal",
        "Writing draft 1 of 10",
        "Checking draft 1 of 10",
        "draft",
        "1 diagnostics",
        "Repair 1 of 3",
        "Checking draft 1 of 10",
        "draft",
        "0 diagnostics",
        "Reviewing draft 1 of 10",
    ];
    on_both_surfaces(|scene| {
        for is_verbose in [false, true] {
            let scene = scene(&[READ, "<Nowhere />", BROKEN, PLAN]).with(move |job| job.verbose(is_verbose));
            let has_phases = scene.surface == Surface::Plan;
            let expected = verbose.iter().filter(|line| if line.contains(" of ") { has_phases } else { is_verbose });
            assert_eq!(outline(&scene.play()), expected.copied().collect::<Vec<_>>());
        }
    });
}

#[test]
fn pi12_nothing_is_shown_whose_record_was_not_committed() {
    on_both_surfaces(|scene| {
        let play = |append| scene(&[READ, PLAN]).failing_append(append, false).with(|job| job.verbose(true)).play();
        let commits: Vec<_> = play(usize::MAX).log.into_iter().filter(|entry| entry.starts_with("commit")).collect();
        for append in 0..commits.len() {
            let played = play(append);
            assert!(matches!(played.outcome, Err(Failure::Store(_))));
            let shown = |name: &str| outline(&played).iter().filter(|line| line.ends_with(name)).count();
            assert_eq!(shown("result"), played.count("commit plan_information"));
            assert_eq!(shown("draft"), played.count("commit agent_turn") / 2);
            assert_eq!(shown("diagnostics"), played.count("commit preview"));
        }
    });
}

#[test]
fn pi12_a_secret_is_rejected_before_any_detail_record_or_prompt() {
    let (token, key) = (token(), private_key());
    let key_line = key.lines().nth(2).unwrap();
    let halves = r#"<File path="head" /><File path="tail" />"#;
    on_both_surfaces(|scene| {
        let play = |scene: Scene| scene.with(|job| job.verbose(true).secret_detection(false)).play();
        let read = play(
            scene(&[r#"<File path="a.md" lines="2-" as="a" />"#, PLAN]).file("a.md", &format!("one\ntwo\n{token}")),
        );
        assert_stopped_by_the_gate(&read, &token, "line 3 of `a.md`");
        assert!(read.records("plan_information").is_empty() && !outline(&read).contains(&"result".into()));

        let slice = play(scene(&[r#"<File path="key" lines="3" as="a" />"#, PLAN]).file("key", &key));
        assert_stopped_by_the_gate(&slice, key_line, "line 3 of `key`");
        let joined = play(scene(&[halves, PLAN]).file("head", &token[..20]).file("tail", &token[20..]));
        assert_stopped_by_the_gate(&joined, &token, "output of generated text");
        assert_stopped_by_the_gate(&play(scene(&[PLAN]).prompt(&format!("Use {token}"))), &token, "the Prompt");
        assert_stopped_by_the_gate(&play(scene(&[&format!("{PLAN}\n{token}")])), &token, "the agent's reply");
        assert_stopped_by_the_gate(
            &play(scene(&[PLAN]).decisions(&[&format!("# Mine\n{token}")])),
            &token,
            "an answer",
        );
    });
}

#[test]
fn pi12_a_journal_holds_the_same_stream_as_a_history_with_no_partial_read() {
    on_both_surfaces(|scene| {
        let journal = Arc::new(MemoryStore::default());
        let store = journal.clone();
        let played = scene(&[&format!("{READ}<File path=\"gone\" />"), PLAN])
            .file("a.md", "PARTIAL")
            .with(|job| job.journal(store))
            .play();
        let [journal, history] = [journal.contents(), played.history].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(journal.starts_with(r#"{"type":"header","format":1,"kind":"journal""#) && !journal.contains("PARTIAL"));
        let records = |stream: &str| {
            stream.lines().skip(1).map(|line| line.rsplit_once(",\"sum\"").unwrap().0.to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(records(&journal), records(&history));
    });
}

#[test]
fn a_run_is_gated_only_when_it_is_recorded_and_then_before_anything_gets_out() {
    let (project, token) = (Project::new(), token());
    project.write("secret", format!("{token}\n")).write("key", private_key());
    project.write("read.md", "<File path=\"secret\" />");
    project.write(
        "print.md",
        "```bash exec\necho before; sleep 0.2; head -c 20 secret; sleep 0.2; tail -c +21 secret\n```\n",
    );
    project.write("drip.md", "```bash exec\nwhile read -r line; do echo \"$line\" >&2; sleep 0.1; done < key\n```\n");
    project.write("write.md", format!("<File path=\"copy\">{token}</File>"));

    assert_has(&project.shell("xmd run read.md").ok(), &token);
    let ungated = project.shell("xmd run print.md -j ungated --no-secret-detection");
    assert!(ungated.stderr.contains("warning") && ungated.ok().contains(&token));
    for (document, printed) in [("read.md", ""), ("print.md", "before\n"), ("drip.md", ""), ("write.md", "")] {
        let said = project
            .shell(&format!("rm -f journal; xmd run {document} --journal journal"))
            .fails(1, "looks like a secret");
        assert_eq!(said.stdout, printed);
        let elsewhere = said.stderr + &project.read("journal");
        assert!(!elsewhere.contains(&token[..20]) && !elsewhere.contains(private_key().lines().nth(1).unwrap()));
    }
    assert!(!project.path("copy").exists());
}

#[test]
fn hidden_files_are_out_of_reach_of_requests_and_in_reach_of_a_plan() {
    let project = Project::new();
    project
        .write(".xmdignore", ".env\n")
        .write(".env", "MODE=calm\n")
        .write("notes", "MODE=rough\n")
        .shell("ln -s .env link")
        .ok();
    project.script(&[
        r#"<File path="link" />"#,
        r#"<Glob include={[".*"]} /><Grep pattern="^MODE" />"#,
        "# Show\n<File path=\".env\" />",
    ]);
    let said = project.shell("xmd plan Go --yes --verbose --search --agent-script script.jsonl | xmd run -");
    assert_has(&said.stderr, r#"{"refusal":{"kind":"unauthorized""#);
    assert_has(
        &said.stderr,
        r#"[".xmdignore"]},{"name":"Grep","value":[{"path":"notes","line":1,"text":"MODE=rough"}]}"#,
    );
    assert_eq!(said.ok(), "# Show\nMODE=calm\n");
    let without_search = project.shell("xmd plan Go --yes --verbose --no-search --agent-script script.jsonl");
    assert_eq!(without_search.stderr.matches("unauthorized").count(), 2);
}

#[test]
fn the_line_that_a_hit_suggests_hides_that_file_and_no_other() {
    let project = Project::new();
    project.write("keys/[old] {id}*", private_key()).write("keys/o id", "harmless").script(&[
        r#"<File path="./keys/[old] {id}*" />"#,
        r#"<File path="keys/o id" />"#,
        PLAN,
    ]);
    let command = "xmd plan Go --yes --verbose --agent-script script.jsonl";
    let said = project.shell(command).fails(1, "to .xmdignore");
    let (_, line) = said.stderr.split_once("add the line `").unwrap();
    project.write(".xmdignore", line.split_once('`').unwrap().0);
    let said = project.shell(command);
    assert_eq!(said.stderr.matches("unauthorized").count(), 1);
    assert_has(&said.stderr, "harmless");
    assert_eq!(said.ok(), PLAN);
}

#[test]
fn a_match_inside_a_key_block_is_that_secret() {
    let (project, key) = (Project::new(), private_key());
    let line = key.lines().nth(2).unwrap();
    project.write("id", &key).script(&[&format!("<Grep pattern=\"{}\" include={{[\"id\"]}} />", &line[..8]), PLAN]);
    let said =
        project.shell("xmd plan Go --yes --verbose --search --agent-script script.jsonl").fails(1, "line 3 of `id`");
    assert!(!said.stderr.contains(line));
}

#[test]
fn what_a_prompt_reads_is_gated_as_that_read_even_with_no_record() {
    let project = Project::new();
    project
        .write("id", private_key())
        .script(&[PLAN])
        .write("doc.md", "<Plan>Use <File path=\"id\" lines=\"3\" /></Plan>");
    project.shell("xmd run doc.md --yes --agent-script script.jsonl").fails(1, "line 3 of `id`");
}

#[test]
fn a_daemons_last_words_cannot_carry_the_end_of_a_key() {
    let (project, key) = (Project::new(), private_key());
    let line = key.lines().nth(2).unwrap();
    project.write("id", key.replace(line, &[line; 60].join("\n")));
    project.write("doc.md", "```bash daemon exec\ncat id; exit 1\n```\n```bash exec\nsleep 60\n```\n");
    let said = project.shell("xmd run doc.md --journal j").fails(1, "withheld");
    assert!(!(said.stderr + &project.read("j")).contains(line));
}

#[test]
fn the_review_lists_each_use_of_a_component_and_what_else_matters() {
    let project = Project::new();
    project.write("components/Rm.md", "---\nprops: { path: {} }\n---\n<File.Delete path={props.path} />");
    let draft = "<Rm path=\"a\" />\n<Loop max={2}><Rm path=\"b\" /></Loop>\n<Fetch url=\"http://h\" headers={{ a: `${1}` }} />\n```sh raw exec\nx\n```";
    let actions = xmd_actors::Project::new(project.path("")).check("draft", draft).actions;
    let expected = [
        "1: for <Rm path=\"a\" />",
        "2: repeated in a loop; for <Rm path=\"b\" />",
        "3: with headers={{ a: `${1}` }}",
        "4: `raw`, so its values run as code",
    ];
    assert_eq!(
        actions.iter().map(|action| format!("{}: {}", action.line, action.notes.join("; "))).collect::<Vec<_>>(),
        expected
    );
}
