//! Turns the word sums of an int16 layer into its outputs.

use dunnock_core::Fault;

use super::loops::requantize_s16;
use crate::base::OutputRange;
use crate::general::weighted::Channel;
use crate::tuned::rescale::{Line, Rescaler, WideLine};

/// A rescaler of a run of sums.
pub trait Drain: Rescaler {
    /// Fills `output` from as many `sums`, which it leaves at zero for the next.
    #[inline(never)]
    fn drain(
        rescalers: &[Self],
        sums: &mut [i32],
        output: &mut [i16],
        range: &OutputRange,
    ) -> Result<(), Fault> {
        requantize_s16::twin(rescalers, sums, output, range)
    }
}

impl Drain for Channel {}

impl Drain for WideLine {}

impl Drain for Line {
    #[inline(always)]
    fn drain(
        lines: &[Self],
        sums: &mut [i32],
        output: &mut [i16],
        range: &OutputRange,
    ) -> Result<(), Fault> {
        requantize_s16::run(lines, sums, output, range)
    }
}
