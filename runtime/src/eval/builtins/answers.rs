//! `<Answers>` and `<Answer>`.

use std::cell::RefCell;

use serde_json::Value as Json;

use super::Ran;
use crate::base::{abridged, wildcard};
use crate::catalog::PropValues;
use crate::catalog::builtins::questions::structured;
use crate::eval::{Call, RenderContext, Sink, Stop};
use crate::syntax::Element;
use crate::syntax::script::identifier_length;

/// The answers in force at a place.
pub struct Answers<'a> {
    entries: Vec<Entry>,
    delegates: bool,
    /// Where the element stands: templates read its bindings, and delegation goes to its own surroundings.
    context: RenderContext<'a>,
}

struct Entry {
    template: Option<String>,
    value: Json,
}

pub async fn run(call: &Call<'_>) -> Ran {
    let context = call.context;
    let is_answer = |element: &Element| element.name == "Answer";
    let mut entries = Vec::new();
    for element in call.element.child_elements().filter(|element| is_answer(element)) {
        entries.push(entry(context, element).await.map_err(|stop| stop.placed(context.source(), element.tag))?);
    }
    let answers = Answers { entries, delegates: call.props.flag("delegate"), context };
    let body = call.element.nodes().iter().filter(|node| !node.element().is_some_and(is_answer));
    RenderContext { answers: Some(&answers), ..context }.render(body).await.map(|()| None)
}

async fn entry(context: RenderContext<'_>, element: &Element) -> Result<Entry, Stop> {
    let props = context.props_of(element).await?;
    let value =
        structured(props.json("value").unwrap_or(&Json::Null)).map_err(|why| Stop::raise("invalid-prop", why))?;
    let content = Some(context.source()[element.inside()].trim()).filter(|content| !content.is_empty());
    Ok(Entry { template: props.text("template").map(str::trim).or(content).map(str::to_owned), value })
}

impl Answers<'_> {
    /// The answer to a message. `None` leaves it to the host.
    pub(super) async fn to(&self, message: &str) -> Result<Option<Json>, Stop> {
        for answers in std::iter::successors(Some(self), |answers| answers.context.answers) {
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
            self.context.diverted(Sink::Keep(&part)).text(&template[from..start], false).await?;
            parts.push(part.take());
            from = end;
        }
        Ok(parts)
    }
}
