//! The decoder, under the names that the readers of files know it by.

pub use crate::base::{Decoder, NotText, decode};
