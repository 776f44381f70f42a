//! int8 layers as plain numbers, from which each instruction set makes its own kernels.

use dunnock_core::Multiplier;
use dunnock_kernels::base::{OutputRange, Window};
use dunnock_kernels::general::weighted::Channel;

/// A layer for which there is a choice of kernels.
#[derive(Clone, Copy, Debug)]
pub enum Spec<'a> {
    Conv(&'a ConvSpec),
    Depthwise(&'a DepthwiseSpec),
    /// One input vector times the filters.
    Dense(&'a Filters),
    Add(&'a AddSpec),
    Pool(&'a PoolSpec),
}

/// The weights and quantization of a convolution, depthwise or dense layer.
///
/// Output `c` is `output.apply(multiplier.apply(bias + sum((x - input_zero_point) * w)))`, over the
/// taps inside the input.
#[derive(Clone, Debug)]
pub struct Filters {
    /// One row for each output channel, in the order row, column, input channel of the group.
    /// Depthwise weights have been transposed to this order too. Any value occurs, -128 included.
    pub weights: Vec<i8>,
    /// One for each output channel; there is at least one.
    pub channels: Vec<Channel>,
    pub input_zero_point: i32,
    pub output: OutputRange,
}

impl Filters {
    /// The number of weights of one output channel.
    pub fn depth(&self) -> usize {
        self.weights.len() / self.channels.len()
    }

    /// The weights of one output channel.
    pub fn row(&self, channel: usize) -> &[i8] {
        &self.weights[channel * self.depth()..][..self.depth()]
    }

    /// The bias for a kernel that multiplies raw input bytes and pads with the zero point.
    pub fn folded_bias(&self, channel: usize) -> i32 {
        fold_zero_point(self.channels[channel].bias, self.row(channel), self.input_zero_point)
    }

    /// The least and greatest accumulator, bias included, over all inputs.
    pub fn sum_range(&self, channel: usize) -> (i64, i64) {
        let (negative, positive) = self.weight_sums(channel);
        let zero_point = i64::from(self.input_zero_point);
        let (low, high) = (-128 - zero_point, 127 - zero_point);
        let bias = i64::from(self.channels[channel].bias);
        (bias + positive * low + negative * high, bias + positive * high + negative * low)
    }

    /// The output for an accumulator that includes its bias.
    pub fn requantize(&self, channel: usize, sum: i32) -> i8 {
        self.output.apply(self.channels[channel].multiplier.apply(sum)) as i8
    }

    /// The sum of a channel's negative weights, and of its positive ones.
    fn weight_sums(&self, channel: usize) -> (i64, i64) {
        let mut sums = [0; 2];
        for &weight in self.row(channel) {
            sums[usize::from(weight > 0)] += i64::from(weight);
        }
        (sums[0], sums[1])
    }
}

/// Moves the input's zero point into the bias of `weights`.
pub fn fold_zero_point(bias: i32, weights: &[i8], zero_point: i32) -> i32 {
    let sum = weights.iter().fold(0i32, |sum, &weight| sum.wrapping_add(weight.into()));
    bias.wrapping_sub(sum.wrapping_mul(zero_point))
}

/// A convolution of one image. One that is a single row has been turned into a single column, and
/// a dense layer with several rows arrives as a pointwise convolution.
#[derive(Clone, Debug)]
pub struct ConvSpec {
    pub window: Window,
    pub input_channels: usize,
    pub groups: usize,
    pub filters: Filters,
}

impl ConvSpec {
    /// Whether each output pixel reads just the input pixel at its own position.
    pub fn is_pointwise(&self) -> bool {
        [self.window.rows, self.window.columns].iter().all(|axis| {
            (axis.filter, axis.stride, axis.padding) == (1, 1, 0) && axis.input == axis.output
        })
    }
}

/// A depthwise convolution of one image. Output channel `c` reads input channel `c / multiplier`.
/// One with a single input channel is offered to each instruction set as a [`ConvSpec`] as well.
#[derive(Clone, Debug)]
pub struct DepthwiseSpec {
    pub window: Window,
    pub input_channels: usize,
    pub multiplier: usize,
    pub filters: Filters,
}

impl DepthwiseSpec {
    /// The output channels for a kernel that makes `multiplier` passes over the input channels.
    pub fn in_passes(&self) -> impl Iterator<Item = usize> + use<> {
        let (channels, multiplier) = (self.filters.channels.len(), self.multiplier);
        (0..multiplier).flat_map(move |pass| (pass..channels).step_by(multiplier))
    }
}

/// The sum of two int8 tensors of one shape:
/// `output.apply(multiplier.apply(sum(multipliers[i].apply((x[i] - zero_points[i]) << 20))))`.
#[derive(Clone, Debug)]
pub struct AddSpec {
    pub zero_points: [i32; 2],
    pub multipliers: [Multiplier; 2],
    pub multiplier: Multiplier,
    pub output: OutputRange,
}

/// A maximum or average pool over one int8 image, without dilation. Both work on the raw bytes of
/// the taps inside the input; the average rounds ties away from zero.
#[derive(Clone, Debug)]
pub struct PoolSpec {
    pub window: Window,
    pub channels: usize,
    pub average: bool,
    /// The fused activation's clamp.
    pub min: i32,
    pub max: i32,
}
