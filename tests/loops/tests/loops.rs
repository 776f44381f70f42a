//! Runs the cases of every tuned loop: the twins here, and the assembly in QEMU.

use std::collections::BTreeSet;
use std::fmt::{Arguments, Debug};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use dunnock_loop_tests::{Platform, ROOM_BYTES, ROOMS, SETS, Suite, by_hand};
use xtask::command::root;
use xtask::project::Project;
use xtask::qemu::Qemu;

/// The assembly files that are no loops.
const SHARED: [&str; 2] = ["common.s", "section.s"];
const MACHINE: &str = "mps3-an547";

#[derive(Default)]
struct Host {
    loops: BTreeSet<&'static str>,
    case: String,
}

impl Platform for Host {
    fn start(&mut self, name: &'static str, shape: &dyn Debug) {
        self.loops.insert(name);
        self.case = format!("{name} {shape:?}");
    }

    fn assembly_ran(&mut self) -> Option<bool> {
        None
    }

    fn fail(&mut self, reason: Arguments<'_>) -> ! {
        panic!("{}: {reason}", self.case)
    }
}

/// Runs `cases`, and gives the names of their loops.
fn on_host(cases: impl Fn(&mut Suite<'_>)) -> BTreeSet<&'static str> {
    let mut memory = [(); ROOMS].map(|()| vec![0u64; ROOM_BYTES / 8]);
    let rooms = memory.each_mut().map(|room| bytemuck::cast_slice_mut(room));
    let mut host = Host::default();
    cases(&mut Suite::new(&mut host, rooms, &mut vec![0; ROOMS * ROOM_BYTES]));
    host.loops
}

fn assembly_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(assembly_files(&path)?);
        } else if path.extension().is_some_and(|it| it == "s")
            && !SHARED.iter().any(|name| path.ends_with(name))
        {
            files.push(path);
        }
    }
    Ok(files)
}

#[test]
fn every_loop_has_cases_and_refuses_short_operands() -> Result<()> {
    let mut untested = assembly_files(&root().join("kernels/src/tuned"))?;
    assert!(!untested.is_empty());
    for (set, cases) in SETS {
        let (folder, loops) = (root().join("kernels/src/tuned").join(set), on_host(cases));
        untested.retain(|path| {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let is_part_of = |name: &&str| format!("{stem}_").starts_with(&format!("{name}_"));
            !(path.starts_with(&folder) && loops.iter().any(is_part_of))
        });
    }
    assert!(untested.is_empty(), "tests/loops/src has no case for {untested:#?}");
    Ok(())
}

#[test]
#[should_panic(expected = "operand 0 was short, with no fault")]
fn a_loop_that_takes_a_short_operand_fails() {
    on_host(|suite| {
        suite.check("lax", &(), &|trial| {
            trial.output::<i8>(4).fill(0);
            Ok(())
        });
    });
}

#[test]
#[should_panic(expected = "byte 3 of operand 0 is 0x0, and the twin's 0x1")]
fn a_loop_that_differs_from_its_twin_fails() {
    on_host(|suite| {
        suite.check("wrong", &(), &|trial| {
            trial.output::<u8>(4)[3] = trial.wants_twin().into();
            Ok(())
        });
    });
}

/// Builds the firmware with the cases of `set`, and checks that they pass. Then checks that the
/// guards catch each faulty loop of `device/src/faulty.rs`.
fn assert_passes_in_qemu(set: &str, target: &str) -> Result<()> {
    let options = ["--release", "--features", set, "--target", target];
    let firmware = Project::for_loops().build("loops", &options)?;
    let log = Qemu::with_defmt(MACHINE, &firmware, &[])?.finish()?;
    assert!(log.last().is_some_and(|line| line.ends_with("cases passed")));
    assert_eq!(log[log.len() - 2], format!("INFO by hand: Some({})", by_hand::checksum()?));

    let faults = [
        "stray access at 0x80008000",
        "stray access at 0x7fffffff",
        "r11 did not survive",
        "d15 did not survive",
    ];
    let count = if target.ends_with("hf") { 4 } else { 3 };
    for (choice, fault) in (1..=count).zip(faults) {
        let loader = format!("loader,addr=0x21200000,data={choice},data-len=4");
        let mut qemu = Qemu::with_defmt(MACHINE, &firmware, &["-device", &loader])?;
        let log: Vec<_> = std::iter::from_fn(|| qemu.next_line().ok()?).collect();
        assert!(log.last().is_some_and(|line| line.contains(fault)), "no {fault:?} in {log:#?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn thumb1_loops_keep_to_their_operands_and_equal_their_twins() -> Result<()> {
    assert_passes_in_qemu("scalar", "thumbv6m-none-eabi")
}

#[test]
#[ignore = "needs QEMU"]
fn thumb2_loops_keep_to_their_operands_and_equal_their_twins() -> Result<()> {
    assert_passes_in_qemu("scalar", "thumbv7m-none-eabi")
}

#[test]
#[ignore = "needs QEMU"]
fn dsp_loops_keep_to_their_operands_and_equal_their_twins() -> Result<()> {
    assert_passes_in_qemu("dsp", "thumbv7em-none-eabihf")
}

#[test]
#[ignore = "needs QEMU"]
fn helium_loops_keep_to_their_operands_and_equal_their_twins() -> Result<()> {
    assert_passes_in_qemu("helium", "thumbv8m.main-none-eabihf")
}
