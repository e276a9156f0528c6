//! A Grep over real source code, against ripgrep.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::commands::{median_peak_bytes, printed_by, race, run, take_turns};
use crate::report::{self, bytes, count, seconds};
use crate::{Result, ensure, fixtures};

/// A search as people make them, with a few thousand matches.
const RARE: &str = r"(TODO|FIXME)\b.*\w";
/// Enough matches for their memory to stand out.
const COMMON: &str = r"\bimpl\b";
/// The uses of one name, as an agent looks for them before it changes that.
const NAME: &str = r"\bconsume_budget\b";
const ABSENT: &str = "no crate has this line";

pub fn grep(xmd: &Path) -> Result {
    report::heading("grep: the Rust files that Cargo has unpacked, against `rg`");
    let tree = fixtures::unpacked_crates()?;
    let rg = which::which("rg").map_err(|_| "`rg` is not installed. On Debian it is the package ripgrep")?;
    let rg = |arguments: &[&str]| {
        let mut rg = Command::new(&rg);
        rg.args(["--no-config", "--no-ignore", "--hidden", "--line-number", "--glob", "*.rs"]).args(arguments);
        rg.current_dir(&tree);
        rg
    };
    let files = printed_by(&mut rg(&["--files"]))?;
    let sizes = files.lines().map(|path| Ok(tree.join(path).metadata()?.len())).collect::<Result<Vec<_>>>()?;
    report::figure("files", sizes.len() as f64, count);
    report::figure("their size", sizes.iter().sum::<u64>() as f64, bytes);

    for (pattern, goal) in [(RARE, Some(1.1)), (COMMON, Some(1.2))] {
        let [ours, theirs] = race(21, [run(xmd, &document(pattern)?).current_dir(&tree), &mut rg(&[pattern])])?;
        report::figure(
            &format!("matches of {pattern}"),
            printed_by(&mut rg(&[pattern]))?.lines().count() as f64,
            count,
        );
        report::ratio("  CPU time", ours.cpu, theirs.cpu, seconds, None);
        report::ratio("  wall time", ours.wall, theirs.wall, seconds, goal);
    }

    // Every file that matches is parsed, so the cost grows with those and not with the files searched.
    for (pattern, goal) in [(NAME, Some(1.5)), (RARE, None)] {
        let mut plain = run(xmd, &counting("plain.md", pattern, "")?);
        let mut enclosing = run(xmd, &counting("enclosing.md", pattern, "enclosing")?);
        let [ours, theirs] = take_turns(7, [enclosing.current_dir(&tree), plain.current_dir(&tree)])?;
        ensure(printed_by(&mut enclosing)?.trim() != "0", "`enclosing` found nothing")?;
        let files = printed_by(&mut rg(&["--files-with-matches", pattern]))?.lines().count();
        report::figure(&format!("files with {pattern}"), files as f64, count);
        report::ratio("  `enclosing` against plain, wall time", ours.wall, theirs.wall, seconds, goal);
    }

    let peak = |pattern| median_peak_bytes(run(xmd, &document(pattern)?).current_dir(&tree));
    let (mut matches, mut text) = (0, 0);
    for found in printed_by(&mut rg(&["--null", COMMON]))?.lines() {
        let (path, numbered) = found.split_once('\0').ok_or("rg printed a line with no path")?;
        (matches, text) = (matches + 1, text + path.len() + numbered.split_once(':').unwrap_or_default().1.len());
    }
    ensure(matches >= 10_000, "there are too few crates to measure memory. Run `cargo fetch` first")?;
    let beyond_text = (peak(COMMON)? - peak(ABSENT)? - text as f64) / f64::from(matches);
    report::at_most("bytes a match beyond its text", beyond_text, count, 150.0);
    Ok(())
}

fn document(pattern: &str) -> Result<PathBuf> {
    let grep = format!(r#"<Grep pattern={{{pattern:?}}} include={{["**/*.rs"]}} gitignore={{false}} as="hits" />"#);
    fixtures::document("grep.md", &(grep + "<Each in={hits} let=\"hit\">{hit.path}:{hit.line}:{hit.text}\n</Each>"))
}

fn counting(name: &str, pattern: &str, props: &str) -> Result<PathBuf> {
    let grep = format!(r#"<Grep pattern={{{pattern:?}}} include={{["**/*.rs"]}} {props} as="hits" />{{hits.length}}"#);
    fixtures::document(name, &grep)
}
