//! JSON as JavaScript sees it, so that a value reads the same whether or not the engine has touched it.

use std::fmt::Write;

use serde_json::{Map, Value as Json};

/// The JSON form of a finite number: whole numbers have no fraction.
pub fn number(value: f64) -> Json {
    const EXACT: f64 = (1u64 << 53) as f64;
    if value.fract() == 0.0 && value.abs() <= EXACT { (value as i64).into() } else { value.into() }
}

pub fn number_text(value: f64) -> String {
    ryu_js::Buffer::new().format(value).to_owned()
}

/// What JavaScript would print for an integer of these digits, if that is something else.
pub fn rounded_integer(digits: &str) -> Option<String> {
    let is_long_integer = digits.len() > 15 && digits.bytes().all(|byte| byte.is_ascii_digit());
    let printed = number_text(is_long_integer.then(|| digits.parse().ok())??);
    (printed != digits.trim_start_matches('0')).then_some(printed)
}

/// Refuses a value with an integer that JavaScript would round.
pub fn require_exact_integers(value: &Json) -> Result<(), String> {
    match value {
        Json::Array(items) => items.iter().try_for_each(require_exact_integers),
        Json::Object(members) => members.values().try_for_each(require_exact_integers),
        Json::Number(number) => {
            // An integer of more than 64 bits was rounded when it was read, and cannot be told from other numbers.
            let is_too_long = number.as_f64().is_some_and(|float| number.is_f64() && float.abs() >= i64::MAX as f64);
            if is_too_long || rounded_integer(number.to_string().trim_start_matches('-')).is_some() {
                return Err(format!(
                    "the number {number} has more digits than JavaScript keeps. Give it in quotes, for a schema with \
                     `type: string`"
                ));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// JavaScript lists keys that are array indices first, in ascending order.
pub fn in_property_order(members: Map<String, Json>) -> Map<String, Json> {
    let index = |key: &str| key.parse::<u32>().ok().filter(|index| *index < u32::MAX && index.to_string() == key);
    if !members.keys().any(|key| index(key).is_some()) {
        return members;
    }
    let mut members: Vec<_> = members.into_iter().collect();
    members.sort_by_cached_key(|(key, _)| index(key).unwrap_or(u32::MAX));
    members.into_iter().collect()
}

/// Gives parsed data JavaScript's numbers and key order.
pub fn as_javascript_reads_it(value: Json) -> Json {
    match value {
        Json::Number(parsed) => parsed.as_f64().map_or(Json::Null, number),
        Json::Array(items) => items.into_iter().map(as_javascript_reads_it).collect(),
        Json::Object(members) => {
            let members = members.into_iter().map(|(key, value)| (key, as_javascript_reads_it(value)));
            Json::Object(in_property_order(members.collect()))
        }
        other => other,
    }
}

/// `JSON.parse(text)`.
pub fn parse(text: &str) -> Result<Json, serde_json::Error> {
    serde_json::from_str(text).map(as_javascript_reads_it)
}

/// `JSON.stringify(value)`, indented by two spaces if `pretty`.
pub fn stringify(value: &Json, pretty: bool) -> String {
    let mut text = String::new();
    write(value, pretty.then_some(0), &mut text);
    text
}

fn write(value: &Json, depth: Option<usize>, text: &mut String) {
    match value {
        Json::Array(items) if !items.is_empty() => {
            write_members("[]", items.iter().map(|item| (None, item)), depth, text)
        }
        Json::Object(members) if !members.is_empty() => {
            write_members("{}", members.iter().map(|(key, value)| (Some(key.as_str()), value)), depth, text);
        }
        Json::Number(_) => text.push_str(&to_text(value)),
        _ => write!(text, "{value}").expect("a string takes any text"),
    }
}

fn write_members<'a>(
    brackets: &str,
    members: impl Iterator<Item = (Option<&'a str>, &'a Json)>,
    depth: Option<usize>,
    text: &mut String,
) {
    let new_line = |depth: Option<usize>| depth.map(|depth| format!("\n{}", "  ".repeat(depth))).unwrap_or_default();
    let inner = depth.map(|depth| depth + 1);
    let indent = new_line(inner);
    for (index, (key, value)) in members.enumerate() {
        text.extend([if index == 0 { &brackets[..1] } else { "," }, &indent]);
        if let Some(key) = key {
            text.extend([Json::from(key).to_string().as_str(), if depth.is_some() { ": " } else { ":" }]);
        }
        write(value, inner, text);
    }
    text.extend([&new_line(depth), &brackets[1..]]);
}

/// `String(value)`.
pub fn to_text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Number(number) => number_text(number.as_f64().unwrap_or_default()),
        Json::Array(items) => join(items, ","),
        Json::Object(_) => "[object Object]".into(),
        Json::Null | Json::Bool(_) => value.to_string(),
    }
}

/// `items.join(separator)`.
pub fn join(items: &[Json], separator: &str) -> String {
    let texts = items.iter().map(|item| if item.is_null() { String::new() } else { to_text(item) });
    texts.collect::<Vec<_>>().join(separator)
}

pub fn is_truthy(value: &Json) -> bool {
    match value {
        Json::Null => false,
        Json::Bool(flag) => *flag,
        Json::Number(number) => number.as_f64() != Some(0.0),
        Json::String(text) => !text.is_empty(),
        Json::Array(_) | Json::Object(_) => true,
    }
}

/// The sort of a value, as a message names it.
pub fn sort_of(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "an array",
        Json::Object(_) => "an object",
    }
}

/// Roughly the bytes that a value takes, to decide where to work on it.
pub fn weight(value: &Json) -> usize {
    match value {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(|item| 1 + weight(item)).sum(),
        Json::Object(members) => members.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 8,
    }
}
