//! Documents as people write them: fences, scripts, warnings and sizes.

use serde_json::Value as Json;

use crate::support::*;

fn run(text: &str) -> Said {
    Project::new().write("doc.md", text).shell("xmd run doc.md")
}

fn exec(code: &str) -> String {
    format!("```bash exec\n{code}\n```\n")
}

fn eval(code: &str) -> String {
    format!("```js eval\n{code}\n```\n")
}

/// Each diagnostic as `code line:column`.
fn checked(text: &str) -> String {
    let said = Project::new().write("doc.md", text).shell("xmd check doc.md --json");
    let found: Vec<Json> = serde_json::from_str(&said.stdout).unwrap();
    let brief = |found: &Json| format!("{} {}:{}", found["code"].as_str().unwrap(), found["line"], found["column"]);
    found.iter().map(brief).collect::<Vec<_>>().join(", ")
}

#[test]
fn what_would_go_wrong_silently_gets_a_warning_at_its_place() {
    let declared = "---\ndir: d\nprops: {a: {}, b: {default: 1}, c: {}, d-e: {}}\nrequired: [c]\n---\n";
    for (text, expected) in [
        (declared.to_owned() + &exec("echo {props.a} {meta.dir}"), "absent-prop 7:6, not-interpolated 7:16"),
        (declared.to_owned() + &exec("echo {props.d-e}"), "not-interpolated 7:6"),
        (declared.to_owned() + &exec("echo {props.b} {props.c} ${props.a} \\{meta.dir} {meta.other}"), ""),
        (format!("{declared}<If condition={{props.a}}>\n{}</If>", exec("echo {props.a}")), ""),
        ("<File path=\"f\"><If condition>a\\{2\\}</If></File>".into(), "dropped-backslash 1:31"),
        ("\\{2\\} <File path=\"f\">\\{x} \\\\{2\\}</File>".into(), ""),
        (exec("awk '\\{print $1}'"), "dropped-backslash 2:6"),
        ("<Json value={'a'.replace('a', '$$')} />".into(), "replacement-pattern 1:31"),
        ("> ```js eval\n> 'a'.replaceAll(/a/g, `$'`)\n> ```".into(), "replacement-pattern 2:24"),
        (eval("'a'.replace(/(a)/, '$$$1').replace('a', () => '$$').replace('a', '$HOME')"), ""),
        ("- ```sh exec\n  echo\n  make\n  make install\n  ```".into(), "hidden-failure 3:3"),
        ("a\n2. ```sh exec\n".into(), "not-run 2:4"),
        ("```sh\nls\n\n<File path=\"a\">b</File>\n".into(), "unclosed-fence 1:1"),
        ("````\n    ```sh exec\n````\n".into(), ""),
        ("a\r\r> ```js eval\r> let a;\r> a = b;\r> ```\r".into(), "unbound-name 5:7"),
        ("1. ```js eval\n   let a;\n   let b = ;\n   ```".into(), "javascript 3:12"),
    ] {
        assert_eq!(checked(&text), expected, "{text}");
    }
}

#[test]
fn globals_and_prototypes_stay_in_their_scope() {
    let look = "<Json value={[globalThis.a, [].b, Math.c].join()} />";
    let change = |to: u32| eval(&format!("globalThis.a = Array.prototype.b = {to}; Object.assign(Math, {{c: {to}}})"));
    let project = Project::new();
    project.write("Part.md", format!("{look}\n{}<Content />{look}", change(2)));
    let rounds = format!("<Each in={{[1, 2]}} let=\"i\">{look}\n{}</Each>", change(4));
    project.write("doc.md", format!("{}<Part>{look}\n{}</Part>{look}{rounds}{look}", change(1), change(3)));
    let seen = project.shell("xmd run doc.md").ok().replace('\n', "").replace("\"\"", " ");
    assert_eq!(seen, "\",, 1,1,1 2,2,2 1,1,1 1,1,1 1,1,1 1,1,1\"");
}

#[test]
fn a_test_leaves_no_change_in_any_object() {
    let state = "JSON.stringify([data, list, [...map], +date, bytes[0], globalThis.g])";
    let change =
        "delete data.a; data.b.push(2); list.shift(); map.clear(); date.setTime(1); bytes[0]++; globalThis.g = 1";
    let unchanged =
        format!("<AssertEquals actual={{{state}}} expected='[{{\"a\":1,\"b\":[]}},[1,2],[[1,2]],0,0,null]' />");
    let test = format!("<Test>{unchanged}\n{}</Test>\n", eval(change));
    let setup = eval("const list = [1, 2], map = new Map([[1, 2]]), date = new Date(0), bytes = new Uint8Array(1)");
    let text = format!("<Let as=\"data\" value={{{{a: 1, b: []}}}} />\n{setup}{test}{test}{unchanged}");
    Project::new().write("doc.md", text).shell("xmd test doc.md").ok();
}

#[test]
fn a_long_text_that_javascript_made_works_like_any_other() {
    let text = "<Let as=\"s\" value=\"\" /><Loop max={2000}><Let as=\"s\" value={s + 'é.'} /></Loop>\
                <Let as=\"same\">{s}</Let><Switch value={s}><Case value={same}>{s}{s.length}</Case></Switch>\
                <CodeBlock value={s} as=\"block\" /><Json value={[s.length, block.includes(s)].join()} />\n";
    let long = "é.".repeat(2000);
    assert_eq!(run(&(text.to_owned() + &eval("return s"))).ok(), format!("{long}{{s.length}}\"4000,true\"\n{long}"));
}

#[test]
fn very_many_declarations_run_or_are_refused() {
    let declarations = |count| (0..count).map(|index| format!("const a{index}={index};")).collect::<String>();
    assert_eq!(run(&(eval(&declarations(30_000)) + "{a29999}")).ok(), "29999");
    run(&eval(&(declarations(2000) + "a7 = 1"))).fails(1, "read-only");
    run(&eval(&format!("a7; {}", declarations(2000)))).fails(1, "not initialized");
    run(&eval(&format!("{{{}}}", declarations(30_000)))).fails(1, "too many");
}

#[test]
fn a_capture_that_does_not_fit_into_memory_is_refused() {
    let project = Project::new();
    project.write("doc.md", "```sh exec as=\"r\"\nyes 'a line of some length, to keep the reading quick'\n```\n");
    // Only Linux holds a process to this limit. Elsewhere the capture's own limit is met.
    project.shell("ulimit -d 300000; xmd run doc.md").fails(1, "was captured");
}

#[test]
fn a_section_runs_with_or_without_the_return() {
    let project = Project::new();
    let sections = "## Check\nchecked\n## Publish\n<Return value=\"x\" />\n## Later\n    ```sh exec\n";
    project.write("doc.md", format!("---\nreturns: {{type: string}}\n---\n# Release\n{sections}"));
    let said = project.shell("xmd run doc.md#Check && xmd run doc.md#Publish");
    assert_eq!(said.stderr, "");
    assert_eq!(said.ok(), "# Release\n## Check\nchecked\n\"x\"\n");
    project.write("doc.md", "---\nreturns: {}\n---\n# Release\n## Check\n");
    project.shell("xmd run doc.md#Check").fails(1, "nothing is returned");
}
