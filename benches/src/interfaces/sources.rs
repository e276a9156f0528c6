//! Real source files, from the crates that Cargo has unpacked.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Result, ensure, fixtures};

const COUNT: usize = 1000;
const BYTES: std::ops::Range<u64> = 1000..12_000;
/// A draft with one of these may go back to the agent, as a secret or as text that stands for code left out. The
/// first would end a fence.
const AVOIDED: &str = "```` ... … unchanged unmodified untouched omitted elided truncated brevity snip existing secret password \r \u{fffd}";

/// Files of Rust from all over the crates. They are used again from the start if more are asked for.
pub struct Sources {
    texts: Vec<String>,
}

impl Sources {
    pub fn of_unpacked_crates() -> Result<Self> {
        let mut paths = Vec::new();
        find_rust_files(&fixtures::unpacked_crates()?, &mut paths)?;
        paths.sort();
        fastrand::Rng::with_seed(1).shuffle(&mut paths);
        let texts = paths.iter().filter_map(|path| fs::read_to_string(path).ok());
        let texts: Vec<_> = texts.filter(|text| is_suitable(text)).take(COUNT).collect();
        ensure(texts.len() == COUNT, "Cargo has unpacked too few crates. Build the workspace first")?;
        Ok(Self { texts })
    }

    /// Each path with its text, in five directories below `src`.
    pub fn files(&self, count: usize) -> Vec<(String, String)> {
        let file = |(number, text): (usize, &String)| (format!("src/part{}/file{number}.rs", number % 5), text.clone());
        self.texts.iter().cycle().take(count).enumerate().map(file).collect()
    }

    /// The lines of one file after another, each with its ending.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().cycle().flat_map(|text| text.split_inclusive('\n'))
    }

    pub fn text(&self, lines: usize) -> String {
        self.lines().take(lines).collect()
    }

    /// At least that many lines, with no definition cut in two.
    pub fn whole_files(&self, lines: usize) -> String {
        let (mut joined, mut count) = (String::new(), 0);
        for text in self.texts.iter().cycle() {
            if count >= lines {
                break;
            }
            joined += text;
            count += text.lines().count();
        }
        joined
    }
}

fn find_rust_files(directory: &Path, paths: &mut Vec<PathBuf>) -> Result {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            find_rust_files(&path, paths)?;
        } else if path.extension() == Some("rs".as_ref()) && BYTES.contains(&entry.metadata()?.len()) {
            paths.push(path);
        }
    }
    Ok(())
}

fn is_suitable(text: &str) -> bool {
    let lowered = text.to_lowercase();
    text.ends_with('\n') && !AVOIDED.split(' ').any(|avoided| lowered.contains(avoided))
}
