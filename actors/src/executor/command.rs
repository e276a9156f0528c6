//! Commands and daemons. Each runs in a process group of its own, which ends with it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::Signal;
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use xmd_runtime::effect::{Command, CommandMode, CommandOutput, Id};
use xmd_runtime::failure::{Failure, Fault, failed_teardown};

use super::terminal::Loan;
use super::{Terminal, pipe};
use crate::child::{Work, panicked};
use crate::process::ProcessGroup;
use crate::{Refusal, RefusalKind};

/// A daemon gets this long before it is stopped, so that one that cannot start is not taken for one that ran.
const DAEMON_START: Duration = Duration::from_millis(100);
/// How much of a daemon's last output its failure quotes.
const LAST_WORDS: usize = 2000;
/// The cut could take the start off a key and leave the gate the rest, so this much is scanned before it.
const SCANNED: usize = 16 << 10;

pub(super) type Message = Result<CommandOutput, Fault>;

pub(super) struct Commands {
    work: Work,
    terminal: Option<Arc<dyn Terminal>>,
    running: RefCell<HashMap<Id, Rc<Running>>>,
    troubles: Rc<Troubles>,
}

struct Running {
    output: Mutex<mpsc::Receiver<Message>>,
    stop: CancellationToken,
    ended: CancellationToken,
    earliest_stop: Instant,
}

#[derive(Default)]
struct Troubles {
    /// Daemons that exited early and have yet to be reported.
    deaths: RefCell<Vec<(Id, Refusal)>>,
    on_death: Notify,
    cleanup: OnceCell<String>,
}

impl Commands {
    pub fn new(work: Work, terminal: Option<Arc<dyn Terminal>>) -> Self {
        Self { work, terminal, running: RefCell::default(), troubles: Rc::default() }
    }

    pub fn start(&self, command: &Command, directory: &Path) -> Result<(), Refusal> {
        let group = spawn(command, directory)?;
        let (id, timeout, is_daemon) = (command.id, command.timeout, command.mode == CommandMode::Daemon);
        let (sender, output) = mpsc::channel(2);
        let running = Rc::new(Running {
            output: Mutex::new(output),
            stop: self.work.token.child_token(),
            ended: CancellationToken::new(),
            earliest_stop: Instant::now() + if is_daemon { DAEMON_START } else { Duration::ZERO },
        });
        self.running.borrow_mut().insert(id, running.clone());
        let (loan, troubles) = (Loan::of(self.terminal.clone().filter(|_| !is_daemon)), self.troubles.clone());
        self.work.spawn(async move {
            let _however_this_ends = running.ended.drop_guard_ref();
            let watched = async {
                if let Some(death) = if is_daemon { death_of(&running).await } else { None } {
                    troubles.deaths.borrow_mut().push((id, death));
                    troubles.on_death.notify_one();
                }
            };
            if let (Err(error), ()) = tokio::join!(drive(group, timeout, loan, sender, &running.stop), watched) {
                let _only_the_first_is_kept = troubles.cleanup.set(format!("a command could not be ended: {error}"));
            }
        });
        Ok(())
    }

    /// A daemon's death fails the command that is running, which may well be waiting for it.
    pub async fn next_output(&self, id: Id) -> Message {
        let running = self.running.borrow().get(&id).cloned().ok_or(Failure::Cancelled)?;
        let mut output = running.output.lock().await;
        let message = tokio::select! {
            biased;
            death = self.next_death() => Err(death.into()),
            message = output.recv() => message.unwrap_or_else(|| Err(panicked("a command's driver").into())),
        };
        if !matches!(message, Ok(CommandOutput::Stdout(_) | CommandOutput::Stderr(_))) {
            self.release(id).await?;
        }
        message
    }

    async fn next_death(&self) -> Refusal {
        loop {
            if let Some((_, death)) = self.troubles.deaths.borrow_mut().pop() {
                return death;
            }
            self.troubles.on_death.notified().await;
        }
    }

    /// Ends a command, if it has not ended, and waits until its group is gone.
    pub async fn release(&self, id: Id) -> Result<(), Fault> {
        let Some(running) = self.running.borrow_mut().remove(&id) else { return Ok(()) };
        if Instant::now() < running.earliest_stop {
            running.ended.run_until_cancelled(sleep_until(running.earliest_stop)).await;
        }
        running.stop.cancel();
        running.ended.cancelled().await;
        self.cleanup().map_err(|why| failed_teardown(why, None))?;
        let death = self.troubles.deaths.borrow_mut().extract_if(.., |(dead, _)| *dead == id).next();
        death.map_or(Ok(()), |(_, death)| Err(death.into()))
    }

    pub fn cleanup(&self) -> Result<(), String> {
        self.troubles.cleanup.get().cloned().map_or(Ok(()), Err)
    }
}

fn spawn(Command { invocation, mode, .. }: &Command, directory: &Path) -> Result<ProcessGroup, Refusal> {
    let mut process = tokio::process::Command::new(&invocation.program);
    process.args(&invocation.arguments).envs(invocation.environment.iter().cloned());
    process.current_dir(directory).env("PWD", directory).stdin(Stdio::null()).stderr(Stdio::piped());
    process.stdout(if *mode == CommandMode::Silent { Stdio::null() } else { Stdio::piped() });
    ProcessGroup::spawn(&mut process).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound if directory.is_dir() => Refusal::failed(format!(
            "`{}` is not on PATH: install it, or change the block's language",
            invocation.program
        )),
        _ => Refusal::failed(format!("`{}` could not be started: {error}", invocation.program)),
    })
}

/// Passes a command's output on until it ends, ends its group, and says how it ended.
async fn drive(
    mut group: ProcessGroup,
    timeout: Option<Duration>,
    mut loan: Loan,
    sender: mpsc::Sender<Message>,
    stop: &CancellationToken,
) -> io::Result<()> {
    let (stdout, stderr, gone) = (group.leader.stdout.take(), group.leader.stderr.take(), CancellationToken::new());
    let supervise = async {
        let _pipes_are_told = gone.drop_guard_ref();
        let id = group.id();
        let cut_short: Option<Fault> = tokio::select! {
            biased;
            _ = group.leader.wait() => None,
            () = stop.cancelled() => Some(Failure::Cancelled.into()),
            refusal = loan.whenever_needed(id) => Some(refusal.into()),
            () = sleep(timeout.unwrap_or_default()), if timeout.is_some() => {
                let message = format!("the command did not end within {:?}", timeout.unwrap_or_default());
                Some(Refusal::new(RefusalKind::Timeout, message).into())
            }
        };
        let status = status_code(group.end().await?);
        // While the terminal is lent, Ctrl-C reaches only the command. The person meant it for the run.
        let was_interrupted = loan.end() && status == 128 + Signal::INT.as_raw();
        io::Result::Ok(
            cut_short
                .or(was_interrupted.then(|| Failure::Cancelled.into()))
                .map_or(Ok(CommandOutput::Exit(status)), Err),
        )
    };
    let pipes = async {
        tokio::join!(
            pipe::forward(stdout, CommandOutput::Stdout, &sender, &gone, stop),
            pipe::forward(stderr, CommandOutput::Stderr, &sender, &gone, stop),
        )
    };
    let last = tokio::join!(supervise, pipes).0?;
    tokio::select! {
        biased;
        _ = sender.send(last) => {}
        () = stop.cancelled() => {}
    }
    Ok(())
}

/// Drains a daemon's output, and says what went wrong if it ends without being told to.
async fn death_of(daemon: &Running) -> Option<Refusal> {
    let (mut output, mut last_words) = (daemon.output.lock().await, String::new());
    let cause = loop {
        match output.recv().await? {
            Ok(CommandOutput::Stdout(text) | CommandOutput::Stderr(text)) => {
                last_words.push_str(&text);
                last_words.drain(..last_words.ceil_char_boundary(last_words.len().saturating_sub(SCANNED)));
            }
            Ok(CommandOutput::Exit(status)) => break format!("it exited with status {status}"),
            Err(Fault::Refused(refusal)) => break refusal.message,
            Err(Fault::Terminal(_)) => return None,
        }
    };
    let last_words = match xmd_runtime::secrets::scan(&last_words, None) {
        Ok(None) => &last_words[last_words.ceil_char_boundary(last_words.len().saturating_sub(LAST_WORDS))..],
        _ => "Its output is withheld, because it seems to hold a secret.",
    };
    Some(Refusal::failed(format!("a daemon ended early: {cause}\n{last_words}").trim_end()))
}

fn status_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}
