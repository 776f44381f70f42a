//! What all commands have in common.

use crate::support::{Outcome, Sandbox};

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    sandbox.run("dunnock").exits(2);
    sandbox.run("dunnock export digits.tflite -o lib").exits(2).says("--cpu");
    sandbox.run("dunnock check digits.tflite --cpu m5").exits(2).says("cortex-m55");
    sandbox.run("dunnock check digits.tflite --ram-budget 24GB").exits(2).says("24KB");
}

#[test]
fn cores_and_sizes_are_spelled_as_people_do() {
    let sandbox = Sandbox::new();
    let check = |options: &str| sandbox.run(&format!("dunnock check digits.tflite {options}"));
    check("--cpu m4 --ram-budget 64KB").exits(0).says("cortex-m4");
    check("--cpu M0+").exits(0).says("cortex-m0plus");
    check("--flash-budget 1kB").exits(1).says("1024 bytes");
    sandbox.run("dunnock report digits.tflite --estimate -o page.html").exits(0).says("cortex-m4");
}

#[test]
fn every_command_has_an_example_and_each_with_a_model_both_budgets() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("dunnock --help").exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|&command| command != "help").collect();
    assert!(commands.contains(&"check"), "{help}");
    for command in commands {
        let help = sandbox.run(&format!("dunnock {command} --help")).exits(0);
        let help = help.says(&format!("\n  dunnock {command} "));
        if command != "features" {
            help.says("--ram-budget").says("--flash-budget");
        }
    }
}

#[test]
fn only_emulation_needs_other_programs() {
    let sandbox = Sandbox::new();
    let bare = |line| Outcome::of(sandbox.command(line).env("PATH", ""));
    bare("dunnock run digits.tflite --input seven.png").exits(0);
    let emulated = bare("dunnock run digits.tflite --input seven.png --cpu cortex-m4");
    emulated.exits(1).says("qemu-system-arm is not on the PATH; install it with `");
    let mut export = sandbox.command("dunnock export digits.tflite --cpu cortex-m4 -o lib");
    export.env("PATH", "").env("DUNNOCK_CACHE_DIR", "cache");
    Outcome::of(&mut export).exits(1).says("rustup.rs");
}
