//! The numbers of a layer with int16 values and int8 weights, and what can be proved about its sums.

use std::marker::PhantomData;

use dunnock_core::{DType, Multiplier};
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::general::recurrent::{GateRescale, RescaleOnce};
use dunnock_kernels::general::weighted::Channel;
use dunnock_kernels::tuned::rescale::{Line, WideLine};

use super::numbers::{by_channel, weight_sums};
use crate::ir::weighted::Weighted;
use crate::task::literal;

literal!(general::weighted::Channel { bias, multiplier });
literal!(tuned::rescale::Line { bias, factor, offset, shift });
literal!(tuned::rescale::WideLine { offset, factor, shift });

/// The kernel `$kernel` with the bytes of the cheapest rescalers that are exact for `$filters`, if any
/// are. `$rescaler` is the marker of their type, and `$narrow` says whether the sums fit a word.
macro_rules! with_rescalers {
    ($filters:expr, $narrow:expr, |$rescaler:ident| $kernel:expr) => {{
        macro_rules! with {
            ($rescalers:expr) => {
                $rescalers.map(|rescalers| {
                    let $rescaler = $crate::select::int16::marker(&rescalers);
                    let kernel: std::rc::Rc<dyn $crate::task::Kernel> = std::rc::Rc::new($kernel);
                    (kernel, bytemuck::cast_slice::<_, u8>(&rescalers).to_vec())
                })
            };
        }
        with!($filters.narrow_channels())
            .or_else(|| with!($filters.lines().filter(|_| $narrow)))
            .or_else(|| with!($filters.wide_lines()))
    }};
}
pub(super) use with_rescalers;

pub(super) fn marker<R>(_: &[R]) -> PhantomData<R> {
    PhantomData
}

/// The weights and quantization of an int16 convolution, depthwise or dense layer.
///
/// Output `c` is [`requantize`](Self::requantize) of `bias + sum(x * w)`, over the taps inside the
/// input. Neither the input nor the output has a zero point.
#[derive(Clone, Debug)]
pub struct Int16Filters {
    /// In the order of [`Filters::weights`](super::Filters::weights). Any value occurs.
    pub weights: Vec<i8>,
    /// One for each output channel; there is at least one.
    pub channels: Vec<Int16Channel>,
    pub rounding: Rounding,
    pub output: OutputRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int16Channel {
    pub bias: i64,
    pub multiplier: Multiplier,
}

/// How a sum is rescaled. The type of the model's bias decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// A 64-bit sum and [`Multiplier::apply_wide`], which is what converters write by default.
    Once,
    /// A sum that wraps at 32 bits and [`Multiplier::apply`], as in an int8 layer.
    Twice,
}

impl Int16Channel {
    /// [`Rounding::Once`] is `(sum * factor + 2^(right - 1)) >> right` in 64 bits, cut to 32. This is
    /// that `factor`, which fits an `i16`, and `right`, which is 1 to 46.
    pub fn factor_and_shift(&self) -> (i32, u32) {
        let factor = self.multiplier.bits().saturating_add(1 << 15) >> 16;
        (factor, (15 - self.multiplier.shift()) as u32)
    }
}

impl Int16Filters {
    /// The numbers of a layer, if it is int16 with constant int8 weights and a constant bias.
    pub fn of(layer: &Weighted<'_>) -> Option<Self> {
        let suits = [layer.input.dtype, layer.weights.dtype] == [DType::Int16, DType::Int8];
        let weights = suits.then(|| layer.weights.values::<i8>())?.ok()?;
        let channels = layer.biases()?.into_iter().zip(layer.multipliers().ok()?);
        let filters = Self {
            weights: by_channel(layer, weights),
            channels: channels
                .map(|(bias, multiplier)| Int16Channel { bias, multiplier })
                .collect(),
            rounding: if layer.is_wide() { Rounding::Once } else { Rounding::Twice },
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

    /// The least and greatest accumulator, bias included, over all inputs.
    pub fn sum_range(&self, channel: usize) -> (i64, i64) {
        let ((least, greatest), bias) =
            (product_range(self.row(channel)), self.channels[channel].bias);
        (bias.saturating_add(least), bias.saturating_add(greatest))
    }

    /// Whether rescaling can overflow 32 bits, where only the general kernels saturate.
    fn overflows(&self) -> bool {
        self.channels.iter().enumerate().any(|(index, channel)| {
            let ((least, greatest), shift) = (self.sum_range(index), channel.multiplier.shift());
            let size = least.saturating_neg().max(greatest);
            match self.rounding {
                Rounding::Once => size > 1 << (30 - shift).clamp(0, 46),
                Rounding::Twice => shift > 0 && size > i64::from(i32::MAX) >> shift,
            }
        })
    }

    /// Whether one wrapping 32-bit accumulator, started at the bias, is exact for every channel.
    pub fn sums_fit_words(&self) -> bool {
        self.rounding == Rounding::Twice
            || (0..self.channels.len()).all(|channel| fits_word(self.sum_range(channel)))
    }

    /// The channels, if the layer rounds twice.
    pub fn narrow_channels(&self) -> Option<Vec<Channel>> {
        let channel =
            |it: &Int16Channel| Channel { bias: it.bias as i32, multiplier: it.multiplier };
        (self.rounding == Rounding::Twice).then(|| self.channels.iter().map(channel).collect())
    }

    /// The channels of a layer that rounds once, for sums that fit a word, unless a multiplier is
    /// negative or a quarter or more.
    pub fn lines(&self) -> Option<Vec<Line>> {
        let line = |channel: &Int16Channel| {
            let RescaleOnce { factor, offset, shift } = RescaleOnce::new(channel.multiplier, 0)?;
            Some(Line { bias: channel.bias as i32, factor, offset, shift })
        };
        self.channels.iter().map(line).collect()
    }

    /// The same for any sums, and for multipliers up to a half.
    pub fn wide_lines(&self) -> Option<Vec<WideLine>> {
        let line = |channel: &Int16Channel| {
            let (factor @ 0.., right @ 16..) = channel.factor_and_shift() else { return None };
            let (left, shift) = (32u32.saturating_sub(right), right.saturating_sub(32));
            let offset = (channel.bias * i64::from(factor) + (1 << (right - 1))) << left;
            Some(WideLine {
                offset: [offset as u32, (offset >> 32) as u32],
                factor: (factor as u32) << left,
                shift,
            })
        };
        self.channels.iter().map(line).collect()
    }

    /// For each channel, the `m` for which `(sum * m + 2^31) >> 32` is the output before its clamp:
    /// one SMMULR or VRMULH. `None` unless the sums fit words, round once and shift right by 1 to
    /// 17 bits.
    pub fn high_word_factors(&self) -> Option<Vec<i32>> {
        let factor = |channel: &Int16Channel| match channel.factor_and_shift() {
            (0, _) => Some(0),
            (factor, right @ 16..=32) => Some(factor << (32 - right)),
            _ => None,
        };
        (self.rounding == Rounding::Once && self.sums_fit_words())
            .then(|| self.channels.iter().map(factor).collect::<Option<_>>())?
    }
}

/// The least and greatest sum of the products of `weights` with int16 values.
fn product_range(weights: &[i8]) -> (i64, i64) {
    let (negative, positive) = weight_sums(weights);
    (32767 * negative - 32768 * positive, 32767 * positive - 32768 * negative)
}

fn fits_word((least, greatest): (i64, i64)) -> bool {
    i32::try_from(least).is_ok() && i32::try_from(greatest).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_channel(weights: Vec<i8>, bias: i64, multiplier: Multiplier) -> Int16Filters {
        let output = OutputRange { zero_point: 0, min: -32768, max: 32767 };
        let channels = vec![Int16Channel { bias, multiplier }];
        Int16Filters { weights, channels, rounding: Rounding::Once, output }
    }

    #[test]
    fn sums_fit_words_up_to_the_last_that_does() {
        let filters =
            |depth, bias| one_channel(vec![-128; depth], bias, Multiplier::from_real(0.1));
        assert!(filters(511, (1 << 22) - 1).sums_fit_words());
        assert!(!filters(511, 1 << 22).sums_fit_words() && !filters(512, 0).sums_fit_words());
    }

    #[test]
    fn the_high_word_rounds_as_the_wide_multiplier_does() {
        for shift in -19..2 {
            for bits in [1 << 30, 0x5555_5555, i32::MAX, i32::MIN] {
                let multiplier = Multiplier::from_bits(bits, shift);
                let factors = one_channel(vec![1], 0, multiplier).high_word_factors();
                assert_eq!(factors.is_some(), (-17..0).contains(&shift));
                let Some(&[factor]) = factors.as_deref() else { continue };
                for sum in (-70_000..70_000).step_by(64).chain([i32::MIN, i32::MAX]).map(i64::from)
                {
                    let high = (sum * i64::from(factor) + (1 << 31)) >> 32;
                    assert_eq!(high as i32, multiplier.apply_wide(sum), "{sum} by {multiplier:?}");
                }
            }
        }
    }
}
