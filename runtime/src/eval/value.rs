//! What a binding or a prop holds.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde_json::Value as Json;

use super::engine::{Handle, lock};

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
    parts: Mutex<Vec<Weak<Data>>>,
}

#[derive(Debug)]
enum Home {
    Own(Json),
    Inside(Arc<Data>, String),
}

impl Data {
    fn new(home: Home) -> Arc<Self> {
        Arc::new(Self { home, twin: OnceLock::new(), parts: Mutex::default() })
    }

    /// The value as it was before any JavaScript saw it.
    pub fn original(&self) -> &Json {
        match &self.home {
            Home::Own(json) => json,
            Home::Inside(whole, key) => member(whole.original(), key).unwrap_or(&Json::Null),
        }
    }

    /// The value that this is a view of, and its key there.
    pub(super) fn whole(&self) -> Option<(&Arc<Self>, &str)> {
        match &self.home {
            Home::Own(_) => None,
            Home::Inside(whole, key) => Some((whole, key)),
        }
    }

    /// The views of its members that are still in use.
    pub(super) fn parts(&self) -> Vec<Arc<Self>> {
        lock(&self.parts).iter().filter_map(Weak::upgrade).collect()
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
        if is_small(json) {
            return Some(json.clone().into());
        }
        let part = Data::new(Home::Inside(whole.clone(), key.to_owned()));
        if json.is_string() {
            return Some(Self::Json(part));
        }
        let mut parts = lock(&whole.parts);
        if parts.len() == parts.capacity() {
            parts.retain(|part| part.strong_count() > 0);
            let living = parts.len();
            parts.reserve(living);
        }
        parts.push(Arc::downgrade(&part));
        Some(Self::Json(part))
    }

    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Undefined => false,
            Self::Json(data) => crate::base::json::is_truthy(data.original()),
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
