//! Follows values through a script's variables to the places where bash evaluates text.
//!
//! There are too many ways to pass text on to list them all. So text is safe only if it is known to come from the script
//! itself. Any other text, such as an argument or what a command prints, is taken to be any of the values.

use std::collections::{HashMap, HashSet};

use super::evaluation::{Evaluation, leaves_subscript_open};
use super::word::{Source, Word, is_name, names};
use super::{Hazard, Value};

/// Bash gives these the integer attribute itself.
const INTEGER_VARIABLES: [&str; 7] = ["BASHPID", "HISTCMD", "MAILCHECK", "OPTIND", "RANDOM", "SECONDS", "SRANDOM"];
/// Bash expands these when it uses them.
const EXPANDED_VARIABLES: [&str; 2] = ["BASH_ENV", "PS4"];

#[derive(Default)]
pub struct Variables {
    slots: HashMap<String, Slot>,
    assigned: Vec<Assigned>,
    /// The names in arithmetic.
    evaluated: Vec<String>,
    dereferenced: HashSet<String>,
    evaluations: Vec<(Evaluation, Source)>,
    /// The script can set a variable without naming it.
    pub sets_any: bool,
    /// The script has a `name[` that an expansion may follow.
    pub builds_subscript: bool,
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
    sources: Vec<Source>,
    /// How many commands set it to text that is not known.
    unknown: usize,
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
        assigned.sources.extend(word.sources.iter().map(|(_, source)| source.clone()));
    }

    pub fn assign_unknown(&mut self, name: &str) -> Slot {
        let slot = self.slot(name);
        self.assigned[slot.0].unknown += 1;
        slot
    }

    /// Takes back the last [`Self::assign_unknown`], because what is assigned has turned up.
    pub fn retract_unknown(&mut self, variable: Slot) {
        self.assigned[variable.0].unknown -= 1;
    }

    /// Notes that bash evaluates the word as arithmetic.
    pub fn evaluate(&mut self, word: &Word) -> Result<(), Hazard> {
        self.evaluate_names_in(&word.text);
        self.note_word(Evaluation::Arithmetic, word);
        word.any_text.map_or(Ok(()), |value| Err(Hazard::Arithmetic(value)))
    }

    pub fn evaluate_names_in(&mut self, text: &str) {
        self.evaluated.extend(names(text));
    }

    /// Notes that bash takes what `name` holds for the name of another variable.
    pub fn dereference(&mut self, name: &str) {
        self.dereferenced.insert(name.to_owned());
    }

    pub fn note(&mut self, evaluation: Evaluation, source: Source) {
        self.evaluations.push((evaluation, source));
    }

    pub fn note_word(&mut self, evaluation: Evaluation, word: &Word) {
        self.evaluations.extend(word.sources.iter().map(|(_, source)| (evaluation, source.clone())));
    }

    /// Code that the lexer does not read counts as evaluating any text, if it looks as if it could.
    pub fn note_unread(&mut self, code: &str) {
        let signs = ["((", "[", "${!", "@P", "let ", "declare ", "local ", "read ", "unset ", " -v"];
        if signs.iter().any(|sign| code.contains(sign)) || (code.contains("${") && code.contains(':')) {
            self.note(Evaluation::Arithmetic, Source::Unknown);
        }
    }

    /// Leaves the names that the script is certain not to set. Arithmetic may set any name in it.
    pub fn remove_those_set(&self, names: &mut HashSet<String>) {
        names.retain(|name| !self.sets_any && !self.slots.contains_key(name));
        for name in &self.evaluated {
            names.remove(name);
        }
    }

    /// Once the whole script is read, since loops and functions make the order of its lines meaningless.
    pub fn check(mut self, values: &[Value]) -> Result<(), Hazard> {
        let not_a_name = |name: &String| self.of(name)?.not_a_name;
        if let Some(value) = self.dereferenced.iter().filter_map(not_a_name).min() {
            return Err(Hazard::VariableName(value));
        }
        self.evaluated
            .extend(INTEGER_VARIABLES.into_iter().filter(|name| self.slots.contains_key(*name)).map(Into::into));
        for name in EXPANDED_VARIABLES.into_iter().filter(|name| self.slots.contains_key(*name)) {
            self.evaluations.push((Evaluation::Expansion, Source::Variable(name.into())));
        }
        self.require_numbers()?;

        let mut seen = HashSet::new();
        let distinct: Vec<usize> = (0..values.len()).filter(|index| seen.insert(&values[*index].variable)).collect();
        let in_subscript = self.builds_subscript
            || (distinct.len() > 1 && distinct.iter().any(|index| leaves_subscript_open(values[*index].text)));
        for evaluation in Evaluation::ALL {
            let reaching = self.values_reaching(evaluation);
            let mut seen = HashSet::new();
            let mut suspects =
                reaching.as_ref().unwrap_or(&distinct).iter().filter(|index| seen.insert(&values[**index].variable));
            if let Some(value) = suspects.find(|index| evaluation.could_run(values[**index].text, in_subscript)) {
                return Err(Hazard::Evaluated(*value, evaluation));
            }
        }
        Ok(())
    }

    /// Arithmetic evaluates variables, so a value that is plainly assigned to one of them must be a number.
    fn require_numbers(&mut self) -> Result<(), Hazard> {
        let mut seen = HashSet::new();
        while let Some(name) = self.evaluated.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            if let Some(slot) = self.slots.get(&name) {
                let assigned = &mut self.assigned[slot.0];
                assigned.not_a_number.map_or(Ok(()), |value| Err(Hazard::Arithmetic(value)))?;
                self.evaluated.append(&mut assigned.mentions);
            }
            if !name.starts_with(|first: char| first.is_ascii_digit()) {
                self.note(Evaluation::Arithmetic, Source::variable(&name));
            }
        }
        Ok(())
    }

    /// `None` if it can be any of them.
    fn values_reaching(&self, evaluation: Evaluation) -> Option<Vec<usize>> {
        let evaluated = self.evaluations.iter().filter(|(how, _)| *how == evaluation);
        let mut pending: Vec<&Source> = evaluated.map(|(_, source)| source).collect();
        let (mut seen, mut values) = (HashSet::new(), Vec::new());
        while let Some(source) = pending.pop() {
            match source {
                Source::Unknown => return None,
                // A value can name the variable that holds another.
                Source::Value(_) if evaluation == Evaluation::Arithmetic => return None,
                Source::Value(index) => values.push(*index),
                // Few values are fit for a command, so a mere `source` must not rule the others out.
                Source::Variable(_) if self.sets_any && !evaluation.is_command() => return None,
                Source::Variable(name) => match self.of(name).filter(|_| seen.insert(name)) {
                    Some(assigned) if assigned.unknown > 0 => return None,
                    Some(assigned) => pending.extend(&assigned.sources),
                    None => {}
                },
            }
        }
        Some(values)
    }

    fn of(&self, name: &str) -> Option<&Assigned> {
        Some(&self.assigned[self.slots.get(name)?.0])
    }
}
