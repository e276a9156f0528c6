//! Root props, from options and from the environment.

use std::ffi::OsString;

use serde_json::{Map, Value as Json};
use xmd_actors::front_end::Interface;
use xmd_actors::visible;

use crate::base::Ending;

/// One `--props-NAME`.
pub struct PropOption {
    name: String,
    /// After `=`.
    attached: Option<String>,
    /// The next word, which is its value unless the prop turns out to be a boolean.
    pub following: Option<String>,
}

/// Takes the `--props-NAME` options out of a command line.
pub fn extract(words: &mut Vec<OsString>) -> Vec<PropOption> {
    let mut options = Vec::new();
    let mut rest = std::mem::take(words).into_iter().peekable();
    while let Some(word) = rest.next() {
        let Some(option) = word.to_str().and_then(|word| word.strip_prefix("--props-")) else {
            let ends_options = word == "--";
            words.push(word);
            words.extend(rest.by_ref().take(if ends_options { usize::MAX } else { 0 }));
            continue;
        };
        let (name, attached) =
            option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value.to_owned())));
        let is_value =
            |next: &str| attached.is_none() && (!next.starts_with('-') || next == "-" || next.parse::<f64>().is_ok());
        let following =
            rest.next_if(|next| next.to_str().is_some_and(is_value)).and_then(|next| next.into_string().ok());
        options.push(PropOption { name: name.to_owned(), attached, following });
    }
    options
}

/// A prop that can be given as plain text: a scalar, or an array of scalars.
struct Prop<'a> {
    name: &'a str,
    /// Of the prop, or of its items.
    scalar: &'a Json,
    repeats: bool,
}

impl<'a> Prop<'a> {
    fn of(name: &'a str, schema: &'a Json) -> Option<Self> {
        let repeats = schema["type"] == "array";
        let scalar = if repeats { &schema["items"] } else { schema };
        (scalar["type"] != "object" && scalar["type"] != "array").then_some(Self { name, scalar, repeats })
    }

    /// `shipName`, `ship_name` and `shipURLName` give `ship-name` and `ship-url-name`.
    fn option(&self) -> String {
        let letters: Vec<char> = self.name.chars().collect();
        let mut option = String::new();
        for (at, letter) in letters.iter().enumerate() {
            let (before, after) = (letters[..at].last(), letters.get(at + 1));
            let follows_word = before.is_some_and(|before| before.is_lowercase() || before.is_ascii_digit());
            let ends_acronym =
                before.is_some_and(|before| before.is_uppercase()) && after.is_some_and(|after| after.is_lowercase());
            option.extend((letter.is_uppercase() && (follows_word || ends_acronym)).then_some('-'));
            option.extend(if letter.is_alphanumeric() { *letter } else { '-' }.to_lowercase());
        }
        option
    }

    fn variable(&self) -> String {
        format!("XMD_PROPS_{}", self.option().replace('-', "_").to_uppercase())
    }

    fn read(&self, text: &str) -> Json {
        if takes_string(self.scalar, text) {
            text.into()
        } else {
            serde_json::from_str(text).unwrap_or_else(|_| text.into())
        }
    }

    fn read_variable(&self, text: &str) -> Json {
        match serde_json::from_str(text) {
            Ok(list @ Json::Array(_)) if self.repeats => list,
            _ if self.repeats => vec![self.read(text)].into(),
            _ => self.read(text),
        }
    }

    fn read_option(&self, given: &PropOption) -> Result<Json, Ending> {
        match given.attached.as_ref().or(given.following.as_ref()) {
            Some(text) => Ok(self.read(text)),
            None if allows(self.scalar, "boolean") => Ok(true.into()),
            None => Err(Ending::Usage(format!(
                "--props-{0} needs a value. For one that starts with `-`, write --props-{0}=VALUE",
                given.name
            ))),
        }
    }
}

fn allows(schema: &Json, kind: &str) -> bool {
    schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|allowed| allowed == kind))
}

fn takes_string(schema: &Json, text: &str) -> bool {
    match (schema["enum"].as_array(), schema["anyOf"].as_array().or(schema["oneOf"].as_array())) {
        (Some(choices), _) => choices.iter().any(|choice| choice == text),
        (None, Some(branches)) => branches.iter().any(|branch| takes_string(branch, text)),
        (None, None) => {
            allows(schema, "string") || (schema["type"].is_null() && schema.get("const").is_none_or(Json::is_string))
        }
    }
}

fn declared(schema: &Json) -> impl Iterator<Item = (&String, &Json)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// Whether anything gives props, without which the document need not be read for its schema.
pub fn any_given(options: &[PropOption], aggregate: Option<&str>) -> bool {
    !options.is_empty()
        || aggregate.is_some()
        || std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"XMD_PROPS"))
}

/// Gathers the props, weakest source first. Defaults and validation are the run's.
pub fn gather(schema: &Json, options: &[PropOption], aggregate: Option<&str>) -> Result<Map<String, Json>, Ending> {
    let object = |source: &str, text: Option<&str>| {
        let parsed = text.map(serde_json::from_str::<Map<String, Json>>).transpose();
        parsed
            .map(Option::unwrap_or_default)
            .map_err(|error| Ending::Usage(format!("{source} must be a JSON object: {error}")))
    };
    let plain: Vec<Prop<'_>> = declared(schema).filter_map(|(name, schema)| Prop::of(name, schema)).collect();
    // The variable may be meant for another document, if this one takes no props at all.
    let mut props = object("XMD_PROPS", std::env::var("XMD_PROPS").ok().filter(|_| !schema.is_null()).as_deref())?;
    for prop in &plain {
        props.extend(std::env::var(prop.variable()).ok().map(|text| (prop.name.to_owned(), prop.read_variable(&text))));
    }
    props.extend(object("--props", aggregate)?);

    let mut own = Map::new();
    for given in options {
        let prop = plain.iter().find(|prop| prop.option() == given.name).ok_or_else(|| {
            let known: Vec<_> = plain.iter().map(|prop| format!("--props-{}", prop.option())).collect();
            let advice = if known.is_empty() {
                "It has none of that kind".into()
            } else {
                format!("It has {}", known.join(", "))
            };
            Ending::Usage(format!("the document has no option --props-{}. {advice}; objects go in --props", given.name))
        })?;
        match (prop.read_option(given)?, own.get_mut(prop.name)) {
            (item, Some(Json::Array(items))) if prop.repeats => items.push(item),
            (value, _) => drop(own.insert(prop.name.to_owned(), if prop.repeats { vec![value].into() } else { value })),
        }
    }
    props.extend(own);
    Ok(props)
}

/// The part of `xmd run DOC --help` that is about DOC.
pub fn help(name: &str, interface: &Interface) -> String {
    let mut help =
        interface.description.as_ref().map(|description| format!("\n{name}: {description}\n")).unwrap_or_default();
    help.extend(declared(&interface.props).next().map(|_| format!("\nProps of {name}:\n")));
    for (prop, schema) in declared(&interface.props) {
        let kind =
            schema.get("enum").or(schema.get("type")).map_or("value".into(), |kind| kind.to_string().replace('"', ""));
        help += &match Prop::of(prop, schema) {
            Some(plain) if plain.scalar["type"] == "boolean" => {
                format!("  --props-{}[=false]  [env: {}]", plain.option(), plain.variable())
            }
            Some(plain) if plain.repeats => {
                format!("  --props-{} <item>...  [env: {}]", plain.option(), plain.variable())
            }
            Some(plain) => format!("  --props-{} <{kind}>  [env: {}]", plain.option(), plain.variable()),
            None => format!("  {prop} <{kind}>, in --props"),
        };
        let is_required =
            interface.props["required"].as_array().is_some_and(|names| names.iter().any(|name| name == prop));
        help.extend(is_required.then_some(" [required]"));
        help.extend(schema.get("default").map(|default| format!(" [default: {default}]")));
        help.extend(schema["description"].as_str().map(|description| format!("\n      {description}")));
        help.push('\n');
    }
    help.extend(interface.targets.first().map(|_| "\nTargets:\n"));
    help.extend(interface.targets.iter().map(|target| format!("  {name}#{target}\n")));
    visible(&help).into_owned()
}
