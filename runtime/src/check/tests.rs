use super::*;
use crate::catalog::ComponentFile;
use crate::protocol::ActionKind;

const COMPONENTS: &[(&str, &str)] = &[
    ("Ship", "---\nprops: { name: { type: string }, masts: { type: integer, default: 1 } }\nrequired: [name]\n---\n"),
    ("Crate", "<Let as=\"lent\" value={1} /><Content />"),
    ("Count", "---\nreturns: { type: number }\n---\n<Return value={1} />"),
    ("Leaky", "\n<Json value={outer} />"),
    ("Ping", "<Pong />"),
    ("Pong", "<Ping />"),
    ("Tidy", "<File.Delete path=\"log\" />"),
    ("CodeBlock", "mine"),
    ("Ask", "<Elicit schema={{}} as=\"sure\" />"),
];

/// The components above, and a chain in which `Link9` invokes `Link8`, and so on down to `Link1`.
struct Project;

impl Library for Project {
    fn find(&self, name: &str) -> Option<ComponentFile> {
        let text = match name.strip_prefix("Link").and_then(|number| number.parse::<u32>().ok()) {
            Some(1) => String::new(),
            Some(number) => format!("<Link{} />", number - 1),
            None => COMPONENTS.iter().find(|(known, _)| *known == name)?.1.to_owned(),
        };
        Some(ComponentFile { path: format!("{name}.md"), text: Ok(text), among_ordinary_files: false })
    }

    fn is_hidden(&self, _: &str) -> bool {
        false
    }

    fn list(&self) -> Vec<String> {
        COMPONENTS.iter().map(|(name, _)| name.to_string()).collect()
    }

    fn has_typescript(&self, name: &str) -> bool {
        name == "Typed"
    }
}

fn report(text: &str) -> Report {
    check(Source::new("", text.into()), &Project)
}

/// Each diagnostic as `code file:line:column`. The root has no name.
fn found(text: &str) -> Vec<String> {
    let brief = |found: &Diagnostic| format!("{} {}:{}:{}", found.code, found.file, found.line, found.column);
    report(text).diagnostics.iter().map(brief).collect()
}

#[test]
fn each_problem_has_its_code_place_and_hint() {
    #[rustfmt::skip]
    let table = [
        ("---\na: 1\nb: c: d\n---\n", "frontmatter :3:5", "quote values"),
        ("---\n- a\n---\n", "frontmatter :2:1", "`key: value`"),
        ("---\nk: 1\nprops: { a: { typ: string } }\n---\n", "schema :3:1", "did you mean `type`?"),
        ("---\nprops: { as: {} }\n---\n", "schema :2:1", "rename the prop"),
        ("---\nrequired: [a]\n---\n", "schema :2:1", "does not declare"),
        ("<Parse as=\"a\" schema={{ $ref: 'other.json' }}>1</Parse>", "invalid-prop :1:15", "is remote"),
        ("é <File path=\"a\">", "broken-tag :1:3", "`</File>`"),
        ("<Ship name=x />", "broken-tag :1:1", "`name=\"text\"`"),
        ("<File path=\"a />", "broken-tag :1:1", "closing quote"),
        ("<If condition={false}>\r\n<Else><Elict /></Else></If>", "unknown-component :2:7", "did you mean `<Elicit>`?"),
        ("<Shop />", "unknown-component :1:1", "did you mean `<Ship>`?"),
        ("<Typed />", "unsupported :1:1", "Markdown component"),
        ("<WebForm />", "unsupported :1:1", "`<Elicit>`"),
        ("<If condition />", "wrong-form :1:1", "`<If condition={…}>…</If>`"),
        ("<Fail message=\"a\">b</Fail>", "wrong-form :1:1", "takes no content"),
        ("<Glob include={['*']} />", "missing-prop :1:1", "`as`"),
        ("<Ship />", "missing-prop :1:1", "`name`"),
        ("<Count />", "missing-prop :1:1", "`as=\"name\"`"),
        ("<File path=\"a\" line=\"1\" />", "unknown-prop :1:16", "did you mean `lines`?"),
        ("<Ship name=\"a\" mast={2} />", "unknown-prop :1:16", "did you mean `masts`?"),
        ("<Loop max=\"3\">a</Loop>", "invalid-prop :1:7", "`max={3}`"),
        ("<Ship name=\"a\" masts=\"2\" />", "invalid-prop :1:16", "integer"),
        ("<File path=\"../a\" />", "invalid-prop :1:1", "`../a`"),
        ("<Syntax names={['Eech']} />", "invalid-prop :1:1", "did you mean `Each`?"),
        ("<Let as=\"class\" value={1} />", "binding-name :1:6", "reserved word"),
        ("<Else>a</Else>", "misplaced :1:1", "direct child of `<If>`"),
        ("<If condition><Else>a</Else>b</If>", "misplaced :1:29", "before `<Else>`"),
        ("<Switch value={1}>a</Switch>", "misplaced :1:19", "into a `<Case>`"),
        ("<Break />", "misplaced :1:1", "inside a `<Loop>`"),
        ("<Content />", "misplaced :1:1", "root document"),
        ("<If condition><Output>a</Output></If>", "misplaced :1:15", "top level"),
        ("<Return value={1} />", "misplaced :1:1", "`returns`"),
        ("<Json value={1} slot=\"a\" />", "misplaced :1:17", "direct child of a Markdown component"),
        ("---\nreturns: {}\n---\n", "missing-return :1:1", "`<Return value={…} />`"),
        ("<Json value={1 + * 2} />", "javascript :1:18", "invalid JavaScript"),
        ("```js eval\nlet a;\nlet b = ;\n```", "javascript :3:9", "invalid JavaScript"),
        ("```js eval\nyield* sleep(1)\n```", "javascript :2:1", "Effection"),
        ("```js eval\nimport a from 'b'\n```", "unsupported :2:1", "`node exec`"),
        ("<Let as=\"cargo\" value={1} /><Json value={1 + crago} />", "unbound-name :1:46", "did you mean `cargo`?"),
        ("<Json value={meta.a} />", "unbound-name :1:14", "text only"),
        ("<Each in={[]} let=\"a\"></Each><Json value={a} />", "unbound-name :1:43", "`<Each>` that has ended"),
        ("<Crate><Let as=\"a\" value={1} /></Crate><Json value={a} />", "unbound-name :1:53", "bind it earlier"),
        ("```sh quiet exec\n```", "modifier :1:4", "`silent`"),
        ("```sh exec silent\n```", "modifier :1:4", "go before"),
        ("```sh timeout=0 exec\n```", "modifier :1:4", "such as 30s"),
        ("```js ephemeral eval\n```", "unsupported :1:4", "Effection"),
        ("<Let as=\"outer\" value={1} /><Leaky /><Leaky />", "unbound-name Leaky.md:2:14", "bind it earlier"),
        ("<Ping />", "recursion Pong.md:1:1", "`<Loop>`"),
        ("<Link65 />", "limit Link2.md:1:1", "64 deep"),
    ];
    let is_wrong = |(text, expected, advice): &(&str, &str, &str)| {
        found(text) != [*expected] || !report(text).diagnostics[0].to_string().contains(advice)
    };
    let wrong: Vec<_> = table.into_iter().filter(is_wrong).map(|row| (row, report(row.0).diagnostics)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn sound_documents_pass() {
    for text in [
        "Vec<String>, Arc<File> and <Unknown a=b",
        "---\nprops: { a: {} }\nrequired: [a]\n---\n<Ship name={props.a} /><Ship {...props} />",
        "<Crate><Json value={lent} /></Crate><Count as=\"n\" /><Json value={n} />",
        "<Loop max={2}><Json value={later} /><Let as=\"later\" value={1} /><Crate><Break /></Crate></Loop>",
        "```js eval\nconst { a } = { a: Math.PI }; output(a)\n```\n<Json value={[a, typeof b, (c) => c]} />",
        "<Loop max={0} max={1}></Loop><Ship name={1} name={String(1)} />",
        "<Link64 />",
    ] {
        assert_eq!(found(text), [""; 0], "{text}");
    }
}

#[test]
fn all_problems_come_at_once_with_the_documents_own_first() {
    assert_eq!(
        found("---\nprops: 1\n---\n<Leaky /><Nope><Loop mux={a}>b</Loop></Nope>\n```sh loud exec\n```"),
        [
            "schema :2:1",
            "unknown-component :4:10",
            "missing-prop :4:16",
            "unknown-prop :4:22",
            "unbound-name :4:27",
            "modifier :5:4",
            "unbound-name Leaky.md:2:14"
        ]
    );
}

#[test]
fn what_is_caught_at_run_time_is_left_to_it() {
    let faults = "<Nope /><Leaky /><Ping /><Json value={a} /><Loop>b</Loop><File path=c />\n```sh loud exec\n```\n";
    assert_eq!(found(faults).len(), 7);
    for (name, props) in [("PrintErrors", ""), ("AssertThrows", " message=\"a\""), ("Test", "")] {
        assert_eq!(found(&format!("<{name}{props}>{faults}</{name}>")), [""; 0]);
    }
    assert_eq!(found("<Test nme=\"a\"></Test>"), ["unknown-prop :1:7"]);
}

#[test]
fn overriding_a_built_in_is_one_warning() {
    let text = "<CodeBlock /><CodeBlock />";
    assert_eq!(found(text), ["overrides-builtin :1:1"]);
    assert!(report(text).passed());
}

#[test]
fn the_report_names_every_question_that_can_be_asked() {
    let ask = |name: &str| format!("<Elicit schema={{{{}}}} as=\"{name}\" />");
    let text = format!("{}<If condition={{false}}>{}<Ask /></If>{}", ask("b"), ask("a"), ask("b"));
    assert_eq!(report(&text).questions, ["a", "b", "sure"]);
}

#[test]
fn review_lists_every_action_in_every_branch() {
    let text = "<File path=\"read\" /><Evaluate text=\"a\" /><If condition={false}><File path=\"out\">a</File></If>\n\
                <Tidy /><Tidy />\n\
                <Fetch url={props.url} /><Elicit schema={{}} as=\"a\"> Sure? </Elicit><Prompt>Fix {a}</Prompt>\n\
                <Evaluate text={a} allow={['write']} />\n\
                ```py exec\nprint(1)\n```\n```js eval\n1\n```\n<PrintErrors>\n```sh exec\nrm {a}\n```\n</PrintErrors>";
    let actions = report(text).actions;
    let listed = actions.iter().map(|it| (it.kind, &*it.subject, it.computed, it.line, it.through.as_deref()));
    assert_eq!(
        listed.collect::<Vec<_>>(),
        [
            (ActionKind::Write, "out", false, 1, None),
            (ActionKind::Delete, "log", false, 2, Some("Tidy")),
            (ActionKind::Delete, "log", false, 2, Some("Tidy")),
            (ActionKind::Fetch, "{props.url}", true, 3, None),
            (ActionKind::Question, "Sure?", false, 3, None),
            (ActionKind::Prompt, "Fix {a}", true, 3, None),
            (ActionKind::GeneratedWrite, "{a}", true, 4, None),
            (ActionKind::Command, "py: print(1)", false, 5, None),
            (ActionKind::Command, "rm {a}", true, 12, None),
        ]
    );
}

#[test]
fn nested_content_is_not_listed_whole_at_every_level() {
    let actions = report(&format!("<Prompt><Prompt>{}</Prompt></Prompt>", "a".repeat(9000))).actions;
    assert_eq!(actions.iter().map(|action| action.subject.chars().count()).collect::<Vec<_>>(), [4097, 9000]);
}

proptest::proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn no_text_makes_the_check_panic_or_point_outside_it(text in crate::syntax::tests::fragments()) {
        let report = check(Source::new("doc.md", text.clone()), &crate::catalog::NoComponents);
        for diagnostic in report.diagnostics {
            let line = text.split('\n').nth(diagnostic.line - 1).unwrap();
            assert!(diagnostic.column <= line.chars().count() + 1);
            assert!(diagnostic.render(false).contains(&diagnostic.code));
        }
    }
}
