//! Finds a password that has no name: in the arguments of a client, in a database's address, and in SQL.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::assignment::{Value, compile, gap};
use super::key_name::KeyName;
use super::randomness::is_generated_password;

/// Each such password stands next to one of these.
pub const MARKS: &str = r"@tcp\(|@unix\(|jdbc:oracle:|[ \t](?:-[pu]|--user)|IDENTIFIED |identified ";

/// How far before a mark its command or its login may start.
const REACH: usize = 200;

/// Go's driver for MySQL has `user:password@tcp(host)`.
static GO_LOGIN: LazyLock<Regex> = LazyLock::new(|| compile(r#"(?:\w+://)?[\w.%-]*:([^\s"'`]+)$"#));
static ORACLE_LOGIN: LazyLock<Regex> = LazyLock::new(|| compile(r#"^\w+:[\w$#]+/(?:\\?")?([^\s"'@\\]+)(?:\\?")?@"#));
static USER_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| compile(r#"^[ =]*["']?[\w.@${}-]*:"#));
static MYSQL_COMMAND: LazyLock<Regex> = LazyLock::new(|| compile(r"(?:mysql|mariadb)[^\n|;&]*$"));
static IDENTIFIED_BY: LazyLock<Regex> = LazyLock::new(|| compile(r"(?i)^(?:with \S+ )?by +"));

/// The password that goes with one of [`MARKS`], if it looks generated.
pub fn password_at(text: &[u8], mark: Range<usize>) -> Option<Range<usize>> {
    let reach = mark.start.saturating_sub(REACH);
    let (before, after) = (&text[reach..mark.start], gap(text, mark.end));
    let value_start = match text[mark.clone()].trim_ascii() {
        b"@tcp(" | b"@unix(" => return captured(&GO_LOGIN, before, reach),
        b"jdbc:oracle:" => return captured(&ORACLE_LOGIN, after, mark.end),
        b"-p" => MYSQL_COMMAND.is_match(before).then_some(0)?,
        b"-u" | b"--user" => USER_ARGUMENT.find(after)?.end(),
        b"IDENTIFIED" => IDENTIFIED_BY.find(after)?.end(),
        // In small letters and without SQL's quote, it is prose.
        _ => IDENTIFIED_BY.find(after).filter(|by| after.get(by.end()) == Some(&b'\''))?.end(),
    };
    Value::at(text, mark.end + value_start)?.password(text, KeyName::Secret)
}

/// `part` starts at `offset` in the text.
fn captured(login: &Regex, part: &[u8], offset: usize) -> Option<Range<usize>> {
    let password = login.captures(part)?.get(1)?;
    let is_generated = is_generated_password(&String::from_utf8_lossy(password.as_bytes()), true);
    is_generated.then(|| offset + password.start()..offset + password.end())
}
