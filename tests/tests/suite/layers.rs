//! The tuned int8 kernels of every instruction set give the portable kernels' bytes.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Options, compile, emit};
use dunnock_tests::layers::{self, Layer};
use dunnock_tests::model::{Field, Graph, Tensor, op};
use dunnock_tests::run;

#[test]
fn edge_cases_are_exact_on_the_host() {
    layers::assert_exact_on_host(&layers::edge_cases(), &Isa::ALL);
}

#[test]
fn random_layers_are_exact_on_the_host() {
    layers::assert_exact_on_host(&(0..200).map(layers::random).collect::<Vec<_>>(), &Isa::ALL);
}

#[test]
fn add_is_exact_for_every_pair_of_values() {
    let every_pair = |seed| Layer { seed, ..Layer::add(65_536usize.div_ceil(layers::SAMPLES)) };
    layers::assert_exact_on_host(&[every_pair(0), every_pair(1).linear()], &Isa::ALL);
}

fn assert_exact_in_qemu(cpu: Cpu) {
    let mut cases = layers::edge_cases();
    cases.extend((0..80).map(layers::random));
    layers::assert_exact_in_qemu(&cases, cpu);
}

#[test]
#[ignore = "needs QEMU"]
fn assembly_is_exact_under_interrupts_on_the_m0() {
    assert_exact_in_qemu(Cpu::CortexM0);
}

#[test]
#[ignore = "needs QEMU"]
fn assembly_is_exact_under_interrupts_on_the_m3() {
    assert_exact_in_qemu(Cpu::CortexM3);
}

#[test]
#[ignore = "needs QEMU"]
fn assembly_is_exact_under_interrupts_on_the_m4() {
    assert_exact_in_qemu(Cpu::CortexM4);
}

#[test]
#[ignore = "needs QEMU"]
fn assembly_is_exact_under_interrupts_on_the_m55() {
    assert_exact_in_qemu(Cpu::CortexM55);
}

#[test]
fn a_flash_budget_trades_the_softmax_table_for_the_same_answers() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::int8(&[4, 32], 0.07, 3));
    let shares = Tensor::int8(&[4, 32], 1.0 / 256.0, -128);
    let y = graph.op(op::SOFTMAX, &[x], shares, &[(0, Field::Float(1.0))]);
    let model = graph.returning(&[y]).to_model();
    let samples = [vec![(0..128u8).map(|byte| byte.wrapping_mul(37)).collect()]];

    let tabulated = run::compile(&model, Isa::Dsp);
    let flash_budget = Some(tabulated.footprint().flash_bytes() - 1);
    let computed = compile(&model, &Options { flash_budget, ..Options::new(Isa::Dsp) }).unwrap();
    let has_table = |program| emit(program, "model")[0].bytes.windows(9).any(|w| w == b"Tabulated");
    assert!(has_table(&tabulated) && !has_table(&computed));
    assert_eq!(
        run::on_host(&computed, &samples).unwrap(),
        run::on_host(&tabulated, &samples).unwrap()
    );
}
