//! Models give the answers recorded from their oracles.

use std::path::Path;

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, compile};
use dunnock_tests::case::Case;
use dunnock_tests::measured::Network;
use dunnock_tests::run;
use libtest_mimic::Trial;

/// Each case costs a firmware build, so a core gets those that could go wrong on it in particular.
/// The tuned kernels have QEMU tests of their own.
const BY_CORE: [(Cpu, &[&str]); 5] = [
    // Every width of value must be aligned, and soft floats must agree.
    (
        Cpu::CortexM0,
        &[
            "nets/attention-layer-norm",
            "nets/keras3-unet-batch-none",
            "ops/detection-regular-ties",
            "state/lstm-int16-clip",
            "state/svdf-int16-state",
            "types/int16-net",
            "types/int4-conv",
        ],
    ),
    (Cpu::CortexM3, &["state/lstm-stacked-classifier"]),
    (
        Cpu::CortexM4,
        &[
            "control/keras3-gru-int8",
            "control/while-with-if",
            "nets/mobilenet-v3",
            "nets/unet",
            "onnx/tcn_qdq",
            "ops/detection-two-classes-each",
            "state/streaming-conv1d",
            "types/float-net",
        ],
    ),
    (Cpu::CortexM33, &["nets/mobilenet-v2", "state/lstm-stacked-classifier"]),
    // LLVM vectorizes the portable kernels for Helium, and has got QUANTIZE wrong that way.
    (Cpu::CortexM55, &["nets/autoencoder", "nets/mobilenet-v3", "state/lstm-stacked-classifier"]),
];

/// Every core runs this in its smallest plan, so every instruction set's assembly runs fused.
const ON_EVERY_CORE: &str = "nets/mobilenet-v2";

/// A test for each case below `folder`, which runs it with the kernels of every instruction set.
pub fn on_host(folder: &Path) -> Vec<Trial> {
    let cases = Case::below(folder);
    assert!(!cases.is_empty(), "{} has no cases", folder.display());
    let trial = |case: Case| {
        Trial::test(format!("host::{}", case.name), move || {
            let check = |isa| check_on_host(&case, isa).map_err(|why| format!("{isa:?}: {why}"));
            Ok(Isa::ALL.into_iter().try_for_each(check)?)
        })
    };
    cases.into_iter().map(trial).collect()
}

fn check_on_host(case: &Case, isa: Isa) -> Result<(), String> {
    match (compile(&case.model, &case.options(isa)), case.mentions()) {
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

/// The tests that run cases as firmware, under interrupts and within their bounds on flash and stack.
pub fn in_qemu() -> impl Iterator<Item = Trial> {
    let chosen = BY_CORE.into_iter().flat_map(|(cpu, names)| {
        names.iter().map(move |name| (cpu, Network::new(Case::named(name))))
    });
    let fused = Cpu::ALL.iter().map(|&cpu| (cpu, Network::smallest(Case::named(ON_EVERY_CORE))));
    chosen.chain(fused).map(|(cpu, network)| {
        let trial = Trial::test(format!("qemu::{cpu}::{}", network.name), move || {
            let outputs =
                run::in_qemu_within_bounds(&network.compile(cpu), cpu, &network.case.inputs());
            Ok(network.case.check(&outputs)?)
        });
        trial.with_ignored_flag(true)
    })
}
