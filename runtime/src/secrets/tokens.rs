//! Finds vendors' tokens in three steps, each run only if the last found something: long runs, prefixes, patterns.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use super::placeholder::is_placeholder_token;
use super::rules::{RULES, Rule};
use super::{Found, GateFailure};

/// Every token, and every full line of a key, has this many token bytes in a row. Prose and code seldom do.
const SHORTEST_RUN: usize = 20;

/// How far ahead of its run a prefix may start, as in `SecretAccessKey": "…`.
pub const PREFIX_REACH: usize = 48;

/// A prefix starts a word, or follows an escape: `\n`, `%3D` or a terminal's colour code.
const BOUNDARY: &str = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]{0,16}[mK])";

const IS_TOKEN_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+' | b'/' | b'\\');
        byte += 1;
    }
    table
};

/// A filter rather than an automaton, because building one of those would cost more than all the scans of a short run.
struct Prefixes {
    /// Sorted, each with its index in `RULES`.
    all: Vec<(&'static [u8], usize)>,
    /// By [`bucket`], whether some prefix starts so.
    filter: Vec<bool>,
}

const BUCKET_BITS: u32 = 14;

static PREFIXES: LazyLock<Prefixes> = LazyLock::new(|| {
    let mut prefixes = Prefixes { all: Vec::new(), filter: vec![false; 1 << BUCKET_BITS] };
    for (index, rule) in RULES.iter().enumerate() {
        for prefix in rule.prefixes.split(' ').map(str::as_bytes) {
            prefixes.all.push((prefix, index));
            prefixes.filter[bucket(prefix)] = true;
        }
    }
    prefixes.all.sort_unstable();
    prefixes
});

/// A hash of the first three bytes. No prefix is shorter.
fn bucket(text: &[u8]) -> usize {
    (u32::from_le_bytes([text[0], text[1], text[2], 0]).wrapping_mul(0x9E37_79B1) >> (32 - BUCKET_BITS)) as usize
}

static PATTERNS: [OnceLock<Result<Regex, GateFailure>>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// The runs of at least [`SHORTEST_RUN`] token bytes. Most other bytes are skipped unread.
pub fn long_runs(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let breaks = |byte: &u8| !IS_TOKEN_BYTE[usize::from(*byte)];
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(last_break) = text.get(at..at + SHORTEST_RUN)?.iter().rposition(breaks) {
            at += last_break + 1;
        }
        let start = at;
        at = text[start..].iter().position(breaks).map_or(text.len(), |length| start + length);
        Some(start..at)
    })
}

pub fn find(text: &[u8]) -> Result<Option<Found>, GateFailure> {
    let mut tried = [false; RULES.len()];
    let mut first: Option<Found> = None;
    let mut searched = 0;
    for run in long_runs(text) {
        let Prefixes { all, filter } = &*PREFIXES;
        let from = run.start.saturating_sub(PREFIX_REACH).max(searched);
        searched = run.end.min(text.len() - 2);
        for start in (from..searched).filter(|&start| filter[bucket(&text[start..])]) {
            let rest = &text[start..];
            let alike = all[all.partition_point(|(prefix, _)| prefix[0] < rest[0])..].iter();
            let alike = alike.take_while(|(prefix, _)| prefix[0] == rest[0]);
            for &(_, index) in alike.filter(|(prefix, _)| rest.starts_with(prefix)) {
                let rule = &RULES[index];
                if tried[index] || (rule.lead.is_none() && !may_start_token(&text[..start])) {
                    continue;
                }
                // One pass over the rest of the text for each rule keeps the time linear.
                tried[index] = true;
                let pattern = PATTERNS[index].get_or_init(|| compile(rule)).as_ref().map_err(Clone::clone)?;
                if let Some(at) = first_real_match(pattern, text, start.saturating_sub(PREFIX_REACH))
                    && first.is_none_or(|first| at < first.at)
                {
                    first = Some(Found { rule: rule.name, at });
                }
            }
        }
    }
    Ok(first)
}

/// Where the last word starts, if a prefix is in it or close ahead of it, so that it may yet grow into a token.
pub fn unfinished(text: &[u8]) -> Option<usize> {
    let is_in_word = |byte: &u8| IS_TOKEN_BYTE[usize::from(*byte)] || b".=".contains(byte);
    let word = text.iter().rposition(|byte| !is_in_word(byte)).map_or(0, |before| before + 1);
    let Prefixes { all, filter } = &*PREFIXES;
    let starts_token = |start: usize| {
        let mut rules = all.iter().filter(|(prefix, _)| text[start..].starts_with(prefix));
        rules.any(|&(_, index)| RULES[index].lead.is_some() || start >= word && may_start_token(&text[..start]))
    };
    let starts = word.saturating_sub(PREFIX_REACH)..text.len().saturating_sub(2);
    starts.filter(|&start| filter[bucket(&text[start..])]).any(starts_token).then_some(word)
}

/// A loose [`BOUNDARY`], so that `task-` compiles no rule for `sk-`.
fn may_start_token(before: &[u8]) -> bool {
    matches!(before, [.., b'\\', _] | [.., b'%', _, _] | [.., b'0'..=b'9' | b';' | b'[', b'm' | b'K'])
        || !before.last().is_some_and(u8::is_ascii_alphanumeric)
}

fn compile(rule: &Rule) -> Result<Regex, GateFailure> {
    let prefixes: Vec<_> = rule.prefixes.split(' ').map(regex::escape).collect();
    let body = rule.body.replace("<62>", "[A-Za-z0-9]").replace("<url>", "[A-Za-z0-9_-]");
    let body = body.replace("<64>", "[A-Za-z0-9+/]").replace("<hex>", "[0-9a-f]");
    let pattern = format!("{}(?:{})({body})", rule.lead.unwrap_or(BOUNDARY), prefixes.join("|"));
    RegexBuilder::new(&pattern)
        .unicode(false)
        .build()
        .map_err(|error| GateFailure { rule: rule.name, cause: error.to_string() })
}

fn first_real_match(pattern: &Regex, text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let secret = pattern.captures_at(text, at)?.iter().flatten().last()?;
        at = secret.end();
        if !text.get(at).is_some_and(u8::is_ascii_alphanumeric) && !is_placeholder_token(secret.as_bytes()) {
            return Some(secret.start());
        }
    }
}
