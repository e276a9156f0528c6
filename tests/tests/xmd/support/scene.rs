//! A workspace, scripted replies and answers, played through the real actors.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::runtime::Builder;
use tokio::time::Instant;
use xmd_actors::questions::{Answer, Question};
use xmd_actors::stores::MemoryStore;
use xmd_actors::{Event, Failure, Finished, Host, Job, Profile, Project};

use super::PROMPT;
use super::fakes::{Fake, Stage};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Surface {
    Plan,
    Run,
}

/// What a job has before a test adjusts it. The planning invariants hold under both.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Defaults {
    /// Those of a bare job.
    Bare,
    /// Those that the command line gives with no flag.
    CommandLine,
}

impl Defaults {
    fn apply(self, job: Job) -> Job {
        match self {
            Self::Bare => job,
            Self::CommandLine => job.profile(Profile::searching()).briefing(true),
        }
    }
}

/// On each surface, the test is played under each of the [`Defaults`].
pub fn on_both_surfaces(test: impl Fn(&dyn Fn(&[&str]) -> Scene)) {
    for surface in [Surface::Plan, Surface::Run] {
        for defaults in [Defaults::Bare, Defaults::CommandLine] {
            println!("on the {surface:?} surface, with the {defaults:?} defaults");
            test(&|replies| Scene { defaults, ..Scene::on(surface, replies) });
        }
    }
}

type Adjustment = Box<dyn FnOnce(Job) -> Job>;

pub struct Scene {
    pub surface: Surface,
    pub defaults: Defaults,
    stage: Stage,
    prompt: String,
    project: Project,
    job: Option<Box<dyn FnOnce(Project) -> Job>>,
    adjustments: Vec<Adjustment>,
}

impl Scene {
    /// The workspace starts with `a.md`, and every scene keeps a history.
    pub fn on(surface: Surface, replies: &[&str]) -> Self {
        let stage = Stage {
            files: [("a.md".into(), "A".into()), ("sticky".into(), String::new()), ("slow".into(), "late".into())]
                .into(),
            scope: "memory:harbour".into(),
            replies: Mutex::new(replies.iter().map(|reply| reply.to_string()).collect()),
            ..Stage::default()
        };
        let project = Project::new(".").search_path(Vec::<PathBuf>::new());
        Self {
            surface,
            defaults: Defaults::Bare,
            stage,
            prompt: PROMPT.into(),
            project,
            job: None,
            adjustments: Vec::new(),
        }
    }

    pub fn of(job: impl FnOnce(Project) -> Job + 'static) -> Self {
        Self { job: Some(Box::new(job)), ..Self::on(Surface::Run, &[]) }
    }

    pub fn document(text: &str) -> Self {
        let text = text.to_owned();
        Self::of(|project| Job::run(project, "doc.md", text))
    }

    pub fn replies(self, replies: &[&str]) -> Self {
        self.stage.replies.lock().unwrap().extend(replies.iter().map(|reply| reply.to_string()));
        self
    }

    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.stage.files.insert(path.into(), text.into());
        self
    }

    pub fn prompt(self, prompt: &str) -> Self {
        Self { prompt: prompt.into(), ..self }
    }

    pub fn scope(mut self, scope: &str) -> Self {
        self.stage.scope = scope.into();
        self
    }

    pub fn components(self, directory: impl Into<PathBuf>) -> Self {
        Self { project: self.project.search_path([directory]), ..self }
    }

    /// Decisions by name. Anything that starts with `#` is an edit.
    pub fn decisions(mut self, decisions: &[&str]) -> Self {
        let answer = |decision: &&str| match *decision {
            "Request changes" => Answer::Value(json!({"decision": decision, "feedback": "Add the moon."})),
            edit if edit.starts_with('#') => Answer::Edited(edit.into()),
            _ => Answer::Value(json!({"decision": decision})),
        };
        self.stage.answers = Some(Mutex::new(decisions.iter().map(answer).collect()));
        self
    }

    pub fn history(mut self, stored: impl Into<Vec<u8>>) -> Self {
        self.stage.store = Arc::new(MemoryStore::holding(stored));
        self
    }

    pub fn failing_append(mut self, number: usize, tears: bool) -> Self {
        self.stage.failing_append = Some((number, tears));
        self
    }

    pub fn with(mut self, adjust: impl FnOnce(Job) -> Job + 'static) -> Self {
        self.adjustments.push(Box::new(adjust));
        self
    }

    pub fn play(self) -> Played {
        let job = match (self.job, self.surface) {
            (Some(job), _) => job(self.project),
            (None, Surface::Plan) => Job::plan(self.project, self.prompt),
            (None, Surface::Run) => Job::run(self.project, "doc.md", format!("<Plan>{}</Plan>", self.prompt)),
        };
        let fake = Arc::new(Fake(Arc::new(self.stage)));
        let job = job.files(fake.clone()).agent(fake.clone()).questions(fake.clone()).history(fake.clone());
        let job = self.adjustments.into_iter().fold(self.defaults.apply(job), |job, adjust| adjust(job));
        let paused = || Builder::new_current_thread().enable_all().start_paused(true).build();
        let host = Host::builder().arbiters(1).runtime(paused).slow_work(|work| work()).build().unwrap();

        let mut invocation = host.start(job);
        fake.0.canceller.set(invocation.canceller()).unwrap();
        let mut events = Vec::new();
        let outcome = Builder::new_current_thread().build().unwrap().block_on(async {
            while let Some(event) = invocation.next_event().await {
                events.push(event);
            }
            let outcome = invocation.outcome().await;
            host.shutdown().await;
            outcome
        });

        let stage = &fake.0;
        let log = without_briefing(stage.log.lock().unwrap().clone());
        let played = Played {
            outcome,
            events,
            times: log.iter().map(|(_, at)| *at - log[0].1).collect(),
            log: log.into_iter().map(|(what, _)| what).collect(),
            prompts: stage.prompts.lock().unwrap().clone(),
            questions: stage.questions.lock().unwrap().clone(),
            history: stage.store.contents(),
        };
        if !matches!(played.outcome, Err(Failure::Teardown { .. })) {
            assert_eq!(played.count("reader opened"), played.count("reader closed"), "a reader was left open");
            assert_eq!(played.count("agent opened"), played.count("agent closed"), "an agent was left running");
        }
        played
    }
}

/// The briefing has tests of its own. Without its entries, a log is the same under each of the [`Defaults`].
fn without_briefing(mut log: Vec<(String, Instant)>) -> Vec<(String, Instant)> {
    while let Some(end) = log.iter().position(|(what, _)| what == "commit briefing") {
        let start = log[..end].iter().rposition(|(what, _)| what == "reader opened").unwrap();
        assert_eq!(log[end - 1].0, "reader closed");
        log.drain(start..=end);
    }
    log
}

pub struct Played {
    pub outcome: Result<Finished, Failure>,
    pub events: Vec<Event>,
    pub log: Vec<String>,
    /// When each entry of the log was made, on the paused clock.
    pub times: Vec<Duration>,
    pub prompts: Vec<String>,
    pub questions: Vec<Question>,
    pub history: Vec<u8>,
}

impl Played {
    /// What was delivered or printed.
    #[track_caller]
    pub fn output(&self) -> String {
        let printed = self.events.iter().map(|event| if let Event::Output(text) = event { text.as_str() } else { "" });
        printed.collect::<String>() + &self.outcome.as_ref().unwrap().output
    }

    /// The failure of a run that printed nothing.
    #[track_caller]
    pub fn failure(&self) -> &Failure {
        assert!(!self.events.iter().any(|event| matches!(event, Event::Output(_))), "something was printed");
        self.outcome.as_ref().unwrap_err()
    }

    /// The result or refusal line in the prompt of that turn, counted from 0.
    #[track_caller]
    pub fn line(&self, turn: usize) -> &str {
        let is_finding = |line: &&str| line.starts_with(r#"{"observations":"#) || line.starts_with(r#"{"refusal":"#);
        self.prompts[turn].split('\n').find(is_finding).expect("a result or a refusal")
    }

    #[track_caller]
    pub fn finding(&self, turn: usize) -> Json {
        serde_json::from_str(self.line(turn)).unwrap()
    }

    #[track_caller]
    pub fn refusal(&self, turn: usize) -> Json {
        self.finding(turn)["refusal"]["kind"].clone()
    }

    pub fn count(&self, start: &str) -> usize {
        self.log.iter().filter(|entry| entry.starts_with(start)).count()
    }

    /// The log from the first entry with that start.
    #[track_caller]
    pub fn log_from(&self, start: &str) -> &[String] {
        &self.log[self.log.iter().position(|entry| entry.starts_with(start)).unwrap()..]
    }

    /// The nearest second on the paused clock at the last entry with that start.
    #[track_caller]
    pub fn seconds_at(&self, start: &str) -> u64 {
        self.times[self.log.iter().rposition(|entry| entry.starts_with(start)).unwrap()].as_secs_f64().round() as u64
    }

    pub fn records(&self, kind: &str) -> Vec<Json> {
        let lines =
            self.history.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Json>(line).ok());
        lines.filter(|record| record["type"] == kind).collect()
    }
}
