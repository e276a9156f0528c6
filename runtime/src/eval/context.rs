//! A place in a running document, and the rendering of nodes there.

use std::cell::RefCell;

use serde_json::Value as Json;

use super::altered::no_exact_text;
use super::builtins::Answers;
use super::invoke::Invocation;
use super::isolation::{Entered, ScopeKind};
use super::run::Run;
use super::stack::Deep;
use super::{Scope, Stop};
use crate::check::Unit;
use crate::protocol::{Directory, World};
use crate::syntax::template::{self, Piece};
use crate::syntax::{Node, Source, Span};

/// 64 components of 256 elements each, twice over for content. Content that is passed on can double the depth at
/// every component, which only this stops.
const MAX_NESTING: usize = 2 * 64 * 256;
/// Text that is captured stays in memory, and a command or a loop may never stop adding to it.
const MAX_CAPTURE_BYTES: usize = 1 << 30;
/// Writing, quoting or recording a captured text copies it, so there must be room for this many copies.
const SPARE_COPIES: usize = 3;
/// Each time that a capture has grown by this much, that room is looked for again.
const CAPTURE_STRIDE: usize = 16 << 20;

/// Everything that surrounds a node. An element changes it for its children by making a copy.
#[derive(Clone, Copy)]
pub struct RenderContext<'a> {
    pub run: &'a Run<'a>,
    pub unit: &'a Unit,
    pub props: &'a Json,
    pub scope: &'a Scope<'a>,
    pub sink: Sink<'a>,
    /// Who invoked this document, unless it is the root.
    pub invocation: Option<&'a Invocation<'a>>,
    pub directory: &'a Directory,
    pub answers: Option<&'a Answers<'a>>,
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub prints_errors: bool,
    pub nesting: usize,
}

/// Where rendered text goes.
#[derive(Clone, Copy)]
pub enum Sink<'a> {
    Print,
    Drop,
    Keep(&'a RefCell<String>),
}

impl<'a> RenderContext<'a> {
    pub fn source(self) -> &'a Source {
        &self.unit.document.source
    }

    /// The world, for a step that the node at `span` is about to take.
    pub async fn world_at(self, span: Span) -> &'a dyn World {
        let invocations = std::iter::successors(self.invocation, |invocation| invocation.caller.invocation);
        let in_root = invocations.last().map_or(span, |outermost| outermost.element.span);
        let world = self.run.world().await;
        world.reach_line(self.run.program.document().source.position(in_root.start).0);
        world
    }

    /// Sends the text elsewhere. An error then fails the whole, instead of being printed where nobody looks.
    pub fn diverted(self, sink: Sink<'a>) -> Self {
        Self { sink, prints_errors: false, ..self }
    }

    /// Opens a scope for JavaScript's own state, until the result is dropped.
    pub fn enter(self, kind: ScopeKind) -> Entered<'a> {
        self.run.engine().isolation.enter(kind)
    }

    pub async fn emit(self, text: &str) -> Result<(), Stop> {
        match self.sink {
            Sink::Print => self.run.print(text).await,
            Sink::Keep(kept) => capture(&mut kept.borrow_mut(), text)?,
            Sink::Drop => {}
        }
        Ok(())
    }

    pub fn render(self, nodes: impl IntoIterator<Item = &'a Node> + 'a) -> Deep<'a, Result<(), Stop>> {
        Deep::new(async move {
            if self.nesting == MAX_NESTING {
                return Err(Stop::raise("limit", format!("elements and content nest more than {MAX_NESTING} deep")));
            }
            let context = Self { nesting: self.nesting + 1, ..self };
            // A loop with no effect in it must still let deadlines and other invocations through.
            self.give_way().await;
            for node in nodes {
                self.give_way().await;
                match context.node(node).await {
                    Err(Stop::Error(error)) if context.prints_errors => {
                        context.emit(&format!("<!-- ERROR: {} -->", error.message.replace("-->", "--&gt;"))).await?;
                    }
                    other => other?,
                }
            }
            Ok(())
        })
    }

    /// Coming back from a yield descends through every level, so the deeper the place, the rarer the yield.
    async fn give_way(self) {
        let steps = &self.run.steps;
        steps.set(steps.get() + 1);
        if steps.get() > self.nesting / 64 {
            steps.set(0);
            tokio::task::consume_budget().await;
        }
    }

    async fn node(self, node: &'a Node) -> Result<(), Stop> {
        if self.is_preflight_due() {
            Box::pin(self.preflight(node)).await?;
        }
        let (rendered, span) = match node {
            Node::Text(span) => (self.prose(*span).await, *span),
            Node::Element(element) => (self.element(element).await, element.tag),
            Node::Block(block) => (Box::pin(self.block(block)).await, block.head),
            Node::Broken(tag) => (self.raise_deferred(tag.name), node.span()),
        };
        rendered.map_err(|stop| stop.placed(self.source(), span))
    }

    /// Raises the problem, if any, that the check left to run time for the node at `span`.
    pub fn raise_deferred(self, span: Span) -> Result<(), Stop> {
        self.unit.deferred.get(&span.start).map_or(Ok(()), |problem| Err(Stop::at(self.source(), problem.clone())))
    }

    async fn prose(self, span: Span) -> Result<(), Stop> {
        self.raise_deferred(span)?;
        self.text(&self.source()[span], self.must_be_exact(span.start)).await
    }

    /// `is_exact` says that it may end in a file, a path or a command.
    pub async fn text(self, text: &str, is_exact: bool) -> Result<(), Stop> {
        let declared = |root: &'a Json, name: &str, path: &str| {
            if is_exact && !template::has_exact_text(root, path.split('.')) {
                return Err(no_exact_text(&format!("{{{name}.{path}}}")));
            }
            Ok(template::declared_text(root, path))
        };
        for piece in template::in_prose(text) {
            self.give_way().await;
            let bound;
            let text = match piece {
                Piece::Text(text) if is_exact => self.source().with_lf(text),
                Piece::Text(text) => text.into(),
                Piece::Meta(path) => declared(&self.unit.document.declarations.meta, "meta", path)?,
                Piece::Prop(path) => declared(self.props, "props", path)?,
                Piece::Binding(reference) => {
                    bound = self.scope.get(reference.root());
                    Box::pin(self.interpolate(bound.as_ref(), reference, is_exact)).await?.unwrap_or(reference.0.into())
                }
            };
            self.emit(&text).await?;
        }
        Ok(())
    }
}

fn capture(kept: &mut String, text: &str) -> Result<(), Stop> {
    let needed = kept.len() + text.len();
    let excess = if needed > MAX_CAPTURE_BYTES {
        "more than 1 GiB of text"
    } else if !make_room(kept, needed) {
        "more text than fits into memory"
    } else {
        kept.push_str(text);
        return Ok(());
    };
    Err(Stop::raise("limit", format!("{excess} was captured: let it print, or send it to a file from the command")))
}

/// Running out of memory in the usual way would end the whole process, with nothing torn down.
fn make_room(kept: &mut String, needed: usize) -> bool {
    let capacity = needed.max(kept.capacity() * 2).min(MAX_CAPTURE_BYTES);
    if needed > kept.capacity() && kept.try_reserve_exact(capacity - kept.len()).is_err() {
        return false;
    }
    // The memory is never touched, so asking costs little. `black_box` keeps the request from being optimised away.
    let mut spare = Vec::<u8>::new();
    needed / CAPTURE_STRIDE == kept.len() / CAPTURE_STRIDE
        || std::hint::black_box(&mut spare).try_reserve_exact(needed.saturating_mul(SPARE_COPIES)).is_ok()
}
