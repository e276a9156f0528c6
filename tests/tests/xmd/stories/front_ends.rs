//! Each step of a story, as the user of one front end takes it. The agent's replies are in `script.jsonl`.

use serde_json::{Value as Json, json};
use tokio::runtime::Runtime;
use xmd_actors::Host;
use xmd_actors::agents::Script;
use xmd_actors::state::UndoTarget;
use xmd_actors::workflow::{Options, Policy, Task, TaskError};

use crate::support::editor::Client;
use crate::support::peer::Peer;
use crate::support::{PROMPT, Project};

/// Each step says whether it succeeded.
pub trait FrontEnd {
    fn open(project: &Project) -> Self;
    fn plan(&mut self, project: &Project) -> Option<String>;
    fn run(&mut self, project: &Project) -> bool;
    fn rehearse_and_run(&mut self, project: &Project) -> bool;
    fn fix_and_run(&mut self, project: &Project) -> bool;
    fn save(&mut self, project: &Project) -> bool;
    /// `verb` is `undo` or `redo`.
    fn take_back(&mut self, verb: &str, project: &Project) -> bool;
}

const AGENT: &str = "--agent-script script.jsonl";

fn xmd(project: &Project, words: &str) -> Option<String> {
    let said = project.shell(&format!("xmd {words}"));
    (said.status == Some(0)).then_some(said.stdout)
}

pub struct Terminal;

impl FrontEnd for Terminal {
    fn open(_: &Project) -> Self {
        Self
    }

    fn plan(&mut self, project: &Project) -> Option<String> {
        xmd(project, &format!("plan '{PROMPT}' --yes --session tide {AGENT}"))
    }

    fn run(&mut self, project: &Project) -> bool {
        xmd(project, &format!("plan --session tide --yes --run {AGENT}")).is_some()
    }

    fn rehearse_and_run(&mut self, project: &Project) -> bool {
        xmd(project, &format!("plan --session tide --yes --run --rehearse {AGENT}")).is_some()
    }

    fn fix_and_run(&mut self, project: &Project) -> bool {
        xmd(project, &format!("fix --yes --run {AGENT}")).is_some()
    }

    fn save(&mut self, project: &Project) -> bool {
        xmd(project, &format!("plan --session tide --yes --output saved.md {AGENT}")).is_some()
    }

    fn take_back(&mut self, verb: &str, project: &Project) -> bool {
        xmd(project, &format!("{verb} --yes")).is_some()
    }
}

/// A batch only plans. Its Plans are saved, and the other steps are commands of their own.
pub struct Batch;

impl FrontEnd for Batch {
    fn open(project: &Project) -> Self {
        project.write("../batch.jsonl", json!({"prompt": PROMPT, "output": "plan.md"}).to_string());
        project.write("../answers.jsonl", json!({"decision": "Approve"}).to_string());
        Self
    }

    fn plan(&mut self, project: &Project) -> Option<String> {
        xmd(project, &format!("plan --batch ../batch.jsonl --answers ../answers.jsonl {AGENT}"))?;
        Some(project.read("plan.md"))
    }

    fn run(&mut self, project: &Project) -> bool {
        xmd(project, "run plan.md").is_some()
    }

    fn rehearse_and_run(&mut self, project: &Project) -> bool {
        xmd(project, "run plan.md --rehearse && xmd run plan.md --sandbox").is_some()
    }

    fn fix_and_run(&mut self, project: &Project) -> bool {
        Terminal.fix_and_run(project)
    }

    fn save(&mut self, project: &Project) -> bool {
        project.shell("cp plan.md saved.md && cp plan.md.lock saved.md.lock").status == Some(0)
    }

    fn take_back(&mut self, verb: &str, project: &Project) -> bool {
        Terminal.take_back(verb, project)
    }
}

/// Its requests stand alone, so the client passes on what one step must know of the last.
pub struct Server {
    peer: Peer,
    plan: Json,
    lock: Json,
    failure: Json,
}

impl Server {
    fn plan_for(&mut self, prompt: Json) -> Option<String> {
        let options = json!({"yes": true, "agent_script": "script.jsonl"});
        let mut response = self.peer.call("plan", json!({"cwd": ".", "prompt": prompt, "options": options}));
        self.plan = response["result"]["plan"].take();
        self.lock = response["result"]["lock"].take();
        self.plan.as_str().map(str::to_owned)
    }

    fn run_with(&mut self, options: Json) -> bool {
        let mut response = self.peer.call("run", json!({"cwd": ".", "document": self.plan, "options": options}));
        self.failure = response["error"]["data"].take();
        self.failure.is_null()
    }
}

impl FrontEnd for Server {
    fn open(project: &Project) -> Self {
        Self { peer: Peer::of(project), plan: Json::Null, lock: Json::Null, failure: Json::Null }
    }

    fn plan(&mut self, _: &Project) -> Option<String> {
        self.plan_for(PROMPT.into())
    }

    fn run(&mut self, _: &Project) -> bool {
        self.run_with(json!({}))
    }

    fn rehearse_and_run(&mut self, _: &Project) -> bool {
        self.run_with(json!({"rehearse": true})) && self.run_with(json!({"sandbox": true}))
    }

    fn fix_and_run(&mut self, _: &Project) -> bool {
        let options = json!({"fixes": self.failure["report"]["checkpoint"]});
        self.plan_for(self.failure["fix_prompt"].clone()).is_some() && self.run_with(options)
    }

    fn save(&mut self, project: &Project) -> bool {
        let Some((plan, lock)) = self.plan.as_str().zip(self.lock.as_str()) else { return false };
        project.write("saved.md", plan).write("saved.md.lock", lock);
        true
    }

    fn take_back(&mut self, verb: &str, _: &Project) -> bool {
        self.peer.call(verb, json!({"cwd": "."})).get("result").is_some()
    }
}

pub struct Editor {
    client: Client,
    session: Json,
}

impl Editor {
    /// Answers every permission request with the option of that name.
    fn prompt(&mut self, text: &str, choice: &str) -> bool {
        let id = self.client.prompt(&self.session, text);
        loop {
            let message = self.client.wait_for(|message| message.get("id").is_some());
            let Some(options) = message["params"]["options"].as_array() else {
                assert_eq!(message["id"], id);
                return message.get("result").is_some();
            };
            let chosen = options.iter().find(|option| option["name"] == choice).unwrap();
            self.client.choose(&message, chosen["optionId"].as_str().unwrap());
        }
    }
}

impl FrontEnd for Editor {
    fn open(project: &Project) -> Self {
        let mut client = Client::start(project, AGENT);
        let session = client.session(&project.path(""));
        Self { client, session }
    }

    fn plan(&mut self, project: &Project) -> Option<String> {
        self.prompt(PROMPT, "Save only").then(|| project.shell("xmd sessions show").ok())
    }

    fn run(&mut self, _: &Project) -> bool {
        self.prompt("/run", "")
    }

    fn rehearse_and_run(&mut self, _: &Project) -> bool {
        self.prompt("/rehearse", "Run it on the project")
    }

    fn fix_and_run(&mut self, _: &Project) -> bool {
        self.prompt("/fix", "Approve and run")
    }

    fn save(&mut self, _: &Project) -> bool {
        self.prompt("/save saved.md", "")
    }

    fn take_back(&mut self, verb: &str, _: &Project) -> bool {
        self.prompt(&format!("/{verb}"), if verb == "undo" { "Undo" } else { "Redo" })
    }
}

pub struct Library {
    runtime: Runtime,
    task: Task,
}

impl Library {
    fn policy(project: &Project) -> Result<Policy, TaskError> {
        let script = Script::parse(&project.read("script.jsonl")).unwrap();
        Ok(Policy::resolve(project.path(""), Options { yes: Some(true), ..Options::default() })?.script(script))
    }
}

impl FrontEnd for Library {
    fn open(project: &Project) -> Self {
        let task = Task::new(&Host::new().unwrap(), Self::policy(project).unwrap());
        Self { runtime: Runtime::new().unwrap(), task }
    }

    fn plan(&mut self, project: &Project) -> Option<String> {
        self.task.set_policy(Self::policy(project).ok()?);
        self.runtime.block_on(async { self.task.plan(PROMPT).await.unwrap().outcome().await.outcome.ok() })
    }

    fn run(&mut self, _: &Project) -> bool {
        self.runtime.block_on(async { self.task.run().await.unwrap().outcome().await.outcome.is_ok() })
    }

    fn rehearse_and_run(&mut self, project: &Project) -> bool {
        let rehearsed = self.runtime.block_on(async { self.task.rehearse().await.unwrap().outcome().await });
        rehearsed.outcome.is_ok() && self.run(project)
    }

    fn fix_and_run(&mut self, project: &Project) -> bool {
        self.task.set_policy(Self::policy(project).unwrap());
        let planned = self.runtime.block_on(async { self.task.fix(None).await.unwrap().outcome().await });
        planned.outcome.is_ok() && self.run(project)
    }

    fn save(&mut self, _: &Project) -> bool {
        self.runtime.block_on(self.task.save("saved.md".as_ref())).is_ok()
    }

    fn take_back(&mut self, verb: &str, _: &Project) -> bool {
        let target = if verb == "undo" { UndoTarget::LastRun } else { UndoTarget::LastUndo };
        self.runtime.block_on(self.task.take_back(target)).is_ok_and(|undo| undo.apply(false).is_ok())
    }
}
