//! Documents as people write them: fences, scripts, mistakes and sizes.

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
fn what_would_go_wrong_silently_is_reported_at_its_place() {
    let declared = "---\ndir: d\nprops: {a: {}, b: {default: 1}, c: {}, d-e: {}}\nrequired: [c]\n---\n";
    let bound = "<Let as=\"v\" value=\"1\" />\n";
    for (text, expected) in [
        (declared.to_owned() + &exec("touch {props.z} {meta.dir}"), "undeclared 7:7, not-interpolated 7:17"),
        (declared.to_owned() + &exec("touch {props.d-e}"), "not-interpolated 7:7"),
        (declared.to_owned() + &exec("echo {meta.dir} > f"), "not-interpolated 7:6"),
        (declared.to_owned() + &exec("touch {props.b} {props.c} ${props.a} \\{meta.dir} {meta.other}"), ""),
        (format!("{declared}<If condition={{props.a}}>\n{}</If>", exec("echo {props.a}")), ""),
        ("<File path=\"f\"><If condition>a\\{2\\}</If></File>".into(), "dropped-backslash 1:31"),
        ("\\{2\\} <File path=\"f\">\\{x} \\\\{2\\}</File>".into(), ""),
        (exec("awk '\\{print $1}'"), "dropped-backslash 2:6"),
        ("<File path={'a'.replace('a', '$$')} />".into(), "replacement-pattern 1:30"),
        (
            "> ```js eval\n> let a = 'a'.replace(/a/g, `$'`)\n> ```\n<File path={a} />".into(),
            "replacement-pattern 2:29",
        ),
        (
            eval("let a = 'a'.replace(/(a)/, '$$$1').replace('a', () => '$$').replace('a', '$HOME')")
                + "<File path={a} />",
            "",
        ),
        (format!("{bound}{}", exec("touch \"${v}\"")), "not-interpolated 3:9"),
        (format!("{bound}{}", exec("for v in a; do touch ${v}; done")), ""),
        (format!("{bound}{}", exec("touch '${v}' $\\{v} ${v:-a} {\\{v}}")), ""),
        (format!("{bound}{}", exec("touch {{v}}")), "interpolated 3:8"),
        (exec("grep -E 'a\\{2\\}' f"), ""),
        ("A `b\n<File.Delete path=\"a\" />\nc `d`.".into(), "not-run 1:3"),
        ("A `b\n<File.Delete path=\"a\" />` and `c\n<div>\nd`.".into(), ""),
        ("```bash exec=true\nls\n```\n".into(), "not-run 1:4"),
        ("```bash exec=false\nls\n```\n```{r eval=TRUE}\n1\n```\n".into(), ""),
        ("a\n2. ```sh exec\n".into(), "not-run 2:4"),
        ("```sh\nls\n\n<File path=\"a\">b</File>\n".into(), "unclosed-fence 1:1"),
        ("a\n````\n    ```sh exec\n````\n".into(), ""),
        ("a\r\r> ```js eval\r> let a;\r> a = b;\r> ```\r".into(), "unbound-name 5:7"),
        ("1. ```js eval\n   let a;\n   let b = ;\n   ```".into(), "javascript 3:12"),
    ] {
        assert_eq!(checked(&text), expected, "{text}");
    }
}

#[test]
fn a_step_that_would_vanish_or_run_by_accident_stops_the_run_before_it_starts() {
    for (text, saying) in [
        ("```sh exec\nrm -rf src/", "never closed"),
        ("- ```sh exec\n  rm a\n- b\n", "never closed"),
        ("Then:\n\n    ```sh exec\n    ls\n    ```\n", "left margin"),
        ("```sh Exec\nls\n```\n", "`sh exec`"),
        ("```sh exce\nls\n```\n", "`sh exec`"),
        ("```sh,exec\nls\n```\n", "`sh exec`"),
        ("```exec sh\nls\n```\n", "`sh exec`"),
        ("```js evl\n1\n```\n", "`js eval`"),
        ("```text\nso <File.Delete path=\"a\" />\n", "never closed"),
        ("```text\nan example\n\n```sh exec\nls\n```\n", "close this one first"),
        ("<!-- a\n<File.Delete path=\"a\" />\n<!-- b -->\n", "unclosed-comment"),
        ("<!-- a\n```sh exec\necho '-->'\n```\n", "unclosed-comment"),
        ("<!-- a\n<File.Delete path=\"a\" />\n", "unclosed-comment"),
        ("<Fiel path=\"a\">b</File>", "`<File>`"),
        ("<Nots title=\"a\">b</Note>", "`<Note>`"),
        ("<file.delete path=\"a\" />", "`<File.Delete>`"),
        ("<Promt>a</Prompt>", "`<Prompt>`"),
        ("<Prompt>a</Promt>", "`<Prompt>`"),
        ("<TempDir>\n```sh exec\nrm *\n```\n", "`</TempDir>`"),
        ("<File.Create path=\"a\">\n```md\n```js\n```\n```\n</File.Create>\n", "more backticks"),
    ] {
        let project = Project::new();
        project.write("components/Note.md", "---\nprops: {title: {}}\n---\n<Content />");
        project
            .write("doc.md", format!("<File path=\"first\">a</File>\n\n{text}"))
            .shell("xmd run doc.md")
            .fails(1, saying);
        assert!(!project.path("first").exists(), "{text}");
    }
    run("Here it is:\n\n````markdown\n# Note\n<File path=\"a\">b</File>\n````\nEnjoy.\n").fails(1, "none would run");
    run("\n---\nv: 2\n---\n{meta.v}").fails(1, "blank lines");
}

#[test]
fn a_step_that_is_only_shown_or_put_aside_is_no_mistake() {
    for text in [
        "<!-- <File.Delete path=\"a\" /> -->\n<!--\n```sh exec\nls\n```\n-->\n",
        "# Usage\n\n````md\n# Title\n```sh exec\nls\n```\n````\n",
        "```diff\n@@\n ```sh exec\n```\n",
        "```python exec=\"on\"\n```\n```{r, eval=FALSE}\n```\n```eval_rst\n```\n",
        "<Field name=\"a\"> and <output name=\"b\">, then\n```rust\nArc<File>\n",
        "<File path=\"a.xml\"><file path=\"b\" /></File>",
        "\n---\nv: 2\n---\n",
    ] {
        assert_eq!(checked(text), "", "{text}");
    }
}

#[test]
fn text_for_a_file_a_path_or_a_command_is_exact_or_refused() {
    let start = "---\nprops: {absent: {}}\n---\n<Let as=\"x\" value=\"v\" /><Let as=\"o\" value={{a: 1}} />\n";
    let file = |content: &str| format!("<File path=\"out\">{content}</File>");
    let not_utf8 = "```sh exec as=\"r\"\nprintf 'caf\\351'\n```\n";
    for (text, saying) in [
        (file("{props.title}"), "`\\{props.title}`"),
        (file("{meta.title}"), "`\\{meta.title}`"),
        (file("{props.absent}"), "`default`"),
        (file("{o}"), "<Json value={o} />"),
        (file("{o.b}"), "undefined"),
        (file("{x.trim()}"), "<Let"),
        (file("{JSON.stringify(o)}"), "<Let"),
        (file("${x}"), "`$\\{x}`"),
        (file("{{x}}"), "`{\\{x}}`"),
        (file("a\\{4\\}"), "`\\\\{`"),
        ("<Let as=\"t\">{o}</Let><Each in={[t]} let=\"u\">".to_owned() + &file("{u}") + "</Each>", "object"),
        ("<Save>{x.trim()}</Save>".into(), "<Let"),
        ("<Save text={`${o.b}`} />".into(), "`undefined`"),
        ("<Save {...{text: 'a' + o}} />".into(), "`[object Object]`"),
        ("<Show as=\"t\" />".to_owned() + &file("{t}"), "`\\{meta.title}`"),
        (eval("const lines = []; lines.push('a' + o.b)") + &file("{lines}"), "`undefined`"),
        ("<File path=\"{x}/out\">a</File>".into(), "path={`…${x}…`}"),
        ("<File.Move path=\"in\" to={`out${o.b}`} />".into(), "`undefined`"),
        ("<File.Edit path=\"in\" old=\"a\" new=\"{x}\" />".into(), "new={\"…{x}…\"}"),
        ("<File.Edit path=\"in\" old=\"a\" new={String(o)} />".into(), "`[object Object]`"),
        (exec("touch out {props.absent}"), "`default`"),
        (not_utf8.to_owned() + &file("{r.stdout}"), "not UTF-8"),
        ("<Grep pattern=\"^a\" include={[\"in\"]} as=\"g\" /><Save text={g[0].text} />".into(), "not UTF-8"),
        ("<Parse schema={{}} as=\"n\">1234567890123456789</Parse>".to_owned() + &file("{n}"), "more digits"),
        ("<Save text={`${JSON.parse('123456789' + '0123456789')}`} />".into(), "more digits"),
    ] {
        let project = Project::new();
        project.write(
            "components/Save.md",
            format!("---\nprops: {{text: {{default: ''}}}}\n---\n{}", file("{props.text}<Content />")),
        );
        project.write("components/Show.md", "{meta.title}").write("in", b"a\xe9");
        project.write("doc.md", start.to_owned() + &text).shell("xmd run doc.md").fails(1, saying);
        assert!(!project.path("out").exists(), "{text}");
    }
    for (text, written) in [
        (
            file("\\{props.a} \\{x.trim()} $\\{x} {\\{x}} \\\\{4\\} ${y} {y}"),
            "{props.a} {x.trim()} ${x} {{x}} \\{4\\} ${y} {y}",
        ),
        ("{o} {o.b} <Json value={`${o.b}`} />".to_owned() + &file("{x} is not undefined"), "v is not undefined"),
        ("<Let as=\"t\" value={`${typeof o.b} ${o.b ?? 2}`} />".to_owned() + &file("{t}"), "undefined 2"),
        (not_utf8.to_owned() + &file("{r.exitCode}"), "0"),
        (file(&format!("\n{}", exec("printf '\\357\\277\\275'"))), "\n\u{fffd}"),
    ] {
        let project = Project::new();
        project.write("doc.md", start.to_owned() + &text).shell("xmd run doc.md").ok();
        assert_eq!(project.read("out"), written);
    }
}

#[test]
fn a_long_integer_keeps_its_digits_or_is_refused() {
    let (project, long) = (Project::new(), "1234567890123456789");
    assert_eq!(run(&format!("---\nid: {long}\n---\n{{meta.id}}")).ok(), long);
    project.write("doc.md", "---\nprops: {id: {type: integer}}\n---\n{props.id}");
    project.shell(&format!("xmd run doc.md --props-id {long}")).fails(2, "more digits");
    project.write("doc.md", "<Elicit schema={{}} as=\"id\" />{id}").write("answers", long);
    project.shell("xmd run doc.md --answers answers").fails(1, "more digits");
}

#[test]
fn a_document_saved_with_crlf_writes_what_its_lf_twin_writes() {
    let text = "<Let as=\"a\">1\n2</Let><Let as=\"b\" value=\"3\n4\" />\n<File path=\"out\">{a}\n{b}\n<Part /></File>";
    let project = Project::new();
    project.write("Part.md", "5\r\n").write("doc.md", text.replace('\n', "\r\n"));
    assert_eq!(project.shell("xmd run doc.md").ok(), "\r\n");
    assert_eq!(project.read("out"), "1\n2\n3\n4\n5\n");
}

#[test]
fn only_a_search_directory_replaces_a_built_in_and_none_replaces_an_edit() {
    let project = Project::new();
    project.write("Json.md", "notes").write("components/File/Delete.md", "mine").write("old", "");
    assert_eq!(project.shell("xmd -e '<Json value={1} /><File.Delete path=\"old\" />'").ok(), "1");
    assert!(!project.path("old").exists());
}

#[test]
fn excluding_a_directory_excludes_all_that_is_in_it() {
    let project = Project::new();
    project.write("a", "").write("d/b", "").write("d/e/c", "");
    for (exclude, left) in [("d", "a"), ("./d/", "a"), ("**/e", "a,d/b"), ("d/*", "a,d/e/c"), ("e", "a,d/b,d/e/c")] {
        let glob = format!("<Glob include={{[\"a\", \"d/**\"]}} exclude={{[\"{exclude}\"]}} as=\"g\" />{{g}}");
        assert_eq!(project.shell(&format!("xmd -e '{glob}'")).ok(), left);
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

#[test]
fn an_unclosed_fence_may_hide_a_component_of_plain_text_but_not_one_that_acts() {
    let project = Project::new();
    project
        .write("components/Note.md", "Mind the tide.")
        .write("components/Backup.md", "```sh exec\ntouch kept\n```\n");
    project.write("note.md", "```text\n<Note />\n").write("backup.md", "```text\n<Backup />\n");
    project.shell("xmd check note.md").ok();
    project.shell("xmd check backup.md").fails(1, "never closed");
}
