//! Says which element each observation of a result answers, since the result itself only lists them.

use std::fmt::Write;

use crate::base::abridged;
use crate::catalog::PropValues;
use crate::files::{AgentReads, LineRange, WorkspacePath};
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
            Observation::Glob(_) | Observation::Sizes(_) | Observation::Grep(_) | Observation::Syntax(_) => continue,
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
    match observation {
        Observation::File(excerpt) => {
            // A replayed result has only its text.
            let counted_here = || element.attribute("lines").is_none().then(|| count_lines(&excerpt.text));
            let lines = excerpt.origin.total_lines.or_else(counted_here)?;
            Some(format!("the whole file has {lines} {}", if lines == 1 { "line" } else { "lines" }))
        }
        Observation::MissingFile => Some("it does not exist".into()),
        Observation::Grep(matches) if element.literal("limit").is_some_and(|limit| *limit == matches.len()) => {
            Some("the limit was reached, so there may be more".into())
        }
        Observation::Glob(_) | Observation::Sizes(_) | Observation::Grep(_) | Observation::Syntax(_) => None,
    }
}

fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() + usize::from(!text.is_empty() && !text.ends_with('\n'))
}
