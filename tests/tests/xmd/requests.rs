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
    assert_has(&overflow.1, "in bytes: `harbour/depth.py` 900, `port/tides.ts` 2");
}

#[test]
fn the_legend_names_each_element_and_the_length_of_each_whole_file() {
    let request =
        "<File path=\"long\" lines=\"2-3\" as=\"a\" />\n<File path=\"gone\" optional />\n<Glob include={[\"*\"]} />";
    let played = Scene::on(Surface::Plan, &[request, PLAN]).file("long", &("x\n".repeat(70_000) + "end")).play();
    let legend = "1. `<File path=\"long\" lines=\"2-3\" as=\"a\" />`: the whole file has 70001 lines\n\
                  2. `<File path=\"gone\" optional />`: it does not exist\n\
                  3. `<Glob include={[\"*\"]} />`\n";
    assert_has(&played.prompts[1], legend);
}

#[test]
fn the_new_reads_replay_as_they_were() {
    let project = Project::new();
    let reads = r#"<File path="gone" optional as="f" /><Glob include={["a"]} sizes as="g" />
<Grep pattern="x" include={["a"]} context={1} limit={1} as="m" /><Json value={[f, g, m]} />"#;
    let first = project.write("a", "x\ny\n").write("doc.md", reads).shell("xmd doc.md --history ../h").ok();
    assert_eq!(project.write("a", "").write("gone", "back").shell("xmd doc.md --history ../h").ok(), first);
}

#[test]
fn a_search_with_endless_matches_is_refused() {
    let project = Project::new();
    project.write("a", format!("{}\n", "x".repeat(100_000)).repeat(10));
    let said = project.shell(r#"for i in $(seq 70); do ln a a$i; done; xmd -e '<Grep pattern="x" as="g" />'"#);
    said.fails(1, "set `limit`");
}
