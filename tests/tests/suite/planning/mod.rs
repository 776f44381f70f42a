//! Sharing memory, fusing layers and removing channels never change a result.

mod budgets;
mod checker;
mod copies;

use dunnock_compiler::tooling::{AlignedBytes, Isa, Options, Program, compile};
use dunnock_kernels::schedule::Memory;
use dunnock_tests::networks::Network;
use dunnock_tests::run::{self, Sample};

/// Options under which nothing is shared or removed.
fn plain() -> Options {
    Options { aliasing: false, remove_constant_channels: false, ..Options::new(Isa::Portable) }
}

/// Runs in an arena of exactly the stated size, between guard bytes, that starts out as `fill`.
fn run_guarded(program: &Program, sample: &Sample, mut fill: impl FnMut() -> u8) -> Sample {
    const GUARD: [u8; 64] = [0xA5; 64];
    let contents: Vec<_> = (0..program.plan.arena_bytes).map(|_| fill()).collect();
    let mut memory = AlignedBytes::new(&[&GUARD, &contents[..], &GUARD].concat());
    let (before, rest) = memory.bytes_mut().split_at_mut(GUARD.len());
    let (arena, after) = rest.split_at_mut(contents.len());
    for (port, values) in program.inputs.iter().zip(sample) {
        arena[port.span.clone()].copy_from_slice(values);
    }
    program.plan.run(&mut Memory { arena, state: &mut [] }).unwrap();
    assert_eq!([&*before, &*after], [GUARD; 2]);
    program.outputs.iter().map(|port| arena[port.span.clone()].to_vec()).collect()
}

#[test]
fn random_graphs_give_the_same_bytes_under_every_plan() {
    let (mut overlapped, mut fused) = (0, 0);
    let seeds = std::env::var("SEEDS").map_or(40, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut network = Network::new(seed).random(2 + seed as usize % 9);
        let (model, sample) = (network.graph.to_model(), network.sample());
        let expected = run_guarded(&compile(&model, &plain()).unwrap(), &sample, || 0);
        for isa in Isa::ALL {
            let (default, smallest) =
                (run::compile(&model, isa), run::smallest_budget(&model, isa));
            let budgets = [smallest, (smallest + default.plan.ram_bytes()) / 2];
            let [least, between] = budgets.map(|budget| {
                let program = run::compile_within(&model, isa, budget);
                assert!(program.plan.ram_bytes() <= budget, "seed {seed}, {isa:?}");
                program
            });
            overlapped += default.plan.groups.iter().filter(|group| group.ticks > 1).count();
            fused += least.layers.iter().filter(|layer| layer.fused).count();
            for (turn, program) in [default, least, between].iter().enumerate() {
                let fill = || [0, 0xFF, network.rng.u8(..)][(turn + seed as usize) % 3];
                assert!(
                    run_guarded(program, &sample, fill) == expected,
                    "seed {seed}, {isa:?}, plan {turn}"
                );
            }
        }
    }
    assert!(overlapped > 20 && fused > 100, "{overlapped} overlapped, {fused} fused");
}

#[test]
fn removing_constant_channels_keeps_every_result() {
    let macs = |program: &Program| program.layers.iter().map(|layer| layer.macs).sum::<u64>();
    let mut shrunk = 0;
    for seed in 0..150 {
        let mut network = Network { pruned: 0.4, ..Network::new(seed) }.random(5);
        let (model, samples) = (network.graph.to_model(), [network.sample()]);
        let (whole, pruned) =
            (compile(&model, &plain()).unwrap(), run::compile(&model, Isa::Portable));
        assert!(run::on_host(&pruned, &samples) == run::on_host(&whole, &samples), "seed {seed}");
        assert_eq!(
            macs(&pruned) < macs(&whole),
            pruned.notes.iter().any(|note| note.contains("channels"))
        );
        shrunk += usize::from(macs(&pruned) < macs(&whole));
    }
    assert!(shrunk > 20, "{shrunk}");
}
