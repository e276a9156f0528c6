//! The bounded result, to the byte, and the two operations as a host uses them.

use std::time::Duration;

use serde_json::json;
use xmd_actors::{Failure, Job, Limits, RefusalKind};

use crate::support::*;

const BOUND: usize = 65_536;

#[test]
fn pi11_the_bound_counts_encoded_bytes_of_captured_values() {
    let encoded = |text: &str| json!({"observations": [{"name": "File", "value": text}], "output": ""}).to_string();
    on_both_surfaces(|scene| {
        for unit in ["x", "é🚢", "\"\n\u{1}"] {
            let start = format!("FIRST{}", unit.repeat(5000));
            let fits = start.clone() + &"x".repeat(BOUND - encoded(&start).len());
            let played = scene(&[r#"<File path="over" as="t" />"#, r#"<File path="fits" as="t" />"#, PLAN]);
            let played = played.file("fits", &fits).file("over", &(fits.clone() + "x")).play();
            assert_eq!((played.refusal(1), played.line(2)), ("overflow".into(), encoded(&fits).as_str()));
            assert_eq!(played.line(2).len(), BOUND);
            assert!(
                !played.prompts[1].contains("FIRST")
                    && !played.records("plan_information")[0].to_string().contains("FIRST")
            );
        }
    });
}

#[test]
fn pi11_prose_paths_and_printed_text_all_count() {
    let request = |padding: usize| {
        format!("{}<Glob include={{[\"é/*\"]}} as=\"p\" />{{p}}<File path=\"é/1\" />", "x".repeat(padding))
    };
    on_both_surfaces(|scene| {
        let play = |padding| scene(&[&request(padding), PLAN]).file("é/1", "ü\n").file("é/\"2", "").play();
        let room = BOUND - play(0).line(1).len();
        assert_eq!(play(room).line(1).len(), BOUND);
        assert_eq!(play(room + 1).refusal(1), "overflow");
    });
}

#[test]
fn a_host_wraps_an_evaluation_in_limits_that_nest() {
    let evaluate =
        |text: &'static str, limits| Scene::of(move |project| Job::evaluate(project, text, &["read"], limits)).play();
    let kind =
        |played: &Played| if let Failure::Refused(refusal) = played.failure() { Some(refusal.kind) } else { None };
    let (short, long) = (Duration::from_secs(2), Duration::from_secs(50));

    assert_eq!(evaluate("hi", Limits::NONE.bounded_result(33)).outcome.unwrap().evaluation.unwrap().output, "hi");
    for limits in [
        Limits::NONE.bounded_result(32).bounded_result(99),
        Limits::NONE.bounded_result(99).deadline(long).bounded_result(32),
    ] {
        assert_eq!(kind(&evaluate("hi", limits)), Some(RefusalKind::Overflow));
    }
    for limits in
        [Limits::NONE.deadline(short).deadline(long), Limits::NONE.deadline(long).bounded_result(99).deadline(short)]
    {
        let played = evaluate(r#"<File path="stalls" />"#, limits);
        assert_eq!((kind(&played), played.seconds_at("read stopped")), (Some(RefusalKind::Timeout), 3));
    }
}

#[tokio::test]
async fn a_hosts_evaluation_is_gated_unless_it_opts_out() {
    let (project, host) = (Project::new(), xmd_actors::Host::new().unwrap());
    let job = || Job::evaluate(project.write("a.md", token()).path(""), READ, &["read"], Limits::NONE);
    assert!(matches!(host.start(job()).outcome().await, Err(Failure::Secret { .. })));
    assert!(host.start(job().secret_detection(false)).outcome().await.is_ok());
}

#[tokio::test]
async fn a_secret_in_a_hosts_generated_text_is_written_nowhere() {
    let (project, host) = (Project::new(), xmd_actors::Host::new().unwrap());
    let text = format!("<File path=\"a.md\">{}</File>", token());
    let outcome = host.start(Job::evaluate(project.path(""), &text, &["write"], Limits::NONE)).outcome().await;
    assert!(matches!(outcome, Err(Failure::Secret { .. })), "{outcome:?}");
    assert!(!project.path("a.md").exists());
}
