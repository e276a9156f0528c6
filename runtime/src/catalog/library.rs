//! Where a project's Markdown components come from. The host looks; the rules are here.

/// The search directories of a run. Its methods may block, so they are called off the shared threads.
pub trait Library: Send + Sync {
    /// The file that answers to a component's name.
    fn find(&self, name: &str) -> Option<ComponentFile>;

    /// The names of the files that could be components.
    fn list(&self) -> Vec<String>;

    /// Whether no request could read the file of that name, in which case nothing of it may reach an agent.
    fn is_hidden(&self, name: &str) -> bool;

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

/// A library as an agent's draft may use it. A diagnostic would quote a hidden file, so there is none to use.
pub struct WithoutHidden<'a>(pub &'a dyn Library);

impl Library for WithoutHidden<'_> {
    fn find(&self, name: &str) -> Option<ComponentFile> {
        match self.0.find(name)? {
            // The run would use this file, so the draft must not be reviewed as if it used the built-in.
            file if self.is_hidden(name) => super::find(name).map(|_| ComponentFile {
                text: Err(format!(
                    "a hidden file of the project takes the place of `<{name}>`, so a Plan cannot use that"
                )),
                ..file
            }),
            file => Some(file),
        }
    }

    fn list(&self) -> Vec<String> {
        self.0.list()
    }

    fn is_hidden(&self, name: &str) -> bool {
        self.0.is_hidden(name)
    }

    fn has_typescript(&self, name: &str) -> bool {
        self.0.has_typescript(name)
    }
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

    fn is_hidden(&self, _: &str) -> bool {
        false
    }
}
