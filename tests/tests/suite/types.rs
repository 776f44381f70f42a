//! Layers with int16 or float values or int4 weights give the portable kernels' bytes on every
//! instruction set.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Isa;
use dunnock_tests::layers::{self, Kind, Layer, Types, Weights};

const TYPES: [Types; 4] = [Types::Int4, Types::Int16, Types::Int16Narrow, Types::Float];

fn random(count: u64) -> Vec<Layer> {
    (0..count).map(|seed| layers::random(seed).types(TYPES[seed as usize % 4])).collect()
}

#[test]
fn edge_cases_are_exact_on_the_host() {
    for types in TYPES {
        let cases: Vec<_> = layers::edge_cases().into_iter().map(|it| it.types(types)).collect();
        layers::assert_exact_on_host(&cases, &Isa::ALL);
    }
}

#[test]
fn random_layers_are_exact_on_the_host() {
    layers::assert_exact_on_host(&random(200), &Isa::ALL);
}

#[test]
fn no_ordinary_weighted_layer_takes_the_general_kernel() {
    let is_weighted = |layer: &Layer| {
        matches!(layer.kind, Kind::Conv { .. } | Kind::Depthwise { .. } | Kind::Dense { .. })
            && matches!(layer.weights, Weights::Ordinary | Weights::PerTensor | Weights::Extreme)
    };
    let weighted = Vec::from_iter(random(200).into_iter().filter(is_weighted));
    for isa in [Isa::Thumb1, Isa::Thumb2, Isa::Dsp, Isa::Helium] {
        let has_kernels = |layer: &Layer| layer.types != Types::Float || isa >= Isa::Dsp;
        let general =
            layers::general(&Vec::from_iter(weighted.iter().copied().filter(has_kernels)), isa);
        assert!(general.is_empty(), "{isa:?}: {general:#?}");
    }
}

fn assert_exact_in_qemu(cpu: Cpu) {
    layers::assert_exact_in_qemu(&random(72), cpu);
}

#[test]
#[ignore = "needs QEMU"]
fn random_layers_are_exact_on_the_m0() {
    assert_exact_in_qemu(Cpu::CortexM0);
}

#[test]
#[ignore = "needs QEMU"]
fn random_layers_are_exact_on_the_m4() {
    assert_exact_in_qemu(Cpu::CortexM4);
}

#[test]
#[ignore = "needs QEMU"]
fn random_layers_are_exact_on_the_m55() {
    assert_exact_in_qemu(Cpu::CortexM55);
}
