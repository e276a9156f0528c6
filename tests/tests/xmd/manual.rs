//! Runs the manual. Its fences say what they are:
//!
//! - `xmd` is a document, which must pass its check and run to status 0. [`SETUPS`] has what some of them need.
//! - `xmd NAME`, or any other language and a name with a dot in it, is saved as that file for later fences.
//! - `console` is a transcript. Each `$` line is run, and the lines under it must appear, in order; `…` skips text.
//!   Its status must be 0, unless `$ echo $?` follows and shows another.
//! - `rust` is run by a test in [`rust`], which holds the same code.
//! - In `sh`, which holds what needs a real agent or a build, each `xmd` command must be understood.

mod rust;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{fs, thread};

use regex::Regex;
use xmd_actors::questions::ActionKind;

use crate::support::*;

/// The site that examples fetch from. A server on loopback takes its place.
const SITE: &str = "https://example.com";

/// What an example needs from an agent, a person or a server, and what it then does.
struct Setup {
    /// Text that only this example holds.
    example: &'static str,
    replies: &'static [&'static str],
    answers: &'static str,
    /// Lines of the one HTTP request that it sends, in lower case.
    sends: &'static [&'static str],
    prints: &'static str,
    writes: Option<(&'static str, &'static str)>,
}

const NOTHING: Setup = Setup { example: "", replies: &[], answers: "", sends: &[], prints: "", writes: None };
const SETUPS: &[Setup] = &[
    Setup {
        example: "<Fetch ",
        sends: &["get /health http/1.1", "accept: text/plain"],
        prints: "The service answers with 203.",
        ..NOTHING
    },
    Setup {
        example: "Summarise README.md",
        replies: &["It plans with an agent that has no tools.", "Plans made without any tools."],
        prints: "Plans made without any tools.",
        ..NOTHING
    },
    Setup {
        example: "Which release is this?",
        answers: r#"{"bump":"minor","publish":true}"#,
        prints: "Publishing a minor release.",
        ..NOTHING
    },
    Setup {
        example: "<Plan ",
        replies: &[PLAN],
        answers: r#"{"decision":"Approve"}"#,
        writes: Some(("release.md", PLAN)),
        ..NOTHING
    },
];

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain(["README.md", "architecture.md", "CONTRIBUTING.md"].map(|name| repository().join(name))).collect()
}

/// Each fence's info words and content.
fn fences(page: &str) -> Vec<(Vec<&str>, String)> {
    let (mut lines, mut fences) = (page.split_inclusive('\n'), Vec::new());
    while let Some(opener) = lines.by_ref().find(|line| line.starts_with("```")) {
        let info = opener.trim_start_matches('`');
        let content = lines.by_ref().take_while(|line| line.trim_end() != &opener[..opener.len() - info.len()]);
        fences.push((info.split_whitespace().collect(), content.collect()));
    }
    fences
}

/// As much of this repository as the manual's commands read.
fn checkout() -> Project {
    let project = Project::new();
    let crates = ["actors", "benches", "cli", "runtime", "tests"].map(|name| format!("{name}/Cargo.toml"));
    let demo = ["replies.jsonl", "project/shipping.py", "project/test_shipping.py"]
        .map(|name| format!("fixtures/demo/{name}"));
    for name in crates.iter().chain(&demo).map(String::as_str).chain(["Cargo.toml", "README.md", "fixtures/tour.jsonl"])
    {
        project.write(name, fs::read(repository().join(name)).unwrap());
    }
    project
}

/// Answers one request with status 203. Gives the server's origin, and the lines of the request in lower case.
fn serve_once() -> (String, mpsc::Receiver<Vec<String>>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let origin = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(|line| line.unwrap().to_lowercase());
        sender.send(lines.take_while(|line| !line.is_empty()).collect()).unwrap();
        stream.write_all(b"HTTP/1.1 203 OK\r\ncontent-length: 2\r\n\r\nok").unwrap();
    });
    (origin, requests)
}

fn run_document(text: &str, setup: &Setup) {
    let project = checkout();
    if text.contains("<Git.") {
        project.shell("git init -q . && git add -A && git -c user.name=Tern -c user.email=tern@example.invalid commit -qm Start").ok();
    }
    let server = (!setup.sends.is_empty()).then(serve_once);
    let origin = server.as_ref().map(|(origin, _)| origin.as_str());
    let text = text.replace(SITE, origin.unwrap_or(SITE));
    let report = xmd_actors::Project::new(project.path("")).check("example", &text);
    assert_eq!(report.diagnostics, []);
    for fetch in report.actions.iter().filter(|action| action.kind == ActionKind::Fetch) {
        assert!(origin.is_some_and(|origin| fetch.subject.contains(origin)), "{} is not on loopback", fetch.subject);
    }

    // Even an empty script keeps an example from an agent that this machine happens to have.
    project.write("example.md", &text).script(setup.replies).write("answers.jsonl", setup.answers);
    assert_has(
        &project.shell("xmd run example.md --agent-script script.jsonl --answers answers.jsonl").ok(),
        setup.prints,
    );
    if let Some((name, content)) = setup.writes {
        assert_eq!(project.read(name), content);
    }
    if let Some((_, requests)) = server {
        let request = requests.try_recv().expect("the example sends a request");
        assert!(setup.sends.iter().all(|line| request.iter().any(|sent| sent == line)), "{request:?}");
    }
}

fn run_transcript(project: &Project, transcript: &str) {
    let transcript = format!("\n{transcript}");
    let exchanges = transcript.split("\n$ ").skip(1);
    let mut exchanges = exchanges.map(|exchange| exchange.split_once('\n').unwrap_or((exchange, ""))).peekable();
    while let Some((command, expected)) = exchanges.next() {
        let shown = exchanges.next_if(|(next, _)| *next == "echo $?");
        let status = shown.map_or(0, |(_, status)| status.trim().parse().unwrap());
        let said = project.shell(&format!("exec 2>&1; set -o pipefail; {command}"));
        assert_eq!(said.status, Some(status), "{command}: {said:?}");
        expected.split(['\n', '…']).map(str::trim).fold(said.stdout.as_str(), |rest, part| {
            rest.split_once(part)
                .unwrap_or_else(|| panic!("`{command}` does not print {part:?} there:\n{}", said.stdout))
                .1
        });
    }
}

fn understand_commands(script: &str) {
    let project = checkout();
    for line in script.lines() {
        let words = shell_words::split(line).unwrap();
        for command in words.split(|word| word == "|" || word == ">" || word == "&&") {
            if command.first().is_some_and(|program| program == "xmd") {
                // `--help` describes the document that a command names or is piped, so there has to be one.
                for document in command.iter().filter(|word| word.ends_with(".md")) {
                    project.write(document, PLAN);
                }
                // `--help` comes last, so that a mistake in any word before it is found first.
                project.shell(&format!("echo Tides | {} --help", shell_words::join(command))).ok();
            }
        }
    }
}

#[test]
fn the_commands_and_examples_of_every_page_work() {
    let mut unused: Vec<_> = SETUPS.iter().map(|setup| setup.example).collect();
    // The tutorial needs a person, so the terminal's tests follow it.
    for page in pages().into_iter().filter(|page| !page.ends_with("tutorial.md")) {
        println!("{}", page.display());
        let project = checkout();
        for (info, content) in fences(&fs::read_to_string(&page).unwrap()) {
            match info[..] {
                ["xmd"] => {
                    let setup = SETUPS.iter().find(|setup| content.contains(setup.example)).unwrap_or(&NOTHING);
                    unused.retain(|example| *example != setup.example);
                    run_document(&content, setup);
                }
                ["xmd", "component"] => {
                    drop(project.write("components/Example.md", content).shell("xmd -e '<Example />'").ok())
                }
                [_, name] if name.contains('.') => drop(project.write(name, content)),
                ["console"] => run_transcript(&project, &content),
                ["sh"] => understand_commands(&content),
                ["xmd" | "console" | "sh", ..] => panic!("a fence marked {info:?} would not be run"),
                _ => {}
            }
        }
    }
    assert!(unused.is_empty(), "no example holds {unused:?}");
}

#[test]
fn the_page_of_components_is_what_xmd_syntax_prints() {
    let (project, path) = (Project::new(), repository().join("docs/components.md"));
    let entries: Vec<serde_json::Value> = serde_json::from_str(&project.shell("xmd syntax --json").ok()).unwrap();
    let mut page =
        "# Components\n\nThis page is generated from `xmd syntax`. Props in square brackets are optional.\n".to_owned();
    // Components that belong together share their documentation.
    for family in entries.chunk_by(|one, next| one["documentation"] == next["documentation"]) {
        let names: Vec<_> = family.iter().map(|entry| entry["name"].as_str().unwrap()).collect();
        page += &format!(
            "\n## {}\n\n",
            if names.len() > 3 { format!("{} and its kin", names[0]) } else { names.join(", ") }
        );
        for entry in family {
            let forms: Vec<_> = entry["forms"].as_array().unwrap().iter().map(|form| form.as_str().unwrap()).collect();
            page += &format!("- `{}`: {}\n", forms.join("` or `"), entry["summary"].as_str().unwrap());
        }
        page += &format!("\n{}", family[0]["documentation"].as_str().unwrap());
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "docs/components.md is out of date: run this test with UPDATE_DOCS=1"
    );
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let (link, readme) = (
        Regex::new(r"\]\(([\w./-]+)(#[\w-]+)?\)").unwrap(),
        fs::read_to_string(repository().join("README.md")).unwrap(),
    );
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name("").join(&found[1]).exists(), "{}: {}", page.display(), &found[1]);
        }
        let name = page.strip_prefix(repository()).unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("]({name})")), "the README does not list {name}");
    }
}

fn sources(directory: &Path, all: &mut String) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        match path.extension() {
            Some(extension) if extension == "rs" => all.push_str(&fs::read_to_string(path).unwrap()),
            None if path.is_dir() => sources(&path, all),
            _ => {}
        }
    }
}

#[test]
fn every_test_that_the_architecture_names_exists() {
    let mut all = String::new();
    ["runtime/src", "actors/src", "tests/tests"]
        .iter()
        .for_each(|directory| sources(&repository().join(directory), &mut all));
    let architecture = fs::read_to_string(repository().join("architecture.md")).unwrap();
    let names: Vec<_> =
        Regex::new(r"`((?:pi\d\d|[a-z]+_[a-z]+_[a-z]+)_\w*)…?`").unwrap().captures_iter(&architecture).collect();
    assert!(!names.is_empty());
    names.iter().for_each(|name| assert!(all.contains(&format!("fn {}", &name[1])), "{}", &name[1]));
}
