//! Finds the tags and executable blocks of a body in one pass, skipping what hides them.

use super::containers::{CODE_INDENT, Containers, is_in_prefix};
use super::doubts::{self, Doubt};
use super::extent::Extents;
use super::fence::{Ending, Fence, Marks};
use super::lines::Line;
use super::spans::CodeSpans;
use super::tag::{self, Opener, Reading};
use super::{Block, BrokenTag, Directive, Node, Problem, Span, nesting};

/// Tags that fail to parse may reread the text this many times in all. Without a bound, some shapes are quadratic.
const REREADINGS: usize = 32;

pub(super) enum Token {
    /// `<Name>`, kept small because prose about generics is full of them.
    BareOpener(Span),
    Opener(Box<Opener>),
    Closer {
        name: Span,
        end: usize,
    },
    Block(Box<Block>),
    /// A passive fence with no other token between it and an opener.
    FirstFence(Box<Fence>),
    Broken(Box<BrokenTag>),
}

/// Cuts `text[start..]` into nodes. It fails only past a limit: whatever else does not parse is text.
pub fn scan(text: &str, start: usize) -> Result<Vec<Node>, Problem> {
    scan_with_doubts(text, start).map(|(nodes, _)| nodes)
}

/// The same, with the places that are probably not read as they were meant, in order.
pub(super) fn scan_with_doubts(text: &str, start: usize) -> Result<(Vec<Node>, Vec<Doubt>), Problem> {
    cut(text, start, Extents::of(text, true))
}

/// The nodes without the JavaScript parser, which is needed only to find the end of what is no literal anyway.
pub fn scan_generated(text: &str) -> Result<Vec<Node>, Problem> {
    cut(text, 0, Extents::of(text, false)).map(|(nodes, _)| nodes)
}

fn cut(text: &str, start: usize, extents: Extents) -> Result<(Vec<Node>, Vec<Doubt>), Problem> {
    let mut scanner = Scanner {
        text,
        tokens: Vec::new(),
        doubts: Vec::new(),
        start_before_any_fence: Some(start),
        containers: Containers::new(text, start),
        code_spans: CodeSpans::default(),
        extents,
        comments_close: true,
    };
    let mut at = start;
    while let Some(found) = memchr::memchr3(b'<', b'`', b'~', &text.as_bytes()[at..]) {
        if scanner.extents.reread > text.len().saturating_mul(REREADINGS) + (1 << 20) {
            return Err(Problem::new(
                "limit",
                Span::new(at + found, at + found + 1),
                "too many unfinished tags or fences overlap here",
            )
            .hint("close each fence, and put text that only looks like tags in one"));
        }
        at = scanner.take(at + found);
    }
    let nodes = nesting::nest(text, start, scanner.tokens, &mut scanner.doubts)?;
    scanner.doubts.sort_by_key(Doubt::start);
    Ok((nodes, scanner.doubts))
}

struct Scanner<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    doubts: Vec<Doubt>,
    /// Where the body starts, until a fence has been read.
    start_before_any_fence: Option<usize>,
    containers: Containers<'a>,
    code_spans: CodeSpans,
    extents: Extents,
    comments_close: bool,
}

impl Scanner<'_> {
    /// Takes whatever starts at `at`, and gives the offset after it.
    fn take(&mut self, at: usize) -> usize {
        let rest = &self.text[at..];
        if rest.starts_with('<') {
            let end = if rest.starts_with("<!--") { self.skip_comment(at) } else { self.take_tag(at) };
            self.containers.skip(Span::new(at, end));
            return end;
        }
        if (rest.starts_with("```") || rest.starts_with("~~~"))
            && let Some(end) = self.take_fence(at)
        {
            return end;
        }
        if !rest.starts_with('`') {
            return at + 1;
        }
        let end = self.code_spans.skip(self.text, at, &mut self.containers);
        self.doubts.extend(doubts::in_code_span(self.text, Span::new(at, end)));
        end
    }

    /// Takes the fence whose first mark is at `at`, if that is one.
    fn take_fence(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        let before_line = text[..at].trim_end_matches(is_in_prefix);
        if !before_line.is_empty() && !before_line.ends_with(['\n', '\r']) {
            return None;
        }
        let line = Line::at(text, before_line.len());
        let (margin, rest) = line.text.split_at(at - line.start);
        let (marks, prefix) = (Marks::starting(rest)?, self.containers.reach(line)?);
        if prefix.indent >= CODE_INDENT || prefix.rest.len() > rest.len() {
            self.doubts.extend(doubts::in_unopened_fence(marks, at, prefix.indent));
            return None;
        }
        let mut fence = Fence::read(text, line, marks, self.containers.around(&prefix), prefix.indent);
        // Only a fence that would be one without its list can do without the list's indentation.
        if fence.ending == Ending::Container && margin.len() < CODE_INDENT && margin.bytes().all(|byte| byte == b' ') {
            self.extents.reread += fence.extend_to_outdented_closer(text, marks);
        }
        let (end, directive) = (fence.end, Directive::parse(text, fence.info));
        self.containers.resume(end, &fence.containers);
        let before = self.start_before_any_fence.take().map(|start| &text[start..at]);
        self.doubts.extend(match directive {
            Some(_) => doubts::in_executable_fence(&fence),
            None => doubts::in_passive_fence(text, &fence, before),
        });
        match (directive, self.tokens.last()) {
            (Some(directive), _) => {
                // The marks of a list or a quote stay in the text, so that the output stands where the block stood.
                let start = if margin.trim_ascii().is_empty() { line.start } else { at };
                self.tokens.push(Token::Block(Box::new(Block::new(text, start, &fence, directive))));
            }
            (None, Some(Token::Opener(_) | Token::BareOpener(_))) => {
                self.tokens.push(Token::FirstFence(Box::new(fence)));
            }
            (None, _) => {}
        }
        Some(end)
    }

    fn skip_comment(&mut self, at: usize) -> usize {
        let closer = self.comments_close.then(|| self.text[at + 2..].find("-->")).flatten();
        let end = closer.map(|closer| at + 2 + closer + 3);
        if self.comments_close {
            self.doubts.extend(doubts::in_comment(self.text, at, end));
        }
        self.comments_close = end.is_some();
        end.unwrap_or(at + 4)
    }

    fn take_tag(&mut self, at: usize) -> usize {
        let (token, end) = match tag::read(self.text, at, &mut self.extents) {
            Reading::Text => return self.take_non_element(at),
            Reading::Closer { name, end } => (Token::Closer { name, end }, end),
            Reading::Opener(opener) => {
                let end = opener.tag.end;
                let is_bare = opener.attributes.is_empty() && !opener.self_closing;
                (if is_bare { Token::BareOpener(opener.tag) } else { Token::Opener(Box::new(opener)) }, end)
            }
            Reading::Failed { reached, broken } => {
                self.extents.reread += reached - at;
                let Some(broken) = broken else { return self.take_non_element(at) };
                (Token::Broken(Box::new(broken)), at + 1)
            }
        };
        self.tokens.push(token);
        end
    }

    fn take_non_element(&mut self, at: usize) -> usize {
        self.doubts.extend(doubts::in_non_element(self.text, at));
        at + 1
    }
}
