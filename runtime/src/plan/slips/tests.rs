use super::*;
use crate::catalog::NoComponents;
use crate::syntax::Document;

/// Each slip's code, with a `!` for an error.
fn found(body: &str) -> String {
    let program = Program::check(Document::parse(Source::new("plan.md", format!("# T\n\n{body}"))), &NoComponents);
    let show = |slip: &Diagnostic| format!("{}{}", slip.code, if slip.is_error() { "!" } else { "" });
    slips(&program).iter().map(show).collect::<Vec<_>>().join(" ")
}

fn fenced(name: &str, props: &str, text: &str) -> String {
    format!("<File.{name} {props}>\n\n````\n{text}\n````\n\n</File.{name}>\n")
}

#[test]
fn a_placeholder_is_told_from_code_and_from_comments_that_are_meant() {
    let placeholders = [
        "... rest unchanged ...",
        "# ... rest of the file unchanged ...",
        "    // ... existing code ...",
        "// ...existing code...",
        "/* … other methods … */",
        "<!-- rest of the page stays the same -->",
        "{/* ... keep existing JSX ... */}",
        "// Rest of the code remains the same",
        "# (rest of file)",
        "-- existing code here",
        "// Keep the existing implementation",
        "[... 40 lines omitted ...]",
        "[rest of file unchanged]",
        "// existing imports...",
        "fn ring() { /* unchanged */ }",
        "    ...  # same as before",
        "    pass  # unchanged",
        "# ... ring and ball as before",
        "# Other functions (ring, ball) remain unchanged",
        "Rest of the file unchanged.",
        "*(rest unchanged)*",
        "// no changes below",
        "// ... 20 more functions",
        "# Keep existing b() and c()",
        "# TODO: keep the remaining functions here",
        "// Leave all other methods",
        "// ...",
        "...",
    ];
    let meant = [
        "...rest,",
        "...existing",
        "const { a, ...rest } = props;",
        "print(\"... rest unchanged ...\")",
        "def f(): ...",
        "// The rest of the buffer is zeroed.",
        "// Leaves the existing file unchanged if the write fails.",
        "# Wait for the other thread...",
        "// Keep the existing file if the write fails.",
        "# Preserve original order",
        "// Keep the original error from open()",
        "Loading...",
        "return unchanged",
        "x = y // rest",
        "        ...);",
        "// TODO: more tests",
        "#[derive(Debug)]",
    ];
    for line in placeholders {
        assert_eq!(Placeholder::in_line(line, "a.js"), Some(Placeholder::Certain), "{line}");
    }
    for line in meant {
        assert_eq!(Placeholder::in_line(line, "a.js"), None, "{line}");
    }
    for line in ["    ...", "///     // ...", " * ... more fields ...", "n = 1  # same as above", "# ring is unchanged"]
    {
        assert_eq!(Placeholder::in_line(line, "a.py"), Some(Placeholder::Possible), "{line}");
    }
}

#[test]
fn a_placeholder_is_an_error_wherever_text_may_be_lost_to_it() {
    let gap = "// ... rest unchanged ...";
    let cases = [
        (fenced("Create", "path=\"a\" replace", gap), "placeholder!"),
        (fenced("Create", "path={'a' + ''} replace", gap), "placeholder!"),
        (format!("<File.Delete path=\"a\" />\n{}", fenced("Create", "path=\"b\"", gap)), "placeholder!"),
        (format!("<If condition={{true}}><File path=\"a\">\n{gap}\n</File></If>"), "placeholder!"),
        (fenced("Edit", "path=\"a\"", &format!("-code\n+{gap}")), "placeholder!"),
        (format!("<File.Edit path=\"a\" old=\"code\" new=\"{gap}\" />"), "placeholder!"),
        (format!("```sh exec\ncat >a <<END\n{gap}\nEND\n```\n"), "placeholder!"),
        (fenced("Create", "path=\"a\"", gap), "placeholder"),
        (fenced("Edit", "path=\"a\"", &format!(" code\n+{gap}")), "placeholder"),
        (fenced("Edit", "path=\"a\"", &format!("-{gap}\n+  {gap}")), ""),
        (fenced("Edit", "path=\"a\"", &format!(" {gap}\n-code")), ""),
    ];
    for (body, expected) in cases {
        assert_eq!(found(&body), expected, "{body}");
    }
}

#[test]
fn a_change_that_is_only_shown_or_is_written_as_text_goes_back() {
    let diff = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b";
    let cases = [
        ("```diff\n-a\n+b\n```\n\n```sh exec\ntrue\n```\n".to_owned(), "not-applied!"),
        (format!("```\n{diff}\n```\n"), "not-applied!"),
        ("<function_calls>\n<invoke name=\"edit\">\n".into(), "not-applied!"),
        ("```json\n{\"name\": \"edit\", \"arguments\": {}}\n```\n".into(), "not-applied!"),
        (format!("<File.Delete path=\"g\" />\n\n```diff\n{diff}\n```\n"), "not-applied!"),
        (format!("<File.Edit path=\"f\" old=\"a\" new=\"b\" />\n\n```diff\n{diff}\n```\n"), ""),
        (format!("<Prompt>\n\n```diff\n{diff}\n```\n\n</Prompt>"), ""),
        ("Run `git diff`.\n\n```sh exec\ngit diff\n```\n".into(), ""),
        (fenced("Create", "path=\"f\"", diff), "diff-as-text!"),
        (fenced("Create", "path=\"f\"", "+import os\n+\n+print(1)"), "diff-as-text!"),
        (fenced("Create", "path=\"fix.patch\"", diff), ""),
        (fenced("Create", "path=\"f\"", "- one\n  two\n+ three\n+49 30 1\n+---+"), ""),
    ];
    for (body, expected) in cases {
        assert_eq!(found(&body), expected, "{body}");
    }
}

#[test]
fn text_that_would_not_be_written_as_it_was_meant_goes_back() {
    let cases = [
        (r#"<File.Edit path="a" old="x" new="x\ny" />"#.to_owned(), "escape!"),
        (r#"<File.Edit path="a" old="x" new='puts("x\n")' />"#.into(), "escape"),
        (r#"<File.Edit path="a" old='puts("x\n")' new='puts("y\n")' />"#.into(), ""),
        (r#"<File.Edit path="a" old="x" new={"x\ny\\n"} />"#.into(), ""),
        (r#"<File.Edit path="a" old="1" new="\"one\"" />"#.into(), "escape!"),
        (r#"<File.Edit path="a" old="x" new="\tx" />"#.into(), "escape!"),
        (r#"<File.Edit path="a" old="x" new='puts("a \"b\"")' />"#.into(), "escape"),
        (r#"<File.Edit path="a.py" old="1" new="&quot;one&quot;" />"#.into(), "escape!"),
        (r#"<File.Edit path="a.html" old="1" new="&quot;a&quot; &amp; b" />"#.into(), ""),
        (r#"<File.Edit path="a.html" old="1" new="id=&quot;a&quot;" />"#.into(), "escape!"),
        ("<File path=\"a.py\">\n```python\nx = 2\n```\n</File>\n".into(), "fence-as-text!"),
        ("<File path=\"A.MD\">\n```python\nx = 2\n```\n</File>\n".into(), ""),
        ("<File path=\"a.txt\">\nRun:\n\n```\nmake\n```\n</File>\n".into(), ""),
        (fenced("Create", "path=\"a\"", &format!("password: {MASK}")), "masked-value!"),
        (fenced("Edit", "path=\"a\"", &format!(" a\n+password: {MASK}")), "masked-value!"),
        (format!("```sh exec\nlogin {MASK}\n```\n"), "masked-value!"),
        (format!("<File.Edit path=\"a\" old=\"x\" new={{`{MASK}${{1}}`}} />"), "masked-value!"),
        (format!("The value {MASK} stays."), ""),
        (fenced("Create", "path=\"a\"", "caf\u{fffd}"), "replaced-byte!"),
    ];
    for (body, expected) in cases {
        assert_eq!(found(&body), expected, "{body}");
    }
}
