//! Finds the `$` patterns in a `replace` call that were probably meant as text.

use oxc_ast::ast::{Argument, CallExpression};
use oxc_span::GetSpan;

/// The first such pattern, with the offset of the argument that holds it.
pub(super) fn pattern_in(call: &CallExpression<'_>) -> Option<(&'static str, usize)> {
    let method = call.callee.as_member_expression()?.static_property_name()?;
    let ("replace" | "replaceAll", [sought, replacement]) = (method, &call.arguments[..]) else { return None };
    let holds = |pattern: &str| match replacement {
        Argument::StringLiteral(text) => text.value.contains(pattern),
        Argument::TemplateLiteral(template) => {
            template.quasis.iter().any(|part| part.value.cooked.is_some_and(|text| text.contains(pattern)))
        }
        _ => false,
    };
    // Whoever refers to the match of a regular expression knows of the patterns.
    if matches!(sought, Argument::RegExpLiteral(_)) && ["$1", "$&", "$<"].into_iter().any(holds) {
        return None;
    }
    let pattern = ["$$", "$'", "$`", "$&"].into_iter().find(|pattern| holds(pattern))?;
    Some((pattern, replacement.span().start as usize))
}
