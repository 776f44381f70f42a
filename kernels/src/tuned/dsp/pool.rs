//! Maximum and average pooling.

use core::mem::take;
use core::ops::Range;

use dunnock_core::Fault;

use super::clamp;
use super::loops::{self, Clamp, pool_s8};
use crate::base::{Layer, Operands, Window, from, from_mut};
use crate::tuned::Routine;
use crate::tuned::pooling::{Run, each_run};

/// A pool over at least four channels. Its units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    /// The geometry.
    pub window: Window,
    /// Computes the outputs.
    pub pool: Routine<loops::Pool>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Pool {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, output) = (operands.input(0)?, operands.output(0)?);
        let (channels, mut rest) = (self.pool.shape.channels, &mut *output);
        each_run(&self.window, band, |Run { start, count, rows, columns }| {
            let input = from(input, start.wrapping_mul(channels))?;
            self.pool.run(pool_s8::Job { input, output: rest, rows, columns, pixels: count })?;
            rest = from_mut(take(&mut rest), count.wrapping_mul(channels))?;
            Ok(())
        })?;
        clamp(&self.clamp, output);
        Ok(())
    }
}
