//! An approval as text. `docs/changes.md` specifies the format.

use std::fmt;
use std::str::FromStr;

use serde_json::json;

use super::{Approval, ApprovedFile, Content};
use crate::base::without_bom;

const FORMAT: u64 = 1;
const SIGNATURE: &str = "xmd-lock ";
const COMMENT: &str = "# What was approved of the Plan beside this file. Commit both. `xmd review` writes this anew.";

/// Why a text is no approval. It never quotes the text, which may be any file that a link leads to.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LockError {
    #[error("is damaged at line {0}")]
    Damaged(usize),
    #[error("has format {0}, which this xmd does not read")]
    OtherFormat(u64),
}

impl Approval {
    /// The text of its lock.
    pub fn lock(&self) -> String {
        self.without_hidden_digests().to_string()
    }

    /// Whether these bytes are a lock, or what is left of one that was cut short or merged.
    pub fn resembles_lock(bytes: &[u8]) -> bool {
        let text = String::from_utf8_lossy(bytes);
        let text = without_bom(&text);
        SIGNATURE.starts_with(text) || text.lines().any(|line| line.starts_with(SIGNATURE))
    }

    /// Takes a line that follows the Plan's.
    fn add(&mut self, line: &str) -> Option<()> {
        let (keyword, rest) = line.split_once(' ')?;
        let (first, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let is_new = match keyword {
            "directory" => {
                let path = match first {
                    "from-top" => &mut self.directory.from_top,
                    "from-plan" => &mut self.directory.from_plan,
                    _ => return None,
                };
                path.replace(serde_json::from_str(rest).ok()?).is_none()
            }
            "id" => rest.is_empty() && self.id.replace(as_digest(first)?).is_none(),
            "component" => self.components.insert(serde_json::from_str(rest).ok()?, as_digest(first)?).is_none(),
            "file" | "hidden" => {
                let (patch, path) = rest.split_once(' ')?;
                let content = match first {
                    "absent" => Content::Absent,
                    "-" => Content::Unknown,
                    digest => Content::Digest(as_digest(digest)?),
                };
                let patch = if patch == "-" { None } else { Some(as_digest(patch)?) };
                let file = ApprovedFile { content, patch, is_hidden: keyword == "hidden" };
                self.files.insert(serde_json::from_str(path).ok()?, file).is_none()
            }
            _ => false,
        };
        is_new.then_some(())
    }
}

fn as_digest(word: &str) -> Option<String> {
    let is_digest = word.len() == 32 && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    is_digest.then(|| word.to_owned())
}

/// It needs no checksum: a file's line that is lost or altered allows less, and those lines come last.
impl FromStr for Approval {
    type Err = LockError;

    fn from_str(text: &str) -> Result<Self, LockError> {
        let lines = (1..).zip(without_bom(text).lines().map(str::trim_end));
        let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));

        let (number, first) = lines.next().unwrap_or((1, ""));
        match first.strip_prefix(SIGNATURE).and_then(|format| format.parse().ok()) {
            Some(FORMAT) => {}
            Some(other) => return Err(LockError::OtherFormat(other)),
            None => return Err(LockError::Damaged(number)),
        }
        let (number, second) = lines.next().unwrap_or((number + 1, ""));
        let plan = second.strip_prefix("plan ").and_then(as_digest).ok_or(LockError::Damaged(number))?;

        let mut approval = Self::empty(plan);
        for (number, line) in lines {
            approval.add(line).ok_or(LockError::Damaged(number))?;
        }
        Ok(approval)
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(text, "{SIGNATURE}{FORMAT}\n{COMMENT}\nplan {}", self.plan)?;
        for (base, path) in [("from-top", &self.directory.from_top), ("from-plan", &self.directory.from_plan)] {
            if let Some(path) = path {
                writeln!(text, "directory {base} {}", json!(path))?;
            }
        }
        if let Some(id) = &self.id {
            writeln!(text, "id {id}")?;
        }
        for (name, digest) in &self.components {
            writeln!(text, "component {digest} {}", json!(name))?;
        }
        for (path, file) in &self.files {
            let keyword = if file.is_hidden { "hidden" } else { "file" };
            let content = match &file.content {
                Content::Absent => "absent",
                Content::Digest(digest) => digest,
                Content::Unknown => "-",
            };
            writeln!(text, "{keyword} {content} {} {}", file.patch.as_deref().unwrap_or("-"), json!(path))?;
        }
        Ok(())
    }
}
