//! The props of built-ins: their types, and what is said when one is wrong.

use serde_json::Value as Json;

use crate::base::{Schema, abridged, json, suggest};
use crate::syntax::script::is_binding_name;
use crate::syntax::{Attribute, Element, Problem, Written, parse_duration};

/// The code of the problem that a name cannot be bound.
pub(super) const BINDING_NAME: &str = "binding-name";

pub struct Prop {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Texts,
    /// An object whose members are strings.
    TextMap,
    Flag,
    Count,
    /// A count that may be zero.
    Whole,
    Duration,
    Schema,
    /// A quoted name to bind.
    Binding,
    /// Anything, copied through JSON.
    Data,
    /// Anything, as it is.
    Any,
    /// An array, as it is.
    List,
}

impl Kind {
    pub fn takes_the_value_itself(self) -> bool {
        matches!(self, Self::Any | Self::List)
    }
}

impl Prop {
    pub const AS: Self = Self::optional("as", Kind::Binding);
    pub const REQUIRED_AS: Self = Self::required("as", Kind::Binding);

    pub const fn required(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, required: true }
    }

    pub const fn optional(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, required: false }
    }

    pub(super) fn can_be_spread(&self) -> bool {
        self.kind != Kind::Binding
    }

    pub fn accepts(&self, value: &Json) -> Result<(), String> {
        let (fits, expected) = match self.kind {
            Kind::Text | Kind::Binding => (value.is_string(), "a string"),
            Kind::Texts => {
                (value.as_array().is_some_and(|items| items.iter().all(Json::is_string)), "an array of strings")
            }
            Kind::TextMap => {
                (value.as_object().is_some_and(|map| map.values().all(Json::is_string)), "an object of strings")
            }
            Kind::Flag => (value.is_boolean(), "true or false"),
            Kind::Count => {
                (value.as_f64().is_some_and(|count| count >= 1.0 && count.fract() == 0.0), "a positive integer")
            }
            Kind::Whole => (value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0), "a whole number"),
            Kind::List => (value.is_array(), "an array"),
            Kind::Duration => return parse_duration(&json::to_text(value)).map(drop),
            Kind::Schema => return Schema::compile(value).map(drop),
            Kind::Data | Kind::Any => return Ok(()),
        };
        fits.then_some(()).ok_or_else(|| {
            format!("`{}` must be {expected}, not {}", self.name, abridged(&json::stringify(value, false)))
        })
    }

    pub(super) fn problem(&self, attribute: &Attribute) -> Option<Problem> {
        if self.kind == Kind::Binding {
            return binding_problem(attribute);
        }
        let problem = Problem::new("invalid-prop", attribute.span, self.accepts(attribute.value.literal()?).err()?);
        let is_about_shape = !matches!(self.kind, Kind::Duration | Kind::Schema);
        Some(problem.or_hint(is_about_shape.then(|| format!("write `{}`", self.written()))))
    }

    pub(super) fn usage(&self) -> String {
        if self.required { self.written() } else { format!("[{}]", self.written()) }
    }

    fn written(&self) -> String {
        let value = match self.kind {
            Kind::Text | Kind::Binding => "=\"…\"",
            Kind::Texts => "={[\"…\"]}",
            Kind::TextMap | Kind::Schema => "={{…}}",
            Kind::Flag => "",
            Kind::Count | Kind::Whole => "={3}",
            Kind::Duration => "=\"30s\"",
            Kind::Data | Kind::Any | Kind::List => "={…}",
        };
        format!("{}{value}", self.name)
    }
}

pub fn binding_problem(attribute: &Attribute) -> Option<Problem> {
    let message = match &attribute.value {
        Written::Quoted(Json::String(name)) if is_binding_name(name) => return None,
        Written::Quoted(name) => format!("{} cannot name a binding", abridged(&name.to_string())),
        _ => format!("`{}` must be a quoted name", attribute.name),
    };
    let hint =
        format!("write a JavaScript identifier that is not a reserved word, such as `{}=\"myName\"`", attribute.name);
    Some(Problem::new(BINDING_NAME, attribute.span, message).hint(hint))
}

pub fn unknown_prop<'a>(element: &str, attribute: &Attribute, known: impl Iterator<Item = &'a str>) -> Problem {
    let known: Vec<&str> = known.take(100).collect();
    let hint = match suggest::closest(&attribute.name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "it takes none".into(),
        None => format!("its props are `{}`", known.join("`, `")),
    };
    Problem::new("unknown-prop", attribute.span, format!("`<{element}>` has no prop `{}`", abridged(&attribute.name)))
        .hint(hint)
}

pub fn missing_prop(element: &Element, prop: &str) -> Problem {
    Problem::new("missing-prop", element.tag, format!("`<{}>` needs the prop `{prop}`", element.name))
}
