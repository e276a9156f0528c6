//! `xmd test`.

use std::path::{Path, PathBuf};

use xmd_actors::front_end::find_tests;
use xmd_actors::workflow::Document;
use xmd_actors::{Failure, Host, visible};

use super::setup::Setup;
use crate::args::Test;
use crate::base::{Ending, input, print, small_host};
use crate::terminal::{Printing, Reporter};

pub async fn test(flags: Test) -> Result<(), Ending> {
    let host = small_host()?;
    // With no terminal, no person is asked anything.
    let mut setup = Setup::new(&flags.common, flags.options(), None, None).await?;
    let is_verbose = setup.policy.options().verbose == Some(true);
    let mut passed = 0;
    let mut failed = 0;
    for path in setup.console.interrupts.during(documents(&host, &flags)).await? {
        print(format!("{}\n", visible(&input::name(&path))))?;
        let mut reporter =
            Reporter::new(if is_verbose { Printing::unless_raw(flags.execution.raw) } else { Printing::Not });
        let outcome = run(&path, &host, &mut setup, &mut reporter).await;
        for test in &reporter.tests {
            let name = visible(&test.name);
            if let Some(failure) = &test.failure {
                failed += 1;
                print(format!("  FAIL {name}\n{}\n", failure.render(false)))?;
            } else {
                passed += 1;
                print(format!("  ok   {name}\n"))?;
            }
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

async fn documents(host: &Host, flags: &Test) -> Result<Vec<PathBuf>, Ending> {
    if !flags.path.is_dir() {
        return Ok(vec![flags.path.clone()]);
    }
    let found = find_tests(host, &flags.path, &flags.pattern).await.map_err(|failure| match failure {
        Failure::Document(problems) => {
            Ending::Usage(problems.iter().map(|problem| format!("--pattern: {}", problem.message)).collect())
        }
        other => Ending::Job(other),
    })?;
    Ok(found.iter().map(|file| flags.path.strip_prefix(".").unwrap_or(&flags.path).join(file)).collect())
}

async fn run(path: &Path, host: &Host, setup: &mut Setup<'_>, reporter: &mut Reporter) -> Result<(), Ending> {
    let mut document = Document::new(input::name(path), setup.console.interrupts.during(input::text(path)).await?);
    let beside = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    document.tests_in = Some(beside.to_owned());
    let mut task = setup.task(host, setup.policy.clone()).report(false);
    task.open(document);
    match setup.console.follow(task.run().await?, reporter).await {
        (ran, None) => Ok(ran.outcome.map(drop)?),
        (ran, Some(ending)) => Err(Ending::of_step(ran.outcome.err().unwrap_or(Failure::Cancelled), Some(ending))),
    }
}
