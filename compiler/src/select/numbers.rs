//! The weights and the arithmetic of a weighted layer.

use dunnock_core::{DType, Multiplier};
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::general::weighted::{
    Asymmetric, Channel, Float, Hybrid, Int4, Int8, Int16, Int16Weights, Int16Wide,
};

use super::Int16Filters;
use crate::base::Problem;
use crate::ir::weighted::Weighted;

#[derive(Clone, Debug)]
pub enum Numbers {
    /// Constant int8 weights on int8 values, which each candidate packs in its own way.
    Int8(Filters),
    /// The same with weights of -8 to 7, which stay packed. An instruction set that offers nothing
    /// for them is asked again with [`Int8`](Self::Int8).
    Int4(Filters),
    /// Constant int8 weights on int16 values.
    Int16(Int16Filters),
    /// Constant float32 weights on float32 values.
    Float(FloatFilters),
    /// The kernel reads the weights and the channels' constants as the layer holds them.
    Stored(Stored),
}

impl Numbers {
    /// The numbers of a layer, if it has constants that candidates can pack.
    pub fn of(layer: &Weighted<'_>) -> Option<Self> {
        match (layer.input.dtype, layer.weights.dtype) {
            _ if layer.is_hybrid() => None,
            (DType::Float32, _) => FloatFilters::of(layer).map(Self::Float),
            (DType::Int16, _) => Int16Filters::of(layer).map(Self::Int16),
            // Depthwise weights are so few that code to unpack them would take more flash.
            (_, DType::Int4) if !is_transposed(layer) => Filters::of(layer).map(Self::Int4),
            _ => Filters::of(layer).map(Self::Int8),
        }
    }

    /// The number of output channels, and of weights in each.
    pub fn size(&self) -> (usize, usize) {
        match self {
            Self::Int8(filters) | Self::Int4(filters) => (filters.channels.len(), filters.depth()),
            Self::Int16(filters) => (filters.channels.len(), filters.depth()),
            Self::Float(filters) => {
                (filters.biases.len(), filters.weights.len() / filters.biases.len())
            }
            Self::Stored(stored) => (stored.outputs, stored.depth),
        }
    }

    /// The weights with a row for each output channel, if they are integers that candidates pack.
    pub fn weights(&self) -> Option<&[i8]> {
        match self {
            Self::Int8(filters) | Self::Int4(filters) => Some(&filters.weights),
            Self::Int16(filters) => Some(&filters.weights),
            Self::Float(_) | Self::Stored(_) => None,
        }
    }

    /// The output's zero point and clamp, of the same layers.
    pub fn output(&self) -> Option<OutputRange> {
        match self {
            Self::Int8(filters) | Self::Int4(filters) => Some(filters.output),
            Self::Int16(filters) => Some(filters.output),
            Self::Float(_) | Self::Stored(_) => None,
        }
    }

    /// What stands for the padding.
    pub fn input_zero_point(&self) -> i32 {
        match self {
            Self::Int8(filters) | Self::Int4(filters) => filters.input_zero_point,
            Self::Int16(_) | Self::Float(_) | Self::Stored(_) => 0,
        }
    }

    pub fn int8(&self) -> Option<&Filters> {
        match self {
            Self::Int8(filters) => Some(filters),
            _ => None,
        }
    }

    /// Whether candidates pack the weights, rather than read them where the layer holds them.
    pub fn is_packed(&self) -> bool {
        !matches!(self, Self::Stored(_))
    }

    /// The bytes of an input or output element.
    pub fn element_bytes(&self) -> usize {
        match self {
            Self::Int8(_) | Self::Int4(_) => 1,
            Self::Int16(_) => 2,
            Self::Float(_) => 4,
            Self::Stored(stored) => stored.arithmetic.size(),
        }
    }

    /// The numbers of a layer whose weights are these `picks` of this one's, or zero, and whose
    /// channels are this one's, `repeats` times over. `None` unless they are packed integers.
    pub fn rearranged(&self, picks: &[Option<usize>], repeats: usize) -> Option<Self> {
        let pick = |weights: &[i8]| picks.iter().map(|at| at.map_or(0, |at| weights[at])).collect();
        let bytes = |filters: &Filters| Filters {
            weights: pick(&filters.weights),
            channels: filters.channels.repeat(repeats),
            ..*filters
        };
        Some(match self {
            Self::Int8(filters) => Self::Int8(bytes(filters)),
            Self::Int4(filters) => Self::Int4(bytes(filters)),
            Self::Int16(filters) => Self::Int16(Int16Filters {
                weights: pick(&filters.weights),
                channels: filters.channels.repeat(repeats),
                ..*filters
            }),
            Self::Float(_) | Self::Stored(_) => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub arithmetic: Arithmetic,
    pub outputs: usize,
    /// The weights of one output channel.
    pub depth: usize,
    /// The multiplier of an integer layer whose channels all have that one, and no bias.
    pub uniform: Option<Multiplier>,
}

/// The types of a layer's values, weights and sums.
#[derive(Clone, Copy, Debug)]
pub enum Arithmetic {
    Int8(Int8),
    Asymmetric(Asymmetric),
    Int4(Int4),
    Int16(Int16),
    Int16Wide(Int16Wide),
    Int16Weights(Int16Weights),
    Float32(Float),
    Hybrid(Hybrid),
}

impl Arithmetic {
    pub fn of(layer: &Weighted<'_>) -> Result<Self, Problem> {
        if layer.input.dtype == DType::Float32 {
            let (min, max) = layer.activation.float_range();
            let float = Float { min, max };
            return Ok(if layer.is_hybrid() {
                Self::Hybrid(Hybrid { float })
            } else {
                Self::Float32(float)
            });
        }
        let output = layer.activation.output_range(layer.output)?;
        let int8 = Int8 { input_zero_point: layer.input.zero_point()?, output };
        Ok(match (layer.input.dtype, layer.weights.dtype, layer.weight_zero_point()?) {
            (DType::Int8, DType::Int4, _) => Self::Int4(Int4 { int8 }),
            (DType::Int8, _, 0) => Self::Int8(int8),
            (DType::Int8, _, weight_zero_point) => {
                Self::Asymmetric(Asymmetric { int8, weight_zero_point })
            }
            (_, DType::Int16, _) => Self::Int16Weights(Int16Weights { wide: Int16Wide { output } }),
            _ if layer.is_wide() => Self::Int16Wide(Int16Wide { output }),
            _ => Self::Int16(Int16 { output }),
        })
    }

    /// The bytes of an output element.
    pub fn size(&self) -> usize {
        match self {
            Self::Int8(_) | Self::Asymmetric(_) | Self::Int4(_) => 1,
            Self::Int16(_) | Self::Int16Wide(_) | Self::Int16Weights(_) => 2,
            Self::Float32(_) | Self::Hybrid(_) => 4,
        }
    }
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
    /// The numbers of a layer, if it is int8 with constants that suit the tuned kernels.
    pub fn of(layer: &Weighted<'_>) -> Option<Self> {
        let mut weights = match (layer.input.dtype, layer.weights.dtype) {
            (DType::Int8, DType::Int8) => layer.weights.values::<i8>().ok()?,
            (DType::Int8, DType::Int4) => {
                let bytes = layer.weights.values::<i8>().ok()?.into_iter();
                let nibbles = bytes.flat_map(|byte| [byte << 4 >> 4, byte >> 4]);
                nibbles.take(layer.weights.elements()).collect()
            }
            _ => return None,
        };
        let zero_point = layer.weight_zero_point().ok()?;
        if zero_point != 0 {
            let centred = |&weight: &i8| i8::try_from(i32::from(weight) - zero_point).ok();
            weights = weights.iter().map(centred).collect::<Option<_>>()?;
        }
        let filters = Self {
            weights: by_channel(layer, weights),
            channels: channels(layer.biases()?, layer.multipliers().ok()?),
            input_zero_point: layer.input.zero_point().ok()?,
            output: layer.activation.output_range(layer.output).ok()?,
        };
        (!filters.overflows()).then_some(filters)
    }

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
        let (negative, positive) = weight_sums(self.row(channel));
        let zero_point = i64::from(self.input_zero_point);
        let (low, high) = (-128 - zero_point, 127 - zero_point);
        let bias = i64::from(self.channels[channel].bias);
        (bias + positive * low + negative * high, bias + positive * high + negative * low)
    }

    /// Whether rescaling can overflow 32 bits, where only the general kernels saturate.
    fn overflows(&self) -> bool {
        self.channels.iter().enumerate().any(|(index, channel)| {
            let room = (i64::from(i32::MAX) - 256) >> channel.multiplier.shift().max(0);
            channel.multiplier.shift() >= 0 && {
                let (least, greatest) = self.sum_range(index);
                (-least).max(greatest) > room
            }
        })
    }

    /// The output for an accumulator that includes its bias.
    pub fn requantize(&self, channel: usize, sum: i32) -> i8 {
        self.output.apply(self.channels[channel].multiplier.apply(sum)) as i8
    }
}

/// The constants of a float32 layer.
#[derive(Clone, Debug)]
pub struct FloatFilters {
    /// In the order of [`Filters::weights`].
    pub weights: Vec<f32>,
    /// One for each output channel; there is at least one.
    pub biases: Vec<f32>,
    pub range: Float,
}

impl FloatFilters {
    fn of(layer: &Weighted<'_>) -> Option<Self> {
        let biases = layer.bias.map_or(Ok(vec![0.0; layer.channel_count()]), |bias| bias.values());
        let (min, max) = layer.activation.float_range();
        let weights = by_channel(layer, layer.weights.values().ok()?);
        Some(Self { weights, biases: biases.ok()?, range: Float { min, max } })
    }
}

/// Whether the output channels are the weights' last axis.
fn is_transposed(layer: &Weighted<'_>) -> bool {
    layer.axis + 1 == layer.weights.rank()
}

/// The `weights` of `layer`, with a row for each output channel.
pub(super) fn by_channel<W: Copy>(layer: &Weighted<'_>, weights: Vec<W>) -> Vec<W> {
    if !is_transposed(layer) {
        return weights;
    }
    let count = layer.channel_count();
    (0..count).flat_map(|channel| weights[channel..].iter().step_by(count)).copied().collect()
}

/// The sum of the negative `weights`, and of the positive ones.
pub(super) fn weight_sums(weights: &[i8]) -> (i64, i64) {
    let mut sums = [0; 2];
    for &weight in weights {
        sums[usize::from(weight > 0)] += i64::from(weight);
    }
    (sums[0], sums[1])
}

/// Moves the input's zero point into the bias of `weights`.
pub fn fold_zero_point(bias: i32, weights: &[i8], zero_point: i32) -> i32 {
    let sum = weights.iter().fold(0i32, |sum, &weight| sum.wrapping_add(weight.into()));
    bias.wrapping_sub(sum.wrapping_mul(zero_point))
}

/// The constants of output channels with 32-bit sums.
pub fn channels(biases: Vec<i64>, multipliers: Vec<Multiplier>) -> Vec<Channel> {
    let channel = |(bias, multiplier)| Channel { bias: bias as i32, multiplier };
    biases.into_iter().zip(multipliers).map(channel).collect()
}
