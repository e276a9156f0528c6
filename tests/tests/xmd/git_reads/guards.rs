//! What the reads of git must not show, start or change.

use super::{ask, ask_with, assert_refused, plan_with, repository_by, run, subjects};
use crate::support::*;

#[test]
fn no_marker_in_a_hidden_or_outside_file_reaches_an_agent_through_git() {
    let project = repository_by(
        r#"mkdir -p app/HR app/local; printf 'HR/\nown\nlate\n"ü *"\nü*\n' > app/.xmdignore; echo low > app/open
           for name in outside app/HR/pay app/own app/.env app/local/db app/early 'app/ü b' app/staged app/moved; do
               seq -f "MARKER $name %g" 9 > "$name"
           done
           echo 'password: q8MARKERz3vLm0Xw7' > app/db.yml; commit First
           echo MARKER >> app/own; echo MARKER >> outside; commit 'MARKER only hidden'
           git mv app/early app/between; git mv app/moved app/HR/MARKER; echo high > app/open; commit Second
           git mv app/between app/late; git rm -qr app/HR/pay app/.env app/local; echo local/ > .gitignore
           echo 'password: z3MARKERq8vLm0Xw9' > app/db.yml; commit Third
           git mv app/staged app/HR/staged; echo MARKER >> app/own; echo MARKER > app/HR/new; echo MARKER > MARKER
           ln -s ../outside app/link; echo ebb > app/open"#,
    );
    let ask = |request: &str| ask_with(&project, "xmd -C app", request);
    for request in [
        "<Git.Diff />",
        "<Git.Diff stat />",
        r#"<Git.Diff from="HEAD~3" />"#,
        r#"<Git.Diff from="HEAD" to="HEAD~3" />"#,
        "<Git.Log />",
        "<Git.Log patch />",
        r#"<Git.Show rev="HEAD~3" />"#,
        r#"<Git.Show rev="HEAD^" />"#,
    ] {
        let answer = ask(request).to_string();
        assert!(answer.contains("open") && !answer.contains("MARKER"), "{request} gave {answer}");
    }
    assert_eq!(ask(r#"<Git.Diff from="HEAD~3" to="HEAD" path="moved" />"#), "");
    assert_eq!(subjects(&ask("<Git.Log limit={3} />")), ["Third", "Second", "First"]);
    for guess in ["MARKER", "q8MARK", "MARKER app/early"] {
        assert_eq!(subjects(&ask(&format!("<Git.Log search=\"{guess}\" />"))), [""; 0]);
    }
    for path in ["HR/pay", "own", ".env", "local/db", "early", "moved", "staged", "../outside"] {
        assert_refused(&ask(&format!("<Git.Show rev=\"HEAD~3\" path=\"{path}\" />")), "unauthorized", path);
    }
    assert_refused(&ask(r#"<Git.Log path="HR" />"#), "unauthorized", ".xmdignore");
    assert_refused(&ask(r#"<Git.Show rev="HEAD:app/own" />"#), "malformed", "`path`");
    assert_refused(&ask(r#"<Git.Show rev="HEAD@{0" path="a}" />"#), "malformed", "names no commit");
    for object in ["HEAD:app/own", "HEAD:app/HR"] {
        let id = project.shell(&format!("git rev-parse {object}")).ok();
        assert_refused(&ask(&format!("<Git.Show rev=\"{}\" />", id.trim())), "read_failed", "names no commit");
        assert_refused(&ask(&format!("<Git.Diff to=\"{}\" />", id.trim())), "read_failed", "names no commit");
    }
    assert_eq!(ask(r#"<Git.Show rev="HEAD" path="db.yml" />"#), "password: [masked-by-xmd]\n");
    assert_has(&project.shell("cd app; xmd -e '<Git.Diff />'").ok(), "MARKER");
}

#[test]
fn the_gate_knows_a_key_by_lines_that_the_result_does_not_have() {
    let key = private_key();
    let body: Vec<_> = key.lines().collect();
    let long_key = |last: &str| [body[0], body[1], body[2], body[3], body[1], body[2], last, body[4], ""].join("\n");
    let project = repository_by("");
    run(project.write("id", long_key(body[3])).write("ci", format!("{}\n", token())), "commit First");
    project.write("id", long_key(body[1]));
    plan_with(&project, "xmd", "<Git.Diff />").fails(1, "line 4 of `id`");
    plan_with(&project, "xmd", r#"<Git.Show rev="HEAD" path="id" lines="5" />"#).fails(1, "line 5 of `id`");
    plan_with(&project, "xmd", &format!("<Git.Log search=\"{}\" />", &token()[..6])).fails(1, "line 1 of `ci`");
    assert_eq!(subjects(&ask(&project, "<Git.Log />")), ["First"]);
}

#[test]
fn no_setting_starts_a_program_or_changes_what_is_read() {
    let project = repository_by(
        r#"git init -q inner; (cd inner; echo 1 > i; echo '* filter=inner' > .gitattributes; commit First)
           seq 9 > a; echo 1 > same; echo '* filter=tide diff=tide merge=tide' > .gitattributes; commit First 2>/dev/null
           git checkout -qb side; seq 10 > a; commit Side; git checkout -q main; seq 0 9 > a; commit Main; git merge -q side -m Merge
           signed=$(git cat-file commit HEAD | sed '/^committer/s/$/\ngpgsig -----BEGIN PGP SIGNATURE-----\n x/' | git hash-object -wt commit --stdin)
           git update-ref HEAD $signed; echo 11 >> a; touch -t 200101010000 same inner/i"#,
    );
    let requests = ["<Git.Diff />", r#"<Git.Log patch search="0" />"#, "<Git.Log />", r#"<Git.Show rev="HEAD" />"#];
    let plain = requests.map(|request| ask(&project, request));
    assert!(plain.iter().all(|answer| answer.get("kind").is_none()), "{plain:?}");
    run(
        &project,
        r#"printf '#!/bin/sh\ntouch %s\n' $PWD/../ran > ../git; chmod +x ../git; cp ../git .git/hooks/post-index-change
           git -C inner config filter.inner.clean $PWD/../git; git config include.path more
           for key in core.fsmonitor core.pager pager.log filter.tide.clean filter.tide.process diff.external diff.tide.command \
               diff.tide.textconv merge.tide.driver gpg.program; do git config -f .git/more $key $PWD/../git; done
           for setting in log.showSignature=true log.diffMerges=remerge diff.submodule=diff color.ui=always diff.noprefix=true \
               diff.renames=false log.showRoot=false format.pretty=oneline diff.orderFile=nowhere filter.tide.required=true \
               core.worktree=/; do git config ${setting%=*} ${setting#*=}; done"#,
    );
    let state = || project.shell("find .git inner/.git -type f | sort | xargs cksum").ok();
    let before = state();
    assert_eq!(requests.map(|request| ask_with(&project, "PATH=..:$PATH xmd", request)), plain);
    assert!(!project.path("../ran").exists());
    assert_eq!(state(), before);
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let project = repository_by(
        "echo 1 > a; commit First; echo 2 > a; commit Second; git config uploadpack.allowFilter true
         git clone -q --filter=blob:none file://$PWD ../partial; git -C ../partial config protocol.file.allow always
         git -C ../partial config remote.origin.uploadpack \"touch $PWD/ran; git-upload-pack\"",
    );
    for request in [r#"<Git.Show rev="HEAD" />"#, r#"<Git.Show rev="HEAD^" path="a" />"#] {
        assert_refused(&ask_with(&project, "xmd -C ../partial", request), "read_failed", "partial clone");
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn a_git_that_hangs_is_gone_when_its_read_has_been_stopped() {
    let project = repository_by("commit First; mkdir ../bin");
    project.write("../bin/git", "#!/bin/sh\necho $$ > ../id; mv ../id ../started; exec sleep 600\n");
    let line = "env PATH=$PWD/../bin:$PATH xmd -e '<Git.Log as=\"log\" />'";
    project.shell("chmod +x ../bin/git").ok();
    assert_eq!(project.signal_when(line, "../started", rustix::process::Signal::INT).status, Some(130));
    assert!(!project.is_alive("../started"));
}
