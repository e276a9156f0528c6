//! Where the stages of pipelines, the command substitutions and the jobs of a script stand.

use std::ops::Range;

/// What the lexer has found in a whole script. Each number is an offset in it.
#[derive(Default)]
pub struct Layout {
    /// The stages that write to a pipe.
    pub stages: Vec<Range<usize>>,
    /// The substitutions whose status no command takes, from their first command to after their closing mark.
    pub substitutions: Vec<Range<usize>>,
    /// After each subshell, `[[ … ]]` and pipeline into a compound command that no `&&`, `||` or `!` tests.
    pub compound_ends: Vec<usize>,
    /// After each `&`.
    pub jobs: Vec<usize>,
    /// Each `set` command.
    pub settings: Vec<Range<usize>>,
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
    pub comment_start: Option<usize>,
    command: Command,
    /// The compound commands that are still open.
    outer: Vec<Command>,
    word_start: usize,
    name: String,
}

#[derive(Default)]
struct Command {
    /// Where it starts, once it has.
    start: Option<usize>,
    follows_pipe: bool,
    /// Whether `&&`, `||` or `!` stands before it in its list.
    is_tested: bool,
    /// Whether it is compound and its failure is its own, not that of a command inside it.
    fails_as_a_whole: bool,
}

impl Position {
    /// At the first byte of a word, a redirection or a parenthesis.
    pub fn start_word(&mut self, at: usize) {
        self.command.start.get_or_insert(at);
        self.word_start = at;
    }

    /// At the end of a word that stands where a command's name does.
    pub fn name_command(&mut self, word: &str, layout: &mut Layout) {
        let starts_pipeline = self.command.start == Some(self.word_start) && !self.command.follows_pipe;
        match word {
            "{" | "if" | "while" | "until" | "for" | "select" | "case" => self.open(),
            "}" | "fi" | "done" | "esac" => self.close(layout),
            "then" | "elif" | "else" | "do" => self.restart(),
            "!" if starts_pipeline => self.command = Command { is_tested: true, ..Command::default() },
            "time" | "-p" if starts_pipeline => self.command.start = None,
            "[[" => self.command.fails_as_a_whole = true,
            "coproc" => layout.is_unsure = true,
            "jobs" | "trap" => layout.last_look_at_state = Some(self.word_start),
            _ => {}
        }
        layout.does_more_than_print |= !matches!(word, "echo" | "printf");
        word.clone_into(&mut self.name);
    }

    /// At a `(` that opens a subshell, or that follows the name of a new function.
    pub fn open_parenthesis(&mut self, is_subshell: bool) {
        self.command.fails_as_a_whole = is_subshell;
        self.outer.push(std::mem::take(&mut self.command));
    }

    fn open(&mut self) {
        self.command.fails_as_a_whole = self.command.follows_pipe;
        self.outer.push(std::mem::take(&mut self.command));
    }

    pub fn close(&mut self, layout: &mut Layout) {
        layout.is_unsure |= self.outer.is_empty();
        self.command = self.outer.pop().unwrap_or_default();
        self.name.clear();
    }

    pub fn restart(&mut self) {
        self.command = Command::default();
        self.name.clear();
    }

    /// At the operator that ends a command, or at the end of the list, where `operator` is empty.
    pub fn end_command(&mut self, operator: &[u8], at: usize, layout: &mut Layout) {
        let end = self.comment_start.take().unwrap_or(at);
        // A list or a pipeline goes on after a line break.
        if operator == b"\n" && self.command.start.is_none() {
            return;
        }
        match (operator, self.name.as_str()) {
            (b"|" | b"|&", _) => {
                let start = self.command.start.filter(|start| !layout.looks_at_state_from(*start));
                layout.stages.extend(start.map(|start| start..at));
            }
            // A session of its own is how a process is meant to outlive the script.
            (b"&", "setsid") => {}
            (b"&", _) => layout.jobs.push(at + 1),
            ([_, ..], "set") => layout.settings.extend(self.command.start.map(|start| start..end)),
            ([_, ..], "trap") => layout.traps.push(end),
            (b"\n" | b";", _) if self.command.fails_as_a_whole && !self.command.is_tested => {
                layout.compound_ends.push(end)
            }
            _ => {}
        }
        layout.is_unsure |= operator.is_empty() && !self.outer.is_empty();
        let follows_pipe = matches!(operator, b"|" | b"|&");
        let is_tested = matches!(operator, b"&&" | b"||") || (follows_pipe && self.command.is_tested);
        self.command = Command { follows_pipe, is_tested, ..Command::default() };
        self.name.clear();
    }
}
