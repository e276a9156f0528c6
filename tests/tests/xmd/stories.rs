//! One table of stories, told through the terminal, a batch, `xmd serve`, `xmd acp` and the Rust API. All must agree.

mod front_ends;

use self::Outcome::{Done, Failed};
use self::Step::{FixAndRun, Plan, Redo, RehearseAndRun, Run, RunElsewhere, Save, Undo, UserWrites};
use self::front_ends::{Batch, Editor, FrontEnd, Library, Server, Terminal};
use crate::sandbox::has_sandbox;
use crate::support::*;

#[derive(Debug, Clone, Copy)]
enum Step {
    /// The agent gives these replies, and the first draft that passes its check is approved.
    Plan(&'static [&'static str]),
    Run,
    /// The real run follows if the rehearsal passes.
    RehearseAndRun,
    FixAndRun(&'static str),
    /// Saves the approved Plan as `saved.md`, with its lock.
    Save,
    /// Mends a word of that Plan, and runs it as on a machine that has none of this one's state.
    RunElsewhere,
    Undo,
    Redo,
    UserWrites(&'static str, &'static str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Outcome {
    Done,
    Failed,
}

struct Story {
    name: &'static str,
    needs_sandbox: bool,
    steps: &'static [(Step, Outcome)],
    /// Each file with its text at the end, if it exists.
    files: &'static [(&'static str, Option<&'static str>)],
}

const RAISE: &str = "# Raise the tide\n\n<File.Edit path=\"tide.txt\" old=\"low\" new=\"high\" />\n";
const REPLACE: &str = "# Replace the tide\n\n<File path=\"tide.txt\">high</File>\n";
const MOVE: &str =
    "# Move the tide\n\n<File.Move path=\"tide.txt\" to=\"old.txt\" />\n<File path=\"old.txt\">gone</File>\n";
const HIDDEN: &str = "# Set the tide\n\n<File path=\".env\">high</File>\n";
const HALF: &str =
    "# Raise it\n\n<File.Edit path=\"tide.txt\" old=\"low\" new=\"half\" />\n\n```sh exec\nexit 3\n```\n";
const REST: &str = "# Finish\n\n<File path=\"done.txt\">done</File>\n";
const MARK: &str = "# Mark the tide\n\n```sh exec\nprintf + >> tide.txt\n```\n";
const ESCAPE: &str = "# Leave a mark\n\n```sh exec\ntouch ../home/outside || true\ntouch inside\n```\n";
const FETCH: &str = "# Ask the port\n\n<Fetch url=\"http://127.0.0.1:9/\" as=\"answer\" />\n";
const GREP: &str = "<Grep pattern=\"low\" as=\"found\" />";

/// Each begins with a `tide.txt` that says `low`.
const STORIES: &[Story] = &[
    Story {
        name: "planning changes nothing",
        needs_sandbox: false,
        steps: &[(Plan(&[GREP, BROKEN, RAISE]), Done)],
        files: &[("tide.txt", Some("low"))],
    },
    Story {
        name: "a run makes the change",
        needs_sandbox: false,
        steps: &[(Plan(&[RAISE]), Done), (Run, Done)],
        files: &[("tide.txt", Some("high"))],
    },
    Story {
        name: "an undo takes it back",
        needs_sandbox: false,
        steps: &[(Plan(&[RAISE]), Done), (Run, Done), (Undo, Done)],
        files: &[("tide.txt", Some("low"))],
    },
    Story {
        name: "a second undo goes further back",
        needs_sandbox: false,
        steps: &[(Plan(&[MARK]), Done), (Run, Done), (Run, Done), (Run, Done), (Undo, Done), (Undo, Done)],
        files: &[("tide.txt", Some("low+"))],
    },
    Story {
        name: "a redo takes the undo back",
        needs_sandbox: false,
        steps: &[(Plan(&[RAISE]), Done), (Run, Done), (Undo, Done), (Redo, Done), (Redo, Failed)],
        files: &[("tide.txt", Some("high"))],
    },
    Story {
        name: "work since the approval stops the run",
        needs_sandbox: false,
        steps: &[(Plan(&[REPLACE]), Done), (UserWrites("tide.txt", "mine"), Done), (Run, Failed)],
        files: &[("tide.txt", Some("mine"))],
    },
    Story {
        name: "work in a file that is moved and then replaced stops the run",
        needs_sandbox: false,
        steps: &[(Plan(&[MOVE]), Done), (UserWrites("tide.txt", "mine"), Done), (Run, Failed)],
        files: &[("tide.txt", Some("mine")), ("old.txt", None)],
    },
    Story {
        name: "a hidden file is changed only if it is as it was",
        needs_sandbox: false,
        steps: &[
            (UserWrites(".env", "low"), Done),
            (Plan(&[HIDDEN]), Done),
            (UserWrites(".env", "mine"), Done),
            (Run, Failed),
            (UserWrites(".env", "low"), Done),
            (Run, Done),
        ],
        files: &[(".env", Some("high"))],
    },
    Story {
        name: "a saved Plan makes the approved change elsewhere, or none",
        needs_sandbox: false,
        steps: &[
            (Plan(&[REPLACE]), Done),
            (UserWrites("tide.txt", "mine"), Done),
            (Save, Done),
            (RunElsewhere, Failed),
            (UserWrites("tide.txt", "low"), Done),
            (RunElsewhere, Done),
        ],
        files: &[("tide.txt", Some("high"))],
    },
    Story {
        name: "work since the run stops the undo",
        needs_sandbox: false,
        steps: &[(Plan(&[RAISE]), Done), (Run, Done), (UserWrites("tide.txt", "mine"), Done), (Undo, Failed)],
        files: &[("tide.txt", Some("mine"))],
    },
    Story {
        name: "a fix starts from the files as they are",
        needs_sandbox: false,
        steps: &[(Plan(&[HALF]), Done), (Run, Failed), (FixAndRun(REST), Done)],
        files: &[("tide.txt", Some("half")), ("done.txt", Some("done"))],
    },
    Story {
        name: "one undo takes back a failed run and its fix",
        needs_sandbox: false,
        steps: &[(Plan(&[HALF]), Done), (Run, Failed), (FixAndRun(REST), Done), (Undo, Done)],
        files: &[("tide.txt", Some("low")), ("done.txt", None)],
    },
    Story {
        name: "a fix after an undo stands alone",
        needs_sandbox: false,
        steps: &[(Plan(&[HALF]), Done), (Run, Failed), (Undo, Done), (FixAndRun(REST), Done), (Undo, Done)],
        files: &[("tide.txt", Some("low")), ("done.txt", None)],
    },
    Story {
        name: "a rehearsal that fails leaves no trace",
        needs_sandbox: true,
        steps: &[(Plan(&[HALF]), Done), (RehearseAndRun, Failed)],
        files: &[("tide.txt", Some("low"))],
    },
    Story {
        name: "what was rehearsed runs confined",
        needs_sandbox: true,
        steps: &[(Plan(&[ESCAPE]), Done), (RehearseAndRun, Done)],
        files: &[("inside", Some("")), ("../home/outside", None)],
    },
    Story {
        name: "the sandbox of the settings holds drafts and runs",
        needs_sandbox: true,
        steps: &[(UserWrites("xmd.toml", "sandbox = true"), Done), (Plan(&[FETCH, ESCAPE]), Done), (Run, Done)],
        files: &[("inside", Some("")), ("../home/outside", None)],
    },
    Story {
        name: "a fault in the settings stops planning",
        needs_sandbox: false,
        steps: &[(UserWrites("xmd.toml", "yes = true"), Done), (Plan(&[RAISE]), Failed)],
        files: &[("tide.txt", Some("low"))],
    },
];

fn stories() -> impl Iterator<Item = &'static Story> {
    STORIES.iter().filter(|story| !story.needs_sandbox || has_sandbox())
}

fn tell<F: FrontEnd>(story: &Story, project: &Project) {
    project.write("tide.txt", "low").script(&[]);
    let mut front_end = F::open(project);
    for (step, expected) in story.steps {
        let is_done = match *step {
            Plan(replies) => {
                project.script(replies);
                let plan = front_end.plan(project);
                assert!(plan.is_none() || plan.as_deref() == replies.last().copied(), "{}: {plan:?}", story.name);
                plan.is_some()
            }
            Run => front_end.run(project),
            RehearseAndRun => front_end.rehearse_and_run(project),
            FixAndRun(reply) => front_end.fix_and_run(project.script(&[reply])),
            Save => front_end.save(project),
            RunElsewhere => {
                let line = "sed -i 's/the tide/a tide/' saved.md; XDG_STATE_HOME=$HOME/elsewhere xmd run saved.md";
                project.shell(line).status == Some(0)
            }
            Undo => front_end.take_back("undo", project),
            Redo => front_end.take_back("redo", project),
            UserWrites(name, text) => project.write(name, text).path(name).exists(),
        };
        assert_eq!(if is_done { Done } else { Failed }, *expected, "{}: {step:?}", story.name);
    }
    for (name, text) in story.files {
        assert_eq!(std::fs::read_to_string(project.path(name)).ok().as_deref(), *text, "{}: {name}", story.name);
    }
}

#[test]
fn at_the_terminal() {
    stories().for_each(|story| tell::<Terminal>(story, &Project::new()));
}

#[test]
fn in_a_batch() {
    stories().for_each(|story| tell::<Batch>(story, &Project::new()));
}

#[test]
fn through_serve() {
    stories().for_each(|story| tell::<Server>(story, &Project::new()));
}

#[test]
fn in_an_editor() {
    stories().for_each(|story| tell::<Editor>(story, &Project::new()));
}

#[test]
fn through_the_rust_api() {
    for story in stories() {
        Project::inside(story.name, |project| tell::<Library>(story, project));
    }
}
