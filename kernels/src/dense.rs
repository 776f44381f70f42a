//! int8 dense layers by hand, with TFLM's FULLY_CONNECTED's bytes.
//!
//! ```
//! # use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
//! # const fn int8(shape: &'static [usize], scale: f32, zero_point: i32) -> TensorInfo<'static> {
//! #     TensorInfo::new("", DType::Int8, shape).quantized(Quantization::PerTensor(Affine::new(scale, zero_point)))
//! # }
//! use dunnock_kernels::checked;
//! use dunnock_kernels::dense::{Activation, Dense};
//!
//! const INPUT: TensorInfo = int8(&[1, 3], 1.0, 0);
//! const OUTPUT: TensorInfo = int8(&[1, 2], 1.0, 0);
//! const MATRIX: TensorInfo = int8(&[2, 3], 0.25, 0);
//! const WEIGHTS: View<i8> = checked!(View::new(&MATRIX, &[4, 4, 4, 4, 0, -4]));
//! const LAYER: Dense<2> = checked!(Dense::new(&INPUT, WEIGHTS, &[0, 40], &OUTPUT, Activation::None));
//!
//! let mut output = [0; 2];
//! LAYER.run(View::new(&INPUT, &[1, 2, 3])?, ViewMut::new(&OUTPUT, &mut output)?)?;
//! assert_eq!(output, [6, 8]);
//! # Ok::<(), Fault>(())
//! ```

use dunnock_core::{Fault, Mismatch, TensorInfo, View, ViewMut};

use crate::base::{Axis, Window};
use crate::descriptors::{attempt, int8_shape, require};
pub use crate::options::Activation;
use crate::tuned::plain::convolve;
use crate::weighted::{Layout, Weighted};

/// A dense layer with `OUTPUTS` outputs, checked and ready to run. Its quantization and its biases are
/// those of a [`Conv2d`](crate::convolution::Conv2d).
#[derive(Clone, Copy, Debug)]
pub struct Dense<'a, const OUTPUTS: usize>(Weighted<'a, OUTPUTS>);

impl<'a, const OUTPUTS: usize> Dense<'a, OUTPUTS> {
    /// A layer with weights `[OUTPUTS, inputs]`. The output's last axis is `OUTPUTS` long. The input may have
    /// any shape, and is read as a row of `inputs` for each row of the output.
    pub const fn new(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; OUTPUTS],
        output: &'a TensorInfo<'a>,
        activation: Activation,
    ) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_new(input, weights, bias, output, activation))
    }

    /// Computes each row.
    ///
    /// The views must have the shapes and quantization that the constructor was given, or this gives
    /// [`Fault::Shape`] or [`Fault::Quantization`].
    pub fn run(&self, input: View<'_, i8>, output: ViewMut<'_, i8>) -> Result<(), Fault> {
        self.0.run(input, output)
    }

    #[doc(hidden)]
    pub const fn explain_new(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; OUTPUTS],
        output: &'a TensorInfo<'a>,
        activation: Activation,
    ) -> Result<Self, Mismatch> {
        let [filters, inputs] =
            attempt!(int8_shape(weights.info(), "the weights must be [outputs, inputs]"));
        require!(
            filters == OUTPUTS,
            Shape,
            "the weights' outputs (axis 0) are not as many as the biases"
        );
        require!(
            matches!(output.shape, [.., last] if *last == OUTPUTS),
            Shape,
            "the output's last axis is not as long as the biases"
        );
        let Some(rows @ 1..) = output.elements().checked_div(OUTPUTS) else {
            return Err(Mismatch(Fault::Shape, "the output is empty"));
        };
        require!(
            input.elements() == rows.saturating_mul(inputs),
            Shape,
            "the input does not have the weights' inputs (axis 1) for each row of the output"
        );
        let window = Window { rows: Axis::pointwise(1), columns: Axis::pointwise(rows) };
        let layout = Layout {
            window,
            input_channels: inputs,
            group_inputs: inputs,
            axis: 0,
            kernel: convolve,
        };
        Ok(Self(attempt!(Weighted::new([input, output], (weights, bias), activation, layout))))
    }
}
