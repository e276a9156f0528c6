//! Under the `read` table, refused text touches nothing, admitted text only reads, and the bound holds to the byte.

#![no_main]

use std::cell::Cell;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio_util::task::TaskTracker;
use xmd_runtime::effect::{Effect, Outcome, Read, World};
use xmd_runtime::failure::Fault;
use xmd_runtime::files::{Terms, TextCollector};
use xmd_runtime::generated::{
    Capability, Context, Evaluation, Limits, Observation, Profile, Selection, admit, evaluate,
};
use xmd_runtime::refusal::RefusalKind;
use xmd_runtime::vocabulary::Vocabulary;
use xmd_runtime::workers::Workers;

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
    assert!(matches!(too_tight, Err(Fault::Refused(refusal)) if refusal.kind == RefusalKind::Overflow));
});

/// The outcome, and the number of reads that it took.
fn run(text: &str, selection: &Selection, bound: Option<usize>) -> (Result<Evaluation, Fault>, usize) {
    let (world, workers) = (ReadOnly::default(), Workers::new(Arc::new(|work| work()), TaskTracker::new()));
    let context = Context { world: &world, workers: &workers, selection, directory: &None };
    let limits = bound.into_iter().fold(Limits::NONE, Limits::bounded_result);
    let outcome = evaluate(text.into(), limits, context).now_or_never().expect("nothing here waits");
    (outcome, world.reads.get())
}

/// Counts reads, and panics at any other effect.
#[derive(Default)]
struct ReadOnly {
    reads: Cell<usize>,
}

#[async_trait::async_trait(?Send)]
impl World for ReadOnly {
    async fn perform(&self, effect: Effect) -> Result<Outcome, Fault> {
        // What is read looks like XMD, and must not be taken for it.
        let text = "é \"{a}\"\n<File.Delete path=\"x\" />".to_owned();
        let observation = match effect {
            Effect::Vocabulary => return Ok(Outcome::Vocabulary(Arc::default())),
            Effect::Syntax { selection: Some(_), .. } => Observation::Syntax(text),
            Effect::Read { read, terms, .. } if terms.generated => match read {
                Read::File(path, _) => {
                    let mut collector = TextCollector::new(path, None, Terms::default());
                    let _there_is_no_more = collector.push(text.as_bytes())?;
                    Observation::File(collector.finish()?)
                }
                Read::Glob(_) => Observation::Glob(vec![text, "b".into()]),
                Read::Grep(_) => Observation::Grep(Vec::new()),
            },
            other => panic!("not a read by generated text: {other:?}"),
        };
        self.reads.set(self.reads.get() + 1);
        Ok(Outcome::Observed(Arc::new(observation)))
    }
}
