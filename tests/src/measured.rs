//! The networks whose speed and size the tests hold.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Program;

use crate::case::Case;
use crate::run;

/// A conformance case in one of its plans.
pub struct Network {
    /// What tables and tests call it.
    pub name: String,
    /// The model, with its inputs and outputs.
    pub case: Case,
    smallest: bool,
}

impl Network {
    /// The case in the plan that it gets with no budget.
    pub fn new(case: Case) -> Self {
        Self { name: case.name.clone(), case, smallest: false }
    }

    /// The case in the least RAM, for which it must fuse layers.
    pub fn smallest(case: Case) -> Self {
        Self { name: format!("{}:smallest", case.name), case, smallest: true }
    }

    /// Compiles it for `cpu`.
    pub fn compile(&self, cpu: Cpu) -> Program {
        let model = &self.case.model;
        if !self.smallest {
            return run::compile(model, cpu);
        }
        let program = run::compile_within(model, cpu, run::smallest_budget(model, cpu));
        assert!(program.layers.iter().any(|layer| layer.fused), "{} fuses nothing", self.name);
        program
    }
}

/// Networks of the repository's own, which between them have every kind of tuned layer.
pub fn networks() -> [Network; 7] {
    let named = |name| Network::new(Case::named(name));
    [
        named("nets/autoencoder"),     // Dense layers
        named("nets/conv1d-activity"), // Convolutions in one dimension, and both pools
        named("nets/ds-cnn"),          // A grey input, then depthwise and pointwise convolutions
        named("nets/mobilenet-v2"),    // An RGB input, strides, ADD and MEAN
        named("nets/unet"),            // 3x3 convolutions, and copies
        named("state/lstm-int8-wide"),
        Network::smallest(Case::named("nets/mobilenet-v2")), // The streaming kernels
    ]
}
