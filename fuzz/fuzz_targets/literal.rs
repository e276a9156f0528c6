//! A literal means what serde_json says where both parse, survives being written out, and means the same in a prop.

#![no_main]

use xmd_runtime::base::json;
use xmd_runtime::syntax::{literal, scan};

libfuzzer_sys::fuzz_target!(|code: &str| {
    let Some(value) = literal::parse(code) else { return };
    let written = json::stringify(&value, false);
    if let Ok(as_json) = json::parse(code) {
        assert_eq!(written, json::stringify(&as_json, false));
    }
    assert_eq!(literal::parse(&written).as_ref(), Some(&value));

    let nodes = scan(&format!("<A value={{{code}}} />"), 0).expect("one tag is within every limit");
    assert_eq!(nodes[0].element().and_then(|element| element.literal("value")), Some(&value));
});
