//! Commands and daemons. Each runs in a process group of its own, which ends with it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::Signal;
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{EffectError, Failure, Refusal, RefusalKind, failed_teardown, panicked};
use xmd_runtime::protocol::{Command, CommandMode, CommandOutput, Id};

use super::pipe;
use super::terminal::Loan;
use crate::children::Work;
use crate::job::Workspace;
use crate::ports::Terminal;
use crate::sys::watchdog::Watch;
use crate::sys::{Confined, Launch, ProcessGroup, launch};

/// A daemon gets this long before it is stopped, so that one that cannot start is not taken for one that ran.
const DAEMON_START: Duration = Duration::from_millis(100);
/// How much of a daemon's last output its failure quotes.
const QUOTED_BYTES: usize = 2000;
/// The cut could take the start off a key and leave the gate the rest, so this much is scanned before it.
const SCANNED: usize = 16 << 10;
const NOT_UTF8: &str = "the command's output is not UTF-8, so it cannot go to a file, a path or a command unchanged. \
                        Let the command write the file itself, as in `… > file`, or convert the output with `iconv`";

pub(super) type Message = Result<CommandOutput, EffectError>;

pub(super) struct Commands {
    work: Work,
    terminal: Option<Arc<dyn Terminal>>,
    running: RefCell<HashMap<Id, Rc<Running>>>,
    problems: Rc<Problems>,
    has_started_any: Cell<bool>,
}

struct Running {
    output: Mutex<mpsc::Receiver<Message>>,
    stop: CancellationToken,
    ended: CancellationToken,
    earliest_stop: Instant,
}

#[derive(Default)]
struct Problems {
    /// Daemons that exited early and have yet to be reported.
    early_exits: RefCell<Vec<(Id, Refusal)>>,
    on_early_exit: Notify,
    cleanup: OnceCell<String>,
}

impl Commands {
    pub fn new(work: Work, terminal: Option<Arc<dyn Terminal>>) -> Self {
        Self { work, terminal, running: RefCell::default(), problems: Rc::default(), has_started_any: Cell::new(false) }
    }

    pub fn start(&self, command: &Command, workspace: &Workspace) -> Result<(), Refusal> {
        let group = spawn(command, workspace)?;
        self.keep_watchdog();
        let (id, timeout, is_daemon) = (command.id, command.timeout, command.mode == CommandMode::Daemon);
        let exact = command.needs_exact_output.then_some(command.mode);
        let (sender, output) = mpsc::channel(2);
        let running = Rc::new(Running {
            output: Mutex::new(output),
            stop: self.work.token.child_token(),
            ended: CancellationToken::new(),
            earliest_stop: Instant::now() + if is_daemon { DAEMON_START } else { Duration::ZERO },
        });
        self.running.borrow_mut().insert(id, running.clone());
        let (loan, problems) = (Loan::of(self.terminal.clone().filter(|_| !is_daemon)), self.problems.clone());
        self.work.spawn(async move {
            let _however_this_ends = running.ended.drop_guard_ref();
            let watched = async {
                if let Some(early_exit) = if is_daemon { early_exit_of(&running).await } else { None } {
                    problems.early_exits.borrow_mut().push((id, early_exit));
                    problems.on_early_exit.notify_one();
                }
            };
            let driven = drive(group, is_daemon, exact, timeout, loan, sender, &running.stop);
            if let (Err(error), ()) = tokio::join!(driven, watched) {
                let _only_the_first_is_kept = problems.cleanup.set(format!("a command could not be ended: {error}"));
            }
        });
        Ok(())
    }

    /// One watchdog serves all the commands of a run.
    fn keep_watchdog(&self) {
        if !self.has_started_any.replace(true) {
            let (watch, run) = (Watch::empty(), self.work.token.clone());
            self.work.spawn(async move {
                run.cancelled().await;
                drop(watch);
            });
        }
    }

    /// A daemon's early exit fails the command that is running, which may well be waiting for it.
    pub async fn next_output(&self, id: Id) -> Message {
        let running = self.running.borrow().get(&id).cloned().ok_or(Failure::Cancelled)?;
        let mut output = running.output.lock().await;
        let message = tokio::select! {
            biased;
            early_exit = self.next_early_exit() => Err(early_exit.into()),
            message = output.recv() => message.unwrap_or_else(|| Err(panicked("a command's driver").into())),
        };
        if !matches!(message, Ok(CommandOutput::Stdout(_) | CommandOutput::Stderr(_))) {
            self.release(id).await?;
        }
        message
    }

    async fn next_early_exit(&self) -> Refusal {
        loop {
            if let Some((_, early_exit)) = self.problems.early_exits.borrow_mut().pop() {
                return early_exit;
            }
            self.problems.on_early_exit.notified().await;
        }
    }

    /// Ends a command, if it has not ended, and waits until its group is gone.
    pub async fn release(&self, id: Id) -> Result<(), EffectError> {
        let Some(running) = self.running.borrow_mut().remove(&id) else { return Ok(()) };
        if Instant::now() < running.earliest_stop {
            running.ended.run_until_cancelled(sleep_until(running.earliest_stop)).await;
        }
        running.stop.cancel();
        running.ended.cancelled().await;
        self.cleanup().map_err(|why| failed_teardown(why, None))?;
        let early_exit = self.problems.early_exits.borrow_mut().extract_if(.., |(exited, _)| *exited == id).next();
        early_exit.map_or(Ok(()), |(_, early_exit)| Err(early_exit.into()))
    }

    pub fn cleanup(&self) -> Result<(), String> {
        self.problems.cleanup.get().cloned().map_or(Ok(()), Err)
    }
}

fn spawn(
    Command { invocation, mode, directory, .. }: &Command,
    workspace: &Workspace,
) -> Result<ProcessGroup, Refusal> {
    let confined = workspace.confined(directory, false).map_err(Refusal::failed)?;
    let wrapper =
        confined.as_ref().map(Confined::wrapper).transpose().map_err(|why| Refusal::failed(why.to_string()))?;
    let directory = confined.as_ref().map_or(workspace.path(directory), |confined| &confined.entry.directory);
    let started = launch(Launch {
        program: &invocation.program,
        arguments: &invocation.arguments,
        directory,
        environment: workspace.open_sandbox.as_ref().map(|sandbox| &sandbox.environment),
        variables: &invocation.environment,
        wrapper: wrapper.as_ref(),
        stdin: Stdio::null(),
        stdout: if *mode == CommandMode::Silent { Stdio::null() } else { Stdio::piped() },
    });
    started.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound if directory.is_dir() => Refusal::failed(format!(
            "`{}` is not on PATH: install it, or change the block's language",
            invocation.program
        )),
        _ => Refusal::failed(format!("`{}` could not be started: {error}", invocation.program)),
    })
}

/// Passes a command's output on until it ends, ends its group, and says how it ended.
///
/// `exact` is the mode of a command whose output must be UTF-8.
async fn drive(
    mut group: ProcessGroup,
    is_daemon: bool,
    exact: Option<CommandMode>,
    timeout: Option<Duration>,
    mut loan: Loan,
    sender: mpsc::Sender<Message>,
    stop: &CancellationToken,
) -> io::Result<()> {
    let (stdout, stderr, gone) = (group.leader.stdout.take(), group.leader.stderr.take(), CancellationToken::new());
    let supervise = async {
        let _pipes_are_told = gone.drop_guard_ref();
        let id = group.id();
        let cut_short: Option<EffectError> = tokio::select! {
            biased;
            _ = group.leader.wait() => None,
            () = stop.cancelled() => Some(Failure::Cancelled.into()),
            refusal = loan.whenever_needed(id) => Some(refusal.into()),
            () = sleep(timeout.unwrap_or_default()), if timeout.is_some() => {
                let message = format!("the command did not end within {:?}", timeout.unwrap_or_default());
                Some(Refusal::new(RefusalKind::Timeout, message).into())
            }
        };
        if cut_short.is_none() && !is_daemon {
            stop.run_until_cancelled(group.settle(|| sender.capacity() == 0)).await;
        }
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
    let (ending, (replaced_in_stdout, replaced_in_stderr)) = tokio::join!(supervise, pipes);
    let is_inexact =
        exact.is_some_and(|mode| replaced_in_stdout || (replaced_in_stderr && mode == CommandMode::Captured));
    let last = ending?.and_then(|exit| if is_inexact { Err(Refusal::failed(NOT_UTF8).into()) } else { Ok(exit) });
    tokio::select! {
        biased;
        _ = sender.send(last) => {}
        () = stop.cancelled() => {}
    }
    Ok(())
}

/// Drains a daemon's output, and says what went wrong if it ends without being told to.
async fn early_exit_of(daemon: &Running) -> Option<Refusal> {
    let (mut output, mut tail) = (daemon.output.lock().await, String::new());
    let cause = loop {
        match output.recv().await? {
            Ok(CommandOutput::Stdout(text) | CommandOutput::Stderr(text)) => {
                tail.push_str(&text);
                tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(SCANNED)));
            }
            Ok(CommandOutput::Exit(status)) => break format!("it exited with status {status}"),
            Err(EffectError::Refused(refusal)) => break refusal.message,
            Err(EffectError::Terminal(_)) => return None,
        }
    };
    let tail = match xmd_runtime::secrets::scan(&tail, None) {
        Ok(None) => &tail[tail.ceil_char_boundary(tail.len().saturating_sub(QUOTED_BYTES))..],
        _ => "Its output is withheld, because it seems to hold a secret.",
    };
    Some(Refusal::failed(format!("a daemon ended early: {cause}\n{tail}").trim_end()))
}

fn status_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}
