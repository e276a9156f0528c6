//! The commands and their flags, and the library's options that those stand for.
#![allow(rustdoc::invalid_html_tags, reason = "the comments here are help text, which is not Markdown")]

mod commands;
mod definition;
mod groups;
mod headings;
mod line;
pub mod props;
mod resume;

pub use self::commands::*;
pub use self::definition::{Command, definition};
pub use self::groups::*;
pub use self::line::CommandLine;
