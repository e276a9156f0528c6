//! The commands that run nothing: `check`, `syntax`, `agents`, `completions` and `man`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use xmd_actors::{Diagnostic, Project, Report, front_end, visible};

use crate::args::{self, Check, Syntax};
use crate::base::words::counted;
use crate::base::{Ending, advice, input, print, rendered, say};
use crate::terminal::{Look, actions};

/// What the check says of one document.
#[derive(Serialize, JsonSchema)]
pub struct CheckedDocument {
    /// The document, as it was named.
    file: String,
    #[serde(flatten)]
    report: Report,
}

pub async fn check(options: Check) -> Result<(), Ending> {
    let project = options.components.options().project(".")?;
    let (mut checked, mut all_read) = (Vec::new(), true);
    for path in &options.documents {
        match input::text(path).await {
            Ok(text) => {
                let report = project.check(&input::name(path), &text);
                if options.actions && !options.json {
                    print(actions::of_document(&input::name(path), &report, Look::of_stdout()))?;
                }
                checked.push(CheckedDocument { file: input::name(path), report });
            }
            Err(unreadable) => {
                unreadable.report();
                all_read = false;
            }
        }
    }
    let diagnostics: Vec<_> = checked.iter().flat_map(|document| document.report.diagnostics.clone()).collect();
    let errors = diagnostics.iter().filter(|diagnostic| Diagnostic::is_error(diagnostic)).count();
    if options.json {
        print(format!("{}\n", if options.actions { json!(checked) } else { json!(diagnostics) }))?;
    } else if !diagnostics.is_empty() {
        say(&format!("{}\n{}", rendered(&diagnostics), counted(errors, "error")));
    }
    if errors == 0 && all_read { Ok(()) } else { Err(Ending::Status(1)) }
}

pub fn syntax(options: &Syntax) -> Result<(), Ending> {
    let project = options.components.options().project(".")?;
    match options.json {
        true => print(format!("{}\n", json!(project.components(&options.names).map_err(Ending::failed)?))),
        false => {
            let components = project.syntax(&options.names).map_err(Ending::failed)?;
            let language = if options.names.is_empty() {
                format!("{}\n## Components\n\n", Project::LANGUAGE)
            } else {
                String::new()
            };
            print(format!("{language}{}", visible(&components)))
        }
    }
}

pub fn agents(json: bool) -> Result<(), Ending> {
    let statuses = front_end::statuses();
    if json {
        return print(format!("{}\n", json!(statuses)));
    }
    let width = statuses.iter().map(|status| status.state.to_string().len()).max().unwrap_or_default();
    let rows = statuses
        .iter()
        .map(|status| format!("{:<10} {:<width$}  {}\n", status.name, status.state.to_string(), status.next_step));
    print(format!("{}\n{}.\n", rows.collect::<String>(), advice::CHOOSING_AGENTS))
}

pub fn completions(shell: clap_complete::Shell) -> Result<(), Ending> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut args::definition(), "xmd", &mut script);
    print(script)
}

/// One page for everything, since there is no installer to put a page for each subcommand in place.
pub fn man_page() -> Result<(), Ending> {
    let (definition, mut page) = (args::definition(), Vec::new());
    clap_mangen::Man::new(definition.clone()).render(&mut page).map_err(Ending::failed)?;
    for command in definition.get_subcommands().filter(|command| command.get_name() != "help" && !command.is_hide_set())
    {
        let (man, mut sections) = (clap_mangen::Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut sections)
            .and_then(|()| man.render_options_section(&mut sections))
            .map_err(Ending::failed)?;
        let sections = String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ");
        page.extend(format!(".SH \"XMD {}\"\n{sections}", command.get_name().to_uppercase()).bytes());
    }
    print(page)
}
