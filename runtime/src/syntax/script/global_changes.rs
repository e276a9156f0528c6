//! Tells whether JavaScript may change a global or a prototype. Undoing that is slow, so other code is spared it.

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, Program, UnaryOperator};
use oxc_ast_visit::Visit;

use crate::syntax::GLOBALS;

pub(super) fn may_change_globals(program: &Program<'_>) -> bool {
    let mut search = Search { found: false };
    search.visit_program(program);
    search.found
}

struct Search {
    found: bool,
}

impl<'a> Visit<'a> for Search {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.found |= match node {
            AstKind::IdentifierReference(name) => matches!(name.name.as_str(), "globalThis" | "eval" | "Function"),
            AstKind::AssignmentExpression(assignment) => {
                is_built_in(&assignment.right)
                    || assignment.left.as_member_expression().is_some_and(|target| leads_to_built_in(target.object()))
                    || assignment.left.get_identifier_name().is_some_and(|name| GLOBALS.contains(&name))
            }
            AstKind::UnaryExpression(unary) => {
                unary.operator == UnaryOperator::Delete && leads_to_built_in(&unary.argument)
            }
            // Once it has another name, anything may be done to it.
            AstKind::VariableDeclarator(declarator) => declarator.init.as_ref().is_some_and(is_built_in),
            AstKind::ArrayExpression(array) => {
                array.elements.iter().filter_map(|element| element.as_expression()).any(is_built_in)
            }
            AstKind::CallExpression(call) => {
                let mut arguments = call.arguments.iter().filter_map(|argument| argument.as_expression());
                arguments.any(|argument| is_built_in(argument) && !is_conversion(argument))
            }
            _ => false,
        };
    }
}

/// Whether this is a standard constructor, a namespace or a prototype.
fn is_built_in(expression: &Expression<'_>) -> bool {
    match expression.without_parentheses() {
        Expression::Identifier(name) => {
            let name = name.name.as_str();
            GLOBALS.contains(&name) && !matches!(name, "undefined" | "NaN" | "Infinity" | "arguments")
        }
        Expression::CallExpression(call) => member_name(&call.callee) == Some("getPrototypeOf"),
        other => matches!(member_name(other), Some("prototype" | "__proto__" | "constructor")),
    }
}

fn leads_to_built_in(expression: &Expression<'_>) -> bool {
    let mut objects = std::iter::successors(Some(expression), |inner| Some(inner.as_member_expression()?.object()));
    objects.any(is_built_in)
}

/// As in `filter(Boolean)`.
fn is_conversion(expression: &Expression<'_>) -> bool {
    ["Boolean", "Number", "String", "parseFloat", "parseInt"].into_iter().any(|name| expression.is_specific_id(name))
}

fn member_name<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    expression.as_member_expression()?.static_property_name()
}
