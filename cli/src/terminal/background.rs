//! Finds out whether the terminal's background is light.

use std::time::{Duration, Instant};
use std::{env, io};

use super::Tty;
use super::keys::{Key, Keyboard};

/// Asks for the colour, then for the terminal's attributes. Every terminal answers the second, which ends the wait.
const QUERY: &str = "\x1b]11;?\x07\x1b[c";
const PATIENCE: Duration = Duration::from_millis(150);

/// A terminal that does not say counts as dark.
pub fn is_light(tty: &Tty) -> io::Result<bool> {
    let colour = if tty.reads_keys() && understands_the_query() { ask(tty)? } else { None };
    let from_the_environment = || env::var("COLORFGBG").is_ok_and(|it| it.ends_with(";7") || it.ends_with(";15"));
    Ok(colour.as_deref().and_then(is_light_colour).unwrap_or_else(from_the_environment))
}

/// The Linux console prints part of it, and GNU screen gives the two answers in the wrong order.
fn understands_the_query() -> bool {
    env::var_os("STY").is_none() && env::var_os("TERM").is_some_and(|name| name != "linux")
}

fn ask(tty: &Tty) -> io::Result<Option<String>> {
    let (mut keyboard, deadline, mut colour) = (Keyboard::new(tty), Instant::now() + PATIENCE, None);
    tty.write(QUERY)?;
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        match keyboard.next_within(left)? {
            Some(Key::Report(report)) => colour = report.strip_prefix("11;").map(str::to_owned),
            Some(Key::Attributes) => break,
            _ => {}
        }
    }
    Ok(colour)
}

/// Reads `rgb:ffff/ffff/dddd`, in which each part has one to four digits.
fn is_light_colour(colour: &str) -> Option<bool> {
    let mut luminance = 0;
    for (digits, weight) in colour.split_once(':')?.1.split('/').zip([3, 6, 1]) {
        luminance += weight * digits.chars().next()?.to_digit(16)?;
    }
    Some(luminance >= 80)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_read_at_any_precision() {
        assert_eq!(is_light_colour("rgb:fdfd/f6f6/e3e3"), Some(true));
        assert_eq!(is_light_colour("rgba:00/2b/36/ff"), Some(false));
        assert_eq!(is_light_colour("rgb:0/0/f"), Some(false));
        assert_eq!(is_light_colour("rgb:/"), None);
    }
}
