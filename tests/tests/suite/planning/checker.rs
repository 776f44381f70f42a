use dunnock_compiler::tooling::{Isa, Location, Plan, PlannedStep, Program};
use dunnock_tests::networks::Network;
use dunnock_tests::run;
use fastrand::Rng;

/// Moves an operand, shifts or drops a step's bands, or swaps two groups.
fn corrupt(plan: &mut Plan, rng: &mut Rng) {
    let groups = plan.groups.len();
    let (other, group) = (rng.usize(..groups), rng.usize(..groups));
    let steps = &mut plan.groups[group].steps;
    let step = rng.usize(..steps.len());
    let PlannedStep { bands, inputs, outputs, .. } = &mut steps[step];
    match rng.u8(..5) {
        0 => bands.first += bands.advance.max(1),
        1 => drop(steps.remove(step)),
        2 => plan.groups.swap(group, other),
        kind => {
            let operand = if kind == 3 { inputs.first_mut() } else { outputs.last_mut() };
            if let Some(Location::Arena { origin, .. }) =
                operand.map(|operand| &mut operand.location)
            {
                *origin += 4 * rng.isize(-40..40);
            }
        }
    }
}

#[test]
fn a_corrupt_plan_is_rejected_unless_it_still_gives_the_right_result() {
    let mut rejected = 0;
    for seed in 0..20 {
        let mut network = Network::new(seed).random(5);
        let (model, samples) = (network.to_model(), [network.sample()]);
        let program = run::compile_within(&model, Isa::Dsp, run::smallest_budget(&model, Isa::Dsp));
        assert_eq!(program.checker.check(&program.plan), Ok(()));
        let expected = run::on_host(&program, &samples);
        for _ in 0..if program.layers.is_empty() { 0 } else { 20 } {
            let mut plan = program.plan.clone();
            corrupt(&mut plan, &mut network.rng);
            match program.checker.check(&plan) {
                Ok(()) => assert!(
                    run::on_host(&Program { plan, ..program.clone() }, &samples) == expected,
                    "seed {seed}"
                ),
                Err(_) => rejected += 1,
            }
        }
    }
    assert!(rejected > 250, "{rejected}");
}

#[test]
fn writing_over_a_tensor_that_a_later_layer_reads_is_rejected() {
    let mut network = Network::new(0);
    let [input, other] = [(); 2].map(|()| network.input([4, 4, 4]));
    let first = network.add(input, other);
    let sum = network.add(first, input);
    let program = run::compile(&network.graph.returning(&[sum.id]).to_model(), Isa::Portable);
    // The first ADD could run in place, were its input not needed again.
    let mut plan = program.plan.clone();
    let place = plan.groups[0].steps[0].inputs[0].location;
    plan.groups[0].steps[0].outputs[0].location = place;
    plan.groups[1].steps[0].inputs[0].location = place;
    let fault = program.checker.check(&plan).unwrap_err();
    assert!(fault.contains("group 1") && fault.contains("overwritten"), "{fault}");
}
