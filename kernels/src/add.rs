//! The sum of two int8 tensors by hand, with TFLM's bytes.
//!
//! ```
//! # use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
//! # const fn int8(shape: &'static [usize], scale: f32, zero_point: i32) -> TensorInfo<'static> {
//! #     TensorInfo::new("", DType::Int8, shape).quantized(Quantization::PerTensor(Affine::new(scale, zero_point)))
//! # }
//! use dunnock_kernels::add::{Activation, Add};
//! use dunnock_kernels::checked;
//!
//! const FINE: TensorInfo = int8(&[2], 0.5, 0);
//! const COARSE: TensorInfo = int8(&[2], 1.0, 10);
//! const ADD: Add = checked!(Add::new([&FINE, &COARSE], &COARSE, Activation::None));
//!
//! let (inputs, mut sum) = ([View::new(&FINE, &[4, -20])?, View::new(&COARSE, &[11, 13])?], [0; 2]);
//! ADD.run(inputs, ViewMut::new(&COARSE, &mut sum)?)?;
//! assert_eq!(sum, [13, 3]);
//! # Ok::<(), Fault>(())
//! ```

use dunnock_core::{Double, Fault, Mismatch, Multiplier, TensorInfo, View, ViewMut};

use crate::base::OutputRange;
use crate::descriptors::{attempt, expect, int8_affine, multiplier, same_shape};
pub use crate::options::Activation;
use crate::tuned::plain::{Rescale, shifts_right};

/// The bits that each input gains before it is brought to the common scale.
const HEADROOM: i32 = 20;

/// A sum, checked and ready to run. Its three tensors are int8, of one shape, and quantized per tensor.
#[derive(Clone, Copy, Debug)]
pub struct Add<'a> {
    tensors: [&'a TensorInfo<'a>; 3],
    /// The input with the finer scale. The common scale is twice the other's.
    fine: usize,
    /// Those of the coarse input and of the fine one.
    zero_points: [i32; 2],
    /// From the fine input to the common scale, and from that to the output's.
    multipliers: [Multiplier; 2],
    output: OutputRange,
}

impl<'a> Add<'a> {
    /// It gives [`Fault::Type`], [`Fault::Shape`] or [`Fault::Quantization`] for other descriptors.
    pub const fn new(
        inputs: [&'a TensorInfo<'a>; 2],
        output: &'a TensorInfo<'a>,
        activation: Activation,
    ) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_new(inputs, output, activation))
    }

    /// Adds the real values.
    ///
    /// The views must have the shapes and quantization that the constructor was given, or this gives
    /// [`Fault::Shape`] or [`Fault::Quantization`].
    pub fn run(&self, inputs: [View<'_, i8>; 2], mut output: ViewMut<'_, i8>) -> Result<(), Fault> {
        let [left, right] = inputs;
        for (given, expected) in
            [left.info(), right.info(), output.info()].into_iter().zip(self.tensors)
        {
            expect(given, expected)?;
        }
        let values =
            (if self.fine == 0 { [right, left] } else { inputs }).map(|view| view.values());
        let [fine, sum] = self.multipliers;
        if shifts_right(fine) && shifts_right(sum) {
            let [fine, sum] = self.multipliers.map(Rescale::new);
            self.each(values, output.values_mut(), |it| fine.apply(it), |it| sum.apply(it));
        } else if shifts_right(sum) && fine.shift() == 0 {
            // The scales are equal.
            self.each(values, output.values_mut(), |it| it >> 1, |it| Rescale::new(sum).apply(it));
        } else {
            self.each(values, output.values_mut(), |it| fine.apply(it), |it| sum.apply(it));
        }
        Ok(())
    }

    #[inline(always)]
    fn each(
        &self,
        [coarse, fine]: [&[i8]; 2],
        output: &mut [i8],
        to_common: impl Fn(i32) -> i32,
        to_output: impl Fn(i32) -> i32,
    ) {
        let Self { zero_points: [coarse_zero, fine_zero], output: range, .. } = *self;
        for ((&coarse, &fine), slot) in coarse.iter().zip(fine).zip(output) {
            let coarse = i32::from(coarse).wrapping_sub(coarse_zero) << (HEADROOM - 1);
            let fine = to_common(i32::from(fine).wrapping_sub(fine_zero) << HEADROOM);
            *slot = range.apply(to_output(coarse.wrapping_add(fine))) as i8;
        }
    }

    #[doc(hidden)]
    pub const fn explain_new(
        [left, right]: [&'a TensorInfo<'a>; 2],
        output: &'a TensorInfo<'a>,
        activation: Activation,
    ) -> Result<Self, Mismatch> {
        let (a, b, to) = (
            attempt!(int8_affine(left)),
            attempt!(int8_affine(right)),
            attempt!(int8_affine(output)),
        );
        attempt!(same_shape(left, right));
        attempt!(same_shape(left, output));
        // Positive floats are ordered as their bits are.
        let (index, coarse, fine) =
            if a.scale.to_bits() < b.scale.to_bits() { (0, b, a) } else { (1, a, b) };
        let to_common = attempt!(multiplier(Double::from_f32(fine.scale).scaled(-1), coarse.scale));
        let to_output =
            attempt!(multiplier(Double::from_f32(coarse.scale).scaled(1 - HEADROOM), to.scale));
        Ok(Self {
            tensors: [left, right, output],
            fine: index,
            zero_points: [coarse.zero_point, fine.zero_point],
            multipliers: [to_common, to_output],
            output: activation.range(to),
        })
    }
}
