//! What networks cost as release firmware is a snapshot, so no change in speed or size goes unseen.

use std::fmt::Write;

use dunnock_cli::harness::{Firmware, Machine, Settings};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::emit;
use dunnock_tests::measured;

const COLUMNS: [&str; 8] =
    ["instructions", "cycles", "arena", "state", "stack", "linked", "constants", "crc32"];

fn row(table: &mut String, name: &str, cells: [impl AsRef<str>; COLUMNS.len()]) {
    write!(table, "{name:28}").unwrap();
    for (cell, column) in cells.iter().zip(COLUMNS) {
        write!(table, "  {:>1$}", cell.as_ref(), column.len().max(8)).unwrap();
    }
    table.push('\n');
}

/// The cost of each network's first sample. Cycles are modelled, and the sizes are in bytes.
fn counts(cpu: Cpu) -> String {
    let has_cycles = Machine::of(cpu).unwrap().pipeline.is_some();
    let mut table = String::new();
    row(&mut table, "network", COLUMNS);
    for network in measured::networks() {
        let (program, samples) = (&network.compile(cpu), network.case.inputs());
        let firmware = Firmware::build(program, cpu, Settings::default()).unwrap();
        let outputs = firmware.run(&samples).unwrap().outputs;
        network.case.check(&outputs).unwrap_or_else(|why| panic!("{}: {why}", network.name));

        let (run, profile) = firmware.profile(&samples[..1]).unwrap();
        let files = emit(program, "model");
        let constants = &files.iter().find(|file| file.name == "model.constants").unwrap().bytes;
        let cells = [
            profile.total.instructions.to_string(),
            if has_cycles { profile.total.cycles.to_string() } else { "-".into() },
            program.plan.arena_bytes.to_string(),
            program.plan.state.len().to_string(),
            run.stack_bytes.to_string(),
            firmware.sizes().unwrap().total().to_string(),
            constants.len().to_string(),
            format!("{:08x}", crc32fast::hash(constants)),
        ];
        row(&mut table, &network.name, cells);
    }
    table
}

#[test]
#[ignore = "needs QEMU"]
fn m0plus() {
    insta::assert_snapshot!(counts(Cpu::CortexM0Plus));
}

#[test]
#[ignore = "needs QEMU"]
fn m3() {
    insta::assert_snapshot!(counts(Cpu::CortexM3));
}

#[test]
#[ignore = "needs QEMU"]
fn m4() {
    insta::assert_snapshot!(counts(Cpu::CortexM4));
}

#[test]
#[ignore = "needs QEMU"]
fn m55() {
    insta::assert_snapshot!(counts(Cpu::CortexM55));
}
