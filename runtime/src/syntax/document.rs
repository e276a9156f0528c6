//! A parsed document: its body, and what its frontmatter declares.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value as Json, json};

use super::doubts::Doubt;
use super::lines::lines;
use super::scanner::scan_with_doubts;
use super::target::Outline;
use super::{MAX_DOCUMENT_BYTES, Node, Problem, Source, Span, frontmatter};
use crate::base::Schema;

#[derive(Debug)]
pub struct Document {
    pub source: Source,
    pub nodes: Vec<Node>,
    pub declarations: Declarations,
    /// What went wrong in parsing. The rest of the document is still checked.
    pub problems: Vec<Problem>,
    /// The places that are probably not read as they were meant, in order.
    pub(crate) doubts: Vec<Doubt>,
    pub(crate) bound_names: OnceLock<Arc<HashSet<String>>>,
}

/// What frontmatter says.
#[derive(Debug, Default)]
pub struct Declarations {
    pub meta: Json,
    pub description: Option<String>,
    /// With none, no prop is accepted.
    pub props: Option<Schema>,
    pub returns: Option<Schema>,
}

impl Document {
    pub fn parse(source: Source) -> Self {
        let text = &source.text;
        let mut problems = Vec::new();
        let (mut declarations, mut nodes, mut doubts) = Default::default();
        if text.len() > MAX_DOCUMENT_BYTES {
            let problem = Problem::new("limit", Span::default(), "the document is larger than 64 MiB");
            problems.push(problem.hint("keep its data in files, and read them with `<File>`"));
        } else {
            // A draft is text already, but once it had been saved it could not be read again.
            problems.extend(text.find('\0').map(|at| {
                Problem::new("unreadable", Span::new(at, at + 1), "the document holds a NUL character")
                    .hint("remove it")
            }));
            declarations = Declarations::read(text, &mut problems);
            problems.extend(late_frontmatter(text));
            let body_start = frontmatter::envelope(text).map_or(0, |envelope| envelope.body_start);
            (nodes, doubts) =
                scan_with_doubts(text, body_start).map_err(|problem| problems.push(problem)).unwrap_or_default();
        }
        Self { source, nodes, declarations, problems, doubts, bound_names: OnceLock::new() }
    }

    /// Keeps only what `target` runs, or tells why it selects no single section.
    pub fn select(&mut self, target: &str) -> Result<(), String> {
        let returns = |nodes: &[Node]| nodes.iter().filter_map(Node::element).any(|element| element.name == "Return");
        let whole_returns = returns(&self.nodes);
        self.nodes = Outline::of(&self.source.text, &self.nodes).select(std::mem::take(&mut self.nodes), target)?;
        // The value belongs to another section, so this one prints its text.
        if whole_returns && !returns(&self.nodes) {
            self.declarations.returns = None;
        }
        Ok(())
    }
}

impl Declarations {
    pub fn read(text: &str, problems: &mut Vec<Problem>) -> Self {
        let Some(envelope) = frontmatter::envelope(text) else { return Self::default() };
        let mut keys =
            frontmatter::parse(text, envelope.yaml).map_err(|problem| problems.push(problem)).unwrap_or_default();
        let mut compile = |key: &str, schema: Result<Json, String>| {
            let problem = |message| Problem::new("schema", key_span(text, envelope.yaml, key), message);
            let compiled = schema.and_then(|schema| Schema::compile(&schema));
            // Standing in a schema that takes anything keeps one mistake from being reported at every use.
            compiled.map_err(|message| problems.push(problem(message))).or_else(|()| Schema::compile(&json!({}))).ok()
        };
        let (props, required) = (keys.shift_remove("props"), keys.shift_remove("required"));
        let declares_props = props.is_some() || required.is_some();
        let props =
            declares_props.then(|| compile("props", props_schema(props.unwrap_or_default(), required))).flatten();
        let returns = keys.shift_remove("returns").and_then(|returns| compile("returns", returns_schema(returns)));
        let description = keys.get("description").and_then(Json::as_str).map(str::to_owned);
        Self { meta: meta(keys), description, props, returns }
    }

    /// Whether the file says that it is meant as a component.
    pub fn is_declared(&self) -> bool {
        self.description.is_some() || self.props.is_some() || self.returns.is_some()
    }

    /// Fills in the defaults and validates.
    pub fn complete_props(&self, given: Map<String, Json>) -> Result<Json, String> {
        let Some(schema) = &self.props else {
            return match given.keys().next() {
                Some(name) => Err(format!("`{name}` is not a prop: the frontmatter declares none")),
                None => Ok(Json::Object(given)),
            };
        };
        let mut props = Json::Object(given);
        schema.fill_defaults(&mut props)?;
        schema.validate(&props).map(|()| props)
    }
}

/// After a blank line frontmatter is text, which matters only if the body uses what it would have declared.
fn late_frontmatter(text: &str) -> Option<Problem> {
    let late = Some(text.trim_start()).filter(|late| late.len() < text.len())?;
    let envelope = frontmatter::envelope(late)?;
    let (keys, body) = (frontmatter::parse(late, envelope.yaml).ok()?, &late[envelope.body_start..]);
    let is_used = (!keys.is_empty() && body.contains("{meta."))
        || (keys.contains_key("props") && body.contains("props"))
        || (keys.contains_key("returns") && body.contains("<Return"));
    let start = text.len() - late.len();
    let message = "this frontmatter does not start the document, so it is text and its values do not exist";
    is_used.then(|| {
        Problem::new("frontmatter", Span::new(start, start + 3), message)
            .hint("remove the blank lines and spaces before the first `---`")
    })
}

fn key_span(text: &str, yaml: Span, key: &str) -> Span {
    let line = lines(&text[..yaml.end], yaml.start).find(|line| line.text.starts_with(key));
    line.map_or(yaml, |line| Span::new(line.start, line.start + key.len()))
}

/// A prop may be called `type`, but then its value is a schema and not the name of a type.
fn is_whole_schema(keys: &Map<String, Json>) -> bool {
    keys.contains_key("$schema") || keys.get("type").is_some_and(|kind| kind.is_string() || kind.is_array())
}

fn props_schema(props: Json, required: Option<Json>) -> Result<Json, String> {
    let keys = match props {
        Json::Object(keys) => keys,
        Json::Null => Map::new(),
        _ => return Err("`props` must be a map from each prop's name to its schema".into()),
    };
    let schema = if !is_whole_schema(&keys) {
        let required = required.unwrap_or_else(|| json!([]));
        let mut names = required.as_array().into_iter().flatten().filter_map(Json::as_str);
        if let Some(undeclared) = names.find(|name| !keys.contains_key(*name)) {
            return Err(format!("`required` names `{undeclared}`, which `props` does not declare"));
        }
        json!({"type": "object", "properties": keys, "required": required, "additionalProperties": false})
    } else if required.is_some() {
        return Err("`props` is a whole schema here, so `required` belongs inside it".into());
    } else if keys.get("type").is_some_and(|kind| kind != "object") {
        return Err("a whole `props` schema must have `type: object`".into());
    } else {
        Json::Object(keys)
    };
    match ["as", "slot"].into_iter().find(|name| schema["properties"].get(name).is_some()) {
        Some(name) => Err(format!("`{name}` belongs to the language and cannot be declared: rename the prop")),
        None => Ok(schema),
    }
}

fn returns_schema(returns: Json) -> Result<Json, String> {
    match returns {
        Json::Object(keys) if keys.is_empty() || is_whole_schema(&keys) => Ok(Json::Object(keys)),
        Json::Object(keys) => {
            let required: Vec<&String> = keys.keys().collect();
            Ok(json!({"type": "object", "properties": keys, "required": required, "additionalProperties": false}))
        }
        _ => Err("`returns` must be a schema, or a map from each property's name to its schema".into()),
    }
}

fn meta(mut keys: Map<String, Json>) -> Json {
    let Some(Json::Object(typed)) = keys.get_mut("meta") else { return Json::Object(keys) };
    for entry in typed.values_mut().filter(|entry| entry.get("type").is_some()) {
        *entry = entry["default"].clone();
    }
    Json::Object(std::mem::take(typed))
}
