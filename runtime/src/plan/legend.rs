//! Says which element each observation of a result answers, since the result itself only lists them.

use std::fmt::Write;

use crate::base::abridged;
use crate::catalog::PropValues;
use crate::files::{AgentReads, Length, LineRange, WorkspacePath};
use crate::protocol::{Evaluation, Observation};
use crate::syntax::{self, Element, Node};

/// A result within its bound can hold a few thousand observations, which no agent needs explained.
const MAX_LINES: usize = 100;

pub(super) fn of(request: &str, evaluation: &Evaluation) -> String {
    let (nodes, mut reads) = (syntax::scan_generated(request).unwrap_or_default(), Vec::new());
    find_reads(&nodes, &mut reads);
    let mut legend = String::new();
    for ((element, observation), number) in reads.into_iter().zip(&evaluation.observations).zip(1..=MAX_LINES) {
        let tag = abridged(element.tag.of(request)).replace(['\n', '\r'], " ");
        let _ = writeln!(
            legend,
            "{number}. `{tag}`{}",
            remark(element, observation).map(|remark| format!(": {remark}")).unwrap_or_default()
        );
    }
    if legend.is_empty() { legend } else { format!("The observations answer, in order:\n{legend}\n") }
}

/// Notes each file that the result shows. The request names it, since a replayed result has only its text.
pub(super) fn note_reads(request: &str, evaluation: &Evaluation, agent_reads: &mut AgentReads) {
    let (nodes, mut reads) = (syntax::scan_generated(request).unwrap_or_default(), Vec::new());
    find_reads(&nodes, &mut reads);
    for (element, observation) in reads.into_iter().zip(&evaluation.observations) {
        let excerpt = match observation {
            Observation::File(excerpt) => Some(excerpt),
            Observation::MissingFile => None,
            _ => continue,
        };
        let Some(Ok(path)) = element.text("path").map(WorkspacePath::parse) else { continue };
        let Ok(lines) = element.text("lines").map(LineRange::parse).transpose() else { continue };
        let own_path = excerpt.and_then(|excerpt| excerpt.origin.resolved.as_deref());
        for name in own_path.into_iter().chain([path.as_str()]) {
            agent_reads.note(name, lines.clone(), excerpt.map(|excerpt| excerpt.text.as_str()));
        }
    }
}

/// In admitted text, every element but a write or a deletion is a read.
fn find_reads<'a>(nodes: &'a [Node], reads: &mut Vec<&'a Element>) {
    for element in nodes.iter().filter_map(Node::element) {
        match &element.children {
            Some(children) => find_reads(children, reads),
            None if element.name == "File.Delete" => {}
            None => reads.push(element),
        }
    }
}

fn remark(element: &Element, observation: &Observation) -> Option<String> {
    let whole_file = |length: Length| format!("the whole file takes {length}");
    let listed = match observation {
        Observation::File(excerpt) => {
            // A replayed result has only its text.
            let counted_here = || element.attribute("lines").is_none().then(|| Length::of(&excerpt.text));
            return excerpt.origin.length.or_else(counted_here).map(whole_file);
        }
        Observation::Outline(outline) => return outline.origin.length.map(whole_file),
        Observation::MissingFile => return Some("it does not exist".into()),
        Observation::Syntax(_) => return None,
        Observation::Git(result) if result.text() == Some("") => return Some("there is nothing to show".into()),
        Observation::Git(result) => result.commits().len(),
        Observation::Glob(paths) => paths.len(),
        Observation::Sizes(files) => files.len(),
        Observation::Grep(matches) => matches.len(),
        Observation::Counts(files) => files.len(),
        Observation::Enclosing(definitions) => definitions.len(),
    };
    if element.count("limit") == Some(listed) {
        return Some("the limit was reached, so there may be more".into());
    }
    if listed == 0 { why_empty(element) } else { None }
}

/// Other tools look for `*.py` at any depth, and in all that `src` holds. An agent would conclude that nothing is there.
fn why_empty(element: &Element) -> Option<String> {
    let include = element.texts("include")?;
    let pattern = abridged(include.iter().find(|pattern| !pattern.trim_end_matches('/').contains(['/', '{']))?);
    match pattern.trim_end_matches('/') {
        "*" | "**" => None,
        name if name.contains('*') => Some(format!("`{name}` looks in no subdirectory, as `**/{name}` would")),
        name if !name.contains('.') => Some(format!("if `{name}` is a directory, its files are `{name}/**`")),
        _ => None,
    }
}
