//! Follows the words of a list of commands, and finds those that bash evaluates even when they are quoted.

use std::collections::VecDeque;

use super::Hazard;
use super::evaluation::Evaluation;
use super::here_document::HereDocument;
use super::layout::Position;
use super::variables::{Slot, Variables};
use super::word::{Source, Word, names};

/// The state of a script, or of one command substitution in it.
#[derive(Default)]
pub struct CommandList {
    pub expects: Expects,
    /// Set between a redirection operator and its word.
    pub redirection: Option<Redirection>,
    pub open_subshells: usize,
    /// The variable whose `name=(…)` is open.
    pub array: Option<Slot>,
    /// Announced on this line. Their bodies follow it.
    pub here_documents: VecDeque<HereDocument>,
    pub line_ended: bool,
    pub position: Position,
    previous: Word,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Redirection {
    Plain,
    /// `>&`
    Duplicate,
}

/// What the next word is.
#[derive(Default, Clone, Copy, PartialEq)]
pub enum Expects {
    #[default]
    Command,
    FunctionName,
    CoprocessName,
    CaseSubject,
    CaseIn,
    FirstPattern,
    Pattern,
    LoopVariable,
    LoopIn(Slot),
    LoopItem(Slot),
    /// Inside `[[ … ]]`.
    Condition,
    Argument(Builtin),
}

/// How a command treats its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    Let,
    Declare(Attributes),
    Unset,
    Read,
    /// `printf`, as far as its format.
    Printf,
    /// `mapfile` and `getopts`, which set the variables that they are given.
    Fill,
    Test,
    Wait,
    /// `trap` and `alias`, which take a command.
    Defer,
    /// `compgen`, which expands its words.
    Complete,
    Other,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub struct Attributes {
    integer: bool,
    reference: bool,
    may_be_array: bool,
}

impl CommandList {
    /// After `;`, `&`, `|`, a parenthesis or a line end.
    pub fn end_command(&mut self) {
        if self.separates_commands() {
            self.expects = Expects::Command;
        }
    }

    /// Whether `;`, `&`, `|` or a line end stands between commands here, and not in a pattern, a test or an array.
    pub fn separates_commands(&self) -> bool {
        use Expects::{CaseIn, Condition, FirstPattern, Pattern};
        self.array.is_none() && !matches!(self.expects, CaseIn | FirstPattern | Pattern | Condition)
    }

    pub fn in_condition(&self) -> bool {
        self.expects == Expects::Condition
    }

    pub fn expects_regex(&self) -> bool {
        self.in_condition() && self.previous.keyword() == "=~"
    }

    pub fn take(&mut self, word: Word, variables: &mut Variables) -> Result<(), Hazard> {
        if let Some(redirection) = self.redirection.take() {
            if redirection == Redirection::Duplicate {
                variables.note_word(Evaluation::Expansion, &word);
            }
            return match word.any_text {
                Some(value) if redirection == Redirection::Duplicate => Err(Hazard::Descriptor(value)),
                _ => Ok(()),
            };
        }
        if let Some(array) = self.array {
            variables.assign(array, &word.text, &word);
            return Ok(());
        }
        self.expects = match (self.expects, word.keyword()) {
            (Expects::Command, _) => first_word(&word, variables),
            (Expects::FunctionName, _) | (Expects::FirstPattern, "esac") | (Expects::Condition, "]]") => {
                Expects::Command
            }
            (Expects::CoprocessName, _) => match first_word(&word, variables) {
                Expects::Argument(Builtin::Other) => Expects::Command,
                command => command,
            },
            (Expects::CaseSubject, _) => Expects::CaseIn,
            (Expects::CaseIn, _) => Expects::FirstPattern,
            (Expects::FirstPattern | Expects::Pattern, _) => Expects::Pattern,
            // Without `in`, the loop goes through the arguments.
            (Expects::LoopVariable, name) => Expects::LoopIn(variables.assign_unknown(name)),
            (Expects::LoopIn(variable), "in") => {
                variables.retract_unknown(variable);
                Expects::LoopItem(variable)
            }
            (Expects::LoopIn(_), _) => Expects::Command,
            (Expects::LoopItem(variable), _) => {
                variables.assign(variable, &word.text, &word);
                Expects::LoopItem(variable)
            }
            (Expects::Condition, _) => {
                self.condition(&word, variables)?;
                Expects::Condition
            }
            (Expects::Argument(builtin), _) => Expects::Argument(self.argument(builtin, &word, variables)?),
        };
        self.previous = word;
        Ok(())
    }

    fn condition(&self, word: &Word, variables: &mut Variables) -> Result<(), Hazard> {
        let compares = |word: &Word| matches!(word.keyword(), "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge");
        if compares(word) {
            variables.evaluate(&self.previous)
        } else if compares(&self.previous) {
            variables.evaluate(word)
        } else if self.previous.keyword() == "-v" {
            name(word, &word.text, variables)
        } else {
            Ok(())
        }
    }

    /// Checks one argument, and tells how the next is treated.
    fn argument(&self, builtin: Builtin, word: &Word, variables: &mut Variables) -> Result<Builtin, Hazard> {
        let (text, previous) = (word.text.as_str(), self.previous.text.as_str());
        match builtin {
            Builtin::Let => variables.evaluate(word)?,
            Builtin::Declare(attributes) => return declare(attributes, word, variables).map(Builtin::Declare),
            Builtin::Read if previous.starts_with('-') && previous.ends_with(['d', 'i', 'n', 'N', 'p', 't', 'u']) => {
                // A value that merely looks like an option must not excuse the word after it.
                if self.previous.own_text.is_some() {
                    name(word, text, variables)?;
                }
            }
            Builtin::Read => set(word, text, variables)?,
            Builtin::Unset => name(word, text, variables)?,
            Builtin::Printf if previous == "-v" => set(word, text, variables)?,
            Builtin::Printf => match text.strip_prefix("-v") {
                Some("") => {}
                Some(attached) => set(word, attached, variables)?,
                None => {
                    // It may turn out to be `-v`.
                    if text.starts_with('$') {
                        variables.note_word(Evaluation::Arithmetic, word);
                    }
                    return Ok(Builtin::Other);
                }
            },
            Builtin::Fill if previous.starts_with('-') && previous.ends_with('C') => defer(word, variables),
            Builtin::Fill => fill(word, text, variables),
            Builtin::Test if previous == "-v" => name(word, text, variables)?,
            // Either may turn out to be `-v` and a name.
            Builtin::Test if word.splits || self.previous.is_computed() => {
                variables.note_word(Evaluation::Arithmetic, word);
            }
            Builtin::Wait if previous.starts_with('-') && previous.ends_with('p') => set(word, text, variables)?,
            Builtin::Defer => defer(word, variables),
            Builtin::Complete => variables.note_word(Evaluation::Expansion, word),
            Builtin::Test | Builtin::Wait | Builtin::Other => {}
        }
        Ok(builtin)
    }
}

fn first_word(word: &Word, variables: &mut Variables) -> Expects {
    if let Some((name, right)) = word.assignment() {
        let slot = variables.slot(name);
        variables.assign(slot, right, word);
        return Expects::Command;
    }
    match word.keyword() {
        "!" | "{" | "}" | "if" | "then" | "elif" | "else" | "fi" | "while" | "until" | "do" | "done" | "esac"
        | "time" => return Expects::Command,
        "function" => return Expects::FunctionName,
        "coproc" => return Expects::CoprocessName,
        "case" => return Expects::CaseSubject,
        "for" | "select" => return Expects::LoopVariable,
        "[[" => return Expects::Condition,
        _ => {}
    }
    variables.sets_any |= word.is_computed() || matches!(word.text.as_str(), "eval" | "source" | ".");
    Expects::Argument(match word.text.as_str() {
        "builtin" | "command" | "-p" | "--" => return Expects::Command,
        "let" => Builtin::Let,
        "declare" | "local" | "typeset" => Builtin::Declare(Attributes { may_be_array: true, ..Attributes::default() }),
        "export" | "readonly" => Builtin::Declare(Attributes::default()),
        "unset" => Builtin::Unset,
        "read" => Builtin::Read,
        "printf" => Builtin::Printf,
        "test" | "[" => Builtin::Test,
        "wait" => Builtin::Wait,
        "getopts" | "mapfile" | "readarray" => Builtin::Fill,
        "alias" | "trap" => Builtin::Defer,
        "compgen" => Builtin::Complete,
        _ => Builtin::Other,
    })
}

/// `text`, which is all or part of `word`, names a variable.
fn name(word: &Word, text: &str, variables: &mut Variables) -> Result<(), Hazard> {
    if let Some(holder) = text.strip_prefix('$') {
        variables.dereference(holder.trim_end());
    }
    if let Some((_, subscript)) = text.split_once('[').filter(|_| word.own_text.is_none()) {
        variables.evaluate_names_in(subscript);
    }
    let end = if word.text.starts_with(text) { text.len() } else { word.text.len() };
    for (_, source) in word.sources.iter().filter(|(at, source)| *at < end && !matches!(source, Source::Value(_))) {
        variables.note(Evaluation::Arithmetic, source.clone());
    }
    word.require_name(text)
}

/// `text` names a variable that the command sets.
fn set(word: &Word, text: &str, variables: &mut Variables) -> Result<(), Hazard> {
    fill(word, text, variables);
    name(word, text, variables)
}

fn fill(word: &Word, text: &str, variables: &mut Variables) {
    variables.sets_any |= word.is_computed();
    // As in `read -raname`.
    let text = text.strip_prefix('-').map_or(text, |options| options.split_once('a').map_or("", |(_, name)| name));
    if let Some(name) = names(text).next() {
        variables.assign_unknown(&name);
    }
}

/// The word is a command that bash reads later, with whatever has been put into it by then.
fn defer(word: &Word, variables: &mut Variables) {
    for (at, source) in &word.sources {
        let is_quoted = ends_in_quotes(&word.text[..*at]);
        variables.note(if is_quoted { Evaluation::QuotedInCommand } else { Evaluation::Command }, source.clone());
    }
    variables.note_unread(&word.text);
}

/// Whether what follows this start of a command is certain to stand in quotes.
fn ends_in_quotes(command: &str) -> bool {
    let quote = command.bytes().fold(None, |quote, byte| match (quote, byte) {
        (None, b'\'' | b'"') => Some(byte),
        _ => quote.filter(|quote| *quote != byte),
    });
    quote.is_some() && !command.contains(['\\', '`', '#']) && !command.contains("$(")
}

fn declare(mut attributes: Attributes, word: &Word, variables: &mut Variables) -> Result<Attributes, Hazard> {
    if let Some(options) = word.text.strip_prefix('-') {
        attributes.integer |= options.contains('i');
        attributes.reference |= options.contains('n');
        attributes.may_be_array |= options.contains(['a', 'A']);
        return Ok(attributes);
    }
    if attributes.integer {
        variables.evaluate(word)?;
    }
    if attributes.reference {
        variables.sets_any = true;
        variables.note(Evaluation::Arithmetic, Source::Unknown);
    }
    let Some((variable, right)) = word.assignment() else {
        if attributes.reference {
            variables.dereference(&word.text);
        }
        variables.sets_any |= word.is_computed();
        let left = word.text.split_once('=').map_or(word.text.as_str(), |(left, _)| left);
        return name(word, left, variables).map(|()| attributes);
    };
    if attributes.reference {
        name(word, right, variables)?;
    }
    if attributes.may_be_array {
        match (right.starts_with('(') && right.ends_with(')'), word.own_text) {
            (true, Some(value)) => return Err(Hazard::ArrayLiteral(value)),
            (true, None) => variables.note_word(Evaluation::Expansion, word),
            (false, _) => variables.note_word(Evaluation::ArrayLiteral, word),
        }
    }
    let slot = variables.slot(variable);
    variables.assign(slot, right, word);
    Ok(attributes)
}
