//! What is timed. Each feature gives its scenario for any size.

use xmd_actors::questions::{Decision, Part};
use xmd_actors::workflow::Options;

use super::drafts::{LARGE_FILE, Notes, command, create, plan};
use super::scenario::{BRANCH, FEEDBACK, Objection, Proof, Round, Scenario, Step};
use super::sources::Sources;
use crate::fixtures;

pub struct Feature {
    pub name: &'static str,
    pub work: &'static str,
    pub small: usize,
    pub large: usize,
    pub scenario: fn(&Sources, usize) -> Scenario,
}

macro_rules! features {
    ($($name:ident, $small:literal, $large:literal: $work:literal;)*) => {
        &[$(Feature { name: stringify!($name), work: $work, small: $small, large: $large, scenario: $name }),*]
    };
}

pub const FEATURES: &[Feature] = features! {
    read, 100, 5000: "Request lines and an outline of a file of N lines";
    search, 10, 100: "Request a Glob and two Greps over N files";
    git, 10, 100: "Request a diff, a log and a file of git's, with N files";
    ask, 1, 300: "`ask`, with an answer of N KB";
    write, 1, 40: "Write N files";
    edit, 1, 40: "Edit N files";
    edits, 1, 40: "Edit one file of 5,000 lines N times";
    crowded, 1, 40: "Edit one file of 20 N lines N times";
    hunks, 1, 500: "One edit with N hunks, in 20 N lines";
    rewrite, 100, 5000: "Rewrite a file of N lines";
    wide, 1, 40: "Rename a word in N files";
    relocate, 1, 40: "Move a directory of N files";
    prose, 1, 300: "A Plan of N sections, each with prose and three components";
    output, 100, 50_000: "A command prints N lines";
    line, 1, 1500: "A command prints one line of N KB";
    commands, 1, 20: "N commands";
    feedback, 1, 30: "Three feedbacks on a draft that edits N files";
    drop, 5, 300: "Drop three of N hunks";
    check, 1, 30: "Edit N files, with a check command";
    rehearse, 1, 30: "Rehearse and run a command that changes N files";
    branch, 1, 30: "Edit N files on a branch";
    rounds, 1, 3: "N rounds of one task";
    replan, 1, 2: "N rounds that end in `<Replan />`";
    undo, 1, 40: "Undo, redo and undo N files";
    log, 1, 20: "The log of N runs";
    sessions, 1, 20: "The list of N sessions";
    later, 1, 20: "Plan, run and undo after N runs";
    history, 1, 100: "Replay a history of N reads and N writes";
};

/// The size of a project that is not what grows.
const FEW_FILES: usize = 10;
const LAST_WORDS: &str = "harbourmaster";

fn read(sources: &Sources, lines: usize) -> Scenario {
    let text = format!("{}fn {LAST_WORDS}() {{}}\n", sources.whole_files(lines));
    let end = text.lines().count();
    let last = format!("{}-{end}", end - 50);
    let requests = [
        format!(r#"<File path="{LARGE_FILE}" lines="{last}" as="end" />"#),
        format!(r#"<File path="{LARGE_FILE}" outline lines="{last}" as="outline" />"#),
    ];
    let proof = vec![Proof::Recorded(format!("fn {LAST_WORDS}")), Proof::Recorded(r#""kind":"function""#.into())];
    Scenario { files: vec![(LARGE_FILE.into(), text)], proof, ..requesting(&requests) }
}

fn search(sources: &Sources, count: usize) -> Scenario {
    let mut files = sources.files(count);
    files.push(("src/tides.rs".into(), format!("fn high_water() {{\n    {LAST_WORDS}();\n}}\n")));
    let requests = [
        r#"<Glob include={["**/*0.rs"]} sizes as="paths" />"#.into(),
        r#"<Grep pattern="unsafe impl|TODO" files as="counts" />"#.into(),
        format!(r#"<Grep pattern="{LAST_WORDS}" enclosing as="uses" />"#),
    ];
    Scenario { files, proof: vec![Proof::Recorded("fn high_water".into())], ..requesting(&requests) }
}

fn git(sources: &Sources, count: usize) -> Scenario {
    let files = sources.files(count);
    let changed = files.iter().step_by(50).map(|(path, text)| (path.clone(), format!("{text}// {LAST_WORDS}\n")));
    let requests = [
        r#"<Git.Diff as="work" />"#.into(),
        r#"<Git.Log path="src/part0" as="commits" />"#.into(),
        r#"<Git.Show rev="HEAD" path="src/part0/file0.rs" as="old" />"#.into(),
    ];
    let proof = vec![Proof::Recorded(format!("+// {LAST_WORDS}"))];
    Scenario { uncommitted: changed.collect(), files, proof, ..requesting(&requests) }
}

fn ask(sources: &Sources, kilobytes: usize) -> Scenario {
    let answer = format!("# The answer\n\n{}\n\n{LAST_WORDS}\n", fixtures::prose(1000 * kilobytes));
    let steps = vec![Step::Ask(Round::new([answer]))];
    Scenario { files: sources.files(FEW_FILES), steps, proof: vec![shown_to_the_end()], ..Scenario::default() }
}

fn write(sources: &Sources, count: usize) -> Scenario {
    let files = sources.files(count);
    let plan = plan(files.iter().map(|(path, text)| create(path, text, "")));
    Scenario { proof: holding(files), ..running(plan) }
}

fn edit(sources: &Sources, count: usize) -> Scenario {
    let notes = Notes::in_files(sources, count);
    Scenario { files: notes.before(), proof: holding(notes.after("Noted")), ..running(notes.plan("Noted")) }
}

fn edits(sources: &Sources, count: usize) -> Scenario {
    editing_one_by_one(&Notes::in_one_file(sources, count, 5000 / count), count)
}

fn crowded(sources: &Sources, count: usize) -> Scenario {
    editing_one_by_one(&Notes::in_one_file(sources, count, 20), count)
}

fn hunks(sources: &Sources, count: usize) -> Scenario {
    let notes = Notes::in_one_file(sources, count, 20);
    Scenario { files: notes.before(), proof: holding(notes.after("Noted")), ..running(notes.plan("Noted")) }
}

/// Its blocks of 50 lines come in another order, and a word is renamed.
fn rewrite(sources: &Sources, lines: usize) -> Scenario {
    let before: Vec<_> = sources.lines().take(lines).collect();
    let mut blocks: Vec<_> = before.chunks(50).map(<[&str]>::concat).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut blocks);
    let after = blocks.concat().replace("self", "this");
    let plan = plan([create(LARGE_FILE, &after, " replace")]);
    let proof = vec![Proof::File(LARGE_FILE.into(), after)];
    Scenario { files: vec![(LARGE_FILE.into(), before.concat())], proof, ..running(plan) }
}

fn wide(sources: &Sources, count: usize) -> Scenario {
    let files = Notes::in_files(sources, count).before();
    let after = files.iter().map(|(path, text)| (path.clone(), text.replace("Note", "Remark"))).collect();
    let plan = plan([r#"<File.Edit include={["src/**/*.rs"]} old="Note" new="Remark" all />"#.into()]);
    Scenario { files, proof: holding(after), ..running(plan) }
}

fn relocate(sources: &Sources, count: usize) -> Scenario {
    let files = sources.files(count);
    let after = files.iter().map(|(path, text)| (path.replacen("src", "lib", 1), text.clone())).collect();
    Scenario { files, proof: holding(after), ..running(plan([r#"<File.Move path="src" to="lib" />"#.into()])) }
}

fn prose(sources: &Sources, count: usize) -> Scenario {
    let paragraph = fixtures::prose(300);
    let section = |number| {
        format!(
            "## Part {number}\n\n{paragraph}\n\n<Let as=\"depth{number}\" value={{{number} + 1}} />\n\
             <If condition={{depth{number} > 0}}><Json value={{depth{number}}} /></If>"
        )
    };
    let plan = plan((0..count).map(section).chain([printing_last_words()]));
    Scenario { files: sources.files(FEW_FILES), proof: vec![shown_to_the_end()], ..running(plan) }
}

fn output(sources: &Sources, lines: usize) -> Scenario {
    printing(sources.text(lines))
}

fn line(sources: &Sources, kilobytes: usize) -> Scenario {
    let characters = sources.lines().flat_map(|line| line.trim_end().chars());
    printing(characters.take(1000 * kilobytes).collect())
}

fn commands(sources: &Sources, count: usize) -> Scenario {
    let plan = plan((0..count).map(|_| command("echo + | tee -a marks")));
    Scenario { files: sources.files(FEW_FILES), proof: vec![marks(count)], ..running(plan) }
}

fn feedback(sources: &Sources, count: usize) -> Scenario {
    let notes = Notes::in_files(sources, count);
    let drafts = ["Noted", "Well noted", "Duly noted", "Noted at last"].map(|words| notes.plan(words));
    let objection = Objection { decision: Decision::RequestChanges { feedback: FEEDBACK.into() }, landmark: "".into() };
    let steps = vec![Step::Plan(Round { objections: vec![objection; 3], ..Round::new(drafts) })];
    Scenario { files: notes.before(), steps, proof: holding(notes.after("Noted at last")), ..Scenario::default() }
}

fn drop(sources: &Sources, count: usize) -> Scenario {
    let notes = Notes::in_one_file(sources, count, 20);
    let mut after = notes.after("Noted");
    let mut objections = Vec::new();
    for number in [0, count / 2, count - 1] {
        let landmark = format!("Noted {number}.");
        after[0].1 = after[0].1.replace(&landmark, &format!("Note {number}."));
        let part = Part::hunk(LARGE_FILE, 21 * number + 1);
        objections.push(Objection { decision: Decision::Drop { part }, landmark });
    }
    let steps = vec![Step::Plan(Round { objections, ..Round::new([notes.plan("Noted")]) })];
    Scenario { files: notes.before(), steps, proof: holding(after), ..Scenario::default() }
}

fn check(sources: &Sources, count: usize) -> Scenario {
    let check = "grep -rl '^// Noted' src | wc -l | sed 's/$/ are noted/' | grep -v '^0'".into();
    let mut scenario = edit(sources, count);
    scenario.options.check = Some(check);
    scenario.proof.push(Proof::Recorded(format!("{count} are noted")));
    scenario
}

fn rehearse(sources: &Sources, count: usize) -> Scenario {
    let notes = Notes::in_files(sources, count);
    let plan = plan([command("find src -name '*.rs' -exec sed -i '1s/Note/Noted/' {} +")]);
    let options = Options { rehearse: Some(true), ..Options::default() };
    Scenario { files: notes.before(), options, proof: holding(notes.after("Noted")), ..running(plan) }
}

fn branch(sources: &Sources, count: usize) -> Scenario {
    let notes = Notes::in_files(sources, count);
    let mut proof = holding(notes.before());
    proof.extend(notes.after("Noted").pop().map(|(path, text)| Proof::Committed(path, text)));
    let options = Options { branch: Some(BRANCH.into()), ..Options::default() };
    Scenario { files: notes.before(), options, proof, ..running(notes.plan("Noted")) }
}

fn rounds(sources: &Sources, count: usize) -> Scenario {
    let round = |number| Step::Plan(Round { follows_up: number > 0, ..Round::new([plan([mark()])]) });
    let steps = (0..count).map(round).collect();
    Scenario { files: sources.files(FEW_FILES), steps, proof: vec![marks(count)], ..Scenario::default() }
}

fn replan(sources: &Sources, count: usize) -> Scenario {
    let mut drafts = vec![plan([mark(), "<Replan />".into()]); count];
    drafts.push(plan([mark()]));
    let steps = vec![Step::Plan(Round::new(drafts))];
    Scenario { files: sources.files(FEW_FILES), steps, proof: vec![marks(count + 1)], ..Scenario::default() }
}

fn undo(sources: &Sources, count: usize) -> Scenario {
    let notes = Notes::in_files(sources, count);
    let earlier = vec![Step::Plan(Round::new([format!("{}\n{}", notes.plan("Noted"), create("done", "Done.\n", ""))]))];
    let mut proof = holding(notes.before());
    proof.push(Proof::Absent("done".into()));
    let steps = vec![Step::Undo, Step::Redo, Step::Undo];
    Scenario { files: notes.before(), earlier, steps, proof, ..Scenario::default() }
}

fn log(sources: &Sources, count: usize) -> Scenario {
    let task = |number| {
        let plan = plan([create(&format!("notes/{number}.txt"), "Low at six.\n", "")]);
        Step::Plan(Round {
            prompt: format!("Take note {number}."),
            session: format!("note-{number}"),
            ..Round::new([plan])
        })
    };
    let earlier = (0..count).map(task).collect();
    let proof = vec![Proof::Shown("Take note 0.".into())];
    Scenario { files: sources.files(FEW_FILES), earlier, steps: vec![Step::Log], proof, ..Scenario::default() }
}

fn sessions(sources: &Sources, count: usize) -> Scenario {
    Scenario { steps: vec![Step::Sessions], ..log(sources, count) }
}

fn later(sources: &Sources, count: usize) -> Scenario {
    let steps = vec![Step::Plan(Round::new([plan([mark()])])), Step::Undo];
    Scenario { steps, proof: vec![Proof::Absent("marks".into())], ..log(sources, count) }
}

fn history(sources: &Sources, count: usize) -> Scenario {
    let mut files = sources.files(count);
    let copy = |(path, _): &(String, _)| {
        format!(r#"<File path="{path}" as="text" /><File path="{path}.copy">{{text}}</File>"#)
    };
    files.push(("copy.md".into(), plan(files.iter().map(copy).chain([mark(), printing_last_words()]))));
    let run = vec![Step::Run { path: "copy.md".into() }];
    let options = Options { history: Some("../history.jsonl".into()), ..Options::default() };
    let proof = vec![marks(1), shown_to_the_end()];
    Scenario { files, earlier: run.clone(), steps: run, options, proof, ..Scenario::default() }
}

fn running(plan: String) -> Scenario {
    Scenario { steps: vec![Step::Plan(Round::new([plan]))], ..Scenario::default() }
}

/// The agent makes these requests, one after another, and then writes a small Plan.
fn requesting(requests: &[String]) -> Scenario {
    let replies = requests.iter().cloned().chain([plan([create("done", "Done.\n", "")])]);
    Scenario { steps: vec![Step::Plan(Round::new(replies))], ..Scenario::default() }
}

fn editing_one_by_one(notes: &Notes, count: usize) -> Scenario {
    let edit = |number| format!(r#"<File.Edit path="{LARGE_FILE}" old="Note {number}." new="Noted {number}." />"#);
    Scenario { files: notes.before(), proof: holding(notes.after("Noted")), ..running(plan((0..count).map(edit))) }
}

fn printing(text: String) -> Scenario {
    let files = vec![("printed.txt".into(), format!("{text}\n{LAST_WORDS}\n"))];
    Scenario { files, proof: vec![shown_to_the_end()], ..running(plan([command("cat printed.txt")])) }
}

fn holding(files: Vec<(String, String)>) -> Vec<Proof> {
    files.into_iter().map(|(path, text)| Proof::File(path, text)).collect()
}

fn shown_to_the_end() -> Proof {
    Proof::Shown(LAST_WORDS.into())
}

/// Its source does not have the words, so a review does not show them.
fn printing_last_words() -> String {
    let (start, end) = LAST_WORDS.split_at(1);
    format!(r#"<Json value={{"{start}" + "{end}"}} />"#)
}

fn mark() -> String {
    command("echo + >>marks")
}

fn marks(count: usize) -> Proof {
    Proof::File("marks".into(), "+\n".repeat(count))
}
