//! What the recorder hands to the Journal.

use async_trait::async_trait;
use serde_json::Value as Json;

use super::gate;
use super::record::Record;
use crate::base::{Failure, json};

/// The only writer. It answers once an entry has cleared the gate and is in every store that it is for.
#[async_trait(?Send)]
pub trait Journal {
    async fn commit(&self, entry: Entry) -> Result<(), Failure>;
}

#[derive(Debug)]
pub struct Entry {
    content: Content,
    pub publish: Publish,
}

#[derive(Debug)]
enum Content {
    Record {
        record: Box<Record>,
        gated: bool,
    },
    /// Something that must clear the gate before its record exists, and what a message calls it.
    Unrecorded {
        data: Json,
        place: &'static str,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Publish {
    /// It only has to clear the gate.
    Nowhere,
    /// The history has it already.
    ToJournal,
    Everywhere,
}

impl Entry {
    pub(super) fn record(record: Record, gated: bool, publish: Publish) -> Self {
        Self { content: Content::Record { record: Box::new(record), gated }, publish }
    }

    pub(super) fn unrecorded(data: Json, place: &'static str) -> Self {
        Self { content: Content::Unrecorded { data, place }, publish: Publish::Nowhere }
    }

    /// Roughly its size in bytes, to decide where to work on it.
    pub fn weight(&self) -> usize {
        match &self.content {
            Content::Record { record, .. } => record.step().weight(),
            Content::Unrecorded { data, .. } => json::weight(data),
        }
    }

    /// Takes it through the gate, and gives it as a JSON object if it is to be published.
    pub fn clear(&self) -> Result<Option<String>, Failure> {
        match &self.content {
            Content::Unrecorded { data, place } => gate::data(data, place).map(|()| None),
            Content::Record { record, gated } => {
                if *gated {
                    record.step().inspect()?;
                }
                let encode = || serde_json::to_string(record).map_err(|error| Failure::Unexpected(error.to_string()));
                (self.publish != Publish::Nowhere).then(encode).transpose()
            }
        }
    }
}
