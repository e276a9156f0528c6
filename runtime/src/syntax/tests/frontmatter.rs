use serde_json::{Value as Json, json};

use crate::syntax::*;

fn read(text: &str) -> Result<Json, Problem> {
    yaml::parse(text, Span::new(0, text.len()))
}

#[test]
fn scalars_follow_the_core_schema() {
    for text in
        ["2024_01", "1_000.5", "0b11", "0X1F", "-0x1F", "0x", "1:30", "yes", "inf", "nan", "12e567", "2001-01-01"]
    {
        assert_eq!(read(text), Ok(json!(text)));
    }
    for (text, value) in [
        ("[007, -1, +1, 0x1F, 0o17, 1., .5, 1e3, ~, True]", json!([7, -1, 1, 31, 15, 1, 0.5, 1000, null, true])),
        ("[.inf, -.INF, .NaN]", json!(["Infinity", "-Infinity", "NaN"])),
        ("123456789012345678901234567890", json!("123456789012345678901234567890")),
        ("['1', !!str 1, ! 1, !!int '1', !own 1, !!binary aGk=]", json!(["1", "1", "1", 1, 1, "hi"])),
        ("!!timestamp 2001-01-01", json!("2001-01-01")),
        ("{~: 1, 1.0: 2, [a, b]: 3, c:}", json!({"~": 1, "1.0": 2, "a,b": 3, "c": null})),
        ("# nothing\n", Json::Null),
        ("a: |\r  b\r  c\r...\r", json!({"a": "b\nc\n"})),
    ] {
        assert_eq!(read(text), Ok(value), "{text}");
    }
}

#[test]
fn aliases_and_merges_are_written_out() {
    let merged = read("a: &a {x: 1, y: 1}\nb: {<<: [*a, {x: 2, z: 2}], y: 3}").unwrap();
    assert_eq!(merged["b"], json!({"x": 1, "y": 3, "z": 2}));
    assert_eq!(read(&format!("[&a 1{}]", ", *a".repeat(5000))), Ok(json!(vec![1; 5001])));
}

#[test]
fn what_has_no_value_or_too_large_a_one_is_refused() {
    let nested = |depth| "[".repeat(depth) + "1" + &"]".repeat(depth);
    assert!(read(&nested(128)).is_ok());
    let bomb: String = (1..40).map(|level| format!("- &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    for (text, complaint) in [
        (nested(129), "128 deep"),
        (format!("- &a {0}\n- [[*a]]", nested(127)), "128 deep"),
        (format!("- &a0 x\n{bomb}"), "16 MiB"),
        ("&a [*a]".into(), "own anchor"),
        ("a: 1\na: 2".into(), "duplicate"),
        ("a: 1\n...\nb: 2".into(), "second document"),
        ("<<: 1".into(), "mappings only"),
    ] {
        assert!(read(&text).unwrap_err().message.contains(complaint), "{text}");
    }
}
