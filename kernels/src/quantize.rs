//! From real values to quantized ones and back, and from one scale to another, with TFLM's bytes.
//!
//! The quantized tensors are int8, uint8 or int16, with one scale. Each function gives [`Fault::Shape`] if the
//! shapes differ, and [`Fault::Quantization`] if a scale is missing or not positive.
//!
//! ```
//! # use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
//! # const fn int8(shape: &'static [usize], scale: f32, zero_point: i32) -> TensorInfo<'static> {
//! #     TensorInfo::new("", DType::Int8, shape).quantized(Quantization::PerTensor(Affine::new(scale, zero_point)))
//! # }
//! use dunnock_kernels::checked;
//! use dunnock_kernels::quantize::{Requantize, dequantize, quantize};
//!
//! const REAL: TensorInfo = TensorInfo::new("real", DType::Float32, &[3]);
//! const FINE: TensorInfo = int8(&[3], 0.25, 0);
//! const COARSE: TensorInfo = int8(&[3], 1.0, 10);
//! const COARSEN: Requantize = checked!(Requantize::new(&FINE, &COARSE));
//!
//! let (mut fine, mut coarse, mut real) = ([0i8; 3], [0i8; 3], [0.0; 3]);
//! quantize(View::new(&REAL, &[-2.1, 0.9, 99.0])?, ViewMut::new(&FINE, &mut fine)?)?;
//! COARSEN.run(View::new(&FINE, &fine)?, ViewMut::new(&COARSE, &mut coarse)?)?;
//! dequantize(View::new(&COARSE, &coarse)?, ViewMut::new(&REAL, &mut real)?)?;
//! assert_eq!((fine, coarse, real), ([-8, 4, 127], [8, 11, 42], [-2.0, 1.0, 32.0]));
//! # Ok::<(), Fault>(())
//! ```

use dunnock_core::{Affine, DType, Double, Element, Fault, Mismatch, TensorInfo, View, ViewMut};

use crate::base::OutputRange;
use crate::descriptors::{attempt, expect, multiplier, require, same_shape, usable};
use crate::general::elementwise::{Dequantize, Integer, Quantize, Rescale, Unary};

/// The types of a quantized tensor: `i8`, `u8` and `i16`.
pub trait Quantized: Element + Integer {}

impl Quantized for i8 {}
impl Quantized for u8 {}
impl Quantized for i16 {}

/// Rounds each value to the nearest step, with ties away from zero, and saturates. NaN gives the zero point.
pub fn quantize<T: Quantized>(input: View<'_, f32>, output: ViewMut<'_, T>) -> Result<(), Fault> {
    let affine = Mismatch::unexplained(affine(output.info()))?;
    map(input, output, Quantize { output: affine })
}

/// Gives each value's real number.
pub fn dequantize<T: Quantized>(input: View<'_, T>, output: ViewMut<'_, f32>) -> Result<(), Fault> {
    map(input, output, Dequantize { input: Mismatch::unexplained(affine(input.info()))? })
}

/// A change of scale, zero point or type, checked and ready to run. It needs no floats.
#[derive(Clone, Copy, Debug)]
pub struct Requantize<'a> {
    tensors: [&'a TensorInfo<'a>; 2],
    rescale: Rescale,
}

impl<'a> Requantize<'a> {
    /// From the quantization of `input` to that of `output`.
    pub const fn new(input: &'a TensorInfo<'a>, output: &'a TensorInfo<'a>) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_new(input, output))
    }

    /// Rescales each value, and saturates.
    ///
    /// The views must have the shapes and quantization that the constructor was given, or this gives
    /// [`Fault::Shape`] or [`Fault::Quantization`].
    pub fn run<I: Quantized, O: Quantized>(
        &self,
        input: View<'_, I>,
        output: ViewMut<'_, O>,
    ) -> Result<(), Fault> {
        if [I::DTYPE, O::DTYPE] != self.tensors.map(|tensor| tensor.dtype) {
            return Err(Fault::Type);
        }
        expect(input.info(), self.tensors[0])?;
        expect(output.info(), self.tensors[1])?;
        map(input, output, self.rescale)
    }

    #[doc(hidden)]
    pub const fn explain_new(
        input: &'a TensorInfo<'a>,
        output: &'a TensorInfo<'a>,
    ) -> Result<Self, Mismatch> {
        let (from, to) = (attempt!(affine(input)), attempt!(affine(output)));
        attempt!(same_shape(input, output));
        let multiplier = attempt!(multiplier(Double::from_f32(from.scale), to.scale));
        let (min, max) = match output.dtype.integer_range() {
            Some((min, max)) => (min as i32, max as i32),
            None => (0, 0),
        };
        let range = OutputRange { zero_point: to.zero_point, min, max };
        Ok(Self {
            tensors: [input, output],
            rescale: Rescale { zero_point: from.zero_point, multiplier, output: range },
        })
    }
}

const fn affine(tensor: &TensorInfo<'_>) -> Result<Affine, Mismatch> {
    require!(
        matches!(tensor.dtype, DType::Int8 | DType::Uint8 | DType::Int16),
        Type,
        "a quantized tensor must be int8, uint8 or int16"
    );
    usable(tensor.quantization.per_tensor(), tensor.dtype)
}

#[inline(always)]
fn map<I: Element, O: Element>(
    input: View<'_, I>,
    mut output: ViewMut<'_, O>,
    function: impl Unary<I, O>,
) -> Result<(), Fault> {
    Mismatch::unexplained(same_shape(input.info(), output.info()))?;
    output
        .values_mut()
        .iter_mut()
        .zip(input.values())
        .for_each(|(slot, &value)| *slot = function.apply(value));
    Ok(())
}
