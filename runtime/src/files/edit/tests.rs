use super::*;
use crate::files::FileKind;

fn hunks(patch: &str, before: impl AsRef<[u8]>) -> Result<Vec<u8>, Conflict> {
    Edit::Hunks(Patch::parse(patch.to_owned())?.into()).apply(before.as_ref())
}

fn replace(old: &str, new: &str, all: bool, before: &str) -> Result<String, Conflict> {
    let after = Edit::Replace(Replacement::new(old, new, all).unwrap()).apply(before.as_bytes())?;
    Ok(String::from_utf8(after).unwrap())
}

#[test]
fn hunks_change_their_lines_and_no_other_byte() {
    let bare = "\\ No newline at end of file\n";
    let cases: &[(&str, &str, &str)] = &[
        ("-b\n+B\n", "a\nb\nc\n", "a\nB\nc\n"),
        (" a\n\n-b\n", "a\n\nb\n", "a\n\n"),
        ("-b\r\n+B\r\n+C\r\n", "a\nb\r\nc\n", "a\nB\r\nC\r\nc\n"),
        ("-b\n+B\n", "a\rb\rc\r", "a\rB\rc\r"),
        ("+top\n a\n", "\u{feff}a\r\n", "\u{feff}top\r\na\r\n"),
        ("-\u{feff}a\n+\u{feff}A\n", "\u{feff}a\n", "\u{feff}A\n"),
        ("-b\n+B\n", "a\nb", "a\nB"),
        (" b\n+c\n", "a\r\nb", "a\r\nb\r\nc"),
        ("-b\n", "a\nb", "a\n"),
        (&format!("-b\n{bare}+b\n"), "b\nb", "b\nb\n"),
        (&format!("-b\n+b\n{bare}"), "a\nb\n", "a\nb"),
        ("@@ -2 +2 @@\n-x\n+y\n", "x\nx\nx\n", "x\ny\nx\n"),
        ("@@ -9 +9 @@\n-a\n+A\n@@\n-x\n", "x\na\nx\n", "x\nA\n"),
        ("@@ -0,0 +1 @@\n+top\n@@ -1,0 +3 @@\n+end\n", "a\n", "top\na\nend\n"),
        ("+first\n", "", "first\n"),
        ("--- a\n+++ b\n", "-- a\n", "++ b\n"),
        ("diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -1 +1 @@ fn f\n-a\n+b\n", "a\n", "b\n"),
    ];
    for (patch, before, after) in cases {
        assert_eq!(String::from_utf8(hunks(patch, before).unwrap()).unwrap(), *after, "{patch:?} on {before:?}");
    }
    assert_eq!(hunks("-a\n+b\n", b"H\xe4fen\na\n\xff").unwrap(), b"H\xe4fen\nb\n\xff");
    assert_eq!(hunks("-a\n+b\n", b"\xfe\xff\0a\0\n").unwrap(), b"\xfe\xff\0b\0\n");
}

#[test]
fn an_edit_neither_mixes_encodings_nor_misses_text_for_its_line_ending() {
    for patch in ["-a\n+é\n", "-Häfen\n"] {
        assert!(hunks(patch, b"H\xe4fen\na\n").unwrap_err().cause.contains("not UTF-8"));
    }
    assert_eq!(replace("a\nb", "c\nd", false, "a\rb\r").unwrap(), "c\rd\r");
    let mixed = "x\r\nold\r\ny\nold\n";
    for all in [false, true] {
        assert!(replace("old\n", "", all, mixed).unwrap_err().cause.contains("mixes line endings"));
    }
    assert_eq!(replace("y\nold", "z", false, mixed).unwrap(), "x\r\nold\r\nz\n");
}

#[test]
fn a_hunk_that_cannot_apply_says_which_line_and_why_without_quoting_the_file() {
    let file = "SECRET\n\tb\nx\nc\nx\n";
    let cases = [
        ("-gone\n", Some(0), "hunk 1 does not match: `gone` was not found"),
        ("-c\n@@\n x\n-y\n", Some(3), "hunk 2 does not match: `y` was not found after the lines above it"),
        ("-  b\n+B\n", Some(0), "Only blanks differ from the lines at line 2"),
        ("-C\n+c\n", Some(0), "there already"),
        ("@@ -4 @@\n-x\n", Some(0), "several places, at lines 3, 5"),
        ("-c\n@@\n-\tb\n", Some(1), "at line 2, before the end of the previous hunk"),
        ("+new\n", Some(0), "does not say where"),
        ("@@ -6,0 @@\n+new\n", Some(0), "the file has 5"),
        ("-c\n\\ No newline at end of file\n", Some(0), "not at the end of the file"),
        (" c\nx\n", Some(1), "starts with a space"),
        ("-c\ndiff --git a/g b/g\n", Some(1), "a second file"),
        ("-c\n\\ No newline\n x\n", Some(2), "after the end of the file"),
        (" c\n", None, "change nothing"),
    ];
    for (patch, line, cause) in cases {
        let conflict = hunks(patch, file).unwrap_err();
        assert!(conflict.cause.contains(cause) && !conflict.cause.contains("SECRET"), "{patch:?}: {conflict:?}");
        assert_eq!(conflict.fence_line, line, "{patch:?}");
    }
    assert_eq!(hunks("-a\n", "a\n\0").unwrap_err().cause, "it holds binary data");
}

#[test]
fn a_search_that_would_be_quadratic_is_refused() {
    let file = format!("{}b\n", "a\n".repeat(20_000)).repeat(3) + &"b\n".repeat(60_000);
    let conflict = hunks(&format!("{}-b\n", " a\n".repeat(20_001)), file).unwrap_err();
    assert!(conflict.cause.contains("too often to search"), "{conflict:?}");
}

#[test]
fn a_replacement_is_plain_text_that_occurs_once_unless_all_is_set() {
    assert_eq!(replace("a.c", "$&$$", false, "abc a.c").unwrap(), "abc $&$$");
    assert_eq!(replace("a", "aa", true, "a a").unwrap(), "aa aa");
    assert_eq!(replace("a\nb", "a\n\nb", false, "a\r\nb\r\n").unwrap(), "a\r\n\r\nb\r\n");
    assert_eq!(replace("\r\n", "\n", true, "a\r\nb\r\n").unwrap(), "a\nb\n");
    assert!(replace("aa", "b", false, "x\naaa").unwrap_err().cause.ends_with("at lines 2, 2"));
    assert!(replace("z", "b", true, "a").unwrap_err().cause.contains("does not occur"));
}

fn text(after: Result<Vec<u8>, Conflict>) -> String {
    String::from_utf8(after.unwrap()).unwrap()
}

/// The cause and the next step.
fn said<T: std::fmt::Debug>(outcome: Result<T, Conflict>) -> String {
    let Conflict { cause, next_step, .. } = outcome.unwrap_err();
    format!("{cause}; {next_step}")
}

#[test]
fn a_header_that_asks_for_what_an_edit_cannot_do_is_refused_with_the_element_that_can() {
    let cases = [
        ("diff --git a/f b/g\nsimilarity index 50%\nrename from f\nrename to g\n", "<File.Move path=\"f\" to=\"g\" />"),
        ("diff --git a/f b/g\ncopy from f\ncopy to g\n", "<File.Create>"),
        ("diff --git a/f b/f\nnew file mode 100644\n", "<File.Create>"),
        ("--- /dev/null\n+++ f\n", "<File.Create>"),
        ("\n--- /dev/null\t1970-01-01\n+++ b/f\n", "<File.Create>"),
        ("diff --git a/f b/f\ndeleted file mode 100644\n", "<File.Delete"),
        ("--- a/f\n+++ /dev/null\n", "<File.Delete"),
        ("diff --git a/f b/f\nindex 1..2 120000\n", "a link"),
        ("old mode 100644\nnew mode 100600\n", "another mode"),
        ("diff --git a/f b/f\nBinary files a/f and b/f differ\n", "binary"),
        ("diff --git a/g b/g\nold mode 100644\nnew mode 100755\ndiff --git a/f b/f\n", "a second file"),
        ("*** Begin Patch\n*** Update File: f\n", "starts with `***`"),
        ("f\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n", "write each block as a hunk"),
    ];
    for (header, expected) in cases {
        let said = said(Patch::parse(format!("{header}@@ -1 +1 @@\n-a\n+b\n")));
        assert!(said.contains(expected), "{header:?}: {said}");
    }
    assert!(said(hunks("@@\n-a\n+b\n--- a/g\n+++ b/g\n@@\n-c\n", "a\nc\n")).contains("a second file"));
    let only_a_mode = Patch::parse("diff --git a/f b/f\nold mode 100644\nnew mode 100755\n".into()).unwrap();
    assert_eq!(only_a_mode.new_kind(), Some(FileKind::Executable));
}

#[test]
fn a_header_must_name_the_file_from_the_workspace_or_from_a_directory_above_it() {
    let fits = |header: &str, path| {
        let patch = Patch::parse(format!("{header}\n@@ -1 +1 @@\n-a\n+b\n")).unwrap();
        patch.check_names(&[path], Some("/home/repo/production")).is_ok()
    };
    let cases = [
        ("--- a/d/f\n+++ b/d/f", "d/f", true),
        ("--- d/f\n+++ ./d/f", "d/f", true),
        ("--- i/f\n+++ w/f", "f", true),
        ("--- f.orig\t2026-01-01\n+++ f\t2026-01-02", "f", true),
        ("--- a/production/f\n+++ b/production/f", "f", true),
        ("--- a/old/f\n+++ b/new/f", "f", true),
        ("diff --git a/b c b/b c", "b c", true),
        ("--- \"a/caf\\303\\251\\t\\\"\"\n+++ \"b/caf\\303\\251\\t\\\"\"", "café\t\"", true),
        ("--- a/staging/f\n+++ b/staging/f", "f", false),
        ("--- staging/f\n+++ staging/f", "f", false),
        ("--- a/f\n+++ b/f", "d/f", false),
        ("--- a/f\n+++ b/g", "f", false),
        ("--- a/f\n+++ b/g", "g", false),
        ("--- a/if\n+++ b/if", "f", false),
        ("diff --git a/g b/g", "f", false),
        ("diff --git a/g b/g\n--- a/f\n+++ b/f", "f", false),
    ];
    for (header, path, expected) in cases {
        assert_eq!(fits(header, path), expected, "{header:?} for {path}");
    }
}

#[test]
fn a_hunk_stays_below_the_line_that_its_header_names() {
    let file = "def save_all():\n    n = 3\nclass A:\n  @cached\n  def save():\n    n = 3\n";
    let lower = file.replace("save():\n    n = 3", "save():\n    n = 5");
    for header in
        ["@@ def save():", "@@ def save", "@@ -9 +9 @@ class A:", "@@ class A: @@", "@@ class A:\n@@", "@@ cla"]
    {
        assert_eq!(text(hunks(&format!("{header}\n-    n = 3\n+    n = 5\n"), file)), lower, "{header}");
    }
    assert_eq!(text(hunks("@@ def save():\n   @cached\n   def save():\n-    n = 3\n+    n = 5\n", file)), lower);
    assert!(said(hunks("@@ -2 +2 @@ class A:\n-    n = 3\n", file)).contains("above `class A:` at line 3"));
    assert!(said(hunks("@@ -1,0 +2 @@ class A:\n+x\n", file)).contains("above `class A:`"));
    assert!(said(hunks("@@ def save():\n-class A:\n", file)).contains("above `def save():`"));
    assert!(said(hunks("@@ no such line\n-    n = 3\n", file)).contains("several places"));
}

#[test]
fn a_hunk_that_matches_at_its_own_line_never_slides_to_a_twin() {
    for patch in ["@@ -3 @@\n-b\n@@ -2 @@\n-x\n", "@@ -1 @@\n-a\n x\n@@ -2 @@\n-x\n"] {
        assert!(said(hunks(patch, "a\nx\nb\nx\n")).contains("at line 2, before the end of the previous hunk"));
    }
}

#[test]
fn a_line_number_decides_only_while_no_earlier_step_has_moved_that_line() {
    let since = |patch: &str, now: &str| {
        Edit::Hunks(Patch::parse(patch.to_owned()).unwrap().into()).apply_since(b"a\nx\nx\nb\n", now.as_bytes())
    };
    assert!(said(since("@@ -2,0 @@\n+new\n", "top\na\nx\nx\nb\n")).contains("has moved the file's lines"));
    assert!(said(since("@@ -2,0 @@\n+new\n", "top\na\nx\nx\n")).contains("has moved the file's lines"));
    assert!(said(since("@@ -3 @@\n-x\n", "top\na\nx\nx\nb\n")).contains("several places"));
    assert_eq!(text(since("@@ -2,0 @@\n+new\n", "A\nx\nx\nb\nend\n")), "A\nx\nnew\nx\nb\nend\n");
    assert_eq!(text(since("@@ -3 @@\n-x\n+y\n", "A\nx\nx\nb\n")), "A\nx\ny\nb\n");
    assert_eq!(text(since("@@ -4 @@\n-b\n", "top\na\nx\nx\nb\n")), "top\na\nx\nx\n");
}

#[test]
fn a_difference_that_cannot_be_seen_is_named() {
    let cases = [
        ("Total : 5", "Total\u{a0}: 5", "the file has a no-break space (U+00A0)"),
        ("Total\u{202f}: 5", "Total : 5", "the edit has a no-break space (U+202F)"),
        ("it's", "it’s", "the file has a curly quote (U+2019)"),
        ("“a”", "\"a\"", "the edit has a curly quote"),
        ("a\nb", "a \t\nb", "Only trailing blanks differ"),
        ("a \nb", "a\nb", "Only trailing blanks differ"),
        ("a  b", "a\tb", "Only blanks differ"),
        ("password: [masked-by-xmd]", "password: x", "is masked"),
    ];
    for (wanted, line, expected) in cases {
        let file = format!("top\n{line}\n");
        let by_hunk = said(hunks(&format!("-{}\n", wanted.replace('\n', "\n-")), &file));
        let by_text = said(replace(wanted, "", false, &file));
        assert!(by_hunk.contains(expected) && by_text.contains(expected), "{by_hunk}\n{by_text}");
    }
    assert!(said(hunks("-a\n", "a \n")).contains("Only trailing blanks differ"));
    assert!(said(hunks("-a\n", " a\n")).contains("Only blanks differ"));
}

#[test]
fn old_never_matches_what_may_be_half_a_character() {
    let replace = |old, file| Edit::Replace(Replacement::new(old, "/", true).unwrap()).apply(file);
    // 表 in Shift-JIS, 丂 in GBK, and the last digit of a four-byte character in GB 18030.
    for (old, file) in [("\\", b"\x95\x5c a\\b".as_slice()), ("@", b"\x81\x40"), ("6", b"\x81\x30\x84\x36")] {
        assert!(said(replace(old, file)).contains("may be the end of another character"), "{old}");
    }
    assert_eq!(replace(" a\\", b"\x95\x5c a\\b").unwrap(), b"\x95\x5c/b");
    assert_eq!(hunks(" é\n+è\n", b"\xc3\xa9\n\xe9\n").unwrap(), b"\xc3\xa9\n\xc3\xa8\n\xe9\n");
}

#[test]
fn a_new_text_takes_the_encoding_and_the_line_endings_of_the_old() {
    let cases: &[(&[u8], &str, &[u8])] = &[
        (b"\xff\xfea\0\r\0\n\0", "b\n", b"\xff\xfeb\0\r\0\n\0"),
        (b"\xef\xbb\xbfa\n", "b\n", b"\xef\xbb\xbfb\n"),
        (b"a\r\n", "a\r\nb\n", b"a\r\nb\r\n"),
        (b"a\r\n", "a\n", b"a\r\n"),
        (b"a\r", "b\n", b"b\r"),
        (b"a\r\nb\r\nc\n", "d\n", b"d\r\n"),
        (b"a\r\nb\r\nc\n", "A\r\nb\r\nc\n", b"A\r\nb\r\nc\n"),
        (b"caf\xe9\n", "tea\n", b"tea\n"),
    ];
    for (before, text, after) in cases {
        assert_eq!(rewrite(Some(before), text, None).unwrap(), *after, "{before:?}");
    }
    assert_eq!(rewrite(Some(b"a\r\n"), "a\n", Some(Encoding::Unmarked)).unwrap(), b"a\n");
    assert!(said(rewrite(Some(b"caf\xe9\n"), "thé\n", None)).contains("not UTF-8"));
    assert!(said(rewrite(Some(b"a\0\n\0"), "b\n", None)).contains("<File.Delete>"));
}
