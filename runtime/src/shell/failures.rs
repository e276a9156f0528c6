//! Finds the first command whose failure a script would pass over.

use super::word::Word;

/// Commands that do not fail, or whose status is an answer.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    ":", "[", "[[", "break", "continue", "date", "declare", "echo", "exec", "exit", "export", "local", "printf", "pwd",
    "read", "readonly", "return", "seq", "set", "shift", "shopt", "sleep", "test", "trap", "true", "typeset", "umask",
    "unset", "wait",
    "!", "{", "case", "for", "function", "if", "select", "time", "until", "while",
];

/// Each number is an offset in a command's first line.
#[derive(Default)]
pub struct Failures {
    current: Option<usize>,
    /// Has ended, and nothing has looked at its status.
    previous: Option<usize>,
    pub passed_over: Option<usize>,
}

impl Failures {
    pub fn start_command(&mut self, first_word: &Word, at: usize) {
        match first_word.keyword() {
            "then" | "do" | "elif" | "else" | "}" => self.previous = None,
            "fi" | "esac" => {}
            name => {
                self.passed_over = self.passed_over.or(self.previous);
                if name != "done" && !HARMLESS.contains(&name) && first_word.assignment().is_none() {
                    self.current = Some(at);
                }
            }
        }
    }

    /// At `;` or a line end.
    pub fn end_command(&mut self) {
        self.previous = self.current.take().or(self.previous);
    }

    /// At `&&`, `||` or `&`, and after the name of a new function.
    pub fn excuse_command(&mut self) {
        self.current = None;
    }

    /// At the `;;` that ends a branch of `case`.
    pub fn end_branch(&mut self) {
        (self.current, self.previous) = (None, None);
    }
}

/// Whether the author has chosen what a failure on that line does, counted from 0.
pub fn are_handled(script: &str, line: usize) -> bool {
    let chooses = |line: &str| {
        let words = line.split([' ', '\t', ';']).take_while(|word| !word.starts_with('#'));
        let mut options = words.skip_while(|word| !matches!(*word, "set" | "trap"));
        options.any(|word| matches!(word, "errexit" | "ERR") || (word.starts_with(['-', '+']) && word.contains('e')))
    };
    script.contains("$?") || script.contains("PIPESTATUS") || script.lines().take(line + 1).any(chooses)
}
