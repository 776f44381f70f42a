//! Sharing memory, fusing layers and removing channels never change a result.

mod budgets;
mod checker;
mod copies;
mod random;
mod rolled;

use dunnock_compiler::tooling::{Isa, Program, compile};
use dunnock_tests::networks::Network;
use dunnock_tests::run;

#[test]
fn removing_constant_channels_keeps_every_result() {
    let macs = |program: &Program| program.layers.iter().map(|layer| layer.macs).sum::<u64>();
    let mut shrunk = 0;
    for seed in 0..150 {
        let mut network = Network::new(seed);
        network.pruned = 0.4;
        let mut network = network.random(5);
        let (model, samples) = (network.to_model(), [network.sample()]);
        let (whole, pruned) =
            (compile(&model, &run::plain()).unwrap(), run::compile(&model, Isa::Portable));
        assert!(run::on_host(&pruned, &samples) == run::on_host(&whole, &samples), "seed {seed}");
        assert_eq!(
            macs(&pruned) < macs(&whole),
            pruned.notes.iter().any(|note| note.contains("channels"))
        );
        shrunk += usize::from(macs(&pruned) < macs(&whole));
    }
    assert!(shrunk > 20, "{shrunk}");
}
