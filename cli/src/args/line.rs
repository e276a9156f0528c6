//! Reads the command line: what clap cannot know, such as `-C` and an implied `run`, and then the rest with clap.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Subcommand};

use super::definition::{Cli, Command, definition};
use super::props::{self, PropOption};
use crate::base::Ending;

/// What the command line holds beside the command and its flags.
pub struct CommandLine {
    /// The `--props-NAME` options, which only the document can explain.
    pub props: Vec<PropOption>,
    /// Those of `-C`, which have been entered.
    pub(super) directories: Vec<OsString>,
    pub(super) matches: ArgMatches,
}

/// A command line that is bad usage.
pub struct Refused {
    pub ending: Ending,
    /// Whether it seems to have asked for JSON Lines.
    pub wanted_events: bool,
}

impl CommandLine {
    /// `--help` and `--version` exit here.
    pub fn parse() -> Result<(Command, Self), Box<Refused>> {
        let mut words: Vec<OsString> = std::env::args_os().collect();
        Self::parse_words(&mut words).map_err(|ending| {
            let has_events =
                |first: &OsString| ["plan", "ask", "fix", "run"].iter().any(|name| first == name) || implies_run(first);
            let wanted_events = words.get(1).is_some_and(has_events) && words.iter().any(|word| word == "--json");
            Box::new(Refused { ending, wanted_events })
        })
    }

    /// Whether `-C` was given.
    pub fn has_changed_directory(&self) -> bool {
        !self.directories.is_empty()
    }

    fn parse_words(words: &mut Vec<OsString>) -> Result<(Command, Self), Ending> {
        let directories = extract_directories(words);
        for directory in &directories {
            std::env::set_current_dir(directory)
                .map_err(|error| Ending::Usage(format!("-C {}: {error}", directory.display())))?;
        }
        if words.len() == 2 && words[1] == "-V" {
            words[1] = "--version".into();
        }
        if let Some(prompt) = words.get(1).and_then(|word| word.to_str()).filter(|word| reads_as_prompt(word)) {
            return Err(Ending::Usage(format!(
                "to plan for those words, write: xmd plan {}",
                shell_words::quote(prompt)
            )));
        }
        if words.get(1).is_some_and(implies_run) {
            words.insert(1, "run".into());
        }
        let props = if words.get(1).is_some_and(|word| word == "run") { props::extract(words) } else { Vec::new() };
        let matches = Cli::command().try_get_matches_from(&*words).map_err(|error| {
            if error.kind() == ErrorKind::DisplayHelp {
                exit_with_help_of_command(words);
            }
            refusal(error)
        })?;
        let command = Cli::from_arg_matches(&matches).map_err(refusal)?.command;
        Ok((command, Self { props, directories, matches }))
    }
}

/// The definition that parses has no headings in its help. This returns if the help of no one command is asked for.
fn exit_with_help_of_command(words: &[OsString]) {
    let mut definition = definition();
    let name = words.iter().skip(1).find(|word| *word != "help");
    let has_headings = |command: &&mut clap::Command| command.get_arguments().any(|it| it.get_help_heading().is_some());
    if let Some(command) = name.and_then(|name| definition.find_subcommand_mut(name)).filter(has_headings) {
        let _a_closed_pipe_is_no_failure = command.print_help();
        std::process::exit(0);
    }
}

fn refusal(error: clap::Error) -> Ending {
    if !error.use_stderr() {
        error.exit();
    }
    let _ = error.print();
    Ending::Reported(Box::new(Ending::usage(error.to_string().trim_end())))
}

/// Takes each `-C DIR` out of a command line. What the other words mean can depend on the files that are there.
fn extract_directories(words: &mut Vec<OsString>) -> Vec<OsString> {
    let (mut directories, mut rest) = (Vec::new(), std::mem::take(words).into_iter());
    while let Some(word) = rest.next() {
        let passed_over = match word.as_bytes() {
            b"-C" if rest.len() > 0 => {
                directories.extend(rest.next());
                continue;
            }
            [b'-', b'C', b'=', attached @ ..] | [b'-', b'C', attached @ ..] if !attached.is_empty() => {
                directories.push(OsStr::from_bytes(attached).to_owned());
                continue;
            }
            b"--" => usize::MAX,
            b"-e" | b"--eval" => 1,
            _ => 0,
        };
        words.push(word);
        words.extend(rest.by_ref().take(passed_over));
    }
    directories
}

/// Several words that name no document.
fn reads_as_prompt(first: &str) -> bool {
    let path = first.rsplit_once('#').map_or(first, |(path, _)| path);
    let is_document = || path.ends_with(".md") || [first, path].iter().any(|path| Path::new(path).exists());
    path.contains(' ') && !first.starts_with('-') && !is_document()
}

/// A bare word that names no file is left to clap, which will suggest the command that was meant.
fn implies_run(first: &OsString) -> bool {
    let word = first.to_string_lossy();
    let is_reserved = matches!(&*word, "-h" | "--help" | "--version") || Command::has_subcommand(&word);
    !is_reserved && (word.starts_with('-') || word.contains(['.', '/', '#']) || Path::new(first).is_file())
}
