//! Maximum and average pooling.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::{self, pool_s8::Windows};
use crate::base::{Layer, Operands, Window, cut, from};
use crate::tuned::Routine;
use crate::tuned::pooling::{Run, each_run, window_step};

/// A pool over the taps inside the input. Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    /// The geometry.
    pub window: Window,
    /// The arithmetic.
    pub pool: Routine<loops::Pool>,
    /// The least output.
    pub min: i32,
    /// The greatest output.
    pub max: i32,
}

impl Layer for Pool {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, mut output) = (operands.input(0)?, operands.output::<i8>(0)?);
        each_run(&self.window, band, |run| {
            self.reduce(run, input, output)?;
            cut(&mut output, run.count.wrapping_mul(self.pool.shape.channels)).map(drop)
        })
    }
}

impl Pool {
    #[inline(always)]
    fn reduce(&self, run: Run, input: &[i8], output: &mut [i8]) -> Result<(), Fault> {
        let (Run { start, count, rows, columns }, channels) = (run, self.pool.shape.channels);
        let share = (1usize << 31).checked_div(rows.wrapping_mul(columns)).ok_or(Fault::Buffer)?;
        let windows = Windows {
            count,
            rows,
            columns,
            row_bytes: self.window.columns.input.wrapping_mul(channels),
            step: window_step(&self.window).wrapping_mul(channels),
            reciprocal: share.wrapping_add(1).min(i32::MAX as usize) as i32,
            min: self.min,
            max: self.max,
        };
        self.pool.run(&windows, from(input, start.wrapping_mul(channels))?, output)
    }
}
