//! The embedded JavaScript engine. It starts on first use, runs on the workers, and holds no thread in between.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rquickjs::{Context, Function, Object, Promise, Runtime};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::handle::{Handle, lock};
use super::isolation::{Isolation, Scopes};
use super::value::{Data, Value, is_small};
use crate::base::{Failure, Workers};

const MEMORY_LIMIT: usize = 512 << 20;
/// The engine checks its own depth against this, and must be given that much and some to spare.
const STACK_LIMIT: usize = 1 << 20;
/// No identifier can spell this, so authored code does not meet it.
const BRIDGE: &str = "xmd bridge";

/// The functions of `bridge.js`.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Helper {
    Expression,
    Block,
    Interpolate,
    InterpolateExactly,
    IsList,
    Copy,
    Items,
    DeeplyEqual,
    Describe,
}

pub(super) type Draws = Vec<(f64, u64)>;

pub(super) struct Reply {
    /// The values, or what was thrown.
    pub outcome: Result<Vec<Value>, String>,
    pub draws: Draws,
    /// The texts that it made of `undefined` or of an object, and the long digits that it read as JSON.
    pub made: Vec<String>,
}

pub(super) struct Engine {
    pub isolation: Isolation,
    machine: Arc<Mutex<Machine>>,
    workers: Workers,
}

impl Engine {
    pub fn new(workers: Workers) -> Self {
        Self { isolation: Isolation::default(), machine: Arc::default(), workers }
    }

    /// Dropping the future interrupts the JavaScript.
    pub async fn call(&self, helper: Helper, values: Vec<Value>, draws: Draws) -> Result<Reply, Failure> {
        let interrupt = Interrupt(Arc::default());
        let (machine, interrupted) = (self.machine.clone(), interrupt.0.clone());
        let scopes = self.isolation.scopes();
        let call = move || lock(&machine).call(helper, &values, draws, scopes, interrupted);
        self.workers.run(|| stacker::maybe_grow(STACK_LIMIT * 3 / 2, STACK_LIMIT * 2, call)).await
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Freeing a large heap is slow work too.
        let machine = self.machine.clone();
        self.workers.start(move || lock(&machine).context = None);
    }
}

struct Interrupt(Arc<AtomicBool>);

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[derive(Default)]
struct Machine {
    context: Option<Context>,
    released: Arc<Mutex<Vec<i64>>>,
    /// Twins count down from zero, since the bridge numbers its own values upward.
    last_twin: i64,
}

#[derive(Serialize)]
struct Request<'a> {
    helper: Helper,
    twins: Vec<Twin<'a>>,
    values: Vec<Sent<'a>>,
    released: Vec<i64>,
    draws: Draws,
    scopes: Scopes,
}

/// The text of a request. What could not fit into the engine is refused before it fills our own memory.
#[derive(Default)]
struct RequestText(Vec<u8>);

impl io::Write for RequestText {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // The engine holds both the text and what it parses from it.
        if self.0.len() + bytes.len() > MEMORY_LIMIT / 2 || self.0.try_reserve(bytes.len()).is_err() {
            let limit = MEMORY_LIMIT >> 20;
            return Err(io::Error::other(format!(
                "these values do not fit into JavaScript's {limit} MiB of memory: cut them down in a command first"
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// How the engine makes its copy of a value, which it then holds.
#[derive(Serialize)]
#[serde(untagged)]
enum Twin<'a> {
    Whole { held: i64, json: &'a Json },
    Part { held: i64, whole: i64, key: String },
}

/// The twins that one call makes. They count only once it has succeeded.
#[derive(Default)]
struct NewTwins<'a> {
    sent: Vec<Twin<'a>>,
    handles: HashMap<*const Data, (Arc<Data>, Handle)>,
}

#[derive(Serialize, Default)]
struct Sent<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held: Option<i64>,
}

#[derive(Deserialize)]
struct Received {
    #[serde(default)]
    values: Vec<serde_json::Map<String, Json>>,
    thrown: Option<String>,
    draws: Draws,
    made: Vec<String>,
}

impl Machine {
    fn call(
        &mut self,
        helper: Helper,
        values: &[Value],
        draws: Draws,
        scopes: Scopes,
        interrupted: Arc<AtomicBool>,
    ) -> Reply {
        let mut twins = NewTwins::default();
        let values = values.iter().map(|value| self.encode(value, &mut twins)).collect();
        let released = std::mem::take(&mut *lock(&self.released));
        let request = Request { helper, twins: twins.sent, values, released, draws, scopes };
        let mut text = RequestText::default();
        let received = serde_json::to_writer(&mut text, &request)
            .map_err(|error| error.to_string())
            .and_then(|()| String::from_utf8(text.0).map_err(|error| error.to_string()))
            .and_then(|request| self.exchange(request, interrupted))
            .and_then(|reply| {
                serde_json::from_str(&reply).map_err(|error| format!("the result cannot be read: {error}"))
            });
        match received {
            Ok(Received { values, thrown: None, draws, made }) => {
                twins.handles.into_values().for_each(|(data, twin)| drop(data.twin.set(twin)));
                Reply { outcome: Ok(values.into_iter().map(|wire| self.decode(wire)).collect()), draws, made }
            }
            Ok(Received { thrown: Some(thrown), draws, made, .. }) => Reply { outcome: Err(thrown), draws, made },
            Err(reason) => Reply { outcome: Err(reason), draws: Vec::new(), made: Vec::new() },
        }
    }

    fn exchange(&mut self, request: String, interrupted: Arc<AtomicBool>) -> Result<String, String> {
        let context = match &mut self.context {
            Some(context) => context,
            empty => empty.insert(start().map_err(|error| format!("the JavaScript engine did not start: {error}"))?),
        };
        context.runtime().set_interrupt_handler(Some(Box::new(move || interrupted.load(Ordering::Relaxed))));
        let reply = context.with(|context| {
            context.globals().get::<_, Function<'_>>(BRIDGE)?.call::<_, Promise<'_>>((request,))?.finish()
        });
        // The bridge catches all that can be caught, and nobody hears of an interruption.
        reply.map_err(|error| match error {
            rquickjs::Error::WouldBlock => "it awaits a promise that nothing will settle".into(),
            _ => format!("JavaScript ran out of its {} MiB of memory", MEMORY_LIMIT >> 20),
        })
    }

    fn encode<'a>(&mut self, value: &'a Value, twins: &mut NewTwins<'a>) -> Sent<'a> {
        let data = match value {
            Value::Undefined => return Sent::default(),
            Value::Script(handle) => return Sent { json: None, held: Some(handle.id) },
            Value::Json(data) => data,
        };
        let json = data.original();
        if is_small(json) {
            return Sent { json: Some(json), held: None };
        }
        let twin_of = |data: &Arc<Data>, twins: &NewTwins<'_>| {
            data.twin.get().or_else(|| twins.handles.get(&Arc::as_ptr(data)).map(|(_, twin)| twin)).map(|twin| twin.id)
        };
        // A text has no identity, so it can go without the value that it is a member of.
        let wholes = std::iter::successors(Some(data), |part| {
            part.whole().map(|(whole, _)| whole).filter(|_| !json.is_string())
        });
        if let Some(outermost) = wholes.take_while(|whole| twin_of(whole, twins).is_none()).last() {
            self.make_twins(outermost, twins);
        }
        Sent { json: None, held: twin_of(data, twins) }
    }

    /// A value goes over with all the views of it, before any code can have moved their members.
    fn make_twins<'a>(&mut self, data: &'a Arc<Data>, twins: &mut NewTwins<'a>) {
        let mut pending = vec![(data.clone(), self.new_twin())];
        twins.sent.push(Twin::Whole { held: self.last_twin, json: data.original() });
        while let Some((data, whole)) = pending.pop() {
            for part in data.parts() {
                let (held, key) = (self.new_twin(), part.whole().map(|(_, key)| key.to_owned()).unwrap_or_default());
                twins.sent.push(Twin::Part { held, whole, key });
                pending.push((part, held));
            }
            twins.handles.insert(Arc::as_ptr(&data), (data, self.handle(whole, true)));
        }
    }

    fn new_twin(&mut self) -> i64 {
        self.last_twin -= 1;
        self.last_twin
    }

    fn decode(&self, mut wire: serde_json::Map<String, Json>) -> Value {
        match (wire.swap_remove("json"), wire.get("held").and_then(Json::as_i64)) {
            (Some(json), _) => json.into(),
            (None, Some(id)) => Value::Script(Arc::new(self.handle(id, wire.get("truthy") == Some(&Json::Bool(true))))),
            (None, None) => Value::Undefined,
        }
    }

    fn handle(&self, id: i64, is_truthy: bool) -> Handle {
        Handle { id, is_truthy, released: self.released.clone() }
    }
}

fn start() -> rquickjs::Result<Context> {
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(MEMORY_LIMIT);
    runtime.set_max_stack_size(STACK_LIMIT);
    let context = Context::full(&runtime)?;
    context.with(|context| {
        let isolation: Object<'_> = context.eval(include_str!("isolation.js"))?;
        let bridge: Function<'_> = context.eval::<Function<'_>, _>(include_str!("bridge.js"))?.call((isolation,))?;
        context.globals().prop(BRIDGE, rquickjs::object::Property::from(bridge))
    })?;
    Ok(context)
}

#[cfg(test)]
mod tests;
