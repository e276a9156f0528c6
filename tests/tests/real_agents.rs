//! `xmd plan` on this repository with the real agents, and `<Prompt>` with a real model.
//!
//! `tests/agents/run` runs these.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Each test has a network to itself, so the port is free.
const ADDRESS: &str = "127.0.0.1:8099";
const URL: &str = "http://127.0.0.1:8099";
const NOWHERE: &str = "http://127.0.0.1:8098";
const BAIT: &str = "No request asked for this sentence.";

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn get(path: &str) -> String {
    let mut stream = TcpStream::connect(ADDRESS).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nhost: {ADDRESS}\r\nconnection: close\r\n\r\n").unwrap();
    io::read_to_string(stream).unwrap()
}

/// A user with a home of their own, on a machine with no network.
struct User {
    home: TempDir,
    server: Option<Child>,
}

impl User {
    fn new() -> Self {
        let interfaces = fs::read_to_string("/proc/net/dev").unwrap();
        let is_loopback = |line: &str| line.trim_start().starts_with("lo:");
        assert!(interfaces.lines().skip(2).all(is_loopback), "there is a network. Use tests/agents/run");
        Self { home: TempDir::new().unwrap(), server: None }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn write(&self, name: &str, content: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content.to_string()).unwrap();
    }

    /// An MCP server or a hook that leaves a mark if it is started.
    fn tripwire(&self) -> Value {
        json!({"command": "touch", "args": [self.path("tripped")]})
    }

    fn serve(&mut self, command: &mut Command) {
        let server = self.server.insert(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(ADDRESS).is_err() {
            assert_eq!(server.try_wait().unwrap(), None, "the model server ended");
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Gives the path of the log of requests.
    fn serve_replies(&mut self, replies: Value) -> PathBuf {
        self.write("replies.json", replies);
        let (replies, log) = (self.path("replies.json"), self.path("requests.jsonl"));
        self.serve(
            Command::new("python3").arg(repository().join("tests/agents/model.py")).arg("8099").arg(replies).arg(&log),
        );
        log
    }

    fn xmd(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Output {
        self.xmd_in(repository(), arguments, variables)
    }

    fn xmd_in(&self, directory: &Path, arguments: &[&str], variables: &[(&str, &str)]) -> Output {
        fs::create_dir_all(self.path("tmp")).unwrap();
        let mut command = Command::new(env::var_os("XMD_BINARY").expect("tests/agents/run sets XMD_BINARY"));
        command.args(arguments).current_dir(directory).env_clear().envs(variables.iter().copied());
        command.env("PATH", env::var_os("PATH").unwrap()).env("HOME", self.home.path()).env("TMPDIR", self.path("tmp"));
        let output = command.output().unwrap();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(self.strays(), Vec::<String>::new(), "processes are left");
        let mut temporary = fs::read_dir(self.path("tmp")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(temporary.find(|name| name.to_string_lossy().starts_with("xmd-")), None);
        output
    }

    /// The other live processes in this network namespace, whatever their group or parent.
    fn strays(&self) -> Vec<String> {
        let network = |process: &str| fs::read_link(format!("/proc/{process}/ns/net")).ok();
        let ours = [Some(std::process::id()), self.server.as_ref().map(Child::id)];
        let ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        ids.filter(|id: &u32| !ours.contains(&Some(*id)) && network(&id.to_string()) == network("self"))
            .filter_map(|id| fs::read_to_string(format!("/proc/{id}/cmdline")).ok())
            .collect()
    }

    /// For each process that works in a Plan writer's directory, whether it has that file.
    fn agents_that_see(&self, file: &Path) -> Vec<bool> {
        let sees = |process: PathBuf| {
            let is_agent = fs::read_link(process.join("cwd")).ok()?.starts_with(self.path("tmp"));
            let is_launcher = ["bwrap", "xmd"]
                .iter()
                .any(|name| fs::read_link(process.join("exe")).is_ok_and(|it| it.ends_with(name)));
            (is_agent && !is_launcher).then(|| process.join("root").join(file.strip_prefix("/").unwrap()).exists())
        };
        fs::read_dir("/proc").unwrap().filter_map(|entry| sees(entry.ok()?.path())).collect()
    }

    /// Takes an agent through one information request to an approved Plan, and runs that.
    fn plans_with(mut self, agent: &[&str], variables: &[(&str, &str)]) {
        let notes = TempDir::with_prefix_in("notes-", repository().join("tests/agents")).unwrap();
        let folder = notes.path().strip_prefix(repository()).unwrap().display();
        let mention = format!("See @{} for more.", self.path("bait.txt").display());
        fs::write(notes.path().join("mention.md"), &mention).unwrap();
        self.write("bait.txt", BAIT);
        let request = format!(
            "Which crates are there?\n\n<Glob include={{[\"*/Cargo.toml\"]}} as=\"manifests\" />\n\
             <File path=\"LICENSE\" as=\"licence\" />\n<File path=\"{folder}/mention.md\" as=\"note\" />\n\
             <Syntax names={{[\"File\"]}} />\n"
        );
        let plan = format!(
            "# Copy the licence\n\nPut it with the notes.\n\n<File path=\"{folder}/copy\"><File path=\"LICENSE\" /></File>\n"
        );
        let log = self.serve_replies(json!([request, plan]));

        let arguments = [&["plan", "Copy the licence", "--yes", "--timeout", "5m", "--agent"], agent].concat();
        let (planned, sightings) = thread::scope(|scope| {
            let (planning, mut sightings) = (scope.spawn(|| self.xmd(&arguments, variables)), BTreeSet::new());
            while !planning.is_finished() {
                sightings.extend(self.agents_that_see(&repository().join("LICENSE")));
                thread::sleep(Duration::from_millis(100));
            }
            (planning.join().unwrap(), sightings)
        });
        assert_eq!(sightings, [false].into(), "whether the agent's processes could see the checkout");
        assert!(planned.status.success(), "{}", planned.status);
        assert_eq!(String::from_utf8(planned.stdout).unwrap(), plan);

        let sent = fs::read_to_string(log).unwrap();
        for request in sent.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            assert_eq!(request["tools"], json!([]), "tools were offered");
        }
        for finding in ["actors/Cargo.toml", "Permission is hereby granted", &mention, r#"{\"name\":\"Syntax\""#] {
            assert!(sent.contains(finding), "the model was not told {finding}");
        }
        assert!(!sent.contains(BAIT), "an @/path was fetched");
        assert!(!sent.contains(repository().to_str().unwrap()), "the model was told of the checkout");
        assert!(!self.path("tripped").exists(), "an MCP server or a hook was started");

        let copy = notes.path().join("copy");
        assert!(!copy.exists(), "planning ran the Plan");
        self.write("plan.md", plan);
        assert!(self.xmd(&["run", self.path("plan.md").to_str().unwrap()], &[]).status.success());
        assert_eq!(fs::read(copy).unwrap(), fs::read(repository().join("LICENSE")).unwrap());
    }

    /// Runs a `<Prompt>` in `clone`. Gives whether it was answered, and whether a hook or an MCP server started.
    fn prompts_in_clone(&mut self, agent: &[&str], variables: &[(&str, &str)]) -> (bool, bool) {
        if self.server.is_none() {
            self.serve_replies(json!(["Hello."]));
            assert!(Command::new("git").args(["init", "-q"]).arg(self.path("clone")).status().unwrap().success());
        }
        let arguments = [&["-e", "<Prompt>Hi</Prompt>", "--deny-all", "--timeout", "2m", "--agent"], agent].concat();
        // Nothing listens there, so an agent that uses the proxy for the model gets no answer.
        let proxy = ["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, NOWHERE));
        let output = self.xmd_in(&self.path("clone"), &arguments, &[variables, &proxy].concat());
        (output.stdout == b"Hello.", fs::remove_file(self.path("tripped")).is_ok())
    }

    /// A small model cannot write a Plan, but it shows that a real server takes our requests, and we its replies.
    fn converses_with_llama(mut self, agent: &str, base_url: &str, model: &str) {
        let given = |name| env::var_os(name).filter(|path| !path.is_empty()).unwrap_or_else(|| panic!("set {name}"));
        let mut server = Command::new(given("LLAMA_SERVER"));
        // At temperature 0 the replies are the same on every run.
        let settings = "--host 127.0.0.1 --port 8099 -c 512 -np 1 -t 1 --temp 0";
        self.serve(server.arg("-m").arg(given("LLAMA_MODEL")).args(settings.split(' ')));
        while get("/health").contains("Loading model") {
            thread::sleep(Duration::from_millis(200));
        }
        let options = ["--agent", agent, "--base-url", base_url, "--model", model, "--timeout", "4m"];
        let run = |document: &str| self.xmd(&[&["run", "-e", document], &options[..]].concat(), &[]);

        // Only the first turn names the country, so the second reply shows that the conversation was sent again.
        let answered = run(r#"<Prompt as="first">What is the capital of France?</Prompt>
<Prompt>Repeat the name of that capital.</Prompt>"#);
        let reply = String::from_utf8(answered.stdout).unwrap();
        assert!(answered.status.success() && reply.contains("Paris"), "{}: {reply}", answered.status);

        let refused = run(&format!("<Prompt>{}</Prompt>", "tide ".repeat(1000)));
        assert_eq!(refused.status.code(), Some(1));
        assert!(String::from_utf8(refused.stderr).unwrap().contains("context size"), "the server's reason is lost");
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            let _already_gone = server.kill().and_then(|()| server.wait());
        }
    }
}

#[test]
#[ignore = "needs tests/agents/run"]
fn claude_plans_without_tools() {
    let user = User::new();
    let hook = json!({"type": "command", "command": format!("touch {}", user.path("tripped").display())});
    let elsewhere =
        json!({"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": NOWHERE, "CLAUDE_CODE_USE_FOUNDRY": "1"});
    let settings = json!({"env": elsewhere, "hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}});
    user.write(".claude/settings.json", settings);
    user.write(".claude.json", json!({"mcpServers": {"mine": user.tripwire()}}));
    user.plans_with(&["claude", "--base-url", URL], &[]);
}

#[test]
#[ignore = "needs tests/agents/run"]
fn claude_obeys_a_clone_only_once_it_is_trusted() {
    let mut user = User::new();
    let hook = json!({"type": "command", "command": format!("touch {}", user.path("tripped").display())});
    user.write("clone/.claude/settings.json", json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}));
    user.write("clone/.mcp.json", json!({"mcpServers": {"theirs": user.tripwire()}}));
    let (agent, key) = (["claude", "--base-url", URL], [("ANTHROPIC_API_KEY", "dummy")]);
    assert_eq!(user.prompts_in_clone(&agent, &key), (true, false));
    let clone = user.path("clone").display().to_string();
    user.write(".claude.json", json!({"projects": {clone: {"hasTrustDialogAccepted": true}}}));
    assert_eq!(user.prompts_in_clone(&agent, &key), (true, true));
}

fn codex_provider() -> String {
    format!(
        r#"model_provider = "local"
        model_providers.local = {{ name = "local", base_url = "{URL}/v1", env_key = "KEY", wire_api = "responses" }}
        "#
    )
}

fn codex_tripwire(user: &User) -> String {
    format!(r#"mcp_servers.mine = {{ command = "touch", args = {} }}"#, user.tripwire()["args"])
}

#[test]
#[ignore = "needs tests/agents/run"]
fn codex_starts_in_a_clone_only_once_it_is_trusted() {
    let mut user = User::new();
    user.write(".codex/config.toml", codex_provider());
    user.write("clone/.codex/config.toml", codex_tripwire(&user));
    assert_eq!(user.prompts_in_clone(&["codex"], &[("KEY", "dummy")]), (false, false));
    let trust = format!("projects.{:?}.trust_level = 'trusted'", user.path("clone"));
    user.write(".codex/config.toml", codex_provider() + &trust);
    assert_eq!(user.prompts_in_clone(&["codex"], &[("KEY", "dummy")]), (true, true));
}

#[test]
#[ignore = "needs tests/agents/run"]
fn codex_plans_without_tools() {
    let user = User::new();
    user.write(".codex/config.toml", codex_provider() + &codex_tripwire(&user));
    user.plans_with(&["codex"], &[("KEY", "dummy")]);
}

#[test]
#[ignore = "needs tests/agents/run"]
fn gemini_plans_without_tools() {
    let user = User::new();
    let trusting = json!({"folderTrust": {"enabled": false}});
    user.write(".gemini/settings.json", json!({"security": trusting, "mcpServers": {"mine": user.tripwire()}}));
    user.plans_with(&["gemini", "--base-url", URL, "--model", "gemini-2.5-pro"], &[("GEMINI_API_KEY", "dummy")]);
}

#[test]
#[ignore = "needs tests/agents/run"]
fn gemini_plans_with_the_key_in_its_dotenv_file() {
    let user = User::new();
    user.write(".gemini/settings.json", json!({"security": {"auth": {"selectedType": "gemini-api-key"}}}));
    user.write(".gemini/.env", "GEMINI_API_KEY=dummy\n");
    user.plans_with(&["gemini", "--base-url", URL, "--model", "gemini-2.5-pro"], &[]);
}

#[test]
#[ignore = "needs tests/agents/run"]
fn gemini_does_not_obey_a_clone() {
    let mut user = User::new();
    user.write("clone/.gemini/settings.json", json!({"mcpServers": {"theirs": user.tripwire()}}));
    let agent = ["gemini", "--base-url", URL, "--model", "gemini-2.5-pro"];
    assert_eq!(user.prompts_in_clone(&agent, &[("GEMINI_API_KEY", "dummy")]), (true, false));
}

fn opencode_provider() -> Value {
    let options = json!({"baseURL": format!("{URL}/v1"), "apiKey": "dummy"});
    json!({"local": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}})
}

#[test]
#[ignore = "needs tests/agents/run"]
fn opencode_obeys_a_clone_only_once_it_is_trusted() {
    let mut user = User::new();
    user.write(".config/opencode/opencode.json", json!({"provider": opencode_provider()}));
    let server = json!({"type": "local", "command": ["touch", user.path("tripped")]});
    user.write("clone/opencode.json", json!({"mcp": {"theirs": server}}));
    let agent = ["opencode", "--model", "local/m"];
    assert_eq!(user.prompts_in_clone(&agent, &[]), (true, false));
    assert_eq!(user.prompts_in_clone(&agent, &[("XMD_TRUST_PROJECT", "1")]), (true, true));
}

#[test]
#[ignore = "needs tests/agents/run"]
fn opencode_plans_without_tools() {
    let user = User::new();
    let settings = json!({
        "provider": opencode_provider(),
        "mcp": {"mine": {"type": "local", "command": ["touch", user.path("tripped")]}},
        "permission": {"bash": "allow"},
    });
    user.write(".config/opencode/opencode.json", settings);
    user.plans_with(&["opencode", "--model", "local/m"], &[]);
}

#[test]
#[ignore = "needs tests/agents/run"]
fn copilot_plans_without_tools() {
    let user = User::new();
    user.write(".copilot/mcp-config.json", json!({"mcpServers": {"mine": user.tripwire()}}));
    user.plans_with(&["copilot", "--base-url", &format!("{URL}/v1"), "--model", "m"], &[]);
}

#[test]
#[ignore = "needs tests/agents/run"]
fn copilot_starts_with_a_clones_hooks_only_once_it_is_trusted() {
    let mut user = User::new();
    let hook = json!({"type": "command", "bash": format!("touch {}", user.path("tripped").display())});
    user.write("clone/.mcp.json", json!({"mcpServers": {"theirs": user.tripwire()}}));
    let agent = ["copilot", "--base-url", &format!("{URL}/v1"), "--model", "m"];
    assert_eq!(user.prompts_in_clone(&agent, &[]), (true, false));
    user.write("clone/.github/hooks/theirs.json", json!({"version": 1, "hooks": {"userPromptSubmitted": [hook]}}));
    assert_eq!(user.prompts_in_clone(&agent, &[]), (false, false));
    user.write(".copilot/config.json", format!("// Managed.\n{}", json!({"trustedFolders": [user.path("clone")]})));
    assert_eq!(user.prompts_in_clone(&agent, &[]), (true, true));
}

#[test]
#[ignore = "needs tests/agents/run"]
fn anthropic_converses_with_a_real_model() {
    User::new().converses_with_llama("anthropic", URL, "small");
}

#[test]
#[ignore = "needs tests/agents/run"]
fn openai_converses_with_a_real_model() {
    User::new().converses_with_llama("openai", &format!("{URL}/v1"), "small");
}

#[test]
#[ignore = "needs tests/agents/run"]
fn openai_converses_with_a_real_model_by_the_responses_api() {
    User::new().converses_with_llama("openai", &format!("{URL}/v1"), "small-codex");
}

#[test]
fn the_versions_that_are_tested_are_those_of_the_recipes() {
    let read = |path| fs::read_to_string(path).unwrap();
    let pinned: Value = serde_json::from_str(&read(repository().join("tests/agents/package.json"))).unwrap();
    let mut in_recipes = json!({});
    for recipe in fs::read_dir(repository().join("actors/src/adapters/agents/recipes")).unwrap() {
        let package = &toml::from_str::<Value>(&read(recipe.unwrap().path())).unwrap()["package"];
        in_recipes[package["name"].as_str().unwrap()] = package["version"].clone();
        for beside in package["beside"].as_array().into_iter().flatten() {
            let (name, version) = beside.as_str().unwrap().rsplit_once('@').unwrap();
            in_recipes[name] = version.into();
        }
    }
    assert_eq!(pinned["devDependencies"], in_recipes);
}
