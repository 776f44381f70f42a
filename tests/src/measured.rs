//! The networks whose speed and size the tests hold.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Program;

use crate::case::Case;
use crate::run;

/// Between them they have every kind of tuned layer.
const CASES: [&str; 6] = [
    "nets/autoencoder",     // Dense layers
    "nets/conv1d-activity", // Convolutions in one dimension, and both pools
    "nets/ds-cnn",          // A grey input, then depthwise and pointwise convolutions
    "nets/mobilenet-v2",    // An RGB input, strides, ADD and MEAN
    "nets/unet",            // 3x3 convolutions, and copies
    "state/lstm-int8-wide",
];

/// Also measured in its smallest plan, which takes the streaming kernels.
const FUSED: &str = "nets/mobilenet-v2";

/// A conformance case, compiled.
pub struct Network {
    /// What tables and messages call it.
    pub name: String,
    /// The model, with its inputs and outputs.
    pub case: Case,
    /// Its plan.
    pub program: Program,
}

impl Network {
    /// The case in the plan that it gets with no budget.
    pub fn new(case: Case, cpu: Cpu) -> Self {
        Self { name: case.name.clone(), program: run::compile(&case.model, cpu), case }
    }

    /// The case in the least RAM.
    pub fn smallest(case: Case, cpu: Cpu) -> Self {
        let budget = run::smallest_budget(&case.model, cpu);
        let program = run::compile_within(&case.model, cpu, budget);
        Self { name: format!("{}:smallest", case.name), case, program }
    }
}

/// The repository's own networks, compiled for `cpu`.
pub fn networks(cpu: Cpu) -> Vec<Network> {
    let by_default = CASES.iter().map(|name| Network::new(Case::named(name), cpu));
    by_default.chain([Network::smallest(Case::named(FUSED), cpu)]).collect()
}
