//! How a window slides, and what follows a layer.

use dunnock_core::{Affine, Mismatch, TensorInfo};

use crate::base::{Axis, OutputRange, Window};
use crate::descriptors::{attempt, int8_shape, require};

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

/// The clamp on a layer's real outputs.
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

/// How a convolution or a pool slides and what follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Options {
    padding: Padding,
    stride: [usize; 2],
    pub(crate) dilation: [usize; 2],
    pub(crate) activation: Activation,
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

    const fn axis(
        &self,
        [stride, dilation]: [usize; 2],
        input: usize,
        filter: usize,
    ) -> Result<Axis, Mismatch> {
        require!(
            stride > 0 && dilation > 0 && filter > 0,
            Shape,
            "a stride, a dilation or a filter's length is zero"
        );
        let (reach, last_input) = ((filter - 1).saturating_mul(dilation), input.wrapping_sub(1));
        require!(
            reach <= i32::MAX as usize && stride <= i32::MAX as usize,
            Shape,
            "a window or a stride spans over 2^31 pixels"
        );
        let (last_output, padding) = match self.padding {
            Padding::Valid => {
                require!(
                    reach < input,
                    Shape,
                    "without padding, the window is larger than the input"
                );
                ((last_input - reach) / stride, 0)
            }
            Padding::Same => (last_input / stride, reach.saturating_sub(last_input % stride) / 2),
        };
        // A step that is never taken could still overflow a product.
        let (stride, dilation) =
            (if last_output > 0 { stride } else { 1 }, if filter > 1 { dilation } else { 1 });
        Ok(Axis { input, output: last_output.wrapping_add(1), filter, stride, dilation, padding })
    }

    /// The window, and the channels of the input and the output, if the output has the shape that they give.
    pub(crate) const fn window(
        &self,
        input: &TensorInfo<'_>,
        [filter_rows, filter_columns]: [usize; 2],
        output: &TensorInfo<'_>,
    ) -> Result<(Window, [usize; 2]), Mismatch> {
        const IMAGES: &str = "the input and the output must be [batch, rows, columns, channels]";
        let [batch, height, width, inputs] = attempt!(int8_shape(input, IMAGES));
        let [images, output_rows, output_columns, outputs] = attempt!(int8_shape(output, IMAGES));
        let rows = attempt!(self.axis([self.stride[0], self.dilation[0]], height, filter_rows));
        let columns =
            attempt!(self.axis([self.stride[1], self.dilation[1]], width, filter_columns));
        let widest = width.saturating_add(columns.extent()).saturating_mul(inputs);
        require!(widest <= i32::MAX as usize, Shape, "a padded row has over 2^31 values");
        require!(images == batch, Shape, "the output's batch (axis 0) is not the input's");
        require!(
            output_rows == rows.output,
            Shape,
            "the output's rows (axis 1) do not follow from the input's and the window"
        );
        require!(
            output_columns == columns.output,
            Shape,
            "the output's columns (axis 2) do not follow from the input's and the window"
        );
        Ok((Window { rows, columns }, [inputs, outputs]))
    }
}

impl Activation {
    pub(crate) const fn range(self, output: Affine) -> OutputRange {
        let zero_point = output.zero_point;
        let (min, max) = match self {
            Self::None => (-128, 127),
            Self::Relu => (zero_point, 127),
            Self::Relu6 => (zero_point, output.quantize(6.0)),
        };
        OutputRange { zero_point, min, max: if max < 127 { max } else { 127 } }
    }
}
