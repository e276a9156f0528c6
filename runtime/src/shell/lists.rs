//! Tells the `a && b` that means "and then" from the one that means "if".

use std::ops::Range;

use super::layout::{List, Pipeline};

/// Commands whose failure is an answer.
const TESTS: [&str; 22] = [
    "!", "[", "[[", "cmp", "command", "diff", "egrep", "false", "fgrep", "getent", "grep", "hash", "id", "pgrep",
    "pidof", "read", "rg", "test", "true", "type", "which", "zgrep",
];
const GIT_TESTS: [&str; 7] = ["check-ignore", "diff", "diff-index", "grep", "merge-base", "rev-parse", "show-ref"];

/// The end of an `&&` list in which every failure must stop the script: all that follows its last test.
pub fn steps<'a>(script: &str, list: &'a List) -> Option<&'a [Pipeline]> {
    let (last, earlier) = list.pipelines.split_last()?;
    // `try && break` asks whether `try` worked.
    if list.is_condition || earlier.iter().any(|pipeline| pipeline.precedes_or) || jump(script, last).is_some() {
        return None;
    }
    let first = earlier.iter().rposition(|pipeline| is_test(script, pipeline)).map_or(0, |test| test + 1);
    (first < earlier.len()).then(|| &list.pipelines[first..])
}

/// The pipelines that `&&` or `||` tests, but whose failure in any stage ends the script, as in `a | b || exit 1`.
pub fn fatal<'a>(script: &str, list: &'a List) -> Vec<&'a Pipeline> {
    let Some((last, earlier)) = list.pipelines.split_last() else { return Vec::new() };
    let gives_up = earlier.last().is_some_and(|pipeline| pipeline.precedes_or)
        && matches!(jump(script, last), Some(("exit" | "return", status)) if status != "0");
    let candidates = match steps(script, list) {
        Some(steps) => &steps[..steps.len() - 1],
        None if gives_up && !list.is_condition => earlier,
        None => &[],
    };
    candidates.iter().filter(|pipeline| !is_test(script, pipeline)).collect()
}

pub fn extent(pipelines: &[Pipeline]) -> Option<Range<usize>> {
    Some(pipelines.first()?.range.start..pipelines.last()?.range.end)
}

fn is_test(script: &str, pipeline: &Pipeline) -> bool {
    let last_stage = &script[pipeline.last_stage..pipeline.range.end];
    let mut words = last_stage
        .split(|character: char| character.is_whitespace() || "({\"".contains(character))
        .filter(|word| !word.is_empty() && !word.contains('='));
    let is_named_test = match (words.next().unwrap_or_default(), words.next()) {
        ("git", Some(action)) => GIT_TESTS.contains(&action),
        ("kill", Some("-0")) | ("jq", Some("-e")) => true,
        (flag, None) if flag.starts_with('$') => true,
        (name, _) => TESTS.contains(&name),
    };
    is_named_test || last_stage.starts_with("((") || script[pipeline.range.clone()].starts_with('!')
}

/// The `exit`, `return`, `break` or `continue` that the pipeline ends with, and its argument.
fn jump<'a>(script: &'a str, pipeline: &Pipeline) -> Option<(&'a str, &'a str)> {
    let commands = script[pipeline.range.clone()].trim_end_matches([' ', '\t', '\n', ';', '}']);
    let mut words = commands.rsplit([';', '\n']).next()?.split_whitespace().skip_while(|word| *word == "{");
    let name = words.next().filter(|name| matches!(*name, "exit" | "return" | "break" | "continue"))?;
    Some((name, words.next().unwrap_or_default()))
}
