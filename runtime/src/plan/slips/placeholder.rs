//! Tells a line such as `// ... rest unchanged ...` from code and from comments that are meant.

use std::sync::OnceLock;

use foldhash::HashSet;

use super::file_kind::ends_with_any;

const MAX_LINE_BYTES: usize = 200;
const MAX_WORDS: usize = 16;

const COMMENT_OPENERS: &[&str] = &["<!--", "/*", "//", "#", "--", ";", "%", "(*"];
/// Examples in documentation leave things out on purpose.
const DOCUMENTATION_OPENERS: &[&str] = &["///", "//!", "* ", "*\t", "** "];
const PROSE_ENDINGS: &[&str] = &[".md", ".mdx", ".rst", ".txt", ".adoc", ".tex"];

/// Words that point at the text which is left out.
static POINTERS: Words = Words::new("rest remainder remaining existing other previous original everything");
/// Words that say that it is left out, or stays.
static OMISSIONS: Words = Words::new("unchanged unmodified untouched omitted elided truncated brevity snip");
/// Phrases that say the same, and are common in comments that are meant too.
const LIKENESSES: &[&str] = &["the same", "same as", "as before", "as is", "no change"];
/// Words that tell the reader to keep it.
static ORDERS: Words = Words::new("keep leave retain preserve");
/// What programs are made of.
static PARTS: Words = Words::new(
    "code file content implementation function method class import logic test line field route config \
     configuration setting style component body module script section document dependencies \
     properties definition handler case rule entries else part",
);
/// Words that such a line has besides.
static FILLERS: Words = Words::new(
    "the of this your all and is are as in for here goes go keep kept remain stay left before above \
     below follows continues exactly more same no change",
);
/// Words that may stand before an order.
static PREAMBLES: Words = Words::new("todo note fixme the all");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Placeholder {
    Certain,
    /// Files that people wrote have such lines too.
    Possible,
}

impl Placeholder {
    /// `path` is empty if it is not known.
    pub fn in_line(line: &str, path: &str) -> Option<Self> {
        let trimmed = Some(line.trim()).filter(|line| !line.is_empty() && line.len() <= MAX_LINE_BYTES)?;
        let (code, comment) = trimmed.split_at(comment_start(trimmed).unwrap_or(trimmed.len()));
        let remark = Remark::of(if comment.is_empty() { code } else { comment });
        let follows_code = !comment.is_empty() && !is_stub(code);
        let found = match (remark.words.is_empty(), comment.is_empty()) {
            (true, true) => matches!(code, "..." | "…" | "[...]").then(|| Self::of_bare_ellipsis(line, path)),
            (true, false) if remark.starts_with_dots && code.is_empty() => Some(Self::of_ellipsis(path)),
            (true, false) => (remark.starts_with_dots && !follows_code).then_some(Self::Possible),
            (false, true) if is_code(code) => None,
            (false, true) => remark.judge(code.starts_with(['[', '(', '*'])),
            (false, false) => remark.judge(true),
        }?;
        let is_documentation = DOCUMENTATION_OPENERS.iter().any(|opener| trimmed.starts_with(opener));
        let is_plain_about_it = remark.has(&POINTERS) && (remark.has(&OMISSIONS) || remark.has_phrase(&["rest of"]));
        Some(if (is_documentation || follows_code) && !is_plain_about_it { Self::Possible } else { found })
    }

    /// Python has one as the body of a stub, and YAML as the end of a document.
    fn of_bare_ellipsis(line: &str, path: &str) -> Self {
        let is_stub = ends_with_any(path, &[".py", ".pyi"]) && line.starts_with([' ', '\t']);
        if is_stub || ends_with_any(path, &[".yaml", ".yml"]) { Self::Possible } else { Self::of_ellipsis(path) }
    }

    fn of_ellipsis(path: &str) -> Self {
        if path.is_empty() || ends_with_any(path, PROSE_ENDINGS) { Self::Possible } else { Self::Certain }
    }
}

/// What a comment or a line of prose says.
struct Remark {
    /// In lower case.
    words: Vec<String>,
    /// How many of the words name a function, as `ring()` does.
    functions: usize,
    starts_with_dots: bool,
    ends_with_dots: bool,
}

impl Remark {
    fn of(text: &str) -> Self {
        let functions = text.matches("()").count();
        let text = text.trim_matches(|it: char| it.is_whitespace() || "/*#-!<>;%{}()[],".contains(it));
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty());
        Self {
            words: words.map(str::to_lowercase).collect(),
            functions,
            starts_with_dots: text.starts_with("...") || text.starts_with('…'),
            ends_with_dots: text.ends_with("...") || text.ends_with('…'),
        }
    }

    /// `is_set_apart` says that it stands in a comment or in brackets.
    fn judge(&self, is_set_apart: bool) -> Option<Placeholder> {
        if self.words.len() > MAX_WORDS {
            return None;
        }
        let other_words = self.words.iter().filter(|word| !is_known(word)).count();
        let (points, omits) = (self.has(&POINTERS), self.has(&OMISSIONS));
        let stays = omits || self.has_phrase(LIKENESSES);
        let opens_with_pointer =
            self.words.iter().find(|word| *word != "the").is_some_and(|word| POINTERS.contains(word));
        let names_code = points && self.has(&PARTS) && self.has_phrase(&["rest of", "here", "keep"]);

        let is_certain = match (self.starts_with_dots, self.ends_with_dots) {
            (true, true) => true,
            (true, false) => stays || (points && other_words <= 3) || (self.has(&PARTS) && other_words <= 1),
            (false, true) => (points || stays) && other_words == 0,
            (false, false) if !is_set_apart => points && stays && other_words == 0,
            (false, false) if other_words == 0 => {
                names_code || omits || (stays && (points || self.has_phrase(&["as before", "no change"])))
            }
            (false, false) => {
                opens_with_pointer && other_words <= 3 && (omits || (stays && self.has_phrase(&["rest of"])))
            }
        };
        let is_possible = is_set_apart && (self.starts_with_dots || (stays && other_words <= usize::from(omits) * 2));
        if is_certain || (is_set_apart && self.says_to_keep_code()) {
            return Some(Placeholder::Certain);
        }
        is_possible.then_some(Placeholder::Possible)
    }

    /// Such as `Keep existing ring() and ball()`. With any other word it may say what the code below it does.
    fn says_to_keep_code(&self) -> bool {
        let mut words = self.words.iter().filter(|word| !PREAMBLES.contains(word));
        let opens_so = [&ORDERS, &POINTERS].iter().all(|list| words.next().is_some_and(|word| list.contains(word)));
        let names_code = self.functions > 0 || self.has(&PARTS);
        opens_so && names_code && words.filter(|word| !is_known(word)).count() <= self.functions
    }

    fn has(&self, list: &Words) -> bool {
        self.words.iter().any(|word| list.contains(word))
    }

    fn has_phrase(&self, phrases: &[&str]) -> bool {
        let text = format!(" {}", self.words.join(" "));
        phrases.iter().any(|phrase| text.contains(&format!(" {phrase}")))
    }
}

fn comment_start(line: &str) -> Option<usize> {
    let opens = |at: &usize| {
        let (before, from) = line.split_at(*at);
        (before.is_empty() || before.ends_with([' ', '{']))
            && COMMENT_OPENERS.iter().any(|opener| from.starts_with(opener))
            && before.matches(['"', '\'', '`']).count() % 2 == 0
    };
    line.char_indices().map(|(at, _)| at).find(opens)
}

/// Whether the code before a comment leaves the work to that comment.
fn is_stub(code: &str) -> bool {
    matches!(code.trim(), "" | "..." | "pass") || code.trim().ends_with(['{', '[', ':'])
}

fn is_code(line: &str) -> bool {
    // JavaScript spreads with `...rest`, and Python continues an example with `... `.
    let is_spread = line.match_indices("...").any(|(at, _)| line[at + 3..].starts_with(char::is_alphabetic));
    let is_one_expression = !line.contains(' ') || line.contains([',', '(']);
    let is_example = line.starts_with("...  ");
    (is_spread && is_one_expression && !line.ends_with("..."))
        || is_example
        || line.contains(['=', '"', '\'', '`', '{', '}', ';'])
}

fn is_known(word: &str) -> bool {
    [&POINTERS, &OMISSIONS, &PARTS, &FILLERS].iter().any(|list| list.contains(word))
}

/// A list of words with their plurals. Each word of each comment that a draft writes is looked up in several.
struct Words {
    list: &'static str,
    forms: OnceLock<HashSet<String>>,
}

impl Words {
    const fn new(list: &'static str) -> Self {
        Self { list, forms: OnceLock::new() }
    }

    fn contains(&self, word: &str) -> bool {
        let forms = |known| ["", "s", "es"].map(|ending| format!("{known}{ending}"));
        self.forms.get_or_init(|| self.list.split(' ').flat_map(forms).collect()).contains(word)
    }
}
