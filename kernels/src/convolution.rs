//! int8 convolution by hand, for programs that have weights but no `.tflite` file.
//!
//! The results are TFLM's, bit for bit.
//!
//! ```
//! use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
//! use dunnock_kernels::convolution::{Activation, Conv2d, Options, Padding};
//!
//! const fn int8(name: &'static str, shape: &'static [usize], scale: f32) -> TensorInfo<'static> {
//!     let quantization = Quantization::PerTensor(Affine::new(scale, 0));
//!     TensorInfo::new(name, DType::Int8, shape).quantized(quantization)
//! }
//! const IMAGE: TensorInfo = int8("image", &[1, 2, 4, 1], 0.5);
//! const FILTER: TensorInfo = int8("filter", &[1, 1, 2, 1], 1.0);
//! const EDGES: TensorInfo = int8("rising edges", &[1, 2, 3, 1], 1.0);
//! const OPTIONS: Options = Options::new(Padding::Valid).activation(Activation::Relu);
//!
//! let conv = Conv2d::new(&IMAGE, View::new(&FILTER, &[-1, 1])?, &[0], &EDGES, OPTIONS)?;
//!
//! let (image, mut edges) = ([0, 0, 20, 20, 8, 2, 2, 12], [0; 6]);
//! conv.run(View::new(&IMAGE, &image)?, ViewMut::new(&EDGES, &mut edges)?)?;
//! assert_eq!(edges, [0, 10, 0, 0, 0, 5]);
//! # Ok::<(), Fault>(())
//! ```

use dunnock_core::{Fault, Mismatch, TensorInfo, View, ViewMut};

use crate::descriptors::{attempt, int8_shape, require};
pub use crate::options::{Activation, Options, Padding};
use crate::tuned::plain::{convolve, convolve_depthwise};
use crate::weighted::{Layout, Weighted};

/// A convolution with `CHANNELS` output channels, checked and ready to run.
///
/// Its input and output are int8, `[batch, rows, columns, channels]`, and quantized per tensor.
/// Its weights have one scale, or one for each output channel, and a zero point of 0. A channel's
/// bias counts steps of the input's scale times its weights' scale.
///
/// The constructors read every weight and work out the multipliers, so build one once, or in a
/// [`checked!`](crate::checked) constant. They give [`Fault::Type`], [`Fault::Shape`] or
/// [`Fault::Quantization`] for descriptors that break these rules or do not fit each other.
#[derive(Clone, Copy, Debug)]
pub struct Conv2d<'a, const CHANNELS: usize>(Weighted<'a, CHANNELS>);

const CHANNELS_DIFFER: &str = "the output's channels (axis 3) are not as many as the biases";

impl<'a, const CHANNELS: usize> Conv2d<'a, CHANNELS> {
    /// A convolution with weights `[CHANNELS, rows, columns, input channels]`. Weights with a
    /// fraction of the input's channels make it a grouped one.
    pub const fn new(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; CHANNELS],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_new(input, weights, bias, output, options))
    }

    /// A depthwise convolution with weights `[1, rows, columns, CHANNELS]`. Each input channel
    /// feeds an equal number of consecutive output channels.
    pub const fn depthwise(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; CHANNELS],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_depthwise(input, weights, bias, output, options))
    }

    /// Convolves each image of the batch. The views must have the shapes and quantization that the
    /// constructor was given, or this gives [`Fault::Shape`] or [`Fault::Quantization`].
    pub fn run(&self, input: View<'_, i8>, output: ViewMut<'_, i8>) -> Result<(), Fault> {
        self.0.run(input, output)
    }

    #[doc(hidden)]
    pub const fn explain_new(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; CHANNELS],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Mismatch> {
        let [filters, rows, columns, group_inputs] = attempt!(int8_shape(
            weights.info(),
            "the weights must be [outputs, rows, columns, inputs]"
        ));
        let (window, [input_channels, outputs]) =
            attempt!(options.window(input, [rows, columns], output));
        require!(outputs == CHANNELS, Shape, CHANNELS_DIFFER);
        require!(
            filters == CHANNELS,
            Shape,
            "the weights' outputs (axis 0) are not as many as the biases"
        );
        let groups = match input_channels.checked_div(group_inputs) {
            Some(groups) if groups * group_inputs == input_channels => groups,
            _ => 0,
        };
        require!(
            groups > 0,
            Shape,
            "the weights' inputs (axis 3) do not divide the input's channels (axis 3)"
        );
        require!(
            CHANNELS.is_multiple_of(groups),
            Shape,
            "the groups do not divide the output's channels (axis 3)"
        );
        let layout = Layout { window, input_channels, group_inputs, axis: 0, kernel: convolve };
        Ok(Self(attempt!(Weighted::new(
            [input, output],
            (weights, bias),
            options.activation,
            layout
        ))))
    }

    #[doc(hidden)]
    pub const fn explain_depthwise(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; CHANNELS],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Mismatch> {
        let [one, rows, columns, filters] =
            attempt!(int8_shape(weights.info(), "the weights must be [1, rows, columns, outputs]"));
        let (window, [input_channels, outputs]) =
            attempt!(options.window(input, [rows, columns], output));
        require!(outputs == CHANNELS, Shape, CHANNELS_DIFFER);
        require!(one == 1, Shape, "the weights' axis 0 is not 1 long");
        require!(
            filters == CHANNELS,
            Shape,
            "the weights' outputs (axis 3) are not as many as the biases"
        );
        require!(
            CHANNELS.is_multiple_of(input_channels),
            Shape,
            "the input's channels (axis 3) do not divide the output's"
        );
        let layout =
            Layout { window, input_channels, group_inputs: 1, axis: 3, kernel: convolve_depthwise };
        Ok(Self(attempt!(Weighted::new(
            [input, output],
            (weights, bias),
            options.activation,
            layout
        ))))
    }
}
