//! The objects that `--json` prints. Their fields are promised, and docs/cli.md lists them.

use dunnock_compiler::tooling::{self, LayerInfo};
use serde::Serialize;

#[derive(Serialize)]
pub struct Check<'a> {
    pub compatible: bool,
    pub cpu: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chip: Option<&'static str>,
    pub operators: Vec<Operator<'a>>,
    pub problems: Vec<Problem<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub savings: &'a [Saving],
    #[serde(flatten)]
    pub compiled: Option<Compiled<'a>>,
    #[serde(flatten)]
    pub smallest_budget: Option<SmallestBudget>,
}

/// What `check` adds for a compatible model.
#[derive(Serialize)]
pub struct Compiled<'a> {
    pub inputs: Vec<Port<'a>>,
    pub outputs: Vec<Port<'a>>,
    pub ram_bytes: usize,
    pub arena_bytes: usize,
    pub state_bytes: usize,
    pub stack_bytes: usize,
    pub flash_bytes: usize,
    pub constant_bytes: usize,
    pub plans: &'a [Plan],
    pub notes: &'a [String],
    pub tflm_differences: Vec<TflmDifference<'a>>,
    pub needs_lstm_state: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<&'a Stream>,
    pub layers: Vec<Layer<'a>>,
}

/// What further options would lower the RAM to.
#[derive(Serialize)]
pub struct Saving {
    pub options: String,
    pub smallest_ram_budget: usize,
}

/// What streaming gains.
#[derive(Serialize)]
pub struct Stream {
    pub frame_length: usize,
    pub window: usize,
    pub hop: usize,
    pub estimated_gain: f64,
    pub limit: Option<String>,
    pub better_hop: Option<usize>,
}

/// The smallest, the default or the fastest plan.
#[derive(Serialize)]
pub struct Plan {
    pub name: &'static str,
    pub ram_bytes: usize,
    pub estimated_cycles: f64,
}

/// An operator on which TFLM's result is wrong.
#[derive(Serialize)]
pub struct TflmDifference<'a> {
    #[serde(flatten)]
    origin: Origin<'a>,
    tflm: &'static str,
}

impl<'a> From<&'a tooling::Difference> for TflmDifference<'a> {
    fn from(difference: &'a tooling::Difference) -> Self {
        Self { origin: Origin::from(&difference.origin), tflm: difference.fault }
    }
}

/// What `check` adds for a model that is over a budget.
#[derive(Serialize)]
pub enum SmallestBudget {
    #[serde(rename = "smallest_ram_budget")]
    Ram(usize),
    #[serde(rename = "smallest_flash_budget")]
    Flash(usize),
}

#[derive(Serialize)]
pub struct Operator<'a> {
    pub name: &'a str,
    pub count: usize,
    pub supported: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Problem<'a> {
    InModel {
        #[serde(flatten)]
        origin: Option<Origin<'a>>,
        tensor: Option<&'a str>,
        message: &'a str,
        remedy: &'a str,
    },
    /// With the file or a budget.
    Other { message: String },
}

impl<'a> From<&'a tooling::Problem> for Problem<'a> {
    fn from(problem: &'a tooling::Problem) -> Self {
        Self::InModel {
            origin: problem.origin.as_deref().map(Origin::from),
            tensor: problem.tensor.as_deref(),
            message: &problem.what,
            remedy: &problem.remedy,
        }
    }
}

#[derive(Serialize)]
pub struct Port<'a> {
    name: &'a str,
    dtype: &'static str,
    shape: &'a [usize],
    /// Widened, so that a reader of doubles gets the exact value.
    scale: Option<f64>,
    zero_point: Option<i32>,
}

impl<'a> From<&'a tooling::Port> for Port<'a> {
    fn from(port: &'a tooling::Port) -> Self {
        Self {
            name: &port.name,
            dtype: port.dtype.name(),
            shape: &port.shape,
            scale: port.quantization.map(|affine| affine.scale.into()),
            zero_point: port.quantization.map(|affine| affine.zero_point),
        }
    }
}

#[derive(Serialize)]
pub struct Origin<'a> {
    operator: &'a str,
    subgraph: usize,
    index: usize,
}

impl<'a> From<&'a tooling::Origin> for Origin<'a> {
    fn from(origin: &'a tooling::Origin) -> Self {
        Self { operator: &origin.operator, subgraph: origin.subgraph, index: origin.index }
    }
}

#[derive(Serialize)]
pub struct Layer<'a> {
    #[serde(flatten)]
    origin: Origin<'a>,
    name: &'a str,
    shape: &'a [usize],
    kernels: &'a [String],
    slow: bool,
    fused: bool,
    macs: u64,
    live_ram_bytes: usize,
}

impl<'a> From<&'a LayerInfo> for Layer<'a> {
    fn from(layer: &'a LayerInfo) -> Self {
        Self {
            origin: Origin::from(&layer.origin),
            name: &layer.name,
            shape: &layer.shape,
            kernels: &layer.kernels,
            slow: layer.slow,
            fused: layer.fused,
            macs: layer.macs,
            live_ram_bytes: layer.live_bytes,
        }
    }
}

#[derive(Serialize)]
pub struct Profile<'a> {
    pub cpu: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chip: Option<&'static str>,
    pub mhz: f64,
    pub macs: u64,
    #[serde(flatten)]
    pub costs: Costs,
    pub arena_bytes: usize,
    pub state_bytes: usize,
    pub stack_bytes: usize,
    pub flash_bytes: u64,
    pub code_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub front_end: Option<Costs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub costliest_row: Option<Costs>,
    pub layers: Vec<MeasuredLayer<'a>>,
}

#[derive(Serialize)]
pub struct MeasuredLayer<'a> {
    #[serde(flatten)]
    pub layer: Layer<'a>,
    #[serde(flatten)]
    pub costs: Costs,
}

#[derive(Serialize)]
pub struct Costs {
    pub instructions: u64,
    pub modelled_cycles: u64,
    pub modelled_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall_cycles: Option<u64>,
}

#[derive(Serialize)]
pub struct Verify<'a> {
    pub passed: bool,
    pub cpu: &'static str,
    pub samples: usize,
    pub layers: usize,
    pub first_difference: Option<Difference<'a>>,
    pub reference_gaps: Vec<Gap>,
    pub expected_gaps: Option<Vec<Gap>>,
}

#[derive(Serialize)]
pub struct Difference<'a> {
    pub sample: usize,
    pub layer: Layer<'a>,
}

#[derive(Serialize)]
pub struct Gap {
    pub output: usize,
    pub values: usize,
    pub differing_values: usize,
    pub largest_difference: f64,
    pub first_sample: usize,
    pub first_position: usize,
    pub could_be_rounding: bool,
}
