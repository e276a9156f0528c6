//! The preview, as `xmd diff` makes and prints it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::commands::{printed_by, take_turns};
use crate::report::{self, seconds};
use crate::{Result, ensure, fixtures};

/// A Plan of evenly spread hunks that each change one line.
#[derive(Clone, Copy)]
struct Work {
    files: usize,
    lines: usize,
    hunks: usize,
    has_identical_lines: bool,
}

pub fn preview(xmd: &Path) -> Result {
    report::heading("preview: `xmd diff` on 100 files and 1,000 hunks, against `git apply --check`");
    let (directory, mut ours) = Work { files: 100, lines: 500, hunks: 10, has_identical_lines: false }.prepare(xmd)?;
    fixtures::write(&directory.join("patch"), &printed_by(&mut ours)?)?;
    let mut git = Command::new("git");
    git.args(["apply", "--check", "patch"]).current_dir(&directory);
    let [ours, git] = take_turns(51, [&mut ours, &mut git])?;
    report::ratio("wall time", ours.wall, git.wall, seconds, 2.0);

    for (has_identical_lines, kind) in [(false, "distinct"), (true, "identical")] {
        let small = Work { files: 1, lines: 100_000, hunks: 1000, has_identical_lines };
        for (what, large) in [("hunks", Work { hunks: 10_000, ..small }), ("file", Work { lines: 1_000_000, ..small })]
        {
            let [large, small] = take_turns(7, [&mut large.prepare(xmd)?.1, &mut small.prepare(xmd)?.1])?;
            report::ratio(&format!("10x the {what}, {kind} lines"), large.wall, small.wall, seconds, 12.0);
        }
    }
    Ok(())
}

impl Work {
    fn line(self, number: usize) -> String {
        format!("    let depth = soundings.at({});\n", if self.has_identical_lines { 0 } else { number })
    }

    /// Only identical lines get line numbers, so the others have to be searched for.
    fn hunk(self, index: usize) -> String {
        let first = index * (self.lines / self.hunks);
        let header = if self.has_identical_lines { format!("@@ -{} @@", first + 1) } else { "@@".into() };
        let [above, changed, below] = [0, 1, 2].map(|offset| self.line(first + offset));
        format!("{header}\n {above}-{changed}+    let tide = {index};\n {below}")
    }

    /// The directory, and the command that previews the Plan in it.
    fn prepare(self, xmd: &Path) -> Result<(PathBuf, Command)> {
        let Self { files, lines, hunks, has_identical_lines } = self;
        let directory = fixtures::tree(&format!("preview-{files}-{lines}-{hunks}-{has_identical_lines}"), |root| {
            let (content, patch): (String, String) = (
                (0..lines).map(|number| self.line(number)).collect(),
                (0..hunks).map(|index| self.hunk(index)).collect(),
            );
            (0..files).try_for_each(|file| fixtures::write(&root.join(format!("{file}.rs")), &content))?;
            let edits =
                (0..files).map(|file| format!("<File.Edit path=\"{file}.rs\">\n```diff\n{patch}```\n</File.Edit>\n"));
            fixtures::write(&root.join("plan.md"), &edits.collect::<String>())?;
            printed_by(Command::new("git").args(["init", "--quiet"]).current_dir(root)).map(drop)
        })?;
        let mut command = Command::new(xmd);
        command.args(["diff", "plan.md"]).current_dir(&directory);
        ensure(
            printed_by(&mut command)?.matches("\n+    let tide").count() == files * hunks,
            "the patch lacks some hunks",
        )?;
        Ok((directory, command))
    }
}
