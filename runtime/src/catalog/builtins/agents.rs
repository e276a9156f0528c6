//! Agents, and the text that they generate.

use crate::base::Refusal;
use crate::catalog::{Builtin, BuiltinId, Form, Kind, Operation, Prop};
use crate::protocol::Capability;

const AGENT_NAME: Prop = Prop::optional("agent", Kind::Text);
const SESSION_NAME: Prop = Prop::optional("session", Kind::Text);
const TIMEOUT: Prop = Prop::optional("timeout", Kind::Duration);
const NAMED: &[Form] = &[Form::paired(&[Prop::required("name", Kind::Text), Prop::AS])];

pub static PROMPT: Builtin = Builtin {
    id: BuiltinId::Prompt,
    name: "Prompt",
    summary: "One turn of a coding agent that has its own tools. Yields the reply.",
    documentation: include_str!("../docs/prompt.md"),
    forms: &[
        Form::paired(&[AGENT_NAME, SESSION_NAME, TIMEOUT, Prop::AS]),
        Form::self_closing(&[Prop::required("text", Kind::Text), AGENT_NAME, SESSION_NAME, TIMEOUT, Prop::AS]),
    ],
    ..Builtin::PLAIN
};

pub static AGENT: Builtin = Builtin {
    id: BuiltinId::Agent,
    name: "Agent",
    summary: "Sets the agent for the prompts inside.",
    documentation: include_str!("../docs/prompt.md"),
    forms: NAMED,
    ..Builtin::PLAIN
};

pub static SESSION: Builtin = Builtin {
    id: BuiltinId::Session,
    name: "Session",
    summary: "Sets the conversation for the prompts inside.",
    documentation: include_str!("../docs/prompt.md"),
    forms: NAMED,
    ..Builtin::PLAIN
};

pub static SYNTAX: Builtin = Builtin {
    id: BuiltinId::Syntax,
    name: "Syntax",
    summary: "Yields this list, or the documentation of those named.",
    documentation: include_str!("../docs/syntax.md"),
    forms: &[Form::self_closing(&[Prop::optional("names", Kind::Texts), Prop::AS]).admitted_by(Capability::Syntax)],
    operation: Some(|props, _, _| match props.texts("names") {
        Some(names) if names.is_empty() => {
            Err(Refusal::malformed("`names` is empty: name a component, or leave it out"))
        }
        names => Ok(Operation::Syntax(names)),
    }),
    ..Builtin::RESERVED
};

const ALLOW: Prop = Prop::optional("allow", Kind::Texts);

pub static EVALUATE: Builtin = Builtin {
    id: BuiltinId::Evaluate,
    name: "Evaluate",
    summary: "Runs generated XMD that may only read, or with `allow={[\"write\"]}` write, files.",
    documentation: include_str!("../docs/evaluate.md"),
    forms: &[
        Form::self_closing(&[Prop::required("text", Kind::Text), ALLOW, Prop::AS]),
        Form::paired(&[ALLOW, Prop::AS]),
    ],
    ..Builtin::RESERVED
};

pub static PLAN: Builtin = Builtin {
    id: BuiltinId::Plan,
    name: "Plan",
    summary: "Has an agent write a Plan for its content, and yields the approved source.",
    documentation: include_str!("../docs/plan.md"),
    forms: &[Form::paired(&[Prop::AS])],
    ..Builtin::RESERVED
};
