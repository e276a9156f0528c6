//! Files in gitignore syntax, and the stack of them that applies in a directory.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use icu_normalizer::ComposingNormalizerBorrowed;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

const MAX_LINE_BYTES: usize = 1024;
const MAX_REMEMBERED_FILES: usize = 64;

/// The ways in which one text can be compiled.
#[derive(PartialEq, Eq, Hash)]
pub enum Dialect {
    Git { ignores_case: bool },
    Xmd,
}

/// The rules that `compile` makes of these bytes.
///
/// A file of rules is read on every call, so that an edit counts at once. Compiling it costs far more than a read, and
/// thousands of plans may share a project, so the result is remembered.
pub fn compiled<E>(
    dialect: Dialect,
    bytes: Vec<u8>,
    compile: impl FnOnce(&[u8]) -> Result<Gitignore, E>,
) -> Result<Arc<Gitignore>, E> {
    type Remembered = HashMap<(Dialect, Vec<u8>), Arc<Gitignore>>;
    static REMEMBERED: LazyLock<Mutex<Remembered>> = LazyLock::new(Mutex::default);
    let lock = || REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);

    let key = (dialect, bytes);
    if let Some(rules) = lock().get(&key) {
        return Ok(rules.clone());
    }
    let rules = Arc::new(compile(&key.1)?);
    let mut remembered = lock();
    if remembered.len() == MAX_REMEMBERED_FILES {
        remembered.clear();
    }
    remembered.insert(key, rules.clone());
    Ok(rules)
}

/// Adds a rule as Git reads it, and tells whether it is valid. To Git a brace is a plain character.
pub fn add_rule(rules: &mut GitignoreBuilder, line: &str) -> bool {
    let mut rule = String::with_capacity(line.len());
    let mut escaped = false;
    for character in line.chars() {
        if matches!(character, '{' | '}') && !escaped {
            rule.push('\\');
        }
        escaped = character == '\\' && !escaped;
        rule.push(character);
    }
    line.starts_with('#') || (line.len() <= MAX_LINE_BYTES && rules.add_line(None, &rule).is_ok())
}

/// The ignore files in force in one directory, outermost first.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    files: Arc<Vec<(Base, Arc<Gitignore>)>>,
    composes_accents: bool,
}

/// Where the paths of an ignore file start.
#[derive(Debug, Clone)]
pub enum Base {
    /// In the workspace, or below it by a path of this length, its final slash included.
    Inside(usize),
    /// Above it. This is the way down, with a final slash.
    Above(Arc<str>),
}

impl Base {
    /// For a directory that is the workspace or one of its parents.
    pub fn of_parent(parent: &Path, workspace: &Path) -> Self {
        let way_down = workspace.strip_prefix(parent).into_iter().flatten().map(|name| format!("{}/", name.display()));
        match way_down.collect::<String>() {
            way_down if way_down.is_empty() => Self::Inside(0),
            way_down => Self::Above(way_down.into()),
        }
    }

    /// A path in the workspace as it is seen from here.
    pub fn path<'a>(&self, path: &'a str) -> Cow<'a, str> {
        match self {
            Self::Inside(prefix) => path[*prefix..].into(),
            Self::Above(way_down) => format!("{way_down}{path}").into(),
        }
    }
}

/// The text with each accent joined to its letter. A Mac stores them apart, and a keyboard types them joined.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfc().normalize(text) }
}

impl Rules {
    /// For files whose rules are [`composed`], so that they match either form of an accent.
    pub fn composing_accents() -> Self {
        Self { composes_accents: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn push(&mut self, base: Base, file: Arc<Gitignore>) {
        if !file.is_empty() {
            Arc::make_mut(&mut self.files).push((base, file));
        }
    }

    /// Judges this path alone, which is in that directory. The innermost file that speaks of it decides.
    pub fn ignore(&self, path: &str, is_directory: bool) -> bool {
        let mut verdicts =
            self.files.iter().rev().map(|(base, rules)| self.verdict(rules, &base.path(path), is_directory));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn verdict(&self, rules: &Gitignore, path: &str, is_directory: bool) -> Match<()> {
        let path = if self.composes_accents { composed(path) } else { path.into() };
        rules.matched(&*path, is_directory).map(drop)
    }

    /// Whether these files, which all stand above the workspace, ignore it or a directory on the way to it.
    pub fn ignore_the_workspace(&self) -> bool {
        let ways_down = || {
            self.files
                .iter()
                .filter_map(|(base, rules)| if let Base::Above(way) = base { Some((way, rules)) } else { None })
        };
        let depth = ways_down().map(|(way, _)| way.matches('/').count()).max().unwrap_or(0);
        (0..depth).any(|levels_up| {
            let verdicts = ways_down().rev().filter_map(|(way, rules)| {
                let (end, _) = way.rmatch_indices('/').nth(levels_up)?;
                Some(self.verdict(rules, &way[..end], true))
            });
            verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        })
    }
}
