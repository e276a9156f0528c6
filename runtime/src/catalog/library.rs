//! Where a project's Markdown components come from. The host looks; the rules are here.

/// The search directories of a run. Its methods may block, so they are called off the shared threads.
pub trait Library: Send + Sync {
    /// The file that answers to a component's name.
    fn find(&self, name: &str) -> Option<ComponentFile>;

    /// The names of the files that could be components.
    fn list(&self) -> Vec<String>;

    /// Whether the name is that of a TypeScript component, which cannot run here.
    fn has_typescript(&self, _name: &str) -> bool {
        false
    }
}

pub struct ComponentFile {
    /// As messages name it.
    pub path: String,
    /// The text, or why it cannot be read.
    pub text: Result<String, String>,
    /// Whether it was found in `.`, where most Markdown files are not components.
    pub among_ordinary_files: bool,
}

/// A library with nothing in it.
pub struct NoComponents;

impl Library for NoComponents {
    fn find(&self, _: &str) -> Option<ComponentFile> {
        None
    }

    fn list(&self) -> Vec<String> {
        Vec::new()
    }
}
