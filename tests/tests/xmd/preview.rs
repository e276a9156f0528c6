//! The preview: in a draft, at `xmd diff` and at the start of a run.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::{Value as Json, json};
use xmd_actors::agents::Script;
use xmd_actors::questions::{ActionKind, Answer, ApproveDrafts, Question, Questions, Review, Unanswered};
use xmd_actors::stores::MemoryStore;
use xmd_actors::{Capability, Host, Job, Profile, Uncertainty, async_trait};

use crate::edits::{ASK, create, edit, exec};
use crate::support::{Project, assert_has, token};

/// Each file's bytes and whether it is executable, or a link's target.
fn tree(root: &Path) -> BTreeMap<String, (Vec<u8>, &'static str)> {
    let (mut found, mut open) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = open.pop() {
        let (metadata, name) =
            (path.symlink_metadata().unwrap(), path.strip_prefix(root).unwrap().display().to_string());
        if metadata.is_dir() {
            open.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if metadata.is_symlink() {
            found.insert(name, (path.read_link().unwrap().into_os_string().into_encoded_bytes(), "link"));
        } else {
            found.insert(
                name,
                (fs::read(&path).unwrap(), if metadata.mode() & 0o100 == 0 { "plain" } else { "executable" }),
            );
        }
    }
    found
}

fn random_lines(random: &mut Rng, count: usize) -> Vec<&'static str> {
    const LINES: &[&str] =
        &["x", "x", "x", "", " ", "}", "-- a", "++ b", "@@", "\\ c", "diff d", "é {x}", "```", "</File.Edit>"];
    (0..count).map(|_| LINES[random.usize(..LINES.len())]).collect()
}

#[test]
fn the_git_diff_of_any_change_makes_that_change_as_an_edit() {
    let (project, mut random) = (Project::new(), Rng::with_seed(12));
    for index in 0..300 {
        let length = random.usize(..30);
        let mut lines = random_lines(&mut random, length);
        let (mark, ending) =
            (["", "\u{feff}"][usize::from(index % 7 == 0)], ["\n", "\r\n"][usize::from(index % 5 == 0)]);
        // Where a file has no ending yet, nothing says which kind it should get.
        let lead = if mark.is_empty() && ending == "\n" { String::new() } else { format!("{mark}x{ending}") };
        let write = |side: &str, lines: &[&str], is_bare: bool| {
            let text = format!("{lead}{}{}", lines.join(ending), if is_bare || lines.is_empty() { "" } else { ending });
            project.write(&format!("{side}/{index}"), text);
        };
        write("old", &lines, random.u8(..4) == 0);
        for _ in 0..random.usize(1..4) {
            let (start, added) = (random.usize(..=lines.len()), random.usize(..3));
            lines.splice(start..lines.len().min(start + random.usize(..3)), random_lines(&mut random, added));
        }
        write("new", &lines, random.u8(..4) == 0);
    }
    for context in [0, 3] {
        let patches = project.shell(&format!("git diff --no-index -U{context} old new")).stdout;
        let edit_of = |patch: &str| {
            edit(patch.split(' ').next().unwrap(), &format!("diff --git a/old/{}\n", patch.trim_end_matches('\n')))
        };
        let plan: String = format!("\n{patches}").split("\ndiff --git a/old/").skip(1).map(edit_of).collect();
        assert!(plan.matches("<File.Edit path").count() > 250);
        project.write("plan.md", plan).shell("rm -rf work && cp -R old work && cd work && xmd ../plan.md").ok();
        let expected = tree(&project.path("new"));
        tree(&project.path("work"))
            .iter()
            .for_each(|(name, file)| assert_eq!(*file, expected[name], "{name} at -U{context}"));
    }
}

#[test]
fn the_patch_of_any_plan_gives_what_its_run_gives() {
    const PATHS: &[&str] = &["a", "b c", "d/e", "d/../a", "é\tq", "link", "latin", "wide", "new/f", "a/below"];
    let mut applied = 0;
    for seed in 0..60 {
        let (project, mut random) = (Project::new(), Rng::with_seed(seed));
        project.write("run/a", "x\r\ny\r\n").write("run/b c", "x").write("run/d/e", "").write("run/é\tq", "y\nx\n");
        project.write("run/latin", b"x\n\xe4\n").write("run/wide", b"\xff\xfex\0\n\0");
        let mut plan = String::new();
        project.shell("ln -s 'b c' run/link && chmod +x run/a && cp -a run patched && git init -q .").ok();
        // A step that conflicts is dropped, so that the Plans grow long.
        for _ in 0..10 {
            let [path, to] = [(); 2].map(|()| PATHS[random.usize(..PATHS.len())]);
            let step = match random.u8(..7) {
                0 => edit(path, "-x\n+z\n+x\n"),
                1 => format!("<File.Edit path=\"{path}\" old=\"x\" new=\"x!\" all />\n"),
                2 => create(
                    path,
                    ["", "replace", "replace executable"][random.usize(..3)],
                    &(random_lines(&mut random, 3).join("\n") + "\n"),
                ),
                3 | 4 => format!("<File.Move path=\"{path}\" to=\"{to}\" />\n"),
                5 => format!("<File.Delete path=\"{path}\" />\n"),
                _ => format!("<File path=\"{path}\">x {{unbound}}</File>\n"),
            };
            let (_, preview) =
                xmd_actors::Project::new(project.path("run")).preview("plan.md", &(plan.clone() + &step)).unwrap();
            if preview.unknown.is_empty() {
                (plan, applied) = (plan + &step, applied + 1);
            }
        }
        project.write("plan.md", &plan).shell("cd patched && xmd diff ../plan.md >../patch && git apply --allow-empty ../patch && cd ../run && xmd ../plan.md").ok();
        assert_eq!(tree(&project.path("patched")), tree(&project.path("run")), "seed {seed}:\n{plan}");
    }
    assert!(applied > 300, "{applied}");
}

#[test]
fn a_patch_has_each_file_once_and_in_the_order_of_the_plan() {
    let project = Project::new();
    let names = ["e", "a", "d", "b", "c"];
    for name in names {
        project.write(name, format!("{name}\n"));
    }
    let plan: String = names.map(|name| edit(name, &format!("-{name}\n+new {name}\n"))).concat();
    let patch = project.write("plan.md", &plan).shell("xmd diff plan.md").stdout;
    assert_eq!(patch.lines().filter_map(|line| line.strip_prefix("+new ")).collect::<Vec<_>>(), names);
}

fn diff(project: &Project, plan: &str) -> Json {
    serde_json::from_str(&project.write("../plan.md", plan).shell("xmd diff --json ../plan.md").stdout).unwrap()
}

#[test]
fn what_cannot_be_known_is_listed_by_line_and_kept_out_of_the_patch() {
    let project = Project::new();
    project.write("a", "low\n").write(
        "components/Note.md",
        "---\nprops: { who: { type: string } }\n---\n<File path=\"note\">{props.who}</File><Content />",
    );
    let plan = r#"<Note who="Tern"><File.Delete path="a" /></Note>
<File path={"b"+""}>1</File><Let as="x" value={1} />
<File path="c">{x}</File>
<File.Edit path="c" old="1" new="2" />
<If condition={x}><File path="d">1</File><Else><File path="d">2</File></Else></If>
<Loop max={2}><File.Move path="note" to="e" /></Loop>
<File path="f" {...{ path: "g" }}>1</File>
<Evaluate allow={["write"]} text="" /><TempDir><File path="h">1</File></TempDir>"#;
    let preview = diff(&project, plan);
    let changes = json!([
        {"path": "note", "before": null, "after": {"kind": "regular", "text": "Tern"}},
        {"path": "a", "before": {"kind": "regular", "text": "low\n"}, "after": null},
    ]);
    assert_eq!(preview["changes"], changes);
    let unknown = preview["unknown"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["line"], it["reason"].as_str().unwrap()));
    let expected = [
        "2 computed_path",
        "3 computed_text",
        "4 after_unknown",
        "5 conditional",
        "5 conditional",
        "6 repeated",
        "7 computed_path",
        "8 generated",
    ];
    assert_eq!(unknown.collect::<Vec<_>>(), expected);
}

#[test]
fn a_conflict_is_an_error_unless_an_earlier_step_may_prepare_the_file() {
    let (project, miss) = (Project::new(), edit("a", "-gone\n"));
    project.write("a", "low\n");
    let cases = [
        (miss.clone() + &exec("true"), "error"),
        (format!("{ASK}<File path=\"b\">{{go}}</File>\n{miss}"), "error"),
        (exec("true") + &miss, "warning"),
        (format!("<Prompt>Go.</Prompt>\n{miss}"), "warning"),
        (format!("<File path={{'a'+''}}>1</File>\n{miss}"), "warning"),
        (format!("{ASK}<If condition={{go}}>\n{miss}</If>"), "warning"),
        (format!("{ASK}<If condition={{go}}><File path=\"a\">1</File></If>\n{miss}"), "warning"),
    ];
    for (plan, severity) in cases {
        assert_eq!(diff(&project, &plan)["diagnostics"][0]["severity"], severity, "{plan}");
    }
}

#[test]
fn components_that_multiply_without_end_are_cut_short_and_that_is_said() {
    let project = Project::new();
    (0..40).for_each(|level| {
        _ = project.write(&format!("components/C{level}.md"), format!("<C{0} /><C{0} />", level + 1))
    });
    let preview = diff(project.write("components/C40.md", "<File.Delete path=\"a\" />"), "<C0 />");
    assert!(preview["unknown"].as_array().unwrap().iter().any(|it| it["reason"] == "too_many_steps"));
}

#[derive(Default)]
struct Reviews(Mutex<Vec<Review>>);

#[async_trait]
impl Questions for Reviews {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        self.0.lock().unwrap().extend(question.review.clone());
        ApproveDrafts.ask(question).await
    }
}

async fn review_of(host: &Host, job: Job, replies: &[&str]) -> Review {
    let reviews = Arc::new(Reviews::default());
    host.start(job.agent(Arc::new(Script::new(replies.iter().copied()))).questions(reviews.clone()))
        .outcome()
        .await
        .unwrap();
    reviews.0.lock().unwrap().pop().unwrap()
}

#[tokio::test]
async fn a_draft_is_repaired_until_it_applies_and_a_secret_file_is_not_compared() {
    let (project, host) = (Project::new(), Host::new().unwrap());
    project.write("a", "low\n").write("keys", token());
    let [bad, good] =
        ["-ebb\n", "-low\n+high\n"].map(|hunks| format!("# T\n{}{}", edit("a", hunks), edit("keys", "-ebb\n")));
    let history = Arc::new(MemoryStore::default());
    let job = || Job::plan(project.path(""), "Go").history(history.clone());
    let review = review_of(&host, job(), &[&bad, &good]).await;
    assert_eq!(
        (review.draft, review.diagnostics, review.preview.changes[0].line_counts()),
        (good, vec![], Some((1, 1)))
    );
    assert_eq!(review.preview.unknown[0].reason, Uncertainty::NotCompared);

    // Continued from just before the review, it shows the same diff although the file is now another.
    let records = String::from_utf8(history.contents()).unwrap();
    let cut = Arc::new(MemoryStore::holding(&records[..records.find("{\"type\":\"answer\"").unwrap()]));
    project.write("a", "ebb\n");
    assert_eq!(review_of(&host, job().history(cut), &[]).await.preview, review.preview);
}

#[tokio::test]
async fn a_slip_is_repaired_a_warning_goes_to_the_agent_once_and_a_hard_link_only_to_the_reviewer() {
    let (project, host) = (Project::new(), Host::new().unwrap());
    fs::hard_link(project.write("a", "low\n").path("a"), project.path("twin")).unwrap();
    let draft = |step: String| format!("# T\n{step}");
    let (slip, good) = (draft(create("a", "replace", "# ... rest unchanged ...\n")), draft(edit("a", "-low\n+high\n")));
    let doubtful = draft(create("b", "", "# ... existing code ...\n"));
    let cases =
        [(vec![&slip, &slip, &good], "hard-link"), (vec![&doubtful; 2], "placeholder"), (vec![&good], "hard-link")];
    for (replies, code) in cases {
        let history = Arc::new(MemoryStore::default());
        let replies: Vec<_> = replies.into_iter().map(String::as_str).collect();
        let review = review_of(&host, Job::plan(project.path(""), "Go").history(history.clone()), &replies).await;
        let turns = String::from_utf8(history.contents()).unwrap().matches("\"plan_writer\"").count();
        assert_eq!((turns, review.diagnostics.len(), review.diagnostics[0].code.as_str()), (replies.len(), 1, code));
    }
}

#[tokio::test]
async fn generated_text_that_the_hosts_own_profile_lets_write_is_listed() {
    let (project, host) = (Project::new(), Host::new().unwrap());
    let job = Job::plan(project.path(""), "Go").profile(Profile::standard().admit("read", [Capability::WriteFile]));
    let review = review_of(&host, job, &["# T\n<Evaluate text=\"\" />"]).await;
    assert_eq!(
        (review.actions[0].kind, review.preview.unknown[0].reason),
        (ActionKind::GeneratedWrite, Uncertainty::Generated)
    );
}

/// Steps that each leave their own number in a record, inside random branches, loops and components.
fn random_steps(random: &mut Rng, next: &mut u32, depth: u32) -> String {
    let mut step = |_| {
        *next += 1;
        let (id, kind) = (*next, random.u8(..if depth == 0 { 7 } else { 16 }));
        let inner = if kind >= 7 { random_steps(random, next, depth - 1) } else { String::new() };
        match kind {
            0 => format!("<File path=\"n{id}.\">1</File>"),
            1 => format!("<File.Delete path=\"n{id}.\" />"),
            2 => format!("<File path=\"decoy\" {{...{{ path: 'n' + '{id}.' }}}}>1</File>"),
            3 => exec(&format!(": n{id}.")),
            4 => format!("<Elicit schema={{{{}}}} as=\"a\">n{id}.</Elicit>"),
            5 => format!("\n{}", create(&format!("n{id}."), "replace", "1\n")),
            6 => "<Twice />".into(),
            7 => format!("<If condition={{Boolean({})}}>{inner}</If>", random.u8(..2)),
            8 => format!("<Loop max={{2}}>{inner}</Loop>"),
            9 => format!("<Each in={{[1, 2]}} let=\"i\">{inner}</Each>"),
            10 => format!("<Retry>{inner}</Retry>"),
            11 => format!("<Twice>{inner}</Twice>"),
            12 => format!("<Let as=\"kept\">.{inner}</Let>"),
            13 => format!("<PrintErrors>{inner}</PrintErrors>"),
            14 => format!("<Answers><Answer value={{1}} />{inner}</Answers>"),
            _ => format!("<Slotted><Twice slot=\"s\">{inner}</Twice></Slotted>"),
        }
    };
    (0..2).map(&mut step).collect()
}

#[derive(Default)]
struct Asked(Mutex<Vec<String>>);

#[async_trait]
impl Questions for Asked {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        self.0.lock().unwrap().push(question.message);
        Ok(Answer::Value(json!(1)))
    }
}

#[tokio::test]
async fn every_effect_of_a_run_was_listed_at_review_or_marked_as_unknown() {
    let (host, mut effects_seen) = (Host::new().unwrap(), 0);
    for seed in 0..60 {
        let project = Project::new();
        project.write("components/Retry.md", "<Loop max={2}><Content /></Loop>");
        project.write("components/Twice.md", "<Content /><File path=\"n0.\">1</File><Content />");
        project.write("components/Slotted.md", "<Retry><Content slot=\"s\" /></Retry>");
        let plan = format!("# T\n{}", random_steps(&mut Rng::with_seed(seed), &mut 0, 3));
        let review = review_of(&host, Job::plan(project.path(""), "Go"), &[&plan]).await;

        let (journal, asked) = (Arc::new(MemoryStore::default()), Arc::new(Asked::default()));
        let job = Job::run(project.path(""), "plan.md", &plan).journal(journal.clone()).questions(asked.clone());
        host.start(job).outcome().await.unwrap();
        let mut effects = BTreeMap::<(String, bool), usize>::new();
        for record in String::from_utf8(journal.contents())
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str::<Json>(line).unwrap())
        {
            let (subject, is_file) = match record["type"].as_str().unwrap() {
                "file_write" | "file_create" | "file_delete" => (&record["request"]["path"], true),
                "command" => (&record["request"]["code"], false),
                "answer" => (&record["request"]["message"], false),
                _ => continue,
            };
            *effects.entry((subject.as_str().unwrap().trim().into(), is_file)).or_default() += 1;
        }
        for ((subject, is_file), times) in effects {
            effects_seen += times;
            let is_spread = |written: &str| written.contains(&format!("'{}'", &subject[1..]));
            let listed: Vec<_> = review
                .actions
                .iter()
                .filter(|it| it.subject == subject || (it.computed && is_spread(&it.subject)))
                .collect();
            let is_noted = |words| listed.iter().any(|action| action.notes.iter().any(|note| note.contains(words)));
            assert!(
                listed.len() >= times || is_noted("repeated"),
                "seed {seed}: {subject} happened {times} times in\n{plan}"
            );
            if listed[0].kind == ActionKind::Question {
                assert_eq!(
                    is_noted("answered by the document"),
                    !asked.0.lock().unwrap().contains(&subject),
                    "seed {seed}"
                );
            }
            let is_unknown = review
                .preview
                .unknown
                .iter()
                .any(|it| it.line == listed[0].line && it.path.as_ref().is_none_or(|path| *path == subject));
            let is_shown = review.preview.changes.iter().any(|change| change.path == subject);
            assert!(
                !is_file || is_unknown || is_shown == project.path(&subject).exists(),
                "seed {seed}: {subject} in\n{plan}"
            );
        }
        assert!(review.actions.iter().all(|action| action.subject != "decoy"));
    }
    assert!(effects_seen > 300, "{effects_seen}");
}

#[test]
fn a_continued_history_previews_only_what_is_left() {
    let project = Project::new();
    let steps = edit("a", "-low\n+high\n")
        + &exec("true")
        + ASK
        + "<File path=\"log\">1</File>\n"
        + &edit("b", "-low\n+high\n");
    project.write("a", "low\n").write("none", "").write("yes", "true\n").write("components/Steps.md", steps);
    project.shell("xmd -e '<Steps />' --history ../h --answers none").fails(1, "");
    assert_has(
        &project.shell("xmd -e '<Steps />' --history ../h --answers yes").fails(1, "`b` cannot be edited").stderr,
        "Steps.md",
    );
    assert!(!project.path("log").exists());
    project.write("b", "low\n").shell("xmd -e '<Steps />' --history ../h --answers yes").ok();
    assert_eq!([project.read("a"), project.read("b")], ["high\n", "high\n"]);
}
