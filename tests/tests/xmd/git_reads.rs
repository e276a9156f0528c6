//! `<Git.Diff>`, `<Git.Log>` and `<Git.Show>`, against real repositories.

mod guards;

use serde_json::{Value as Json, json};

use crate::support::*;

/// Runs a script in a new repository. `commit SUBJECT` commits all that is there.
fn repository_by(script: &str) -> Project {
    let project = Project::new();
    project.write(
        "../home/.gitconfig",
        "[user]\nname = Tern\nemail = tern@example.invalid\n[init]\ndefaultBranch = main\n",
    );
    run(&project, &format!("git init -q .\n{script}"));
    project
}

fn run(project: &Project, script: &str) {
    project.shell(&format!("set -e; commit() {{ git add -A; git commit -q --allow-empty -m \"$@\"; }}\n{script}")).ok();
}

/// `start` is the command line up to `plan`.
fn plan_with(project: &Project, start: &str, request: &str) -> Said {
    let replies = [request, PLAN].map(|reply| json!({"reply": reply}).to_string());
    project.write("../replies", replies.join("\n")).shell(&format!(
        "root=$(dirname $PWD); rm -f ../journal; {start} plan Look --yes --agent-script $root/replies --journal $root/journal"
    ))
}

/// The value of a request's one read, or its refusal.
fn ask_with(project: &Project, start: &str, request: &str) -> Json {
    plan_with(project, start, request).ok();
    let journal = project.read("../journal");
    let mut records = journal.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    let record = records.find(|record| record["type"] == "plan_information").unwrap();
    record.get("refusal").unwrap_or(&record["result"]["observations"][0]["value"]).clone()
}

fn ask(project: &Project, request: &str) -> Json {
    ask_with(project, "xmd", request)
}

fn subjects(log: &Json) -> Vec<&str> {
    log.as_array().unwrap_or_else(|| panic!("{log}")).iter().map(|commit| commit["subject"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_refused(answer: &Json, kind: &str, advice: &str) {
    assert_eq!(answer["kind"], kind, "{answer}");
    assert_has(answer["message"].as_str().unwrap(), advice);
}

#[test]
fn a_patch_is_the_one_that_git_prints() {
    let project = repository_by(
        r#"seq 40 > long; printf 'a\r\nb\r\n' > dos; printf 'a\nb' > bare; echo x > 'two words'; echo x > 'für'; seq 9 > old
           echo x > gone; echo x > tool; echo x > 'a"b'; printf 'diff --git a/x b/x\n-- a\n' > patch; commit First
           seq 40 | sed '2d; 9s/$/!/; 30s/$/\nmore/' > long; printf 'a\r\nc\r\n' > dos; printf 'a\nc' > bare; echo y > 'two words'
           echo y > 'für'; mv old new; rm gone; chmod +x tool; : > empty; ln -s long link; echo '++ b' >> patch; commit Second"#,
    );
    let printed =
        project.shell("git -c core.quotePath=false diff HEAD^ HEAD | grep -v -e '^index ' -e '^similarity '").ok();
    let printed = regex::Regex::new("(?m)^(@@ .* @@).*").unwrap().replace_all(&printed, "$1").into_owned();
    assert_eq!(ask(&project, r#"<Git.Show rev="HEAD" />"#), printed);
    assert_eq!(ask(&project, r#"<Git.Diff from="HEAD^" to="main" />"#), printed);
    assert_eq!(ask(&project, r#"<Git.Log limit={1} patch />"#)[0]["patch"], printed);
    assert_eq!(project.shell(r#"xmd --raw -e '<Git.Diff from="HEAD^" />'"#).ok(), printed);
}

#[test]
fn uncommitted_work_is_staged_unstaged_and_untracked() {
    let project = repository_by(
        r"mkdir d; seq 3 > d/a; seq 3 > b; seq 3 > same; echo '*.log' > .gitignore; commit First
          seq 4 > d/a; git add d; seq 2 > b; touch same x.log; echo new > d/c; printf '\0' > e",
    );
    assert_eq!(ask(&project, "<Git.Diff stat />"), "b +0 -1\nd/a +1 -0\nd/c +1 -0 (new)\ne binary (new)\n");
    assert_eq!(ask(&project, r#"<Git.Diff from="HEAD" path="d" stat />"#), "d/a +1 -0\n");
    let added = "diff --git a/d/c b/d/c\nnew file mode 100644\n--- /dev/null\n+++ b/d/c\n@@ -0,0 +1 @@\n+new\n";
    assert_eq!(ask(&project, r#"<Git.Diff path="./d/c" />"#), added);
    assert_eq!(ask(&project, r#"<Git.Diff path="*" />"#), "");
}

#[test]
fn a_log_gives_commits_by_path_and_by_text_and_a_file_is_read_as_it_was() {
    let project = repository_by(
        "seq 5 > a; commit First; echo tide > b; commit Second -m 'diff --git a/a b/a' -m Why
         git checkout -qb side; mv a c; commit Third; git checkout -q main; git merge -q --no-ff side -m Merge",
    );
    let log = ask(&project, "<Git.Log />");
    assert_eq!(subjects(&log)[0], "Merge");
    let commit = |subject: &str| log.as_array().unwrap().iter().find(|commit| commit["subject"] == subject).unwrap();
    let [id, date] = ["%H", "%aI"].map(|field| project.shell(&format!("git log -1 --format={field} HEAD^")).ok());
    let body = "diff --git a/a b/a\n\nWhy";
    assert_eq!(
        *commit("Second"),
        json!({"id": id.trim(), "date": date.trim(), "subject": "Second", "body": body, "paths": ["b"]})
    );
    assert_eq!([&commit("Third")["paths"], &commit("Merge")["paths"]], [&json!(["a", "c"]), &json!([])]);
    assert_eq!(subjects(&ask(&project, r#"<Git.Log path="a" />"#)), ["Third", "First"]);
    assert_eq!(subjects(&ask(&project, r#"<Git.Log search="tide" />"#)), ["Second"]);
    assert_eq!(ask(&project, r#"<Git.Show rev="HEAD" />"#), "diff --git a/a b/c\nrename from a\nrename to c\n");
    assert_eq!(ask(&project, r#"<Git.Show rev="HEAD~2" path="a" lines="2-3" />"#), "2\n3\n");
}

#[test]
fn the_reversed_patch_of_a_commit_reverts_it_as_an_edit() {
    let project = repository_by(
        r"mkdir app; printf '\357\273\277low\r\n' > app/a; seq -f '%g'$'\r' 20 >> app/a; commit First
          sed -i.old 's/low/high/' app/a; rm app/a.old; commit Broken; printf 'later\r\n' >> app/a; commit Later",
    );
    let patch = ask_with(&project, "xmd -C app", r#"<Git.Diff from="HEAD^" to="HEAD^^" />"#);
    project.write(
        "../revert.md",
        format!("<File.Edit path=\"a\">\n\n```diff\n{}```\n\n</File.Edit>\n", patch.as_str().unwrap()),
    );
    project.shell("cd app; xmd run ../../revert.md").ok();
    assert!(project.read("app/a").starts_with("\u{feff}low\r\n1\r\n") && project.read("app/a").ends_with("later\r\n"));
}

#[test]
fn bad_input_is_refused_with_advice() {
    assert_refused(&ask(&Project::new(), "<Git.Log />"), "read_failed", "in no git repository");
    let project = repository_by("");
    for request in ["<Git.Log />", "<Git.Diff />", r#"<Git.Show rev="HEAD" path="a" />"#] {
        assert_refused(&ask(&project, request), "read_failed", "no commit yet");
    }
    run(&project, "mkdir d; echo 1 > d/a; commit First; echo 2 > d/a; commit Second; seq 30000 > d/a; commit Third");
    assert_refused(&ask_with(&project, "PATH=/nowhere $(which xmd)", "<Git.Log />"), "read_failed", "not installed");
    for (request, kind, advice) in [
        (r#"<Git.Show rev="nowhere" />"#, "read_failed", "`nowhere` names no commit"),
        (r#"<Git.Diff to="HEAD~9" />"#, "read_failed", "`HEAD~9` names no commit"),
        (r#"<Git.Show rev="HEAD" path="b" />"#, "read_failed", "does not exist in that commit"),
        (r#"<Git.Show rev="HEAD" path="d" />"#, "read_failed", "is a directory"),
        (r#"<Git.Show rev="HEAD" lines="1" />"#, "malformed", "`path`"),
        (r#"<Git.Diff from="HEAD^..HEAD" />"#, "malformed", "`from` and `to`"),
        (r#"<Git.Diff from="--output=made" />"#, "malformed", "is an option"),
        (r#"<Git.Log search="" />"#, "malformed", "`search`"),
        (r#"<Git.Log path="../x" />"#, "unauthorized", "leaves the working directory"),
        (r#"<Git.Show rev="HEAD" />"#, "overflow", "`stat`"),
    ] {
        assert_refused(&ask(&project, request), kind, advice);
    }
    assert_refused(
        &ask(project.write("../home/.config/xmd/config.toml", "search = false"), "<Git.Log />"),
        "unauthorized",
        "not admitted",
    );

    run(&project, "rm ~/.config/xmd/config.toml; git clone -q --depth 2 file://$PWD ../shallow");
    let shallow = |request| ask_with(&project, "xmd -C ../shallow", request);
    assert_refused(&shallow("<Git.Log />"), "read_failed", "`limit={1}`");
    assert_eq!(subjects(&shallow("<Git.Log limit={1} />")), ["Third"]);
    assert_refused(&shallow(r#"<Git.Show rev="HEAD^" />"#), "read_failed", "shallow clone");
    assert_refused(&shallow(r#"<Git.Show rev="HEAD^^" />"#), "read_failed", "--unshallow");
    assert_eq!(shallow(r#"<Git.Show rev="HEAD^" path="d/a" />"#), "2\n");
}

#[test]
fn a_history_replays_what_git_said_without_asking_it() {
    let project = repository_by("echo 1 > a; commit First; echo 2 > a");
    let document = r#"<Git.Diff /><Git.Show rev="HEAD" path="a" /><Git.Log patch as="log" /><Json value={log} />"#;
    let line = "xmd run ../doc.md --raw --history ../history";
    let first = project.write("../doc.md", document).shell(line).ok();
    ["+2", "First"].iter().for_each(|part| assert_has(&first, part));
    assert_eq!(project.shell(&format!("rm -r .git a; {line}")).ok(), first);
}
