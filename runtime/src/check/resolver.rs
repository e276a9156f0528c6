//! Says what a name means, loading each of the project's components once.

use std::cell::OnceCell;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::base::{Refusal, suggest};
use crate::catalog::{self, Builtin, Library, Vocabulary};
use crate::syntax::{Document, Node, Problem, Source, Span};

pub(super) enum Meaning {
    Builtin(&'static Builtin),
    Component(Arc<Document>),
    Unknown,
}

pub(super) struct Resolver<'a> {
    library: &'a dyn Library,
    loaded: HashMap<String, Option<Arc<Document>>>,
    unchecked: VecDeque<(String, Arc<Document>)>,
    vocabulary: OnceCell<Vocabulary>,
}

impl<'a> Resolver<'a> {
    pub fn new(library: &'a dyn Library) -> Self {
        Self { library, loaded: HashMap::new(), unchecked: VecDeque::new(), vocabulary: OnceCell::new() }
    }

    pub fn resolve(&mut self, name: &str) -> Meaning {
        let builtin = catalog::find(name);
        if !builtin.is_some_and(|builtin| builtin.reserved) {
            if !self.loaded.contains_key(name) {
                let document = self.load(name);
                self.unchecked.extend(document.clone().map(|document| (name.to_owned(), document)));
                self.loaded.insert(name.to_owned(), document);
            }
            if let Some(document) = &self.loaded[name] {
                return Meaning::Component(document.clone());
            }
        }
        builtin.map_or(Meaning::Unknown, Meaning::Builtin)
    }

    fn load(&self, name: &str) -> Option<Arc<Document>> {
        let file = self.library.find(name)?;
        let (text, unreadable) = file.text.map_or_else(|why| (String::new(), Some(why)), |text| (text, None));
        let mut document = Document::parse(Source::new(file.path, text));
        document.problems.extend(unreadable.map(|why| Problem::new("unreadable", Span::default(), why)));
        Some(Arc::new(document))
    }

    pub fn next_unchecked(&mut self) -> Option<(String, Arc<Document>)> {
        self.unchecked.pop_front()
    }

    /// Whether a component has that name. Unlike `resolve`, this does not make it part of the program.
    pub fn knows(&self, name: &str) -> bool {
        self.vocabulary().knows(name)
    }

    /// Whether the project has a component of that name which holds more than text. It stays out of the program too.
    pub fn may_act(&self, name: &str) -> bool {
        let document = self.knows(name).then(|| self.load(name)).flatten();
        document.is_some_and(|document| document.nodes.iter().any(|node| !matches!(node, Node::Text(_))))
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(|| Vocabulary::load(self.library))
    }

    pub fn documents(&self, names: &[String]) -> Result<(), Refusal> {
        self.vocabulary().named(names).map(drop)
    }

    pub fn unknown(&self, name: &str, span: Span) -> Problem {
        if name == "WebForm" {
            return Problem::new("unsupported", span, "`<WebForm>` is not supported").hint("ask with `<Elicit>`");
        }
        if self.library.has_typescript(name) {
            return Problem::new(
                "unsupported",
                span,
                format!("`<{name}>` is a TypeScript component, which is not supported"),
            )
            .hint("rewrite it as a Markdown component, with `eval` or `exec` blocks for its code");
        }
        let near = suggest::closest(name, self.vocabulary().entries().map(|entry| entry.name.as_str()));
        Problem::new("unknown-component", span, format!("unknown component `<{}>`", crate::base::abridged(name)))
            .hint("use a name that `xmd syntax` lists. To mention a tag, put it in backticks; to write one into a file, bind \
                 the text with `<Let value>` and write that binding")
            .or_hint(near.map(|near| format!("did you mean `<{near}>`?")))
    }
}
