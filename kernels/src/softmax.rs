//! int8 softmax by hand, with TFLM's bytes.
//!
//! ```
//! # use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
//! # const fn int8(shape: &'static [usize], scale: f32, zero_point: i32) -> TensorInfo<'static> {
//! #     TensorInfo::new("", DType::Int8, shape).quantized(Quantization::PerTensor(Affine::new(scale, zero_point)))
//! # }
//! use dunnock_kernels::checked;
//! use dunnock_kernels::softmax::Softmax;
//!
//! const LOGITS: TensorInfo = int8(&[1, 3], 0.1, 0);
//! const SCORES: TensorInfo = int8(&[1, 3], 1.0 / 256.0, -128);
//! const SOFTMAX: Softmax = checked!(Softmax::new(&LOGITS, &SCORES));
//!
//! let mut scores = [0; 3];
//! SOFTMAX.run(View::new(&LOGITS, &[40, 40, -100])?, ViewMut::new(&SCORES, &mut scores)?)?;
//! assert_eq!(scores, [0, 0, -128]);
//! # Ok::<(), Fault>(())
//! ```

use core::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut};
use dunnock_core::{Affine, Double, Fault, Mismatch, Multiplier, TensorInfo, View, ViewMut};

use crate::base::{Layer, Operands};
use crate::descriptors::{attempt, expect, int8_affine, require, same_affine, same_shape};
use crate::general::normalize::{self, Computed};

/// A softmax along the last axis, checked and ready to run.
///
/// Its input and output are int8 and of one shape. The output has a scale of 1/256 and a zero point of -128.
/// For a `beta` other than 1, describe the input with its scale times that.
#[derive(Clone, Copy, Debug)]
pub struct Softmax<'a> {
    tensors: [&'a TensorInfo<'a>; 2],
    layer: normalize::Softmax<i8, Computed>,
}

impl<'a> Softmax<'a> {
    /// It gives [`Fault::Type`], [`Fault::Shape`] or [`Fault::Quantization`] for other descriptors.
    pub const fn new(input: &'a TensorInfo<'a>, output: &'a TensorInfo<'a>) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_new(input, output))
    }

    /// Turns each row into shares of one.
    ///
    /// The views must have the shapes and quantization that the constructor was given, or this gives
    /// [`Fault::Shape`] or [`Fault::Quantization`].
    pub fn run(&self, input: View<'_, i8>, mut output: ViewMut<'_, i8>) -> Result<(), Fault> {
        expect(input.info(), self.tensors[0])?;
        expect(output.info(), self.tensors[1])?;
        let (input, output) = (cast_slice(input.values()), cast_slice_mut(output.values_mut()));
        self.layer.run(0..1, &mut Operands::new(&[Some(input)], [output]))
    }

    #[doc(hidden)]
    pub const fn explain_new(
        input: &'a TensorInfo<'a>,
        output: &'a TensorInfo<'a>,
    ) -> Result<Self, Mismatch> {
        let (from, to) = (attempt!(int8_affine(input)), attempt!(int8_affine(output)));
        attempt!(same_shape(input, output));
        require!(
            same_affine(to, Affine::new(1.0 / 256.0, -128)),
            Quantization,
            "a softmax's output has a scale of 1/256 and a zero point of -128"
        );
        let Some(&length @ 1..) = input.shape.last() else {
            return Err(Mismatch(Fault::Shape, "the last axis is missing or empty"));
        };
        let exponentials =
            Computed::new(Multiplier::from_real(Double::from_f32(from.scale).scaled(26).to_f64()));
        Ok(Self {
            tensors: [input, output],
            layer: normalize::Softmax { length, exponentials, types: PhantomData },
        })
    }
}
