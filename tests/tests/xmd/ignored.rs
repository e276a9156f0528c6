//! What `gitignore` and `.xmdignore` leave out.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use fastrand::Rng;
use serde_json::json;
use xmd_actors::{Job, Profile};

use crate::support::editor::Client;
use crate::support::{Project, assert_has, listen, token};

const GIT: &str = "git -c user.name=Tern -c user.email=tern@example.invalid";
const LIST: &str = r#"xmd -e '<Glob include={["**"]} gitignore as="g" /><Each in={g} let="p">{p}
</Each>'"#;

fn random_rules(random: &mut Rng) -> String {
    const PATTERNS: &[&str] = &[
        "a", "b/", "/c", "*.o", "x.*", "a/b", "**/c", "a/**", "b/**/x.o", "[ab]", "?.t", "*", "*/", "/*.t", "c/*",
        "y.t ",
    ];
    let rule =
        |_| format!("{}{}\n", if random.u8(..3) == 0 { "!" } else { "" }, PATTERNS[random.usize(..PATTERNS.len())]);
    (0..3).map(rule).collect()
}

#[test]
fn gitignore_lists_what_git_lists_in_random_trees() {
    for seed in 0..40 {
        let (project, mut random) = (Project::new(), Rng::with_seed(seed));
        let format = ["", "--object-format=sha256"][usize::from(seed % 8 == 7)];
        let mut setup = format!("git init -q {format} main && cd main && {GIT} commit -q --allow-empty -m Start");
        let top = if seed % 3 == 0 { "linked" } else { "main" };
        if top == "linked" {
            setup += " && git worktree add -q ../linked";
        }
        project.shell(&setup).ok();
        project.write("main/.git/info/exclude", random_rules(&mut random));
        project.write("../home/.config/git/ignore", random_rules(&mut random));

        let mut tracked = vec![];
        for _ in 0..30 {
            let directory: String = (0..random.usize(..4)).map(|_| ["a/", "b/", "c/"][random.usize(..3)]).collect();
            let path = format!("{directory}{}", ["x.o", "x.t", "y.t", "z", ".gitignore"][random.usize(..5)]);
            project.write(&format!("{top}/{path}"), random_rules(&mut random));
            tracked.extend((random.u8(..5) == 0).then_some(path));
        }
        project.write(&format!("{top}/a/b/z"), "");
        let index =
            ["--index-version 2", "--index-version 4", "--split-index", "--skip-worktree a/b/z"][seed as usize % 4];
        project.shell(&format!("cd {top} && git add -f a/b/z {} && git update-index {index}", tracked.join(" "))).ok();

        for start in ["", "a", "a/b"] {
            let listed = |command| {
                project
                    .shell(&format!("cd {top}/{start} && {command}"))
                    .ok()
                    .lines()
                    .map(str::to_owned)
                    .collect::<BTreeSet<_>>()
            };
            assert_eq!(
                listed(LIST),
                listed("git ls-files --cached --others --exclude-standard"),
                "seed {seed}, from {start:?}"
            );
        }
    }
}

#[test]
fn a_repository_inside_another_has_only_its_own_rules() {
    let project = Project::new();
    project.write(".gitignore", "*.o\n.gitignore\n").write("a.o", "").write("inner/b.o", "").write("inner/c.t", "");
    let listed =
        project.shell(&format!("git init -q . && git init -q inner && echo c.t >inner/.git/info/exclude && {LIST}"));
    assert_eq!(listed.ok(), "inner/b.o\n");
}

#[test]
fn gits_settings_are_read_as_git_reads_them() {
    let project = Project::new();
    project.write("../home/.gitconfig", "[include]\n\tpath = more ; comment\n[core \"other\"]\nexcludesFile = wrong\n");
    project.write("../home/more", "[Core] excludesFile = \"~/my rules\" # comment\n\tignoreCase = Yes\n");
    project.write("../home/my rules", "*.O\n").write("a.o", "").write("b", "");
    assert_eq!(project.shell(&format!("git init -q . && {LIST} && git ls-files -o --exclude-standard")).ok(), "b\nb\n");
}

#[test]
fn a_name_that_is_not_utf8_is_listed_searched_read_and_edited() {
    let project = Project::new();
    let path = project.path(OsStr::from_bytes(b"d\xff/caf\xe9.txt"));
    // A Mac's file system has no such names.
    if fs::create_dir(path.parent().unwrap()).is_err() {
        return;
    }
    fs::write(&path, "low\n").unwrap();
    fs::write(path.with_file_name(OsStr::from_bytes(b"caf\xea.txt")), "").unwrap();
    let document = r#"<Glob include={["**/*.txt"]} as="g" /><Grep pattern="^low" as="m" />{g} {m.length} <File path={g[0]} />
<File.Edit path={g[0]} old="low" new="high" />"#;
    assert_eq!(
        project.write("doc.md", document).shell("xmd doc.md").ok(),
        "d\u{fffd}FF/caf\u{fffd}E9.txt,d\u{fffd}FF/caf\u{fffd}EA.txt 1 low\n\n"
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "high\n");
    project
        .write("doc.md", "<File.Delete path=\"d\u{fffd}FF/caf\u{fffd}E9.txt\" />")
        .shell("xmd diff doc.md | git apply")
        .ok();
    assert!(!path.exists());
}

async fn heard_after(project: &Project, directory: &str, reply: &str) -> String {
    heard_in(project.path(directory).into(), reply).await
}

async fn heard_in(project: xmd_actors::Project, reply: &str) -> String {
    let job = Job::plan(project, "Look at own, pay, deep").briefing(true).profile(Profile::searching());
    let (outcome, heard) = listen(job, &[reply]).await;
    outcome.unwrap();
    heard.prompts.concat()
}

#[tokio::test]
async fn a_wide_edit_tells_an_agent_the_same_whatever_a_hidden_file_holds() {
    let guess = r#"<File.Edit include={["**"]} old="PIN=1" new="x" all />"#;
    let probes = r#"<File.Edit include={["**"]} old="absent" new="x" all /><File path=".env/a">b</File><File path="key/a">b</File>"#;
    for (open, steps) in [("", guess.to_owned()), ("PIN=1", format!("{guess}{probes}"))] {
        let mut heard = Vec::new();
        for pin in ["PIN=1", "PIN=2"] {
            let project = Project::new();
            project.write(".env", pin).write("key", format!("{pin} {}", token())).write("open", open);
            heard.push(heard_after(&project, "", &format!("# T\n{steps}")).await);
        }
        assert_has(&heard[0], "in no file that matches");
        assert_eq!(heard[0], heard[1]);
    }
}

#[tokio::test]
async fn no_marker_in_a_hidden_or_outside_file_reaches_an_agent() {
    const MARKED: &str =
        "---\ndescription: MARKER\nprops: { MARKER: { type: string } }\n---\nMARKER <Nowhere />\nlow\n";
    let project = Project::new();
    project.write(".xmdignore", "app/Above.md\n*MARKER*\n").write("app/.xmdignore", "HR/\nOwn.md\nFetch.md\n");
    project.write("app/Sub/.xmdignore", "Nested.md\n").write("app/Open.md", "---\ndescription: PLAIN\n---\nlow\n");
    for name in [
        "app/Above.md",
        "app/Own.md",
        "app/HR/Pay.md",
        "app/Sub/Nested.md",
        "app/Fetch.md",
        "app/OwnMARKER.md",
        "out/Far.md",
        "app/Ignored.md",
        "app/Excluded.md",
        "app/Local/Deep.md",
        "app/.env",
        "app/Sub/Server.PEM",
        "app/.ssh/Host.md",
    ] {
        project.write(name, MARKED);
    }
    project.write(".gitignore", "Ignored.md\n").write("app/.gitignore", "Local/\n");
    project.write("app/db.yml", "password: q8MARKERz3vLm0Xw7\n  port: 1\n");
    project.shell("git init -q . && echo Excluded.md > .git/info/exclude && git config user.name MARKER").ok();
    for (link, target) in [
        ("Link.md", "Own.md"),
        ("Out.md", "../out/Far.md"),
        ("Door", "../out"),
        ("components", "../out"),
        ("Env.md", ".env"),
    ] {
        symlink(target, project.path("app").join(link)).unwrap();
    }

    let mut replies = vec![
        r#"<Glob include={["**"]} sizes /><Grep pattern="." context={2} /><Syntax />"#.to_owned(),
        r#"<File path="OwnMARKE.md" />"#.to_owned(),
        r#"<Grep pattern="." enclosing /><Grep pattern="." files /><File path="db.yml" outline />"#.to_owned(),
        r#"<Grep pattern="." path="HR" /><Grep pattern="." path="Door" /><Grep pattern="." path=".env" />"#.to_owned(),
        "# T\n<File.Edit include={[\"**\"]} old=\"low\" new=\"high\" all />".to_owned(),
        "# T\n<File.Move include={[\"**\"]} into=\"Open.md\" />".to_owned(),
        "# T\n<File.Move path=\"Sub\" to=\"Open.md\" />".to_owned(),
    ];
    for path in [".env", "Sub/Server.PEM", ".ssh/Host.md", "db.yml", "Local/Dee.md"] {
        replies.push(format!("<File path=\"{path}\" />"));
    }
    for name in [
        "Ignored",
        "Excluded",
        "Local.Deep",
        "Env",
        "Above",
        "Own",
        "HR.Pay",
        "Sub.Nested",
        "Link",
        "Out",
        "Door.Far",
        "Far",
        "Fetch",
    ] {
        let path = format!("{}.md", name.replace('.', "/"));
        replies.extend([
            format!("<File path=\"{path}\" optional />"),
            format!("<File path=\"{path}\" outline />"),
            format!("<Syntax names={{[\"{name}\"]}} />"),
            format!("# T\n<{name} />"),
            format!("# T\n<{name} wrong />"),
            format!("# T\n<File.Edit path=\"{path}\" old=\"E\" new=\"e\" />"),
        ]);
    }
    for reply in replies {
        let heard = heard_after(&project, "app", &reply).await;
        assert_has(&heard, "`<Open />`: PLAIN");
        assert!(!heard.contains("MARKER") && !heard.contains("occurs more than once"), "{reply} gave:\n{heard}");
    }
    let from_above =
        heard_after(&project, "", r#"<Grep pattern="." include={["app/**/*.md", ".git/**"]} gitignore={false} />"#)
            .await;
    assert!(from_above.contains("app/Open.md") && !from_above.contains("MARKER"), "{from_above}");
    assert_has(&heard_after(&project, "app/HR", r#"<File path="Pay.md" />"#).await, "names the working directory");
    assert_has(&project.shell("cd app && xmd syntax Own").ok(), "MARKER");

    project.write("beside/a", "");
    for reply in [r#"<Glob include={["@read/**"]} sizes />"#, r#"<Grep pattern="." include={["@read/**"]} />"#] {
        let heard = heard_in(xmd_actors::Project::new(project.path("beside")).read(["../app"]), reply).await;
        assert!(heard.contains("@read/app/Open.md") && !heard.contains("MARKER"), "{reply} gave:\n{heard}");
    }
    let commit = "git -c user.email=MARKER@example.invalid commit -qm";
    project.shell(&format!("git add -f . && {commit} All && git rm -qr --cached . && {commit} None")).ok();
    for reply in ["<Git.Diff />", "<Git.Log patch />", r#"<Git.Log search="low" />"#, r#"<Git.Show rev="HEAD^" />"#] {
        let heard = heard_after(&project, "app", reply).await;
        let result = heard.lines().find(|line| line.starts_with(r#"{"observations":[{"name":"Git."#));
        assert!(result.is_some_and(|it| it.contains("Open.md")) && !heard.contains("MARKER"), "{reply} gave:\n{heard}");
    }
}

#[test]
fn no_marker_in_a_hidden_file_or_a_secret_variable_reaches_the_prompt_of_a_later_round() {
    let project = Project::new();
    project.write(".gitignore", "local/\n*.log\n").write(".xmdignore", "HR/\n").write(".env", "DB_USER=MARKER_user\n");
    project.write("app/local/pay.csv", "Ann,MARKER salary,91000\n").write("app/HR/plan", "The MARKER closes in May\n");
    project.write("../home/.aws/config", "region = MARKER-1\n").write("../replies", "{\"reply\":\"# Done\"}");
    project.shell("git init -q . && git config http.extraHeader 'AUTHORIZATION: basic MARKERq8Zt'").ok();
    let failing =
        |command: &str| format!("```bash exec\necho \"PLAIN$((1 + 1))\" | tee run.log\n{command}\nfalse\n```\n");
    let read = "<File path=\"HR/plan\" as=\"text\" />\n";
    let documents = [
        failing("set -x; . ../.env; echo \"no role $DB_USER\""),
        failing("cut -d, -f2 local/*; cat H*/*; cat ~/.aws/config; git config -l"),
        failing("echo \"denied: $DEPLOY_TOKEN\" >&2"),
        format!("{read}{}", failing("test -n {text}")),
        format!("<File path=\"made\">a</File>{read}<Fail message={{`PLAIN${{1 + 1}} ${{text}}`}} />"),
    ];
    for (number, document) in documents.iter().enumerate() {
        project.write("../doc.md", document);
        project
            .shell("cd app && rm -f run.log && DEPLOY_TOKEN=MARKERED xmd run ../../doc.md --checkpoint")
            .fails(1, "");
        let fix = format!("cd app && xmd fix --yes --agent-script ../../replies --journal ../../journal{number}");
        project.shell(&fix).ok();
        let heard = project.read(&format!("../journal{number}"));
        assert!(heard.contains("PLAIN2") && !heard.contains("MARKER"), "{document} gave:\n{heard}");

        // A `<Replan />` passes on all that the run printed, and not only the output of one command.
        let printing = document.replace("\nfalse\n", "\n").replace("Fail message", "Json value")
            + "<File path=\"HR/plan\" />\n<Replan />\n";
        project.write("../doc.md", printing);
        project.shell("cd app && rm -f run.log && DEPLOY_TOKEN=MARKERED xmd run ../../doc.md").ok();
        let go_on = format!("cd app && xmd plan --continue --yes --agent-script ../../replies -j ../../later{number}");
        project.shell(&go_on).ok();
        let heard = project.read(&format!("../later{number}"));
        assert!(heard.contains("PLAIN2") && !heard.contains("MARKER"), "{document} gave:\n{heard}");
    }
}

#[test]
fn no_marker_in_what_an_editor_embeds_reaches_the_agent_unless_the_user_allows_it() {
    let project = Project::new();
    project.write(".gitignore", "local/\n").write(".xmdignore", "HR/\n").script(&[]).shell("git init -q .").ok();
    let embed = |options: &str, uri: &str, text: &str| {
        let mut editor = Client::start(&project, &format!("--agent-script script.jsonl {options}"));
        let session = editor.session(&project.path(""));
        let uri = uri.replace("ROOT/", project.path("").to_str().unwrap());
        let prompt =
            json!([{"type": "text", "text": "Look"}, {"type": "resource", "resource": {"uri": uri, "text": text}}]);
        let response = editor.call("session/prompt", json!({"sessionId": session, "prompt": prompt}));
        editor.finish();
        response["error"]["message"].as_str().unwrap().to_owned()
    };
    let hidden =
        [".env", "local/pay.csv", "HR/plan#L1:2", "id_rsa?symbol=key", "a/../%2Eenv", ".git/config", "../home/.netrc"];
    for uri in hidden.map(|name| format!("file://ROOT/{name}")).into_iter().chain(["ROOT/.env".into()]) {
        assert_has(&embed("", &uri, "MARKER"), "was not sent");
    }
    // The script has no reply, so these end only once their Prompt has been kept and sent.
    assert_has(&embed("", "file://ROOT/db.yml", "port: 5432\npassword: q8MARKERz3vLm0Xw7\n"), "no reply");
    assert_has(&embed("--read local", "file://ROOT/local/pay.csv", "ALLOWED"), "no reply");
    let prompts = project.shell("xmd sessions --json").ok();
    assert!(prompts.contains("5432") && prompts.contains("ALLOWED") && !prompts.contains("MARKER"), "{prompts}");
}

#[test]
fn generated_text_cannot_add_a_list_that_would_show_a_hidden_file() {
    let project = Project::new();
    project
        .write(".xmdignore", "*.key\n")
        .write("doc.md", r#"<Evaluate allow={["write"]} text='<File path="d/.xmdignore">!*</File>' />"#);
    project.shell("xmd doc.md").fails(1, "may not alter `.xmdignore`");
}
