//! Follows the words of a list of commands, and finds those that bash evaluates even when they are quoted.

use std::collections::VecDeque;

use super::Hazard;
use super::here_document::HereDocument;
use super::word::{Slot, Variables, Word};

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
    /// The word after this option names a variable.
    NameAfter(&'static str),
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
        use Expects::{CaseIn, Condition, FirstPattern, Pattern};
        if self.array.is_none() && !matches!(self.expects, CaseIn | FirstPattern | Pattern | Condition) {
            self.expects = Expects::Command;
        }
    }

    pub fn in_condition(&self) -> bool {
        self.expects == Expects::Condition
    }

    pub fn expects_regex(&self) -> bool {
        self.in_condition() && self.previous.keyword() == "=~"
    }

    pub fn take(&mut self, word: Word, variables: &mut Variables) -> Result<(), Hazard> {
        if let Some(redirection) = self.redirection.take() {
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
            (Expects::LoopVariable, name) => Expects::LoopIn(variables.slot(name)),
            (Expects::LoopIn(variable), "in") => Expects::LoopItem(variable),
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
            Builtin::Read | Builtin::Unset => name(word, text, variables)?,
            Builtin::Printf if previous == "-v" => name(word, text, variables)?,
            Builtin::Printf => match text.strip_prefix("-v") {
                Some("") => {}
                Some(attached) => name(word, attached, variables)?,
                None => return Ok(Builtin::Other),
            },
            Builtin::NameAfter(option) if previous == option => name(word, text, variables)?,
            Builtin::NameAfter(_) | Builtin::Other => {}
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
    Expects::Argument(match word.text.as_str() {
        "builtin" | "command" | "-p" | "--" => return Expects::Command,
        "let" => Builtin::Let,
        "declare" | "local" | "typeset" => Builtin::Declare(Attributes { may_be_array: true, ..Attributes::default() }),
        "export" | "readonly" => Builtin::Declare(Attributes::default()),
        "unset" => Builtin::Unset,
        "read" => Builtin::Read,
        "printf" => Builtin::Printf,
        "test" | "[" => Builtin::NameAfter("-v"),
        "wait" => Builtin::NameAfter("-p"),
        _ => Builtin::Other,
    })
}

/// `text`, which is all or part of `word`, names a variable.
fn name(word: &Word, text: &str, variables: &mut Variables) -> Result<(), Hazard> {
    if let Some(holder) = text.strip_prefix('$') {
        variables.dereference(holder.trim_end());
    }
    word.require_name(text)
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
    let Some((variable, right)) = word.assignment() else {
        if attributes.reference {
            variables.dereference(&word.text);
        }
        let left = word.text.split_once('=').map_or(word.text.as_str(), |(left, _)| left);
        return name(word, left, variables).map(|()| attributes);
    };
    if attributes.reference {
        name(word, right, variables)?;
    }
    if let Some(value) = word.own_text
        && attributes.may_be_array
        && right.starts_with('(')
        && right.ends_with(')')
    {
        return Err(Hazard::ArrayLiteral(value));
    }
    let slot = variables.slot(variable);
    variables.assign(slot, right, word);
    Ok(attributes)
}
