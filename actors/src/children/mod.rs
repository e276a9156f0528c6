//! The Supervisor's children, and the protocol by which it tears them down.

mod agent;
mod evaluator;
mod executor;
mod journal;
mod messages;
mod permissions;
mod reader;
mod teardown;

pub use agent::AgentActor;
pub use evaluator::{Closing, Evaluator, RequestWorld, Root};
pub use executor::Executor;
pub use journal::{GateOnly, Journal, JournalHandle};
pub use messages::{
    CheckOrder, CheckRun, ControlMessage, ProcessMessage, ReadMessage, Recipients, Reply, TurnMessage, WriteMessage,
    ask,
};
pub use reader::Reader;
pub use teardown::{Cancel, Child, Reason, TEARDOWN, Work, tear_down_all};
