//! Tests and their assertions.

use crate::catalog::{Body, Builtin, BuiltinId, Form, Kind, Prop};

pub static TEST: Builtin = Builtin {
    id: BuiltinId::Test,
    name: "Test",
    summary: "A test for `xmd test`, skipped by `xmd run`.",
    documentation: include_str!("../docs/test.md"),
    forms: &[Form::paired(&[Prop::optional("name", Kind::Text), Prop::optional("timeout", Kind::Duration)])],
    body: Body::Test,
    ..Builtin::PLAIN
};

const MESSAGE: Prop = Prop::optional("msg", Kind::Text);
const ACTUAL: Prop = Prop::required("actual", Kind::Any);
const CONDITION: &[Form] = &[Form::self_closing(&[Prop::required("expr", Kind::Any), MESSAGE])];
const OPERAND: &[Form] = &[Form::self_closing(&[ACTUAL, MESSAGE])];
const OPERANDS: Form = Form::self_closing(&[ACTUAL, Prop::required("expected", Kind::Any), MESSAGE]);
const COMPARISON: &[Form] = &[OPERANDS];
/// The content stands for `expected`.
const EQUATION: &[Form] = &[OPERANDS, Form::paired(&[ACTUAL, MESSAGE])];

macro_rules! assertions {
    ($($constant:ident, $variant:ident: $name:literal, $forms:expr, $claim:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Assertion {
            $($variant,)*
        }

        impl Assertion {
            /// What the actual value must do, in words.
            pub fn claim(self) -> &'static str {
                match self {
                    $(Self::$variant => $claim,)*
                }
            }
        }

        $(pub static $constant: Builtin = Builtin {
            id: BuiltinId::Assert(Assertion::$variant),
            name: $name,
            summary: concat!("Must ", $claim, "."),
            documentation: include_str!("../docs/assert.md"),
            forms: $forms,
            ..Builtin::PLAIN
        };)*
    };
}

assertions! {
    TRUE, True: "Assert", CONDITION, "be truthy";
    FALSE, False: "AssertFalse", CONDITION, "be falsy";
    EXISTS, Exists: "AssertExists", OPERAND, "be neither null nor undefined";
    EQUALS, Equals: "AssertEquals", EQUATION, "deeply equal";
    NOT_EQUALS, NotEquals: "AssertNotEquals", EQUATION, "not deeply equal";
    STRICT_EQUALS, StrictEquals: "AssertStrictEquals", EQUATION, "be identical to";
    NOT_STRICT_EQUALS, NotStrictEquals: "AssertNotStrictEquals", EQUATION, "not be identical to";
    STRING_INCLUDES, StringIncludes: "AssertStringIncludes", EQUATION, "include";
    MATCH, Match: "AssertMatch", COMPARISON, "match";
    NOT_MATCH, NotMatch: "AssertNotMatch", COMPARISON, "not match";
    GREATER, Greater: "AssertGreater", COMPARISON, "be greater than";
    GREATER_OR_EQUAL, GreaterOrEqual: "AssertGreaterOrEqual", COMPARISON, "be at least";
    LESS, Less: "AssertLess", COMPARISON, "be less than";
    LESS_OR_EQUAL, LessOrEqual: "AssertLessOrEqual", COMPARISON, "be at most";
}

pub static THROWS: Builtin = Builtin {
    id: BuiltinId::AssertThrows,
    name: "AssertThrows",
    summary: "Must raise an error with that message.",
    documentation: include_str!("../docs/assert.md"),
    forms: &[Form::paired(&[Prop::required("message", Kind::Any), MESSAGE])],
    body: Body::Caught,
    ..Builtin::PLAIN
};
