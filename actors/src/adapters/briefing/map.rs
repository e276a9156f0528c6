//! Fits a tree of files into a few kilobytes. A directory has its files named, or else is summed up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use super::quoted;

/// A directory with more files of its own would push the rest of the project off the map.
const MAX_NAMED_FILES: usize = 80;
const MAX_SUBDIRECTORIES: usize = 40;
/// What a size and its separators take at most.
const SIZE_BYTES: usize = ", 9999 ".len();
const SHOWN_EXTENSIONS: usize = 3;
/// A task is seldom about these, so they are opened last.
const SECONDARY: &[&str] = &[
    "assets",
    "bench",
    "benches",
    "benchmarks",
    "build",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "locale",
    "locales",
    "static",
    "target",
    "testdata",
    "third_party",
    "vendor",
];

/// The lines of a map, each under its directory's path, which is empty or ends in a slash.
pub(super) struct Map(BTreeMap<String, Line>);

enum Line {
    /// The names of the directory's own files.
    Files(Vec<String>),
    Summary(String),
}

/// All that lies under one directory. Sorted paths keep it together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Directory<'a> {
    path: &'a str,
    paths: &'a [String],
}

impl Map {
    /// Opens one directory after another while there is room: the source before the rest, and the nearest first.
    pub fn of(sorted_paths: &[String], bytes: usize) -> Self {
        let top = Directory { path: "", paths: sorted_paths };
        let mut lines = BTreeMap::new();
        let mut used = 0;
        let mut closed = BinaryHeap::from([Reverse((top.rank(), top))]);
        while let Some(Reverse((_, directory))) = closed.pop() {
            let freed = lines.get(directory.path).map_or(0, |line: &Line| line.bytes(directory.path));
            let (files, subdirectories) = directory.split();
            let is_top = directory.path.is_empty();
            if subdirectories.len() > MAX_SUBDIRECTORIES && !is_top {
                continue;
            }
            let own = (!files.is_empty()).then(|| (directory.path, Line::of_own_files(&files)));
            let below = subdirectories.iter().map(|below| (below.path, Line::Summary(below.summary())));
            let opened: Vec<_> = own.into_iter().chain(below).collect();
            let needed: usize = opened.iter().map(|(path, line)| line.bytes(path)).sum();
            if used - freed + needed > bytes && !is_top {
                continue;
            }
            used = used - freed + needed;
            lines.remove(directory.path);
            lines.extend(opened.into_iter().map(|(path, line)| (path.to_owned(), line)));
            if used <= bytes {
                closed.extend(subdirectories.into_iter().map(|below| Reverse((below.rank(), below))));
            }
        }
        Self(lines)
    }

    /// The paths of the files that it names.
    pub fn files(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(directory, line)| {
            let names = if let Line::Files(names) = line { &names[..] } else { &[] };
            names.iter().map(move |name| format!("{directory}{name}"))
        })
    }

    pub fn render(&self, sizes: &HashMap<String, u64>) -> String {
        let line = |(directory, line): (&String, &Line)| {
            let content = match line {
                Line::Summary(summary) => format!("({summary})"),
                Line::Files(names) => {
                    let entry = |name: &String| entry(name, sizes.get(&format!("{directory}{name}")).copied());
                    names.iter().map(entry).collect::<Vec<_>>().join(", ")
                }
            };
            format!("{} {content}\n", quoted(if directory.is_empty() { "./" } else { directory }))
        };
        self.0.iter().map(line).collect()
    }
}

impl Line {
    fn of_own_files(names: &[&str]) -> Self {
        match names.len() <= MAX_NAMED_FILES {
            true => Self::Files(names.iter().map(|name| (*name).to_owned()).collect()),
            false => Self::Summary(summary(names.iter().copied())),
        }
    }

    fn bytes(&self, directory: &str) -> usize {
        let content = match self {
            Self::Files(names) => names.iter().map(|name| name.len() + SIZE_BYTES).sum(),
            Self::Summary(summary) => summary.len(),
        };
        directory.len() + " ()\n".len() + content
    }
}

impl<'a> Directory<'a> {
    fn rank(self) -> (bool, usize) {
        let mut names = self.path.split_terminator('/');
        let depth = names.clone().count();
        (names.any(|name| name.starts_with('.') || SECONDARY.contains(&name)), depth)
    }

    /// The names of its own files, and its subdirectories.
    fn split(self) -> (Vec<&'a str>, Vec<Self>) {
        let mut files = Vec::new();
        let mut subdirectories = Vec::new();
        let mut rest = self.paths;
        while let Some(first) = rest.first() {
            let inside = &first[self.path.len()..];
            let Some(slash) = inside.find('/') else {
                files.push(inside);
                rest = &rest[1..];
                continue;
            };
            let path = &first[..=self.path.len() + slash];
            let (paths, after) = rest.split_at(rest.partition_point(|other| other.starts_with(path)).max(1));
            subdirectories.push(Self { path, paths });
            rest = after;
        }
        (files, subdirectories)
    }

    fn summary(self) -> String {
        summary(self.paths.iter().map(String::as_str))
    }
}

/// Such as "312 files: 200 .rst, 100 .png".
fn summary<'a>(paths: impl ExactSizeIterator<Item = &'a str>) -> String {
    let total = format!("{} {}", paths.len(), if paths.len() == 1 { "file" } else { "files" });
    let mut counts = BTreeMap::<&str, usize>::new();
    for (_, extension) in paths.filter_map(|path| path.rsplit_once('.')) {
        if extension.len() <= 8 && extension.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            *counts.entry(extension).or_default() += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let commonest = counts.iter().take(SHOWN_EXTENSIONS).map(|(extension, count)| format!("{count} .{extension}"));
    let commonest = commonest.collect::<Vec<_>>().join(", ");
    if commonest.is_empty() { total } else { format!("{total}: {commonest}") }
}

/// A file with its size, such as "core.py 14K".
pub(super) fn entry(name: &str, size: Option<u64>) -> String {
    let name = quoted(name);
    match size {
        None => name,
        Some(bytes @ ..1000) => format!("{name} {bytes}"),
        Some(bytes @ ..1_000_000) => format!("{name} {}K", (bytes + 500) / 1000),
        Some(bytes) => format!("{name} {}M", bytes / 1_000_000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(mut paths: Vec<String>, bytes: usize) -> String {
        paths.sort();
        let map = Map::of(&paths, bytes);
        map.render(&map.files().map(|path| (path, 1500)).collect())
    }

    #[test]
    fn a_small_project_is_named_whole() {
        let paths = ["a.b/c", "a/b/c.py", "a/z.py", "a0", "odd, name\n.txt"].map(String::from).into();
        let expected = "./ a0 2K, \"odd, name\\n.txt\" 2K\na.b/ c 2K\na/ z.py 2K\na/b/ c.py 2K\n";
        assert_eq!(rendered(paths, 1000), expected);
    }

    #[test]
    fn the_source_is_opened_before_the_docs_and_a_crowded_directory_is_summed_up() {
        let many = |pattern: &'static str, count| (0..count).map(move |n: u32| pattern.replace('#', &n.to_string()));
        let paths = many("docs/page#.md", 8).chain(many("src/deep/er/m#.rs", 8)).chain(many("data/#.csv", 500));
        let map = rendered(paths.collect(), 200);
        assert!(map.len() <= 200, "{map}");
        assert!(
            map.starts_with("data/ (500 files: 500 .csv)\ndocs/ (8 files: 8 .md)\nsrc/deep/er/ m0.rs 2K, "),
            "{map}"
        );
    }
}
