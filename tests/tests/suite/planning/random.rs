//! Seeded random networks give the plain plan's bytes on every instruction set, within any budget.

use std::collections::BTreeMap;

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{AlignedBytes, Cause, Isa, Options, Program, compile};
use dunnock_kernels::schedule::Memory;
use dunnock_tests::networks::Network;
use dunnock_tests::run::{self, Sample};

/// Enough for the state that one run leaves to be read, changed and read again.
const SAMPLES: usize = 3;

/// A random network, with its outputs under the plain plan.
struct Drawn {
    network: Network,
    model: Vec<u8>,
    samples: [Sample; SAMPLES],
    expected: Vec<Sample>,
}

impl Drawn {
    /// The scales of one network in four are all alike, and those of another are extreme.
    fn new(seed: u64, layers: usize) -> Self {
        let mut network = Network::new(seed);
        network.octaves = [0.0, 2.0, 6.0, 14.0][seed as usize % 4];
        network.pruned = if seed.is_multiple_of(5) { 0.3 } else { 0.0 };
        let mut network = network.random(layers);
        let (model, samples) = (network.to_model(), [(); SAMPLES].map(|()| network.sample()));
        let plain = compile(&model, &run::plain());
        let plain = plain.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        Self { expected: run_guarded(&plain, &samples, || 0), network, model, samples }
    }

    /// Whether the inputs make a difference, as they do not once every value saturates.
    fn is_lively(&self) -> bool {
        self.expected[1] != self.expected[2]
    }
}

/// Runs in an arena of exactly the stated size, between guard bytes, that holds `fill` at the start
/// of each run.
fn run_guarded(program: &Program, samples: &[Sample], mut fill: impl FnMut() -> u8) -> Vec<Sample> {
    const GUARD: [u8; 64] = [0xA5; 64];
    let mut state = AlignedBytes::new(&program.plan.state);
    let run = |sample: &Sample| {
        let contents: Vec<_> = (0..program.plan.arena_bytes).map(|_| fill()).collect();
        let mut memory = AlignedBytes::new(&[&GUARD, &contents[..], &GUARD].concat());
        let (before, rest) = memory.bytes_mut().split_at_mut(GUARD.len());
        let (arena, after) = rest.split_at_mut(contents.len());
        for (port, values) in program.inputs.iter().zip(sample) {
            arena[port.span.clone()].copy_from_slice(values);
        }
        program.plan.run(&mut Memory { arena, state: state.bytes_mut() }).unwrap();
        assert_eq!([&*before, &*after], [GUARD; 2]);
        program.outputs.iter().map(|port| arena[port.span.clone()].to_vec()).collect()
    };
    samples.iter().map(run).collect()
}

/// Compiles within the budgets of `options`, with any that is too small raised to the least that its
/// refusal names.
fn compile_raising(model: &[u8], mut options: Options) -> Program {
    let mut result = compile(model, &options);
    if let Err(&Cause::FlashBudget { smallest, .. }) = result.as_ref().map_err(|e| e.cause()) {
        options.flash_budget = Some(smallest);
        result = compile(model, &options);
    }
    if let Err(&Cause::RamBudget { smallest, .. }) = result.as_ref().map_err(|e| e.cause()) {
        options.ram_budget = Some(smallest);
        result = compile(model, &options);
    }
    let program = result.unwrap();
    assert!(program.plan.ram_bytes() <= options.ram_budget.unwrap_or(usize::MAX));
    assert!(program.footprint().flash_bytes() <= options.flash_budget.unwrap_or(usize::MAX));
    program
}

/// The default plan, the least RAM, the least flash, and both budgets halfway to those.
fn plans(model: &[u8], isa: Isa) -> [Program; 4] {
    let within = |ram_budget, flash_budget| {
        compile_raising(model, Options { ram_budget, flash_budget, ..Options::new(isa) })
    };
    let [default, least_ram, least_flash] =
        [within(None, None), within(Some(0), None), within(None, Some(0))];
    let ram = default.plan.ram_bytes().midpoint(least_ram.plan.ram_bytes());
    let flash = default.footprint().flash_bytes().midpoint(least_flash.footprint().flash_bytes());
    [default, least_ram, least_flash, within(Some(ram), Some(flash))]
}

#[test]
fn every_plan_of_every_instruction_set_gives_the_plain_bytes() {
    let seeds = std::env::var("SEEDS").map_or(48, |seeds| seeds.parse().unwrap());
    let mut reached = BTreeMap::<_, usize>::new();
    for seed in 0..seeds {
        let mut drawn = Drawn::new(seed, 2 + seed as usize % 9);
        for isa in Isa::ALL {
            let plans = plans(&drawn.model, isa);
            for (turn, program) in plans.iter().enumerate() {
                let fill = || [0, 0xFF, drawn.network.rng.u8(..)][(turn + seed as usize) % 3];
                let outputs = run_guarded(program, &drawn.samples, fill);
                assert!(outputs == drawn.expected, "seed {seed}, {isa:?}, plan {turn}");
            }

            let [default, least_ram, ..] = plans.each_ref().map(|it| &it.plan);
            let flash = plans.each_ref().map(|it| it.footprint().flash_bytes());
            let features = [
                ("extreme scales", drawn.network.octaves > 10.0),
                ("a guard", default.groups.iter().any(|group| group.guard.is_some())),
                ("state", !default.state.is_empty()),
                ("overlap", default.groups.iter().any(|group| group.ticks > 1)),
                ("fusion", plans[1].layers.iter().any(|layer| layer.fused)),
                ("less RAM", least_ram.ram_bytes() < default.ram_bytes()),
                ("less flash", flash[2] < flash[0]),
            ];
            for (feature, has) in features {
                *reached.entry(feature).or_default() += usize::from(has && drawn.is_lively());
            }
        }
    }
    assert!(reached.values().all(|&count| count >= 20), "too few plans have each: {reached:?}");
}

#[test]
#[ignore = "needs QEMU"]
fn a_long_network_in_the_least_ram_gives_the_plain_bytes_on_assembly() {
    for (seed, cpu) in (1..).zip([Cpu::CortexM0, Cpu::CortexM3, Cpu::CortexM4, Cpu::CortexM55]) {
        let drawn = Drawn::new(seed, 30);
        let program =
            compile_raising(&drawn.model, Options { ram_budget: Some(0), ..Options::new(cpu) });
        assert!(drawn.is_lively() && program.layers.len() > 10, "seed {seed}");
        assert!(run::in_qemu(&program, cpu, &drawn.samples) == drawn.expected, "on {cpu}");
    }
}
