//! Asks for an answer field by field, as its JSON Schema describes it.

pub mod shape;
#[cfg(test)]
mod tests;

use std::io;

use serde_json::{Map, Value};
use xmd_actors::questions::Question;

use self::shape::{Alternative, Shape, resolve, shape, spelled, takes_null};

/// Deeper values are asked for as JSON, since a schema can refer to itself.
const DEEPEST: usize = 8;

/// What a form needs of a person. All text is untrusted.
pub trait Dialogue {
    /// Shows the question itself.
    fn introduce(&mut self, message: &str) -> io::Result<()>;
    /// Names what is asked for next.
    fn label(&mut self, name: &str, hint: &str, description: Option<&str>) -> io::Result<()>;
    /// Says what was wrong with the last entry.
    fn complain(&mut self, problem: &str) -> io::Result<()>;
    fn line(&mut self) -> io::Result<String>;
    /// Without a `default`, a bare Enter chooses nothing.
    fn choose(&mut self, items: &[String], default: Option<usize>) -> io::Result<usize>;
    fn choose_many(&mut self, items: &[String], checked: &[bool]) -> io::Result<Vec<usize>>;
}

pub fn ask(dialogue: &mut impl Dialogue, question: &Question) -> io::Result<Value> {
    dialogue.introduce(&question.message)?;
    let mut form = Form { dialogue, root: &question.schema };
    loop {
        let field = Field::new("Answer", &question.schema, true, None, form.root);
        let answer = form.value(&field)?.unwrap_or_default();
        match question.validate(&answer) {
            Ok(()) => return Ok(answer),
            Err(problem) => form.dialogue.complain(&problem)?,
        }
    }
}

struct Field<'a> {
    name: String,
    description: Option<&'a str>,
    default: Option<&'a Value>,
    schema: &'a Value,
    /// Whether it can be left out, and how that is said.
    blank: Option<&'static str>,
    /// Whether leaving it out gives null, for a value that must be present.
    null_if_blank: bool,
    depth: usize,
}

impl<'a> Field<'a> {
    fn new(name: &str, written: &'a Value, required: bool, parent: Option<&Field>, root: &'a Value) -> Self {
        let schema = resolve(written, root);
        let keyword = |keyword| written.get(keyword).or(schema.get(keyword));
        let name = keyword("title").and_then(Value::as_str).unwrap_or(name);
        let null_if_blank = required && (takes_null(written) || takes_null(schema));
        Self {
            name: match parent {
                Some(parent) if parent.depth > 0 => format!("{} › {name}", parent.name),
                _ => name.to_owned(),
            },
            description: keyword("description").and_then(Value::as_str),
            default: keyword("default"),
            schema,
            blank: (!required || null_if_blank).then_some("optional"),
            null_if_blank,
            depth: parent.map_or(0, |parent| parent.depth + 1),
        }
    }

    /// A schema that refers to others cannot be checked alone, so it is left to the check of the whole answer.
    fn check(&self, value: &Value) -> Result<(), String> {
        if self.schema.to_string().contains("\"$ref\"") {
            return Ok(());
        }
        Question::new("", self.schema.clone()).validate(value)
    }
}

struct Form<'a, D> {
    dialogue: &'a mut D,
    root: &'a Value,
}

impl<'a, D: Dialogue> Form<'a, D> {
    /// Asks until the field has a valid value or is left out. Every round waits for the person.
    fn value(&mut self, field: &Field<'a>) -> io::Result<Option<Value>> {
        loop {
            let entry = match if field.depth < DEEPEST { shape(field.schema, self.root) } else { Shape::Json } {
                Shape::Text => self.typed(field, "", |text| Ok(text.into()))?,
                Shape::Number => self.typed(field, "a number", number)?,
                Shape::YesOrNo => self.typed(field, "y or n", |text| yes_or_no(text).map(Value::Bool))?,
                Shape::Json => self.typed(field, "as JSON", json)?,
                Shape::OneOf(alternatives) => self.one_of(field, &alternatives)?,
                Shape::SomeOf(alternatives) => self.some_of(field, &alternatives)?,
                Shape::List(_) | Shape::Object(_) if self.keeps_default(field)? => field.default.cloned(),
                Shape::List(item) => self.list(field, item)?,
                Shape::Object(properties) => self.object(field, &properties)?,
            };
            match entry {
                None | Some(Value::Null) if field.null_if_blank => return Ok(Some(Value::Null)),
                None => return Ok(None),
                // A default of null on an optional field says that it is usually left out.
                Some(Value::Null) if field.blank.is_some() && field.check(&Value::Null).is_err() => return Ok(None),
                Some(value) => match field.check(&value) {
                    Ok(()) => return Ok(Some(value)),
                    Err(problem) => self.dialogue.complain(&problem)?,
                },
            }
        }
    }

    fn label(&mut self, field: &Field, kind: &str) -> io::Result<()> {
        let default = field.default.map(|value| format!("default: {}", spelled(value)));
        let hints = [Some(kind).filter(|kind| !kind.is_empty()), default.as_deref().or(field.blank)];
        self.dialogue.label(&field.name, &hints.into_iter().flatten().collect::<Vec<_>>().join(", "), field.description)
    }

    fn typed(&mut self, field: &Field, kind: &str, read: fn(&str) -> Reading<Value>) -> io::Result<Option<Value>> {
        self.label(field, kind)?;
        self.entry(|text| match text {
            "" if field.default.is_some() || field.blank.is_some() => Ok(field.default.cloned()),
            _ => read(text).map(Some),
        })
    }

    fn entry<T>(&mut self, read: impl Fn(&str) -> Reading<T>) -> io::Result<T> {
        loop {
            match read(&self.dialogue.line()?) {
                Ok(value) => return Ok(value),
                Err(problem) => self.dialogue.complain(&problem)?,
            }
        }
    }

    fn confirm(&mut self, question: &str, default: bool, description: Option<&str>) -> io::Result<bool> {
        self.dialogue.label(question, &format!("y or n, default: {}", spelled(&default.into())), description)?;
        self.entry(|text| if text.is_empty() { Ok(default) } else { yes_or_no(text) })
    }

    fn keeps_default(&mut self, field: &Field) -> io::Result<bool> {
        let Some(default) = field.default else { return Ok(false) };
        self.confirm(&format!("Keep {} as {default}?", field.name), true, field.description)
    }

    fn one_of(&mut self, field: &Field, alternatives: &[Alternative]) -> io::Result<Option<Value>> {
        self.label(field, "")?;
        let mut labels = labels(alternatives);
        let mut default = alternatives.iter().position(|alternative| Some(alternative.value) == field.default);
        if field.blank.is_some() && default.is_none() {
            default = Some(labels.len());
            labels.push("(none)".into());
        }
        Ok(alternatives.get(self.dialogue.choose(&labels, default)?).map(|chosen| chosen.value.clone()))
    }

    fn some_of(&mut self, field: &Field, alternatives: &[Alternative]) -> io::Result<Option<Value>> {
        self.label(field, "")?;
        let default = field.default.and_then(Value::as_array);
        let checked: Vec<_> = alternatives.iter().map(|it| default.is_some_and(|all| all.contains(it.value))).collect();
        let chosen = self.dialogue.choose_many(&labels(alternatives), &checked)?;
        Ok(listed(field, chosen.into_iter().map(|index| alternatives[index].value.clone()).collect()))
    }

    fn list(&mut self, field: &Field<'a>, item: &'a Value) -> io::Result<Option<Value>> {
        self.label(field, "a list")?;
        let mut items = Vec::new();
        loop {
            let mut next = Field::new("", item, false, Some(field), self.root);
            next.name = format!("{} {}", field.name, items.len() + 1);
            // With a default, a blank entry could never end the list.
            (next.default, next.blank) = (None, Some("blank ends the list"));
            let Some(value) = self.value(&next)? else { break };
            items.push(value);
            if field.schema["maxItems"].as_u64() == Some(items.len() as u64) {
                break;
            }
        }
        Ok(listed(field, items))
    }

    fn object(&mut self, field: &Field<'a>, properties: &[(&str, &'a Value, bool)]) -> io::Result<Option<Value>> {
        if field.blank.is_some() {
            if !self.confirm(&format!("Add {}?", field.name), false, field.description)? {
                return Ok(None);
            }
        } else if field.description.is_some() {
            self.dialogue.label(&field.name, "", field.description)?;
        }
        let mut object = Map::new();
        for &(name, schema, required) in properties {
            let value = self.value(&Field::new(name, schema, required, Some(field), self.root))?;
            object.extend(value.map(|value| (name.to_owned(), value)));
        }
        Ok(Some(object.into()))
    }
}

/// What an entry means, or what to type instead.
type Reading<T> = Result<T, String>;

fn number(text: &str) -> Reading<Value> {
    serde_json::from_str(text).map(Value::Number).map_err(|_| "Type a number, such as 3 or 0.5.".into())
}

fn yes_or_no(text: &str) -> Reading<bool> {
    match text.trim().to_lowercase().as_str() {
        "y" | "yes" | "true" => Ok(true),
        "n" | "no" | "false" => Ok(false),
        _ => Err("Type y or n.".into()),
    }
}

fn json(text: &str) -> Reading<Value> {
    serde_json::from_str(text).map_err(|error| format!("That is not JSON: {error}. Text needs \"quotes\"."))
}

fn labels(alternatives: &[Alternative]) -> Vec<String> {
    alternatives.iter().map(|alternative| alternative.label.clone()).collect()
}

/// An optional list with no items is left out, unless that would bring its default back.
fn listed(field: &Field, items: Vec<Value>) -> Option<Value> {
    (!items.is_empty() || field.blank.is_none() || field.default.is_some()).then(|| items.into())
}
