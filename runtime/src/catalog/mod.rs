//! What each component is: its name, forms, props and documentation. What a built-in does is in `eval`.
//!
//! The check, admission, `<Syntax>` and the run all read these same definitions.

pub(crate) mod builtins;
mod definition;
mod library;
mod operation;
mod prop;
mod vocabulary;

pub use builtins::is_built_in;
pub(crate) use builtins::{ALL, BuiltinId, find, is_reserved};
pub(crate) use definition::{Body, Builtin, Form, Placement};
pub use library::{ComponentFile, Library, NoComponents, WithoutHidden};
pub(crate) use operation::{Operation, PropValues};
pub(crate) use prop::{Kind, Prop, binding_problem, missing_prop, unknown_prop};
pub use vocabulary::{Component, Vocabulary};

/// What there is to the language beside its components.
pub const LANGUAGE: &str = include_str!("docs/language.md");
