//! Finds the files whose names match words of a Prompt.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;

const MAX_MATCHES: usize = 20;
/// The task comes first in a Prompt, and what is attached follows it.
const PROMPT_BYTES: usize = 2000;
/// A word that so many names have, as "test" often is, points to none of them.
const TOO_COMMON: usize = 40;
const SHORTEST_WORD: usize = 3;
const EMPTY_WORDS: &[&str] = &[
    "add", "all", "and", "are", "but", "can", "fix", "for", "from", "has", "into", "make", "not", "now", "that", "the",
    "this", "use", "when", "with",
];

#[derive(Default)]
pub(super) struct Names {
    paths: Vec<String>,
    /// Each file's own name in lower case, followed by a slash. One text is searched faster than many.
    text: String,
    /// Where each name starts in `text`.
    starts: Vec<usize>,
}

impl Names {
    pub fn new(paths: Vec<String>) -> Self {
        let mut text = String::new();
        let mut starts = Vec::with_capacity(paths.len());
        for path in &paths {
            starts.push(text.len());
            text.extend([own_name(path), "/"]);
        }
        text.make_ascii_lowercase();
        Self { paths, text, starts }
    }

    pub fn weight(&self) -> usize {
        self.text.len()
    }

    /// The best first. A rare word counts for more than a common one, and a path that is written out for most.
    pub fn matching(&self, prompt: &str) -> impl Iterator<Item = &str> {
        let prompt = &prompt[..prompt.floor_char_boundary(PROMPT_BYTES)];
        let mut scores = BTreeMap::<usize, usize>::new();
        for word in words(prompt) {
            let files: Vec<_> = self.files_with(&word).take(TOO_COMMON).collect();
            for file in files.iter().filter(|_| files.len() < TOO_COMMON) {
                *scores.entry(*file).or_default() += TOO_COMMON / files.len();
            }
        }
        let mut best: Vec<_> = scores.into_iter().map(|(file, score)| (self.paths[file].as_str(), score)).collect();
        best.sort_by_cached_key(|(path, score)| Reverse((prompt.contains(path), *score)));
        best.into_iter().take(MAX_MATCHES).map(|(path, _)| path)
    }

    /// Those in whose name a word starts so.
    fn files_with<'a>(&'a self, word: &'a str) -> impl Iterator<Item = usize> + 'a {
        memmem::find_iter(self.text.as_bytes(), word).filter_map(|at| {
            let file = self.starts.partition_point(|start| *start <= at) - 1;
            let (before, from_match) = own_name(&self.paths[file]).split_at(at - self.starts[file]);
            let starts_word = match before.chars().next_back() {
                Some(last) if last.is_lowercase() => from_match.starts_with(char::is_uppercase),
                Some(last) => !last.is_alphabetic(),
                None => true,
            };
            starts_word.then_some(file)
        })
    }
}

fn own_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// In lower case and without a plural's ending, so that "Tides" finds `tide.py`.
fn words(prompt: &str) -> BTreeSet<String> {
    let words = prompt.split(|character: char| !character.is_alphanumeric()).map(str::to_ascii_lowercase);
    let singular =
        |word: String| word.strip_suffix('s').filter(|rest| rest.len() > SHORTEST_WORD).unwrap_or(&word).into();
    words.filter(|word| word.len() >= SHORTEST_WORD && !EMPTY_WORDS.contains(&word.as_str())).map(singular).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_words_and_written_paths_come_first() {
        let named = ["a/other.py", "a/riptide.py", "a/HighTide.java", "b/moon_tide.py", "c/quay.py", "é/écluse.py"];
        let common = (0..TOO_COMMON).map(|number| format!("test_{number}.py"));
        let names = Names::new(named.map(String::from).into_iter().chain(common).collect());
        let found: Vec<_> = names.matching("Test the Tides of the moon in c/quay.py, écluse").collect();
        assert_eq!(found, ["c/quay.py", "b/moon_tide.py", "é/écluse.py", "a/HighTide.java"]);
    }
}
