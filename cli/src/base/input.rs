//! Reads the files that a command line names.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use xmd_actors::agents::Script;
use xmd_actors::front_end::{Decoder, decode};
use xmd_actors::workflow::{Document, Options, PlanFile, Policy};

use super::ending::Ending;
use super::threads::blocking;

/// A document of 64 MiB may take twice that as UTF-16. Past this, nothing more is read.
const MAX_BYTES: u64 = (128 << 20) + 2;
/// A file of this size is not worth a thread. The endless files of /proc have a size of 0.
const QUICK_BYTES: Range<u64> = 1..1 << 20;

/// Refuses the directory of a task of a batch, if it is none.
pub fn require_project(directory: &Path) -> Result<(), Ending> {
    match directory.is_dir() {
        true => Ok(()),
        false => Err(Ending::Usage(format!("there is no directory {}. Check the path", directory.display()))),
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// The text of a file, or of standard input for `-`.
pub async fn text(path: &Path) -> Result<String, Ending> {
    // A pipe or a device can keep a read waiting for good, and interrupts must be seen meanwhile.
    if !is_stdin(path) && path.metadata().is_ok_and(|found| found.is_file() && QUICK_BYTES.contains(&found.len())) {
        return blocking_text(path);
    }
    let path = path.to_owned();
    blocking(move || blocking_text(&path)).await
}

/// The document in a file, with the lock beside it, or the one on standard input for `-`.
pub async fn document(path: &Path) -> Result<Document, Ending> {
    let mut document = Document::new(name(path), text(path).await?);
    if !is_stdin(path) {
        let file = PlanFile::new(path);
        document.lock = file.read_lock().map_err(Ending::failed)?;
        document.saved_in = file.directory();
    }
    Ok(document)
}

pub fn blocking_text(path: &Path) -> Result<String, Ending> {
    decode(explained_bytes(path)?).map_err(|error| unreadable(path, &error.to_string()))
}

/// The text of a log, in which a stray byte is no reason to lose the rest. This blocks.
pub fn lossy_text(path: &Path) -> Result<String, Ending> {
    let text = Decoder::new().lossy(&explained_bytes(path)?);
    if text.contains('\0') { Err(unreadable(path, "it is not text")) } else { Ok(text) }
}

fn explained_bytes(path: &Path) -> Result<Vec<u8>, Ending> {
    bytes(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => unreadable(path, "there is no such file. Check the path"),
        io::ErrorKind::IsADirectory => unreadable(path, "it is a directory. Name a file"),
        _ => unreadable(path, &error.to_string()),
    })
}

fn unreadable(path: &Path, why: &str) -> Ending {
    Ending::Failed(format!("{} cannot be read: {why}", name(path)))
}

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other("it is larger than 64 MiB. Split it");
    let (source, length): (Box<dyn Read>, u64) = match is_stdin(path) {
        true => (Box::new(io::stdin()), 0),
        false => File::open(path)
            .and_then(|file| Ok((file.metadata()?.len(), file)))
            .map(|(length, file)| (Box::new(file) as _, length))?,
    };
    let mut bytes = Vec::with_capacity(if length > MAX_BYTES { return Err(too_large()) } else { length as usize });
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// The policy of a server's job, whose agent may be the scripted replies in a file. This blocks.
pub fn policy(directory: PathBuf, options: Options, script_file: Option<&Path>) -> Result<Policy, Ending> {
    let policy = Policy::resolve(directory, options)?;
    match script_file {
        Some(path) => Ok(policy.script(script(path, &blocking_text(path)?)?)),
        None => Ok(policy),
    }
}

/// The scripted replies in `text`, which is that of the file at `path`.
pub fn script(path: &Path, text: &str) -> Result<Script, Ending> {
    Script::parse(text).map_err(|error| Ending::Failed(format!("{}: {error}", name(path))))
}

/// The values of a JSON Lines text, each with its line. Blank lines are skipped.
pub fn json_lines<T: DeserializeOwned>(name: &str, text: &str) -> Result<Vec<(usize, T)>, String> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| Ok((number, json_line(name, number, line)?))).collect()
}

pub fn json_line<T: DeserializeOwned>(name: &str, number: usize, line: &str) -> Result<T, String> {
    serde_json::from_str(line).map_err(|error| {
        let cause = error.to_string().replace(&format!(" at line 1 column {}", error.column()), "");
        let advice = if error.is_data() { "" } else { ". Each line must be one whole JSON value" };
        format!("{name}:{number}:{}: {cause}{advice}", error.column())
    })
}
