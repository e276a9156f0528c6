//! Options, exit statuses, bad input, and that no Plan is lost.

use serde_json::Value as Json;

use crate::support::*;

const PLANS: &str = "xmd plan Go --agent-script script.jsonl";

#[test]
fn the_plan_alone_goes_to_stdout_and_progress_holds_no_content() {
    let project = Project::new();
    let said = project.write("a.md", "SOUNDINGS\x1b[2J").script(&[READ, PLAN]).shell(&format!("{PLANS} --yes"));
    assert!(
        said.stderr.starts_with("Writing draft 1 of 10 with scripted replies\nInformation request 1 of 8\n"),
        "{said:?}"
    );
    assert!(said.stderr.ends_with("Used 2 turns, 1 information request\n") && !said.stderr.contains("a.md"));
    assert_eq!(said.ok(), PLAN);
    assert!(!project.path("tides.txt").exists());

    let verbose = project.script(&[&format!("\x1b[2J{READ}"), PLAN]).shell(&format!("{PLANS} --yes -V")).stderr;
    assert!(verbose.contains("SOUNDINGS") && verbose.contains("\\u{1b}[2J<File") && !verbose.contains('\x1b'));
}

#[test]
fn each_ending_has_its_status_and_says_what_to_do() {
    let project = Project::new();
    project
        .script(&[PLAN])
        .write("stop", "{\"decision\":\"Stop\"}")
        .write("bad", "\n{oops}\n")
        .write("taken", "theirs");
    project.write("slow.jsonl", "{\"reply\":\"\",\"delay_ms\":60000}").write("none.jsonl", "{\"reply\":\"No Plan\"}");
    let endings = [
        (PLANS.to_owned(), 2, "--yes"),
        ("xmd plan ' ' --yes".into(), 2, "blank"),
        (format!("{PLANS} --yes --frobnicate"), 2, "--frobnicate"),
        (format!("{PLANS} --yes --no-secret-detection"), 2, "--no-secret-detection"),
        (format!("{PLANS} --yes --timeout soon"), 2, "such as 30s"),
        (format!("{PLANS} --yes --include nowhere"), 2, "nowhere"),
        ("xmd plan Go --yes --agent nobody".into(), 2, "claude"),
        ("XMD_AGENT=nobody xmd plan Go --yes".into(), 2, "nobody"),
        ("xmd workflow start --now".into(), 2, "not supported"),
        (format!("{PLANS} --yes --session s --history h"), 2, "cannot be used with"),
        ("xmd plan add a changelog --yes".into(), 2, "in quotes"),
        ("touch old.md; xmd plan old.md --yes".into(), 2, "xmd run"),
        ("xmd -e '<Plan>Go</Plan>' --agent-script script.jsonl".into(), 2, "no terminal"),
        (format!("{PLANS} --yes --journal ./same --output same"), 2, "cannot hold both"),
        (format!("{PLANS} --yes --output new/"), 1, "names a directory"),
        ("xmd plna Go".into(), 2, "'plan'"),
        ("PATH=/nowhere $(command -v xmd) plan Go --yes".into(), 1, "npm install"),
        ("xmd plan Go --yes --agent-command no-such-agent".into(), 1, "no-such-agent"),
        ("xmd plan Go --yes --agent-script none.jsonl".into(), 1, "script"),
        (format!("{PLANS} --yes --output taken"), 1, "already exists"),
        (format!("{PLANS} --yes --output no/where"), 1, "not a directory"),
        (format!("{PLANS} --yes --journal taken"), 1, "already exists"),
        (format!("{PLANS} --answers bad"), 1, "bad:2:2"),
        (format!("{PLANS} --answers -"), 1, "no answer left"),
        (format!("{PLANS} --answers stop"), 3, "stopped at review"),
        ("xmd run -e '<Plan>Go</Plan>' --agent-script script.jsonl --answers - < stop".into(), 3, "stopped at review"),
        ("xmd plan Go --yes --agent-script slow.jsonl --timeout 200ms".into(), 124, "--timeout"),
        ("xmd run -".into(), 1, "empty"),
        ("xmd run gone.md".into(), 1, "gone.md cannot be read"),
        ("xmd run .".into(), 1, "directory"),
        ("xmd run".into(), 2, "name a document"),
    ];
    for (line, status, saying) in endings {
        assert_eq!(project.shell(&line).fails(status, saying).stdout, "");
    }
    assert_eq!(project.read("taken"), "theirs");
}

#[test]
fn a_plan_that_cannot_be_delivered_is_saved_and_the_error_says_where() {
    let project = Project::new();
    project.script(&[PLAN]);
    let once_asked =
        "(until test -s journal; do sleep 0.05; done; echo theirs > late; echo '{\"decision\":\"Approve\"}')";
    let mut lines = vec![
        format!("{once_asked} | {PLANS} --answers - --journal journal --output late"),
        format!("exec 3> >(true); wait $!; {PLANS} --yes >&3"),
    ];
    lines.extend(cfg!(target_os = "linux").then(|| format!("{PLANS} --yes > /dev/full")));
    for line in lines {
        let said = project.shell(&line).fails(1, "The Plan is saved in ");
        assert_eq!(project.read(said.stderr.rsplit_once("saved in ").unwrap().1.trim()), PLAN);
    }
    assert_eq!(project.read("late"), "theirs\n");
}

#[test]
fn files_saved_in_other_ways_give_the_same_result_or_name_the_cause() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let latin1 = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<u8>>();
    let clean = [
        (
            "doc.md",
            "---\nk: é\n---\n{meta.k} <File path=\"read.txt\" /> <Elicit schema={{}} as=\"a\" />{a} <Prompt>p</Prompt>\n",
        ),
        ("read.txt", "ü\n"),
        ("answers.jsonl", "\"ö\"\n"),
        ("script.jsonl", "{\"reply\":\"ä\"}\n"),
    ];
    for (name, text) in clean {
        let run = |saved: Vec<u8>| {
            let project = Project::new();
            clean.iter().fold(&project, |project, (name, text)| project.write(name, text)).write(name, saved);
            project.shell("xmd doc.md --answers answers.jsonl --agent-script script.jsonl")
        };
        let harmless =
            [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), format!("{text}\n \n"), text.trim_end().into()];
        for saved in harmless.map(String::into_bytes).into_iter().chain([utf16(&format!("\u{feff}{text}"))]) {
            assert_eq!(run(saved).ok().split_whitespace().collect::<Vec<_>>(), ["é", "ü", "ö", "ä"], "{name}");
        }
        match name {
            "read.txt" => assert!(run(latin1(text)).ok().contains("é \u{fffd}")),
            _ => drop(run(latin1(text)).fails(1, name).fails(1, "code page")),
        }
        run(utf16(text)).fails(1, name).fails(1, "UTF-16");
    }
}

#[test]
fn check_reports_every_problem_with_its_place_and_runs_nothing() {
    let project = Project::new();
    project
        .write("doc.md", "<File path=\"made\">x</File>\n<Elicti />\né <Json value={nothing} />\n")
        .write("fine.md", "fine");
    let said = project.shell("xmd check fine.md doc.md --json").fails(1, "");
    let found: Vec<Json> = serde_json::from_str(&said.stdout).unwrap();
    let summary = |found: &Json| {
        format!("{} {}:{}:{}", found["code"], found["file"], found["line"], found["column"]).replace('"', "")
    };
    assert_eq!(
        found.iter().map(summary).collect::<Vec<_>>(),
        ["unknown-component doc.md:2:1", "unbound-name doc.md:3:16"]
    );
    project.shell("xmd check doc.md").fails(1, "did you mean `<Elicit>`?").fails(1, "doc.md:3:16");
    assert_eq!(project.shell("xmd check fine.md --json").ok(), "[]\n");
    assert!(!project.path("made").exists());
}

#[test]
fn syntax_lists_the_projects_components_but_not_its_readme() {
    let project = Project::new();
    project
        .write("README.md", "Hello")
        .write("Greet.md", "---\ndescription: Greets.\nrequired: [who]\nprops: { who: { type: string } }\n---\n");
    let list = project.write("components/Sea/Chart.md", "<Content />").shell("xmd syntax").ok();
    assert!(
        list.ends_with(
            "- `<Greet who=\"…\" />`: Greets.\n- `<Sea.Chart>…</Sea.Chart>`: A component of this project.\n"
        ),
        "{list}"
    );
    let components = project.shell("xmd -e '<Syntax />'").ok();
    assert!(components.starts_with("- `<File") && list.ends_with(&components), "{components}");
    let named: Json = serde_json::from_str(&project.shell("xmd syntax Greet If --json").ok()).unwrap();
    assert_eq!((named[0]["file"].as_str(), named[1]["name"].as_str()), (Some("Greet.md"), Some("If")));
    project.shell("xmd syntax Gret").fails(1, "did you mean `Greet`?");
}

#[test]
fn root_props_come_from_four_places_in_order() {
    let project = Project::new();
    let props = "{ shipName: { type: string, default: none }, armed: { type: boolean }, ports: { type: array, items: { type: integer } } }";
    project.write("doc.md", format!("---\nprops: {props}\n---\n{{props.shipName}} {{props.armed}} {{props.ports}}"));
    let weak = "XMD_PROPS='{\"shipName\":\"4\"}'";
    let lines = [
        ("xmd doc.md".to_owned(), "none  "),
        (format!("{weak} xmd doc.md"), "4  "),
        (format!("{weak} XMD_PROPS_SHIP_NAME=3 xmd doc.md"), "3  "),
        ("XMD_PROPS_SHIP_NAME=3 xmd doc.md --props '{\"shipName\":\"2\"}'".into(), "2  "),
        ("xmd run --props-armed doc.md --props-ship-name 1 --props '{\"shipName\":\"2\"}'".into(), "1 true "),
        ("xmd doc.md --props-armed=false --props-ports 1 --props-ports -2".into(), "none false 1, -2"),
    ];
    lines.iter().for_each(|(line, expected)| assert_eq!(project.shell(line).ok(), *expected));
    assert_has(&project.shell("xmd run doc.md --help").ok(), "--props-ship-name <string>  [env: XMD_PROPS_SHIP_NAME]");
}

#[test]
fn a_failing_test_fails_only_itself_and_no_test_is_a_failure() {
    let project = Project::new();
    project.shell("xmd test").fails(1, "no test ran");
    let tests = "<Test name=\"wrong\"><AssertEquals actual={[1]} expected={[2]} /></Test>\n\
                 <Test name=\"late\" timeout=\"100ms\">\n```bash exec\nsleep 60\n```\n</Test>\n\
                 <Test name=\"near\"><Near as=\"n\" /><AssertEquals actual={n}>near</AssertEquals></Test>";
    project.write("sub/a.test.md", tests).write("sub/Near.md", "near");
    let report = project.shell("xmd test").fails(1, "").stdout;
    ["FAIL wrong", "expected [1] to deeply equal [2]", "FAIL late", "ok   near", "1 passed, 2 failed"]
        .iter()
        .for_each(|part| assert_has(&report, part));
    assert_eq!(project.shell("xmd run sub/a.test.md").ok(), "\n\n");
}

#[test]
fn completions_and_the_man_page_know_the_options() {
    let project = Project::new();
    assert_has(&project.shell("xmd completions bash").ok(), "--agent-script");
    assert_has(&project.shell("xmd man").ok(), "retry\\-interrupted");
    let agents: Vec<Json> = serde_json::from_str(&project.shell("xmd agents --json").ok()).unwrap();
    assert_eq!(agents.len(), 7);
}

#[test]
fn a_plan_that_fails_its_last_check_is_saved_and_its_history_recovers() {
    let project = Project::new();
    project.write("Step.md", "fine").script(&["# Go\n<Step />"]);
    let once_checked = "(until grep -qs '\"check\"' h; do sleep 0.05; done; echo '<Nowhere />' > Step.md; echo '{\"decision\":\"Approve\"}')";
    project
        .shell(&format!("{once_checked} | {PLANS} --answers - --history h"))
        .fails(1, "The Plan is saved in ")
        .fails(1, "Nowhere");
    assert_eq!(project.write("Step.md", "fine").shell(&format!("{PLANS} --yes --history h")).ok(), "# Go\n<Step />");
}

#[test]
fn a_stalled_standard_error_does_not_defeat_the_deadline() {
    let project = Project::new();
    project.write("doc.md", "```bash exec\nyes >&2\n```\n");
    assert_eq!(
        project.shell("mkfifo stalled; exec 3<> stalled; xmd run doc.md --timeout 300ms 2>&3").status,
        Some(124)
    );
}

#[test]
fn the_check_gives_each_slip_its_code() {
    let project = Project::new();
    let slips = [
        ("{x.trim()} {x[0]}", "not-interpolated not-interpolated"),
        ("<File path=\"notes/{x}.md\" />", "not-interpolated"),
        ("<File path=\"a\">${x} {{x}}</File>", "interpolated interpolated"),
        ("Run it:\n\n    ```bash exec\n    true\n    ```\n", "not-run"),
        ("```bash exec\ntrue\n\nThen say so.\n", "unclosed-fence"),
        ("```bash exec\ntrue\n```", ""),
        ("<Fiel path=\"a\">text</File>", "not-run"),
        ("${x} {y.trim()} \\{x[0]} <File path=\"{y}\">{x} ${y}</File>\n    ```bash\n <Vector size=3>", ""),
    ];
    for (text, codes) in slips {
        let found = project
            .write("doc.md", format!("<Let as=\"x\" value=\"v\" />\n{text}"))
            .shell("xmd check doc.md --json")
            .stdout;
        let found: Vec<Json> = serde_json::from_str(&found).unwrap();
        assert_eq!(
            found.iter().map(|found| found["code"].as_str().unwrap()).collect::<Vec<_>>().join(" "),
            codes,
            "{text}"
        );
    }
}

#[test]
fn check_lists_all_that_a_saved_plan_will_do_and_does_none_of_it() {
    let project = Project::new();
    let script: String = (1..=20).map(|step| format!("touch step{step}\n")).collect();
    project.write("plan.md", format!("# Go\n\n<File path=\"a\x1b.md\">A</File>\n\n```bash exec\n{script}```\n"));
    let listed = project.shell("xmd check plan.md --actions && ls").ok();
    for part in ["What plan.md will do · 2 actions", "line 3  write   a\\u{1b}.md", "touch step20\n"] {
        assert!(listed.contains(part), "{listed}");
    }
    assert!(!listed.lines().any(|line| line == "step1"), "{listed}");
}

#[test]
fn a_prompt_with_no_command_is_pointed_to_plan() {
    let project = Project::new();
    for prompt in ["add a changelog", "update docs/intro.md and stop."] {
        project.shell(&format!("xmd '{prompt}'")).fails(2, &format!("xmd plan '{prompt}'"));
    }
    project.shell("xmd 'my notes.md'").fails(1, "no such file");
    assert_eq!(project.write("my notes", "# A\n## B c\nx").shell("xmd 'my notes#B c'").ok(), "# A\n## B c\nx");
}

#[test]
fn a_replay_says_that_it_is_one() {
    let project = Project::new();
    let run = || project.shell("xmd -e '<File path=\"a\">A</File>done' --history h 2>&1").ok();
    assert_eq!(run(), "done");
    assert_eq!(run(), "xmd: replaying the history: what it recorded is not done or asked again\ndone");
}

#[test]
fn a_dash_for_the_output_prints_the_plan() {
    let project = Project::new();
    assert_eq!(project.script(&[PLAN]).shell(&format!("{PLANS} --yes --output -")).ok(), PLAN);
    assert!(!project.path("-").exists());
}

#[test]
fn a_batch_refuses_a_missing_directory_before_any_plan_starts() {
    let project = Project::new();
    for paths in [r#""output":"gone/a.md","history":"h""#, r#""history":"gone/h""#] {
        let lines = format!("{{\"prompt\":\"Go\",\"output\":\"first.md\"}}\n{{\"prompt\":\"Go\",{paths}}}");
        project.script(&[PLAN]).write("batch", lines);
        project.shell("xmd plan --batch batch --yes --agent-script script.jsonl").fails(1, "batch:2: gone is not a");
        assert!(!project.path("first.md").exists());
    }
}

#[test]
fn a_draft_that_could_not_be_read_once_saved_is_sent_for_repair() {
    assert_eq!(Project::new().script(&["# A\0b", PLAN]).shell(&format!("{PLANS} --yes")).ok(), PLAN);
}
