//! Reads the delimiter of a here-document, and finds where its body ends.

use std::ops::Range;

use super::{HOLE, Hazard};

pub struct HereDocument {
    /// The delimiter as written, with its quotes.
    pub written: Range<usize>,
    /// The delimiter is quoted, so nothing in the body is expanded.
    pub literal: bool,
    delimiter: Vec<u8>,
    strips_tabs: bool,
}

impl HereDocument {
    /// Reads what follows the `<<` that ends at `at`.
    pub fn announced(source: &[u8], mut at: usize) -> Result<Self, Hazard> {
        let strips_tabs = source.get(at) == Some(&b'-');
        at += usize::from(strips_tabs);
        at += source[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let start = at;
        let (mut delimiter, mut literal, mut quote) = (Vec::new(), false, None);
        while let Some(&byte) = source.get(at) {
            match (byte, quote) {
                (HOLE, _) => return Err(Hazard::Unclear("a value in the delimiter of a here-document")),
                (b'$' | b'`', None | Some(b'"')) | (b'\\', Some(b'"')) | (b'\n', Some(_)) => return Err(UNUSUAL),
                (b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', None) => break,
                (b'\'' | b'"', None) => (literal, quote) = (true, Some(byte)),
                (b'\\', None) => {
                    at += 1;
                    literal = true;
                    delimiter.push(*source.get(at).filter(|next| !matches!(**next, HOLE | b'\n')).ok_or(UNUSUAL)?);
                }
                _ if quote == Some(byte) => quote = None,
                _ => delimiter.push(byte),
            }
            at += 1;
        }
        if at == start || quote.is_some() {
            return Err(UNUSUAL);
        }
        Ok(Self { written: start..at, literal, delimiter, strips_tabs })
    }

    /// The line that ends a body which starts at `at`, without its newline. With no such line, the body takes the rest.
    pub fn closing_line(&self, source: &[u8], mut at: usize, nested: bool) -> Result<Range<usize>, Hazard> {
        let (mut start, mut joined) = (at, Vec::new());
        for line in source[at..].split(|&byte| byte == b'\n') {
            let end = at + line.len();
            at = end + 1;
            if !self.literal && line.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
                joined.extend_from_slice(&line[..line.len() - 1]);
                continue;
            }
            joined.extend_from_slice(line);
            let tabs = joined.iter().take_while(|&&byte| self.strips_tabs && byte == b'\t').count();
            match joined[tabs..].strip_prefix(self.delimiter.as_slice()) {
                Some([]) => return Ok(start..end),
                // Versions of bash disagree on whether this ends the body.
                Some(rest) if nested && rest.contains(&b')') => {
                    return Err(Hazard::Unclear("a `)` on the line that ends a here-document"));
                }
                _ => {}
            }
            start = at;
            joined.clear();
        }
        Ok(source.len()..source.len())
    }
}

const UNUSUAL: Hazard = Hazard::Unclear("a here-document whose delimiter is not a plain word");
