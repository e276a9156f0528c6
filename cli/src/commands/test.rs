//! `xmd test`.

use std::path::{Path, PathBuf};

use serde_json::{Map, json};
use xmd_actors::{Failure, Host, Job, Project, visible};

use crate::args::{Records, Test};
use crate::ending::{Ending, print};
use crate::follow::{Follower, Printing};
use crate::input;
use crate::setup::{Setup, small_host};

/// Test files are found as a document would find them, so that patterns mean the same everywhere.
const FIND: &str = "---\nprops: { include: {} }\nreturns: { type: array }\n---\n\
                    <Glob include={props.include} as=\"found\" /><Return value={found} />";

pub async fn test(options: Test) -> Result<(), Ending> {
    // With no terminal, no person is asked anything.
    let (host, mut setup) = (small_host()?, Setup::new(&options.common, None).await?);
    let sandbox = setup.sandbox(&options.execution, None)?;
    let (mut passed, mut failed) = (0, 0);
    for path in setup.interrupts.during(documents(&host, &options)).await? {
        print(format!("{}\n", visible(&input::name(&path))))?;
        let mut follower =
            Follower::new(if setup.verbose { Printing::unless_raw(options.execution.raw) } else { Printing::Not });
        let outcome = match job(&path, &options, &setup).await {
            Ok(job) => follower.follow(host.start(job.sandbox(sandbox.clone())), &mut setup).await.map(drop),
            Err(unreadable) => Err(unreadable),
        };
        for test in &follower.tally.tests {
            *(if test.failure.is_some() { &mut failed } else { &mut passed }) += 1;
            print(match &test.failure {
                Some(failure) => format!("  FAIL {}\n{}\n", visible(&test.name), failure.render(false)),
                None => format!("  ok   {}\n", visible(&test.name)),
            })?;
        }
        match outcome {
            Ok(()) => {}
            Err(
                ending @ (Ending::Interrupted(_)
                | Ending::ClosedPipe
                | Ending::Job(Failure::Teardown { .. } | Failure::Sandbox(_))),
            ) => {
                return Err(ending);
            }
            Err(ending) => {
                failed += 1;
                print("  FAIL the document itself\n")?;
                ending.report();
            }
        }
    }
    print(format!("{passed} passed, {failed} failed\n"))?;
    match (passed, failed) {
        (0, 0) => Err(Ending::failed("no test ran. Put `<Test>` elements in files named *.test.md, or give --pattern")),
        (_, 0) => Ok(()),
        _ => Err(Ending::Status(1)),
    }
}

async fn documents(host: &Host, options: &Test) -> Result<Vec<PathBuf>, Ending> {
    if !options.path.is_dir() {
        return Ok(vec![options.path.clone()]);
    }
    let project = Project::new(&options.path).search_path(Vec::<PathBuf>::new());
    let job = Job::run(project, "--pattern", FIND).props(Map::from_iter([("include".into(), json!(options.pattern))]));
    let found = host.start(job).outcome().await.map_err(|failure| match failure {
        Failure::Document(problems) => {
            Ending::Usage(problems.iter().map(|problem| format!("--pattern: {}", problem.message)).collect())
        }
        other => Ending::Job(other),
    })?;
    let found: Vec<String> = serde_json::from_str(&found.output).map_err(Ending::failed)?;
    Ok(found.iter().map(|file| options.path.strip_prefix(".").unwrap_or(&options.path).join(file)).collect())
}

async fn job(path: &Path, options: &Test, setup: &Setup) -> Result<Job, Ending> {
    let beside = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let project = Project::new(".")
        .search_path(std::iter::once(beside.to_owned()).chain(options.common.components.search_path(Path::new("."))?));
    let job = Job::test(project, input::name(path), setup.interrupts.during(input::text(path)).await?);
    Ok(setup.equip_to_execute(setup.equip(job, &Records::default()), &options.execution))
}
