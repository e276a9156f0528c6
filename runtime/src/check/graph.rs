//! Follows the root through its components: gathers their diagnostics, and finds cycles and chains that are too long.

use std::collections::HashMap;

use super::Unit;
use crate::base::Diagnostic;
use crate::syntax::{Problem, Span};

pub(crate) const MAX_COMPONENT_DEPTH: usize = 64;

pub(crate) fn recursion(name: &str, span: Span) -> Problem {
    Problem::new("recursion", span, format!("`<{name}>` invokes itself")).hint("repeat with `<Each>` or `<Loop>`")
}

pub(crate) fn too_deep(span: Span) -> Problem {
    Problem::new("limit", span, format!("components nest more than {MAX_COMPONENT_DEPTH} deep"))
        .hint("merge some of them")
}

pub(super) fn diagnostics(root: &Unit, components: &HashMap<String, Unit>) -> Vec<Diagnostic> {
    let mut search = Search { components, heights: HashMap::new(), diagnostics: Vec::new() };
    search.visit(root, 0);
    search.diagnostics
}

struct Search<'a> {
    components: &'a HashMap<String, Unit>,
    /// The longest chain of components from each one down, or `None` while it is being visited.
    heights: HashMap<&'a str, Option<usize>>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, unit: &'a Unit, depth: usize) -> usize {
        self.diagnostics.extend_from_slice(&unit.diagnostics);
        let mut longest = 0;
        for used in unit.uses.iter().filter(|used| !used.deferred) {
            let height = match self.heights.get(used.name.as_str()) {
                Some(None) => Err(recursion(&used.name, used.span)),
                Some(Some(height)) if depth + height <= MAX_COMPONENT_DEPTH => Ok(*height),
                None if depth < MAX_COMPONENT_DEPTH => {
                    self.heights.insert(&used.name, None);
                    let height = 1 + self.visit(&self.components[&used.name], depth + 1);
                    self.heights.insert(&used.name, Some(height));
                    Ok(height)
                }
                _ => Err(too_deep(used.span)),
            };
            match height {
                Ok(height) => longest = longest.max(height),
                Err(problem) => self.diagnostics.push(unit.document.source.diagnostic(problem)),
            }
        }
        longest
    }
}
