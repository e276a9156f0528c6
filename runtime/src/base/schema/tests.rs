use serde_json::{Map, json};

use super::*;

/// `length` definitions, each of which names the one before it `times` over, down to a string.
fn chain(length: usize, keyword: &str, times: usize) -> Json {
    let reference = |index: usize| json!({"$ref": format!("#/definitions/d{index}")});
    let link = |index| (format!("d{index}"), json!({keyword: vec![reference(index - 1); times]}));
    let mut definitions: Map<_, _> = (1..=length).map(link).collect();
    definitions.insert("d0".into(), json!({"type": "string"}));
    json!({"definitions": definitions, "allOf": [reference(length)]})
}

fn keywords(schema: &Json, value: &Json) -> Vec<String> {
    Schema::compile(schema).unwrap().violations(value).into_iter().map(|violation| violation.keyword).collect()
}

#[test]
fn a_schema_that_doubles_at_every_step_still_gives_its_verdict() {
    for keyword in ["allOf", "anyOf"] {
        assert!(keywords(&chain(60, keyword, 2), &json!("text")).is_empty());
        assert_eq!(keywords(&chain(60, keyword, 2), &json!(1)), ["schema"]);
    }
    let twice = json!({"type": "array", "allOf": [{"items": {"$ref": "#"}}, {"items": {"$ref": "#"}}]});
    assert_eq!(keywords(&twice, &(0..100).fold(json!(1), |inner, _| json!([inner]))), ["schema"]);
}

#[test]
fn an_ordinary_recursive_schema_says_where_a_value_fails() {
    let tree = json!({"properties": {"name": {"type": "string"}, "parts": {"items": {"$ref": "#"}}}});
    let why = Schema::compile(&tree).unwrap().validate(&json!({"parts": [{"parts": [{"name": 1}]}]})).unwrap_err();
    assert!(why.starts_with("`parts.0.parts.0.name`: "), "{why}");
}

#[test]
fn a_long_chain_of_references_fits_the_stack_or_is_refused() {
    let mut schema = chain(900, "allOf", 1);
    schema["definitions"]["d0"] = json!({"items": {"$ref": "#"}});
    assert!(keywords(&schema, &(0..100).fold(json!(1), |inner, _| json!([inner]))).is_empty());
    assert!(Schema::compile(&chain(2000, "allOf", 1)).unwrap_err().contains("1000 `$ref`s"));
}

#[test]
fn defaults_that_multiply_are_refused() {
    let again = json!({"$ref": "#"});
    let inner = json!({"default": {"x": {}, "y": {}, "z": {}}, "properties": {"x": again, "y": again, "z": again}});
    let schema = Schema::compile(&json!({"properties": {"a": inner}})).unwrap();
    assert!(schema.fill_defaults(&mut json!({})).unwrap_err().contains("multiply"));
}
