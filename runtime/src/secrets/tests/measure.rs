//! The figures of `docs/secrets.md`, and the check that this repository passes its own gate.

use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;

use super::CONTEXTS;
use super::shapes::{TOKENS, generate};
use crate::secrets::{Hit, MASK, masked, scan};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// For each UTF-8 file, its first hit.
fn scan_files(walk: ignore::Walk) -> Vec<(PathBuf, Option<Hit>)> {
    let scan_file = |path: PathBuf| {
        let hit = scan(&std::fs::read_to_string(&path).ok()?, path.to_str()).unwrap();
        Some((path, hit))
    };
    walk.filter_map(|entry| scan_file(entry.unwrap().into_path())).collect()
}

#[test]
fn this_repository_passes_the_gate() {
    let mut walk = ignore::WalkBuilder::new(workspace());
    walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    let files = scan_files(walk.build());
    assert!(files.iter().any(|(path, _)| path.ends_with("secrets/rules.rs")));
    assert_eq!(files.into_iter().filter(|(_, hit)| hit.is_some()).collect::<Vec<_>>(), []);
}

/// Prints each file under the roots that has a hit, and gives the numbers of text files and of those.
fn count_hits(roots: &[PathBuf]) -> (usize, usize) {
    let (mut files, mut hits) = (0, 0);
    for root in roots {
        for (path, hit) in scan_files(ignore::WalkBuilder::new(root).standard_filters(false).build()) {
            files += 1;
            let Some(Hit { rule, line }) = hit else { continue };
            println!("{}:{line}: {rule}", path.strip_prefix(root.parent().unwrap()).unwrap().display());
            hits += 1;
        }
    }
    println!("{} packages, {files} text files, {hits} with a hit", roots.len());
    (files, hits)
}

fn dependencies() -> Vec<PathBuf> {
    let arguments = ["metadata", "--format-version=1", "--locked"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(workspace()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter().filter(|package| !package["source"].is_null());
    let roots = packages.map(|package| Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap().into());
    roots.collect()
}

fn corpus() -> Vec<PathBuf> {
    let packages = std::fs::read_dir(workspace().join("target/secrets-corpus")).expect("run scripts/secrets-corpus");
    let mut roots: Vec<_> = packages.map(|entry| entry.unwrap().path()).collect();
    roots.sort();
    roots
}

#[test]
#[ignore = "reads the sources of every dependency, and may download them"]
fn the_sources_of_the_dependencies_give_few_false_hits() {
    let (files, hits) = count_hits(&dependencies());
    assert!(files >= 10_000 && hits * 10_000 <= files);
}

/// The rules are not to be adjusted on these packages: the figure would stop saying what other projects can expect.
#[test]
#[ignore = "needs scripts/secrets-corpus"]
fn packages_that_the_rules_were_not_tuned_on_give_the_documented_hits() {
    assert_eq!(count_hits(&corpus()), (12_700, 28), "docs/secrets.md gives other figures");
}

#[test]
#[ignore = "takes minutes"]
fn few_random_secrets_are_missed() {
    const EACH: usize = 10_000;
    let mut rng = Rng::with_seed(1);
    let mut misses = |shape: &str, contexts: &[&str], file_name| {
        let texts = contexts.iter().cycle().take(EACH).map(|context| context.replace('§', &generate(shape, &mut rng)));
        let missed =
            texts.filter(|text| scan(text, file_name).unwrap().is_none()).inspect(|text| println!("{text}")).count();
        println!("{missed} of {EACH} missed: {shape}");
        missed
    };
    let tokens: usize = TOKENS.iter().map(|(_, shape)| misses(shape, CONTEXTS, None)).sum();
    let settings = ["<a8>", "<a16>", "<h32>", "<b43>=", "<p16>"];
    let passwords: usize = settings.iter().map(|shape| misses(shape, &["DB_PASSWORD=§"], Some(".env"))).sum();
    println!("{tokens} of {} tokens, {passwords} of {} settings", TOKENS.len() * EACH, settings.len() * EACH);
    assert!(tokens * 100_000 <= TOKENS.len() * EACH && passwords * 1_000 <= settings.len() * EACH);
}

#[test]
#[ignore = "needs scripts/secrets-corpus"]
fn few_files_of_real_packages_are_masked() {
    for roots in [corpus(), dependencies()] {
        let (mut files, mut masked_files, mut masked_lines) = (0, 0, 0);
        for entry in roots.iter().flat_map(|root| ignore::WalkBuilder::new(root).standard_filters(false).build()) {
            let path = entry.unwrap().into_path();
            let Ok(text) = std::fs::read_to_string(&path) else { continue };
            let masked = masked(&text);
            files += 1;
            if masked == text {
                continue;
            }
            masked_files += 1;
            for (line, shown) in text.lines().zip(masked.lines()).filter(|(line, shown)| line != shown) {
                let start = line.floor_char_boundary(shown.find(MASK).unwrap().saturating_sub(40));
                println!("{}: {:.100}", path.display(), line[start..].trim());
                masked_lines += 1;
            }
        }
        println!("{} packages, {files} text files, {masked_files} with a mask, on {masked_lines} lines", roots.len());
        assert!(masked_files * 100 <= files);
    }
}

#[test]
#[ignore = "takes a minute"]
fn few_random_passwords_are_left_unmasked() {
    const EACH: usize = 10_000;
    let mut rng = Rng::with_seed(1);
    for (shape, most) in
        [("<a8>", 2000), ("<a12>", 400), ("<a16>", 200), ("<p16>", 200), ("<a32>", 30), ("<h32>", 30), ("<b43>=", 30)]
    {
        let texts = (0..EACH).map(|_| format!("password: {}", generate(shape, &mut rng)));
        let missed = texts.filter(|text| masked(text) == **text).count();
        println!("{missed} of {EACH} left unmasked: {shape}");
        assert!(missed <= most);
    }
}
