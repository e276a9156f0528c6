//! Records, the secret gate in front of them, and replay. `docs/history.md` specifies the format.

mod chain;
mod entry;
mod format;
mod gate;
mod identity;
mod ledger;
mod load;
mod output;
mod record;
mod recorder;
mod replay;
mod resumption;

pub use chain::Chain;
pub use entry::{Entry, Journal, Publish};
pub use identity::{Identities, StreamKind};
pub use load::{Loaded, load};
pub use recorder::{Gating, Recorder, RecorderOptions, Recording};
pub use replay::Replay;

/// The version of the record format.
const FORMAT: u64 = 1;
