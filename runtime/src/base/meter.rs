//! Counts the bytes of an encoded result as they are produced, so that a bound costs no more memory than itself.

use super::{Refusal, RefusalKind};

/// The bytes that a result may still take. A copy meters one read on trial, without charging the original.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Meter {
    bound: Option<usize>,
    used: usize,
}

impl Meter {
    /// `None` is no bound.
    pub fn new(bound: Option<usize>) -> Self {
        Self { bound, used: 0 }
    }

    /// Charges for bytes of JSON syntax.
    pub fn charge(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.used = self.used.saturating_add(bytes);
        match self.bound {
            Some(bound) if self.used > bound => {
                Err(Refusal::new(RefusalKind::Overflow, format!("the result would pass its bound of {bound} bytes")))
            }
            _ => Ok(()),
        }
    }

    /// Charges for `text` as it stands between the quotes of a JSON string.
    pub fn charge_text(&mut self, text: &str) -> Result<(), Refusal> {
        match self.bound {
            // Escaping never shortens, so text that is too long as it is need not be walked.
            Some(bound) if text.len() > bound => self.charge(text.len()),
            Some(_) => self.charge(escaped_len(text)),
            None => Ok(()),
        }
    }

    /// Charges for the compact JSON of `value`, without keeping it.
    pub(crate) fn charge_encoded(&mut self, value: &impl serde::Serialize) -> Result<(), Refusal> {
        if self.bound.is_some() { self.charge(encoded_len(value)) } else { Ok(()) }
    }

    /// The bytes that are left, if there is a bound.
    pub(crate) fn room(&self) -> Option<usize> {
        self.bound.map(|bound| bound.saturating_sub(self.used))
    }

    /// Takes back a [`charge_text`](Self::charge_text).
    pub(crate) fn refund_text(&mut self, text: &str) {
        if self.bound.is_some() {
            self.used -= escaped_len(text);
        }
    }
}

/// The length of a value's compact JSON.
pub fn encoded_len(value: &impl serde::Serialize) -> usize {
    let mut counter = ByteCounter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

struct ByteCounter(usize);

impl std::io::Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The length of `text` between the quotes of a JSON string.
pub fn escaped_len(text: &str) -> usize {
    // With no branch, and with sums that fit in a byte, the compiler takes many bytes at a time.
    let extra = |byte: &u8| {
        let is_escaped = (*byte < 0x20) | (*byte == b'"') | (*byte == b'\\');
        let has_no_letter = (*byte < 0x08) | (*byte == 0x0b) | (0x0e..0x20).contains(byte);
        u8::from(is_escaped) + 4 * u8::from(has_no_letter)
    };
    text.len() + text.as_bytes().chunks(32).map(|chunk| usize::from(chunk.iter().map(extra).sum::<u8>())).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn the_meter_agrees_with_the_encoder(text in "[\\x00-\\x7fé🚢\u{2028}]{0,80}") {
            let encoded = serde_json::to_string(&text).unwrap().len() - 2;
            prop_assert!(Meter::new(Some(encoded)).charge_text(&text).is_ok());
            if let Some(one_less) = encoded.checked_sub(1) {
                prop_assert!(Meter::new(Some(one_less)).charge_text(&text).is_err());
            }
        }
    }
}
