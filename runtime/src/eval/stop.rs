//! The ways in which rendering stops short.

use crate::base::{Diagnostic, EffectError, Failure, Refusal, RefusalKind};
use crate::syntax::{Problem, Source, Span};

#[derive(Debug)]
pub enum Stop {
    /// An ordinary error on its way to the node that raised it, which gives it a place.
    Raised {
        code: &'static str,
        message: String,
    },
    /// An ordinary error.
    Error(Box<Diagnostic>),
    Break,
    /// The run ends well here, and asks for another round.
    Replan,
    Terminal(Failure),
}

impl Stop {
    pub fn raise(code: &'static str, message: impl Into<String>) -> Self {
        Self::Raised { code, message: message.into() }
    }

    pub fn at(source: &Source, problem: Problem) -> Self {
        Self::Error(Box::new(source.diagnostic(problem)))
    }

    pub fn placed(self, source: &Source, span: Span) -> Self {
        match self {
            Self::Raised { code, message } => Self::at(source, Problem::new(code, span, message)),
            other => other,
        }
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.kind {
            RefusalKind::Malformed => "malformed",
            RefusalKind::Unauthorized => "unauthorized",
            RefusalKind::ReadFailed => "read_failed",
            RefusalKind::Timeout => "timeout",
            RefusalKind::Overflow => "overflow",
            RefusalKind::Failed => "failed",
        };
        Self::raise(code, refusal.message)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Terminal(failure)
    }
}

impl From<EffectError> for Stop {
    fn from(fault: EffectError) -> Self {
        match fault {
            EffectError::Refused(refusal) => refusal.into(),
            EffectError::Terminal(failure) => failure.into(),
        }
    }
}
