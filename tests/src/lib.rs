//! Tests of xmd through its public API and its command line. They are in `tests/`, and this is what they share.

use std::io::Write;
use std::process::Command;

/// Whether that command succeeds. If not the test is skipped, and says so past the harness's capture of its output.
pub fn has(what: &str, command: &str) -> bool {
    let works = Command::new("sh").args(["-c", command]).output().is_ok_and(|output| output.status.success());
    if !works {
        assert!(std::env::var_os("XMD_TESTS_SKIP_NOTHING").is_none(), "this test needs {what}");
        let test = std::thread::current();
        let line = format!("SKIPPED {}: it needs {what}\n", test.name().unwrap_or("a test"));
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    works
}

pub fn has_sandbox() -> bool {
    let bwrap = "bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc nsenter --version";
    has("a working bubblewrap", bwrap)
}
