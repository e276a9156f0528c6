//! The folders of each library import one way, and processes and files are reached through one door each.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::repository;

/// Each may import only from those before it.
const RUNTIME: &[&str] = &[
    "base",
    "syntax",
    "secrets",
    "files",
    "shell",
    "protocol",
    "catalog",
    "check",
    "generated",
    "plan",
    "eval",
    "history",
];
const ACTORS: &[&str] = &["sys", "ports", "adapters", "job", "children", "supervisor", "host"];

/// The Rust files under `root`, by their paths from there, without their comments.
fn sources(root: &Path) -> Vec<(PathBuf, String)> {
    let (mut found, mut open) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            found.push((path.strip_prefix(root).unwrap().to_owned(), code));
        }
    }
    found
}

/// What `code`, in the file at `path`, takes from the root of its crate and may not.
fn wrong_imports(layers: &[&str], path: &Path, code: &str) -> Vec<String> {
    let folder = path.iter().next().unwrap();
    let Some(own) = layers.iter().position(|layer| folder == *layer) else {
        return vec![format!("{} is in no layer", path.display())];
    };
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let from_root = Regex::new(&format!(r"(?:\bcrate::|(?:super::){{{depth}}})(\w+|\{{|\*)")).unwrap();
    // Within a file's own `mod tests`, `super` is that file.
    let is_allowed = |name: &str| layers[..=own].contains(&name) || name == "seeded";
    let code = code.replace("use super::*;", "");
    let named = from_root.captures_iter(&code).map(|found| found[1].to_owned());
    named.filter(|name| !is_allowed(name)).map(|name| format!("{} imports crate::{name}", path.display())).collect()
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    for (root, layers) in [("runtime/src", RUNTIME), ("actors/src", ACTORS)] {
        let sources = sources(&repository().join(root));
        let in_folders = sources.iter().filter(|(path, _)| path != Path::new("lib.rs"));
        let wrong: Vec<_> = in_folders.flat_map(|(path, code)| wrong_imports(layers, path, code)).collect();
        assert!(wrong.is_empty(), "in {root}:\n{}", wrong.join("\n"));
    }
}

#[test]
fn an_import_that_goes_the_wrong_way_is_found_however_it_is_written() {
    let count = |path: &str, code| wrong_imports(RUNTIME, Path::new(path), code).len();
    assert_eq!(count("check/walker.rs", "use crate::catalog::Builtin; use super::Unit; crate::check::check()"), 0);
    for wrong in ["use crate::eval::Value;", "crate::eval::run()", "use super::super::eval;", "use crate::{eval};"] {
        assert_eq!(count("check/walker.rs", wrong), 1, "{wrong}");
    }
    assert_eq!(count("check/mod.rs", "use super::eval;"), 1);
    assert_eq!(count("loose.rs", ""), 1);
}

/// The files of the libraries, tests aside, whose code matches.
fn files_with(root: &str, pattern: &str) -> Vec<PathBuf> {
    let pattern = Regex::new(pattern).unwrap();
    let is_test = |path: &Path| path.iter().any(|part| part == "tests" || part == "tests.rs");
    let matches = |code: &str| pattern.is_match(code.split("mod tests {").next().unwrap());
    let found = sources(&repository().join(root)).into_iter().filter(|(path, code)| !is_test(path) && matches(code));
    found.map(|(path, _)| path).collect()
}

#[test]
fn processes_start_in_the_launcher_and_only_adapters_touch_the_disk() {
    assert_eq!(files_with("actors/src", r"\bCommand::new\("), [Path::new("sys/launcher.rs")]);
    let mut on_disk = files_with("actors/src", r"\bfs(::|,|;|\})|tempfile|cap_std");
    on_disk.retain(|path| !path.starts_with("adapters") && !path.starts_with("sys"));
    assert_eq!(on_disk, [] as [PathBuf; 0]);
    assert_eq!(files_with("runtime/src", r"\b(fs|net|process)::|actix"), [] as [PathBuf; 0]);
}
