//! One run of a program: what all of its documents share.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::altered::Substitutes;
use super::engine::Engine;
use super::{RenderContext, Stop};
use crate::base::{EffectError, Failure, Workers};
use crate::catalog::Vocabulary;
use crate::check::Program;
use crate::plan::RoundSettings;
use crate::protocol::{Directory, Event, Id, Profile, World};

/// Printed text waits for the next effect, or until there is this much of it.
const PRINT_BYTES: usize = 64 << 10;

/// What the host decides for a run.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub profile: Option<Arc<Profile>>,
    pub exec_timeout: Option<Duration>,
    pub fetch_timeout: Option<Duration>,
    pub runs_tests: bool,
    pub verbose: bool,
    /// For the first prompt of each `<Plan>`.
    pub notes: Option<Arc<str>>,
    /// For a `<Plan>` that is a round of a task.
    pub round: Option<RoundSettings>,
}

/// How a run ended well.
#[derive(Debug, Default)]
pub struct Completion {
    /// What it returned, if it declares a value.
    pub value: Option<Json>,
    /// Whether it ended at a `<Replan />`.
    pub replans: bool,
}

/// The vocabulary, loaded when it is first asked for. Most runs never need it.
#[async_trait(?Send)]
pub trait LazyVocabulary {
    async fn get(&self) -> Result<Arc<Vocabulary>, Failure>;
}

/// Runs a program that passed its check.
///
/// Dropping the future stops it; what it started is the actors' to end.
pub async fn run(
    program: &Arc<Program>,
    props: Json,
    settings: &Settings,
    world: &dyn World,
    vocabulary: &dyn LazyVocabulary,
    workers: &Workers,
) -> Result<Completion, Failure> {
    let run = Run {
        program,
        props: &props,
        awaits_preflight: Cell::new(program.changes_files),
        settings,
        workers,
        world,
        vocabulary,
        engine: OnceCell::new(),
        substitutes: Substitutes::default(),
        unprinted: RefCell::default(),
        last_id: Cell::new(0),
        steps: Cell::new(0),
        held: RefCell::default(),
        conversations: RefCell::default(),
    };
    let ending = match RenderContext::run_root(&run).await {
        Ok(value) => Ok(Completion { value, replans: false }),
        Err(Stop::Break) => Ok(Completion::default()),
        Err(Stop::Replan) => Ok(Completion { value: None, replans: true }),
        Err(Stop::Error(diagnostic)) => Err(Failure::Document(vec![*diagnostic])),
        Err(Stop::Raised { message, .. }) => Err(Failure::Unexpected(message)),
        Err(Stop::Terminal(failure)) => Err(failure),
    };
    run.flush().await;
    ending
}

pub struct Run<'a> {
    pub program: &'a Arc<Program>,
    /// The root's.
    pub props: &'a Json,
    pub(super) awaits_preflight: Cell<bool>,
    pub settings: &'a Settings,
    pub workers: &'a Workers,
    world: &'a dyn World,
    pub vocabulary: &'a dyn LazyVocabulary,
    engine: OnceCell<Engine>,
    pub(super) substitutes: Substitutes,
    unprinted: RefCell<String>,
    last_id: Cell<Id>,
    /// Taken since the last chance to yield.
    pub(super) steps: Cell<usize>,
    /// Commands and temporary directories that are yet to be released, oldest first.
    held: RefCell<Vec<Id>>,
    conversations: RefCell<Vec<(ConversationKey, Id)>>,
}

/// Prompts with the same agent, session and directory share a conversation.
pub type ConversationKey = (Option<String>, Option<String>, Directory);

impl<'a> Run<'a> {
    pub(super) fn engine(&self) -> &Engine {
        self.engine.get_or_init(|| Engine::new(self.workers.clone()))
    }

    /// The world, once all the text before this point has been printed.
    pub async fn world(&self) -> &'a dyn World {
        self.flush().await;
        self.world
    }

    pub(super) fn is_replaying(&self) -> bool {
        self.world.is_replaying()
    }

    pub(super) async fn print(&self, mut text: &str) {
        while self.unprinted.borrow().len() + text.len() >= PRINT_BYTES {
            let (now, later) = text.split_at(text.floor_char_boundary(PRINT_BYTES));
            self.unprinted.borrow_mut().push_str(now);
            self.flush().await;
            text = later;
        }
        self.unprinted.borrow_mut().push_str(text);
    }

    pub(super) async fn flush(&self) {
        let text = self.unprinted.take();
        if !text.is_empty() {
            self.world.report(Event::Output(text)).await;
        }
    }

    pub fn new_id(&self) -> Id {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get()
    }

    /// Marks the present, so that what is started after it can be ended.
    pub fn mark(&self) -> Id {
        self.last_id.get()
    }

    pub fn hold(&self, id: Id) {
        self.held.borrow_mut().push(id);
    }

    /// Forgets something that has ended by itself.
    pub fn let_go(&self, id: Id) {
        self.held.borrow_mut().retain(|held| *held != id);
    }

    /// Releases what has been held since `mark`, newest first. The body's own error comes before any of theirs.
    pub async fn release_since<T>(&self, mark: Id, mut body: Result<T, Stop>) -> Result<T, Stop> {
        while !matches!(body, Err(Stop::Terminal(_))) {
            let Some(id) = self.held.borrow_mut().pop_if(|id| *id > mark) else { break };
            match self.world().await.release(id).await {
                Err(EffectError::Terminal(failure)) => return Err(failure.into()),
                Err(refused) if matches!(body, Ok(_) | Err(Stop::Break | Stop::Replan)) => body = Err(refused.into()),
                _ => {}
            }
        }
        body
    }

    pub fn conversation(&self, key: ConversationKey) -> Id {
        let mut conversations = self.conversations.borrow_mut();
        let known = conversations.iter().find(|(known, _)| *known == key).map(|(_, id)| *id);
        known.unwrap_or_else(|| conversations.push_mut((key, self.new_id())).1)
    }

    pub async fn end_conversations(&self, mut chosen: impl FnMut(Id) -> bool) -> Result<(), Failure> {
        let ended: Vec<_> = self.conversations.borrow_mut().extract_if(.., |(_, id)| chosen(*id)).collect();
        for (_, id) in ended {
            self.world().await.end_conversation(id).await?;
        }
        Ok(())
    }
}
