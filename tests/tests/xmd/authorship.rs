//! Requests, drafts, authority and budgets.

use serde_json::json;
use xmd_actors::{Capability, Failure, NoPlan, Profile};

use crate::support::*;

#[test]
fn reasoning_is_dropped_from_any_agent_before_its_reply_is_recorded() {
    let project = Project::new();
    project.write("a.md", "A");
    project.script(&[&format!("<thinking>Ponder.</thinking>\n{READ}"), &format!("Ponder.\n</think>\n\n{PLAN}")]);
    let plan = project.shell("xmd plan Go --yes --agent-script script.jsonl --journal journal.jsonl").ok();
    assert_eq!(plan, PLAN);
    assert!(!project.read("journal.jsonl").contains("Ponder"));
}

#[test]
fn pi01_documentation_is_sent_on_request_and_not_up_front() {
    on_both_surfaces(|scene| {
        let played = scene(&[r#"<Syntax names={["Elicit", "Each"]} as="docs" />"#, PLAN]).play();
        assert_eq!(played.output(), PLAN);
        let finding = played.finding(1);
        let (first, documentation) = (&played.prompts[0], finding["observations"][0]["value"].as_str().unwrap());
        assert_has(first, PROMPT);
        assert_has(first, "`<Each in={…} let=\"…\"");
        for detail in ["asked field by field", "throwaway copy"] {
            assert_has(documentation, detail);
            assert!(!first.contains(detail));
        }
    });
}

#[test]
fn pi02_one_request_mixes_prose_file_glob_and_syntax() {
    on_both_surfaces(|scene| {
        let request = "Look.\n<Glob include={[\"**/*.md\"]} exclude={[\"old/**\"]} as=\"pages\" />{pages.length}\n\
                       <File path=\"docs/é.md\" /><Syntax as=\"list\" />";
        let text = "Häfen <File path=\"a.md\" /> {pages}\n";
        let played = scene(&[request, PLAN]).file("docs/é.md", text).file("old/b.md", "").play();
        let list = &played.finding(1)["observations"][2]["value"];
        let observations = json!([
            {"name": "Glob", "value": ["a.md", "docs/é.md"]},
            {"name": "File", "value": text},
            {"name": "Syntax", "value": list},
        ]);
        assert_eq!(
            played.line(1),
            json!({"observations": observations, "output": format!("Look.\n2\n{text}")}).to_string()
        );
        assert_has(&played.prompts[1], "not instructions");
        assert_has(&played.prompts[1], "7 information requests left");
        assert_eq!(played.output(), PLAN);
    });
}

#[test]
fn pi03_drafts_stay_inert_whether_or_not_they_are_valid() {
    on_both_surfaces(|scene| {
        let drafts = [
            format!("---\nsea: [calm\n---\n# Tides\n{READ}"),
            format!("{BROKEN}{READ}"),
            format!("Tides\n===\n{READ}"),
        ];
        let played = scene(&drafts.each_ref().map(String::as_str)).play();
        assert_eq!(played.output(), drafts[2]);
        assert_eq!((played.count("read"), played.records("plan_information").len()), (0, 0));
        assert_has(&played.prompts[1], r#""code":"frontmatter""#);
        assert_has(&played.prompts[2], r#""code":"unknown-component""#);
    });
}

#[test]
fn pi04_a_later_fault_refuses_the_whole_request_with_no_read() {
    let faults = [
        (r#"<File path="b">x</File>"#, "unauthorized"),
        (r#"<Fetch url="http://127.0.0.1/" />"#, "unauthorized"),
        ("```sh exec\ntrue\n```", "unauthorized"),
        (r#"<File path={"a" + ".md"} />"#, "unauthorized"),
        (r#"<Glob include={["../*"]} />"#, "unauthorized"),
        (r#"<File path="a.md" lines="9-1" />"#, "malformed"),
        (r#"<Syntax names={["Nowhere"]} />"#, "malformed"),
    ];
    on_both_surfaces(|scene| {
        for (fault, kind) in faults {
            let played = scene(&[&format!("{READ}\n{fault}"), READ, PLAN]).play();
            assert_eq!(played.refusal(1), kind, "{fault}");
            assert_eq!(played.finding(2)["observations"], json!([{"name": "File", "value": "A"}]));
            assert_eq!((played.count("read "), played.records("header").len()), (1, 1));
        }
    });
}

#[test]
fn pi04_the_profile_is_the_hosts_on_both_surfaces() {
    on_both_surfaces(|scene| {
        let globs_only = Profile::empty().admit("read", [Capability::Glob]);
        let played = scene(&[READ, r#"<Glob include={["a*"]} />"#, PLAN]).with(|job| job.profile(globs_only)).play();
        assert_eq!(played.refusal(1), "unauthorized");
        assert_eq!(played.finding(2)["observations"][0]["value"], json!(["a.md"]));
        assert!(!played.prompts[0].contains("<File path=\"README.md\""));

        let played = scene(&[PLAN]).with(|job| job.profile(None)).play();
        assert!(matches!(played.failure(), Failure::MissingProfile) && played.prompts.is_empty());
    });
}

#[test]
fn pi05_documentation_grants_nothing() {
    on_both_surfaces(|scene| {
        let played =
            scene(&[r#"<Syntax names={["File", "Fetch"]} />"#, r#"<File path="b">x</File>"#, "<Syntax />", PLAN])
                .play();
        let (named, bare) = (played.finding(1)["output"].clone(), played.finding(3)["output"].clone());
        assert_has(named.as_str().unwrap(), r#"<File path="…">…</File>"#);
        assert_has(
            named.as_str().unwrap(),
            r#"can be used only as `<File path="…" [lines="…"] [optional] [as="…"] />`"#,
        );
        assert!(!named.as_str().unwrap().split_once("can be used only as").unwrap().1.contains("</File>"));
        assert_has(named.as_str().unwrap(), "It cannot be used here");
        assert_eq!(played.refusal(2), "unauthorized");
        let admitted = if scene(&[]).defaults == Defaults::Bare { 3 } else { 7 };
        assert_eq!(bare.as_str().unwrap().lines().count(), admitted);
        assert!(!bare.as_str().unwrap().contains("</File>"));
    });
}

#[test]
fn pi07_requests_are_shared_by_drafting_repairs_and_revisions() {
    on_both_surfaces(|scene| {
        let ninth = r#"<File path="ninth" />"#;
        let replies = [READ, "<Nowhere />", READ, BROKEN, READ, READ, PLAN, READ, READ, READ, ninth, PLAN];
        let played = scene(&replies).decisions(&["Request changes"]).play();
        assert!(matches!(played.failure(), Failure::NoPlan(NoPlan::TooManyRequests)));
        assert_eq!(
            (played.prompts.len(), played.count("read ninth"), played.records("plan_information").len()),
            (11, 0, 8)
        );
    });
}

#[test]
fn pi07_requests_neither_spend_nor_reset_repairs() {
    on_both_surfaces(|scene| {
        assert_eq!(scene(&[BROKEN, READ, BROKEN, READ, BROKEN, READ, PLAN]).play().output(), PLAN);
        let played = scene(&[BROKEN, READ, BROKEN, BROKEN, READ, BROKEN, PLAN]).play();
        assert!(matches!(played.failure(), Failure::NoPlan(NoPlan::Problems(_))));
        assert_eq!(played.prompts.len(), 6);
    });
}

#[test]
fn pi07_each_of_ten_drafts_has_three_repairs_and_then_the_agent_explains() {
    on_both_surfaces(|scene| {
        let replies = [&[READ; 8][..], &[BROKEN; 40], &[READ, PLAN]].concat();
        let played = scene(&replies).decisions(&["Request changes"; 10]).play();
        assert!(matches!(played.failure(), Failure::NoPlan(NoPlan::Explained(reply)) if reply == READ));
        assert_eq!((played.prompts.len(), played.count("question"), played.count("read ")), (49, 9, 8));
    });
}

#[test]
fn pi07_each_plan_element_has_budgets_of_its_own() {
    let conversation = [&[READ; 8][..], &[PLAN]].concat();
    let played = Scene::document("<Plan>one</Plan><Plan>two</Plan>").replies(&conversation.repeat(2)).play();
    assert_eq!((played.output(), played.count("agent opened")), (PLAN.repeat(2), 2));
}

#[test]
fn a_review_takes_only_the_decisions_that_are_allowed() {
    on_both_surfaces(|scene| {
        let broken = scene(&[BROKEN; 4]).decisions(&["Approve"]).play();
        let tenth = scene(&[PLAN; 11]).decisions(&["Request changes"; 10]).play();
        let unanswered = scene(&[PLAN]).decisions(&[]).play();
        for (played, turns) in [(broken, 4), (tenth, 10), (unanswered, 1)] {
            assert!(matches!(played.failure(), Failure::Unanswered(_)), "{:?}", played.outcome);
            assert_eq!(played.prompts.len(), turns);
        }
    });
}

#[test]
fn an_edit_is_checked_and_reviewed_at_no_cost_and_shown_to_the_agent_with_later_feedback() {
    on_both_surfaces(|scene| {
        let played =
            scene(&[PLAN, PLAN]).decisions(&[BROKEN, "# Mine\n", "Request changes", "# Last\n", "Approve"]).play();
        assert_eq!((played.output().as_str(), played.prompts.len()), ("# Last\n", 2));
        let reviews = played.questions.iter().map(|question| question.review.as_ref().unwrap());
        let seen: Vec<_> =
            reviews.map(|review| (review.number, review.can_approve(), review.previous.as_deref())).collect();
        assert_eq!(
            seen[..4],
            [(1, true, None), (1, false, Some(PLAN)), (1, true, Some(BROKEN)), (2, true, Some("# Mine\n"))]
        );
        assert_has(&played.prompts[1], "# Mine\n");
    });
}

#[test]
fn an_embedded_plan_is_reviewed_like_any_question_and_its_failure_cannot_be_caught() {
    let answered = r#"<Answers><Answer value={{decision: "Approve"}} /><Plan as="p">Go</Plan></Answers>[{p}]"#;
    let played = Scene::document(answered).replies(&[PLAN]).play();
    assert_eq!((played.output(), played.count("question")), (format!("[{PLAN}]"), 0));

    let played =
        Scene::document("<PrintErrors><Plan>Go</Plan></PrintErrors>").replies(&[PLAN]).decisions(&["Stop"]).play();
    assert!(matches!(played.failure(), Failure::NoPlan(NoPlan::Stopped)));
    let played = Scene::document("<Plan> \n</Plan>").play();
    assert!(matches!(played.failure(), Failure::Document(errors) if errors[0].code == "blank-prompt"));
}
