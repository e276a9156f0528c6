//! The props and the legend that let a request find things in fewer turns.

use serde_json::{Value as Json, json};
use xmd_actors::{Capability, Failure, Host, Job, Limits, Profile, RefusalKind};

use crate::support::{PLAN, Project, Scene, Surface, assert_has, private_key, token};

async fn evaluate(project: &Project, text: &str, bound: usize) -> Result<Json, Failure> {
    let job = Job::evaluate(project.path(""), text, &["read"], Limits::NONE.bounded_result(bound));
    let finished = Host::new()
        .unwrap()
        .start(job.profile(Profile::standard().admit("read", [Capability::Grep])))
        .outcome()
        .await?;
    Ok(json!(finished.evaluation))
}

async fn refusal(project: &Project, text: &str, bound: usize) -> (RefusalKind, String) {
    let Err(Failure::Refused(refusal)) = evaluate(project, text, bound).await else { panic!("{text} was not refused") };
    (refusal.kind, refusal.message)
}

#[tokio::test]
async fn optional_is_null_only_for_a_file_that_does_not_exist() {
    let project = Project::new();
    project.write("d/a", "é").write("binary", "\0").write(".xmdignore", "hidden");
    let reads = r#"<File path="gone" optional /><File path="d/a/b" optional /><Glob include={["d/*"]} sizes />"#;
    let expected = json!([{"name": "File", "value": null}, {"name": "File", "value": null}, {"name": "Glob", "value": [{"path": "d/a", "bytes": 2}]}]);
    assert_eq!(evaluate(&project, reads, 500).await.unwrap()["observations"], expected);
    for (path, kind) in
        [("d", RefusalKind::ReadFailed), ("binary", RefusalKind::ReadFailed), ("hidden", RefusalKind::Unauthorized)]
    {
        assert_eq!(refusal(&project, &format!("<File path=\"{path}\" optional />"), 500).await.0, kind);
    }
}

#[tokio::test]
async fn grep_keeps_the_first_matches_whatever_the_order_of_the_walk_and_meters_them_exactly() {
    let project = Project::new();
    project.write("a", "low\nlow\nb\nc\nlow\n");
    (0..20).for_each(|index| _ = project.write(&format!("z{index}/long"), format!("low{}\n", "!".repeat(1000))));
    let grep = r#"<Grep pattern="low" context={1} limit={2} />"#;
    let found = evaluate(&project, grep, 500).await.unwrap();
    let expected = json!([
        {"path": "a", "line": 1, "text": "low", "before": [], "after": ["low"]},
        {"path": "a", "line": 2, "text": "low", "before": ["low"], "after": ["b"]},
    ]);
    assert_eq!(found["observations"][0]["value"], expected);
    assert!(evaluate(&project, grep, found.to_string().len()).await.is_ok());
    assert_eq!(refusal(&project, grep, found.to_string().len() - 1).await.0, RefusalKind::Overflow);
    assert_eq!(refusal(&project, &grep.replace('2', "4"), 500).await.0, RefusalKind::Overflow);
}

#[tokio::test]
async fn the_gate_reads_the_context_of_a_match() {
    for secret in [token() + "\n", private_key()] {
        let project = Project::new();
        project.write("a", format!("{secret}low\n"));
        assert!(evaluate(&project, r#"<Grep pattern="^low" />"#, 5000).await.is_ok());
        let outcome = evaluate(&project, r#"<Grep pattern="^low" context={2} />"#, 5000).await;
        assert!(matches!(outcome, Err(Failure::Secret { .. })), "{outcome:?}");
    }
}

#[tokio::test]
async fn a_refusal_names_the_nearest_paths_or_the_sizes() {
    let project = Project::new();
    project.write("harbour/depth.py", "x".repeat(900)).write("harbour/notes", "").write("port/tides.ts", "é");
    assert_has(
        &refusal(&project, r#"<File path="harbour/depths.py" />"#, 500).await.1,
        "nearest are `harbour/depth.py`. ",
    );
    assert_has(&refusal(&project, r#"<File path="src/tides.js" />"#, 500).await.1, "nearest are `port/tides.ts`. ");
    let overflow = refusal(&project, r#"<File path="harbour/depth.py" /><File path="port/tides.ts" />"#, 500).await;
    assert_has(&overflow.1, "take: `harbour/depth.py` 1 line, 900 bytes; `port/tides.ts` 1 line, 2 bytes");
    let guesses =
        r#"<File path="a" /><File path="port/tides.ts" /><File path="b" optional /><File path="c" outline />"#;
    assert_has(&refusal(&project, guesses, 500).await.1, "None of these can be read: `a`, `c`");
}

#[tokio::test]
async fn an_overflow_gives_only_the_advice_that_applies() {
    let project = Project::new();
    project.write("a", "\"low\"\n".repeat(200)).write("b", "é");
    for (request, advice) in [
        (
            r#"<File path="a" as="a" />"#,
            "Read a part with `lines`, or its `outline` first. The whole files take: `a` 200 lines, 1800 bytes",
        ),
        (
            r#"<File path="a" lines="2-" />"#,
            "Read fewer `lines`. Give every read an `as`, since printed text counts twice. The whole files take: `a` 200 lines, 1800 bytes",
        ),
        (r#"<Grep pattern="low" />"#, "Narrow the pattern or `include`, set `limit`, or list only the `files` first"),
        (
            r#"<Glob include={["b"]} /><Grep pattern="low" limit={99} />"#,
            "Lower `limit`, or `exclude` files with long lines. The reads before it left 440 bytes",
        ),
    ] {
        let message = refusal(&project, request, 500).await.1;
        assert_eq!(message.split_once("bound of 500 bytes. ").unwrap().1, advice);
    }
}

#[tokio::test]
async fn any_name_serves_for_as_and_lines_may_pass_the_end() {
    let project = Project::new();
    project.write("a", "low\n");
    let request = r#"<File path="a" lines="1-99" as="package" /><File path="a" lines="50-" as="a-b" />{package}"#;
    assert_eq!(evaluate(&project, request, 500).await.unwrap()["output"], "low\n");
}

const PORT: &str = "import tide\nimport tides\n\nclass Port:\n    def depth(self):\n        tide()\n        tide()\n\n    def name(self):\n        pass\n";

/// The value of one read, which must fit a bound of exactly its size and no less.
async fn value(project: &Project, read: &str) -> Json {
    let found = evaluate(project, read, 60_000).await.unwrap();
    assert!(evaluate(project, read, found.to_string().len()).await.is_ok());
    assert_eq!(refusal(project, read, found.to_string().len() - 1).await.0, RefusalKind::Overflow);
    found["observations"][0]["value"].clone()
}

#[tokio::test]
async fn grep_lists_files_or_each_definition_once() {
    let project = Project::new();
    project.write("src/port.py", PORT).write("a [1].txt", "tide").write("binary", "tide\0");
    let counts = json!([{"path": "a [1].txt", "count": 1}, {"path": "src/port.py", "count": 4}]);
    assert_eq!(value(&project, r#"<Grep pattern="tide" files />"#).await, counts);
    assert_eq!(value(&project, r#"<Grep pattern="tide" files limit={1} />"#).await, json!([counts[0]]));
    assert_eq!(value(&project, r#"<Grep pattern="tide" files path="a [1].txt" />"#).await, json!([counts[0]]));
    assert_eq!(value(&project, r#"<Grep pattern="tide" files path="." />"#).await, counts);

    let expected = json!([
        {"path": "src/port.py", "name": null, "lines": "1-2", "text": "import tide\nimport tides\n"},
        {"path": "src/port.py", "name": "Port.depth", "lines": "5-7", "text": "    def depth(self):\n        tide()\n        tide()\n"},
    ]);
    assert_eq!(value(&project, r#"<Grep pattern="tide" path="src" enclosing />"#).await, expected);
    let first = value(&project, r#"<Grep pattern="tide" path="src" include={["*.py"]} enclosing limit={1} />"#).await;
    assert_eq!(first, json!([expected[0]]));
    let nested = value(&project, r#"<Grep pattern="class|def" enclosing />"#).await;
    assert_eq!((&nested[0]["lines"], &nested[1]), (&json!("4-10"), &Json::Null));
}

#[tokio::test]
async fn a_long_definition_or_a_huge_file_gives_the_lines_around_the_match() {
    let project = Project::new();
    project.write("long.py", format!("def long():\n{0}    tide()\n{0}", "    pass\n".repeat(9000)));
    project.write("huge.txt", format!("tide\n{}tide", format!("{}\n", "x".repeat(999)).repeat(9000)));
    let expected = json!([
        {"path": "huge.txt", "name": null, "lines": "1-1", "text": "tide\n"},
        {"path": "huge.txt", "name": null, "lines": "9002-9002", "text": "tide"},
        {"path": "long.py", "name": "long", "lines": "9002-9002", "whole": "1-18002", "text": "    tide()\n"},
    ]);
    assert_eq!(value(&project, r#"<Grep pattern="tide" enclosing context={0} />"#).await, expected);
    let (kind, message) = refusal(&project, r#"<File path="huge.txt" outline />"#, 500).await;
    assert_eq!(kind, RefusalKind::ReadFailed);
    assert_has(&message, "more than 8 MiB");
}

#[tokio::test]
async fn a_file_whose_lines_end_in_a_cr_alone_is_told_why_it_has_no_outline() {
    let project = Project::new();
    project.write("port.py", PORT.replace('\n', "\r")).write("one.py", "tide = 1\r\n");
    assert_has(&refusal(&project, r#"<File path="port.py" outline />"#, 500).await.1, "end in a CR alone");
    assert_eq!(value(&project, r#"<File path="one.py" outline />"#).await[0]["name"], "tide");
}

#[tokio::test]
async fn an_outline_may_be_of_a_part_or_optional_and_needs_a_profile_that_searches() {
    let project = Project::new();
    project.write("port.py", format!("\u{feff}{PORT}"));
    let expected = json!([{"name": "Port", "kind": "class", "lines": "4-10"}, {"name": "Port.name", "kind": "method", "lines": "9-10"}]);
    assert_eq!(value(&project, r#"<File path="port.py" outline lines="8-" />"#).await, expected);
    assert_eq!(value(&project, r#"<File path="gone.py" outline optional />"#).await, Json::Null);

    let job = Job::evaluate(project.path(""), r#"<File path="port.py" outline />"#, &["read"], Limits::NONE);
    let outcome = Host::new().unwrap().start(job.profile(Profile::standard())).outcome().await;
    assert!(matches!(outcome, Err(Failure::Refused(refusal)) if refusal.kind == RefusalKind::Unauthorized));
}

#[tokio::test]
async fn the_gate_reads_definitions_and_their_names_and_nothing_else_of_their_file() {
    for secret in [token() + "\n", private_key()] {
        let project = Project::new();
        project.write("a.py", format!("def ebb():\n    return '''\n{secret}'''\n\ndef flood():\n    pass\n"));
        assert!(
            evaluate(&project, r#"<Grep pattern="flood" enclosing /><File path="a.py" outline />"#, 5000).await.is_ok()
        );
        project.write("b.txt", secret.replace('\n', "\n  =\n"));
        for read in [r#"<Grep pattern="ebb" enclosing />"#, r#"<File path="b.txt" outline />"#] {
            let outcome = evaluate(&project, read, 5000).await;
            assert!(matches!(outcome, Err(Failure::Secret { .. })), "{read}: {outcome:?}");
        }
    }
}

#[test]
fn the_legend_names_each_element_and_the_length_of_each_whole_file() {
    let request =
        "<File path=\"long\" lines=\"2-3\" as=\"a\" />\n<File path=\"gone\" optional />\n<Glob include={[\"*.py\"]} />";
    let played = Scene::on(Surface::Plan, &[request, PLAN]).file("long", &("x\n".repeat(70_000) + "end")).play();
    let legend = "1. `<File path=\"long\" lines=\"2-3\" as=\"a\" />`: the whole file takes 70001 lines, 210003 bytes\n\
                  2. `<File path=\"gone\" optional />`: it does not exist\n\
                  3. `<Glob include={[\"*.py\"]} />`: `*.py` looks in no subdirectory, as `**/*.py` would\n";
    assert_has(&played.prompts[1], legend);
}

#[test]
fn the_new_reads_replay_as_they_were() {
    let project = Project::new();
    let reads = r#"<File path="gone" optional as="f" /><Glob include={["a"]} sizes as="g" />
<Grep pattern="x" include={["a"]} context={1} limit={1} as="m" /><File path="a" outline as="o" />
<Grep pattern="x" path="a" files as="c" /><Grep pattern="x" path="a" enclosing as="e" /><Json value={[f, g, m, o, c, e]} />"#;
    let first = project.write("a", "x\n y\n").write("doc.md", reads).shell("xmd doc.md --history ../h").ok();
    assert_eq!(project.write("a", "").write("gone", "back").shell("xmd doc.md --history ../h").ok(), first);
}

#[test]
fn a_search_with_endless_matches_is_refused() {
    let project = Project::new();
    project.write("a", format!("{}\n", "x".repeat(100_000)).repeat(10));
    let said = project.shell(r#"for i in $(seq 70); do ln a a$i; done; xmd -e '<Grep pattern="x" as="g" />'"#);
    said.fails(1, "set `limit`");
}

#[test]
fn matches_print_the_same_however_they_are_rendered() {
    let project = Project::new();
    project.write("a", "low {x}\né low\n".repeat(100));
    let printed = |before: &str, inside: &str| {
        let each = format!("<Each in={{g}} let=\"m\">\\{{{{m.path}}:{{m.line}}:{{m.text}}\n{inside}</Each>");
        project.write("../doc.md", format!("<Grep pattern=\"low\" as=\"g\" />{before}{each}"));
        project.shell("xmd run ../doc.md --raw").ok()
    };
    let plain = printed("", "");
    assert!(plain.starts_with("{a:1:low {x}\n{a:2:é low\n") && plain.ends_with("{a:200:é low\n"), "{plain}");
    assert_eq!(printed("", "<Let as=\"unused\" value={1} />"), plain);
    let in_a_loop = "<Each in={g} let=\"m\"><Let as=\"unused\" value={m.text = 'ebb'} /></Each>";
    for change in ["<Let as=\"unused\" value={g[0].text = 'ebb'} />", in_a_loop] {
        assert_has(&printed(change, ""), "{a:1:ebb\n");
    }
}
