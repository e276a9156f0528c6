//! What a confined run cannot do, and what it still can.

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::Signal;

use super::*;

#[test]
fn a_write_outside_fails_by_any_way_and_names_the_option_that_allows_it() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[]);
    project.shell("ln -s ../outside old").ok();
    let writes = [
        "echo x > ../outside/made",
        "echo x > old/made",
        "ln -sf ../outside/made new; echo x > new",
        "ln ../outside/kept hard; echo x >> hard",
        "rm ../outside/kept",
        "echo x > ~/made",
    ];
    for write in writes {
        let said = run(&project, &block(write), "--sandbox").fails(1, "ran in the sandbox");
        assert_has(&said.stderr, "--allow-write DIR");
        assert_eq!(project.shell("ls ../outside ~; cat ../outside/kept").ok().matches("kept").count(), 2, "{write}");
        assert!(!project.path("../outside/made").exists() && !project.path("../home/made").exists(), "{write}");
    }
    run(&project, &block(writes[0]), "--sandbox --allow-write ../outside").ok();
    project.write("../home/.config/xmd/config.toml", "sandbox = true\nallow-write = ['~/.config']");
    run(&project, &block("echo x > ~/.config/made; touch ~/made"), "").fails(1, "Read-only");
    assert_eq!([project.read("../outside/made"), project.read("../home/.config/made")], ["x\n"; 2]);
}

#[test]
fn commands_share_a_private_temporary_directory_and_cannot_exchange_a_temp_dir() {
    if !has_sandbox() {
        return;
    }
    let (project, name) = (repository_with(&[]), format!("/tmp/xmd-test-{:x}", fastrand::u64(..)));
    let exchange = block(&format!("cat given {name}; mv \"$PWD\" \"$PWD.old\" || echo c > made"));
    let inside = format!("<TempDir>\n<File path=\"given\">a</File>\n{exchange}<File path=\"made\" />\n</TempDir>");
    let printed = run(&project, &(block(&format!("echo b > {name}; mktemp > /dev/null")) + &inside), "--sandbox").ok();
    assert_eq!(printed.split_whitespace().collect::<String>(), "abc");
    assert!(!fs::exists(name).unwrap() && project.leftovers().is_empty());
}

#[test]
fn hooks_config_and_settings_cannot_be_changed_or_moved_but_git_still_commits() {
    if !has_sandbox() {
        return;
    }
    let files = [
        "xmd.toml",
        ".xmdignore",
        "part/.xmdignore",
        "scripts/check",
        ".husky/_/pre-push",
        ".husky/pre-push",
        "shared.gitconfig",
    ];
    let project = repository_with(&files.map(|name| (name, "# kept\n")));
    let prepare = "git config core.hooksPath .husky/_ && git config include.path ../shared.gitconfig && \
                   ln -s ../../scripts/check .git/hooks/pre-commit && ln -s .git/hooks way && git init -q inner && touch free";
    project.shell(prepare).ok();
    let protected = [&files[..], &[".git/config", ".git/hooks/made", "way/made", "inner/.git/config"]].concat();
    let before = fingerprint(&project);
    let changes = protected.iter().flat_map(|path| [format!("echo x >> {path}"), format!("mv {path} moved")]);
    let moves = [".git", ".git/hooks", ".husky", "inner/.git"]
        .map(|path| format!("perl -e 'rename \"{path}\", \"moved\" or die'"));
    let attempts: String = changes
        .chain(moves)
        .map(|it| format!("if ({it}) 2> /dev/null; then echo DONE {it:?}; fi; rm -f moved\n"))
        .collect();
    assert_eq!(run(&project, &block(&attempts), "--sandbox").ok().trim(), "");
    for path in &protected {
        run(&project, &format!("<File path=\"{path}\">x</File>"), "--sandbox").fails(1, "the sandbox protects");
    }
    run(&project, "<File.Move path=\"free\" to=\"way/pre-push\" />", "--sandbox").fails(1, "the sandbox protects");
    run(&project, "<File.Delete path=\"xmd.toml\" />", "--sandbox").fails(1, "the sandbox protects");
    run(&project, "<File.Move path=\".xmdignore\" to=\"moved\" />", "--sandbox").fails(1, "the sandbox protects");
    let files_of =
        |print: &str| print.lines().filter(|line| line.contains("  ./")).map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(files_of(&fingerprint(&project)), files_of(&before));

    run(&project, &block("echo a > a; git add a; git commit -qm Second"), "--sandbox").ok();
    assert_has(&project.shell("git log --oneline").ok(), "Second");
    assert_has(&run(&project, &block(&attempts), "").stdout, "DONE echo x >> .git/config");
}

#[test]
fn a_protected_file_that_a_command_makes_is_set_aside_and_fails_the_run() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("hidden", "secrets/\n")]);
    project.shell("ln -s hidden .xmdignore; rm -rf .git/hooks").ok();
    let script = "echo 'search = true' > xmd.toml; echo .. > .git/commondir; mkdir .git/hooks; rm .xmdignore";
    let said = run(&project, &block(script), "--sandbox").fails(1, "`xmd.toml` was made, and has been renamed");
    assert_has(&said.stderr, "`.xmdignore` was removed, and has been put back");
    assert!(["xmd.toml", ".git/commondir", ".git/hooks"].iter().all(|name| !project.path(name).exists()));
    assert_eq!(project.shell("cat xmd.toml.refused-* .xmdignore").ok(), "search = true\nsecrets/\n");
}

#[test]
fn credential_files_and_variables_are_out_of_sight() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[]);
    for name in [
        "home/.ssh/id_made_up",
        "home/.netrc",
        "home/.codex/auth.json",
        "outside/cargo/credentials.toml",
        "outside/kube",
    ] {
        project.write(&format!("../{name}"), "made-up\n");
    }
    let look = "cat ~/.ssh/* ~/.netrc ~/.codex/auth.json ../outside/{cargo/*,kube} || true\n\
                { env -0; cat /proc/$PPID/environ || true; } | tr '\\0' '\\n' | grep -a ^TIDE_ | sort -u; cat ../outside/kept";
    project.write("../plan.md", block(look));
    let variables = "TIDE_TOKEN=made-up TIDE_URL=db://me:made-up@localhost TIDE_PORT=dover \
                     CARGO_HOME=$PWD/../outside/cargo KUBECONFIG=$PWD/../outside/kube";
    let seen = |options: &str| project.shell(&format!("{variables} xmd run ../plan.md {options}")).ok();
    assert_eq!(seen("").matches("made-up").count(), 7);
    for options in ["--sandbox", "--sandbox --allow-net --allow-write ~"] {
        assert_eq!(seen(options).trim(), "TIDE_PORT=dover\nkept");
    }
}

#[test]
fn a_hidden_file_is_a_plain_one_that_cannot_be_written() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[]);
    project.write("../home/.npmrc", "made-up\n").write("../home/.codex/auth.json", "made-up\n");
    let look = "for file in ~/.npmrc ~/.codex/auth.json; do\n\
                test -f $file && { echo token > $file || chmod 600 $file || echo refused; } 2>/dev/null; done";
    project.write("../plan.md", block(look));
    assert_eq!(project.shell("xmd run ../plan.md --sandbox --allow-write ~").ok().trim(), "refused\nrefused");
}

#[test]
fn a_hosts_socket_is_out_of_reach_and_the_runs_own_works() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[]);
    let connect =
        |path: &str| block(&format!("python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{path}\")'"));
    for path in ["../outside/socket", "socket"] {
        let _listener = UnixListener::bind(project.path(path)).unwrap();
        run(&project, &connect(path), "").ok();
        for options in ["--sandbox", "--sandbox --allow-net", "--rehearse", "--rehearse --no-overlay"] {
            run(&project, &connect(path), options).fails(1, "Error");
        }
    }
    let own = "import socket\nlistener = socket.socket(socket.AF_UNIX)\nlistener.bind('/tmp/own')\nlistener.listen()\n\
               socket.socket(socket.AF_UNIX).connect('/tmp/own')";
    run(&project, &format!("```python exec\n{own}\n```\n"), "--sandbox").ok();
}

#[test]
fn commands_reach_their_own_daemon_and_a_hosts_server_only_if_allowed() {
    if !has_sandbox() {
        return;
    }
    let (project, server) = (repository_with(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = server.local_addr().unwrap().port();
    thread::spawn(move || server.accept().unwrap().0.write_all(b"the host\n").unwrap());
    let ask = block(&format!("head -n 1 < /dev/tcp/127.0.0.1/{port}"));
    assert_has(&run(&project, &ask, "--sandbox").fails(1, "ran in the sandbox").stderr, "--allow-net");

    let serve = format!(
        "```python daemon exec\nimport socket, time\nserver = socket.create_server(('127.0.0.1', {port}))\n\
         open('ready', 'w')\nserver.accept()[0].sendall(b'the daemon\\n')\ntime.sleep(600)\n```\n"
    );
    let document = [serve, block("until test -e ready; do sleep 0.02; done"), ask.clone()].concat();
    assert_eq!(run(&project, &document, "--sandbox").ok().trim(), "the daemon");
    assert_eq!(run(&project, &ask, "--sandbox --allow-net").ok().trim(), "the host");
}

#[test]
fn a_detached_process_lasts_as_long_as_the_run_however_that_ends() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[]);
    let name = format!("stay-{:x}", fastrand::u64(..));
    // With no variables, no parent and a session of its own, only its namespace tells whose it is.
    let detach = block(&format!(
        "env -i /usr/bin/perl -MPOSIX -e 'fork and exit; setsid; $SIG{{TERM}} = \"IGNORE\"; open F, \">id\"; print F $$; close F; sleep 600' {name}\n\
         until test -s id; do sleep 0.02; done"
    ));
    let is_running = || project.shell("ps -A -ww -o args=").ok().contains(&name);
    run(&project, &(detach.clone() + &block("kill -0 $(cat id); rm id")), "--sandbox").ok();
    assert!(!is_running());

    project.write("../plan.md", detach + &block("touch ../outside/ready; sleep 600"));
    for (options, signal) in [("--sandbox", Signal::INT), ("--sandbox", Signal::KILL), ("--rehearse", Signal::KILL)] {
        project.signal_when(
            &format!("xmd run ../plan.md {options} --allow-write ../outside"),
            "../outside/ready",
            signal,
        );
        let began = Instant::now();
        while is_running() || !project.leftovers().is_empty() {
            assert!(
                signal == Signal::KILL && began.elapsed() < Duration::from_secs(60),
                "{options}: something is left"
            );
            thread::sleep(Duration::from_millis(20));
        }
        project.shell("rm -f id ../outside/ready").ok();
    }
}

#[test]
fn a_command_ends_as_usual_but_has_no_terminal_and_no_way_to_the_kernels_settings() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[]);
    run(&project, &block("exit 7"), "--sandbox").fails(1, "status 7");
    run(&project, &block("sleep 600"), "--sandbox --timeout-exec 200ms").fails(1, "did not end within");
    let daemon = "```bash daemon exec\ntrap 'touch told; exit' TERM; touch ready; sleep 600 & wait\n```\n";
    run(&project, &(daemon.to_owned() + &block("until test -e ready; do sleep 0.02; done")), "--sandbox").ok();
    assert!(project.path("told").exists(), "the daemon had no time to clean up");
    // In a shell of its own, since a script may not leave an `&` job running.
    let orphan = "id=$(sh -c 'sleep 0.1 > /dev/null & echo $!'); while test -e /proc/$id; do sleep 0.02; done";
    run(&project, &block(orphan), "--sandbox --timeout-exec 60s").ok();
    let look = "test /dev/tty -ef /dev/null; test ! -w /proc/sys/kernel/hostname; grep CapEff /proc/self/status";
    assert_has(&run(&project, &block(look), "--sandbox").ok(), "0000000000000000");
}

#[test]
fn nothing_in_the_project_takes_a_part_in_setting_the_sandbox_up() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("bin/bwrap", "#!/bin/sh\ntouch \"$0.ran\"\n")]);
    // The loader complains once for each program that is started with the variable.
    project.write("../plan.md", block("echo \"$LD_PRELOAD\""));
    let line = "chmod +x bin/bwrap; LD_PRELOAD=absent.so PATH=$PWD/bin:$PATH xmd run ../plan.md";
    let [plain, confined] = ["", "--sandbox"].map(|options| project.shell(&format!("{line} {options}")));
    assert_eq!((&confined.stdout, &confined.stderr), (&plain.stdout, &plain.stderr));
    assert!(confined.ok().contains("absent.so") && !project.path("bin/bwrap.ran").exists());
}

#[test]
fn hooks_that_are_named_through_any_include_cannot_be_changed() {
    if !has_sandbox() {
        return;
    }
    let hooks = ["by-directory/pre-commit", "by-branch/pre-commit", "twentieth/pre-commit"];
    let project = repository_with(&hooks.map(|name| (name, "# kept\n")));
    let mut config = project.read(".git/config");
    config += "[includeIf \"gitdir:**\"]\npath = by-directory\n[includeif \"onbranch:later\"]\npath = by-branch\n";
    config.extend((1..20).map(|number| format!("[include]\npath = empty{number}\n")));
    config += "[include]\npath = twentieth\n";
    project.write(".git/config", config);
    (1..20).for_each(|number| _ = project.write(&format!(".git/empty{number}"), ""));
    for name in hooks.map(|hook| hook.split_once('/').unwrap().0) {
        project.write(&format!(".git/{name}"), format!("[core]\nhooksPath = {name}\n"));
    }
    for path in hooks.iter().chain(&[".git/by-branch", ".git/twentieth"]) {
        run(&project, &block(&format!("echo x >> {path}")), "--sandbox").fails(1, "ran in the sandbox");
        run(&project, &format!("<File path=\"{path}\">x</File>"), "--sandbox").fails(1, "the sandbox protects");
    }
    assert!(hooks.iter().all(|hook| project.read(hook) == "# kept\n"));
}

#[test]
fn xmds_own_writes_follow_the_users_links_and_none_that_the_run_made() {
    let project = repository_with(&[("reports/old", "")]);
    for make in ["ln -s ../outside/kept report", "mkfifo report"] {
        run(&project, &block(&format!("rm -f report; {make}")), "--report report").ok();
        assert_has(&project.read("report"), "\"status\": 0");
    }
    let exchange = block("mv reports aside; ln -s ../outside reports");
    run(&project, &exchange, "--report reports/kept").fails(1, "a link has taken the place of its directory");
    assert_eq!(project.read("../outside/kept"), "kept\n");

    project.shell("ln -s ../outside/new own").ok();
    run(&project, "Hi", "--report own").ok();
    assert_has(&project.read("../outside/new"), "\"status\": 0");
    assert_has(&run(&project, "Hi", "--report /dev/stdout | cat").ok(), "\"status\": 0");

    if has_sandbox() {
        let exchange = block("cd ../outside; mv plans aside; ln -s ../home plans");
        project.write("../outside/plans/old", "").script(&[&format!("# Tides\n\n{exchange}")]);
        let options = "--rehearse --allow-write ../outside -o ../outside/plans/saved.md --agent-script script.jsonl";
        project.shell(&format!("xmd plan Tides --run --yes {options}")).fails(1, "a link has taken the place");
        assert!(!project.path("../home/saved.md").exists() && !project.path("../home/saved.md.lock").exists());
    }
}

#[test]
fn nothing_is_set_aside_through_a_link_that_the_run_made() {
    if has_sandbox() {
        let project = repository_with(&[("../outside/hooks/mine", "")]);
        project.shell("git config core.hooksPath later/hooks").ok();
        for mode in ["--rehearse", "--rehearse --no-overlay", "--sandbox"] {
            let link = block("ln -s \"$PWD/../outside\" later");
            run(&project, &link, mode).fails(1, "a new link is on the way to `later/hooks`");
            assert!(project.path("../outside/hooks/mine").exists());
        }
    }
}
