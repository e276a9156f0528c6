//! How help groups the options of the commands that plan or run.

use clap::Command;

/// Each heading with its options, the most used first. A command has only some of them.
const HEADINGS: &[(&str, &str)] = &[
    ("Everyday", "run check continues attach output yes"),
    ("The task", "prompt_file from resume session no_session attempts"),
    ("What the agent sees", "read no_briefing no_search no_check check_timeout"),
    ("Choosing the agent", "agent model base_url agent_command agent_script max_tokens max_reply_tokens"),
    ("Many repositories", "each branch batch jobs max_batch_tokens"),
    ("Running", "include timeout timeout_exec timeout_fetch undo_on_failure no_checkpoint approve_all deny_all raw"),
    ("Sandbox", "sandbox no_sandbox rehearse no_overlay allow_write allow_net"),
    (
        "Scripts and records",
        "json verbose answer answers report journal history retry_interrupted force no_secret_detection",
    ),
];

/// Puts the options of a command that has been built under their headings. It can then be shown, but no longer parse.
///
/// This would be a third of the work of starting, so only help pays for it.
pub(super) fn grouped(mut command: Command) -> Command {
    // The commands that neither plan nor run have too few options to need headings.
    if !command.get_arguments().any(|option| option.get_id() == "read") {
        return command;
    }
    let options = HEADINGS.iter().flat_map(|(heading, ids)| ids.split(' ').map(move |id| (*heading, id)));
    for (order, (heading, id)) in options.enumerate() {
        // Help lists headings in the order of their first options, and `mut_arg` moves an option to the end.
        if command.get_arguments().any(|option| option.get_id() == id) {
            command = command.mut_arg(id, |option| option.help_heading(heading).display_order(order));
        }
    }
    command
}
