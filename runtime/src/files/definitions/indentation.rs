//! Finds definitions in any language: a line with deeper ones below it opens a block.

use super::{Definition, LineSpan, short_name};

/// Enough for a method in a class in a class in a namespace. Deeper blocks of data would swell an outline.
const MAX_DEPTH: usize = 4;
/// Each line extends every open block, so this bounds the work for one.
const MAX_OPEN: usize = 16;
const FUNCTION_WORDS: [&str; 7] = ["def", "defp", "fn", "fun", "func", "function", "sub"];
const CLOSING_WORDS: [&str; 4] = ["end", "fi", "done", "esac"];
const CONTROL_WORDS: [&str; 14] = [
    "if", "elif", "elsif", "else", "unless", "for", "foreach", "while", "do", "switch", "case", "try", "catch",
    "finally",
];

/// A line that may turn out to open a block.
struct Opener<'a> {
    number: usize,
    indent: usize,
    text: &'a str,
    /// Its place among the definitions, once it has turned out to be one.
    index: Option<usize>,
    has_body: bool,
    /// How many of the blocks that it stands in are definitions, or `None` inside a function.
    depth: Option<usize>,
    /// The same for the lines below it.
    depth_inside: Option<usize>,
}

pub(super) fn find(text: &str) -> Vec<Definition> {
    let mut found = Vec::<Definition>::new();
    let mut open = Vec::<Opener<'_>>::new();
    for (number, line) in (1..).zip(text.lines()) {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        // Comments, directives and C++'s labels stand at the edge whatever they are in.
        if text.is_empty() || text.starts_with('#') || matches!(text, "public:" | "private:" | "protected:") {
            continue;
        }
        let stays_in_block = continues_block(text);
        while open.pop_if(|opener| opener.indent > indent || (opener.indent == indent && !stays_in_block)).is_some() {}
        if let Some(opener) = open.last_mut().filter(|opener| opener.indent < indent && !opener.has_body) {
            opener.has_body = true;
            if opener.is_definition() {
                opener.index = Some(found.len());
                opener.depth_inside = opener.depth.filter(|_| !opener.is_function()).map(|depth| depth + 1);
                found.push(opener.definition());
            }
        }
        for index in open.iter().filter_map(|opener| opener.index) {
            found[index].lines.last = number;
        }
        if !stays_in_block && open.len() < MAX_OPEN {
            let depth = open.last().map_or(Some(0), |outer| outer.depth_inside);
            open.push(Opener { number, indent, text, index: None, has_body: false, depth, depth_inside: depth });
        }
    }
    found
}

/// Whether a line belongs to the block above although it is no deeper: it closes that, or is its lone brace.
fn continues_block(line: &str) -> bool {
    line == "{"
        || line.starts_with(['}', ')', ']'])
        || line.starts_with("</")
        || CLOSING_WORDS.contains(&first_word(line))
}

fn first_word(line: &str) -> &str {
    line.split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap_or_default()
}

impl Opener<'_> {
    fn is_definition(&self) -> bool {
        let is_comment = ["/*", "//", "*", "--", "<!--"].iter().any(|mark| self.text.starts_with(mark));
        let is_statement = CONTROL_WORDS.contains(&first_word(self.text));
        let has_name = self.text.contains(char::is_alphanumeric);
        has_name && !is_comment && !is_statement && self.depth.is_some_and(|depth| depth < MAX_DEPTH)
    }

    fn is_function(&self) -> bool {
        let is_class = self.text.split(' ').any(|word| matches!(word, "class" | "object"));
        FUNCTION_WORDS.contains(&first_word(self.text)) || (self.text.contains('(') && !is_class)
    }

    fn definition(&self) -> Definition {
        let name = short_name(self.text.trim_end_matches(['{', ':', ' ']));
        let lines = LineSpan { first: self.number, last: self.number };
        Definition { name, kind: "block".into(), lines, name_line: self.number }
    }
}
