//! What can be known of a document without running it: its problems, its actions and its preview.

mod actions;
mod approval;
mod bindings;
mod component;
mod destinations;
mod expansion;
mod exposure;
mod flow;
mod graph;
mod inexact;
mod offline;
mod outline;
mod preview;
mod questions;
mod resolver;
mod skipped;
mod steps;
mod targets;
mod walker;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use self::flow::Flow;
use self::resolver::Resolver;
use crate::base::Diagnostic;
use crate::catalog::Library;
use crate::protocol::{Profile, Report};
use crate::syntax::{Document, Problem, Source, Span};

pub use self::approval::{Approval, ApprovedDirectory, Inspection, LockError, changed_since_approval};
pub use self::exposure::{ChangedRules, HiddenFiles};
pub(crate) use self::outline::fixed_content;
pub use self::outline::{Outline, Position};
pub use self::preview::{preview, preview_until, without_secrets};
pub use self::targets::outdated_reads;

pub(crate) use self::graph::{MAX_COMPONENT_DEPTH, recursion, too_deep};

/// A checked document with every component that it can reach.
#[derive(Debug)]
pub struct Program {
    pub(crate) root: Unit,
    pub(crate) components: HashMap<String, Unit>,
    pub diagnostics: Vec<Diagnostic>,
    /// False only if none of its elements can change a file.
    pub changes_files: bool,
    /// False only if it has no command, and talks to no agent.
    pub starts_processes: bool,
}

/// One checked document.
#[derive(Debug)]
pub(crate) struct Unit {
    pub document: Arc<Document>,
    /// Any of these errors keeps the document from starting.
    pub diagnostics: Vec<Diagnostic>,
    /// Problems that are left to run time, by the offset of the node that raises them.
    pub deferred: HashMap<usize, Problem>,
    /// The offsets of the texts, props and blocks that may end in a file, a path or a command.
    pub exact: HashSet<usize>,
    pub uses: Vec<Use>,
    /// The `as` of each of its questions.
    pub questions: Vec<String>,
    pub changes_files: bool,
    pub starts_processes: bool,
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
        let mut flow = Flow::new();
        let root = walker::walk(Arc::new(root), walker::ROOT, &mut resolver, &mut flow);
        let mut walked = Vec::new();
        while let Some((name, document)) = resolver.next_unchecked() {
            let component = walker::walk(document, &name, &mut resolver, &mut flow);
            walked.push((name, component));
        }
        let purposes = flow.purposes();
        let root = root.finish(&purposes);
        let components: HashMap<_, _> =
            walked.into_iter().map(|(name, walked)| (name, walked.finish(&purposes))).collect();
        let diagnostics = graph::diagnostics(&root, &components);
        let units = || std::iter::once(&root).chain(components.values());
        let changes_files = units().any(|unit| unit.changes_files);
        let starts_processes = units().any(|unit| unit.starts_processes);
        Self { root, components, diagnostics, changes_files, starts_processes }
    }

    pub fn document(&self) -> &Document {
        &self.root.document
    }

    /// Its problems and its actions. The profile decides whether generated text can write.
    pub fn report(&self, profile: Option<&Profile>) -> Report {
        let units = std::iter::once(&self.root).chain(self.components.values());
        let mut questions: Vec<_> = units.flat_map(|unit| unit.questions.clone()).collect();
        questions.sort_unstable();
        questions.dedup();
        Report { actions: actions::of(self, profile), diagnostics: self.diagnostics.clone(), questions }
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
    Program::check(Document::parse(source), library).report(None)
}

#[cfg(test)]
mod tests;
