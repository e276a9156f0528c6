//! An integration test here also makes `cargo test --workspace` build the binary, which the tests in `tests/` run.

use std::process::Command;

#[test]
fn the_version_and_every_commands_help_are_printed() {
    let print = |words: &[&str]| {
        let output = Command::new(env!("CARGO_BIN_EXE_xmd")).args(words).output().unwrap();
        assert!(output.status.success(), "{words:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(print(&["--version"]), format!("xmd {}\n", env!("CARGO_PKG_VERSION")));
    assert!(print(&["plan", "--help"]).contains("\nEveryday:\n") && print(&["help", "plan"]).contains("\nSandbox:\n"));
    for command in ["plan", "run", "check", "syntax", "test", "agents", "completions", "man"] {
        assert!(print(&["--help"]).contains(&format!("\n  {command} ")));
        assert!(print(&[command, "--help"]).contains(&format!("Usage: xmd {command}")));
    }
}
