//! The command line that continues interrupted planning.

use clap::parser::ValueSource;

use super::definition::definition;
use super::line::CommandLine;

/// These say what to plan for, serve one invocation, or approve what the person has not seen yet.
const NOT_REPEATED: &[&str] = &[
    "continue",
    "attach",
    "prompt-file",
    "from",
    "resume",
    "session",
    "journal",
    "history",
    "retry-interrupted",
    "answers",
    "yes",
    "approve-all",
    "force",
];

impl CommandLine {
    /// It repeats this command's options. Without its agent the conversation could be sent to another, and without
    /// its limits the Plan could do more. `--output` is repeated only while no earlier Plan has filled it.
    pub fn to_resume(&self, session: Option<&str>, is_output_free: bool) -> String {
        let mut words = vec!["xmd".to_owned()];
        for directory in &self.directories {
            words.extend(["-C".into(), directory.to_string_lossy().into()]);
        }
        words.extend(["plan".into(), "--resume".into()]);
        words.extend(session.into_iter().flat_map(|name| ["--session".into(), name.into()]));

        let definition = definition();
        let Some((name, given)) = self.matches.subcommand() else { return shell_words::join(words) };
        for option in definition.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments) {
            let id = option.get_id().as_str();
            let Some(long) = option.get_long().filter(|long| !NOT_REPEATED.contains(long)) else { continue };
            if long == "output" && !is_output_free {
                continue;
            }
            if !given.ids().any(|known| known == id) || given.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            if !option.get_action().takes_values() {
                words.push(format!("--{long}"));
                continue;
            }
            for value in given.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy()) {
                match value.starts_with('-') {
                    true => words.push(format!("--{long}={value}")),
                    false => words.extend([format!("--{long}"), value.into()]),
                }
            }
        }
        shell_words::join(words)
    }
}
