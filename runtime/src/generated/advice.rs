//! Adds to a refusal what the next request needs in order to pass, since each refusal costs an agent a request.

use std::collections::HashSet;

use super::Context;
use crate::base::{EffectError, Refusal, RefusalKind, abridged};
use crate::catalog::Operation;
use crate::files::{AccessPolicy, LineRange, Listed, Lookup, Lookups, WorkspacePath};
use crate::protocol::{Capability, EffectResult, InspectRequest, Observation, Read, ReadRequest, Selection};

/// How many files a refusal tells of.
const MAX_FILES: usize = 40;
/// What is read in all to count lines. Of the other files, only the size on disk is given.
const MAX_MEASURED_BYTES: u64 = 16 << 20;

/// How to make the result of this operation smaller.
pub(super) fn for_overflow(operation: &Operation, selection: &Selection) -> &'static str {
    let can_search = selection.entries.contains(&Capability::Grep);
    match operation {
        Operation::Read(Read::File { lines: Some(_), .. }) => "Read fewer `lines`",
        Operation::Read(Read::File { .. }) if can_search => "Read a part with `lines`, or its `outline` first",
        Operation::Read(Read::File { .. }) => "Read a part with `lines`",
        Operation::Read(Read::Outline { .. }) => "Outline a part with `lines`",
        Operation::Read(Read::Glob { .. }) => "Narrow `include`, or add `exclude`",
        Operation::Read(Read::Grep(search)) => match (search.listed, search.limit, search.context) {
            (Listed::Files, ..) => "Narrow the pattern or `include`, or keep fewer files with `limit`",
            (_, None, None) => "Narrow the pattern or `include`, set `limit`, or list only the `files` first",
            (_, None, Some(_)) => "Lower `context`, set `limit`, or list only the `files` first",
            (_, Some(_), _) => "Lower `limit`, or `exclude` files with long lines",
        },
        Operation::Read(Read::Git(query)) => query.how_to_ask_for_less(),
        Operation::Syntax(_) => "Name fewer components",
        Operation::Write(_) | Operation::Change(_) | Operation::Wide(_) => "Write less at once",
    }
}

/// `files` are those that the request reads by name, each with whether it is optional.
pub(super) async fn complete(
    refusal: Refusal,
    mut files: Vec<(WorkspacePath, bool)>,
    context: &Context<'_>,
) -> EffectResult<Refusal> {
    let mut seen = HashSet::new();
    files.retain(|(path, _)| seen.len() < MAX_FILES && seen.insert(path.clone()));
    let is_overflow = refusal.kind == RefusalKind::Overflow;
    if files.len() < if is_overflow { 1 } else { 2 } {
        return Ok(refusal);
    }
    let paths = files.iter().map(|(path, _)| path.clone()).collect();
    let request =
        InspectRequest { access: access(), directory: context.directory.clone(), ..InspectRequest::new(paths, 0) };
    let lookups = context.reads.inspect(request).await?;

    let mut message = refusal.message;
    if is_overflow {
        let lengths = lengths(&files, &lookups, context).await?;
        if !lengths.is_empty() {
            message += &format!(". The whole files take: {}", lengths.join("; "));
        }
    }
    let will_fail = |(path, is_optional): &&(WorkspacePath, bool)| match lookups.get(path.as_written()) {
        Some(Lookup::Found(entry)) => entry.size().is_none() && !is_optional,
        Some(Lookup::Refused(_)) => true,
        Some(Lookup::Unsupported) | None => false,
    };
    let failing: Vec<_> = files.iter().filter(will_fail).map(|(path, _)| quoted(path)).collect();
    // Unless it overflowed, the request was refused for one of these.
    if failing.len() > usize::from(!is_overflow) {
        message += &format!(". None of these can be read: {}", failing.join(", "));
    }
    Ok(Refusal::new(refusal.kind, message))
}

async fn lengths(
    files: &[(WorkspacePath, bool)],
    lookups: &Lookups,
    context: &Context<'_>,
) -> EffectResult<Vec<String>> {
    let (mut lengths, mut room) = (Vec::new(), MAX_MEASURED_BYTES);
    for (path, _) in files {
        let Some(Lookup::Found(entry)) = lookups.get(path.as_written()) else { continue };
        let Some(size) = entry.size() else { continue };
        let mut length = None;
        if size <= room {
            room -= size;
            length = measure(path, context).await?;
        }
        lengths.push(format!("{} {}", quoted(path), length.unwrap_or_else(|| format!("{size} bytes or more"))));
    }
    Ok(lengths)
}

async fn measure(path: &WorkspacePath, context: &Context<'_>) -> EffectResult<Option<String>> {
    let read = Read::File { path: path.clone(), lines: Some(LineRange::none()), optional: true };
    let request = ReadRequest { read, access: access(), directory: context.directory.clone() };
    Ok(match EffectError::split(context.reads.read(request).await)?.as_deref() {
        Ok(Observation::File(excerpt)) => excerpt.origin.length.map(|length| length.to_string()),
        _ => None,
    })
}

fn access() -> AccessPolicy {
    AccessPolicy { generated: true, ..AccessPolicy::default() }
}

fn quoted(path: &WorkspacePath) -> String {
    format!("`{}`", abridged(path.as_written()))
}
