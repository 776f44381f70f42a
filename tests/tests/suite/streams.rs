//! A streamed model gives each window what the whole model gives it.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Hop, Isa, Options, Program, compile};
use dunnock_tests::case::Case;
use dunnock_tests::networks::Network;
use dunnock_tests::run::{self, Sample};

fn streamed(model: &[u8], hop: usize, options: Options) -> Program {
    compile(model, &Options { stream: Some(Hop::Frames(hop)), ..options }).unwrap()
}

/// The input of each run, for int8 frames.
fn runs(program: &Program, frames: &[u8]) -> Vec<Sample> {
    let stream = program.stream.as_ref().unwrap();
    stream.runs(frames, stream.frame_length).map(|input| vec![input]).collect()
}

fn windows(program: &Program, frames: &[u8]) -> Vec<Sample> {
    run::on_host(program, &runs(program, frames)).unwrap().split_off(program.warm_ups())
}

fn cases() -> Vec<Case> {
    Case::below(&Case::root().with_file_name("streams"))
}

#[test]
fn each_case_gives_tflms_answers_for_less_work() {
    assert!(cases().len() >= 10);
    for (case, isa) in cases().iter().flat_map(|case| Isa::ALL.map(|isa| (case, isa))) {
        let program = streamed(&case.model, case.number("hop"), Options::new(isa));
        assert_eq!(
            case.check(&windows(&program, &case.frames().concat())),
            Ok(()),
            "{} on {isa:?}",
            case.name
        );
        assert!(
            program.estimated_cycles < run::compile(&case.model, isa).estimated_cycles,
            "{}",
            case.name
        );
    }
}

#[test]
#[ignore = "needs QEMU"]
fn a_stream_keeps_to_its_bounds_in_firmware() {
    let case = Case::read(&Case::root().with_file_name("streams").join("same"));
    let program = streamed(&case.model, case.number("hop"), Options::new(Cpu::CortexM4));
    let outputs = run::in_qemu_within_bounds(
        &program,
        Cpu::CortexM4,
        &runs(&program, &case.frames().concat()),
    );
    case.check(&outputs).unwrap();
}

#[test]
fn random_networks_stream_exactly_at_any_hop_and_budget() {
    let mut shared = 0;
    for seed in 0..std::env::var("SEEDS").map_or(150, |seeds| seeds.parse().unwrap()) {
        let mut network = Network::new(seed).random(1 + seed as usize % 7);
        if network.graph.inputs.len() > 1 {
            continue;
        }
        let (model, hop) = (network.to_model(), network.rng.usize(1..6));
        let options = || Options::new(Isa::ALL[seed as usize % Isa::ALL.len()]);
        let mut program = streamed(&model, hop, options());
        if seed % 3 == 0 {
            let tight = Options {
                ram_budget: Some(program.ram_bytes() * 9 / 10),
                stream: Some(Hop::Frames(hop)),
                ..options()
            };
            let bytes = program.ram_bytes();
            program = compile(&model, &tight)
                .inspect(|it| assert!(it.ram_bytes() < bytes))
                .unwrap_or(program);
        }
        let stream = program.stream.as_ref().unwrap();
        let frames = Vec::from_iter((0..3).flat_map(|_| network.sample().concat()));
        let whole =
            frames.windows(stream.window * stream.frame_length).step_by(hop * stream.frame_length);
        let whole = Vec::from_iter(whole.map(|window| vec![window.to_vec()]));
        let expected = run::on_host(&compile(&model, &run::plain()).unwrap(), &whole).unwrap();
        assert!(windows(&program, &frames) == expected, "seed {seed}");
        shared += usize::from(stream.taken < stream.window);
    }
    assert!(shared > 20, "only {shared} networks shared anything between windows");
}
