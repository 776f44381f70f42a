//! What networks cost as release firmware is a snapshot, so no change in speed or size goes unseen.
//! The bounds on flash and stack are held to the same firmware.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use dunnock_cli::harness::{Firmware, Settings};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::emit;
use dunnock_tests::measured;

const COLUMNS: [&str; 8] =
    ["instructions", "cycles", "arena", "state", "stack", "linked", "constants", "crc32"];

/// The compiler's choices and the order of functions follow hashes of the folder that the runtime is
/// built in. That moves these counts by up to about 0.2% from one machine to the next.
const UNSTEADY: [&str; 3] = ["instructions", "cycles", "linked"];
/// The share by which they may differ from the snapshot.
const SLACK: f64 = 0.005;

fn row(table: &mut String, name: &str, cells: [impl AsRef<str>; COLUMNS.len()]) {
    write!(table, "{name:28}").unwrap();
    for (cell, column) in cells.iter().zip(COLUMNS) {
        write!(table, "  {:>1$}", cell.as_ref(), column.len().max(8)).unwrap();
    }
    table.push('\n');
}

/// The cost of each network's first sample. Cycles are modelled, and the sizes are in bytes.
fn counts(cpu: Cpu) -> String {
    let mut table = String::new();
    row(&mut table, "network", COLUMNS);
    for network in measured::networks() {
        let (program, samples) = (&network.compile(cpu), network.case.inputs());
        let firmware = Firmware::build(program, cpu, Settings::default()).unwrap();
        let outputs = firmware.run(&samples).unwrap().outputs;
        network.case.check(&outputs).unwrap_or_else(|why| panic!("{}: {why}", network.name));

        let (run, profile) = firmware.profile(&samples[..1]).unwrap();
        let (bound, linked) = (program.footprint(), firmware.sizes().unwrap().total() as usize);
        let (is_close, stack) = (linked..=linked * 115 / 100, run.stack_bytes);
        assert!(is_close.contains(&bound.flash_bytes()), "{}: {linked}, {bound:?}", network.name);
        assert!(stack <= bound.stack_bytes, "{}: {stack}, {bound:?}", network.name);

        let files = emit(program, "model");
        let constants = &files.iter().find(|file| file.name == "model.constants").unwrap().bytes;
        let cells = [
            profile.total.instructions.to_string(),
            profile.total.cycles.to_string(),
            program.plan.arena_bytes.to_string(),
            program.plan.state.len().to_string(),
            run.stack_bytes.to_string(),
            linked.to_string(),
            constants.len().to_string(),
            format!("{:08x}", crc32fast::hash(constants)),
        ];
        row(&mut table, &network.name, cells);
    }
    table
}

/// Whether two tables are equal but for the slack.
fn agree(stored: &str, measured: &str) -> bool {
    let is_close = |(column, (old, new)): (&str, (&str, &str))| match (old.parse(), new.parse()) {
        (Ok::<f64, _>(old), Ok::<f64, _>(new)) if UNSTEADY.contains(&column) => {
            (new - old).abs() <= SLACK * old
        }
        _ => old == new,
    };
    let [stored, measured] =
        [stored, measured].map(|table| Vec::from_iter(table.split_whitespace()));
    let columns = ["network"].into_iter().chain(COLUMNS).cycle();
    stored.len() == measured.len() && columns.zip(stored.into_iter().zip(measured)).all(is_close)
}

fn assert_counts(name: &str, cpu: Cpu) {
    let measured = counts(cpu);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/snapshots");
    let file = fs::read_to_string(folder.join(format!("suite__counts__{name}.snap")));
    let stored = file.as_deref().ok().and_then(|file| file.rsplit("---\n").next());
    let is_accepting = env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always");
    if is_accepting || !stored.is_some_and(|stored| agree(stored, &measured)) {
        insta::assert_snapshot!(name, measured, &format!("counts(Cpu::{cpu:?})"));
    }
}

#[test]
fn only_the_unsteady_counts_have_slack() {
    let stored = "net 1000 - 1000 0 800 1000 1000 00000123";
    assert!(agree(stored, "net 1005 - 1000 0 800 995 1000 00000123"));
    for changed in [
        "net 1006 - 1000 0 800 1000 1000 00000123",
        "net 1000 - 1000 0 800 994 1000 00000123",
        "net 1000 - 1001 0 800 1000 1000 00000123",
        "net 1000 - 1000 0 800 1000 1000 00000124",
        "",
    ] {
        assert!(!agree(stored, changed), "{changed}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn m0plus() {
    assert_counts("m0plus", Cpu::CortexM0Plus);
}

#[test]
#[ignore = "needs QEMU"]
fn m3() {
    assert_counts("m3", Cpu::CortexM3);
}

#[test]
#[ignore = "needs QEMU"]
fn m4() {
    assert_counts("m4", Cpu::CortexM4);
}

#[test]
#[ignore = "needs QEMU"]
fn m55() {
    assert_counts("m55", Cpu::CortexM55);
}
