//! The info string of an executable fence: its language, engine and modifiers.

use std::time::Duration;

use super::{Problem, Span, parse_duration, script};

#[derive(Debug, Default)]
pub struct Directive {
    pub language: String,
    pub engine: Engine,
    pub silent: bool,
    pub daemon: bool,
    pub raw: bool,
    pub timeout: Option<Timeout>,
    pub capture: Option<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    #[default]
    Exec,
    Eval,
}

#[derive(Debug, Clone, Copy)]
pub enum Timeout {
    After(Duration),
    /// A bare `timeout`, which takes the run's limit for commands.
    Inherited,
}

impl Directive {
    /// Whether an info string makes its fence executable.
    pub(super) fn is_in(info: &str) -> bool {
        info.split_whitespace().skip(1).any(is_keyword)
    }

    /// `None` for a passive fence.
    pub(super) fn parse(text: &str, info: Span) -> Option<Result<Self, Problem>> {
        if !Self::is_in(info.of(text)) {
            return None;
        }
        let words: Vec<&str> = info.of(text).split_whitespace().collect();
        let (language, words) = words.split_first()?;
        let keyword = words.iter().position(|word| is_keyword(word))?;
        let engine = if words[keyword] == "exec" { Engine::Exec } else { Engine::Eval };
        let mut directive = Self { language: (*language).to_owned(), engine, ..Self::default() };
        let understood = (words[..keyword].iter())
            .try_for_each(|word| directive.modify(word, info))
            .and_then(|()| words[keyword + 1..].iter().try_for_each(|word| directive.capture_with(word, info)))
            .and_then(|()| directive.conflict().map_or(Ok(()), |message| Err(Problem::new("modifier", info, message))));
        Some(understood.map(|()| directive))
    }

    fn modify(&mut self, word: &str, info: Span) -> Result<(), Problem> {
        match word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value))) {
            ("silent", None) => self.silent = true,
            ("daemon", None) => self.daemon = true,
            ("raw", None) => self.raw = true,
            ("timeout", None) => self.timeout = Some(Timeout::Inherited),
            ("timeout", Some(limit)) => {
                let limit = parse_duration(unquoted(limit).unwrap_or(limit));
                self.timeout = Some(Timeout::After(limit.map_err(|why| Problem::new("modifier", info, why))?));
            }
            ("as", Some(_)) => self.capture_with(word, info)?,
            // It keeps a block's Effection resources alive, and plain JavaScript has none.
            ("persist", None) if self.engine == Engine::Eval => {}
            (name @ ("persist" | "ephemeral" | "service"), _) => {
                return Err(Problem::new("unsupported", info, format!("the modifier `{name}` is not supported")).hint(
                    "Effection and services are absent from this xmd; `daemon` runs a command in the background",
                ));
            }
            _ => {
                return Err(Problem::new("modifier", info, format!("unknown modifier `{word}`"))
                    .hint("the modifiers are `silent`, `timeout=D`, `daemon` and `raw`"));
            }
        }
        Ok(())
    }

    fn capture_with(&mut self, word: &str, info: Span) -> Result<(), Problem> {
        let Some(name) = word.strip_prefix("as=") else {
            return Err(Problem::new("modifier", info, format!("`{word}` cannot follow `exec` or `eval`"))
                .hint("modifiers go before that word, as in `bash silent exec`; only `as=\"name\"` follows it"));
        };
        let name = unquoted(name).filter(|name| script::is_binding_name(name)).ok_or_else(|| {
            Problem::new("binding-name", info, format!("`{word}` does not name a binding"))
                .hint("write a quoted JavaScript identifier, such as `as=\"result\"`")
        })?;
        self.capture = Some(name.to_owned());
        Ok(())
    }

    fn conflict(&self) -> Option<&'static str> {
        let is_javascript = matches!(self.language.as_str(), "js" | "javascript" | "ts" | "typescript");
        match self.engine {
            Engine::Eval if !is_javascript => Some("`eval` runs JavaScript only: write `js eval`, or use `exec`"),
            Engine::Eval if self.daemon || self.raw => Some("`daemon` and `raw` apply to `exec` blocks only"),
            _ if self.silent && self.capture.is_some() => Some("`as` already prints nothing: remove `silent`"),
            _ if self.daemon && self.capture.is_some() => Some("a `daemon` has no result to bind: remove `as`"),
            _ if self.daemon && self.timeout.is_some() => Some("a `daemon` ends with its component: remove `timeout`"),
            _ => None,
        }
    }
}

fn is_keyword(word: &str) -> bool {
    matches!(word, "exec" | "eval")
}

fn unquoted(word: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote))
}
