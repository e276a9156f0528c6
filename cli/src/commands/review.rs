//! `xmd review`.

use xmd_actors::workflow::{Document, PlanFile, Policy, Task};

use crate::args::Review;
use crate::base::{Ending, Interrupts, advice, complain, delivery, input, small_host};
use crate::terminal::{AfterApproval, Asker, Console, Printing, Reporter, Tty};

pub async fn review(flags: Review) -> Result<(), Ending> {
    if input::is_stdin(&flags.plan) {
        return Err(Ending::usage("a review writes the lock beside the Plan. Save the Plan in a file, and name that"));
    }
    // The `yes` of the settings does not count: whoever asks for a review wants to see one.
    let mut policy = Policy::resolve(".", flags.options())?;
    let interrupts = Interrupts::listen(policy.take_timeout())?;
    let mut asker = interrupts.during(Asker::new(Tty::open(), flags.answers.as_deref())).await?;
    asker.occasion.after_approval = AfterApproval::Lock;
    if !flags.yes && !asker.can_ask().reviews {
        return Err(Ending::usage(advice::NO_REVIEWER));
    }
    let opened = interrupts.during(input::text(&flags.plan)).await?;
    let file = PlanFile::new(&flags.plan).approved_in(".");
    file.require_room_for_lock().map_err(Ending::failed)?;

    let mut task = Task::new(&small_host()?, policy).can_ask(asker.can_ask());
    let step = task.review(Document::new(input::name(&flags.plan), &opened));
    let mut console = Console { interrupts, asker, json: None };
    let (reviewed, cut_short) = console.follow(step, &mut Reporter::new(Printing::Not)).await;
    let plan = reviewed.outcome.map_err(|failure| Ending::of_step(failure, cut_short))?;
    let lock = reviewed.lock.unwrap_or_default();

    file.update(&opened, &plan, &lock).map_err(|error| match plan == opened {
        true => Ending::failed(error),
        false => Ending::Failed(format!("{error}. {}", delivery::rescue(&plan, Some(&lock)))),
    })?;
    let path = flags.plan.to_string_lossy();
    complain(&format!("the Plan is approved. Run it with: xmd run --locked {}", shell_words::quote(&path)));
    Ok(())
}
