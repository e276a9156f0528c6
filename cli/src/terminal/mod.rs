//! All that xmd does at a terminal: questions, review, progress and styling.

mod comments;
mod editor;
mod entry;
pub mod form;
mod frame;
mod keys;
mod list;
mod look;
mod menu;
mod pager;
pub mod patch;
mod progress;
mod prompts;
mod review;
mod screen;
pub mod steps;
pub mod styled_markdown;
mod tty;

pub use look::{Look, colour_on_stderr, colour_wanted, counted, one_line};
pub use progress::{BatchBar, StatusLine};
pub use prompts::Dialogue;
pub use screen::actions;
pub use steps::is_attended;
pub use tty::Tty;
