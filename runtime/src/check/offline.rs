//! Finds the elements that cannot run in a sandbox with no network.

use super::Program;
use super::steps::{self, Step, Visitor};
use crate::base::Diagnostic;
use crate::catalog::BuiltinId;
use crate::syntax::{Node, Problem};

impl Program {
    /// An error for each element that needs the network, in any branch and through any component.
    pub fn network_uses(&self) -> Vec<Diagnostic> {
        let mut uses = NetworkUses(Vec::new());
        steps::walk(self, &mut uses);
        uses.0
    }
}

struct NetworkUses(Vec<Diagnostic>);

impl<'a> Visitor<'a> for NetworkUses {
    fn step(&mut self, Step { node, builtin, frame, .. }: Step<'a, '_>) {
        let (Node::Element(element), Some(BuiltinId::Fetch | BuiltinId::Prompt | BuiltinId::Plan)) =
            (node, builtin.map(|builtin| builtin.id))
        else {
            return;
        };
        let message = format!("`<{}>` needs the network, which the sandbox does not allow", element.name);
        let found = frame.unit.document.source.diagnostic(Problem::new("sandbox-network", element.tag, message));
        if !self.0.contains(&found) {
            self.0.push(found);
        }
    }

    /// What is skipped has been followed before.
    fn skip(&mut self, _: usize) {}
}
