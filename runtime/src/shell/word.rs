//! Shell words as bash will see them, and where their text comes from.

use super::Hazard;

/// Sources are copied outward through every substitution, so past this many they count as unknown.
const MAX_SOURCES: usize = 64;

/// Where a part of a word comes from, other than the script's own text and numbers.
#[derive(Debug, Clone)]
pub enum Source {
    Value(usize),
    Variable(String),
    Unknown,
}

impl Source {
    pub fn variable(name: &str) -> Self {
        let is_argument = name.starts_with(|first: char| first.is_ascii_digit()) || matches!(name, "@" | "*" | "_");
        let is_set_by_bash = matches!(name, "DIRSTACK" | "FUNCNAME" | "MAPFILE" | "OLDPWD" | "OPTARG" | "REPLY")
            || (name.starts_with("BASH_") && name != "BASH_ENV")
            || name.starts_with("XMD_VALUE_");
        if is_argument || is_set_by_bash { Self::Unknown } else { Self::Variable(name.to_owned()) }
    }
}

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
    /// Each with its offset in the text.
    pub sources: Vec<(usize, Source)>,
    /// It has an expansion outside quotes, which can make several words of it.
    pub splits: bool,
}

impl Word {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.quoted
    }

    pub fn add_source(&mut self, source: Source) {
        if self.sources.len() == MAX_SOURCES {
            self.sources = vec![(0, Source::Unknown)];
        }
        self.sources.push((self.text.len(), source));
    }

    /// Whether part of its text is known only when the script runs.
    pub fn is_computed(&self) -> bool {
        self.sources.iter().any(|(_, source)| !matches!(source, Source::Value(_)))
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

pub fn names(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| !name.is_empty()).map(str::to_owned)
}
