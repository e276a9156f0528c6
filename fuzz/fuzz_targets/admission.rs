//! Under the `read` table, refused text touches nothing, admitted text only reads, and the bound holds to the byte.

#![no_main]

use std::cell::Cell;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio_util::task::TaskTracker;
use xmd_runtime::base::{EffectError, RefusalKind, Workers};
use xmd_runtime::catalog::Vocabulary;
use xmd_runtime::files::{AccessPolicy, Lookups, TextCollector};
use xmd_runtime::generated::{Context, admit, evaluate};
use xmd_runtime::protocol::{
    Capability, EffectResult, Evaluation, InspectRequest, Limits, Observation, Profile, Read, ReadEffects, ReadRequest,
    Selection, SyntaxRequest,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let selection = Selection::of(&Profile::standard().admit("read", [Capability::Grep]), &["read".into()]).unwrap();
    let (outcome, reads) = run(text, &selection, None);
    if let Err(refusal) = admit(text.into(), &selection, &Vocabulary::default()) {
        assert!(matches!(refusal.kind, RefusalKind::Malformed | RefusalKind::Unauthorized));
        assert!(outcome.is_err() && reads == 0);
        return;
    }
    let evaluation = outcome.expect("admitted text runs");
    assert_eq!(evaluation.observations.len(), reads);
    let size = serde_json::to_string(&evaluation).unwrap().len();
    assert!(run(text, &selection, Some(size)).0.is_ok());
    let (too_tight, _) = run(text, &selection, Some(size - 1));
    assert!(matches!(too_tight, Err(EffectError::Refused(refusal)) if refusal.kind == RefusalKind::Overflow));
});

/// The outcome, and the number of reads that it took.
fn run(text: &str, selection: &Selection, bound: Option<usize>) -> (EffectResult<Evaluation>, usize) {
    let (world, workers) = (ReadOnly::default(), Workers::new(Arc::new(|work| work()), TaskTracker::new()));
    let context = Context {
        reads: &world,
        changes: None,
        vocabulary: Arc::default(),
        workers: &workers,
        selection,
        directory: &None,
    };
    let limits = bound.into_iter().fold(Limits::NONE, Limits::bounded_result);
    let outcome = evaluate(text.into(), limits, context).now_or_never().expect("nothing here waits");
    (outcome, world.reads.get())
}

/// Counts reads, and panics at one that does not come as generated text's.
#[derive(Default)]
struct ReadOnly {
    reads: Cell<usize>,
}

/// What is read looks like XMD, and must not be taken for it.
const CONTENT: &str = "é \"{a}\"\n<File.Delete path=\"x\" />";

#[async_trait::async_trait(?Send)]
impl ReadEffects for ReadOnly {
    async fn read(&self, request: ReadRequest) -> EffectResult<Arc<Observation>> {
        assert!(request.access.generated);
        self.reads.set(self.reads.get() + 1);
        Ok(Arc::new(match request.read {
            Read::File { path, .. } => {
                let mut collector = TextCollector::new(path, None, AccessPolicy::default());
                let _there_is_no_more = collector.push(CONTENT.as_bytes())?;
                Observation::File(collector.finish()?)
            }
            Read::Glob { .. } => Observation::Glob(vec![CONTENT.into(), "b".into()]),
            Read::Outline { .. } => Observation::MissingFile,
            Read::Git(_) => unreachable!("the profile does not admit it"),
            Read::Grep(_) => Observation::Grep(Vec::new()),
        }))
    }

    async fn inspect(&self, request: InspectRequest) -> EffectResult<Lookups> {
        assert!(request.access.generated && request.max_bytes == 0);
        Ok(Lookups::new())
    }

    async fn syntax(&self, request: SyntaxRequest) -> EffectResult<Arc<Observation>> {
        assert!(request.selection.is_some());
        self.reads.set(self.reads.get() + 1);
        Ok(Arc::new(Observation::Syntax(CONTENT.into())))
    }
}
