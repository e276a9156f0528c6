//! Walks one document in order, and reports all that can be known without running it.

use std::collections::HashMap;
use std::sync::Arc;

use super::bindings::{Bindings, bound_in};
use super::lints::code::{self, PresentProps};
use super::resolver::{Meaning, Resolver};
use super::{Unit, Use, actions, component, lints};
use crate::base::{Diagnostic, Severity};
use crate::catalog::{self, Body, Builtin, BuiltinId, Operation, Placement};
use crate::syntax::script::Names;
use crate::syntax::{Block, Document, Element, Engine, Node, Problem, Span, Written};

pub(super) fn check(document: Arc<Document>, is_root: bool, resolver: &mut Resolver<'_>) -> Unit {
    let mut walker = Walker {
        document: &document,
        is_root,
        resolver,
        bindings: Bindings::new(),
        problems: document.problems.clone(),
        present_props: PresentProps::of(&document.declarations),
        warnings: document.warnings.clone(),
        deferred: HashMap::new(),
        uses: Vec::new(),
        changes_files: false,
    };
    walker.nodes(&document.nodes, Surroundings::default());
    walker.problems.extend(catalog::builtins::documents::return_problems(&document));

    let Walker { problems, warnings, deferred, uses, changes_files, .. } = walker;
    let place = |problem| document.source.diagnostic(problem);
    let warnings = warnings.into_iter().map(|problem| Diagnostic { severity: Severity::Warning, ..place(problem) });
    let mut diagnostics: Vec<_> = problems.into_iter().map(place).chain(warnings).collect();
    diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
    Unit { document, diagnostics, deferred, uses, changes_files }
}

struct Walker<'a, 'l> {
    document: &'a Document,
    is_root: bool,
    resolver: &'a mut Resolver<'l>,
    bindings: Bindings,
    present_props: PresentProps<'a>,
    problems: Vec<Problem>,
    warnings: Vec<Problem>,
    deferred: HashMap<usize, Problem>,
    uses: Vec<Use>,
    changes_files: bool,
}

/// What surrounds a node.
#[derive(Clone, Copy, Default)]
struct Surroundings<'a> {
    parent: Option<&'a str>,
    /// Whether the parent is a Markdown component, whose children may name a slot.
    in_content: bool,
    in_loop: bool,
    /// Whether text here is bound for a file.
    is_written: bool,
    /// Whether problems here are raised at run time, where something catches them.
    deferred: bool,
}

impl<'a> Walker<'a, '_> {
    fn text(&self) -> &'a str {
        &self.document.source.text
    }

    fn nodes(&mut self, nodes: &'a [Node], around: Surroundings<'a>) {
        for node in nodes {
            let problems = match node {
                Node::Text(span) => {
                    self.warnings.extend(lints::in_text(self.text(), *span, around.is_written, &self.bindings));
                    continue;
                }
                Node::Element(element) => self.element(element, around),
                Node::Block(block) => self.block(block, around),
                Node::Broken(tag) => match self.resolver.resolve(tag.name.of(self.text())) {
                    Meaning::Unknown => {
                        self.warnings.extend(lints::in_unknown_tag(self.text(), tag));
                        continue;
                    }
                    _ => vec![tag.problem(self.text())],
                },
            };
            match around.deferred {
                true => self.deferred.extend(problems.into_iter().next().map(|first| (node.span().start, first))),
                false => self.problems.extend(problems),
            }
        }
    }

    fn element(&mut self, element: &'a Element, around: Surroundings<'a>) -> Vec<Problem> {
        let mut problems = Vec::new();
        for attribute in &element.attributes {
            self.warnings.extend(lints::in_prop(attribute, &self.bindings));
            if let Written::Expression(expression) | Written::Spread(expression) = &attribute.value {
                let start = expression.code.start;
                let place = |span: Span| Span::new(start + span.start, start + span.end);
                problems.extend(self.javascript(expression.names(self.text()), place, around));
                if matches!(element.name.as_str(), "If" | "Switch") {
                    self.present_props.note_condition(expression.code.of(self.text()));
                }
            }
        }
        let is_written = around.is_written || element.name == "File";
        let inside = Surroundings { parent: Some(&element.name), in_content: false, is_written, ..around };
        let name = Span::new(element.tag.start, element.tag.start + 1 + element.name.len());
        match self.resolver.resolve(&element.name) {
            Meaning::Builtin(builtin) => {
                let changes_a_file = actions::kind(builtin.id, element).is_some_and(|(kind, _)| kind.changes_files());
                self.changes_files |= changes_a_file || builtin.id == BuiltinId::Evaluate;
                problems.extend(self.misplacement(builtin, name, around));
                problems.extend(self.builtin(builtin, element));
                self.body(builtin.body, element, inside);
            }
            Meaning::Component(document) => {
                problems.extend(component::problems(element, &document.declarations));
                self.invoke(&document, element, name, inside);
            }
            Meaning::Unknown => {
                problems.push(self.resolver.unknown(&element.name, name));
                self.nodes(element.nodes(), Surroundings { in_content: true, ..inside });
            }
        }
        if let Some(slot) = element.attribute("slot").filter(|_| element.name != "Content")
            && (!around.in_content || element.slot().is_none())
        {
            let message = "`slot` is a quoted name on a direct child of a Markdown component";
            problems.push(Problem::new("misplaced", slot.span, message));
        }
        self.bindings.bind(element.quoted("as"));
        problems
    }

    fn builtin(&self, builtin: &Builtin, element: &Element) -> Vec<Problem> {
        let problems = builtin.problems(element, self.text());
        let documented = || match builtin.literal_operation(element, self.text())? {
            Ok(Operation::Syntax(Some(names))) => self.resolver.documents(&names).err(),
            other => other.err(),
        };
        match problems.is_empty().then(documented).flatten() {
            Some(refusal) => vec![Problem::new("invalid-prop", element.tag, refusal.message)],
            None => problems,
        }
    }

    fn misplacement(&self, builtin: &Builtin, span: Span, around: Surroundings<'_>) -> Option<Problem> {
        let rule = match builtin.placement {
            Placement::ChildOf(parent) if around.parent != Some(parent) => {
                format!("must be a direct child of `<{parent}>`")
            }
            Placement::TopLevel if around.parent.is_some() => "must stand at the top level of its document".into(),
            Placement::InLoop if !around.in_loop => "must stand inside a `<Loop>` of the same document".into(),
            Placement::InComponent if self.is_root => "belongs in a component: the root document has no content".into(),
            _ => return None,
        };
        Some(Problem::new("misplaced", span, format!("`<{}>` {rule}", builtin.name)))
    }

    fn body(&mut self, body: Body, element: &'a Element, inside: Surroundings<'a>) {
        let nodes = element.nodes();
        match body {
            Body::Shared => self.nodes(nodes, inside),
            Body::Verbatim => {}
            Body::Caught => self.nodes(nodes, Surroundings { deferred: true, ..inside }),
            Body::Test => self.scoped([], nodes, Surroundings { deferred: true, in_loop: false, ..inside }),
            Body::PerItem => self.scoped(element.quoted("let"), nodes, inside),
            Body::Repeated => {
                // A later round sees what an earlier one bound. An outer loop has already counted this one's names.
                let mut names = Vec::new();
                bound_in(if inside.in_loop { &[] } else { nodes }, &mut names);
                self.bindings.bind(names);
                self.nodes(nodes, Surroundings { in_loop: true, ..inside });
            }
        }
    }

    fn scoped<'n>(&mut self, names: impl IntoIterator<Item = &'n str>, nodes: &'a [Node], around: Surroundings<'a>) {
        self.bindings.enter();
        self.bindings.bind(names);
        self.nodes(nodes, around);
        self.bindings.leave();
    }

    fn invoke(&mut self, component: &Document, element: &'a Element, span: Span, inside: Surroundings<'a>) {
        let name = &element.name;
        if catalog::find(name).is_some() && !self.uses.iter().rev().any(|earlier| earlier.name == *name) {
            let message = format!("`{}` overrides the built-in `<{name}>`", component.source.name);
            self.warnings
                .push(Problem::new("overrides-builtin", span, message).hint("rename the file to use the built-in"));
        }
        self.uses.push(Use { name: name.clone(), span, deferred: inside.deferred });
        if element.children.is_some() {
            let lent = component.bound_names.get_or_init(|| {
                let mut names = Vec::new();
                bound_in(&component.nodes, &mut names);
                Arc::new(names.into_iter().map(str::to_owned).collect())
            });
            self.bindings.borrow(lent.clone());
            self.scoped([], element.nodes(), Surroundings { in_content: true, ..inside });
            self.bindings.leave();
        }
    }

    fn block(&mut self, block: &'a Block, around: Surroundings<'_>) -> Vec<Problem> {
        let directive = match &block.directive {
            Ok(directive) => directive,
            Err(problem) => return vec![problem.clone()],
        };
        let mut problems = Vec::new();
        if directive.engine == Engine::Eval {
            let names = block.names();
            self.bindings.enter();
            self.bindings.bind(["output"]);
            problems = self.javascript(names, |span| block.place(span), around);
            self.bindings.leave();
            self.bindings.bind(names.iter().flat_map(|names| &names.declared).map(String::as_str));
            // What a block that does not parse would have bound is unknown, and should not be blamed on later lines.
            self.bindings.open |= names.is_err();
        } else {
            let declared = &self.document.declarations;
            self.warnings.extend(code::in_command(block, directive, declared, &self.present_props, &self.bindings));
        }
        self.bindings.bind(directive.capture.as_deref());
        problems
    }

    fn javascript(
        &mut self,
        names: &Result<Names, Problem>,
        place: impl Fn(Span) -> Span,
        around: Surroundings<'_>,
    ) -> Vec<Problem> {
        let names = match names {
            Ok(names) => names,
            Err(problem) => return vec![problem.clone()],
        };
        self.bindings.open |= names.free.iter().any(|name| name == "globalThis");
        self.warnings.extend(code::in_javascript(names, &place));
        let required = names.required.iter().filter(|_| !around.deferred);
        let span = |(name, at): &(String, usize)| place(Span::new(*at, at + name.len()));
        required.filter_map(|used| self.bindings.unbound(&used.0, span(used))).collect()
    }
}
