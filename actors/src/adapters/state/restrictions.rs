//! What must still hold when a Plan is taken up later or elsewhere, or is fixed.

use std::ops::Not;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::name::Name;

/// The options of the same names. None allows or approves anything, so a later command never gets more than it asks for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Restrictions {
    #[serde(skip_serializing_if = "Not::not")]
    pub sandbox: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub rehearse: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub no_overlay: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub deny_all: bool,
    /// A Plan that was approved for a branch must not change the checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// With other components, the same text would be another Plan.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    include: Vec<Name>,
}

impl Restrictions {
    pub fn including(include: &[PathBuf]) -> Self {
        Self { include: include.iter().map(Name::new).collect(), ..Self::default() }
    }

    pub fn include(&self) -> impl Iterator<Item = &Path> {
        self.include.iter().map(Name::path)
    }

    /// These and the `earlier` ones.
    pub fn and(self, earlier: Self) -> Self {
        Self {
            sandbox: self.sandbox || earlier.sandbox,
            rehearse: self.rehearse || earlier.rehearse,
            no_overlay: self.no_overlay || earlier.no_overlay,
            deny_all: self.deny_all || earlier.deny_all,
            branch: self.branch.or(earlier.branch),
            include: if self.include.is_empty() { earlier.include } else { self.include },
        }
    }
}
