//! Walks one document in order, and reports all that can be known without running it.

use std::collections::HashMap;
use std::sync::Arc;

use super::bindings::{Bindings, bound_in};
use super::destinations::{self, Pending, PendingProblem, Reads};
use super::flow::{Flow, Part, Place, Purpose, Purposes};
use super::inexact::{self, Inexact, Known};
use super::resolver::{Meaning, Resolver};
use super::skipped::{self, Finding};
use super::{Unit, Use, actions, component};
use crate::base::{Diagnostic, Severity};
use crate::catalog::{self, Body, Builtin, BuiltinId, Operation, Placement};
use crate::shell;
use crate::syntax::script::Names;
use crate::syntax::{Attribute, Block, Directive, Document, Element, Engine, Node, Problem, Span, Written, template};

/// Stands for the root document where a component's name is asked for.
pub(super) const ROOT: &str = "";

pub(super) fn walk(document: Arc<Document>, name: &str, resolver: &mut Resolver<'_>, flow: &mut Flow) -> Walked {
    let to = if name == ROOT { Place::PRINTED } else { flow.place(name, Part::Output) };
    let found = Found { problems: document.problems.clone(), ..Found::default() };
    let mut walker =
        Walker { document: &document, name, resolver, flow, bindings: Bindings::new(), has_broken_tag: false, found };
    let around = Surroundings {
        parent: None,
        in_content: false,
        in_loop: false,
        in_data: false,
        lender: None,
        to,
        deferred: false,
    };
    let is_result = |node: &Node| node.element().is_some_and(|element| matches!(&*element.name, "Output" | "Return"));
    let drops_other_text = document.nodes.iter().any(is_result);
    for node in &document.nodes {
        let to = if drops_other_text && !is_result(node) { Place::PRINTED } else { to };
        walker.nodes(std::slice::from_ref(node), Surroundings { to, ..around });
    }
    let mut found = walker.found;
    found.problems.extend(catalog::builtins::documents::return_problems(&document));
    Walked { document, found }
}

/// A document whose check waits only to learn where the other documents take its text.
pub(super) struct Walked {
    document: Arc<Document>,
    found: Found,
}

#[derive(Default)]
struct Found {
    problems: Vec<Problem>,
    warnings: Vec<Problem>,
    deferred: HashMap<usize, Problem>,
    pending: Pending,
    uses: Vec<Use>,
    questions: Vec<String>,
    changes_files: bool,
    starts_processes: bool,
}

impl Walked {
    pub fn finish(self, purposes: &Purposes) -> Unit {
        let Found { mut problems, warnings, mut deferred, pending, uses, questions, changes_files, starts_processes } =
            self.found;
        let exact = pending.exact_offsets(purposes);
        for (problem, deferred_to) in pending.errors(purposes) {
            match deferred_to {
                Some(node) => drop(deferred.entry(node).or_insert(problem)),
                None => problems.push(problem),
            }
        }
        let place = |problem| self.document.source.diagnostic(problem);
        let warnings = warnings.into_iter().map(|problem| Diagnostic { severity: Severity::Warning, ..place(problem) });
        let mut diagnostics: Vec<_> = problems.into_iter().map(place).chain(warnings).collect();
        diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
        Unit { document: self.document, diagnostics, deferred, exact, uses, questions, changes_files, starts_processes }
    }
}

struct Walker<'a, 'l> {
    document: &'a Document,
    name: &'a str,
    resolver: &'a mut Resolver<'l>,
    flow: &'a mut Flow,
    bindings: Bindings,
    /// After one, a closing tag that closes nothing is no news.
    has_broken_tag: bool,
    found: Found,
}

/// What surrounds a node.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    parent: Option<&'a str>,
    /// Whether the parent is a Markdown component, whose children may name a slot.
    in_content: bool,
    in_loop: bool,
    /// Whether text here is kept or sent, so that what looks like a tag may be another language's.
    in_data: bool,
    /// The nearest Markdown component whose content this is.
    lender: Option<&'a str>,
    /// Where text here goes.
    to: Place,
    /// Whether problems here are raised at run time, where something catches them.
    deferred: bool,
}

impl<'a> Walker<'a, '_> {
    fn text(&self) -> &'a str {
        &self.document.source.text
    }

    fn known(&self) -> Known<'_> {
        Known { bindings: &self.bindings, declared: &self.document.declarations }
    }

    fn reads(&mut self, around: Surroundings<'a>) -> Reads<'_> {
        Reads { flow: self.flow, component: self.name, lender: around.lender }
    }

    fn nodes(&mut self, nodes: &'a [Node], around: Surroundings<'a>) {
        for node in nodes {
            let problems = match node {
                Node::Text(span) => {
                    self.prose(*span, around);
                    self.doubts(*span, around)
                }
                Node::Element(element) => self.element(element, around),
                Node::Block(block) => [self.doubts(block.span, around), self.block(block, around)].concat(),
                Node::Broken(tag) => {
                    let problem = match self.resolver.resolve(tag.name.of(self.text())) {
                        Meaning::Unknown => skipped::in_unknown_tag(tag, self.text(), self.resolver),
                        _ => Some(skipped::in_known_tag(tag, self.text())),
                    };
                    self.has_broken_tag |= problem.is_some();
                    Vec::from_iter(problem)
                }
            };
            // The text that follows a broken tag starts at the same offset as that.
            let offset = if let Node::Broken(tag) = node { tag.name.start } else { node.span().start };
            match around.deferred {
                true => self.found.deferred.extend(problems.into_iter().next().map(|first| (offset, first))),
                false => self.found.problems.extend(problems),
            }
        }
    }

    /// The errors among the scanner's doubts in that span.
    fn doubts(&mut self, span: Span, around: Surroundings<'_>) -> Vec<Problem> {
        let all = &self.document.doubts;
        let later = &all[all.partition_point(|doubt| doubt.start() < span.start)..];
        let mut problems = Vec::new();
        for doubt in later.iter().take_while(|doubt| doubt.start() < span.end) {
            match skipped::behind_marks(doubt, self.document, self.resolver) {
                Some(Finding::Error(problem)) => problems.push(problem),
                Some(Finding::Warning(problem)) => self.found.warnings.push(problem),
                None if around.in_data || self.has_broken_tag => {}
                None => {
                    let problem = skipped::in_tag(doubt, self.text(), self.resolver);
                    self.has_broken_tag |= problem.is_some();
                    problems.extend(problem);
                }
            }
        }
        problems
    }

    fn prose(&mut self, span: Span, around: Surroundings<'a>) {
        let text = span.of(self.text());
        self.found.pending.note(span.start, around.to);
        self.reads(around).references(template::in_prose(text), around.to);
        for mut found in inexact::in_text(text, self.known()) {
            let inside = found.problem.span;
            found.problem.span = Span::new(span.start + inside.start, span.start + inside.end);
            match around.to {
                Place::PRINTED if found.error_from == Purpose::Prompt => self.found.warnings.push(found.problem),
                Place::PRINTED => {}
                _ => self.note_inexact(found, span.start, around),
            }
        }
    }

    /// `node` is the offset of the node that holds it.
    fn note_inexact(&mut self, inexact: Inexact, node: usize, around: Surroundings<'_>) {
        let deferred_to = around.deferred.then_some(node);
        self.found.pending.inexact.push(PendingProblem { inexact, to: around.to, deferred_to });
    }

    /// Where an element puts one of its props.
    fn destination(&mut self, element: &Element, meaning: &Meaning, prop: &str, result: Place) -> Place {
        match (meaning, prop) {
            (Meaning::Unknown, _) | (_, "as" | "slot") => Place::PRINTED,
            (Meaning::Builtin(builtin), "in") if builtin.id == BuiltinId::Each => {
                self.flow.place(self.name, Part::Binding(element.quoted("let").unwrap_or_default().into()))
            }
            (Meaning::Builtin(builtin), _) => destinations::of_prop(builtin.id, prop, result),
            (Meaning::Component(_), "") => self.flow.place(&element.name, Part::Spread),
            (Meaning::Component(_), _) => {
                let place = self.flow.place(&element.name, Part::Prop(prop.into()));
                let all_props = self.flow.place(&element.name, Part::Binding("props".into()));
                self.flow.pass(place, all_props);
                place
            }
        }
    }

    fn attribute(&mut self, element: &Element, attribute: &Attribute, around: Surroundings<'a>) -> Vec<Problem> {
        self.found.pending.note(attribute.span.start, around.to);
        if let Some(problem) =
            (around.to != Place::PRINTED).then(|| inexact::in_prop(attribute, self.known())).flatten()
        {
            // `<Let value="…">` is the way to write a file's own braces as they are.
            let error_from = if element.name == "Let" { Purpose::Argument } else { Purpose::File };
            self.note_inexact(Inexact { problem, error_from }, element.span.start, around);
        }
        let (Written::Expression(expression) | Written::Spread(expression)) = &attribute.value else {
            return Vec::new();
        };
        let start = expression.code.start;
        let place = |span: Span| Span::new(start + span.start, start + span.end);
        let code = expression.code.of(self.text());
        self.javascript(code, expression.names(self.text()), place, element.span.start, around)
    }

    fn element(&mut self, element: &'a Element, around: Surroundings<'a>) -> Vec<Problem> {
        let meaning = self.resolver.resolve(&element.name);
        let result = destinations::of_result(element, around.to, self.name, self.flow);
        let mut problems = Vec::new();
        for attribute in &element.attributes {
            let to = self.destination(element, &meaning, &attribute.name, result);
            problems.extend(self.attribute(element, attribute, Surroundings { to, ..around }));
        }
        let inside = Surroundings { parent: Some(&element.name), in_content: false, to: result, ..around };
        let name = Span::new(element.tag.start, element.tag.start + 1 + element.name.len());
        match meaning {
            Meaning::Builtin(builtin) => {
                let changes_a_file = actions::kind(builtin.id, element).is_some_and(|(kind, _)| kind.changes_files());
                self.found.changes_files |= changes_a_file || builtin.id == BuiltinId::Evaluate;
                match builtin.id {
                    BuiltinId::Elicit => self.found.questions.extend(element.quoted("as").map(str::to_owned)),
                    BuiltinId::Prompt | BuiltinId::Plan => self.found.starts_processes = true,
                    BuiltinId::Content => self.flow.pass_from(self.name, Part::Content, result),
                    _ => {}
                }
                problems.extend(self.misplacement(builtin, name, around));
                problems.extend(self.builtin(builtin, element));
                let to = destinations::of_content(builtin.id, result);
                self.body(
                    builtin.body,
                    element,
                    Surroundings { to, in_data: around.in_data || to != around.to, ..inside },
                );
            }
            Meaning::Component(document) => {
                problems.extend(component::problems(element, &document.declarations));
                self.flow.pass_from(&element.name, Part::Output, result);
                let to = self.flow.place(&element.name, Part::Content);
                self.invoke(&document, element, name, Surroundings { to, lender: Some(&element.name), ..inside });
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
            Placement::InComponent if self.name == ROOT => {
                "belongs in a component: the root document has no content".into()
            }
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
        if catalog::find(name).is_some() && !self.found.uses.iter().rev().any(|earlier| earlier.name == *name) {
            let message = format!("`{}` overrides the built-in `<{name}>`", component.source.name);
            self.found
                .warnings
                .push(Problem::new("overrides-builtin", span, message).hint("rename the file to use the built-in"));
        }
        self.found.uses.push(Use { name: name.clone(), span, deferred: inside.deferred });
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

    fn block(&mut self, block: &'a Block, around: Surroundings<'a>) -> Vec<Problem> {
        let directive = match &block.directive {
            Ok(directive) => directive,
            Err(problem) => return vec![problem.clone()],
        };
        let to = match &directive.capture {
            Some(name) => self.flow.place(self.name, Part::Binding(name.clone())),
            None if directive.silent || directive.daemon => Place::PRINTED,
            None => around.to,
        };
        let problems = match directive.engine {
            Engine::Eval => self.script(block, Surroundings { to, ..around }),
            Engine::Exec => {
                self.found.starts_processes = true;
                self.command(block, directive, Surroundings { to, ..around });
                Vec::new()
            }
        };
        self.bindings.bind(directive.capture.as_deref());
        problems
    }

    fn command(&mut self, block: &Block, directive: &Directive, around: Surroundings<'a>) {
        let argument = Place::of(Purpose::Argument);
        self.found.pending.note(block.span.start, around.to);
        self.reads(around).references(template::in_code(block.code()), argument);
        let problems = inexact::in_command(block, &directive.language, self.known());
        // The words of an `echo` are text like any other, and go where its output goes.
        let only_prints = !problems.is_empty() && shell::only_prints(&directive.language, block.code());
        let to = if only_prints { around.to } else { argument };
        for problem in problems {
            self.note_inexact(
                Inexact { problem, error_from: Purpose::Prompt },
                block.span.start,
                Surroundings { to, ..around },
            );
        }
    }

    fn script(&mut self, block: &'a Block, around: Surroundings<'a>) -> Vec<Problem> {
        let (names, script) = (block.names(), self.flow.new_place());
        self.found.pending.note(block.span.start, script);
        self.flow.pass(script, around.to);
        // It may put anything into what it declares, and into any object that it can reach.
        let reached =
            names.iter().flat_map(|names| &names.free).filter(|name| *name != "props" && self.bindings.has(name));
        for name in names.iter().flat_map(|names| &names.declared).chain(reached) {
            let binding = self.flow.place(self.name, Part::Binding(name.clone()));
            self.flow.pass(script, binding);
        }
        self.bindings.enter();
        self.bindings.bind(["output"]);
        let around = Surroundings { to: script, ..around };
        let problems = self.javascript(block.code(), names, |span| block.place(span), block.span.start, around);
        self.bindings.leave();
        self.bindings.bind(names.iter().flat_map(|names| &names.declared).map(String::as_str));
        // What a block that does not parse would have bound is unknown, and should not be blamed on later lines.
        self.bindings.open |= names.is_err();
        problems
    }

    /// `place` gives the place in the document of a stretch of the code, and `node` is the offset of its node.
    fn javascript(
        &mut self,
        code: &str,
        names: &Result<Names, Problem>,
        place: impl Fn(Span) -> Span,
        node: usize,
        around: Surroundings<'a>,
    ) -> Vec<Problem> {
        let names = match names {
            Ok(names) => names,
            Err(problem) => return vec![problem.clone()],
        };
        self.bindings.open |= names.free.iter().any(|name| name == "globalThis");
        self.reads(around).javascript(code, &names.free, around.to);
        for (pattern, at) in &names.replacement_patterns {
            let problem = inexact::replacement_pattern(pattern, place(Span::new(*at, at + 1)));
            self.note_inexact(Inexact { problem, error_from: Purpose::Prompt }, node, around);
        }
        let required = names.required.iter().filter(|_| !around.deferred);
        let span = |(name, at): &(String, usize)| place(Span::new(*at, at + name.len()));
        required.filter_map(|used| self.bindings.unbound(&used.0, span(used))).collect()
    }
}
