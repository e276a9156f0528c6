//! Makes a shell script stop at its first failure.
//!
//! The shell's options do most of that, and a few insertions do the rest. None holds a line break, so the line numbers
//! in the shell's own errors stay right.

use std::ops::Range;

use super::layout::Layout;
use super::lexer;

const BASH_OPTIONS: &str = "set -eo pipefail; shopt -s inherit_errexit 2>/dev/null";
/// Before 4.4, bash drops `-e` in a command substitution. This trap cannot see a `set +e` there.
const OLD_BASH_TRAP: &str = "{ set -E; trap 'exit $?' ERR; }";
/// Before 4.0, only a simple command's failure stops bash. This is one that has the status of the command before it.
const REPEAT_STATUS: &str = "; eval \"[ $? = 0 ] || (exit $?)\" ";
const ZSH_OPTIONS: &str = "set -eo pipefail; ";
const POSIX_OPTIONS: &str = "set -e; (set -o pipefail) 2>/dev/null && set -o pipefail; ";

/// With `pipefail` alone, `if yes | grep -q y` would be false. The inner subshell takes the SIGPIPE of a builtin.
const STAGE: [&str; 2] = [" ( trap '[ $? != 141 ] || exit 0' EXIT; ( ", " ) )"];

/// The shell ignores the status of `$(…)` in an argument, so `cd "$(failing)"` would go on. The trap runs only where a
/// failure counts, and gives a status that is unlikely otherwise. The expansion that follows is an error after that one.
const SUBSTITUTION_TRAP: &str = "set -E; trap '[[ $? = 141 || $- != *e* ]] || exit 213' ERR; ";
const SUBSTITUTION_CHECK: &str = "${XMD_OK[$?==213]?a command substitution failed on line";

const WATCH_JOBS: &str = "eval \"${XMD_JOBS-}\"";
const JOBS_MESSAGE: &str = "the script ended while one of its & jobs was still running. End it with `wait`, stop the job \
                            with `kill`, or put the job in a block marked `daemon`";

/// The script that `program` is to run in place of this one. Variables that it needs are added to `environment`.
pub fn script(program: &str, script: String, environment: &mut Vec<(String, String)>) -> String {
    let layout = || lexer::layout(&script).unwrap_or_default();
    match program.rsplit('/').next().unwrap_or_default() {
        "bash" => for_bash(&script, &layout(), environment),
        "zsh" => for_zsh(&script, &layout()),
        "sh" | "dash" | "ash" | "ksh" | "mksh" => POSIX_OPTIONS.to_owned() + &insert(&script, stages(&layout())),
        _ => script,
    }
}

fn for_bash(script: &str, layout: &Layout, environment: &mut Vec<(String, String)>) -> String {
    let mut insertions = Vec::new();
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', script.as_bytes()).collect();
    for substitution in &layout.substitutions {
        let line = 1 + line_ends.partition_point(|end| *end < substitution.start);
        let check = format!("{SUBSTITUTION_CHECK} {line}. If it may, end it with || true}}");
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
    insertions.extend(for_pipefail(script, layout));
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
    options + &insert(script, for_pipefail(script, layout))
}

/// How many tenths of a second a job gets to end after its script. One that the script may have killed gets longer.
fn tries(script: &str) -> u32 {
    if script.contains("kill") || script.contains("trap ") { 50 } else { 1 }
}

/// For a shell that has `pipefail`. That follows `-e`, unless the script sets it itself.
fn for_pipefail(script: &str, layout: &Layout) -> Vec<(usize, String)> {
    let follow = |setting: &Range<usize>| {
        let flags = script[setting.clone()].strip_prefix("set")?.trim();
        let sign = flags.chars().next().filter(|sign| matches!(sign, '+' | '-'))?;
        let has_e = flags.contains('e') && flags[1..].bytes().all(|letter| letter.is_ascii_alphabetic());
        (has_e || &flags[1..] == "o errexit").then(|| (setting.end, format!(" {sign}o pipefail ")))
    };
    let sets_pipefail = script.contains("pipefail");
    layout.settings.iter().filter(|_| !sets_pipefail).filter_map(follow).chain(stages(layout)).collect()
}

fn stages(layout: &Layout) -> Vec<(usize, String)> {
    let [opening, closing] = STAGE;
    layout.stages.iter().flat_map(|stage| [(stage.start, opening.into()), (stage.end, closing.into())]).collect()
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
