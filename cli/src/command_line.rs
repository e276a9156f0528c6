//! Reads the command line: what clap cannot know, such as `-C` and an implied `run`, and then the rest with clap.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::{Parser, Subcommand};

use crate::args::{Cli, Command};
use crate::ending::{self, Ending};
use crate::json;
use crate::props::{self, PropOption};

/// The command, and the `--props-NAME` options, which only the document can explain. Bad usage exits here.
pub fn parse() -> (Command, Vec<PropOption>) {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    for directory in extract_directories(&mut words) {
        if let Err(error) = std::env::set_current_dir(&directory) {
            refuse(&words, Ending::Usage(format!("-C {}: {error}", directory.display())));
        }
    }
    if words.len() == 2 && words[1] == "-V" {
        words[1] = "--version".into();
    }
    if let Some(prompt) = words.get(1).and_then(|word| word.to_str()).filter(|word| reads_as_prompt(word)) {
        let advice = format!("to plan for those words, write: xmd plan {}", shell_words::quote(prompt));
        refuse(&words, Ending::Usage(advice));
    }
    if words.get(1).is_some_and(implies_run) {
        words.insert(1, "run".into());
    }
    let prop_options =
        if words.get(1).is_some_and(|word| word == "run") { props::extract(&mut words) } else { Vec::new() };
    match Cli::try_parse_from(&words) {
        Ok(cli) => (cli.command, prop_options),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            let _nobody_may_be_reading = error.print();
            refuse(&words, Ending::Reported(Box::new(Ending::usage(error.to_string().trim_end())), 2))
        }
    }
}

/// A program that asked for JSON Lines gets its last line even now.
fn refuse(words: &[OsString], ending: Ending) -> ! {
    let has_events =
        |command: &OsString| command == "plan" || command == "fix" || command == "run" || implies_run(command);
    if words.get(1).is_some_and(has_events) && words.iter().any(|word| word == "--json") {
        json::switch_on();
    }
    ending::exit(Some(ending))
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
