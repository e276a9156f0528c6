//! Runs a checked document from top to bottom. It reaches the world through effects alone.

mod altered;
mod block;
mod builtins;
mod call;
mod context;
mod engine;
mod handle;
mod invoke;
mod isolation;
mod javascript;
mod preflight;
mod run;
mod scope;
mod stack;
mod stop;
mod value;

pub(crate) use call::{Call, Props};
pub(crate) use context::{RenderContext, Sink};
pub(crate) use engine::Helper;
pub(crate) use isolation::ScopeKind;
pub use run::{Completion, LazyVocabulary, Settings, run};
pub(crate) use scope::Scope;
pub(crate) use stop::Stop;
pub(crate) use value::Value;
