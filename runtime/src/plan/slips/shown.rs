//! Recognises diffs and tool calls in text that is only printed or written.

/// How a line starts in the calls that models make to their own tools.
const TOOL_CALLS: &[&str] = &[
    "<function_calls",
    "<function_call",
    "<function=",
    "<invoke ",
    "<tool_call",
    "<tool_use",
    "<tool_code",
    "<write_to_file",
    "<replace_in_file",
    "<apply_diff",
    "<edit_file",
    "<File.Edit ",
    "<File.Create ",
    "[TOOL_CALLS]",
    "*** Begin Patch",
    "<<<<<<< SEARCH",
    "------- SEARCH",
];
/// The names of tools that change files, and of their arguments, as a call in JSON or in code has them.
const TOOL_WORDS: &[&str] = &[
    "\"tool_calls\"",
    "\"tool_use\"",
    "\"old_string\"",
    "\"old_str\"",
    "\"write_file\"",
    "\"edit_file\"",
    "\"create_file\"",
    "\"apply_patch\"",
    "\"str_replace\"",
];

/// Each line without its indentation and its ending, and the offset at which that starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.trim_start().len(), line.trim()))
    })
}

/// The first line of prose that shows a change: its offset, the line, and what it is part of.
pub(super) fn first_change(prose: &str) -> Option<(usize, &str, &'static str)> {
    lines(prose).find_map(|(start, line)| {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        let language = line.trim_start_matches(['`', '~', ' ']).split(' ').next();
        let is_diff = (is_fence && matches!(language, Some("diff" | "patch" | "udiff"))) || is_diff_header(line);
        let is_json_call = line.contains("\"name\"") && line.contains("\"arguments\"");
        let is_call = TOOL_CALLS.iter().any(|call| line.starts_with(call))
            || (line.starts_with(['{', '[', '"'])
                && (is_json_call || TOOL_WORDS.iter().any(|word| line.contains(word))));
        (is_diff || is_call).then_some((start, line, if is_diff { "diff" } else { "tool call" }))
    })
}

/// The names in the `+++` lines of the diffs in some prose, each with its offset.
pub(super) fn diff_names(prose: &str) -> impl Iterator<Item = (usize, &str)> {
    let pairs = lines(prose).zip(lines(prose).skip(1));
    pairs.filter(|((_, old), _)| old.starts_with("--- ")).filter_map(|(_, (start, new))| {
        let name = new.strip_prefix("+++ ")?.split('\t').next()?;
        (name != "/dev/null").then_some((start + "+++ ".len(), name))
    })
}

fn is_diff_header(line: &str) -> bool {
    line == "@@" || line.starts_with("@@ ") || line.starts_with("diff --git ") || line.starts_with("+++ b/")
}

/// Whether a whole text is a diff, with or without its header.
pub(super) fn is_diff(text: &str) -> bool {
    let lines = || text.lines().filter(|line| !line.is_empty());
    let mut first_two = lines();
    let (first, second) = (first_two.next().unwrap_or_default(), first_two.next().unwrap_or_default());
    if is_diff_header(first) || first == "*** Begin Patch" || (first.starts_with("--- ") && second.starts_with("+++ "))
    {
        return true;
    }
    // A list, a table drawn in ASCII or telephone numbers may start with these marks too.
    let is_added = |line: &str| {
        line.strip_prefix('+')
            .is_some_and(|rest| !rest.starts_with(|it: char| " -+=".contains(it) || it.is_ascii_digit()))
    };
    lines().all(|line| line.starts_with(['+', '-', ' '])) && lines().any(is_added)
}
