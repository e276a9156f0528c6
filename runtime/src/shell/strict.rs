//! Makes a shell script stop at its first failure.
//!
//! The shell's options do most of that, and a few insertions do the rest. None holds a line break, so the line numbers
//! in the shell's own errors stay right.

use std::collections::HashSet;
use std::ops::Range;

use super::layout::Layout;
use super::{lexer, lists};

const BASH_OPTIONS: &str = "set -eo pipefail; shopt -s inherit_errexit 2>/dev/null";
/// Before 4.4, bash drops `-e` in a command substitution. This trap cannot see a `set +e` there.
const OLD_BASH_TRAP: &str = "{ set -E; trap 'exit $?' ERR; }";
/// Before 4.0, only a simple command's failure stops bash. This is one that has the status of the command before it.
const REPEAT_STATUS: &str = "; eval \"[ $? = 0 ] || (exit $?)\" ";
const ZSH_OPTIONS: &str = "set -eo pipefail; ";
const POSIX_OPTIONS: &str = "set -e; (set -o pipefail) 2>/dev/null && set -o pipefail; ";

pub const NAME_FAILED_LINE: &str = "set -E; trap '[[ $BASH_SUBSHELL != 0 || $- != *e* ]] || echo \"the script stopped at \
                                    its line $LINENO. If that command may fail, end it with || true\" >&2' ERR; ";

/// With `pipefail` alone, `yes | head -1` would fail. The inner subshell takes the SIGPIPE of a builtin.
const STAGE: [&str; 2] = [" ( trap '[ $? != 141 ] || exit 0' EXIT; ( ", " ) )"];
/// Where a status is tested the shell ignores `-e`, so this `:` is reached and the last stage decides, as in plain bash.
const SUCCEED_IF_TESTED: &str = "; : )";

/// The shell ignores the status of `$(…)` in an argument, so `cd "$(failing)"` would go on. The trap runs only where a
/// failure counts, and gives a status that is unlikely otherwise. The expansion that follows is an error after that one.
const SUBSTITUTION_TRAP: &str = "set -E; trap '[[ $? = 141 || $- != *e* ]] || exit 213' ERR; ";
const SUBSTITUTION_CHECK: &str = "${XMD_OK[$?==213]-${XMD_ERROR?a command substitution failed on line";

const WATCH_JOBS: &str = "eval \"${XMD_JOBS-}\"";
const JOBS_MESSAGE: &str = "the script ended while one of its & jobs was still running. End it with `wait`, stop the job \
                            with `kill`, or put the job in a block marked `daemon`";

/// The script that `program` is to run in place of this one. Variables that it needs are added to `environment`.
pub fn script(program: &str, script: String, environment: &mut Vec<(String, String)>) -> String {
    let layout = || lexer::layout(&script).unwrap_or_default();
    match program.rsplit('/').next().unwrap_or_default() {
        "bash" => for_bash(&script, &layout(), environment),
        "zsh" => for_zsh(&script, &layout()),
        "sh" | "dash" | "ash" | "ksh" | "mksh" => {
            POSIX_OPTIONS.to_owned() + &insert(&script, stages(&script, &layout(), ""))
        }
        _ => script,
    }
}

fn for_bash(script: &str, layout: &Layout, environment: &mut Vec<(String, String)>) -> String {
    let mut insertions = Vec::new();
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', script.as_bytes()).collect();
    for substitution in &layout.substitutions {
        let line = 1 + line_ends.partition_point(|end| *end < substitution.start);
        let check = format!("{SUBSTITUTION_CHECK} {line}. If it may, end it with || true}}}}");
        insertions.extend([(substitution.start, SUBSTITUTION_TRAP.to_owned()), (substitution.end, check)]);
    }
    if !layout.substitutions.is_empty() {
        environment.push(("XMD_OK".into(), String::new()));
    }
    if !layout.jobs.is_empty() {
        let settings = format!("xmd_tries={} xmd_message='{JOBS_MESSAGE}'\n", tries(script));
        environment.push(("XMD_JOBS".into(), settings + include_str!("jobs.bash")));
        insertions.extend(layout.jobs.iter().map(|at| (*at, format!(" {WATCH_JOBS}; "))));
        insertions.extend(layout.traps.iter().map(|at| (*at, format!(" && {WATCH_JOBS} "))));
    }
    let may_go_on = script.contains("set +");
    if !may_go_on && !script.contains("PIPESTATUS") {
        insertions.extend(layout.compound_ends.iter().map(|at| (*at, REPEAT_STATUS.to_owned())));
    }
    insertions.extend(for_lists_and_pipelines(script, layout));
    let otherwise = if may_go_on { ":" } else { OLD_BASH_TRAP };
    format!("{BASH_OPTIONS} || {otherwise}; {}", insert(script, insertions))
}

fn for_zsh(script: &str, layout: &Layout) -> String {
    let mut options = ZSH_OPTIONS.to_owned();
    if !layout.jobs.is_empty() {
        let any_runs = "[[ -n ${(M)jobstates:#running*} ]]";
        options.push_str(&format!(
            "zshexit() {{ (( $? )) && return; repeat {} {{ {any_runs} || return 0; sleep 0.1 }}; \
             {any_runs} || return 0; print -u2 '{JOBS_MESSAGE}'; exit 1 }}; ",
            tries(script)
        ));
    }
    options + &insert(script, for_lists_and_pipelines(script, layout))
}

/// How many tenths of a second a job gets to end after its script. One that the script may have killed gets longer.
fn tries(script: &str) -> u32 {
    if script.contains("kill") || script.contains("trap ") { 50 } else { 1 }
}

/// `-e` ignores the failure of `a` in `a && b`, so the list's status is repeated by a command that it does not ignore.
fn for_lists_and_pipelines(script: &str, layout: &Layout) -> Vec<(usize, String)> {
    let keeps_statuses = last_look_at_stages(script);
    let steps = layout.lists.iter().filter_map(|list| lists::extent(lists::steps(script, list)?));
    let steps: Vec<_> = steps.filter(|steps| keeps_statuses.is_none_or(|at| at < steps.start)).collect();
    let openings = steps.iter().map(|steps| (steps.start, " { ".to_owned()));
    let closings = steps.iter().map(|steps| (steps.end, format!("{REPEAT_STATUS}; }} ")));
    openings.chain(for_pipefail(script, layout)).chain(closings).collect()
}

fn last_look_at_stages(script: &str) -> Option<usize> {
    script.rfind("PIPESTATUS").or_else(|| script.rfind("pipestatus"))
}

/// For a shell that has `pipefail`. That follows `-e`, unless the script sets it itself.
fn for_pipefail(script: &str, layout: &Layout) -> Vec<(usize, String)> {
    let follow = |setting: &Range<usize>| {
        let flags = script[setting.clone()].strip_prefix("set")?.trim();
        let sign = flags.chars().next().filter(|sign| matches!(sign, '+' | '-'))?;
        let has_e = flags.contains('e') && flags[1..].bytes().all(|letter| letter.is_ascii_alphabetic());
        (has_e || &flags[1..] == "o errexit").then(|| (setting.end, format!(" {sign}o pipefail ")))
    };
    let settings = if sets_pipefail(script, layout) { &[] } else { layout.settings.as_slice() };
    settings.iter().filter_map(follow).chain(stages(script, layout, REPEAT_STATUS)).collect()
}

fn sets_pipefail(script: &str, layout: &Layout) -> bool {
    layout.settings.iter().any(|setting| script[setting.clone()].contains("pipefail"))
}

fn stages(script: &str, layout: &Layout, repeat_status: &str) -> Vec<(usize, String)> {
    let fatal = layout.lists.iter().flat_map(|list| lists::fatal(script, list));
    let fatal: HashSet<usize> = fatal.flat_map(|pipeline| pipeline.writers.iter().copied()).collect();
    let wanted_until =
        if sets_pipefail(script, layout) { script.len() } else { last_look_at_stages(script).unwrap_or(0) };
    let [opening, closing] = STAGE;
    let wrap = |stage: &Range<usize>| {
        let keeps_status = stage.start < wanted_until || fatal.contains(&stage.start);
        let closing = if keeps_status { closing.into() } else { format!(" ){repeat_status}{SUCCEED_IF_TESTED}") };
        [(stage.start, opening.into()), (stage.end, closing)]
    };
    layout.stages.iter().flat_map(wrap).collect()
}

/// Insertions at one offset keep their order.
fn insert(script: &str, mut insertions: Vec<(usize, String)>) -> String {
    insertions.sort_by_key(|(at, _)| *at);
    let (mut whole, mut copied) = (String::new(), 0);
    for (at, text) in insertions {
        whole.extend([&script[copied..at], &text]);
        copied = at;
    }
    whole + &script[copied..]
}
