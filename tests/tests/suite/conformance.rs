//! Models give the answers recorded from TFLM. `CASES=ops/abs` runs those whose names contain that.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Options, compile};
use dunnock_tests::case::Case;
use dunnock_tests::run;

fn assert_all(cases: &[Case], check: impl Fn(&Case) -> Result<(), String>) {
    assert!(!cases.is_empty());
    let filter = std::env::var("CASES").unwrap_or_default();
    let failure = |case: &Case| check(case).err().map(|why| format!("{}: {why}", case.name));
    let chosen = cases.iter().filter(|case| case.name.contains(&filter));
    let failures: Vec<_> = chosen.filter_map(failure).collect();
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

fn check_on_host(case: &Case, isa: Isa) -> Result<(), String> {
    match (compile(&case.model, &Options::new(isa)), case.mentions()) {
        (Ok(program), None) => {
            case.check(&run::on_host(&program, &case.inputs()).map_err(|fault| fault.to_string())?)
        }
        (Ok(_), Some(_)) => Err("it was not refused".into()),
        (Err(error), None) => Err(error.to_string()),
        (Err(error), Some(words)) => {
            let message = error.to_string().to_lowercase();
            let missing = words.iter().find(|word| !message.contains(*word));
            missing.map_or(Ok(()), |word| Err(format!("{word:?} is not in: {error}")))
        }
    }
}

#[test]
fn every_case_passes_on_the_host() {
    let mut cases = Case::below(&Case::root());
    // Other people's models stay out of the repository, and run only where they lie beside it.
    let public = Case::root().join("../../../shared/conformance/public");
    if public.is_dir() {
        cases.extend(Case::below(&public));
    }
    assert_all(&cases, |case| {
        let check = |isa| check_on_host(case, isa).map_err(|why| format!("{isa:?}: {why}"));
        Isa::ALL.into_iter().try_for_each(check)
    });
}

/// Each case costs a firmware build, so a core gets those that could go wrong on it in particular.
/// The tuned kernels and the LSTM have QEMU tests of their own.
fn assert_in_qemu(cpu: Cpu, names: &[&str]) {
    let cases: Vec<_> = names.iter().map(|name| Case::named(name)).collect();
    assert_all(&cases, |case| {
        case.check(&run::in_qemu(&run::compile(&case.model, cpu), cpu, &case.inputs()))
    });
}

#[test]
#[ignore = "needs QEMU"]
fn every_width_of_value_is_aligned_and_soft_floats_agree_on_the_m0() {
    let cases = [
        "nets/attention-layer-norm",
        "nets/keras3-unet-batch-none",
        "ops/detection-regular-ties",
        "state/lstm-int16-clip",
        "state/svdf-int16-state",
        "types/int16-net",
        "types/int4-conv",
    ];
    assert_in_qemu(Cpu::CortexM0, &cases);
}

#[test]
#[ignore = "needs QEMU"]
fn networks_state_and_control_flow_pass_on_the_m4() {
    let cases = [
        "control/keras3-gru-int8",
        "control/while-with-if",
        "nets/mobilenet-v3",
        "nets/unet",
        "ops/detection-two-classes-each",
        "state/streaming-conv1d",
        "types/float-net",
    ];
    assert_in_qemu(Cpu::CortexM4, &cases);
}

/// LLVM vectorizes the portable kernels for Helium, and has got QUANTIZE wrong that way.
#[test]
#[ignore = "needs QEMU"]
fn vectorized_rust_is_exact_on_the_m55() {
    assert_in_qemu(Cpu::CortexM55, &["nets/autoencoder", "nets/mobilenet-v3"]);
}

#[test]
#[ignore = "needs QEMU"]
fn the_other_cores_run_whole_networks() {
    for cpu in [Cpu::CortexM3, Cpu::CortexM33, Cpu::CortexM55] {
        assert_in_qemu(cpu, &["nets/mobilenet-v2", "state/lstm-stacked-classifier"]);
    }
}
