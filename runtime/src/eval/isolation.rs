//! The scopes that are open, for `isolation.js`, which keeps JavaScript's state from passing between them.

use std::cell::{Cell, RefCell};

use serde::Serialize;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum ScopeKind {
    /// One round of `<Each>`. A change to an object lasts, since that is how a document collects results.
    Round,
    Test,
    Component,
    /// What was given to the component whose scope has that id.
    Content {
        component: u64,
    },
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct OpenScope {
    id: u64,
    #[serde(flatten)]
    kind: ScopeKind,
}

/// The engine hears of these with its next call, so a scope without JavaScript costs it nothing.
#[derive(Default)]
pub struct Isolation {
    open: RefCell<Vec<OpenScope>>,
    last_id: Cell<u64>,
    may_change_globals: Cell<bool>,
}

/// What the engine is told.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Scopes {
    open: Vec<OpenScope>,
    may_change_globals: bool,
}

/// Keeps a scope open.
pub struct Entered<'a> {
    pub id: u64,
    isolation: &'a Isolation,
}

impl Isolation {
    pub fn enter(&self, kind: ScopeKind) -> Entered<'_> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        self.open.borrow_mut().push(OpenScope { id, kind });
        Entered { id, isolation: self }
    }

    /// It holds for the rest of the run, because such code may be a function that is called later.
    pub fn expect_global_changes(&self) {
        self.may_change_globals.set(true);
    }

    pub(super) fn scopes(&self) -> Scopes {
        Scopes { open: self.open.borrow().clone(), may_change_globals: self.may_change_globals.get() }
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        self.isolation.open.borrow_mut().pop();
    }
}
