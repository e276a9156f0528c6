//! What the components that read and change files ask for. Authored and generated text share this, and so their rules.

use serde_json::Value as Json;

use crate::files::{Change, WideChange, WorkspacePath};
use crate::protocol::Read;
use crate::syntax::Element;

#[derive(Debug)]
pub enum Operation {
    Read(Read),
    Syntax(Option<Vec<String>>),
    /// Paired `<File>`, whose text is its rendered content.
    Write(WorkspacePath),
    Change(Change),
    Wide(WideChange),
}

/// The props of an element, whose types the check or the form has vouched for.
pub trait PropValues {
    fn json(&self, name: &str) -> Option<&Json>;

    fn text(&self, name: &str) -> Option<&str> {
        self.json(name)?.as_str()
    }

    fn texts(&self, name: &str) -> Option<Vec<String>> {
        Some(self.json(name)?.as_array()?.iter().filter_map(|item| item.as_str().map(str::to_owned)).collect())
    }

    fn count(&self, name: &str) -> Option<usize> {
        self.json(name)?.as_f64().map(|count| count as usize)
    }

    fn flag(&self, name: &str) -> bool {
        self.json(name) == Some(&Json::Bool(true))
    }
}

/// The props that are written as literals.
impl PropValues for Element {
    fn json(&self, name: &str) -> Option<&Json> {
        self.literal(name)
    }
}
