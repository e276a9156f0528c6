//! The languages that are parsed, and which of their nodes are definitions.

use tree_sitter::{Language, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grammar {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
    Java,
    C,
}

/// What a node defines.
pub(super) struct Named<'tree> {
    pub kind: &'static str,
    pub name: Node<'tree>,
    /// Where its name ends, if that takes more than one node.
    pub name_end: usize,
    /// The type that it belongs to, where that is written beside it and not around it.
    pub owner: Option<Node<'tree>>,
}

/// The kind of what is only a definition at the top of a file or a module.
pub(super) const VARIABLE: &str = "variable";
/// The kind of a call such as `it("floats", () => {…})`, which is how JavaScript defines tests and routes.
pub(super) const CALLBACK: &str = "callback";

impl Grammar {
    pub fn of(extension: &str, text: &str) -> Option<Self> {
        Some(match extension {
            "py" | "pyi" | "pyw" if !is_indented_too_far(text) => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            "c" => Self::C,
            "h" if !is_cpp(text) => Self::C,
            _ => return None,
        })
    }

    /// Its tables are constant data in the binary, which the system pages in when a parse first touches them.
    pub fn language(self) -> Language {
        Language::new(match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
        })
    }

    pub fn definition<'tree>(self, node: Node<'tree>, text: &str) -> Option<Named<'tree>> {
        match self {
            Self::Python => python(node),
            Self::JavaScript | Self::TypeScript | Self::Tsx => script(node, text),
            Self::Rust => rust(node),
            Self::Go => go(node),
            Self::Java => java(node),
            Self::C => c(node),
        }
    }
}

/// Whether a node belongs to a definition that starts on its own line or the next.
pub(super) fn is_preamble(kind: &str) -> bool {
    matches!(kind, "comment" | "line_comment" | "block_comment" | "attribute_item" | "decorator")
}

/// Python's scanner writes past its buffer from 383 levels of indentation on. Each level takes a column or more.
fn is_indented_too_far(text: &str) -> bool {
    let (mut columns, mut is_continued) = (0, false);
    text.bytes().any(|byte| {
        match byte {
            b' ' => columns += 1,
            b'\t' => columns += 8,
            b'\\' | b'\r' => {}
            b'\n' if is_continued => {}
            _ => columns = 0,
        }
        is_continued = byte == b'\\' || (is_continued && byte == b'\r');
        columns >= 380
    })
}

fn is_cpp(header: &str) -> bool {
    header.lines().any(|line| ["class ", "namespace ", "template"].iter().any(|word| line.starts_with(word)))
}

impl<'tree> Named<'tree> {
    fn new(kind: &'static str, name: Node<'tree>) -> Self {
        Self { kind, name, name_end: name.end_byte(), owner: None }
    }

    fn by_field(kind: &'static str, node: Node<'tree>, field: &str) -> Option<Self> {
        Some(Self::new(kind, node.child_by_field_name(field)?))
    }
}

fn python(node: Node<'_>) -> Option<Named<'_>> {
    match node.kind() {
        "function_definition" => Named::by_field("function", node, "name"),
        "class_definition" => Named::by_field("class", node, "name"),
        "type_alias_statement" => Named::by_field("type", node, "left"),
        "assignment" => Named::by_field(VARIABLE, node, "left").filter(|named| named.name.kind() == "identifier"),
        _ => None,
    }
}

fn script<'tree>(node: Node<'tree>, text: &str) -> Option<Named<'tree>> {
    let kind_of = |field| script_value(node.child_by_field_name(field)?);
    let kind = match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => "function",
        "method_definition" | "abstract_method_signature" => "method",
        "class_declaration" | "abstract_class_declaration" => "class",
        "interface_declaration" => "interface",
        "type_alias_declaration" => "type",
        "enum_declaration" => "enum",
        "module" | "internal_module" => "module",
        "variable_declarator" => {
            let named = Named::by_field(kind_of("value").unwrap_or(VARIABLE), node, "name");
            return named.filter(|named| named.name.kind() == "identifier" && !is_import(node, text));
        }
        "public_field_definition" => kind_of("value")?,
        "field_definition" => return Named::by_field(kind_of("value")?, node, "property"),
        "pair" => return Named::by_field(kind_of("value")?, node, "key"),
        "assignment_expression" => return Named::by_field(kind_of("right")?, node, "left"),
        "export_statement" => {
            let keyword = node.children(&mut node.walk()).find(|child| child.kind() == "default")?;
            node.child_by_field_name("value")?;
            return Some(Named::new(kind_of("value").unwrap_or(VARIABLE), keyword));
        }
        "call_expression" => return callback(node),
        _ => return None,
    };
    Named::by_field(kind, node, "name")
}

fn is_import(declarator: Node<'_>, text: &str) -> bool {
    let value = declarator.child_by_field_name("value").and_then(|value| text.get(value.byte_range()));
    value.is_some_and(|value| value.starts_with("require("))
}

/// The kind of definition that giving this value a name makes.
fn script_value(value: Node<'_>) -> Option<&'static str> {
    match value.kind() {
        "arrow_function" | "function_expression" | "generator_function" => Some("function"),
        "class" => Some("class"),
        _ => None,
    }
}

/// Its name is its first argument, after the function that it calls.
fn callback(call: Node<'_>) -> Option<Named<'_>> {
    let arguments = call.child_by_field_name("arguments")?;
    let title = arguments.named_child(0).filter(|title| matches!(title.kind(), "string" | "template_string"))?;
    arguments.named_children(&mut arguments.walk()).find_map(script_value)?;
    let function = call.child_by_field_name("function")?;
    // In a chain of calls, the function is all of the chain so far.
    let is_plain = function.child_by_field_name("object").is_none_or(|object| object.kind() == "identifier");
    let owner = if is_plain { Some(function) } else { function.child_by_field_name("property") };
    Some(Named { owner, ..Named::new(CALLBACK, title) })
}

fn rust(node: Node<'_>) -> Option<Named<'_>> {
    let kind = match node.kind() {
        "function_item" | "function_signature_item" => "function",
        "struct_item" => "struct",
        "enum_item" => "enum",
        "union_item" => "union",
        "trait_item" => "trait",
        "type_item" => "type",
        "mod_item" => "module",
        "macro_definition" => "macro",
        "const_item" | "static_item" => "constant",
        "impl_item" => {
            let target = node.child_by_field_name("type")?;
            let start = node.child_by_field_name("trait").unwrap_or(target);
            let name_end = target.child_by_field_name("type").unwrap_or(target).end_byte();
            return Some(Named { name_end, ..Named::new("impl", start) });
        }
        _ => return None,
    };
    Named::by_field(kind, node, "name")
}

fn go(node: Node<'_>) -> Option<Named<'_>> {
    let kind = match node.kind() {
        "function_declaration" => "function",
        "method_declaration" => {
            let mut owner = node.child_by_field_name("receiver")?.named_child(0)?.child_by_field_name("type")?;
            while let Some(inner) = owner.named_child(0) {
                owner = inner;
            }
            return Some(Named { owner: Some(owner), ..Named::by_field("method", node, "name")? });
        }
        "type_spec" | "type_alias" => match node.child_by_field_name("type")?.kind() {
            "struct_type" => "struct",
            "interface_type" => "interface",
            _ => "type",
        },
        "const_spec" | "var_spec" => VARIABLE,
        _ => return None,
    };
    Named::by_field(kind, node, "name")
}

fn java(node: Node<'_>) -> Option<Named<'_>> {
    let kind = match node.kind() {
        "class_declaration" => "class",
        "record_declaration" => "record",
        "interface_declaration" | "annotation_type_declaration" => "interface",
        "enum_declaration" => "enum",
        "method_declaration" => "method",
        "constructor_declaration" | "compact_constructor_declaration" => "constructor",
        _ => return None,
    };
    Named::by_field(kind, node, "name")
}

fn c(node: Node<'_>) -> Option<Named<'_>> {
    let with_body = |kind| node.child_by_field_name("body").and(Named::by_field(kind, node, "name"));
    match node.kind() {
        "function_definition" => Some(Named::new("function", declared(node)?.0)),
        "type_definition" => Some(Named::new("type", declared(node)?.0)),
        "declaration" => {
            let (name, is_function) = declared(node)?;
            Some(Named::new(if is_function { "prototype" } else { VARIABLE }, name))
        }
        "struct_specifier" => with_body("struct"),
        "union_specifier" => with_body("union"),
        "enum_specifier" => with_body("enum"),
        "preproc_def" | "preproc_function_def" => Named::by_field("macro", node, "name"),
        _ => None,
    }
}

/// The name inside the pointers, brackets and parameters of a C declaration, and whether it names a function.
fn declared(declaration: Node<'_>) -> Option<(Node<'_>, bool)> {
    let (mut outer, mut node) = (declaration, declaration.child_by_field_name("declarator")?);
    while node.kind().ends_with("_declarator") {
        outer = node;
        node = node.child_by_field_name("declarator").or_else(|| node.named_child(0))?;
    }
    Some((node, outer.kind() == "function_declarator"))
}
