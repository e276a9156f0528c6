//! `<File>` and its family, `<Glob>`, `<Grep>`, `<Git.Diff>` and its family, and `<Syntax>` in authored text.

use std::sync::Arc;

use super::Ran;
use crate::catalog::{Builtin, Operation, PropValues};
use crate::check::fixed_content;
use crate::eval::{Call, Stop, Value};
use crate::files::{AccessPolicy, Change, TextSource};
use crate::protocol::{ChangeRequest, Observation, ReadRequest, SyntaxRequest};

pub async fn run(builtin: &Builtin, call: &Call<'_>) -> Ran {
    let Some(describe) = builtin.operation else { return Ok(None) };
    let (run, access, directory) = (call.context.run, AccessPolicy::default(), call.context.directory.clone());
    refuse_altered_props(call)?;
    let change = match describe(&call.props, call.element, &call.context.source().text)? {
        Operation::Read(read) => {
            let observation = run.world().await.read(ReadRequest { read, access, directory }).await?;
            note_decoded(call, &observation);
            return value(observation);
        }
        Operation::Syntax(names) => {
            return value(
                run.world().await.syntax(SyntaxRequest { names, selection: None, is_for_agent: false }).await?,
            );
        }
        Operation::Write(path) => {
            let (source, text) = (text_source(call), call.content().await?);
            call.context.refuse_altered("the file's text", &text)?;
            Change::Write { path, source, text: text.into() }
        }
        Operation::Change(change) => change,
        Operation::Wide(change) => {
            call.context.world_at(call.element.span).await.change_all(change, directory).await?;
            return Ok(None);
        }
    };
    call.context.world_at(call.element.span).await.change(ChangeRequest { change, access, directory }).await?;
    Ok(None)
}

fn note_decoded(call: &Call<'_>, observation: &Observation) {
    let note = |text: &str| call.context.note_decoded(text, call.element.span.start);
    match observation {
        Observation::Grep(matches) => matches.iter().flat_map(|found| found.lines()).for_each(|(_, line)| note(line)),
        Observation::Glob(paths) => paths.iter().for_each(|path| note(path)),
        Observation::Sizes(files) => files.iter().for_each(|file| note(&file.path)),
        Observation::File(excerpt) => note(&excerpt.text),
        Observation::Counts(files) => files.iter().for_each(|file| note(&file.path)),
        Observation::Enclosing(definitions) => definitions.iter().for_each(|found| note(&found.text)),
        Observation::Outline(outline) => outline.definitions.iter().for_each(|found| note(&found.name)),
        Observation::Git(result) => result.texts().for_each(note),
        Observation::MissingFile | Observation::Syntax(_) => {}
    }
}

fn refuse_altered_props(call: &Call<'_>) -> Result<(), Stop> {
    for name in ["path", "to", "into", "old", "new"] {
        let Some(text) = call.props.text(name).filter(|text| call.element.text(name) != Some(text)) else { continue };
        match name {
            "path" | "to" | "into" => call.context.refuse_altered_path(&format!("`{name}`"), text)?,
            _ => call.context.refuse_altered(&format!("`{name}`"), text)?,
        }
    }
    Ok(())
}

/// It is judged as the preview judges it, so that the two agree on the file's encoding.
fn text_source(call: &Call<'_>) -> TextSource {
    let context = call.context;
    let is_bound = |name: &str| context.scope.get(name).is_some();
    match fixed_content(call.element, &context.unit.document, || Some(context.props.clone()), is_bound) {
        Some(_) => TextSource::Fixed,
        None => TextSource::Computed,
    }
}

fn value(observation: Arc<Observation>) -> Ran {
    Ok(Some(match Arc::unwrap_or_clone(observation) {
        Observation::Grep(matches) => Value::of_matches(matches),
        other => other.into_value().into(),
    }))
}
