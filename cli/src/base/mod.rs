//! What every front end uses: endings as data, input and output, signals, and words.

pub mod advice;
pub mod delivery;
mod destination;
mod ending;
pub mod form;
pub mod input;
mod interrupt;
pub mod markdown_lines;
mod output;
mod spacing;
mod stderr;
mod threads;
pub mod unix;
pub mod words;

pub use self::destination::Destination;
pub use self::ending::Ending;
pub use self::interrupt::Interrupts;
pub use self::output::{print, write};
pub use self::spacing::Spacing;
pub use self::stderr::{colour_on_stderr, colour_wanted, complain, cursor_moves, rendered, say};
pub use self::threads::{blocking, small_host, start_host, start_thread, within};
