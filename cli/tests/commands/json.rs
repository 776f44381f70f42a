//! The fields that `--json` promises. A field may join these snapshots, and none may leave or change.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Sandbox;

fn collect(path: &str, value: &Value, lines: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .for_each(|(name, field)| collect(&format!("{path}.{name}"), field, lines));
        }
        Value::Array(items) => {
            items.iter().for_each(|item| collect(&format!("{path}[]"), item, lines));
            "array"
        }
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
    };
    lines.insert(format!("{path}: {kind}\n"));
}

/// A command, and the path and the type of each field that it prints.
fn fields(sandbox: &Sandbox, command: &str) -> String {
    let mut lines = BTreeSet::new();
    collect("", &sandbox.run(&format!("dunnock {command} --json")).json(), &mut lines);
    format!("# {command}\n{}\n", String::from_iter(lines))
}

#[test]
fn check_keeps_its_fields() {
    let (examples, refused) = (Sandbox::new(), Sandbox::of_case("refuse/two-custom-ops"));
    let commands = [
        (&examples, "check digits.tflite"),
        (&examples, "check digits.tflite --ram-budget 16"),
        (&examples, "check digits.tflite --flash-budget 16"),
        (&examples, "check missing.tflite"),
        (&refused, "check model.tflite"),
    ];
    insta::assert_snapshot!(
        "check",
        commands.map(|(sandbox, command)| fields(sandbox, command)).concat()
    );
}

#[test]
#[ignore = "needs QEMU"]
fn profile_and_verify_keep_their_fields() {
    let sandbox = Sandbox::new();
    sandbox.write("zeros.bin", [0; 10]);
    let commands =
        ["profile digits.tflite", "verify digits.tflite -i seven.png --expected zeros.bin"];
    insta::assert_snapshot!("measure", commands.map(|command| fields(&sandbox, command)).concat());
}
