//! Reads what starts with `$` or a backtick, and arithmetic.

use super::super::evaluation::Evaluation;
use super::super::word::{Source, is_name_byte};
use super::{Frame, HOLE, Hazard, Lexer, Quoting, UNCLOSED};

const UNKNOWN_PARAMETER: Hazard = Hazard::Unclear("a `${…}` that does not start with a plain name and an operator");

impl Lexer<'_> {
    pub(super) fn dollar(&mut self) -> Result<(), Hazard> {
        if ["$?", "${?", "$PIPESTATUS", "${PIPESTATUS"].into_iter().any(|state| self.sees(state)) {
            self.layout.last_look_at_state = Some(self.at);
        }
        match (self.peek(1), self.peek(2)) {
            (Some(b'('), Some(b'(')) => self.arithmetic_expansion("))", 3),
            (Some(b'['), _) => self.arithmetic_expansion("]", 2),
            (Some(b'\\'), Some(b'\n')) => return Err(super::operators::SPLIT_OPERATOR),
            (Some(b'('), _) if self.sees("$(\\\n(") => return Err(super::operators::SPLIT_OPERATOR),
            (Some(b'('), _) => self.open(Frame::Substitution, 2),
            (Some(b'{'), _) => return self.parameter(),
            // A dollar sign before a value is text, and must not join the reference.
            (Some(HOLE), _) | (Some(b'\\'), Some(HOLE)) => self.replace_byte(r"\$"),
            (Some(special @ (b'$' | b'#')), _) => {
                self.literal(b'$');
                self.literal(special);
            }
            _ => {
                let after = &self.source[self.at + 1..];
                let length = match after.first() {
                    Some(b'@' | b'*') => 1,
                    _ => after.iter().take_while(|&&byte| is_name_byte(byte)).count(),
                };
                if length > 0 {
                    self.expand(Source::variable(&String::from_utf8_lossy(&after[..length])));
                }
                self.literal(b'$');
            }
        }
        Ok(())
    }

    fn expand(&mut self, source: Source) {
        self.word.splits |= !self.in_quotes();
        self.word.add_source(source);
    }

    fn arithmetic_expansion(&mut self, closer: &'static str, width: usize) {
        self.word.text.push_str("$?");
        self.open(Frame::Arithmetic { closer }, width);
    }

    fn parameter(&mut self) -> Result<(), Hazard> {
        let quoted = self.in_quotes();
        self.at += "${".len();
        let prefix = self.peek(0).filter(|byte| matches!(byte, b'#' | b'!') && self.peek(1).is_some_and(is_name_byte));
        self.at += usize::from(prefix.is_some());
        let rest = &self.source[self.at..];
        let length = match rest.iter().take_while(|&&byte| is_name_byte(byte)).count() {
            0 if self.sees("#@") || self.sees("#*") => 2,
            0 if rest.first().is_some_and(|special| b"@*#?-$!".contains(special)) => 1,
            0 => return Err(UNKNOWN_PARAMETER),
            length => length,
        };
        let name = String::from_utf8_lossy(&rest[..length]);
        self.at += length;
        if prefix == Some(b'!') && !self.sees("[@]") && !self.sees("[*]") {
            self.variables.dereference(&name);
            self.variables.note(Evaluation::Arithmetic, Source::variable(&name));
            self.expand(Source::Unknown);
        }
        if prefix != Some(b'#') {
            self.expand(Source::variable(&name));
        }
        if prefix.is_none() && self.sees("}") {
            self.layout.unset_names.insert(name.to_string());
        }
        if self.sees("=") || self.sees(":=") {
            self.variables.assign_unknown(&name);
        }
        self.word.text.push('$');
        // A length is a number, whatever the variable holds.
        self.word.text.push_str(if prefix == Some(b'#') { "?" } else { &name });
        self.word.text.push(' ');
        self.frames.push(Frame::Operator { quoted });
        Ok(())
    }

    pub(super) fn parameter_operator(&mut self, quoted: bool, byte: u8) -> Result<(), Hazard> {
        // After a subscript the name is no longer at hand.
        let follows_subscript = self.source[..self.at].ends_with(b"]");
        self.variables.sets_any |= follows_subscript && (self.sees("=") || self.sees(":="));
        if self.sees("@P") {
            self.variables.note(Evaluation::Expansion, Source::Unknown);
        }
        if byte == b'[' {
            self.open(Frame::Arithmetic { closer: "]" }, 1);
            return Ok(());
        }
        self.frames.pop();
        match (byte, self.peek(1)) {
            (b'}', _) => self.at += 1,
            (b':', Some(b'-' | b'=' | b'?' | b'+')) => self.open(Frame::Operand { quoted }, 2),
            (b':', _) => self.open(Frame::Arithmetic { closer: "}" }, 1),
            _ if b"-=?+#%/^,~@*".contains(&byte) => self.open(Frame::Operand { quoted }, 1),
            _ => return Err(UNKNOWN_PARAMETER),
        }
        Ok(())
    }

    pub(super) fn arithmetic_byte(&mut self, closer: &'static str, byte: u8) -> Result<(), Hazard> {
        if self.eat(closer) {
            let expression = self.close();
            return self.variables.evaluate(&expression);
        }
        match byte {
            b'(' => self.open(Frame::Arithmetic { closer: ")" }, 1),
            b'[' => {
                self.note_subscript();
                self.open(Frame::Arithmetic { closer: "]" }, 1);
            }
            b')' => return Err(Hazard::Unclear("a `((` that is not arithmetic (two subshells are written `( (`)")),
            b'"' => self.open(Frame::DoubleQuotes, 1),
            // The key of an associative array.
            b'\'' if closer == "]" => return self.word_byte(byte),
            b'\'' => return self.ambiguous_quotes(),
            _ => return self.expanding_byte(byte, Quoting::Double),
        }
        Ok(())
    }

    pub(super) fn backticks(&mut self) -> Result<(), Hazard> {
        let start = self.at + 1;
        let (mut end, mut unescapes) = (start, false);
        loop {
            match self.source.get(end..).ok_or(UNCLOSED)? {
                [b'`', ..] => break,
                [b'\\', escaped, ..] => {
                    unescapes |= matches!(*escaped, b'\\' | b'$' | b'`' | b'"' | HOLE);
                    end += 2;
                }
                _ => end += 1,
            }
        }
        if !unescapes {
            return self.enter_region(Frame::Script, start..end, end + 1);
        }
        // Bash removes a layer of backslashes before it reads the inside.
        if self.source[start..end].contains(&HOLE) {
            return Err(Hazard::Unclear("a value between backticks that also hold an escape (`$(…)` can hold both)"));
        }
        self.variables.note_unread(&String::from_utf8_lossy(&self.source[start..end]));
        self.expand(Source::Unknown);
        self.word.text.push_str("$?");
        self.at = end + 1;
        Ok(())
    }
}
