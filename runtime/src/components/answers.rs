//! `<Answers>` and `<Answer>`.

use std::cell::RefCell;

use serde_json::Value as Json;

use super::{Builtin, Form, Kind, Placement, Prop, Ran};
use crate::eval::{Call, Sink, Site, Stop};
use crate::syntax::script::identifier_length;
use crate::syntax::{Element, Node, Problem};
use crate::{abridged, json, wildcard};

const VALUE: Prop = Prop::required("value", Kind::Data);

pub static ANSWERS: Builtin = Builtin {
    name: "Answers",
    summary: "Answers the questions inside it from its `<Answer>` children.",
    documentation: include_str!("answers.md"),
    forms: &[Form::paired(&[Prop::optional("delegate", Kind::Flag)])],
    run: |call| Box::pin(run(call)),
    ..Builtin::RESERVED
};

pub static ANSWER: Builtin = Builtin {
    name: "Answer",
    summary: "One answer, for the questions that match its template.",
    forms: &[Form::self_closing(&[VALUE, Prop::optional("template", Kind::Text)]), Form::paired(&[VALUE])],
    placement: Placement::ChildOf("Answers"),
    documentation: include_str!("answers.md"),
    rules: |element, _| {
        if let Some(Err(why)) = element.literal("value").map(structured) {
            return Some(Problem::new("invalid-prop", element.tag, why));
        }
        let is_plain = element.nodes().iter().all(|node| matches!(node, Node::Text(_) | Node::Broken(_)));
        let problem = Problem::new("misplaced", element.tag, "the template of an `<Answer>` is plain text");
        (!is_plain).then(|| problem.hint("bind the changing part with `<Let>`, and refer to it as `{name}`"))
    },
    ..Builtin::RESERVED
};

/// The answers in force at a place.
pub struct Answers<'a> {
    entries: Vec<Entry>,
    delegates: bool,
    /// Where the element stands: templates read its bindings, and delegation goes to its own surroundings.
    site: Site<'a>,
}

struct Entry {
    template: Option<String>,
    value: Json,
}

async fn run(call: &Call<'_>) -> Ran {
    let site = call.site;
    let is_answer = |element: &Element| element.name == "Answer";
    let mut entries = Vec::new();
    for element in call.element.child_elements().filter(|element| is_answer(element)) {
        entries.push(entry(site, element).await.map_err(|stop| stop.placed(site.source(), element.tag))?);
    }
    let answers = Answers { entries, delegates: call.props.flag("delegate"), site };
    let body = call.element.nodes().iter().filter(|node| !node.element().is_some_and(is_answer));
    Site { answers: Some(&answers), ..site }.render(body).await.map(|()| None)
}

async fn entry(site: Site<'_>, element: &Element) -> Result<Entry, Stop> {
    let props = site.props_of(element).await?;
    let value =
        structured(props.json("value").unwrap_or(&Json::Null)).map_err(|why| Stop::raise("invalid-prop", why))?;
    let content = Some(site.source()[element.inside()].trim()).filter(|content| !content.is_empty());
    Ok(Entry { template: props.text("template").map(str::trim).or(content).map(str::to_owned), value })
}

fn structured(value: &Json) -> Result<Json, String> {
    let Json::String(text) = value else { return Ok(value.clone()) };
    json::parse(text)
        .map_err(|error| format!("a string `value` is JSON text ({error}); for a word, write value='\"word\"'"))
}

impl Answers<'_> {
    /// The answer to a message. `None` leaves it to the host.
    pub(super) async fn to(&self, message: &str) -> Result<Option<Json>, Stop> {
        for answers in std::iter::successors(Some(self), |answers| answers.site.answers) {
            for Entry { template, value } in &answers.entries {
                let Some(template) = template else { return Ok(Some(value.clone())) };
                let parts = answers.fixed_parts(template).await?;
                if wildcard::matches(&parts, message) || wildcard::matches(&parts, message.trim()) {
                    return Ok(Some(value.clone()));
                }
            }
            if !answers.delegates {
                let message = abridged(message.trim());
                return Err(Stop::raise(
                    "unanswered",
                    format!("no `<Answer>` matches \"{message}\": add one, or set `delegate`"),
                ));
            }
        }
        Ok(None)
    }

    /// The text between the wildcards. They are found first, so that no value can add one.
    async fn fixed_parts(&self, template: &str) -> Result<Vec<String>, Stop> {
        let wildcards = template.match_indices("{?").filter_map(|(start, _)| {
            let end = start + 2 + identifier_length(&template[start + 2..]);
            template[end..].starts_with('}').then_some((start, end + 1))
        });
        let (mut parts, mut from) = (Vec::new(), 0);
        for (start, end) in wildcards.chain([(template.len(), template.len())]) {
            let part = RefCell::default();
            self.site.diverted(Sink::Keep(&part)).text(&template[from..start]).await?;
            parts.push(part.take());
            from = end;
        }
        Ok(parts)
    }
}
