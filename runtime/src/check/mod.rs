//! The structural check behind `xmd check`, the draft check and the start of every run. It executes nothing.

mod actions;
mod bindings;
mod component;
mod graph;
mod lints;
mod resolver;
mod walker;

use std::collections::HashMap;
use std::sync::Arc;

use self::resolver::Resolver;
use crate::base::Diagnostic;
use crate::catalog::Library;
use crate::protocol::Report;
use crate::syntax::{Document, Problem, Source, Span};

pub(crate) use self::graph::{MAX_COMPONENT_DEPTH, recursion, too_deep};

/// A checked document with every component that it can reach.
#[derive(Debug)]
pub struct Program {
    pub(crate) root: Unit,
    pub(crate) components: HashMap<String, Unit>,
    pub diagnostics: Vec<Diagnostic>,
}

/// One checked document.
#[derive(Debug)]
pub(crate) struct Unit {
    pub document: Arc<Document>,
    /// Any of these errors keeps the document from starting.
    pub diagnostics: Vec<Diagnostic>,
    /// Problems that are left to run time, by the offset of the node that raises them.
    pub deferred: HashMap<usize, Problem>,
    pub uses: Vec<Use>,
}

/// A place where a document invokes one of the project's components.
#[derive(Debug)]
pub(crate) struct Use {
    pub name: String,
    pub span: Span,
    pub deferred: bool,
}

impl Program {
    pub fn check(root: Document, library: &dyn Library) -> Self {
        let mut resolver = Resolver::new(library);
        let root = walker::check(Arc::new(root), true, &mut resolver);
        let mut components = HashMap::new();
        while let Some((name, document)) = resolver.next_unchecked() {
            components.insert(name, walker::check(document, false, &mut resolver));
        }
        let diagnostics = graph::diagnostics(&root, &components);
        Self { root, components, diagnostics }
    }

    pub fn document(&self) -> &Document {
        &self.root.document
    }

    /// The text of the document, then the name and text of each component in order of name.
    pub fn texts(&self) -> Vec<&str> {
        let mut components: Vec<_> = self.components.iter().collect();
        components.sort_unstable_by_key(|(name, _)| *name);
        let components = components.into_iter().flat_map(|(name, unit)| [name.as_str(), &unit.document.source.text]);
        std::iter::once(self.document().source.text.as_str()).chain(components).collect()
    }
}

/// Checks a text, and lists what it will do.
pub fn check(source: Source, library: &dyn Library) -> Report {
    let program = Program::check(Document::parse(source), library);
    Report { actions: actions::of(&program), diagnostics: program.diagnostics }
}

#[cfg(test)]
mod tests;
