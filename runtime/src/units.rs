// Without `fixed`, nothing reads the scale in its integer form.
#![cfg_attr(not(feature = "fixed"), allow(dead_code))]

use core::marker::PhantomData;

use dunnock_core::{Affine, Element};
#[cfg(feature = "fixed")]
use fixed::traits::Fixed;

/// Converts between real values and the integers `T` of a quantized tensor.
///
/// A generated module has one for each input and output with a single scale, such as
/// `INPUT_UNITS`. The `_fixed` methods link no floating-point code, for cores without an FPU.
///
/// ```
/// use dunnock::fixed::types::I16F16;
/// use dunnock::{Affine, Units};
///
/// const CELSIUS: Units<i8> = Units::new(Affine::new(0.25, -20));
/// const ROOM: i8 = CELSIUS.quantize(21.5);
/// assert_eq!(ROOM, 66);
/// assert_eq!(CELSIUS.quantize(1000.0), i8::MAX);
/// assert_eq!(CELSIUS.quantize_fixed(I16F16::lit("21.5")), 66);
/// assert_eq!(CELSIUS.dequantize_fixed::<I16F16>(66), 21.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units<T> {
    affine: Affine,
    /// The scale is exactly `mantissa * 2^exponent`, with bit 23 of the mantissa set.
    mantissa: u32,
    exponent: i32,
    /// `2^RECIPROCAL_BITS / mantissa`, rounded up so that exact ties still round away from zero.
    reciprocal: u32,
    integer: PhantomData<T>,
}

const RECIPROCAL_BITS: i32 = 54;

impl<T: Integer> Units<T> {
    /// The conversions for a map with a positive, finite scale.
    pub const fn new(affine: Affine) -> Self {
        let bits = affine.scale.to_bits();
        let (biased, fraction) = ((bits >> 23 & 0xFF) as i32, bits & 0x7F_FFFF);
        let (mantissa, exponent) = match biased {
            0 => {
                let shift = fraction.leading_zeros().wrapping_sub(8);
                (fraction.wrapping_shl(shift), (-149i32).wrapping_sub_unsigned(shift))
            }
            _ => (fraction, biased.wrapping_sub(150)),
        };
        let mantissa = mantissa | 1 << 23;
        let reciprocal = match ((1u64 << RECIPROCAL_BITS) - 1).checked_div(mantissa as u64) {
            Some(below) => (below as u32).wrapping_add(1),
            None => 0,
        };
        Self { affine, mantissa, exponent, reciprocal, integer: PhantomData }
    }

    /// The scale and the zero point.
    pub const fn affine(&self) -> Affine {
        self.affine
    }

    /// The integer nearest to `real`, as the QUANTIZE operator gives it: ties go away from zero,
    /// values out of range saturate, and NaN gives the zero point.
    pub const fn quantize(&self, real: f32) -> T {
        let wide = self.affine.quantize(real);
        let word = [if wide < T::LEAST {
            T::LEAST
        } else if wide > T::GREATEST {
            T::GREATEST
        } else {
            wide
        }];
        // A `const fn` can call no trait's method, so the cast takes the word's low part.
        match bytemuck::must_cast_slice(&word) {
            [.., low] if cfg!(target_endian = "big") => *low,
            [low, ..] => *low,
            [] => T::ZERO,
        }
    }

    /// The real value of `integer`, as the DEQUANTIZE operator gives it.
    pub fn dequantize(&self, integer: T) -> f32 {
        self.affine.scale * i32::saturate(self.steps(integer)) as f32
    }

    /// The integer nearest to `real`, saturating. The quotient is good to one part in 2^30, so only
    /// a value that close below a tie can go to the farther neighbour.
    #[cfg(feature = "fixed")]
    pub fn quantize_fixed<F: Fixed<Bits: Integer>>(&self, real: F) -> T {
        let power =
            RECIPROCAL_BITS.wrapping_add(self.exponent).wrapping_add_unsigned(F::FRAC_NBITS);
        let steps = scale(real.to_bits().into(), self.reciprocal, power.wrapping_neg());
        T::saturate(steps.saturating_add(self.affine.zero_point.into()))
    }

    /// The number of type `F` that is nearest to the real value of `integer`, saturating.
    #[cfg(feature = "fixed")]
    pub fn dequantize_fixed<F: Fixed<Bits: Integer>>(&self, integer: T) -> F {
        let power = self.exponent.wrapping_add_unsigned(F::FRAC_NBITS);
        F::from_bits(F::Bits::saturate(scale(self.steps(integer), self.mantissa, power)))
    }

    fn steps(&self, integer: T) -> i64 {
        integer.into().wrapping_sub(self.affine.zero_point.into())
    }
}

/// `value * factor * 2^power` with ties away from zero, or any value past 32 bits if it is that
/// large. The product must fit in 64 bits.
fn scale(value: i64, factor: u32, power: i32) -> i64 {
    const BEYOND: u64 = 1 << 34;
    let product = value.unsigned_abs().wrapping_mul(factor.into());
    let shift = power.unsigned_abs();
    let magnitude = match power {
        ..0 => product.unbounded_shr(shift.wrapping_sub(1)).wrapping_add(1) >> 1,
        _ if product == 0 => 0,
        _ if shift >= product.leading_zeros() => BEYOND,
        _ => product.wrapping_shl(shift),
    };
    let magnitude = magnitude.min(BEYOND) as i64;
    if value < 0 { magnitude.wrapping_neg() } else { magnitude }
}

#[cfg(feature = "defmt")]
impl<T> defmt::Format for Units<T> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Units({})", self.affine);
    }
}

/// An integer type of at most 32 bits: a quantized element, or the bits of a fixed-point number.
pub trait Integer: Element + bytemuck::Pod + Into<i64> {
    #[doc(hidden)]
    const ZERO: Self;
    /// The part of the type's range that an `i32` can hold.
    #[doc(hidden)]
    const LEAST: i32;
    #[doc(hidden)]
    const GREATEST: i32;

    #[doc(hidden)]
    fn saturate(value: i64) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            const ZERO: Self = 0;
            const LEAST: i32 = Self::MIN as i32;
            const GREATEST: i32 = if Self::BITS < 32 { Self::MAX as i32 } else { i32::MAX };

            #[inline]
            fn saturate(value: i64) -> Self {
                Self::try_from(value).unwrap_or(if value < 0 { Self::MIN } else { Self::MAX })
            }
        }
    )*};
}
integers!(i8, i16, i32, u8, u16, u32);

#[cfg(test)]
mod tests {
    use fixed::types::{I8F8, I16F16, I32F0, U0F32, U1F7};

    use super::*;

    const SCALES: [f32; 9] = [1e-42, 1e-9, 1.0 / 255.0, 0.0123, 0.25, 1.0, 3.0, 777.7, 3e30];

    #[test]
    fn fixed_inputs_land_on_the_nearest_integer() {
        for scale in SCALES {
            let units = Units::<i16>::new(Affine::new(scale, -7));
            let small = (-3000..3000).map(|bits| bits * 37);
            for bits in small.chain((i32::MIN..=i32::MAX).step_by(999_983)) {
                let exact = f64::from(bits) / 65536.0 / f64::from(scale) - 7.0;
                let got = f64::from(units.quantize_fixed(I16F16::from_bits(bits)));
                let error = (got - exact.clamp(-32768.0, 32767.0)).abs();
                assert!(error <= 0.5001, "{bits} at scale {scale} is off by {error}");
            }
        }
    }

    #[test]
    fn fixed_outputs_are_the_nearest_number() {
        for scale in SCALES {
            let units = Units::<i8>::new(Affine::new(scale, 5));
            for integer in i8::MIN..=i8::MAX {
                let exact = (f64::from(integer) - 5.0) * f64::from(scale);
                let (wide, narrow) = ((exact * 65536.0).round(), (exact * 128.0).round());
                assert_eq!(units.dequantize_fixed::<I16F16>(integer).to_bits(), wide as i32);
                assert_eq!(units.dequantize_fixed::<U1F7>(integer).to_bits(), narrow as u8);
            }
        }
    }

    #[test]
    fn ties_go_away_from_zero_in_both_forms() {
        let threes = Units::<i8>::new(Affine::new(3.0, 0));
        for (real, integer) in [(1.5, 1), (-1.5, -1), (4.5, 2), (-100.5, -34)] {
            assert_eq!(threes.quantize(real), integer);
            assert_eq!(threes.quantize_fixed(I8F8::from_num(real)), integer);
        }
    }

    #[test]
    fn a_constant_is_rounded_and_saturated_in_every_type() {
        const fn ends<T: Integer>() -> [T; 3] {
            let units = Units::new(Affine::new(0.5, 3));
            [units.quantize(-1e20), units.quantize(0.25), units.quantize(1e20)]
        }
        assert_eq!(const { ends::<i8>() }, [i8::MIN, 4, i8::MAX]);
        assert_eq!(const { ends::<u8>() }, [0, 4, u8::MAX]);
        assert_eq!(const { ends::<i16>() }, [i16::MIN, 4, i16::MAX]);
        assert_eq!(const { ends::<u16>() }, [0, 4, u16::MAX]);
        assert_eq!(const { ends::<i32>() }, [i32::MIN + 3, 4, i32::MAX]);
        assert_eq!(const { ends::<u32>() }, [0, 4, i32::MAX as u32]);
    }

    #[test]
    fn the_widest_values_saturate() {
        let units = Units::<u8>::new(Affine::new(1.0 / 256.0, 0));
        assert_eq!([I32F0::MIN, I32F0::MAX].map(|real| units.quantize_fixed(real)), [0, 255]);
        assert_eq!(units.quantize_fixed(U0F32::MAX), 255);
        assert_eq!(
            [f32::NEG_INFINITY, f32::NAN, 2.0].map(|real| units.quantize(real)),
            [0, 0, 255]
        );
        assert_eq!(units.dequantize(64), 0.25);
    }
}
