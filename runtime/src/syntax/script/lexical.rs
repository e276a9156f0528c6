//! Keeps a script with very many declarations quick to compile.
//!
//! The engine finds a `var` by its hash, but a `let` or `const` by going through all the others, and it cannot be
//! interrupted while it compiles.

use std::collections::HashMap;

use oxc_ast::ast::{Program, Statement, VariableDeclaration, VariableDeclarationKind};
use oxc_semantic::{ReferenceId, Scoping, SymbolFlags, SymbolId};

use super::Survey;
use crate::syntax::{Problem, Span};

/// Below this many names, a script is compiled as it is written.
const MANY: usize = 1000;
/// About two seconds of the engine's searching.
const MAX_SEARCH_STEPS: usize = 500_000_000;

/// If the script has many names, its code with `var` for each top-level `let` and `const` that can do with that.
pub(super) fn with_var(program: &Program<'_>, scoping: &Scoping, survey: &Survey) -> Result<Option<String>, Problem> {
    // Bindings become parameters, and those are searched in the same way. So are the private names of a class.
    let other_names = [scoping.root_unresolved_references().len(), survey.private_names];
    if scoping.symbols_len() + other_names.iter().sum::<usize>() < MANY {
        return Ok(None);
    }
    let mut lexical_names = HashMap::<_, usize>::new();
    let lexical = SymbolFlags::BlockScopedVariable | SymbolFlags::Class;
    for symbol in scoping.symbol_ids().filter(|id| scoping.symbol_flags(*id).intersects(lexical)) {
        *lexical_names.entry(scoping.symbol_scope_id(symbol)).or_default() += 1;
    }
    let mut code = program.source_text.to_owned();
    for statement in &program.body {
        if let Statement::VariableDeclaration(declaration) = statement
            && can_be_var(declaration, scoping, &survey.offsets)
        {
            let (start, width) = (declaration.span.start as usize, declaration.kind.as_str().len());
            code.replace_range(start..start + width, &"var  "[..width]);
            lexical_names.entry(scoping.root_scope_id()).and_modify(|count| *count -= symbols(declaration).count());
        }
    }
    let searches = scoping.symbols_len() + survey.offsets.len() + survey.private_names;
    if lexical_names.into_values().chain(other_names).any(|count| count.saturating_mul(searches) > MAX_SEARCH_STEPS) {
        return Err(Problem::new("limit", Span::default(), "this JavaScript has too many names in one scope")
            .hint("keep the values in an array or an object"));
    }
    Ok(Some(code))
}

/// A use before the declaration, or a write to a constant, must still throw.
fn can_be_var(declaration: &VariableDeclaration<'_>, scoping: &Scoping, offsets: &HashMap<ReferenceId, usize>) -> bool {
    let is_constant = declaration.kind == VariableDeclarationKind::Const;
    let is_used_rightly = |symbol| {
        scoping.get_resolved_reference_ids(symbol).iter().all(|id| {
            let is_later = offsets.get(id).is_some_and(|at| *at > scoping.symbol_span(symbol).start as usize);
            is_later && !(is_constant && scoping.get_reference(*id).is_write())
        })
    };
    (is_constant || declaration.kind == VariableDeclarationKind::Let) && symbols(declaration).all(is_used_rightly)
}

fn symbols(declaration: &VariableDeclaration<'_>) -> impl Iterator<Item = SymbolId> {
    let names = declaration.declarations.iter().flat_map(|declarator| declarator.id.get_binding_identifiers());
    names.filter_map(|name| name.symbol_id.get())
}
