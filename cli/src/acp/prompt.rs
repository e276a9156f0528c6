//! What a prompt asks for: plain words with their attachments, or a command.

use std::mem;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, ContentBlock, EmbeddedResourceResource, UnstructuredCommandInput,
};
use percent_encoding::percent_decode_str;
use xmd_actors::Project;
use xmd_actors::questions::Part;
use xmd_actors::state::UndoTarget;

use super::markdown;
use crate::base::Ending;

/// Each command's name, what it does, and what may follow it.
const COMMANDS: [(&str, &str, Option<&str>); 11] = [
    ("undo", "Take back the latest run", Some("the number of another run; force, to undo later work on its files too")),
    ("redo", "Take back the latest undo", Some("force, to replace later work on those files too")),
    ("log", "List the project's runs", None),
    ("fix", "Plan again from the last failed run", Some("what else the agent should know")),
    ("rehearse", "Try a Plan on a throwaway copy first", Some("a task, or nothing for the last approved Plan")),
    ("run", "Run the last approved Plan", Some("force, to replace files that have changed since")),
    ("save", "Save the last approved Plan with its lock", Some("the path of a new file")),
    ("plan", "Begin a new Plan, leaving a rejected draft", Some("what the Plan should do")),
    (
        "drop",
        "Leave a file or a hunk out of the draft that you rejected",
        Some("a path; for a hunk, also one of its lines"),
    ),
    ("continue", "Go on with what the last prompt left unfinished", None),
    ("doctor", "Say what is installed and what works", None),
];

/// A command that only tells something.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Inquiry {
    Log,
    Doctor,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Prompt {
    /// A task, or the reply to what the last turn asked.
    Text(String),
    Undo {
        target: UndoTarget,
        force: bool,
    },
    Inquiry(Inquiry),
    Fix {
        note: Option<String>,
    },
    Rehearse {
        task: Option<String>,
    },
    Run {
        force: bool,
    },
    Save {
        path: String,
    },
    Plan {
        task: String,
    },
    Drop(Part),
    Continue,
}

impl Prompt {
    /// The text of embedded files has been through [`screen`].
    ///
    /// An editor may attach the open file to every prompt, so only the words say which command it is, and only a task
    /// or a note keeps the attachments.
    pub fn read(blocks: Vec<ContentBlock>, directory: &Path) -> Result<Self, String> {
        let words = words(&blocks);
        let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((&words, ""));
        let rest = Some(rest.trim().to_owned()).filter(|rest| !rest.is_empty());
        let text = |skipped| with_attachments(&blocks, skipped, directory);
        let task = || rest.as_ref().map(|_| text(first)).transpose();
        let force = match rest.as_deref() {
            None => Ok(false),
            Some("force" | "--force") => Ok(true),
            Some(_) => Err(format!("write {first} by itself, or {first} force")),
        };
        Ok(match first {
            "" if text("")?.is_empty() => return Err("the prompt is blank: say what the Plan should do".into()),
            "/undo" => Self::undo(rest.as_deref().unwrap_or_default())?,
            "/redo" => Self::Undo { target: UndoTarget::LastUndo, force: force? },
            "/fix" => Self::Fix { note: task()? },
            "/rehearse" => Self::Rehearse { task: task()? },
            "/run" => Self::Run { force: force? },
            "/save" => Self::Save { path: rest.ok_or("name a new file for the Plan, after /save")? },
            "/plan" => Self::Plan { task: task()?.ok_or("say what the Plan should do, after /plan")? },
            "/drop" => Self::Drop(part(&rest.ok_or("name a file of the draft, after /drop")?)),
            "/continue" | "/doctor" | "/log" if rest.is_some() => return Err(format!("write {first} by itself")),
            "/continue" => Self::Continue,
            "/doctor" => Self::Inquiry(Inquiry::Doctor),
            "/log" => Self::Inquiry(Inquiry::Log),
            _ if require_task(&words).is_err() => Self::Text(words),
            _ => Self::Text(text("")?),
        })
    }

    fn undo(words: &str) -> Result<Self, String> {
        let (mut target, mut force) = (UndoTarget::LastRun, false);
        for word in words.split_whitespace() {
            match (word, word.parse()) {
                ("force" | "--force", _) => force = true,
                (_, Ok(number)) if target == UndoTarget::LastRun => target = UndoTarget::Run(number),
                _ => return Err("write /undo by itself, with a run's number from /log, or with force".into()),
            }
        }
        Ok(Self::Undo { target, force })
    }
}

/// `PATH`, or `PATH LINE`.
fn part(words: &str) -> Part {
    let hunk = words.rsplit_once(' ').and_then(|(path, line)| Some(Part::hunk(path.trim_end(), line.parse().ok()?)));
    hunk.unwrap_or_else(|| Part::file(words))
}

pub fn commands() -> Vec<AvailableCommand> {
    let input = |hint| AvailableCommandInput::Unstructured(UnstructuredCommandInput::new(hint));
    COMMANDS.map(|(name, effect, hint)| AvailableCommand::new(name, effect).input(hint.map(input))).into()
}

/// A task that is one word after a slash is a misspelt command, and not worth an agent's turn.
pub fn require_task(text: &str) -> Result<(), String> {
    match text.strip_prefix('/').is_some_and(|word| word.chars().all(char::is_alphabetic)) {
        true => Err(format!("{text} is no command. They are /{}", COMMANDS.map(|(name, ..)| name).join(", /"))),
        false => Ok(()),
    }
}

/// What the person typed.
pub fn words(blocks: &[ContentBlock]) -> String {
    let mut words = String::new();
    for block in blocks {
        if let ContentBlock::Text(content) = block {
            join(&mut words, &content.text);
        }
    }
    words.trim().to_owned()
}

pub fn embeds_text(blocks: &[ContentBlock]) -> bool {
    blocks.iter().any(|block| matches!(block, ContentBlock::Resource(_)))
}

/// Masks the passwords in embedded text, and refuses that of a file which is hidden from the agent. This blocks.
pub fn screen(mut blocks: Vec<ContentBlock>, project: &Project) -> Result<Vec<ContentBlock>, Ending> {
    for block in &mut blocks {
        if let ContentBlock::Resource(embedded) = block
            && let EmbeddedResourceResource::TextResourceContents(resource) = &mut embedded.resource
        {
            let path = file_of(&resource.uri).map_or_else(|| PathBuf::from(&resource.uri), |(path, _)| path);
            let refused =
                |refusal| Ending::Usage(format!("an attachment was not sent: {refusal}. Take it out of the prompt"));
            resource.text = project.text_for_agent(path, &resource.text).map_err(refused)?;
        }
    }
    Ok(blocks)
}

/// A file is named where it was attached. Its text follows the words if the editor sent it, and is never read here.
/// `command` is the first of the words, and is left out.
fn with_attachments(blocks: &[ContentBlock], mut command: &str, directory: &Path) -> Result<String, String> {
    let (mut words, mut attached) = (String::new(), String::new());
    for block in blocks {
        let piece = match block {
            ContentBlock::Text(content) if content.text.trim().is_empty() => content.text.clone(),
            ContentBlock::Text(content) => content.text.replacen(mem::take(&mut command), "", 1),
            ContentBlock::ResourceLink(link) => name(&link.uri, directory),
            ContentBlock::Resource(embedded) => {
                let EmbeddedResourceResource::TextResourceContents(resource) = &embedded.resource else {
                    return Err("only text can be attached. Take the binary file out of the prompt".into());
                };
                let name = name(&resource.uri, directory);
                attached += &format!("\n\nThe attached text of {name}:\n\n{}", markdown::fenced("", &resource.text));
                name
            }
            _ => return Err("only text and files can be attached. Take the image or sound out of the prompt".into()),
        };
        join(&mut words, &piece);
    }
    Ok(words.trim().to_owned() + &attached)
}

fn join(words: &mut String, piece: &str) {
    if !words.ends_with(char::is_whitespace) && !piece.starts_with(char::is_whitespace) {
        words.push(' ');
    }
    *words += piece;
}

/// A file of the project goes by the path that a request would use, with the lines that were selected in it.
fn name(uri: &str, directory: &Path) -> String {
    let Some((path, fragment)) = file_of(uri) else { return markdown::code(uri) };
    let within = |directory: &Path| path.strip_prefix(directory).ok().map(|path| Path::new(".").join(path));
    let shown = within(directory).or_else(|| within(&directory.canonicalize().ok()?)).unwrap_or_else(|| path.clone());
    let shown = shown.to_string_lossy();
    let name = markdown::code(shown.strip_prefix("./").filter(|inside| !inside.is_empty()).unwrap_or(&shown));
    fragment.strip_prefix("L").map_or(name.clone(), |lines| format!("{name} (lines {})", lines.replace(':', "-")))
}

/// The path in a `file:` URI, and its fragment. Editors put a selection there, and a symbol in the query.
fn file_of(uri: &str) -> Option<(PathBuf, &str)> {
    // Some editors send a bare path.
    if uri.starts_with('/') {
        return Some((uri.into(), ""));
    }
    let location = uri.strip_prefix("file://").or_else(|| uri.strip_prefix("file:"))?;
    let (location, fragment) = location.split_once('#').unwrap_or((location, ""));
    let location = location.split_once('?').map_or(location, |(path, _)| path);
    let location = location.strip_prefix("localhost").unwrap_or(location);
    Some((PathBuf::from(&*percent_decode_str(location).decode_utf8_lossy()), fragment))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(blocks: serde_json::Value) -> Result<Prompt, String> {
        Prompt::read(serde_json::from_value(blocks).unwrap(), Path::new("/harbour"))
    }

    #[test]
    fn attachments_are_named_in_place_and_their_text_follows() {
        let prompt = read(json!([
            {"type": "text", "text": "Compare"},
            {"type": "resource_link", "name": "", "uri": "file:///harbour/tide%20table.md"},
            {"type": "resource_link", "name": "", "uri": "file:///harbours/a.md"},
            {"type": "text", "text": " with "},
            {"type": "resource", "resource": {"uri": "file:///harbour/b.md?symbol=tide#L2:3", "text": "```\nlow"}},
        ]));
        let expected = "Compare `tide table.md` `/harbours/a.md` with `b.md` (lines 2-3)\n\n\
                        The attached text of `b.md` (lines 2-3):\n\n````\n```\nlow\n````\n";
        assert_eq!(prompt, Ok(Prompt::Text(expected.into())));
    }

    #[test]
    fn only_a_task_or_a_note_keeps_the_file_that_an_editor_attaches_to_every_prompt() {
        let link = json!({"type": "resource_link", "name": "", "uri": "file:///harbour/a.md"});
        let after_link = |text: &str| read(json!([link, {"type": "text", "text": text}])).unwrap();
        assert_eq!(after_link("/run force"), Prompt::Run { force: true });
        assert_eq!(after_link("/save plan.md"), Prompt::Save { path: "plan.md".into() });
        assert_eq!(after_link("/rehearse"), Prompt::Rehearse { task: None });
        assert_eq!(after_link("/udno"), Prompt::Text("/udno".into()));
        assert_eq!(after_link("/plan needs a /plan"), Prompt::Plan { task: "`a.md` needs a /plan".into() });
    }

    #[test]
    fn every_listed_command_is_read_as_one_and_a_path_is_not() {
        let words = |text: &str| read(json!([{"type": "text", "text": text}]));
        for (name, _, hint) in COMMANDS {
            let prompt = words(&format!(" /{name}{}", hint.map_or("", |_| " force"))).unwrap();
            assert!(!matches!(prompt, Prompt::Text(_)), "{name}");
        }
        assert_eq!(words("/undo.md is old"), Ok(Prompt::Text("/undo.md is old".into())));
        assert_eq!(words("/undo 3 force"), Ok(Prompt::Undo { target: UndoTarget::Run(3), force: true }));
        assert!(words("/undo the second one").is_err() && words(" \n").is_err());
    }
}
