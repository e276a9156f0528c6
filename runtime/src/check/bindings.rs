//! The names that may be bound at a place, for finding the ones that cannot be.

use std::collections::HashSet;
use std::sync::Arc;

use crate::base::suggest;
use crate::syntax::{Engine, GLOBALS, Node, Problem, Span};

/// Comparing every unbound name with every bound one is quadratic, and nobody reads that many hints.
const SUGGESTIONS: usize = 100;

pub(super) struct Bindings {
    scopes: Vec<Arc<HashSet<String>>>,
    suggestions_left: usize,
    /// Set once JavaScript has touched `globalThis`, after which any name may exist.
    pub open: bool,
}

impl Bindings {
    pub fn new() -> Self {
        Self { scopes: vec![HashSet::from(["props".to_owned()]).into()], suggestions_left: SUGGESTIONS, open: false }
    }

    pub fn enter(&mut self) {
        self.scopes.push(Arc::default());
    }

    /// Enters a scope of names that a component lends to its content. They are shared, since every use has the same.
    pub fn borrow(&mut self, lent: Arc<HashSet<String>>) {
        self.scopes.push(lent);
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    pub fn bind<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        if let Some(scope) = self.scopes.last_mut() {
            Arc::make_mut(scope).extend(names.into_iter().map(str::to_owned));
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.scopes.iter().any(|scope| scope.contains(name))
    }

    pub fn unbound(&mut self, name: &str, span: Span) -> Option<Problem> {
        if self.open || self.has(name) || GLOBALS.contains(&name) {
            return None;
        }
        self.suggestions_left = self.suggestions_left.saturating_sub(1);
        let bound = self.scopes.iter().flat_map(|scope| scope.iter()).map(String::as_str);
        let near = (self.suggestions_left > 0).then(|| suggest::closest(name, bound)).flatten();
        let hint = match (name, near) {
            ("meta", _) => {
                "`meta` is for text only, as in `{meta.title}`; declare a prop with a default instead".into()
            }
            ("console", _) => "there is no `console`; an `eval` block prints with `output(text)`".into(),
            ("require" | "process" | "fetch" | "Deno" | "Buffer" | "setTimeout" | "URL" | "Intl", _) => {
                "JavaScript here has no host access; use `<File>`, `<Fetch>` or an `exec` block".into()
            }
            (_, Some(near)) => format!("did you mean `{near}`?"),
            (_, None) => {
                format!("bind it earlier, with `as=\"{name}\"` or `<Let>`, and outside any `<Each>` that has ended")
            }
        };
        Some(Problem::new("unbound-name", span, format!("nothing binds `{name}` here")).hint(hint))
    }
}

/// Every name that the nodes bind, at any depth.
pub(super) fn bound_in<'a>(nodes: &'a [Node], names: &mut Vec<&'a str>) {
    for node in nodes {
        match node {
            Node::Element(element) => {
                names.extend(["as", "let"].into_iter().filter_map(|prop| element.quoted(prop)));
                bound_in(element.nodes(), names);
            }
            Node::Block(block) => {
                let Ok(directive) = &block.directive else { continue };
                names.extend(directive.capture.as_deref());
                if directive.engine == Engine::Eval {
                    names.extend(block.names().iter().flat_map(|found| &found.declared).map(String::as_str));
                }
            }
            Node::Text(_) | Node::Broken(_) => {}
        }
    }
}
