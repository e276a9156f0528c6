//! The review of a large change at a pseudo-terminal, beside `delta` on the same patch.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::commands::printed_by;
use crate::report::{self, median, percentile, seconds};
use crate::window::{LAST_ROW, ROWS, Window};
use crate::{Result, ensure, fixtures};

const FILES: usize = 100;
const FUNCTIONS: usize = 50;
/// Each of these replaces five lines, so a file has 100 changed lines.
const CHANGED_FUNCTIONS: usize = 10;
const ROUNDS: usize = 11;

/// Keys that move, and keys that lay the whole review out again.
const KEYS: [&str; 12] = ["j", " ", " ", "\t", "d", "G", "b", "g", "w", "w", "s", "s"];

pub fn review(xmd: &Path) -> Result {
    report::heading("review: 100 files and 10,000 changed lines in a window of 120 by 50, against `delta`");
    let delta = which::which("delta").map_err(|_| "`delta` is not installed. On conda-forge it is git-delta")?;
    let directory = fixtures::tree("review", write_project)?;
    let patch = printed_by(Command::new(xmd).args(["diff", "plan.md"]).current_dir(&directory))?;
    ensure(patch.matches("\n+    ").count() + patch.matches("\n-    ").count() == 10_000, "the patch lacks lines")?;
    fixtures::write(&directory.join("patch"), &patch)?;

    let (mut ours, mut first_window, mut whole, mut keys) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let mut window = open(xmd, "review plan.md", &directory)?;
        window.wait_for(LAST_ROW)?;
        ours.push(started.elapsed().as_secs_f64());
        for key in KEYS.iter().cycle().take(3 * KEYS.len()) {
            keys.push(time_key(&mut window, key)?);
        }
        drop(window);

        let started = Instant::now();
        let mut window = open(&delta, "--no-gitconfig --paging never <patch", &directory)?;
        (0..ROWS).try_for_each(|_| window.wait_for("\n"))?;
        first_window.push(started.elapsed().as_secs_f64());
        window.finish()?;
        whole.push(started.elapsed().as_secs_f64());
    }
    report::ratio("until the first window", median(ours.clone()), median(first_window), seconds, 2.0);
    report::ratio("against all of delta's output", median(ours), median(whole), seconds, 2.0);
    report::figure("a key, median", median(keys.clone()), seconds);
    report::at_most("a key, 99th percentile", percentile(keys, 99), seconds, 0.016);
    Ok(())
}

fn write_project(root: &Path) -> Result {
    let body = |number: usize, sign: &str, name: &str| -> String {
        let line =
            |line| format!("{sign}    let depth_{line} = {name}.at({number}, \"harbour {line}\")?; // In metres.\n");
        (0..5).map(line).collect()
    };
    let head = |number| format!("pub fn sounding_{number}(chart: &Chart, tides: &Tides) -> Result<f64> {{\n");
    let function = |number| head(number) + &body(number, "", "chart") + "    Ok(depth_0)\n}\n\n";
    let hunk = |number| format!("@@\n {}{}{}", head(number), body(number, "-", "chart"), body(number, "+", "tides"));
    let source: String = (0..FUNCTIONS).map(function).collect();
    let hunks: String = (0..FUNCTIONS).step_by(FUNCTIONS / CHANGED_FUNCTIONS).map(hunk).collect();
    let mut plan = "# Sound by the tides\n".to_owned();
    for file in 0..FILES {
        fixtures::write(&root.join(format!("src/{file}.rs")), &source)?;
        plan += &format!(
            "\nChange part {file}.\n\n<File.Edit path=\"src/{file}.rs\">\n```diff\n{hunks}```\n</File.Edit>\n"
        );
    }
    fixtures::write(&root.join("plan.md"), &plan)?;
    printed_by(Command::new("git").args(["init", "--quiet"]).current_dir(root)).map(drop)
}

fn open(program: &Path, arguments: &str, directory: &Path) -> Result<Window> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("exec \"$0\" {arguments}")]).arg(program).current_dir(directory);
    Window::open(shell.env("PATH", "/usr/bin:/bin").env("HOME", fixtures::directory().join("review-home")))
}

/// The seconds until the window has been drawn again. A drawing that adds late colours must not count as that.
fn time_key(window: &mut Window, key: &str) -> Result<f64> {
    window.wait_for_quiet(Duration::from_millis(100))?;
    let started = Instant::now();
    window.press(key)?;
    window.wait_for(LAST_ROW)?;
    Ok(started.elapsed().as_secs_f64())
}
