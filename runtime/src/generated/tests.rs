use std::cell::RefCell;
use std::sync::Arc;

use futures_util::FutureExt;
use proptest::prelude::*;
use serde_json::json;
use tokio_util::task::TaskTracker;

use super::*;
use crate::base::{EffectError, Refusal, RefusalKind, Workers};
use crate::files::{Change, Excerpt, Lookups, Match};
use crate::protocol::{
    Capability, ChangeEffects, ChangeRequest, EffectResult, Evaluation, InspectRequest, Limits, Observation, Profile,
    Read, ReadEffects, ReadRequest, Selection, SyntaxRequest,
};

/// Answers every read with the same text, and notes what it is asked to do.
struct Recording<'a> {
    text: &'a str,
    done: RefCell<Vec<String>>,
}

#[async_trait::async_trait(?Send)]
impl ReadEffects for Recording<'_> {
    async fn read(&self, ReadRequest { read, access, .. }: ReadRequest) -> EffectResult<Arc<Observation>> {
        assert!(access.generated);
        self.done.borrow_mut().push("read".into());
        let text = self.text.to_owned();
        Ok(Arc::new(match read {
            Read::File { .. } | Read::Outline { .. } => Observation::File(Excerpt::from_nowhere(text)),
            Read::Git(_) => Observation::Git(crate::files::GitValue::Diff(text).into()),
            Read::Glob { .. } => Observation::Glob(vec![text, "b".into()]),
            Read::Grep(_) => Observation::Grep(vec![Match {
                path: "a".into(),
                line: 9,
                text,
                context: None,
                key_material: false,
                summary: None,
            }]),
        }))
    }

    async fn inspect(&self, _: InspectRequest) -> EffectResult<Lookups> {
        Ok(Lookups::new())
    }

    async fn syntax(&self, request: SyntaxRequest) -> EffectResult<Arc<Observation>> {
        assert!(request.selection.is_some());
        self.done.borrow_mut().push("read".into());
        Ok(Arc::new(Observation::Syntax(self.text.to_owned())))
    }
}

#[async_trait::async_trait(?Send)]
impl ChangeEffects for Recording<'_> {
    async fn change(&self, ChangeRequest { change, access, .. }: ChangeRequest) -> EffectResult<()> {
        assert!(access.generated);
        self.done.borrow_mut().push(match change {
            Change::Write { text, .. } => format!("write {text}"),
            Change::Delete(_) => "delete".into(),
            other => panic!("generated text caused {other:?}"),
        });
        Ok(())
    }
}

/// The outcome of `request` where every read finds `text`, and what was done on the way.
fn run(request: &str, allow: &[&str], text: &str, bound: Option<usize>) -> (Result<Evaluation, Refusal>, Vec<String>) {
    let allow: Vec<String> = allow.iter().map(ToString::to_string).collect();
    let selection = Selection::of(&Profile::standard().admit("search", [Capability::Grep]), &allow).unwrap();
    let world = Recording { text, done: RefCell::default() };
    let workers = Workers::new(Arc::new(|work| work()), TaskTracker::new());
    let context = Context {
        reads: &world,
        changes: Some(&world),
        vocabulary: Arc::default(),
        workers: &workers,
        selection: &selection,
        directory: &None,
    };
    let outcome = evaluate(request.into(), Limits { bytes: bound, ..Limits::NONE }, context).now_or_never().unwrap();
    (EffectError::split(outcome).unwrap(), world.done.take())
}

#[test]
fn one_fault_anywhere_refuses_all_with_nothing_read() {
    let unauthorized = [
        "<File path=\"a\">b</File>",
        "<File.Delete path=\"a\" />",
        "<Grep pattern=\"a\" />",
        "<Fetch url=\"https://example.com\" />",
        "<Let as=\"a\" value={1} />",
        "<If condition={false}></If>",
        "<Evaluate text=\"a\" allow={['write']} />",
        "<Plan>a</Plan>",
        "<Mine />",
        "```sh exec\n```",
        "```js eval\n```",
        "```sh misspelt exec\n```",
        "<File path={a} />",
        "<File path={'a' + 'b'} path=\"a\" />",
        "<File path={`${1}`} />",
        "<File {...{ path: 'a' }} />",
        "<File path=\"/a\" />",
        "<File path=\"a/../../b\" />",
        "<Glob include={['../*']} />",
    ];
    let too_deep = "<A>".repeat(257) + &"</A>".repeat(257);
    let malformed = [
        "<File />",
        "<File path=a />",
        "<File path=\"a\">",
        "<File path={1} />",
        "<File path=\"a\" mode=\"b\" />",
        "<File path=\"a\" lines=\"0\" />",
        "<File path=\"a\" as={'b'} />",
        "<Glob include={[]} />",
        "<Glob include={['[']} />",
        "<Glob include={['*']}></Glob>",
        "<Syntax names={[]} />",
        "<Syntax names={['Nope']} />",
        "<Syntax names={['File', 'File']} />",
        &too_deep,
    ];
    for (kind, faults) in [(RefusalKind::Unauthorized, &unauthorized[..]), (RefusalKind::Malformed, &malformed)] {
        for fault in faults {
            let (outcome, done) = run(&format!("<File path=\"a\" />\n{fault}"), &["read"], "", None);
            let refusal = outcome.expect_err(fault);
            assert_eq!((refusal.kind, done.len()), (kind, 0), "{fault}");
            assert!(refusal.message.starts_with("line 2, at "), "{refusal}");
        }
    }
}

#[test]
fn admitted_text_renders_with_its_own_captures_alone() {
    let text = "<Mine /> {f}";
    for (request, output, reads) in [
        (
            "---\na: 1\n---\n{meta.a} {props.b} Vec<T> `<Mine />`",
            "---\na: 1\n---\n{meta.a} {props.b} Vec<T> `<Mine />`",
            0,
        ),
        ("<File path='a' lines={\"1-2\"} />", text, 1),
        ("{f}<File path=\"a\" as=\"f\" />\\{f}{f}", "{f}{f}<Mine /> {f}", 1),
        ("<Glob include={[`*`, /* all */ '**',]} /><Glob include={['*']} gitignore as=\"g\" />{g.length}", "2", 2),
    ] {
        let evaluation = run(request, &["read"], text, None).0.unwrap();
        assert_eq!((evaluation.output.as_str(), evaluation.observations.len()), (output, reads));
    }
}

#[test]
fn each_table_admits_its_own_forms_and_writes_are_not_observed() {
    let request = "<File path=\"a\">(<File path=\"b\" />)</File><File.Delete path=\"b\" />";
    let (outcome, done) = run(request, &["write"], "hi", None);
    assert_eq!((outcome.unwrap_err().kind, done.len()), (RefusalKind::Unauthorized, 0));
    let (outcome, done) = run(request, &["read", "write"], "hi", None);
    assert_eq!(json!(outcome.unwrap()), json!({"observations": [{"name": "File", "value": "hi"}], "output": ""}));
    assert_eq!(done, ["read", "write (hi)", "delete"]);
}

const AWKWARD: &str = "[\\x00-\\x1f\"\\\\a-z é🚢\u{2028}]{0,12}";
const STEP: &str =
    r#"<(File path="a"|Glob include=\{\["\*"\]\}|Grep pattern="a"|Syntax)( as="[ab]")? />|\{[ab](\.length)?\}"#;

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_bound_of_exactly_the_encoded_size_passes_and_one_less_does_not(
        parts in prop::collection::vec(prop_oneof![AWKWARD, STEP], 0..10),
        text in AWKWARD,
    ) {
        let within = |bound| run(&parts.concat(), &["read", "search"], &text, bound).0;
        let encoded = serde_json::to_string(&within(None).unwrap()).unwrap();
        prop_assert_eq!(&serde_json::to_string(&within(Some(encoded.len())).unwrap()).unwrap(), &encoded);
        prop_assert_eq!(within(Some(encoded.len() - 1)).unwrap_err().kind, RefusalKind::Overflow);
    }
}
