//! A compiled model, as the emitter, the executor and the command line see it.

use std::collections::BTreeMap;
use std::ops::Range;

use dunnock_core::{Affine, DType};

use crate::base::Origin;
use crate::plan::{Checker, Plan};
use crate::target::Target;

/// What to compile a model for.
#[derive(Clone, Debug)]
pub struct Options {
    /// The chip.
    pub target: Target,
    /// The most bytes for the arena and the state together.
    pub ram_budget: Option<usize>,
    /// The most bytes for the constants.
    pub flash_budget: Option<usize>,
    /// Whether tensors share memory. Tests turn it off for a plan to compare with.
    pub aliasing: bool,
    /// Whether channels that never change are removed.
    pub remove_constant_channels: bool,
    /// Custom operators' names, each with the path of its function. Only emitted code can call one.
    pub custom_ops: Vec<(String, String)>,
}

impl Options {
    /// The defaults for a target.
    pub fn new(target: impl Into<Target>) -> Self {
        let (ram_budget, flash_budget, custom_ops) = Default::default();
        Self {
            target: target.into(),
            ram_budget,
            flash_budget,
            aliasing: true,
            remove_constant_channels: true,
            custom_ops,
        }
    }
}

/// A compiled model.
#[derive(Clone)]
pub struct Program {
    /// What it was compiled for.
    pub target: Target,
    /// The inputs, in the subgraph's order. They do not overlap.
    pub inputs: Vec<Port>,
    /// The outputs, in the subgraph's order. They may overlap each other and the inputs.
    pub outputs: Vec<Port>,
    /// What runs, in order. An operator that was folded, merged or needs no work has no layer.
    pub layers: Vec<LayerInfo>,
    /// How often the file holds each operator.
    pub operators: BTreeMap<String, usize>,
    /// What the passes removed or changed, in sentences.
    pub notes: Vec<String>,
    /// The memory and the schedule.
    pub plan: Plan,
    /// What the plan has been checked with.
    pub checker: Checker,
}

/// An input or output of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// The name in the model's signature, or else the tensor's. Any text can occur.
    pub name: String,
    /// The type of the elements, which is never int4.
    pub dtype: DType,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// How the elements map to real values.
    pub quantization: Option<Affine>,
    /// For floats that the model quantizes first or dequantizes last, the integers' type and map.
    pub quantized_as: Option<(DType, Affine)>,
    /// Where it lies in the arena, aligned to its type.
    pub span: Range<usize>,
}

/// An operator that runs.
#[derive(Clone, Debug)]
pub struct LayerInfo {
    /// Where it is in the file.
    pub origin: Origin,
    /// Its first output's name. Any text can occur.
    pub name: String,
    /// Its first output's type.
    pub dtype: DType,
    /// Its first output's shape, less any channels that were removed.
    pub shape: Vec<usize>,
    /// The kernels that compute it, such as `weighted::Conv`.
    pub kernels: Vec<String>,
    /// Whether it takes a general kernel on a core that has tuned ones for the operator.
    pub slow: bool,
    /// Its multiply-accumulates.
    pub macs: u64,
    /// The planner's estimate of its time, in cycles (instructions for Helium).
    pub estimated_cycles: f64,
    /// The bytes of its constants that no earlier layer uses.
    pub constant_bytes: usize,
    /// The arena bytes in use while it runs.
    pub live_bytes: usize,
    /// Whether it runs band by band together with other layers.
    pub fused: bool,
}

/// One plan on the curve of RAM against time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TradeOff {
    /// The arena and the state.
    pub ram_bytes: usize,
    /// The planner's estimate of one inference.
    pub estimated_cycles: f64,
}
