//! Functions of one quantized value. For int8 the compiler runs them once into a table.

use core::ops::Range;

use dunnock_core::{Affine, Fault, Multiplier};

use super::{Integer, Row, Unary};
use crate::base::{Layer, Operands, OutputRange};
use crate::math::{logistic_q15, tanh_q15};

/// From a real value to the nearest integer of at most 16 bits, with ties away from zero.
/// NaN gives the zero point.
#[derive(Clone, Copy, Debug)]
pub struct Quantize {
    /// The output's quantization.
    pub output: Affine,
}

impl<O: Integer> Unary<f32, O> for Quantize {
    #[inline(always)]
    fn apply(&self, value: f32) -> O {
        // Cutting to whole halves keeps all that decides the rounding, and needs no `round`.
        // The scale is halved because LLVM miscompiles a doubling before the cast when it vectorizes
        // for Helium: it makes a fixed-point conversion with the wrong number of fraction bits.
        let halves = (value / (0.5 * self.output.scale)) as i32;
        let rounded = (halves >> 1).wrapping_add(halves & 1 & !(halves >> 31));
        O::saturate(rounded.wrapping_add(self.output.zero_point))
    }
}

/// [`Quantize`] to a byte. It multiplies, and divides only where that comes too near a tie to tell.
#[derive(Clone, Copy, Debug)]
pub struct QuantizeByte {
    /// What it equals.
    pub exact: Quantize,
    /// The nearest float to `2^BITS` over the scale.
    pub inverse: f32,
}

impl QuantizeByte {
    /// The fraction bits of the product. Within a byte's range it is off by less than one of them.
    const BITS: u32 = 12;

    /// `None` for a scale so extreme that its inverse loses bits.
    pub fn new(exact: Quantize) -> Option<Self> {
        let inverse = (1 << Self::BITS) as f32 / exact.output.scale;
        (inverse.is_normal() && (0.5 * exact.output.scale).is_normal())
            .then_some(Self { exact, inverse })
    }

    #[cold]
    #[inline(never)]
    fn divide<O: Integer>(&self, value: f32) -> O {
        self.exact.apply(value)
    }
}

impl<O: Integer> Unary<f32, O> for QuantizeByte {
    #[inline(always)]
    fn apply(&self, value: f32) -> O {
        // Two units either side of a tie come out as 0 to 4.
        let raised = ((value * self.inverse) as i32).saturating_add((1 << (Self::BITS - 1)) + 2);
        if raised & ((1 << Self::BITS) - 8) == 0 {
            return self.divide(value);
        }
        O::saturate((raised >> Self::BITS).wrapping_add(self.exact.output.zero_point))
    }
}

/// From an integer to its real value.
#[derive(Clone, Copy, Debug)]
pub struct Dequantize {
    /// The input's quantization.
    pub input: Affine,
}

impl<I: Integer> Unary<I, f32> for Dequantize {
    #[inline(always)]
    fn apply(&self, value: I) -> f32 {
        self.input.scale * value.centre(self.input.zero_point) as f32
    }
}

/// From one quantization to another, which with a narrower range is also every ReLU.
#[derive(Clone, Copy, Debug)]
pub struct Rescale {
    /// The input's zero point.
    pub zero_point: i32,
    /// The input's scale over the output's.
    pub multiplier: Multiplier,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl<I: Integer, O: Integer> Unary<I, O> for Rescale {
    #[inline]
    fn apply(&self, value: I) -> O {
        O::wrap(self.output.apply(self.multiplier.apply(value.centre(self.zero_point))))
    }
}

/// The same from or to 32 bits, in enough bits that no step overflows.
#[derive(Clone, Copy, Debug)]
pub struct LongRescale {
    /// The numbers. The multiplier shifts left by at most 30.
    pub rescale: Rescale,
}

impl<I: Integer, O: Integer> Unary<I, O> for LongRescale {
    fn apply(&self, value: I) -> O {
        let Rescale { zero_point, multiplier, output } = self.rescale;
        let centred = i64::from(value.into()).wrapping_sub(zero_point.into());
        let product = centred.wrapping_mul(multiplier.bits().into());
        let (left, right) = (multiplier.shift().max(0), multiplier.shift().min(0).unsigned_abs());
        let high = product.wrapping_shr(30u32.wrapping_sub(left as u32)).wrapping_add(1) >> 1;
        let magnitude =
            ((high.unsigned_abs() << 1).wrapping_shr(right).wrapping_add(1) >> 1) as i64;
        let scaled = magnitude.wrapping_mul(high.signum()).wrapping_add(output.zero_point.into());
        O::wrap(scaled.max(output.min.into()).min(output.max.into()) as i32)
    }
}

/// Rescales a sum as if it had first been shifted left by 19 bits, as TFLM's ADD_N and CUMSUM do,
/// but in enough bits that it cannot overflow.
#[derive(Clone, Copy, Debug)]
pub struct WideRescale {
    /// From the shifted sum to the output; less than one.
    pub multiplier: Multiplier,
    /// The output's zero point.
    pub zero_point: i32,
}

impl Unary<i32, i8> for WideRescale {
    fn apply(&self, sum: i32) -> i8 {
        let product = i64::from(sum).wrapping_mul(self.multiplier.bits().into());
        let (high, shift) = (product.wrapping_add(1 << 11) >> 12, self.multiplier.shift());
        let halves = (high.unsigned_abs() << 1).wrapping_shr(shift.unsigned_abs());
        let magnitude = (halves.wrapping_add(1) >> 1).min(256) as i32;
        i8::saturate(magnitude.wrapping_mul(high.signum() as i32).wrapping_add(self.zero_point))
    }
}

/// The absolute value.
#[derive(Clone, Copy, Debug)]
pub struct Magnitude {
    /// What a value above the zero point goes through.
    pub rescale: Rescale,
}

impl<T: Integer> Unary<T> for Magnitude {
    #[inline]
    fn apply(&self, value: T) -> T {
        let Rescale { zero_point, multiplier, output } = self.rescale;
        T::wrap(output.apply(multiplier.apply(value.centre(zero_point).wrapping_abs())))
    }
}

/// A ReLU with a slope below zero.
#[derive(Clone, Copy, Debug)]
pub struct QuantizedLeakyRelu {
    /// What a value above the zero point goes through.
    pub rescale: Rescale,
    /// The magnitude of the multiplier below the zero point.
    pub slope: Multiplier,
    /// Its sign, which is applied after rounding.
    pub sign: i32,
}

impl<T: Integer> Unary<T> for QuantizedLeakyRelu {
    #[inline]
    fn apply(&self, value: T) -> T {
        let Rescale { zero_point, multiplier, output } = self.rescale;
        let centred = value.centre(zero_point);
        let (multiplier, sign) =
            if centred < 0 { (self.slope, self.sign) } else { (multiplier, 1) };
        T::wrap(output.apply(multiplier.apply(centred).wrapping_mul(sign)))
    }
}

macro_rules! sigmoids {
    ($($(#[$doc:meta])* $name:ident: $function:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            /// The input's scale in units of the function's argument, times `2^shift`.
            pub multiplier: i32,
            /// The fraction bits of the multiplier.
            pub shift: u32,
        }

        impl Unary<i16> for $name {
            #[inline]
            fn apply(&self, value: i16) -> i16 {
                $function(sigmoid_argument(value, self.multiplier, self.shift))
            }
        }
    )*};
}

sigmoids! {
    /// The int16 logistic function.
    Logistic16: logistic_q15;
    /// The int16 hyperbolic tangent.
    Tanh16: tanh_q15;
}

#[inline(always)]
fn sigmoid_argument(value: i16, multiplier: i32, shift: u32) -> i32 {
    let half = (1u32.wrapping_shl(shift) >> 1) as i32;
    i32::from(value).wrapping_mul(multiplier).wrapping_add(half).wrapping_shr(shift)
}

/// Any smooth int16 function, from the samples in input 1 that [`interpolate`] takes.
#[derive(Clone, Copy, Debug)]
pub struct Interpolate {}

impl Layer for Interpolate {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let samples = operands.input(1)?.first_chunk().ok_or(Fault::Buffer)?;
        Row::whole(operands)?.map(|value| interpolate(samples, value));
        Ok(())
    }
}

/// A function at `value`, given its samples at every 128th value from the least on.
#[inline]
pub fn interpolate(samples: &[i16; 513], value: i16) -> i16 {
    let index = usize::from((value as u16 ^ 0x8000) >> 7);
    let Some(&[low, high, ..]) = samples.get(index..) else { return 0 };
    let rise = i32::from(high.wrapping_sub(low)).wrapping_mul((value & 127).into());
    low.wrapping_add((rise.wrapping_add(64) >> 7) as i16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantizing_rounds_ties_away_saturates_and_takes_nan_as_zero() {
        let quantize = Quantize { output: Affine::new(0.5, 3) };
        let below_tie = 0.25f32.next_down();
        let reals = [-0.25, -below_tie, below_tie, 0.25, 1e30, f32::NEG_INFINITY, f32::NAN];
        let bytes: [i8; 7] = reals.map(|real| quantize.apply(real));
        assert_eq!(bytes, [2, 3, 3, 4, 127, -128, 3]);
    }

    #[test]
    fn multiplying_quantizes_as_dividing_does_around_every_tie() {
        for scale in [0.5, 0.003_921_569, 0.731, 1.3e-20, 7.7e25] {
            for zero_point in [-128, 3, 127] {
                let exact = Quantize { output: Affine::new(scale, zero_point) };
                let quick = QuantizeByte::new(exact).unwrap();
                let ties = (-260..260).map(|step| (step as f32 + 0.5) * scale);
                let near = ties.flat_map(|tie| {
                    let steps = (-40..40).flat_map(|step: i32| [step, step.pow(3)]);
                    steps.map(move |step| f32::from_bits(tie.to_bits().wrapping_add_signed(step)))
                });
                for real in near.chain([0.0, f32::MAX, f32::NEG_INFINITY, f32::NAN]) {
                    let [quick, exact]: [i8; 2] = [quick.apply(real), exact.apply(real)];
                    assert_eq!(quick, exact, "{real} at {scale}");
                }
            }
        }
    }

    #[test]
    fn wide_rescaling_equals_the_narrow_one_and_then_saturates() {
        let multiplier = Multiplier::from_real(0.0371 / f64::from(1 << 19));
        let wide = WideRescale { multiplier, zero_point: -5 };
        for sum in -4095..4096 {
            assert_eq!(wide.apply(sum), i8::saturate(multiplier.apply(sum << 19) - 5), "{sum}");
        }
        assert_eq!([wide.apply(i32::MIN), wide.apply(4096)], [-128, 127]);
    }
}
