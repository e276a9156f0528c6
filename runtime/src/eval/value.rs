//! What a binding or a prop holds.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde_json::{Value as Json, json};

use super::handle::{Handle, lock};
use crate::files::Match;

/// `bridge.js` draws the same line.
const LONG_TEXT: usize = 1024;

#[derive(Debug, Clone, Default)]
pub enum Value {
    #[default]
    Undefined,
    Json(Arc<Data>),
    /// Something that only the engine can hold: any object that it made, a function, `NaN`. So is a long text
    /// that it made, which would otherwise cross over whole each time that something is added to it.
    Script(Arc<Handle>),
}

/// JSON that the engine need not have seen. An array or object inside another stays a view of it, and so keeps its
/// identity if they meet there: `list.indexOf(item)` finds the item.
#[derive(Debug)]
pub struct Data {
    home: Home,
    /// The engine's copy, made once. JavaScript may change it, so from then on it is the value.
    pub(super) twin: OnceLock<Handle>,
    views: Mutex<Views>,
}

#[derive(Debug, Default)]
struct Views {
    parts: Vec<Weak<Data>>,
    /// The `all` of each loop over the value.
    loops: Vec<Weak<OnceLock<Vec<Value>>>>,
}

/// The items of an array, each made when it is reached.
pub struct Items {
    list: Arc<Data>,
    indices: Range<usize>,
    /// Filled if the array goes to the engine meanwhile, after which no view of it can be made.
    all: Arc<OnceLock<Vec<Value>>>,
}

#[derive(Debug)]
enum Home {
    Own(Json),
    Inside(Arc<Data>, String),
    /// As JSON these take five times the memory, so that is made only for what needs them all at once.
    Matches(Vec<Match>, OnceLock<Box<Json>>),
    /// One of those.
    Match(Arc<Data>, String, Box<Json>),
}

impl Data {
    fn new(home: Home) -> Arc<Self> {
        Arc::new(Self { home, twin: OnceLock::new(), views: Mutex::default() })
    }

    /// The value as it was before any JavaScript saw it.
    pub fn original(&self) -> &Json {
        match &self.home {
            Home::Own(json) => json,
            Home::Inside(whole, key) => member(whole.original(), key).unwrap_or(&Json::Null),
            Home::Matches(matches, json) => json.get_or_init(|| Box::new(json!(matches))),
            Home::Match(_, _, json) => json,
        }
    }

    /// The value that this is a view of, and its key there.
    pub(super) fn whole(&self) -> Option<(&Arc<Self>, &str)> {
        match &self.home {
            Home::Own(_) | Home::Matches(..) => None,
            Home::Inside(whole, key) | Home::Match(whole, key, _) => Some((whole, key)),
        }
    }

    /// The views of its members that are still in use, or that a loop has yet to reach.
    pub(super) fn parts(self: &Arc<Self>) -> Vec<Arc<Self>> {
        let loops: Vec<_> = lock(&self.views).loops.iter().filter_map(Weak::upgrade).collect();
        for all in loops {
            all.get_or_init(|| (0..self.length().unwrap_or(0)).filter_map(|index| self.item(index)).collect());
        }
        lock(&self.views).parts.iter().filter_map(Weak::upgrade).collect()
    }

    fn length(&self) -> Option<usize> {
        match &self.home {
            Home::Matches(matches, _) => Some(matches.len()),
            _ => self.original().as_array().map(Vec::len),
        }
    }

    fn item(self: &Arc<Self>, index: usize) -> Option<Value> {
        match &self.home {
            Home::Matches(matches, json) if json.get().is_none() => {
                Some(self.view(Home::Match(self.clone(), index.to_string(), Box::new(json!(matches.get(index)?)))))
            }
            _ => Some(self.part(self.original().get(index)?, || index.to_string())),
        }
    }

    fn part(self: &Arc<Self>, json: &Json, key: impl FnOnce() -> String) -> Value {
        if is_small(json) {
            return json.clone().into();
        }
        let home = Home::Inside(self.clone(), key());
        if json.is_string() { Value::Json(Self::new(home)) } else { self.view(home) }
    }

    fn view(&self, home: Home) -> Value {
        let part = Self::new(home);
        remember(&mut lock(&self.views).parts, &part);
        Value::Json(part)
    }
}

/// Forgets the dead whenever the list would grow.
fn remember<T>(list: &mut Vec<Weak<T>>, new: &Arc<T>) {
    if list.len() == list.capacity() {
        list.retain(|old| old.strong_count() > 0);
        list.reserve(list.len());
    }
    list.push(Arc::downgrade(new));
}

impl Iterator for Items {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let index = self.indices.next()?;
        self.all.get().map_or_else(|| self.list.item(index), |all| all.get(index).cloned())
    }
}

/// Whether copying the value costs less than sharing it, and cannot be told from that.
pub(super) fn is_small(json: &Json) -> bool {
    !json.is_array() && !json.is_object() && json.as_str().is_none_or(|text| text.len() <= LONG_TEXT)
}

fn member<'a>(whole: &'a Json, key: &str) -> Option<&'a Json> {
    if whole.is_array() { whole.get(key.parse::<usize>().ok()?) } else { whole.get(key) }
}

impl Value {
    /// The value as JSON, if that is known without asking the engine.
    pub fn json(&self) -> Option<&Json> {
        match self {
            Self::Json(data) => Some(data.original()).filter(|json| data.twin.get().is_none() || json.is_string()),
            _ => None,
        }
    }

    /// An own member or an item, if it exists and is known without asking the engine.
    pub fn member(&self, key: &str) -> Option<Self> {
        let (Self::Json(whole), json) = (self, member(self.json()?, key)?) else { return None };
        Some(whole.part(json, || key.to_owned()))
    }

    /// The length of an array, if that is known without asking the engine.
    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Json(data) if data.twin.get().is_none() => data.length(),
            _ => None,
        }
    }

    /// The items of an array as it is now, likewise.
    pub fn items(&self) -> Option<Items> {
        let (Self::Json(list), length) = (self, self.length()?) else { return None };
        let all = Arc::default();
        remember(&mut lock(&list.views).loops, &all);
        Some(Items { list: list.clone(), indices: 0..length, all })
    }

    pub fn of_matches(matches: Vec<Match>) -> Self {
        Self::Json(Data::new(Home::Matches(matches, OnceLock::new())))
    }

    /// The matches of a Grep, unless JavaScript has had them and may have changed them.
    pub fn as_matches(&self) -> Option<&[Match]> {
        let Self::Json(data) = self else { return None };
        let Home::Matches(matches, _) = &data.home else { return None };
        let is_untouched = data.twin.get().is_none() && lock(&data.views).parts.is_empty();
        is_untouched.then_some(matches)
    }

    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Undefined => false,
            Self::Json(data) => data.length().is_some() || crate::base::json::is_truthy(data.original()),
            Self::Script(handle) => handle.is_truthy,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.json()?.as_str()
    }
}

impl<T: Into<Json>> From<T> for Value {
    fn from(json: T) -> Self {
        Self::Json(Data::new(Home::Own(json.into())))
    }
}
