//! What every layer uses: errors, diagnostics, decoding, JSON, schemas, the meter, digests and workers.

mod decode;
mod diagnostic;
mod digest;
mod error_report;
mod failure;
pub mod json;
mod meter;
mod refusal;
mod schema;
pub(crate) mod suggest;
mod text;
mod visible;
pub(crate) mod wildcard;
mod workers;

pub(crate) use decode::{BOM, decode_slice};
pub use decode::{Decoder, NotText, decode, without_bom};
pub use diagnostic::{Diagnostic, Severity};
pub use digest::digest;
pub use error_report::{ErrorCode, ErrorReport};
pub use failure::{AgentError, EffectError, Failure, HistoryError, Identity, NoPlan, failed_teardown, panicked};
pub(crate) use meter::{Meter, encoded_len, escaped_len};
pub use refusal::{Refusal, RefusalKind};
pub use schema::{Schema, Violation};
pub(crate) use text::abridged;
pub use text::{both_ends, fence_around, fenced};
pub use visible::visible;
pub use workers::{SMALL_INPUT, Spawner, Workers};
