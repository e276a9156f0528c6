//! What defines a built-in, and the checks that follow from a definition.

use super::prop::BINDING_NAME;
use super::{BuiltinId, Operation, Prop, PropValues, missing_prop, unknown_prop};
use crate::base::Refusal;
use crate::protocol::Capability;
use crate::syntax::{Element, Problem};

/// It also gets the document's text.
type Describe = fn(&dyn PropValues, &Element, &str) -> Result<Operation, Refusal>;

pub struct Builtin {
    pub id: BuiltinId,
    pub name: &'static str,
    pub reserved: bool,
    pub summary: &'static str,
    pub documentation: &'static str,
    pub forms: &'static [Form],
    pub placement: Placement,
    pub body: Body,
    /// Rules that forms and props cannot state. It also gets the document's text.
    pub rules: fn(&Element, &str) -> Option<Problem>,
    /// For those that read or change files: what the props ask for, known before anything runs.
    pub operation: Option<Describe>,
}

#[derive(Clone, Copy)]
pub enum Placement {
    Anywhere,
    ChildOf(&'static str),
    TopLevel,
    InLoop,
    InComponent,
}

/// How the children relate to what surrounds the element.
#[derive(Clone, Copy)]
pub enum Body {
    Shared,
    /// A throwaway scope, with the name in `let`.
    PerItem,
    Repeated,
    /// Errors in it are caught, so its problems are left to run time.
    Caught,
    /// Caught, and in a scope of its own.
    Test,
    /// One fence of source text, which is not rendered.
    Verbatim,
}

pub struct Form {
    pub paired: bool,
    pub props: &'static [Prop],
    /// The profile entry that admits this form into generated text.
    pub capability: Option<Capability>,
    /// The prop that tells it from another form that is closed in the same way.
    pub mark: Option<&'static str>,
}

impl Builtin {
    /// What a definition does not have to state.
    pub const PLAIN: Self = Self {
        id: BuiltinId::Output,
        name: "",
        reserved: false,
        summary: "",
        documentation: "",
        forms: &[Form::paired(&[])],
        placement: Placement::Anywhere,
        body: Body::Shared,
        rules: |_, _| None,
        operation: None,
    };

    pub const RESERVED: Self = Self { reserved: true, ..Self::PLAIN };

    pub fn form_of(&self, element: &Element) -> Option<&'static Form> {
        let mut forms = self.forms.iter().filter(|form| form.paired == element.children.is_some());
        let marked = forms.clone().find(|form| form.mark.is_some_and(|mark| element.attribute(mark).is_some()));
        marked.or_else(|| forms.find(|form| form.mark.is_none()))
    }

    pub fn problems(&self, element: &Element, text: &str) -> Vec<Problem> {
        let mut problems = self.form_problems(element, |prop| prop.required);
        problems.extend((self.rules)(element, text));
        problems
    }

    /// Every read in generated text is observed, so none needs `as`. No JavaScript reads its captures, so any name serves.
    pub fn generated_problems(&self, element: &Element) -> Vec<Problem> {
        let mut problems = self.form_problems(element, |prop| prop.required && prop.name != "as");
        problems.retain(|problem| problem.code != BINDING_NAME || element.quoted("as").is_none());
        problems
    }

    /// The operation, if the element has one and its props are all literals.
    pub fn literal_operation(&self, element: &Element, text: &str) -> Option<Result<Operation, Refusal>> {
        let describe = self.operation?;
        element.has_only_literals().then(|| describe(element, element, text))
    }

    fn form_problems(&self, element: &Element, is_required: fn(&&Prop) -> bool) -> Vec<Problem> {
        let usage =
            || self.forms.iter().map(|form| format!("`{}`", form.usage(self.name))).collect::<Vec<_>>().join(" or ");
        let Some(form) = self.form_of(element) else {
            let fault = if element.children.is_some() { "takes no content" } else { "needs content" };
            return vec![
                Problem::new("wrong-form", element.tag, format!("`<{}>` {fault}", self.name))
                    .hint(format!("write {}", usage())),
            ];
        };
        let mut problems = Vec::new();
        for attribute in &element.attributes {
            match form.prop(&attribute.name) {
                Some(prop) => problems.extend(prop.problem(attribute)),
                None if matches!(attribute.name.as_str(), "" | "slot") => {}
                None => {
                    let problem = unknown_prop(self.name, attribute, form.props.iter().map(|prop| prop.name));
                    let in_other_form = self.forms.iter().any(|other| other.prop(&attribute.name).is_some());
                    problems.push(problem.or_hint(in_other_form.then(|| format!("write {}", usage()))));
                }
            }
        }
        let is_absent =
            |prop: &&Prop| element.attribute(prop.name).is_none() && !(element.has_spread() && prop.can_be_spread());
        let missing = form.props.iter().filter(is_required).filter(is_absent);
        problems.extend(missing.map(|prop| missing_prop(element, prop.name).hint(format!("write {}", usage()))));
        problems
    }
}

impl Form {
    pub const fn self_closing(props: &'static [Prop]) -> Self {
        Self { paired: false, props, capability: None, mark: None }
    }

    pub const fn paired(props: &'static [Prop]) -> Self {
        Self { paired: true, props, capability: None, mark: None }
    }

    pub const fn admitted_by(self, capability: Capability) -> Self {
        Self { capability: Some(capability), ..self }
    }

    pub const fn marked_by(self, prop: &'static str) -> Self {
        Self { mark: Some(prop), ..self }
    }

    pub fn prop(&self, name: &str) -> Option<&'static Prop> {
        self.props.iter().find(|prop| prop.name == name)
    }

    /// The form as it is written, with optional props in square brackets.
    pub fn usage(&self, name: &str) -> String {
        self.written(name, self.props.iter().map(|prop| format!(" {}", prop.usage())).collect())
    }

    /// The form with no prop but its mark.
    pub fn outline(&self, name: &str) -> String {
        self.written(name, self.mark.map_or(" …".into(), |mark| format!(" … {mark}")))
    }

    fn written(&self, name: &str, props: String) -> String {
        if self.paired { format!("<{name}{props}>…</{name}>") } else { format!("<{name}{props} />") }
    }
}
