//! Git, package managers and compilers work in the sandbox as they do outside it.

use super::*;

const MODES: [&str; 3] = ["--sandbox", "--rehearse", "--rehearse --no-overlay"];

fn has_overlays() -> bool {
    has_sandbox() && has("bubblewrap 0.11, for an overlay", "bwrap --help | grep -e --overlay")
}

/// A line's start that puts stand-ins first on PATH: a `mount` that fails, or a `bwrap` that has no overlays.
fn without(project: &Project, programs: &[&str]) -> String {
    let bwrap = project.shell("command -v bwrap").ok();
    let old_bwrap =
        format!("#!/bin/sh\ncase \" $* \" in *' --overlay '*) exit 1;; esac\nexec {} \"$@\"\n", bwrap.trim());
    let directory = format!("../without-{}", programs.concat());
    project.write(&format!("{directory}/none"), "");
    for program in programs {
        project.write(
            &format!("{directory}/{program}"),
            if *program == "mount" { "#!/bin/sh\nexit 1\n" } else { &old_bwrap },
        );
    }
    format!("chmod +x {directory}/*; PATH=$(cd {directory}; pwd):$PATH")
}

#[test]
fn a_cache_is_read_and_written_and_the_real_one_stays_as_it_was_however_the_overlay_is_mounted() {
    if !has_overlays() {
        return;
    }
    let project = repository_with(&[("pnpm-lock.yaml", ""), ("../home/.config/go/env", "GOCACHE=~/built, by: go\n")]);
    let caches =
        [".npm", ".cache/uv", ".cargo/registry", "go/pkg/mod", ".gradle", ".local/share/pnpm/store", "built, by: go"];
    caches.iter().for_each(|cache| _ = project.write(&format!("../home/{cache}/entry"), "cached\n"));
    project.write("../home/.cache/huggingface/token", "made-up\n");
    let script: String =
        caches.iter().map(|it| format!("cd ~/'{it}'; echo more >> entry; cat entry >&2; rm entry\n")).collect();
    project.write("../plan.md", block(&(script + "test ! -s ~/.cache/huggingface/token")));
    for start in [without(&project, &["bwrap"]), without(&project, &["mount"])] {
        for mode in MODES {
            let said = project.shell(&format!("{start} xmd run ../plan.md {mode}")).fails(0, "");
            assert_eq!((said.stdout + &said.stderr).matches("cached\nmore\n").count(), caches.len(), "{start} {mode}");
        }
    }
    assert!(caches.iter().all(|cache| project.read(&format!("../home/{cache}/entry")) == "cached\n"));
    run(&project, &block("echo kept > ~/.npm/entry"), "--sandbox --allow-write ~/.npm").ok();
    assert_eq!((project.read("../home/.npm/entry"), project.leftovers()), ("kept\n".into(), vec![]));
}

#[test]
fn with_no_overlay_or_no_cache_a_tool_is_sent_to_a_private_directory() {
    if !has_sandbox() {
        return;
    }
    let files = [("package.json", "{}"), ("../home/.npm/entry", "cached\n"), ("../home/.gradle/entry", "unused\n")];
    let project = repository_with(&files);
    let script = "for cache in $npm_config_cache $GRADLE_USER_HOME $UV_CACHE_DIR $GOCACHE; do\n\
                  mkdir -p $cache; echo more >> $cache/entry; cat $cache/entry; done";
    project.write("../plan.md", block(script));
    let line = format!("{} xmd run ../plan.md --sandbox", without(&project, &["bwrap", "mount"]));
    assert_eq!(project.shell(&line).ok().trim(), "cached\nmore\nmore\nmore\nmore");
    assert_eq!(project.read("../home/.npm/entry"), "cached\n");
}

#[test]
fn npm_installs_offline_keeps_its_registry_loses_its_token_and_does_not_wait_for_the_network() {
    if !has_sandbox() || !has("Node", "npm --version") {
        return;
    }
    let project = repository_with(&[
        ("package.json", "{}"),
        ("../package/package.json", r#"{"name":"gauge","version":"1.0.0"}"#),
    ]);
    // Nothing listens on the sandbox's own loopback.
    project.write("../home/.npmrc", "\u{feff}registry=http://127.0.0.1:9/\r\n//127.0.0.1:9/:_authToken=made-up\r\n");
    project.shell("tar -czf gauge.tgz -C .. package").ok();
    let script = "npm install --no-audit ./gauge.tgz; cat ~/.npmrc; npm install absent";
    let said = run(&project, &block(script), "--sandbox --timeout-exec 60s").fails(1, "status 1");
    assert_has(&said.stdout, "registry=http://127.0.0.1:9/\n");
    assert!(!format!("{said:?}").contains("made-up") && project.path("node_modules/gauge").exists());
}

#[test]
fn git_commits_from_a_subdirectory_a_worktree_and_a_submodule_and_a_rehearsal_keeps_none_of_it() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("part/a", "low\n")]);
    let prepare = "git worktree add -q ../linked && git clone -q . ../library && \
                   git -c protocol.file.allow=always submodule -q add ../library inner";
    project.shell(prepare).ok();
    let script = "echo high > made; git add made; git commit -qm Second made\n\
                  if echo x >> $(git rev-parse --git-common-dir)/config; then exit 1; fi";
    let plan = project.write("../plan.md", block(script)).path("../plan.md");
    for directory in ["part", "../linked", "../linked/part", "inner"] {
        for mode in MODES.iter().rev() {
            let line = format!(
                "cd {directory}; git rev-parse HEAD; xmd run {} {mode} >&2 && git rev-parse HEAD",
                plan.display()
            );
            let heads = project.shell(&line).ok();
            let (before, after) = heads.trim().split_once('\n').unwrap();
            assert_eq!(before != after, *mode == "--sandbox", "{directory} {mode}");
        }
    }
}

#[test]
fn a_git_file_that_names_a_strangers_repository_gives_no_right_to_write_it() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[]);
    project.shell("git worktree add -q ../linked").ok();
    for named in ["../project/.git", "../project/.git/worktrees/linked"] {
        project
            .write("../outside/.git", format!("gitdir: {named}\n"))
            .write("../plan.md", block(&format!("touch {named}/made")));
        project.shell("cd ../outside; xmd run ../plan.md --sandbox").fails(1, "Read-only");
    }
}

#[test]
fn from_a_subdirectory_a_build_may_write_above_and_nothing_is_lost_in_silence() {
    if !has_overlays() {
        return;
    }
    let project = repository_with(&[("part/a", ""), ("top", "low\n"), (".gitignore", "target\n")]);
    let before = fingerprint(&project);
    let run_below = |script, mode| {
        project
            .write("../plan.md", block(script))
            .shell(&format!("cd part; xmd run ../../plan.md {mode} --no-checkpoint"))
    };
    for mode in MODES {
        let said = run_below("mkdir ../target; echo built > ../target/a; cat ../target/a", mode).fails(0, "");
        assert_eq!(said.stderr.contains("thrown away what commands wrote in ../target/"), mode == "--sandbox");
        run_below("echo high > ../top", mode).fails(1, "commands changed ../top, outside the working directory");
    }
    assert_eq!(fingerprint(&project), before);
}

#[test]
fn a_merge_whose_files_above_are_thrown_away_is_undone_whole() {
    if !has_overlays() {
        return;
    }
    let project = repository_with(&[("part/a", ""), ("top", "low\n")]);
    project.shell("git checkout -qb tide && echo high > top && git commit -qam Raise && git checkout -q -").ok();
    let state = || project.shell("git rev-parse HEAD; git status --short; cat top").ok();
    let before = state();
    project
        .write("../plan.md", block("git merge tide"))
        .shell("cd part; xmd run ../../plan.md --sandbox")
        .fails(1, "../top");
    assert_eq!(state(), before);
}

#[test]
fn huskys_scripts_are_protected_before_git_is_told_of_them() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[(".husky/pre-commit", "npm test\n")]);
    run(&project, &block("echo other > .husky/pre-commit"), "--sandbox").fails(1, "Read-only");
    assert_eq!(project.read(".husky/pre-commit"), "npm test\n");
}

#[test]
fn the_same_moves_succeed_in_a_run_and_in_its_rehearsals() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("a", ""), ("old/deep/b", "low\n"), ("data/.xmdignore", "")]);
    project.shell("git init -q libs/inner").ok();
    for mode in MODES.iter().rev() {
        let said = run(&project, &block("perl -e 'rename \"data\", \"aside\" or die'"), mode);
        assert_eq!(said.status, Some(1), "{said:?}");
        let said = run(&project, &block("git mv a libs/a; git mv old/deep old/deeper; git mv old new"), mode);
        assert_eq!(said.fails(0, "").stdout.contains("+++ b/new/deeper/b"), *mode != "--sandbox");
    }
}

#[test]
fn a_rehearsals_diff_has_real_names_and_the_ignore_rules_of_the_start() {
    if !has_sandbox() {
        return;
    }
    for view in &MODES[1..] {
        let project = repository_with(&[(".gitignore", "*.log\n"), ("old.log", "")]);
        project.write("notes.txt", "low\n").shell("echo low > $'caf\\xe9'").ok();
        let script = "rm notes.txt; echo '*.txt' > .gitignore; echo high | tee caf* old.log new.txt > /dev/null";
        let said = run(&project, &block(script), view).fails(0, "where git does not look: new.txt, old.log");
        project
            .write("../patch", said.stdout)
            .shell("git apply ../patch && grep high caf* && test ! -e notes.txt")
            .ok();
    }
}

#[test]
fn gits_settings_in_variables_lose_their_passwords_and_the_rest_still_hold() {
    if !has_sandbox() {
        return;
    }
    // Put together here, so that no file of this repository holds a URL with a password.
    let login = "ci:made-up";
    let (proxy, rewrite) = (format!("http://{login}@proxy.test"), format!("url.https://{login}@git.test/.insteadOf"));
    let settings = [
        ("http.proxy", proxy.as_str()),
        (rewrite.as_str(), "https://git.test/"),
        ("http.extraHeader", "Authorization: made-up"),
        ("tide.level", "high"),
    ];
    let pairs = settings
        .iter()
        .enumerate()
        .map(|(n, (key, value))| format!("GIT_CONFIG_KEY_{n}={key} GIT_CONFIG_VALUE_{n}='{value}' "));
    let project = repository_with(&[("../plan.md", &block("git config tide.level; env"))]);
    let printed =
        project.shell(&format!("GIT_CONFIG_COUNT=4 {} xmd run ../plan.md --sandbox", String::from_iter(pairs))).ok();
    assert!(printed.trim().starts_with("high\n") && !printed.contains("made-up"), "{printed}");
}

#[test]
fn the_sandbox_starts_beside_hundreds_of_repositories_and_protects_each() {
    if has_sandbox() {
        let project = repository_with(&[]);
        project
            .shell("git init -q --template= r0; mkdir r0/.git/hooks; for n in $(seq 299); do cp -r r0 r$n; done")
            .ok();
        let script = "touch r1/made; git -C r1 status --short; touch r1/.git/hooks/a || mv r2 aside; git init -q r2";
        let said = run(&project, &block(script), "--sandbox --no-checkpoint").fails(1, "`r2/.git` was made");
        assert_has(&said.stdout, "?? made\n");
        assert!(!project.path("r1/.git/hooks/a").exists() && !project.path("r2/.git").exists());
    }
}
