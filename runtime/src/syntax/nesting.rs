//! Pairs openers with closers and builds the tree. A tag with no partner is text.

use std::collections::HashMap;

use super::doubts::Doubt;
use super::scanner::Token;
use super::tag::{TagError, name_at};
use super::{BrokenTag, Element, Node, Problem, Span};

const MAX_ELEMENT_DEPTH: usize = 256;

pub(super) fn nest(
    text: &str,
    start: usize,
    tokens: Vec<Token>,
    doubts: &mut Vec<Doubt>,
) -> Result<Vec<Node>, Problem> {
    let paired = pair(text, &tokens);
    let mut tree = Tree { nodes: Vec::new(), open: Vec::new(), text_from: start };
    let element = |tag: Span, attributes| {
        let name = name_at(text, tag.start + 1).of(text).to_owned();
        Element { name, span: tag, tag, attributes, children: None, first_fence: None }
    };
    let mut unpaired_opener = None;
    for (token, is_paired) in tokens.into_iter().zip(paired) {
        match token {
            Token::BareOpener(tag) if is_paired => tree.open(element(tag, Vec::new()))?,
            Token::Opener(opener) if is_paired => tree.open(element(opener.tag, opener.attributes))?,
            Token::Opener(opener) if opener.self_closing => {
                tree.push(Node::Element(Box::new(element(opener.tag, opener.attributes))));
            }
            Token::Opener(opener) => {
                let (start, fault) = (opener.tag.start, TagError::Unclosed);
                tree.push(Node::Broken(Box::new(BrokenTag { start, name: name_at(text, start + 1), fault })));
            }
            Token::Closer { name, end } if is_paired => tree.close(Span::new(name.start - 2, end)),
            Token::Block(block) => tree.push(Node::Block(block)),
            Token::FirstFence(fence) => {
                if let Some((element, _)) = tree.open.last_mut() {
                    element.first_fence.get_or_insert(fence);
                }
            }
            Token::Broken(tag) => tree.push(Node::Broken(tag)),
            Token::BareOpener(_) if looks_generic(text, &token) => {}
            Token::BareOpener(tag) => {
                let name = name_at(text, tag.start + 1);
                doubts.extend(stands_alone(text, tag).then_some(Doubt::LoneOpener(name)));
                unpaired_opener = Some(name);
            }
            Token::Closer { name, .. } => doubts.push(Doubt::StrayCloser { name, opener: unpaired_opener }),
        }
    }
    tree.skip(Span::new(text.len(), text.len()));
    Ok(tree.nodes)
}

#[derive(Default)]
struct Tally {
    /// Openers less closers, over the whole text.
    surplus: isize,
    open: usize,
}

/// Tells for each token whether it has a partner. A closer takes the nearest opener of its name.
fn pair(text: &str, tokens: &[Token]) -> Vec<bool> {
    let opened_name = |token: &Token| match token {
        Token::BareOpener(tag) => Some(name_at(text, tag.start + 1).of(text)),
        Token::Opener(opener) if !opener.self_closing => Some(name_at(text, opener.tag.start + 1).of(text)),
        _ => None,
    };
    let mut tallies = HashMap::<&str, Tally>::new();
    for token in tokens {
        if let Token::Closer { name, .. } = token {
            tallies.entry(name.of(text)).or_default().surplus -= 1;
        }
    }
    for name in tokens.iter().filter_map(opened_name) {
        tallies.entry(name).and_modify(|tally| tally.surplus += 1);
    }

    let mut paired = vec![false; tokens.len()];
    let mut stack = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if let Some((name, tally)) = opened_name(token).and_then(|name| Some((name, tallies.get_mut(name)?))) {
            // `Arc<File>` inside `<File path="…">` must not take the one closer that there is.
            if tally.open > 0 && tally.surplus > 0 && looks_generic(text, token) {
                tally.surplus -= 1;
            } else {
                tally.open += 1;
                stack.push((index, name));
            }
        } else if let Token::Closer { name, .. } = token
            && tallies[name.of(text)].open > 0
        {
            while let Some((opener, opened)) = stack.pop() {
                tallies.entry(opened).and_modify(|tally| tally.open -= 1);
                if opened == name.of(text) {
                    (paired[opener], paired[index]) = (true, true);
                    break;
                }
            }
        }
    }
    paired
}

fn looks_generic(text: &str, token: &Token) -> bool {
    matches!(token, Token::BareOpener(tag) if text[..tag.start].ends_with(|last: char| last.is_alphanumeric() || last == ':'))
}

fn stands_alone(text: &str, tag: Span) -> bool {
    let is_line_end = |next: Option<char>| next.is_none_or(|next| matches!(next, '\n' | '\r'));
    is_line_end(text[..tag.start].trim_end_matches([' ', '\t']).chars().next_back())
        && is_line_end(text[tag.end..].trim_start_matches([' ', '\t']).chars().next())
}

struct Tree {
    /// The children so far of the innermost open element.
    nodes: Vec<Node>,
    /// Each open element, with the siblings before it.
    open: Vec<(Element, Vec<Node>)>,
    text_from: usize,
}

impl Tree {
    /// Keeps the text before `span` and steps over it.
    fn skip(&mut self, span: Span) {
        if self.text_from < span.start {
            self.nodes.push(Node::Text(Span::new(self.text_from, span.start)));
        }
        self.text_from = span.end;
    }

    fn push(&mut self, node: Node) {
        self.skip(node.span());
        self.nodes.push(node);
    }

    fn open(&mut self, element: Element) -> Result<(), Problem> {
        if self.open.len() == MAX_ELEMENT_DEPTH {
            return Err(Problem::new(
                "limit",
                element.tag,
                format!("elements nest more than {MAX_ELEMENT_DEPTH} deep"),
            )
            .hint("move the inner part into a component"));
        }
        self.skip(element.tag);
        self.open.push((element, std::mem::take(&mut self.nodes)));
        Ok(())
    }

    fn close(&mut self, closer: Span) {
        self.skip(closer);
        if let Some((mut element, siblings)) = self.open.pop() {
            element.children = Some(std::mem::replace(&mut self.nodes, siblings));
            element.span.end = closer.end;
            self.nodes.push(Node::Element(Box::new(element)));
        }
    }
}
