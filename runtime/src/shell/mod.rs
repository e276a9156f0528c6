//! Turns an `exec` block into a command, so that a value stays text and never becomes code.
//!
//! In a shell block a value travels in an environment variable, and the script holds a reference to it.

mod command_list;
mod evaluation;
mod here_document;
mod layout;
mod lexer;
mod lists;
mod strict;
#[cfg(test)]
mod tests;
mod variables;
mod word;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use self::evaluation::{Evaluation, PLAIN_MARKS};
use crate::base::Refusal;

/// Linux passes no argument or environment entry longer than this. It holds everywhere, so documents stay portable.
const MAX_STRING_BYTES: usize = 128 * 1024 - 1;

/// Stands for a value in a script that is being read. No script can hold one of its own.
const HOLE: u8 = 0;

/// A stretch of an `exec` block.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    /// What the author wrote.
    Code(String),
    /// An interpolated value.
    Value {
        /// As written, such as `{v.name}`.
        reference: String,
        /// What it stands for.
        text: String,
    },
}

/// A process to start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// The interpreter, to be looked up in `PATH`.
    pub program: String,
    /// Its arguments. The last is the script.
    pub arguments: Vec<String>,
    /// Variables to add to the inherited environment.
    pub environment: Vec<(String, String)>,
}

impl Command {
    /// Has a bash script of several lines say on its standard error at which line it stopped.
    pub fn name_failed_line(&mut self) {
        let Some(script) = self.arguments.last_mut().filter(|_| self.program == "bash") else { return };
        let has_own_trap = script.lines().any(|line| line.contains("trap ") && line.trim_end().ends_with(" ERR"));
        let fits = script.len() + strict::NAME_FAILED_LINE.len() <= MAX_STRING_BYTES;
        if script.trim_end().contains('\n') && !has_own_trap && fits {
            script.insert_str(0, strict::NAME_FAILED_LINE);
        }
    }
}

/// A value of a shell block, with the variable that carries it.
struct Value<'a> {
    reference: &'a str,
    text: &'a str,
    variable: String,
}

/// Why values cannot go into a shell script. A number is the index of a value.
#[derive(Debug)]
enum Hazard {
    Arithmetic(usize),
    Descriptor(usize),
    VariableName(usize),
    ArrayLiteral(usize),
    /// The value would run a command if it were evaluated so, and it may be.
    Evaluated(usize, Evaluation),
    /// The script has this construct, around which the place of a value is uncertain.
    Unclear(&'static str),
}

/// The command that runs a block, and stops at its first failure. With `raw`, values are spliced in as code.
pub fn command(language: &str, pieces: &[Piece], raw: bool) -> Result<Command, Refusal> {
    let mut command = with_values(language, pieces, raw)?;
    let script = command.arguments.pop().unwrap_or_default();
    let script = strict::script(&command.program, script, &mut command.environment);
    refuse_long_script(&script)?;
    command.arguments.push(script);
    Ok(command)
}

/// The same command with nothing added to its script but the values.
pub fn with_values(language: &str, pieces: &[Piece], raw: bool) -> Result<Command, Refusal> {
    pieces.iter().try_for_each(refuse_nul)?;
    let (program, flag) = interpreter(language);
    let (script, environment) = if raw || values(pieces).next().is_none() {
        (join(pieces, |text| text), Vec::new())
    } else if is_bash(language) {
        refer_to_variables(pieces)?
    } else {
        values(pieces).try_for_each(|(reference, text)| refuse_unless_plain(program, reference, text))?;
        (join(pieces, |text| text), Vec::new())
    };
    refuse_long_script(&script)?;
    Ok(Command { program: program.to_owned(), arguments: vec![flag.to_owned(), script], environment })
}

pub fn is_bash(language: &str) -> bool {
    interpreter(language).0 == "bash"
}

/// Whether all that a block does with its words is to print them.
pub fn only_prints(language: &str, script: &str) -> bool {
    layout_of_block(language, script).is_some_and(|layout| !layout.does_more_than_print)
}

/// The names that a block expands as `${name}` and never sets.
pub fn unset_names(language: &str, script: &str) -> HashSet<String> {
    layout_of_block(language, script).unwrap_or_default().unset_names
}

fn layout_of_block(language: &str, script: &str) -> Option<layout::Layout> {
    let can_be_read = is_bash(language) && script.len() <= MAX_STRING_BYTES && !script.contains('\0');
    can_be_read.then(|| lexer::layout(&script.replace("\r\n", "\n")))?
}

/// The program for a language, and the option that gives it a script.
fn interpreter(language: &str) -> (&str, &'static str) {
    match language {
        "bash" | "sh" | "shell" => ("bash", "-c"),
        "python" | "py" => ("python3", "-c"),
        "js" | "node" | "nodejs" | "javascript" => ("node", "-e"),
        "perl" | "pl" => ("perl", "-e"),
        "ruby" | "rb" => ("ruby", "-e"),
        "lua" => ("lua", "-e"),
        other => (other, "-c"),
    }
}

fn values(pieces: &[Piece]) -> impl Iterator<Item = (&str, &str)> {
    pieces.iter().filter_map(|piece| match piece {
        Piece::Code(_) => None,
        Piece::Value { reference, text } => Some((reference.as_str(), text.as_str())),
    })
}

/// The code with LF line ends, because bash takes a CR for part of a word, and `fill(text)` for each value.
fn join(pieces: &[Piece], fill: impl Fn(&str) -> &str) -> String {
    let mut script = String::new();
    for piece in pieces {
        match piece {
            Piece::Code(code) => script.push_str(&code.replace("\r\n", "\n")),
            Piece::Value { text, .. } => script.push_str(fill(text)),
        }
    }
    script
}

fn refer_to_variables(pieces: &[Piece]) -> Result<(String, Vec<(String, String)>), Refusal> {
    let source = join(pieces, |_| "\0");
    refuse_long_script(&source)?;
    let mut environment = Vec::new();
    let mut variables = HashMap::new();
    let mut carried = Vec::new();
    for (reference, text) in values(pieces) {
        let variable = variables.entry(text).or_insert_with(|| {
            let variable = format!("XMD_VALUE_{}", environment.len() + 1);
            environment.push((variable.clone(), text.to_owned()));
            variable
        });
        refuse_long_value(reference, text, variable.len() + "=".len())?;
        carried.push(Value { reference, text, variable: variable.clone() });
    }
    let script = lexer::fill_holes(&source, &carried).map_err(|hazard| explain(hazard, &carried))?;
    Ok((script, environment))
}

fn explain(hazard: Hazard, values: &[Value]) -> Refusal {
    let reference = |index: usize| values[index].reference;
    let cause = match hazard {
        Hazard::Arithmetic(index) => format!(
            "{} reaches shell arithmetic, which would run it as code, so it must be a whole number. Give it one",
            reference(index)
        ),
        Hazard::Descriptor(index) => format!(
            "{} follows `>&`, where the shell would expand it again, so it must be a number. Write `&>` for a file",
            reference(index)
        ),
        Hazard::VariableName(index) => format!(
            "{} names a shell variable here, so it may hold only letters, digits and `_`. Give it such a name",
            reference(index)
        ),
        Hazard::ArrayLiteral(index) => format!(
            "{} is in parentheses, which a declaration may run as an array. Assign it in a command of its own",
            reference(index)
        ),
        Hazard::Evaluated(index, evaluation) if evaluation.is_command() => format!(
            "{} can reach the action of `trap` or the like, which bash reads again as code, and it is more than a plain \
             word. Assign it to a variable and put the action in single quotes, as in `trap 'rm -f \"$file\"' EXIT`",
            reference(index)
        ),
        Hazard::Evaluated(index, _) => format!(
            "{} holds text that bash would run if it evaluated it, and this block evaluates text that may come from it, \
             in arithmetic, a variable's name or the like. Use the value in a block of its own",
            reference(index)
        ),
        Hazard::Unclear(construct) => {
            format!("Values cannot be placed safely in this block, because it has {construct}. Rewrite that part")
        }
    };
    Refusal::failed(format!("{cause}, or put `raw` before `exec` to splice values in as code."))
}

fn refuse_nul(piece: &Piece) -> Result<(), Refusal> {
    let (what, text) = match piece {
        Piece::Code(code) => ("This block", code),
        Piece::Value { reference, text } => (reference.as_str(), text),
    };
    if text.contains('\0') {
        return Err(Refusal::failed(format!(
            "{what} holds a NUL character, which no command can be given. Remove it, or pass the text in a file."
        )));
    }
    Ok(())
}

fn refuse_unless_plain(program: &str, reference: &str, text: &str) -> Result<(), Refusal> {
    // Between double quotes Perl takes `@name` for an array.
    let marks = if program == "perl" { PLAIN_MARKS.replace('@', "") } else { PLAIN_MARKS.to_owned() };
    match text.chars().find(|&c| !c.is_alphanumeric() && c != ' ' && !marks.contains(c)) {
        None => Ok(()),
        Some(other) => Err(Refusal::failed(format!(
            "{reference} holds {other:?}, which could become code. In this language a value may hold only \
             letters, digits, spaces and `{marks}`. Pass it in a file, or put `raw` before `exec` to splice it \
             in as code."
        ))),
    }
}

/// `overhead` is the length of what travels with the value.
pub fn refuse_long_value(reference: &str, text: &str, overhead: usize) -> Result<(), Refusal> {
    let room = MAX_STRING_BYTES - overhead;
    if text.len() > room {
        return Err(Refusal::failed(format!(
            "{reference} is {} bytes long, and a command can be given at most {room} in one value. \
             Write it to a file with <File> and read that file in the block.",
            text.len()
        )));
    }
    Ok(())
}

fn refuse_long_script(script: &str) -> Result<(), Refusal> {
    if script.len() > MAX_STRING_BYTES {
        return Err(Refusal::failed(format!(
            "This block, with what xmd adds to it, is longer than the {MAX_STRING_BYTES} bytes that a command can be given. \
             Write the script to a file with <File> and run that file."
        )));
    }
    Ok(())
}
