//! Conversion between element types, which ignores quantization. To apply a scale and a zero point, see
//! [`quantize`](crate::quantize).

use dunnock_core::{Element, Fault, View, ViewMut, bf16, f16};

use crate::general::elementwise::Unary;

/// How a value becomes an [`f16`](struct@f16) or a [`bf16`] that cannot hold it exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Rounding {
    /// To the nearest value, with ties to even. A value beyond the range becomes infinite.
    /// This is what a model's CAST operator does.
    #[default]
    Nearest,
    /// Towards zero. A finite value beyond the range becomes the largest finite one.
    Truncate,
}

/// Converts each element of `input` to the type of `output`, ignoring quantization. For values that
/// stand for real numbers, see [`quantize`](crate::quantize).
///
/// | From | To | Result |
/// |---|---|---|
/// | `bool` | any number | 0 or 1 |
/// | any number | `bool` | `true` unless it is zero; NaN gives `true` |
/// | integer | integer | Wraps: 200 as `i8` is -56 |
/// | float | integer | Rounds towards zero and saturates; NaN gives 0 |
/// | any number | `f32` | The nearest value |
/// | any number | `f16`, `bf16` | The nearest `f32`, narrowed by `rounding`; NaN stays NaN |
///
/// # Errors
///
/// [`Fault::Shape`] if the shapes differ.
///
/// ```
/// use dunnock_core::{DType, TensorInfo, View, ViewMut, bf16};
/// use dunnock_kernels::cast::{Rounding, cast};
///
/// const WIDE: TensorInfo = TensorInfo::new("wide", DType::Float32, &[3]);
/// const NARROW: TensorInfo = TensorInfo::new("narrow", DType::Bfloat16, &[3]);
///
/// let wide = View::new(&WIDE, &[1.0f32, 1.007, -259.9])?;
/// let mut narrow = [bf16::ZERO; 3];
///
/// cast(wide, ViewMut::new(&NARROW, &mut narrow)?, Rounding::Nearest)?;
/// assert_eq!(narrow.map(bf16::to_f32), [1.0, 1.0078125, -260.0]);
///
/// cast(wide, ViewMut::new(&NARROW, &mut narrow)?, Rounding::Truncate)?;
/// assert_eq!(narrow.map(bf16::to_f32), [1.0, 1.0, -258.0]);
/// # Ok::<(), dunnock_core::Fault>(())
/// ```
pub fn cast<I: Castable, O: Castable>(
    input: View<'_, I>,
    mut output: ViewMut<'_, O>,
    rounding: Rounding,
) -> Result<(), Fault> {
    if input.info().shape != output.info().shape {
        return Err(Fault::Shape);
    }
    for (slot, value) in output.values_mut().iter_mut().zip(input.values()) {
        *slot = O::narrow(value.widen(), rounding);
    }
    Ok(())
}

/// A type that [`cast`] converts from and to, which every [`Element`] is.
pub trait Castable: Element {
    #[doc(hidden)]
    fn widen(self) -> Wide;
    #[doc(hidden)]
    fn narrow(value: Wide, rounding: Rounding) -> Self;
}

/// Any element, exactly. Once inlined, a conversion through this is a direct one.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Wide {
    /// An integer or a flag.
    Integer(i64),
    /// A float.
    Float(f32),
}

macro_rules! primitives {
    ($($type:ty: $variant:ident),*) => {$(
        impl Castable for $type {
            #[inline(always)]
            fn widen(self) -> Wide {
                Wide::$variant(self.into())
            }

            #[inline(always)]
            fn narrow(value: Wide, _: Rounding) -> Self {
                match value {
                    Wide::Integer(integer) => integer as Self,
                    Wide::Float(float) => float as Self,
                }
            }
        }
    )*};
}
primitives!(
    i8: Integer, i16: Integer, i32: Integer, i64: Integer, u8: Integer, u16: Integer, u32: Integer,
    f32: Float
);

macro_rules! halves {
    ($($type:ty),*) => {$(
        impl Castable for $type {
            #[inline]
            fn widen(self) -> Wide {
                Wide::Float(self.to_f32())
            }

            #[inline]
            fn narrow(value: Wide, rounding: Rounding) -> Self {
                let float = f32::narrow(value, rounding);
                let nearest = Self::from_f32(float);
                let too_far = rounding == Rounding::Truncate && nearest.to_f32().abs() > float.abs();
                // Below its sign, a float's bits count up with its magnitude.
                Self::from_bits(nearest.to_bits().wrapping_sub(too_far.into()))
            }
        }
    )*};
}
halves!(f16, bf16);

impl Castable for bool {
    #[inline(always)]
    fn widen(self) -> Wide {
        Wide::Integer(self.into())
    }

    #[inline(always)]
    fn narrow(value: Wide, _: Rounding) -> Self {
        match value {
            Wide::Integer(integer) => integer != 0,
            Wide::Float(float) => float != 0.0,
        }
    }
}

/// The CAST operator to any type but `bool`. A flag as its input is a `u8`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Convert {}

impl<I: Castable, O: Castable> Unary<I, O> for Convert {
    #[inline(always)]
    fn apply(&self, value: I) -> O {
        O::narrow(value.widen(), Rounding::Nearest)
    }
}

/// The CAST operator to `bool`, or LOGICAL_NOT.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct ToFlag {
    /// The flag that zero gives; all else gives the other.
    pub zero: bool,
}

impl<I: Castable> Unary<I, u8> for ToFlag {
    #[inline(always)]
    fn apply(&self, value: I) -> u8 {
        u8::from(bool::narrow(value.widen(), Rounding::Nearest) != self.zero)
    }
}

#[cfg(test)]
mod tests {
    use dunnock_core::{DType, TensorInfo};

    use super::*;

    fn convert<I: Castable, O: Castable>(value: I, rounding: Rounding) -> O {
        O::narrow(value.widen(), rounding)
    }

    #[test]
    fn integers_wrap_and_floats_saturate() {
        assert_eq!(convert::<_, i8>(200, Rounding::Nearest), -56);
        assert_eq!(convert::<_, u32>(-1i8, Rounding::Nearest), u32::MAX);
        let floats = [-1.9, 200.0, f32::NEG_INFINITY, f32::NAN];
        let bytes = floats.map(|float| convert::<_, i8>(float, Rounding::Nearest));
        assert_eq!(bytes, [-1, 127, -128, 0]);
        let flags = [-0.0, 0.5, f32::NAN].map(|float| convert::<_, bool>(float, Rounding::Nearest));
        assert_eq!(flags, [false, true, true]);
    }

    #[test]
    fn truncating_to_bf16_keeps_the_upper_half() {
        for bits in (0..=u32::MAX).step_by(65_521).filter(|&bits| !f32::from_bits(bits).is_nan()) {
            let narrow: bf16 = convert(f32::from_bits(bits), Rounding::Truncate);
            assert_eq!(u32::from(narrow.to_bits()), bits >> 16);
        }
        assert!(convert::<_, bf16>(f32::from_bits(0x7F80_0001), Rounding::Truncate).is_nan());
    }

    #[test]
    fn only_rounding_overflows_f16() {
        let floats = [1e9, f32::NEG_INFINITY, 2051.0, 5e-8];
        let narrow = |rounding| floats.map(|float| convert::<_, f16>(float, rounding).to_f32());
        let least = f16::MIN_POSITIVE_SUBNORMAL.to_f32();
        assert_eq!(narrow(Rounding::Nearest), [f32::INFINITY, f32::NEG_INFINITY, 2052.0, least]);
        assert_eq!(narrow(Rounding::Truncate), [65504.0, f32::NEG_INFINITY, 2050.0, 0.0]);
    }

    #[test]
    fn shapes_must_agree() {
        const WIDE: TensorInfo = TensorInfo::new("wide", DType::Int8, &[1, 2]);
        const TALL: TensorInfo = TensorInfo::new("tall", DType::Bool, &[2, 1]);
        let mut flags = [false; 2];
        let (input, output) = (View::new(&WIDE, &[1i8, 2]), ViewMut::new(&TALL, &mut flags));
        assert_eq!(cast(input.unwrap(), output.unwrap(), Rounding::Nearest), Err(Fault::Shape));
    }
}
