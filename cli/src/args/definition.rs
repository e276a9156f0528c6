//! The commands. Help, completions and the man page all come from these definitions.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use xmd_actors::Project;

use super::commands::{
    Acp, Ask, Check, Consent, Diff, Doctor, Fix, Plan, Review, Run, Serve, Sessions, Syntax, Test, Undo,
};
use super::headings::grouped;

const TEMPLATE: &str = "\
{about}

  xmd plan \"Fix the failing test\" --check \"make test\" --run
  xmd plan --continue \"Also update the docs\" --run
  xmd ask \"How does routing work?\"
  xmd undo

{usage-heading} {usage}

{all-args}

Exit status: 0 done, 1 failure, 2 bad usage, 3 no Plan, 124 --timeout, 128+N signal N.";

/// See the exact change before a coding agent makes it
#[derive(Parser)]
#[command(name = "xmd", version, disable_version_flag = true, arg_required_else_help = true, help_template = TEMPLATE)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Do everything as if from this directory. It may stand anywhere on the line
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 900)]
    directory: Option<PathBuf>,
    /// Print the version
    #[arg(long, action = ArgAction::Version)]
    version: (),
}

// Only the command that is named has its options built. A doc comment on a struct of options would then replace the
// command's description, so those structs have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Have an agent write a Plan, review it, and print it. Nothing is run without --run
    Plan(Plan),
    /// Have an agent read the project and answer a question. Nothing is changed or run
    Ask(Ask),
    /// Take back the project's latest run, or the one named. Repeat it to go further back
    Undo(Undo),
    /// Take back the latest undo
    Redo(Consent),
    /// List the project's runs, newest first
    Log {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Plan again from the last failed run in this directory
    Fix(Fix),
    /// Check and run a document. `xmd DOC` and `xmd -e TEXT` do the same
    #[command(disable_help_flag = true)]
    Run(Run),
    /// Print what a Plan would do to the files, as a patch that `git apply` takes. Nothing is run or changed
    Diff(Diff),
    /// Review a saved Plan against the files as they are now. Approving writes its lock, and runs nothing
    Review(Review),
    /// List the planning that is kept for this directory, print an approved Plan again, or remove some
    Sessions(Sessions),
    /// Write a starter xmd.toml and .xmdignore
    Init,
    /// List the agents and model APIs, each with its state and next step
    Agents {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Say what is installed and what works: agents, the sandbox, git, the state directory and the settings
    Doctor(Doctor),
    /// Report every problem in documents, without running them
    Check(Check),
    /// Run the tests in a document, or in every *.test.md under a directory
    Test(Test),
    /// List the components, or document the ones named
    Syntax(Syntax),
    /// Explain the language: fences, references and frontmatter. `xmd help language` does the same
    #[command(long_about = Project::LANGUAGE)]
    Language,
    /// Be an Agent Client Protocol agent, so that an editor can plan, review, run and undo
    Acp(Acp),
    /// Run many jobs for another program, over JSON-RPC on standard input and output
    Serve(Serve),
    /// Print the JSON Schema of what --json prints and what `xmd serve` speaks
    Schema,
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Known only so that it can be refused by name
    #[command(hide = true)]
    Workflow {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
}

impl Command {
    /// Whether it has `--json` for its events, and so must end with a line of JSON whatever happens.
    pub fn prints_events(&self) -> bool {
        match self {
            Self::Plan(Plan { planning, .. }) | Self::Fix(Fix { planning, .. }) => planning.json,
            Self::Ask(ask) => ask.json,
            Self::Run(run) => run.json && !run.help,
            _ => false,
        }
    }
}

/// Every command with its options, for help and whatever else only reads them.
pub fn definition() -> clap::Command {
    let mut definition = Cli::command();
    definition.build();
    definition.mut_subcommands(grouped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_of_the_library_that_a_person_gives_has_a_flag() {
        let definition = definition();
        let flags: Vec<_> = definition.get_subcommands().flat_map(clap::Command::get_arguments).collect();
        let schema = schemars::schema_for!(xmd_actors::workflow::Options);
        let names = schema.get("properties").unwrap().as_object().unwrap().keys();
        let has_flag = |name: &str| {
            flags.iter().any(|flag| flag.get_id().as_str().trim_start_matches("no_") == name.trim_start_matches("no_"))
        };
        let without: Vec<_> = names.filter(|name| !has_flag(name)).collect();
        assert_eq!(without, ["notes", "unread"]);
    }

    #[test]
    fn every_option_of_plan_stands_under_a_heading() {
        let definition = definition();
        let shown = definition.find_subcommand("plan").unwrap().get_arguments().filter(|it| !it.is_hide_set());
        let ungrouped: Vec<_> = shown.filter(|it| it.get_help_heading().is_none()).map(|it| it.get_id()).collect();
        assert_eq!(ungrouped, ["directory", "prompt", "help"]);
    }

    #[test]
    fn building_a_commands_options_leaves_its_description_alone() {
        let built = definition();
        for listed in Cli::command().get_subcommands() {
            let built = built.find_subcommand(listed.get_name()).unwrap();
            assert_eq!((built.get_about(), built.get_long_about()), (listed.get_about(), listed.get_long_about()));
        }
    }
}
