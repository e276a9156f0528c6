//! Reads what stands between words: separators, parentheses, redirections, comments and here-documents.

use std::mem;

use sha2::{Digest, Sha256};

use super::super::command_list::{Expects, Redirection};
use super::super::here_document::HereDocument;
use super::super::word::{Source, is_name, is_number};
use super::{Frame, HOLE, Hazard, Lexer, Quoting};

/// Commands that print nothing of a value but what their arguments hold.
const PREDICTABLE: [&str; 9] = ["basename", "cd", "date", "dirname", "id", "jobs", "mktemp", "pwd", "realpath"];

pub(super) const SPLIT_OPERATOR: Hazard = Hazard::Unclear("a line continuation inside an operator");

impl Lexer<'_> {
    pub(super) fn command_byte(&mut self, frame: Frame, byte: u8) -> Result<(), Hazard> {
        if self.list.line_ended {
            match self.list.here_documents.pop_front() {
                Some(document) => return self.body(&document, frame),
                None => self.list.line_ended = false,
            }
        }
        if self.word.is_empty() && (self.sees("&>") || !b" \t\n;&|)#".contains(&byte)) && !self.sees("\\\n") {
            self.list.position.start_word(self.at);
        }
        match byte {
            b'|' if self.list.expects_regex() => self.literal(byte),
            b'#' if self.word.is_empty() => return self.comment(),
            b'[' if self.starts_subscript() => {
                self.word.text.push_str("[0]");
                self.open(Frame::Arithmetic { closer: "]" }, 1);
            }
            b'<' | b'>' if self.peek(1) == Some(b'(') => self.open(Frame::Substitution, 2),
            b'<' | b'>' => return self.redirection(),
            b'&' if self.sees("&>") => {
                self.end_word()?;
                self.at += 1;
            }
            b'(' => return self.left_parenthesis(),
            b')' => return self.right_parenthesis(frame),
            b' ' | b'\t' => {
                self.end_word()?;
                self.at += 1;
            }
            b'\n' | b';' | b'&' | b'|' => {
                self.end_word()?;
                let is_pair = [";;", ";&", "&&", "||", "|&"].into_iter().any(|pair| self.sees(pair));
                let operator = &self.source[self.at..self.at + 1 + usize::from(is_pair)];
                if self.list.separates_commands() {
                    self.list.position.end_command(operator, self.at, &mut self.layout);
                }
                self.at += operator.len();
                if matches!(operator, b";;" | b";&") {
                    self.list.expects = Expects::FirstPattern;
                } else {
                    self.list.end_command();
                    self.list.line_ended = byte == b'\n';
                }
            }
            _ => return self.word_byte(byte),
        }
        Ok(())
    }

    pub(super) fn end_word(&mut self) -> Result<(), Hazard> {
        if self.word.is_empty() {
            return Ok(());
        }
        let word = mem::take(&mut self.word);
        self.pass_outward(&word);
        let is_redirected = self.list.redirection.is_some();
        let starts_command = self.list.expects == Expects::Command && !is_redirected && self.list.array.is_none();
        self.layout.does_more_than_print |= is_redirected;
        let position = &mut self.list.position;
        match (self.list.expects, word.keyword()) {
            (_, name) if starts_command && word.assignment().is_none() => {
                position.name_command(name, &mut self.layout);
            }
            (Expects::FirstPattern, "esac") => position.close(&mut self.layout),
            (Expects::LoopIn(_), "do") => position.restart(),
            _ => {}
        }
        // A redirection can be all of a command, as in `$(<file)`.
        let may_print_anything =
            (starts_command && !PREDICTABLE.contains(&word.keyword())) || (is_redirected && word.text != "/dev/null");
        if may_print_anything && let Some(outer) = self.outer_words.last_mut() {
            outer.add_source(Source::Unknown);
        }
        self.list.take(word, &mut self.variables)
    }

    /// At the `[` of `name[…]=` or of `name=([…]=…)`.
    fn starts_subscript(&self) -> bool {
        match self.list.array {
            Some(_) => self.word.is_empty(),
            None => {
                self.list.expects == Expects::Command && self.list.redirection.is_none() && is_name(self.word.keyword())
            }
        }
    }

    fn comment(&mut self) -> Result<(), Hazard> {
        self.list.position.comment_start = self.list.separates_commands().then_some(self.at);
        while let Some(byte) = self.peek(0).filter(|&byte| byte != b'\n') {
            match byte {
                HOLE => self.fill_hole(""),
                // In a region, bash joins the lines before it sees the comment.
                b'\\' if self.regions.len() > 1 && self.sees("\\\n") => {
                    return Err(Hazard::Unclear("a comment that ends in a backslash"));
                }
                _ => self.at += 1,
            }
        }
        Ok(())
    }

    fn left_parenthesis(&mut self) -> Result<(), Hazard> {
        let negates = self.word.keyword() == "!" && matches!(self.list.expects, Expects::Command | Expects::Condition);
        let follows = |bytes: &[u8]| !self.word.is_empty() && bytes.contains(&self.source[self.at - 1]);
        if self.list.expects_regex() || (follows(b"?*+@!") && !negates) {
            self.word.text.push('(');
            self.open(Frame::Group, 1);
            return Ok(());
        }
        let array = self.word.assignment().filter(|_| follows(b"=")).map(|(name, _)| name);
        let array = array.map(|name| self.variables.slot(name));
        self.end_word()?;
        if array.is_some() {
            self.list.array = array;
        } else if self.list.expects == Expects::FirstPattern {
            self.list.expects = Expects::Pattern;
        } else if !self.list.in_condition() {
            self.list.end_command();
            if self.sees("(\\\n(") {
                return Err(SPLIT_OPERATOR);
            }
            if self.sees("((") {
                self.open(Frame::Arithmetic { closer: "))" }, 2);
                return Ok(());
            }
            self.list.open_subshells += 1;
            let is_empty = self.source[self.at + 1..].trim_ascii_start().starts_with(b")");
            self.list.position.open_parenthesis(!is_empty);
        }
        self.at += 1;
        Ok(())
    }

    fn right_parenthesis(&mut self, frame: Frame) -> Result<(), Hazard> {
        self.end_word()?;
        self.at += 1;
        if self.list.array.take().is_some() || self.list.in_condition() {
            return Ok(());
        }
        if self.list.expects == Expects::Pattern {
            self.list.position.restart();
        } else {
            match self.list.open_subshells.checked_sub(1) {
                Some(open) => self.list.open_subshells = open,
                None if frame == Frame::Substitution => {
                    self.list.position.end_command(b";", self.at - 1, &mut self.layout);
                    return self.close_commands();
                }
                None => return Err(Hazard::Unclear("a `)` that closes nothing")),
            }
            self.list.position.close(&mut self.layout);
        }
        self.list.expects = Expects::Command;
        Ok(())
    }

    fn redirection(&mut self) -> Result<(), Hazard> {
        let in_condition = self.list.in_condition();
        // A word that touches the operator may be its descriptor: `2>` or `{name}>`.
        let named = self.word.text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        if let Some(name) = named.filter(|name| name.ends_with(']')) {
            self.word.require_name(name)?;
        }
        if !in_condition && (is_number(self.word.keyword()) || (!self.word.quoted && named.is_some_and(is_name))) {
            self.word.text.clear();
        }
        self.end_word()?;
        if self.source[self.at + 1..].starts_with(b"\\\n") {
            return Err(SPLIT_OPERATOR);
        }
        if self.eat(">&") {
            self.list.redirection = Some(Redirection::Duplicate);
        } else if ["<<<", "<&", "<>", ">>", ">|"].iter().any(|operator| self.eat(operator)) {
            self.list.redirection = Some(Redirection::Plain);
        } else if self.eat("<<") {
            let document = HereDocument::announced(self.source, self.at)?;
            self.at = document.written.end;
            self.list.here_documents.push_back(document);
        } else {
            self.at += 1;
            self.list.redirection = (!self.list.in_condition()).then_some(Redirection::Plain);
        }
        Ok(())
    }

    fn body(&mut self, document: &HereDocument, frame: Frame) -> Result<(), Hazard> {
        let closing = document.closing_line(self.source, self.at, frame == Frame::Substitution)?;
        let resume = self.source.len().min(closing.end + 1);
        if !document.literal {
            return self.enter_region(Frame::Body, self.at..closing.start, resume);
        }
        if self.source[self.at..closing.start].contains(&HOLE) {
            if self.regions.len() > 1 {
                return Err(Hazard::Unclear("a quoted here-document inside backticks or another here-document"));
            }
            // A reference needs a body that expands, so the delimiter loses its quotes and the text gains escapes.
            let delimiter = self.fresh_delimiter.get_or_insert_with(|| fresh_delimiter(self.whole)).clone();
            self.edits.push((document.written.clone(), delimiter.clone()));
            while self.at < closing.start {
                match self.source[self.at] {
                    HOLE => self.value(Quoting::Double),
                    b'\\' => self.replace_byte(r"\\"),
                    b'$' => self.replace_byte(r"\$"),
                    b'`' => self.replace_byte(r"\`"),
                    _ => self.at += 1,
                }
            }
            if closing.start < self.source.len() {
                self.edits.push((closing, delimiter));
            }
            let body = mem::take(&mut self.word);
            self.pass_outward(&body);
        }
        self.at = resume;
        Ok(())
    }
}

/// A script does not hold its own hash, so no line of it can end the body early.
fn fresh_delimiter(script: &[u8]) -> String {
    let hash: String = Sha256::digest(script).iter().take(12).map(|byte| format!("{byte:02X}")).collect();
    format!("XMD_END_{hash}")
}
