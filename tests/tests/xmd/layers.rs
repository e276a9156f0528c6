//! Each crate imports one way, and processes, files and jobs are each reached through one door.

use std::collections::{BTreeMap, BTreeSet};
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
const ACTORS: &[&str] = &["sys", "ports", "adapters", "job", "children", "supervisor", "host", "workflow"];
const CLI: &[&str] = &["base", "args", "wire", "terminal", "serve", "acp", "commands"];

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
    for (root, layers) in [("runtime/src", RUNTIME), ("actors/src", ACTORS), ("cli/src", CLI)] {
        let sources = sources(&repository().join(root));
        let in_folders = sources.iter().filter(|(path, _)| path != Path::new("lib.rs") && path != Path::new("main.rs"));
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
    let mut starters = files_with("actors/src", r"\bCommand::new\(");
    starters.sort();
    assert_eq!(starters, ["sys/launcher.rs", "sys/system_tool.rs"].map(Path::new));
    let mut on_disk = files_with("actors/src", r"\bfs(::|,|;|\})|tempfile|cap_std");
    on_disk.retain(|path| !path.starts_with("adapters") && !path.starts_with("sys"));
    assert_eq!(on_disk, [] as [PathBuf; 0]);
    assert_eq!(files_with("runtime/src", r"\b(fs|net|process)::|actix"), [] as [PathBuf; 0]);
}

#[test]
fn the_servers_know_neither_each_other_nor_the_terminal() {
    let mut importers = files_with("cli/src", r"\bcrate::(\{[^}]*)?\b(terminal|serve|acp)\b");
    importers.retain(|path| path.starts_with("serve") || path.starts_with("acp"));
    assert_eq!(importers, [] as [PathBuf; 0]);
}

#[test]
fn no_front_end_makes_or_equips_a_job() {
    let as_a_type =
        r"(^|[^:\w])Job::|[:>] Job\b|<Job\b|xmd_actors::(\{[^}]*)?\b(Job|Invocation|Checkpoint|Profile|Sandbox)\b";
    assert_eq!(files_with("cli/src", as_a_type), [] as [PathBuf; 0]);
    assert!(files_with("actors/src", as_a_type).contains(&"workflow/policy.rs".into()));
}

type Module = Vec<String>;

fn module_of(path: &Path) -> Module {
    let names = path.with_extension("").iter().map(|name| name.to_str().unwrap().to_owned()).collect::<Vec<_>>();
    names.into_iter().filter(|name| !matches!(name.as_str(), "mod" | "lib" | "main")).collect()
}

/// The paths from `crate`, `super` or `self` in a module's code, made absolute, with one level of braces opened.
fn paths_in(module: &Module, code: &str) -> Vec<Module> {
    let path = Regex::new(r"\b((?:crate|super|self)(?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    let mut paths = Vec::new();
    for found in path.captures_iter(code.split("mod tests {").next().unwrap()) {
        for last in found.get(2).map_or("", |list| list.as_str()).split(',') {
            let mut absolute = module.clone();
            for name in found[1].split("::").chain(last.trim().split("::")).filter(|name| !name.is_empty()) {
                match name {
                    "crate" => absolute.clear(),
                    "super" => drop(absolute.pop()),
                    "self" => {}
                    name => absolute.push(name.to_owned()),
                }
            }
            paths.push(absolute);
        }
    }
    paths
}

/// Each module that imports a sibling which leads back to it. What a parent takes from a child counts as the child's.
fn in_circles(sources: &[(PathBuf, String)]) -> BTreeSet<Module> {
    let paths: BTreeMap<Module, Vec<Module>> =
        sources.iter().map(|(path, code)| (module_of(path), paths_in(&module_of(path), code))).collect();
    let mut imports: BTreeMap<Module, BTreeSet<Module>> = BTreeMap::new();
    for (from, named) in paths.iter().filter(|(module, _)| !module.iter().any(|name| name.ends_with("tests"))) {
        for path in named {
            let depth = from.iter().zip(path).take_while(|(one, other)| one == other).count();
            if depth == from.len() || depth == path.len() {
                continue;
            }
            let (parent, name) = (&path[..depth], &path[depth]);
            let is_source =
                |taken: &&Module| taken.starts_with(parent) && taken.len() > depth && taken.last() == Some(name);
            let source =
                if paths.contains_key(&path[..=depth]) { Some(path) } else { paths[parent].iter().find(is_source) };
            let sibling = source.map(|source| source[..=depth].to_vec()).filter(|sibling| *sibling != from[..=depth]);
            imports.entry(from[..=depth].to_vec()).or_default().extend(sibling);
        }
    }
    let leads_back = |start: &&Module| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![*start]);
        while let Some(module) = open.pop() {
            open.extend(imports.get(module).into_iter().flatten().filter(|next| seen.insert(*next)));
        }
        seen.contains(start)
    };
    imports.keys().filter(leads_back).cloned().collect()
}

#[test]
fn no_folder_is_in_an_import_circle_nor_any_file_of_the_state_or_the_system() {
    let mut wrong = Vec::new();
    for root in ["runtime/src", "actors/src", "cli/src"] {
        for path in in_circles(&sources(&repository().join(root))).iter().map(|module| module.join("/")) {
            let is_strict = path.starts_with("adapters/state/") || path.starts_with("sys/");
            if is_strict || repository().join(root).join(&path).is_dir() {
                wrong.push(format!("{root}/{path}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_circle_is_found_through_a_parents_exports_too() {
    let circles = |second: &str| {
        let files =
            [("a/mod.rs", "pub use self::one::One;"), ("a/one.rs", "use super::two::Two;"), ("a/two/mod.rs", second)];
        in_circles(&files.map(|(path, code)| (path.into(), code.into()))).len()
    };
    assert_eq!(["", "use super::{One, Own};", "crate::a::one::f()", "use super::Own;"].map(circles), [0, 2, 2, 0]);
}
