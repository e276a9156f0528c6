//! What an agent may see when nothing is configured, and how the user widens it.

use std::sync::{Arc, Mutex};

use xmd_actors::agents::{Agent, AgentError, Conversation, Permission, Permissions, Pulse, Reply, Role};
use xmd_actors::{Capability, Host, Job, Limits, Profile, async_trait};

use crate::support::{Project, assert_has};

/// The result of a request from that directory, or its refusal.
async fn ask(project: &Project, directory: &str, readable: &[&str], request: &str) -> String {
    let host = Host::new().unwrap();
    let job = Job::evaluate(project.path(directory), request, &["read"], Limits::default()).read(readable);
    let outcome = host.start(job.profile(Profile::standard().admit("read", [Capability::Grep]))).outcome().await;
    host.shutdown().await;
    outcome
        .map_or_else(|failure| failure.to_string(), |done| serde_json::to_string(&*done.evaluation.unwrap()).unwrap())
}

async fn read(project: &Project, directory: &str, readable: &[&str], path: &str) -> String {
    ask(project, directory, readable, &format!("<File path=\"{path}\" as=\"text\" />")).await
}

async fn list(project: &Project, readable: &[&str], patterns: &[&str]) -> String {
    let listed = ask(project, "", readable, &format!("<Glob include={{{patterns:?}}} />")).await;
    let listed: serde_json::Value = serde_json::from_str(&listed).expect(&listed);
    let paths = listed["observations"][0]["value"].as_array().unwrap().iter();
    paths.map(|path| path.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn repository(ignored: &str, files: &[&str]) -> Project {
    let project = Project::new();
    files.iter().for_each(|path| _ = project.write(path, "TEXT\n"));
    project.write(".git/info/exclude", ignored).shell("git init -q .").ok();
    project
}

#[tokio::test]
async fn each_refusal_names_its_rule_and_no_file_of_the_project_lifts_one() {
    let project =
        repository("local/\n", &["local/pay", "local/forced", "a/.ENV", ".ssh/config", "HR/pay", ".env.example"]);
    project.write(".xmdignore", "HR/\n!.ENV\n!local/\n!.git\n").shell("git add -f local/forced a/.ENV").ok();
    for (path, said) in [
        ("local/pay", "git ignores it"),
        ("local/missing", "git ignores it"),
        ("a/.ENV", "credentials"),
        (".ssh/config", "credentials"),
        (".git/HEAD", "git's own directory"),
        ("HR/pay", "`.xmdignore` hides it"),
        ("local/forced", "TEXT"),
        (".env.example", "TEXT"),
    ] {
        assert_has(&read(&project, "", &[], path).await, said);
    }
    assert_eq!(list(&project, &[], &["**"]).await, ".env.example .xmdignore local/forced");
    assert_has(&read(&project, ".git", &[], "HEAD").await, "git's own directory");
}

#[tokio::test]
async fn each_repository_has_its_own_rules_unless_it_is_ignored_whole() {
    let project = repository("*.o\nvendor/\n", &["inner/a.o", "inner/b.t", "vendor/dep/c", "fake/.git/x", "fake/d.o"]);
    let git = "git -c user.name=Tern -c user.email=tern@example.invalid";
    let prepare = format!(
        "git init -q vendor/dep && git init -q inner && echo b.t > inner/.git/info/exclude && \
         {git} commit -q --allow-empty -m Start && git worktree add -q ../linked && touch ../linked/e.o"
    );
    project.shell(&prepare).ok();
    assert_eq!(list(&project, &[], &["**"]).await, "inner/a.o");
    for (directory, path) in [("", "inner/b.t"), ("", "vendor/dep/c"), ("", "fake/d.o"), ("../linked", "e.o")] {
        assert_has(&read(&project, directory, &[], path).await, "git ignores it");
    }
    assert_has(&read(&project, "../linked", &[], ".git").await, "git's own directory");
    assert_has(&read(&project, "vendor/dep", &[], "c").await, "TEXT");
}

#[tokio::test]
async fn packages_are_reached_only_by_naming_them() {
    let packages = ["node_modules/dep/a.js", "node_modules/dep/.npmrc", "venv/lib/site-packages/b.py", "venv/pip.conf"];
    let project = repository("node_modules\nvenv/\n", &[&packages[..], &["main.js"]].concat());
    assert_eq!(list(&project, &[], &["**"]).await, "main.js");
    assert_eq!(list(&project, &[], &["venv/**"]).await, "");
    assert_eq!(list(&project, &[], &["**", "node_modules/**"]).await, "main.js node_modules/dep/a.js");
    assert_eq!(list(&project, &[], &["**/site-packages/*"]).await, packages[2]);
    assert_has(&read(&project, "", &[], packages[2]).await, "TEXT");
    assert_has(&read(&project, "", &[], packages[3]).await, "git ignores it");
    assert_has(&ask(&project, "", &[], r#"<Grep pattern="TEXT" include={["node_modules/**"]} />"#).await, "dep/a.js");
}

#[tokio::test]
async fn another_directory_is_read_by_its_name_and_under_its_own_rules() {
    let project =
        repository("", &["a.py", "../dep/src/b.py", "../far/dep/c.py", "../dep/.env", "../dep/local", "../dep/HR/pay"]);
    project.write("../dep/.gitignore", "local\n.*ignore\n").write("../dep/.xmdignore", "HR/\n");
    project.shell("ln -s ../project/a.py ../dep/out").ok();
    let readable = ["../dep", "../far/dep/", "../dep/."];
    let others = xmd_actors::Project::new(project.path("")).read(readable).other_directories();
    assert_eq!(others.iter().map(|other| &other.name).collect::<Vec<_>>(), ["@read/dep", "@read/dep-2"]);

    assert_eq!(list(&project, &readable, &["**"]).await, "a.py");
    assert_eq!(list(&project, &readable, &["@read/**", "a.py"]).await, "@read/dep-2/c.py @read/dep/src/b.py a.py");
    for (request, said) in [
        (r#"<File path="@read/dep/src/b.py" />"#, "TEXT"),
        (
            r#"<Grep pattern="TEXT" include={["@read/dep/**"]} />"#,
            r#"[{"path":"@read/dep/src/b.py","line":1,"text":"TEXT"}]"#,
        ),
        (r#"<Glob include={["@read/dep-2/*"]} sizes />"#, r#"[{"path":"@read/dep-2/c.py","bytes":5}]"#),
        (r#"<File path="@read/dep/missing" optional />"#, "null"),
        (r#"<File path="@read/dep/.env" />"#, "credentials"),
        (r#"<File path="@read/dep/local" />"#, "git ignores it"),
        (r#"<File path="@read/dep/HR/pay" />"#, "`.xmdignore` hides it"),
        (r#"<File path="@read/dep/out" />"#, "leads outside"),
        (r#"<File path="@read/dep/../far/dep/c.py" />"#, "does not exist"),
    ] {
        assert_has(&ask(&project, "", &readable, request).await, said);
    }
    assert_has(&read(&project, "", &[], "@read/dep/src/b.py").await, "does not exist");
    let write = r#"xmd --read ../dep -e '<Evaluate allow={["write"]} text={`<File path="@read/dep/new">x</File>`} />'"#;
    project.shell(write).fails(1, "another directory");
}

#[test]
fn another_directory_is_part_of_a_historys_scope() {
    let project = Project::new();
    project.write("../dep/a", "").write("../far/a", "").write("inside/a", "").script(&["# Done"]);
    let plan =
        |options| project.shell(&format!("xmd plan Look --yes --agent-script script.jsonl --history ../h {options}"));
    plan("--read ../dep").ok();
    plan("--read ../dep/ --read inside").ok();
    ["", "--read ../far"].into_iter().for_each(|options| drop(plan(options).fails(1, "--read")));
}

#[tokio::test]
async fn the_user_can_show_a_file_or_a_directory_but_not_by_that_the_credentials_in_it() {
    let project = repository("local/\n", &["local/a", "local/deep/b", "local/c.pem", "HR/pay", "HR/rota", "d.key"]);
    project.write(".xmdignore", ".xmdignore\nHR\n");
    assert_eq!(list(&project, &["./local/"], &["**"]).await, "local/a local/deep/b");
    assert_eq!(list(&project, &["HR/rota", "d.key", "local/deep"], &["**"]).await, "HR/rota d.key local/deep/b");
    assert_has(&read(&project, "", &["HR/rota"], "HR/rota").await, "TEXT");
    assert_has(&read(&project, "", &["HR/rota"], "HR/pay").await, "hides it");

    assert_has(&read(&project, "local", &[], "a").await, "--read");
    assert_has(&ask(&project, "local", &[], r#"<Glob include={["*"]} />"#).await, "git ignores it");
    assert_has(&read(&project, "local", &["."], "a").await, "TEXT");
}

#[tokio::test]
async fn a_line_of_the_list_hides_what_was_meant_or_is_refused() {
    let project = Project::new();
    project.write("docs/prive\u{301}.txt", "TEXT").write("open", "TEXT");
    let lines = [
        "./docs",
        "  docs/",
        "docs # ours",
        "docs\\",
        ".\\docs\\*.txt",
        "\"docs\"",
        "docs//*",
        "docs\t",
        "priv\u{e9}.txt",
    ];
    for line in lines {
        project.write(".xmdignore", format!(".xmdignore\r\n{line}\r\n"));
        assert_eq!(list(&project, &[], &["**"]).await, "open", "{line}");
    }
    for line in ["../work/docs", "~/docs", "[docs"] {
        project.write(".xmdignore", format!("# Ours\n{line}"));
        assert_has(&read(&project, "", &[], "open").await, "at line 2");
    }
}

#[test]
fn the_users_rules_count_through_a_conditional_include_and_the_state_directory_is_hidden() {
    let project = repository("", &["notes.mine", "state/xmd/copy", "open"]);
    project.write("../home/.gitconfig", "[includeIf \"gitdir:**\"]\npath = more\n");
    project.write("../home/more", "[core]\nexcludesFile = ~/rules\n").write("../home/rules", "*.mine\n");
    project.script(&[r#"<Glob include={["**"]} />"#, "# Done\n"]);
    let said = project.shell("XDG_STATE_HOME=$PWD/state xmd plan Go --yes --verbose --agent-script script.jsonl");
    assert_has(&said.stderr, r#"["open","script.jsonl"]"#);
}

#[test]
fn a_front_end_is_told_what_the_agent_may_see_of_a_files_text() {
    let project = repository("local/\n", &["local/a", "../home/.aws/config"]);
    project.shell("ln -s local/a link").ok();
    let asked = xmd_actors::Project::new(project.path(""));
    for path in [".env", "local/unsaved", "link", "../home/.aws/config", "../home/id_rsa"] {
        assert!(asked.text_for_agent(project.path(path), "").is_err(), "{path}");
    }
    assert_eq!(asked.text_for_agent("db.yml", "pass: q8Zt3vLm0Xw7").unwrap(), "pass: [masked-by-xmd]");
    assert_eq!(asked.read(["local"]).text_for_agent("local/a", "TEXT").unwrap(), "TEXT");
}

/// Asks for leave to read each path, and replies with the answers.
struct Reader(Mutex<Option<Arc<dyn Permissions>>>);

impl Agent for Reader {
    fn name(&self) -> &str {
        "reader"
    }

    fn converse(&self, role: Role) -> Box<dyn Conversation> {
        let Role::Worker { permissions, .. } = role else { unreachable!() };
        Box::new(Self(Mutex::new(Some(permissions))))
    }
}

#[async_trait]
impl Conversation for Reader {
    async fn turn(&mut self, prompt: String, _: &Pulse) -> Result<Reply, AgentError> {
        let permissions = self.0.lock().unwrap().clone().unwrap();
        let mut allowed = Vec::new();
        for path in prompt.split_whitespace() {
            let mut located = Permission::new("Look", true);
            located.paths.push(path.into());
            let is_allowed = permissions.allow(located).await;
            assert_eq!(permissions.allow(Permission::new(format!("Read `{path}`"), true)).await, is_allowed, "{path}");
            allowed.extend(is_allowed.then_some(path));
        }
        Ok(Reply::new(allowed.join(" ")))
    }
}

#[tokio::test]
async fn a_prompts_agent_may_neither_read_a_hidden_file_nor_search_a_directory_that_holds_one() {
    let project = repository("local/\n", &["src/a", "local/b", "config/c.key", "../home/.ssh/id"]);
    project.shell("ln -s local/b link").ok();
    let document = "<Prompt as=\"said\">src/a src local/b local link config . .git/HEAD ../home/.ssh/id</Prompt>\
                    <File path=\"said\">{said}</File>";
    let host = Host::new().unwrap();
    let job = Job::run(project.path(""), "doc.md", document).agent(Arc::new(Reader(Mutex::default())));
    host.start(job).outcome().await.unwrap();
    host.shutdown().await;
    assert_eq!(project.read("said"), "src/a src");
}

#[test]
fn the_manual_shows_the_list_that_init_writes() {
    let project = Project::new();
    project.shell("xmd init").ok();
    let manual = std::fs::read_to_string(crate::support::repository().join("docs/secrets.md")).unwrap();
    assert_has(&manual, &format!("```gitignore .xmdignore\n{}```", project.read(".xmdignore")));
}

#[test]
fn a_fix_is_told_the_diff_of_an_open_file_and_not_that_of_a_hidden_one() {
    let project = repository("", &[]);
    project.write(".xmdignore", "pay*\n").write("sub/code", "OPEN\n");
    project.write("sub/pay list", "CANARY 1\n").write("pay\u{e9}", "CANARY 2\n");
    project.write("../plan.md", "```sh exec\ngit diff --exit-code\n```\n");
    project.shell("git add -A && rm pay* sub/code && echo new > 'sub/pay list'").ok();
    project.shell("cd sub && xmd run ../../plan.md --report ../../report.json");
    let report = project.read("../report.json");
    assert_has(&report, "-OPEN");
    assert!(!report.contains("CANARY"), "{report}");
}

#[tokio::test]
async fn naming_a_parent_lifts_none_of_the_projects_own_rules() {
    let project = repository("local\n", &["local"]);
    assert_has(&read(&project, "", &[".."], "local").await, "git ignores it");
    project.script(&[]).shell("xmd ask Why --read ../gone --agent-script script.jsonl").fails(2, "no such file");
}

#[tokio::test]
async fn a_draft_cannot_move_a_directorys_hidden_files_into_sight() {
    let project = repository("/d/local.cfg\n*.o\n", &["d/open", "d/local.cfg", "c/open", "c/built.o"]);
    let moving = |name| format!("# Move\n\n<File.Move path=\"{name}\" to=\"e\" />\n");
    let (plan, heard) =
        crate::support::listen(Job::plan(project.path(""), "Move"), &[&moving("d"), &moving("c")]).await;
    assert_eq!(plan.unwrap(), moving("c"));
    assert!(heard.prompts[1].contains("unhides") && !heard.prompts[1].contains("local.cfg"), "{heard:?}");
}

/// The severities of `unhides` in a draft that its agent sends again whatever it is told, and whether `--yes` takes it.
fn unhiding(project: &Project, steps: &str) -> (Vec<&'static str>, bool) {
    let draft = format!("# Move\n\n{steps}\n");
    let said = project.script(&[draft.as_str(); 4]).shell("xmd plan Move --yes --agent-script script.jsonl");
    assert!(!said.stderr.contains("MARKER"), "{said:?}");
    let found = ["error", "warning"].into_iter().filter(|it| said.stderr.contains(&format!("{it}[unhides]")));
    (found.collect(), said.stdout == draft)
}

#[test]
fn a_draft_is_judged_by_the_rules_as_it_leaves_them() {
    let project = repository("", &["d/open", "d/local.cfg", "c/open", "c/own.cfg", "p/pay"]);
    project.write(".gitignore", "/d/local.cfg\n").write("c/.gitignore", "own.cfg\n").write(".xmdignore", "p/pay\n");
    let moving = |path| format!("<File.Move path=\"{path}\" to=\"e\" />\n");
    let edit = |path, old, new| format!("<File.Edit path=\"{path}\" old=\"{old}\" new=\"{new}\" />\n");
    let (renaming, command) = (edit(".gitignore", "/d/", "/e/"), "\n```sh exec\nfalse\n```\n\n");
    let (adding, dropping) = (edit(".gitignore", "/d/", "/[de]/"), edit(".gitignore", "[de]", "e"));
    let computed = "<Let as=\"rule\" value=\"x\" /><File path=\".gitignore\">{rule}</File>";

    for fine in [
        adding.clone() + &moving("d") + &dropping,
        adding.clone() + command + &moving("d") + &edit("e/open", "TEXT", "x") + &dropping,
        "<File path=\"d/.gitignore\">*.cfg</File>".to_owned() + &moving("d"),
        moving("c"),
        "<File.Edit include={[\".*ignore\"]} old=\"p/\" new=\"[pe]/\" all />".to_owned() + &moving("p"),
        edit(".gitignore", "/d/local", "*"),
    ] {
        assert_eq!(unhiding(&project, &fine), (vec![], true), "{fine}");
    }
    for wrong in [
        moving("d") + &renaming,
        moving("p") + &edit(".xmdignore", "p/", "e/"),
        edit(".gitignore", "/d/local.cfg", "/[do]/local.cfg") + &moving("d"),
        moving("d") + "<File path=\"c/.xmdignore\">x</File>",
        format!("<If condition={{true}}>{adding}</If>\n") + &moving("d"),
        moving("c") + "<File.Delete path=\"e/.gitignore\" />",
    ] {
        let (found, is_approved) = unhiding(&project, &wrong);
        assert!(found.contains(&"error") && !is_approved, "{wrong}");
    }
    for doubtful in [
        moving("d/local.cfg"),
        renaming.clone(),
        renaming.clone() + &moving("d"),
        "<File.Move include={[\"c/**\"]} into=\"e\" />".into(),
        "<File path=\"d/.gitignore\">!*.cfg</File>".into(),
        computed.into(),
    ] {
        assert_eq!(unhiding(&project, &doubtful), (vec!["warning"], false), "{doubtful}");
    }
    let approving = r#"echo '{"decision":"Approve"}' | xmd plan Move --answers - --agent-script script.jsonl"#;
    assert_has(&project.shell(approving).ok(), computed);
}

#[test]
fn only_a_person_approves_a_change_to_gits_other_ignore_rules() {
    let project = repository("", &["open"]);
    project.write("mine", "notes\n").shell("git config core.excludesFile \"$PWD/mine\"").ok();
    for path in ["mine", "./.git/info/exclude"] {
        assert_eq!(unhiding(&project, &format!("<File path=\"{path}\">x</File>")), (vec!["warning"], false), "{path}");
    }
    assert_eq!(unhiding(&project, "<File path=\"yours\">x</File>"), (vec![], true));
}
