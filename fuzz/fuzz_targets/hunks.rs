//! Any text is read as hunks or refused at one of its lines, and the patch of any change makes that change.

#![no_main]

use xmd_runtime::files::{Edit, FileChange, FileKind, FileVersion, Patch};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (one, other) = text.split_once('\0').unwrap_or((text, ""));
    let apply = |patch: &str, file: &str| Edit::Hunks(Patch::parse(patch.to_owned())?.into()).apply(file.as_bytes());
    if let Err(conflict) = apply(one, other) {
        assert!(conflict.fence_line.is_none_or(|line| line < one.lines().count()));
    }

    // An edit keeps line endings and a byte order mark, so it cannot make a change to those.
    if one != other && !other.contains('\0') && !text.contains(['\r', '\u{feff}']) {
        let version = |text: &str| Some(FileVersion::new(FileKind::Regular, text.as_bytes()));
        let patch = FileChange::new("f", version(one), version(other)).git_patch("");
        assert_eq!(apply(&patch, one).as_deref(), Ok(other.as_bytes()), "{patch}");
    }
});
