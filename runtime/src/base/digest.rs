//! The one digest of histories and vocabularies.

use sha2::{Digest, Sha256};

/// 128 bits of SHA-256 over the parts, each behind its length, in hexadecimal.
pub fn digest<'a, P: AsRef<[u8]> + ?Sized + 'a>(parts: impl IntoIterator<Item = &'a P>) -> String {
    let mut hash = Sha256::new();
    for part in parts.into_iter().map(P::as_ref) {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    let first_half = hash.finalize()[..16].iter().fold(0, |number, byte| number << 8 | u128::from(*byte));
    format!("{first_half:032x}")
}
