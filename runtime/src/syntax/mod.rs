//! Text in, a tree and problems out. Nothing here knows which components exist.

mod brackets;
mod containers;
mod directive;
mod document;
pub mod doubts;
mod duration;
mod extent;
mod fence;
pub mod frontmatter;
mod globals;
mod lines;
pub mod literal;
mod nesting;
mod scanner;
pub mod script;
mod select;
mod source;
mod spans;
mod tag;
pub mod target;
pub mod template;
mod tree;
mod verbatim;
mod yaml;

pub use directive::{Directive, Engine, Timeout};
pub use document::{Declarations, Document};
pub use duration::parse_duration;
pub(crate) use globals::GLOBALS;
pub use scanner::{scan, scan_generated};
pub(crate) use select::Selector;
pub use source::{MAX_DOCUMENT_BYTES, Problem, Source, Span};
pub use tree::{Attribute, Block, BrokenTag, Element, Expression, Node, Written};
pub use verbatim::Verbatim;

#[cfg(test)]
pub(crate) mod tests;
