//! What each built-in does. What it is, with its forms and props, is in `catalog`.

mod answers;
mod assert;
mod code_block;
mod control;
mod elicit;
mod evaluate;
mod fetch;
mod json;
mod let_binding;
mod match_lines;
mod operation;
mod parse;
mod plan;
mod prompt;
mod switch;
mod temp_dir;
mod test;

use futures_util::future::LocalBoxFuture;

use super::{Call, RenderContext, Stop, Value};
use crate::catalog::{Builtin, BuiltinId, PropValues};

pub(super) use self::answers::Answers;

/// A built-in's value, to be bound or printed. With none, its result is whatever it rendered.
type Ran = Result<Option<Value>, Stop>;

/// Each future is boxed, so that an element holds only the state of the built-in that it runs.
pub(super) fn run<'a>(builtin: &'static Builtin, call: &'a Call<'a>) -> LocalBoxFuture<'a, Ran> {
    let context = call.context;
    match builtin.id {
        BuiltinId::File
        | BuiltinId::FileEdit
        | BuiltinId::FileCreate
        | BuiltinId::FileMove
        | BuiltinId::FileDelete
        | BuiltinId::Glob
        | BuiltinId::Grep
        | BuiltinId::GitDiff
        | BuiltinId::GitLog
        | BuiltinId::GitShow
        | BuiltinId::Syntax => Box::pin(operation::run(builtin, call)),
        BuiltinId::TempDir => Box::pin(temp_dir::run(call)),
        BuiltinId::If => Box::pin(control::if_else(call)),
        BuiltinId::Switch => Box::pin(switch::run(call)),
        BuiltinId::Each => Box::pin(control::each(call)),
        BuiltinId::Loop => Box::pin(control::repeat(call)),
        BuiltinId::Break => Box::pin(async { Err(Stop::Break) }),
        BuiltinId::Fail => Box::pin(async { Err(Stop::raise("fail", call.props.text("message").unwrap_or_default())) }),
        BuiltinId::Replan => Box::pin(async { Err(Stop::Replan) }),
        BuiltinId::PrintErrors => Box::pin(children(call, RenderContext { prints_errors: true, ..context })),
        BuiltinId::Let => Box::pin(let_binding::run(call)),
        BuiltinId::Json => Box::pin(json::run(call)),
        BuiltinId::CodeBlock => Box::pin(code_block::run(call)),
        BuiltinId::Parse => Box::pin(parse::strictly(call)),
        BuiltinId::SafeParse => Box::pin(parse::safely(call)),
        BuiltinId::Elicit => Box::pin(elicit::run(call)),
        BuiltinId::Answers => Box::pin(answers::run(call)),
        BuiltinId::Fetch => Box::pin(fetch::run(call)),
        BuiltinId::Prompt => Box::pin(prompt::run(call)),
        BuiltinId::Agent => Box::pin(children(call, RenderContext { agent: call.props.text("name"), ..context })),
        BuiltinId::Session => Box::pin(children(call, RenderContext { session: call.props.text("name"), ..context })),
        BuiltinId::Evaluate => Box::pin(evaluate::run(call)),
        BuiltinId::Plan => Box::pin(plan::run(call)),
        BuiltinId::Content => Box::pin(async move { context.content(call.props.text("slot")).await.map(|()| None) }),
        BuiltinId::Test => Box::pin(test::run(call)),
        BuiltinId::Assert(assertion) => Box::pin(assert::assert(call, assertion)),
        BuiltinId::AssertThrows => Box::pin(assert::throws(call)),
        // Their parent, or their document, gives these their meaning.
        BuiltinId::Else | BuiltinId::Case | BuiltinId::Answer | BuiltinId::Output | BuiltinId::Return => {
            Box::pin(children(call, context))
        }
    }
}

async fn children<'a>(call: &'a Call<'a>, context: RenderContext<'a>) -> Ran {
    context.render(call.element.nodes()).await.map(|()| None)
}
