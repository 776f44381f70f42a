//! An output's values as reals, and a real as a bound on them.

use dunnock_core::{Affine, Element, Fault, Quantization, View};

/// The type of a detector's output: `i8`, `u8`, `i16` or `f32`.
pub trait Score: Element + PartialOrd {
    #[doc(hidden)]
    const IS_FLOAT: bool = false;

    #[doc(hidden)]
    fn real(self, affine: Affine) -> f32;

    /// A value that all those which stand for `real` or more are at least, whatever was rounded.
    #[doc(hidden)]
    fn bound(real: f32, affine: Affine) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Score for $type {
            #[inline]
            fn real(self, affine: Affine) -> f32 {
                affine.dequantize(self.into())
            }

            fn bound(real: f32, affine: Affine) -> Self {
                affine.quantize(real).clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }
        }
    )*};
}
integers!(i8, u8, i16);

impl Score for f32 {
    const IS_FLOAT: bool = true;

    #[inline]
    fn real(self, _: Affine) -> f32 {
        self
    }

    fn bound(real: f32, _: Affine) -> Self {
        real
    }
}

/// The map of an output's values.
pub fn affine<T: Score>(output: &View<'_, T>) -> Result<Affine, Fault> {
    match output.info().quantization {
        _ if T::IS_FLOAT => Ok(Affine::new(1.0, 0)),
        Quantization::PerTensor(affine) => Ok(affine),
        _ => Err(Fault::Quantization),
    }
}
