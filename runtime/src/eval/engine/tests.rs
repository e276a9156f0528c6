use proptest::prelude::*;

use super::*;
use crate::base::json;
use crate::syntax::{GLOBALS, literal};

fn evaluate(machine: &mut Machine, code: &str, draws: Draws) -> (Result<Value, String>, Draws) {
    let reply = machine.call(Helper::Expression, &[code.into(), "".into()], draws, Scopes::default(), Arc::default());
    (reply.outcome.map(|mut values| values.remove(0)), reply.draws)
}

fn text(machine: &mut Machine, code: &str) -> String {
    evaluate(machine, code, Vec::new()).0.unwrap().as_str().unwrap().to_owned()
}

#[test]
fn the_check_knows_the_globals_of_the_engine() {
    let names =
        text(&mut Machine::default(), "Object.getOwnPropertyNames(globalThis).concat('arguments').sort().join()");
    assert_eq!(names.split(',').filter(|name| *name != BRIDGE).collect::<Vec<_>>(), GLOBALS);
}

#[test]
fn the_clock_and_chance_come_back_from_their_draws() {
    let code = "[Date.now(), Math.random(), Math.random(), +new Date(), Date(), performance.now()].join()";
    let (first, draws) = evaluate(&mut Machine::default(), code, Vec::new());
    let (again, _) = evaluate(&mut Machine::default(), code, draws);
    assert_eq!(first.unwrap().as_str(), again.unwrap().as_str());
    let (stored, _) = evaluate(&mut Machine::default(), "Math.random() + ' ' + Date.now()", vec![(7.0, 2)]);
    assert_eq!(stored.unwrap().as_str(), Some("0.13706416972787872 7"));
}

#[test]
fn the_engine_survives_running_out_of_memory_and_stack() {
    let mut machine = Machine::default();
    let hoard = "Array.from({ length: 1000 }, () => new ArrayBuffer(100e6))";
    assert!(evaluate(&mut machine, hoard, Vec::new()).0.unwrap_err().contains("memory"));
    assert!(
        evaluate(&mut machine, "(function f() { return 1 + f(); })()", Vec::new()).0.unwrap_err().contains("stack")
    );
    assert_eq!(text(&mut machine, "'🚢'.slice(0, 1) + '\\\\ud800'"), "\u{fffd}\\ud800");
}

/// Text that is a literal, or nearly one.
fn spelling() -> impl Strategy<Value = String> {
    let number = "-?(0[xXoObB][0-9a-f_]{1,4}|[0-9_]{0,22}(\\.[0-9]{0,3})?([eE][-+]?[0-9]{1,3})?)";
    let inside = r#"([a-z é🚢$]|\\[nrtbfv0-9'"`\\a\n]|\\x[0-9a-f]{2}|\\u(00e9|d83d|dea2|\{1f6a2\})|\r|\n){0,6}"#;
    let string = ("[\"'`]", inside).prop_map(|(quote, inside)| format!("{quote}{inside}{quote}"));
    let leaf = prop_oneof![number, string, "true|false|null"];
    leaf.prop_recursive(3, 24, 4, |value| {
        let member = ("[ab]|[0-9]{1,2}|1e3|'x y'|\"7\"|__proto__", value.clone())
            .prop_map(|(key, value)| format!("{key}: {value}"));
        prop_oneof![
            (prop::collection::vec(value, 0..4), ",?( /\\* c \\*/)?")
                .prop_map(|(items, end)| format!("[{}{end}]", items.join(", "))),
            prop::collection::vec(member, 0..4).prop_map(|members| format!("{{{}}}", members.join(", // c\n"))),
        ]
    })
}

#[test]
fn a_literal_has_the_value_that_the_engine_gives_it() {
    let (machine, accepted) = (Mutex::new(Machine::default()), Mutex::new(0));
    proptest!(crate::seeded(3000), |(code in spelling())| {
        if let Some(value) = literal::parse(&code) {
            *lock(&accepted) += 1;
            let engine = text(&mut lock(&machine), &format!("JSON.stringify({code}, null, 2) + String([{code}])"));
            prop_assert_eq!(json::stringify(&value, true) + &json::join(&[value], ","), engine);
        }
    });
    assert!(*lock(&accepted) > 1000);
}
