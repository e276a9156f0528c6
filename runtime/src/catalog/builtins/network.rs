//! HTTP.

use crate::catalog::{Builtin, BuiltinId, Form, Kind, Prop};
use crate::syntax::{Element, Problem};

pub static FETCH: Builtin = Builtin {
    id: BuiltinId::Fetch,
    name: "Fetch",
    summary: "One HTTP GET or HEAD. Yields the body, or binds `{status, headers, body}`.",
    documentation: include_str!("../docs/fetch.md"),
    forms: &[Form::self_closing(&[
        Prop::required("url", Kind::Text),
        Prop::optional("method", Kind::Text),
        Prop::optional("headers", Kind::TextMap),
        Prop::optional("timeout", Kind::Duration),
        Prop::AS,
    ])],
    rules,
    ..Builtin::PLAIN
};

fn rules(element: &Element, _: &str) -> Option<Problem> {
    let literal = |name| element.literal(name)?.as_str();
    Some(Problem::new("invalid-prop", element.tag, request_fault(literal("url"), literal("method"))?))
}

pub(crate) fn request_fault(url: Option<&str>, method: Option<&str>) -> Option<&'static str> {
    let is_web = |url: &str| {
        url.split_once("://").is_some_and(|(scheme, _)| matches!(&*scheme.to_lowercase(), "http" | "https"))
    };
    if url.is_some_and(|url| !is_web(url)) {
        return Some("`url` must start with http:// or https://");
    }
    let is_other = |method: &&str| !method.eq_ignore_ascii_case("GET") && !method.eq_ignore_ascii_case("HEAD");
    method.filter(is_other).map(|_| "`method` must be GET or HEAD; use an `exec` block to change something")
}
