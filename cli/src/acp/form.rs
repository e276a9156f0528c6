//! An `<Elicit>` as the editor's own form. The protocol has only flat forms, so a deeper value is typed as JSON.

use std::collections::BTreeMap;

use agent_client_protocol::v1::schema::{
    BooleanPropertySchema, CreateElicitationRequest, ElicitationAction, ElicitationContentValue, ElicitationFormMode,
    ElicitationPropertySchema, ElicitationSchema, ElicitationSessionScope, EnumOption, IntegerPropertySchema,
    MultiSelectPropertySchema, NumberPropertySchema, StringPropertySchema,
};
use serde_json::{Map, Value as Json, json};
use xmd_actors::questions::Question;
use xmd_actors::visible;

use super::editor::{CANCELLED, Editor, unanswered};
use crate::base::form::shape::{Alternative, Shape, resolve, shape, spelled, takes_null};
use crate::base::{Ending, blocking};

/// A person corrects an answer, but a program would give the same one for ever.
const ATTEMPTS: usize = 3;
/// The one field of a question whose answer is no object.
const ANSWER: &str = "answer";

pub async fn ask(editor: &Editor, question: &Question) -> Result<Json, Ending> {
    let (form, mut problem) = (Form::of(&question.schema), String::new());
    for _ in 0..ATTEMPTS {
        let mode = ElicitationFormMode::new(ElicitationSessionScope::new(editor.id.clone()), form.schema());
        let message = format!("{}\n\n{problem}", question.message.trim());
        let content = match editor.request(CreateElicitationRequest::new(mode, visible(message.trim()))).await?.action {
            ElicitationAction::Accept(accepted) => accepted.content.unwrap_or_default(),
            ElicitationAction::Cancel => return Err(CANCELLED),
            _ => return Err(unanswered("the question was declined, so the run has stopped")),
        };
        let (answer, question) = (form.read(content), question.clone());
        // An author's schema may be slow.
        match blocking(move || Ok(answer.and_then(|answer| question.validate(&answer).map(|()| answer)))).await? {
            Ok(answer) => return Ok(answer),
            Err(why) => problem = format!("That answer does not fit: {why}"),
        }
    }
    Err(unanswered(format!("the question was asked {ATTEMPTS} times. {problem}")))
}

struct Form<'a> {
    fields: Vec<Field<'a>>,
    is_object: bool,
}

struct Field<'a> {
    name: &'a str,
    written: &'a Json,
    resolved: &'a Json,
    shape: Shape<'a>,
    is_required: bool,
}

impl<'a> Form<'a> {
    fn of(root: &'a Json) -> Self {
        let field = |(name, written, is_required)| {
            let resolved = resolve(written, root);
            Field { name, written, resolved, shape: shape(resolved, root), is_required }
        };
        match shape(resolve(root, root), root) {
            Shape::Object(properties) => Self { fields: properties.into_iter().map(field).collect(), is_object: true },
            _ => Self { fields: vec![field((ANSWER, root, true))], is_object: false },
        }
    }

    fn schema(&self) -> ElicitationSchema {
        self.fields.iter().fold(ElicitationSchema::new(), |schema, field| {
            schema.property(field.name, field.schema(), field.is_required && !field.takes_null())
        })
    }

    fn read(&self, mut content: BTreeMap<String, ElicitationContentValue>) -> Result<Json, String> {
        let mut answer = Map::new();
        for field in &self.fields {
            let given = content.remove(field.name).map(|given| field.read(json!(given))).transpose()?;
            let null = (field.is_required && field.takes_null()).then_some(Json::Null);
            answer.extend(given.or(null).map(|value| (field.name.to_owned(), value)));
        }
        if self.is_object { Ok(answer.into()) } else { answer.remove(ANSWER).ok_or_else(|| "it is missing".into()) }
    }
}

impl Field<'_> {
    fn keyword(&self, keyword: &str) -> &Json {
        self.written.get(keyword).unwrap_or(&self.resolved[keyword])
    }

    fn takes_null(&self) -> bool {
        takes_null(self.written) || takes_null(self.resolved)
    }

    fn schema(&self) -> ElicitationPropertySchema {
        let text = |keyword| self.keyword(keyword).as_str().map(|text| visible(text).into_owned());
        let title = text("title").unwrap_or_else(|| visible(self.name).into_owned());
        let (description, default) = (text("description"), self.keyword("default"));
        let given = Some(default).filter(|default| !default.is_null());
        let string = StringPropertySchema::new().title(title.clone()).description(description.clone());
        match &self.shape {
            Shape::Text => string.default_value(default.as_str().map(str::to_owned)).into(),
            Shape::OneOf(alternatives) => string.one_of(options(alternatives)).default_value(given.map(spelled)).into(),
            Shape::Number if self.resolved["type"] == "integer" => IntegerPropertySchema::new()
                .title(title)
                .description(description)
                .default_value(default.as_i64())
                .into(),
            Shape::Number => {
                NumberPropertySchema::new().title(title).description(description).default_value(default.as_f64()).into()
            }
            Shape::YesOrNo => BooleanPropertySchema::new()
                .title(title)
                .description(description)
                .default_value(default.as_bool())
                .into(),
            Shape::SomeOf(alternatives) => MultiSelectPropertySchema::titled(options(alternatives))
                .title(title)
                .description(description)
                .default_value(default.as_array().map(|values| values.iter().map(spelled).collect::<Vec<_>>()))
                .into(),
            Shape::List(_) | Shape::Object(_) | Shape::Json => {
                string.title(format!("{title}, as JSON")).default_value(given.map(Json::to_string)).into()
            }
        }
    }

    /// The value that an entry stands for. One that stands for none is left to the check of the whole answer.
    fn read(&self, entry: Json) -> Result<Json, String> {
        match (&self.shape, entry) {
            (Shape::OneOf(alternatives), entry) => Ok(chosen(alternatives, entry)),
            (Shape::SomeOf(alternatives), Json::Array(entries)) => {
                Ok(entries.into_iter().map(|entry| chosen(alternatives, entry)).collect())
            }
            (Shape::List(_) | Shape::Object(_) | Shape::Json, Json::String(text)) => {
                serde_json::from_str(&text).map_err(|error| format!("`{}` is not JSON: {error}", self.name))
            }
            (_, entry) => Ok(entry),
        }
    }
}

fn options(alternatives: &[Alternative]) -> Vec<EnumOption> {
    alternatives.iter().map(|it| EnumOption::new(spelled(it.value), visible(&it.label))).collect()
}

fn chosen(alternatives: &[Alternative], entry: Json) -> Json {
    alternatives.iter().find(|it| entry == spelled(it.value)).map_or(entry.clone(), |it| it.value.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(schema: &Json, content: Json) -> Result<Json, String> {
        Form::of(schema).read(serde_json::from_value(content).unwrap())
    }

    #[test]
    fn what_a_flat_form_cannot_hold_is_asked_for_as_text_and_read_back() {
        let schema = json!({"required": ["berth", "note"], "properties": {
            "berth": {"enum": [1, 2]},
            "crew": {"type": "array", "items": {"type": "string"}},
            "note": {"type": ["string", "null"]},
        }});
        let form = json!(Form::of(&schema).schema());
        assert_eq!(form["required"], json!(["berth"]));
        assert_eq!(form["properties"]["berth"]["oneOf"][1], json!({"const": "2", "title": "2"}));
        assert_eq!(form["properties"]["crew"], json!({"type": "string", "title": "crew, as JSON"}));
        let answer = read(&schema, json!({"berth": "2", "crew": "[\"a\"]"}));
        assert_eq!(answer, Ok(json!({"berth": 2, "crew": ["a"], "note": null})));
        assert!(read(&schema, json!({"crew": "a"})).unwrap_err().contains("`crew` is not JSON"));
    }

    #[test]
    fn an_answer_that_is_no_object_is_one_field() {
        assert_eq!(read(&json!({"type": "boolean"}), json!({"answer": false})), Ok(json!(false)));
        assert!(read(&json!({"type": "boolean"}), json!({})).is_err());
    }
}
