use super::*;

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
        ("-c\n@@\n-\tb\n", Some(1), "only before the end of the previous hunk"),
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
