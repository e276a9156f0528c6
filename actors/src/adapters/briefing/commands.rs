//! The test and lint commands that a project's manifests declare, and whether their programs are installed.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;
use tokio::task::spawn_blocking;

use super::source::Source;
use super::whole_lines;
use crate::ports::FileError;

const BYTES: usize = 1 << 10;
const SCRIPT_BYTES: usize = 120;
const PYTEST: &str = "python3 -m pytest";

/// A file, the text in it that declares a command, whether that runs the tests, and the command.
const SIGNS: &[(&str, &str, bool, &str)] = &[
    ("Makefile", "\ntest:", true, "make test"),
    ("Makefile", "\ncheck:", true, "make check"),
    ("Makefile", "\nlint:", false, "make lint"),
    ("justfile", "\ntest", true, "just test"),
    ("justfile", "\nlint", false, "just lint"),
    ("pyproject.toml", "pytest", true, PYTEST),
    ("pytest.ini", "", true, PYTEST),
    ("setup.cfg", "pytest", true, PYTEST),
    ("setup.py", "pytest", true, PYTEST),
    ("tox.ini", "pytest", true, PYTEST),
    ("conftest.py", "", true, PYTEST),
    ("tox.ini", "[testenv", true, "tox"),
    ("pyproject.toml", "[tool.ruff", false, "ruff check"),
    ("ruff.toml", "", false, "ruff check"),
    ("pyproject.toml", "[tool.mypy", false, "mypy ."),
    ("mypy.ini", "", false, "mypy ."),
    (".flake8", "", false, "flake8"),
    ("setup.cfg", "[flake8]", false, "flake8"),
    ("Cargo.toml", "", true, "cargo test"),
    ("Cargo.toml", "", false, "cargo clippy"),
    ("go.mod", "", true, "go test ./..."),
    ("go.mod", "", false, "go vet ./..."),
    ("pom.xml", "", true, "mvn test"),
    ("gradlew", "", true, "./gradlew test"),
];
const PACKAGE: &str = "package.json";
/// How the names of its scripts start, if they test or lint.
const SCRIPTS: [&str; 4] = ["test", "lint", "typecheck", "check"];
const NODE_LOCKS: [(&str, &str); 3] = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
const VIRTUAL_ENVIRONMENTS: [&str; 2] = [".venv/bin", "venv/bin"];

/// The text of each manifest, by its name.
type Manifests = BTreeMap<&'static str, String>;

struct Declared {
    runs_tests: bool,
    command: String,
    /// Its manifest, with the script that it stands for.
    origin: String,
    /// Those that it needs.
    programs: Vec<String>,
}

/// `names` are the files in the working directory. Without a `directory`, no program is looked for.
pub(super) async fn describe(
    source: Source<'_>,
    names: &[String],
    directory: Option<&Path>,
) -> Result<String, FileError> {
    let mut manifests = Manifests::new();
    for name in manifest_names() {
        if names.iter().any(|listed| listed == name) && !manifests.contains_key(name) {
            manifests.extend(source.read(name).await?.map(|text| (name, text)));
        }
    }
    let declared = declared(&manifests, |name| names.iter().any(|listed| listed == name));
    if declared.is_empty() {
        return Ok(String::new());
    }
    let directory = directory.map(Path::to_owned);
    let lines = move || declared.iter().map(|declared| declared.line(directory.as_deref())).collect::<String>();
    Ok(whole_lines(&spawn_blocking(lines).await.unwrap_or_default(), BYTES).to_owned())
}

/// The likeliest command for the tests of a directory, given a way to `read` its files. This blocks.
pub fn test_command(directory: &Path, read: impl Fn(&Path) -> Option<String>) -> Option<String> {
    let manifests = manifest_names().filter_map(|name| Some((name, read(&directory.join(name))?))).collect();
    let mut tests = declared(&manifests, |name| directory.join(name).exists());
    tests.retain(|declared| declared.runs_tests);
    let likeliest = tests.iter().find(|declared| declared.missing_program(directory).is_none()).or(tests.first())?;
    Some(likeliest.command_in(directory))
}

fn manifest_names() -> impl Iterator<Item = &'static str> {
    SIGNS.iter().map(|(file, ..)| *file).chain([PACKAGE])
}

fn declared(manifests: &Manifests, has_file: impl Fn(&str) -> bool) -> Vec<Declared> {
    let manager = NODE_LOCKS.iter().find(|(lock, _)| has_file(lock)).map_or("npm", |(_, manager)| manager);
    let mut declared = manifests.get(PACKAGE).map(|package| scripts(package, manager)).unwrap_or_default();
    for &(file, sign, runs_tests, command) in SIGNS {
        let is_declared = manifests.get(file).is_some_and(|text| format!("\n{text}").contains(sign));
        if is_declared && !declared.iter().any(|earlier| earlier.command == command) {
            let program = if command == PYTEST { "pytest" } else { command.split(' ').next().unwrap_or(command) };
            declared.push(Declared {
                runs_tests,
                command: command.into(),
                origin: file.into(),
                programs: vec![program.into()],
            });
        }
    }
    declared.sort_by_key(|declared| !declared.runs_tests);
    declared
}

fn scripts(package: &str, manager: &str) -> Vec<Declared> {
    let package: Json = serde_json::from_str(package).unwrap_or_default();
    let script = |(name, script): (&String, &Json)| {
        let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || ":-_".contains(character));
        let script = script.as_str().filter(|_| is_plain && SCRIPTS.iter().any(|start| name.starts_with(start)))?;
        let program = script.split_whitespace().find(|word| !word.contains('='));
        // A script that is cut could keep half of a secret.
        let shown = if script.len() <= SCRIPT_BYTES { format!(": {}", Json::from(script)) } else { String::new() };
        Some(Declared {
            runs_tests: name == "test",
            command: format!("{manager} run {name}"),
            origin: format!("{PACKAGE}{shown}"),
            programs: [manager].into_iter().chain(program.filter(|_| !shown.is_empty())).map(str::to_owned).collect(),
        })
    };
    package["scripts"].as_object().into_iter().flatten().filter_map(script).collect()
}

impl Declared {
    /// This blocks, as do the other methods.
    fn line(&self, directory: Option<&Path>) -> String {
        let Some(directory) = directory else { return format!("{} ({})\n", self.command, self.origin) };
        let state =
            self.missing_program(directory).map_or("installed".into(), |name| format!("{name} is not installed"));
        format!("{} ({}): {state}\n", self.command_in(directory), self.origin)
    }

    /// The command, with the project's own Python environment if that has its program.
    fn command_in(&self, directory: &Path) -> String {
        let has_programs = |folder: &&str| self.programs.iter().all(|name| directory.join(folder).join(name).is_file());
        match VIRTUAL_ENVIRONMENTS.into_iter().find(has_programs) {
            Some(folder) => format!("{folder}/{}", self.command),
            None => self.command.clone(),
        }
    }

    fn missing_program(&self, directory: &Path) -> Option<&str> {
        let is_installed = |name: &&str| {
            let mut folders = VIRTUAL_ENVIRONMENTS.into_iter().chain(["node_modules/.bin"]);
            folders.any(|folder| directory.join(folder).join(name).is_file())
                || which::which_in(name, std::env::var_os("PATH"), directory).is_ok()
        };
        self.programs.iter().map(String::as_str).find(|name| !is_installed(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_named_once_with_the_tests_first() {
        let package = r#"{"scripts": {"lint": "eslint .", "build": "tsc", "test": "CI=1 jest", "test; x": "y"}}"#;
        let files =
            [("Makefile", "test: all\r\n"), ("tox.ini", "deps = pytest"), ("pytest.ini", ""), (PACKAGE, package)];
        let declared = declared(&files.map(|(name, text)| (name, text.to_owned())).into(), |name| name == "yarn.lock");
        let commands: Vec<_> = declared.iter().map(|declared| declared.command.as_str()).collect();
        assert_eq!(commands, ["yarn run test", "make test", PYTEST, "yarn run lint"]);
        assert_eq!(declared[0].programs, ["yarn", "jest"]);
    }
}
