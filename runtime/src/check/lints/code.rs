//! Warnings for commands and JavaScript that would go wrong without a sign.

use std::collections::HashSet;

use serde_json::Value as Json;

use crate::check::bindings::Bindings;
use crate::shell;
use crate::syntax::script::{Names, identifier_length};
use crate::syntax::template::{self, Reference};
use crate::syntax::{Block, Declarations, Directive, Problem, Span};

/// The props that a command can count on: those that always have a value, and those that a condition has looked at.
pub struct PresentProps<'a>(HashSet<&'a str>);

impl<'a> PresentProps<'a> {
    pub fn of(declared: &'a Declarations) -> Self {
        let schema = declared.props.as_ref().map_or(&Json::Null, |schema| &schema.json);
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let properties = schema["properties"].as_object().into_iter().flatten();
        let may_have_default = properties.filter(|(_, prop)| prop.get("default").or(prop.get("$ref")).is_some());
        Self(required.chain(may_have_default.map(|(name, _)| name.as_str())).collect())
    }

    pub fn note_condition(&mut self, code: &'a str) {
        self.0.extend(code.split("props.").skip(1).map(|after| &after[..identifier_length(after)]));
    }
}

pub fn in_command(
    block: &Block,
    directive: &Directive,
    declared: &Declarations,
    present: &PresentProps<'_>,
    bindings: &Bindings,
) -> Vec<Problem> {
    let code = block.code();
    let expects_undefined = code.contains("undefined");
    let braces = memchr::memchr_iter(b'{', code.as_bytes()).filter(|at| !code[..*at].ends_with(['$', '\\']));
    let references = braces.filter_map(|at| {
        let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.' | b'-');
        let end = at + 1 + code[at + 1..].bytes().take_while(is_in_path).count();
        let (root, path) = code[at + 1..end].split_once('.').filter(|_| code[end..].starts_with('}'))?;
        let (written, key) = (&code[at..=end], path.split('.').next()?);
        let problem = |kind, message| Problem::new(kind, block.place(Span::new(at, end + 1)), message);
        match root {
            "meta" if declared.meta.get(key).is_some() && !bindings.has("meta") => Some(
                problem("not-interpolated", format!("a command gets no meta, so `{written}` stays as it is"))
                    .hint(format!("bind it first, with `<Let as=\"name\">{written}</Let>`")),
            ),
            "props" if declared.props.is_none() => None,
            "props" if Reference::starting(written).is_none() => Some(
                problem("not-interpolated", format!("a command takes only plain names, so `{written}` stays as it is"))
                    .hint(format!("bind it first, with `<Let as=\"name\">{written}</Let>`")),
            ),
            "props" if !present.0.contains(key) && !expects_undefined => {
                let gets = if key == path { "the word `undefined`".into() } else { format!("`{written}` as it is") };
                let message = format!("if the prop `{key}` is not given, this command gets {gets}");
                Some(
                    problem("absent-prop", message)
                        .hint("give it a `default`, make it `required`, or test it with `<If>`"),
                )
            }
            _ => None,
        }
    });
    references.chain(dropped_backslash(block)).chain(hidden_failure(block, directive)).collect()
}

/// `place` gives the place in the document of a stretch of the code.
pub fn in_javascript(names: &Names, place: impl Fn(Span) -> Span) -> impl Iterator<Item = Problem> {
    names.replacement_patterns.iter().map(move |(pattern, at)| {
        let message = format!("in a replacement, {pattern} is a pattern and is not inserted as it stands");
        Problem::new("replacement-pattern", place(Span::new(*at, at + 1)), message)
            .hint("to insert the text itself, pass a function, as in `replace(old, () => text)`")
    })
}

fn dropped_backslash(block: &Block) -> Option<Problem> {
    let at = template::one_sided_escapes(block.code())
        .into_iter()
        .find(|at| !template::is_needed_escape(block.code(), *at))?;
    let message = "the command gets this brace without the backslash before it";
    let problem = Problem::new("dropped-backslash", block.place(Span::new(at - 1, at + 1)), message);
    Some(problem.hint("remove that backslash. One that the command needs is kept if the closing brace has it too"))
}

fn hidden_failure(block: &Block, directive: &Directive) -> Option<Problem> {
    let code = Some(block.code()).filter(|_| shell::is_bash(&directive.language))?;
    let mut lines = code.split_inclusive('\n');
    let start: usize = lines.by_ref().take(shell::line_of_hidden_failure(code)?).map(str::len).sum();
    let line = block.place(Span::new(start, start + lines.next()?.trim_end().len()));
    let message = "if a command on this line fails, the script goes on, and only its last status counts";
    let hint = "start the script with `set -euo pipefail`, or with `set +e` if it is meant to go on";
    Some(Problem::new("hidden-failure", line, message).hint(hint))
}
