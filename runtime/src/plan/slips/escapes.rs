//! Finds the escapes of JSON and of XML in a quoted prop, which has none.

use std::sync::LazyLock;

use regex::Regex;

use super::file_kind::ends_with_any;
use crate::base::Severity;

const BACKSLASHES: &[&str] = &["\\n", "\\t", "\\\"", "\\'"];
const ENTITIES: &[&str] = &["&quot;", "&apos;", "&lt;", "&gt;", "&amp;", "&#10;", "&#34;", "&#39;"];
/// Markup has entities of its own, but none opens the value of an attribute.
const ENTITIES_IN_MARKUP: &[&str] = &["=&quot;"];
const MARKUP_ENDINGS: &[&str] =
    &["html", ".htm", ".xml", ".svg", ".jsx", ".tsx", ".vue", ".svelte", ".md", ".mdx", ".php", ".erb"];

/// A string literal, or an escape outside one, whose quote opens none.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)(\\.)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`"#).expect("it is valid")
});

/// The gravest escape that `new` has and `old` has not. Inside a string literal it may be the code's own.
pub(super) fn fresh_escape(old: &str, new: &str, path: &str) -> Option<(Severity, &'static str)> {
    let entities = if ends_with_any(path, MARKUP_ENDINGS) { ENTITIES_IN_MARKUP } else { ENTITIES };
    let fresh =
        |old: &str, new: &str| BACKSLASHES.iter().chain(entities).find(|it| new.contains(**it) && !old.contains(**it));
    let [bare_old, bare_new] = [old, new].map(|text| LITERAL.replace_all(text, "$1"));
    match fresh(&bare_old, &bare_new) {
        Some(escape) => Some((Severity::Error, *escape)),
        None => fresh(old, new).map(|escape| (Severity::Warning, *escape)),
    }
}
