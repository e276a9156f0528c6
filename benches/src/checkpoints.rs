//! Checkpoints in a large repository.

use std::path::Path;

use crate::Result;

pub fn checkpoint(_xmd: &Path) -> Result {
    Err("this row is not written yet".into())
}
