use serde_json::json;

use super::*;

/// A person who types the given entries, and picks choices by their labels.
struct Person<'a> {
    entries: std::slice::Iter<'a, &'a str>,
    seen: Vec<String>,
}

impl Dialogue for Person<'_> {
    fn introduce(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn label(&mut self, name: &str, hint: &str, description: Option<&str>) -> io::Result<()> {
        self.seen.push(format!("{name} [{hint}]{}", description.unwrap_or_default()));
        Ok(())
    }

    fn complain(&mut self, problem: &str) -> io::Result<()> {
        self.seen.push(format!("! {problem}"));
        Ok(())
    }

    fn line(&mut self) -> io::Result<String> {
        Ok(self.entries.next().ok_or(io::ErrorKind::UnexpectedEof)?.to_string())
    }

    fn choose(&mut self, items: &[String], default: Option<usize>) -> io::Result<usize> {
        let entry = self.line()?;
        Ok(items.iter().position(|item| *item == entry).or(default).unwrap())
    }

    fn choose_many(&mut self, items: &[String], checked: &[bool]) -> io::Result<Vec<usize>> {
        let toggled = self.line()?;
        Ok((0..items.len()).filter(|index| checked[*index] != toggled.contains(&items[*index])).collect())
    }
}

fn fill(schema: Value, entries: &[&str]) -> (Option<Value>, Vec<String>) {
    let mut person = Person { entries: entries.iter(), seen: Vec::new() };
    let answer = ask(&mut person, &Question::new("", schema)).ok();
    assert_eq!(person.entries.len(), 0, "entries are left after {:?}", person.seen);
    (answer, person.seen)
}

#[test]
fn each_field_is_asked_for_in_its_own_way() {
    let schema = json!({"type": "object", "required": ["name", "crew", "armed", "class"], "properties": {
        "name": {"type": "string", "title": "Ship", "description": "As painted."},
        "crew": {"type": "integer", "default": 4},
        "armed": {"type": "boolean"},
        "class": {"oneOf": [{"const": 1, "title": "First"}, {"const": 2, "title": "Second"}]},
        "motto": {"type": "string"},
        "flag": {"enum": ["red", "blue"]},
        "extra": {},
    }});
    let (answer, seen) = fill(schema, &["42", "", "Y", "Second", "", "", "[1]"]);
    assert_eq!(answer.unwrap(), json!({"name": "42", "crew": 4, "armed": true, "class": 2, "extra": [1]}));
    assert_eq!(seen[..3], ["Ship []As painted.", "crew [a number, default: 4]", "armed [y or n]"]);
}

#[test]
fn an_invalid_entry_is_asked_for_again_and_the_others_are_kept() {
    let schema = json!({"required": ["a", "b"], "properties": {
        "a": {"type": "string"}, "b": {"type": "integer", "minimum": 1}}});
    let (answer, seen) = fill(schema, &["kept", "", "many", "0", "1.5", "2"]);
    assert_eq!(answer.unwrap(), json!({"a": "kept", "b": 2}));
    assert_eq!(seen.iter().filter(|line| line.starts_with('!')).count(), 4);
}

#[test]
fn lists_and_objects_nest() {
    let schema = json!({"definitions": {"port": {"required": ["n"], "properties": {"n": {"type": "number"}}}},
        "properties": {
            "tags": {"type": "array", "items": {"type": "string", "default": "x"}},
            "pair": {"type": "array", "items": {"type": "number"}, "maxItems": 2},
            "days": {"type": "array", "items": {"enum": ["mon", "tue", "wed"]}, "default": ["mon"]},
            "ports": {"type": "array", "items": {"$ref": "#/definitions/port"}},
            "spare": {"$ref": "#/definitions/port"},
            "usual": {"$ref": "#/definitions/port", "default": {"n": 22}},
    }});
    let (answer, seen) = fill(schema, &["a", "b", "", "1", "2", "wed", "y", "80", "n", "", ""]);
    let expected =
        json!({"tags": ["a", "b"], "pair": [1, 2], "days": ["mon", "wed"], "ports": [{"n": 80}], "usual": {"n": 22}});
    assert_eq!(answer.unwrap(), expected);
    assert!(seen.contains(&"ports 1 › n [a number]".to_owned()), "{seen:?}");
}

#[test]
fn a_blank_entry_is_null_where_the_value_must_be_present_and_may_be_null() {
    let schema = json!({"required": ["a", "b"], "properties": {
        "a": {"type": ["string", "null"]}, "b": {"anyOf": [{"type": "number"}, {"type": "null"}]}}});
    assert_eq!(fill(schema, &["", ""]).0.unwrap(), json!({"a": null, "b": null}));
}

#[test]
fn a_rule_across_fields_asks_for_them_again() {
    let schema =
        json!({"properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "dependencies": {"a": ["b"]}});
    assert_eq!(fill(schema, &["x", "", "x", "y"]).0.unwrap(), json!({"a": "x", "b": "y"}));
}

#[test]
fn a_schema_that_nothing_passes_waits_for_the_person_and_ends_with_the_input() {
    for schema in [
        json!(false),
        json!({"enum": []}),
        json!({"const": 1, "not": {}}),
        json!({"properties": {"a": false}, "minProperties": 1, "type": "object"}),
        json!({"required": ["a"], "properties": {"a": {"$ref": "#"}}, "type": "object"}),
    ] {
        assert_eq!(fill(schema, &["1", "1"]).0, None);
    }
}
