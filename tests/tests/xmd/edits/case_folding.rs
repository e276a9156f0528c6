//! Changes on a disk that folds case, as a Mac's does. Files in memory stand in for one.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use xmd_actors::agents::Script;
use xmd_actors::files::{
    AccessPolicy, CancellationToken, Excerpt, FileChange, FileEntry, FileError, FileKind, FileReader, FileVersion,
    Files, Lookup, PathCollector, Presence, TextCollector, WorkspacePath,
};
use xmd_actors::questions::{Answer, ApproveDrafts, Question, Questions, Unanswered};
use xmd_actors::stores::MemoryStore;
use xmd_actors::{Host, Job, Preview, async_trait};

use super::{ASK, create, edit};
use crate::support::{Project, assert_has};

type Texts = BTreeMap<String, String>;

#[derive(Clone)]
struct Folding(Arc<Mutex<Texts>>);

impl Folding {
    fn new() -> Self {
        Self(Arc::new(Mutex::new(texts(&[("button.tsx", "low\n")]))))
    }

    fn texts(&self) -> Texts {
        self.0.lock().unwrap().clone()
    }

    fn stored(&self, path: &str) -> Option<(String, String)> {
        self.texts().into_iter().find(|(name, _)| name.eq_ignore_ascii_case(path))
    }
}

fn texts(files: &[(&str, &str)]) -> Texts {
    files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect()
}

fn text_of(version: &FileVersion) -> String {
    String::from_utf8(version.content.to_vec()).unwrap()
}

#[async_trait]
impl Files for Folding {
    fn scope(&self) -> String {
        "folding".into()
    }

    fn reader(&self) -> Box<dyn FileReader> {
        Box::new(self.clone())
    }

    /// Like the disk, it goes by the name that it is given, and an existing file keeps its own.
    async fn apply(&self, path: &WorkspacePath, change: FileChange, _: AccessPolicy) -> Result<(), FileError> {
        let name = self.stored(path.as_str()).map_or(path.to_string(), |(name, _)| name);
        let mut files = self.0.lock().unwrap();
        files.remove(&name);
        let name = if change.moved_from.is_some() { change.path } else { name };
        files.extend(change.after.map(|after| (name, text_of(&after))));
        Ok(())
    }
}

#[async_trait]
impl FileReader for Folding {
    async fn read(&self, mut text: TextCollector, _: &CancellationToken) -> Result<Excerpt, FileError> {
        let _ = text.push(self.stored(text.path().as_str()).unwrap().1.as_bytes())?;
        Ok(text.finish()?)
    }

    async fn glob(&self, paths: PathCollector, _: &CancellationToken) -> Result<Vec<String>, FileError> {
        Ok(paths.finish()?)
    }

    async fn inspect(
        &self,
        paths: Vec<WorkspacePath>,
        _: u64,
        _: AccessPolicy,
        _: &CancellationToken,
    ) -> Result<Vec<Lookup>, FileError> {
        let mut planned = HashMap::new();
        let look_up = |path: &WorkspacePath| {
            let asked = path.as_str();
            let mut entry = match self.stored(asked) {
                Some((name, text)) => {
                    FileEntry::new(name, Presence::Read(FileVersion::new(FileKind::Regular, text.as_bytes())))
                }
                None => {
                    FileEntry::new(&*planned.entry(asked.to_lowercase()).or_insert(asked.to_owned()), Presence::Missing)
                }
            };
            entry.other_spelling = (entry.path != asked).then(|| asked.to_owned());
            Lookup::Found(entry)
        };
        Ok(paths.iter().map(look_up).collect())
    }
}

#[derive(Default)]
struct Previews(Mutex<Preview>);

#[async_trait]
impl Questions for Previews {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        let Some(review) = &question.review else { return Ok(Answer::Value(true.into())) };
        *self.0.lock().unwrap() = review.preview.clone();
        ApproveDrafts.ask(question).await
    }
}

const RESPELL: &str = "<File.Move path=\"button.tsx\" to=\"Button.tsx\" />\n";
const DELETE: &str = "<File.Delete path=\"button.tsx\" />\n";

#[tokio::test]
async fn the_preview_and_the_run_go_by_the_stored_name() {
    let (project, host) = (Project::new(), Host::new().unwrap());
    let raise = |path| edit(path, "-low\n+high\n");
    let cases: [(String, &[_]); 6] = [
        (RESPELL.into(), &[("Button.tsx", "low\n")]),
        (format!("{RESPELL}{}", raise("Button.tsx")), &[("Button.tsx", "high\n")]),
        (format!("{}{RESPELL}", raise("BUTTON.tsx")), &[("Button.tsx", "high\n")]),
        (raise("Button.tsx") + &edit("button.tsx", " high\n+er\n"), &[("button.tsx", "high\ner\n")]),
        (format!("{DELETE}{}", create("Button.tsx", "", "new\n")), &[("Button.tsx", "new\n")]),
        (format!("{DELETE}{}{}", create("New", "", "low\n"), raise("new")), &[("New", "high\n")]),
    ];
    for (steps, expected) in cases {
        let (files, previews, plan) = (Folding::new(), Arc::new(Previews::default()), format!("# T\n{steps}"));
        let planning = Job::plan(project.path(""), "Go").agent(Arc::new(Script::new([plan.as_str()])));
        host.start(planning.files(Arc::new(files.clone())).questions(previews.clone())).outcome().await.unwrap();
        let mut promised = files.texts();
        for change in &previews.0.lock().unwrap().changes {
            promised.remove(change.moved_from.as_ref().unwrap_or(&change.path));
            promised.extend(change.after.as_ref().map(|after| (change.path.clone(), text_of(after))));
        }
        host.start(Job::run(project.path(""), "plan.md", &plan).files(Arc::new(files.clone())))
            .outcome()
            .await
            .unwrap();
        assert_eq!([promised, files.texts()], [texts(expected), texts(expected)], "{steps}");
    }
}

#[tokio::test]
async fn writing_one_spelling_and_deleting_the_other_is_refused() {
    let (project, host) = (Project::new(), Host::new().unwrap());
    for write in ["<File path=\"Button.tsx\">new</File>\n".into(), create("Button.tsx", "", "new\n")] {
        let files = Folding::new();
        let job = Job::run(project.path(""), "plan.md", write + DELETE).files(Arc::new(files.clone()));
        assert_has(&format!("{:?}", host.start(job).outcome().await.unwrap_err()), "use `<File.Move>`");
        assert_eq!(files.texts(), Folding::new().texts());
    }
    // The preview cannot follow a computed text, so here the run itself refuses.
    let (files, copy) = (Folding::new(), r#"<File path="button.tsx" as="t" /><File path="Button.tsx">{t}</File>"#);
    let job = Job::run(project.path(""), "plan.md", format!("{copy}{DELETE}")).files(Arc::new(files.clone()));
    assert_has(&host.start(job).outcome().await.unwrap_err().to_string(), "use `<File.Move>`");
    assert_eq!(files.texts(), Folding::new().texts());
}

#[tokio::test]
async fn a_history_goes_on_after_a_change_of_case_wherever_it_stopped() {
    let (project, host, files) = (Project::new(), Host::new().unwrap(), Folding::new());
    let run = |history: Arc<MemoryStore>| {
        let job = Job::run(project.path(""), "plan.md", format!("{RESPELL}{ASK}")).files(Arc::new(files.clone()));
        host.start(job.history(history).questions(Arc::new(Previews::default())))
    };
    let history = Arc::new(MemoryStore::default());
    run(history.clone()).outcome().await.unwrap();
    let records = String::from_utf8(history.contents()).unwrap();
    for next in ["file_move", "answer"] {
        let cut = &records[..records.find(&format!("{{\"type\":\"{next}\"")).unwrap()];
        run(Arc::new(MemoryStore::holding(cut))).outcome().await.unwrap();
        assert_eq!(files.texts(), texts(&[("Button.tsx", "low\n")]));
    }
}
