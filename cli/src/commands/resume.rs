//! The command line that continues interrupted planning.

use std::path::Path;
use std::time::Duration;

use crate::args::{AgentChoice, Planning};

/// It goes on as this command did. Without its agent the conversation could be sent to another, and without its
/// limits the Plan could do more.
pub fn command_line(planning: &Planning, session: Option<&String>) -> String {
    let Planning { common, execution, recovery, rehearsing, .. } = planning;
    let AgentChoice { agent, model, base_url, agent_command, agent_script } = &common.agent;
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let duration = |limit: Duration| format!("{}ms", limit.as_millis());
    let options = [
        ("--session", session.cloned()),
        ("--output", planning.output().map(text)),
        ("--max-tokens", planning.budget.max_tokens.map(|limit| limit.to_string())),
        ("--agent", agent.clone()),
        ("--model", model.clone()),
        ("--base-url", base_url.clone()),
        ("--agent-command", agent_command.clone()),
        ("--agent-script", agent_script.as_deref().map(text)),
        ("--report", recovery.report.as_deref().map(text)),
        ("--timeout-exec", execution.timeout_exec.map(duration)),
        ("--timeout-fetch", execution.timeout_fetch.map(duration)),
        ("--attempts", planning.attempts.map(|count| count.to_string())),
    ];
    let included = common.components.include.iter().map(|directory| ("--include", Some(text(directory))));
    let writable = execution.allow_write.iter().map(|directory| ("--allow-write", Some(text(directory))));
    let switches = [
        ("--run", planning.run),
        ("--checkpoint", recovery.checkpoint),
        ("--no-checkpoint", recovery.no_checkpoint),
        ("--undo-on-failure", recovery.undo_on_failure),
        ("--deny-all", execution.deny_all),
        ("--approve-reads", execution.approve_reads),
        ("--sandbox", execution.sandbox),
        ("--allow-net", execution.allow_net),
        ("--rehearse", rehearsing.rehearse),
        ("--no-overlay", rehearsing.no_overlay),
    ];

    let mut words = vec!["xmd".to_owned(), "plan".into(), "--resume".into()];
    for (name, value) in options.into_iter().chain(included).chain(writable) {
        if let Some(value) = value {
            words.extend([name.into(), value]);
        }
    }
    words.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.into()));
    shell_words::join(words)
}
