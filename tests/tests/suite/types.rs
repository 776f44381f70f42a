//! Layers with int16 values or int4 weights give the portable kernels' bytes on every instruction set.

use dunnock_compiler::tooling::Isa;
use dunnock_tests::layers::{self, Layer, Types};

const TYPES: [Types; 3] = [Types::Int4, Types::Int16, Types::Int16Narrow];

#[test]
fn edge_cases_are_exact_on_the_host() {
    for types in TYPES {
        let cases: Vec<_> = layers::edge_cases().into_iter().map(|it| it.types(types)).collect();
        layers::assert_exact_on_host(&cases, &Isa::ALL);
    }
}

#[test]
fn random_layers_are_exact_on_the_host() {
    let case = |seed: u64| layers::random(seed).types(TYPES[seed as usize % 3]);
    layers::assert_exact_on_host(&(0..150).map(case).collect::<Vec<Layer>>(), &Isa::ALL);
}
