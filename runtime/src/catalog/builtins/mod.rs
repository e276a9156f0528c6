//! The definitions of the built-in components. Their long documentation is in `../docs`.

pub mod agents;
pub mod control;
pub mod documents;
pub mod files;
pub mod git;
pub mod network;
pub mod questions;
pub mod testing;
pub mod values;

use super::Builtin;

/// In the order in which the vocabulary lists them: what a Plan needs most comes first.
#[rustfmt::skip]
pub static ALL: &[&Builtin] = &[
    &files::EDIT, &files::CREATE, &files::MOVE, &files::DELETE, &files::FILE,
    &files::GLOB, &files::GREP, &git::DIFF, &git::LOG, &git::SHOW, &questions::ELICIT, &values::LET,
    &control::IF, &control::ELSE, &control::SWITCH, &control::CASE, &control::EACH, &control::LOOP, &control::BREAK,
    &values::JSON, &values::CODE_BLOCK, &values::PARSE, &values::SAFE_PARSE, &control::FAIL, &control::PRINT_ERRORS,
    &files::TEMP_DIR, &network::FETCH, &agents::PROMPT, &agents::AGENT, &agents::SESSION,
    &control::REPLAN,
    &agents::SYNTAX, &agents::EVALUATE, &agents::PLAN, &questions::ANSWERS, &questions::ANSWER,
    &documents::CONTENT, &documents::OUTPUT, &documents::RETURN, &testing::TEST,
    &testing::TRUE, &testing::FALSE, &testing::EXISTS, &testing::EQUALS, &testing::NOT_EQUALS,
    &testing::STRICT_EQUALS, &testing::NOT_STRICT_EQUALS, &testing::STRING_INCLUDES, &testing::MATCH,
    &testing::NOT_MATCH, &testing::GREATER, &testing::GREATER_OR_EQUAL, &testing::LESS, &testing::LESS_OR_EQUAL,
    &testing::THROWS,
];

/// Which built-in a definition is of. The evaluator matches on it, so none can be left without a behaviour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuiltinId {
    File,
    FileEdit,
    FileCreate,
    FileMove,
    FileDelete,
    Glob,
    Grep,
    GitDiff,
    GitLog,
    GitShow,
    TempDir,
    If,
    Else,
    Switch,
    Case,
    Each,
    Loop,
    Break,
    Fail,
    Replan,
    PrintErrors,
    Let,
    Json,
    CodeBlock,
    Parse,
    SafeParse,
    Elicit,
    Answers,
    Answer,
    Fetch,
    Prompt,
    Agent,
    Session,
    Syntax,
    Evaluate,
    Plan,
    Content,
    Output,
    Return,
    Test,
    Assert(testing::Assertion),
    AssertThrows,
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    ALL.iter().copied().find(|builtin| builtin.name == name)
}

pub fn is_built_in(name: &str) -> bool {
    find(name).is_some()
}

/// Whether no file can override the name.
pub fn is_reserved(name: &str) -> bool {
    find(name).is_some_and(|builtin| builtin.reserved)
}
