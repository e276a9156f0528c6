//! Checks an element against the declarations of the Markdown component that it invokes.

use std::collections::HashMap;

use serde_json::{Map, Value as Json};

use crate::catalog::{binding_problem, missing_prop, unknown_prop};
use crate::syntax::{Declarations, Element, Problem};

pub(super) fn problems(element: &Element, declared: &Declarations) -> Vec<Problem> {
    let name = &element.name;
    let mut problems: Vec<Problem> = element.attribute("as").and_then(binding_problem).into_iter().collect();
    if declared.returns.is_some() && element.attribute("as").is_none() {
        let problem =
            Problem::new("missing-prop", element.tag, format!("`<{name}>` returns a value, so it needs `as`"));
        problems.push(problem.hint("add `as=\"name\"`"));
    }

    let schema = declared.props.as_ref().map_or(&Json::Null, |schema| &schema.json);
    let known = || schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let is_closed =
        schema.is_null() || (schema["additionalProperties"] == false && schema["patternProperties"].is_null());
    let mut literals = Map::new();
    let written: HashMap<&str, _> = element.attributes.iter().map(|attribute| (&*attribute.name, attribute)).collect();
    let has_spread = element.has_spread();
    let mut all_known = !has_spread;
    for attribute in element.attributes.iter().filter(|attribute| !matches!(&*attribute.name, "" | "as" | "slot")) {
        if is_closed && schema["properties"].get(&attribute.name).is_none() {
            problems.push(unknown_prop(name, attribute, known()));
        } else if let Some(literal) = attribute.value.literal() {
            literals.insert(attribute.name.clone(), literal.clone());
        } else {
            all_known = false;
        }
    }
    let is_missing =
        |prop: &&str| !has_spread && !written.contains_key(prop) && schema["properties"][prop].get("default").is_none();
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
    problems.extend(required.filter(is_missing).map(|prop| missing_prop(element, prop)));

    let Some(schema) = &declared.props else { return problems };
    let judges_the_whole = all_known && problems.is_empty();
    let mut props = Json::Object(literals);
    if let Err(why) = schema.fill_defaults(&mut props) {
        problems.push(Problem::new("invalid-prop", element.tag, format!("invalid props for `<{name}>`: {why}")));
        return problems;
    }
    for violation in schema.violations(&props) {
        let attribute = violation.instance_path.split('/').nth(1).and_then(|prop| written.get(prop));
        let span = match attribute {
            Some(attribute) if attribute.value.literal().is_some() => attribute.span,
            None if judges_the_whole => element.tag,
            _ => continue,
        };
        problems.push(Problem::new(
            "invalid-prop",
            span,
            format!("invalid props for `<{name}>`: {}", violation.describe()),
        ));
    }
    problems
}
