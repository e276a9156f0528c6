//! Finds a question that a run is sure to ask, and that its host cannot answer.

use super::Program;
use super::steps::{self, Answerer, Step, Visitor};
use crate::base::Failure;
use crate::catalog::BuiltinId;
use crate::protocol::Foreseen;
use crate::syntax::Problem;

impl Program {
    /// Fails at the first such question. One in a branch or a loop may never come, and is left to the run.
    pub fn require_answers(&self, can_answer: impl Fn(Foreseen<'_>) -> bool) -> Result<(), Failure> {
        let mut search = Search { can_answer, found: None };
        steps::walk(self, &mut search);
        search.found.map_or(Ok(()), Err)
    }
}

struct Search<F> {
    can_answer: F,
    found: Option<Failure>,
}

impl<'a, F: Fn(Foreseen<'_>) -> bool> Visitor<'a> for Search<F> {
    fn step(&mut self, Step { node, builtin, frame, around }: Step<'a, '_>) {
        let is_sure = !around.is_conditional && !around.is_repeated && around.answerer == Answerer::Person;
        let Some((element, builtin)) = node.element().zip(builtin).filter(|_| is_sure && self.found.is_none()) else {
            return;
        };
        let (question, subject) = match builtin.id {
            BuiltinId::Elicit => (Foreseen::Elicit(element.quoted("as")), "answer this question"),
            BuiltinId::Plan => (Foreseen::Review, "review this Plan"),
            _ => return,
        };
        if !(self.can_answer)(question) {
            let problem = Problem::new("no-answer", element.tag, format!("nobody can {subject}, so nothing was run"));
            let problem = problem.hint("supply the answer, or put the element inside `<Answers>`");
            let diagnostic = frame.unit.document.source.diagnostic(problem);
            // Each is the failure that the question itself would come to.
            self.found = Some(match question {
                Foreseen::Elicit(_) => Failure::Document(vec![diagnostic]),
                Foreseen::Review => Failure::Unanswered(diagnostic.to_string()),
            });
        }
    }

    fn skip(&mut self, _: usize) {}
}
