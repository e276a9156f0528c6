//! The settings that a recipe gives an agent, and how they combine.

use serde::Deserialize;
use serde_json::{Map, Value};

/// One layer of settings. Its texts may hold placeholders, such as `{model}`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Setup {
    pub arguments: Vec<String>,
    /// A table becomes JSON text.
    pub environment: Map<String, Value>,
    /// Written to the private directory `{files}`. A table becomes JSON text.
    pub files: Map<String, Value>,
    /// Further parameters of `session/new`.
    pub session: Map<String, Value>,
    /// The session mode to select.
    pub mode: Option<String>,
    pub wrapper: Option<Wrapper>,
}

/// A script through which an adapter starts its agent, for settings that hold only as arguments.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wrapper {
    /// The variable that tells the adapter what to start.
    pub variable: String,
    /// What makes the adapter run the agent that it came with.
    pub arguments: Vec<String>,
    /// The variable whose table is repeated, as `flag key.path=value` for each setting.
    pub repeats: String,
    pub flag: String,
}

/// Placeholders, with their braces, and what they stand for.
pub(super) type Blanks<'a> = [(&'a str, &'a str)];

impl Setup {
    /// Lays another setup over this one, filling in its placeholders.
    pub fn add(&mut self, layer: &Self, blanks: &Blanks) {
        self.arguments.extend(layer.arguments.iter().map(|argument| fill(argument, blanks)));
        merge(&mut self.environment, &layer.environment, blanks);
        merge(&mut self.files, &layer.files, blanks);
        merge(&mut self.session, &layer.session, blanks);
        self.mode = layer.mode.clone().or(self.mode.take());
        self.wrapper = layer.wrapper.clone().or(self.wrapper.take());
    }
}

impl Wrapper {
    pub fn script(&self, program: &[String], setup: &Setup) -> String {
        let mut words = [program, &self.arguments].concat();
        let mut unvisited: Vec<_> =
            setup.environment.get(&self.repeats).map(|table| (Vec::new(), table)).into_iter().collect();
        while let Some((path, value)) = unvisited.pop() {
            match value {
                Value::Object(table) => {
                    unvisited.extend(table.iter().map(|(key, value)| ([&path[..], &[key.as_str()]].concat(), value)));
                }
                _ => words.extend([self.flag.clone(), format!("{}={value}", path.join("."))]),
            }
        }
        format!("#!/bin/sh\nunset {}\nexec {} \"$@\"\n", self.variable, shell_words::join(words))
    }
}

/// A value as a variable or a file holds it.
pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn merge(table: &mut Map<String, Value>, layer: &Map<String, Value>, blanks: &Blanks) {
    for (key, value) in layer {
        match (table.entry(fill(key, blanks)).or_insert(Value::Null), value) {
            (Value::Object(inner), Value::Object(layer)) => merge(inner, layer, blanks),
            (slot, _) => *slot = filled(value, blanks),
        }
    }
}

fn filled(value: &Value, blanks: &Blanks) -> Value {
    match value {
        Value::String(text) => fill(text, blanks).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, blanks)).collect(),
        Value::Object(table) => table.iter().map(|(key, value)| (fill(key, blanks), filled(value, blanks))).collect(),
        _ => value.clone(),
    }
}

/// A text holds one placeholder at most, so what is filled in is never read as another.
fn fill(text: &str, blanks: &Blanks) -> String {
    let blank = blanks.iter().find(|(placeholder, _)| text.contains(placeholder));
    blank.map_or_else(|| text.to_owned(), |(placeholder, value)| text.replace(placeholder, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layers_merge_and_what_is_filled_in_stays_text() {
        let (mut setup, model) = (Setup::default(), r#"it's "{files}" $HOME"#);
        let layers = [
            "environment.C.a.b = false\nwrapper = { variable = 'P', arguments = ['cli'], repeats = 'C', flag = '-c' }",
            "environment.C.a.model = '{model}'",
        ];
        for layer in layers {
            setup.add(&toml::from_str(layer).unwrap(), &[("{model}", model), ("{files}", "/files")]);
        }
        assert_eq!(setup.environment["C"], serde_json::json!({"a": {"b": false, "model": model}}));
        let script = setup.wrapper.as_ref().unwrap().script(&["my agent".to_owned()], &setup);
        assert_eq!(
            shell_words::split(script.lines().last().unwrap()).unwrap(),
            ["exec", "my agent", "cli", "-c", r#"a.model="it's \"{files}\" $HOME""#, "-c", "a.b=false", "$@"]
        );
    }
}
