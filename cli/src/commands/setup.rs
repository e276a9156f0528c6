//! What the commands that plan or run begin with.

use std::path::Path;

use xmd_actors::agents::Script;
use xmd_actors::workflow::{Options, Policy, Task};
use xmd_actors::{Host, TokenCap};

use crate::args::Common;
use crate::base::{Ending, Interrupts, input};
use crate::terminal::{Asker, Console, JsonReporter, Tty};

pub struct Setup<'a> {
    /// That of the working directory.
    pub policy: Policy,
    pub console: Console<'a>,
    script: Option<Script>,
}

impl<'a> Setup<'a> {
    pub async fn new(
        common: &Common,
        options: Options,
        tty: Option<Tty>,
        json: Option<&'a mut JsonReporter>,
    ) -> Result<Self, Ending> {
        let mut policy = Policy::resolve(".", options)?.obey_yes_setting();
        // `--timeout` is for the whole command, however many steps that takes.
        let interrupts = Interrupts::listen(policy.take_timeout())?;
        let script = match &common.agent.agent_script {
            Some(path) => Some(input::script(path, &interrupts.during(input::text(path)).await?)?),
            None => None,
        };
        let policy = script.clone().into_iter().fold(policy, Policy::script);
        let policy = tty.clone().into_iter().fold(policy, |policy, tty| policy.terminal(std::sync::Arc::new(tty)));
        policy.require_agent()?;
        let asker = interrupts.during(Asker::new(tty, common.answers.as_deref())).await?;
        Ok(Self { policy, console: Console { interrupts, asker, json }, script })
    }

    /// Refuses before the first turn if no draft could ever be approved.
    pub fn require_reviewer(&self) -> Result<(), Ending> {
        let advice = "there is no terminal to review the Plan at. Pass --yes to approve it unseen, or --answers FILE";
        if self.approves() || self.console.asker.can_ask().reviews { Ok(()) } else { Err(Ending::usage(advice)) }
    }

    pub fn approves(&self) -> bool {
        self.policy.options().yes == Some(true)
    }

    /// The policy for planning in another directory, which has settings of its own.
    pub fn policy_in(
        &self,
        directory: &Path,
        options: Options,
        shared_cap: Option<TokenCap>,
    ) -> Result<Policy, Ending> {
        let mut policy = Policy::resolve(directory, options)?.obey_yes_setting().token_cap(shared_cap);
        policy.take_timeout();
        let policy = self.script.clone().into_iter().fold(policy, Policy::script);
        policy.require_agent()?;
        Ok(policy)
    }

    pub fn task(&self, host: &Host, policy: Policy) -> Task {
        Task::new(host, policy).can_ask(self.console.asker.can_ask())
    }

    /// A task in the working directory.
    pub fn task_here(&self, host: &Host) -> Task {
        self.task(host, self.policy.clone())
    }
}
