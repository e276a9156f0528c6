//! The trees and texts that are measured. Trees are made once and kept in the temporary directory.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

pub const EXAMPLE_REQUEST: &str = r#"Which crates are there, and how are releases made?

<Glob include={["**/Cargo.toml"]} exclude={["target/**"]} as="manifests" />
<File path="CONTRIBUTING.md" />
<Syntax names={["Each", "File"]} />
"#;

pub const SMALL_FILE: &str = "notes.txt";
pub const SMALL_REQUEST: &str = r#"<File path="notes.txt" as="notes" />"#;

pub const DRAFT: &str = r#"# List the crates

Find the manifests.

<Glob include={["**/Cargo.toml"]} as="manifests" />

Write one line for each.

<File path="CRATES.md"><Each in={manifests} let="manifest">- {manifest}
</Each></File>
"#;

/// Not under `target`, since git ignores that, and so a request could not read there.
pub fn directory() -> PathBuf {
    std::env::temp_dir().join("xmd-benches")
}

/// Exactly `length` bytes of Markdown paragraphs, the same on every run.
pub fn prose(length: usize) -> String {
    let words: Vec<&str> =
        "a the of and to is in release branch review `cargo` change **before** test tag (see below) \
                            maintainer, version. \"stable\" documentation"
            .split(' ')
            .collect();
    let (mut random, mut text) = (fastrand::Rng::with_seed(1), String::with_capacity(length + 32));
    for count in 1.. {
        if text.len() >= length {
            break;
        }
        text += words[random.usize(..words.len())];
        text += ["\n\n", "\n", " "][usize::from(count % 70 != 0) + usize::from(count % 14 != 0)];
    }
    text.truncate(length);
    text
}

/// Writes a file into a directory that holds nothing but such documents.
pub fn document(name: &str, text: &str) -> Result<PathBuf> {
    let path = directory().join("documents").join(name);
    write(&path, text)?;
    Ok(path)
}

/// A Rust workspace of 1,000 files: 20 crates, and 200 files in `target`.
pub fn project() -> Result<PathBuf> {
    tree("project", |root| {
        write(&root.join("Cargo.toml"), "[workspace]\n")?;
        write(&root.join("CONTRIBUTING.md"), &prose(2048))?;
        write(&root.join(SMALL_FILE), &prose(4096))?;
        write(&root.join("docs/long.txt"), &prose(100_000))?;
        let manifests = (0..20).map(|index| format!("crates/part{index}/Cargo.toml"));
        let sources = (0..776).map(|index| format!("crates/part{}/src/module{}/file{index}.rs", index % 20, index % 3));
        let built = (0..200).map(|index| format!("target/debug/unit{}/file{index}.o", index % 10));
        manifests.chain(sources).chain(built).try_for_each(|path| write(&root.join(path), ""))
    })
}

/// 100,000 files in 5,000 directories that are three levels down. Every tenth is Markdown.
pub fn large_tree() -> Result<PathBuf> {
    tree("large", |root| {
        (0..100_000).try_for_each(|index| {
            let (leaf, extension) = (index / 20, if index % 10 == 0 { "md" } else { "rs" });
            let path = format!("area{}/part{}/module{}/file{index}.{extension}", leaf / 200, leaf / 10 % 20, leaf % 10);
            write(&root.join(path), "")
        })
    })
}

pub fn unpacked_crates() -> Result<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let tree = home.map(|home| home.join("registry/src")).filter(|tree| tree.is_dir());
    Ok(tree.ok_or("Cargo has unpacked no crates. Run `cargo fetch` first")?)
}

pub fn tree(name: &str, fill: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
    let root = directory().join(name);
    if !root.exists() {
        let unfinished = root.with_extension("unfinished");
        fill(&unfinished)?;
        fs::rename(unfinished, &root)?;
    }
    Ok(root)
}

pub fn write(path: &Path, text: &str) -> Result {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(path, text)?)
}
