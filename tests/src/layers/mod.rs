//! Seeded layers that hold the tuned kernels to the portable ones.
//!
//! Random inputs almost never show an accumulator that is off by one, so inputs and biases are
//! aimed: they put accumulators right beside the points where the output steps.
//!
//! ```no_run
//! use dunnock_compiler::tooling::Isa;
//! use dunnock_tests::layers::{self, Activation, Layer};
//!
//! let cases = [
//!     Layer::conv([6, 5, 3], [3, 3], 8).stride(2, 2).valid(),
//!     Layer { activation: Activation::None, ..Layer::dense(70, 9) },
//! ];
//! layers::assert_exact_on_host(&cases, &[Isa::Dsp]);
//! layers::assert_exact_in_qemu(&cases, dunnock_compiler::Cpu::CortexM4);
//! ```

mod aim;
mod build;
mod catalogue;
mod compare;
mod float;
mod selection;

pub use build::SAMPLES;
pub use catalogue::{edge_cases, random};
pub use compare::{
    assert_exact_in_qemu, assert_exact_in_qemu_for, assert_exact_on_host, compile, general,
};
use dunnock_kernels::base::{Axis, Window};
pub use selection::Selection;

use crate::model::Graph;
use crate::run::Sample;
use build::Draw;

/// One layer. Its weights, scales and inputs follow from its fields.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// The operator.
    pub kind: Kind,
    /// The number of images, or of a dense layer's rows.
    pub batch: usize,
    /// Height, width and channels.
    pub input: [usize; 3],
    /// Height and width.
    pub filter: [usize; 2],
    /// Down and across.
    pub stride: [usize; 2],
    /// Down and across.
    pub dilation: [usize; 2],
    /// SAME padding, or else VALID.
    pub same: bool,
    /// The fused activation.
    pub activation: Activation,
    /// The input's and the output's; `None` draws one.
    pub zero_points: [Option<i32>; 2],
    /// The kind of weights and multipliers.
    pub weights: Weights,
    /// Seeds everything that is drawn.
    pub seed: u64,
    /// The types of the values and the weights.
    pub types: Types,
}

/// The types of a layer's tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    /// int8 values and weights.
    Int8,
    /// int8 values and int4 weights, so that [`Weights`] go to 7 and -8 instead of 127 and -128.
    Int4,
    /// int16 values, int8 weights and an int64 bias. There are no zero points.
    Int16,
    /// The same with an int32 bias, which rounds as int8 does.
    Int16Narrow,
    /// float32: the real numbers that the int8 layer stands for.
    Float,
}

impl Types {
    /// The bytes of a value.
    const fn size(self) -> usize {
        match self {
            Self::Int8 | Self::Int4 => 1,
            Self::Int16 | Self::Int16Narrow => 2,
            Self::Float => 4,
        }
    }

    /// About the largest bias that is drawn.
    fn greatest_bias(self) -> f64 {
        if self == Self::Int16 { 1e13 } else { 1e9 }
    }

    /// The greatest value.
    const fn greatest(self) -> i32 {
        if self.size() == 1 { 127 } else { 32767 }
    }
}

/// A layer's operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named after the operators and their options")]
pub enum Kind {
    Conv {
        outputs: usize,
        groups: usize,
    },
    Depthwise {
        multiplier: usize,
    },
    Dense {
        outputs: usize,
    },
    Add,
    MaxPool,
    AveragePool,
    /// Appends the channels of a second image.
    Concatenation {
        appended: usize,
    },
}

/// A fused activation, numbered as in the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// No clamp but the type's.
    None = 0,
    /// From the zero point up. A drawn zero point is usually -128.
    Relu = 1,
    /// Clamps on both sides of the zero point.
    ReluN1To1 = 2,
    /// Clamps below 127 as well.
    Relu6 = 3,
}

/// What a layer's weights and multipliers are like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    /// From -127 to 127, with a scale for each channel that spreads the outputs over their range.
    Ordinary,
    /// The same with one scale.
    PerTensor,
    /// Mostly -127 or 127, some channels all of one sign: the largest sums.
    Extreme,
    /// The same with -128, which converters never write but the format allows.
    Minus128,
    /// Small weights and multipliers of `2^shift` times 0.5 to 1, so a positive shift goes left.
    Shifted(i32),
    /// Multipliers that are powers of two, so that rounding meets exact ties.
    Ties,
    /// Every third channel is all zero, with a tiny scale or a huge bias, as pruning leaves them.
    DeadChannels,
}

impl Layer {
    /// Adds the layer with inputs and an output of its own, and appends its inputs to `samples`.
    fn add_to(&self, graph: &mut Graph, samples: &mut [Sample; SAMPLES]) {
        if self.types == Types::Float {
            float::add(self, graph, samples);
        } else {
            Draw::new(self).add_to(graph, samples);
        }
    }

    /// A layer with stride 1, SAME padding and ReLU.
    pub const fn new(kind: Kind, input: [usize; 3], filter: [usize; 2]) -> Self {
        Self {
            kind,
            batch: 1,
            input,
            filter,
            stride: [1, 1],
            dilation: [1, 1],
            same: true,
            activation: Activation::Relu,
            zero_points: [None; 2],
            weights: Weights::Ordinary,
            seed: 0,
            types: Types::Int8,
        }
    }

    /// A convolution.
    pub const fn conv(input: [usize; 3], filter: [usize; 2], outputs: usize) -> Self {
        Self::new(Kind::Conv { outputs, groups: 1 }, input, filter)
    }

    /// A depthwise convolution.
    pub const fn depthwise(input: [usize; 3], filter: [usize; 2], multiplier: usize) -> Self {
        Self::new(Kind::Depthwise { multiplier }, input, filter)
    }

    /// A dense layer.
    pub const fn dense(inputs: usize, outputs: usize) -> Self {
        Self::new(Kind::Dense { outputs }, [1, 1, inputs], [1, 1])
    }

    /// The sum of two tensors. Its samples repeat no pair of values until all have occurred.
    pub const fn add(elements: usize) -> Self {
        Self::new(Kind::Add, [1, 1, elements], [1, 1])
    }

    /// Sets the stride.
    pub const fn stride(self, down: usize, across: usize) -> Self {
        Self { stride: [down, across], ..self }
    }

    /// Sets the dilation.
    pub const fn dilation(self, down: usize, across: usize) -> Self {
        Self { dilation: [down, across], ..self }
    }

    /// Removes the padding.
    pub const fn valid(self) -> Self {
        Self { same: false, ..self }
    }

    /// Removes the activation.
    pub const fn linear(self) -> Self {
        Self { activation: Activation::None, ..self }
    }

    /// Sets the kind of weights.
    pub const fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets the types.
    pub const fn types(self, types: Types) -> Self {
        Self { types, ..self }
    }

    fn outputs(&self) -> usize {
        match self.kind {
            Kind::Conv { outputs, .. } | Kind::Dense { outputs } => outputs,
            Kind::Depthwise { multiplier } => self.input[2] * multiplier,
            Kind::Concatenation { appended } => self.input[2] + appended,
            Kind::Add | Kind::MaxPool | Kind::AveragePool => self.input[2],
        }
    }

    /// The number of input channels that one output channel reads.
    fn group_inputs(&self) -> usize {
        match self.kind {
            Kind::Conv { groups, .. } => self.input[2] / groups,
            Kind::Dense { .. } => self.input[2],
            _ => 1,
        }
    }

    fn window(&self) -> Window {
        let [rows, columns] = [0, 1].map(|axis| {
            let (input, filter) = (self.input[axis], self.filter[axis]);
            let (stride, dilation) = (self.stride[axis], self.dilation[axis]);
            let extent = (filter - 1) * dilation + 1;
            let output = if self.same { input } else { input + 1 - extent }.div_ceil(stride);
            let padding = ((output - 1) * stride + extent).saturating_sub(input) / 2;
            Axis { input, output, filter, stride, dilation, padding }
        });
        Window { rows, columns }
    }
}
