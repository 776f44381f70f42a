//! int8 convolution by hand, for programs that have weights but no `.tflite` file.
//!
//! The results are TFLM's, bit for bit. This runs the general kernels, which are several times
//! slower than those that a compiled model gets.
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

use bytemuck::{Pod, Zeroable, try_cast_slice, try_cast_slice_mut};
use dunnock_core::{
    Affine, DType, Double, Fault, Multiplier, Quantization, TensorInfo, View, ViewMut,
};

use crate::base::{Axis, Layer, Operands, OutputRange, Window, part, part_mut};
use crate::general::weighted::{Channel, Conv, Depthwise, Int8};

/// What a window does at the image's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Padding {
    /// The image is surrounded with zeros, so that an axis has `input.div_ceil(stride)` outputs.
    Same,
    /// Windows stay inside the image.
    Valid,
}

/// The clamp on a convolution's real outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Activation {
    /// None.
    None,
    /// From 0 up.
    Relu,
    /// From 0 to 6.
    Relu6,
}

/// How a convolution slides and what follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Options {
    padding: Padding,
    stride: [usize; 2],
    dilation: [usize; 2],
    activation: Activation,
}

impl Options {
    /// A stride and dilation of one, and no activation.
    pub const fn new(padding: Padding) -> Self {
        Self { padding, stride: [1; 2], dilation: [1; 2], activation: Activation::None }
    }

    /// Sets the distance between neighbouring windows.
    pub const fn stride(self, rows: usize, columns: usize) -> Self {
        Self { stride: [rows, columns], ..self }
    }

    /// Sets the distance between neighbouring taps.
    pub const fn dilation(self, rows: usize, columns: usize) -> Self {
        Self { dilation: [rows, columns], ..self }
    }

    /// Sets the activation.
    pub const fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// The geometry along `axis`: 0 for rows and 1 for columns.
    fn axis(&self, axis: usize, input: usize, filter: usize) -> Option<Axis> {
        let (stride, dilation) = (*self.stride.get(axis)?, *self.dilation.get(axis)?);
        let reach = filter.checked_sub(1)?.checked_mul(dilation).filter(|_| dilation > 0)?;
        let last_input = input.checked_sub(1)?;
        let (last_output, padding) = match self.padding {
            Padding::Valid => (last_input.checked_sub(reach)?.checked_div(stride)?, 0),
            Padding::Same => {
                input.checked_add(reach)?;
                let total = reach.saturating_sub(last_input.checked_rem(stride)?);
                (last_input.checked_div(stride)?, total / 2)
            }
        };
        Some(Axis { input, output: last_output.wrapping_add(1), filter, stride, dilation, padding })
    }

    fn output_range(&self, output: Affine) -> OutputRange {
        let (min, max) = match self.activation {
            Activation::None => (i32::MIN, i32::MAX),
            Activation::Relu => (output.zero_point, i32::MAX),
            Activation::Relu6 => (output.zero_point, output.quantize(6.0)),
        };
        OutputRange { zero_point: output.zero_point, min: min.max(-128), max: max.min(127) }
    }
}

/// A convolution with `CHANNELS` output channels, checked and ready to run.
///
/// Its input and output are int8, `[batch, rows, columns, channels]`, and quantized per tensor.
/// Its weights have one scale, or one for each output channel, and a zero point of 0. A channel's
/// bias counts steps of the input's scale times its weights' scale.
///
/// The constructors work out the multipliers in software doubles, so build one once and run it many times.
/// They give [`Fault::Type`], [`Fault::Shape`] or [`Fault::Quantization`] for descriptors that
/// break these rules or do not fit each other.
#[derive(Clone, Debug)]
pub struct Conv2d<'a, const CHANNELS: usize> {
    input: &'a TensorInfo<'a>,
    output: &'a TensorInfo<'a>,
    weights: &'a [i8],
    channels: [Channel; CHANNELS],
    kernel: Kernel,
}

#[derive(Clone, Debug)]
enum Kernel {
    Conv(Conv<Int8>),
    Depthwise(Depthwise<Int8>),
}

impl<'a, const CHANNELS: usize> Conv2d<'a, CHANNELS> {
    /// A convolution with weights `[CHANNELS, rows, columns, input channels]`. Weights with a
    /// fraction of the input's channels make it a grouped one.
    pub fn new(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; CHANNELS],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Fault> {
        let (window, input_channels) = geometry(input, weights.info(), output, CHANNELS, &options)?;
        let [outputs, _, _, group_inputs] = int8_shape(weights.info())?;
        let group_outputs = quotient(outputs, quotient(input_channels, group_inputs)?)?;
        if outputs != CHANNELS {
            return Err(Fault::Shape);
        }
        let (arithmetic, channels) =
            quantization(input, (weights.info(), 0), bias, output, &options)?;
        let conv = Conv { window, input_channels, group_inputs, group_outputs, arithmetic };
        Ok(Self { input, output, weights: weights.values(), channels, kernel: Kernel::Conv(conv) })
    }

    /// A depthwise convolution with weights `[1, rows, columns, CHANNELS]`. Each input channel
    /// feeds an equal number of consecutive output channels.
    pub fn depthwise(
        input: &'a TensorInfo<'a>,
        weights: View<'a, i8>,
        bias: &[i32; CHANNELS],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Fault> {
        let (window, input_channels) = geometry(input, weights.info(), output, CHANNELS, &options)?;
        if !matches!(int8_shape(weights.info())?, [1, _, _, outputs] if outputs == CHANNELS) {
            return Err(Fault::Shape);
        }
        let multiplier = quotient(CHANNELS, input_channels)?;
        let (arithmetic, channels) =
            quantization(input, (weights.info(), 3), bias, output, &options)?;
        let kernel =
            Kernel::Depthwise(Depthwise { window, input_channels, multiplier, arithmetic });
        Ok(Self { input, output, weights: weights.values(), channels, kernel })
    }

    /// Convolves each image of the batch. The views must have the shapes and quantization that the
    /// constructor was given, or this gives [`Fault::Shape`] or [`Fault::Quantization`].
    pub fn run(&self, input: View<'_, i8>, mut output: ViewMut<'_, i8>) -> Result<(), Fault> {
        for (given, expected) in [(input.info(), self.input), (output.info(), self.output)] {
            if given.shape != expected.shape {
                return Err(Fault::Shape);
            }
            if given.quantization != expected.quantization {
                return Err(Fault::Quantization);
            }
        }
        let (layer, pixels): (&dyn Layer, _) = match &self.kernel {
            Kernel::Conv(conv) => (conv, conv.window.pixels()),
            Kernel::Depthwise(depthwise) => (depthwise, depthwise.window.pixels()),
        };
        let (input, output) = (input.values(), output.values_mut());
        let [batch, ..] = int8_shape(self.input)?;
        let (from, to) = (quotient(input.len(), batch)?, quotient(output.len(), batch)?);
        (0..batch).try_for_each(|image| {
            let values = part(input, image.wrapping_mul(from), from)?;
            let inputs = [bytes(values)?, bytes(self.weights)?, bytes(&self.channels)?].map(Some);
            let output = try_cast_slice_mut(part_mut(output, image.wrapping_mul(to), to)?);
            layer.run(0..pixels, &mut Operands::new(&inputs, [output.map_err(|_| Fault::Buffer)?]))
        })
    }
}

fn bytes<T: Pod>(values: &[T]) -> Result<&[u8], Fault> {
    try_cast_slice(values).map_err(|_| Fault::Buffer)
}

/// `whole / part`, which must be exact.
fn quotient(whole: usize, part: usize) -> Result<usize, Fault> {
    whole.checked_div(part).filter(|_| whole.checked_rem(part) == Some(0)).ok_or(Fault::Shape)
}

fn int8_shape(tensor: &TensorInfo<'_>) -> Result<[usize; 4], Fault> {
    match tensor.dtype {
        DType::Int8 if tensor.elements() > 0 => tensor.shape.try_into().map_err(|_| Fault::Shape),
        DType::Int8 => Err(Fault::Shape),
        _ => Err(Fault::Type),
    }
}

/// The window and the input's channels, if the output has the shape that they give.
fn geometry(
    input: &TensorInfo<'_>,
    weights: &TensorInfo<'_>,
    output: &TensorInfo<'_>,
    channels: usize,
    options: &Options,
) -> Result<(Window, usize), Fault> {
    let [batch, height, width, input_channels] = int8_shape(input)?;
    let [_, filter_height, filter_width, _] = int8_shape(weights)?;
    let rows = options.axis(0, height, filter_height).ok_or(Fault::Shape)?;
    let columns = options.axis(1, width, filter_width).ok_or(Fault::Shape)?;
    if int8_shape(output)? != [batch, rows.output, columns.output, channels] {
        return Err(Fault::Shape);
    }
    Ok((Window { rows, columns }, input_channels))
}

/// `weights` come with the axis of their output channels.
fn quantization<const CHANNELS: usize>(
    input: &TensorInfo<'_>,
    (weights, channel_axis): (&TensorInfo<'_>, usize),
    bias: &[i32; CHANNELS],
    output: &TensorInfo<'_>,
    options: &Options,
) -> Result<(Int8, [Channel; CHANNELS]), Fault> {
    let usable = |affine: Option<Affine>| {
        let in_range = |affine: &Affine| i8::try_from(affine.zero_point).is_ok();
        let affine = affine.filter(|affine| affine.scale.is_finite() && affine.scale > 0.0);
        affine.filter(in_range).ok_or(Fault::Quantization)
    };
    let from = usable(input.quantization.per_tensor())?;
    let to = usable(output.quantization.per_tensor())?;
    if matches!(weights.quantization, Quantization::PerAxis { axis, .. } if axis != channel_axis) {
        return Err(Fault::Quantization);
    }
    let mut channels = [Channel::zeroed(); CHANNELS];
    for ((index, channel), &bias) in (0..CHANNELS).zip(&mut channels).zip(bias) {
        let weight = usable(weights.quantization.channel(index))?;
        let product = Double::from_f32(from.scale).times(Double::from_f32(weight.scale));
        let real = product.over(Double::from_f32(to.scale)).to_f64();
        *channel = Channel { bias, multiplier: Multiplier::from_real(real) };
        if weight.zero_point != 0 || channel.multiplier.shift() > 30 {
            return Err(Fault::Quantization);
        }
    }
    Ok((Int8 { input_zero_point: from.zero_point, output: options.output_range(to) }, channels))
}
