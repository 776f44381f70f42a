//! Layers as plain numbers, from which each instruction set makes its own kernels.

use dunnock_core::Multiplier;
use dunnock_kernels::base::{Axis, OutputRange, Window};
use dunnock_kernels::schedule::Access;

use super::{Filters, Int16Filters, LstmSpec, Numbers, upright};
use crate::ir::reduce::Pooling;

/// A layer for which kernels are offered.
#[derive(Clone, Debug)]
pub enum Spec {
    Conv(ConvSpec<Numbers>),
    Depthwise(DepthwiseSpec<Numbers>),
    /// One input vector times the weights.
    Dense(Numbers),
    MatMul(MatMulSpec),
    Conv3d(Conv3dSpec),
    Transposed(TransposedSpec),
    /// With the number of elements.
    Add(AddSpec, usize),
    Pool(PoolSpec),
    WidePool(WidePoolSpec),
    Lstm(Box<LstmSpec>),
}

impl Spec {
    /// The window whose output pixels or rows the kernels' units are.
    pub(super) fn window(&self) -> Option<Window> {
        match *self {
            Self::Conv(ConvSpec { window, .. })
            | Self::Depthwise(DepthwiseSpec { window, .. })
            | Self::Transposed(TransposedSpec { window, .. })
            | Self::Pool(PoolSpec { window, .. })
            | Self::WidePool(WidePoolSpec { window, .. }) => Some(window),
            Self::MatMul(MatMulSpec { rows, .. }) => Some(column(rows)),
            Self::Conv3d(Conv3dSpec { planes, window, .. }) => {
                Some(Window { rows: planes, columns: Axis::pointwise(window.pixels()) })
            }
            Self::Dense(_) | Self::Add(..) | Self::Lstm(_) => None,
        }
    }

    /// The same layer with its weights as bytes, if they are int4.
    pub(super) fn unpacked(&self) -> Option<Self> {
        match self {
            Self::Conv(spec @ ConvSpec { filters: Numbers::Int4(filters), .. }) => {
                Some(Self::Conv(spec.with(Numbers::Int8(filters.clone()))))
            }
            Self::Dense(Numbers::Int4(filters)) => {
                Some(Self::Dense(Numbers::Int8(filters.clone())))
            }
            _ => None,
        }
    }

    /// The same work on `batch` images or vectors, in the form that kernels are offered for.
    pub(super) fn normalized(mut self, batch: &mut usize) -> Self {
        // Images whose rows do not meet can be stacked. The tuned kernels are better off with whole
        // images, unless the layer is pointwise.
        let stack = |window: &mut Window, batch: &mut usize| {
            if window.rows == Axis::pointwise(window.rows.input) {
                window.rows = Axis::pointwise(std::mem::replace(batch, 1) * window.rows.input);
            }
        };
        match &mut self {
            Self::Conv(spec) if spec.is_pointwise() => stack(&mut spec.window, batch),
            Self::Conv(ConvSpec { window, filters: Numbers::Stored(_), .. })
            | Self::Depthwise(DepthwiseSpec { window, filters: Numbers::Stored(_), .. }) => {
                stack(window, batch)
            }
            _ => {}
        }
        if let Self::Conv(ConvSpec { window, .. })
        | Self::Depthwise(DepthwiseSpec { window, .. })
        | Self::Pool(PoolSpec { window, .. })
        | Self::WidePool(WidePoolSpec { window, .. }) = &mut self
        {
            *window = upright(*window);
        }
        let covers = |axis: Axis| {
            (axis.filter, axis.extent(), axis.padding, axis.output)
                == (axis.input, axis.input, 0, 1)
        };
        match self {
            Self::Conv(ConvSpec { window, groups: 1, filters: numbers, .. })
                if numbers.is_packed() && covers(window.rows) && covers(window.columns) =>
            {
                Self::Dense(numbers).normalized(batch)
            }
            Self::Dense(numbers) if *batch > 1 => {
                let (rows, (_, input_channels)) = (std::mem::replace(batch, 1), numbers.size());
                match numbers {
                    Numbers::Stored(_) => Self::MatMul(MatMulSpec { rows, matrices: 1, numbers }),
                    _ => Self::Conv(ConvSpec {
                        window: column(rows),
                        input_channels,
                        groups: 1,
                        filters: numbers,
                    }),
                }
            }
            spec => spec,
        }
    }
}

/// The window of a layer that takes each of its `rows` alone.
fn column(rows: usize) -> Window {
    Window { rows: Axis::pointwise(rows), columns: Axis::pointwise(1) }
}

/// A convolution of one image. One that is a single row has been turned into a single column, and
/// a dense layer with several rows arrives as a pointwise convolution.
#[derive(Clone, Debug)]
pub struct ConvSpec<F = Filters> {
    pub window: Window,
    pub input_channels: usize,
    pub groups: usize,
    pub filters: F,
}

impl ConvSpec<Numbers> {
    pub fn int8(&self) -> Option<ConvSpec> {
        Some(self.with(self.filters.int8()?.clone()))
    }

    pub fn int4(&self) -> Option<ConvSpec> {
        let Numbers::Int4(filters) = &self.filters else { return None };
        Some(self.with(filters.clone()))
    }

    pub fn int16(&self) -> Option<ConvSpec<Int16Filters>> {
        let Numbers::Int16(filters) = &self.filters else { return None };
        Some(self.with(filters.clone()))
    }
}

impl<F> ConvSpec<F> {
    /// The same geometry with other `filters`.
    pub fn with<G>(&self, filters: G) -> ConvSpec<G> {
        let Self { window, input_channels, groups, .. } = *self;
        ConvSpec { window, input_channels, groups, filters }
    }

    /// Whether each output pixel reads just the input pixel at its own position.
    pub fn is_pointwise(&self) -> bool {
        [self.window.rows, self.window.columns].iter().all(|axis| {
            (axis.filter, axis.stride, axis.padding) == (1, 1, 0) && axis.input == axis.output
        })
    }
}

/// A depthwise convolution of one image. Output channel `c` reads input channel `c / multiplier`.
/// One with a single input channel is offered to each instruction set as a [`ConvSpec`] as well.
#[derive(Clone, Debug)]
pub struct DepthwiseSpec<F = Filters> {
    pub window: Window,
    pub input_channels: usize,
    pub multiplier: usize,
    pub filters: F,
}

impl DepthwiseSpec<Numbers> {
    pub fn int8(&self) -> Option<DepthwiseSpec> {
        let Self { window, input_channels, multiplier, ref filters } = *self;
        Some(DepthwiseSpec { window, input_channels, multiplier, filters: filters.int8()?.clone() })
    }

    pub fn int16(&self) -> Option<DepthwiseSpec<Int16Filters>> {
        let Self { window, input_channels, multiplier, .. } = *self;
        let Numbers::Int16(filters) = &self.filters else { return None };
        Some(DepthwiseSpec { window, input_channels, multiplier, filters: filters.clone() })
    }
}

impl<F> DepthwiseSpec<F> {
    /// The output channels for a kernel that makes `multiplier` passes over the input channels.
    pub fn in_passes(&self) -> impl Iterator<Item = usize> + use<F> {
        let (channels, multiplier) = (self.input_channels * self.multiplier, self.multiplier);
        (0..multiplier).flat_map(move |pass| (pass..channels).step_by(multiplier))
    }
}

/// Input vectors, of which equal shares are multiplied by each of the `matrices`.
#[derive(Clone, Debug)]
pub struct MatMulSpec {
    pub rows: usize,
    pub matrices: usize,
    pub numbers: Numbers,
}

#[derive(Clone, Debug)]
pub struct Conv3dSpec {
    pub planes: Axis,
    pub window: Window,
    pub input_channels: usize,
    pub numbers: Numbers,
}

#[derive(Clone, Debug)]
pub struct TransposedSpec {
    pub window: Window,
    /// The input that each output pixel is given.
    pub source: Access,
    pub input_channels: usize,
    pub numbers: Numbers,
}

/// The sum of two int8 tensors of one shape:
/// `output.apply(multiplier.apply(sum(multipliers[i].apply((x[i] - zero_points[i]) << HEADROOM))))`.
#[derive(Clone, Debug)]
pub struct AddSpec {
    pub zero_points: [i32; 2],
    pub multipliers: [Multiplier; 2],
    pub multiplier: Multiplier,
    pub output: OutputRange,
}

impl AddSpec {
    /// The bits that TFLM gives each input before rescaling it.
    pub const HEADROOM: u32 = 20;
}

/// A maximum or average pool over one int8 image, without dilation. Both work on the raw bytes of
/// the taps inside the input; the average rounds ties away from zero.
#[derive(Clone, Debug)]
pub struct PoolSpec {
    pub window: Window,
    pub channels: usize,
    pub average: bool,
    /// The fused activation's clamp.
    pub min: i32,
    pub max: i32,
}

/// A pool over one image of elements that are wider than a byte.
#[derive(Clone, Copy, Debug)]
pub struct WidePoolSpec {
    pub window: Window,
    pub channels: usize,
    pub pooling: Pooling,
    pub range: WideRange,
}

/// The type of the elements, with the least and the greatest output.
#[derive(Clone, Copy, Debug)]
pub enum WideRange {
    Int16(i16, i16),
    Float32(f32, f32),
}
