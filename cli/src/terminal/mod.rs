//! All that xmd does at a terminal or on its own streams: questions, review, progress, and JSON Lines.

mod asker;
mod background;
mod comments;
mod console;
mod editor;
mod entry;
mod frame;
pub mod json;
mod keys;
mod list;
mod look;
mod menu;
mod pager;
pub mod patch;
mod progress;
mod prompts;
pub mod rehearsal;
mod reporter;
mod review;
mod screen;
pub mod steps;
mod styled_markdown;
mod supplied;
mod tty;

pub use self::asker::{Answered, Asker};
pub use self::console::Console;
pub use self::json::JsonReporter;
pub use self::look::Look;
pub use self::menu::AfterApproval;
pub use self::progress::BatchBar;
pub use self::reporter::{Printing, Reporter};
pub use self::review::Occasion;
pub use self::screen::{actions, message};
pub use self::steps::is_attended;
pub use self::tty::Tty;
