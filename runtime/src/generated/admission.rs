//! Checks all of a generated text before any of it runs. One fault anywhere refuses the whole.

use std::sync::Arc;

use crate::base::{Refusal, RefusalKind};
use crate::catalog::{self, Operation, Vocabulary};
use crate::files::WorkspacePath;
use crate::protocol::{Capability, Read, Selection};
use crate::syntax::{self, Element, Node, Problem, Span};

/// Generated text that may run. Only [`admit`] makes one, and the evaluator takes nothing else.
#[derive(Debug)]
pub struct Admitted {
    pub(super) text: Arc<str>,
    pub(super) steps: Vec<Step>,
}

#[derive(Debug)]
pub(super) enum Step {
    Text(Span),
    Element { tag: Span, operation: Box<Operation>, capture: Option<String>, content: Vec<Step> },
}

impl Admitted {
    /// The files that it reads by name, each with whether it is optional.
    pub(super) fn files_read(&self) -> Vec<(WorkspacePath, bool)> {
        let (mut paths, mut open) = (Vec::new(), Vec::from_iter(self.steps.iter().rev()));
        while let Some(step) = open.pop() {
            let Step::Element { operation, content, .. } = step else { continue };
            if let Operation::Read(Read::File { path, optional, .. } | Read::Outline { path, optional, .. }) =
                &**operation
            {
                paths.push((path.clone(), *optional));
            }
            open.extend(content.iter().rev());
        }
        paths
    }
}

pub fn admit(text: Arc<str>, selection: &Selection, vocabulary: &Vocabulary) -> Result<Admitted, Refusal> {
    let admission = Admission { text: &text, selection, vocabulary };
    let nodes = syntax::scan_generated(&text).map_err(|problem| admission.malformed(problem))?;
    let steps = admission.steps(&nodes)?;
    Ok(Admitted { text, steps })
}

/// Says which part of the request a refusal is about.
pub(super) fn at(text: &str, span: Span, refusal: Refusal) -> Refusal {
    let line = 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..span.start]).count();
    let quoted = crate::base::abridged(text.get(span.start..span.end).unwrap_or_default().trim());
    Refusal::new(refusal.kind, format!("line {line}, at {quoted}: {}", refusal.message))
}

struct Admission<'a> {
    text: &'a str,
    selection: &'a Selection,
    vocabulary: &'a Vocabulary,
}

impl Admission<'_> {
    fn steps(&self, nodes: &[Node]) -> Result<Vec<Step>, Refusal> {
        let mut steps = Vec::new();
        for node in nodes {
            match node {
                Node::Text(span) => steps.push(Step::Text(*span)),
                Node::Element(element) => steps.push(self.element(element)?),
                Node::Block(block) => return Err(self.not_admitted(block.head, "an executable block")),
                Node::Broken(tag) if self.vocabulary.knows(tag.name.of(self.text)) => {
                    return Err(self.malformed(tag.problem(self.text)));
                }
                Node::Broken(_) => {}
            }
        }
        Ok(steps)
    }

    fn element(&self, element: &Element) -> Result<Step, Refusal> {
        let is_admitted = |capability: Capability| self.selection.entries.contains(&capability);
        let builtin = catalog::find(&element.name).ok_or_else(|| self.not_admitted(element.tag, "this element"))?;
        if !builtin.forms.iter().any(|form| form.capability.is_some_and(is_admitted)) {
            return Err(self.not_admitted(element.tag, "this element"));
        }
        // A form that does not exist is a matter of syntax.
        if builtin.form_of(element).is_some_and(|form| !form.capability.is_some_and(is_admitted)) {
            return Err(self.not_admitted(element.tag, "this element, in this form,"));
        }
        if let Some(computed) = element.attributes.iter().find(|attribute| attribute.value.literal().is_none()) {
            let message = "props here must be literals: strings, numbers, booleans, null, and arrays and objects of those. \
                           Write the value out, or ask again once you know it";
            return Err(at(self.text, computed.span, Refusal::unauthorized(message)));
        }
        if let Some(problem) = builtin.generated_problems(element).into_iter().next() {
            return Err(self.malformed(problem));
        }
        let operation = builtin
            .literal_operation(element, self.text)
            .ok_or_else(|| self.not_admitted(element.tag, "this element"))?;
        let operation = operation.and_then(|operation| match &operation {
            Operation::Syntax(Some(names)) => self.vocabulary.named(names).map(drop).map(|()| operation),
            _ => Ok(operation),
        });
        Ok(Step::Element {
            tag: element.tag,
            operation: operation.map(Box::new).map_err(|refusal| at(self.text, element.tag, refusal))?,
            capture: element.quoted("as").map(str::to_owned),
            content: self.steps(element.nodes())?,
        })
    }

    fn not_admitted(&self, span: Span, what: &str) -> Refusal {
        let forms = catalog::ALL.iter().flat_map(|builtin| builtin.forms.iter().map(|form| (builtin.name, form)));
        let admitted = forms.filter(|(_, form)| form.capability.is_some_and(|it| self.selection.entries.contains(&it)));
        let instead: String = admitted.map(|(name, form)| format!(", `{}`", form.outline(name))).collect();
        let message = format!("{what} is not admitted here, so nothing was read or done. Use only plain text{instead}");
        at(self.text, span, Refusal::unauthorized(message))
    }

    fn malformed(&self, problem: Problem) -> Refusal {
        let hint = problem.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        at(self.text, problem.span, Refusal::new(RefusalKind::Malformed, problem.message + &hint))
    }
}
