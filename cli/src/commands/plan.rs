//! `xmd plan`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use xmd_actors::Job;

use crate::args::{Common, Plan};
use crate::delivery;
use crate::ending::{Ending, complain, say};
use crate::follow::{Follower, Printing, Tally, write};
use crate::setup::{Setup, small_host};
use crate::terminal::{Tty, counted};

pub async fn plan(Plan { prompt, output, common, records, .. }: Plan) -> Result<(), Ending> {
    let prompt = prompt.unwrap_or_default();
    require_prompt(&prompt).map_err(Ending::usage)?;
    if prompt.ends_with(".md") && Path::new(&prompt).is_file() {
        return Err(Ending::Usage(format!(
            "{prompt} is a file. Run it with `xmd run`, or pass its text as \"$(cat FILE)\""
        )));
    }
    let output = output.filter(|path| path != Path::new("-"));
    let mut setup = set_up_to_review(&common).await?;
    let absolute = |path: &Option<PathBuf>| path.as_ref().and_then(|path| std::path::absolute(path).ok());
    if let Some(path) = absolute(&output)
        .filter(|path| [&records.journal, &records.history].map(absolute).contains(&Some(path.clone())))
    {
        return Err(Ending::Usage(format!(
            "{} cannot hold both the Plan and its records. Give each a path",
            path.display()
        )));
    }
    output.as_deref().map_or(Ok(()), delivery::require_free).map_err(Ending::Failed)?;

    let (host, job) = (small_host()?, setup.equip(Job::plan(common.components.project()?, prompt), &records));
    let mut follower = Follower::new(Printing::Not);
    let outcome = follower.follow(host.start(job), &mut setup).await;
    if follower.tally.turns > 0 {
        let _nobody_may_be_reading = setup.interrupts.during(write(tokio::io::stderr(), &cost(&follower.tally))).await;
    }
    let plan = outcome
        .inspect_err(|_| {
            setup.asker.noted.approved.get().into_iter().for_each(|draft| {
                complain(&format!("planning failed after the approval. {}", delivery::rescue(draft)));
            })
        })?
        .output;
    let Some(path) = output else { return print(&plan, &setup).await };
    delivery::to_file(&plan, &path).map_err(Ending::Failed)?;
    complain(&format!("the Plan is saved. Run it with: xmd run {}", shell_words::quote(&path.to_string_lossy())));
    Ok(())
}

async fn print(plan: &str, setup: &Setup) -> Result<(), Ending> {
    let is_watched = io::stderr().is_terminal();
    if is_watched {
        say("");
    }
    delivery::to_stdout(plan, &setup.interrupts).await?;
    if is_watched && io::stdout().is_terminal() {
        say("\nxmd: nothing has run. Add `| xmd run -` to run a Plan, or --output to save it");
    }
    Ok(())
}

/// The job would refuse too, but only after other mistakes had been reported, or other plans of a batch started.
pub(super) fn require_prompt(prompt: &str) -> Result<(), &'static str> {
    if prompt.trim().is_empty() { Err("the Prompt is blank: say what the Plan should do") } else { Ok(()) }
}

/// Refuses before the first turn if no draft could ever be approved.
pub(super) async fn set_up_to_review(common: &Common) -> Result<Setup, Ending> {
    let setup = Setup::new(common, Tty::open()).await?;
    let advice = "there is no terminal to review the Plan at. Pass --yes to approve it unseen, or --answers FILE";
    if setup.asker.can_review() { Ok(setup) } else { Err(Ending::usage(advice)) }
}

fn cost(tally: &Tally) -> String {
    let (turns, requests) =
        (counted(tally.turns as usize, "turn"), counted(tally.requests as usize, "information request"));
    let tokens = tally.usage.map(|usage| format!(", {} tokens in and {} out", usage.input_tokens, usage.output_tokens));
    format!("Used {turns}, {requests}{}\n", tokens.unwrap_or_default())
}
