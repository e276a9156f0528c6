//! What a user may ask for. Flags, settings files and protocol messages all become one [`Options`].

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

/// Which settings files may set an option.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum SetIn {
    /// A clone is not trusted, so this is only for what starts no command, names no URL and allows nothing.
    AnyFile,
    UserFile,
    Nowhere,
}

/// Declares each option once, with its type and the files that may set it.
macro_rules! options {
    ($($(#[$attribute:meta])* $name:ident: $kind:ty => $set_in:ident,)*) => {
        /// What a user asks for. An option that is `None` is left to the settings, and then to its default.
        /// Relative paths start from the project's directory.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub struct Options {
            $(
                $(#[$attribute])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $name: Option<$kind>,
            )*
        }

        impl Options {
            pub(super) const NAMES: &[(&str, SetIn)] = &[$((stringify!($name), SetIn::$set_in)),*];

            fn filled_from(self, fallback: Self) -> Self {
                Self { $($name: self.$name.or(fallback.$name)),* }
            }
        }
    };
}

options! {
    /// A known agent or model API.
    // A request to `xmd serve` has it beside the options, where the clients also take a function.
    #[schemars(skip)]
    agent: String => AnyFile,
    /// The model to ask the agent for.
    model: String => AnyFile,
    /// The address of the model API.
    base_url: String => UserFile,
    /// How many tokens a model API may spend on one reply, with its reasoning. By default, as many as the model allows.
    max_reply_tokens: NonZeroU32 => UserFile,
    /// The command line of any Agent Client Protocol agent.
    agent_command: String => UserFile,
    /// Text for the first prompt of every Plan, such as how the tests are run.
    notes: String => AnyFile,
    /// False keeps `<Grep>` and the reads of git from information requests.
    search: bool => AnyFile,
    /// Let the agent see these files or directories, although they are hidden by default or lie outside the project.
    read: Vec<PathBuf> => UserFile,
    /// False leaves the description of the project out of the first prompt.
    briefing: bool => AnyFile,
    /// The test command. It runs in a sandbox before the first turn, and then on the changes of each draft. An empty
    /// one is none.
    check: String => AnyFile,
    /// The limit for each run of the check command, in seconds. By default it is ten minutes.
    #[serde(with = "time_limit")]
    #[schemars(with = "Option<f64>")]
    check_timeout: Duration => UserFile,
    /// Where to look for components, instead of in `components` and `.`.
    include: Vec<PathBuf> => Nowhere,
    /// Begin no further turn of a plan that has used this many tokens, in and out.
    max_tokens: NonZeroU64 => Nowhere,

    /// Approve the first draft that passes its check, and ask for no review.
    yes: bool => UserFile,
    /// The answer to each `<Elicit>`, by its `as`.
    answer: Map<String, Json> => Nowhere,
    /// Allow whatever the agent of a `<Prompt>` asks to do.
    approve_all: bool => UserFile,
    /// Deny whatever it asks to do.
    deny_all: bool => UserFile,
    /// Report each request, draft and check as an event.
    verbose: bool => UserFile,

    /// Confine commands, and hold drafts to what the sandbox allows. Settings that ask for it always get it.
    /// False leaves a Plan that nobody has read unconfined.
    sandbox: bool => AnyFile,
    /// Nobody reads the Plan before it runs, so confine it wherever the sandbox works.
    unread: bool => Nowhere,
    /// Let confined commands write in these directories too.
    allow_write: Vec<PathBuf> => UserFile,
    /// Give confined commands the network, and allow `<Fetch>` and `<Prompt>`.
    allow_net: bool => UserFile,
    /// Run in the sandbox on a throwaway view of the project, and give the real diff.
    rehearse: bool => Nowhere,
    /// Rehearse on a copy, even where an overlay works.
    no_overlay: bool => Nowhere,

    /// Plan and run in a new git worktree of the last commit, and commit the result on this new branch. The checkout
    /// and its index are not changed.
    branch: String => Nowhere,
    /// False takes no checkpoint, so that the run cannot be undone. Otherwise a run takes one, or stops.
    checkpoint: bool => UserFile,
    /// Undo the run at once if it fails or is cancelled.
    undo_on_failure: bool => Nowhere,
    /// Go on although files have changed since the history or the approval.
    force: bool => Nowhere,
    /// Refuse a Plan that has no lock, or whose text is not the approved one.
    locked: bool => Nowhere,

    /// A new file, to which every record of the first step is written.
    journal: PathBuf => Nowhere,
    /// A file whose records the first step replays, and then continues.
    history: PathBuf => Nowhere,
    /// Run the history's last command again, if it was interrupted or failed.
    retry_interrupted: bool => Nowhere,
    /// Let secrets into the journal or history of a run. Planning is gated all the same.
    no_secret_detection: bool => Nowhere,

    /// The limit for each step, in seconds from when it leaves the queue.
    #[serde(with = "time_limit")]
    #[schemars(with = "Option<f64>")]
    timeout: Duration => UserFile,
    /// The limit for each command, in seconds.
    #[serde(with = "time_limit")]
    #[schemars(with = "Option<f64>")]
    timeout_exec: Duration => UserFile,
    /// The limit for each `<Fetch>`, in seconds.
    #[serde(with = "time_limit")]
    #[schemars(with = "Option<f64>")]
    timeout_fetch: Duration => UserFile,
}

impl Options {
    /// These options, with those of `fallback` where they have none. Lists of allowed paths add up, and a sandbox
    /// that either asks for stays on.
    #[must_use]
    pub fn or(mut self, mut fallback: Self) -> Self {
        if self.chooses_agent() {
            // A model or an address that was set for another agent would be wrong for this one.
            let is_same = self.agent == fallback.agent && self.agent_command == fallback.agent_command;
            if fallback.chooses_agent() && !is_same {
                fallback.model = None;
                fallback.base_url = None;
                fallback.max_reply_tokens = None;
            }
            fallback.agent = None;
            fallback.agent_command = None;
        }
        if fallback.sandbox == Some(true) {
            self.sandbox = Some(true);
        }
        self.allow_write = union(self.allow_write, fallback.allow_write.take());
        self.read = union(self.read, fallback.read.take());
        self.filled_from(fallback)
    }

    fn chooses_agent(&self) -> bool {
        self.agent.is_some() || self.agent_command.is_some()
    }
}

fn union(first: Option<Vec<PathBuf>>, second: Option<Vec<PathBuf>>) -> Option<Vec<PathBuf>> {
    let Some(mut paths) = first else { return second };
    for path in second.unwrap_or_default() {
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    Some(paths)
}

/// A program gives a number of seconds, and a person text with a unit.
mod time_limit {
    use std::time::Duration;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::Value as Json;
    use xmd_runtime::syntax::parse_duration;

    pub fn serialize<S: Serializer>(limit: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
        limit.map(|limit| limit.as_secs_f64()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
        match Json::deserialize(deserializer)? {
            Json::Null => Ok(None),
            Json::String(text) => parse_duration(&text).map(Some).map_err(Error::custom),
            other => match other.as_f64().map(Duration::try_from_secs_f64) {
                Some(Ok(limit)) if !limit.is_zero() => Ok(Some(limit)),
                _ => Err(Error::custom("give a number of seconds above 0")),
            },
        }
    }
}
