//! The first half of a spatial MEAN.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::sums_s8::{self, MAX_PIXELS};
use crate::base::{Layer, Operands, from};

/// Has the operands and the units of the [general one](crate::general::reduce::ChannelSums).
#[derive(Clone, Copy, Debug)]
pub struct ChannelSums {}

impl Layer for ChannelSums {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, sums) = (operands.input(0)?, operands.output(0)?);
        if band.start == 0 {
            sums.fill(0);
        }
        for pixel in (0..band.len()).step_by(MAX_PIXELS) {
            let pixels = MAX_PIXELS.min(band.len() - pixel);
            sums_s8::run(from(input, pixel.wrapping_mul(sums.len()))?, pixels, sums)?;
        }
        Ok(())
    }
}
