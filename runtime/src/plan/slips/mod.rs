//! A model's usual slips: drafts that would pass the check and run, and not do what they say.
//!
//! Only drafts are held to these. They are found in the draft's own text, so they hold for hidden files too.

mod escapes;
mod file_kind;
mod placeholder;
mod shown;
#[cfg(test)]
mod tests;

use self::file_kind::ends_with_any;
use self::placeholder::Placeholder;
use crate::base::{Diagnostic, Severity};
use crate::catalog::PropValues;
use crate::check::Program;
use crate::files::Patch;
use crate::secrets::MASK;
use crate::syntax::{Block, Element, Node, Problem, Source, Span, Verbatim};

/// Each diagnostic of a fence reads that from its start, and an agent needs no more to see its slip.
const MAX_SLIPS: usize = 50;
const MARKDOWN_ENDINGS: &[&str] = &[".md", ".mdx", ".mdc", ".markdown", ".qmd", ".rmd"];

/// The slips of a draft. The project's own components are not looked into.
pub fn slips(program: &Program) -> Vec<Diagnostic> {
    let document = program.document();
    let nodes = steps_and_prose(&document.nodes);
    let elements: Vec<_> = nodes.iter().filter_map(|node| node.element()).collect();
    let mut finder = Finder {
        source: &document.source,
        deletes_a_file: elements.iter().any(|element| element.name == "File.Delete"),
        found: Vec::new(),
    };
    let paths: Vec<_> =
        elements.iter().filter(|element| is_write(element)).map(|element| element.text("path")).collect();
    for node in nodes {
        match node {
            Node::Element(element) => finder.element(element),
            Node::Block(block) => finder.block(block),
            Node::Text(span) if program.changes_files => finder.diff_beside_changes(*span, &paths),
            Node::Text(span) => finder.change_only_shown(*span),
            Node::Broken(_) => {}
        }
    }
    finder.step_after_replan(&document.nodes);
    finder.found
}

/// Every node in the order of the text, but for the content of writes and text that is not printed.
fn steps_and_prose(nodes: &[Node]) -> Vec<&Node> {
    let (mut all, mut ahead) = (Vec::new(), nodes.iter().rev().collect::<Vec<_>>());
    while let Some(node) = ahead.pop() {
        all.push(node);
        let Some(element) = node.element().filter(|element| !is_write(element)) else { continue };
        let prints_text = element.attribute("as").is_none() && !matches!(element.name.as_str(), "Prompt" | "Plan");
        ahead.extend(element.nodes().iter().rev().filter(|child| prints_text || !matches!(child, Node::Text(_))));
    }
    all
}

fn is_write(element: &Element) -> bool {
    element.name.starts_with("File.") || (element.name == "File" && element.children.is_some())
}

fn part_of(whole: Span, part: Span) -> Span {
    Span::new(whole.start + part.start, whole.start + part.end)
}

/// Text that a step puts in place of other text.
struct Written<'a> {
    path: &'a str,
    /// The lines that are known to go.
    old: Vec<&'a str>,
    /// Each with a number by which its place is found.
    new: Vec<(usize, &'a str)>,
    /// Whether any text may be lost by it.
    replaces: bool,
}

struct Finder<'a> {
    source: &'a Source,
    /// If so, a new file may be meant to take over the text of an old one.
    deletes_a_file: bool,
    found: Vec<Diagnostic>,
}

impl Finder<'_> {
    fn add(&mut self, severity: Severity, problem: Problem) {
        if self.found.len() < MAX_SLIPS || (severity == Severity::Error && !self.found.iter().any(Diagnostic::is_error))
        {
            self.found.push(Diagnostic { severity, ..self.source.diagnostic(problem) });
        }
    }

    /// The preview would show a change that the run never makes.
    fn step_after_replan(&mut self, nodes: &[Node]) {
        let is_replan = |node: &Node| node.element().is_some_and(|element| element.name == "Replan");
        let mut after = nodes.iter().skip_while(|node| !is_replan(node)).skip(1);
        if let Some(step) = after.find(|node| !matches!(node, Node::Text(_))) {
            let problem = Problem::new("after-replan", step.span(), "`<Replan />` ends the run before this step");
            self.add(Severity::Error, problem.hint("move the step before it, or leave the step to the next Plan"));
        }
    }

    fn element(&mut self, element: &Element) {
        let path = element.text("path").unwrap_or_default();
        // Any prop, or the content of a `<Let>`, may be on its way to a file.
        let is_compared_with_old = |name: &str| name == "old" || (name == "new" && element.text("new").is_some());
        let props = element.attributes.iter().filter(|prop| !is_compared_with_old(&prop.name)).map(|prop| prop.span);
        for span in
            props.chain((element.name == "Let" && element.child_elements().next().is_none()).then(|| element.inside()))
        {
            self.stretch(path, &self.source[span], true, |part| part_of(span, part));
        }
        match (element.name.as_str(), &element.children) {
            ("File.Edit", Some(_)) => self.hunks(element, path),
            ("File.Edit", None) => self.replacement(element, path),
            ("File.Create", Some(_)) => self.creation(element, path),
            ("File", Some(_)) => self.paired_file(element, path),
            _ => {}
        }
    }

    fn hunks(&mut self, element: &Element, path: &str) {
        let text = &self.source.text;
        let Ok(fence) = Verbatim::of(element, text) else { return };
        let Ok(patch) = Patch::parse(fence.text.clone()) else { return };
        // One hunk may remove the code for which another has the placeholder.
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for [removed, added] in patch.replacements() {
            old.extend(removed.into_iter().map(|(_, line)| line));
            new.extend(added);
        }
        self.written(&Written { path, replaces: !old.is_empty(), old, new }, |line| fence.line(line, text));
    }

    fn replacement(&mut self, element: &Element, path: &str) {
        let Some((new, attribute)) = element.text("new").zip(element.attribute("new")) else { return };
        let old = element.text("old").unwrap_or_default();
        let (replaces, lines) = (old.is_empty() || !new.contains(old), new.lines().enumerate().collect());
        self.written(&Written { path, old: old.lines().collect(), new: lines, replaces }, |_| attribute.span);

        let Some(new) = element.quoted("new") else { return };
        let Some((severity, escape)) = escapes::fresh_escape(old, new, path) else { return };
        let message = format!("a quoted prop has no escapes, so this `{escape}` is written as it stands");
        let hint = r#"write the character itself, use hunks, or use a JavaScript string: `new={"say \"a\"\n\tb"}`. If the text is meant, use that string too, and double each backslash"#;
        self.add(severity, Problem::new("escape", attribute.span, message).hint(hint));
    }

    /// A paired `<File>` writes all that is between its tags.
    fn paired_file(&mut self, element: &Element, path: &str) {
        self.stretch(path, &self.source[element.inside()], true, |part| part_of(element.inside(), part));
        if ends_with_any(path, MARKDOWN_ENDINGS) || Verbatim::of(element, &self.source.text).is_err() {
            return;
        }
        // A path that is computed may be that of a Markdown file.
        let severity = if path.is_empty() { Severity::Warning } else { Severity::Error };
        let message = "`<File>` would write this code fence to the file, backticks and all";
        let hint = "put the fence in `<File.Create path=\"…\">`, with `replace` if the file exists";
        self.add(severity, Problem::new("fence-as-text", element.tag, message).hint(hint));
    }

    fn creation(&mut self, element: &Element, path: &str) {
        let text = &self.source.text;
        let Ok(fence) = Verbatim::of(element, text) else { return };
        let holds_patches = ends_with_any(path, &[".diff", ".patch", ".rej"]);
        if !holds_patches && shown::is_diff(&fence.text) {
            let message = "this is a diff, and `<File.Create>` would write it to the file, marks and all";
            let hint = "give the file's own lines, without `+`, `-` and headers, or put the hunks in `<File.Edit>`. \
                        A file that is meant to hold a diff needs a name that ends in `.diff`";
            self.add(Severity::Error, Problem::new("diff-as-text", fence.line(0, text), message).hint(hint));
        }
        let may_replace = element.attribute("replace").is_some() || element.has_spread();
        let (replaces, new) = (may_replace || self.deletes_a_file, fence.text.lines().enumerate().collect());
        self.written(&Written { path, old: Vec::new(), new, replaces }, |line| fence.line(line, text));
    }

    /// A script writes text by a here-document, and JavaScript holds it in a template.
    fn block(&mut self, block: &Block) {
        let holds_text = block.code().contains("<<") || block.code().contains('`');
        self.stretch("", block.code(), holds_text, |span| block.place(span));
    }

    /// `place` finds a part of `text` in the draft.
    fn stretch(&mut self, path: &str, text: &str, replaces: bool, place: impl Fn(Span) -> Span) {
        let mut start = 0;
        let new = text.split_inclusive('\n').map(|line| {
            start += line.len();
            (start - line.len(), line.trim_end())
        });
        let line_at = |start: usize| Span::new(start, start + text[start..].lines().next().map_or(0, str::len));
        self.written(&Written { path, old: Vec::new(), new: new.collect(), replaces }, |start| place(line_at(start)));
    }

    /// Reports the first line of each kind.
    fn written(&mut self, written: &Written<'_>, place: impl Fn(usize) -> Span) {
        for (mark, code, stands_for) in STAND_INS {
            let holds = |line: &str| line.contains(mark);
            let line = written.new.iter().find(|(_, line)| holds(line));
            if let Some((at, _)) = line.filter(|_| !written.old.iter().any(|line| holds(line))) {
                let message = format!("`{mark}` only stands for {stands_for}, and would be written in its place");
                let hint =
                    "leave that line as it is: change the lines around it with `<File.Edit>`, or use `<File.Move>`";
                self.add(Severity::Error, Problem::new(code, place(*at), message).hint(hint));
            }
        }
        let old: foldhash::HashSet<_> = written.old.iter().map(|line| line.trim()).collect();
        let fresh = written.new.iter().filter(|(_, line)| !old.contains(line.trim()));
        let judged =
            fresh.filter_map(|(at, line)| match (Placeholder::in_line(line, written.path)?, written.replaces) {
                (Placeholder::Certain, true) => Some((Severity::Error, *at)),
                (Placeholder::Certain, false) | (Placeholder::Possible, true) => Some((Severity::Warning, *at)),
                (Placeholder::Possible, false) => None,
            });
        if let Some((severity, at)) = judged.min_by_key(|(severity, _)| *severity != Severity::Error) {
            let message = "this line reads as a placeholder. It would be written as it stands, and keeps no code";
            let hint = "write the code out in full, or use `<File.Edit>` with a hunk for each place that changes, and \
                        no `+` or `-` for what stays. Reword a comment that is meant";
            self.add(severity, Problem::new("placeholder", place(at), message).hint(hint));
        }
    }

    fn change_only_shown(&mut self, prose: Span) {
        let Some((start, line, what)) = shown::first_change(&self.source[prose]) else { return };
        let span = Span::new(prose.start + start, prose.start + start + line.len());
        let message = format!("this {what} is only printed, and the draft changes no file");
        let hint = "make the change with `<File.Edit path=\"…\">` around a `diff` fence, or with `<File.Create>`, outside \
                    any fence. If a command makes it, remove this. To print it, use `<CodeBlock value={…} />`";
        self.add(Severity::Error, Problem::new("not-applied", span, message).hint(hint));
    }

    /// `paths` are those that the draft changes, with `None` for one that is computed.
    fn diff_beside_changes(&mut self, prose: Span, paths: &[Option<&str>]) {
        if paths.is_empty() || self.found.len() >= MAX_SLIPS {
            return;
        }
        let is_changed = |name: &str| paths.iter().any(|path| path.is_none_or(|path| name.ends_with(path)));
        let mut names = shown::diff_names(&self.source[prose]).take(MAX_SLIPS);
        let Some((start, name)) = names.find(|(_, name)| !is_changed(name)) else { return };
        let span = Span::new(prose.start + start, prose.start + start + name.len());
        let problem = Problem::new("not-applied", span, "this diff is only printed, and no element changes its file");
        self.add(Severity::Error, problem.hint("put its fence inside `<File.Edit path=\"…\">`, or remove it"));
    }
}

/// What an agent is shown in place of a file's own text: the mark, the code of its slip, and what it stands for.
const STAND_INS: [(&str, &str, &str); 2] =
    [(MASK, "masked-value", "a secret value"), ("\u{fffd}", "replaced-byte", "a byte that is not UTF-8")];
