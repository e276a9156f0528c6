//! Tells a line such as `// ... rest unchanged ...` from code and from comments that are meant.

const MAX_LINE_BYTES: usize = 200;
const MAX_WORDS: usize = 14;

const COMMENT_OPENERS: &[&str] = &["<!--", "/*", "//", "#", "--", ";", "%", "(*"];
/// Words that point at text which is left out.
const POINTERS: &[&str] =
    &["rest", "remainder", "remaining", "existing", "other", "previous", "original", "everything", "unchanged"];
/// Words that say that it stays.
const STAYS: &[&str] = &["unchanged", "unmodified", "untouched", "same", "omitted", "elided", "truncated", "brevity"];
/// What programs are made of.
const PARTS: &[&str] = &[
    "code",
    "file",
    "content",
    "implementation",
    "function",
    "method",
    "class",
    "import",
    "logic",
    "test",
    "line",
    "field",
    "route",
    "config",
    "configuration",
    "setting",
    "style",
    "component",
    "body",
    "module",
    "script",
    "section",
    "document",
    "dependencies",
    "properties",
    "definition",
    "handler",
    "case",
    "rule",
    "entries",
    "else",
    "part",
];
/// Words that such a line has besides.
const FILLERS: &[&str] = &[
    "the",
    "of",
    "this",
    "your",
    "all",
    "and",
    "is",
    "are",
    "as",
    "in",
    "for",
    "here",
    "goes",
    "go",
    "keep",
    "kept",
    "remain",
    "remains",
    "stay",
    "stays",
    "left",
    "before",
    "above",
    "below",
    "follows",
    "continues",
    "exactly",
    "more",
];
/// In these an ellipsis is common in what is meant: prose, and examples in it.
const PROSE_ENDINGS: &[&str] = &[".md", ".mdx", ".rst", ".txt", ".adoc", ".tex"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Placeholder {
    Certain,
    /// An ellipsis alone, where the file's language has a use for one.
    Possible,
}

impl Placeholder {
    pub fn in_line(line: &str, path: &str) -> Option<Self> {
        let trimmed = Some(line.trim()).filter(|line| !line.is_empty() && line.len() <= MAX_LINE_BYTES)?;
        let comment = comment_in(trimmed);
        let remark =
            comment.unwrap_or(trimmed).trim_matches(|it: char| it.is_whitespace() || "/*#-!<>;%{}()[],".contains(it));
        let wording = remark.trim_matches(['.', '…', ' ', '(', ')', '[', ']']);
        let is_elided = |text: &str| ["...", "…"].iter().any(|dots| text.starts_with(dots) || text.ends_with(dots));
        if wording.is_empty() {
            let is_whole_line = comment.is_none_or(|comment| comment.len() == trimmed.len());
            return (is_elided(remark) && is_whole_line).then(|| Self::of_ellipsis(line, path, comment.is_some()));
        }
        let wording = wording.to_lowercase();
        let words: Vec<_> = wording
            .split(|it: char| it.is_whitespace() || ",-:()".contains(it))
            .filter(|word| !word.is_empty())
            .collect();
        let has = |list| words.iter().any(|word| is_in(list, word));
        // JavaScript spreads with `...rest`.
        let is_spread = comment.is_none() && words.len() == 1 && !remark.contains(' ') && !remark.ends_with(['.', '…']);
        let is_code =
            comment.is_none() && (wording.contains(['=', '"', '\'', '`', '{', '}', ';']) || wording.contains("..."));
        if words.len() > MAX_WORDS || is_spread || is_code {
            return None;
        }
        let is_known = |word: &&str| [POINTERS, STAYS, PARTS, FILLERS].iter().any(|list| is_in(list, word));
        let unknown = words.iter().filter(|word| !is_known(word)).count();
        let says_it_stays = has(STAYS) || wording.ends_with("as before") || wording.ends_with("as is");
        let leads_with_dots = remark.starts_with("...") || remark.starts_with('…');
        let has_dots_before = comment.is_some() && trimmed.starts_with("...");
        let is_set_apart = comment.is_some() || trimmed.starts_with(['[', '(']);
        let is_placeholder = if leads_with_dots || has_dots_before {
            says_it_stays || (has(POINTERS) && unknown <= 3) || (unknown == 0 && has(PARTS)) || is_framed(remark)
        } else if is_elided(remark) {
            has(POINTERS) && unknown <= usize::from(is_set_apart) || says_it_stays && unknown == 0
        } else {
            let names_the_rest =
                wording.contains("rest of") || wording.ends_with("here") || wording.starts_with("keep");
            let is_about_code = has(POINTERS) && has(PARTS);
            is_set_apart
                && match unknown {
                    0 => {
                        (is_about_code && names_the_rest)
                            || (says_it_stays && (has(POINTERS) || has(PARTS) || words.len() > 2))
                    }
                    1 | 2 => says_it_stays && wording.trim_start_matches("the ").starts_with("rest of"),
                    _ => false,
                }
        };
        is_placeholder.then_some(Self::Certain)
    }

    fn of_ellipsis(line: &str, path: &str, is_comment: bool) -> Self {
        let ends = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
        // Python has it as the body of a stub, and YAML as the end of a document.
        let is_code = (ends(&[".py", ".pyi"]) && line.starts_with([' ', '\t'])) || ends(&[".yaml", ".yml"]);
        if path.is_empty() || ends(PROSE_ENDINGS) || (is_code && !is_comment) { Self::Possible } else { Self::Certain }
    }
}

/// The comment that a line is or ends with, from its opener on.
fn comment_in(line: &str) -> Option<&str> {
    let opens = |at: &usize| {
        let (before, from) = line.split_at(*at);
        let is_in_string = before.matches(['"', '\'', '`']).count() % 2 == 1;
        (before.is_empty() || before.ends_with([' ', '{']))
            && COMMENT_OPENERS.iter().any(|opener| from.starts_with(opener))
            && !is_in_string
    };
    line.char_indices().map(|(at, _)| at).find(opens).map(|at| &line[at..])
}

/// Whether it has dots on both sides, as in `... the other handlers ...`.
fn is_framed(remark: &str) -> bool {
    (remark.starts_with("... ") && remark.ends_with("...")) || (remark.starts_with("… ") && remark.ends_with('…'))
}

fn is_in(list: &[&str], word: &str) -> bool {
    list.iter().any(|known| matches!(word.strip_prefix(known), Some("" | "s" | "es")))
}
