//! The components that a document can use, and their documentation, from the definitions that the check uses.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use serde::Serialize;
use serde_json::Value as Json;

use super::{Builtin, Form, Library};
use crate::base::{Refusal, digest, json, suggest};
use crate::catalog;
use crate::protocol::Selection;
use crate::syntax::Declarations;

/// The built-ins and a project's own components.
#[derive(Debug, Default, Serialize)]
pub struct Vocabulary {
    /// Sorted by name.
    pub(crate) project: Vec<Component>,
}

/// One component of a vocabulary.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Component {
    /// The name in its tags.
    pub name: String,
    /// Its file, or `None` for a built-in.
    pub file: Option<String>,
    /// Each form as it is written, with optional props in square brackets.
    pub forms: Vec<String>,
    /// What it does, in one line.
    pub summary: String,
    /// The rest of its documentation, in Markdown.
    pub documentation: String,
    #[serde(skip)]
    pub(crate) props: Json,
    /// The digest of its file.
    #[serde(skip)]
    pub(crate) body: String,
    /// Its line in the compact vocabulary, which every plan sends.
    #[serde(skip)]
    line: String,
    #[serde(skip)]
    is_hidden: bool,
}

static BUILT_IN: LazyLock<Vec<Component>> =
    LazyLock::new(|| catalog::ALL.iter().copied().map(Component::built_in).collect());

impl Vocabulary {
    pub fn load(library: &dyn Library) -> Self {
        let mut names = library.list();
        names.sort_unstable();
        names.dedup();
        names.retain(|name| !catalog::is_reserved(name));
        let entry = |name: String| {
            let file = library.find(&name)?;
            let text = file.text.ok()?;
            let declarations = Declarations::read(&text, &mut Vec::new());
            let is_listed = declarations.is_declared() || !file.among_ordinary_files;
            is_listed.then(|| Component {
                is_hidden: library.is_hidden(&name),
                ..Component::of_project(name, file.path, &declarations, &text)
            })
        };
        Self { project: names.into_iter().filter_map(entry).collect() }
    }

    /// As much of it as an agent may be told of.
    pub fn without_hidden(self: &Arc<Self>) -> Arc<Self> {
        if !self.project.iter().any(|entry| entry.is_hidden) {
            return self.clone();
        }
        Arc::new(Self { project: self.project.iter().filter(|entry| !entry.is_hidden).cloned().collect() })
    }

    /// The built-ins that no file overrides, then the project's components.
    pub fn entries(&self) -> impl Iterator<Item = &Component> {
        BUILT_IN.iter().filter(|entry| self.of_project(&entry.name).is_none()).chain(&self.project)
    }

    pub fn knows(&self, name: &str) -> bool {
        catalog::find(name).is_some() || self.of_project(name).is_some()
    }

    fn of_project(&self, name: &str) -> Option<&Component> {
        self.project.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|at| &self.project[at])
    }

    /// The entries for a `names` prop.
    pub fn named(&self, names: &[String]) -> Result<Vec<&Component>, Refusal> {
        let mut entries = Vec::<&Component>::new();
        for name in names {
            let entry = self.of_project(name).or_else(|| BUILT_IN.iter().find(|entry| entry.name == *name));
            let entry = entry.ok_or_else(|| {
                let near = suggest::closest(name, self.entries().map(|entry| entry.name.as_str()));
                let advice = match (name.as_str(), near) {
                    ("exec" | "eval", _) => "that word marks a code fence, as in ```bash exec or ```js eval".into(),
                    (_, Some(near)) => format!("did you mean `{near}`?"),
                    (_, None) => "use a name from the vocabulary".to_owned(),
                };
                Refusal::malformed(format!("no component is named `{}`: {advice}", crate::base::abridged(name)))
            })?;
            if entries.iter().any(|earlier| earlier.name == *name) {
                return Err(Refusal::malformed(format!("`{name}` is named twice: name each component once")));
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    /// What `<Syntax>` yields. `selection` is what the generated text that asks may use.
    pub fn describe(&self, names: Option<&[String]>, selection: Option<&Selection>) -> Result<String, Refusal> {
        let Some(names) = names else {
            return Ok(match selection {
                Some(selection) => admitted_lines(selection),
                None => self.compact_list(),
            });
        };
        let sections = self.named(names)?.into_iter().map(|entry| entry.in_full(selection));
        Ok(sections.collect::<Vec<_>>().join("\n"))
    }

    /// A line for each component. The assertions share one, since they are alike and a Plan seldom needs them.
    fn compact_list(&self) -> String {
        let is_assertion = |entry: &&Component| entry.file.is_none() && entry.name.starts_with("Assert");
        let mut list = String::new();
        let mut entries = self.entries().peekable();
        while let Some(entry) = entries.next() {
            if !is_assertion(&entry) {
                list += &entry.line;
                continue;
            }
            list.extend(["- `<", &entry.name, ">`"]);
            while let Some(other) = entries.next_if(is_assertion) {
                list.extend([", `<", &other.name, ">`"]);
            }
            list += ": Stop the run unless they hold.\n";
        }
        list
    }
}

impl Component {
    fn built_in(builtin: &Builtin) -> Self {
        let forms: Vec<_> = builtin.forms.iter().map(|form| form.usage(builtin.name)).collect();
        Self {
            name: builtin.name.into(),
            file: None,
            line: compact_line(&forms, builtin.summary),
            forms,
            summary: builtin.summary.into(),
            documentation: builtin.documentation.into(),
            props: Json::Null,
            body: String::new(),
            is_hidden: false,
        }
    }

    fn of_project(name: String, file: String, declarations: &Declarations, text: &str) -> Self {
        let props = declarations.props.as_ref().map(|schema| schema.json.clone()).unwrap_or_default();
        let mut form = format!("<{name}");
        for (prop, schema) in props["properties"].as_object().into_iter().flatten() {
            let written =
                if schema["type"] == "string" { format!("{prop}=\"…\"") } else { format!("{prop}={{…}}") };
            let is_required = props["required"].as_array().is_some_and(|names| names.iter().any(|name| name == prop));
            form += &if is_required { format!(" {written}") } else { format!(" [{written}]") };
        }
        form += if declarations.returns.is_some() { " as=\"…\"" } else { "" };
        form += &if text.contains("<Content") { format!(">…</{name}>") } else { " />".into() };

        let mut documentation = format!("A component of this project, in `{file}`.\n");
        for (title, schema) in [("Its props", &declarations.props), ("The value that it binds", &declarations.returns)]
        {
            let schema = schema.iter().map(|schema| json::stringify(&schema.json, true));
            documentation.extend(schema.map(|schema| format!("\n{title}:\n\n```json\n{schema}\n```\n")));
        }
        let description = declarations.description.as_deref().unwrap_or("A component of this project.");
        let summary = description.split_whitespace().collect::<Vec<_>>().join(" ");
        let forms = vec![form];
        let line = compact_line(&forms, &summary);
        Self {
            name,
            file: Some(file),
            forms,
            summary,
            documentation,
            props,
            body: digest([text]),
            line,
            is_hidden: false,
        }
    }

    fn in_full(&self, selection: Option<&Selection>) -> String {
        let mut text = format!("## {}\n\n{}\n\n", self.name, self.summary);
        text.extend(self.forms.iter().map(|form| format!("- `{form}`\n")));
        let _ = write!(text, "\n{}", self.documentation);
        let Some(selection) = selection else { return text };
        let usable = catalog::find(&self.name).map(|builtin| admitted_forms(builtin, selection)).unwrap_or_default();
        match usable.is_empty() {
            true => text + "\nIt cannot be used here, only in a document that is run, such as a Plan.\n",
            false => {
                format!(
                    "{text}\nA document that is run, such as a Plan, may use every form. Here it is always the built-in, \
                     and can be used only as {}.\n",
                    in_backticks(&usable)
                )
            }
        }
    }
}

fn admitted_forms(builtin: &Builtin, selection: &Selection) -> Vec<String> {
    let is_admitted = |form: &&Form| form.capability.is_some_and(|capability| selection.entries.contains(&capability));
    builtin.forms.iter().filter(is_admitted).map(|form| form.usage(builtin.name)).collect()
}

fn admitted_lines(selection: &Selection) -> String {
    let forms = catalog::ALL.iter().map(|builtin| (admitted_forms(builtin, selection), builtin.summary));
    forms.filter(|(forms, _)| !forms.is_empty()).map(|(forms, summary)| compact_line(&forms, summary)).collect()
}

fn compact_line(forms: &[String], summary: &str) -> String {
    format!("- {}: {summary}\n", in_backticks(forms))
}

fn in_backticks(forms: &[String]) -> String {
    format!("`{}`", forms.join("` or `"))
}
