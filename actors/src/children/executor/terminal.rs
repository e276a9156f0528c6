//! Lends the terminal to a command at the moment that it needs one.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use xmd_runtime::base::Refusal;

use crate::ports::Terminal;

/// Too short for a person to notice before a password prompt.
const POLL: Duration = Duration::from_millis(40);

/// One command's claim on the terminal.
pub(super) struct Loan {
    terminal: Option<Arc<dyn Terminal>>,
    is_lent: bool,
}

impl Loan {
    pub fn of(terminal: Option<Arc<dyn Terminal>>) -> Self {
        Self { terminal, is_lent: false }
    }

    /// A background group that touches its terminal is stopped, which is the cue. Resolves only if it cannot be had.
    pub async fn whenever_needed(&mut self, leader: Pid) -> Refusal {
        loop {
            tokio::time::sleep(POLL).await;
            let status = waitid(WaitId::Pid(leader), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG);
            match status.ok().flatten().and_then(|status| status.stopping_signal()).and_then(Signal::from_named_raw) {
                Some(Signal::TTIN | Signal::TTOU) => {
                    let terminal = self.terminal.as_ref().ok_or_else(|| io::Error::other("there is none to lend"));
                    if let Err(why) = terminal.and_then(|terminal| terminal.lend(leader.as_raw_pid())) {
                        return Refusal::failed(format!(
                            "the command needs the terminal, but {why}. Make it run without asking"
                        ));
                    }
                    self.is_lent = true;
                }
                // Ctrl-Z would leave the terminal with a stopped group, and no shell to take it back.
                Some(Signal::TSTP) if self.is_lent => {}
                _ => continue,
            }
            let _already_gone = kill_process_group(leader, Signal::CONT);
        }
    }

    /// Takes the terminal back, and tells whether it was lent.
    pub fn end(&mut self) -> bool {
        let was_lent = std::mem::take(&mut self.is_lent);
        self.terminal.iter().filter(|_| was_lent).for_each(|terminal| terminal.take_back());
        was_lent
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.end();
    }
}
