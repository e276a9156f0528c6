//! Where the stages of pipelines, the command substitutions and the jobs of a script stand.

use std::ops::Range;

/// What the lexer has found in a whole script. Each number is an offset in it.
#[derive(Default)]
pub struct Layout {
    /// The stages that write to a pipe.
    pub stages: Vec<Range<usize>>,
    /// The substitutions whose status no command takes, from their first command to after their closing mark.
    pub substitutions: Vec<Range<usize>>,
    /// After each `&`.
    pub jobs: Vec<usize>,
    /// After each `trap` command.
    pub traps: Vec<usize>,
    /// Whether anything but `echo`, `printf` and assignments runs, or a redirection is made.
    pub does_more_than_print: bool,
    /// Set if the openers and closers do not pair up as bash has them, so that no offset can be trusted.
    pub is_unsure: bool,
    /// The latest look at `$?`, the jobs or the traps, which a further subshell or command would change.
    pub last_look_at_state: Option<usize>,
}

impl Layout {
    pub fn looks_at_state_from(&self, start: usize) -> bool {
        self.last_look_at_state.is_some_and(|at| at >= start)
    }
}

/// Follows the command that is being read in one list, through the compound commands around it.
#[derive(Default)]
pub struct Position {
    pub list_start: usize,
    /// Where the command starts, once it has.
    start: Option<usize>,
    /// Where each compound command that is still open starts.
    outer: Vec<Option<usize>>,
    word_start: usize,
    pub word_end: usize,
    name: String,
}

impl Position {
    /// At the first byte of a word, a redirection or a parenthesis.
    pub fn start_word(&mut self, at: usize) {
        self.start.get_or_insert(at);
        self.word_start = at;
    }

    /// At the end of a word that stands where a command's name does.
    pub fn name_command(&mut self, word: &str, follows_pipe: bool, layout: &mut Layout) {
        let starts_pipeline = self.start == Some(self.word_start) && !follows_pipe;
        match word {
            "{" | "if" | "while" | "until" | "for" | "select" | "case" => self.open(),
            "}" | "fi" | "done" | "esac" => self.close(layout),
            "then" | "elif" | "else" | "do" => self.restart(),
            "!" | "time" | "-p" if starts_pipeline => self.restart(),
            "coproc" => layout.is_unsure = true,
            "jobs" | "trap" => layout.last_look_at_state = Some(self.word_start),
            _ => {}
        }
        layout.does_more_than_print |= !matches!(word, "echo" | "printf");
        word.clone_into(&mut self.name);
    }

    pub fn open(&mut self) {
        self.outer.push(self.start.take());
    }

    pub fn close(&mut self, layout: &mut Layout) {
        layout.is_unsure |= self.outer.is_empty();
        self.start = self.outer.pop().flatten();
    }

    pub fn restart(&mut self) {
        self.start = None;
        self.name.clear();
    }

    /// At the operator that ends a command, or at the end of the list, where `operator` is empty.
    pub fn end_command(&mut self, operator: &[u8], at: usize, layout: &mut Layout) {
        match (operator, self.name.as_str()) {
            (b"|" | b"|&", _) => {
                let start = self.start.filter(|start| !layout.looks_at_state_from(*start));
                layout.stages.extend(start.map(|start| start..at));
            }
            // A session of its own is how a process is meant to outlive the script.
            (b"&", "setsid") => {}
            (b"&", _) => layout.jobs.push(at + 1),
            ([_, ..], "trap") => layout.traps.push(self.word_end),
            _ => {}
        }
        layout.is_unsure |= operator.is_empty() && !self.outer.is_empty();
        self.restart();
    }
}
