//! Where a script stops, and whether it has succeeded.

use crate::shell::{Piece, command};

/// What the script prints, and whether it succeeds.
fn ending(script: &str) -> (String, bool) {
    let command = command("bash", &[Piece::Code(script.into())], false).unwrap();
    let mut process = std::process::Command::new(command.program);
    let output = process.args(command.arguments).envs(command.environment).output().unwrap();
    (String::from_utf8_lossy(&output.stdout).into_owned(), output.status.success())
}

#[test]
fn a_script_stops_at_its_first_failure() {
    for script in [
        "false",
        "false | cat",
        "set +e; set -e # again\nfalse | cat",
        "true | (exit 3) | cat",
        "(false; echo no)",
        "(exit 3) # last",
        "[[ a = b ]]",
        "true | while read -r x || true; do exit 3; done",
        "f() { false; echo no; }; f",
        "f() { false; echo no; }; f | cat",
        "{ false; echo no; } | cat",
        "x=$(false; echo no)",
        "echo \"$(false)\"",
        "echo `false`",
        "f() { false; }; export x=$(f | cat)",
        "for x in $(false); do :; done",
        "cat <<E\n$(false)\nE",
        "cat <<E\nv=$(false)\nE",
        "false & true & wait",
        "cd /none && echo no",
        "true &&\n  cd /none && # why\n  echo no # last",
        "[ a ] && cd /none && echo no",
        "(exit 3) | cat && true",
        "(exit 3) | cat || { true; exit 1; }",
        "cat <<E >/none/x && echo no\nE",
        "f() { cd /none && echo no; echo no; }; f",
        "case a in a) cd /none && echo no;; esac",
        "echo \"$(cd /none && pwd)\"",
    ] {
        assert_eq!(ending(&format!("{script}\necho no")), (String::new(), false), "{script}");
    }
}

#[test]
fn a_failure_that_is_handled_or_a_closed_pipe_stops_nothing() {
    for script in [
        "set +e\nfalse\nfalse | cat\necho y$(false)",
        "false || echo y",
        "set +e\nfalse | echo y",
        "false &&\n(true)\n! (true)\nif (exit 3); then :; else echo $? | tr 3 y; fi",
        "f()\n{ (cat) <<E; }\ny\nE\nf",
        "if [ -z \"$(false)\" ]; then echo y; fi",
        "echo y$(false || true)",
        "yes | head -1",
        "set -euo pipefail; yes | cat |& head -1",
        "if yes | grep -q y; then echo y; fi",
        "! yes | grep -q y || echo y",
        "x=$(yes|head -1); echo $(yes $x|head -1)|cat",
        "f() { yes; }; echo `f | head -1`",
        "while :; do echo y; done | head -1",
        "time -p for x in 1; do case y in n|y) yes | cat;; esac; done | head -1",
        "set -- 1; for x do [[ a || b ]] | yes; done |\n head -1 # |",
        "cat <<E | head -1\ny\nE",
        "false || echo $? | tr 1 y",
        "[ $LINENO -le 1 ] && echo y",
        "[ a = b ] && echo no\n[[ a = b ]] && echo no\n((0)) && echo no\n! true && echo no\necho y",
        "echo a | grep -q b && echo no; command -v none-such && echo no; f=false; $f && echo no; echo y",
        "for d in /none /; do cd $d && break; done; echo y",
        "cd /none && echo no || echo y",
        "f() { cd /none && echo no; }; if f; then :; else echo y; fi",
        "set +e\n(exit 3) && echo no\necho $? | tr 3 y",
        "cd / && cat <<E && cd /\ny\nE",
    ] {
        assert_eq!(ending(script), ("y\n".into(), true), "{script}");
    }
}

#[test]
fn a_tested_pipeline_has_the_status_of_its_last_stage() {
    for script in [
        "if FAILS | grep -q x; then echo y; fi",
        "if false; then :; elif FAILS | cat >/dev/null && true; then echo y; fi",
        "while FAILS | grep -q x; do echo y; break; done",
        "until FAILS | grep -q x; do exit; done; echo y",
        "! FAILS | grep -q x || echo y",
        "FAILS | grep -q x && echo y",
        "FAILS | grep -q x || exit 1; echo y",
        "FAILS | tr x y || echo no",
        "f() { FAILS | grep -q x; }; if f; then echo y; fi",
        "if v=$(FAILS | grep x); then echo y; fi",
        "set -o pipefail; FAILS | grep -q z || echo y; if FAILS | grep x >/dev/null; then echo no; fi",
        "FAILS | grep -q z || echo ${PIPESTATUS[0]} | tr 3 y",
    ] {
        assert_eq!(ending(&script.replace("FAILS", "sh -c 'echo x; exit 3'")), ("y\n".into(), true), "{script}");
    }
}

#[test]
fn a_job_that_outlasts_its_script_is_a_failure() {
    for (script, succeeds) in [
        ("JOB &", false),
        ("JOB & disown; exit 0", false),
        ("(JOB &)", false),
        ("JOB & true & wait $!", false),
        ("sleep 0.3 & wait", true),
        ("JOB & kill $!", true),
        ("JOB & kill $(jobs -p); wait", true),
        ("JOB &\ntrap 'kill $!' EXIT # done", true),
        ("trap 'kill $!' EXIT; JOB &", true),
        ("false & wait $! || true; wait", true),
    ] {
        assert_eq!(ending(&script.replace("JOB", "sleep 3 >/dev/null 2>&1")).1, succeeds, "{script}");
    }
    assert_eq!(ending("trap 'echo $?' EXIT; true & exit 3"), ("3\n".into(), false));
}
