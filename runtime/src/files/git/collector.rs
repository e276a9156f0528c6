//! Gathers the result of a read of git's history.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::result::is_suspect;
use super::{Commit, FileDiff, GitQuery, GitResult, GitValue};
use crate::base::{Meter, Refusal};
use crate::files::diff::Comparison;
use crate::files::git_patch::{self, CONTEXT_LINES};
use crate::files::{AccessPolicy, Excerpt, LineRange, TextCollector, WorkspacePath};
use crate::secrets::{KeyBlocks, masked};

/// A document's own read has no bound, but it must still fit in memory.
const MAX_UNBOUNDED_BYTES: usize = 64 << 20;

/// Takes the commits and files that a provider finds, and masks, shortens and meters them. A clone starts from the same
/// point, so that a provider can make a second attempt.
#[derive(Debug, Clone)]
pub struct GitCollector {
    query: GitQuery,
    access: AccessPolicy,
    meter: Meter,
    /// The patch or the counts, unless this is a log.
    text: String,
    commits: Vec<Commit>,
    /// The commit that has been begun, until it joins `commits`.
    current: Option<Commit>,
    suspect: Option<Box<Excerpt>>,
}

impl GitCollector {
    /// A collector with nothing in it yet.
    pub fn new(query: GitQuery, access: AccessPolicy) -> Self {
        let meter = if access.meter.room().is_some() { access.meter } else { Meter::new(Some(MAX_UNBOUNDED_BYTES)) };
        Self { query, access, meter, text: String::new(), commits: Vec::new(), current: None, suspect: None }
    }

    /// What is asked for.
    pub fn query(&self) -> &GitQuery {
        &self.query
    }

    /// Whether generated text asks, in which case the provider leaves hidden files out.
    pub fn is_generated(&self) -> bool {
        self.access.generated
    }

    /// Whether files must come with their text. Otherwise [`FileDiff::named`] serves.
    pub fn needs_text(&self) -> bool {
        !matches!(self.query, GitQuery::Log { patch: false, search: None, .. })
    }

    /// For [`GitQuery::File`]: what takes the file's bytes. Its excerpt becomes the result.
    pub fn for_file(&self, path: WorkspacePath, lines: Option<LineRange>) -> TextCollector {
        TextCollector::new(path, lines, self.access.clone())
    }

    /// Whether a log has as many commits as were asked for.
    pub fn is_full(&self) -> bool {
        matches!(self.query, GitQuery::Log { limit, .. } if self.commits.len() >= limit)
    }

    /// How many commits have been kept.
    pub fn commits(&self) -> usize {
        self.commits.len()
    }

    /// Begins the next commit of a log. It is kept once one of its files is, or by [`keep_commit`](Self::keep_commit).
    pub fn begin_commit(&mut self, commit: Commit) {
        self.current = Some(commit);
    }

    /// Keeps the commit that was begun, as for one that changed no file.
    pub fn keep_commit(&mut self) -> Result<(), Refusal> {
        let (Some(mut commit), GitQuery::Log { patch, .. }) = (self.current.take(), &self.query) else { return Ok(()) };
        commit.patch = patch.then(String::new);
        commit.subject = self.as_shown(&commit.subject).into_owned();
        commit.body = self.as_shown(commit.body.trim_end()).into_owned();
        let charged = self.meter.charge_encoded(&commit);
        self.commits.push(commit);
        charged.map_err(|overflow| self.explained(overflow))
    }

    /// Offers a file that has changed. On an overflow the provider should stop.
    pub fn push(&mut self, file: &FileDiff) -> Result<(), Refusal> {
        if matches!(self.query, GitQuery::Diff { stat: true, .. }) {
            return self.add_text(&file.counts());
        }
        let texts = file.texts().map(|text| self.as_shown(text));
        let texts = [&*texts[0], &*texts[1]];
        if let GitQuery::Log { search, patch, .. } = self.query.clone() {
            if search.is_some_and(|search| !self.is_found(&search, file, texts)) {
                return Ok(());
            }
            self.keep_commit()?;
            file.paths().into_iter().try_for_each(|path| self.add_path(path))?;
            if !patch {
                return Ok(());
            }
        }
        let comparison = Comparison::with_changes(texts.map(str::as_bytes), file.changes.clone());
        let hunks: Vec<_> = comparison.hunks(CONTEXT_LINES).collect();
        self.note_suspects(&file.paths[0], texts[0], hunks.iter().map(|hunk| hunk.before.clone()));
        self.note_suspects(&file.paths[1], texts[1], hunks.iter().map(|hunk| hunk.after.clone()));
        self.add_text(&(file.header() + &git_patch::unified(hunks)))
    }

    /// The result, or the overflow if there was one.
    pub fn finish(mut self) -> Result<GitResult, Refusal> {
        self.meter.charge(0).map_err(|overflow| self.explained(overflow))?;
        let value = match self.query {
            GitQuery::Diff { .. } => GitValue::Diff(self.text),
            GitQuery::Log { .. } => GitValue::Log(self.commits),
            GitQuery::Commit(_) | GitQuery::File { .. } => GitValue::Show(self.text),
        };
        Ok(GitResult { value, suspect: self.suspect })
    }

    fn as_shown<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.access.generated { masked(text) } else { text.into() }
    }

    /// Git has searched the real text. Only a match in what may be shown counts, or a search could guess a password.
    fn is_found(&mut self, search: &str, file: &FileDiff, texts: [&str; 2]) -> bool {
        let [old, new] = texts.map(|text| memmem::find_iter(text.as_bytes(), search).count());
        if old == new {
            return !self.access.generated;
        }
        // Nor may it guess a key, so the gate is shown the changed lines although the result has none.
        let removed = file.changes.iter().map(|(removed, _)| removed.clone());
        let added = file.changes.iter().map(|(_, added)| added.clone());
        self.note_suspects(&file.paths[0], texts[0], lines_with(search, texts[0], removed));
        self.note_suspects(&file.paths[1], texts[1], lines_with(search, texts[1], added));
        true
    }

    /// Keeps, for the gate, the first of these ranges of lines that may hold a secret. They are in order and apart.
    fn note_suspects(&mut self, path: &str, text: &str, ranges: impl IntoIterator<Item = Range<usize>>) {
        if self.suspect.is_some() {
            return;
        }
        let mut keys = Some(KeyBlocks::default()).filter(|keys| !keys.can_skip(text.as_bytes()));
        let mut lines = text.split_inclusive('\n').enumerate();
        let mut next = 0;
        for range in ranges {
            let mut excerpt = Excerpt::from_nowhere(String::new());
            excerpt.origin.path = path.to_owned();
            excerpt.origin.first_line = range.start + 1;
            for (index, line) in lines.by_ref().take(range.end.saturating_sub(next)) {
                let is_key = keys.as_mut().is_some_and(|keys| keys.is_key_material(line.trim_end().as_bytes()));
                if range.contains(&index) {
                    excerpt.text.push_str(line);
                    excerpt.origin.key_material = excerpt.origin.key_material.or(is_key.then_some(index + 1));
                }
            }
            next = range.end;
            if is_suspect(&excerpt) {
                self.suspect = Some(Box::new(excerpt));
                return;
            }
        }
    }

    fn add_path(&mut self, path: &str) -> Result<(), Refusal> {
        let Some(commit) = self.commits.last_mut().filter(|it| it.paths.last().is_none_or(|last| last != path)) else {
            return Ok(());
        };
        commit.paths.push(path.to_owned());
        self.meter.charge_encoded(&path).map_err(|overflow| self.explained(overflow))
    }

    fn add_text(&mut self, text: &str) -> Result<(), Refusal> {
        self.meter.charge_text(text).map_err(|overflow| self.explained(overflow))?;
        self.commits.last_mut().and_then(|commit| commit.patch.as_mut()).unwrap_or(&mut self.text).push_str(text);
        Ok(())
    }

    /// The evaluator of generated text adds the advice itself.
    fn explained(&self, mut overflow: Refusal) -> Refusal {
        if self.commits.len() > 1 {
            overflow.message += &format!(", although `limit={{{}}}` would not", self.commits.len() - 1);
        }
        if !self.access.generated {
            overflow.message += &format!(". {}", self.query.how_to_ask_for_less());
        }
        overflow
    }
}

/// The lines in these ranges that hold `search`. If that has several lines, it is all of them.
fn lines_with(search: &str, text: &str, ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    if search.contains('\n') {
        return ranges.collect();
    }
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let holds = |index: &usize| lines.get(*index).is_some_and(|line| line.contains(search));
    ranges.flatten().filter(holds).map(|index| index..index + 1).collect()
}
