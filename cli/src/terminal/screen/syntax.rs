//! Tells the tokens of code apart, for the lines that are drawn and no others.
//!
//! A grammar takes a while to compile, so this happens on a thread of its own and no key waits for it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};
use xmd_actors::front_end::without_bom;

/// The lines that are parsed together.
const BATCH_LINES: usize = 48;
/// How far above a batch the parse may begin, to learn whether the batch starts inside a string or a comment.
const LEAD_LINES: usize = 150;
/// A longer line is generated, and would take the parser long.
const LONGEST_LINE: usize = 1000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that fits the innermost scope wins.
static TOKENS: LazyLock<Vec<(Scope, Token)>> = LazyLock::new(|| {
    let scopes = [
        ("keyword.operator.word keyword.operator.logical.python", Token::Keyword),
        ("keyword.operator meta.interpolation meta.template.expression", Token::Plain),
        ("comment", Token::Comment),
        ("string markup.raw", Token::String),
        ("constant variable.language", Token::Constant),
        ("keyword storage entity.name.tag entity.name.section markup.heading", Token::Keyword),
        ("entity.name.function support.function support.macro variable.function", Token::Function),
        ("entity support.type support.class", Token::Type),
    ];
    let each = |(names, token): (&'static str, Token)| {
        names.split(' ').filter_map(move |name| Some((Scope::new(name).ok()?, token)))
    };
    scopes.into_iter().flat_map(each).collect()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Plain,
    Comment,
    Keyword,
    String,
    Constant,
    Function,
    Type,
}

/// The offset in a line at which each token starts.
pub type Tokens = Vec<(usize, Token)>;

/// A text, with a file name or a language's name.
#[derive(Clone)]
pub struct Code {
    pub name: Arc<str>,
    pub content: Arc<[u8]>,
}

/// Where a code's name is in memory, which tells it from the others of a review, and the number of a batch.
type Batch = (usize, usize);

#[derive(Default)]
pub struct Highlighter {
    /// `None` until the thread has answered.
    batches: RefCell<HashMap<Batch, Option<Vec<Tokens>>>>,
    thread: OnceCell<Thread>,
}

struct Thread {
    requests: Sender<(Batch, Code)>,
    answers: Receiver<(Batch, Vec<Tokens>)>,
}

impl Highlighter {
    /// The tokens of the line with this index. There are none until they have been [received](Self::receive).
    pub fn tokens(&self, code: &Code, line: usize) -> Tokens {
        let (mut batches, batch) = (self.batches.borrow_mut(), (Arc::as_ptr(&code.name).addr(), line / BATCH_LINES));
        let lines = batches.entry(batch).or_insert_with(|| {
            let is_asked = self.thread.get_or_init(Thread::start).requests.send((batch, code.clone())).is_ok();
            (!is_asked).then(Vec::new)
        });
        lines.as_ref().and_then(|lines| lines.get(line % BATCH_LINES)).cloned().unwrap_or_default()
    }

    pub fn is_busy(&self) -> bool {
        self.batches.borrow().values().any(Option::is_none)
    }

    /// Waits at most that long for the tokens that were asked for. True if any came.
    pub fn receive(&self, patience: Duration) -> bool {
        let (deadline, mut has_news) = (Instant::now() + patience, false);
        while let Some(thread) = self.thread.get().filter(|_| self.is_busy())
            && let Ok((batch, lines)) = thread.answers.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            self.batches.borrow_mut().insert(batch, Some(lines));
            has_news = true;
        }
        has_news
    }
}

impl Thread {
    /// If it cannot start, its requests fail and code stays plain.
    fn start() -> Self {
        let ((requests, asked), (answering, answers)) = (mpsc::channel::<(Batch, Code)>(), mpsc::channel());
        let _ = std::thread::Builder::new().name("syntax".into()).spawn(move || {
            let mut waiting = Vec::new();
            // The latest request is the one that is still on the screen.
            while let Some((batch, code)) = waiting.pop().or_else(|| asked.recv().ok()) {
                let lines = batch.1 * BATCH_LINES..(batch.1 + 1) * BATCH_LINES;
                if answering.send((batch, parse(&code, lines).unwrap_or_default())).is_err() {
                    return;
                }
                waiting.extend(asked.try_iter());
            }
        });
        Self { requests, answers }
    }
}

fn parse(code: &Code, wanted: Range<usize>) -> Option<Vec<Tokens>> {
    let lines: Vec<_> =
        without_bom(str::from_utf8(&code.content).ok()?).split_inclusive('\n').take(wanted.end).collect();
    let mut state = ParseState::new(grammar(&code.name, lines.first()?)?);
    let (mut scopes, mut parsed) = (ScopeStack::new(), Vec::new());
    for (index, line) in lines.iter().enumerate().skip(starting_line(&lines, wanted.start)) {
        let mut tokens = Tokens::new();
        if line.len() <= LONGEST_LINE {
            tokens.push((0, token(&scopes)));
            for (offset, operation) in state.parse_line(line, &GRAMMARS).ok()? {
                scopes.apply(&operation).ok()?;
                tokens.pop_if(|(start, _)| *start == offset);
                tokens.push((offset, token(&scopes)));
            }
            tokens.dedup_by_key(|(_, token)| *token);
        }
        parsed.extend((index >= wanted.start).then_some(tokens));
    }
    Some(parsed)
}

fn grammar(name: &str, first_line: &str) -> Option<&'static SyntaxReference> {
    let mut names = [Path::new(name).file_name(), Path::new(name).extension()].into_iter().flatten();
    let by_name = names.find_map(|name| GRAMMARS.find_syntax_by_token(name.to_str()?));
    by_name.or_else(|| GRAMMARS.find_syntax_by_first_line(first_line.get(..first_line.len().min(LONGEST_LINE))?))
}

/// The top of the file if that is near. Otherwise the least indented line after a blank one, as a definition starts.
fn starting_line(lines: &[&str], wanted: usize) -> usize {
    let Some(earliest) = wanted.checked_sub(LEAD_LINES).filter(|earliest| *earliest > 0) else { return 0 };
    let is_blank = |index: usize| lines[index].trim().is_empty();
    let starts = (earliest..lines.len().min(wanted + 1)).rev().filter(|index| is_blank(index - 1) && !is_blank(*index));
    starts.min_by_key(|index| lines[*index].len() - lines[*index].trim_start().len()).unwrap_or(wanted)
}

fn token(scopes: &ScopeStack) -> Token {
    let token_of = |scope: &Scope| TOKENS.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
    scopes.as_slice().iter().rev().find_map(token_of).map_or(Token::Plain, |(_, token)| *token)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_token(name: &str, text: &str, line: usize) -> Option<Token> {
        let (highlighter, code) = (Highlighter::default(), Code { name: name.into(), content: text.as_bytes().into() });
        assert!(highlighter.tokens(&code, line).is_empty() && highlighter.receive(Duration::from_secs(3600)));
        highlighter.tokens(&code, line).first().map(|(_, token)| *token)
    }

    #[test]
    fn the_language_is_told_by_the_name_or_the_first_line() {
        assert_eq!(first_token("src/a.ts", "\u{feff}const a = 1;\r\n", 0), Some(Token::Keyword));
        assert_eq!(first_token("bin/run", "#!/bin/sh\n# Go.\n", 1), Some(Token::Comment));
        assert_eq!(first_token("a.unheard-of", "const a = 1;\n", 0), None);
    }

    #[test]
    fn a_line_deep_in_a_file_is_known_to_be_inside_a_string() {
        let text = "x = 1\n".repeat(400) + "\ndef f():\n    y = '''\n" + &"if\n".repeat(90);
        assert_eq!(first_token("a.py", &text, 490), Some(Token::String));
    }
}
