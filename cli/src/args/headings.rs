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

/// These only ask for what is the default, against a setting that turns it off.
const HIDDEN: [&str; 3] = ["search", "checkpoint", "approve_reads"];

pub(super) trait Grouped {
    /// Puts the options under their headings. One that has none stays under "Options", which comes first.
    fn grouped(self) -> Self;
}

impl Grouped for Command {
    fn grouped(mut self) -> Self {
        let options = HEADINGS.iter().flat_map(|(heading, ids)| ids.split(' ').map(move |id| (*heading, id)));
        for (order, (heading, id)) in options.enumerate() {
            // Help lists headings in the order of their first options, and `mut_arg` moves an option to the end.
            if self.get_arguments().any(|option| option.get_id() == id) {
                self = self.mut_arg(id, |option| option.help_heading(heading).display_order(order));
            }
        }
        self.mut_args(|option| if HIDDEN.contains(&option.get_id().as_str()) { option.hide(true) } else { option })
    }
}
