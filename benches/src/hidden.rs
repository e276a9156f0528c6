//! What it costs to keep private files from a request, beside obeying git's rules alone.

use std::path::{Path, PathBuf};

use crate::checkpoints::git;
use crate::commands::{printed_by, race, run};
use crate::report::{self, seconds};
use crate::{Result, fixtures};

const REQUEST: &str =
    r#"<Evaluate text='<Glob include={["**"]} />' as="result" /><Json value={result.observations[0].value.length} />"#;
const GITIGNORE: &str = r#"<Glob include={["**"]} gitignore as="paths" /><Json value={paths.length} />"#;

pub fn glob(xmd: &Path) -> Result {
    report::heading("hidden: a request for a Glob over 100,000 files in a git repository, against `gitignore`");
    let tree = repository()?;
    let request = fixtures::document("request.md", REQUEST)?;
    let gitignore = fixtures::document("gitignore.md", GITIGNORE)?;
    let [ours, theirs] = race(21, [run(xmd, &request).current_dir(&tree), run(xmd, &gitignore).current_dir(&tree)])?;
    report::ratio("CPU time", ours.cpu, theirs.cpu, seconds, 1.2);
    report::ratio("wall time", ours.wall, theirs.wall, seconds, 1.2);
    Ok(())
}

fn repository() -> Result<PathBuf> {
    fixtures::tree("large-repository", |root| {
        for index in 0..100_000 {
            let directory = index / 20;
            fixtures::write(&root.join(format!("part{}/module{}/file{index}.rs", directory / 50, directory % 50)), "")?;
        }
        fixtures::write(&root.join(".gitignore"), "target\n*.log\n")?;
        printed_by(&mut git(root, &["init"]))?;
        printed_by(&mut git(root, &["add", "--all"])).map(drop)
    })
}
