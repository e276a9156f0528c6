//! Runs `exec` and `eval` blocks.

use std::borrow::Cow;
use std::cell::RefCell;
use std::time::Duration;

use serde_json::Value as Json;

use super::altered::list_in_command;
use super::{Helper, RenderContext, Sink, Stop, Value};
use crate::protocol::{Command, CommandMode, CommandOutput, Event};
use crate::shell;
use crate::syntax::script::watched;
use crate::syntax::template::{self, Piece};
use crate::syntax::{Block, Directive, Engine, Timeout};

/// How much of the output that was not shown a command's failure quotes.
const QUOTED_BYTES: usize = 2000;

fn take(captured: &RefCell<String>) -> Json {
    let mut text = captured.take();
    text.shrink_to_fit();
    text.into()
}

impl RenderContext<'_> {
    pub(super) async fn block(self, block: &Block) -> Result<(), Stop> {
        self.raise_deferred(block.span)?;
        let directive = block.directive.as_ref().map_err(|problem| Stop::at(self.source(), problem.clone()))?;
        let default_timeout = self.run.settings.exec_timeout;
        match (directive.engine, directive.timeout) {
            (Engine::Exec, Some(Timeout::After(limit))) => self.exec(block, directive, Some(limit)).await,
            (Engine::Exec, _) => self.exec(block, directive, default_timeout.filter(|_| !directive.daemon)).await,
            (Engine::Eval, Some(Timeout::After(limit))) => self.eval(block, directive, Some(limit)).await,
            // Whether a block is recorded must depend on its source alone, so a bare `timeout` always has a limit.
            (Engine::Eval, bare) => {
                self.eval(block, directive, bare.map(|_| default_timeout.unwrap_or(Duration::MAX))).await
            }
        }
    }

    async fn eval(self, block: &Block, directive: &Directive, limit: Option<Duration>) -> Result<(), Stop> {
        let source = self.source();
        let names = block.names().as_ref().map_err(|problem| Stop::at(source, problem.clone()))?;
        let code = names.faster_code.as_deref().unwrap_or(block.code());
        let exact_at = Some(block.span.start).filter(|offset| self.must_be_exact(*offset));
        let code = if exact_at.is_some() { watched(code, &names.text_operands) } else { code.to_owned() };
        let rebound = names.assigned.iter().filter(|name| self.scope.get(name).is_some());
        let kept: Vec<&str> = names.declared.iter().chain(rebound).map(String::as_str).collect();
        let (parameters, values) = self.arguments_for(names);
        let arguments = [code.into(), parameters.into(), kept.join(",").into()].into_iter().chain(values).collect();

        // A history knows a script by its text as it is written.
        let mut values =
            self.watched_script(Helper::Block, &source[block.content], arguments, limit, exact_at).await?.into_iter();
        let printed = values.next().unwrap_or_default();
        kept.into_iter().zip(values).for_each(|(name, value)| self.scope.bind(name, value));
        match &directive.capture {
            Some(name) => self.scope.bind(name, printed),
            None if directive.silent => {}
            None => self.emit(printed.as_str().unwrap_or_default()).await?,
        }
        Ok(())
    }

    async fn exec(self, block: &Block, directive: &Directive, timeout: Option<Duration>) -> Result<(), Stop> {
        let command = self.command(block, directive, timeout).await?;
        let (id, mode) = (command.id, command.mode);
        self.world_at(block.span).await.start(Box::new(command)).await?;
        self.run.hold(id);
        if mode == CommandMode::Daemon {
            return Ok(());
        }
        let (stdout, stderr) = Default::default();
        let status = self.follow_command(id, mode, &stdout, &stderr).await;
        let status = self.run.release_since(id - 1, status).await?;
        match &directive.capture {
            Some(name) => {
                // `json!` would copy the texts, which may be very large.
                let members = [("exitCode", status.into()), ("stdout", take(&stdout)), ("stderr", take(&stderr))];
                self.scope.bind(name, Value::from(Json::from_iter(members)));
                Ok(())
            }
            None if status == 0 => Ok(()),
            None => {
                let said = Some(stderr.take()).filter(|said| !said.trim().is_empty());
                let said = said.map(|said| format!(":\n{}", said.trim_end())).unwrap_or_default();
                Err(Stop::raise("command", format!("the command exited with status {status}{said}")))
            }
        }
    }

    async fn command(self, block: &Block, directive: &Directive, timeout: Option<Duration>) -> Result<Command, Stop> {
        let (mut pieces, mut code) = (Vec::new(), String::new());
        let shows = std::cell::OnceCell::new();
        let only_shows = || {
            *shows.get_or_init(|| {
                !self.must_be_exact(block.span.start) && shell::only_prints(&directive.language, block.code())
            })
        };
        for piece in template::in_code(block.code()) {
            let (written, value) = match piece {
                Piece::Binding(reference) => {
                    let bound = self.scope.get(reference.root());
                    let text = self.interpolate(bound.as_ref(), reference, true).await?;
                    if self.is_list(bound.as_ref(), reference).await? && !only_shows() {
                        return Err(list_in_command(reference.0));
                    }
                    text.iter().try_for_each(|text| self.refuse_altered(&format!("`{}`", reference.0), text))?;
                    // Before it is copied, since it may be very large.
                    text.iter().try_for_each(|text| shell::refuse_long_value(reference.0, text, 0))?;
                    (reference.0, text.map(Cow::into_owned))
                }
                Piece::Text(text) | Piece::Meta(text) | Piece::Prop(text) => (text, None),
            };
            code.push_str(value.as_deref().unwrap_or(written));
            pieces.push(match value {
                Some(text) => shell::Piece::Value { reference: written.to_owned(), text },
                None => shell::Piece::Code(written.to_owned()),
            });
        }
        let (language, raw) = (directive.language.clone(), directive.raw);
        let mut invocation =
            self.run.workers.sized(code.len(), move || shell::command(&language, &pieces, raw)).await??;
        let mode = match directive {
            Directive { daemon: true, .. } => CommandMode::Daemon,
            Directive { capture: Some(_), .. } => CommandMode::Captured,
            Directive { silent: true, .. } => CommandMode::Silent,
            _ => CommandMode::Printed,
        };
        if matches!(mode, CommandMode::Printed | CommandMode::Silent) {
            invocation.name_failed_line();
        }
        let (language, directory) = (directive.language.clone(), self.directory.clone());
        let needs_exact_output = self.must_be_exact(block.span.start);
        Ok(Command { id: self.run.new_id(), language, code, invocation, directory, timeout, mode, needs_exact_output })
    }

    /// Passes on a command's output as it comes, and gives its status.
    async fn follow_command(
        self,
        id: u32,
        mode: CommandMode,
        stdout: &RefCell<String>,
        stderr: &RefCell<String>,
    ) -> Result<i32, Stop> {
        loop {
            let output = self.run.world().await.next_output(id).await;
            if matches!(output, Ok(CommandOutput::Exit(_)) | Err(_)) {
                self.run.let_go(id);
            }
            match (output?, mode) {
                (CommandOutput::Exit(status), _) => return Ok(status),
                (CommandOutput::Stdout(text), CommandMode::Captured) => {
                    self.diverted(Sink::Keep(stdout)).emit(&text).await?
                }
                (CommandOutput::Stderr(text), CommandMode::Captured) => {
                    self.diverted(Sink::Keep(stderr)).emit(&text).await?
                }
                (CommandOutput::Stdout(text), _) if matches!(self.sink, Sink::Drop) => keep_end(stderr, &text),
                (CommandOutput::Stdout(text), _) => self.emit(&text).await?,
                (CommandOutput::Stderr(text), CommandMode::Silent) => keep_end(stderr, &text),
                (CommandOutput::Stderr(text), _) => self.run.world().await.report(Event::Stderr(text)).await,
            }
        }
    }
}

fn keep_end(kept: &RefCell<String>, text: &str) {
    let all = kept.take() + text;
    kept.replace(all[all.ceil_char_boundary(all.len().saturating_sub(QUOTED_BYTES))..].to_owned());
}
