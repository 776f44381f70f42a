//! Code that is compiled for strict alignment runs on a core that traps every unaligned access.

use dunnock_cli::harness::{Firmware, Settings};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Program, Target};
use dunnock_tests::case::Case;
use dunnock_tests::layers::{self, Layer, Types};
use dunnock_tests::run;

fn strict(cpu: Cpu) -> Target {
    Target { strict_align: true, ..cpu.into() }
}

/// The message of the run's failure, or of a wrong output.
fn check_trapping(case: &Case, program: &Program, cpu: Cpu) -> Result<(), String> {
    let settings = Settings { trap_unaligned: true, ..Settings::default() };
    let firmware = Firmware::build(program, cpu, settings).unwrap();
    let run = firmware.run(&case.inputs()).map_err(|error| format!("{error:#}"))?;
    case.check(&run.outputs)
}

fn assert_aligned(cpu: Cpu) {
    let mut cases = layers::edge_cases();
    cases.extend((0..40).map(layers::random));
    let types = [Types::Int4, Types::Int16, Types::Float].into_iter().cycle();
    cases.extend((40..70).map(layers::random).zip(types).map(|(layer, types)| layer.types(types)));
    let faster =
        [Layer::conv([12, 12, 8], [3, 3], 8), Layer::conv([19, 40, 1], [10, 8], 7).stride(2, 2)];
    cases.extend(faster.map(|layer| Layer { zero_points: [None, Some(-128)], ..layer }));
    layers::assert_exact_in_qemu_for(&cases, cpu, strict(cpu));

    // An RGB network in its own plan and fused, then byte copies of every length, and an LSTM.
    let rgb = Case::named("nets/mobilenet-v2");
    let budget = run::smallest_budget(&rgb.model, strict(cpu));
    check_trapping(&rgb, &run::compile_within(&rgb.model, strict(cpu), budget), cpu).unwrap();
    // The GRUs slice their gates at odd offsets.
    for name in [
        "control/keras3-gru-sequence-int8",
        "state/gru-unrolled",
        "nets/mobilenet-v3",
        "movement/runs-of-every-length",
        "state/lstm-int8-clip",
    ] {
        let case = Case::named(name);
        assert_eq!(
            check_trapping(&case, &run::compile(&case.model, strict(cpu)), cpu),
            Ok(()),
            "{name}"
        );
    }

    let copies = Case::named("movement/runs-of-every-length");
    let fault = check_trapping(&copies, &run::compile(&copies.model, cpu), cpu).unwrap_err();
    assert!(fault.contains("the core took a fault"), "a default build gives: {fault}");
}

/// Without `+strict-align`, rustc may join narrow accesses into an unaligned one. These cases have
/// the kernels in which it would, and short bands start at odd addresses.
#[test]
#[ignore = "needs QEMU"]
fn rustc_adds_no_unaligned_access_to_the_general_kernels() {
    for name in [
        "ops/add-broadcast-channel",
        "ops/detection-regular-nms",
        "ops/detection-uint8",
        "ops/logistic",
        "state/svdf-int16-state",
        "weighted/batch-matmul-int16",
        "weighted/family-int4",
    ] {
        let (case, cpu) = (Case::named(name), Cpu::CortexM4);
        let program = run::compile_in_bands(&case.model, strict(cpu), |_| 7);
        assert_eq!(check_trapping(&case, &program, cpu), Ok(()), "{name}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn only_a_strict_build_runs_on_an_m3_that_traps() {
    assert_aligned(Cpu::CortexM3);
}

#[test]
#[ignore = "needs QEMU"]
fn only_a_strict_build_runs_on_an_m4_that_traps() {
    assert_aligned(Cpu::CortexM4);
}

#[test]
#[ignore = "needs QEMU"]
fn only_a_strict_build_runs_on_an_m55_that_traps() {
    assert_aligned(Cpu::CortexM55);
}
