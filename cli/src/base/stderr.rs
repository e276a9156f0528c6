//! What xmd says on standard error, and whether in colour.

use std::env;
use std::io::{self, IsTerminal, Write};

use xmd_actors::{Diagnostic, visible};

pub fn rendered(diagnostics: &[Diagnostic]) -> String {
    let colour = colour_on_stderr();
    diagnostics.iter().map(|diagnostic| diagnostic.render(colour) + "\n").collect::<Vec<_>>().join("\n")
}

/// Prints a line on standard error. If that is closed there is nobody left to tell.
pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", text.trim_end());
}

pub fn complain(message: &str) {
    say(&format!("xmd: {}", visible(message)));
}

/// Whether text for stderr should be coloured.
pub fn colour_on_stderr() -> bool {
    io::stderr().is_terminal() && colour_wanted()
}

pub fn colour_wanted() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) && cursor_moves()
}

/// Whether the terminal obeys escape sequences.
pub fn cursor_moves() -> bool {
    env::var_os("TERM").is_some_and(|name| !name.is_empty() && name != "dumb")
}
