//! Evaluates expressions and references, going to the engine only for what needs it.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::Value as Json;

use super::altered::no_exact_text;
use super::{Helper, RenderContext, Stop, Value};
use crate::base::{Refusal, RefusalKind};
use crate::protocol::Variation;
use crate::syntax::Expression;
use crate::syntax::script::{Names, plain_reference, watched};
use crate::syntax::template::{self, Reference};

impl RenderContext<'_> {
    /// `is_exact` says that the value may end in a file, a path or a command.
    pub async fn evaluate(self, expression: &Expression, is_exact: bool) -> Result<Value, Stop> {
        let source = self.source();
        let code = &source[expression.code];
        if let Some(value) = self.follow(code) {
            return Ok(value);
        }
        let names = expression.names(&source.text).as_ref().map_err(|problem| Stop::at(source, problem.clone()))?;
        let (parameters, values) = self.arguments_for(names);
        let runnable = if is_exact { watched(code, &names.text_operands) } else { code.to_owned() };
        let arguments = [runnable.into(), parameters.into()].into_iter().chain(values).collect();
        let exact_at = is_exact.then_some(expression.code.start);
        let values = self.watched_script(Helper::Expression, code, arguments, None, exact_at).await;
        Ok(values.map_err(|stop| stop.placed(source, expression.code))?.pop().unwrap_or_default())
    }

    /// The value of a plain reference, where it is certain what the engine would say.
    fn follow(self, code: &str) -> Option<Value> {
        let (root, mut members) = plain_reference(code)?;
        let mut value = self.scope.get(root)?;
        while let Some(member) = members.next() {
            let is_last = members.clone().next().is_none();
            if let Some(length) = value.length() {
                return (is_last && member == "length").then(|| length.into());
            }
            value = match value.json()? {
                Json::Object(object) if object.contains_key(member) => value.member(member)?,
                Json::Object(_) if is_last && !is_inherited(member) => Value::Undefined,
                Json::String(text) if is_last && member == "length" => text.encode_utf16().count().into(),
                _ => return None,
            };
        }
        Some(value)
    }

    /// Readies the engine for code with these names. Gives those that are bound here, as a parameter list, and their values.
    pub(super) fn arguments_for(self, names: &Names) -> (String, Vec<Value>) {
        if names.may_change_globals {
            self.run.engine().isolation.expect_global_changes();
        }
        let bound = names.free.iter().filter_map(|name| Some((name.as_str(), self.scope.get(name)?)));
        let (names, values): (Vec<_>, _) = bound.unzip();
        (names.join(","), values)
    }

    /// Evaluates `code` with `values` under the comma-separated `names`.
    pub async fn compute(self, code: &str, names: &str, values: Vec<Value>) -> Result<Value, Stop> {
        let arguments = [code.into(), names.into()].into_iter().chain(values).collect();
        Ok(self.script(Helper::Expression, code, arguments, None).await?.pop().unwrap_or_default())
    }

    /// Calls a helper that gives one value.
    pub async fn helper(self, helper: Helper, values: Vec<Value>) -> Result<Value, Stop> {
        Ok(self.script(helper, "", values, None).await?.pop().unwrap_or_default())
    }

    /// The value as it comes back from a trip through JSON: plain data, or undefined.
    pub async fn copy(self, value: Value) -> Result<Value, Stop> {
        match (&value, value.json()) {
            (Value::Undefined, _) | (_, Some(Json::String(_))) => Ok(value),
            // A later prop may take the original into the engine.
            (_, Some(json)) => Ok(json.clone().into()),
            (_, None) => self.helper(Helper::Copy, vec![value]).await,
        }
    }

    /// What a reference in text stands for, given its first name's value. `None` leaves it as it is written.
    ///
    /// With `is_exact`, a reference into a binding is refused unless it finds something that has a text.
    pub(super) async fn interpolate<'v>(
        self,
        root: Option<&'v Value>,
        reference: Reference<'_>,
        is_exact: bool,
    ) -> Result<Option<Cow<'v, str>>, Stop> {
        let Some(root) = root else { return Ok(None) };
        if let Some(length) = root.length().filter(|_| reference.members().eq(["length"])) {
            return Ok(Some(length.to_string().into()));
        }
        let text = match (root, root.json()) {
            (Value::Undefined, _) if is_exact => None,
            (Value::Undefined, _) => reference.members().next().is_none().then(|| "undefined".into()),
            (_, Some(json)) if is_exact && !template::has_exact_text(json, reference.members()) => None,
            (_, Some(json)) if is_exact && template::member_is(json, reference, Json::is_null) => None,
            (_, Some(json)) => template::bound_text(json, reference),
            (_, None) => {
                let helper = if is_exact { Helper::InterpolateExactly } else { Helper::Interpolate };
                let values = std::iter::once(root.clone()).chain(reference.members().map(Value::from)).collect();
                self.helper(helper, values).await?.as_str().map(|text| text.to_owned().into())
            }
        };
        if is_exact && text.is_none() { Err(no_exact_text(reference.0)) } else { Ok(text) }
    }

    /// Whether a reference that [`Self::interpolate`] has taken stands for an array.
    pub(super) async fn is_list(self, root: Option<&Value>, reference: Reference<'_>) -> Result<bool, Stop> {
        let Some(root) = root else { return Ok(false) };
        if root.length().is_some() {
            return Ok(reference.members().next().is_none());
        }
        if let Some(json) = root.json() {
            return Ok(template::member_is(json, reference, Json::is_array));
        }
        let values = std::iter::once(root.clone()).chain(reference.members().map(Value::from)).collect();
        Ok(self.helper(Helper::IsList, values).await?.is_truthy())
    }

    pub async fn script(
        self,
        helper: Helper,
        code: &str,
        values: Vec<Value>,
        limit: Option<Duration>,
    ) -> Result<Vec<Value>, Stop> {
        self.watched_script(helper, code, values, limit, None).await
    }

    /// Runs JavaScript. A replay runs it again, since later code may need its closures, but with the same draws.
    ///
    /// `exact_at` is the offset of code whose results may end in a file, a path or a command.
    pub(super) async fn watched_script(
        self,
        helper: Helper,
        code: &str,
        values: Vec<Value>,
        limit: Option<Duration>,
        exact_at: Option<usize>,
    ) -> Result<Vec<Value>, Stop> {
        let world = self.run.world().await;
        let recalled = world.recall(code);
        let call = |draws| Box::pin(self.run.engine().call(helper, values, draws));
        let reply = match (recalled, limit) {
            (Some(Variation { timed_out: true, .. }), Some(_)) => None,
            (Some(recalled), _) => Some(call(recalled.draws).await?),
            (None, Some(limit)) => tokio::time::timeout(limit, call(Vec::new())).await.ok().transpose()?,
            (None, None) => Some(call(Vec::new()).await?),
        };
        if let Some((reply, offset)) = reply.as_ref().zip(exact_at) {
            self.note_integers(code, offset);
            reply.made.iter().for_each(|made| self.note_made(made, offset));
        }
        let (outcome, draws) = reply.map(|reply| (reply.outcome, reply.draws)).unzip();
        let variation = Variation { timed_out: outcome.is_none(), draws: draws.unwrap_or_default() };
        if limit.is_some() || !variation.draws.is_empty() {
            world.note_variation(code, variation).await?;
        }
        let late = || {
            Refusal::new(RefusalKind::Timeout, format!("the block did not end within {:?}", limit.unwrap_or_default()))
        };
        outcome.ok_or_else(late)?.map_err(|thrown| Stop::raise("javascript", thrown))
    }
}

/// Whether every object has this member, by way of its prototype.
fn is_inherited(member: &str) -> bool {
    let methods = [
        "constructor",
        "hasOwnProperty",
        "isPrototypeOf",
        "propertyIsEnumerable",
        "toLocaleString",
        "toString",
        "valueOf",
    ];
    member.starts_with("__") || methods.contains(&member)
}
