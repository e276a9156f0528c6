//! Evaluates an element's props and runs it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value as Json;

use super::{RenderContext, Sink, Stop, Value, builtins};
use crate::catalog::{self, Form, Kind, PropValues};
use crate::syntax::{Element, Written};

/// The props of an element, without `as`. The check or the form has vouched for their types.
#[derive(Default)]
pub struct Props(pub(super) Vec<(String, Value)>);

impl Props {
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.0.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    pub fn duration(&self, name: &str) -> Option<Duration> {
        crate::syntax::parse_duration(&crate::base::json::to_text(self.json(name)?)).ok()
    }
}

impl PropValues for Props {
    fn json(&self, name: &str) -> Option<&Json> {
        self.value(name)?.json()
    }
}

/// A built-in's view of the element that it is running.
pub struct Call<'a> {
    /// With `as`, its sink is the capture.
    pub context: RenderContext<'a>,
    pub element: &'a Element,
    pub props: Props,
    broke: Cell<bool>,
}

impl Call<'_> {
    pub fn is_captured(&self) -> bool {
        self.element.attribute("as").is_some()
    }

    /// The rendered children. A `<Break>` cuts them short, and takes effect once the built-in has finished.
    pub async fn content(&self) -> Result<String, Stop> {
        let kept = RefCell::default();
        match self.context.diverted(Sink::Keep(&kept)).render(self.element.nodes()).await {
            Err(Stop::Break) => self.broke.set(true),
            other => other?,
        }
        Ok(kept.take())
    }

    /// A text that may be given as a prop or as the content.
    pub async fn text_or_content(&self, prop: &str) -> Result<String, Stop> {
        match self.props.text(prop) {
            Some(text) => Ok(text.to_owned()),
            None => self.content().await,
        }
    }
}

impl<'a> RenderContext<'a> {
    pub(super) async fn element(self, element: &'a Element) -> Result<(), Stop> {
        let props = Box::pin(self.props_of(element)).await?;
        let (capture, kept) = (element.quoted("as"), RefCell::default());
        let context = if capture.is_some() { self.diverted(Sink::Keep(&kept)) } else { self };
        let call = Call { context, element, props, broke: Cell::new(false) };
        let result = match (self.run.program.components.get(&element.name), catalog::find(&element.name)) {
            (Some(component), _) => Box::pin(context.invoke(component, element, &call.props, &call.broke)).await,
            (None, Some(builtin)) => builtins::run(builtin, &call).await,
            (None, None) => Err(Stop::raise("unknown-component", format!("unknown component `<{}>`", element.name))),
        };
        let (value, broke) = match result {
            Err(Stop::Break) => (None, true),
            other => (other?, call.broke.get()),
        };
        match (capture, value) {
            (Some(name), value) => self.scope.bind(name, value.unwrap_or_else(|| kept.take().into())),
            (None, Some(value)) => self.emit(value.as_str().unwrap_or_default()).await?,
            (None, None) => {}
        }
        if broke { Err(Stop::Break) } else { Ok(()) }
    }

    pub async fn props_of(self, element: &Element) -> Result<Props, Stop> {
        self.raise_deferred(element.span)?;
        let builtin = catalog::find(&element.name).filter(|_| !self.run.program.components.contains_key(&element.name));
        let form = builtin.and_then(|builtin| builtin.form_of(element));
        let mut props = Props::default();
        let fills_slot = element.slot().is_some();
        // A prop that comes out undefined counts as not given, and so does any earlier value of it.
        let mut last_undefined = HashMap::new();
        for attribute in &element.attributes {
            let name = &attribute.name;
            if name == "as" || (name == "slot" && fills_slot) {
                continue;
            }
            let takes_itself =
                form.and_then(|form| form.prop(name)).is_some_and(|prop| prop.kind.takes_the_value_itself());
            if matches!(attribute.value, Written::Literal(_)) || element.name == "Answer" {
                self.note_integers(&self.source()[attribute.span], attribute.span.start);
            }
            let placed = |stop: Stop| stop.placed(self.source(), attribute.span);
            let is_exact = self.must_be_exact(attribute.span.start);
            match &attribute.value {
                Written::Quoted(Json::String(text)) if is_exact => {
                    props.0.push((name.clone(), self.source().with_lf(text).into()))
                }
                Written::Quoted(json) | Written::Literal(json) => props.0.push((name.clone(), json.clone().into())),
                Written::Expression(code) if takes_itself => {
                    props.0.push((name.clone(), self.evaluate(code, is_exact).await?))
                }
                Written::Expression(code) => {
                    match self.copy(self.evaluate(code, is_exact).await?).await.map_err(placed)? {
                        Value::Undefined => drop(last_undefined.insert(name, props.0.len())),
                        value => props.0.push((name.clone(), value)),
                    }
                }
                Written::Spread(code) => {
                    match self.copy(self.evaluate(code, is_exact).await?).await.map_err(placed)?.json() {
                        Some(Json::Object(members)) => {
                            props.0.extend(members.clone().into_iter().map(|(name, json)| (name, json.into())))
                        }
                        None | Some(Json::Null) => {}
                        Some(_) => return Err(placed(Stop::raise("invalid-prop", "only an object can be spread"))),
                    }
                }
            }
        }
        if !last_undefined.is_empty() {
            let is_withdrawn = |index: usize, name: &String| last_undefined.get(name).is_some_and(|at| index < *at);
            let given = props.0.into_iter().enumerate().filter(|(index, (name, _))| !is_withdrawn(*index, name));
            props = Props(given.map(|(_, prop)| prop).collect());
        }
        if let Some(form) = form.filter(|_| !element.has_only_literals()) {
            validate(form, &element.name, &props).map_err(|message| Stop::raise("invalid-prop", message))?;
        }
        Ok(props)
    }
}

/// Holds computed props to the rules that the check applies to literals.
fn validate(form: &Form, element: &str, props: &Props) -> Result<(), String> {
    for (name, value) in &props.0 {
        let prop =
            form.prop(name).filter(|_| name != "as").ok_or_else(|| format!("`<{element}>` has no prop `{name}`"))?;
        if prop.kind == Kind::List && value.length().is_some() {
            continue;
        }
        // Whoever takes a schema compiles it anyway, and elsewhere.
        value.json().filter(|_| prop.kind != Kind::Schema).map_or(Ok(()), |json| prop.accepts(json))?;
    }
    let mut missing =
        form.props.iter().filter(|prop| prop.required && prop.name != "as" && props.value(prop.name).is_none());
    missing.next().map_or(Ok(()), |prop| Err(format!("`<{element}>` needs `{}`, which is undefined here", prop.name)))
}
