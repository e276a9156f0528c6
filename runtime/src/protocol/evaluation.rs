//! The result of evaluating generated text, and its one encoding.

use serde::{Deserialize, Serialize};

use crate::base::{Meter, Refusal};
use crate::files::{Excerpt, Match};

/// The version of the encoding below. A history recorded under another is stale.
pub const CAPTURE_FORMAT: u32 = 1;

/// What generated text found and rendered. Its compact JSON is what an agent receives and what a bound counts.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// One for each read, in order, captured or not.
    pub observations: Vec<Observation>,
    /// The rendered text.
    pub output: String,
}

/// What one read found.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "name", content = "value")]
#[non_exhaustive]
pub enum Observation {
    /// The text of a file.
    #[serde(with = "text_alone")]
    File(Excerpt),
    /// The paths that matched.
    Glob(Vec<String>),
    /// The lines that matched.
    Grep(Vec<Match>),
    /// Documentation.
    Syntax(String),
}

impl Evaluation {
    /// Roughly its size in bytes.
    pub(crate) fn weight(&self) -> usize {
        self.output.len() + self.observations.iter().map(Observation::weight).sum::<usize>()
    }

    pub(crate) fn encoded(&self) -> String {
        // With room for syntax and escapes, most results need a single allocation.
        let mut encoded = Vec::with_capacity(self.weight() * 9 / 8 + 128);
        serde_json::to_writer(&mut encoded, self)
            .ok()
            .and_then(|()| String::from_utf8(encoded).ok())
            .unwrap_or_default()
    }
}

impl Observation {
    /// The value that `as` binds.
    pub(crate) fn into_value(self) -> serde_json::Value {
        match self {
            Self::File(Excerpt { text, .. }) | Self::Syntax(text) => text.into(),
            Self::Glob(paths) => paths.into(),
            Self::Grep(matches) => serde_json::json!(matches),
        }
    }

    /// What it renders as without `as`. A list renders as nothing.
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::File(Excerpt { text, .. }) | Self::Syntax(text) => Some(text),
            Self::Glob(_) | Self::Grep(_) => None,
        }
    }

    /// Charges for its encoding. Measuring a text is several times faster than encoding it.
    pub(crate) fn charge(&self, meter: &mut Meter) -> Result<(), Refusal> {
        match self {
            Self::File(_) => meter.charge_encoded(&Self::File(Excerpt::from_nowhere(String::new()))),
            Self::Syntax(_) => meter.charge_encoded(&Self::Syntax(String::new())),
            Self::Glob(_) | Self::Grep(_) => meter.charge_encoded(self),
        }?;
        meter.charge_text(self.text().unwrap_or_default())
    }

    /// Roughly its size in bytes.
    pub(crate) fn weight(&self) -> usize {
        match self {
            Self::File(Excerpt { text, .. }) | Self::Syntax(text) => text.len(),
            Self::Glob(paths) => paths.iter().map(String::len).sum(),
            Self::Grep(matches) => matches.iter().map(|found| found.path.len() + found.text.len()).sum(),
        }
    }
}

/// Where an excerpt came from is for the gate, and is no part of a result.
mod text_alone {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::files::Excerpt;

    pub fn serialize<S: Serializer>(excerpt: &Excerpt, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&excerpt.text)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Excerpt, D::Error> {
        String::deserialize(deserializer).map(Excerpt::from_nowhere)
    }
}
