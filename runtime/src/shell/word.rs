//! Shell words as bash will see them, and the variables through which a word can reach arithmetic.

use std::collections::{HashMap, HashSet};

use super::Hazard;

/// Bash gives these the integer attribute itself.
const INTEGER_VARIABLES: [&str; 7] = ["BASHPID", "HISTCMD", "MAILCHECK", "OPTIND", "RANDOM", "SECONDS", "SRANDOM"];

/// A word, or an arithmetic expression.
#[derive(Debug, Default)]
pub struct Word {
    /// Without quotes and with values filled in. A variable is `$name`, and any other expansion is `$?`.
    pub text: String,
    /// Part of it is quoted or a value, so it is no keyword.
    pub quoted: bool,
    /// A value in the word itself that is not a number.
    pub own_text: Option<usize>,
    /// The same, or one in a command whose output is part of the word.
    pub any_text: Option<usize>,
}

impl Word {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.quoted
    }

    pub fn keyword(&self) -> &str {
        if self.quoted { "" } else { &self.text }
    }

    /// The variable and the right side of `name=…`, `name+=…` or `name[0]=…`.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let (left, right) = self.text.split_once('=')?;
        Some((variable(left.strip_suffix('+').unwrap_or(left))?, right))
    }

    /// For a place that takes a variable's name, where bash would evaluate a subscript.
    pub fn require_name(&self, name: &str) -> Result<(), Hazard> {
        match self.own_text {
            Some(value) if variable(name).is_none() => Err(Hazard::VariableName(value)),
            _ => Ok(()),
        }
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_name(text: &str) -> bool {
    // From the end, so that asking again as a word grows never rereads it.
    !text.is_empty() && text.bytes().rev().all(is_name_byte)
}

pub fn is_number(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// The name in `name` or `name[0]`.
fn variable(text: &str) -> Option<&str> {
    let (name, index) = text.strip_suffix(']').and_then(|rest| rest.split_once('[')).unwrap_or((text, "0"));
    (is_name(name) && is_number(index)).then_some(name)
}

fn names(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| !name.is_empty()).map(str::to_owned)
}

/// Follows values through assignments: arithmetic evaluates variables, so `n={v}; echo $((n))` would run the value.
#[derive(Default)]
pub struct Variables {
    slots: HashMap<String, Slot>,
    assigned: Vec<Assigned>,
    evaluated: Vec<String>,
    dereferenced: HashSet<String>,
}

/// Stands for one variable.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot(usize);

/// All that is assigned to one variable, anywhere in the script.
#[derive(Default)]
struct Assigned {
    not_a_number: Option<usize>,
    not_a_name: Option<usize>,
    mentions: Vec<String>,
}

impl Variables {
    pub fn slot(&mut self, name: &str) -> Slot {
        *self.slots.entry(name.to_owned()).or_insert_with(|| {
            self.assigned.push(Assigned::default());
            Slot(self.assigned.len() - 1)
        })
    }

    /// Notes that the variable is given `right`, which is all or the end of `word`.
    pub fn assign(&mut self, variable: Slot, right: &str, word: &Word) {
        let assigned = &mut self.assigned[variable.0];
        assigned.not_a_number = assigned.not_a_number.or(word.own_text);
        assigned.not_a_name = assigned.not_a_name.or(word.own_text.filter(|_| !is_name(right)));
        assigned.mentions.extend(names(right));
    }

    /// Notes that bash evaluates the word as arithmetic.
    pub fn evaluate(&mut self, word: &Word) -> Result<(), Hazard> {
        self.evaluated.extend(names(&word.text));
        word.any_text.map_or(Ok(()), |value| Err(Hazard::Arithmetic(value)))
    }

    /// Notes that bash takes what `name` holds for the name of another variable.
    pub fn dereference(&mut self, name: &str) {
        self.dereferenced.insert(name.to_owned());
    }

    /// Once the whole script is read, since loops and functions make the order of its lines meaningless.
    pub fn check(mut self) -> Result<(), Hazard> {
        let not_a_name = |name| self.assigned[self.slots.get(name)?.0].not_a_name;
        if let Some(value) = self.dereferenced.iter().filter_map(not_a_name).min() {
            return Err(Hazard::VariableName(value));
        }
        self.evaluated.extend(INTEGER_VARIABLES.map(str::to_owned));
        while let Some(name) = self.evaluated.pop() {
            let Some(slot) = self.slots.remove(&name) else { continue };
            let assigned = &mut self.assigned[slot.0];
            if let Some(value) = assigned.not_a_number {
                return Err(Hazard::Arithmetic(value));
            }
            self.evaluated.append(&mut assigned.mentions);
        }
        Ok(())
    }
}
