//! int8 layers on weights as a model file has them, for the kernels that are called by hand.
//!
//! Nothing is packed and every count is known only at run time. A layer works on a *tile* of pixels at a
//! time. Sums that wait on the stack are those of a *group* of channels.

mod depthwise;
mod gather;
mod interleaved;
pub mod loops;
mod pieces;
mod rescale;
mod whole;

pub use depthwise::convolve_depthwise;
pub use rescale::{Rescale, shifts_right};

use dunnock_core::Fault;

use crate::base::{Axis, OutputRange, Window};
use crate::general::weighted::Channel;

/// The channels of a group.
pub const GROUP: usize = 16;

/// One pixel's sums for a group.
pub type Sums = [i32; GROUP];

/// Whose loops run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// The twins.
    Portable,
    /// Thumb-1 or Thumb-2, as the target has it. No access is unaligned.
    Scalar,
    /// The DSP extension.
    Dsp,
    /// Helium.
    Helium,
}

impl Isa {
    /// What `build.rs` has found that the firmware's core has.
    pub const NATIVE: Self = cfg_select! {
        native = "helium" => { Self::Helium }
        native = "dsp" => { Self::Dsp }
        thumb1 => { Self::Scalar }
        _ => { Self::Portable }
    };
}

/// A convolution of one image, or a dense layer as a pointwise one.
#[derive(Clone, Copy, Debug)]
pub struct Conv<'a> {
    /// The geometry.
    pub window: Window,
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The input channels that an output channel reads.
    pub group_inputs: usize,
    /// The input's zero point.
    pub zero_point: i8,
    /// `[output][row][column][input]`, or in a depthwise layer `[row][column][output]`.
    pub weights: &'a [i8],
    /// Whether one of them is -128, which the scalar loop cannot take.
    pub has_least_weight: bool,
    /// Whether every multiplier [shifts right](shifts_right), as most loops need.
    pub shifts_right: bool,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl Conv<'_> {
    /// The products of a sum.
    #[inline(always)]
    fn depth(&self) -> usize {
        self.window.taps().wrapping_mul(self.group_inputs)
    }

    /// How many of the output channels read the same input channels.
    #[inline(always)]
    fn part_outputs(&self, channels: &[Channel]) -> Result<usize, Fault> {
        let parts = self.input_channels.checked_div(self.group_inputs).ok_or(Fault::Shape)?;
        channels.len().checked_div(parts).filter(|&it| it > 0).ok_or(Fault::Shape)
    }

    /// Whether each window is one input pixel, and needs no copy.
    #[inline(always)]
    fn is_direct(&self) -> bool {
        [self.window.rows, self.window.columns]
            .iter()
            .all(|&axis| axis == Axis::pointwise(axis.input))
    }
}

/// Computes one image of a convolution or a dense layer. Each channel's bias has the input's zero point
/// folded in.
pub fn convolve(
    conv: &Conv<'_>,
    channels: &[Channel],
    input: &[i8],
    output: &mut [i8],
) -> Result<(), Fault> {
    // A tail call, which leaves no frame of its own on the stack.
    match whole::takes(conv, channels) {
        true => whole::convolve(conv, channels, input, output),
        false => pieces::convolve(conv, channels, input, output),
    }
}
