//! Runs a document's body: the root, or a Markdown component with the content that it was given.

use std::cell::Cell;

use serde_json::{Map, Value as Json};

use super::run::Run;
use super::{Props, RenderContext, Scope, ScopeKind, Sink, Stop, Value};
use crate::catalog::PropValues;
use crate::check::{self, MAX_COMPONENT_DEPTH, Unit};
use crate::syntax::{Element, Node, Span};

/// The element that invoked a component, and where it stands.
pub struct Invocation<'a> {
    pub element: &'a Element,
    pub caller: RenderContext<'a>,
    /// Set when the content hits a `<Break>`, which ends the caller's loop once the component has finished.
    broke: &'a Cell<bool>,
    /// Of the component's scope in the engine.
    scope_id: u64,
}

impl<'a> RenderContext<'a> {
    pub(super) async fn run_root(run: &Run<'_>) -> Result<Option<Json>, Stop> {
        let (unit, scope) = (&run.program.root, Scope::default());
        let context = RenderContext {
            run,
            unit,
            props: run.props,
            scope: &scope,
            sink: Sink::Print,
            invocation: None,
            directory: &None,
            answers: None,
            agent: None,
            session: None,
            prints_errors: false,
            nesting: 0,
        };
        let returned = context.body().await.map_err(|stop| stop.placed(context.source(), Span::default()))?;
        let Some(value) = returned.as_ref().and_then(Value::json) else { return Ok(None) };
        context.emit(&(crate::base::json::stringify(value, false) + "\n")).await?;
        Ok(Some(value.clone()))
    }

    pub(super) async fn invoke(
        self,
        unit: &'a Unit,
        element: &'a Element,
        props: &Props,
        broke: &Cell<bool>,
    ) -> Result<Option<Value>, Stop> {
        // The check has ruled these out, except where it left its findings to run time.
        let callers =
            || std::iter::successors(Some(self), |context| context.invocation.map(|invocation| invocation.caller));
        if callers().any(|context| std::ptr::eq(context.unit, unit)) {
            return Err(Stop::at(self.source(), check::recursion(&element.name, element.tag)));
        }
        if callers().count() > MAX_COMPONENT_DEPTH {
            return Err(Stop::at(self.source(), check::too_deep(element.tag)));
        }
        if let Some(error) = unit.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            return Err(Stop::Error(Box::new(error.clone())));
        }

        let given: Map<_, _> =
            props.0.iter().filter_map(|(name, value)| Some((name.clone(), value.json()?.clone()))).collect();
        let document = unit.document.clone();
        // An author's schema may be slow on a value of any size.
        let weight = if document.declarations.props.is_some() { usize::MAX } else { 0 };
        let props = self.run.workers.sized(weight, move || document.declarations.complete_props(given)).await?;
        let props = props
            .map_err(|why| Stop::raise("invalid-prop", format!("invalid props for `<{}>`: {why}", element.name)))?;
        let entered = self.enter(ScopeKind::Component);
        let (invocation, scope) = (Invocation { element, caller: self, broke, scope_id: entered.id }, Scope::default());
        RenderContext { unit, props: &props, scope: &scope, invocation: Some(&invocation), ..self }.body().await
    }

    /// Gives the returned value, if the document declares one.
    async fn body(self) -> Result<Option<Value>, Stop> {
        self.scope.bind("props", self.props.clone().into());
        let mark = self.run.mark();
        let returned = self.top_level().await;
        self.run.release_since(mark, returned).await
    }

    async fn top_level(self) -> Result<Option<Value>, Stop> {
        let document = &self.unit.document;
        let is = |node: &Node, name: &str| node.element().is_some_and(|element| element.name == name);
        if document.declarations.returns.is_none() && !document.nodes.iter().any(|node| is(node, "Output")) {
            return self.render(&document.nodes).await.map(|()| None);
        }
        let mut returned = None;
        for node in &document.nodes {
            match node.element().filter(|element| element.name == "Return") {
                Some(element) => {
                    let value = Box::pin(self.returned(element)).await;
                    returned = Some(value.map_err(|stop| stop.placed(self.source(), element.tag))?);
                }
                None if is(node, "Output") => self.render([node]).await?,
                None => self.diverted(Sink::Drop).render([node]).await?,
            }
        }
        Ok(returned)
    }

    async fn returned(self, element: &Element) -> Result<Value, Stop> {
        let value = self.props_of(element).await?.json("value").cloned().unwrap_or_default();
        let document = self.unit.document.clone();
        let validate =
            move || document.declarations.returns.iter().try_for_each(|schema| schema.validate(&value)).map(|()| value);
        let value = self.run.workers.run(validate).await?;
        Ok(value
            .map_err(|why| Stop::raise("invalid-return", format!("the value does not fit `returns`: {why}")))?
            .into())
    }

    /// Renders what the caller gave for `slot`, with the caller's bindings and this place's surroundings.
    pub async fn content(self, slot: Option<&str>) -> Result<(), Stop> {
        let Some(Invocation { element, caller, broke, scope_id }) = self.invocation else { return Ok(()) };
        let _entered = self.enter(ScopeKind::Content { component: *scope_id });
        let scope = Scope::for_content(caller.scope, self.scope);
        let context = RenderContext {
            unit: caller.unit,
            props: caller.props,
            invocation: caller.invocation,
            scope: &scope,
            ..self
        };
        match context.render(element.nodes().iter().filter(|node| node.element().and_then(Element::slot) == slot)).await
        {
            Err(Stop::Break) => broke.set(true),
            other => other?,
        }
        Ok(())
    }
}
