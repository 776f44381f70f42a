use dunnock_compiler::tooling::{Cause, Isa, Options, compile, trade_offs};
use dunnock_tests::networks::Network;
use dunnock_tests::run::{self, smallest_budget};

/// The bytes of each of the three activations in [`residual`].
const IMAGE: usize = 40 * 8 * 16;

/// A stem, a residual block and a pooled classifier.
fn residual() -> Vec<u8> {
    let mut network = Network::new(2);
    let input = network.input([40, 8, 1]);
    let stem = network.conv(input, 3, 1, Some(16));
    let inner = network.conv(stem, 3, 1, None);
    let inner = network.conv(inner, 1, 1, Some(16));
    let sum = network.add(stem, inner);
    let scores = network.conv(sum, 3, 2, Some(2));
    network.graph.returning(&[scores.id]).to_model()
}

#[test]
fn the_default_gives_a_little_time_for_much_ram() {
    let model = residual();
    let (default, fastest) =
        (run::compile(&model, Isa::Dsp), run::compile_within(&model, Isa::Dsp, usize::MAX));
    assert!(default.layers.iter().any(|layer| layer.fused));
    assert!(2 * default.plan.ram_bytes() < fastest.plan.ram_bytes());
    assert!((1.0..1.15).contains(&(default.estimated_cycles / fastest.estimated_cycles)));
}

#[test]
fn ram_under_the_peak_is_spent_on_scratch() {
    let cycles = |beside: usize| {
        let mut network = Network::new(3);
        let input = network.input([6, 6, 32]);
        let output = network.conv(input, 3, 1, Some(8)).id;
        // A later layer that sets the peak, and leaves the convolution all of it.
        let large = network.conv(input, 1, 1, Some(beside)).id;
        let model = network.graph.returning(&[output, large]).to_model();
        let budget = smallest_budget(&model, Isa::Thumb1);
        run::compile_within(&model, Isa::Thumb1, budget).layers[0].estimated_cycles
    };
    assert!(cycles(256) < 0.95 * cycles(1), "{} and {}", cycles(256), cycles(1));
}

#[test]
fn fusing_does_not_read_large_weights_again_and_again() {
    let bands = |channels: usize| {
        let mut network = Network::new(4);
        let input = network.input([24, 2, 64]);
        let wide = network.conv(input, 1, 1, Some(channels));
        let narrow = network.conv(wide, 1, 1, Some(64));
        let model = network.graph.returning(&[narrow.id]).to_model();
        let groups = run::compile(&model, Isa::Dsp).plan.groups;
        groups.iter().map(|group| group.ticks).max().unwrap()
    };
    assert!(bands(64) > 2 && bands(512) <= 3, "{} and {}", bands(64), bands(512));
}

#[test]
fn a_residual_block_fuses_into_less_than_one_image_with_nothing_computed_twice() {
    let model = residual();
    let default = run::compile(&model, Isa::Dsp);
    let fused = run::compile_within(&model, Isa::Dsp, IMAGE);
    assert!(fused.plan.ram_bytes() <= IMAGE);
    for group in &fused.plan.groups {
        for step in &group.steps {
            let units: usize = (0..group.ticks).map(|tick| step.bands.at(tick).len()).sum();
            assert_eq!(units, step.bands.units);
        }
    }
    assert_eq!(fused.layers.len(), default.layers.len());
}

#[test]
fn a_refusal_names_the_least_budget_that_works_and_the_layers_at_the_peak() {
    let model = residual();
    let smallest = smallest_budget(&model, Isa::Dsp);
    assert_eq!(run::compile_within(&model, Isa::Dsp, smallest).plan.ram_bytes(), smallest);
    let too_small = Options { ram_budget: Some(smallest - 1), ..Options::new(Isa::Dsp) };
    let message = compile(&model, &too_small).err().unwrap().to_string();
    assert!(
        message.contains(&format!("{smallest} bytes")) && message.contains("ADD (operator 3)"),
        "{message}"
    );
}

#[test]
fn the_curve_starts_at_the_least_budget_and_more_ram_buys_time() {
    let model = residual();
    let curve = trade_offs(&model, &Options::new(Isa::Dsp), 8).unwrap().curve;
    assert_eq!(curve[0].ram_bytes, smallest_budget(&model, Isa::Dsp));
    assert!(curve.len() > 2);
    assert!(
        curve.is_sorted_by(
            |a, b| a.ram_bytes < b.ram_bytes && a.estimated_cycles > b.estimated_cycles
        )
    );
}

#[test]
fn a_flash_budget_is_met_or_refused_with_the_least_that_works() {
    let model = residual();
    let within =
        |budget| compile(&model, &Options { flash_budget: Some(budget), ..Options::new(Isa::Dsp) });
    let error = within(16).err().unwrap();
    let &Cause::FlashBudget { smallest, .. } = error.cause() else { panic!("{error}") };
    assert!(smallest < run::compile(&model, Isa::Dsp).footprint().flash_bytes());
    assert!(within(smallest).unwrap().footprint().flash_bytes() <= smallest);
    assert!(within(smallest - 1).is_err());
}

#[test]
fn the_flash_budget_that_is_named_for_a_fused_plan_works() {
    let model = residual();
    for isa in Isa::ALL {
        let ram = smallest_budget(&model, isa);
        let options = Options { ram_budget: Some(ram), ..Options::new(isa) };
        let within =
            |flash| compile(&model, &Options { flash_budget: Some(flash), ..options.clone() });
        let error = within(16).err().unwrap();
        let &Cause::FlashBudget { smallest, .. } = error.cause() else { panic!("{error}") };
        let program = within(smallest).unwrap();
        assert!(program.layers.iter().any(|layer| layer.fused) && program.plan.ram_bytes() <= ram);
        assert!(program.footprint().flash_bytes() <= smallest, "{isa:?}");
        assert!(within(smallest - 1).is_err(), "{isa:?}");
    }
}

#[test]
fn equal_constants_are_stored_once() {
    let constant_bytes = |layers| {
        let mut network = Network::new(0);
        let mut image = network.input([4, 4, 8]);
        for _ in 0..layers {
            network.rng.seed(1);
            image = network.conv(image, 3, 1, Some(8));
        }
        run::compile(&network.graph.returning(&[image.id]).to_model(), Isa::Dsp)
            .plan
            .constant_bytes()
    };
    assert_eq!(constant_bytes(3), constant_bytes(1));
}
