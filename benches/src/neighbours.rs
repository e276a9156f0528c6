//! How much two greedy invocations slow the others down.

use std::path::Path;
use std::time::{Duration, Instant};

use xmd_actors::{Failure, Host, Job};

use crate::fixtures::{self, EXAMPLE_REQUEST};
use crate::plans::Asker;
use crate::report::{self, percentile, seconds};
use crate::{Result, ensure};

pub const ENDLESS_SCRIPT: &str = "```js eval\nwhile (true) {}\n```\n";
const ENDLESS_GLOBS: &str = r#"<Loop max={1000000}><Glob include={["**/*.md"]} as="paths" /></Loop>"#;

pub async fn neighbours() -> Result {
    report::heading("neighbours: short plans beside an endless script and a huge Glob, against the same plans alone");
    let (host, project, large_tree) = (Host::new()?, fixtures::project()?, fixtures::large_tree()?);
    let (mut alone, mut beside) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        alone.extend(short_plans(&host, &project).await?);
        let greedy = [Job::run(&project, "script.md", ENDLESS_SCRIPT), Job::run(&large_tree, "glob.md", ENDLESS_GLOBS)];
        let greedy = greedy.map(|job| host.start(job));
        beside.extend(short_plans(&host, &project).await?);
        host.cancel_all();
        for invocation in greedy {
            ensure(matches!(invocation.outcome().await, Err(Failure::Cancelled)), "a greedy neighbour ended early")?;
        }
    }
    for (percent, goal) in [(50, None), (99, Some(2.0))] {
        let [beside, alone] = [&beside, &alone].map(|times| percentile(times.iter().copied(), percent));
        report::ratio(&format!("whole plan, p{percent}"), beside, alone, seconds, goal);
    }
    host.shutdown().await;
    Ok(())
}

/// The times of plans that make one request each, of an agent that answers at once.
async fn short_plans(host: &Host, project: &Path) -> Result<Vec<f64>> {
    let (asker, mut times) = (Asker::new(EXAMPLE_REQUEST, 1), Vec::new());
    for _ in 0..300 {
        tokio::time::sleep(Duration::from_millis(5)).await;
        let start = Instant::now();
        asker.plan(host, project, 1).await?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(times)
}
