//! The reads of git in a request, against the git commands that print the same.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use xmd_actors::{Host, Job, Limits, Profile};

use crate::commands::printed_by;
use crate::report::{self, median, seconds};
use crate::{Result, ensure, fixtures};

const FILES: usize = 20_000;
const COMMITS: usize = 1000;
const ROUNDS: usize = 21;

/// Each read, and the arguments of git that match it. `git diff` lists no untracked files, so that takes two commands.
const READS: [(&str, &[&str]); 7] = [
    ("<Git.Diff />", &["diff HEAD", "ls-files --others --exclude-standard"]),
    (r#"<Git.Diff from="HEAD~20" to="HEAD" />"#, &["diff HEAD~20 HEAD"]),
    ("<Git.Log limit={50} />", &["log -50 --name-status"]),
    ("<Git.Log patch />", &["log -10 --patch"]),
    (r#"<Git.Log search="change_500_" />"#, &["log -10 --name-status -Schange_500_"]),
    (r#"<Git.Show rev="HEAD~5" />"#, &["show HEAD~5"]),
    (r#"<Git.Show rev="HEAD~5" path="part0/file0.txt" />"#, &["show HEAD~5:part0/file0.txt"]),
];

pub async fn git_reads() -> Result {
    report::heading("git: each read in a repository of 20,000 files and 1,000 commits, against `git`");
    let (host, repository) = (Host::new()?, repository()?);
    for (read, commands) in READS {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let start = Instant::now();
            let job = Job::evaluate(&repository, read, &["read"], Limits::NONE).profile(Profile::searching());
            let found = host.start(job).outcome().await?.evaluation;
            ours.push(start.elapsed().as_secs_f64());
            ensure(serde_json::to_string(&found.as_deref())?.len() > 200, "the read found nothing")?;

            let start = Instant::now();
            commands.iter().try_for_each(|arguments| git(&repository, arguments).map(drop))?;
            theirs.push(start.elapsed().as_secs_f64());
        }
        println!("  {read}");
        report::ratio("  wall time", median(ours), median(theirs), seconds, 1.5);
    }
    host.shutdown().await;
    Ok(())
}

/// Each commit adds a line to three files of 8 KiB. Three more have uncommitted work.
fn repository() -> Result<PathBuf> {
    fixtures::tree("history", |root| {
        let name = |file: usize| format!("part{}/file{file}.txt", file % 200);
        let text =
            |file: usize| if file < 3 * COMMITS + 3 { fixtures::prose(8192) + "\n" } else { format!("{file}\n") };
        let mut stream = String::new();
        for commit in 0..COMMITS {
            stream += &format!("commit refs/heads/main\ncommitter Bench <bench@example.invalid> {commit} +0000\n");
            stream += &format!("data <<END\nChange {commit}\nEND\n");
            for file in if commit == 0 { 0..FILES } else { 3 * commit..3 * commit + 3 } {
                let text = format!("{}change_{commit}_\n", text(file));
                stream += &format!("M 644 inline {}\ndata {}\n{text}", name(file), text.len());
            }
        }
        fixtures::write(&root.join("stream"), &stream)?;
        git(root, "init --initial-branch=main")?;
        let stream = std::fs::File::open(root.join("stream"))?;
        std::fs::remove_file(root.join("stream"))?;
        printed_by(Command::new("git").args(["fast-import", "--quiet"]).current_dir(root).stdin(stream))?;
        git(root, "reset --hard")?;
        // Git reads every file that is as new as its index.
        std::thread::sleep(std::time::Duration::from_secs(1));
        git(root, "status")?;
        (0..3).try_for_each(|file| fixtures::write(&root.join(name(file)), &(text(file) + "uncommitted\n")))
    })
}

fn git(directory: &Path, arguments: &str) -> Result<String> {
    printed_by(Command::new("git").args(arguments.split(' ')).current_dir(directory))
}
