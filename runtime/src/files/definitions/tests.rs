use proptest::prelude::*;

use super::*;

/// Each definition as `kind name lines`.
fn outline(path: &str, text: &str) -> Vec<String> {
    let found = find(path, text, &CancellationToken::new());
    found.iter().map(|found| format!("{} {} {}", found.kind, found.name, found.lines)).collect()
}

/// The same with either line ending.
fn assert_outline(path: &str, text: &str, expected: &[&str]) {
    assert_eq!(outline(path, text), expected);
    assert_eq!(outline(path, &text.replace('\n', "\r\n")), expected, "with CRLF");
    assert_each_line_finds_its_own(path, text);
}

fn assert_each_line_finds_its_own(path: &str, text: &str) {
    let cancel = CancellationToken::new();
    for line in 1..=text.lines().count() {
        let around = |mut found: Vec<Definition>| {
            found.retain(|found| (found.lines.first..=found.lines.last).contains(&line));
            found
        };
        assert_eq!(around(find_around(path, text, &[line], &cancel)), around(find(path, text, &cancel)), "line {line}");
    }
}

#[test]
fn a_parse_that_stops_early_is_not_misled_by_code_in_a_string_or_a_comment() {
    let decoy = "\n}\n\nfn decoy() {\n}\n\nfn other() {}\n";
    let rust =
        format!("fn a() {{\n}}\n\n/// B.\nfn b() {{\nr\"{decoy}\";\n}}\n\nfn c() {{ /*{decoy}*/\n}}\n\nfn d() {{}}\n");
    assert_outline("a.rs", &rust, &["function a 1-2", "function b 4-14", "function c 16-24", "function d 26-26"]);
    let python = "def a():\n    \"\"\"\n\ndef decoy():\n    \"\"\"\n\n# B.\n@b\n\ndef b():\n    pass\n# C.\nclass C:\n    pass\n";
    assert_each_line_finds_its_own("a.py", python);
    assert_each_line_finds_its_own("a.js", "// A.\nexport const a = () => {\n`\n}\n\nb`;\n};\n\nfunction c() {\n}\n");
}

#[test]
fn python_has_its_decorators_and_nothing_from_strings() {
    let text = "\
import os
LIMIT = 3  # at most
class Port:
    kind = 1

    # In metres.
    @property
    def depth(self):
        text = \"\"\"
def decoy():
\"\"\"
        def inner(): pass

async def main(): pass";
    let expected = [
        "variable LIMIT 2-2",
        "class Port 3-12",
        "method Port.depth 6-12",
        "function depth.inner 12-12",
        "function main 14-14",
    ];
    assert_outline("a.py", text, &expected);
}

#[test]
fn javascript_has_functions_however_they_are_named() {
    let text = "\
const { a } = b, c = require('c').d;
/** Docs. */
export const depth = (level) => {
  const local = 1;
};
class Port { #x = 1; go = () => {};
  static name() {}
}
Port.prototype.tide = function () {};
module.exports = { ebb() {}, flood: () => 1 };
describe('port', () => {
  it('floats', async () => {});
});
export default function () { return <p/>; }
";
    let expected = [
        "function depth 2-5",
        "class Port 6-8",
        "method Port.go 6-6",
        "method Port.name 7-7",
        "function Port.prototype.tide 9-9",
        "method ebb 10-10",
        "function flood 10-10",
        "callback describe 'port' 11-13",
        "callback it 'floats' 12-12",
        "function default 14-14",
    ];
    assert_outline("a.js", text, &expected);
}

#[test]
fn typescript_has_its_types() {
    let text = "\
export interface Tide { at: number }
type Id = string;
enum Side { Left }
namespace Sea {
  export const LEVEL = 1;
}
@sealed
abstract class Port<T> {
  @logged
  depth(): T {}
}
";
    let expected = [
        "interface Tide 1-1",
        "type Id 2-2",
        "enum Side 3-3",
        "module Sea 4-6",
        "variable Sea.LEVEL 5-5",
        "class Port 7-11",
        "method Port.depth 9-10",
    ];
    assert_outline("a.ts", text, &expected);
    assert_outline("a.tsx", "function View() {\n  return <p>{1}</p>;\n}\n", &["function View 1-3"]);
}

#[test]
fn rust_names_a_method_after_its_type() {
    let text = "\
//! A module.

/// A port.
#[derive(Debug)]
struct Port<T>(T);
impl<T> fmt::Display for Port<T> {
    fn fmt(&self) {}
}
mod tests {
    const ONE: u8 = 1;
}
macro_rules! m { () => {} }
";
    let expected = [
        "struct Port 3-5",
        "impl fmt::Display for Port 6-8",
        "method Port.fmt 7-7",
        "module tests 9-11",
        "constant tests.ONE 10-10",
        "macro m 12-12",
    ];
    assert_outline("a.rs", text, &expected);
}

#[test]
fn go_java_and_c_have_their_functions_and_types() {
    let go = "package a\n// Port.\ntype Port[T any] struct {\n}\nfunc (p *Port[T]) Depth() {\n\tvar x int\n}\nconst One = 1\n";
    assert_outline("a.go", go, &["struct Port 2-4", "method Port.Depth 5-7", "variable One 8-8"]);
    let java = "class Port {\n  Port() {}\n  /** Docs. */\n  @Override\n  int depth() {\n  }\n}\n";
    assert_outline("A.java", java, &["class Port 1-7", "constructor Port.Port 2-2", "method Port.depth 3-6"]);
    let c = "#define MAX 3\ntypedef struct {\n int a;\n} port;\nint (*hook)(void);\nint ebb(void);\nstatic char *\nname(struct x *p)\n{\n int y;\n}\n";
    let expected = ["macro MAX 1-1", "type port 2-4", "variable hook 5-5", "prototype ebb 6-6", "function name 7-11"];
    assert_outline("a.c", c, &expected);
}

#[test]
fn markdown_has_its_sections() {
    let text = "---\n# a comment\nkey: 1\n---\n# Port #\n```sh\n# no heading\n```\n## C#\n\nTide\n====\nend";
    assert_outline("a.md", text, &["heading Port 5-10", "heading C# 9-10", "heading Tide 11-13"]);
}

#[test]
fn other_languages_go_by_indentation() {
    let ruby = "class Port\n  def depth\n    if low\n      sum(\n        1)\n    end\n  end\n\n  X = 1\nend\nputs 1\n";
    assert_outline("a.rb", ruby, &["block class Port 1-10", "block def depth 2-7"]);
    let cpp = "class Port\n{\npublic:\n    int depth()\n    {\n#if A\n        return 1;\n#endif\n    }\n};\n";
    assert_outline("a.h", cpp, &["block class Port 1-10", "block int depth() 4-9"]);
}

#[test]
fn a_file_that_does_not_parse_keeps_the_definitions_around_its_fault() {
    let found = outline("a.py", "def ebb():\n    pass\n\ndef broken(:\n    x = = 1\n\ndef flood():\n    pass\n");
    assert_eq!(found, ["block def ebb() 1-2", "block def broken( 4-5", "block def flood() 7-8"]);
    let found = outline("a.rs", "fn ebb() {}\nfn broken() {\n    let = = 1;\n}\nfn flood() {}\n");
    assert_eq!(found, ["function ebb 1-1", "function broken 2-4", "function flood 5-5"]);
    assert_eq!(outline("a.rs", "def depth\n  @ ? @ ?\nend\n"), ["block def depth 1-3"]);
}

#[test]
fn a_long_name_is_cut_between_words() {
    let line = format!("key = {}\n  more\n", "A".repeat(200));
    assert_eq!(outline("a.txt", &line), ["block key =… 1-2"]);
}

#[test]
fn deep_nesting_and_large_files_have_an_outline() {
    let stairs: String = (0..600).map(|depth| format!("{}def f():\n", " ".repeat(depth))).collect();
    assert_eq!(outline("a.py", &(stairs + &" ".repeat(600) + "f'{1}'\n")), ["block def f() 1-601"]);
    let nested = format!("fn deep() {}{}\n", "{".repeat(50_000), "}".repeat(50_000));
    assert_eq!(outline("a.rs", &nested), ["function deep 1-1"]);
    let large = format!("fn large() {{\n{}}}\n", "    1;\n".repeat(400_000));
    assert_eq!(outline("a.rs", &large), ["block fn large() 1-400002"]);
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn any_text_has_definitions_that_lie_within_it(
        parts in prop::collection::vec(r#"def f|class C|fn f|func f|int f|# |[(){}:;='"`/*@é\r\t]|\n|\n  | "#, 0..40),
    ) {
        let text = parts.concat();
        for path in ["a.py", "a.js", "a.ts", "a.tsx", "a.rs", "a.go", "a.java", "a.c", "a.md", "a"] {
            for Definition { lines, .. } in find(path, &text, &CancellationToken::new()) {
                prop_assert!(1 <= lines.first && lines.first <= lines.last && lines.last <= text.lines().count());
            }
        }
    }
}
