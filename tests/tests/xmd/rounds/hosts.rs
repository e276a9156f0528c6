//! Rounds in an editor, through `xmd serve` and through the Rust API.

use std::sync::{Arc, Mutex};

use serde_json::json;
use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role};
use xmd_actors::questions::Decision;
use xmd_actors::workflow::{Options, Planned, Policy, Step, Task, Update};
use xmd_actors::{Event, Host, async_trait};

use super::{ANSWER, Harbour, RAISE, READ_TIDE, REPLACE, RULES, SOUND, assert_has_all};
use crate::support::editor::Client;
use crate::support::peer::Peer;
use crate::support::*;

#[test]
fn every_prompt_of_an_editor_is_a_round_in_one_conversation() {
    let harbour = Harbour::new();
    let project = harbour.replying(&[READ_TIDE, ANSWER, SOUND, RAISE, ANSWER]);
    let mut client = Client::start(project, "");
    let session = client.session(&project.path(""));
    let asked = client.prompt(&session, "When is low tide?");
    assert_eq!(client.response(asked)["result"]["stopReason"], "end_turn");
    assert!(client.said().contains("At six.") && !client.said().contains("Low tide"), "{}", client.said());

    let prompt = client.run(&session);
    let second_review = client.question(&session);
    client.choose(&second_review, "allow");
    assert_eq!(client.response(prompt)["result"]["stopReason"], "end_turn");
    assert_eq!(project.read("tide.txt"), "high");
    let asked = client.prompt(&session, "And now?");
    client.response(asked);
    assert_eq!(harbour.heard().iter().filter(|heard| heard.contains(RULES)).count(), 1);
    assert_eq!(harbour.agents(), [true]);
    client.call("session/close", json!({"sessionId": session}));
    assert_eq!(harbour.agents(), [false]);

    harbour.replying(&[ANSWER]);
    client.call("session/load", json!({"sessionId": session, "cwd": project.path(""), "mcpServers": []}));
    let asked = client.prompt(&session, "What did you do?");
    client.response(asked);
    assert_has_all(&harbour.heard()[0], &["When is low tide?", "depth-42", "modified tide.txt", "What did you do?"]);
    client.finish();
    assert_eq!((harbour.agents(), project.leftovers()), (vec![false], vec![]));
}

#[test]
fn an_editor_is_asked_after_a_ninth_request() {
    let harbour = Harbour::new();
    let project = harbour.replying(&[&[READ_TIDE; 10][..], &[ANSWER]].concat());
    let mut client = Client::start(project, "");
    let session = client.session(&project.path(""));
    let prompt = client.prompt(&session, "When is low tide?");
    let question = client.question(&session);
    assert_has(&question.to_string(), "Start another round");
    client.choose(&question, "allow");
    assert_eq!(client.response(prompt)["result"]["stopReason"], "end_turn");
    assert_has(&client.said(), "At six.");
    assert_has(&harbour.heard()[10], "7 information requests left");
    client.finish();
}

#[test]
fn a_client_names_the_task_that_its_requests_belong_to() {
    let harbour = Harbour::new();
    let mut peer = Peer::of(harbour.replying(&[SOUND]));
    let options = json!({"yes": true, "session": "one"});
    let planned = peer.call("plan", json!({"cwd": ".", "prompt": "Raise it", "options": options}));
    let run = json!({"cwd": ".", "document": planned["result"]["plan"], "options": {"session": "one"}});
    assert_has(peer.call("run", run)["result"]["replan"].as_str().unwrap(), "depth-42");

    harbour.replying(&[RAISE]);
    let options = json!({"yes": true, "session": "one", "follow_up": true});
    assert_eq!(peer.call("plan", json!({"cwd": ".", "prompt": "", "options": options}))["result"]["plan"], RAISE);
    assert_has_all(&harbour.heard()[0], &["Raise it", "depth-42"]);

    harbour.replying(&[ANSWER]);
    assert_eq!(
        peer.call("ask", json!({"cwd": ".", "prompt": "When?", "options": options}))["result"]["answer"],
        "At six."
    );
    assert_has(&harbour.heard()[0], "Mind the sandbank.");
    let unnamed = peer.call("ask", json!({"cwd": ".", "prompt": "When?", "options": {"follow_up": true}}));
    assert_eq!(unnamed["error"]["data"]["code"], "usage");
}

/// Gives its replies in order, whatever the conversation. An empty one stands for a turn that fails.
#[derive(Clone, Default)]
struct Writer(Arc<Mutex<Heard>>);

#[derive(Default)]
struct Heard {
    replies: Vec<String>,
    prompts: Vec<String>,
    begun: usize,
    closed: usize,
}

impl Writer {
    fn task(host: &Host, replies: &[&str]) -> (Self, Task) {
        let replies = replies.iter().map(|reply| (*reply).to_owned()).collect();
        let writer = Self(Arc::new(Mutex::new(Heard { replies, ..Heard::default() })));
        let policy = Policy::resolve(".", Options::default()).unwrap().agent(Arc::new(writer.clone()));
        (writer, Task::new(host, policy).keep_conversation(true))
    }

    fn begun_and_closed(&self) -> (usize, usize) {
        let heard = self.0.lock().unwrap();
        (heard.begun, heard.closed)
    }

    fn prompt(&self, index: usize) -> String {
        self.0.lock().unwrap().prompts[index].clone()
    }
}

impl Agent for Writer {
    fn name(&self) -> &str {
        "writer"
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        self.0.lock().unwrap().begun += 1;
        Box::new(self.clone())
    }
}

#[async_trait]
impl Conversation for Writer {
    async fn turn(&mut self, prompt: String, _: &Pulse) -> Result<Reply, AgentError> {
        let mut heard = self.0.lock().unwrap();
        heard.prompts.push(prompt);
        let reply = Some(heard.replies.remove(0)).filter(|reply| !reply.is_empty());
        reply.map(Reply::new).ok_or_else(|| AgentError::ContextOverflow("the prompt is too long".into()))
    }

    async fn close(&mut self) -> Result<(), AgentError> {
        self.0.lock().unwrap().closed += 1;
        Ok(())
    }
}

/// Takes these decisions, and approves after them. Gives the notices too.
async fn reviewed(mut step: Step<'_, Planned>, decisions: Vec<Decision>) -> (Planned, String) {
    let mut decisions = decisions.into_iter();
    let mut notices = String::new();
    while let Some(update) = step.next().await {
        match update {
            Update::Question(_, responder) => responder.answer(decisions.next().unwrap_or(Decision::Approve)),
            Update::Event(Event::Notice(notice)) => notices += &notice,
            _ => {}
        }
    }
    (step.outcome().await, notices)
}

fn inside(label: &str, work: impl AsyncFnOnce(&Host, &Project)) {
    Project::inside(label, |project| {
        project.write("tide.txt", "low");
        tokio::runtime::Runtime::new().unwrap().block_on(work(&Host::new().unwrap(), project));
    });
}

#[test]
fn an_open_conversation_is_told_of_an_edit_an_undo_and_a_changed_file() {
    inside("told", async |host, project| {
        let (writer, mut task) = Writer::task(host, &[r#"<File path="moon.txt" />"#, RAISE, PLAN]);
        project.write("moon.txt", "full");
        reviewed(task.plan("Raise it").await.unwrap(), vec![Decision::Edit { draft: REPLACE.into() }]).await;
        task.run().await.unwrap().outcome().await.outcome.unwrap();
        task.undo().await.unwrap().apply(false).unwrap();
        project.write("moon.txt", "new");
        let (_, notices) = reviewed(task.follow_up("Note it").await.unwrap(), Vec::new()).await;
        assert_has(&notices, "moon.txt");
        assert_has_all(&writer.prompt(2), &["They edited a draft", REPLACE, "have been undone", "moon.txt", "Note it"]);
        assert_eq!(writer.begun_and_closed(), (1, 0));
        task.close().await.unwrap();
        assert_eq!(writer.begun_and_closed(), (1, 1));
    });
}

#[test]
fn a_conversation_that_cannot_go_on_or_has_grown_too_long_is_replaced() {
    inside("replaced", async |host, _| {
        let long = format!("# Long\n\n{}", "Water. ".repeat(40_000));
        let (writer, mut task) = Writer::task(host, &[RAISE, "", &long, ANSWER]);
        reviewed(task.plan("Raise it").await.unwrap(), Vec::new()).await;
        let (planned, notices) = reviewed(task.ask("Why?").await.unwrap(), Vec::new()).await;
        assert!(planned.answer.is_some() && notices.contains("the prompt is too long"), "{notices}");
        assert_has_all(&writer.prompt(2), &[RULES, RAISE, "Why?"]);
        assert_eq!(writer.begun_and_closed(), (2, 1));

        reviewed(task.ask("When?").await.unwrap(), Vec::new()).await;
        assert_has_all(&writer.prompt(3), &[RULES, "When?"]);
        assert_eq!((writer.begun_and_closed(), task.document().unwrap().text.as_str()), ((3, 2), RAISE));
    });
}

#[test]
fn a_round_that_outgrows_the_model_passes_on_its_feedback_and_not_its_reads() {
    inside("outgrown", async |host, project| {
        project.write("tide.txt", "low SOUNDINGS");
        let (writer, mut task) = Writer::task(host, &[READ_TIDE, RAISE, "", RAISE]);
        let feedback = Decision::RequestChanges { feedback: "Wait for the flood.".into() };
        assert!(reviewed(task.plan("Raise it").await.unwrap(), vec![feedback]).await.0.was_too_long());
        reviewed(task.go_on().await.unwrap(), Vec::new()).await.0.outcome.unwrap();
        assert_has_all(&writer.prompt(3), &[RULES, "Raise it", "Wait for the flood."]);
        assert!(!writer.prompt(3).contains("SOUNDINGS"));
    });
}

#[test]
fn an_open_conversation_ends_with_its_task_or_its_host() {
    inside("ends", async |host, _| {
        let (dropped, mut task) = Writer::task(host, &[RAISE]);
        reviewed(task.plan("Raise it").await.unwrap(), Vec::new()).await;
        drop(task);
        crate::support::peer::until(|| dropped.begun_and_closed() == (1, 1));

        let (kept, mut task) = Writer::task(host, &[RAISE]);
        reviewed(task.plan("Raise it").await.unwrap(), Vec::new()).await;
        host.shutdown().await;
        assert_eq!(kept.begun_and_closed(), (1, 1));
    });
}
