//! Where the stages of pipelines, the command substitutions and the jobs of a script stand.

use std::collections::HashSet;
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
    /// The lists that `&&` or `||` joins, and that run in the foreground.
    pub lists: Vec<List>,
    /// Each name in a plain `${name}` that the script never sets.
    pub unset_names: HashSet<String>,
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

#[derive(Default)]
pub struct List {
    pub pipelines: Vec<Pipeline>,
    /// Whether it stands in the condition of an `if`, a `while` or an `until`.
    pub is_condition: bool,
}

/// One command, or several that pipes join.
pub struct Pipeline {
    pub range: Range<usize>,
    /// Where each stage that writes to a pipe starts.
    pub writers: Vec<usize>,
    pub last_stage: usize,
    pub precedes_or: bool,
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
    /// What has been read of its list, and of its pipeline.
    list: List,
    pipeline_start: Option<usize>,
    writers: Vec<usize>,
}

impl Position {
    /// At the first byte of a word, a redirection or a parenthesis.
    pub fn start_word(&mut self, at: usize) {
        self.command.start.get_or_insert(at);
        self.command.pipeline_start.get_or_insert(at);
        self.word_start = at;
    }

    /// At the end of a word that stands where a command's name does.
    pub fn name_command(&mut self, word: &str, layout: &mut Layout) {
        let starts_pipeline = self.command.start == Some(self.word_start) && !self.command.follows_pipe;
        match word {
            "{" | "if" | "while" | "until" | "for" | "select" | "case" => self.open(),
            "}" | "fi" | "done" | "esac" => self.close(layout),
            "then" | "elif" | "else" | "do" => self.restart(),
            "!" if starts_pipeline => (self.command.start, self.command.is_tested) = (None, true),
            "time" | "-p" if starts_pipeline => self.command.start = None,
            "[[" => self.command.fails_as_a_whole = true,
            "coproc" => layout.is_unsure = true,
            "jobs" | "trap" => layout.last_look_at_state = Some(self.word_start),
            _ => {}
        }
        self.command.list.is_condition |= matches!(word, "if" | "elif" | "while" | "until");
        layout.does_more_than_print |= !matches!(word, "echo" | "printf");
        word.clone_into(&mut self.name);
    }

    /// At a `(` that opens a subshell, or that follows the name of a new function.
    pub fn open_parenthesis(&mut self, is_subshell: bool) {
        self.command.fails_as_a_whole = is_subshell;
        self.enter();
    }

    fn open(&mut self) {
        self.command.fails_as_a_whole = self.command.follows_pipe;
        self.enter();
    }

    fn enter(&mut self) {
        let is_condition = self.command.list.is_condition;
        self.outer.push(std::mem::take(&mut self.command));
        self.command.list.is_condition = is_condition;
    }

    pub fn close(&mut self, layout: &mut Layout) {
        layout.is_unsure |= self.outer.is_empty();
        self.command = self.outer.pop().unwrap_or_default();
        self.name.clear();
    }

    pub fn restart(&mut self) {
        self.command = Command::default();
        self.command.list.is_condition = self.outer.last().is_some_and(|outer| outer.list.is_condition);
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
        let Command { start, mut list, mut pipeline_start, mut writers, .. } = std::mem::take(&mut self.command);
        if follows_pipe {
            writers.extend(start);
        } else if let Some((first, last_stage)) = pipeline_start.take().zip(start) {
            let (writers, precedes_or) = (std::mem::take(&mut writers), operator == b"||");
            list.pipelines.push(Pipeline { range: first..end, writers, last_stage, precedes_or });
        }
        if !follows_pipe && !is_tested {
            let pipelines = std::mem::take(&mut list.pipelines);
            if pipelines.len() > 1 && !matches!(operator, b"&" | b"") {
                layout.lists.push(List { pipelines, is_condition: list.is_condition });
            }
        }
        self.command = Command { follows_pipe, is_tested, list, pipeline_start, writers, ..Command::default() };
        self.name.clear();
    }
}
